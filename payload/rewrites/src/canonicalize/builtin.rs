//! The canonicalization pattern of `builtin`.

use handhold_dialects::builtin::UnrealizedConversionCast;

use crate::Pattern;
use crate::edit::replace_if_same_type;

pub(super) static PATTERNS: &[Pattern] =
    &[Pattern::on::<UnrealizedConversionCast>("cancel-conversion-casts", |rewriter, op| {
        let inputs = rewriter.operands(op).to_vec();
        let earlier = inputs.first().and_then(|&first| rewriter.defined_by::<UnrealizedConversionCast>(first));
        let original = earlier
            .filter(|earlier| earlier.outputs(rewriter) == inputs)
            .map(|earlier| earlier.inputs(rewriter).to_vec());
        replace_if_same_type(rewriter, op, &inputs).or_else(|| replace_if_same_type(rewriter, op, &original?))
    })];
