//! Ops that make tensors, cast them, and read or write their elements.

use handhold_ir::attributes::codec::DenseI64;
use handhold_ir::interfaces::{DestinationStyle, Speculation};
use handhold_ir::syntax::ResultNames;
use handhold_ir::{ANY, BlockId, INDEX, Ir, OpId, Result, Traits, Type, TypeRule, ValueId, ops, require};

use crate::common::rules::{RANKED_TENSOR, TENSOR, element_of};
use crate::common::{verify_cast, verify_dynamic_sizes, verify_indices};

const NUMBERS: TypeRule =
    TypeRule::new("tensor of integer or floating-point values", |ty| ty.is_tensor() && ty.element().is_int_or_float());
const WITH_DIMS: TypeRule =
    TypeRule::new("non-0-ranked or unranked tensor", |ty| ty.is_tensor() && (ty.is_unranked() || ty.rank() > 0));
const STATIC: TypeRule = TypeRule::new("statically shaped tensor", |ty| ty.is_tensor() && ty.has_static_shape());
const COORDINATES: TypeRule = TypeRule::new("ranked tensor of signless integer or index values", |ty| {
    ty.is_ranked_tensor() && ty.element().is_signless_or_index()
});

ops! {
    Bitcast = "tensor.bitcast" { source: operand(NUMBERS), dest: result(NUMBERS) }
    [.traits(Traits::PURE.union(Traits::CAST)).format(" $source attrs : type($source) to type($dest)")
        .verify(|ir, op| verify_cast(ir, op, |from, to| {
            from.element().width() == to.element().width() && from.shape_is_compatible(to)
        }))]

    Cast = "tensor.cast" { source: operand(TENSOR), dest: result(TENSOR) }
    [.traits(Traits::PURE.union(Traits::CAST)).format(" $source attrs : type($source) to type($dest)")
        .with(&ResultNames::Fields(&["cast"]))
        .verify(|ir, op| verify_cast(ir, op, |from, to| {
            from.element() == to.element() && from.shape_is_compatible(to)
        }))]

    Dim = "tensor.dim" { source: operand(WITH_DIMS), index: operand(INDEX), result: result(INDEX) }
    [.traits(Traits::NO_EFFECTS).format(" attrs $source, $index : type($source)").with(&ResultNames::Fields(&["dim"]))
        .with(&Speculation(|ir, op| Dim(op).constant_dim(ir).is_some()))]

    Rank = "tensor.rank" { tensor: operand(TENSOR), result: result(INDEX) }
    [.traits(Traits::PURE).format(" $tensor attrs : type($tensor)").with(&ResultNames::Fields(&["rank"]))]

    Empty = "tensor.empty" { dynamic_sizes: operands(INDEX), result: result(RANKED_TENSOR) }
    [.traits(Traits::PURE).format("($dynamic_sizes) attrs : type($result)").verify_form(verify_sizes)]

    Splat = "tensor.splat" {
        input: operand(element_of("result")),
        dynamic_sizes: operands(INDEX),
        result: result(RANKED_TENSOR),
    } [.traits(Traits::PURE).format(" $input{?[$dynamic_sizes]?} attrs : type($result)")
        .with(&ResultNames::Fields(&["splat"])).verify(verify_sizes)]

    FromElements = "tensor.from_elements" { elements: operands(element_of("result")), result: result(STATIC) }
    [.traits(Traits::PURE).format("~$elements attrs : type($result)").with(&ResultNames::Fields(&["from_elements"]))
        .verify(|ir, op| {
            let (found, ty) = (ir.operands(op).len(), ir.ty(FromElements(op).result(ir)));
            let fills = ty.element_count() == Some(found as i64);
            require!(fills, ir, op, "has {found} elements, which do not fill '{ty}'");
            Ok(())
        })]

    Generate = "tensor.generate" { dynamic_sizes: operands(INDEX), result: result(RANKED_TENSOR), body: block() }
    [.traits(Traits::RECURSIVE_EFFECTS).terminator("tensor.yield")
        .format("~$dynamic_sizes~$body attrs : type($result)").with(&ResultNames::Fields(&["generated"]))
        .verify(verify_sizes).verify_regions(|ir, op| verify_element_body(ir, op, Generate(op).body(ir)))]

    Yield = "tensor.yield" { value: operand(ANY) }
    [.traits(Traits::PURE.union(Traits::TERMINATOR).union(Traits::RETURN_LIKE))
        .parents(&["tensor.generate", "tensor.pad"]).format(" $value attrs : type($value)")]

    Extract = "tensor.extract" {
        tensor: operand(RANKED_TENSOR),
        indices: operands(INDEX),
        result: result(element_of("tensor")),
    } [.traits(Traits::PURE).format(" $tensor[$indices] attrs : type($tensor)")
        .with(&ResultNames::Fields(&["extracted"]))
        .verify(|ir, op| verify_indices(ir, op, Extract(op).tensor(ir), Extract(op).indices(ir)))]

    Insert = "tensor.insert" {
        scalar: operand(element_of("dest")),
        dest: operand(RANKED_TENSOR),
        indices: operands(INDEX),
        result: result(RANKED_TENSOR.same_as("dest")),
    } [.traits(Traits::PURE).format(" $scalar into $dest[$indices] attrs : type($dest)")
        .with(&ResultNames::Fields(&["inserted"])).with(&DestinationStyle("dest"))
        .verify(|ir, op| verify_indices(ir, op, Insert(op).dest(ir), Insert(op).indices(ir)))]

    Gather = "tensor.gather" {
        source: operand(RANKED_TENSOR),
        indices: operand(COORDINATES),
        gather_dims: attr(DenseI64),
        unique: flag(),
        result: result(RANKED_TENSOR),
    } [.traits(Traits::PURE).with(&ResultNames::Fields(&["gather"]))
        .format(" $source[$indices] gather_dims($gather_dims) {?unique$unique?} attrs : fn-type(operands, results)")
        .verify(|ir, op| {
            let gather = Gather(op);
            verify_scattered(ir, op, gather.gather_dims(ir), [gather.source(ir), gather.indices(ir), gather.result(ir)])
        })]

    Scatter = "tensor.scatter" {
        source: operand(RANKED_TENSOR),
        dest: operand(RANKED_TENSOR),
        indices: operand(COORDINATES),
        scatter_dims: attr(DenseI64),
        unique: flag(),
        result: result(RANKED_TENSOR),
    } [.traits(Traits::PURE).with(&ResultNames::Fields(&["scatter"]))
        .format(" $source into $dest[$indices] scatter_dims($scatter_dims) {?unique$unique?} \
            attrs : fn-type(operands, results)")
        .verify(|ir, op| {
            let scatter = Scatter(op);
            require!(scatter.unique(ir), ir, op, "requires 'unique' attribute to be set");
            let values = [scatter.dest(ir), scatter.indices(ir), scatter.source(ir)];
            verify_scattered(ir, op, scatter.scatter_dims(ir), values)
        })]
}

impl Dim {
    /// The dimension, if it is a constant that the source's type has.
    pub fn constant_dim(self, ir: &Ir) -> Option<usize> {
        usize::try_from(ir.constant_int(self.index(ir))?).ok().filter(|&dim| dim < ir.ty(self.source(ir)).rank())
    }
}

impl Cast {
    /// Whether the cast only forgets static sizes, so that a user may take its source instead.
    fn only_forgets(self, ir: &Ir) -> bool {
        is_at_least_as_static(ir.ty(self.source(ir)), ir.ty(self.dest(ir)))
    }

    /// Whether the cast only adds static sizes, so that its producer may give its type directly.
    pub fn only_refines(self, ir: &Ir) -> bool {
        is_at_least_as_static(ir.ty(self.dest(ir)), ir.ty(self.source(ir)))
    }

    /// The source of the cast that defines `value`, if that cast only forgets static sizes.
    pub fn more_static_source(ir: &Ir, value: ValueId) -> Option<ValueId> {
        ir.defined_by::<Cast>(value).filter(|cast| cast.only_forgets(ir)).map(|cast| cast.source(ir))
    }
}

/// Whether the ranked tensor type `ty` is `other` but for sizes that only `ty` knows.
pub fn is_at_least_as_static(ty: Type, other: Type) -> bool {
    let knows = |(&own, &other): (&i64, &i64)| own != handhold_ir::DYNAMIC || other == handhold_ir::DYNAMIC;
    ty.is_ranked_tensor()
        && other.is_ranked_tensor()
        && (ty.element(), ty.rank(), ty.encoding()) == (other.element(), other.rank(), other.encoding())
        && ty.shape().iter().zip(other.shape()).all(knows)
}

fn verify_sizes(ir: &Ir, op: OpId) -> Result {
    verify_dynamic_sizes(ir, op, ir.ty(ir.results(op)[0]), ir.field_values(op, "dynamic_sizes"))
}

/// Checks a block that gives an element of the op's result from its indices.
pub(super) fn verify_element_body(ir: &Ir, op: OpId, body: BlockId) -> Result {
    let (ty, arguments) = (ir.ty(ir.results(op)[0]), ir.types(ir.arguments(body)));
    require!(arguments.iter().all(|ty| ty.is_index()), ir, op, "all body arguments must be index");
    require!(arguments.len() == ty.rank(), ir, op, "expected the block to have {} arguments", ty.rank());
    let yielded = ir.last_op(body).and_then(|last| ir.cast::<Yield>(last)).map(|last| ir.ty(last.value(ir)));
    require!(yielded == Some(ty.element()), ir, op, "expected yield type to match shape element type");
    Ok(())
}

/// Checks that `parts` holds what `indices` picks from `whole` along `dims`.
fn verify_scattered(ir: &Ir, op: OpId, dims: &[i64], values: [ValueId; 3]) -> Result {
    let [whole, indices, parts] = values.map(|value| ir.ty(value));
    require!(!dims.is_empty(), ir, op, "dims must be non-empty");
    let in_range = dims.iter().all(|dim| (0..whole.rank() as i64).contains(dim));
    require!(in_range, ir, op, "dims must be non-negative and smaller than the rank");
    require!(dims.is_sorted_by(|a, b| a < b), ir, op, "dims values must be strictly increasing");
    let Some((_, batch)) = indices.shape().split_last().filter(|(last, _)| **last == dims.len() as i64) else {
        return Err(ir.op_error(op, "dims length must match the size of last dimension of indices"));
    };
    let expected = |unit: Option<i64>| {
        let rest = whole
            .shape()
            .iter()
            .zip(0..)
            .filter_map(|(&size, dim)| if dims.contains(&dim) { unit } else { Some(size) });
        whole.with_shape(&batch.iter().copied().chain(rest).collect::<Vec<_>>())
    };
    let (full, reduced) = (expected(Some(1)), expected(None));
    require!(
        parts == full || parts == reduced,
        ir,
        op,
        "type mismatch: expected '{full}' or its rank-reduced variant '{reduced}'"
    );
    Ok(())
}
