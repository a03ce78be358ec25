//! `transform.apply_registered_pass`.

use handhold_ir::attributes::AttrDef;
use handhold_ir::attributes::codec::{Dictionary, Str};
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter};
use handhold_ir::{Attr, Dict, Ir, Name, OpId, Result, Severity, ensure, ops, require};
use handhold_rewrites::passes::{PassCall, PassOptions};

use crate::Origin::Same;
use crate::types::{OP_HANDLE, PARAM};
use crate::{Derives, Failure, Interpreter, Outcome, Produced, Step, produced};

/// Stands in the options for the operand at its index.
pub(super) static PARAM_OPERAND: AttrDef = AttrDef::new(
    "transform.param_operand",
    |parser| {
        parser.enclosed("<", ">", |parser| {
            parser.expect("index").and_then(|()| parser.expect("="))?;
            Ok(vec![parser.attr()?])
        })
    },
    |params, printer| printer.list_in("<index = ", params, ">", |printer, &index| printer.attr(index)),
);

ops! {
    ApplyRegisteredPass = "transform.apply_registered_pass" {
        target: operand(OP_HANDLE.consumed()), pass_name: attr(Str), options: default_attr(Dictionary, Dict::EMPTY),
        dynamic_options: operands(PARAM), result: result(OP_HANDLE),
    } [.format(" $pass_name {?with options = @options($options, $dynamic_options)?} to $target \
            attrs : fn-type(operands, results)")
        .with(&Hook { name: "options", parse: parse_options, print: print_options })
        .verify(|ir, op| ApplyRegisteredPass(op).verify(ir))
        .with(&Step::writes(|run, op| ApplyRegisteredPass(op).run(run)).dropping_lost_ops()).with(&Derives(&[Same(0)]))]
}

fn operand_index(value: Attr) -> Option<i64> {
    value.params_of(&PARAM_OPERAND)?.first()?.as_int()
}

fn parse_value(parser: &mut OpParser, draft: &mut Draft, may_be_list: bool) -> Result<Attr> {
    if may_be_list && parser.at("[") {
        return Ok(Attr::array(parser.list_in("[", "]", |parser| parse_value(parser, draft, false))?));
    }
    if parser.at("%") {
        let index = draft.operand_count("dynamic_options");
        draft.add_operands("dynamic_options", [parser.operand()?]);
        return Ok(Attr::dialect(&PARAM_OPERAND, [Attr::i64(index as i64)]));
    }
    let (loc, value) = (parser.loc(), parser.attr()?);
    let message = "the param_operand attribute is a marker reserved for indicating a value will be passed via params";
    ensure!(value.params_of(&PARAM_OPERAND).is_none(), loc, "{message} and is only used in the generic print format");
    Ok(value)
}

fn parse_options(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let loc = parser.loc();
    let entries: Vec<(Name, Attr)> = parser.list_in("{", "}", |parser| {
        let key = parser.keyword_or_string()?;
        ensure!(parser.eat("="), parser.loc(), "expected '=' after key in key-value pair");
        Ok((key, parse_value(parser, draft, true)?))
    })?;
    let options: Dict = entries.iter().copied().collect();
    ensure!(options.entries().len() == entries.len(), loc, "duplicate keys found in options dictionary");
    draft.set_attr("options", Attr::dict(options));
    Ok(())
}

fn print_value(printer: &mut OpPrinter, op: OpId, value: Attr) {
    let operands = ApplyRegisteredPass(op).dynamic_options(printer.ir);
    match (operand_index(value).and_then(|index| operands.get(index as usize)), value.as_array()) {
        (Some(&operand), _) => printer.value(operand),
        (None, Some(items)) => printer.list_in("[", items, "]", |printer, &item| print_value(printer, op, item)),
        (None, None) => printer.attr(value),
    }
}

fn print_options(printer: &mut OpPrinter, op: OpId) {
    printer.list_in("{", ApplyRegisteredPass(op).options(printer.ir).entries(), "}", |printer, &(key, value)| {
        printer.string(key.as_str());
        printer.text(" = ");
        print_value(printer, op, value);
    });
}

/// The values that `value` lists, however its arrays nest.
fn leaves(value: Attr) -> Vec<Attr> {
    handhold_ir::recurse(|| {
        value.as_array().map_or(vec![value], |items| items.iter().copied().flat_map(leaves).collect())
    })
}

impl ApplyRegisteredPass {
    fn verify(self, ir: &Ir) -> Result {
        let mut is_used = vec![false; self.dynamic_options(ir).len()];
        let count = is_used.len();
        for index in self.options(ir).entries().iter().flat_map(|&(_, value)| leaves(value)).filter_map(operand_index) {
            let Some(used) = usize::try_from(index).ok().and_then(|index| is_used.get_mut(index)) else {
                return Err(ir.op_error(
                    self,
                    format_args!(
                        "dynamic option index {index} is out of bounds for the number of dynamic options: {count}"
                    ),
                ));
            };
            require!(
                !std::mem::replace(used, true),
                ir,
                self,
                "dynamic option index {index} is already used in options"
            );
        }
        require!(
            is_used.iter().all(|&used| used),
            ir,
            self,
            "a param operand does not have a corresponding param_operand attr in the options dict"
        );
        Ok(())
    }

    fn option_text(self, run: &Interpreter, value: Attr) -> String {
        let given = |leaf: Attr| match operand_index(leaf) {
            Some(index) => {
                run.params(self.dynamic_options(run.ir)[index as usize]).into_iter().flat_map(leaves).collect()
            }
            None => vec![leaf],
        };
        let text = |leaf: Attr| match leaf.as_str() {
            Some(text) => text.to_owned(),
            None => handhold_ir::syntax::Printer::render(|printer| printer.attr_without_type(leaf)),
        };
        leaves(value).into_iter().flat_map(given).map(text).collect::<Vec<_>>().join(",")
    }

    fn run(self, run: &mut Interpreter) -> Outcome {
        let options =
            self.options(run.ir).entries().iter().map(|&(key, value)| (key.to_string(), self.option_text(run, value)));
        let call = PassCall { name: self.pass_name(run.ir).to_owned(), options: PassOptions(options.collect()) };
        call.resolve(run.ir.registry(), run.loc()).map_err(|mut error| {
            if error.severity != Severity::Unsupported {
                error.message =
                    format!("failed to add pass or pass pipeline to pipeline: {}: {}", call.name, error.message);
            }
            Failure::definite(error)
        })?;
        run.each_apart(self.target(run.ir), |run, target| apply_pass(run, &call, target))
    }
}

fn apply_pass(run: &mut Interpreter, call: &PassCall, target: OpId) -> Outcome<Produced> {
    run.keep_apart_from_script(target)?;
    let limits = run.limits;
    call.run(run.ir, target, &limits)
        .map(|()| produced![target])
        .map_err(|error| run.report_and_refuse(error, target, "pass pipeline failed"))
}
