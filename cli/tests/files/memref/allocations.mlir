// flags: --transform-interpreter --split-input-file --verify-diagnostics

func.func @taken_in_turn(%in: memref<8xi8>, %out: memref<2xi8>) {
  %stage = memref.alloc() : memref<8xi8>
  affine.for %i = 2 to 20 step 2 {
    memref.copy %in, %stage : memref<8xi8> to memref<8xi8>
    %part = memref.subview %stage[4] [2] [1] : memref<8xi8> to memref<2xi8, strided<[1], offset: 4>>
    memref.copy %part, %out : memref<2xi8, strided<[1], offset: 4>> to memref<2xi8>
  }
  memref.dealloc %stage : memref<8xi8>
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["memref.alloc"]} in %root : (!transform.any_op) -> !transform.op<"memref.alloc">
    %new = transform.memref.multibuffer %target {factor = 3} : (!transform.op<"memref.alloc">) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @carries_data_between_iterations(%out: memref<8xi8>) {
  // expected-error @below {{op failed to multibuffer}}
  %stage = memref.alloc() : memref<8xi8>
  affine.for %i = 0 to 4 {
    memref.copy %stage, %out : memref<8xi8> to memref<8xi8>
    memref.copy %out, %stage : memref<8xi8> to memref<8xi8>
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["memref.alloc"]} in %root : (!transform.any_op) -> !transform.op<"memref.alloc">
    %new = transform.memref.multibuffer %target {factor = 2} : (!transform.op<"memref.alloc">) -> !transform.any_op
    transform.yield
  }
}

// -----

func.func @alloca(%value: f32) {
  %cell = memref.alloca() : memref<f32>
  memref.store %value, %cell[] : memref<f32>
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["memref.alloca"]} in %root : (!transform.any_op) -> !transform.op<"memref.alloca">
    %get, %global = transform.memref.alloca_to_global %target : (!transform.op<"memref.alloca">) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

func.func @forwarded(%v: vector<4xf32>, %pad: f32) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %row = memref.alloc() : memref<4xf32>
  vector.transfer_write %v, %row[%c0] {in_bounds = [true]} : vector<4xf32>, memref<4xf32>
  %read = vector.transfer_read %row[%c0], %pad {in_bounds = [true]} : memref<4xf32>, vector<4xf32>
  memref.dealloc %row : memref<4xf32>
  return %read : vector<4xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.memref.erase_dead_alloc_and_stores %target : (!transform.any_op) -> ()
    transform.yield
  }
}

// -----

func.func @bounded_size(%in: memref<?xf32>, %out: memref<64xf32>, %n: index) {
  %size = affine.min affine_map<(n) -> (n, 8)>(%n)
  %part = memref.subview %out[0] [%size] [1] : memref<64xf32> to memref<?xf32, strided<[1]>>
  linalg.exp ins(%in : memref<?xf32>) outs(%part : memref<?xf32, strided<[1]>>)
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %new = transform.structured.promote %target {operands_to_promote = [1], use_full_tiles_by_default} : (!transform.any_op) -> !transform.any_op
    %func = transform.get_parent_op %new : (!transform.any_op) -> !transform.any_op
    transform.apply_cse to %func : !transform.any_op
    transform.yield
  }
}

// -----

func.func @only_what_is_read_is_copied(%in: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.exp ins(%in : tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %operands = transform.get_operand %target[all] : (!transform.any_op) -> !transform.any_value
    %new = transform.structured.promote_tensor to 1 %operands : !transform.any_value
    transform.yield
  }
}
