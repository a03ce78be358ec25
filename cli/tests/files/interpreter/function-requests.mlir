// flags: --transform-interpreter --split-input-file --verify-diagnostics=only-expected
// What the steps that call functions and change signatures refuse.
func.func private @fixed(tensor<4xf32>) -> tensor<4xf32>
func.func @f(%a: tensor<?xf32>) -> tensor<?xf32> {
  %e = math.exp %a : tensor<?xf32>
  return %e : tensor<?xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %in = transform.get_operand %t[0] : (!op) -> !transform.any_value
    %out = transform.get_result %t[0] : (!op) -> !transform.any_value
    // expected-error @below {{Failed to materialize}}
    transform.func.cast_and_call @fixed(%in) -> %out after %t {
      transform.type_conversion.tensor.cast_shape_dynamic_dims
    } : (!op, !transform.any_value, !transform.any_value) -> !op
    transform.yield
  }
}

// -----
func.func private @fixed(tensor<4xf32>) -> tensor<4xf32>
func.func @f(%a: tensor<?xf32>) -> tensor<?xf32> {
  %e = math.exp %a : tensor<?xf32>
  return %e : tensor<?xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %in = transform.get_operand %t[0] : (!op) -> !transform.any_value
    %out = transform.get_result %t[0] : (!op) -> !transform.any_value
    transform.func.cast_and_call @fixed(%in) -> %out after %t {
      transform.type_conversion.tensor.cast_shape_dynamic_dims ignore_dynamic_info
    } : (!op, !transform.any_value, !transform.any_value) -> !op
    transform.yield
  }
}

// -----
func.func private @two() -> (tensor<?xf32>, tensor<?xf32>)
func.func @f(%a: tensor<?xf32>) -> tensor<?xf32> {
  %e = math.exp %a : tensor<?xf32>
  return %e : tensor<?xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %out = transform.get_result %t[0] : (!op) -> !transform.any_value
    %both = transform.merge_handles %out, %out : !transform.any_value
    // expected-error @below {{output values must be unique}}
    transform.func.cast_and_call @two -> %both after %t : (!op, !transform.any_value) -> !op
    transform.yield
  }
}

// -----
func.func private @none()
func.func @f(%a: tensor<?xf32>) -> tensor<?xf32> {
  %e = math.exp %a : tensor<?xf32>
  return %e : tensor<?xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["func.return"]} in %root : (!op) -> !op
    // expected-error @below {{no call can follow it}}
    transform.func.cast_and_call @none after %t : (!op) -> !op
    transform.yield
  }
}

// -----
func.func private @none()
func.func @f(%a: tensor<?xf32>) -> tensor<?xf32> {
  %e = math.exp %a : tensor<?xf32>
  return %e : tensor<?xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    // expected-error @below {{has no parent}}
    transform.func.cast_and_call @none before %root : (!op) -> !op
    transform.yield
  }
}

// -----
func.func @f(%a: tensor<?xf32>) -> tensor<?xf32> {
  %e = math.exp %a : tensor<?xf32>
  return %e : tensor<?xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    // expected-error @below {{unresolved symbol @none}}
    transform.func.cast_and_call @none before %t : (!op) -> !op
    transform.yield
  }
}

// -----
func.func private @g(tensor<4xf32>, i32) -> tensor<4xf32>
func.func @f(%a: tensor<?xf32>) -> tensor<?xf32> {
  %e = math.exp %a : tensor<?xf32>
  return %e : tensor<?xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    // expected-error @below {{expected to be module operation}}
    transform.func.replace_func_signature @g args_interchange = [1, 0] results_interchange = [0] at %t : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----
func.func private @g(tensor<4xf32>, i32) -> tensor<4xf32>
func.func @f(%a: tensor<?xf32>) -> tensor<?xf32> {
  %e = math.exp %a : tensor<?xf32>
  return %e : tensor<?xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %t = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    // expected-error @below {{interchange must be unique}}
    transform.func.replace_func_signature @g args_interchange = [0, 0] results_interchange = [0] at %root : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----
func.func private @g(tensor<4xf32>, i32) -> tensor<4xf32>
func.func @f(%a: tensor<?xf32>) -> tensor<?xf32> {
  %e = math.exp %a : tensor<?xf32>
  return %e : tensor<?xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %t = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    // expected-error @below {{index 2 is out of bounds}}
    transform.func.replace_func_signature @g args_interchange = [0, 2] results_interchange = [0] at %root : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----
func.func private @any(tensor<*xf32>)
func.func @f(%a: tensor<4xf32>) {
  %e = math.exp %a : tensor<4xf32>
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %in = transform.get_operand %t[0] : (!op) -> !transform.any_value
    // expected-error @below {{Failed to materialize}}
    transform.func.cast_and_call @any(%in) after %t {
      transform.type_conversion.tensor.cast_shape_dynamic_dims
    } : (!op, !transform.any_value) -> !op
    transform.yield
  }
}

// -----
func.func private @g(i32, f32)
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error @below {{index -1 is out of bounds}}
    transform.func.replace_func_signature @g args_interchange = [-1, 0] results_interchange = [] at %root : (!op) -> (!op, !op)
    transform.yield
  }
}
