// flags: --transform-interpreter --verify-diagnostics
// The callee takes a contiguous buffer. `mlir-opt` passes it a view at an offset, and then fails its own verifier.
func.func private @use(memref<4xf32>)
func.func @repeat(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-error @below {{op failed to multibuffer}}
  %m = memref.alloc() : memref<4xf32>
  scf.for %i = %c0 to %n step %c1 {
    func.call @use(%m) : (memref<4xf32>) -> ()
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %alloc = transform.structured.match ops{["memref.alloc"]} in %root : (!op) -> !transform.op<"memref.alloc">
    transform.memref.multibuffer %alloc {factor = 2 : i64, skip_analysis} : (!transform.op<"memref.alloc">) -> !op
    transform.yield
  }
}
