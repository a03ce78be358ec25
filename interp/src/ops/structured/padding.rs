//! Transform ops that pad the operands of structured ops, and that hoist pads out of loops.

use handhold_dialects::linalg::Structured;
use handhold_ir::attributes::codec::{Array, DenseI64, I64, I64List, ListOf, Str};
use handhold_ir::syntax::parse_attribute;
use handhold_ir::{Attr, Ir, OpId, Result, Type, ops, require};
use handhold_rewrites::linalg::{self, CopyBack, PadOptions, Padded};

use super::MATERIALIZE;
use crate::ops::declare::{CONSUMED, SIZE, verify_permutation, verify_sizes};
use crate::types::OP_HANDLE;
use crate::{Contents, Interpreter, Outcome, Produced, Step, produced};

ops! {
    Pad = "transform.structured.pad" [.with(&Step::writes(pad))] {
        target: operand(CONSUMED), padding_values: default_attr(Array, &[]),
        padding_dimensions: default_attr(I64List, &[]), pad_to_multiple_of: operands(SIZE),
        static_pad_to_multiple_of: implied_attr(DenseI64, &[]), nofold_flags: default_attr(I64List, &[]),
        transpose_paddings: default_attr(ListOf<I64List>, &[]), copy_back_op: default_attr(Str, MATERIALIZE),
        use_prescribed_tensor_shapes: flag(), padded: result(OP_HANDLE), pad: result(OP_HANDLE),
        copy: result(OP_HANDLE),
    } [.verify(verify_pad)
        .format(" $target {?pad_to_multiple_of mixed($pad_to_multiple_of, $static_pad_to_multiple_of)?} \
            {?use_prescribed_tensor_shapes$use_prescribed_tensor_shapes?} attrs : fn-type(operands, results)")]

    PadTilingInterface = "transform.structured.pad_tiling_interface" [.with(&Step::writes(pad_tiling_interface))] {
        target: operand(CONSUMED), padding_values: default_attr(Array, &[]),
        padding_sizes: operands(SIZE), static_padding_sizes: implied_attr(DenseI64, &[]),
        pad_to_multiple_of: flag(), padded: result(OP_HANDLE), pad: result(OP_HANDLE),
    } [.verify(|ir, op| verify_sizes(ir, op, "padding_sizes", "static_padding_sizes"))
        .format(" $target to {?padding_sizes mixed($padding_sizes, $static_padding_sizes)?} \
            {?pad_to_multiple_of$pad_to_multiple_of?} attrs : fn-type(operands, results)")]

    HoistPad = "transform.structured.hoist_pad" [.with(&Step::writes_each(hoist_pad))] {
        target: operand(CONSUMED), num_loops: attr(I64), transpose: default_attr(DenseI64, &[]),
        transformed: result(OP_HANDLE),
    } [.format(" $target by $num_loops loops{?, transpose by $transpose?} attrs : fn-type(operands, results)")
        .verify(|ir, op| verify_permutation(ir, op, "transpose", HoistPad(op).transpose(ir)))]

    BuildPackingLoopNest = "transform.structured.hoist_pad.build_packing_loop_nest"
        [.with(&Step::writes(build_packing_loops))]
    {
        target: operand(OP_HANDLE), outer_loop: operand(OP_HANDLE), transpose: default_attr(DenseI64, &[]),
        packing_loop: result(OP_HANDLE),
    } [.format(" $target above $outer_loop{?, transpose by $transpose?} attrs : fn-type(operands, results)")
        .verify(|ir, op| verify_permutation(ir, op, "transpose", BuildPackingLoopNest(op).transpose(ir)))]
}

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
        let target = Structured::of(run.ir, run.still_there(target)?)
            .ok_or_else(|| run.refuse(target, "expected LinalgOp target"))?;
        let Padded { op, pads, copies } = pad(run, target)?;
        columns.iter_mut().zip([vec![op], pads, copies]).for_each(|(column, ops)| column.extend(ops));
    }
    run.set_results(0, columns.map(Contents::from_iter));
    Ok(())
}

fn verify_pad(ir: &Ir, op: OpId) -> Result {
    let (flags, dims, multiples) =
        (Pad(op).nofold_flags(ir), Pad(op).padding_dimensions(ir), Pad(op).static_pad_to_multiple_of(ir));
    require!(
        flags.iter().all(|flag| matches!(flag, 0 | 1)),
        ir,
        op,
        "expects nofold_flags to contain booleans (0/1), found {flags:?}"
    );
    require!(
        dims.iter().all(|&dim| dim >= 0),
        ir,
        op,
        "expects padding_dimensions to contain positive integers, found {dims:?}"
    );
    require!(
        multiples.is_empty() || multiples.len() == dims.len(),
        ir,
        op,
        "expects as many multiples as padding_dimensions"
    );
    verify_sizes(ir, op, "pad_to_multiple_of", "static_pad_to_multiple_of")?;
    Pad(op)
        .transpose_paddings(ir)
        .iter()
        .try_for_each(|order| verify_permutation(ir, op, "transpose_paddings", order))?;
    require!(matches!(Pad(op).copy_back_op(ir), MATERIALIZE | "linalg.copy" | "none"), ir, op, "invalid copy_back_op");
    Ok(())
}

fn pad(run: &mut Interpreter, op: OpId) -> Outcome {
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

fn pad_tiling_interface(run: &mut Interpreter, op: OpId) -> Outcome {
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

fn hoist_pad(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (pad, count, order) =
        (run.target(target)?, HoistPad(op).num_loops(run.ir).max(0), HoistPad(op).transpose(run.ir));
    Ok(produced![linalg::hoist_pad(&mut run.rewriter(), pad, count as usize, order)?.0])
}

fn build_packing_loops(run: &mut Interpreter, op: OpId) -> Outcome {
    let (step, ir) = (BuildPackingLoopNest(op), &*run.ir);
    let pair = || ir.cast(run.single_op(step.target(ir))?).zip(ir.cast(run.single_op(step.outer_loop(ir))?));
    let ((pad, outer), order) =
        (pair().ok_or_else(|| run.definite("requires exactly one tensor.pad and one scf.for"))?, step.transpose(ir));
    let packed =
        linalg::build_packing_loops(&mut run.rewriter(), pad, outer, order).map_err(|refusal| run.fatal(refusal))?;
    run.set(step.packing_loop(run.ir), [packed.op]);
    Ok(())
}
