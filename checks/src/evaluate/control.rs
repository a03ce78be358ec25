//! Blocks and calls, and the ops of `cf` and `scf`.

use handhold_dialects::{cf, func, scf, tensor};
use handhold_ir::{BlockId, OpId, RegistryBuilder, Traits, ValueId};

use super::data::Datum;
use super::scalars::{int, unsigned};
use super::{Eval, Machine, fault, unsupported};

const DEEPEST_CALLS: usize = 100;

pub(super) fn register(builder: &mut RegistryBuilder) {
    evaluate!(builder, |machine, ir, op| {
        func::Call => match ir.resolve_symbol(op.0, &[op.callee(ir)]) {
            Some(callee) => machine.call(callee, machine.all(op.arguments(ir))?)?,
            None => machine.unknown(op)?,
        },
        cf::Assert => if machine.int(op.condition(ir))? == 0 {
            return fault("an assertion fails");
        },
        scf::ExecuteRegion => machine.run_branch(ir.entry_block(op.body(ir)))?,
        scf::If => {
            let holds = machine.int(op.condition(ir))? != 0;
            machine.run_branch(if holds { Some(op.then_block(ir)) } else { op.else_block(ir) })?
        },
        scf::For => {
            let read = |bound| {
                let signed = machine.int(bound)?;
                Ok(if op.unsigned(ir) { unsigned(signed, ir.ty(bound)) as i64 } else { signed })
            };
            let [lower, upper, step] = op.bounds(ir).map(read);
            machine.counted_loop(op.body(ir), [lower?, upper?, step?], op.inits(ir))?
        },
        scf::While => machine.while_loop(op)?,
        scf::Forall => machine.forall(op)?,
        scf::Parallel => machine.parallel(op)?,
    });
}

impl Machine<'_> {
    /// Runs all but the terminator, and returns that.
    fn enter(&mut self, block: BlockId, arguments: Vec<Datum>) -> Eval<OpId> {
        let ir = self.ir;
        self.spend(1)?;
        self.values.extend(ir.arguments(block).iter().copied().zip(arguments));
        ir.ops_before_terminator(block).try_for_each(|op| self.execute(op))?;
        ir.last_op(block).map_or_else(|| unsupported("it has an empty block"), Ok)
    }

    /// Runs from `block` on, through any branches, and gives what is yielded in the end.
    pub(super) fn run(&mut self, mut block: BlockId, mut arguments: Vec<Datum>) -> Eval<Vec<Datum>> {
        let ir = self.ir;
        loop {
            let terminator = self.enter(block, arguments)?;
            let (next, passed) = match (ir.cast::<cf::CondBranch>(terminator), ir.successors(terminator)) {
                (Some(branch), _) if self.int(branch.condition(ir))? != 0 => {
                    (branch.true_dest(ir), branch.true_arguments(ir))
                }
                (Some(branch), _) => (branch.false_dest(ir), branch.false_arguments(ir)),
                (None, &[next]) if ir.is::<cf::Branch>(terminator) => (next, ir.operands(terminator)),
                (None, []) if ir.has(terminator, Traits::TERMINATOR) => return self.all(ir.operands(terminator)),
                _ => return self.unknown(terminator),
            };
            (block, arguments) = (next, self.all(passed)?);
        }
    }

    pub(super) fn call(&mut self, function: OpId, arguments: Vec<Datum>) -> Eval<Vec<Datum>> {
        let Some(entry) = self.ir.child_blocks(function).next() else {
            return unsupported("it calls a function that has no body");
        };
        if self.depth == DEEPEST_CALLS {
            return unsupported("its calls nest too deeply");
        }
        let callers = std::mem::take(&mut self.values);
        self.depth += 1;
        let results = self.run(entry, arguments)?;
        (self.values, self.depth) = (callers, self.depth - 1);
        Ok(results)
    }

    /// Runs the branch of a conditional, which may have none for the case at hand.
    pub(super) fn run_branch(&mut self, block: Option<BlockId>) -> Eval<Vec<Datum>> {
        block.map_or(Ok(Vec::new()), |block| self.run(block, Vec::new()))
    }

    /// `bounds` are the lower bound, the upper bound and the step.
    pub(super) fn counted_loop(&mut self, body: BlockId, bounds: [i64; 3], inits: &[ValueId]) -> Eval<Vec<Datum>> {
        let (mut carried, ty) = (self.all(inits)?, self.ir.ty(self.ir.arguments(body)[0]));
        for point in self.grid(bounds.map(|bound| vec![bound]))? {
            carried.insert(0, int(point[0], ty).into());
            carried = self.run(body, carried)?;
        }
        Ok(carried)
    }

    /// The induction variables of each iteration.
    fn grid(&mut self, [lower, upper, step]: [Vec<i64>; 3]) -> Eval<impl Iterator<Item = Vec<i64>> + use<>> {
        if step.iter().any(|&step| step <= 0) {
            return fault("a loop's step is not positive");
        }
        let trips =
            |dim: usize| (upper[dim].saturating_sub(lower[dim]).max(0) as u64).div_ceil(step[dim] as u64) as i64;
        let points = self.points(&(0..step.len()).map(trips).collect::<Vec<_>>())?;
        Ok(points.map(move |point| (0..point.len()).map(|dim| lower[dim] + point[dim] * step[dim]).collect()))
    }

    fn while_loop(&mut self, op: scf::While) -> Eval<Vec<Datum>> {
        let mut carried = self.all(op.inits(self.ir))?;
        loop {
            let mut passed = self.run(op.before(self.ir), carried)?;
            if passed.remove(0).scalar()?.int()? == 0 {
                return Ok(passed);
            }
            carried = self.run(op.after(self.ir), passed)?;
        }
    }

    /// Only one that reduces nothing.
    fn parallel(&mut self, op: scf::Parallel) -> Eval<()> {
        let ir = self.ir;
        if !op.results(ir).is_empty() {
            return self.unknown(op);
        }
        self.grid([self.ints(op.lower(ir))?, self.ints(op.upper(ir))?, self.ints(op.step(ir))?])?
            .try_for_each(|point| self.run(op.body(ir), point.into_iter().map(Datum::from).collect()).map(drop))
    }

    /// Each iteration sees the shared tensors as they were at the start.
    fn forall(&mut self, op: scf::Forall) -> Eval<Vec<Datum>> {
        let ir = self.ir;
        let (inits, [lower, upper, step]) = (self.all(op.inits(ir))?, op.bounds(ir).map(|list| self.indices(&list)));
        let mut results = inits.clone();
        for point in self.grid([lower?, upper?, step?])? {
            let arguments = point.into_iter().map(Datum::from).chain(inits.iter().cloned()).collect();
            for update in ir.children(self.enter(op.body(ir), arguments)?) {
                let Some(insertion) = ir.cast::<tensor::ParallelInsertSlice>(update) else {
                    return self.unknown(update);
                };
                let shared = op.shared_outs(ir).iter().position(|&shared| shared == insertion.dest(ir));
                let Some(shared) = shared else { return self.unknown(update) };
                self.insert_slice(update, insertion.source(ir), &mut results[shared])?;
            }
        }
        Ok(results)
    }
}
