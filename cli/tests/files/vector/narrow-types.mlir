// flags: --transform-interpreter
// Integers of 2 and 4 bits are widened, narrowed and transposed as bytes; a bitcast of odd widths becomes shuffles and shifts.
func.func @widen(%a: vector<2x4xi4>, %b: vector<4xi2>, %c: vector<3xi4>) -> (vector<2x4xi32>, vector<2x4xf32>, vector<4xi8>, vector<4xi16>, vector<3xi8>) {
  %0 = arith.extsi %a : vector<2x4xi4> to vector<2x4xi32>
  %1 = arith.uitofp %a : vector<2x4xi4> to vector<2x4xf32>
  %2 = arith.extsi %b : vector<4xi2> to vector<4xi8>
  %3 = arith.extui %b : vector<4xi2> to vector<4xi16>
  %4 = arith.extui %c : vector<3xi4> to vector<3xi8>
  return %0, %1, %2, %3, %4 : vector<2x4xi32>, vector<2x4xf32>, vector<4xi8>, vector<4xi16>, vector<3xi8>
}
func.func @narrow(%a: vector<2x4xi32>, %t: vector<2x4xi4>) -> (vector<2x4xi4>, vector<4x2xi4>) {
  %0 = arith.trunci %a : vector<2x4xi32> to vector<2x4xi4>
  %1 = vector.transpose %t, [1, 0] : vector<2x4xi4> to vector<4x2xi4>
  return %0, %1 : vector<2x4xi4>, vector<4x2xi4>
}
func.func @pack(%a: vector<4xi32>) -> vector<3xi8> {
  %0 = arith.trunci %a : vector<4xi32> to vector<4xi6>
  %1 = vector.bitcast %0 : vector<4xi6> to vector<3xi8>
  return %1 : vector<3xi8>
}
func.func @unpack(%a: vector<3xi8>) -> vector<4xi16> {
  %0 = vector.bitcast %a : vector<3xi8> to vector<4xi6>
  %1 = arith.extui %0 : vector<4xi6> to vector<4xi16>
  return %1 : vector<4xi16>
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_patterns to %f {
      transform.apply_patterns.vector.rewrite_narrow_types
    } : !op
    transform.yield
  }
}
