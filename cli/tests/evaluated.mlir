// Each function gives the number that follows its `=`: in the evaluator (`evaluator.rs`) and in `mlir-runner` (`.ci/evaluator`).
// @integers = -11
func.func @integers() -> f32 {
  %a = arith.constant -7 : i8
  %b = arith.constant 2 : i8
  %floor = arith.floordivsi %a, %b : i8
  %high = arith.shrui %a, %b : i8
  %wrapped = arith.muli %high, %floor : i8
  %rest = arith.remsi %a, %b : i8
  %x = arith.xori %wrapped, %rest : i8
  %y = arith.subi %x, %b : i8
  %r = arith.sitofp %y : i8 to f32
  return %r : f32
}
// @floats = 5.5
func.func @floats() -> f32 {
  %a = arith.constant 2.25 : f32
  %b = arith.constant -4.0 : f32
  %root = math.sqrt %a : f32
  %size = math.absf %b : f32
  %less = arith.cmpf olt, %b, %a : f32
  %picked = arith.select %less, %size, %a : f32
  %r = arith.addf %root, %picked : f32
  return %r : f32
}
// @counted = 22
func.func @counted() -> f32 {
  %from = arith.constant 1 : i32
  %to = arith.constant 11 : i32
  %step = arith.constant 3 : i32
  %zero = arith.constant 0 : i32
  %sum = scf.for %i = %from to %to step %step iter_args(%s = %zero) -> i32 : i32 {
    %next = arith.addi %s, %i : i32
    scf.yield %next : i32
  }
  %r = arith.sitofp %sum : i32 to f32
  return %r : f32
}
// @doubling = 96
func.func @doubling() -> f32 {
  %start = arith.constant 3.0 : f32
  %limit = arith.constant 50.0 : f32
  %r = scf.while (%x = %start) : (f32) -> f32 {
    %more = arith.cmpf olt, %x, %limit : f32
    scf.condition(%more) %x : f32
  } do {
  ^bb0(%x: f32):
    %twice = arith.addf %x, %x : f32
    scf.yield %twice : f32
  }
  return %r : f32
}
// @affine = -5
func.func @affine() -> f32 {
  %zero = arith.constant 0 : index
  %sum = affine.for %i = -3 to 2 iter_args(%s = %zero) -> index {
    %term = affine.apply affine_map<(i) -> (i floordiv 2 + i mod 3 - (i + 4) ceildiv 5)>(%i)
    %next = arith.addi %s, %term : index
    affine.yield %next : index
  }
  %wide = arith.index_cast %sum : index to i64
  %r = arith.sitofp %wide : i64 to f32
  return %r : f32
}
func.func @grid() -> tensor<2x3xf32> {
  %r = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}
// Weighs each element by its place, so that a wrong order shows.
func.func @digest(%x: tensor<?x?xf32>) -> f32 {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<?x?xf32>) outs(%zero : tensor<f32>) {
  ^bb0(%in: f32, %s: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %place = affine.apply affine_map<(i, j) -> (i * 10 + j + 1)>(%i, %j)
    %wide = arith.index_cast %place : index to i64
    %weight = arith.sitofp %wide : i64 to f32
    %term = arith.mulf %in, %weight : f32
    %next = arith.addf %s, %term : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  %r = tensor.extract %sum[] : tensor<f32>
  return %r : f32
}
// @product = 1380
func.func @product() -> f32 {
  %x = call @grid() : () -> tensor<2x3xf32>
  %e = tensor.empty() : tensor<3x2xf32>
  %t = linalg.transpose ins(%x : tensor<2x3xf32>) outs(%e : tensor<3x2xf32>) permutation = [1, 0]
  %start = arith.constant dense<1.0> : tensor<2x2xf32>
  %y = linalg.matmul ins(%x, %t : tensor<2x3xf32>, tensor<3x2xf32>) outs(%start : tensor<2x2xf32>) -> tensor<2x2xf32>
  %any = tensor.cast %y : tensor<2x2xf32> to tensor<?x?xf32>
  %r = call @digest(%any) : (tensor<?x?xf32>) -> f32
  return %r : f32
}
// @convolution = 47
func.func @convolution() -> f32 {
  %x = call @grid() : () -> tensor<2x3xf32>
  %filter = arith.constant dense<[[1.0, -2.0], [0.5, 3.0]]> : tensor<2x2xf32>
  %start = arith.constant dense<0.0> : tensor<1x2xf32>
  %y = linalg.conv_2d ins(%x, %filter : tensor<2x3xf32>, tensor<2x2xf32>) outs(%start : tensor<1x2xf32>) -> tensor<1x2xf32>
  %any = tensor.cast %y : tensor<1x2xf32> to tensor<?x?xf32>
  %r = call @digest(%any) : (tensor<?x?xf32>) -> f32
  return %r : f32
}
// @slices = 212
func.func @slices() -> f32 {
  %x = call @grid() : () -> tensor<2x3xf32>
  %ends = tensor.extract_slice %x[1, 0] [1, 2] [1, 2] : tensor<2x3xf32> to tensor<2xf32>
  %y = tensor.insert_slice %ends into %x[0, 1] [2, 1] [1, 1] : tensor<2xf32> into tensor<2x3xf32>
  %any = tensor.cast %y : tensor<2x3xf32> to tensor<?x?xf32>
  %r = call @digest(%any) : (tensor<?x?xf32>) -> f32
  return %r : f32
}
// @padding = 313
func.func @padding() -> f32 {
  %x = call @grid() : () -> tensor<2x3xf32>
  %fill = arith.constant -1.0 : f32
  %y = tensor.pad %x low[1, 0] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %fill : f32
  } : tensor<2x3xf32> to tensor<3x5xf32>
  %any = tensor.cast %y : tensor<3x5xf32> to tensor<?x?xf32>
  %r = call @digest(%any) : (tensor<?x?xf32>) -> f32
  return %r : f32
}
// @reshaping = 323
func.func @reshaping() -> f32 {
  %x = call @grid() : () -> tensor<2x3xf32>
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %y = tensor.expand_shape %flat [[0, 1]] output_shape [3, 2] : tensor<6xf32> into tensor<3x2xf32>
  %any = tensor.cast %y : tensor<3x2xf32> to tensor<?x?xf32>
  %r = call @digest(%any) : (tensor<?x?xf32>) -> f32
  return %r : f32
}
// @transfers = 258
func.func @transfers() -> f32 {
  %x = call @grid() : () -> tensor<2x3xf32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %fill = arith.constant 9.0 : f32
  %v = vector.transfer_read %x[%c1, %c1], %fill : tensor<2x3xf32>, vector<3xf32>
  %y = vector.transfer_write %v, %x[%c1, %c0] : vector<3xf32>, tensor<2x3xf32>
  %any = tensor.cast %y : tensor<2x3xf32> to tensor<?x?xf32>
  %r = call @digest(%any) : (tensor<?x?xf32>) -> f32
  return %r : f32
}
// @buffers = 7
func.func @buffers() -> f32 {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %two = arith.constant 2.0 : f32
  %five = arith.constant 5.0 : f32
  %all = memref.alloca() : memref<6xf32>
  linalg.fill ins(%two : f32) outs(%all : memref<6xf32>)
  %odd = memref.subview %all[1] [3] [2] : memref<6xf32> to memref<3xf32, strided<[2], offset: 1>>
  memref.store %five, %odd[%c1] : memref<3xf32, strided<[2], offset: 1>>
  %a = memref.load %all[%c1] : memref<6xf32>
  %b = memref.load %all[%c3] : memref<6xf32>
  %r = arith.addf %a, %b : f32
  return %r : f32
}
