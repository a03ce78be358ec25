//! Syntax and checks that the loops and conditionals of `scf` and `affine` share.

use handhold_ir::syntax::{Argument, Draft, Hook, OpParser, OpPrinter, Operand, RegionStyle};
use handhold_ir::{Ir, OpId, Result, Type, ValueId, ensure, require};

/// Reads `keyword(%a = %x, …) -> types`, if it is next, into the fields `inits` and `results`. Gives the arguments.
pub(crate) fn parse_carried(parser: &mut OpParser, draft: &mut Draft, keyword: &str) -> Result<Vec<Argument>> {
    if !parser.eat(keyword) {
        return Ok(Vec::new());
    }
    let (names, inits) = parser.assignments()?;
    parser.expect("->")?;
    let types = parser.result_types()?;
    ensure!(types.len() == inits.len(), draft.loc(), "mismatch in number of loop-carried values and defined values");
    draft.add_operands("inits", inits);
    draft.add_types("inits", types.iter().copied());
    draft.add_types("results", types.iter().copied());
    Ok(names.into_iter().zip(types).map(|(name, ty)| Argument::new(name, ty)).collect())
}

pub(crate) fn print_carried(printer: &mut OpPrinter, op: OpId, keyword: &str) {
    let ir = printer.ir;
    if !ir.results(op).is_empty() {
        printer.text(" ");
        printer.text(keyword);
        printer.assignments(ir.loop_arguments(op).1, ir.field_values(op, "inits"));
        print_result_list(printer, op);
    }
}

/// Writes ` -> (types)`, in parentheses even if there is one, unless there are none.
pub(crate) fn print_result_list(printer: &mut OpPrinter, op: OpId) {
    let results = printer.ir.results(op);
    if !results.is_empty() {
        printer.text(" -> (");
        printer.value_types(results);
        printer.text(")");
    }
}

pub(crate) fn index_arguments(names: Vec<Operand>) -> Vec<Argument> {
    names.into_iter().map(|name| Argument::new(name, Type::index())).collect()
}

/// Reads the region of `field`, whose terminator may be left out.
pub(crate) fn parse_body(parser: &mut OpParser, draft: &mut Draft, field: &str, arguments: &[Argument]) -> Result {
    let region = parser.region(arguments)?;
    parser.ensure_terminator(region, draft)?;
    draft.add_region(field, region);
    Ok(())
}

/// Writes a region whose arguments are named already. Its terminator is left out if the op has no results.
pub(crate) fn print_body(printer: &mut OpPrinter, op: OpId, region: usize) {
    let terminator = !printer.ir.results(op).is_empty();
    printer.text(" ");
    printer.region(printer.ir.regions(op)[region], RegionStyle { entry_arguments: false, terminator });
}

/// `-> (types) { … } else { … }`
pub(crate) const BRANCHES: Hook = Hook {
    name: "branches",
    parse: |parser, draft| {
        draft.add_types("results", parser.optional_arrow_types()?);
        parse_body(parser, draft, "then_block", &[])?;
        parser.after("else", |parser| parse_body(parser, draft, "else_region", &[])).map(drop)
    },
    print: |printer, op| {
        let ir = printer.ir;
        match ir.results(op) {
            results if ir.is::<crate::affine::If>(op) => printer.optional_arrow_types(ir.types(results)),
            _ => print_result_list(printer, op),
        }
        print_body(printer, op, 0);
        if !ir.blocks(ir.regions(op)[1]).is_empty() {
            printer.text(" else");
            print_body(printer, op, 1);
        }
    },
};

/// Checks that the values `from` can become the values `to` when control passes along `edge`.
pub(crate) fn verify_edge(ir: &Ir, op: OpId, edge: &str, from: &[ValueId], to: &[ValueId]) -> Result {
    let (given, needed) = (from.len(), to.len());
    require!(given == needed, ir, op, "passes {given} values {edge}, but {needed} are needed");
    for (index, (&from, &to)) in from.iter().zip(to).enumerate() {
        let (given, needed) = (ir.ty(from), ir.ty(to));
        require!(given == needed, ir, op, "passes type '{given}' as value #{index} {edge}, but '{needed}' is needed");
    }
    Ok(())
}

/// Checks that the body of a loop which carries nothing takes `rank` indices.
pub(crate) fn verify_induction_vars(ir: &Ir, op: OpId, rank: usize) -> Result {
    let variables = ir.types(ir.arguments(ir.body(op)));
    let fits = variables.len() == rank && variables.iter().all(|ty| ty.is_index());
    require!(fits, ir, op, "expects {rank} induction variables of index type");
    Ok(())
}

/// Checks that a loop's inits, block arguments and results agree, after `induction` arguments of type `ty`.
pub(crate) fn verify_carried(ir: &Ir, op: OpId, induction: usize, ty: Type) -> Result {
    let ((variables, carried), inits) = (ir.loop_arguments(op), &ir.operands(op)[ir.loop_inits(op)]);
    let fits = variables.len() == induction && variables.iter().all(|&variable| ir.ty(variable) == ty);
    require!(
        fits,
        ir,
        op,
        "expected its body to take {induction} induction variables of type '{ty}', then one argument for each init"
    );
    verify_edge(ir, op, "from its inits to its body", inits, carried)?;
    verify_edge(ir, op, "from its inits to its results", inits, ir.results(op))
}

pub(crate) fn verify_no_region_arguments(ir: &Ir, op: OpId) -> Result {
    let takes_some = |&region: &_| ir.entry_block(region).is_some_and(|block| !ir.arguments(block).is_empty());
    match ir.regions(op).iter().position(takes_some) {
        Some(number) => Err(ir.op_error(op, format_args!("region #{number} should have no arguments"))),
        None => Ok(()),
    }
}

/// Checks the regions of a conditional.
pub(crate) fn verify_branches(ir: &Ir, op: OpId) -> Result {
    let has_else = !ir.blocks(ir.regions(op)[1]).is_empty();
    require!(has_else || ir.results(op).is_empty(), ir, op, "must have an else block if defining values");
    verify_no_region_arguments(ir, op)
}
