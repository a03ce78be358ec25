!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @tidy(%root: !op {transform.readonly}) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %functions { transform.apply_patterns.canonicalization } {apply_cse} : !op
    transform.yield
  }
}
