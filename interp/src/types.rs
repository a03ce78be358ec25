//! The types of handles, and the rules that ops declare their operands and results with.

use std::any::Any;

use handhold_ir::attributes::codec::Str;
use handhold_ir::syntax::Parser;
use handhold_ir::types::TypeDef;
use handhold_ir::{Attr, Diagnostic, Ir, Loc, Result, Type, TypeKind, TypeRule, bail, ensure};

use crate::{Entity, op_text};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum HandleKind {
    Op,
    Value,
    Param,
}

/// Says why a type with these parameters cannot hold the entity, in an error at the location.
pub type EntityCheck = fn(&Ir, &[Attr], Entity, Loc) -> Result;

/// The `interface` of a [`TypeDef`] whose values are handles.
pub struct HandleType {
    pub kind: HandleKind,
    pub check: Option<EntityCheck>,
}

impl HandleType {
    /// The definition of a handle type without parameters.
    pub const fn plain(&'static self, name: &'static str) -> TypeDef {
        // Scripts in use write `!transform.any_op<"linalg.fill">`, as `mlir-opt` drops what the brackets hold.
        let parse = |parser: &mut Parser| {
            parser.at_both("<", "\"").then(|| parser.enclosed("<", ">", Parser::attr)).transpose()?;
            Ok(Vec::new())
        };
        TypeDef { interface: Some(self), parse, ..TypeDef::plain(name) }
    }
}

static ANY_OP: HandleType = HandleType { kind: HandleKind::Op, check: None };

pub static ANY_OP_TYPE: TypeDef = ANY_OP.plain("transform.any_op");
pub(crate) static ANY_VALUE_TYPE: TypeDef =
    HandleType::plain(&HandleType { kind: HandleKind::Value, check: None }, "transform.any_value");
pub(crate) static ANY_PARAM_TYPE: TypeDef =
    HandleType::plain(&HandleType { kind: HandleKind::Param, check: None }, "transform.any_param");

pub static OP_TYPE: TypeDef = TypeDef {
    interface: Some(&HandleType { kind: HandleKind::Op, check: Some(check_op_name) }),
    ..TypeDef::wrapping::<Str>("transform.op")
};

pub(crate) static PARAM_TYPE: TypeDef = TypeDef {
    interface: Some(&HandleType { kind: HandleKind::Param, check: Some(check_integer) }),
    ..TypeDef::new(
        "transform.param",
        |parser| {
            let (loc, ty) = (parser.loc(), parser.enclosed("<", ">", |parser| parser.ty())?);
            ensure!(ty.is_int() && ty.width() <= Some(64), loc, "only supports integer types with width <=64");
            Ok(vec![Attr::of_type(ty)])
        },
        |params, printer| printer.list_in("<", params, ">", |printer, &ty| printer.attr(ty)),
    )
};

pub(crate) static TYPE_PARAM_TYPE: TypeDef = HandleType::plain(
    &HandleType {
        kind: HandleKind::Param,
        check: Some(|_, _, entity, loc| expect_param(entity, loc, "type", |attr| attr.as_type().is_some())),
    },
    "transform.type",
);

pub(crate) static MAP_PARAM_TYPE: TypeDef = HandleType::plain(
    &HandleType {
        kind: HandleKind::Param,
        check: Some(|_, _, entity, loc| expect_param(entity, loc, "affine map", |attr| attr.as_map().is_some())),
    },
    "transform.affine_map",
);

pub(crate) static TYPES: &[&TypeDef] =
    &[&ANY_OP_TYPE, &ANY_VALUE_TYPE, &ANY_PARAM_TYPE, &OP_TYPE, &PARAM_TYPE, &TYPE_PARAM_TYPE, &MAP_PARAM_TYPE];

fn check_op_name(ir: &Ir, params: &[Attr], entity: Entity, loc: Loc) -> Result {
    let expected = params.first().and_then(|name| name.as_str()).unwrap_or_default();
    let Some(op) = entity.op().filter(|&op| ir.name(op) != expected) else { return Ok(()) };
    let (found, text) = (ir.name(op), op_text(ir, op));
    let error =
        Diagnostic::error(loc, format!("incompatible payload operation name expected {expected} vs {found} -> {text}"));
    Err(error.with_code("op-name-mismatch").with_note(ir.loc(op), "payload operation"))
}

fn check_integer(_: &Ir, params: &[Attr], entity: Entity, loc: Loc) -> Result {
    let (Some(attr), Some(expected)) = (entity.param(), params.first().and_then(|ty| ty.as_type())) else {
        return Ok(());
    };
    let Some(found) = attr.as_int().and(attr.ty()) else {
        bail!(loc, "expected parameter to be an integer attribute, got {attr}")
    };
    let message = "expected the type of the parameter attribute";
    ensure!(found == expected, loc, "{message} ('{found}') to match the parameter type ('{expected}')");
    Ok(())
}

fn expect_param(entity: Entity, loc: Loc, what: &str, accepts: fn(Attr) -> bool) -> Result {
    match entity.param().filter(|&attr| !accepts(attr)) {
        Some(attr) => bail!(loc, "expected {what} attribute, got {attr}"),
        None => Ok(()),
    }
}

/// How `ty` works as a handle, with its parameters, if it is one.
pub fn handle_type(ty: Type) -> Option<(&'static HandleType, &'static [Attr])> {
    let TypeKind::Dialect { def, params } = ty.kind() else { return None };
    match def.interface {
        Some(interface) => Some(((interface as &dyn Any).downcast_ref()?, params)),
        None => (def.name == "pdl.operation").then_some((&ANY_OP, params)),
    }
}

pub fn handle_kind(ty: Type) -> Option<HandleKind> {
    handle_type(ty).map(|(handle, _)| handle.kind)
}

/// The one kind of op that a `!transform.op<"…">` may hold.
pub fn promised_op(ty: Type) -> Option<&'static str> {
    ty.params_of(&OP_TYPE)?.first()?.as_str()
}

/// Whether a handle of this type admits only some entities of its kind.
pub(crate) fn checks_entities(ty: Type) -> bool {
    handle_type(ty).is_some_and(|(handle, _)| handle.check.is_some())
}

/// Whether a handle of type `ty` may hold `entity`.
pub(crate) fn check_entity(ir: &Ir, ty: Type, entity: Entity, loc: Loc) -> Result {
    handle_type(ty).and_then(|(handle, params)| Some(handle.check?(ir, params, entity, loc))).unwrap_or(Ok(()))
}

pub const OP_HANDLE: TypeRule =
    TypeRule::new("TransformHandleTypeInterface instance", |ty| handle_kind(ty) == Some(HandleKind::Op));
pub const VALUE_HANDLE: TypeRule =
    TypeRule::new("TransformValueHandleTypeInterface instance", |ty| handle_kind(ty) == Some(HandleKind::Value));
pub const PARAM: TypeRule =
    TypeRule::new("TransformParamTypeInterface instance", |ty| handle_kind(ty) == Some(HandleKind::Param));
pub(crate) const OP_OR_VALUE_HANDLE: TypeRule =
    TypeRule::new("any transform handle", |ty| matches!(handle_kind(ty), Some(HandleKind::Op | HandleKind::Value)));
pub(crate) const OP_HANDLE_OR_PARAM: TypeRule = TypeRule::new("transform any param type or any handle type", |ty| {
    matches!(handle_kind(ty), Some(HandleKind::Op | HandleKind::Param))
});
pub const ANY_HANDLE: TypeRule = TypeRule::new("any transform handle or parameter", |ty| handle_kind(ty).is_some());

/// The rule for a `!transform.op<"name">`.
#[macro_export]
macro_rules! handle_to {
    ($name:literal) => {
        handhold_ir::TypeRule::new(concat!("Transform IR handle to ", $name, " operations"), |ty| {
            $crate::types::promised_op(ty) == Some($name)
        })
    };
}
