// flags:
module @outer attributes {demo.note = 1} {
  func.func private @declared(i32 {demo.in}, f32) -> (i32 {demo.out})
  func.func nested @higher() -> ((i32, f32) -> i32) attributes {no_inline} {
    %f = constant @declared : (i32, f32) -> i32
    return %f : (i32, f32) -> i32
  }
  func.func @branches(%a: i32, %x: f32, %c: i1) -> i32 {
    %f = call @higher() : () -> ((i32, f32) -> i32)
    %r = call_indirect %f(%a, %x) : (i32, f32) -> i32
    %u:2 = builtin.unrealized_conversion_cast %a : i32 to i16, i16
    cf.assert %c, "must hold"
    cf.cond_br %c weights([1, 2]), ^again(%a : i32), ^again(%r : i32)
  ^again(%b: i32):
    cf.switch %b : i32, [default: ^last, -1: ^again(%b : i32), 2: ^done]
  ^last:
    cf.switch %b : i32, [default: ^done]
  ^done:
    return %a : i32
  ^dead:
    cf.br ^never
  ^never:
    ub.unreachable
  }
}
