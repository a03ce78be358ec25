//! The ops that find payload ops with PDL patterns.

mod matcher;

use handhold_dialects::pdl;
use handhold_ir::attributes::codec::SymbolRef;
use handhold_ir::syntax::DefaultDialect;
use handhold_ir::{Ir, OpId, Result, Traits, ops, require};

use super::control::{Alternatives, CONSUMES_AS_ITS_BODY_DOES, Sequence, operands_or_root, verify_possible_top_level};
use super::navigation::FOUND_OPS;
use crate::types::OP_HANDLE;
use crate::{Failure, Interpreter, OnFailure, Outcome, Step};

ops! {
    WithPatterns = "transform.with_pdl_patterns" { root: optional_operand(OP_HANDLE), body: block() }
    [.traits(Traits::NO_TERMINATOR.union(Traits::SYMBOL_TABLE)).format(" {?$root : type($root)?} keyword-attrs $body")
        .with(&DefaultDialect("transform")).verify(|ir, op| WithPatterns(op).verify(ir))
        .with(&CONSUMES_AS_ITS_BODY_DOES)
        .with(&Step::delegates(|run, op| {
            let arguments = operands_or_root(run, op)?;
            run.run_block(WithPatterns(op).body(run.ir), arguments, OnFailure::Propagate).map(drop)
        }))]

    PdlMatch = "transform.pdl_match"
    { root: operand(OP_HANDLE), pattern_name: attr(SymbolRef), matched: result(FOUND_OPS) }
    [.format(" $pattern_name in $root attrs : fn-type(operands, results)")
        .with(&Step::reads(|run, op| PdlMatch(op).run(run)))]
}

impl WithPatterns {
    fn verify(self, ir: &Ir) -> Result {
        verify_possible_top_level(ir, self.0)?;
        let mut scripts = Vec::new();
        for op in ir.children(self.0).filter(|&op| !ir.is::<pdl::Pattern>(op)) {
            if !(ir.is::<Sequence>(op) || ir.is::<Alternatives>(op) || ir.is::<WithPatterns>(op)) {
                let error = ir.op_error(self, "expects only pattern and top-level transform ops in its body");
                return Err(error.with_note(ir.loc(op), "offending op"));
            }
            scripts.push(op);
        }
        if let [first, second, ..] = *scripts {
            let error = ir.op_error(self, "expects only one non-pattern op in its body");
            return Err(error
                .with_note(ir.loc(first), "first non-pattern op")
                .with_note(ir.loc(second), "second non-pattern op"));
        }
        if let Some(outer) = ir.parent_of_kind::<WithPatterns>(self.0) {
            return Err(ir.op_error(self, "cannot be nested").with_note(ir.loc(outer.0), "parent operation"));
        }
        require!(!scripts.is_empty(), ir, self, "expects at least one non-pattern op");
        Ok(())
    }
}

impl PdlMatch {
    /// Looks in the innermost running `with_pdl_patterns`, which may be in a caller.
    fn pattern(self, run: &Interpreter) -> Option<pdl::Pattern> {
        let table = run.frames().iter().rev().find_map(|frame| run.ir.cast::<WithPatterns>(frame.step))?;
        run.ir.cast(run.ir.symbol_in(table.0, *self.pattern_name(run.ir).last()?)?)
    }

    fn run(self, run: &mut Interpreter) -> Outcome {
        let ir: &Ir = run.ir;
        let Some(pattern) = self.pattern(run) else {
            let name = self.pattern_name(ir).last().map_or("", |name| name.as_str());
            return Err(run.definite(format!("could not find pattern '@{name}'")));
        };
        let matcher = matcher::Matcher::new(ir, pattern).map_err(Failure::definite)?;
        let candidates = run.ops(self.root(ir)).into_iter().flat_map(|root| ir.post_order(root));
        let matched: Vec<OpId> = candidates.filter(|&op| matcher.matches(op)).collect();
        run.set(self.matched(run.ir), matched);
        Ok(())
    }
}
