// flags: --transform-infer-effects --cse --loop-invariant-code-motion --symbol-privatize=exclude=f,script --symbol-dce
func.func @unused() { return }
func.func @f(%buffer: memref<i32>, %a: i32, %n: index) {
  %first = memref.load %buffer[] : memref<i32>
  %again = memref.load %buffer[] : memref<i32>
  memref.store %again, %buffer[] : memref<i32>
  %after_store = memref.load %buffer[] : memref<i32>
  scf.for %i = %n to %n step %n {
    %sum = arith.addi %first, %after_store : i32
    %swapped = arith.addi %after_store, %first : i32
    %product = arith.muli %sum, %swapped : i32
    memref.store %product, %buffer[] : memref<i32>
  }
  return
}
module @script attributes {transform.with_named_sequence} {
  transform.named_sequence @both(%read: !transform.any_op, %eaten: !transform.any_op) {
    transform.loop.unroll %eaten {factor = 2} : !transform.any_op
    transform.yield
  }
}
