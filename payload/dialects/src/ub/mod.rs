//! The `ub` dialect: poison values and unreachable code.

use handhold_ir::attributes::AttrDef;
use handhold_ir::{ANY, Attr, AttrKind, Dialect, Traits, codecs, ops};

pub(crate) static DIALECT: Dialect = Dialect { ops: &[OPS], attrs: &[&POISON], ..Dialect::new("ub") };

static POISON: AttrDef = AttrDef::plain("ub.poison");

/// `#ub.poison`
pub(crate) fn poison() -> Attr {
    Attr::dialect(&POISON, [])
}

pub fn is_poison(attr: Attr) -> bool {
    attr.params_of(&POISON).is_some()
}

codecs! {
    /// Other dialects may have kinds of poison of their own.
    PoisonKind("poison attribute"): Attr, Attr =
        |attr| (is_poison(attr) || matches!(attr.kind(), AttrKind::Opaque { .. })).then_some(attr), |attr| attr;
}

ops! {
    Poison = "ub.poison" { value: default_attr(PoisonKind, poison()), result: result(ANY) }
    [.traits(Traits::PURE.union(Traits::CONSTANT)).format(" attrs {?<$value>?} : type($result)")]

    Unreachable = "ub.unreachable" {} [.traits(Traits::TERMINATOR).format(" attrs")]
}
