// flags: --transform-interpreter
// The loop does not run, so the result is the initial 4. `mlir-opt` broadcasts the first row all the same, and gives 2.
func.func @last(%n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : vector<2x2xf32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%all = %start) -> vector<2x2xf32> {
    %row = vector.extract %all[0] : vector<2xf32> from vector<2x2xf32>
    %twice = arith.addf %row, %row : vector<2xf32>
    %spread = vector.broadcast %twice : vector<2xf32> to vector<2x2xf32>
    scf.yield %spread : vector<2x2xf32>
  }
  %x = vector.extract %r[1, 1] : f32 from vector<2x2xf32>
  return %x : f32
}
func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %x = call @last(%c0) : (index) -> f32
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
