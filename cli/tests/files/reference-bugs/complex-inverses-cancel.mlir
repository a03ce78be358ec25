// flags: --canonicalize
// A sum rounds, and a logarithm has its imaginary part within ±π. `mlir-opt` folds all three.
func.func @rounds(%a: complex<f32>, %b: complex<f32>) -> complex<f32> {
  %sum = complex.add %a, %b : complex<f32>
  %r = complex.sub %sum, %b : complex<f32>
  return %r : complex<f32>
}
func.func @may_reassociate(%a: complex<f32>, %b: complex<f32>) -> complex<f32> {
  %sum = complex.add %a, %b fastmath<reassoc> : complex<f32>
  %r = complex.sub %sum, %b fastmath<reassoc> : complex<f32>
  return %r : complex<f32>
}
func.func @turns_past_pi() -> complex<f32> {
  %z = complex.constant [0.0 : f32, 7.0 : f32] : complex<f32>
  %power = complex.exp %z : complex<f32>
  %r = complex.log %power : complex<f32>
  return %r : complex<f32>
}
