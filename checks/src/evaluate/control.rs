//! Blocks, calls, branches and loops, and the index arithmetic of `affine`.

use handhold_dialects::{affine, cf, func, scf};
use handhold_ir::affine::AffineMap;
use handhold_ir::{BlockId, OpId, Traits, ValueId};

use super::data::{Datum, dot, unflatten};
use super::{Eval, Machine, fault, unsupported};

const DEEPEST_CALLS: usize = 100;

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

    pub(super) fn map(&self, map: AffineMap, inputs: &[i64]) -> Eval<Vec<i64>> {
        map.evaluate(inputs).map_or_else(|| fault("an affine map overflows or divides by zero"), Ok)
    }

    fn extremum(&self, map: AffineMap, operands: &[ValueId], pick: fn(i64, i64) -> i64) -> Eval<i64> {
        Ok(self.map(map, &self.ints(operands)?)?.into_iter().reduce(pick).unwrap_or(0))
    }

    pub(super) fn control(&mut self, op: OpId) -> Eval<Vec<Datum>> {
        let (ir, operands) = (self.ir, self.ir.operands(op));
        let region = |machine: &mut Self, position: usize| {
            ir.entry_block(ir.regions(op)[position]).map_or(Ok(Vec::new()), |block| machine.run(block, Vec::new()))
        };
        match ir.name(op) {
            "func.call" => match ir.resolve_symbol(op, &[func::Call(op).callee(ir)]) {
                Some(callee) => self.call(callee, self.all(operands)?),
                None => self.unknown(op),
            },
            "scf.execute_region" => region(self, 0),
            "scf.if" => region(self, usize::from(self.int(operands[0])? == 0)),
            "affine.if" => {
                let set = affine::If(op).condition(ir);
                let mut constraints =
                    self.map(set.constraints, &self.ints(operands)?)?.into_iter().zip(&set.equalities);
                region(
                    self,
                    usize::from(!constraints.all(|(value, &is_equality)| value == 0 || (value > 0 && !is_equality))),
                )
            }
            "scf.for" => {
                let bounds = self.ints(&scf::For(op).bounds(ir))?;
                self.counted_loop(op, bounds[0], bounds[1], bounds[2])
            }
            "affine.for" => {
                let op = affine::For(op);
                let lower = self.extremum(op.lower_map(ir), op.lower(ir), i64::max)?;
                self.counted_loop(op.0, lower, self.extremum(op.upper_map(ir), op.upper(ir), i64::min)?, op.step(ir))
            }
            "scf.while" => self.while_loop(scf::While(op)),
            "scf.forall" => self.forall(scf::Forall(op)),
            "scf.parallel" if ir.results(op).is_empty() => {
                let [lower, upper, step] =
                    ["lower", "upper", "step"].map(|field| self.ints(ir.field_values(op, field)));
                self.grid([lower?, upper?, step?])?
                    .try_for_each(|point| self.run(scf::Parallel(op).body(ir), point).map(drop))?;
                Ok(Vec::new())
            }
            "affine.apply" | "affine.min" => {
                Ok(vec![self.extremum(affine::Apply(op).map(ir), operands, i64::min)?.into()])
            }
            "affine.max" => Ok(vec![self.extremum(affine::Max(op).map(ir), operands, i64::max)?.into()]),
            "affine.load" | "affine.store" => {
                self.access(op, &self.map(affine::access_map(ir, op), &self.ints(ir.field_values(op, "indices"))?)?)
            }
            "affine.delinearize_index" => {
                let (inner, flat) = (self.inner_basis(op, ir.results(op).len())?, self.int(operands[0])?);
                let outermost = flat.div_euclid(inner.iter().fold(1i64, |product, &size| product.saturating_mul(size)));
                Ok(std::iter::once(outermost).chain(unflatten(flat, &inner)).map(Datum::from).collect())
            }
            "affine.linearize_index" => {
                let index = self.ints(ir.field_values(op, "multi_index"))?;
                let strides =
                    handhold_ir::Type::row_major_strides(&[&[1], &self.inner_basis(op, index.len())?[..]].concat());
                Ok(vec![dot(&index, &strides).into()])
            }
            _ => self.unknown(op),
        }
    }

    /// The basis without the outermost size, which an op may leave out.
    fn inner_basis(&self, op: OpId, rank: usize) -> Eval<Vec<i64>> {
        let mut basis = self.indices(&affine::basis(self.ir, op))?;
        if basis.iter().any(|&size| size <= 0) {
            return fault("a basis is not positive");
        }
        Ok(basis.split_off((basis.len() + 1).saturating_sub(rank).min(basis.len())))
    }

    fn counted_loop(&mut self, op: OpId, lower: i64, upper: i64, step: i64) -> Eval<Vec<Datum>> {
        let mut carried = self.all(&self.ir.operands(op)[self.ir.loop_inits(op)])?;
        for mut arguments in self.grid([vec![lower], vec![upper], vec![step]])? {
            arguments.append(&mut carried);
            carried = self.run(self.ir.body(op), arguments)?;
        }
        Ok(carried)
    }

    /// The induction variables of each iteration.
    fn grid(&mut self, [lower, upper, step]: [Vec<i64>; 3]) -> Eval<impl Iterator<Item = Vec<Datum>> + use<>> {
        if step.iter().any(|&step| step <= 0) {
            return fault("a loop's step is not positive");
        }
        let trips =
            |dim: usize| (upper[dim].saturating_sub(lower[dim]).max(0) as u64).div_ceil(step[dim] as u64) as i64;
        let points = self.points(&(0..step.len()).map(trips).collect::<Vec<_>>())?;
        Ok(points.map(move |point| (0..point.len()).map(|dim| (lower[dim] + point[dim] * step[dim]).into()).collect()))
    }

    fn while_loop(&mut self, op: scf::While) -> Eval<Vec<Datum>> {
        let mut carried = self.all(self.ir.operands(op.0))?;
        loop {
            let mut passed = self.run(op.before(self.ir), carried)?;
            if passed.remove(0).scalar()?.int()? == 0 {
                return Ok(passed);
            }
            carried = self.run(op.after(self.ir), passed)?;
        }
    }

    /// Each iteration sees the shared tensors as they were at the start.
    fn forall(&mut self, op: scf::Forall) -> Eval<Vec<Datum>> {
        let ir = self.ir;
        let (inits, [lower, upper, step]) = (self.all(op.inits(ir))?, op.bounds(ir).map(|list| self.indices(&list)));
        let mut results = inits.clone();
        for point in self.grid([lower?, upper?, step?])? {
            let terminator = self.enter(op.body(ir), [point, inits.clone()].concat())?;
            for insertion in ir.children(terminator) {
                let shared =
                    op.shared_outs(ir).iter().position(|&shared| ir.field_values(insertion, "dest") == [shared]);
                let Some(shared) = shared else { return self.unknown(insertion) };
                self.insert_slice(insertion, &mut results[shared])?;
            }
        }
        Ok(results)
    }
}
