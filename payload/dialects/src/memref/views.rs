//! Ops that give another view of a buffer, or read its description.

use handhold_ir::attributes::codec::{DenseI64, I32, Map, Positive};
use handhold_ir::interfaces::Speculation;
use handhold_ir::syntax::{Hook, ResultNames};
use handhold_ir::{Attr, DYNAMIC, INDEX, Ir, OpId, OpState, Result, Traits, Type, TypeRule, ops, require};

use super::layout::{
    cast_is_valid, collapsed_type, expanded_type, subview_dropped_dims, subview_type, transposed_type,
};
use crate::common::rules::{MEMREF, RANKED_MEMREF};
use crate::common::{
    Index, Reassociation, Slice, end_types, verify_cast, verify_dynamic_sizes, verify_mixed_list, verify_reshape,
    verify_types,
};

const STRIDED: TypeRule = TypeRule::new("strided memref of any type values", |ty| ty.strides_and_offset().is_some());
const HAS_DIMS: TypeRule =
    TypeRule::new("unranked.memref or non-0-ranked.memref", |ty| ty.is_memref() && (ty.is_unranked() || ty.rank() > 0));
const SHAPE: TypeRule = TypeRule::new("1D memref of signless integer or index values", |ty| {
    ty.is_memref() && ty.rank() == 1 && ty.element().is_signless_or_index()
});
const BYTES: TypeRule = TypeRule::new("1D memref of 8-bit signless integer values", |ty| {
    ty.is_memref() && ty.rank() == 1 && ty.element() == Type::int(8)
});

ops! {
    AssumeAlignment = "memref.assume_alignment" {
        memref: operand(RANKED_MEMREF), alignment: attr(Positive<I32>), result: result(RANKED_MEMREF.same_as("memref")),
    } [.traits(Traits::PURE).format(" $memref, $alignment attrs : type($memref)")
        .with(&ResultNames::Fields(&["assume_align"])).verify(|ir, op| {
            require!(AssumeAlignment(op).alignment(ir).count_ones() == 1, ir, op, "alignment must be power of 2");
            Ok(())
        })]

    DistinctObjects = "memref.distinct_objects"
    { memrefs: operands(RANKED_MEMREF), results: results(RANKED_MEMREF.same_as("memrefs")) }
    [.traits(Traits::PURE).format(" $memrefs attrs : type($memrefs)").verify(|ir, op| {
        require!(!ir.operands(op).is_empty(), ir, op, "expected at least one operand");
        Ok(())
    })]

    Cast = "memref.cast" [.with(&ResultNames::Fields(&["cast"])).verify(|ir, op| verify_cast(ir, op, cast_is_valid))],
    MemorySpaceCast = "memref.memory_space_cast" [.with(&ResultNames::Fields(&["memspacecast"])).verify(|ir, op| {
        let rest = |ty: Type| (ty.is_ranked(), ty.shape(), ty.element(), ty.layout());
        verify_cast(ir, op, |from, to| rest(from) == rest(to))
    })] { source: operand(MEMREF), result: result(MEMREF) }
    [.traits(Traits::PURE.union(Traits::CAST)).format(" $source attrs : type($source) to type($result)")]

    Dim = "memref.dim" { source: operand(HAS_DIMS), index: operand(INDEX), result: result(INDEX) }
    [.traits(Traits::NO_EFFECTS).format(" attrs $source, $index : type($source)").with(&ResultNames::Fields(&["dim"]))
        .with(&Speculation(|ir, op| {
            let rank = ir.ty(Dim(op).source(ir)).rank() as i64;
            ir.constant_int(Dim(op).index(ir)).is_some_and(|index| (0..rank).contains(&index))
        }))]

    Rank = "memref.rank" { memref: operand(MEMREF), result: result(INDEX) }
    [.traits(Traits::PURE).format(" $memref attrs : type($memref)")]

    ExtractAlignedPointerAsIndex = "memref.extract_aligned_pointer_as_index"
    { source: operand(MEMREF), result: result(INDEX) }
    [.traits(Traits::PURE).format(" $source : type($source) -> type($result) attrs")
        .with(&ResultNames::Fields(&["intptr"]))]

    ExtractStridedMetadata = "memref.extract_strided_metadata" {
        source: operand(STRIDED),
        base_buffer: result(STRIDED), offset: result(INDEX), sizes: results(INDEX), strides: results(INDEX),
    } [.traits(Traits::PURE.union(Traits::EQUAL_GROUPS)).format(" $source : type($source) -> type(results) attrs")
        .infer(|ir, state| Ok(metadata_types(ir.ty(state.operands("source")[0]))))
        .verify(|ir, op| verify_types(ir, op, "results", ir.results(op), &metadata_types(ir.ty(ir.operands(op)[0]))))]

    ReinterpretCast = "memref.reinterpret_cast" {
        source: operand(MEMREF), offsets: operands(INDEX), sizes: operands(INDEX), strides: operands(INDEX),
        static_offsets: attr(DenseI64), static_sizes: attr(DenseI64), static_strides: attr(DenseI64),
        result: result(STRIDED),
    } [.traits(Traits::PURE).verify(verify_reinterpret_cast).with(&ResultNames::Fields(&["reinterpret_cast"])).format(
        " $source to offset: mixed($offsets, $static_offsets), sizes: mixed($sizes, $static_sizes), \
        strides: mixed($strides, $static_strides) attrs : type($source) to type($result)")]

    SubView = "memref.subview" {
        source: operand(RANKED_MEMREF), offsets: operands(INDEX), sizes: operands(INDEX), strides: operands(INDEX),
        static_offsets: attr(DenseI64), static_sizes: attr(DenseI64), static_strides: attr(DenseI64),
        result: result(RANKED_MEMREF),
    } [.traits(Traits::PURE).verify_form(verify_subview).infer(infer_subview)
        .with(&ResultNames::Fields(&["subview"]))
        .format(
        " ${source}mixed($offsets, $static_offsets) mixed($sizes, $static_sizes) mixed($strides, $static_strides) \
        attrs : type($source) to type($result)")]

    Reshape = "memref.reshape" { source: operand(MEMREF), shape: operand(SHAPE.read()), result: result(MEMREF) }
    [.traits(Traits::PURE).format(" $source($shape) attrs : fn-type(operands, results)").verify(verify_dynamic_reshape)
        .with(&ResultNames::Fields(&["reshape"]))]

    ExpandShape = "memref.expand_shape" {
        source: operand(STRIDED), reassociation: attr(Reassociation), output_shape: operands(INDEX),
        static_output_shape: attr(DenseI64), result: result(STRIDED),
    } [.traits(Traits::PURE).verify(verify_expand).with(&ResultNames::Fields(&["expand_shape"])).format(
        " $source $reassociation output_shape mixed($output_shape, $static_output_shape) attrs \
        : type($source) into type($result)")]

    CollapseShape = "memref.collapse_shape"
    { source: operand(STRIDED), reassociation: attr(Reassociation), result: result(STRIDED) }
    [.traits(Traits::PURE).verify(verify_collapse).with(&ResultNames::Fields(&["collapse_shape"]))
        .format(" $source $reassociation attrs : type($source) into type($result)")]

    Transpose = "memref.transpose" { source: operand(STRIDED), permutation: attr(Map), result: result(STRIDED) }
    [.traits(Traits::PURE).verify(verify_transpose).with(&ResultNames::Fields(&["transpose"]))
        .format(" $source @map($permutation) attrs : type($source) to type($result)").with(&Hook {
            name: "map",
            parse: |parser, draft| parser.affine_map().map(|map| draft.set_attr("permutation", Attr::map(map))),
            print: |printer, op| {
                let map = Transpose(op).permutation(printer.ir);
                printer.display(map);
            },
        })]

    View = "memref.view"
    { source: operand(BYTES), byte_shift: operand(INDEX), sizes: operands(INDEX), result: result(RANKED_MEMREF) }
    [.traits(Traits::PURE).verify(verify_view).with(&ResultNames::Fields(&["view"]))
        .format(" $source[$byte_shift][$sizes] attrs : type($source) to type($result)")]
}

impl ExpandShape {
    pub fn sizes(self, ir: &Ir) -> Vec<Index> {
        Index::join(self.static_output_shape(ir), self.output_shape(ir))
    }
}

fn metadata_types(source: Type) -> Vec<Type> {
    let base = Type::memref_with(&[], source.element(), None, source.memory_space());
    std::iter::once(base).chain(std::iter::repeat_n(Type::index(), 1 + 2 * source.rank())).collect()
}

fn verify_same_space(ir: &Ir, op: OpId) -> Result {
    let (source, result) = end_types(ir, op);
    require!(
        source.memory_space() == result.memory_space(),
        ir,
        op,
        "has different memory spaces in '{source}' and '{result}'"
    );
    Ok(())
}

fn verify_reinterpret_cast(ir: &Ir, op: OpId) -> Result {
    let ((source, result), cast) = (end_types(ir, op), ReinterpretCast(op));
    Slice::verify_lists(ir, op, [1, result.rank(), result.rank()])?;
    verify_same_space(ir, op)?;
    require!(source.element() == result.element(), ir, op, "has different element types in '{source}' and '{result}'");
    let (strides, offset) = result.strides_and_offset().unwrap_or_default();
    let lists = [
        ("size", result.shape(), cast.static_sizes(ir)),
        ("offset", &[offset], cast.static_offsets(ir)),
        ("stride", &strides, cast.static_strides(ir)),
    ];
    for (what, in_type, given) in lists {
        let fits = in_type.iter().zip(given).all(|(&in_type, &given)| in_type == DYNAMIC || in_type == given);
        require!(fits, ir, op, "has a static {what} in its result type '{result}' that it is not given");
    }
    Ok(())
}

fn infer_subview(ir: &Ir, state: &OpState) -> Result<Vec<Type>> {
    let list = |field, key| {
        Index::join(state.attr(key).and_then(Attr::as_int_array).unwrap_or_default(), state.operands(field))
    };
    let slice = Slice {
        offsets: list("offsets", "static_offsets"),
        sizes: list("sizes", "static_sizes"),
        strides: list("strides", "static_strides"),
    };
    Ok(subview_type(ir.ty(state.operands("source")[0]), &slice).into_iter().collect())
}

fn verify_subview(ir: &Ir, op: OpId) -> Result {
    let (source, result) = end_types(ir, op);
    Slice::verify(ir, op, source, result)?;
    verify_same_space(ir, op)?;
    let Some(full) = subview_type(source, &Slice::of(ir, op)) else {
        return Err(ir.op_error(op, format_args!("base type '{source}' is not strided")));
    };
    let expected =
        full.strides_and_offset().zip(subview_dropped_dims(full, result)).map(|((strides, offset), dropped)| {
            (strides.into_iter().zip(dropped).filter(|(_, gone)| !gone).map(|(stride, _)| stride).collect(), offset)
        });
    let fits = expected.is_some() && expected == result.strides_and_offset();
    require!(
        fits,
        ir,
        op,
        "expected result type to be '{full}' or a rank-reduced version. (mismatch of result layout)"
    );
    Ok(())
}

fn verify_dynamic_reshape(ir: &Ir, op: OpId) -> Result {
    let (source, result) = end_types(ir, op);
    require!(source.element() == result.element(), ir, op, "has different element types in '{source}' and '{result}'");
    require!(source.has_identity_layout() && result.has_identity_layout(), ir, op, "needs identity layouts");
    let length = ir.ty(Reshape(op).shape(ir)).shape()[0];
    let fits = result.is_unranked() || length == result.rank() as i64;
    require!(fits, ir, op, "length of shape operand differs from the result's memref rank");
    Ok(())
}

fn verify_result(ir: &Ir, op: OpId, expected: Option<Type>) -> Result {
    let Some(expected) = expected else { return Err(ir.op_error(op, "cannot be applied to the layout of its source")) };
    verify_types(ir, op, "results", ir.results(op), &[expected])
}

fn verify_expand(ir: &Ir, op: OpId) -> Result {
    let ((source, result), expand) = (end_types(ir, op), ExpandShape(op));
    let (groups, sizes) = (expand.reassociation(ir), expand.static_output_shape(ir));
    verify_reshape(ir, op, result.shape(), source.shape(), &groups)?;
    verify_result(ir, op, expanded_type(source, result.shape(), &groups))?;
    verify_mixed_list(ir, op, "output shape", result.rank(), sizes, expand.output_shape(ir))?;
    let fits = result.shape().iter().zip(sizes).all(|(&size, &given)| size == DYNAMIC || size == given);
    require!(fits, ir, op, "invalid output shape provided");
    Ok(())
}

fn verify_collapse(ir: &Ir, op: OpId) -> Result {
    let ((source, result), groups) = (end_types(ir, op), CollapseShape(op).reassociation(ir));
    verify_reshape(ir, op, source.shape(), result.shape(), &groups)?;
    verify_result(ir, op, collapsed_type(source, &groups, false))
}

fn verify_transpose(ir: &Ir, op: OpId) -> Result {
    let (source, result) = end_types(ir, op);
    let Some(expected) = transposed_type(source, Transpose(op).permutation(ir)) else {
        return Err(ir.op_error(op, "expected a permutation map of same rank as the input"));
    };
    let meaning = |ty: Type| (ty.with_layout(None), ty.strides_and_offset());
    require!(meaning(result) == meaning(expected), ir, op, "result type '{result}' is not equivalent to '{expected}'");
    Ok(())
}

fn verify_view(ir: &Ir, op: OpId) -> Result {
    let (source, result) = end_types(ir, op);
    require!(source.has_identity_layout() && result.has_identity_layout(), ir, op, "needs identity layouts");
    verify_same_space(ir, op)?;
    verify_dynamic_sizes(ir, op, result, View(op).sizes(ir))
}
