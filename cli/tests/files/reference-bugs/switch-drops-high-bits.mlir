// flags: --convert-scf-to-cf
// `mlir-opt` truncates the index to 1, and takes that case.
func.func @f(%a: i32, %b: i32) -> i32 {
  %index = arith.constant 0x100000001 : index
  %r = scf.index_switch %index -> i32
  case 1 {
    scf.yield %a : i32
  }
  default {
    scf.yield %b : i32
  }
  return %r : i32
}
