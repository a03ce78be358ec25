// flags:
func.func @affine(%m: memref<?x8xf32>, %fast: memref<8xf32, 1>, %tag: memref<1xi32>, %n: index, %f: f32) {
  %sum = affine.for %i = max affine_map<()[n] -> (0, n - 8)>()[%n] to %n step 2 iter_args(%acc = %f) -> f32 {
    %next = affine.apply affine_map<(i)[n] -> (i + n floordiv 2)>(%i)[%n]
    %low = affine.min affine_map<(i) -> (i, 4)>(%i)
    %high = affine.max affine_map<(i) -> (i, 4)>(%i)
    %x = affine.load %m[%next + symbol(%n), %i mod 8] : memref<?x8xf32>
    affine.if affine_set<(i)[n] : (n - i >= 1)>(%i)[%n] {
      affine.store %x, %m[%i, 0] : memref<?x8xf32>
    } else {
      affine.prefetch %m[%i, 0], read, locality<1>, data : memref<?x8xf32>
    }
    %v = affine.vector_load %m[%i, 0] : memref<?x8xf32>, vector<4xf32>
    affine.vector_store %v, %m[%i, 4] : memref<?x8xf32>, vector<4xf32>
    affine.dma_start %m[%i, 0], %fast[0], %tag[0], %n : memref<?x8xf32>, memref<8xf32, 1>, memref<1xi32>
    affine.dma_wait %tag[0], %n : memref<1xi32>
    affine.yield %x : f32
  }
  %total = affine.parallel (%i, %j) = (0, 0) to (min(symbol(%n), 16), 8) step (2, 1) reduce ("addf") -> f32 {
    affine.yield %f : f32
  }
  %parts:2 = affine.delinearize_index %n into (%n, 4) : index, index
  %whole = affine.linearize_index disjoint [%parts#0, %parts#1] by (4) : index
  return
}
func.func @scf(%n: index, %c: i1, %f: f32, %t: tensor<?xf32>) {
  %0 = scf.for %i = %n to %n step %n iter_args(%acc = %f) -> f32 {
    scf.if %c {}
    scf.yield %acc : f32
  }
  %1 = scf.while (%x = %f) : (f32) -> f32 {
    scf.condition(%c) %x : f32
  } do {
  ^bb0(%y: f32):
    scf.yield %y : f32
  }
  %2 = scf.forall (%i) in (4) shared_outs(%out = %t) -> tensor<?xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %t into %out[%i] [%n] [1] : tensor<?xf32> into tensor<?xf32>
    }
  }
  %3 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%f) -> f32 {
    scf.reduce(%f : f32) {
    ^bb0(%a: f32, %b: f32):
      scf.reduce.return %a : f32
    }
  }
  %4 = scf.execute_region -> f32 {
    scf.yield %f : f32
  }
  scf.index_switch %n
  case 2 {
    scf.yield
  }
  default {
  }
  return
}
