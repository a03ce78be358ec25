//! The ops with which reductions accumulate their results.

use handhold_dialects::arith::{self, FastMath};
use handhold_dialects::linalg::Structured;
use handhold_dialects::vector::CombiningKind::{self, *};
use handhold_ir::attributes::codec::AttrCodec;
use handhold_ir::{Attr, Ir, Op, OpDef, OpId, Type, ValueId};

type Combiner = (CombiningKind, fn() -> &'static OpDef);

const OF_INTEGERS: &[Combiner] = &[
    (Add, arith::AddI::def),
    (Mul, arith::MulI::def),
    (And, arith::AndI::def),
    (Or, arith::OrI::def),
    (Xor, arith::XOrI::def),
    (MinSI, arith::MinSI::def),
    (MinUI, arith::MinUI::def),
    (MaxSI, arith::MaxSI::def),
    (MaxUI, arith::MaxUI::def),
];

const OF_FLOATS: &[Combiner] = &[
    (Add, arith::AddF::def),
    (Mul, arith::MulF::def),
    (MinimumF, arith::MinimumF::def),
    (MaximumF, arith::MaximumF::def),
    (MinNumF, arith::MinNumF::def),
    (MaxNumF, arith::MaxNumF::def),
];

/// The kind of reduction that `op` makes.
pub(crate) fn combining_kind(ir: &Ir, op: OpId) -> Option<CombiningKind> {
    OF_INTEGERS.iter().chain(OF_FLOATS).find(|(_, def)| def() == ir.def(op)).map(|&(kind, _)| kind)
}

/// The op that combines two numbers of type `element` in this way.
pub(crate) fn combining_op(kind: CombiningKind, element: Type) -> Option<&'static OpDef> {
    let all = if element.is_float() { OF_FLOATS } else { OF_INTEGERS };
    all.iter().find(|&&(own, _)| own == kind && kind.accepts(element)).map(|(_, def)| def())
}

/// The one binary op that makes the new element of init `number` from the old one, which nothing else uses.
pub fn combiner(ir: &Ir, op: Structured, number: usize) -> Option<OpId> {
    let (old, new) = (ir.arguments(op.body(ir))[op.inputs(ir).len() + number], op.yielded(ir)[number]);
    combiner_between(ir, old, new)
}

/// The one binary op that makes `new` from `old`, if nothing else uses `old` and one op uses `new`.
pub(crate) fn combiner_between(ir: &Ir, old: ValueId, new: ValueId) -> Option<OpId> {
    let combines = |&user: &OpId| ir.results(user) == [new] && ir.operands(user).len() == 2 && ir.has_no_effects(user);
    ir.users(old).next().filter(combines).filter(|_| ir.has_one_use(old) && ir.has_one_use(new))
}

/// The constant that `combiner` leaves any other operand unchanged by.
pub(crate) fn neutral_element(ir: &Ir, combiner: OpId) -> Option<Attr> {
    let ty = ir.ty(*ir.results(combiner).first()?);
    let is_finite =
        ir.attr(combiner, "fastmath").and_then(FastMath::decode).is_some_and(|flags| flags.contains(FastMath::NINF));
    let extreme = |sign: f64| {
        let infinity = Attr::float(sign * f64::INFINITY, ty);
        match infinity.as_float()?.is_infinite() {
            true if is_finite => Some(Attr::float_bits(infinity.as_float_bits()? - 1, ty)),
            true => Some(infinity),
            false => furthest_finite(ty, sign),
        }
    };
    let nan_or_extreme = |sign: f64| {
        let nan = Attr::float(f64::NAN.copysign(sign), ty);
        if nan.as_float()?.is_nan() { Some(nan) } else { extreme(sign) }
    };
    let least = || Some(i64::MIN >> 64u32.checked_sub(ty.storage_width().filter(|&width| width > 0)?)?);
    match combining_kind(ir, combiner).filter(|_| ty.is_scalar())? {
        Add | Or | Xor | MaxUI => Attr::number(0, ty),
        Mul => Attr::number(1, ty),
        And | MinUI => Attr::number(-1, ty),
        MaximumF => extreme(-1.0),
        MinimumF => extreme(1.0),
        MaxNumF => nan_or_extreme(-1.0),
        MinNumF => nan_or_extreme(1.0),
        MaxSI => Attr::number(least()?, ty),
        MinSI => Attr::number(!least()?, ty),
    }
}

/// The least or the greatest number of a float type without infinities. No such type has more than 8 bits.
fn furthest_finite(ty: Type, sign: f64) -> Option<Attr> {
    let all = (0..1 << ty.width()?.min(8)).map(|bits| Attr::float_bits(bits, ty));
    let finite = all.filter_map(|number| Some((number, sign * number.as_float().filter(|value| value.is_finite())?)));
    finite.max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(number, _)| number)
}
