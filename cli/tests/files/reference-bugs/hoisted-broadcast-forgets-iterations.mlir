// flags: --transform-interpreter
// Doubles 1 three times, which gives 8. `mlir-opt` has every iteration double the initial value, and gives 2.
func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %ones = arith.constant dense<1.0> : vector<2x2xf32>
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%all = %ones) -> vector<2x2xf32> {
    %row = vector.extract %all[0] : vector<2xf32> from vector<2x2xf32>
    %twice = arith.addf %row, %row : vector<2xf32>
    %spread = vector.broadcast %twice : vector<2xf32> to vector<2x2xf32>
    scf.yield %spread : vector<2x2xf32>
  }
  %x = vector.extract %r[1, 1] : f32 from vector<2x2xf32>
  return %x : f32
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.structured.hoist_redundant_vector_broadcasts %f : (!op) -> !op
    transform.yield
  }
}
