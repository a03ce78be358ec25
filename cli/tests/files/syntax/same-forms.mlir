// flags: --split-input-file --verify-diagnostics
// An op that passes does not vouch for one that differs from it in a single type or attribute.

func.func @result(%t: tensor<8xf32>) {
  %a = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
  // expected-error @below {{size mismatch}}
  %b = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<5xf32>
  return
}

// -----

func.func @operand(%t: tensor<8xf32>, %u: tensor<3xf32>) {
  %a = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
  // expected-error @below {{out-of-bounds}}
  %b = tensor.extract_slice %u[0] [4] [1] : tensor<3xf32> to tensor<4xf32>
  return
}

// -----

func.func @attribute(%t: tensor<8xf32>) {
  %a = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
  // expected-error @below {{out-of-bounds}}
  %b = tensor.extract_slice %t[6] [4] [1] : tensor<8xf32> to tensor<4xf32>
  return
}

// -----

#each = {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
func.func @block_argument(%m: memref<8xf32>, %x: f32) {
  linalg.generic #each outs(%m : memref<8xf32>) {
  ^bb0(%old: f32):
    linalg.yield %x : f32
  }
  // expected-error @below {{expected type of bb argument #0}}
  linalg.generic #each outs(%m : memref<8xf32>) {
  ^bb0(%old: i32):
    linalg.yield %x : f32
  }
  return
}
