// flags: --canonicalize
// The types are equal, but the strides need not be. `mlir-opt` returns `%m`.
!strided = memref<2x2xf32, strided<[?, ?]>>
func.func @f(%m: !strided, %row: index, %column: index) -> !strided {
  %r = memref.reinterpret_cast %m to offset: [0], sizes: [2, 2], strides: [%row, %column] : !strided to !strided
  return %r : !strided
}
