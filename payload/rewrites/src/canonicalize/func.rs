//! The canonicalization pattern of `func`.

use handhold_dialects::func::{Call, CallIndirect};

use crate::Pattern;
use crate::edit::replace_with;

pub(super) static PATTERNS: &[Pattern] =
    &[Pattern::on::<CallIndirect>("call-constant-function-directly", |rewriter, op| {
        let (call, types) = (CallIndirect(op), rewriter.types(rewriter.results(op)));
        let callee = rewriter.constant(call.callee(rewriter))?.as_symbol()?;
        let direct = Call::build().callee(&callee).arguments(call.arguments(rewriter)).results(&types).create(rewriter);
        replace_with(rewriter, op, direct)
    })];
