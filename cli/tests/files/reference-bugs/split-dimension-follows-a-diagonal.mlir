// flags: --transform-interpreter
// The init has more dimensions than the op has loops, and the new one goes after them all.
func.func @f(%x: tensor<2x6xi32>, %cube: tensor<2x2x2xi32>) -> tensor<2x2x2xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i, i, i)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<2x6xi32>) outs(%cube : tensor<2x2x2xi32>) {
  ^bb0(%term: i32, %sum: i32):
    %next = arith.addi %term, %sum : i32
    linalg.yield %next : i32
  } -> tensor<2x2x2xi32>
  return %r : tensor<2x2x2xi32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %new:4 = transform.structured.split_reduction %t {split_factor = 3, insert_split_dimension = 3}
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
