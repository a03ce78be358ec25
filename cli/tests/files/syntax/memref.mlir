// flags:
memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 16}
memref.global @scratch : memref<2xi32> = uninitialized
memref.global "private" @external : memref<2xi32>
func.func @views(%m: memref<8x?xf32>, %i: index, %bytes: memref<64xi8>, %tag: memref<1xi32>, %t: tensor<?xf32>, %c: i1) {
  %0 = memref.get_global @table : memref<2xi32>
  %1 = memref.subview %m[1, %i] [1, 4] [1, 2] : memref<8x?xf32> to memref<4xf32, strided<[2], offset: ?>>
  %2 = memref.expand_shape %1 [[0, 1]] output_shape [2, 2]
    : memref<4xf32, strided<[2], offset: ?>> into memref<2x2xf32, strided<[4, 2], offset: ?>>
  %3 = memref.collapse_shape %2 [[0, 1]] : memref<2x2xf32, strided<[4, 2], offset: ?>> into memref<4xf32, strided<[2], offset: ?>>
  %4 = memref.transpose %m (i, j) -> (j, i) : memref<8x?xf32> to memref<?x8xf32, strided<[1, ?]>>
  %5 = memref.reinterpret_cast %m to offset: [0], sizes: [%i], strides: [1] : memref<8x?xf32> to memref<?xf32>
  %6:4 = memref.extract_strided_metadata %5 : memref<?xf32> -> memref<f32>, index, index, index
  %7:6 = memref.extract_strided_metadata %m : memref<8x?xf32> -> memref<f32>, index, index, index, index, index
  %8 = memref.view %bytes[%7#3][%i] : memref<64xi8> to memref<?xf32>
  %9 = memref.alloca_scope -> (f32) {
    %slot = memref.alloca()[%i] : memref<f32, strided<[], offset: ?>>
    %x = memref.load %slot[] {nontemporal = true} : memref<f32, strided<[], offset: ?>>
    memref.alloca_scope.return %x : f32
  }
  memref.alloca_scope {}
  %10 = memref.generic_atomic_rmw %5[%i] : memref<?xf32> {
  ^bb0(%old: f32):
    memref.atomic_yield %old : f32
  }
  %11 = memref.atomic_rmw maxnumf %10, %5[%i] : (f32, memref<?xf32>) -> f32
  memref.prefetch %5[%i], write, locality<2>, data : memref<?xf32>
  memref.dma_start %m[%i, %i], %5[%i], %i, %tag[%i], %i, %i : memref<8x?xf32>, memref<?xf32>, memref<1xi32>
  memref.dma_wait %tag[%i], %i : memref<1xi32>
  %12 = bufferization.alloc_tensor() copy(%t) size_hint=%i : tensor<?xf32>
  bufferization.materialize_in_destination %12 in restrict writable %5 : (tensor<?xf32>, memref<?xf32>) -> ()
  %13 = bufferization.dealloc (%5 : memref<?xf32>) if (%c) retain (%8 : memref<?xf32>)
  return
}
