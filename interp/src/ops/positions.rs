//! Lists of positions, as ops that pick operands, results or dimensions write them: `0, -1`, `except(2)` or `all`.
//!
//! Such an op has the fields `raw_position_list` (or `raw_dim_list`), `is_inverted` and `is_all`, and the hook
//! `POSITIONS` over them, in that order.

use handhold_ir::attributes::codec::{AttrCodec, DenseI64};
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter};
use handhold_ir::{Attr, Ir, OpId, Result, require};

use crate::{Interpreter, Outcome};

pub(crate) const POSITIONS: Hook = Hook { name: "positions", parse, print };

pub struct Positions {
    listed: &'static [i64],
    is_inverted: bool,
    is_all: bool,
}

fn parse(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let numbers = |parser: &mut OpParser| parser.list(|parser| parser.array_int(handhold_ir::Type::i64()));
    let listed = if parser.eat("all") {
        draft.set_attr("is_all", Attr::unit());
        Vec::new()
    } else if parser.eat("except") {
        draft.set_attr("is_inverted", Attr::unit());
        parser.enclosed("(", ")", numbers)?
    } else {
        numbers(parser)?
    };
    draft.set_attr(draft.listed[0], Attr::i64_array(&listed));
    Ok(())
}

fn print(printer: &mut OpPrinter, op: OpId) {
    let positions = Positions::of(printer.ir, op);
    let (open, close) = if positions.is_inverted { ("except(", ")") } else { ("", "") };
    printer.text(if positions.is_all { "all" } else { "" });
    printer.list_in(open, positions.listed, close, |printer, &position| printer.int(position));
}

impl Positions {
    pub(crate) fn of(ir: &Ir, op: OpId) -> Positions {
        let listed =
            ["raw_position_list", "raw_dim_list"].into_iter().find_map(|key| DenseI64::decode(ir.attr(op, key)?));
        let is_set = |key: &str| ir.attr(op, key).is_some();
        Positions { listed: listed.unwrap_or_default(), is_inverted: is_set("is_inverted"), is_all: is_set("is_all") }
    }

    pub(crate) fn verify(ir: &Ir, op: OpId) -> Result {
        let Positions { listed, is_inverted, is_all } = Positions::of(ir, op);
        require!(!(is_all && is_inverted), ir, op, "cannot request both 'all' and 'inverted' values in the list");
        require!(!is_all || listed.is_empty(), ir, op, "cannot both request 'all' and specific values in the list");
        require!(
            is_all || !listed.is_empty(),
            ir,
            op,
            "must request specific values in the list if 'all' is not specified"
        );
        require!(listed.windows(2).all(|pair| pair[0] != pair[1]), ir, op, "expected the listed values to be unique");
        Ok(())
    }

    /// The positions that are meant among `count`. A negative one counts from the end.
    pub(crate) fn expand(&self, run: &Interpreter, count: usize) -> Outcome<Vec<usize>> {
        let mut chosen = Vec::new();
        for &raw in self.listed {
            let position = if raw < 0 { raw + count as i64 } else { raw };
            let problem = match usize::try_from(position) {
                Err(_) => format!("position underflow {position} (updated from {raw})"),
                Ok(index) if index >= count => {
                    format!("position overflow {position} (updated from {raw}) for maximum {count}")
                }
                Ok(index) if chosen.contains(&index) => format!("repeated position {position} (updated from {raw})"),
                Ok(index) => {
                    chosen.push(index);
                    continue;
                }
            };
            return Err(run.silenceable(problem));
        }
        Ok(if self.is_inverted || self.is_all {
            (0..count).filter(|index| !chosen.contains(index)).collect()
        } else {
            chosen
        })
    }
}
