// flags: --transform-interpreter
// A buffer leaves each sequential loop that it is not needed beyond, and that its sizes do not depend on.
func.func @hoist(%n: index, %x: f32, %c: i1, %init: memref<4xf32>) -> memref<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%carried = %init) -> memref<4xf32> {
    %yielded = memref.alloc() : memref<4xf32>
    scf.for %j = %c0 to %n step %c1 {
      %fixed = memref.alloc() : memref<8xf32>
      %by_row = memref.alloc(%i) : memref<?xf32>
      %by_column = memref.alloca(%j) : memref<?xf32>
      memref.store %x, %fixed[%j] : memref<8xf32>
      scf.if %c {
        %guarded = memref.alloc() : memref<2xf32>
      }
    }
    %freed = memref.alloc() : memref<3xf32>
    memref.dealloc %freed : memref<3xf32>
    scf.forall (%k) in (4) {
      %private = memref.alloc() : memref<5xf32>
    }
    affine.for %k = 0 to 4 {
      %affine = memref.alloca() : memref<6xf32>
    }
    scf.while : () -> () {
      %w = memref.alloca() : memref<7xf32>
      scf.condition(%c)
    } do {
      scf.yield
    }
    scf.yield %yielded : memref<4xf32>
  }
  return %r : memref<4xf32>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.bufferization.buffer_loop_hoisting %f : !op
    transform.yield
  }
}
