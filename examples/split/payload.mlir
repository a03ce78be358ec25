func.func @project(%x: tensor<?x64xf32>, %w: tensor<64x32xf32>, %sum: tensor<?x32xf32>) -> tensor<?x32xf32> {
  %product = linalg.matmul ins(%x, %w : tensor<?x64xf32>, tensor<64x32xf32>)
                           outs(%sum : tensor<?x32xf32>) -> tensor<?x32xf32>
  return %product : tensor<?x32xf32>
}
