// flags: --canonicalize
// The first gives a a a b b b, where one broadcast would give a b a b a b. The second is one broadcast.
func.func @f(%v: vector<2x1xf32>) -> (vector<3x2x1xf32>, vector<1x2x3xf32>) {
  %rows = vector.broadcast %v : vector<2x1xf32> to vector<2x3xf32>
  %moved = vector.shape_cast %rows : vector<2x3xf32> to vector<3x2x1xf32>
  %kept = vector.shape_cast %rows : vector<2x3xf32> to vector<1x2x3xf32>
  return %moved, %kept : vector<3x2x1xf32>, vector<1x2x3xf32>
}
