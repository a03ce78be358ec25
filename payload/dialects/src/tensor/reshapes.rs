//! Ops that change a tensor's shape: reshapes, concatenation and padding.

use handhold_ir::attributes::codec::{DenseI64, I64};
use handhold_ir::interfaces::ReplacementSources;
use handhold_ir::syntax::ResultNames;
use handhold_ir::{DYNAMIC, INDEX, Ir, OpId, Result, Traits, Type, TypeRule, ValueId, ops, require};

use super::ops::{Yield, verify_element_body};
use crate::common::rules::{RANKED_TENSOR, TENSOR};
use crate::common::{Index, Reassociation, verify_mixed_list, verify_reshape};

const SHAPE: TypeRule = TypeRule::new("1D tensor of signless integer or index values", |ty| {
    ty.is_tensor() && ty.rank() == 1 && ty.element().is_signless_or_index()
});

/// A handle to a replaced op looks through this op, to its first operand.
const REPACKAGES: ReplacementSources = ReplacementSources(|ir, op| ir.operands(op)[..1].into());

ops! {
    Reshape = "tensor.reshape" { source: operand(TENSOR), shape: operand(SHAPE), result: result(TENSOR) }
    [.traits(Traits::PURE).format(" $source($shape) attrs : fn-type(operands, results)")
        .with(&ResultNames::Fields(&["reshape"])).with(&REPACKAGES).verify(|ir, op| Reshape(op).verify(ir))]

    ExpandShape = "tensor.expand_shape" {
        source: operand(RANKED_TENSOR),
        reassociation: attr(Reassociation),
        output_shape: operands(INDEX),
        static_output_shape: attr(DenseI64),
        result: result(RANKED_TENSOR),
    } [.traits(Traits::PURE).with(&ResultNames::Fields(&["expanded"])).with(&REPACKAGES)
        .format(" $source $reassociation output_shape mixed($output_shape, $static_output_shape) \
            attrs : type($source) into type($result)")
        .verify(|ir, op| {
            let expand = ExpandShape(op);
            let (sizes, values) = (expand.static_output_shape(ir), expand.output_shape(ir));
            verify_mixed_list(ir, op, "output shape", ir.ty(expand.result(ir)).rank(), sizes, values)?;
            verify_regrouping(ir, op, expand.result(ir), expand.source(ir), &expand.reassociation(ir))
        })]

    CollapseShape = "tensor.collapse_shape" {
        source: operand(RANKED_TENSOR),
        reassociation: attr(Reassociation),
        result: result(RANKED_TENSOR),
    } [.traits(Traits::PURE).with(&ResultNames::Fields(&["collapsed"])).with(&REPACKAGES)
        .format(" $source $reassociation attrs : type($source) into type($result)")
        .verify(|ir, op| {
            let collapse = CollapseShape(op);
            verify_regrouping(ir, op, collapse.source(ir), collapse.result(ir), &collapse.reassociation(ir))
        })]

    Concat = "tensor.concat" { dim: attr(I64), inputs: operands(RANKED_TENSOR), result: result(RANKED_TENSOR) }
    [.traits(Traits::PURE).format(" dim($dim)~$inputs attrs : fn-type(operands, results)")
        .with(&ResultNames::Fields(&["concat"])).verify(|ir, op| Concat(op).verify(ir))]

    Pad = "tensor.pad" {
        source: operand(RANKED_TENSOR),
        low: operands(INDEX),
        high: operands(INDEX),
        static_low: attr(DenseI64),
        static_high: attr(DenseI64),
        nofold: flag(),
        result: result(RANKED_TENSOR),
        body: block(),
    } [.traits(Traits::PURE).terminator("tensor.yield").with(&ResultNames::Fields(&["padded"]))
        .format(" $source {?nofold$nofold?} `low`mixed($low, $static_low) `high`mixed($high, $static_high) $body \
            attrs : type($source) to type($result)")
        .verify(|ir, op| Pad(op).verify(ir)).verify_regions(|ir, op| verify_element_body(ir, op, Pad(op).body(ir)))]
}

fn verify_regrouping(ir: &Ir, op: OpId, expanded: ValueId, collapsed: ValueId, groups: &[Vec<usize>]) -> Result {
    let (expanded, collapsed) = (ir.ty(expanded), ir.ty(collapsed));
    require!(expanded.element() == collapsed.element(), ir, op, "expected one element type for source and result");
    verify_reshape(ir, op, expanded.shape(), collapsed.shape(), groups)
}

/// A sum of sizes that is dynamic if one of them is.
fn total(sizes: impl IntoIterator<Item = i64>) -> i64 {
    sizes.into_iter().fold(0, handhold_ir::types::dynamic_add)
}

impl Reshape {
    fn verify(self, ir: &Ir) -> Result {
        let (source, result, rank) = (ir.ty(self.source(ir)), ir.ty(self.result(ir)), ir.ty(self.shape(ir)).shape()[0]);
        require!(
            source.element() == result.element(),
            ir,
            self,
            "element types of source and result should be the same"
        );
        if let (Some(from), Some(to)) = (source.element_count(), result.element_count()) {
            require!(from == to, ir, self, "source and destination tensor should have the same number of elements");
        }
        let fits = result.is_unranked() || rank == result.rank() as i64;
        require!(fits, ir, self, "length of shape operand differs from the result's tensor rank");
        Ok(())
    }
}

impl ExpandShape {
    pub fn sizes(self, ir: &Ir) -> Vec<Index> {
        Index::join(self.static_output_shape(ir), self.output_shape(ir))
    }
}

impl Concat {
    /// The most static shape that `inputs`, of one rank, give when joined along `dim`. `None` if they disagree.
    pub fn infer_shape(inputs: &[Type], dim: usize) -> Option<Vec<i64>> {
        let size = |position: usize| {
            let sizes = inputs.iter().map(move |input| input.shape()[position]);
            let mut known = sizes.clone().filter(|&size| size != DYNAMIC);
            let first = known.next().unwrap_or(DYNAMIC);
            if position == dim { Some(total(sizes)) } else { known.all(|size| size == first).then_some(first) }
        };
        (0..inputs.first()?.rank()).map(size).collect()
    }

    fn verify(self, ir: &Ir) -> Result {
        let (inputs, result, dim) = (ir.types(self.inputs(ir)), ir.ty(self.result(ir)), self.dim(ir) as usize);
        require!(!inputs.is_empty(), ir, self, "requires at least one input");
        let is_alike = |input: &Type| (input.rank(), input.element()) == (result.rank(), result.element());
        require!(inputs.iter().all(is_alike), ir, self, "inputs and result must have one rank and element type");
        require!(dim < result.rank(), ir, self, "concatenation dim must be less than the tensor rank");
        let inferred = Concat::infer_shape(&inputs, dim).map(|shape| result.with_shape(&shape));
        let fits = inferred.is_some_and(|inferred| inferred.shape_is_compatible(result));
        require!(fits, ir, self, "the static sizes of the inputs do not add up to result type '{result}'");
        Ok(())
    }
}

impl Pad {
    pub fn low_padding(self, ir: &Ir) -> Vec<Index> {
        Index::join(self.static_low(ir), self.low(ir))
    }

    pub fn high_padding(self, ir: &Ir) -> Vec<Index> {
        Index::join(self.static_high(ir), self.high(ir))
    }

    pub fn infer_shape(source: &[i64], low: &[i64], high: &[i64]) -> Vec<i64> {
        source.iter().zip(low).zip(high).map(|((&size, &low), &high)| total([size, low, high])).collect()
    }

    fn yielded(self, ir: &Ir) -> Option<ValueId> {
        Some(ir.cast::<Yield>(ir.last_op(self.body(ir))?)?.value(ir))
    }

    /// The value of every added element, if they have but one.
    pub fn constant_padding(self, ir: &Ir) -> Option<ValueId> {
        self.yielded(ir).filter(|&value| ir.constant(value).is_some() || !ir.is_defined_inside(value, self.0))
    }

    fn verify(self, ir: &Ir) -> Result {
        let (source, result) = (ir.ty(self.source(ir)), ir.ty(self.result(ir)));
        verify_mixed_list(ir, self.0, "low padding", source.rank(), self.static_low(ir), self.low(ir))?;
        verify_mixed_list(ir, self.0, "high padding", source.rank(), self.static_high(ir), self.high(ir))?;
        let shape = Pad::infer_shape(source.shape(), self.static_low(ir), self.static_high(ir));
        let agrees = |(&inferred, &found): (&i64, &i64)| inferred == found || inferred == DYNAMIC;
        let fits = result.rank() == source.rank() && shape.iter().zip(result.shape()).all(agrees);
        require!(
            fits,
            ir,
            self,
            "specified type '{result}' does not match the inferred type '{}'",
            source.with_shape(&shape)
        );
        Ok(())
    }
}
