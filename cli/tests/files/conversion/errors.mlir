// flags: --convert-cf-to-llvm --split-input-file --verify-diagnostics
func.func @no_such_type(%t: tensor<2xf32>) {
  // expected-error @below {{failed to legalize operation 'cf.br' that was explicitly marked illegal}}
  cf.br ^next(%t : tensor<2xf32>)
^next(%u: tensor<2xf32>):
  return
}

// -----
llvm.func @wrong_result(%x: f32) -> i32 {
  // expected-error @below {{'llvm.return' op}}
  llvm.return %x : f32
}

// -----
llvm.func @no_such_member(%pair: !llvm.struct<(i32, f32)>) {
  // expected-error @below {{position out of bounds}}
  %x = llvm.extractvalue %pair[2] : !llvm.struct<(i32, f32)>
  llvm.return
}
