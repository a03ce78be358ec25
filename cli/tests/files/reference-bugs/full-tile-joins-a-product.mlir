// flags: --transform-interpreter --verify-diagnostics=only-expected
// `mlir-opt` fills the tile up to 4 elements with zeros, which then are factors.
func.func @f(%x: memref<8xi32>, %product: memref<i32>, %n: index) {
  %size = affine.min affine_map<()[n] -> (n, 4)>()[%n]
  %tile = memref.subview %x[0] [%size] [1] : memref<8xi32> to memref<?xi32, strided<[1]>>
  linalg.reduce { arith.muli } ins(%tile : memref<?xi32, strided<[1]>>) outs(%product : memref<i32>) dimensions = [0]
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    // expected-error @below {{cannot have loop 0 padded with zeros, which would change its result}}
    transform.structured.promote %t {use_full_tiles_by_default} : (!op) -> !op
    transform.yield
  }
}
