// flags: --transform-interpreter --split-input-file --verify-diagnostics

// Each iteration reads what the last one wrote.
func.func @f(%m: memref<9xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    // expected-note @below {{the other access}}
    %x = memref.load %m[%i] : memref<9xf32>
    %next = arith.addi %i, %c1 : index
    memref.store %x, %m[%next] : memref<9xf32>
  } {T}
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %t = transform.structured.match attributes {T} in %root : (!transform.any_op) -> !transform.any_op
    %loop = transform.cast %t : !transform.any_op to !transform.op<"scf.for">
    // expected-error @below {{it would change places with another access}}
    transform.loop.pipeline %loop : (!transform.op<"scf.for">) -> !transform.any_op
    transform.yield
  }
}

// -----

// The peeled loop must not run if `%n` is 0.
func.func @f(%m: memref<?xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %n step %c1 {
    memref.store %i, %m[%i] : memref<?xindex>
  } {T}
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %t = transform.structured.match attributes {T} in %root : (!transform.any_op) -> !transform.any_op
    %loop = transform.cast %t : !transform.any_op to !transform.op<"scf.for">
    transform.loop.peel %loop {peel_front = true} : (!transform.op<"scf.for">) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// The peeled loop must not run if `%n` is negative.
func.func @f(%m: memref<?xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %n step %c8 {
    memref.store %i, %m[%i] : memref<?xindex>
  } {T}
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %t = transform.structured.match attributes {T} in %root : (!transform.any_op) -> !transform.any_op
    %loop = transform.cast %t : !transform.any_op to !transform.op<"scf.for">
    transform.loop.peel %loop : (!transform.op<"scf.for">) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

func.func @f(%m: memref<i8>) {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c20 = arith.constant 20 : i8
  scf.for %i = %c0 to %c20 step %c1 : i8 {
    scf.for %j = %c0 to %c20 step %c1 : i8 {
      memref.store %j, %m[] : memref<i8>
    }
  } {T}
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %t = transform.structured.match attributes {T} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{'i8' cannot count all iterations}}
    transform.loop.coalesce %t : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

// The tiles of a reduction are partial sums, which are of no use to a consumer.
func.func @f(%a: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %r = linalg.matmul {T} ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  // expected-error @below {{do not write each element of operand #0 once}}
  %e = linalg.exp ins(%r : tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %e : tensor<8x8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %t = transform.structured.match attributes {T} in %root : (!transform.any_op) -> !transform.any_op
    %consumer = transform.get_consumers_of_result %t[0] : (!transform.any_op) -> !transform.any_op
    %tile, %loop = transform.structured.tile_using_for %t tile_sizes [0, 0, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.test.fuse_consumer %consumer into(%loop) : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
