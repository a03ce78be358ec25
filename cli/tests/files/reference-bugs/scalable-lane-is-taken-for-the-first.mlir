// flags: --canonicalize
// A dimension of `[1]` has vscale lanes, so the index must stay.
func.func @f(%v: vector<[1]xf32>, %i: index) -> f32 {
  %rows = vector.broadcast %v : vector<[1]xf32> to vector<2x[1]xf32>
  %lane = vector.extract %rows[0, %i] : f32 from vector<2x[1]xf32>
  return %lane : f32
}
