use proptest::prelude::*;

use super::*;

fn variables() -> [AffineExpr; 4] {
    [AffineExpr::dim(0), AffineExpr::dim(1), AffineExpr::symbol(0), AffineExpr::symbol(1)]
}

#[test]
fn operators_apply_local_identities() {
    let [d0, d1, s0, _] = variables();
    assert_eq!((d0 + 2 + s0 + 3).to_string(), "d0 + s0 + 5");
    assert_eq!((d1 + d0).to_string(), "d0 + d1");
    assert_eq!((d0 - d0.floor_div(4) * 4).to_string(), "d0 mod 4");
    assert_eq!((d0 * 8 + d1).floor_div(4).to_string(), "d0 * 2 + d1 floordiv 4");
    assert_eq!((-d0 - (d1 + s0) * 3 - 1).to_string(), "-d0 - (d1 + s0) * 3 - 1");
}

#[test]
fn overflow_is_left_unfolded() {
    let sum = AffineExpr::constant(i64::MAX) + 1;
    assert_eq!(sum.simplify().to_string(), "9223372036854775807 + 1");
    assert_eq!(AffineExpr::constant(i64::MIN).floor_div(-1).evaluate(&[], &[]), None);
}

#[test]
fn simplification_collects_terms_and_cancels_symbols() {
    let [d0, d1, s0, s1] = variables();
    assert_eq!(((d0 + d1) * 2 - d0 - d1 - d1).simplify(), d0);
    assert_eq!((d0 * s0 + s1 * s0).floor_div(s0).simplify(), d0 + s1);
}

#[test]
fn a_permutation_composes_with_its_inverse_to_the_identity() {
    let map = AffineMap::projection(3, [2, 0, 1]);
    assert!(map.compose(AffineMap::projection(3, [1, 2, 0])).is_identity());
    assert!(!map.compose(map).is_identity());
}

/// Expressions with nothing simplified, whose divisors are positive wherever the symbols are.
fn raw_expr() -> impl Strategy<Value = AffineExpr> {
    let leaf = prop_oneof![(-8i64..9).prop_map(AffineExpr::constant), prop::sample::select(variables().to_vec())];
    leaf.prop_recursive(5, 24, 2, |inner| {
        let factor = prop_oneof![(1i64..9).prop_map(AffineExpr::constant), (0usize..2).prop_map(AffineExpr::symbol)];
        let scaling = prop::sample::select(vec![BinaryOp::Mul, BinaryOp::Mod, BinaryOp::FloorDiv, BinaryOp::CeilDiv]);
        prop_oneof![(Just(BinaryOp::Add), inner.clone(), inner.clone()), (scaling, inner, factor)]
            .prop_map(|(op, lhs, rhs)| AffineExpr::new(ExprKind::Binary(op, lhs, rhs)))
    })
}

fn rebuilt(expr: AffineExpr) -> AffineExpr {
    let ExprKind::Binary(op, lhs, rhs) = expr.kind() else { return expr };
    AffineExpr::binary(op, rebuilt(lhs), rebuilt(rhs))
}

proptest! {
    #[test]
    fn simplifying_keeps_the_value(expr in raw_expr(), dims in [-20i64..20, -20i64..20], symbols in [1i64..9, 1i64..9]) {
        let value = expr.evaluate(&dims, &symbols);
        prop_assert_eq!(rebuilt(expr).evaluate(&dims, &symbols), value);
        prop_assert_eq!(rebuilt(expr).simplify().evaluate(&dims, &symbols), value);
    }
}
