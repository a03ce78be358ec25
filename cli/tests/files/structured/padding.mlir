// flags: --transform-interpreter --split-input-file --verify-diagnostics

// Each zero would add 1 to the sum.
func.func @f(%a: tensor<5xf32>, %init: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce ins(%a : tensor<5xf32>) outs(%init : tensor<f32>) dimensions = [0] {T} (%x: f32, %old: f32) {
    %e = math.exp %x : f32
    %new = arith.addf %old, %e : f32
    linalg.yield %new : f32
  }
  return %r : tensor<f32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %t = transform.structured.match attributes {T} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{cannot have loop 0 padded with zeros}}
    transform.structured.pad_tiling_interface %t to padding_sizes [8] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<5xf32>, %init: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce ins(%a : tensor<5xf32>) outs(%init : tensor<f32>) dimensions = [0] {T} (%x: f32, %old: f32) {
    %new = arith.maximumf %old, %x : f32
    linalg.yield %new : f32
  }
  return %r : tensor<f32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %t = transform.structured.match attributes {T} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{cannot have loop 0 padded with these values}}
    transform.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0], padding_values = [0.0 : f32, 0.0 : f32]} : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// The exponential of minus infinity adds nothing.
func.func @f(%a: tensor<5xf32>, %init: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce ins(%a : tensor<5xf32>) outs(%init : tensor<f32>) dimensions = [0] {T} (%x: f32, %old: f32) {
    %e = math.exp %x : f32
    %new = arith.addf %old, %e : f32
    linalg.yield %new : f32
  }
  return %r : tensor<f32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %t = transform.structured.match attributes {T} in %root : (!transform.any_op) -> !transform.any_op
    transform.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0], padding_values = [0xFF800000 : f32, 0.0 : f32]} : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

func.func @f(%a: tensor<8x8xf32>, %n: index) -> tensor<8x8xf32> {
  %r = linalg.matmul {T} ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %t = transform.structured.match attributes {T} in %root : (!transform.any_op) -> !transform.any_op
    %tile, %loop = transform.structured.tile_using_for %t tile_sizes [5] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    // expected-error @below {{cannot be padded to a smaller size than loop 0 has}}
    transform.structured.pad_tiling_interface %tile to padding_sizes [4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

func.func @f(%image: tensor<8xf32>, %filter: tensor<3xf32>, %init: tensor<6xf32>) -> tensor<6xf32> {
  %r = linalg.conv_1d {T} ins(%image, %filter : tensor<8xf32>, tensor<3xf32>) outs(%init : tensor<6xf32>) -> tensor<6xf32>
  return %r : tensor<6xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %t = transform.structured.match attributes {T} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{its operands no longer fit one another}}
    transform.structured.pad %t pad_to_multiple_of [4] {padding_dimensions = [0]} : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}
