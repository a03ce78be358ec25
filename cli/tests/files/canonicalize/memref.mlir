// flags: --canonicalize
func.func @static_operands(%m: memref<8x8xf32>, %i: index) -> (memref<?xf32>, memref<?xf32, strided<[?], offset: ?>>, index, index) {
  %one = arith.constant 1 : index
  %four = arith.constant 4 : index
  %0 = memref.alloc(%four) : memref<?xf32>
  %1 = memref.cast %m : memref<8x8xf32> to memref<?x?xf32>
  %2 = memref.subview %1[%i, %one] [1, %four] [1, %one] : memref<?x?xf32> to memref<?xf32, strided<[?], offset: ?>>
  %3:6 = memref.extract_strided_metadata %m : memref<8x8xf32> -> memref<f32>, index, index, index, index, index
  %4 = memref.dim %1, %one : memref<?x?xf32>
  return %0, %2, %3#4, %4 : memref<?xf32>, memref<?xf32, strided<[?], offset: ?>>, index, index
}
func.func @unread(%f: f32) {
  memref.alloca_scope {
    %0 = memref.alloc() : memref<f32>
    memref.store %f, %0[] : memref<f32>
    memref.dealloc %0 : memref<f32>
  }
  return
}
func.func @reshapes(%m: memref<2x3x4xf32>, %t: tensor<6x4xf32>) -> (memref<6x4xf32>, tensor<24xf32>) {
  %0 = memref.collapse_shape %m [[0, 1, 2]] : memref<2x3x4xf32> into memref<24xf32>
  %1 = memref.expand_shape %0 [[0, 1]] output_shape [6, 4] : memref<24xf32> into memref<6x4xf32>
  %2 = tensor.expand_shape %t [[0, 1], [2]] output_shape [2, 3, 4] : tensor<6x4xf32> into tensor<2x3x4xf32>
  %3 = tensor.collapse_shape %2 [[0, 1, 2]] : tensor<2x3x4xf32> into tensor<24xf32>
  return %1, %3 : memref<6x4xf32>, tensor<24xf32>
}
func.func @border(%m: memref<?xf32, strided<[1], offset: ?>>, %other: memref<4xf32>, %a: i1, %b: i1) -> memref<?xf32> {
  %0 = bufferization.to_tensor %m : memref<?xf32, strided<[1], offset: ?>> to tensor<?xf32>
  %1 = bufferization.to_buffer %0 : tensor<?xf32> to memref<?xf32>
  %2 = bufferization.clone %1 : memref<?xf32> to memref<?xf32>
  memref.dealloc %1 : memref<?xf32>
  bufferization.dealloc (%other, %other : memref<4xf32>, memref<4xf32>) if (%a, %b)
  return %2 : memref<?xf32>
}
