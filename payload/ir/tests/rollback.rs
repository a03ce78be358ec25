//! Random edits in a transaction, then rollback, give the same IR: IDs, locations and use order included.

use handhold_ir::syntax::{self, ParseOptions, PrintOptions, Source};
use handhold_ir::{Attr, Ir, Loc, Mapping, Name, NewOp, OpDef, OpId, Point, Registry, Rewriter, Type, Use, ValueId};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const PROGRAM: &str = r#"
%a:2 = "t.source"() {sym_name = "a"} : () -> (i32, i32)
%b = "t.nest"(%a#0, %a#0) ({
^entry(%x: i32, %y: f32):
  %c = "t.use"(%x, %a#1, %a#0) : (i32, i32, i32) -> i32
  "t.branch"(%c)[^exit] : (i32) -> ()
^exit(%z: i32):
  "t.nest"(%z, %c) ({ "t.use"(%y, %x, %a#0) : (f32, i32, i32) -> () }) : (i32, i32) -> ()
}) : (i32, i32) -> i32
"t.use"(%b, %a#1, %b) {sym_name = "b"} : (i32, i32, i32) -> ()
"#;

fn values_of(ir: &Ir, op: OpId) -> Vec<ValueId> {
    ir.values_owned_by(op).collect()
}

/// All that can be observed of the IR.
fn snapshot(ir: &Ir, root: OpId) -> String {
    let mut text =
        syntax::print(ir, root, &PrintOptions { generic: true, debug_info: true, ..PrintOptions::default() });
    for op in ir.pre_order(root) {
        let blocks: Vec<_> = ir.child_blocks(op).collect();
        text += &format!("{op:?} {:?} {:?} {blocks:?} {:?}\n", ir.operands(op), ir.regions(op), ir.previous_op(op));
        assert!(ir.contains_op(op) && ir.next_op(op).is_none_or(|next| ir.is_before(op, next)));
        for value in values_of(ir, op) {
            text += &format!("{value:?} {:?} {:?}\n", ir.value_def(value), ir.uses(value).collect::<Vec<_>>());
        }
    }
    text + &format!("{:?} {}", ["a", "b"].map(|name| ir.symbol_in(root, Name::new(name))), ir.op_count())
}

fn edit(rewriter: &mut Rewriter, root: OpId, (kind, first, second): (u8, usize, usize)) {
    let ops = rewriter.pre_order(root).split_off(1);
    let values: Vec<ValueId> = ops.iter().flat_map(|&op| values_of(rewriter, op)).collect();
    if values.is_empty() {
        return;
    }
    let (op, other) = (ops[first % ops.len()], ops[second % ops.len()]);
    let (value, another) = (values[first % values.len()], values[second % values.len()]);
    let block = rewriter.parent_block(op).unwrap();
    rewriter.focus(op);
    match kind {
        0 => rewriter.erase_op(op),
        1 => rewriter.raw_erase(op),
        2 => rewriter.replace_op(op, &[another]),
        3 => _ = rewriter.clone_op(other, &mut Mapping::default()),
        4 if !rewriter.encloses(op, other) => rewriter.move_op(op, Point::Before(other)),
        5 => rewriter.replace_uses(value, another),
        6 if !rewriter.operands(op).is_empty() => rewriter.set_operand(Use::new(op, 0), another),
        7 => rewriter.set_operands(op, &[another, value, another][..second % 4]),
        8 => rewriter.set_attr(op, "sym_name", Attr::string(["a", "b"][second % 2])),
        9 => rewriter.set_loc(op, Loc::file("elsewhere").at(second as u32, 1)),
        10 => rewriter.set_type(value, Type::index()),
        11 => _ = rewriter.insert_argument(block, 0, Type::i1(), Loc::UNKNOWN),
        12 if !rewriter.arguments(block).is_empty() => rewriter.erase_argument(block, 0),
        13 if rewriter.parent_op(op) != Some(root) => rewriter.erase_block(block),
        14 => rewriter.raw_rename(op, OpDef::unregistered("t.renamed")),
        15 => rewriter.set_successors(op, &[block]),
        _ => {
            let (region, mut new) = (rewriter.create_region(), NewOp::new(OpDef::unregistered("t.new"), Loc::UNKNOWN));
            (new.operands, new.result_types, new.regions) =
                ([value, another].into(), [Type::i1()][..].into(), [region][..].into());
            rewriter.create(new);
            if let Some(&source) = rewriter.regions(other).first().filter(|_| !rewriter.encloses(other, op)) {
                rewriter.move_blocks(source, region);
            }
        }
    }
}

fn edits() -> impl Strategy<Value = Vec<(u8, usize, usize)>> {
    prop::collection::vec((0..18u8, 0..64usize, 0..64usize), 0..12)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(500) })]

    #[test]
    fn rollback_restores_everything(before in edits(), nested in edits(), keep_nested: bool, after in edits()) {
        let mut ir = Ir::new(&Registry::builder().build());
        let source = Source { name: "program", text: PROGRAM, first_line: 1 };
        let root = syntax::parse(&mut ir, source, &ParseOptions { allow_unregistered: true }).unwrap();
        let (original, original_ops) = (snapshot(&ir, root), ir.pre_order(root));
        let rewriter = &mut Rewriter::new(&mut ir);

        let outer = rewriter.begin();
        before.into_iter().for_each(|step| edit(rewriter, root, step));
        let inner = rewriter.begin();
        nested.into_iter().for_each(|step| edit(rewriter, root, step));
        if keep_nested { rewriter.commit(inner) } else { rewriter.rollback(inner) }
        after.into_iter().for_each(|step| edit(rewriter, root, step));
        let made: Vec<OpId> = rewriter.pre_order(root).into_iter().filter(|op| !original_ops.contains(op)).collect();
        rewriter.rollback(outer);

        prop_assert_eq!(snapshot(&ir, root), original);
        prop_assert!(made.iter().all(|&op| !ir.contains_op(op)));
    }
}

#[test]
fn an_erased_op_is_dead_at_once_and_its_id_outlives_its_slot() {
    let mut ir = Ir::new(&Registry::builder().build());
    let make = |ir: &mut Ir| ir.create_op(NewOp::new(OpDef::unregistered("t.op"), Loc::UNKNOWN));
    let (old, transaction) = (make(&mut ir), ir.begin());
    ir.raw_erase(old);
    assert_eq!((ir.contains_op(old), ir.op_count()), (false, 1));
    ir.commit(transaction);
    let new = make(&mut ir);
    assert_eq!((ir.contains_op(old), ir.contains_op(new), ir.op_count()), (false, true, 1));
}

#[test]
fn order_holds_under_many_insertions_at_one_place() {
    let mut ir = Ir::new(&Registry::builder().build());
    let (block, mut point) = (ir.create_block(), None);
    for index in 0..5000 {
        let op = ir.create_op(NewOp::new(OpDef::unregistered("t.op"), Loc::UNKNOWN));
        ir.move_op(op, point.map_or(Point::End(block), Point::Before));
        point = if index % 3 == 0 { Some(op) } else { point };
    }
    assert!(ir.ops_in(block).zip(ir.ops_in(block).skip(1)).all(|(first, second)| ir.is_before(first, second)));
}
