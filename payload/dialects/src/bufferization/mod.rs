//! The `bufferization` dialect: the border between tensors and buffers.

use handhold_ir::attributes::codec::AnyAttr;
use handhold_ir::interfaces::{DialectAttrVerifier, OpEffects};
use handhold_ir::{Attr, AttrKind, RegistryBuilder, bail, ensure};
use handhold_ir::{BOOL, Dialect, Effects, INDEX, Ir, OpId, Result, Traits, Type, TypeKind, TypeRule, ops, require};

use crate::common::rules::{MEMREF, SHAPED, TENSOR};
use crate::common::{end_types, verify_dynamic_sizes, verify_types};
use crate::func::ArgumentAttrVerifier;

static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::new("bufferization") };

/// Dialects that we lack may have tensors and buffers of their own.
const TENSOR_LIKE: TypeRule = TypeRule::new("a tensor-like type", |ty| ty.is_tensor() || is_opaque(ty));
const BUFFER_LIKE: TypeRule = TypeRule::new("a buffer-like type", |ty| ty.is_memref() || is_opaque(ty));

ops! {
    AllocTensor = "bufferization.alloc_tensor" {
        dynamic_sizes: operands(INDEX), copy: optional_operand(TENSOR.same_as("result")),
        size_hint: optional_operand(INDEX), memory_space: optional_attr(AnyAttr), result: result(TENSOR),
    } [.format("($dynamic_sizes) {?copy($copy)?} {?size_hint=$size_hint?} attrs : type($result)").verify(|ir, op| {
        let (sizes, ty) = (AllocTensor(op).dynamic_sizes(ir), ir.ty(AllocTensor(op).result(ir)));
        let Some(_) = AllocTensor(op).copy(ir) else { return verify_dynamic_sizes(ir, op, ty, sizes) };
        require!(sizes.is_empty(), ir, op, "dynamic sizes not needed when copying a tensor");
        Ok(())
    })]

    DeallocTensor = "bufferization.dealloc_tensor"
    { tensor: operand(TENSOR) } [.format(" $tensor attrs : type($tensor)")]

    CloneBuffer = "bufferization.clone" { input: operand(MEMREF.read()), result: result(MEMREF.allocated().written()) }
    [.format(" $input attrs : type($input) to type($result)")]

    MaterializeInDestination = "bufferization.materialize_in_destination" {
        source: operand(TENSOR), dest: operand(SHAPED), restrict: flag(), writable: flag(),
        result: optional_result(TENSOR),
    } [.format(" $source in {?restrict$restrict?} {?writable$writable?} $dest attrs : fn-type(operands, results)")
        .verify(verify_materialize).with(&OpEffects(|ir, op, report| {
            let dest = MaterializeInDestination(op).dest(ir);
            if ir.ty(dest).is_memref() {
                report(Effects::WRITE, Some(dest));
            }
        }))]

    ToTensor = "bufferization.to_tensor"
    { buffer: operand(BUFFER_LIKE.read()), restrict: flag(), writable: flag(), result: result(TENSOR_LIKE) }
    [.format(" $buffer {?restrict$restrict?} {?writable$writable?} attrs : type($buffer) to type($result)")
        .verify(verify_border)]

    ToBuffer = "bufferization.to_buffer"
    { tensor: operand(TENSOR_LIKE), read_only: flag(), result: result(BUFFER_LIKE) }
    [.traits(Traits::PURE).format(" $tensor {?read_only$read_only?} attrs : type($tensor) to type($result)")
        .verify(verify_border)]

    Dealloc = "bufferization.dealloc" {
        memrefs: operands(MEMREF), conditions: operands(BOOL), retained: operands(MEMREF),
        updated_conditions: results(BOOL.derived("retained", |_| Some(Type::i1()))),
    } [.format(" {?($memrefs : type($memrefs)) if ($conditions)?} {?retain ($retained : type($retained))?} attrs")
        .verify(|ir, op| {
            let fits = Dealloc(op).memrefs(ir).len() == Dealloc(op).conditions(ir).len();
            require!(fits, ir, op, "must have the same number of conditions as memrefs to deallocate");
            Ok(())
        })]
}

/// Adds the dialect, and the checks of its attributes on other ops.
pub(crate) fn register(builder: &mut RegistryBuilder) {
    const PREFIX: &str = "bufferization.";
    builder.dialect(&DIALECT);
    builder.provide(&DialectAttrVerifier { prefix: PREFIX, verify: verify_op_attr });
    builder.provide(&ArgumentAttrVerifier(DialectAttrVerifier { prefix: PREFIX, verify: verify_argument_attr }));
}

fn verify_op_attr(ir: &Ir, op: OpId, name: &str, _: Attr) -> Result {
    let loc = ir.loc(op);
    ensure!(name == "bufferization.manual_deallocation", loc, "attribute '{name}' not supported as an op attribute");
    let mut own = Effects::empty();
    ir.own_effects(op, &mut |effects, _| own |= effects);
    ensure!(
        own.intersects(Effects::ALLOCATE | Effects::FREE),
        loc,
        "'{name}' can be used only on ops that allocate or free"
    );
    Ok(())
}

fn verify_argument_attr(ir: &Ir, function: OpId, name: &str, value: Attr) -> Result {
    let (fits, expected) = match name {
        "bufferization.writable" => (
            value.as_bool().is_some() && ir.child_blocks(function).next().is_some(),
            "a boolean, on a function with a body",
        ),
        "bufferization.access" => (
            matches!(value.as_str(), Some("none" | "read" | "write" | "read-write")),
            "none, read, write or read-write",
        ),
        "bufferization.buffer_layout" => {
            (matches!(value.kind(), AttrKind::Map(_) | AttrKind::Strided { .. }), "a memref layout")
        }
        _ => bail!(ir.loc(function), "attribute '{name}' not supported as a region arg attribute"),
    };
    ensure!(fits, ir.loc(function), "'{name}' is expected to be {expected}");
    Ok(())
}

fn is_opaque(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Opaque(_))
}

fn verify_border(ir: &Ir, op: OpId) -> Result {
    let (from, to) = end_types(ir, op);
    let fits = is_opaque(from) && is_opaque(to) || from.element() == to.element() && from.shape() == to.shape();
    require!(fits, ir, op, "requires the same shape and element type in '{from}' and '{to}'");
    Ok(())
}

fn verify_materialize(ir: &Ir, op: OpId) -> Result {
    let view = MaterializeInDestination(op);
    let (source, dest) = (ir.ty(view.source(ir)), ir.ty(view.dest(ir)));
    require!(!dest.is_vector(), ir, op, "'dest' must be a tensor or a memref");
    verify_types(ir, op, "results", ir.results(op), dest.is_tensor().then_some(dest).as_slice())?;
    require!(dest.is_memref() || !view.restrict(ir), ir, op, "'restrict' is valid only for memref destinations");
    require!(
        view.writable(ir) == dest.is_memref(),
        ir,
        op,
        "'writable' must be specified if and only if the destination is a memref"
    );
    let fits = source.element() == dest.element()
        && source.is_ranked() == dest.is_ranked()
        && source.shape_is_compatible(dest);
    require!(fits, ir, op, "source '{source}' does not fit destination '{dest}'");
    Ok(())
}
