// flags: --fold-memref-alias-ops
// With dynamic strides, the unit dimensions that a view drops must still leave its shape.
func.func @reduced(%m: memref<?x?x?x?x?xf32>, %s: index, %i: index, %j: index) -> f32 {
  %c0 = arith.constant 0 : index
  %view = memref.subview %m[0, 0, 0, 0, 0] [3, 1, 1, 3, 1] [%s, %s, %s, %s, %s]
    : memref<?x?x?x?x?xf32> to memref<3x1x3xf32, strided<[?, ?, ?]>>
  %x = memref.load %view[%i, %c0, %j] : memref<3x1x3xf32, strided<[?, ?, ?]>>
  return %x : f32
}
// What the type says of a buffer folds to constants.
func.func @metadata(%m: memref<?x6xf32>) -> (index, index, index) {
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %m : memref<?x6xf32> -> memref<f32>, index, index, index, index, index
  return %offset, %sizes#0, %strides#0 : index, index, index
}
// Equal blocks merge, and an argument that always gets one value goes.
func.func @blocks(%c: i1, %a: f32, %b: f32) -> f32 {
  cf.cond_br %c, ^left(%a : f32), ^right(%b : f32)
^left(%x: f32):
  cf.br ^end(%x : f32)
^right(%y: f32):
  cf.br ^end(%y : f32)
^end(%z: f32):
  return %z : f32
}
