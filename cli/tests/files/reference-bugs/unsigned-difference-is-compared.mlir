// flags: --canonicalize
// 1 - 2 is above 0 as an unsigned number, though 1 is not above 2.
func.func @f(%a: index, %b: index) -> (i1, i1) {
  %zero = index.constant 0
  %difference = index.sub %a, %b
  %stays = index.cmp ugt(%difference, %zero)
  %goes = index.cmp ne(%difference, %zero)
  return %stays, %goes : i1, i1
}
