//! The ops that make, cast, split, join and count handles.

use std::hash::Hash;

use handhold_ir::attributes::codec::{AnyAttr, Bool, I64};
use handhold_ir::{Attr, Ir, Result, ops, require};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::declare::same_kind;
use crate::types::{ANY_HANDLE, OP_HANDLE, PARAM, check_entity};
use crate::{Contents, Failure, Interpreter, Outcome, Step, produced};

ops! {
    Cast = "transform.cast" { input: operand(OP_HANDLE), output: result(OP_HANDLE.allocated()) }
    [.format(" $input attrs : type($input) to type($output)").with(&Step::reads_each(|run, op, target| {
        let ty = run.ir.ty(Cast(op).output(run.ir));
        check_entity(run.ir, ty, target.into(), run.loc()).map_err(Failure::definite)?;
        Ok(produced![target])
    }))]

    MergeHandles = "transform.merge_handles" {
        handles: operands(ANY_HANDLE.same_as("result")), deduplicate: flag(), result: result(ANY_HANDLE.allocated()),
    } [.format(" {?deduplicate$deduplicate?} $handles attrs : type($result)")
        .with(&Step::reads(|run, op| MergeHandles(op).run(run)).matcher()).verify(|ir, op| {
            require!(!ir.operands(op).is_empty(), ir, op, "expected 1 or more operands, but found 0");
            Ok(())
        })]

    SplitHandle = "transform.split_handle" {
        handle: operand(ANY_HANDLE), pass_through_empty_handle: default_attr(Bool, true),
        fail_on_payload_too_small: default_attr(Bool, true), overflow_result: optional_attr(I64),
        results: results(ANY_HANDLE),
    } [.format(" $handle attrs : fn-type(operands, results)").verify(|ir, op| SplitHandle(op).verify(ir))
        .with(&Step::reads(|run, op| SplitHandle(op).run(run)))]

    Replicate = "transform.replicate" {
        pattern: operand(OP_HANDLE), handles: operands(ANY_HANDLE), replicated: results(ANY_HANDLE.same_as("handles")),
    } [.format(" num($pattern) $handles attrs : type($pattern), type($handles)")
        .with(&Step::reads(|run, op| Replicate(op).run(run)))]

    NumAssociations = "transform.num_associations" { handle: operand(ANY_HANDLE), num: result(PARAM.allocated()) }
    [.format(" $handle attrs : fn-type(operands, results)")
        .verify(|ir, op| check_entity(ir, ir.ty(NumAssociations(op).num(ir)), Attr::i64(0).into(), ir.loc(op)))
        .with(&Step::reads(|run, op| {
            let count = run.contents(NumAssociations(op).handle(run.ir)).len();
            run.set(NumAssociations(op).num(run.ir), [Attr::i64(count as i64)]);
            Ok(())
        }).matcher())]

    ParamConstant = "transform.param.constant" { value: attr(AnyAttr), param: result(PARAM.allocated()) }
    [.format(" $value attrs -> type($param)").with(&Step::reads(|run, op| {
        run.set(ParamConstant(op).param(run.ir), [ParamConstant(op).value(run.ir)]);
        Ok(())
    }).matcher())]
}

/// The first of each, in order.
pub(crate) fn distinct<T: Hash + Eq>(items: impl IntoIterator<Item = T>) -> IndexSet<T, FxBuildHasher> {
    items.into_iter().collect()
}

impl MergeHandles {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let handles = self.handles(run.ir);
        run.reserve_entries(handles.iter().map(|&handle| run.contents(handle).len()).sum())?;
        let all = handles.iter().flat_map(|&handle| run.contents(handle).entities());
        let merged: Contents =
            if self.deduplicate(run.ir) { distinct(all).into_iter().collect() } else { all.collect() };
        run.set_results(0, [merged]);
        Ok(())
    }
}

impl SplitHandle {
    fn verify(self, ir: &Ir) -> Result {
        let (results, ty) = (self.results(ir), ir.ty(self.handle(ir)));
        let is_in_range = self.overflow_result(ir).is_none_or(|index| (0..results.len() as i64).contains(&index));
        require!(is_in_range, ir, self, "overflow_result is not a valid result index");
        let are_alike = results.iter().all(|&result| same_kind(ir.ty(result), ty));
        require!(
            are_alike,
            ir,
            self,
            "expects result types to implement the same transform interface as the operand type"
        );
        Ok(())
    }

    fn run(self, run: &mut Interpreter) -> Outcome {
        let ir: &Ir = run.ir;
        let (handle, overflow) = (self.handle(ir), self.overflow_result(ir));
        let (found, expected) = (run.contents(handle).len(), self.results(ir).len());
        let may_be_short = !self.fail_on_payload_too_small(ir) || (found == 0 && self.pass_through_empty_handle(ir));
        if (found > expected && overflow.is_none()) || (found < expected && !may_be_short) {
            let name = crate::handle_name(ir, handle);
            return Err(run.silenceable(format!(
                "{name} expected to contain {expected} payloads but it contains {found} payloads"
            )));
        }
        let mut parts = vec![Contents::default(); expected];
        for (index, entity) in run.contents(handle).entities().enumerate() {
            let part = if index < expected { index } else { overflow.unwrap_or_default() as usize };
            parts[part].append(Contents::from_iter([entity]));
        }
        run.set_results(0, parts);
        Ok(())
    }
}

impl Replicate {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let (times, handles) = (run.contents(self.pattern(run.ir)).len(), run.arguments(self.handles(run.ir)));
        run.reserve_entries(handles.iter().map(Contents::len).sum::<usize>().saturating_mul(times))?;
        let repeat = |handle: &Contents| std::iter::repeat_n(handle.entities(), times).flatten().collect::<Contents>();
        run.set_results(0, handles.iter().map(repeat));
        Ok(())
    }
}
