//! The one view of all structured ops: a nest of loops, a map from it into each operand, and a body for one point.

use handhold_ir::affine::{AffineExpr, AffineMap};
use handhold_ir::interfaces::{DestinationStyle, OpEffects, Speculation};
use handhold_ir::{BlockId, DYNAMIC, Effects, Ir, OpDef, OpId, Result, Traits, ValueId, enum_attr, require};
use smallvec::SmallVec;

use super::{Generic, LoopIndex};

enum_attr! {
    pub enum IteratorType: "linalg.iterator_type" { Parallel => "parallel", Reduction => "reduction" }
}

/// One map for each operand.
pub type Maps = SmallVec<[AffineMap; 4]>;

/// Makes an op structured. Its operands are its inputs, then the field `inits`.
pub(super) struct Indexing(pub fn(&Ir, OpId) -> Maps);

/// What all structured ops have in common.
pub(super) static STRUCTURED: OpDef = OpDef::new("", &[])
    .traits(Traits::RECURSIVE_EFFECTS.union(Traits::VERIFIED_BY_FORM))
    .terminator("linalg.yield")
    .with(&DestinationStyle("inits"))
    .with(&Speculation(|ir, op| Structured(op).has_tensor_semantics(ir)))
    .with(&OpEffects(|ir, op, report| Structured(op).report_effects(ir, report)))
    .verify_regions(|ir, op| Structured(op).verify(ir));

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Structured(pub OpId);

impl From<Structured> for OpId {
    fn from(view: Structured) -> OpId {
        view.0
    }
}

impl Structured {
    pub fn of(ir: &Ir, op: OpId) -> Option<Structured> {
        Structured::includes(ir.def(op)).then_some(Structured(op))
    }

    pub fn includes(def: &OpDef) -> bool {
        def.interface::<Indexing>().is_some()
    }

    pub fn defining(ir: &Ir, value: ValueId) -> Option<Structured> {
        Structured::of(ir, ir.defining_op(value)?)
    }

    pub fn inputs(self, ir: &Ir) -> &[ValueId] {
        &ir.operands(self.0)[..ir.init_range(self.0).start]
    }

    pub fn inits(self, ir: &Ir) -> &[ValueId] {
        ir.inits(self.0)
    }

    /// Takes one element of each operand, and yields one for each init.
    pub fn body(self, ir: &Ir) -> BlockId {
        ir.body(self.0)
    }

    pub fn yielded(self, ir: &Ir) -> &[ValueId] {
        crate::common::yielded(ir, self.body(ir))
    }

    pub fn maps(self, ir: &Ir) -> Maps {
        ir.def(self.0).interface().map_or_else(Maps::new, |Indexing(maps)| maps(ir, self.0))
    }

    /// The map of the init to which the result `number` is tied.
    pub fn result_map(self, ir: &Ir, number: usize) -> AffineMap {
        self.maps(ir)[self.inputs(ir).len() + number]
    }

    /// A generic op states them. In any other, a loop is parallel if it indexes the init.
    pub fn iterators(self, ir: &Ir) -> Vec<IteratorType> {
        if let Some(generic) = ir.cast::<Generic>(self.0) {
            return generic.iterator_types(ir).into_vec();
        }
        let used = self.maps(ir).last().map_or(Vec::new(), |map| map.used_inputs());
        used.into_iter().map(|used| if used { IteratorType::Parallel } else { IteratorType::Reduction }).collect()
    }

    pub fn loop_count(self, ir: &Ir) -> usize {
        match ir.cast::<Generic>(self.0) {
            Some(generic) => generic.iterator_types(ir).len(),
            None => self.maps(ir).last().map_or(0, |map| map.inputs()),
        }
    }

    pub fn loops_of(self, ir: &Ir, kind: IteratorType) -> Vec<usize> {
        self.iterators(ir)
            .into_iter()
            .enumerate()
            .filter(|&(_, own)| own == kind)
            .map(|(position, _)| position)
            .collect()
    }

    pub fn is_all_parallel(self, ir: &Ir) -> bool {
        !self.iterators(ir).contains(&IteratorType::Reduction)
    }

    /// Each dimension of each operand, in order, with the expression that indexes it.
    pub fn indexed_dims(self, ir: &Ir) -> impl Iterator<Item = (ValueId, usize, AffineExpr)> {
        let dims = |(&operand, map): (&ValueId, AffineMap)| {
            map.results().iter().enumerate().map(move |(dim, &expr)| (operand, dim, expr))
        };
        ir.operands(self.0).iter().zip(self.maps(ir)).flat_map(dims)
    }

    /// For each loop, the first operand and dimension that it alone indexes, which gives its size.
    pub fn loop_sources(self, ir: &Ir) -> Vec<(ValueId, usize)> {
        let mut sources = Vec::new();
        for (operand, dim, expr) in self.indexed_dims(ir) {
            if let Some(position) = expr.as_dim() {
                sources.resize(sources.len().max(position + 1), None);
                sources[position].get_or_insert((operand, dim));
            }
        }
        sources.into_iter().flatten().collect()
    }

    /// The size of each loop, or [`DYNAMIC`] if the type of no operand states it.
    pub fn static_loop_sizes(self, ir: &Ir) -> Vec<i64> {
        let mut sizes = Vec::new();
        for (operand, dim, expr) in self.indexed_dims(ir) {
            if let Some(position) = expr.as_dim() {
                sizes.resize(sizes.len().max(position + 1), None);
                if sizes[position].is_none_or(|size| size == DYNAMIC) {
                    sizes[position] = Some(ir.ty(operand).shape()[dim]);
                }
            }
        }
        sizes.into_iter().flatten().collect()
    }

    pub fn has_dynamic_shape(self, ir: &Ir) -> bool {
        ir.operands(self.0).iter().any(|&operand| ir.ty(operand).shape().contains(&DYNAMIC))
    }

    pub fn has_tensor_semantics(self, ir: &Ir) -> bool {
        self.operand_kinds(ir) == (true, false)
    }

    pub fn has_buffer_semantics(self, ir: &Ir) -> bool {
        self.operand_kinds(ir) == (false, true)
    }

    /// Whether some operand is a tensor, and whether some is a memref.
    fn operand_kinds(self, ir: &Ir) -> (bool, bool) {
        let types = || ir.operands(self.0).iter().map(|&operand| ir.ty(operand));
        (types().any(|ty| ty.is_tensor()), types().any(|ty| ty.is_memref()))
    }

    /// The ops of the body that read a loop's index.
    pub fn index_ops(self, ir: &Ir) -> Vec<LoopIndex> {
        ir.ops_in(self.body(ir)).filter_map(|op| ir.cast(op)).collect()
    }

    /// Whether the body uses the element of operand `number`.
    pub fn reads_operand(self, ir: &Ir, number: usize) -> bool {
        ir.has_uses(ir.arguments(self.body(ir))[number])
    }

    /// Whether what operand `number` holds makes a difference: the body uses it, or it is an init that the op may not
    /// overwrite in full.
    pub fn needs_contents(self, ir: &Ir, number: usize) -> bool {
        let overwrites_all = || {
            let (map, shape) = (self.maps(ir)[number], ir.ty(ir.operands(self.0)[number]).shape());
            let mut loops = self.static_loop_sizes(ir).into_iter().enumerate();
            map.is_projected_permutation_with_zeros()
                && map.results().iter().zip(shape).all(|(result, &size)| result.as_dim().is_some() || size == 1)
                && loops.all(|(position, size)| size > 0 || map.result_of_dim(position).is_some())
        };
        self.reads_operand(ir, number) || ir.init_range(self.0).contains(&number) && !overwrites_all()
    }

    fn report_effects(self, ir: &Ir, report: &mut dyn FnMut(Effects, Option<ValueId>)) {
        for (number, &operand) in
            ir.operands(self.0).iter().enumerate().filter(|(_, operand)| ir.ty(**operand).is_memref())
        {
            let is_init = ir.init_range(self.0).contains(&number);
            let mut effects = if is_init { Effects::WRITE } else { Effects::empty() };
            effects.set(Effects::READ, !is_init || self.reads_operand(ir, number));
            report(effects, Some(operand));
        }
    }

    fn verify(self, ir: &Ir) -> Result {
        let (op, operands, maps, loops) = (self.0, ir.operands(self.0), self.maps(ir), self.loop_count(ir));
        ir.verify_destination_style(op)?;
        let (tensors, buffers) = self.operand_kinds(ir);
        require!(tensors != buffers || operands.is_empty(), ir, op, "expected to have pure tensor or buffer semantics");
        let (found, expected) = (maps.len(), operands.len());
        require!(
            found == expected,
            ir,
            op,
            "expected one indexing map for each of its {expected} operands, but has {found}"
        );
        for (number, (&operand, map)) in operands.iter().zip(&maps).enumerate() {
            let ty = ir.ty(operand);
            require!(map.symbols() == 0, ir, op, "unexpected symbols in indexing_map #{number}");
            require!(
                map.dims() == loops,
                ir,
                op,
                "expected indexing_map #{number} to have {loops} dim(s) to match the number of loops"
            );
            let (rank, results) = (if ty.is_vector() { 0 } else { ty.rank() }, map.results().len());
            require!(!ty.is_unranked(), ir, op, "operand #{number} must have a rank");
            require!(
                rank == results,
                ir,
                op,
                "expected operand #{number} rank ({rank}) to match the result rank of indexing_map ({results})"
            );
        }
        let sizes = self.static_loop_sizes(ir);
        require!(
            sizes.len() == loops,
            ir,
            op,
            "invalid indexing maps are non-invertible: a loop indexes no dimension alone"
        );
        self.verify_extents(ir, &maps, &sizes)?;
        let arguments = ir.arguments(self.body(ir));
        require!(arguments.len() == operands.len(), ir, op, "expected as many region arguments as operands");
        for (number, (&operand, &argument)) in operands.iter().zip(arguments).enumerate() {
            let (element, found) = (super::body::element_type(ir.ty(operand)), ir.ty(argument));
            require!(element == found, ir, op, "expected type of bb argument #{number} ('{found}') to be '{element}'");
        }
        Ok(())
    }

    /// Checks that loops of static sizes stay inside each operand.
    fn verify_extents(self, ir: &Ir, maps: &Maps, sizes: &[i64]) -> Result {
        if sizes.contains(&DYNAMIC) {
            return Ok(());
        }
        let first: SmallVec<[i64; 8]> = sizes.iter().map(|_| 0).collect();
        let last: SmallVec<[i64; 8]> = sizes.iter().map(|size| size - 1).collect();
        for (number, (&operand, map)) in ir.operands(self.0).iter().zip(maps).enumerate() {
            for (dim, (expr, &extent)) in map.results().iter().zip(ir.ty(operand).shape()).enumerate() {
                let (Some(start), Some(end)) = (expr.evaluate(&first, &[]), expr.evaluate(&last, &[])) else {
                    continue;
                };
                if extent == DYNAMIC || extent == 0 {
                    continue;
                }
                require!(start.min(end) >= 0, ir, self, "unexpected result less than 0 at expression #{dim} in {map}");
                let needed = start.max(end).saturating_add(1);
                let (fits, at_least) = if expr.as_dim().is_some() {
                    (needed == extent, "")
                } else {
                    (needed <= extent, "greater than or equal to ")
                };
                require!(
                    fits,
                    ir,
                    self,
                    "inferred input/output operand #{number} has shape's dimension #{dim} to be {at_least}{needed}, \
                     but found {extent}"
                );
            }
        }
        Ok(())
    }
}
