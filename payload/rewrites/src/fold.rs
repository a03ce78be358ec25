//! Runs folders, and turns what they give into values.

use handhold_ir::interfaces::{ConstantMaker, Fold};
use handhold_ir::{Attr, Folded, Ir, Mixed, OpId, Point, Rewriter, Traits, Type, ValueId};
use smallvec::SmallVec;

pub type Values = SmallVec<[ValueId; 2]>;

/// What `op` folds to, by its own folder or by its traits. If it does not fold, nothing has changed.
pub(crate) fn fold(rewriter: &mut Rewriter, op: OpId) -> Option<Folded> {
    let own = rewriter.interface(op).and_then(|Fold(fold)| rewriter.attempt(|ir| fold(ir, op).ok_or(())).ok());
    match own {
        Some(Folded::To(to)) if is_own_results(rewriter, op, &to) => {
            fold_by_traits(rewriter, op).or(Some(Folded::InPlace))
        }
        Some(Folded::To(_)) => own,
        in_place => fold_by_traits(rewriter, op).or(in_place),
    }
}

fn is_own_results(ir: &Ir, op: OpId, replacements: &[Mixed]) -> bool {
    replacements.iter().copied().eq(ir.results(op).iter().map(|&result| Mixed::Value(result)))
}

fn fold_by_traits(ir: &mut Ir, op: OpId) -> Option<Folded> {
    let operands = ir.operands(op);
    if ir.has(op, Traits::CAST) && !operands.is_empty() && ir.types(operands) == ir.types(ir.results(op)) {
        return Some(Folded::To(operands.iter().map(|&operand| operand.into()).collect()));
    }
    let is_constant = |value: &ValueId| ir.defining_op(*value).is_some_and(|op| ir.has(op, Traits::CONSTANT));
    if ir.has(op, Traits::COMMUTATIVE) && !operands.is_sorted_by_key(is_constant) {
        let mut constants_last: Values = operands.into();
        constants_last.sort_by_key(is_constant);
        ir.set_operands(op, &constants_last);
        return Some(Folded::InPlace);
    }
    None
}

/// Makes the constant op that `dialect` uses for `value`, at the rewriter's place.
pub(crate) fn materialize(rewriter: &mut Rewriter, dialect: &str, value: Attr, ty: Type) -> Option<ValueId> {
    let maker = rewriter.registry().provided::<ConstantMaker>().find(|maker| maker.dialect == dialect)?;
    let op = (maker.make)(rewriter, value, ty)?;
    rewriter.results(op).first().copied()
}

/// The values for what `op` folded to, with constants made just before it. Gives `None`, and makes nothing, if one
/// cannot be made or has another type than the result that it replaces.
pub(crate) fn folded_values(rewriter: &mut Rewriter, op: OpId, replacements: &[Mixed]) -> Option<Values> {
    let make_all = |rewriter: &mut Rewriter| {
        let make = |(index, &replacement): (usize, &Mixed)| {
            let (dialect, ty) = (rewriter.def(op).dialect(), rewriter.ty(*rewriter.results(op).get(index)?));
            let value = match replacement {
                Mixed::Value(value) => value,
                Mixed::Constant(constant) => materialize(rewriter, dialect, constant, ty)?,
            };
            (rewriter.ty(value) == ty).then_some(value)
        };
        replacements.iter().enumerate().map(make).collect::<Option<Values>>().ok_or(())
    };
    rewriter.at(Point::Before(op), |rewriter| {
        rewriter.new_loc = rewriter.loc(op);
        rewriter.attempt(make_all).ok()
    })
}

/// For an op that was just made and has no uses: what it folds to, in which case it is erased, or else its results.
pub(crate) fn fold_new(rewriter: &mut Rewriter, op: impl Into<OpId>) -> Values {
    let op = op.into();
    if !rewriter.has(op, Traits::CONSTANT)
        && let Some(Folded::To(replacements)) = fold(rewriter, op)
        && let Some(values) = folded_values(rewriter, op, &replacements)
    {
        rewriter.erase_op(op);
        return values;
    }
    rewriter.results(op).into()
}
