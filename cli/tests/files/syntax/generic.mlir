// flags: --allow-unregistered-dialect --mlir-print-op-generic
func.func @first(%a: i32) -> i32 {
  %c = arith.constant 1 : i32
  %r:2 = "demo.regions"(%a) <{own = affine_map<(i) -> (i * 7)>}> ({ ^empty: }, {
    "demo.inner"(%later) {map = affine_map<(i) -> (i * 8)>} : (i32) -> ()
    %later = "demo.value"() : () -> i32
  }, {}) {map = affine_map<(i) -> (i * 9)>} : (i32) -> (i32, i32)
  %sum = arith.addi %c, %r#1 : i32
  return %sum : i32
}
func.func @second(%n: index) {
  %buffer = memref.alloc(%n) {alignment = 8} : memref<?xf32>
  return
}
