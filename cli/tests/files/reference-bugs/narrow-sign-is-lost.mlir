// flags: --transform-interpreter
// Six set bits are -1. `mlir-opt` takes them out with zeros above them, and gives 63.
func.func @unpack(%a: vector<3xi8>) -> vector<4xi16> {
  %fields = vector.bitcast %a : vector<3xi8> to vector<4xi6>
  %wide = arith.extsi %fields : vector<4xi6> to vector<4xi16>
  return %wide : vector<4xi16>
}
func.func @main() -> f32 {
  %a = arith.constant dense<-1> : vector<3xi8>
  %r = call @unpack(%a) : (vector<3xi8>) -> vector<4xi16>
  %n = vector.extract %r[0] : i16 from vector<4xi16>
  %x = arith.sitofp %n : i16 to f32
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
