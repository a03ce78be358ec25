// flags:
#matvec = {
  indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
  iterator_types = ["parallel", "reduction"]
}
func.func @lanes(%a: vector<2x4xf32>, %b: vector<4xf32>, %c: vector<2xf32>, %m: memref<?x?xf32>, %t: tensor<8xf32>, %i: index, %f: f32) {
  %0 = vector.contract #matvec %a, %b, %c : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
  %1 = vector.outerproduct %c, %b : vector<2xf32>, vector<4xf32>
  %2 = vector.outerproduct %c, %b, %1 {kind = #vector.kind<maxnumf>} : vector<2xf32>, vector<4xf32>
  %3 = vector.create_mask %i, %i : vector<4x2xi1>
  %4 = vector.transfer_read %m[%i, %i], %f, %3 {permutation_map = affine_map<(i, j) -> (j, i)>, in_bounds = [true, false]}
    : memref<?x?xf32>, vector<2x4xf32>
  %5 = vector.constant_mask [3] : vector<4xi1>
  %6 = vector.mask %5 { vector.transfer_write %b, %t[%i] : vector<4xf32>, tensor<8xf32> } : vector<4xi1> -> tensor<8xf32>
  %7 = vector.mask %5, %b { vector.transfer_read %t[%i], %f : tensor<8xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  vector.mask %5 {} : vector<4xi1>
  %8 = vector.extract %a[1, %i] : f32 from vector<2x4xf32>
  %9 = vector.insert %b, %a[0] : vector<4xf32> into vector<2x4xf32>
  %10 = vector.shuffle %b, %c [0, 5, -1] : vector<4xf32>, vector<2xf32>
  %11 = vector.interleave %c, %c : vector<2xf32> -> vector<4xf32>
  %12:2 = vector.deinterleave %b : vector<4xf32> -> vector<2xf32>
  %13:2 = vector.to_elements %c : vector<2xf32>
  %14 = vector.from_elements %13#1, %f : vector<2xf32>
  %15:2 = vector.scan <add>, %a, %c {inclusive = true, reduction_dim = 1} : vector<2x4xf32>, vector<2xf32>
  %16 = vector.multi_reduction <mul>, %a, %c [1] : vector<2x4xf32> to vector<2xf32>
  %17 = vector.reduction <add>, %b, %f fastmath<reassoc> : vector<4xf32> into f32
  %18 = vector.step : vector<4xindex>
  %19 = vector.gather %t[%i] [%18], %5, %b : tensor<8xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %20 = vector.extract_strided_slice %a {offsets = [1], sizes = [1], strides = [1]} : vector<2x4xf32> to vector<1x4xf32>
  vector.print %f : f32 punctuation <comma>
  vector.print str "done"
  return
}
