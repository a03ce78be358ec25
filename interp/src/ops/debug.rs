//! The ops that show a script's state: remarks, `print` and `verify`.

use handhold_ir::attributes::codec::Str;
use handhold_ir::syntax::{Excerpts, PrintOptions};
use handhold_ir::{Diagnostic, Loc, OpId, Severity, ops, verify};

use super::declare::TARGET_ONLY;
use crate::types::{OP_HANDLE, OP_OR_VALUE_HANDLE, PARAM};
use crate::{Interpreter, Outcome, Place, Produced, Step, nothing};

ops! {
    EmitRemarkAt = "transform.debug.emit_remark_at" { at: operand(OP_OR_VALUE_HANDLE), message: attr(Str) }
    [.format(" $at, $message attrs : type($at)").with(&Step::reads(|run, op| EmitRemarkAt(op).run(run)).matcher())]

    EmitParamAsRemark = "transform.debug.emit_param_as_remark" {
        param: operand(PARAM), anchor: optional_operand(OP_HANDLE), message: optional_attr(Str),
    } [.format(" $param{?, $message?} {?at $anchor?} attrs : type($param){?, type($anchor)?}")
        .with(&Step::reads(|run, op| EmitParamAsRemark(op).run(run)).matcher())]

    Print = "transform.print" {
        target: optional_operand(OP_HANDLE), name: optional_attr(Str),
        assume_verified: flag(), use_local_scope: flag(), skip_regions: flag(),
    } [.format("~$target attrs {?: type($target)?}").with(&Step::reads(|run, op| Print(op).run(run)).matcher())]

    Verify = "transform.verify" { target: operand(OP_HANDLE) }
    [.format(TARGET_ONLY).with(&Step::reads_each(verify_payload))]
}

impl EmitRemarkAt {
    fn run(self, run: &mut Interpreter) -> Outcome {
        for entity in run.contents(self.at(run.ir)).clone().entities() {
            let mut remark = Diagnostic::new(Severity::Remark, entity.loc(run.ir), self.message(run.ir));
            if let Some(value) = entity.value() {
                let (role, loc) = (Place::of(run.ir, entity).role(), remark.loc);
                let role = if run.ir.defining_op(value).is_some() {
                    format!("an op {role}")
                } else {
                    format!("a {}", role.replacen(" of ", " in ", 1))
                };
                remark = remark.with_note(loc, format!("value handle points to {role}"));
            }
            run.emit(remark);
        }
        Ok(())
    }
}

impl EmitParamAsRemark {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let values: Vec<String> = run.params(self.param(run.ir)).iter().map(ToString::to_string).collect();
        let message =
            self.message(run.ir).map(|message| format!("{message} ")).unwrap_or_default() + &values.join(", ");
        let anchors: Vec<Loc> = match self.anchor(run.ir) {
            Some(anchor) => run.ops(anchor).iter().map(|&op| run.ir.loc(op)).collect(),
            None => vec![run.loc()],
        };
        anchors.into_iter().for_each(|loc| run.remark(loc, &message));
        Ok(())
    }
}

impl Print {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let (name, target) =
            (self.name(run.ir).map(|name| format!("{name} ")).unwrap_or_default(), self.target(run.ir));
        run.print(&format!("[[[ IR printer: {name}{}]]]\n", if target.is_none() { "top-level " } else { "" }));
        let mut excerpts = std::mem::take(run.extension::<Excerpts>());
        for op in target.map_or_else(|| [run.root()][..].into(), |target| run.ops(target)) {
            let base = run.output.print_options();
            let options = PrintOptions {
                // The custom form of an invalid op may not exist.
                generic: base.generic || (!self.assume_verified(run.ir) && !verify(run.ir, op).is_empty()),
                local_scope: base.local_scope || self.use_local_scope(run.ir),
                skip_regions: base.skip_regions || self.skip_regions(run.ir),
                ..base
            };
            let text = excerpts.print(run.ir, op, &options);
            run.print(&text);
            run.print("\n");
        }
        *run.extension() = excerpts;
        Ok(())
    }
}

fn verify_payload(run: &mut Interpreter, _: OpId, target: OpId) -> Outcome<Produced> {
    let errors = verify(run.ir, target);
    if errors.is_empty() {
        return nothing();
    }
    errors.into_iter().for_each(|error| run.emit(error));
    let mut failure = run.definite("failed to verify payload op").with_note(run.ir.loc(target), "payload op");
    failure.diagnostic_mut().code = Some("invalid-payload");
    Err(failure)
}
