// flags: --canonicalize
// Lane 1 is masked off, so it keeps the accumulator, 10. `mlir-opt` gives the source, 2.
func.func @reduce(%v: vector<2x1xf32>, %acc: vector<2xf32>, %lanes: index) -> vector<2xf32> {
  %c1 = arith.constant 1 : index
  %mask = vector.create_mask %lanes, %c1 : vector<2x1xi1>
  %r = vector.mask %mask { vector.multi_reduction <add>, %v, %acc [1] : vector<2x1xf32> to vector<2xf32> } : vector<2x1xi1> -> vector<2xf32>
  return %r : vector<2xf32>
}
func.func @main() -> f32 {
  %v = arith.constant dense<[[1.0], [2.0]]> : vector<2x1xf32>
  %acc = arith.constant dense<10.0> : vector<2xf32>
  %c1 = arith.constant 1 : index
  %r = call @reduce(%v, %acc, %c1) : (vector<2x1xf32>, vector<2xf32>, index) -> vector<2xf32>
  %x = vector.extract %r[1] : f32 from vector<2xf32>
  return %x : f32
}
