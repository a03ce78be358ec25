// flags: --transform-interpreter --verify-diagnostics=only-expected
// `mlir-opt` pads the divisors with a zero.
func.func @f(%x: tensor<3xi32>, %y: tensor<3xi32>) -> tensor<3xi32> {
  %r = linalg.div ins(%x, %y : tensor<3xi32>, tensor<3xi32>) outs(%x : tensor<3xi32>) -> tensor<3xi32>
  return %r : tensor<3xi32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.div"]} in %root : (!op) -> !op
    // expected-error @below {{cannot have loop 0 padded with zeros, which would make it divide by zero}}
    transform.structured.pack %t packed_sizes = [4] : (!op) -> !op
    transform.yield
  }
}
