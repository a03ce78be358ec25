// Tiles a ReLU, fuses the matmul that feeds it into the tiles, and tiles that along its reduction.
!op = !transform.any_op
#identity = affine_map<(row, column) -> (row, column)>

func.func @dense_relu(%x: tensor<64x128xf32>, %w: tensor<128x32xf32>) -> tensor<64x32xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<64x32xf32>
  %cleared = linalg.fill ins(%zero : f32) outs(%empty : tensor<64x32xf32>) -> tensor<64x32xf32>
  %product = linalg.matmul ins(%x, %w : tensor<64x128xf32>, tensor<128x32xf32>)
                           outs(%cleared : tensor<64x32xf32>) -> tensor<64x32xf32>
  %relu = linalg.generic {indexing_maps = [#identity, #identity], iterator_types = ["parallel", "parallel"]}
      ins(%product : tensor<64x32xf32>) outs(%empty : tensor<64x32xf32>) {
  ^bb0(%in: f32, %out: f32):
    %positive = arith.maximumf %in, %zero : f32
    linalg.yield %positive : f32
  } -> tensor<64x32xf32>
  return %relu : tensor<64x32xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %relu = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %grid = transform.structured.tile_using_forall %relu tile_sizes [16, 8] : (!op) -> (!op, !op)
    %fused, %same_grid = transform.structured.fuse_into_containing_op %matmul into %grid : (!op, !op) -> (!op, !op)
    %inner, %loop = transform.structured.tile_using_for %fused tile_sizes [0, 0, 32] : (!op) -> (!op, !op)
    %function = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %function { transform.apply_patterns.canonicalization } : !op
    transform.yield
  }
}
