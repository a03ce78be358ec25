// flags: --allow-unregistered-dialect --mlir-print-debuginfo
#early = loc("a.py":1:2 to 3:4)
module {
  func.func @f(%a: i32 loc("argument"), %b: i32 loc(#late)) {
    "demo.op"() : () -> () loc(fused<"why">[#early, "name"("b.py":3:4), #early, unknown])
    "demo.op"() : () -> () loc(callsite("callee" at #early))
    return loc(#late)
  } loc("c.py":7)
} loc(unknown)
#late = loc("d.py":1:1)
