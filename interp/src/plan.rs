//! What the interpreter works out about a block once, however often it runs.

use handhold_ir::{BlockId, Ir, Loc, OpId, Traits, Use, ValueId};
use smallvec::SmallVec;

use crate::{Step, consumes};

pub struct PlannedStep {
    pub op: OpId,
    /// Kept here, since a script that is part of its own payload may lose the op.
    pub loc: Loc,
    pub name: &'static str,
    pub step: Option<&'static Step>,
    /// The positions of the operands that it consumes.
    pub consumed: SmallVec<[usize; 2]>,
}

pub(crate) struct Plan {
    pub(crate) steps: Vec<PlannedStep>,
    pub(crate) yielded: Vec<ValueId>,
}

impl PlannedStep {
    pub(crate) fn new(ir: &Ir, op: OpId) -> PlannedStep {
        let consumed = (0..ir.operands(op).len()).filter(|&index| consumes(ir, Use::new(op, index))).collect();
        PlannedStep { op, loc: ir.loc(op), name: ir.name(op), step: ir.interface(op), consumed }
    }
}

impl Plan {
    pub(crate) fn new(ir: &Ir, block: BlockId) -> Plan {
        let terminator = ir.last_op(block).filter(|&last| ir.has(last, Traits::TERMINATOR));
        // Symbols, such as PDL patterns, are there to be named and not to be run.
        let steps = ir.ops_in(block).filter(|&op| Some(op) != terminator && !ir.has(op, Traits::SYMBOL));
        Plan {
            steps: steps.map(|op| PlannedStep::new(ir, op)).collect(),
            yielded: terminator.map(|terminator| ir.operands(terminator).to_vec()).unwrap_or_default(),
        }
    }
}
