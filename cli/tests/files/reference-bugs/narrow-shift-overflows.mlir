// flags: --transform-interpreter
// Packs 1, 2, 3 and 4 into 0x4321, which is 17185. `mlir-opt` shifts by 8 and 12 in lanes of 8 bits, which gives poison.
func.func @pack(%a: vector<4xi8>) -> vector<1xi16> {
  %nibbles = arith.trunci %a : vector<4xi8> to vector<4xi4>
  %packed = vector.bitcast %nibbles : vector<4xi4> to vector<1xi16>
  return %packed : vector<1xi16>
}
func.func @main() -> f32 {
  %a = arith.constant dense<[1, 2, 3, 4]> : vector<4xi8>
  %r = call @pack(%a) : (vector<4xi8>) -> vector<1xi16>
  %n = vector.extract %r[0] : i16 from vector<1xi16>
  %x = arith.uitofp %n : i16 to f32
  return %x : f32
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
