//! Well-typed scripts, made from the declarations of the transform ops.

mod control;
mod menu;
mod steps;

use handhold::interp::ops::annotate::Annotate;
use handhold::interp::ops::callable::{Effect, NamedSequence, WITH_NAMED_SEQUENCE};
use handhold::interp::ops::control::{FailureMode, Sequence, Yield};
use handhold::interp::ops::search::{Interface, Match};
use handhold::interp::types::{ANY_OP_TYPE, OP_TYPE};
use handhold::interp::{DEFAULT_ENTRY, consumes, is_consumed};
use handhold::ir::builtin::Module;
use handhold::ir::{Attr, BlockId, Loc, OpId, Point, Rewriter, Type, Use, ValueId};

pub(crate) use menu::Menu;

use crate::choices::Choices;
use crate::faults;

#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    /// No regions, calls or suppressed failures: the steps on which `mlir-opt` is a fair judge.
    pub(crate) is_flat: bool,
    /// Use the ops that break tracking on purpose.
    pub(crate) has_faults: bool,
}

/// Which handles the steps of a block may name.
#[derive(Clone, Copy, PartialEq)]
enum Sees {
    OuterHandles,
    OnlyItsArgument,
}

/// Writes one script, op by op.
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
    steps_written: usize,
    /// Whether the scope to match in is the whole payload.
    is_at_root: bool,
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
        let mut writer = Writer {
            rewriter,
            choices,
            menu,
            style,
            table,
            handles: Vec::new(),
            suspect: 0,
            depth: 0,
            lines: 0,
            steps_written: 0,
            is_at_root: true,
        };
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
        let argument = self.block(sequence.0, Sees::OnlyItsArgument, yields, body);
        let effect = if is_consumed(&self.rewriter, argument) { Effect::Consumed } else { Effect::ReadOnly };
        sequence.set_effect(&mut self.rewriter, 0, effect);
        sequence
    }

    /// Fills the op's first empty region with a block that takes one handle. Returns that.
    fn block(&mut self, op: OpId, sees: Sees, yields: bool, body: impl FnOnce(&mut Self)) -> ValueId {
        let region = self.rewriter.regions(op).iter().copied().find(|&region| self.rewriter.blocks(region).is_empty());
        self.next_line();
        let block = self.rewriter.add_block(region.expect("the op has a region left"), &[any_op()]);
        let (argument, outer, point) = (
            self.rewriter.arguments(block)[0],
            (self.handles.clone(), self.suspect, self.is_at_root),
            self.rewriter.point,
        );
        if sees == Sees::OnlyItsArgument {
            (self.handles, self.suspect, self.is_at_root) = (Vec::new(), 0, self.depth == 0);
        }
        self.handles.push(argument);
        self.rewriter.set_end(block);
        self.depth += 1;
        body(self);
        self.depth -= 1;
        let yielded = self.handles.iter().rev().copied().find(|&handle| yields && self.rewriter.ty(handle) == any_op());
        Yield::build().values(yielded.as_slice()).create(&mut self.rewriter);
        ((self.handles, self.suspect, self.is_at_root), self.rewriter.point) = (outer, point);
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
        self.block(sequence.0, Sees::OuterHandles, false, |writer| writer.steps(count));
    }

    fn steps(&mut self, count: usize) {
        for _ in 0..count {
            match () {
                () if self.style.has_faults && self.choices.chance(5) => self.fault(),
                () if !self.style.is_flat && self.depth < 4 && self.choices.chance(2) => self.watched_cleanup(),
                () if !self.style.is_flat && self.depth < 4 && self.choices.chance(14) => self.control(),
                () if self.choices.chance(if self.style.is_flat { 35 } else { 2 }) => self.watched_step(),
                () => self.step(),
            }
        }
    }

    fn few_steps(&mut self) {
        let count = 1 + self.choices.below(3);
        self.steps(count);
    }

    fn finish_step(&mut self, op: OpId) {
        let ir = &*self.rewriter;
        if (0..ir.operands(op).len()).any(|index| consumes(ir, Use::new(op, index))) {
            self.suspect = self.handles.len();
        }
        self.handles.extend(ir.results(op));
    }

    /// Matches ops by name, or all structured ops, in the block's scope.
    pub(crate) fn find(&mut self, name: Option<&str>) -> ValueId {
        self.find_as(name, any_op())
    }

    /// As [`Writer::find`], with a handle whose type promises the name.
    fn find_typed(&mut self, name: &str) -> ValueId {
        self.find_as(Some(name), Type::dialect(&OP_TYPE, [Attr::string(name)]))
    }

    fn find_as(&mut self, name: Option<&str>, ty: Type) -> ValueId {
        let (names, interface) = (Vec::from_iter(name), name.is_none().then_some(Interface::Linalg));
        self.next_line();
        let search =
            Match::build().target(self.handles[0]).ops(name.map(|_| &names[..])).interface(interface).results(ty);
        let found = search.create(&mut self.rewriter).results(&self.rewriter);
        self.handles.push(found);
        found
    }

    pub(crate) fn make_use_of(&mut self, handle: ValueId) {
        self.next_line();
        Annotate::build().target(handle).name("used").create(&mut self.rewriter);
    }

    /// Any step, while a handle to other ops has a later use.
    fn watched_step(&mut self) {
        let name = Some(self.choices.one_of(menu::PAYLOAD_OPS)).filter(|&name| name != "func.func");
        let watched = self.find(name);
        self.step();
        self.make_use_of(watched);
    }

    /// Folds and erases scalar ops, while a handle or a `foreach` still has them to use.
    fn watched_cleanup(&mut self) {
        let Some(cleanup) = self.rewriter.registry().op("transform.apply_patterns") else { return };
        let victim = self.choices.one_of(["arith.addi", "arith.muli", "arith.constant"]);
        let watched = self.find(Some(victim));
        if self.choices.chance(50) {
            self.step_of(cleanup);
            return self.make_use_of(watched);
        }
        self.each(watched, |writer, element| {
            writer.make_use_of(element);
            writer.step_of(cleanup);
        });
    }

    /// A step that breaks tracking, often while another handle watches its victims.
    fn fault(&mut self) {
        let victim = self.choices.one_of(faults::VICTIMS);
        let watched = self.choices.chance(40).then(|| self.find(Some(victim)));
        self.choices.pick(faults::OPS).into_iter().for_each(|def| self.step_of(def()));
        watched.into_iter().for_each(|watched| self.make_use_of(watched));
    }
}
