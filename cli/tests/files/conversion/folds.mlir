// flags: --convert-arith-to-llvm
// Each op is folded with the operands that it was given: to a constant, to an operand, or in place.
func.func @folds(%x: i32) -> (i32, i32, i32) {
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  %nine = arith.muli %three, %three : i32
  %twelve = arith.addi %nine, %three : i32
  %same = arith.addi %zero, %x : i32
  %swapped = arith.muli %three, %x : i32
  return %twelve, %same, %swapped : i32, i32, i32
}
