// flags: --lower-affine
// `mlir-opt` makes a `scf.parallel` without dimensions, which is invalid.
func.func @f(%m: memref<f32>) -> f32 {
  %sum = affine.parallel () = () to () reduce ("addf") -> f32 {
    %x = affine.load %m[] : memref<f32>
    affine.yield %x : f32
  }
  return %sum : f32
}
