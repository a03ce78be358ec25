//! The ops that run other steps: loops, sequences, alternatives, calls and matchers.

use handhold::interp::ops::callable::Include;
use handhold::interp::ops::control::{Alternatives, FailureMode, Foreach, Sequence};
use handhold::interp::ops::handles::SplitHandle;
use handhold::interp::ops::matchers::{CollectMatching, ForeachMatch};
use handhold::interp::ops::predicates::OperationName;
use handhold::interp::ops::structured::matchers::{MatchStructured, MatchYield};
use handhold::ir::{Name, OpId, Point, ValueId};

use super::menu::PAYLOAD_OPS;
use super::{Sees, Writer, any_op};

/// What the op around a block has to know of it.
#[derive(Clone, Copy)]
struct Shape {
    /// The name of the payload ops that it is about.
    subject: &'static str,
    yields: bool,
    mode: FailureMode,
}

impl Writer<'_, '_> {
    pub(super) fn control(&mut self) {
        let shape = Shape {
            subject: if self.choices.chance(70) { self.choices.one_of(PAYLOAD_OPS) } else { "func.func" },
            yields: self.choices.chance(40),
            mode: self.choices.one_of([FailureMode::Suppress, FailureMode::Propagate]),
        };
        let write = self.choices.one_of([
            Self::foreach,
            Self::sequence,
            Self::alternatives,
            Self::include,
            Self::foreach_match,
            Self::collect_matching,
            Self::match_structured,
            Self::foreach,
        ]);
        let op = write(self, shape);
        self.finish_step(op);
    }

    fn foreach(&mut self, Shape { subject, yields, .. }: Shape) -> OpId {
        let targets = self.find(Some(subject));
        self.next_line();
        let op =
            Foreach::build().targets(&[targets]).results(yields.then(any_op).as_slice()).create(&mut self.rewriter);
        self.block(op.0, Sees::OuterHandles, yields, |writer| {
            // An earlier iteration may have erased this one's element.
            if writer.choices.chance(50) {
                writer.make_use_of(writer.handles[writer.handles.len() - 1]);
            }
            writer.few_steps();
        });
        op.0
    }

    fn sequence(&mut self, Shape { yields, mode, .. }: Shape) -> OpId {
        let build = Sequence::build().failure_propagation_mode(mode).root(Some(self.function()));
        let op = build.results(yields.then(any_op).as_slice()).create(&mut self.rewriter);
        self.block(op.0, Sees::OuterHandles, yields, Self::few_steps);
        op.0
    }

    fn alternatives(&mut self, Shape { yields, .. }: Shape) -> OpId {
        let (scope, regions) = (self.function(), [(); 2].map(|()| self.rewriter.create_region()));
        let build = Alternatives::build().scope(Some(scope)).results(yields.then(any_op).as_slice());
        let op = build.alternatives(&regions).create(&mut self.rewriter);
        for _ in regions {
            self.block(op.0, Sees::OnlyItsArgument, yields, Self::few_steps);
        }
        op.0
    }

    fn include(&mut self, Shape { yields, mode, .. }: Shape) -> OpId {
        let (callee, scope) = (self.action(yields), self.function());
        let build = Include::build().target(&callee).failure_propagation_mode(mode).arguments(&[scope]);
        build.results(yields.then(any_op).as_slice()).create(&mut self.rewriter).0
    }

    fn foreach_match(&mut self, Shape { subject, yields, .. }: Shape) -> OpId {
        let (matcher, action, scope) = (self.matcher(subject), self.action(yields), self.function());
        let build = ForeachMatch::build().root(scope).matchers(&[&matcher]).actions(&[&action]).flatten_results(true);
        build.updated(any_op()).forwarded_outputs(yields.then(any_op).as_slice()).create(&mut self.rewriter).0
    }

    fn collect_matching(&mut self, Shape { subject, .. }: Shape) -> OpId {
        let (matcher, scope) = (self.matcher(subject), self.function());
        CollectMatching::build().root(scope).matcher(&matcher).results(&[any_op()]).create(&mut self.rewriter).0
    }

    fn match_structured(&mut self, Shape { mode, .. }: Shape) -> OpId {
        let all = self.find(None);
        self.each(all, |writer, target| writer.predicates(target, mode))
    }

    /// A `foreach` without results, whose body is written for the handle to one element.
    pub(super) fn each(&mut self, targets: ValueId, body: impl FnOnce(&mut Self, ValueId)) -> OpId {
        self.next_line();
        let op = Foreach::build().targets(&[targets]).create(&mut self.rewriter).0;
        self.block(op, Sees::OuterHandles, false, |writer| body(writer, writer.handles[writer.handles.len() - 1]));
        op
    }

    fn predicates(&mut self, target: ValueId, mode: FailureMode) {
        let build = MatchStructured::build().current(target).failure_propagation_mode(Some(mode));
        let (op, outside) = (build.create(&mut self.rewriter).0, self.rewriter.point);
        let region = self.rewriter.regions(op)[0];
        let body = self.rewriter.add_block(region, &[any_op()]);
        self.rewriter.point = Some(Point::End(body));
        for _ in 0..=self.choices.below(3) {
            let Some(def) = self.choices.pick(&self.menu.predicates) else { break };
            let mut operands = vec![Vec::new(); def.fields.len()];
            operands[0] = self.rewriter.arguments(body).to_vec();
            self.write_op(def, &operands);
        }
        MatchYield::build().create(&mut self.rewriter);
        self.rewriter.point = outside;
    }

    fn action(&mut self, yields: bool) -> [Name; 1] {
        let name = Name::new(&format!("action{}", self.lines));
        self.named_sequence(&name, yields, Self::few_steps);
        [name]
    }

    fn matcher(&mut self, subject: &str) -> [Name; 1] {
        let name = Name::new(&format!("matcher{}", self.lines));
        self.named_sequence(&name, true, |writer| {
            OperationName::build().operand_handle(writer.handles[0]).op_names(&[subject]).create(&mut writer.rewriter);
        });
        [name]
    }

    /// Mostly one function, as a match needs a single scope. The next op gets a line of its own.
    fn function(&mut self) -> ValueId {
        let all = self.find(Some("func.func"));
        let chosen = if self.choices.chance(3) { all } else { self.one_of_them(all) };
        self.next_line();
        chosen
    }

    /// One of the first two ops of a handle. Inside a function, which has only itself to match, it is the first.
    pub(super) fn one_of_them(&mut self, all: ValueId) -> ValueId {
        let split = SplitHandle::build().handle(all).fail_on_payload_too_small(false).overflow_result(Some(2));
        self.next_line();
        let split = split.results(&[any_op(); 3]).create(&mut self.rewriter);
        self.next_line();
        split.results(&self.rewriter)[usize::from(self.is_at_root && self.choices.chance(50))]
    }
}
