// flags: --allow-unregistered-dialect
#shift = affine_map<(i) -> (i + 1)>
!pair = tuple<i1, f32>
"demo.floats"() {
  short = 1.0e-7 : f32, long = 3.14159265358979, no_point = 123456789.0 : f32, nan = 0x7FC00000 : f32,
  in_array = [0x7FF0000000000000 : f64, 1.5, 1, 1 : i32], half = 0.3 : f16, brain = 0.3 : bf16, tensor = 0.3 : tf32,
  wide = [0.1 : f80, 0.1 : f128], overflow = 1000.0 : f8E4M3FN, saturated = 100.0 : f4E2M1FN,
  tiny = [0.3 : f8E5M2, 0.3 : f8E8M0FNU, -0.0 : f8E4M3FNUZ, 0.3 : f8E3M4, 0.3 : f6E2M3FN]
} : () -> ()
"demo.integers"() {
  wrapped = 255 : i8, unsigned = 18446744073709551615 : ui64, hex = 0xFF : index, empty = 0 : i0,
  least = -170141183460469231731687303715884105728 : i128, most = 340282366920938463463374607431768211455 : ui128
} : () -> ()
"demo.others"() {
  text = "a\n\"\\é\FF" : i32, "odd name" = @"x y"::@z, flag, bits = array<i1: true, false>, reals = array<f32: 1.0>,
  first = distinct[5]<1>, second = distinct[3]<>, again = distinct[5]<1>, opaque = #foo<bar<1>>, typed = #foo<"x"> : i32,
  set = affine_set<(i)[n] : (i >= n, i == 2, i <= 4)>, place = loc("x.cc":1:2 to :5), gpu = #gpu.thread<x>
} : () -> ()
"demo.constants"() {
  pairs = dense<[(1, 2), (3, 4)]> : tensor<2xcomplex<i8>>, none = dense<[[], []]> : tensor<2x0xi8>,
  same = dense<[[7, 7]]> : vector<1x2xi3>, hex = dense<"0x0102"> : tensor<2xi8>, words = dense<["a", "b"]> : tensor<2x!foo.s>,
  packed = dense<"0x0102030405060708090A0B0C0D"> : tensor<102xi1>, few = sparse<[[0, 1], [1, 0]], [1.0, 2.0]> : tensor<2x2xf32>,
  nothing = sparse<> : tensor<2xf32>, blob = dense_resource<weights> : tensor<1xi32>
} : () -> ()
"demo.types"() {
  types = [!pair, memref<2xf32, #shift, 1>, memref<0x?xf32, strided<[?, 1], offset: ?>, "x">, memref<*xi8, 0>,
    memref<4xf32, affine_map<(i) -> (i)>>, vector<[2]x3xsi8>, vector<f32>, tensor<*xindex>, tensor<2xf32, "e">,
    () -> (() -> none), !foo<"x y">]
} : () -> ()
{-#
  dialect_resources: { builtin: { weights: "0x04000000ab000000", unused: "0x04000000" } },
  external_resources: { tool: { on: true, "a key": "text" } }
#-}
