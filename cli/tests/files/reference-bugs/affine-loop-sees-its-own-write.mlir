// flags: --one-shot-bufferize
// Each iteration reads a 0 and then a 1, which sum to 3. `mlir-opt` writes in place, and gives 5.
func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %e = tensor.empty() : tensor<4xf32>
  %t = linalg.fill ins(%zero : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %sum = affine.for %i = 0 to 3 iter_args(%s = %zero) -> f32 {
    %old = tensor.extract %t[%c0] : tensor<4xf32>
    %u = tensor.insert %one into %t[%c0] : tensor<4xf32>
    %new = tensor.extract %u[%c0] : tensor<4xf32>
    %a = arith.addf %s, %old : f32
    %b = arith.addf %a, %new : f32
    affine.yield %b : f32
  }
  return %sum : f32
}
