// flags: --transform-interpreter --allow-unregistered-dialect
!op = !transform.any_op
func.func @f(%n: index, %seed: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %static = scf.for %i = %c0 to %c5 step %c1 iter_args(%x = %seed) -> f32 {
    %next = "t.step"(%i, %x) : (index, f32) -> f32
    scf.yield %next : f32
  }
  scf.for %i = %c0 to %n step %c1 {
    "t.visit"(%i) : (index) -> ()
  } {dynamic}
  affine.for %i = 0 to %n {
    "t.visit"(%i) : (index) -> ()
  }
  return %static : f32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loops = transform.structured.match interface{LoopLikeInterface} in %root : (!op) -> !op
    transform.loop.unroll %loops {factor = 2} : !op
    %dynamic = transform.structured.match attributes {dynamic} in %root : (!op) -> !op
    transform.loop.outline %dynamic {func_name = "part"} : (!op) -> (!op, !op)
    transform.yield
  }
}
