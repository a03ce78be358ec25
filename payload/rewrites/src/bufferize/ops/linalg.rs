//! Bufferizes structured ops and `linalg.softmax`.

use handhold_dialects::linalg::{CopyOp, Softmax, Structured};
use handhold_ir::RegistryBuilder;

use crate::bufferize::{Bufferizable, Insertion};

pub(in crate::bufferize) const STRUCTURED: Bufferizable = Bufferizable {
    reads: |analysis, at| Structured(at.op).needs_contents(analysis.ir, at.index()),
    ..Bufferizable::DEFAULT
};

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<CopyOp>(&Bufferizable { inserts: Some(Insertion::Whole), ..STRUCTURED });
    builder.attach::<Softmax>(&Bufferizable { reads: |_, at| at.index() == 0, ..Bufferizable::DEFAULT });
}
