// flags:
// The declared ops of `llvm`; and the others, or ones with properties that are not declared, which stay generic.
llvm.func @sink(i32 {llvm.noundef}, !llvm.ptr) -> (f32 {llvm.noundef}) attributes {sym_visibility = "private"}
llvm.func internal @pair(%a: i32, %x: f32, %c: i1) -> !llvm.struct<(i32, array<2 x f32>)> {
  %one = llvm.mlir.constant(1 : index) : i64
  %sum = llvm.add %a, %a overflow<nsw, nuw> : i32
  %half = llvm.ashr exact %sum, %a : i32
  %both = llvm.or disjoint %half, %a : i32
  %most = llvm.intr.smax(%both, %a) : (i32, i32) -> i32
  %real = llvm.uitofp nneg %most : i32 to f32
  %more = llvm.fadd %real, %x {fastmathFlags = #llvm.fastmath<nnan, ninf>} : f32
  %less = llvm.icmp "slt" %a, %most : i32
  %ever = llvm.fcmp "_true" %more, %x : f32
  %pick = llvm.select %ever, %more, %x : i1, f32
  %wide = llvm.sext %a : i32 to i64
  %near = llvm.intr.experimental.constrained.fptrunc %x downward ignore : f32 to f16
  %self = llvm.mlir.addressof @sink : !llvm.ptr
  %next = llvm.getelementptr inbounds %self[%one, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<2 x f32>
  %near2 = llvm.call @sink(%a, %next) {no_inline} : (i32, !llvm.ptr) -> f32
  %far = llvm.call %self(%a, %self) : !llvm.ptr, (i32, !llvm.ptr) -> f32
  %none = llvm.mlir.poison : !llvm.struct<(i32, array<2 x f32>)>
  %some = llvm.insertvalue %far, %none[1, 1] : !llvm.struct<(i32, array<2 x f32>)>
  %back = llvm.extractvalue %some[0] : !llvm.struct<(i32, array<2 x f32>)>
  llvm.cond_br %less weights([3, 1]), ^choose(%back : i32), ^never
^choose(%key: i32):
  llvm.switch %key : i32, ^done [
    -4: ^choose(%a : i32),
    9: ^never
  ]
^never:
  llvm.unreachable
^done:
  llvm.br ^end
^end:
  llvm.return %some : !llvm.struct<(i32, array<2 x f32>)>
}
llvm.mlir.global private constant @text(dense<[104, 0]> : tensor<2xi8>) {addr_space = 0 : i32} : !llvm.array<2 x i8>
"llvm.func"() <{CConv = #llvm.cconv<fastcc>, function_type = !llvm.func<i32 (ptr)>, linkage = #llvm.linkage<external>, sym_name = "quick"}> ({
^entry(%p: !llvm.ptr):
  %0 = "llvm.load"(%p) <{ordering = 0 : i64}> : (!llvm.ptr) -> i32
  llvm.return %0 : i32
}) : () -> ()
