// flags: --canonicalize
// Only the cast says that the lanes are adjacent.
func.func @f(%any: memref<8xf32, strided<[?]>>, %i: index) -> vector<4xf32> {
  %dense = memref.cast %any : memref<8xf32, strided<[?]>> to memref<8xf32, strided<[1]>>
  %v = vector.load %dense[%i] : memref<8xf32, strided<[1]>>, vector<4xf32>
  return %v : vector<4xf32>
}
