//! How the ops that pad and pack run.

use handhold_dialects::common::Index;
use handhold_dialects::linalg::{self as ops, Structured};
use handhold_ir::syntax::parse_attribute;
use handhold_ir::{Attr, OpId, Type};
use handhold_rewrites::linalg::{self, CopyBack, PadOptions, Padded};

use super::packing::{
    BuildPackingLoopNest, HoistPad, LowerPack, LowerUnpack, Pack, PackGreedily, PackTranspose, Pad, PadTilingInterface,
};
use crate::{Entity, Interpreter, Outcome, Produced};

/// Each value as a constant of its operand's element type. A string holds the text of one.
fn padding_values(run: &Interpreter, stated: &[Attr], target: OpId) -> Outcome<Vec<Attr>> {
    let convert = |(&value, operand): (&Attr, Type)| {
        let element = operand.element();
        let parse = |text: String| parse_attribute(run.ir.registry(), &text).ok();
        let parsed = value
            .as_str()
            .map_or(Some(value), |text| parse(format!("{text} : {element}")).or_else(|| parse(text.into())));
        let mismatch = || {
            run.definite(format!("expects a padding value of type '{element}', got {value}"))
                .with_note(run.ir.loc(target), "when applied to this op")
        };
        parsed
            .filter(|&value| value.ty() == Some(element) || handhold_dialects::ub::is_poison(value))
            .ok_or_else(mismatch)
    };
    stated.iter().zip(run.ir.types(run.ir.operands(target))).map(convert).collect()
}

/// Pads each target, and sets the step's results to the padded ops, the pads and, if it has a third, the copies.
fn pad_each(
    run: &mut Interpreter,
    op: OpId,
    mut pad: impl FnMut(&mut Interpreter, Structured) -> Outcome<Padded>,
) -> Outcome {
    let mut columns = [Vec::new(), Vec::new(), Vec::new()];
    for target in run.ops(run.ir.operands(op)[0]) {
        let target = Structured::of(run.ir, target).ok_or_else(|| run.refuse(target, "expected LinalgOp target"))?;
        let Padded { op, pads, copies } = pad(run, target)?;
        columns.iter_mut().zip([vec![op], pads, copies]).for_each(|(column, ops)| column.extend(ops));
    }
    run.ir.results(op).to_vec().into_iter().zip(columns).for_each(|(result, column)| run.set(result, column));
    Ok(())
}

pub(super) fn pad(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (Pad(op), &*run.ir);
    let multiples = run.mixed_sizes(step.static_pad_to_multiple_of(ir), step.pad_to_multiple_of(ir))?;
    let multiples: Option<Vec<i64>> = multiples.into_iter().map(|multiple| multiple.constant(ir)).collect();
    let multiples = multiples
        .ok_or_else(|| run.silenceable("requires constant multiples to pad to"))?
        .into_iter()
        .chain(std::iter::repeat(1));
    let loops: Vec<(usize, i64)> =
        step.padding_dimensions(ir).into_iter().map(|position| position as usize).zip(multiples).collect();
    let nofold: Vec<bool> = step.nofold_flags(ir).into_iter().map(|flag| flag != 0).collect();
    let copy_back = match step.copy_back_op(ir) {
        "none" => CopyBack::None,
        "linalg.copy" => CopyBack::LinalgCopy,
        _ => CopyBack::MaterializeInDestination,
    };
    let options = PadOptions {
        values: &[],
        loops: &loops,
        nofold: &nofold,
        keep_dynamic_sizes: step.use_prescribed_tensor_shapes(ir),
        copy_back,
    };
    pad_each(run, op, |run, target| {
        let values = padding_values(run, step.padding_values(run.ir), target.0)?;
        Ok(linalg::pad(&mut run.rewriter(), target, &PadOptions { values: &values, ..options })?)
    })
}

pub(super) fn pad_tiling_interface(run: &mut Interpreter, op: OpId) -> Outcome {
    let step = PadTilingInterface(op);
    let (sizes, to_multiples) = (
        run.mixed_sizes(step.static_padding_sizes(run.ir), step.padding_sizes(run.ir))?,
        step.pad_to_multiple_of(run.ir),
    );
    pad_each(run, op, |run, target| {
        let values = padding_values(run, step.padding_values(run.ir), target.0)?;
        Ok(linalg::pad_loops(&mut run.rewriter(), target, &sizes, to_multiples, &values)?)
    })
}

pub(super) fn pack(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, targets) = (Pack(op), run.ops(Pack(op).target(run.ir)));
    let Some(&first) = targets.first() else { return Ok(()) };
    let ambiguous = || run.silenceable(format!("requires target to map to exactly 1 LinalgOp (got {})", targets.len()));
    let target = Structured::of(run.ir, first).filter(|_| targets.len() == 1).ok_or_else(ambiguous)?;
    let (sizes, loops) =
        (run.mixed_sizes(step.static_packed_sizes(run.ir), step.packed_sizes(run.ir))?, target.loop_count(run.ir));
    if sizes.len() != loops {
        return Err(run.silenceable(format!(
            "requires number of packed sizes match the number of loops ({} vs {loops})",
            sizes.len()
        )));
    }
    let packed = linalg::pack(&mut run.rewriter(), target, &sizes).map_err(|refusal| run.fatal(refusal))?;
    run.set(step.packed(run.ir), [packed.0]);
    Ok(())
}

pub(super) fn pack_greedily(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (PackGreedily(op), &*run.ir);
    let sizes: Vec<Index> = run.mixed_sizes(step.static_packed_sizes(ir), step.packed_sizes(ir))?;
    let (multiples, places) = (step.next_multiple_of(ir), step.inner_dims_order(ir));
    let targets: Vec<Structured> =
        run.ops(step.target(ir)).into_iter().filter_map(|target| Structured::of(ir, target)).collect();
    let pack = |target: Structured| {
        linalg::pack_matmul(&mut run.rewriter(), target, &sizes, multiples, places).map_or(target.0, OpId::from)
    };
    let packed: Vec<OpId> = targets.into_iter().map(pack).collect();
    run.set(step.packed(run.ir), packed);
    Ok(())
}

pub(super) fn pack_transpose(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (PackTranspose(op), &*run.ir);
    let (relayout, compute) = match (&run.ops(step.target(ir))[..], &run.ops(step.compute(ir))[..]) {
        ([], _) => return Ok(()),
        (&[relayout], &[compute]) => {
            (relayout, Structured::of(ir, compute).ok_or_else(|| run.silenceable("requires a LinalgOp target"))?)
        }
        _ => return Err(run.silenceable("requires target to map to exactly 1 packing op and 1 packed op")),
    };
    let unpack = ir.cast::<ops::Unpack>(relayout);
    let pack = unpack.map_or(ir.cast::<ops::Pack>(relayout), |unpack| ir.defined_by(ir.tied_init(unpack.source(ir))?));
    let pack = pack.ok_or_else(|| {
        run.silenceable("requires target to map to a linalg.pack, or to a linalg.unpack with a matching one")
    })?;
    let (outer, inner) = (step.outer_perm(ir), step.inner_perm(ir));
    let (pack, packed, unpack) = linalg::transpose_packing(&mut run.rewriter(), (pack, compute, unpack), outer, inner)?;
    run.set(step.packed_op(run.ir), [packed.0]);
    run.set(step.pack_op(run.ir), [pack.0]);
    run.set(step.un_pack_op(run.ir), unpack.map(OpId::from));
    Ok(())
}

fn entities(ops: &[Option<OpId>]) -> Produced {
    ops.iter().map(|op| op.map_or(Entity::Nothing, Entity::from)).collect()
}

pub(super) fn lower_pack(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (target, as_slice) = (run.target(target)?, LowerPack(op).with_insert_slice(run.ir));
    Ok(entities(&linalg::lower_pack(&mut run.rewriter(), target, as_slice).map_err(crate::Failure::silenceable)?))
}

pub(super) fn lower_unpack(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (target, as_slice) = (run.target(target)?, LowerUnpack(op).with_extract_slice(run.ir));
    Ok(entities(&linalg::lower_unpack(&mut run.rewriter(), target, as_slice)?))
}

pub(super) fn hoist_pad(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (pad, count, order) =
        (run.target(target)?, HoistPad(op).num_loops(run.ir).max(0), HoistPad(op).transpose(run.ir));
    Ok(entities(&[Some(linalg::hoist_pad(&mut run.rewriter(), pad, count as usize, order)?.0)]))
}

pub(super) fn build_packing_loops(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (BuildPackingLoopNest(op), &*run.ir);
    let pair = || ir.cast(run.single_op(step.target(ir))?).zip(ir.cast(run.single_op(step.outer_loop(ir))?));
    let ((pad, outer), order) =
        (pair().ok_or_else(|| run.definite("requires exactly one tensor.pad and one scf.for"))?, step.transpose(ir));
    let packed =
        linalg::build_packing_loops(&mut run.rewriter(), pad, outer, order).map_err(|refusal| run.fatal(refusal))?;
    run.set(step.packing_loop(run.ir), [packed.op]);
    Ok(())
}
