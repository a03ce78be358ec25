// flags: --transform-interpreter --split-input-file --verify-diagnostics

func.func @f(%a: tensor<8x8xf32>, %n: index) -> tensor<8x8xf32> {
  %r = linalg.matmul {T} ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  // expected-note @below {{the size is computed here}}
  %late = arith.addi %n, %n : index
  return %r : tensor<8x8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %t = transform.structured.match attributes {T} in %root : (!transform.any_op) -> !transform.any_op
    %size = transform.structured.match ops{["arith.addi"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{cannot take a size that is not computed before it}}
    transform.structured.tile_using_for %t tile_sizes [%size] : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8x8xf32>, %n: index) -> tensor<8x8xf32> {
  %r = linalg.matmul {T} ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  // expected-note @below {{the size is computed here}}
  %late = arith.addi %n, %n : index
  return %r : tensor<8x8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %t = transform.structured.match attributes {T} in %root : (!transform.any_op) -> !transform.any_op
    %size = transform.structured.match ops{["arith.addi"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{cannot take a size that is not computed before it}}
    transform.structured.tile_using_forall %t num_threads [%size] : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8x8xf32>, %n: index) -> tensor<8x8xf32> {
  %r = linalg.matmul {T} ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  // expected-note @below {{the size is computed here}}
  %late = arith.addi %n, %n : index
  return %r : tensor<8x8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %t = transform.structured.match attributes {T} in %root : (!transform.any_op) -> !transform.any_op
    %size = transform.structured.match ops{["arith.addi"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{cannot take a size that is not computed before it}}
    transform.structured.split %t after %size {dimension = 0} : !transform.any_op, !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8x8xf32>, %n: index) -> tensor<8x8xf32> {
  %r = linalg.matmul {T} ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  // expected-note @below {{the size is computed here}}
  %late = arith.addi %n, %n : index
  return %r : tensor<8x8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %t = transform.structured.match attributes {T} in %root : (!transform.any_op) -> !transform.any_op
    %size = transform.structured.match ops{["arith.addi"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{cannot take a size that is not computed before it}}
    transform.structured.pack %t packed_sizes = [%size, 0, 0] : (!transform.any_op, !transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8x8xf32>, %n: index) -> tensor<8x8xf32> {
  %r = linalg.matmul {T} ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  // expected-note @below {{the size is computed here}}
  %late = arith.addi %n, %n : index
  return %r : tensor<8x8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %t = transform.structured.match attributes {T} in %root : (!transform.any_op) -> !transform.any_op
    %size = transform.structured.match ops{["arith.addi"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{cannot take a size that is not computed before it}}
    transform.structured.pad_tiling_interface %t to padding_sizes [%size] : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
