// flags:
func.func @names(%i: i32, %f: f32, %v: vector<4xf32>, %m: vector<4xi1>, %n: index, %z: complex<f32>) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 0 : index
  %2 = arith.constant -1 : i32
  %3 = arith.constant true
  %4 = arith.constant dense<1.0> : vector<[4]xf32>
  %5 = arith.constant 2.0 : f32
  %6 = vector.vscale
  %7 = arith.muli %6, %0 : index
  %8 = arith.addi %i, %i overflow<nuw, nsw> : i32
  %9 = arith.mulf %f, %f fastmath<nnan, ninf> : f32
  %10 = math.fma %f, %f, %f fastmath<reassoc, nnan, ninf, nsz, arcp, contract, afn> : f32
  %11:2 = arith.addui_extended %i, %i : i32, i1
  %12 = arith.select %3, %v, %v : vector<4xf32>
  %13 = arith.select %m, %v, %v : vector<4xi1>, vector<4xf32>
  %14 = arith.cmpf "olt", %v, %v : vector<4xf32>
  %15 = arith.truncf %f toward_zero : f32 to f16
  %16 = arith.divsi %i, %i exact : i32
  %17 = index.constant 3
  %18 = index.cmp ult(%n, %17)
  %19 = index.bool.constant false
  %20 = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  %21 = complex.abs %z {demo.number = #complex.number<:f64 1.0, 0.0>, demo.case = #index<cmp_predicate eq>} : complex<f32>
  %22 = ub.poison : i32
  return
}
