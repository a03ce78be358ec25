// flags: --transform-interpreter --verify-diagnostics=only-expected
// Each iteration reads what the last one wrote. `mlir-opt` moves the read ahead of that write.
func.func @f(%m: memref<1xf32>, %pad: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %old = vector.transfer_read %m[%c0], %pad : memref<1xf32>, vector<1xf32>
    %new = arith.addf %old, %old : vector<1xf32>
    vector.transfer_write %new, %m[%c0] : vector<1xf32>, memref<1xf32>
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !transform.op<"scf.for">
    // expected-error @below {{'vector.transfer_write' op cannot be pipelined: it would change places with another access to its memory}}
    transform.loop.pipeline %loop {iteration_interval = 1 : i64, read_latency = 2 : i64} : (!transform.op<"scf.for">) -> !op
    transform.yield
  }
}
