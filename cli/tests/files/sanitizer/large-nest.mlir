// flags: --transform-interpreter --verify-diagnostics=only-expected
// Consuming a large op reaches the handles to what is deep inside it, and to its values, and no others.
!op = !transform.any_op
func.func @large(%m: memref<800xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c800 = arith.constant 800 : index
  scf.for %i = %c0 to %c800 step %c1 {
    memref.store %x, %m[%i] : memref<800xf32>
  } {long}
  scf.for %i = %c0 to %c800 step %c1 {
    %y = math.exp %x : f32
  }
  return
}
func.func @other(%x: f32) {
  // expected-remark @below {{still fine}}
  %y = math.sin %x : f32
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %long = transform.structured.match attributes {long} in %root : (!op) -> !op
    %large = transform.get_parent_op %long : (!op) -> !op
    transform.loop.unroll %long {factor = 400} : !op
    %exp = transform.structured.match ops{["math.exp"]} in %root : (!op) -> !op
    %y = transform.get_result %exp[0] : (!op) -> !transform.any_value
    %sin = transform.structured.match ops{["math.sin"]} in %root : (!op) -> !op
    transform.test_consume_operand %large : !op
    transform.debug.emit_remark_at %sin, "still fine" : !op
    // expected-error @below {{invalidated by a previously executed transform op}}
    transform.get_defining_op %y : (!transform.any_value) -> !op
    transform.yield
  }
}
