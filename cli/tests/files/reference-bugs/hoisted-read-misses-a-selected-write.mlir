// flags: --transform-interpreter
// `%either` may be `%a`, so the read must stay in the loop.
func.func @f(%a: memref<4xf32>, %b: memref<4xf32>, %which: i1, %x: f32) {
  %c0 = arith.constant 0 : index
  %either = arith.select %which, %a, %b : memref<4xf32>
  affine.for %i = 0 to 3 {
    %v = vector.transfer_read %a[%c0], %x : memref<4xf32>, vector<4xf32>
    %twice = arith.addf %v, %v : vector<4xf32>
    vector.transfer_write %twice, %either[%c0] : vector<4xf32>, memref<4xf32>
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %new = transform.structured.hoist_redundant_vector_transfers %t : (!op) -> !op
    transform.yield
  }
}
