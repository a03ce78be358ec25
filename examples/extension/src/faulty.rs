//! Twins of `transform.demo.swap_operands`, and of its pattern, that each make one mistake. The sanitizer names each.

use handhold::dialects::{arith, scf};
use handhold::interp::types::OP_HANDLE;
use handhold::interp::{Interpreter, Outcome, Patterns, Produced, Step, nothing};
use handhold::ir::{Op, OpId, Point, Rewriter, ops};
use handhold::rewrites::{Pattern, linalg, loops};

use crate::{Identity, swap_within};

ops! {
    /// `undeclared-consume` or `untracked-erase`.
    Silently = "transform.demo.swap_operands_silently"
        [.with(&Step::writes_each(|run, _, target| swap(run, target, replace_without_notice)))],
    /// `undeclared-write`.
    AsReader = "transform.demo.swap_operands_as_reader"
        [.with(&Step::reads_each(|run, _, target| swap(run, target, replace)))],
    /// `op-name-mismatch`.
    Renaming = "transform.demo.swap_operands_renaming"
        [.with(&Step::writes_each(|run, _, target| swap(run, target, rename_in_place)))],
    /// `invalid-payload`.
    TooLate = "transform.demo.swap_operands_too_late"
        [.with(&Step::writes_each(|run, _, target| swap(run, target, replace_after_its_user)))],
    /// `failed-but-modified`.
    ThenFail = "transform.demo.swap_operands_then_fail"
        [.with(&Step::writes_each(|run, _, target| swap(run, target, replace).and(Err(run.silenceable("gave up")))))]
    { target: operand(OP_HANDLE) } [.format(" $target attrs : type($target)")]

    /// `changed-result`, under `--validate`: its loop starts one step late.
    OffByOne = "transform.demo.unroll_off_by_one" { target: operand(OP_HANDLE.consumed()) }
    [.format(" $target attrs : type($target)").with(&Step::writes_each(|run, _, target| {
        let Some(for_op) = run.ir.cast::<scf::For>(target) else { return Err(run.silenceable("expected an scf.for")) };
        let ([lower, _, step], rewriter) = (for_op.bounds(run.ir), &mut run.rewriter());
        rewriter.focus(target);
        let late = arith::AddI::build().lhs(lower).rhs(step).create(rewriter).result(rewriter);
        for_op.edit(rewriter).lower(late).update(rewriter);
        nothing()
    }))]

    /// `untracked-erase`: as it hoists a pad, it replaces the loop around that without notice.
    HoistPadSilently = "transform.demo.hoist_pad_silently" { target: operand(OP_HANDLE.consumed()) }
    [.format(" $target attrs : type($target)").with(&Step::writes_each(|run, _, target| {
        let pair = run.ir.cast(target).zip(run.ir.parent_of_kind::<scf::For>(target));
        let Some((pad, old)) = pair else { return Err(run.silenceable("expected a tensor.pad in an scf.for")) };
        let (inits, rewriter) = (old.inits(run.ir).to_vec(), &mut run.rewriter());
        let new = loops::loop_with_inits(rewriter, old.0, &inits);
        replace_without_notice(rewriter, old.0, new);
        linalg::hoist_pad(rewriter, pad, 1, &[])?;
        nothing()
    }))]

    /// `untracked-erase`, which names the pattern.
    DropIdentitiesSilently = "transform.apply_patterns.demo.drop_identities_silently" {}
    [.format(" attrs").with(&Patterns(|_, _, set| {
        set.add(SILENT_PATTERNS);
        Ok(())
    }))]
}

const SILENT_PATTERNS: &[Pattern] = &[Pattern::on::<Identity>("drop-identity-silently", |rewriter, op| {
    let (input, output) = (Identity(op).input(rewriter), Identity(op).output(rewriter));
    rewriter.replace_uses(output, input);
    rewriter.raw_erase(op);
    Some(())
})];

fn swap(run: &mut Interpreter, target: OpId, replace: fn(&mut Rewriter, OpId, OpId)) -> Outcome<Produced> {
    swap_within(&mut run.rewriter(), target, replace);
    nothing()
}

fn replace(rewriter: &mut Rewriter, old: OpId, new: OpId) {
    rewriter.replace_op_with(old, new);
}

fn replace_without_notice(rewriter: &mut Rewriter, old: OpId, new: OpId) {
    for index in 0..rewriter.results(old).len() {
        let (old, new) = (rewriter.results(old)[index], rewriter.results(new)[index]);
        rewriter.replace_uses(old, new);
    }
    rewriter.raw_erase(old);
}

fn rename_in_place(rewriter: &mut Rewriter, old: OpId, new: OpId) {
    rewriter.erase_op(new);
    if rewriter.is::<arith::AddI>(old) {
        rewriter.raw_rename(old, arith::SubI::def());
    } else if rewriter.is::<arith::AddF>(old) {
        rewriter.raw_rename(old, arith::SubF::def());
    }
}

fn replace_after_its_user(rewriter: &mut Rewriter, old: OpId, new: OpId) {
    rewriter.replace_op_with(old, new);
    if let Some(block) = rewriter.parent_block(new) {
        rewriter.move_op(new, Point::End(block));
    }
}
