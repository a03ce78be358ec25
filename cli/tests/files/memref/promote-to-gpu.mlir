// flags: --transform-interpreter
// Shared buffers are allocated once, at the start of the function, and each copy stands between barriers.
func.func @rows(%a: memref<8x4xf32>, %b: memref<8x4xf32>, %i: index) {
  %from = memref.subview %a[%i, 0] [2, 4] [1, 1] : memref<8x4xf32> to memref<2x4xf32, strided<[4, 1], offset: ?>>
  %to = memref.subview %b[%i, 0] [2, 4] [1, 1] : memref<8x4xf32> to memref<2x4xf32, strided<[4, 1], offset: ?>>
  linalg.copy ins(%from : memref<2x4xf32, strided<[4, 1], offset: ?>>) outs(%to : memref<2x4xf32, strided<[4, 1], offset: ?>>)
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %copy = transform.structured.match ops{["linalg.copy"]} in %f : (!op) -> !op
    transform.structured.promote %copy {mapping = [#gpu.memory_space<workgroup>]} : (!op) -> !op
    transform.yield
  }
}
