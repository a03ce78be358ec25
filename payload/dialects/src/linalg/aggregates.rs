//! Ops that stand for several structured ones: softmax, and the three transforms of a Winograd convolution.

use handhold_ir::attributes::codec::I64;
use handhold_ir::interfaces::{DestinationStyle, OpEffects};
use handhold_ir::{DYNAMIC, Effects, Ir, OpId, Result, TypeRule, enum_attr, ops, require};

use crate::common::rules::{RANKED_TENSOR, SHAPED};

enum_attr! {
    /// `F(m, r)`: `m` outputs of a filter of size `r` are computed at once.
    pub enum WinogradFmr: i32 { F2x3 => "F_2_3", F4x3 => "F_4_3", F2x5 => "F_2_5" }
}

impl WinogradFmr {
    /// `(m, r)`
    pub fn sizes(self) -> (i64, i64) {
        match self {
            WinogradFmr::F2x3 => (2, 3),
            WinogradFmr::F4x3 => (4, 3),
            WinogradFmr::F2x5 => (2, 5),
        }
    }
}

const RANK_4_OR_6: TypeRule = TypeRule::new("4D or 6D tensor", |ty| ty.is_tensor() && matches!(ty.rank(), 4 | 6));

ops! {
    Softmax = "linalg.softmax" {
        input: operand(SHAPED),
        output: operand(SHAPED),
        dimension: attr(I64),
        results: results(RANKED_TENSOR),
    } [.format(" attrs dimension($dimension) ins($input : type($input)) outs($output : type($output)) \
            {?-> type($results)?}")
        .with(&DestinationStyle("output"))
        .with(&OpEffects(|ir, op, report| {
            let accesses = [Effects::READ, Effects::READ | Effects::WRITE].into_iter().zip(ir.operands(op));
            accesses.filter(|(_, operand)| ir.ty(**operand).is_memref())
                .for_each(|(effects, &on)| report(effects, Some(on)));
        }))
        .verify(|ir, op| {
            let (input, output) = (ir.ty(Softmax(op).input(ir)), ir.ty(Softmax(op).output(ir)));
            let fits = input.element() == output.element() && input.shape_is_compatible(output) && output.is_ranked();
            require!(fits, ir, op, "incompatible output type");
            let is_in_range = (0..input.rank() as i64).contains(&Softmax(op).dimension(ir));
            require!(is_in_range, ir, op, "incorrect dimension specified");
            ir.verify_destination_style(op)
        })]

    WinogradFilterTransform = "linalg.winograd_filter_transform"
        [.verify(|ir, op| verify_winograd(ir, op, filter_result))],
    WinogradInputTransform = "linalg.winograd_input_transform"
        [.verify(|ir, op| verify_winograd(ir, op, input_result))],
    WinogradOutputTransform = "linalg.winograd_output_transform"
        [.verify(|ir, op| verify_winograd(ir, op, output_result))]
    {
        input: operand(RANK_4_OR_6),
        output: operand(RANK_4_OR_6),
        fmr: attr(WinogradFmr),
        result: result(RANK_4_OR_6),
    } [.format(" attrs fmr($fmr) ins($input : type($input)) outs($output : type($output)) -> type($result)")
        .with(&DestinationStyle("output"))]
}

/// From the shapes of the input and the output, and `(m, r)`: the shape that the output must have.
type ExpectedShape = fn(&[i64], &[i64], (i64, i64)) -> Option<Vec<i64>>;

fn filter_result(filter: &[i64], _: &[i64], (m, r): (i64, i64)) -> Option<Vec<i64>> {
    let &[filters, height, width, channels] = filter else { return None };
    let tile = |size: i64| if size == r { Some(m + r - 1) } else { (size == 1).then_some(1) };
    (height == r || width == r).then_some(vec![tile(height)?, tile(width)?, channels, filters])
}

fn input_result(input: &[i64], output: &[i64], (m, r): (i64, i64)) -> Option<Vec<i64>> {
    let &[batch, height, width, channels] = input else { return None };
    let split = |size: i64, stated_tile: i64| match size {
        DYNAMIC => (m + r - 1, DYNAMIC),
        _ if stated_tile == 1 => (1, size),
        _ => (m + r - 1, (size - (r - 1)) / m),
    };
    let ((tile_height, rows), (tile_width, columns)) = (split(height, output[0]), split(width, output[1]));
    Some(vec![tile_height, tile_width, rows, columns, batch, channels])
}

fn output_result(value: &[i64], _: &[i64], (m, r): (i64, i64)) -> Option<Vec<i64>> {
    let &[tile_height, tile_width, rows, columns, batch, filters] = value else { return None };
    let joined = |tile: i64, count: i64| match tile {
        _ if tile == DYNAMIC || count == DYNAMIC => Some(DYNAMIC),
        1 => Some(count),
        _ => count.checked_mul(m).filter(|_| tile == m + r - 1),
    };
    Some(vec![batch, joined(tile_height, rows)?, joined(tile_width, columns)?, filters])
}

fn verify_winograd(ir: &Ir, op: OpId, expected: ExpectedShape) -> Result {
    let this = WinogradFilterTransform(op);
    let (input, output) = (ir.ty(this.input(ir)), ir.ty(this.output(ir)));
    let Some(shape) = expected(input.shape(), output.shape(), this.fmr(ir).sizes()) else {
        return Err(ir.op_error(op, format_args!("cannot transform '{input}' by {}", this.fmr(ir).keyword())));
    };
    require!(input.element() == output.element(), ir, op, "expects one element type for input and output");
    require!(output.with_shape(&shape).shape_is_compatible(output), ir, op, "the output shape is not expected");
    ir.verify_destination_style(op)
}
