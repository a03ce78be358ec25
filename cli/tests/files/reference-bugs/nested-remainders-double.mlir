// flags: --canonicalize
// Flattened, the map would have millions of terms. It stays as it is.
func.func @f(%a: index, %b: index) -> index {
  %r = affine.apply affine_map<(d0, d1) -> (((((((((((((((((((((((((d0 + d1) mod 1001 + d1) mod 999 + d1) mod 997 + d1) mod 995 + d1) mod 993 + d1) mod 991 + d1) mod 989 + d1) mod 987 + d1) mod 985 + d1) mod 983 + d1) mod 981 + d1) mod 979 + d1) mod 977 + d1) mod 975 + d1) mod 973 + d1) mod 971 + d1) mod 969 + d1) mod 967 + d1) mod 965 + d1) mod 963 + d1) mod 961 + d1) mod 959 + d1) mod 957 + d1) mod 955)>(%a, %b)
  return %r : index
}
