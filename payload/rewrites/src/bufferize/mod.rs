//! One-shot bufferization: decides which tensor operands may be updated in place, copies the others, and then gives
//! every tensor a buffer. An op takes part through its [`Bufferizable`]. Only `conflicts` knows a few ops by
//! kind, to spare them copies.

mod accesses;
mod allocation;
mod analysis;
mod branches;
mod conflicts;
mod contents;
mod convert;
mod copies;
mod empties;
mod interface;
mod ops;
mod summaries;

pub use allocation::{AllocationOptions, CopyOp, bufferize_to_allocation};
pub use analysis::Analysis;
pub use convert::Converter;
pub use empties::{eliminate_empties_into_inits, eliminate_empties_into_slices};
use handhold_ir::{Attr, Diagnostic, Ir, OpId, Result, Rewriter, Traits, Use, ValueId, ensure};
pub use interface::{Alias, Aliases, Bufferizable, Insertion};
pub(crate) use ops::register;

use crate::passes::{Pass, PassOptions};

/// The layout of the buffers in function signatures.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum BoundaryLayout {
    /// Fully dynamic for arguments; for results, whatever the returned buffer has.
    Infer,
    Identity,
    FullyDynamic,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// With a layout, signatures, calls and returns are bufferized too.
    pub boundaries: Option<BoundaryLayout>,
    /// Leave ops that cannot be bufferized on tensors.
    pub allow_unknown_ops: bool,
    pub allow_return_allocs_from_loops: bool,
    pub check_parallel_regions: bool,
    /// Copy with `linalg.copy`, not `memref.copy`.
    pub linalg_copies: bool,
}

pub(crate) const PASSES: &[Pass] = &[Pass {
    options: &[
        "bufferize-function-boundaries",
        "function-boundary-type-conversion",
        "allow-unknown-ops",
        "allow-return-allocs-from-loops",
        "check-parallel-regions",
    ],
    ..Pass::new("one-shot-bufferize", |rewriter, op, options, _| {
        one_shot_bufferize(rewriter, op, &read_options(options)?)
    })
}];

fn read_options(options: &PassOptions) -> Result<Options> {
    let layouts = [
        ("infer-layout-map", BoundaryLayout::Infer),
        ("identity-layout-map", BoundaryLayout::Identity),
        ("fully-dynamic-layout-map", BoundaryLayout::FullyDynamic),
    ];
    let layout = options.choice("function-boundary-type-conversion", &layouts)?;
    Ok(Options {
        boundaries: options.flag("bufferize-function-boundaries", false)?.then_some(layout),
        allow_unknown_ops: options.flag("allow-unknown-ops", false)?,
        allow_return_allocs_from_loops: options.flag("allow-return-allocs-from-loops", false)?,
        check_parallel_regions: options.flag("check-parallel-regions", true)?,
        linalg_copies: false,
    })
}

fn is_tensor(ir: &Ir, value: ValueId) -> bool {
    ir.ty(value).is_tensor()
}

fn has_tensors(ir: &Ir, op: OpId) -> bool {
    ir.operands(op).iter().chain(ir.results(op)).any(|&value| is_tensor(ir, value))
}

fn check_support(ir: &Ir, op: OpId, options: &Options) -> Result {
    let unsupported = |what: &str| Err(Diagnostic::unsupported(ir.loc(op), format_args!("bufferizing {what}")));
    let is_known = options.behaviour(ir, op).is_some();
    if !is_known
        && ir.successors(op).iter().any(|&block| ir.arguments(block).iter().any(|&argument| is_tensor(ir, argument)))
    {
        return unsupported("a branch of this kind that passes tensors");
    }
    let mut encodings = ir.operands(op).iter().chain(ir.results(op)).filter_map(|&value| ir.ty(value).encoding());
    if encodings.any(|encoding| encoding.to_string().starts_with("#sparse_tensor.")) {
        return unsupported("sparse tensors");
    }
    let is_at_boundary = ir.def(op).dialect() == "func" && options.boundaries.is_none();
    let may_stay = is_at_boundary || options.allow_unknown_ops || ir.is_dead_if_unused(op) && ir.is_unused(op);
    ensure!(is_known || may_stay || !has_tensors(ir, op), ir.loc(op), "op was not bufferized");
    Ok(())
}

fn scopes_of(ir: &Ir, root: OpId) -> Vec<OpId> {
    if ir.has(root, Traits::FUNCTION) { vec![root] } else { summaries::callees_first(ir, root) }
}

/// Only decides, and notes on each op which of its tensor operands would be used in place.
pub fn annotate_analysis(rewriter: &mut Rewriter, root: OpId, options: &Options) -> Result {
    let mut summaries = summaries::Summaries::default();
    for scope in scopes_of(rewriter, root) {
        let (_, in_place) = analysis::plan_copies(rewriter, scope, options, &mut summaries)?;
        for op in rewriter.pre_order(scope) {
            let verdict = |(index, &operand): (usize, &ValueId)| match is_tensor(rewriter, operand) {
                true => in_place.contains(&Use::new(op, index)).to_string(),
                false => "none".to_owned(),
            };
            let verdicts: Vec<String> = rewriter.operands(op).iter().enumerate().map(verdict).collect();
            if verdicts.iter().any(|verdict| verdict != "none") {
                rewriter.set_attr(op, "__inplace_operands_attr__", Attr::array(verdicts.iter().map(Attr::string)));
            }
        }
    }
    Ok(())
}

/// Bufferizes all that `root` holds. If it fails, nothing has changed.
pub fn one_shot_bufferize(rewriter: &mut Rewriter, root: OpId, options: &Options) -> Result {
    rewriter.pre_order(root).into_iter().try_for_each(|op| check_support(rewriter, op, options))?;
    rewriter.attempt(|rewriter| {
        let mut converter = Converter::new(options);
        let mut summaries = summaries::Summaries::default();
        for scope in scopes_of(rewriter, root) {
            let (plan, _) = analysis::plan_copies(rewriter, scope, options, &mut summaries)?;
            copies::insert(rewriter, plan)?;
            copies::expand_allocating_ops(rewriter, scope)?;
            converter.convert_scope(rewriter, scope)?;
        }
        Ok(())
    })
}
