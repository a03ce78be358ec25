// flags: --transform-interpreter
// Only in `@unrelated` is the store sure to miss `%a`. `mlir-opt` forwards the write in all three.
func.func @selected(%c: i1, %a: memref<4xf32>, %b: memref<4xf32>, %d: memref<4xf32>, %v: vector<4xf32>, %x: f32) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %either = arith.select %c, %a, %b : memref<4xf32>
  vector.transfer_write %v, %a[%c0] {in_bounds = [true]} : vector<4xf32>, memref<4xf32>
  memref.store %x, %either[%c0] : memref<4xf32>
  %r = vector.transfer_read %a[%c0], %x {in_bounds = [true]} : memref<4xf32>, vector<4xf32>
  return %r : vector<4xf32>
}
func.func @yielded(%c: i1, %a: memref<4xf32>, %b: memref<4xf32>, %d: memref<4xf32>, %v: vector<4xf32>, %x: f32) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %either = scf.if %c -> memref<4xf32> {
    scf.yield %b : memref<4xf32>
  } else {
    scf.yield %a : memref<4xf32>
  }
  vector.transfer_write %v, %a[%c0] {in_bounds = [true]} : vector<4xf32>, memref<4xf32>
  memref.store %x, %either[%c0] : memref<4xf32>
  %r = vector.transfer_read %a[%c0], %x {in_bounds = [true]} : memref<4xf32>, vector<4xf32>
  return %r : vector<4xf32>
}
func.func @unrelated(%c: i1, %a: memref<4xf32>, %b: memref<4xf32>, %d: memref<4xf32>, %v: vector<4xf32>, %x: f32) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %either = arith.select %c, %b, %d : memref<4xf32>
  vector.transfer_write %v, %a[%c0] {in_bounds = [true]} : vector<4xf32>, memref<4xf32>
  memref.store %x, %either[%c0] : memref<4xf32>
  %r = vector.transfer_read %a[%c0], %x {in_bounds = [true]} : memref<4xf32>, vector<4xf32>
  return %r : vector<4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.memref.erase_dead_alloc_and_stores %t : (!op) -> ()
    transform.yield
  }
}
