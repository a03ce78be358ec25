// flags: --transform-interpreter --allow-unregistered-dialect
// Only buffers of fewer bytes than the limit go to the stack.
func.func @limit(%n: index) {
  %small = memref.alloc() : memref<7xf32>
  %equal = memref.alloc() : memref<8xf32>
  %indices = memref.alloc() : memref<4xindex>
  %bits = memref.alloc() : memref<32xi1>
  %vectors = memref.alloc() : memref<2xvector<3xf32>>
  %unknown = memref.alloc(%n) : memref<?xf32>
  "my.use"(%small, %equal, %indices, %bits, %vectors, %unknown) : (memref<7xf32>, memref<8xf32>, memref<4xindex>, memref<32xi1>, memref<2xvector<3xf32>>, memref<?xf32>) -> ()
  memref.dealloc %small : memref<7xf32>
  memref.dealloc %equal : memref<8xf32>
  memref.dealloc %indices : memref<4xindex>
  memref.dealloc %bits : memref<32xi1>
  memref.dealloc %vectors : memref<2xvector<3xf32>>
  memref.dealloc %unknown : memref<?xf32>
  return
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f {
      transform.apply_patterns.memref.alloc_to_alloca size_limit(32)
    } : !op
    transform.yield
  }
}
