// flags: --convert-scf-to-cf --convert-arith-to-llvm --convert-cf-to-llvm --convert-func-to-llvm --reconcile-unrealized-casts
// A whole program goes to `llvm`, and no cast is left.
func.func private @log(index, si16)
func.func @divide(%a: i32, %b: i32) -> (i32, i32, i1) {
  %up = arith.ceildivsi %a, %b : i32
  %down = arith.floordivsi %a, %b : i32
  %unsigned = arith.ceildivui %up, %down : i32
  %low, %high = arith.mului_extended %unsigned, %b : i32
  %sum, %carry = arith.addui_extended %low, %high : i32, i1
  return %up, %sum, %carry : i32, i32, i1
}
func.func @total(%n: index, %tag: si16, %x: f32) -> f16 attributes {llvm.emit_c_interface} {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.addi %one, %one : index
  %sum = scf.for %i = %zero to %n step %two iter_args(%so_far = %x) -> f32 {
    %k = arith.index_cast %i : index to i32
    %r:3 = func.call @divide(%k, %k) : (i32, i32) -> (i32, i32, i1)
    %real = arith.sitofp %r#1 : i32 to f32
    %next = arith.addf %so_far, %real fastmath<nnan,nsz> : f32
    scf.yield %next : f32
  }
  %is_any = arith.cmpi ne, %n, %zero : index
  cf.assert %is_any, "empty"
  cf.assert %is_any, "still empty"
  %key = arith.index_cast %n : index to i8
  cf.switch %key : i8, [default: ^report(%n : index), -1: ^report(%one : index)]
^report(%count: index):
  %f = constant @log : (index, si16) -> ()
  call_indirect %f(%count, %tag) : (index, si16) -> ()
  %half = arith.truncf %sum downward : f32 to f16
  return %half : f16
}
