//! Loops whose iterations may run at once.

use handhold_ir::attributes::codec::{Array, DenseI64};
use handhold_ir::interfaces::{DestinationStyle, LoopLike};
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter, Parser, RegionStyle};
use handhold_ir::{ANY, Attr, Blocks, INDEX, Ir, OpId, Point, Result, Rewriter, Traits, Type, ValueId, ops, require};

use crate::common::loops::{index_arguments, parse_body, parse_carried, print_body, print_carried};
use crate::common::loops::{verify_carried, verify_edge, verify_induction_vars};
use crate::common::rules::RANKED_TENSOR;
use crate::common::{Index, verify_mixed_list};

/// For an op that may stand in `scf.forall.in_parallel`: names the field with the shared outputs that it updates.
pub struct ParallelUpdate(pub &'static str);

handhold_ir::codecs! {
    /// The processors that the iterations go to, such as `[#gpu.thread<x>]`.
    DeviceMapping("array of device mapping attributes"): &'static [Attr], &'a [Attr] =
        |attr| attr.as_array().filter(|items| items.iter().all(|item| item.as_opaque().is_some())), Array::encode,
        Array::starts, Array::parse, Array::print;
}

ops! {
    Forall = "scf.forall" {
        lower: operands(INDEX),
        upper: operands(INDEX),
        step: operands(INDEX),
        static_lower as "staticLowerBound": attr(DenseI64),
        static_upper as "staticUpperBound": attr(DenseI64),
        static_step as "staticStep": attr(DenseI64),
        inits: operands(RANKED_TENSOR),
        mapping: optional_attr(DeviceMapping),
        results: results(ANY),
        body: block(),
    } [.traits(Traits::RECURSIVE_EFFECTS.union(Traits::ALLOCATION_SCOPE)).terminator("scf.forall.in_parallel")
        .format(" @loop($static_lower, $static_upper, $static_step) attrs")
        .with(&Hook { name: "loop", parse: parse_forall, print: print_forall })
        .with(&LoopLike { inits: "inits" }).with(&DestinationStyle("inits"))
        .verify_form(|ir, op| Forall(op).verify(ir))]

    InParallel = "scf.forall.in_parallel" { body: block() }
    [.traits(Traits::PURE.union(Traits::TERMINATOR).union(Traits::NO_TERMINATOR).union(Traits::GRAPH_REGIONS))
        .parents(&["scf.forall"]).format(" $body attrs").verify(|ir, op| InParallel(op).verify(ir))]

    Parallel = "scf.parallel" {
        lower: operands(INDEX),
        upper: operands(INDEX),
        step: operands(INDEX),
        inits: operands(ANY.same_as("results")),
        results: results(ANY),
        body: block(),
    } [.traits(Traits::RECURSIVE_EFFECTS.union(Traits::ALLOCATION_SCOPE)).terminator("scf.reduce")
        .format(" @loop attrs").with(&Hook { name: "loop", parse: parse_parallel, print: print_parallel })
        .with(&LoopLike { inits: "" }).verify(|ir, op| Parallel(op).verify(ir))]

    Reduce = "scf.reduce" { values: operands(ANY), reductions: regions(Blocks::One) }
    [.traits(Traits::RECURSIVE_EFFECTS.union(Traits::TERMINATOR)).parents(&["scf.parallel"])
        .format("{?($values : type($values))?}~$reductions attrs").verify_regions(|ir, op| Reduce(op).verify(ir))]

    ReduceReturn = "scf.reduce.return" { value: operand(ANY) }
    [.traits(Traits::PURE.union(Traits::TERMINATOR)).parents(&["scf.reduce"]).format(" $value attrs : type($value)")
        .verify(|ir, op| {
            let expected = ir.parent_block(op).and_then(|block| ir.arguments(block).first());
            let fits = expected.is_none_or(|&input| ir.ty(input) == ir.ty(ReduceReturn(op).value(ir)));
            require!(fits, ir, op, "must have the type of the reduction's inputs");
            Ok(())
        })]
}

/// The token before each list of bounds, its operand field and, in `scf.forall`, its attribute.
const BOUNDS: [(&str, &str, &str); 3] =
    [("=", "lower", "static_lower"), ("to", "upper", "static_upper"), ("step", "step", "static_step")];

impl Forall {
    /// A loop whose body has its arguments and an empty terminator.
    pub fn new(rewriter: &mut Rewriter, bounds: [&[Index]; 3], inits: &[ValueId], mapping: Option<&[Attr]>) -> Forall {
        let ([lower, upper, step], results) = (bounds, rewriter.types(inits));
        let new = Forall::build().lower(&Index::values(lower)).upper(&Index::values(upper)).step(&Index::values(step));
        let new = new.static_lower(&Index::statics(lower)).static_upper(&Index::statics(upper));
        let new =
            new.static_step(&Index::statics(step)).inits(inits).mapping(mapping).results(&results).create(rewriter);
        let arguments: Vec<Type> = lower.iter().map(|_| Type::index()).chain(results).collect();
        let body = rewriter.add_block(rewriter.regions(new.0)[0], &arguments);
        let terminator = rewriter.at(Point::End(body), |rewriter| InParallel::build().create(rewriter));
        rewriter.add_block(rewriter.regions(terminator.0)[0], &[]);
        new
    }

    /// The lower bounds, the upper bounds and the steps.
    pub fn bounds(self, ir: &Ir) -> [Vec<Index>; 3] {
        self.bound_halves(ir).map(|(statics, values)| Index::join(statics, values))
    }

    fn bound_halves(self, ir: &Ir) -> [(&'static [i64], &[ValueId]); 3] {
        [
            (self.static_lower(ir), self.lower(ir)),
            (self.static_upper(ir), self.upper(ir)),
            (self.static_step(ir), self.step(ir)),
        ]
    }

    pub fn induction_vars(self, ir: &Ir) -> &[ValueId] {
        ir.loop_arguments(self.0).0
    }

    pub fn shared_outs(self, ir: &Ir) -> &[ValueId] {
        ir.loop_arguments(self.0).1
    }

    pub fn terminator(self, ir: &Ir) -> InParallel {
        InParallel(ir.last_op(self.body(ir)).expect("a verified loop has its terminator"))
    }

    /// Whether each dimension starts at 0 and has a step of 1.
    pub fn is_normalized(self, ir: &Ir) -> bool {
        let [lower, _, step] = self.bounds(ir);
        lower.iter().all(|bound| bound.is(ir, 0)) && step.iter().all(|step| step.is(ir, 1))
    }

    fn verify(self, ir: &Ir) -> Result {
        let rank = self.static_lower(ir).len();
        for (what, (statics, values)) in ["lower bound", "upper bound", "step"].into_iter().zip(self.bound_halves(ir)) {
            verify_mixed_list(ir, self.0, what, rank, statics, values)?;
        }
        let is_mask = |attr: &&Attr| attr.as_opaque().is_some_and(|text| text.starts_with("gpu.mask"));
        let mapping = self.mapping(ir).unwrap_or_default();
        let masks = mapping.iter().filter(is_mask).count();
        require!(
            mapping.is_empty() || mapping.len() - masks == rank,
            ir,
            self,
            "mapping attribute size must match op rank"
        );
        require!(masks <= 1, ir, self, "supports at most one device masking attribute");
        verify_carried(ir, self.0, rank, Type::index())
    }
}

impl InParallel {
    fn verify(self, ir: &Ir) -> Result {
        let shared = ir.parent_op(self.0).map_or(&[][..], |forall| Forall(forall).shared_outs(ir));
        for op in ir.ops_in(self.body(ir)) {
            let Some(ParallelUpdate(field)) = ir.interface(op) else {
                return Err(ir.op_error(
                    self,
                    "expected only ops that update a shared output, such as 'tensor.parallel_insert_slice'",
                ));
            };
            let is_shared = ir.field_values(op, field).iter().all(|dest| shared.contains(dest));
            require!(is_shared, ir, op, "may only insert into an output block argument");
        }
        Ok(())
    }
}

fn parse_forall(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let mut arguments = index_arguments(parser.list_in("(", ")", |parser| parser.value_name())?);
    if parser.eat("in") {
        draft.add_mixed("upper", "static_upper", parser.mixed_list("(", ")")?);
        draft.set_attr("static_lower", Attr::i64_array(&vec![0; arguments.len()]));
        draft.set_attr("static_step", Attr::i64_array(&vec![1; arguments.len()]));
    } else {
        for (token, field, statics) in BOUNDS {
            parser.expect(token)?;
            draft.add_mixed(field, statics, parser.mixed_list("(", ")")?);
        }
    }
    arguments.extend(parse_carried(parser, draft, "shared_outs")?);
    parse_body(parser, draft, "body", &arguments)
}

fn print_forall(printer: &mut OpPrinter, op: OpId) {
    let (ir, forall) = (printer.ir, Forall(op));
    printer.values_in("(", forall.induction_vars(ir), ")");
    let openings = if forall.is_normalized(ir) { ["", " in (", ""] } else { [" = (", " to (", " step ("] };
    for (open, (statics, values)) in
        openings.into_iter().zip(forall.bound_halves(ir)).filter(|(open, _)| !open.is_empty())
    {
        printer.mixed_list(open, values, statics, &[], ")");
    }
    print_carried(printer, op, "shared_outs");
    print_body(printer, op, 0);
}

impl Parallel {
    fn verify(self, ir: &Ir) -> Result {
        let rank = self.step(ir).len();
        require!(rank > 0, ir, self, "needs at least one tuple element for lowerBound, upperBound and step");
        require!(
            self.lower(ir).len() == rank && self.upper(ir).len() == rank,
            ir,
            self,
            "needs as many bounds as steps"
        );
        let is_positive = |&step: &ValueId| ir.constant_int(step).is_none_or(|step| step > 0);
        require!(self.step(ir).iter().all(is_positive), ir, self, "constant step operand must be positive");
        verify_induction_vars(ir, self.0, rank)?;
        let Some(reduce) = ir.last_op(self.body(ir)).filter(|&last| ir.is::<Reduce>(last)) else {
            return Err(ir.op_error(self, "expects body to terminate with 'scf.reduce'"));
        };
        let (results, reductions) = (self.results(ir).len(), ir.regions(reduce).len());
        require!(results == reductions, ir, self, "expects its {results} results to match its {reductions} reductions");
        verify_edge(ir, reduce, "to the results of its loop", ir.operands(reduce), self.results(ir))
    }
}

fn parse_parallel(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let arguments = index_arguments(parser.list_in("(", ")", |parser| parser.value_name())?);
    for (token, field, _) in BOUNDS {
        parser.expect(token)?;
        draft.add_operands(field, parser.operands_in("(", ")")?);
    }
    let inits = Parser::after(parser, "init", |parser| parser.operands_in("(", ")"))?;
    draft.add_operands("inits", inits.unwrap_or_default());
    draft.add_types("results", parser.optional_arrow_types()?);
    parse_body(parser, draft, "body", &arguments)
}

fn print_parallel(printer: &mut OpPrinter, op: OpId) {
    let ir = printer.ir;
    printer.values_in("(", ir.arguments(Parallel(op).body(ir)), ")");
    for (token, field, _) in BOUNDS {
        printer.display(format_args!(" {token} "));
        printer.values_in("(", ir.field_values(op, field), ")");
    }
    if !ir.results(op).is_empty() {
        printer.values_in(" init (", Parallel(op).inits(ir), ")");
        printer.optional_arrow_types(ir.types(ir.results(op)));
    }
    printer.text(" ");
    printer.region(ir.regions(op)[0], RegionStyle { entry_arguments: false, terminator: true });
}

impl Reduce {
    fn verify(self, ir: &Ir) -> Result {
        require!(self.values(ir).len() == self.reductions(ir).len(), ir, self, "expects one region for each operand");
        for (number, (block, ty)) in ir.child_blocks(self.0).zip(ir.types(self.values(ir))).enumerate() {
            let fits = ir.types(ir.arguments(block))[..] == [ty, ty];
            require!(fits, ir, self, "expected two block arguments with type '{ty}' in reduction region #{number}");
            let returns = ir.last_op(block).is_some_and(|last| ir.is::<ReduceReturn>(last));
            require!(returns, ir, self, "reduction bodies must be terminated with an 'scf.reduce.return' op");
        }
        Ok(())
    }
}
