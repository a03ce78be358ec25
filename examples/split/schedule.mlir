// A script in a file of its own, which includes a sequence from a library.
!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @tidy(!op {transform.readonly})

  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %rows, %columns = transform.structured.tile_using_for %matmul tile_sizes [8, 16] : (!op) -> (!op, !op, !op)
    transform.include @tidy failures(propagate) (%root) : (!op) -> ()
    transform.annotate %rows "rows" : !op
    transform.yield
  }
}
