// flags: --transform-interpreter
// Writes what fits of [1, 2, 3, 4] at offset 2 of 4 zeros, so element 3 is 2. `mlir-opt` copies [3, 4] to offset 0, and it stays 0.
func.func @put(%m: memref<?xf32>, %at: index) {
  %v = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : vector<4xf32>
  vector.transfer_write %v, %m[%at] : vector<4xf32>, memref<?xf32>
  return
}
func.func @main() -> f32 {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %m = memref.alloc() : memref<4xf32>
  linalg.fill ins(%zero : f32) outs(%m : memref<4xf32>)
  %any = memref.cast %m : memref<4xf32> to memref<?xf32>
  call @put(%any, %c2) : (memref<?xf32>, index) -> ()
  %x = memref.load %m[%c3] : memref<4xf32>
  return %x : f32
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f {
      transform.apply_patterns.vector.split_transfer_full_partial split_transfer_strategy = "linalg-copy"
    } : !op
    transform.yield
  }
}
