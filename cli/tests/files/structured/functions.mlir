// flags: --transform-interpreter --split-input-file --verify-diagnostics

func.func private @g(%a: i32, %b: f32, %c: i32) -> i32 {
  %sum = arith.addi %a, %c : i32
  return %sum : i32
}

func.func @f(%a: i32, %b: f32) -> i32 {
  %r = func.call @g(%a, %b, %a) : (i32, f32, i32) -> i32
  return %r : i32
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.consumed}) {
    transform.func.deduplicate_func_args @g at %root : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

func.func private @g(%a: i32, %b: f32, %c: i32) -> i32 {
  %sum = arith.addi %a, %c : i32
  return %sum : i32
}

func.func @f(%a: i32, %b: f32) -> i32 {
  %r = func.call @g(%a, %b, %a) : (i32, f32, i32) -> i32
  return %r : i32
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.consumed}) {
    // expected-error @below {{failed to deduplicate function arguments of function f}}
    transform.func.deduplicate_func_args @f at %root : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
