//! Transform ops that turn structured ops into other ops.

use handhold_dialects::linalg::{Generic, Structured, WinogradFmr};
use handhold_ir::attributes::codec::{DenseI64, NonNegative};
use handhold_ir::{Ir, Mapping, OpId, Result, Rewriter, Traits, enum_attr, ops, require};
use handhold_rewrites::{linalg, lower};

use crate::Origin::{Becomes, Loop};
use crate::ops::declare::{CONSUMED, FUNCTIONAL, verify_permutation};
use crate::types::OP_HANDLE;
use crate::{Derives, Failure, Interpreter, Outcome, Produced, Step, produced};

enum_attr! {
    pub enum MatmulInput: i32 { Lhs => "lhs", Rhs => "rhs" }
}

ops! {
    Generalize = "transform.structured.generalize"
        [.with(&Step::writes_each(generalize)).with(&Derives(&[Becomes("linalg.generic")]))],
    Specialize = "transform.structured.specialize" [.with(&Step::writes_each(specialize))],
    Decompose = "transform.structured.decompose"
        [.with(&Step::writes_each(|run, _, target| one_for_one(run, target, linalg::downscale)))],
    DecomposeInterface = "transform.structured.decompose_interface" [.with(&Step::writes_each(decompose_interface))],
    DecomposeWinogradOp = "transform.structured.decompose_winograd_op"
        [.with(&Step::writes_each(decompose_winograd))],
    ConvertToLoops = "transform.structured.convert_to_loops"
        [.with(&Step::writes(convert_to_loops)).with(&Derives(&[Loop("scf.for")]))],
    FlattenElementwise = "transform.structured.flatten_elementwise" [.with(&Step::writes_each(flatten_elementwise))],
    InsertSliceToCopy = "transform.structured.insert_slice_to_copy" [.with(&Step::writes_each(|run, _, target| {
        let copy = linalg::copy_before_inserting(&mut run.rewriter(), target);
        Ok(produced![copy.ok_or_else(|| run.wrong_kind(target))?])
    }))],
    LinalgCopyToMemref = "transform.structured.linalg_copy_to_memref" [.with(&Step::writes_each(|run, _, target| {
        let copy = run.target(target)?;
        let new = linalg::to_memref_copy(&mut run.rewriter(), copy);
        let new = new.ok_or_else(|| run.refuse(target, "expected a copy between memrefs of one element type"))?;
        Ok(produced![new.0])
    }))],
    RewriteInDestinationPassingStyle = "transform.structured.rewrite_in_destination_passing_style"
        [.with(&Step::writes_each(destination_passing_style))],
    TransposeConv2D = "transform.structured.transpose_conv2d"
        [.with(&Step::writes_each(|run, _, target| one_for_one(run, target, linalg::transpose_conv2d)))]
    { target: operand(CONSUMED), transformed: result(OP_HANDLE) } [.format(FUNCTIONAL)]

    Interchange = "transform.structured.interchange" [.with(&Step::writes_each(interchange))]
    {
        target: operand(CONSUMED), iterator_interchange: implied_attr(NonNegative<DenseI64>, &[]),
        transformed: result(OP_HANDLE),
    } [.format(" $target {?iterator_interchange = $iterator_interchange?} attrs : fn-type(operands, results)")
        .verify(|ir, op| verify_permutation(ir, op, "iterator_interchange", Interchange(op).iterator_interchange(ir)))]

    ConvertConv2DToImg2Col = "transform.structured.convert_conv2d_to_img2col" [.with(&Step::writes_each(img2col))]
    { target: operand(CONSUMED), img2col_tensor: result(OP_HANDLE), transformed: result(OP_HANDLE) }
    [.format(FUNCTIONAL)]

    TransposeMatmul = "transform.structured.transpose_matmul" [.with(&Step::writes_each(transpose_matmul))] {
        target: operand(CONSUMED), input as "inputToTranspose": default_attr(MatmulInput, MatmulInput::Lhs),
        transformed: result(OP_HANDLE),
    } [.format(" $target{?<$input>?} attrs : fn-type(operands, results)")]

    WinogradConv2D = "transform.structured.winograd_conv2d" [.with(&Step::writes_each(winograd_conv2d))]
    { target: operand(CONSUMED), fmr: attr(WinogradFmr), transformed: result(OP_HANDLE) } [.format(FUNCTIONAL)]

    Replace = "transform.structured.replace" [.with(&Step::writes(replace))]
    { target: operand(CONSUMED), replacement: result(OP_HANDLE), body: block() }
    [.traits(Traits::ISOLATED.union(Traits::NO_TERMINATOR).union(Traits::GRAPH_REGIONS)).verify(verify_replace)
        .format(" $target keyword-attrs $body : fn-type(operands, results)")]
}

/// Runs a rewrite that turns one structured op into another.
fn one_for_one(
    run: &mut Interpreter,
    target: OpId,
    rewrite: fn(&mut Rewriter, Structured) -> Result<Structured>,
) -> Outcome<Produced> {
    let target = run.structured(target)?;
    Ok(produced![rewrite(&mut run.rewriter(), target)?.0])
}

fn generalize(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let target = run.structured(target)?;
    Ok(produced![linalg::generalize(&mut run.rewriter(), target).0])
}

fn specialize(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    run.structured(target)?;
    let Some(generic) = run.ir.cast::<Generic>(target) else { return Ok(produced![target]) };
    Ok(produced![linalg::specialize(&mut run.rewriter(), generic)?.0])
}

fn decompose_interface(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let softmax = run.ir.cast(target).ok_or_else(|| run.refuse_at(target, "payload is not a decomposable op"))?;
    Ok(produced![linalg::decompose_softmax(&mut run.rewriter(), softmax)?.0])
}

fn decompose_winograd(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    Ok(produced![linalg::decompose_winograd(&mut run.rewriter(), target)?.0])
}

fn convert_to_loops(run: &mut Interpreter, op: OpId) -> Outcome {
    let mut loops = Vec::new();
    for target in run.ops(run.ir.operands(op)[0]) {
        let target = run.structured(run.still_there(target)?)?;
        loops.extend(lower::structured_to_loops(&mut run.rewriter(), target)?.into_iter().map(OpId::from));
    }
    run.set(run.ir.results(op)[0], loops);
    Ok(())
}

fn flatten_elementwise(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let target = run.structured(target)?;
    Ok(produced![linalg::flatten_elementwise(&mut run.rewriter(), target).map_err(Failure::silenceable)?.0])
}

fn destination_passing_style(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    Ok(produced![linalg::rewrite_in_destination_passing_style(&mut run.rewriter(), target)?])
}

fn interchange(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (generic, order) = (run.target::<Generic>(target)?, Interchange(op).iterator_interchange(run.ir));
    if !order.is_empty() {
        linalg::interchange(&mut run.rewriter(), generic, order)?;
    }
    Ok(produced![target])
}

fn img2col(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let target = run.structured(target)?;
    let (rows, result) = linalg::img2col(&mut run.rewriter(), target)?;
    Ok(produced![rows, result])
}

fn transpose_matmul(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (target, input) = (run.structured(target)?, TransposeMatmul(op).input(run.ir) as usize);
    Ok(produced![linalg::transpose_matmul(&mut run.rewriter(), target, input)?.0])
}

fn winograd_conv2d(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let (target, fmr) = (run.structured(target)?, WinogradConv2D(op).fmr(run.ir));
    Ok(produced![linalg::winograd_conv2d(&mut run.rewriter(), target, fmr)?])
}

fn verify_replace(ir: &Ir, op: OpId) -> Result {
    let mut children = ir.children(op);
    let (Some(only), None) = (children.next(), children.next()) else {
        return Err(ir.op_error(op, "expected one operation in block"));
    };
    require!(ir.operands(only).is_empty(), ir, only, "expected replacement without operands");
    require!(
        ir.regions(only).is_empty() || ir.has(only, Traits::ISOLATED),
        ir,
        only,
        "expect op that is isolated from above"
    );
    Ok(())
}

fn replace(run: &mut Interpreter, op: OpId) -> Outcome {
    let (mut targets, pattern) = (run.ops(Replace(op).target(run.ir)), run.ir.children(op).next());
    let Some(pattern) = pattern else { return Ok(()) };
    let mut replacements = Vec::new();
    targets.retain(|target| run.ir.contains_op(*target) && !run.ir.encloses(op, *target));
    for target in targets {
        let ir = &*run.ir;
        let is_self_contained =
            ir.operands(target).is_empty() && (ir.regions(target).is_empty() || ir.has(target, Traits::ISOLATED));
        if !is_self_contained || ir.types(ir.results(target)) != ir.types(ir.results(pattern)) {
            return Err(run.definite(
                "expected a target without operands, isolated from above, with the results of its replacement",
            ));
        }
        run.keep_apart_from_script(target)?;
        let mut rewriter = run.rewriter();
        rewriter.set_before(target);
        let copy = rewriter.clone_op(pattern, &mut Mapping::default());
        rewriter.replace_op_with(target, copy);
        replacements.push(copy);
    }
    run.set(Replace(op).replacement(run.ir), replacements);
    Ok(())
}
