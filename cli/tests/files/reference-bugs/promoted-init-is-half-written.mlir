// flags: --transform-interpreter
// The op writes only the diagonal. `mlir-opt` copies the rest back from a buffer that nothing has written.
func.func @f(%x: memref<4xf32>, %m: memref<8x8xf32>) {
  %corner = memref.subview %m[0, 0] [4, 4] [1, 1] : memref<8x8xf32> to memref<4x4xf32, strided<[8, 1]>>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%x : memref<4xf32>) outs(%corner : memref<4x4xf32, strided<[8, 1]>>) {
  ^bb0(%new: f32, %old: f32):
    linalg.yield %new : f32
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    transform.structured.promote %t : (!op) -> !op
    transform.yield
  }
}
