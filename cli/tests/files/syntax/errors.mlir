// flags: --allow-unregistered-dialect --split-input-file --verify-diagnostics
// expected-error @below {{integer constant out of range}}
"demo.op"() {a = 256 : i8} : () -> ()
// -----
// expected-error @below {{does not match type}}
"demo.op"() {a = dense<[1, 2]> : tensor<3xi8>} : () -> ()
// -----
// expected-error @below {{non-affine expression}}
#square = affine_map<(i) -> (i * i)>
// -----
// expected-error @below {{use of undeclared SSA value name}}
"demo.op"(%nowhere) : (i32) -> ()
// -----
"demo.op"() ({
  // expected-error @below {{reference to an undefined block}}
  "demo.jump"()[^nowhere] : () -> ()
}) : () -> ()
// -----
// expected-error @below {{operation defines 1 results but was provided 2 to bind}}
%a, %b = "demo.op"() : () -> i32
// -----
// expected-error @below {{custom op 'arith.addd' is unknown}}
arith.addd
// -----
func.func @wrong_way(%a: i32) {
  // expected-error @below {{cast incompatible}}
  %0 = arith.extsi %a : i32 to i16
  return
}
// -----
func.func @callee(%a: i32) {
  // expected-error @below {{'missing' does not reference a valid function}}
  call @missing() : () -> ()
  return
}
// -----
func.func @layout(%m: memref<8x8xf32>) {
  // expected-error @below {{mismatch of result layout}}
  %0 = memref.subview %m[0, 1] [4, 4] [1, 1] : memref<8x8xf32> to memref<4x4xf32>
  return
}
// -----
func.func @lanes(%v: vector<3xf32>) {
  // expected-error @below {{'vector.broadcast' op}}
  %0 = vector.broadcast %v : vector<3xf32> to vector<2x4xf32>
  return
}

// -----
transform.sequence failures(propagate) {
^bb0(%op: !transform.any_op):
  // expected-error @below {{array of device mapping attributes}}
  transform.structured.promote %op {mapping = [1]} : (!transform.any_op) -> !transform.any_op
}
