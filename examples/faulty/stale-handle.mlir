// The store is matched before the loop around it is unrolled, and used after.
!op = !transform.any_op

func.func @clear(%buffer: memref<?xf32>, %zero: f32, %from: index, %to: index, %step: index) {
  scf.for %i = %from to %to step %step {
    memref.store %zero, %buffer[%i] : memref<?xf32>
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %store = transform.structured.match ops{["memref.store"]} in %loop : (!op) -> !op
    transform.loop.unroll %loop {factor = 4} : !op
    transform.annotate %store "streaming" : !op
    transform.yield
  }
}
