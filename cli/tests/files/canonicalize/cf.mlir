// flags: --canonicalize --allow-unregistered-dialect
func.func @one_successor(%c: i1, %a: i32, %b: i32) -> i32 {
  cf.cond_br %c, ^forward, ^end(%b : i32)
^forward:
  cf.br ^end(%a : i32)
^end(%result: i32):
  return %result : i32
}
func.func @cases(%flag: i32) {
  cf.switch %flag : i32, [default: ^end, 1: ^end, 2: ^again]
^again:
  "demo.effect"() : () -> ()
  cf.switch %flag : i32, [default: ^never, 2: ^end]
^never:
  "demo.never"() : () -> ()
  cf.br ^end
^end:
  return
}
func.func @dead_argument(%start: i32) {
  cf.br ^loop(%start : i32)
^loop(%count: i32):
  %next = arith.addi %count, %start : i32
  %go_on = "demo.test"() : () -> i1
  cf.cond_br %go_on, ^loop(%next : i32), ^end
^end:
  return
^unreachable:
  %one = arith.constant 1 : i32
  %own = arith.addi %own, %one : i32
  cf.br ^unreachable
}
