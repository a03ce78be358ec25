//! The canonicalization patterns of `scf.for`.

use handhold_dialects::arith::AddI;
use handhold_dialects::scf::For;
use handhold_dialects::tensor::Cast;
use handhold_ir::{Ir, OpId, Point, Rewriter, Use, ValueId};

use crate::Pattern;
use crate::build::Build;
use crate::edit::{drop_arguments, drop_operands, replace, replace_by_block, replace_dropping_results};
use crate::edit::{replace_with_cast_op, when, without};
use crate::loops::loop_with_inits;

pub(crate) const PATTERNS: &[Pattern] = &[
    Pattern::on::<For>("drop-idle-iter-args", drop_idle_iter_args),
    Pattern::on::<For>("trivial-loop", trivial_loop),
    Pattern::on::<For>("carry-more-static-tensor", carry_more_static),
];

/// Drops what the loop carries without change, without use, or twice.
fn drop_idle_iter_args(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let this = For(op);
    let (inits, yielded, carried) =
        (this.inits(rewriter).to_vec(), this.yielded(rewriter).to_vec(), this.iter_args(rewriter).to_vec());
    let (results, end, mut dropped) =
        (this.results(rewriter).to_vec(), rewriter.last_op(this.body(rewriter))?, Vec::new());
    let mut firsts = rustc_hash::FxHashMap::default();
    for number in 0..inits.len() {
        let is_unused = !rewriter.has_uses(results[number]) && !rewriter.has_uses(carried[number]);
        let is_idle = is_unused || yielded[number] == carried[number] || yielded[number] == inits[number];
        let twin = (!is_idle).then(|| *firsts.entry((inits[number], yielded[number])).or_insert(number));
        let (inside, outside) = twin.map_or((inits[number], inits[number]), |twin| (carried[twin], results[twin]));
        dropped.push(twin != Some(number));
        if twin != Some(number) {
            rewriter.replace_uses(carried[number], inside);
            rewriter.replace_uses(results[number], outside);
        }
    }
    when(dropped.contains(&true))?;
    drop_operands(rewriter, end, 0, &dropped);
    drop_arguments(rewriter, this.body(rewriter), 1, &dropped);
    let new = loop_with_inits(rewriter, op, &without(&inits, &dropped));
    replace_dropping_results(rewriter, op, new, &dropped);
    Some(())
}

/// How often the body runs, also where the upper bound is the lower one plus a constant.
fn trip_count(ir: &Ir, op: For) -> Option<u64> {
    op.trip_count(ir).or_else(|| {
        let sum = ir.defined_by::<AddI>(op.upper(ir)).filter(|sum| sum.lhs(ir) == op.lower(ir))?;
        let never_wraps = if op.unsigned(ir) {
            handhold_dialects::arith::Overflow::NUW
        } else {
            handhold_dialects::arith::Overflow::NSW
        };
        let (span, step) = (ir.constant_int(sum.rhs(ir))?, ir.constant_int(op.step(ir)).filter(|&step| step > 0)?);
        (sum.overflow(ir).contains(never_wraps) && (span >= 0 || !op.unsigned(ir)))
            .then(|| (span.max(0) as u64).div_ceil(step as u64))
    })
}

fn trivial_loop(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (this, body) = (For(op), For(op).body(rewriter));
    let (inits, yielded) = (this.inits(rewriter).to_vec(), this.yielded(rewriter).to_vec());
    match trip_count(rewriter, this)? {
        0 => replace(rewriter, op, &inits),
        1 => replace_by_block(rewriter, op, body, &[&[this.lower(rewriter)], &inits[..]].concat()),
        _ => {
            when(rewriter.ops_before_terminator(body).next().is_none())?;
            when(yielded.iter().all(|&value| !rewriter.is_defined_inside(value, op)))?;
            replace(rewriter, op, &yielded)
        }
    }
}

/// Has `carried`, an argument of the loop body, take the type of `init`. Its users get it cast back.
pub(super) fn retype_carried(
    rewriter: &mut Rewriter,
    carried: ValueId,
    init: ValueId,
    keeps: impl Fn(&Ir, Use) -> bool,
) -> Option<()> {
    let (old, new) = (rewriter.ty(carried), rewriter.ty(init));
    rewriter.set_type(carried, new);
    let cast = rewriter
        .at(rewriter.block_start(rewriter.value_block(carried)?), |rewriter| rewriter.cast_tensor(carried, old));
    let user = rewriter.defining_op(cast);
    rewriter.replace_uses_if(carried, cast, |ir, at| Some(at.op) != user && !keeps(ir, at));
    Some(())
}

/// A loop that starts from a tensor whose static sizes were cast away carries that tensor instead.
fn carry_more_static(rewriter: &mut Rewriter, op: OpId) -> Option<()> {
    let (this, mut inits) = (For(op), For(op).inits(rewriter).to_vec());
    let candidate = |(number, &init): (usize, &ValueId)| {
        let source =
            Cast::more_static_source(rewriter, init).filter(|&source| rewriter.ty(source) != rewriter.ty(init))?;
        rewriter.has_one_use(this.results(rewriter)[number]).then_some((number, source))
    };
    let (number, source) = inits.iter().enumerate().find_map(candidate)?;
    inits[number] = source;
    retype_carried(rewriter, this.iter_args(rewriter)[number], source, |_, _| false)?;
    let at = Use::new(rewriter.last_op(this.body(rewriter))?, number);
    let yielded =
        rewriter.at(Point::Before(at.op), |rewriter| rewriter.cast_tensor(rewriter.operand(at), rewriter.ty(source)));
    rewriter.set_operand(at, yielded);
    let new = loop_with_inits(rewriter, op, &inits);
    replace_with_cast_op(rewriter, op, new)
}
