//! Transform ops that vectorize structured ops, and that hoist what vectorization leaves in loops.

use handhold_dialects::func::Func;
use handhold_ir::attributes::codec::{DenseBool, DenseI64};
use handhold_ir::{OpId, Traits, ops, require};
use handhold_rewrites::vector::{hoist, permutations, sink, slices, to_contract, unroll};
use handhold_rewrites::{PatternSet, canonicalize, greedy, vectorize};

use crate::Origin::Same;
use crate::ops::declare::{CONSUMED, FUNCTIONAL, SIZE, verify_sizes};
use crate::types::OP_HANDLE;
use crate::{Derives, Interpreter, Outcome, Produced, Step, produced};

ops! {
    Vectorize = "transform.structured.vectorize" {
        target: operand(CONSUMED), vector_sizes: operands(SIZE),
        static_vector_sizes: implied_attr(DenseI64, &[]), vectorize_nd_extract: flag(),
        assume_dynamic_dims_match_vec_sizes: flag(), create_named_contraction: flag(),
        scalable_sizes: implied_attr(DenseBool, &[]),
    } [.format(" $target {?vector_sizes mixed($vector_sizes, $static_vector_sizes, $scalable_sizes)?} \
            attrs : type(operands)")
        .verify(|ir, op| {
            let sizes = Vectorize(op).static_vector_sizes(ir).len();
            let scalable = Vectorize(op).scalable_sizes(ir).len();
            require!(sizes == scalable, ir, op,
                "expected same number of vector sizes ({sizes}) and scalable sizes ({scalable})");
            verify_sizes(ir, op, "vector_sizes", "static_vector_sizes")
        }).with(&Step::writes(|run, op| Vectorize(op).run(run)))]

    VectorizeChildrenAndApplyPatterns = "transform.structured.vectorize_children_and_apply_patterns" {
        target: operand(CONSUMED), fold_type_extensions_into_contract: flag(), vectorize_padding: flag(),
        vectorize_nd_extract: flag(), flatten_1d_depthwise_conv: flag(),
        disable_multi_reduction_to_contract_patterns: flag(),
        disable_transfer_permutation_map_lowering_patterns: flag(), transformed: result(OP_HANDLE),
    } [.format(FUNCTIONAL)
        .with(&Step::writes_each(|run, op, target| VectorizeChildrenAndApplyPatterns(op).apply(run, target)))
        .with(&Derives(&[Same(0)]))]

    HoistRedundantVectorTransfers = "transform.structured.hoist_redundant_vector_transfers"
    { target: operand(CONSUMED), verify_non_zero_trip: flag(), transformed: result(OP_HANDLE) }
    [.format(FUNCTIONAL).with(&Step::writes_each(|run, op, target| {
        let needs_iteration = HoistRedundantVectorTransfers(op).verify_non_zero_trip(run.ir);
        let function = run.target::<Func>(target)?;
        hoist::hoist_transfers(&mut run.rewriter(), function.0, needs_iteration);
        Ok(produced![target])
    })).with(&Derives(&[Same(0)]))]

    HoistRedundantVectorBroadcasts = "transform.structured.hoist_redundant_vector_broadcasts"
    { target: operand(CONSUMED), transformed: result(OP_HANDLE) }
    [.format(FUNCTIONAL).with(&Step::writes_each(|run, _, target| {
        let target = hoist::hoist_broadcasts(&mut run.rewriter(), target);
        Ok(produced![target])
    })).with(&Derives(&[Same(0)]))]
}

impl Vectorize {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let targets = run.ops(self.target(run.ir));
        if targets.is_empty() {
            return Ok(());
        }
        let sizes = run.mixed_sizes(self.static_vector_sizes(run.ir), self.vector_sizes(run.ir))?;
        let sizes: Option<Vec<i64>> = sizes.iter().map(|size| size.constant(run.ir)).collect();
        let sizes = sizes.ok_or_else(|| run.silenceable("vector sizes must be produced by constants"))?;
        let options = vectorize::Options {
            sizes: sizes.into_iter().zip(self.scalable_sizes(run.ir)).collect(),
            gathers_any_rank: self.vectorize_nd_extract(run.ir),
            flattens_depthwise: false,
            dynamic_sizes_match: self.assume_dynamic_dims_match_vec_sizes(run.ir),
            keeps_contractions: self.create_named_contraction(run.ir),
        };
        for target in targets {
            if !vectorize::has_vectorization(run.ir.def(run.still_there(target)?)) {
                return Err(run.refuse_at(target, "Unsupported Op, cannot vectorize"));
            }
            let done = vectorize::vectorize(&mut run.rewriter(), target, &options);
            done.ok_or_else(|| {
                let why = vectorize::uncovered_extent(run.ir, target, &options.sizes).map(|(position, extent)| {
                    format!(
                        ": dimension {position} reaches {extent}, but its vector size is {}",
                        options.sizes[position].0
                    )
                });
                run.refuse_at(target, format!("Attempted to vectorize, but failed{}", why.unwrap_or_default()))
            })?;
        }
        Ok(())
    }
}

impl VectorizeChildrenAndApplyPatterns {
    fn apply(self, run: &mut Interpreter, target: OpId) -> Outcome<Produced> {
        if !run.ir.has(target, Traits::ISOLATED) {
            return Err(run
                .definite("requires isolated-from-above targets")
                .with_note(run.ir.loc(target), "non-isolated target"));
        }
        let (ir, mut patterns) = (&*run.ir, PatternSet::default());
        let sets = [
            (vectorize::patterns(self.vectorize_nd_extract(ir), self.flatten_1d_depthwise_conv(ir)), true),
            (permutations::PATTERNS, !self.disable_transfer_permutation_map_lowering_patterns(ir)),
            (to_contract::PATTERNS, !self.disable_multi_reduction_to_contract_patterns(ir)),
            (sink::PATTERNS, true),
            (canonicalize::AFTER_VECTORIZATION, true),
            (slices::PATTERNS, true),
            (unroll::STEPS, true),
            (to_contract::EXTENSIONS, self.fold_type_extensions_into_contract(ir)),
            (vectorize::padding::PATTERNS, self.vectorize_padding(ir)),
            (handhold_rewrites::tensor::patterns::DECOMPOSE_PAD, self.vectorize_padding(ir)),
        ];
        sets.into_iter().filter(|&(_, wanted)| wanted).for_each(|(set, _)| patterns.add(set));
        match rewrite_around_script(run, target, &mut patterns)? {
            true => Ok(produced![target]),
            false => {
                Err(run.definite("failed to apply").with_note(run.ir.loc(target), "attempted to apply to this op"))
            }
        }
    }
}

/// Applies the patterns to all in `scope` but the running script. Gives whether they settled.
fn rewrite_around_script(run: &mut Interpreter, scope: OpId, patterns: &mut PatternSet) -> Outcome<bool> {
    let config = greedy::Config::new(run.limits);
    if run.keep_apart_from_script(scope).is_ok() {
        return Ok(greedy::rewrite_within(&mut run.rewriter(), scope, patterns, &config)?);
    }
    let payload = run.ir.children(scope).filter(|&op| run.ir.def(op).dialect() != "transform");
    let (units, loose): (Vec<OpId>, Vec<OpId>) = payload.partition(|&op| run.ir.has(op, Traits::ISOLATED));
    loose.iter().try_for_each(|&op| run.keep_apart_from_script(op))?;
    let loose: Vec<OpId> = loose.into_iter().flat_map(|op| run.ir.post_order(op)).collect();
    let mut is_settled = true;
    for unit in units {
        is_settled &= handhold_ir::recurse(|| rewrite_around_script(run, unit, patterns))?;
    }
    Ok(greedy::rewrite_ops(&mut run.rewriter(), scope, &loose, patterns, &config)? && is_settled)
}
