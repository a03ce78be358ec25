//! `transform.structured.match`, which finds ops by name, interface, attributes and types.

use handhold_dialects::linalg::Structured;
use handhold_ir::attributes::codec::{Dictionary, StrList, TypeAttr, TypeList};
use handhold_ir::{Ir, OpId, Type, enum_attr, ops};

use super::navigation::FOUND_OPS;
use crate::types::OP_HANDLE;
use crate::{Interpreter, Outcome, Step};

enum_attr! {
    pub enum Interface: i32 { Linalg => "LinalgOp", Tiling => "TilingInterface", LoopLike => "LoopLikeInterface" }
}

ops! {
    Match = "transform.structured.match" {
        target: operand(OP_HANDLE), ops: optional_attr(StrList), interface: optional_attr(Interface),
        op_attrs: optional_attr(Dictionary), filter_result_type: optional_attr(TypeAttr),
        filter_operand_types: optional_attr(TypeList), results: result(FOUND_OPS),
    } [.format(" {?ops`{`$ops`}`?} {?interface`{`$interface`}`?} {?attributes $op_attrs?} \
            {?filter_result_type = $filter_result_type?} {?filter_operand_types = $filter_operand_types?} in $target \
            attrs : fn-type($target, $results)")
        .with(&Step::reads(|run, op| Match(op).run(run)))]
}

impl Interface {
    pub(crate) fn is_on(self, ir: &Ir, op: OpId) -> bool {
        match self {
            Interface::Linalg => Structured::of(ir, op).is_some(),
            Interface::Tiling => handhold_rewrites::tiling::tileable(ir, op).is_some(),
            Interface::LoopLike => ir.is_loop(op),
        }
    }
}

/// One type stands for every operand.
fn has_operand_types(ir: &Ir, op: OpId, wanted: &[Type]) -> bool {
    let found = ir.types(ir.operands(op));
    if let [only] = wanted { found.iter().all(|ty| ty == only) } else { *found == *wanted }
}

impl Match {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let ir: &Ir = run.ir;
        let Some(root) = run.single_op(self.target(ir)) else {
            return Err(run.definite("requires exactly one target handle"));
        };
        let (names, interface, attrs) = (self.ops(ir), self.interface(ir), self.op_attrs(ir).unwrap_or_default());
        let (result_type, operand_types) = (self.filter_result_type(ir), self.filter_operand_types(ir));
        let (mut found, mut has_wrong_arity) = (Vec::new(), false);
        ir.walk_post_order(root, &mut |op| {
            let is_candidate = names.as_ref().is_none_or(|names| names.contains(&ir.name(op)))
                && interface.is_none_or(|interface| interface.is_on(ir, op))
                && attrs.entries().iter().all(|&(name, value)| ir.attrs(op).get_named(name) == Some(value))
                && result_type.is_none_or(|ty| *ir.types(ir.results(op)) == [ty]);
            if is_candidate {
                has_wrong_arity |=
                    operand_types.as_ref().is_some_and(|types| ![1, ir.operands(op).len()].contains(&types.len()));
                found.extend(operand_types.as_ref().is_none_or(|types| has_operand_types(ir, op, types)).then_some(op));
            }
        });
        if has_wrong_arity {
            return Err(run.definite(
                "If filter_operand_types contains more than a type, then it must contain as much types as \
                 the number of operands in the target ops",
            ));
        }
        run.set(self.results(run.ir), found);
        Ok(())
    }
}
