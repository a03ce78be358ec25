// flags: --one-shot-bufferize=bufferize-function-boundaries
// Block arguments get the type that all branches pass, or else one of any layout; a write that another block reads around is copied.
func.func @join(%c: i1, %t: tensor<4xf32>, %x: f32, %i: index) -> (tensor<4xf32>, f32) {
  %new = tensor.splat %x : tensor<4xf32>
  cf.cond_br %c, ^use(%t : tensor<4xf32>), ^use(%new : tensor<4xf32>)
^use(%either: tensor<4xf32>):
  %changed = tensor.insert %x into %either[%i] : tensor<4xf32>
  %old = tensor.extract %t[%i] : tensor<4xf32>
  return %changed, %old : tensor<4xf32>, f32
}
func.func @cycle(%x: f32, %n: index) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = tensor.splat %x : tensor<4xf32>
  cf.br ^test(%c0, %start : index, tensor<4xf32>)
^done(%result: tensor<4xf32>):
  return %result : tensor<4xf32>
^test(%i: index, %so_far: tensor<4xf32>):
  %more = arith.cmpi slt, %i, %n : index
  cf.cond_br %more, ^body, ^done(%so_far : tensor<4xf32>)
^body:
  %old = tensor.extract %so_far[%i] : tensor<4xf32>
  %twice = arith.addf %old, %old : f32
  %next = tensor.insert %twice into %so_far[%i] : tensor<4xf32>
  %j = arith.addi %i, %c1 : index
  cf.br ^test(%j, %next : index, tensor<4xf32>)
}
func.func @restart(%x: f32, %i: index, %c: i1) -> f32 {
  %start = tensor.splat %x : tensor<4xf32>
  cf.br ^again(%start : tensor<4xf32>)
^again(%fresh: tensor<4xf32>):
  %old = tensor.extract %fresh[%i] : tensor<4xf32>
  %twice = arith.addf %old, %old : f32
  %changed = tensor.insert %twice into %fresh[%i] : tensor<4xf32>
  %seen = tensor.extract %changed[%i] : tensor<4xf32>
  cf.cond_br %c, ^again(%start : tensor<4xf32>), ^done
^done:
  return %seen : f32
}
func.func @encoded(%t: tensor<4xf32, "tag">, %x: f32, %i: index) -> (tensor<4xf32, "tag">, f32, tensor<4xf32, 1>, tensor<2xf32, 3>) {
  %changed = tensor.insert %x into %t[%i] : tensor<4xf32, "tag">
  %old = tensor.extract %t[%i] : tensor<4xf32, "tag">
  %e = tensor.empty() : tensor<4xf32, 1>
  %k = arith.constant dense<1.0> : tensor<2xf32, 3>
  return %changed, %old, %e, %k : tensor<4xf32, "tag">, f32, tensor<4xf32, 1>, tensor<2xf32, 3>
}
