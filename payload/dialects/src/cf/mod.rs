//! The `cf` dialect: branches between blocks.

use handhold_ir::attributes::codec::{DenseI32, Elements, Str};
use handhold_ir::interfaces::OpEffects;
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter};
use handhold_ir::{ANY, Attr, BOOL, BlockId, Dialect, Effects, Ir, OpId, Result, Traits, Type, TypeRule, ValueId};
use handhold_ir::{ops, require};
use smallvec::{SmallVec, smallvec};

use crate::common::verify_types;
use crate::llvm;

pub(crate) static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::new("cf") };

const BRANCH: Traits = Traits::PURE.union(Traits::TERMINATOR);
pub(crate) const BRANCH_FORMAT: &str = " $dest{?($arguments : type($arguments))?} attrs";
pub(crate) const COND_BRANCH_FORMAT: &str = " $condition{? weights($branch_weights)?}, \
    $true_dest{?($true_arguments : type($true_arguments))?}, \
    $false_dest{?($false_arguments : type($false_arguments))?} attrs";

ops! {
    Assert = "cf.assert" { condition: operand(BOOL), message as "msg": attr(Str) }
    [.format(" $condition, $message attrs").with(&OpEffects(|_, _, report| report(Effects::WRITE, None)))]

    Branch = "cf.br" { arguments: operands(ANY), dest: successor() }
    [.traits(BRANCH).format(BRANCH_FORMAT).verify(verify_branch)]

    CondBranch = "cf.cond_br" {
        condition: operand(BOOL), true_arguments: operands(ANY), false_arguments: operands(ANY),
        branch_weights: optional_attr(DenseI32), true_dest: successor(), false_dest: successor(),
    } [.traits(BRANCH).verify(verify_cond_branch).format(COND_BRANCH_FORMAT)]

    Switch = "cf.switch" {
        flag: operand(TypeRule::new("integer", Type::is_int)), default_arguments: operands(ANY),
        case_arguments: operands(ANY), case_values: optional_attr(Elements), case_operand_segments: attr(DenseI32),
        default_dest: successor(), case_dests: successors(),
    } [.traits(BRANCH).verify(verify_switch).with(&Hook { name: "cases", parse: parse_cases, print: print_cases })
        .format(" $flag : type($flag), [@cases($case_values, $case_operand_segments)] attrs")]
}

/// The values that a branch passes to each of its successors, in order. Those of `llvm` have the same fields.
fn successor_arguments(ir: &Ir, op: OpId) -> Option<SmallVec<[&[ValueId]; 2]>> {
    if ir.is::<Switch>(op) || ir.is::<llvm::Switch>(op) {
        let switch = Switch(op);
        let mut rest = switch.case_arguments(ir);
        let cases = switch.case_operand_segments(ir).iter().map(|&size| rest.split_off(..size.try_into().ok()?));
        return [Some(switch.default_arguments(ir))].into_iter().chain(cases).collect();
    }
    if ir.is::<CondBranch>(op) || ir.is::<llvm::CondBranch>(op) {
        return Some(smallvec![CondBranch(op).true_arguments(ir), CondBranch(op).false_arguments(ir)]);
    }
    (ir.is::<Branch>(op) || ir.is::<llvm::Branch>(op)).then(|| smallvec![ir.operands(op)])
}

/// A successor, and the values that it is passed.
pub type Edge = (BlockId, Vec<ValueId>);

/// The edges of one of this dialect's branches. The default of a switch comes first.
pub fn edges(ir: &Ir, op: OpId) -> Option<Vec<Edge>> {
    let passed = successor_arguments(ir, op).filter(|_| ir.def(op).dialect() == "cf")?;
    Some(ir.successors(op).iter().copied().zip(passed.into_iter().map(<[_]>::to_vec)).collect())
}

/// Changes the [`edges`] of a branch in place. The case values of a switch are the caller's to keep right.
pub fn set_edges(ir: &mut Ir, op: OpId, edges: &[Edge]) {
    let ((first, arguments), rest) = (&edges[0], &edges[1..]);
    if ir.is::<Branch>(op) {
        return Branch(op).edit(ir).dest(*first).arguments(arguments).update(ir);
    }
    if ir.is::<CondBranch>(op) {
        let branch = CondBranch(op).edit(ir).true_dest(*first).true_arguments(arguments);
        return branch.false_dest(rest[0].0).false_arguments(&rest[0].1).update(ir);
    }
    let (blocks, sizes): (Vec<BlockId>, Vec<i64>) =
        rest.iter().map(|(block, values)| (*block, values.len() as i64)).unzip();
    let passed: Vec<ValueId> = rest.iter().flat_map(|(_, values)| values).copied().collect();
    let switch = Switch(op).edit(ir).default_dest(*first).default_arguments(arguments);
    switch.case_dests(&blocks).case_arguments(&passed).case_operand_segments(&sizes).update(ir);
}

pub(crate) fn verify_branch(ir: &Ir, op: OpId) -> Result {
    let passed = successor_arguments(ir, op).unwrap_or_default();
    require!(passed.len() == ir.successors(op).len(), ir, op, "needs one list of operands for each successor");
    let mut edges = passed.into_iter().zip(ir.successors(op));
    edges.try_for_each(|(values, &block)| {
        verify_types(ir, op, "branch operands", values, &ir.types(ir.arguments(block)))
    })
}

pub(crate) fn verify_cond_branch(ir: &Ir, op: OpId) -> Result {
    let weights = CondBranch(op).branch_weights(ir).unwrap_or_default();
    require!(matches!(weights.len(), 0 | 2), ir, op, "expects one branch weight for each successor");
    require!(weights != [0, 0], ir, op, "branch weights cannot all be zero");
    verify_branch(ir, op)
}

pub(crate) fn verify_switch(ir: &Ir, op: OpId) -> Result {
    let (switch, flag) = (Switch(op), ir.ty(Switch(op).flag(ir)));
    let found = switch
        .case_values(ir)
        .map_or(Some((flag, 0)), |values| values.as_dense().map(|all| (all.ty().element(), all.len())));
    let cases = switch.case_dests(ir).len();
    require!(found == Some((flag, cases)), ir, op, "needs {cases} case values of type '{flag}'");
    let total: i64 = switch.case_operand_segments(ir).iter().sum();
    require!(
        total == switch.case_arguments(ir).len() as i64,
        ir,
        op,
        "has case operands that do not match their segments"
    );
    verify_branch(ir, op)
}

/// Reads `: ^block(operands)`, and gives the block and how many operands it added to `field`.
fn parse_edge(parser: &mut OpParser, draft: &mut Draft, field: &str) -> Result<(BlockId, i64)> {
    parser.expect(":")?;
    let block = parser.successor()?;
    let typed = parser
        .at("(")
        .then(|| parser.enclosed("(", ")", |parser| parser.typed_operands()))
        .transpose()?
        .unwrap_or_default();
    let count = typed.0.len() as i64;
    draft.add_typed(field, typed);
    Ok((block, count))
}

fn parse_cases(parser: &mut OpParser, draft: &mut Draft) -> Result {
    parser.expect("default")?;
    let (default, _) = parse_edge(parser, draft, "default_arguments")?;
    draft.set_successors("default_dest", &[default]);
    let has_any = parser.eat(",");
    parse_numbered_cases(parser, draft, has_any)
}

pub(crate) fn parse_numbered_cases(parser: &mut OpParser, draft: &mut Draft, has_any: bool) -> Result {
    let flag = draft.types("flag")[0];
    handhold_ir::ensure!(flag.is_int(), draft.loc(), "a switch needs an integer flag, but got '{flag}'");
    let (mut values, mut edges) = (Vec::new(), Vec::new());
    while if values.is_empty() { has_any } else { parser.eat(",") } {
        values.push(Attr::int(parser.integer()?, flag));
        edges.push(parse_edge(parser, draft, "case_arguments")?);
    }
    if !values.is_empty() {
        draft.set_attr("case_values", Attr::dense(Type::vector(&[values.len() as i64], flag), values));
    }
    let (blocks, sizes): (Vec<BlockId>, Vec<i64>) = edges.into_iter().unzip();
    draft.set_attr("case_operand_segments", Attr::int_array(Type::i32(), sizes));
    draft.set_successors("case_dests", &blocks);
    Ok(())
}

fn print_cases(printer: &mut OpPrinter, op: OpId) {
    print_edges(printer, op, Some("default"), |value| value.as_uint().unwrap_or(u64::MAX).to_string());
    if Switch(op).case_values(printer.ir).is_some() {
        printer.newline();
    }
}

/// Writes a line for each case of a switch, and first for the default if that has a label.
pub(crate) fn print_edges(printer: &mut OpPrinter, op: OpId, default: Option<&str>, label: fn(Attr) -> String) {
    let ir = printer.ir;
    let values = Switch(op).case_values(ir).and_then(Attr::as_dense).into_iter().flat_map(|all| all.elements());
    let labels = [default.unwrap_or_default().into()].into_iter().chain(values.map(label));
    let edges = labels.zip(ir.successors(op)).zip(successor_arguments(ir, op).unwrap_or_default());
    printer.indented(|printer| {
        for (index, ((label, &block), passed)) in edges.skip(usize::from(default.is_none())).enumerate() {
            printer.text(if index > 0 { "," } else { "" });
            printer.newline();
            printer.display(format_args!("{label}: "));
            printer.successor(block);
            if !passed.is_empty() {
                printer.list_in("(", [passed], ")", OpPrinter::typed_values);
            }
        }
    });
}
