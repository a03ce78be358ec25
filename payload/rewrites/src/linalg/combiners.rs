//! The op with which a structured op accumulates a result.

use handhold_dialects::arith::FastMath;
use handhold_dialects::linalg::Structured;
use handhold_ir::attributes::codec::AttrCodec;
use handhold_ir::{Attr, Ir, OpId, ValueId};

/// The one binary op that makes the new element of init `number` from the old one, which nothing else uses.
pub fn combiner(ir: &Ir, op: Structured, number: usize) -> Option<OpId> {
    let (old, new) = (ir.arguments(op.body(ir))[op.inputs(ir).len() + number], op.yielded(ir)[number]);
    combiner_between(ir, old, new)
}

/// The one binary op that makes `new` from `old`, if nothing else uses `old` and one op uses `new`.
pub fn combiner_between(ir: &Ir, old: ValueId, new: ValueId) -> Option<OpId> {
    let combines = |&user: &OpId| ir.results(user) == [new] && ir.operands(user).len() == 2 && ir.has_no_effects(user);
    ir.users(old).next().filter(combines).filter(|_| ir.has_one_use(old) && ir.has_one_use(new))
}

/// The constant that `combiner` leaves any other operand unchanged by.
pub fn neutral_element(ir: &Ir, combiner: OpId) -> Option<Attr> {
    let ty = ir.ty(*ir.results(combiner).first()?);
    let is_finite =
        ir.attr(combiner, "fastmath").and_then(FastMath::decode).is_some_and(|flags| flags.contains(FastMath::NINF));
    let extreme = |sign: f64| {
        let infinity = Attr::float(sign * f64::INFINITY, ty);
        if is_finite { Some(Attr::float_bits(infinity.as_float_bits()? - 1, ty)) } else { Some(infinity) }
    };
    let least = || Some(i64::MIN >> 64u32.checked_sub(ty.storage_width().filter(|&width| width > 0)?)?);
    match ir.name(combiner).strip_prefix("arith.").filter(|_| ty.is_scalar())? {
        "addf" | "addi" | "ori" | "xori" | "maxui" => Attr::number(0, ty),
        "mulf" | "muli" => Attr::number(1, ty),
        "andi" | "minui" => Attr::number(-1, ty),
        "maximumf" => extreme(-1.0),
        "minimumf" => extreme(1.0),
        "maxnumf" => Some(Attr::float(-f64::NAN, ty)),
        "minnumf" => Some(Attr::float(f64::NAN, ty)),
        "maxsi" => Attr::number(least()?, ty),
        "minsi" => Attr::number(!least()?, ty),
        _ => None,
    }
}
