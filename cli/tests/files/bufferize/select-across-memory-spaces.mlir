// flags: --one-shot-bufferize --verify-diagnostics
// No one buffer type fits both.
func.func @f(%which: i1, %i: index) -> f32 {
  %near = bufferization.alloc_tensor() {memory_space = 1} : tensor<4xf32>
  %far = bufferization.alloc_tensor() : tensor<4xf32>
  // expected-error @below {{joins buffers of different memory spaces}}
  %chosen = arith.select %which, %near, %far : tensor<4xf32>
  %r = tensor.extract %chosen[%i] : tensor<4xf32>
  return %r : f32
}
