// flags: --transform-interpreter
// A range bears on a minimum through `affine.apply` ops on either side, and on no other.
func.func private @next() -> index
func.func @f() -> (index, index, index) {
  %x = func.call @next() {bounded} : () -> index
  %y = func.call @next() : () -> index
  %z = func.call @next() : () -> index
  %from_x = affine.apply affine_map<()[x] -> (x + 1)>()[%x]
  %from_y = affine.apply affine_map<()[y] -> (y + 1)>()[%y] {bounded}
  %a = affine.min affine_map<()[v] -> (v, 9)>()[%from_x]
  %b = affine.min affine_map<()[v] -> (v, 9)>()[%y]
  %c = affine.min affine_map<()[v] -> (v, 9)>()[%z]
  return %a, %b, %c : index, index, index
}
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %t = transform.structured.match ops{["affine.min"]} in %root : (!op) -> !op
    %bounded = transform.structured.match attributes {bounded} in %root : (!op) -> !op
    transform.affine.simplify_bounded_affine_ops %t with [%bounded : !op] within [0] and [8] : !op
    transform.yield
  }
}
