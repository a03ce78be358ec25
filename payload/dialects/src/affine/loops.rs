//! Affine loops and conditionals.

use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::attributes::codec::{AttrCodec, I64List, IndexAttr, ListOf, Map, Set};
use handhold_ir::interfaces::{LoopLike, Speculation};
use handhold_ir::syntax::{AffineOperands, Argument, Draft, Hook, OpParser, OpPrinter, Parser};
use handhold_ir::{ANY, Attr, Blocks, INDEX, Ir, OpId, Result, Traits, Type, ValueId};
use handhold_ir::{bail, codecs, ensure, ops, require};

use super::indices::{parse_inputs, print_inputs};
use super::scope::verify_inputs;
use crate::arith::AtomicKind;
use crate::common::loops::{BRANCHES, index_arguments, parse_body, parse_carried, print_body, print_carried};
use crate::common::loops::{print_result_list, verify_branches, verify_carried, verify_edge, verify_induction_vars};

codecs! {
    /// How many results of a map belong to each dimension of a loop.
    GroupSizes("32-bit signless integer elements attribute"): Vec<usize>, &'a [usize] =
        |attr| {
            let dense = attr.as_dense().filter(|dense| dense.ty().element() == Type::i32() && dense.len() <= 1 << 16)?;
            dense.elements().map(|size| size.as_int()?.try_into().ok()).collect()
        },
        |sizes| {
            let ty = Type::tensor(&[sizes.len() as i64], Type::i32());
            Attr::dense(ty, sizes.iter().map(|&size| Attr::i32(size as i32)))
        };
}

ops! {
    For = "affine.for" {
        lower: operands(INDEX),
        upper: operands(INDEX),
        inits: operands(ANY),
        lower_map as "lowerBoundMap": attr(Map),
        upper_map as "upperBoundMap": attr(Map),
        step: attr(IndexAttr),
        results: results(ANY),
        body: block(),
    } [.traits(Traits::RECURSIVE_EFFECTS.union(Traits::ALLOCATION_SCOPE)).terminator("affine.yield")
        .format(" @loop($lower_map, $upper_map, $step) attrs")
        .with(&Hook { name: "loop", parse: parse_for, print: print_for })
        .with(&LoopLike { inits: "inits" }).with(&Speculation(|ir, op| For(op).step(ir) == 1))
        .verify(|ir, op| For(op).verify(ir))]

    Parallel = "affine.parallel" {
        reductions: attr(ListOf<AtomicKind>),
        lower_map as "lowerBoundsMap": attr(Map),
        lower_groups as "lowerBoundsGroups": attr(GroupSizes),
        upper_map as "upperBoundsMap": attr(Map),
        upper_groups as "upperBoundsGroups": attr(GroupSizes),
        steps: attr(I64List),
        operands: operands(INDEX),
        results: results(ANY),
        body: block(),
    } [.traits(Traits::RECURSIVE_EFFECTS.union(Traits::ALLOCATION_SCOPE).union(Traits::SPECULATABLE))
        .terminator("affine.yield").with(&LoopLike { inits: "" }).verify(|ir, op| Parallel(op).verify(ir))
        .format(" @loop($reductions, $lower_map, $lower_groups, $upper_map, $upper_groups, $steps) attrs")
        .with(&Hook { name: "loop", parse: parse_parallel, print: print_parallel })]

    If = "affine.if" {
        operands: operands(INDEX),
        condition: attr(Set),
        results: results(ANY),
        then_block: block(),
        else_region: region(Blocks::AtMostOne),
    } [.traits(Traits::RECURSIVE_EFFECTS.union(Traits::SPECULATABLE)).terminator("affine.yield")
        .format(" $condition@inputs@branches attrs").with(&BRANCHES)
        .with(&Hook {
            name: "inputs",
            parse: |parser, draft| {
                let set = draft.attr("condition").and_then(Attr::as_set);
                set.map_or(Ok(()), |set| parse_inputs(parser, draft, "operands", set.constraints))
            },
            print: |printer, op| {
                print_inputs(printer, If(op).condition(printer.ir).constraints, printer.ir.operands(op))
            },
        })
        .verify(|ir, op| {
            verify_branches(ir, op)?;
            verify_inputs(ir, op, If(op).condition(ir).constraints, ir.operands(op))
        })]

    Yield = "affine.yield" { values: operands(ANY) }
    [.traits(Traits::PURE.union(Traits::TERMINATOR).union(Traits::RETURN_LIKE))
        .parents(&["affine.for", "affine.if", "affine.parallel"]).format(" attrs {?$values : type($values)?}")
        .verify(|ir, op| {
            let results = ir.parent_op(op).map_or(&[][..], |parent| ir.results(parent));
            verify_edge(ir, op, "to the results of its parent", ir.operands(op), results)
        })]
}

impl For {
    pub fn induction_var(self, ir: &Ir) -> ValueId {
        ir.arguments(self.body(ir))[0]
    }

    /// The loop whose induction variable `value` is.
    pub fn of_induction_var(ir: &Ir, value: ValueId) -> Option<For> {
        ir.cast::<For>(ir.value_owner(value)?).filter(|found| found.induction_var(ir) == value)
    }

    /// How often the body runs, if the bounds are constant.
    pub fn trip_count(self, ir: &Ir) -> Option<u64> {
        let span = i128::from(self.upper_map(ir).as_constant()?) - i128::from(self.lower_map(ir).as_constant()?);
        Some((span.max(0) as u64).div_ceil(self.step(ir) as u64))
    }

    fn verify(self, ir: &Ir) -> Result {
        require!(self.step(ir) > 0, ir, self, "expected step to be a positive integer");
        for (map, operands) in [(self.lower_map(ir), self.lower(ir)), (self.upper_map(ir), self.upper(ir))] {
            require!(!map.results().is_empty(), ir, self, "expected each bound map to have at least one result");
            verify_inputs(ir, self.0, map, operands)?;
        }
        verify_carried(ir, self.0, 1, Type::index())
    }
}

/// `()[s0] -> (s0)`, which a bound that is a bare operand stands for.
fn symbol_identity() -> AffineMap {
    AffineMap::new(0, 1, [AffineExpr::symbol(0)])
}

fn parse_bound(parser: &mut OpParser, draft: &mut Draft, field: &str, prefix: &str) -> Result<Attr> {
    let has_prefix = parser.eat(prefix);
    if parser.at("%") {
        draft.add_operands(field, [parser.operand()?]);
        return Ok(Attr::map(symbol_identity()));
    }
    let (loc, bound) = (parser.loc(), parser.attr_of_type(Type::index())?);
    let Some(map) = bound.as_map() else {
        let Some(value) = bound.as_int() else {
            bail!(loc, "expected valid affine map representation for loop bounds")
        };
        return Ok(Attr::map(AffineMap::constant(value)));
    };
    parse_inputs(parser, draft, field, map)?;
    ensure!(
        has_prefix || map.results().len() <= 1,
        loc,
        "{field} loop bound affine map with multiple results requires '{prefix}' prefix"
    );
    Ok(bound)
}

fn parse_for(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let variable = parser.argument_of_type(Type::index())?;
    for (token, field, map, prefix) in [("=", "lower", "lower_map", "max"), ("to", "upper", "upper_map", "min")] {
        parser.expect(token)?;
        let bound = parse_bound(parser, draft, field, prefix)?;
        draft.set_attr(map, bound);
    }
    draft.set_attr("step", Attr::index(Parser::after(parser, "step", Parser::integer)?.unwrap_or(1)));
    let arguments: Vec<Argument> = [variable].into_iter().chain(parse_carried(parser, draft, "iter_args")?).collect();
    parse_body(parser, draft, "body", &arguments)
}

fn print_bound(printer: &mut OpPrinter, map: AffineMap, operands: &[ValueId], prefix: &str) {
    match map.as_constant() {
        Some(value) if map.inputs() == 0 => printer.int(value),
        _ if map == symbol_identity() => printer.values(operands),
        _ => {
            printer.text(if map.results().len() == 1 { "" } else { prefix });
            printer.attr(Attr::map(map));
            print_inputs(printer, map, operands);
        }
    }
}

fn print_for(printer: &mut OpPrinter, op: OpId) {
    let (ir, this) = (printer.ir, For(op));
    printer.values_in("", &[this.induction_var(ir)], " = ");
    print_bound(printer, this.lower_map(ir), this.lower(ir), "max ");
    printer.text(" to ");
    print_bound(printer, this.upper_map(ir), this.upper(ir), "min ");
    if this.step(ir) != 1 {
        printer.display(format_args!(" step {}", this.step(ir)));
    }
    print_carried(printer, op, "iter_args");
    print_body(printer, op, 0);
}

impl Parallel {
    /// The map, group sizes and operands of the lower bounds, and those of the upper bounds.
    pub fn bounds(self, ir: &Ir) -> [(AffineMap, Vec<usize>, &[ValueId]); 2] {
        let operands = self.operands(ir);
        let (lower, upper) = operands.split_at(self.lower_map(ir).inputs().min(operands.len()));
        [(self.lower_map(ir), self.lower_groups(ir), lower), (self.upper_map(ir), self.upper_groups(ir), upper)]
    }

    fn verify(self, ir: &Ir) -> Result {
        let rank = self.steps(ir).len();
        for (map, groups, operands) in self.bounds(ir) {
            require!(groups.len() == rank, ir, self, "expected one group of bounds for each of its {rank} steps");
            require!(!groups.contains(&0), ir, self, "expected each bound map to have at least one result");
            require!(
                groups.iter().sum::<usize>() == map.results().len(),
                ir,
                self,
                "expected its groups to cover their map"
            );
            verify_inputs(ir, self.0, map, operands)?;
        }
        verify_induction_vars(ir, self.0, rank)?;
        let reductions = self.reductions(ir);
        require!(reductions.len() == self.results(ir).len(), ir, self, "a reduction must be specified for each output");
        let fits = reductions.into_iter().zip(ir.types(self.results(ir))).all(|(kind, ty)| match kind {
            AtomicKind::MaxS | AtomicKind::MinS => ty.is_int() && !ty.is_signless() && !ty.is_unsigned(),
            AtomicKind::MaxU | AtomicKind::MinU => ty.is_unsigned(),
            _ => kind.accepts(ty),
        });
        require!(fits, ir, self, "result type cannot match reduction attribute");
        Ok(())
    }
}

/// Reads `(bound, max(bound, …), …)`.
fn parse_bound_groups(parser: &mut OpParser, draft: &mut Draft, keyword: &str, [map, sizes]: [&str; 2]) -> Result {
    let mut inputs = AffineOperands::default();
    let groups = Parser::list_in(parser, "(", ")", |parser| match parser.eat(keyword) {
        true => parser.list_in("(", ")", |parser| parser.affine_expr_of_operands(&mut inputs)),
        false => Ok(vec![parser.affine_expr_of_operands(&mut inputs)?]),
    })?;
    draft.set_attr(sizes, GroupSizes::encode(&groups.iter().map(Vec::len).collect::<Vec<_>>()));
    let (bounds, operands) = inputs.into_map(groups.concat());
    draft.set_attr(map, Attr::map(bounds));
    draft.add_operands("operands", operands);
    Ok(())
}

fn parse_parallel(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let arguments = index_arguments(parser.list_in("(", ")", |parser| parser.value_name())?);
    parser.expect("=")?;
    parse_bound_groups(parser, draft, "max", ["lower_map", "lower_groups"])?;
    parser.expect("to")?;
    parse_bound_groups(parser, draft, "min", ["upper_map", "upper_groups"])?;
    let steps = Parser::after(parser, "step", |parser| parser.list_in("(", ")", Parser::integer))?;
    draft.set_attr("steps", I64List::encode(&steps.unwrap_or_else(|| vec![1; arguments.len()])));
    let reductions = Parser::after(parser, "reduce", |parser| parser.list_in("(", ")", AtomicKind::parse))?;
    draft.set_attr("reductions", Attr::array(reductions.unwrap_or_default()));
    draft.add_types("results", parser.optional_arrow_types()?);
    parse_body(parser, draft, "body", &arguments)
}

fn print_parallel(printer: &mut OpPrinter, op: OpId) {
    let (ir, this) = (printer.ir, Parallel(op));
    printer.values_in("(", ir.arguments(this.body(ir)), ")");
    for ((open, extremum), (map, groups, operands)) in
        [(" = (", "max("), (" to (", "min(")].into_iter().zip(this.bounds(ir))
    {
        let mut rest = map.results();
        printer.list_in(open, groups, ")", |printer, size| {
            let group = map.with_results(rest.split_off(..size).unwrap_or_default().iter().copied());
            let (open, close) = if size == 1 { ("", "") } else { (extremum, ")") };
            printer.affine_map_of_operands(open, group, operands, close);
        });
    }
    if this.steps(ir).iter().any(|&step| step != 1) {
        printer.list_in(" step (", this.steps(ir), ")", |printer, step| printer.int(step));
    }
    if !this.results(ir).is_empty() {
        printer.list_in(" reduce (", this.reductions(ir), ")", |printer, kind| printer.string(kind.keyword()));
        print_result_list(printer, op);
    }
    print_body(printer, op, 0);
}
