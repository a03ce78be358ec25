//! Bufferizes branches. The conversion of the region that they are in retypes their operands.

use handhold_dialects::cf::{Branch, CondBranch, Switch};
use handhold_ir::{Ir, RegistryBuilder, Use, ValueId};

use crate::bufferize::{Alias, Bufferizable};

const BRANCH: Bufferizable = Bufferizable {
    reads: |_, _| false,
    aliases: |analysis, at| receiver(analysis.ir, at).map(Alias::choice).into_iter().collect(),
    ..Bufferizable::DEFAULT
};

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<Branch>(&BRANCH).attach::<CondBranch>(&BRANCH).attach::<Switch>(&BRANCH);
}

/// The block argument that a branch passes its operand to.
fn receiver(ir: &Ir, at: Use) -> Option<ValueId> {
    let arguments = ir.successors(at.op).iter().flat_map(|&block| ir.arguments(block));
    arguments.copied().nth_back(ir.operands(at.op).len() - 1 - at.index())
}
