//! Vectorizes a structured op through its body: each operand is read as a vector with one dimension for each loop, and
//! each op of the body is applied to whole vectors.

use handhold_dialects::affine::Apply;
use handhold_dialects::common::Index;
use handhold_dialects::linalg::{self, IteratorType, LoopIndex, Structured};
use handhold_dialects::vector::{self, Contract, Extent, MultiReduction, Step, can_broadcast, expected_mask_type};
use handhold_dialects::{arith, tensor};
use handhold_ir::affine::{AffineExpr, AffineMap, BinaryOp, ExprKind};
use handhold_ir::{DYNAMIC, Ir, Mapping, NewOp, Op, OpDef, OpId, Rewriter, Traits, Type, ValueId};

use super::{Options, convolution, covers, create_mask, extract, fixed, only_promotes, vector_of};
use crate::build::Build;
use crate::edit::when;
use crate::linalg::classify::has_elementwise_body;
use crate::linalg::{combiner, combining_kind};
use crate::vector::build::{Access, BuildVector};

/// The loops of the op, as the dimensions of vectors.
pub(super) struct Lanes {
    pub(super) op: Structured,
    pub(super) sizes: Vec<Extent>,
    /// The trip count of each loop.
    bounds: Vec<Index>,
    dynamic_sizes_match: bool,
    /// The mask for each list of loops that was asked about.
    masks: Vec<(Vec<usize>, Option<ValueId>)>,
    /// The vector, or the scalar that all lanes share, for each value of the body.
    pub(super) values: Mapping,
}

fn is_elementwise(ir: &Ir, op: Structured) -> bool {
    let writes_all = op.maps(ir)[op.inputs(ir).len()..].iter().all(|map| map.is_permutation());
    op.is_all_parallel(ir) && writes_all && has_elementwise_body(ir, op)
}

fn has_known_reductions(ir: &Ir, op: Structured) -> bool {
    let is_known = |number| {
        op.result_map(ir, number).is_permutation()
            || combiner(ir, op, number).and_then(|combiner| combining_kind(ir, combiner)).is_some()
    };
    !op.is_all_parallel(ir) && (0..op.inits(ir).len()).all(is_known)
}

/// Scalable sizes are allowed only where lowerings can cope with them: in one or two of the innermost parallel loops,
/// or in a last loop that reduces.
fn allows_scalable_sizes(ir: &Ir, op: Structured, sizes: &[Extent]) -> bool {
    let scalable: Vec<usize> = (0..sizes.len()).filter(|&dim| sizes[dim].1).collect();
    let (iterators, Some(&last)) = (op.iterators(ir), scalable.last()) else { return true };
    let is_parallel = |dim: usize| iterators[dim] == IteratorType::Parallel;
    let is_innermost = match is_parallel(last) {
        true => (last + 1..sizes.len()).all(|dim| !is_parallel(dim) || sizes[dim].0 == 1),
        false => last + 1 == sizes.len() && !ir.is::<linalg::Matmul>(op.0),
    };
    is_innermost && (scalable.len() == 1 || scalable == [last - 1, last] && is_parallel(last - 1) && is_parallel(last))
}

pub(super) fn vectorize(rewriter: &mut Rewriter, op: Structured, options: &Options) -> Option<Vec<ValueId>> {
    let trips = op.static_loop_sizes(rewriter);
    let sizes = if options.sizes.is_empty() { fixed(&trips) } else { options.sizes.clone() };
    when(covers(&sizes, &trips) && allows_scalable_sizes(rewriter, op, &sizes))?;
    when(rewriter.operands(op.0).iter().all(|&operand| !rewriter.ty(operand).shape().contains(&0)))?;
    when(rewriter.arguments(op.body(rewriter)).iter().all(|&argument| rewriter.ty(argument).is_scalar()))?;
    let (mut sources, maps) = (op.loop_sources(rewriter), op.maps(rewriter));
    for (&operand, map) in rewriter.operands(op.0).iter().zip(&maps).rev() {
        map.dim_positions().into_iter().flatten().enumerate().for_each(|(dim, own)| sources[own] = (operand, dim));
    }
    let bound = |(&trips, (source, dim)): (&i64, (ValueId, usize))| match trips {
        DYNAMIC => Index::Dynamic(rewriter.dim_op(source, dim)),
        trips => Index::Static(trips),
    };
    let bounds = trips.iter().zip(sources).map(bound).collect();
    if !maps.iter().all(|map| map.is_projected_permutation_with_zeros()) {
        return convolution::vectorize(rewriter, op, &sizes, options.flattens_depthwise);
    }
    when(is_elementwise(rewriter, op) || has_known_reductions(rewriter, op))?;
    let dynamic_sizes_match = options.dynamic_sizes_match;
    let mut lanes = Lanes { op, sizes, bounds, dynamic_sizes_match, masks: Vec::new(), values: Mapping::default() };
    if options.keeps_contractions && is_named_contraction(rewriter, op) && only_promotes(rewriter, op) {
        return lanes.contraction(rewriter);
    }
    lanes.read_operands(rewriter)?;
    for inner in rewriter.ops_before_terminator(op.body(rewriter)).collect::<Vec<_>>() {
        when(rewriter.results(inner).iter().all(|&result| rewriter.ty(result).is_scalar()))?;
        let results = lanes.apply(rewriter, inner, options)?;
        lanes.values.insert_all(rewriter.results(inner), &results);
    }
    let written = (0..op.inits(rewriter).len()).map(|number| lanes.write_result(rewriter, number));
    Some(written.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
}

fn is_named_contraction(ir: &Ir, op: Structured) -> bool {
    use linalg::{
        BatchMatmul, BatchMatvec, BatchMmt4d, BatchReduceMatmul, BatchVecmat, Dot, Matmul, Matvec, Mmt4d, Vecmat,
    };
    let kinds = [linalg::Contract::def, Dot::def, Matvec::def, Vecmat::def, Matmul::def, Mmt4d::def];
    let batched = [BatchMatvec::def, BatchVecmat::def, BatchMatmul::def, BatchMmt4d::def, BatchReduceMatmul::def];
    kinds.iter().chain(&batched).any(|def| def() == ir.def(op.0))
}

/// The loops that `map` uses, in its own order.
fn loops_of(map: AffineMap) -> Vec<usize> {
    map.results().iter().filter_map(|result| result.as_dim()).collect()
}

/// `value` as a `ty`, if it is not one and can be broadcast to one that has lanes.
pub(super) fn spread(rewriter: &mut Rewriter, value: ValueId, ty: Type) -> ValueId {
    if ty.rank() == 0 || !can_broadcast(rewriter.ty(value), ty) {
        return value;
    }
    let broadcast = vector::Broadcast::build().source(value).result(ty).create(rewriter);
    rewriter.folded(broadcast)
}

/// The type of highest rank among `values`, unless all are scalars.
fn widest(ir: &Ir, values: &[ValueId]) -> Option<Type> {
    ir.types(values).into_iter().filter(|ty| ty.is_vector()).rev().max_by_key(|ty| ty.rank())
}

impl Lanes {
    pub(super) fn all_loops(&self) -> Vec<usize> {
        (0..self.sizes.len()).collect()
    }

    pub(super) fn vector_type(&self, loops: &[usize], element: Type) -> Option<Type> {
        vector_of(&loops.iter().map(|&dim| self.sizes[dim]).collect::<Vec<_>>(), element)
    }

    /// The mask of the lanes that exist in `loops`, unless all do.
    pub(super) fn mask(&mut self, rewriter: &mut Rewriter, loops: &[usize]) -> Option<ValueId> {
        if let Some(&(_, known)) = self.masks.iter().find(|(own, _)| own == loops) {
            return known;
        }
        let is_full = |&dim: &usize| {
            self.bounds[dim].as_static().map_or(self.dynamic_sizes_match, |trips| trips == self.sizes[dim].0)
        };
        let bounds: Vec<Index> = loops.iter().map(|&dim| self.bounds[dim]).collect();
        let ty = self.vector_type(loops, Type::i1()).filter(|_| !loops.iter().all(is_full));
        let mask = ty.map(|ty| create_mask(rewriter, &bounds, ty));
        self.masks.push((loops.to_vec(), mask));
        mask
    }

    /// Puts `op` under the mask of all loops, if it is of a kind that takes one.
    pub(super) fn masked(&mut self, rewriter: &mut Rewriter, op: OpId) -> Option<ValueId> {
        rewriter.at(handhold_ir::Point::Before(op), |rewriter| self.mask(rewriter, &self.all_loops()));
        let mask = self.mask(rewriter, &self.all_loops());
        when(mask.is_none_or(|mask| expected_mask_type(rewriter, op) == Some(rewriter.ty(mask))))?;
        Some(rewriter.masked_value(op, mask))
    }

    /// The access of operand `number` as a vector over `loops`, in which it is broadcast where it lacks one; and its
    /// mask.
    fn access(&mut self, rewriter: &mut Rewriter, number: usize, loops: &[usize]) -> (Access, Option<ValueId>) {
        let (base, map) = (rewriter.operands(self.op.0)[number], self.op.maps(rewriter)[number]);
        let mask = self.mask(rewriter, &loops_of(map));
        let results = loops.iter().map(|&dim| map.result_of_dim(dim).map_or(AffineExpr::constant(0), AffineExpr::dim));
        let in_bounds = vec![mask.is_some() || self.dynamic_sizes_match; loops.len()];
        let indices = rewriter.at_origin(base, 0, false).indices;
        (Access { base, map: AffineMap::new(indices.len(), 0, results), indices, in_bounds }, mask)
    }

    fn read(&mut self, rewriter: &mut Rewriter, number: usize, loops: &[usize], padding: ValueId) -> Option<ValueId> {
        let (access, mask) = self.access(rewriter, number, loops);
        let read = rewriter.read(&access, self.vector_type(loops, rewriter.ty(padding))?, padding);
        Some(rewriter.masked_value(read, mask))
    }

    fn write(&mut self, rewriter: &mut Rewriter, number: usize, loops: &[usize], vector: ValueId) -> Option<ValueId> {
        let (access, mask) = self.access(rewriter, number, loops);
        let write = rewriter.write(&access, vector);
        let write = rewriter.masked(write, mask);
        rewriter.results(write).first().copied()
    }

    fn init_loops(&self, ir: &Ir, number: usize) -> Vec<usize> {
        let map = self.op.maps(ir)[number];
        self.all_loops().into_iter().filter(|&dim| map.result_of_dim(dim).is_some()).collect()
    }

    fn read_operands(&mut self, rewriter: &mut Rewriter) -> Option<()> {
        for (number, argument) in rewriter.arguments(self.op.body(rewriter)).to_vec().into_iter().enumerate() {
            let mut value = rewriter.operands(self.op.0)[number];
            if rewriter.ty(value).is_shaped() {
                let is_input = number < self.op.inputs(rewriter).len();
                let loops = if is_input { self.all_loops() } else { self.init_loops(rewriter, number) };
                let padding = rewriter.poison(rewriter.ty(argument));
                value = self.read(rewriter, number, &loops, padding)?;
                if loops.is_empty() {
                    value = rewriter.extract(value, &[]);
                }
            }
            self.values.insert(argument, value);
        }
        Some(())
    }

    /// Gives the new tensor, if the init is one.
    fn write_result(&mut self, rewriter: &mut Rewriter, result: usize) -> Option<Option<ValueId>> {
        let (number, yielded) = (self.op.inputs(rewriter).len() + result, self.op.yielded(rewriter)[result]);
        let loops = self.init_loops(rewriter, number);
        let (ty, mut value) = (self.vector_type(&loops, rewriter.ty(yielded))?, self.values.get(yielded));
        value = if loops.is_empty() && rewriter.ty(value).is_scalar() {
            rewriter.broadcast(value, ty)
        } else {
            spread(rewriter, value, ty)
        };
        (rewriter.ty(value) == ty).then(|| self.write(rewriter, number, &loops, value))
    }

    fn contraction(&mut self, rewriter: &mut Rewriter) -> Option<Vec<ValueId>> {
        let maps = self.op.maps(rewriter);
        let mut read = |number: usize| {
            let padding = rewriter.zero(rewriter.ty(rewriter.operands(self.op.0)[number]).element())?;
            self.read(rewriter, number, &loops_of(maps[number]), padding)
        };
        let (lhs, rhs, acc) = (read(0)?, read(1)?, read(2)?);
        let reduces = |kind| {
            if kind == IteratorType::Parallel {
                vector::IteratorType::Parallel
            } else {
                vector::IteratorType::Reduction
            }
        };
        let iterators: Vec<_> = self.op.iterators(rewriter).into_iter().map(reduces).collect();
        let contract = Contract::build().lhs(lhs).rhs(rhs).acc(acc).indexing_maps(&maps).iterator_types(&iterators);
        let contract = contract.kind(combining_kind(rewriter, combiner(rewriter, self.op, 0)?)?).create(rewriter);
        handhold_ir::verify_ops(rewriter, &[contract.0]).ok()?;
        let result = self.masked(rewriter, contract.0)?;
        Some(self.write(rewriter, 2, &loops_of(maps[2]), result).into_iter().collect())
    }

    /// What an op of the body gives for all lanes.
    fn apply(&mut self, rewriter: &mut Rewriter, inner: OpId, options: &Options) -> Option<Vec<ValueId>> {
        let operands = self.values.get_all(rewriter.operands(inner));
        if let Some(index) = rewriter.cast::<LoopIndex>(inner) {
            return Some(vec![self.loop_index(rewriter, index.dim(rewriter) as usize)?]);
        }
        if let Some(apply) = rewriter.cast::<Apply>(inner) {
            let map = apply.map(rewriter);
            return Some(vec![expand(rewriter, map.results()[0], map, &operands)?]);
        }
        if let Some(element) = rewriter.cast::<tensor::Extract>(inner) {
            when(options.gathers_any_rank || operands.len() == 2)?;
            return Some(vec![extract::vectorize(rewriter, self, element)?]);
        }
        if rewriter.has(inner, Traits::CONSTANT) {
            let copy = rewriter.clone_op(inner, &mut Mapping::default());
            return Some(rewriter.results(copy).to_vec());
        }
        when(rewriter.has(inner, Traits::ELEMENTWISE) && rewriter.def(inner).dialect() != "complex")?;
        if let Some((value, acc)) = self.reduced(rewriter, inner) {
            let dims: Vec<i64> =
                self.op.loops_of(rewriter, IteratorType::Reduction).into_iter().map(|dim| dim as i64).collect();
            let reduction = MultiReduction::build().kind(combining_kind(rewriter, inner)?).source(value).acc(acc);
            let reduction = reduction.reduction_dims(&dims).create(rewriter);
            handhold_ir::verify_ops(rewriter, &[reduction.0]).ok()?;
            return Some(vec![self.masked(rewriter, reduction.0)?]);
        }
        let parts = rewriter.parts(inner);
        elementwise(rewriter, parts, &operands)
    }

    /// The vector and the accumulator, if `inner` combines more lanes into fewer.
    fn reduced(&self, rewriter: &mut Rewriter, inner: OpId) -> Option<(ValueId, ValueId)> {
        let inputs = self.op.inputs(rewriter).len();
        let number =
            (0..self.op.inits(rewriter).len()).find(|&number| combiner(rewriter, self.op, number) == Some(inner))?;
        let old = rewriter.arguments(self.op.body(rewriter))[inputs + number];
        let other = *rewriter.operands(inner).iter().find(|&&operand| operand != old)?;
        when(self.init_loops(rewriter, inputs + number).len() < self.sizes.len())?;
        let ty = self.vector_type(&self.all_loops(), rewriter.ty(other))?;
        Some((spread(rewriter, self.values.get(other), ty), self.values.get(old)))
    }

    fn loop_index(&self, rewriter: &mut Rewriter, dim: usize) -> Option<ValueId> {
        let steps = Step::build().result(self.vector_type(&[dim], Type::index())?).create(rewriter).result(rewriter);
        let (mut order, last) = (self.all_loops(), self.sizes.len() - 1);
        if dim == last {
            return Some(steps);
        }
        order.swap(dim, last);
        let spread = rewriter.broadcast(steps, self.vector_type(&order, Type::index())?);
        Some(rewriter.transpose(spread, &order.into_iter().map(|dim| dim as i64).collect::<Vec<_>>()))
    }
}

/// Makes the scalar op `parts` over `operands`, broadcast to the widest of them.
fn elementwise(rewriter: &mut Rewriter, mut parts: NewOp, operands: &[ValueId]) -> Option<Vec<ValueId>> {
    let like = widest(rewriter, operands).unwrap_or_else(Type::none);
    parts.operands.clear();
    for &operand in operands {
        let ty = like.with_element(rewriter.ty(operand).element());
        parts.operands.push(Some(spread(rewriter, operand, ty)).filter(|&spread| rewriter.ty(spread) == ty)?);
    }
    parts.result_types.iter_mut().for_each(|ty| *ty = like.with_element(*ty));
    let op = rewriter.create(parts);
    Some(rewriter.results(op).to_vec())
}

/// Computes a result of `map` on operands that may be vectors.
fn expand(rewriter: &mut Rewriter, expr: AffineExpr, map: AffineMap, operands: &[ValueId]) -> Option<ValueId> {
    let (op, lhs, rhs) = match expr.kind() {
        ExprKind::Constant(value) => return Some(rewriter.index_value(value)),
        ExprKind::Binary(op, lhs, rhs) => (op, lhs, rhs),
        _ => return Some(operands[map.input_position(expr)?]),
    };
    let [a, b] = [lhs, rhs].map(|side| handhold_ir::recurse(|| expand(rewriter, side, map, operands)));
    let mut make = |def: &'static OpDef, operands: [ValueId; 2]| {
        let attrs = def.fields.iter().filter_map(|field| Some((field.key.into(), field.default_attr()?))).collect();
        let parts = NewOp { result_types: [Type::index()][..].into(), attrs, ..NewOp::new(def, rewriter.new_loc) };
        Some(elementwise(rewriter, parts, &operands)?[0])
    };
    let (a, b) = (a?, b?);
    match op {
        BinaryOp::Add => make(arith::AddI::def(), [a, b]),
        BinaryOp::Mul => make(arith::MulI::def(), [a, b]),
        BinaryOp::FloorDiv => make(arith::FloorDivSI::def(), [a, b]),
        BinaryOp::CeilDiv => make(arith::CeilDivSI::def(), [a, b]),
        BinaryOp::Mod => {
            let quotient = make(arith::FloorDivSI::def(), [a, b])?;
            let multiple = make(arith::MulI::def(), [quotient, b])?;
            make(arith::SubI::def(), [a, multiple])
        }
    }
}
