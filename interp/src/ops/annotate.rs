//! The op that puts an attribute on payload ops.

use handhold_ir::attributes::codec::Str;
use handhold_ir::{Attr, Traits, ops};

use crate::types::{OP_HANDLE, PARAM};
use crate::{Entity, Failure, Interpreter, Outcome, Step};

ops! {
    Annotate = "transform.annotate" { target: operand(OP_HANDLE), name: attr(Str), param: optional_operand(PARAM) }
    [.format(" $target $name attrs {?= $param?} : type($target){?, type($param)?}")
        .with(&Step::writes(|run, op| Annotate(op).run(run)))]
}

impl Annotate {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let (targets, name) = (run.ops(self.target(run.ir)), handhold_ir::Name::new(self.name(run.ir)));
        if name.is_empty() {
            return Err(run.definite("expected a name for the annotation"));
        }
        let values: Vec<Attr> = match self.param(run.ir) {
            Some(param) => run.contents(param).entities().filter_map(Entity::param).collect(),
            None => vec![Attr::unit()],
        };
        if values.len() != 1 && values.len() != targets.len() {
            let (params, ops) = (values.len(), targets.len());
            return Err(
                run.silenceable(format!("parameter and target have different payload lengths ({params} vs {ops})"))
            );
        }
        for (&target, &value) in targets.iter().zip(values.iter().cycle()) {
            // Typed views rely on an op's own attributes, so those must stay well-formed even under basic checks.
            run.rewriter()
                .attempt(|ir| {
                    ir.set_attr(target, name, value);
                    let is_checked = ir.def(target).is_inherent(&name) || ir.has(target, Traits::SYMBOL_TABLE);
                    if is_checked { handhold_ir::verify_ops(ir, &[target]) } else { Ok(()) }
                })
                .map_err(|error| Failure::definite(error.with_story(run.loc(), "this step would have made it so")))?;
        }
        Ok(())
    }
}
