// flags: --canonicalize
func.func @lanes(%m: vector<2x3xf32>, %row: vector<3xf32>, %f: f32) -> (f32, f32, vector<3x2xf32>, vector<2xi32>, vector<2xf32>, vector<1x3xf32>) {
  %0 = vector.insert %row, %m[1] : vector<3xf32> into vector<2x3xf32>
  %1 = vector.transpose %0, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
  %2 = vector.extract %1[2, 1] : f32 from vector<3x2xf32>
  %3 = vector.shape_cast %m : vector<2x3xf32> to vector<6xf32>
  %4 = vector.extract %3[4] : f32 from vector<6xf32>
  %5 = vector.broadcast %f : f32 to vector<2x3xf32>
  %6 = vector.transpose %5, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
  %table = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
  %7 = vector.extract_strided_slice %table {offsets = [1], sizes = [2], strides = [1]} : vector<4xi32> to vector<2xi32>
  %poison = ub.poison : vector<2xf32>
  %8 = vector.insert %2, %poison[0] : f32 into vector<2xf32>
  %9 = vector.insert %f, %8[1] : f32 into vector<2xf32>
  %10 = vector.extract_strided_slice %m {offsets = [1], sizes = [1], strides = [1]} : vector<2x3xf32> to vector<1x3xf32>
  return %2, %4, %6, %7, %9, %10 : f32, f32, vector<3x2xf32>, vector<2xi32>, vector<2xf32>, vector<1x3xf32>
}
func.func @transfers(%t: tensor<8xf32>, %m: memref<8xf32>, %v: vector<4xf32>, %w: vector<4xf32>, %f: f32)
    -> (tensor<8xf32>, vector<4xf32>, vector<2x4xf32>, vector<4xf32>) {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %all = vector.create_mask %four : vector<4xi1>
  %0 = vector.transfer_write %v, %t[%zero] : vector<4xf32>, tensor<8xf32>
  %1 = vector.mask %all { vector.transfer_write %w, %0[%zero] : vector<4xf32>, tensor<8xf32> } : vector<4xi1> -> tensor<8xf32>
  %2 = vector.transfer_read %1[%zero], %f : tensor<8xf32>, vector<4xf32>
  %3 = vector.transfer_read %1[%zero], %f {permutation_map = affine_map<(i) -> (0, i)>} : tensor<8xf32>, vector<2x4xf32>
  %steps = vector.step : vector<4xindex>
  %4 = vector.gather %m[%four] [%steps], %all, %v : memref<8xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  return %1, %2, %3, %4 : tensor<8xf32>, vector<4xf32>, vector<2x4xf32>, vector<4xf32>
}
// Where the mask is clear, the result is the accumulator.
func.func @one_lane(%v: vector<2x1xf32>, %acc: vector<2xf32>, %mask: vector<2x1xi1>) -> vector<2xf32> {
  %0 = vector.mask %mask { vector.multi_reduction <add>, %v, %acc [1] : vector<2x1xf32> to vector<2xf32> }
    : vector<2x1xi1> -> vector<2xf32>
  return %0 : vector<2xf32>
}
