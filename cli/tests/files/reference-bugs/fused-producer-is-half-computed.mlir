// flags: --transform-interpreter --verify-diagnostics
// Each loop visits half of the squares. `mlir-opt` returns tensors in which the other half is never computed.
!op = !transform.any_op
#each = affine_map<(i) -> (i)>
func.func @used_later(%in: tensor<6xi32>, %out: tensor<6xi32>, %copy: tensor<6xi32>) -> (tensor<6xi32>, tensor<6xi32>) {
  %squares = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]} ins(%in : tensor<6xi32>) outs(%out : tensor<6xi32>) {
  ^bb0(%x: i32, %old: i32):
    %square = arith.muli %x, %x : i32
    linalg.yield %square : i32
  } -> tensor<6xi32>
  %odd = scf.forall (%i) = (1) to (6) step (2) shared_outs(%shared = %copy) -> tensor<6xi32> {
    %one = tensor.extract_slice %squares[%i] [1] [1] : tensor<6xi32> to tensor<1xi32>
    scf.forall.in_parallel { tensor.parallel_insert_slice %one into %shared[%i] [1] [1] : tensor<1xi32> into tensor<6xi32> }
  }
  return %odd, %squares : tensor<6xi32>, tensor<6xi32>
}
func.func @init(%in: tensor<6xi32>, %out: tensor<6xi32>) -> tensor<6xi32> {
  // expected-error @below {{could not fuse linalg.mul into scf.forall}}
  %squares = linalg.mul ins(%in, %in : tensor<6xi32>, tensor<6xi32>) outs(%out : tensor<6xi32>) -> tensor<6xi32>
  %same = scf.forall (%i) in (3) shared_outs(%shared = %squares) -> tensor<6xi32> {
    %one = tensor.extract_slice %shared[%i] [1] [1] : tensor<6xi32> to tensor<1xi32>
    scf.forall.in_parallel { tensor.parallel_insert_slice %one into %shared[%i] [1] [1] : tensor<1xi32> into tensor<6xi32> }
  }
  return %same : tensor<6xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %producers = transform.structured.match interface {LinalgOp} in %root : (!op) -> !op
    %loops = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
    transform.foreach %producers, %loops : !op, !op {
    ^bb0(%producer: !op, %loop: !op):
      transform.structured.fuse_into_containing_op %producer into %loop : (!op, !op) -> (!op, !op)
    }
    transform.yield
  }
}
