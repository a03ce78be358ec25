//! The ops that leave a choice to an autotuner.

use handhold_ir::attributes::codec::{AnyAttr, IndexAttr, Str};
use handhold_ir::{Blocks, Ir, Result, ops, require};

use super::control::{YIELD, verify_yield};
use crate::types::{ANY_HANDLE, PARAM};
use crate::{Handles, Interpreter, OnFailure, Outcome, Step};

ops! {
    Knob = "transform.tune.knob"
    { name: attr(Str), options: attr(AnyAttr), selected: optional_attr(AnyAttr), result: result(PARAM) }
    [.format("<$name> {?= $selected from?} options = $options attrs -> type($result)")
        .verify(|ir, op| Knob(op).verify(ir)).with(&Step::reads(|run, op| Knob(op).run(run)))]

    Alternatives = "transform.tune.alternatives" {
        name: attr(Str), selected_region_attr: optional_attr(IndexAttr), selected_region_param: optional_operand(PARAM),
        results: results(ANY_HANDLE), alternatives: regions(Blocks::One),
    } [.format("<$name> {?selected_region = {?$selected_region_param?}{?$selected_region_attr?}?} keyword-attrs \
            {?: type($selected_region_param)?} {?-> type($results)?} $alternatives")
        .terminator(YIELD).verify(|ir, op| Alternatives(op).verify(ir))
        .with(&Step::delegates(|run, op| Alternatives(op).run(run)))]
}

impl Knob {
    /// Only a list of options can be checked; what another attribute allows is up to the tuner.
    fn verify(self, ir: &Ir) -> Result {
        let is_an_option =
            self.selected(ir).zip(self.options(ir).as_array()).is_none_or(|(selected, all)| all.contains(&selected));
        require!(
            is_an_option,
            ir,
            self,
            "provided `selected` attribute is not an element of `options` array of attributes"
        );
        Ok(())
    }

    fn run(self, run: &mut Interpreter) -> Outcome {
        let Some(selected) = self.selected(run.ir) else {
            let name = self.name(run.ir);
            return Err(run.definite(format!(
                "non-deterministic choice \"{name}\" is only resolved through providing a `selected` attr"
            )));
        };
        run.set(self.result(run.ir), [selected]);
        Ok(())
    }
}

impl Alternatives {
    fn verify(self, ir: &Ir) -> Result {
        for block in ir.child_blocks(self.0) {
            require!(ir.arguments(block).is_empty(), ir, self, "region should have no arguments");
            verify_yield(ir, self.0, block)?;
        }
        let (count, selected) = (self.alternatives(ir).len() as i64, self.selected_region_attr(ir));
        match selected.filter(|index| !(0..count).contains(index)) {
            Some(index) => Err(ir.op_error(
                self,
                format_args!(
                    "'selected_region' attribute specifies region at index {index} while op has only {count} regions"
                ),
            )),
            None => Ok(()),
        }
    }

    fn run(self, run: &mut Interpreter) -> Outcome {
        let index = match (self.selected_region_param(run.ir), self.selected_region_attr(run.ir)) {
            (Some(param), _) => {
                let index = if let [only] = *run.params(param) { only.as_int() } else { None };
                index.ok_or_else(|| run.definite("param should hold exactly one integer attribute"))?
            }
            (None, Some(index)) => index,
            (None, None) => {
                let name = self.name(run.ir);
                return Err(run.definite(format!(
                    "non-deterministic choice \"{name}\" is only resolved through providing a \
                     `selected_region` attr/param"
                )));
            }
        };
        let count = self.alternatives(run.ir).len();
        let Some(block) = usize::try_from(index).ok().and_then(|index| run.ir.child_blocks(self.0).nth(index)) else {
            return Err(run.definite(format!(
                "'selected_region' attribute/param specifies region at index {index} while op has only {count} regions"
            )));
        };
        let yielded = run.run_block(block, Handles::new(), OnFailure::Propagate)?;
        run.set_results(0, yielded);
        Ok(())
    }
}
