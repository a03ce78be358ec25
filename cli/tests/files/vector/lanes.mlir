// flags: --transform-interpreter --split-input-file

func.func @transpose(%v: vector<2x3xi8>) -> vector<3x2xi8> {
  %r = vector.transpose %v, [1, 0] : vector<2x3xi8> to vector<3x2xi8>
  return %r : vector<3x2xi8>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %target {
      transform.apply_patterns.vector.lower_transpose
    } : !transform.any_op
    transform.yield
  }
}

// -----

func.func @transpose(%v: vector<2x3xi8>) -> vector<3x2xi8> {
  %r = vector.transpose %v, [1, 0] : vector<2x3xi8> to vector<3x2xi8>
  return %r : vector<3x2xi8>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %target {
      transform.apply_patterns.vector.lower_transpose lowering_strategy = shuffle_1d
    } : !transform.any_op
    transform.yield
  }
}

// -----

func.func @broadcast(%v: vector<2x1xi8>) -> vector<2x3xi8> {
  %r = vector.broadcast %v : vector<2x1xi8> to vector<2x3xi8>
  return %r : vector<2x3xi8>
}

func.func @shape_cast(%v: vector<2x4xi8>) -> vector<4x2xi8> {
  %r = vector.shape_cast %v : vector<2x4xi8> to vector<4x2xi8>
  return %r : vector<4x2xi8>
}

func.func @scalable_shape_cast(%v: vector<2x[2]xi8>) -> vector<[4]xi8> {
  %r = vector.shape_cast %v : vector<2x[2]xi8> to vector<[4]xi8>
  return %r : vector<[4]xi8>
}

func.func @bitcast(%v: vector<2x2xi8>) -> vector<2x1xi16> {
  %r = vector.bitcast %v : vector<2x2xi8> to vector<2x1xi16>
  return %r : vector<2x1xi16>
}

func.func @interleave(%a: vector<1x2xi8>, %b: vector<1x2xi8>) -> vector<1x4xi8> {
  %r = vector.interleave %a, %b : vector<1x2xi8> -> vector<1x4xi8>
  return %r : vector<1x4xi8>
}

func.func @mask(%n: index) -> vector<2x4xi1> {
  %r = vector.create_mask %n, %n : vector<2x4xi1>
  return %r : vector<2x4xi1>
}

func.func @elements(%a: i8, %b: i8) -> vector<2x2xi8> {
  %r = vector.from_elements %a, %b, %b, %a : vector<2x2xi8>
  return %r : vector<2x2xi8>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %target {
      transform.apply_patterns.vector.lower_broadcast
      transform.apply_patterns.vector.lower_shape_cast
      transform.apply_patterns.vector.lower_bitcast
      transform.apply_patterns.vector.lower_interleave
      transform.apply_patterns.vector.interleave_to_shuffle
      transform.apply_patterns.vector.lower_create_mask
      transform.apply_patterns.vector.unroll_from_elements
    } : !transform.any_op
    transform.yield
  }
}
