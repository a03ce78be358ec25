// flags: --one-shot-bufferize=bufferize-function-boundaries
// Both edges go to one block. `mlir-opt` converts the operand of the first only, and then fails its own verifier.
func.func @pick(%c: i1, %a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  cf.cond_br %c, ^join(%a : tensor<4xf32>), ^join(%b : tensor<4xf32>)
^join(%either: tensor<4xf32>):
  return %either : tensor<4xf32>
}
