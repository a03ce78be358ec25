// flags: --transform-interpreter --split-input-file

func.func @only_the_undisturbed_row_is_carried(%rows: memref<3x4xf32>, %n: index, %pad: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %first = vector.transfer_read %rows[%c0, %c0], %pad : memref<3x4xf32>, vector<4xf32>
    %second = vector.transfer_read %rows[%c1, %c0], %pad : memref<3x4xf32>, vector<4xf32>
    %overlapping = vector.transfer_read %rows[%c1, %c1], %pad : memref<3x4xf32>, vector<4xf32>
    %square = arith.mulf %first, %first : vector<4xf32>
    %sum = arith.addf %second, %overlapping : vector<4xf32>
    vector.transfer_write %square, %rows[%c0, %c0] : vector<4xf32>, memref<3x4xf32>
    vector.transfer_write %sum, %rows[%c1, %c0] : vector<4xf32>, memref<3x4xf32>
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %new = transform.structured.hoist_redundant_vector_transfers %target : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @each_iteration_sees_the_last(%init: vector<2x4xf32>, %from: index, %to: index, %step: index) -> vector<2x4xf32> {
  %result = scf.for %i = %from to %to step %step iter_args(%both = %init) -> vector<2x4xf32> {
    %row = vector.extract %both[1] : vector<4xf32> from vector<2x4xf32>
    %square = arith.mulf %row, %row : vector<4xf32>
    %next = vector.broadcast %square : vector<4xf32> to vector<2x4xf32>
    scf.yield %next : vector<2x4xf32>
  }
  return %result : vector<2x4xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %new = transform.structured.hoist_redundant_vector_broadcasts %target : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
