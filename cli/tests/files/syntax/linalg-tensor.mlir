// flags:
!matrix = tensor<4x4xf32>
!row = tensor<4xf32>
func.func @structured(%m: !matrix, %r: !row, %f: f32, %d: f64, %seed: i32) {
  %0 = linalg.fill ins(%f : f32) outs(%m : !matrix) -> !matrix
  %1 = linalg.fill_rng_2d ins(%d, %d, %seed : f64, f64, i32) outs(%m : !matrix) -> !matrix
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%m : !matrix) outs(%r : !row) attrs = {demo.note} {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    linalg.yield %sum : f32
  } -> !row
  %3 = linalg.contract indexing_maps = [affine_map<(i, k) -> (k, i)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>]
      ins(%m, %r : !matrix, !row) outs(%r : !row) -> !row
  %4 = linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%r : !row) outs(%r : !row) -> !row
  %5 = linalg.map { arith.mulf } ins(%r, %r : !row, !row) outs(%r : !row)
  %6 = linalg.reduce ins(%m : !matrix) outs(%r : !row) dimensions = [1] (%a: f32, %b: f32) {
    linalg.yield %a : f32
  }
  %7 = linalg.transpose ins(%m : !matrix) outs(%m : !matrix) permutation = [1, 0]
  %8 = linalg.broadcast ins(%r : !row) outs(%m : !matrix) dimensions = [0]
  %9 = tensor.generate {
  ^bb0(%i: index):
    tensor.yield %f : f32
  } : !row
  %10 = tensor.pad %r nofold low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %f : f32
  } : !row to tensor<7xf32>
  return
}
func.func @winograd(%filter: tensor<2x3x3x5xf32>, %f: tensor<6x6x5x2xf32>, %input: tensor<2x6x6x5xf32>,
    %i: tensor<6x6x1x1x2x5xf32>, %value: tensor<6x6x1x1x2x2xf32>, %o: tensor<2x4x4x2xf32>) {
  %0 = linalg.winograd_filter_transform fmr(F_4_3) ins(%filter : tensor<2x3x3x5xf32>) outs(%f : tensor<6x6x5x2xf32>) -> tensor<6x6x5x2xf32>
  %1 = linalg.winograd_input_transform fmr(F_4_3) ins(%input : tensor<2x6x6x5xf32>) outs(%i : tensor<6x6x1x1x2x5xf32>) -> tensor<6x6x1x1x2x5xf32>
  %2 = linalg.winograd_output_transform fmr(F_4_3) ins(%value : tensor<6x6x1x1x2x2xf32>) outs(%o : tensor<2x4x4x2xf32>) -> tensor<2x4x4x2xf32>
  return
}
