//! What bufferization needs to know of an op.

use std::ops::Range;

use handhold_dialects::linalg::Structured;
use handhold_ir::{Ir, OpId, Result, Rewriter, Use, ValueId};
use smallvec::SmallVec;

use super::{Analysis, Converter, Options, ops};

/// The interface of an op that can work on buffers in the place of tensors. Structured ops need none.
///
/// A question about an operand is about a tensor, and asks what happens if the op gets that tensor's very buffer.
#[derive(Clone, Copy)]
pub struct Bufferizable {
    /// The operands whose new values the op's results are, in order.
    pub updated: fn(&Ir, OpId) -> Range<usize>,
    pub reads: fn(&Analysis, Use) -> bool,
    pub writes: fn(&Analysis, Use) -> bool,
    pub aliases: fn(&Analysis, Use) -> Aliases,
    /// Whether a copy of the operand would not do.
    pub must_be_in_place: fn(Use) -> bool,
    /// Whether the buffer of one of the op's results or block arguments may be written.
    pub is_writable: fn(&Ir, OpId, ValueId) -> bool,
    /// Whether the elements of its result have no values yet.
    pub is_undefined: fn(&Ir, OpId) -> bool,
    /// Its results are what the terminator of one of its regions yields, once.
    pub yields_results: bool,
    /// Where in its second operand it writes its first, if that is what it does.
    pub inserts: Option<Insertion>,
    /// It is part of a function's signature or of a call, so it is bufferized only if [`Options::boundaries`] is set.
    pub is_at_boundary: bool,
    /// Runs once every operand is decided. It may refuse the op, or name further operands to copy.
    pub review: fn(&Analysis, OpId) -> Result<Vec<Use>>,
    /// For an op that makes a new tensor: makes that by a `bufferization.alloc_tensor` and ops that fill it. Those are
    /// converted in its place.
    pub expand: Option<fn(&mut Rewriter, OpId) -> Result<ValueId>>,
    /// Replaces the op, which already has buffers for operands, and converts what its regions hold.
    pub convert: fn(&mut Converter, &mut Rewriter, OpId) -> Result,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Insertion {
    /// In the op's slice.
    Slice,
    Whole,
}

/// A value that may share an operand's buffer.
#[derive(Clone, Copy, Debug)]
pub struct Alias {
    pub value: ValueId,
    /// It is that whole buffer, not a part of it.
    pub is_equivalent: bool,
    /// It does share it, and is not one choice of several.
    pub is_definite: bool,
}

pub type Aliases = SmallVec<[Alias; 1]>;

impl Alias {
    /// It is the operand's buffer.
    pub fn whole(value: ValueId) -> Alias {
        Alias { value, is_equivalent: true, is_definite: true }
    }

    /// It is a part of the operand's buffer.
    pub fn part(value: ValueId) -> Alias {
        Alias { value, is_equivalent: false, is_definite: true }
    }

    /// It is either the operand's buffer or another.
    pub fn choice(value: ValueId) -> Alias {
        Alias { value, is_equivalent: true, is_definite: false }
    }

    /// Nothing more is known.
    pub fn possible(value: ValueId) -> Alias {
        Alias { value, is_equivalent: false, is_definite: false }
    }
}

impl Bufferizable {
    /// An op that reads all its tensors, and writes its results into its inits if it is of destination style.
    /// On buffers it is the same op without those results.
    pub const DEFAULT: Bufferizable = Bufferizable {
        updated: Ir::init_range,
        reads: |_, _| true,
        writes: |analysis, at| updated_operands(analysis.ir, at.op).contains(&at.index()),
        aliases: |analysis, at| {
            let mut pairs = updated_operands(analysis.ir, at.op).zip(analysis.ir.results(at.op));
            pairs.find(|&(index, _)| index == at.index()).map(|(_, &result)| Alias::whole(result)).into_iter().collect()
        },
        must_be_in_place: |_| false,
        is_writable: |_, _, _| true,
        is_undefined: |_, _| false,
        yields_results: false,
        inserts: None,
        is_at_boundary: false,
        review: |_, _| Ok(Vec::new()),
        expand: None,
        convert: |converter, rewriter, op| converter.drop_tensor_results(rewriter, op),
    };

    /// An op whose result is the buffer of its first operand, which it does not touch.
    pub const VIEW: Bufferizable = Bufferizable {
        reads: |_, _| false,
        aliases: |analysis, at| {
            (at.index() == 0).then(|| Alias::whole(analysis.ir.results(at.op)[0])).into_iter().collect()
        },
        ..Bufferizable::DEFAULT
    };

    /// What is assumed of an op that stays on tensors.
    pub(super) const UNKNOWN: Bufferizable = Bufferizable {
        writes: |_, _| true,
        aliases: |analysis, at| {
            let results = analysis.ir.results(at.op).iter().copied();
            results.filter(|&result| analysis.ir.ty(result).is_tensor()).map(Alias::possible).collect()
        },
        is_writable: |_, _, _| false,
        ..Bufferizable::DEFAULT
    };

    pub(super) fn of(ir: &Ir, op: OpId) -> Option<&'static Bufferizable> {
        ir.interface(op).or_else(|| Structured::of(ir, op).map(|_| &ops::linalg::STRUCTURED))
    }
}

impl Options {
    /// The interface of `op`, unless it is to be taken for an unknown op.
    pub(super) fn behaviour(&self, ir: &Ir, op: OpId) -> Option<&'static Bufferizable> {
        Bufferizable::of(ir, op).filter(|behaviour| !behaviour.is_at_boundary || self.boundaries.is_some())
    }

    /// The interface of `op`, unless it stays on tensors. A branch does if the op around it does.
    pub(super) fn conversion(&self, ir: &Ir, op: OpId) -> Option<&'static Bufferizable> {
        let owner_converts = || ir.parent_op(op).is_some_and(|owner| self.converts(ir, owner));
        self.behaviour(ir, op).filter(|_| ir.successors(op).is_empty() || owner_converts())
    }

    pub(super) fn converts(&self, ir: &Ir, op: OpId) -> bool {
        self.conversion(ir, op).is_some()
    }
}

pub(super) fn updated_operands(ir: &Ir, op: OpId) -> Range<usize> {
    Bufferizable::of(ir, op).map_or_else(|| ir.init_range(op), |behaviour| (behaviour.updated)(ir, op))
}

pub(super) fn yields_results(ir: &Ir, op: OpId) -> bool {
    Bufferizable::of(ir, op).is_some_and(|behaviour| behaviour.yields_results)
}

pub(super) fn insertion(ir: &Ir, op: OpId) -> Option<Insertion> {
    Bufferizable::of(ir, op)?.inserts
}
