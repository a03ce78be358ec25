// flags: --canonicalize
// With no dimension reduced, each lane is added to the accumulator: 12. `mlir-opt` canonicalizes so in two dimensions, but here gives 2.
func.func @main() -> f32 {
  %v = arith.constant dense<[1.0, 2.0]> : vector<2xf32>
  %acc = arith.constant dense<10.0> : vector<2xf32>
  %r = vector.multi_reduction <add>, %v, %acc [] : vector<2xf32> to vector<2xf32>
  %x = vector.extract %r[1] : f32 from vector<2xf32>
  return %x : f32
}
