// flags: --one-shot-bufferize=bufferize-function-boundaries
// The block argument is read after a later block has changed a copy of it: 1. `mlir-opt` writes in place, and gives 9.
func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %nine = arith.constant 9.0 : f32
  %ones = tensor.splat %one : tensor<4xf32>
  cf.br ^given(%ones : tensor<4xf32>)
^given(%t: tensor<4xf32>):
  cf.br ^later
^later:
  %changed = tensor.insert %nine into %t[%c0] : tensor<4xf32>
  %old = tensor.extract %t[%c0] : tensor<4xf32>
  %new = tensor.extract %changed[%c0] : tensor<4xf32>
  %x = arith.minimumf %old, %new : f32
  return %x : f32
}
