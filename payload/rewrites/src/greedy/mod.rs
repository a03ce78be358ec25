//! Applies folders and patterns until nothing changes. The journal says which ops to look at again.

mod constants;
mod worklist;

use handhold_ir::{Change, Diagnostic, Folded, Ir, Loc, OpId, Result, Rewriter, Traits, Watch};

use self::constants::ConstantPool;
use self::worklist::Worklist;
use crate::{Limits, PatternSet, dce, fold};

/// Rewrites that any scope may take, however small it is.
const FEWEST_ALLOWED_REWRITES: usize = 50_000;

#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// Visit ops in the order of the text, not in its reverse.
    pub top_down: bool,
    /// Erase unreachable blocks and unused block arguments after each sweep.
    pub simplify_regions: bool,
    /// Then also merge equal blocks, and drop the arguments that always get the same value.
    pub merge_blocks: bool,
    /// Stop, unsettled, after this many sweeps.
    pub max_sweeps: Option<usize>,
    /// End a sweep after this many patterns have applied.
    pub max_rewrites: Option<usize>,
    pub limits: Limits,
}

impl Config {
    pub fn new(limits: Limits) -> Config {
        Config {
            top_down: false,
            simplify_regions: true,
            merge_blocks: true,
            max_sweeps: Some(10),
            max_rewrites: None,
            limits,
        }
    }
}

/// Rewrites all that `scope` holds. Constants are merged and hoisted too, if it is isolated from above.
/// Returns whether the IR settled within the configured bounds.
pub fn rewrite_within(
    rewriter: &mut Rewriter,
    scope: OpId,
    patterns: &mut PatternSet,
    config: &Config,
) -> Result<bool> {
    if !rewriter.has(scope, Traits::ISOLATED) {
        let ops = rewriter.post_order(scope);
        return rewrite_ops(rewriter, scope, &ops[..ops.len() - 1], patterns, config);
    }
    Driver::run(rewriter, scope, patterns, config, |driver| {
        for _ in 0..config.max_sweeps.unwrap_or(usize::MAX) {
            // In an unreachable block an op may use its own result, which patterns would follow forever.
            let mut changed = dce::erase_unreachable_blocks(driver.rewriter, scope);
            driver.seed();
            changed |= driver.drain()?;
            changed |= config.simplify_regions && dce::simplify_regions(driver.rewriter, scope, config.merge_blocks);
            if !changed {
                return Ok(true);
            }
        }
        Ok(config.max_sweeps == Some(0))
    })
}

/// Rewrites `ops`, last first, and whatever else in `scope` that affects. Returns whether they settled.
pub fn rewrite_ops(
    rewriter: &mut Rewriter,
    scope: OpId,
    ops: &[OpId],
    patterns: &mut PatternSet,
    config: &Config,
) -> Result<bool> {
    Driver::run(rewriter, scope, patterns, config, |driver| {
        driver.allow_for(ops.len());
        ops.iter().for_each(|&op| driver.worklist.add(driver.rewriter, op));
        driver.drain()?;
        Ok(driver.worklist.pop(driver.rewriter).is_none())
    })
}

struct Driver<'a, 'ir> {
    rewriter: &'a mut Rewriter<'ir>,
    patterns: &'a mut PatternSet,
    config: &'a Config,
    worklist: Worklist,
    watch: Watch,
    /// Set by the size of the scope when it is first seen.
    rewrites_left: Option<usize>,
    most_ops: usize,
}

impl<'a, 'ir> Driver<'a, 'ir> {
    fn run(
        rewriter: &'a mut Rewriter<'ir>,
        scope: OpId,
        patterns: &'a mut PatternSet,
        config: &'a Config,
        drive: impl FnOnce(&mut Self) -> Result<bool>,
    ) -> Result<bool> {
        let (watch, actor, point) = (rewriter.watch(), rewriter.set_actor(None), rewriter.point);
        let worklist = Worklist::new(scope);
        let most_ops = rewriter.op_count().saturating_add(config.limits.new_ops);
        let mut driver = Driver { rewriter, patterns, config, worklist, watch, rewrites_left: None, most_ops };
        let settled = drive(&mut driver);
        driver.rewriter.point = point;
        driver.rewriter.set_actor(actor);
        driver.rewriter.unwatch(driver.watch);
        settled
    }

    fn allow_for(&mut self, ops: usize) {
        let allowed = self.config.limits.rewrites_per_op.saturating_mul(ops).saturating_add(FEWEST_ALLOWED_REWRITES);
        self.rewrites_left.get_or_insert(allowed);
    }

    fn seed(&mut self) {
        let (scope, top_down) = (self.worklist.scope, self.config.top_down);
        let mut ops = if top_down { self.rewriter.pre_order(scope) } else { self.rewriter.post_order(scope) };
        self.allow_for(ops.len());
        let mut constants = ConstantPool::default();
        ops.retain(|&op| op != scope && constants.keep(self.rewriter, op));
        self.rewriter.catch_up(&mut self.watch);
        self.worklist.clear();
        ops.iter().for_each(|&op| self.worklist.add(self.rewriter, op));
        if top_down {
            self.worklist.reverse();
        }
    }

    /// Works off the worklist. Returns whether anything changed.
    fn drain(&mut self) -> Result<bool> {
        let (mut changed, mut pattern_hits) = (false, 0);
        while self.config.max_rewrites.is_none_or(|most| pattern_hits < most) {
            let Some(op) = self.worklist.pop(self.rewriter) else { break };
            let loc = self.rewriter.loc(op);
            let actor = match self.erase_or_fold(op)? {
                Some(actor) => actor,
                None => {
                    let Some(pattern) = self.apply_pattern(op) else { continue };
                    pattern_hits += 1;
                    pattern
                }
            };
            changed = true;
            self.spend_rewrite(loc, actor)?;
            self.revisit_what_changed();
        }
        Ok(changed)
    }

    fn erase_or_fold(&mut self, op: OpId) -> Result<Option<&'static str>> {
        let rewriter = &mut *self.rewriter;
        if rewriter.is_trivially_dead(op) {
            rewriter.set_actor(None);
            rewriter.erase_op(op);
            return Ok(Some("dead code elimination"));
        }
        if rewriter.has(op, Traits::CONSTANT) {
            return Ok(None);
        }
        rewriter.set_actor(Some("fold"));
        let folded = rewriter.attempt(|rewriter| {
            if let Folded::To(replacements) = fold::fold(rewriter, op).ok_or(())? {
                let values = fold::folded_values(rewriter, op, &replacements).ok_or(())?;
                rewriter.replace_op(op, &values);
            }
            Ok::<_, ()>("fold")
        });
        if folded.is_ok() {
            self.worklist.add(rewriter, op);
        }
        Ok(folded.ok())
    }

    fn apply_pattern(&mut self, op: OpId) -> Option<&'static str> {
        let rewriter = &mut *self.rewriter;
        let applied = self.patterns.patterns_for(rewriter.def(op)).iter().find(|pattern| {
            rewriter.focus(op);
            rewriter.set_actor(Some(pattern.name));
            rewriter.attempt(|rewriter| pattern.apply(rewriter, op).ok_or(())).is_ok()
        });
        applied.map(|pattern| pattern.name)
    }

    fn spend_rewrite(&mut self, loc: Loc, actor: &'static str) -> Result {
        self.rewriter.note_rewrite(actor);
        self.rewrites_left = self.rewrites_left.and_then(|left| left.checked_sub(1));
        let flag = match self.rewrites_left {
            None => "--max-rewrites-per-op",
            Some(_) if self.rewriter.op_count() > self.most_ops => "--max-new-ops",
            Some(_) => return Ok(()),
        };
        let error = Diagnostic::error(loc, format!("the patterns do not settle: `{actor}` is still rewriting this op"));
        Err(error.with_code(Limits::EXCEEDED).with_help(format!("if they do settle in the end, raise `{flag}`")))
    }

    fn revisit_what_changed(&mut self) {
        let ir: &Ir = self.rewriter;
        for change in ir.changes(&self.watch) {
            match *change {
                Change::OpInserted(op) => ir.walk_post_order(op, &mut |op| self.worklist.add(ir, op)),
                Change::UseAdded(at) => self.worklist.add(ir, at.op),
                Change::AttrsSet { op, .. }
                | Change::OperandsSet { op, .. }
                | Change::SuccessorsSet { op, .. }
                | Change::OpRenamed { op, .. } => self.worklist.add(ir, op),
                Change::TypeSet { value, .. } => {
                    ir.value_owner(value).into_iter().for_each(|op| self.worklist.add(ir, op))
                }
                Change::UseDropped { at, value, .. } if !ir.contains_op(at.op) => self.worklist.add_definer(ir, value),
                _ => {}
            }
        }
        self.rewriter.catch_up(&mut self.watch);
    }
}
