//! The `index` dialect: arithmetic on integers of the target's pointer width.

mod fold;

use handhold_ir::attributes::codec::{Bool, IndexAttr};
use handhold_ir::attributes::{AttrDef, enums};
use handhold_ir::syntax::ResultNames;
use handhold_ir::{Attr, BOOL, Dialect, INDEX, Traits, Type, TypeRule, codecs, ops};

use crate::arith::IntPredicate;
use crate::common::verify_cast;

static DIALECT: Dialect = Dialect { ops: &[OPS], attrs: &[&PREDICATE], ..Dialect::new("index") };

pub(crate) fn register(builder: &mut handhold_ir::RegistryBuilder) {
    builder.dialect(&DIALECT);
    fold::register(builder);
}

/// `#index<cmp_predicate eq>`
static PREDICATE: AttrDef = AttrDef::new(
    "index.cmp_predicate",
    |parser| Ok(vec![Attr::i64(enums::parse_case(parser, IntPredicate::CASES)?)]),
    |params, printer| printer.display(format_args!(" {}", predicate_in(params).map_or("", IntPredicate::keyword))),
);

fn predicate_in(params: &[Attr]) -> Option<IntPredicate> {
    IntPredicate::from_value(params.first()?.as_int()?)
}

codecs! {
    Predicate("index comparison predicate kind"): IntPredicate, IntPredicate =
        |attr| predicate_in(attr.params_of(&PREDICATE)?), |case| Attr::dialect(&PREDICATE, [Attr::i64(case as i64)]),
        |parser| !parser.peek_keyword().is_empty(), |parser| Ok(Attr::dialect(&PREDICATE, (PREDICATE.parse)(parser)?)),
        |attr, printer|
            printer.text(attr.params_of(&PREDICATE).and_then(predicate_in).map_or("", IntPredicate::keyword));
}

const INTEGER: TypeRule = TypeRule::new("integer or index", Type::is_int_or_index);
const CONSTANT: Traits = Traits::PURE.union(Traits::CONSTANT);

ops! {
    Add = "index.add", Mul = "index.mul", MaxS = "index.maxs", MaxU = "index.maxu", MinS = "index.mins",
    MinU = "index.minu", And = "index.and", Or = "index.or", Xor = "index.xor"
    { lhs: operand(INDEX), rhs: operand(INDEX), result: result(INDEX) }
    [.traits(Traits::PURE.union(Traits::COMMUTATIVE)).format(" $lhs, $rhs attrs")]

    Sub = "index.sub" [.traits(Traits::PURE)], Shl = "index.shl" [.traits(Traits::PURE)],
    ShrS = "index.shrs" [.traits(Traits::PURE)], ShrU = "index.shru" [.traits(Traits::PURE)],
    DivS = "index.divs", DivU = "index.divu", CeilDivS = "index.ceildivs", CeilDivU = "index.ceildivu",
    FloorDivS = "index.floordivs", RemS = "index.rems", RemU = "index.remu"
    { lhs: operand(INDEX), rhs: operand(INDEX), result: result(INDEX) }
    [.traits(Traits::NO_EFFECTS).format(" $lhs, $rhs attrs")]

    CastS = "index.casts", CastU = "index.castu" { input: operand(INTEGER), result: result(INTEGER) }
    [.traits(Traits::PURE.union(Traits::CAST)).format(" $input attrs : type($input) to type($result)")
        .verify(|ir, op| verify_cast(ir, op, |from, to| from.is_index() != to.is_index()))]

    Cmp = "index.cmp"
    { predicate as "pred": attr(Predicate), lhs: operand(INDEX), rhs: operand(INDEX), result: result(BOOL) }
    [.traits(Traits::PURE).format(" $predicate($lhs, $rhs) attrs")]

    SizeOf = "index.sizeof" { result: result(INDEX) } [.traits(Traits::PURE).format(" attrs")]

    Constant = "index.constant" { value: attr(IndexAttr), result: result(INDEX) }
    [.traits(CONSTANT).format(" attrs $value")
        .with(&ResultNames::Computed(|ir, op| format!("idx{}", Constant(op).value(ir))))]

    BoolConstant = "index.bool.constant" { value: attr(Bool), result: result(BOOL) }
    [.traits(CONSTANT).format(" attrs $value")
        .with(&ResultNames::Computed(|ir, op| BoolConstant(op).value(ir).to_string()))]
}
