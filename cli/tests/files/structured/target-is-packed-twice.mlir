// flags: --transform-interpreter=disable-expensive-checks=true --verify-diagnostics
// Even without the sanitizer, the second turn finds its op gone.
func.func @f(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %r = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %twice = transform.merge_handles %t, %t : !op
    // expected-error @below {{has erased one of its own targets}}
    %packed = transform.structured.pack_greedily %twice matmul_packed_sizes = [2, 2, 2] matmul_inner_dims_order = [0, 1, 2] : (!op) -> !op
    transform.yield
  }
}
