// flags: --canonicalize
func.func @constants() -> (i8, i8, i8, i128, vector<2xi32>, f16, f32, i32, i1, i8, i8) {
  %least = arith.constant -128 : i8
  %minus = arith.constant -1 : i8
  %seven = arith.constant 7 : i8
  %overflows = arith.divsi %least, %minus : i8
  %floor = arith.floordivsi %least, %seven : i8
  %ceil = arith.ceildivui %least, %seven : i8
  %wide = arith.extui %minus : i8 to i128
  %shift = arith.constant 100 : i128
  %shifted = arith.shli %wide, %shift : i128
  %lanes = arith.constant dense<[1, 2]> : vector<2xi32>
  %squares = arith.muli %lanes, %lanes : vector<2xi32>
  %third = arith.constant 0.3 : f16
  %sum = arith.addf %third, %third : f16
  %single = arith.extf %sum : f16 to f32
  %root = math.sqrt %single : f32
  %bits = arith.bitcast %root : f32 to i32
  %less = arith.cmpi ult, %seven, %minus : i8
  %low, %high = arith.mulsi_extended %least, %seven : i8
  return %overflows, %floor, %ceil, %shifted, %squares, %sum, %root, %bits, %less, %low, %high
    : i8, i8, i8, i128, vector<2xi32>, f16, f32, i32, i1, i8, i8
}
func.func @chains(%x: i32, %y: i32, %c: i1, %f: f32) -> (i32, i32, i32, i32, i1, i64, i32, i1, f32) {
  %two = arith.constant 2 : i32
  %five = arith.constant 5 : i32
  %minus = arith.constant -1 : i32
  %true = arith.constant true
  %0 = arith.addi %two, %x overflow<nsw, nuw> : i32
  %1 = arith.subi %five, %0 overflow<nsw> : i32
  %2 = arith.subi %x, %two : i32
  %3 = arith.subi %2, %five : i32
  %4 = arith.muli %y, %minus : i32
  %5 = arith.addi %4, %x : i32
  %6 = arith.xori %x, %y : i32
  %7 = arith.xori %6, %x : i32
  %8 = arith.cmpi slt, %five, %x : i32
  %9 = arith.xori %8, %true : i1
  %10 = arith.extsi %x : i32 to i64
  %11 = arith.extsi %y : i32 to i64
  %12 = arith.andi %10, %11 : i64
  %13 = arith.xori %c, %true : i1
  %14 = arith.select %13, %x, %y : i32
  %limit = arith.constant 2.5 : f64
  %15 = arith.sitofp %x : i32 to f64
  %16 = arith.cmpf olt, %15, %limit : f64
  %17 = arith.negf %f : f32
  %18 = arith.mulf %17, %17 : f32
  return %1, %3, %5, %7, %9, %12, %14, %16, %18 : i32, i32, i32, i32, i1, i64, i32, i1, f32
}
func.func @either_width(%x: index) -> (index, index, i1, index) {
  %big = index.constant 4294967296
  %two = index.constant 2
  %three = index.constant 3
  %same = index.add %big, %two
  %differs = index.divu %big, %three
  %0 = index.maxs %x, %three
  %1 = index.cmp sgt(%0, %two)
  %2 = index.mul %x, %two
  %3 = index.mul %2, %three
  return %same, %differs, %1, %3 : index, index, i1, index
}
func.func @parts(%a: f32, %b: f32) -> f32 {
  %0 = complex.create %a, %b : complex<f32>
  %1 = complex.neg %0 : complex<f32>
  %2 = complex.im %1 : complex<f32>
  return %2 : f32
}
