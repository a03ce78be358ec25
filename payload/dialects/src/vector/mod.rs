//! The `vector` dialect: values of many lanes, and their way to and from memory.

pub mod facts;
mod fold;
mod fold_extract;
mod masks;
mod memory;
mod reductions;
mod shapes;
mod transfer;

pub use fold::inserted_constant;
pub use masks::*;
pub use memory::*;
pub use reductions::*;
pub use shapes::*;
pub use transfer::*;

use handhold_ir::attributes::codec::Str;
use handhold_ir::interfaces::OpEffects;
use handhold_ir::syntax::ResultNames;
use handhold_ir::{Dialect, Effects, INDEX, Ir, OpId, Result, Traits, Type, TypeRule, enum_attr, ops, require};
use smallvec::SmallVec;

use crate::common::end_types;
use crate::common::rules::LANES;

static DIALECT: Dialect = Dialect {
    ops: &[OPS, masks::OPS, memory::OPS, reductions::OPS, shapes::OPS, transfer::OPS],
    attrs: &[CombiningKind::DEF, IteratorType::DEF, Punctuation::DEF],
    ..Dialect::new("vector")
};

pub(crate) fn register(builder: &mut handhold_ir::RegistryBuilder) {
    builder.dialect(&DIALECT);
    fold::register(builder);
}

const MASK: TypeRule =
    TypeRule::new("vector of 1-bit signless integer values", |ty| (LANES.accepts)(ty) && ty.element().is_bool());

enum_attr! {
    pub enum Punctuation: "vector.punctuation" {
        None => "no_punctuation", Newline => "newline", Comma => "comma", Open => "open", Close => "close",
    }
}

ops! {
    VScale = "vector.vscale" { result: result(INDEX) }
    [.traits(Traits::PURE).format(" attrs").with(&ResultNames::Fields(&["vscale"]))]

    Step = "vector.step" {
        result: result(TypeRule::new("vector of index values of ranks 1", |ty| {
            ty.is_vector() && ty.rank() == 1 && ty.element().is_index()
        })),
    } [.traits(Traits::PURE).format(" attrs : type($result)")]

    Print = "vector.print" {
        source: optional_operand(TypeRule::new("a vector or a number", |ty| ty.is_vector() || ty.is_scalar())),
        punctuation: default_attr(Punctuation, Punctuation::Newline), text as "stringLiteral": optional_attr(Str),
    } [.format(" {?$source : type($source)?} {*str $text*} {*punctuation $punctuation*} attrs")
        .with(&OpEffects(|_, _, report| report(Effects::WRITE, None))).verify(|ir, op| {
            let is_plain = ir.operands(op).is_empty() && Print(op).punctuation(ir) == Punctuation::Newline;
            let fits = is_plain || Print(op).text(ir).is_none();
            require!(fits, ir, op, "cannot have a source or punctuation with a string");
            Ok(())
        })]
}

/// The size of a dimension of a vector, and whether it is scalable.
pub type Extent = (i64, bool);

/// A dimension of one lane, that is not scalable.
pub const UNIT: Extent = (1, false);

/// Empty for a scalar.
pub fn dims(ty: Type) -> SmallVec<[Extent; 4]> {
    ty.shape().iter().copied().zip(ty.scalable_dims().iter().copied()).collect()
}

/// The vector with these [`dims`].
pub fn with_dims(dims: impl IntoIterator<Item = Extent>, element: Type) -> Type {
    let (shape, scalable): (SmallVec<[i64; 4]>, SmallVec<[bool; 8]>) = dims.into_iter().unzip();
    Type::scalable_vector(&shape, &scalable, element)
}

/// As [`with_dims`], but the element itself if there are none.
pub(crate) fn with_dims_or_scalar(dims: impl IntoIterator<Item = Extent>, element: Type) -> Type {
    let mut dims = dims.into_iter().peekable();
    if dims.peek().is_some() { with_dims(dims, element) } else { element }
}

/// The types of the first operand and of the first result, which must have one element type.
fn ends(ir: &Ir, op: OpId) -> Result<(Type, Type)> {
    let (source, result) = end_types(ir, op);
    let element = |ty: Type| if ty.is_vector() { ty.element() } else { ty };
    require!(element(source) == element(result), ir, op, "requires one element type in '{source}' and '{result}'");
    Ok((source, result))
}

fn verify_result(ir: &Ir, op: OpId, expected: Type) -> Result {
    let found = ir.ty(ir.results(op)[0]);
    require!(found == expected, ir, op, "expected result type to be '{expected}', but got '{found}'");
    Ok(())
}
