//! Records each step with its handles and its changes, for `--trace`, `--diff` and `--report`.

use std::time::{Duration, Instant};

use handhold_interp::{Entity, HandleId, Interpreter, Observer, PlannedStep, StepReport};
use handhold_ir::{Change, Loc, OpId, Result, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::history::{Delta, History};
use super::listing::{self, bare_name};
use crate::files::write_stderr;

#[derive(Clone, Copy, Default)]
pub struct Wanted {
    /// Write a line for each step.
    pub trace: bool,
    /// Write its diff too.
    pub diff: bool,
    /// Keep everything for a page.
    pub report: bool,
}

/// A handle as one step met it.
pub struct Mention {
    pub name: String,
    pub size: usize,
    pub is_consumed: bool,
    /// An index into the lifelines.
    pub life: usize,
}

#[derive(Default)]
pub struct Record {
    pub name: &'static str,
    pub loc: Option<Loc>,
    pub depth: usize,
    pub inputs: Vec<Mention>,
    pub outputs: Vec<Mention>,
    pub made: usize,
    pub erased: usize,
    pub time: Duration,
    pub failure: Option<String>,
    pub delta: Delta,
    pub diff: String,
}

/// One binding of a handle. Numbers are those of records.
pub struct Lifeline {
    pub name: String,
    /// Its ops, or the ops that define its values, from each of these records on.
    pub contents: Vec<(usize, Vec<OpId>)>,
    pub stale_from: Option<usize>,
}

#[derive(Default)]
pub struct Recorder {
    wanted: Wanted,
    /// The first is the payload as it came.
    pub(super) records: Vec<Record>,
    pub(super) lifelines: Vec<Lifeline>,
    lives: FxHashMap<HandleId, usize>,
    history: History,
    /// The steps that are running, innermost last.
    open: Vec<(usize, Instant)>,
    /// The handles whose ops the running step replaced or erased.
    moved: FxHashSet<HandleId>,
    written: usize,
}

fn ops_of(run: &Interpreter, handle: HandleId) -> Vec<OpId> {
    let entities = run.handle_by_id(handle).into_iter().flat_map(|handle| handle.contents.entities());
    let op_of = |entity: Entity| entity.op().or_else(|| run.ir.value_owner(entity.value()?));
    entities.filter(|entity| entity.exists(run.ir)).filter_map(op_of).collect()
}

impl Recorder {
    pub fn new(wanted: Wanted) -> Recorder {
        Recorder { wanted, written: 1, ..Recorder::default() }
    }

    fn follows_text(&self) -> bool {
        self.wanted.diff || self.wanted.report
    }

    fn mention(&mut self, run: &Interpreter, value: ValueId, is_consumed: bool) -> Mention {
        let (name, now) = (bare_name(run.ir, value), self.records.len() - 1);
        let life = run.handle_id(value).filter(|_| self.wanted.report).map(|handle| {
            *self.lives.entry(handle).or_insert_with(|| {
                self.lifelines.push(Lifeline {
                    name: name.clone(),
                    contents: vec![(now, ops_of(run, handle))],
                    stale_from: None,
                });
                self.lifelines.len() - 1
            })
        });
        Mention { name, size: run.contents(value).len(), is_consumed, life: life.unwrap_or_default() }
    }

    /// Brings the lifelines up to date: those of `moved` handles, and whether each one is stale.
    fn extend_lifelines(&mut self, run: &Interpreter) {
        let now = self.records.len() - 1;
        self.lives.retain(|&id, &mut life| {
            let (Some(handle), lifeline) = (run.handle_by_id(id), &mut self.lifelines[life]) else { return false };
            lifeline.stale_from = handle.contents.stale.as_ref().map(|_| lifeline.stale_from.unwrap_or(now));
            if self.moved.contains(&id) && lifeline.stale_from.is_none() {
                lifeline.contents.push((now, ops_of(run, id)));
            }
            true
        });
        self.moved.clear();
    }

    fn set_delta(&mut self, index: usize, delta: Delta) {
        if self.wanted.diff {
            self.records[index].diff = listing::diff(&delta, &self.history);
        }
        if self.wanted.report {
            self.records[index].delta = delta;
        }
    }

    /// Writes the lines of the steps so far. Inner steps wait for the outer one, whose line comes first.
    pub fn flush(&mut self) {
        if self.wanted.trace {
            write_stderr(&self.records.iter().skip(self.written).map(listing::line).collect::<String>());
        }
        if !self.wanted.report {
            self.records.truncate(1);
        }
        self.written = self.records.len();
    }
}

impl Observer for Recorder {
    fn before_step(&mut self, run: &mut Interpreter, step: &PlannedStep) -> Result {
        if self.records.is_empty() {
            let delta = if self.follows_text() { self.history.start(run.ir, run.root()) } else { Delta::default() };
            self.records.push(Record { name: "start", delta, ..Record::default() });
            run.index_handles();
        }
        let index = self.records.len();
        self.records.push(Record { name: step.name, loc: Some(step.loc), depth: self.open.len(), ..Record::default() });
        let operands = run.ir.operands(step.op).iter().enumerate();
        self.records[index].inputs =
            operands.map(|(at, &value)| self.mention(run, value, step.consumed.contains(&at))).collect();
        self.open.push((index, Instant::now()));
        Ok(())
    }

    fn after_change(&mut self, run: &mut Interpreter, report: &mut StepReport) -> Result {
        let Some(&(index, start)) = self.open.last() else { return Ok(()) };
        let (record, changes) = (&mut self.records[index], report.watch.map_or(&[][..], |watch| run.ir.changes(watch)));
        record.time = start.elapsed();
        for change in changes {
            record.made += usize::from(matches!(change, Change::OpCreated(_)));
            record.erased += usize::from(matches!(change, Change::OpErased { .. }));
            if let (Change::OpErased { op, .. } | Change::OpReplaced { op, .. }, true) = (change, self.wanted.report) {
                self.moved.extend(run.holders((*op).into()));
            }
        }
        if self.follows_text() && !changes.is_empty() {
            let delta = self.history.follow(run.ir, run.root(), changes);
            self.set_delta(index, delta);
        }
        Ok(())
    }

    fn after_step(&mut self, run: &mut Interpreter, report: &mut StepReport) -> Result {
        let Some((index, _)) = self.open.pop() else { return Ok(()) };
        self.records[index].failure = report.failure.as_ref().map(|failure| failure.diagnostic().message.clone());
        self.records[index].outputs =
            run.ir.results(report.step.op).iter().map(|&value| self.mention(run, value, false)).collect();
        if !report.step.consumed.is_empty() || !self.moved.is_empty() {
            self.extend_lifelines(run);
        }
        if self.open.is_empty() {
            self.flush();
        }
        Ok(())
    }

    fn before_attempt(&mut self, _: &mut Interpreter) {
        self.history.begin_attempt();
    }

    fn after_attempt(&mut self, run: &mut Interpreter, kept: bool) {
        let delta = self.history.end_attempt(run.ir, run.root());
        if !kept {
            self.records.push(Record {
                name: "rolled back",
                loc: Some(run.loc()),
                depth: self.open.len(),
                ..Record::default()
            });
            self.set_delta(self.records.len() - 1, delta);
            self.moved.extend(self.lives.keys());
            self.extend_lifelines(run);
        }
    }
}
