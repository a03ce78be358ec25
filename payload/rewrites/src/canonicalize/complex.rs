//! The canonicalization patterns of `complex`.

use handhold_dialects::arith::{Bitcast, NegF, input_of};
use handhold_dialects::common::result_type;
use handhold_dialects::complex;
use handhold_ir::{Op, OpId, Rewriter};

use super::arith::{merge_casts, replace_by_new};
use crate::Pattern;

pub(super) static PATTERNS: &[Pattern] = &[
    Pattern::on::<complex::Bitcast>("merge-bitcasts", |rewriter, op| {
        let input = rewriter.operands(op)[0];
        let original = input_of::<complex::Bitcast>(rewriter, input).or(input_of::<Bitcast>(rewriter, input))?;
        let is_complex = rewriter.ty(original).is_complex() || result_type(rewriter, op).is_complex();
        replace_by_new(rewriter, op, if is_complex { complex::Bitcast::def() } else { Bitcast::def() }, &[original])
    }),
    Pattern::on::<Bitcast>("merge-bitcasts", merge_casts::<complex::Bitcast, complex::Bitcast>),
    Pattern::on::<complex::Re>("negate-one-part", |rewriter, op| negated_part(rewriter, op, 0)),
    Pattern::on::<complex::Im>("negate-one-part", |rewriter, op| negated_part(rewriter, op, 1)),
];

fn negated_part(rewriter: &mut Rewriter, op: OpId, position: usize) -> Option<()> {
    let create =
        rewriter.defined_by::<complex::Create>(input_of::<complex::Neg>(rewriter, rewriter.operands(op)[0])?)?;
    replace_by_new(rewriter, op, NegF::def(), &[rewriter.operands(create.0)[position]])
}
