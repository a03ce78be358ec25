// flags: --transform-interpreter
// `mlir-opt` starts both partial sums from `%start`, and adds them.
func.func @f(%x: i32, %start: i32) -> i32 {
  %r = affine.for %i = 0 to 4 iter_args(%sum = %start) -> i32 {
    %more = arith.addi %sum, %x : i32
    affine.yield %more : i32
  }
  return %r : i32
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %loop = transform.structured.match ops{["affine.for"]} in %root : (!op) -> !op
    transform.loop.unroll_and_jam %loop {factor = 2} : !op
    transform.yield
  }
}
