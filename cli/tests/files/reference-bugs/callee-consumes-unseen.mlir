// flags: --transform-interpreter --verify-diagnostics=only-expected
// The callee erases the loop that holds the call. `mlir-opt` lets the caller go on using its handle to that call.
func.func private @use(index)
func.func @f() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    func.call @use(%i) : (index) -> ()
  }
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @unroll(%root: !op {transform.readonly}) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.loop.unroll %loop {factor = 8} : !op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %call = transform.structured.match ops{["func.call"]} in %root : (!op) -> !op
    transform.include @unroll failures(propagate) (%root) : (!op) -> ()
    // expected-error @below {{op uses a handle invalidated by a previously executed transform op}}
    transform.debug.emit_remark_at %call, "here" : !op
    transform.yield
  }
}
