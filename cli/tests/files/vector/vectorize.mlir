// flags: --transform-interpreter --split-input-file --verify-diagnostics

func.func @masked_row_sums(%in: tensor<?x?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %sums = linalg.reduce { arith.addf } ins(%in : tensor<?x?xf32>) outs(%out : tensor<?xf32>) dimensions = [1]
  return %sums : tensor<?xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["linalg.reduce"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.structured.vectorize %target vector_sizes [4, [2]] : !transform.any_op
    transform.yield
  }
}

// -----

func.func @convolution(%in: memref<5xf32>, %taps: memref<2xf32>, %out: memref<4xf32>) {
  linalg.conv_1d ins(%in, %taps : memref<5xf32>, memref<2xf32>) outs(%out : memref<4xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["linalg.conv_1d"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.structured.vectorize %target : !transform.any_op
    transform.yield
  }
}

// -----

func.func @pack(%in: tensor<4x6xi8>, %out: tensor<2x2x2x3xi8>) -> tensor<2x2x2x3xi8> {
  %packed = linalg.pack %in inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %out : tensor<4x6xi8> -> tensor<2x2x2x3xi8>
  return %packed : tensor<2x2x2x3xi8>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["linalg.pack"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.structured.vectorize %target : !transform.any_op
    transform.yield
  }
}

// -----

func.func @padded_product(%a: tensor<2x?xf32>, %b: tensor<3x4xf32>, %c: tensor<2x4xf32>, %n: index) -> tensor<2x4xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %a low[0, 0] high[0, %n] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<2x?xf32> to tensor<2x3xf32>
  %product = linalg.matmul ins(%padded, %b : tensor<2x3xf32>, tensor<3x4xf32>) outs(%c : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %product : tensor<2x4xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %new = transform.structured.vectorize_children_and_apply_patterns %target {vectorize_padding} : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @dynamic_sizes_need_vector_sizes(%value: f32, %out: memref<?xf32>) {
  // expected-error @below {{Attempted to vectorize, but failed}}
  linalg.fill ins(%value : f32) outs(%out : memref<?xf32>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["linalg.fill"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.structured.vectorize %target : !transform.any_op
    transform.yield
  }
}
