//! Well-typed scripts, made from the declarations of the transform ops.
//!
//! An op's fields are filled with handles, types and attributes that their rules accept, and the op is kept if it verifies.

use handhold::interp::ops::callable::{Effect, Include, NamedSequence, WITH_NAMED_SEQUENCE};
use handhold::interp::ops::control::{Alternatives, FailureMode, Foreach, Sequence, Yield};
use handhold::interp::ops::matchers::{CollectMatching, ForeachMatch};
use handhold::interp::ops::predicates::OperationName;
use handhold::interp::ops::search::{Interface, Match};
use handhold::interp::types::{ANY_OP_TYPE, OP_TYPE, promised_op};
use handhold::interp::{Access, DEFAULT_ENTRY, Patterns, Step, consumes, is_consumed, short_name};
use handhold::ir::builtin::Module;
use handhold::ir::syntax::{parse_attribute, parse_type};
use handhold::ir::{
    Arity, Attr, BlockId, Field, FieldKind, Loc, Name, OpDef, OpId, OpState, Point, Registry, Rewriter,
};
use handhold::ir::{Type, TypeRule, Use, ValueId, verify_ops};

use crate::choices::Choices;

/// The steps that schedules are mostly made of.
const COMMON: &[&str] = &[
    "transform.structured.tile_using_for",
    "transform.structured.tile_using_forall",
    "transform.structured.generalize",
    "transform.loop.unroll",
    "transform.apply_patterns",
    "transform.annotate",
    "transform.apply_cse",
    "transform.apply_dce",
    "transform.apply_patterns",
    "transform.structured.tile_using_for",
    "transform.loop.unroll",
    "transform.merge_handles",
    "transform.get_parent_op",
    "transform.get_operand",
    "transform.structured.generalize",
    "transform.annotate",
    "transform.annotate",
];

/// These change nothing and end nearly every run, or they break the payload on purpose.
const LEFT_OUT: &[&str] = &[
    "transform.test_",
    "transform.fault.",
    "transform.print",
    "transform.pdl_match",
    "transform.tune.",
    "transform.scf.take_assumed",
];

const ATTRIBUTES: &[&str] = &[
    "array<i64: 2>",
    "array<i64: 2, 2>",
    "array<i64: 0, 3>",
    "array<i64: 1, 0>",
    "array<i64: 0>",
    "array<i64: 4, 1>",
    "array<i64: 0, 0, 2>",
    "array<i64: 2, 2, 2>",
    "array<i64: 2, 0, 1>",
    "array<i64: 0, 1>",
    "array<i64: 1>",
    "array<i64: 8, 8>",
    "array<i64: -1>",
    "array<i64>",
    "0",
    "1",
    "2",
    "2",
    "3",
    "-1",
    "0 : i32",
    "1 : i32",
    "2 : i32",
    "1 : index",
    "true",
    "false",
    "unit",
    "[0, 1]",
    "[1, 0]",
    "[0, 1, 2]",
    "[2, 2]",
    "[0.0 : f32, 0.0 : f32, 0.0 : f32]",
    "array<i1: false>",
    "array<i1: false, false>",
    "array<i1: false, false, false>",
    "f32",
    "{}",
    "\"tag\"",
    "\"canonicalize\"",
    "\"cse\"",
    "\"scf.for\"",
    "\"func.func\"",
    "[\"linalg.generic\"]",
    "[\"arith.addi\", \"scf.for\"]",
];

const PAYLOAD_OPS: [&str; 16] = [
    "func.func",
    "scf.for",
    "linalg.generic",
    "linalg.matmul",
    "linalg.fill",
    "scf.forall",
    "arith.addi",
    "arith.addf",
    "arith.muli",
    "memref.load",
    "tensor.empty",
    "tensor.pad",
    "linalg.pack",
    "linalg.unpack",
    "affine.for",
    "tensor.extract_slice",
];

/// What scripts are made from.
pub(crate) struct Menu {
    pub(crate) steps: Vec<&'static OpDef>,
    favourites: Vec<&'static OpDef>,
    pattern_sets: Vec<&'static OpDef>,
    attributes: Vec<Attr>,
    types: Vec<Type>,
}

impl Menu {
    pub(crate) fn new(registry: &Registry) -> Menu {
        let ops = registry
            .ops()
            .into_iter()
            .filter(|def| !LEFT_OUT.iter().any(|prefix| def.name.starts_with(prefix)) && !def.name.contains(".test_"));
        let runs_alone =
            |def: &&'static OpDef| def.interface::<Step>().is_some_and(|step| step.access != Access::Delegates);
        let typed = PAYLOAD_OPS.iter().map(|name| format!("!transform.op<\"{name}\">"));
        let types = ["!transform.any_op", "!transform.any_value", "!transform.param<i64>", "!transform.any_param"]
            .map(String::from);
        Menu {
            steps: ops.clone().filter(runs_alone).collect(),
            favourites: COMMON.iter().filter_map(|name| registry.op(name)).collect(),
            pattern_sets: ops.filter(|def| def.interface::<Patterns>().is_some()).collect(),
            attributes: ATTRIBUTES.iter().filter_map(|text| parse_attribute(registry, text).ok()).collect(),
            types: types.into_iter().chain(typed).filter_map(|text| parse_type(registry, &text).ok()).collect(),
        }
    }

    pub(crate) fn focus_on(&mut self, names: &[&str], standard: &Registry) {
        let is_focus = |def: &&'static OpDef| {
            names.iter().any(|name| def.name == *name || (name.ends_with('.') && def.name.starts_with(name)))
        };
        for list in [&mut self.steps, &mut self.pattern_sets] {
            list.retain(|def| is_focus(def) || standard.op(def.name).is_some());
        }
        self.favourites.extend(self.steps.iter().copied().filter(is_focus).cycle().take(COMMON.len()));
        self.pattern_sets
            .extend(self.pattern_sets.clone().into_iter().filter(is_focus).cycle().take(self.pattern_sets.len()));
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    /// No regions, calls or suppressed failures: the steps on which `mlir-opt` is a fair judge.
    pub(crate) is_flat: bool,
    /// Use the ops that break tracking on purpose.
    pub(crate) has_faults: bool,
}

pub(crate) struct Writer<'a, 'b> {
    pub(crate) rewriter: Rewriter<'a>,
    pub(crate) choices: &'a mut Choices<'b>,
    menu: &'a Menu,
    style: Style,
    /// The block of the script's module.
    table: BlockId,
    /// The handles that the current block can name; the first is the one to match in.
    handles: Vec<ValueId>,
    /// How many of `handles` were there when something was last consumed.
    suspect: usize,
    depth: usize,
    lines: u32,
}

fn any_op() -> Type {
    Type::dialect(&ANY_OP_TYPE, [])
}

impl<'a, 'b> Writer<'a, 'b> {
    /// Makes a module whose entry point has the steps that `body` writes.
    pub(crate) fn script(
        mut rewriter: Rewriter<'a>,
        choices: &'a mut Choices<'b>,
        menu: &'a Menu,
        style: Style,
        body: impl FnOnce(&mut Self),
    ) -> OpId {
        let module = Module::build().create(&mut rewriter).0;
        rewriter.set_attr(module, WITH_NAMED_SEQUENCE, Attr::unit());
        let region = rewriter.regions(module)[0];
        let table = rewriter.add_block(region, &[]);
        rewriter.new_loc = Loc::file("script");
        let mut writer =
            Writer { rewriter, choices, menu, style, table, handles: Vec::new(), suspect: 0, depth: 0, lines: 0 };
        writer.named_sequence(DEFAULT_ENTRY, false, body);
        module
    }

    /// Each op gets a line of its own, so that a finding can be traced to it.
    pub(crate) fn next_line(&mut self) -> Loc {
        self.lines += 1;
        self.rewriter.new_loc = self.rewriter.new_loc.at(self.lines, 1);
        self.rewriter.new_loc
    }

    fn named_sequence(&mut self, name: &str, yields: bool, body: impl FnOnce(&mut Self)) -> NamedSequence {
        let signature = Type::function([any_op()], yields.then(any_op));
        let build =
            |rewriter: &mut Rewriter| NamedSequence::build().sym_name(name).function_type(signature).create(rewriter);
        self.next_line();
        let sequence = self.rewriter.at(Point::End(self.table), build);
        let argument = self.block(sequence.0, true, yields, body);
        let effect = if is_consumed(&self.rewriter, argument) { Effect::Consumed } else { Effect::ReadOnly };
        sequence.set_effect(&mut self.rewriter, 0, effect);
        sequence
    }

    /// Fills the op's first empty region with a block that takes one handle. Returns that.
    fn block(&mut self, op: OpId, is_isolated: bool, yields: bool, body: impl FnOnce(&mut Self)) -> ValueId {
        let region = self.rewriter.regions(op).iter().copied().find(|&region| self.rewriter.blocks(region).is_empty());
        self.next_line();
        let block = self.rewriter.add_block(region.expect("the op has a region left"), &[any_op()]);
        let (argument, outer, point) =
            (self.rewriter.arguments(block)[0], (self.handles.clone(), self.suspect), self.rewriter.point);
        if is_isolated {
            (self.handles, self.suspect) = (Vec::new(), 0);
        }
        self.handles.push(argument);
        self.rewriter.set_end(block);
        self.depth += 1;
        body(self);
        self.depth -= 1;
        let yielded = self.handles.iter().rev().copied().find(|&handle| yields && self.rewriter.ty(handle) == any_op());
        Yield::build().values(yielded.as_slice()).create(&mut self.rewriter);
        ((self.handles, self.suspect), self.rewriter.point) = (outer, point);
        argument
    }

    /// Most scripts go on after a step that does not apply, as most random steps do not.
    pub(crate) fn main_steps(&mut self, count: usize) {
        if self.style.is_flat || self.choices.chance(4) {
            return self.steps(count);
        }
        let root = self.handles[0];
        let sequence = Sequence::build()
            .failure_propagation_mode(FailureMode::Suppress)
            .root(Some(root))
            .create(&mut self.rewriter);
        self.block(sequence.0, false, false, |writer| writer.steps(count));
    }

    fn steps(&mut self, count: usize) {
        for _ in 0..count {
            if !self.style.is_flat && self.depth < 4 && self.choices.chance(12) { self.control() } else { self.step() }
        }
    }

    fn few_steps(&mut self) {
        let count = 1 + self.choices.below(3);
        self.steps(count);
    }

    fn step(&mut self) {
        let faults: Vec<&'static OpDef> = crate::faults::OPS.iter().map(|def| def()).collect();
        let pool = match () {
            () if self.style.has_faults && self.choices.chance(9) => &faults,
            () if self.choices.chance(30) => &self.menu.steps,
            () => &self.menu.favourites,
        };
        let Some(def) = self.choices.pick(pool) else { return };
        let operands = self.operands_for(def);
        let made = (0..12).find_map(|_| self.try_op(def, &operands));
        made.into_iter().for_each(|op| self.finish_step(op));
    }

    fn finish_step(&mut self, op: OpId) {
        let ir = &*self.rewriter;
        if (0..ir.operands(op).len()).any(|index| consumes(ir, Use::new(op, index))) {
            self.suspect = self.handles.len();
        }
        self.handles.extend(ir.results(op));
    }

    /// Matches ops by name, or all structured ops, in the block's scope.
    pub(crate) fn find(&mut self, name: Option<&str>, is_typed: bool) -> ValueId {
        let ty = name.filter(|_| is_typed).map_or(any_op(), |name| Type::dialect(&OP_TYPE, [Attr::string(name)]));
        let (names, interface) = (Vec::from_iter(name), name.is_none().then_some(Interface::Linalg));
        self.next_line();
        let search =
            Match::build().target(self.handles[0]).ops(name.map(|_| &names[..])).interface(interface).results(ty);
        let found = search.create(&mut self.rewriter).results(&self.rewriter);
        self.handles.push(found);
        found
    }

    /// Mostly a handle that is fresh and that suits the op; now and then any at all.
    fn handle(&mut self, op: &str, rule: &TypeRule) -> Option<ValueId> {
        let from = if self.choices.chance(3) { 0 } else { self.suspect };
        let fitting: Vec<ValueId> = self.handles[from.max(1).min(self.handles.len())..]
            .iter()
            .copied()
            .filter(|&handle| (rule.accepts)(self.rewriter.ty(handle)))
            .collect();
        let ty = self.menu.types.iter().copied().find(|&ty| (rule.accepts)(ty))?;
        let is_for_ops = ty == any_op() || promised_op(ty).is_some();
        if !fitting.is_empty() && (from == 0 && self.suspect > 0 || !is_for_ops || self.choices.chance(15)) {
            return self.choices.pick(&fitting);
        }
        let name = match short_name(op) {
            _ if promised_op(ty).is_some() || !is_for_ops => promised_op(ty),
            _ if self.choices.chance(15) => Some(self.choices.one_of(PAYLOAD_OPS)),
            step if step.starts_with("structured.") && !step.contains("hoist") && !step.contains("children") => None,
            step if step.starts_with("loop.") || step == "apply_licm" => Some("scf.for"),
            step if step.starts_with("apply_")
                || step.starts_with("structured.")
                || step.starts_with("bufferization.") =>
            {
                Some("func.func")
            }
            _ => Some(self.choices.one_of(PAYLOAD_OPS)).filter(|_| self.choices.chance(60)),
        };
        let is_typed = promised_op(ty).is_some() || self.choices.chance(15);
        is_for_ops.then(|| self.find(name, is_typed))
    }

    /// The handles for each field.
    fn operands_for(&mut self, def: &'static OpDef) -> Vec<Vec<ValueId>> {
        let mut is_first = true;
        let for_field = |field: &Field| {
            let FieldKind::Operand(rule) = &field.kind else { return Vec::new() };
            let count = match (field.arity, std::mem::take(&mut is_first)) {
                (Arity::One, _) => 1,
                (Arity::Many, true) => 2,
                // With nothing to replicate, it has no text that `mlir-opt` reads.
                _ if def.name == "transform.replicate" => 1,
                _ => usize::from(self.choices.chance(4)),
            };
            (0..count).filter_map(|_| self.handle(def.name, rule)).collect()
        };
        def.fields.iter().map(for_field).collect()
    }

    fn try_op(&mut self, def: &'static OpDef, operands: &[Vec<ValueId>]) -> Option<OpId> {
        let mut state = OpState::new(def, self.next_line());
        for (index, field) in def.fields.iter().enumerate() {
            match &field.kind {
                FieldKind::Operand(_) => state.set_operands(index, &operands[index]),
                FieldKind::Result(rule) => {
                    let like_operand = operands
                        .iter()
                        .flatten()
                        .next()
                        .map(|&first| self.rewriter.ty(first))
                        .filter(|_| self.choices.chance(20));
                    let ty = like_operand
                        .into_iter()
                        .chain(self.menu.types.iter().copied())
                        .find(|&ty| (rule.accepts)(ty))?;
                    let count = if field.arity == Arity::One { 1 } else { self.choices.one_of([1, 2, 1, 2, 3, 0]) };
                    state.set_result_types(index, &vec![ty; count]);
                }
                FieldKind::Attr { rule, default } => {
                    let is_needed = field.arity == Arity::One && default.is_none();
                    if is_needed
                        || self.choices.chance(if field.key.ends_with("sizes") && !field.key.contains("scalable") {
                            85
                        } else {
                            10
                        })
                    {
                        let fitting: Vec<Attr> =
                            self.menu.attributes.iter().copied().filter(|&attr| (rule.accepts)(attr)).collect();
                        state.set_attr(field.key, self.choices.pick(&fitting));
                    }
                }
                FieldKind::Region(_) | FieldKind::Successor => {}
            }
        }
        let build =
            |rewriter: &mut Rewriter| state.create(rewriter).and_then(|op| verify_ops(rewriter, &[op]).map(|()| op));
        let op = self.rewriter.attempt(build).ok()?;
        if def.name == "transform.apply_patterns" {
            let region = self.rewriter.regions(op)[0];
            let (block, point) = (self.rewriter.add_block(region, &[]), self.rewriter.point);
            let canonicalization = self.rewriter.registry().op("transform.apply_patterns.canonicalization");
            let set =
                if self.choices.chance(45) { self.choices.pick(&self.menu.pattern_sets) } else { canonicalization };
            self.rewriter.set_end(block);
            set.and_then(|set| self.try_op(set, &vec![Vec::new(); set.fields.len()]));
            self.rewriter.point = point;
        }
        Some(op)
    }

    fn control(&mut self) {
        let (kind, yields, name) = (self.choices.below(6), self.choices.chance(40), format!("helper{}", self.lines));
        let (results, mode) =
            (Vec::from_iter(yields.then(any_op)), self.choices.one_of([FailureMode::Suppress, FailureMode::Propagate]));
        let what = if self.choices.chance(70) { self.choices.one_of(PAYLOAD_OPS) } else { "func.func" };
        let target = self.find(Some(if kind == 0 { what } else { "func.func" }), false);
        let target = if kind == 0 || self.choices.chance(3) { target } else { self.one_of_them(target) };
        let (helper, matcher) = ([Name::new(&name)], [Name::new(&format!("{name}_matcher"))]);
        if (3..=4).contains(&kind) {
            self.named_sequence(&name, yields, Self::few_steps);
        }
        if kind >= 4 {
            self.named_sequence(&matcher[0], true, |writer| {
                OperationName::build().operand_handle(writer.handles[0]).op_names(&[what]).create(&mut writer.rewriter);
            });
        }
        self.next_line();
        let regions: Vec<_> = (0..if kind == 2 { 2 } else { 0 }).map(|_| self.rewriter.create_region()).collect();
        let rewriter = &mut self.rewriter;
        let op = match kind {
            0 => Foreach::build().targets(&[target]).results(&results).create(rewriter).0,
            1 => {
                Sequence::build().failure_propagation_mode(mode).root(Some(target)).results(&results).create(rewriter).0
            }
            2 => Alternatives::build().scope(Some(target)).results(&results).alternatives(&regions).create(rewriter).0,
            3 => {
                Include::build()
                    .target(&helper)
                    .failure_propagation_mode(mode)
                    .arguments(&[target])
                    .results(&results)
                    .create(rewriter)
                    .0
            }
            4 => {
                let walk =
                    ForeachMatch::build().root(target).matchers(&[&matcher]).actions(&[&helper]).flatten_results(true);
                walk.updated(any_op()).forwarded_outputs(&results).create(rewriter).0
            }
            _ => CollectMatching::build().root(target).matcher(&matcher).results(&[any_op()]).create(rewriter).0,
        };
        for _ in 0..self.rewriter.regions(op).len() {
            self.block(op, kind == 2, yields, Self::few_steps);
        }
        self.finish_step(op);
    }

    /// Payloads have two functions, and a match needs a single scope.
    fn one_of_them(&mut self, functions: ValueId) -> ValueId {
        let split = handhold::interp::ops::handles::SplitHandle::build()
            .handle(functions)
            .fail_on_payload_too_small(false)
            .overflow_result(Some(1));
        self.next_line();
        let split = split.results(&[any_op(); 2]).create(&mut self.rewriter);
        split.results(&self.rewriter)[self.choices.below(2)]
    }
}
