// flags: --transform-interpreter
// `mlir-opt` drops the attributes of the call's arguments.
module @payload {
  func.func private @g(%a: i32, %b: f32) {
    return
  }
  func.func @f(%a: i32, %b: f32) {
    func.call @g(%a, %b) {arg_attrs = [{my.first}, {my.second}]} : (i32, f32) -> ()
    return
  }
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["func.call"]} in %root : (!op) -> !op
    %m = transform.get_parent_op %t {op_name = "builtin.module"} : (!op) -> !op
    transform.func.replace_func_signature @g args_interchange = [1, 0] results_interchange = [] at %m {adjust_func_calls} : (!op) -> (!op, !op)
    transform.yield
  }
}
