// flags: --transform-interpreter --split-input-file

func.func @metadata(%m: memref<?x6xf32>, %row: index) -> memref<2x3xf32, strided<[3, 1], offset: ?>> {
  %one = memref.subview %m[%row, 0] [1, 6] [1, 1] : memref<?x6xf32> to memref<6xf32, strided<[1], offset: ?>>
  %two = memref.expand_shape %one [[0, 1]] output_shape [2, 3]
    : memref<6xf32, strided<[1], offset: ?>> into memref<2x3xf32, strided<[3, 1], offset: ?>>
  return %two : memref<2x3xf32, strided<[3, 1], offset: ?>>
}

func.func @to_the_stack(%out: memref<4xf32>) {
  %scratch = memref.alloc() : memref<4xf32>
  memref.copy %scratch, %out : memref<4xf32> to memref<4xf32>
  memref.dealloc %scratch : memref<4xf32>
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %target {
      transform.apply_patterns.memref.expand_strided_metadata
      transform.apply_patterns.memref.alloc_to_alloca
    } : !transform.any_op
    transform.yield
  }
}

// -----

func.func @one_tile(%plain: tensor<3x2xf32>, %packed: tensor<1x1x2x4xf32>, %pad: f32) -> (tensor<1x1x2x4xf32>, tensor<3x2xf32>) {
  %there = linalg.pack %plain padding_value(%pad : f32) inner_dims_pos = [1, 0] inner_tiles = [2, 4] into %packed
    : tensor<3x2xf32> -> tensor<1x1x2x4xf32>
  %back = linalg.unpack %packed inner_dims_pos = [1, 0] inner_tiles = [2, 4] into %plain : tensor<1x1x2x4xf32> -> tensor<3x2xf32>
  return %there, %back : tensor<1x1x2x4xf32>, tensor<3x2xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %target = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %target {
      transform.apply_patterns.linalg.decompose_pack_unpack
    } : !transform.any_op
    transform.yield
  }
}
