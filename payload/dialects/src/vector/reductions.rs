//! Ops that combine lanes: contractions, products, reductions and scans.

use handhold_ir::attributes::codec::{AttrCodec, Bool, DenseI64, I64, ListOf, MapList};
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter};
use handhold_ir::{
    ANY, Attr, Ir, OpId, OpState, Result, Traits, Type, TypeRule, bail, ensure, enum_attr, ops, require,
};

use super::Extent;
use super::{LANES, dims, verify_result, with_dims, with_dims_or_scalar};
use crate::arith::FastMath;
use crate::common::rules::{VECTOR, element_of};

enum_attr! {
    pub enum CombiningKind: "vector.kind" {
        Add => "add", Mul => "mul", MinUI => "minui", MinSI => "minsi", MinNumF => "minnumf", MaxUI => "maxui",
        MaxSI => "maxsi", MaxNumF => "maxnumf", And => "and", Or => "or", Xor => "xor", MinimumF => "minimumf",
        MaximumF => "maximumf",
    }
}

enum_attr! {
    pub enum IteratorType: "vector.iterator_type" { Parallel => "parallel", Reduction => "reduction" }
}

const FLOATS: TypeRule =
    TypeRule::new("vector of floating-point values", |ty| ty.is_vector() && ty.element().is_float());

/// What the dictionary at the start of a contraction holds.
const TRAIT_KEYS: [&str; 3] = ["indexing_maps", "iterator_types", "kind"];

ops! {
    Contract = "vector.contract" {
        lhs: operand(LANES), rhs: operand(LANES), acc: operand(ANY.same_as("result")), indexing_maps: attr(MapList),
        iterator_types: attr(ListOf<IteratorType>), kind: default_attr(CombiningKind, CombiningKind::Add),
        result: result(ANY.same_as("acc")),
    } [.traits(Traits::PURE).verify_form(verify_contract)
        .with(&Hook { name: "traits", parse: parse_traits, print: print_traits })
        .format(" @traits($indexing_maps, $iterator_types, $kind) $lhs, $rhs, $acc \
            attrs : type($lhs), type($rhs){?, type($acc)?} into type($result)")]

    OuterProduct = "vector.outerproduct" {
        lhs: operand(LANES), rhs: operand(ANY), acc: optional_operand(LANES.same_as("result")),
        kind: default_attr(CombiningKind, CombiningKind::Add), result: result(LANES),
    } [.traits(Traits::PURE).verify_form(verify_outer_product).infer(infer_outer_product)
        .format(" $lhs, $rhs{?, $acc?}@rest")
        .with(&Hook { name: "rest", parse: parse_outer_product, print: print_outer_product })]

    Fma = "vector.fma" {
        lhs: operand(FLOATS), rhs: operand(FLOATS.same_as("lhs")), acc: operand(FLOATS.same_as("lhs")),
        result: result(FLOATS.same_as("lhs")),
    } [.traits(Traits::PURE.union(Traits::ELEMENTWISE)).format(" $lhs, $rhs, $acc attrs : type($lhs)")]

    Reduction = "vector.reduction" {
        kind: attr(CombiningKind), source: operand(VECTOR), acc: optional_operand(element_of("source")),
        fastmath: default_attr(FastMath, FastMath::NONE), result: result(element_of("source")),
    } [.traits(Traits::PURE)
        .format(" $kind, $source{?, $acc?} {?fastmath$fastmath?} attrs : type($source) into type($result)")
        .verify(|ir, op| {
            let source = ir.ty(Reduction(op).source(ir));
            require!(source.rank() <= 1, ir, op, "unsupported reduction rank: {}", source.rank());
            verify_kind(ir, op, Reduction(op).kind(ir), source)
        })]

    MultiReduction = "vector.multi_reduction" {
        kind: attr(CombiningKind), source: operand(LANES), acc: operand(ANY), reduction_dims: attr(DenseI64),
        result: result(ANY.same_as("acc")),
    } [.traits(Traits::PURE).format(" $kind, $source, $acc attrs $reduction_dims : type($source) to type($acc)")
        .verify_form(|ir, op| {
            let source = ir.ty(MultiReduction(op).source(ir));
            let kept = dims_without(source, MultiReduction(op).reduction_dims(ir));
            verify_result(ir, op, with_dims_or_scalar(kept, source.element()))
        })]

    Scan = "vector.scan" {
        kind: attr(CombiningKind), source: operand(LANES), initial_value: operand(VECTOR), reduction_dim: attr(I64),
        inclusive: attr(Bool), dest: result(LANES.same_as("source")),
        accumulated_value: result(VECTOR.same_as("initial_value")),
    } [.traits(Traits::PURE).verify(verify_scan)
        .format(" $kind, $source, $initial_value attrs : type($source), type($initial_value)")]
}

impl CombiningKind {
    /// Whether it can combine values of the scalar type `ty`.
    pub fn accepts(self, ty: Type) -> bool {
        use CombiningKind::{Add, MaxNumF, MaximumF, MinNumF, MinimumF, Mul};
        match self {
            Add | Mul => ty.is_scalar(),
            MinNumF | MaxNumF | MinimumF | MaximumF => ty.is_float(),
            _ => ty.is_int_or_index(),
        }
    }
}

fn verify_kind(ir: &Ir, op: OpId, kind: CombiningKind, ty: Type) -> Result {
    require!(kind.accepts(ty.element()), ir, op, "unsupported type '{}' for kind '{}'", ty.element(), kind.keyword());
    Ok(())
}

fn dims_without(ty: Type, dropped: &[i64]) -> impl Iterator<Item = Extent> {
    dims(ty).into_iter().zip(0..).filter(|(_, position)| !dropped.contains(position)).map(|(dim, _)| dim)
}

fn verify_scan(ir: &Ir, op: OpId) -> Result {
    let (source, initial) = (ir.ty(Scan(op).source(ir)), ir.ty(Scan(op).initial_value(ir)));
    let dim = Scan(op).reduction_dim(ir);
    require!(
        (0..source.rank() as i64).contains(&dim),
        ir,
        op,
        "reduction dimension {dim} has to be less than {}",
        source.rank()
    );
    let fits = dims_without(source, &[dim]).map(|(size, _)| size).eq(initial.shape().iter().copied());
    require!(fits, ir, op, "incompatible input/initial value shapes");
    verify_kind(ir, op, Scan(op).kind(ir), source)
}

impl Contract {
    /// The size of each loop, and whether it is scalable, as the first of the two factors that has it says.
    pub fn loop_dims(self, ir: &Ir) -> Option<Vec<Extent>> {
        let maps = self.indexing_maps(ir);
        let find = |position| {
            let mut factors = maps.iter().zip(&ir.operands(self.0)[..2]);
            factors.find_map(|(map, &factor)| dims(ir.ty(factor)).get(map.result_of_dim(position)?).copied())
        };
        (0..self.iterator_types(ir).len()).map(find).collect()
    }
}

fn verify_contract(ir: &Ir, op: OpId) -> Result {
    let (maps, iterators, types) =
        (Contract(op).indexing_maps(ir), Contract(op).iterator_types(ir), ir.types(ir.operands(op)));
    let element = types[0].element();
    require!(element == types[1].element(), ir, op, "failed to verify that lhs and rhs have same element type");
    require!(!element.is_int() || element.is_signless(), ir, op, "only supports signless integer types");
    require!(maps.len() == 3, ir, op, "expected an indexing map for each vector operand");
    for (index, (map, ty)) in maps.iter().zip(&types).enumerate() {
        let (loops, rank) = (iterators.len(), dims(*ty).len());
        let fits =
            map.symbols() == 0 && map.dims() == loops && map.results().len() == rank && map.is_projected_permutation();
        require!(fits, ir, op, "expected indexing map {index} to be a projected permutation of {loops} dims to {rank}");
    }
    let is_shared = |dim| maps[..2].iter().all(|map| map.result_of_dim(dim).is_some());
    let contracted: Vec<usize> =
        (0..iterators.len()).filter(|&dim| iterators[dim] == IteratorType::Reduction && is_shared(dim)).collect();
    require!(!contracted.is_empty(), ir, op, "expected at least one contracting dimension pair");
    let Some(loops) = Contract(op).loop_dims(ir) else {
        return Err(ir.op_error(op, "expected all dimensions to be either a LHS or a RHS dimension"));
    };
    let seen_through = |index: usize| maps[index].dim_positions().into_iter().flatten().map(|dim| loops[dim]);
    let agree = seen_through(1).map(|(size, _)| size).eq(types[1].shape().iter().copied());
    require!(agree, ir, op, "has dimensions of different sizes in its two factors");
    let element = types[2].element();
    verify_result(ir, op, if contracted.len() == loops.len() { element } else { with_dims(seen_through(2), element) })?;
    verify_kind(ir, op, Contract(op).kind(ir), element)
}

fn parse_traits(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let (loc, traits) = (parser.loc(), parser.attr()?.as_dict().unwrap_or_default());
    let iterator = |name: &Attr| name.as_str().and_then(IteratorType::from_keyword).map(IteratorType::encode);
    let iterators =
        traits.get("iterator_types").and_then(|all| all.as_array()?.iter().map(iterator).collect::<Option<Vec<_>>>());
    let Some(iterators) = iterators else {
        bail!(loc, "expected 'iterator_types': an array of \"parallel\" and \"reduction\"")
    };
    draft.add_attrs(traits.with("iterator_types", Attr::array(iterators)));
    Ok(())
}

fn print_traits(printer: &mut OpPrinter, op: OpId) {
    let ir = printer.ir;
    let iterators = Attr::array(Contract(op).iterator_types(ir).into_iter().map(|kind| Attr::string(kind.keyword())));
    let attrs = ir.attrs(op).with("iterator_types", iterators);
    printer.dict(attrs.entries().iter().copied().filter(|(name, _)| TRAIT_KEYS.contains(&name.as_str())));
}

fn outer_product_type(lhs: Type, rhs: Type) -> Type {
    with_dims(dims(lhs).into_iter().take(1).chain(dims(rhs).into_iter().take(1)), lhs.element())
}

fn infer_outer_product(ir: &Ir, state: &OpState) -> Result<Vec<Type>> {
    Ok(vec![outer_product_type(ir.ty(state.operands("lhs")[0]), ir.ty(state.operands("rhs")[0]))])
}

fn verify_outer_product(ir: &Ir, op: OpId) -> Result {
    let (lhs, rhs) = (ir.ty(OuterProduct(op).lhs(ir)), ir.ty(OuterProduct(op).rhs(ir)));
    let fits = lhs.rank() == 1
        && (rhs == lhs.element() || rhs.is_vector() && rhs.rank() == 1 && rhs.element() == lhs.element());
    require!(fits, ir, op, "expected a 1-d vector, and a 1-d vector or a scalar of the same element type");
    require!(
        !lhs.is_scalable() || rhs.scalable_dims() != [false],
        ir,
        op,
        "expected either both or only #2 operand dim to be scalable"
    );
    verify_result(ir, op, outer_product_type(lhs, rhs))?;
    verify_kind(ir, op, OuterProduct(op).kind(ir), lhs)
}

fn parse_outer_product(parser: &mut OpParser, draft: &mut Draft) -> Result {
    parser.attr_dict(draft)?;
    let lhs = parser.colon_type()?;
    parser.expect(",")?;
    let rhs = parser.ty()?;
    ensure!(lhs.is_vector(), draft.loc(), "expected vector type for operand #1");
    for (field, ty) in [("lhs", lhs), ("rhs", rhs), ("result", outer_product_type(lhs, rhs))] {
        draft.add_types(field, [ty]);
    }
    Ok(())
}

fn print_outer_product(printer: &mut OpPrinter, op: OpId) {
    let ir = printer.ir;
    // Without an accumulator there is nothing to combine.
    printer.attr_dict(op, if OuterProduct(op).acc(ir).is_some() { &[] } else { &["kind"] });
    printer.text(" : ");
    printer.value_types(&ir.operands(op)[..2]);
}
