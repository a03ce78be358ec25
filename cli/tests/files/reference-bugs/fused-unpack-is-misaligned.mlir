// flags: --transform-interpreter
// The slice starts in the middle of a tile. `mlir-opt` unpacks that tile from its start.
func.func @f(%x: tensor<4x4xf32>, %out: tensor<16xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %all = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %out : tensor<4x4xf32> -> tensor<16xf32>
  %none = tensor.empty() : tensor<4xf32>
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%last = %none) -> tensor<4xf32> {
    %part = tensor.extract_slice %all[%i] [4] [1] : tensor<16xf32> to tensor<4xf32>
    scf.yield %part : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %unpack = transform.structured.match ops{["linalg.unpack"]} in %root : (!op) -> !op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.structured.fuse_into_containing_op %unpack into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}
