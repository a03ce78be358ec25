// flags: --canonicalize
// The first truncation may drop set bits. `mlir-opt` keeps `nuw`, which makes that poison.
func.func @f(%x: i32) -> i8 {
  %half = arith.trunci %x overflow<nsw> : i32 to i16
  %r = arith.trunci %half overflow<nsw, nuw> : i16 to i8
  return %r : i8
}
