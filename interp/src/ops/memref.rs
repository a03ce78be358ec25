//! Transform ops over `memref` ops.

use handhold_ir::attributes::codec::{I64, Positive};
use handhold_ir::{OpId, ops};
use handhold_rewrites::memref::{allocations, stores};

use crate::ops::declare::{CONSUMED, FUNCTIONAL};
use crate::types::OP_HANDLE;
use crate::{Interpreter, Outcome, Produced, Step, handle_to, nothing, produced};

ops! {
    AllocaToGlobal = "transform.memref.alloca_to_global" [.with(&Step::writes_each(alloca_to_global))] {
        target: operand(handle_to!("memref.alloca").consumed()), get_global as "getGlobal": result(OP_HANDLE),
        global: result(OP_HANDLE),
    } [.format(FUNCTIONAL)]

    MultiBuffer = "transform.memref.multibuffer" [.with(&Step::writes(multibuffer))] {
        target: operand(handle_to!("memref.alloc").consumed()), factor: attr(Positive<I64>), skip_analysis: flag(),
        transformed: result(OP_HANDLE),
    } [.format(FUNCTIONAL)]

    EraseDeadAllocAndStores = "transform.memref.erase_dead_alloc_and_stores" { target: operand(OP_HANDLE) }
    [.format(FUNCTIONAL).with(&Step::writes_each(|run, _, target| {
        stores::erase_dead_stores(&mut run.rewriter(), target);
        nothing()
    }))]

    MakeLoopIndependent = "transform.memref.make_loop_independent" [.with(&Step::writes_each(make_loop_independent))]
    { target: operand(CONSUMED), num_loops: attr(I64), transformed: result(OP_HANDLE) } [.format(FUNCTIONAL)]
}

fn alloca_to_global(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let alloca = run.target(target)?;
    let made = allocations::alloca_to_global(&mut run.rewriter(), alloca);
    let (get, global) = made.ok_or_else(|| run.refuse(target, "expected a static shape, in a symbol table"))?;
    Ok(produced![get.0, global.0])
}

fn multibuffer(run: &mut Interpreter, op: OpId) -> Outcome {
    let (op, mut made) = (MultiBuffer(op), Vec::new());
    let (factor, is_trusted) = (op.factor(run.ir), op.skip_analysis(run.ir));
    for target in run.ops(op.target(run.ir)) {
        let alloc = run.target(run.still_there(target)?)?;
        if allocations::is_used_in_loops(run.ir, alloc) {
            let new = allocations::multibuffer(&mut run.rewriter(), alloc, factor, is_trusted);
            made.push(new.ok_or_else(|| run.refuse_at(target, "op failed to multibuffer"))?);
        }
    }
    run.set(op.transformed(run.ir), made);
    Ok(())
}

fn make_loop_independent(run: &mut Interpreter, op: OpId, target: OpId) -> Outcome<Produced> {
    let varying = super::tensor::enclosing_variables(run, target, MakeLoopIndependent(op).num_loops(run.ir))?;
    let alloca = run.target(target)?;
    let new = allocations::make_independent(&mut run.rewriter(), alloca, &varying);
    Ok(produced![new.ok_or_else(|| run.refuse(target, "could not make target op loop-independent"))?])
}
