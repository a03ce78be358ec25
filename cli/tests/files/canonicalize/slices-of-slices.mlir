// flags: --transform-interpreter

func.func @extractions(%all: tensor<32x32xf32>, %i: index) -> tensor<2xf32> {
  %row = tensor.extract_slice %all[%i, 4] [1, 8] [1, 2] : tensor<32x32xf32> to tensor<8xf32>
  %pair = tensor.extract_slice %row[1] [2] [3] : tensor<8xf32> to tensor<2xf32>
  return %pair : tensor<2xf32>
}

func.func @insertions(%all: tensor<32x32xf32>, %row: tensor<1x8xf32>, %part: tensor<8xf32>, %i: index) -> tensor<32x32xf32> {
  %filled = tensor.insert_slice %part into %row[0, 0] [1, 8] [1, 1] : tensor<8xf32> into tensor<1x8xf32>
  %new = tensor.insert_slice %filled into %all[%i, 4] [1, 8] [1, 1] : tensor<1x8xf32> into tensor<32x32xf32>
  return %new : tensor<32x32xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %functions {
      transform.apply_patterns.tensor.merge_consecutive_insert_extract_slice
    } : !transform.any_op
    transform.yield
  }
}
