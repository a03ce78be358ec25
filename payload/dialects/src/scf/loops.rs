//! Sequential loops.

use handhold_ir::interfaces::{LoopLike, Speculation};
use handhold_ir::syntax::{Argument, Draft, Hook, OpParser, OpPrinter, RegionStyle};
use handhold_ir::{ANY, BOOL, Ir, OpId, Result, Rewriter, Traits, Type, ValueId, ensure, ops};

use super::branches::{Yield, verify_yields};
use crate::common::loops::{parse_body, parse_carried, print_body, print_carried, verify_carried, verify_edge};
use crate::common::rules::SIGNLESS_OR_INDEX;
use crate::common::yielded;

ops! {
    For = "scf.for" {
        lower: operand(SIGNLESS_OR_INDEX),
        upper: operand(SIGNLESS_OR_INDEX.same_as("lower")),
        step: operand(SIGNLESS_OR_INDEX.same_as("lower")),
        inits: operands(ANY),
        unsigned as "unsignedCmp": flag(),
        results: results(ANY),
        body: block(),
    } [.traits(Traits::RECURSIVE_EFFECTS.union(Traits::ALLOCATION_SCOPE)).terminator("scf.yield")
        .format(" {?unsigned$unsigned?} @loop attrs").with(&Hook { name: "loop", parse: parse_for, print: print_for })
        .with(&LoopLike { inits: "inits" }).with(&Speculation(|ir, op| ir.constant_int(For(op).step(ir)) == Some(1)))
        .verify(|ir, op| verify_carried(ir, op, 1, ir.ty(For(op).lower(ir))))
        .verify_regions(verify_yields).traits(Traits::ANY_BODY)]

    While = "scf.while" { inits: operands(ANY), results: results(ANY), before: block(), after: block() }
    [.traits(Traits::RECURSIVE_EFFECTS).format("@loop keyword-attrs")
        .with(&Hook { name: "loop", parse: parse_while, print: print_while }).with(&LoopLike { inits: "inits" })
        .verify(|ir, op| While(op).verify(ir))]

    Condition = "scf.condition" { condition: operand(BOOL), values: operands(ANY) }
    [.traits(Traits::PURE.union(Traits::TERMINATOR)).parents(&["scf.while"])
        .format("($condition) attrs {?$values : type($values)?}")]
}

impl For {
    /// A loop whose body has its arguments and nothing else yet.
    pub fn new(rewriter: &mut Rewriter, [lower, upper, step]: [ValueId; 3], inits: &[ValueId]) -> For {
        let mut types = rewriter.types(inits);
        let new = For::build().lower(lower).upper(upper).step(step).inits(inits).results(&types).create(rewriter);
        types.insert(0, rewriter.ty(lower));
        rewriter.add_block(rewriter.regions(new.0)[0], &types);
        new
    }

    /// The lower bound, the upper bound and the step.
    pub fn bounds(self, ir: &Ir) -> [ValueId; 3] {
        [self.lower(ir), self.upper(ir), self.step(ir)]
    }

    pub fn induction_var(self, ir: &Ir) -> ValueId {
        ir.arguments(self.body(ir))[0]
    }

    pub fn iter_args(self, ir: &Ir) -> &[ValueId] {
        &ir.arguments(self.body(ir))[1..]
    }

    pub fn yielded(self, ir: &Ir) -> &[ValueId] {
        yielded(ir, self.body(ir))
    }

    /// The loop whose induction variable `value` is.
    pub fn of_induction_var(ir: &Ir, value: ValueId) -> Option<For> {
        ir.cast::<For>(ir.value_owner(value)?).filter(|found| found.induction_var(ir) == value)
    }

    /// How often the body runs, if the bounds are constant or equal.
    pub fn trip_count(self, ir: &Ir) -> Option<u64> {
        if self.lower(ir) == self.upper(ir) {
            return Some(0);
        }
        let read = |value| match self.unsigned(ir) {
            true => ir.constant(value)?.as_uint().map(i128::from),
            false => ir.constant_int(value).map(i128::from),
        };
        let span = read(self.upper(ir))? - read(self.lower(ir))?;
        if span <= 0 {
            return Some(0);
        }
        let step = read(self.step(ir)).filter(|&step| step > 0)?;
        ((span + step - 1) / step).try_into().ok()
    }
}

fn parse_for(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let variable = parser.value_name()?;
    for (token, field) in [("=", "lower"), ("to", "upper"), ("step", "step")] {
        parser.expect(token)?;
        draft.add_operands(field, [parser.operand()?]);
    }
    let mut arguments = parse_carried(parser, draft, "iter_args")?;
    let ty = if parser.at(":") { parser.colon_type()? } else { Type::index() };
    draft.add_types("lower", [ty]);
    arguments.insert(0, Argument::new(variable, ty));
    parse_body(parser, draft, "body", &arguments)
}

fn print_for(printer: &mut OpPrinter, op: OpId) {
    let ir = printer.ir;
    let variable = For(op).induction_var(ir);
    printer.value(variable);
    for (token, bound) in [" = ", " to ", " step "].into_iter().zip(For(op).bounds(ir)) {
        printer.text(token);
        printer.value(bound);
    }
    print_carried(printer, op, "iter_args");
    if !ir.ty(variable).is_index() {
        printer.text("  : ");
        printer.ty(ir.ty(variable));
    }
    print_body(printer, op, 0);
}

impl While {
    fn verify(self, ir: &Ir) -> Result {
        let (op, before, after) = (self.0, self.before(ir), self.after(ir));
        let Some(condition) = ir.last_op(before).and_then(|last| ir.cast::<Condition>(last)) else {
            return Err(ir.op_error(op, "expects the 'before' region to terminate with 'scf.condition'"));
        };
        let Some(end) = ir.last_op(after).and_then(|last| ir.cast::<Yield>(last)) else {
            return Err(ir.op_error(op, "expects the 'after' region to terminate with 'scf.yield'"));
        };
        verify_edge(ir, op, "from its inits to the 'before' region", self.inits(ir), ir.arguments(before))?;
        verify_edge(ir, op, "from 'scf.condition' to the 'after' region", condition.values(ir), ir.arguments(after))?;
        verify_edge(ir, op, "from 'scf.condition' to its results", condition.values(ir), self.results(ir))?;
        verify_edge(ir, op, "from 'scf.yield' to the 'before' region", end.values(ir), ir.arguments(before))
    }
}

fn parse_while(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let (names, inits) = if parser.at("(") { parser.assignments()? } else { Default::default() };
    parser.expect(":")?;
    let (loc, (inputs, results)) = (parser.loc(), parser.signature()?);
    ensure!(inputs.len() == inits.len(), loc, "expected as many input types as operands");
    let arguments: Vec<_> = names.into_iter().zip(&inputs).map(|(name, &ty)| Argument::new(name, ty)).collect();
    draft.add_typed("inits", (inits, inputs));
    draft.add_types("results", results);
    parse_body(parser, draft, "before", &arguments)?;
    parser.expect("do")?;
    parse_body(parser, draft, "after", &[])
}

fn print_while(printer: &mut OpPrinter, op: OpId) {
    let ir = printer.ir;
    if !ir.operands(op).is_empty() {
        printer.text(" ");
        printer.assignments(ir.arguments(While(op).before(ir)), ir.operands(op));
    }
    printer.text(" : ");
    printer.op_signature(op);
    for (prefix, &region) in [" ", " do "].into_iter().zip(ir.regions(op)) {
        printer.text(prefix);
        printer.region(region, RegionStyle { entry_arguments: prefix != " ", terminator: true });
    }
}
