//! The `pdl` dialect: patterns written as IR.

mod ops;
mod verify;

pub use ops::*;

use handhold_ir::types::TypeDef;
use handhold_ir::{Attr, Dialect, Result, Type, ensure};

pub(crate) static DIALECT: Dialect =
    Dialect { ops: &[OPS], types: &[&ATTRIBUTE, &OPERATION, &TYPE, &VALUE, &RANGE], ..Dialect::new("pdl") };

pub(crate) static ATTRIBUTE: TypeDef = TypeDef::plain("pdl.attribute");
pub(crate) static OPERATION: TypeDef = TypeDef::plain("pdl.operation");
pub(crate) static TYPE: TypeDef = TypeDef::plain("pdl.type");
pub(crate) static VALUE: TypeDef = TypeDef::plain("pdl.value");
pub(crate) static RANGE: TypeDef = TypeDef::new("pdl.range", parse_range, |params, printer| {
    let element = params.first().map(|element| element.to_string()).unwrap_or_default();
    printer.display(format_args!("<{}>", element.trim_start_matches("!pdl.")));
});

static ELEMENTS: [&TypeDef; 4] = [&ATTRIBUTE, &OPERATION, &TYPE, &VALUE];

fn parse_range(parser: &mut handhold_ir::syntax::Parser) -> Result<Vec<Attr>> {
    let (loc, word) = (parser.loc(), parser.enclosed("<", ">", |parser| parser.keyword())?);
    let element: Vec<Attr> =
        ELEMENTS.iter().filter(|def| def.name["pdl.".len()..] == *word).map(|def| Attr::of_type(single(def))).collect();
    ensure!(!element.is_empty(), loc, "expected a range of attribute, operation, type or value");
    Ok(element)
}

/// The type that `def`, which is not [`RANGE`], defines.
pub(crate) fn single(def: &'static TypeDef) -> Type {
    Type::dialect(def, [])
}

pub(crate) fn range_of(element: Type) -> Type {
    Type::dialect(&RANGE, [Attr::of_type(element)])
}

/// The element of a range; any other type itself.
pub fn element_or_self(ty: Type) -> Type {
    ty.params_of(&RANGE).and_then(|params| params.first()?.as_type()).unwrap_or(ty)
}
