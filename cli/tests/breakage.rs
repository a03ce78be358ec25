//! The sanitizer verifies only what a step touched. That must be enough to see each way of breaking a block.

use handhold::interp::types::OP_HANDLE;
use handhold::interp::{Step, nothing};
use handhold::ir::attributes::codec::Str;
use handhold::ir::{Dialect, Ir, Mapping, OpId, Point, ops};
use handhold::{RunOptions, Session, Transcript};

ops! {
    Edit = "transform.breakage.edit" { target: operand(OP_HANDLE), how: attr(Str) }
    [.format(" $target $how attrs : type($target)").with(&Step::writes_each(|run, op, target| {
        let how = Edit(op).how(run.ir);
        edit(run.ir, target, how);
        nothing()
    }))]
}

static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::new("transform.breakage") };

fn edit(ir: &mut Ir, target: OpId, how: &str) {
    let block = ir.body(target);
    let (start, last) = (ir.block_start(block), ir.last_op(block).unwrap());
    let function = ir.op_and_ancestors(target).find(|&op| ir.name(op) == "func.func").unwrap();
    let constant = ir.children(function).next().unwrap();
    match how {
        "erase the end" => ir.raw_erase(last),
        "move the end up" => ir.move_op(last, start),
        _ => {
            let copy = ir.clone_detached(constant, &mut Mapping::default());
            ir.move_op(copy, if how == "append" { Point::End(block) } else { start });
        }
    }
}

fn finding(holder: &str, how: &str) -> Option<&'static str> {
    let text = format!(
        r#"!op = !transform.any_op
        func.func @f(%t: tensor<4xf32>, %n: index, %c: i1) {{
          %one = arith.constant 1 : index
          scf.for %i = %one to %n step %one {{ %a = arith.addi %i, %i : index }}
          scf.if %c {{ %b = arith.addi %n, %n : index }}
          %r = scf.forall (%i) in (1) shared_outs(%o = %t) -> tensor<4xf32> {{
            %d = arith.addi %i, %i : index
            scf.forall.in_parallel {{
              tensor.parallel_insert_slice %t into %o[0] [4] [1] : tensor<4xf32> into tensor<4xf32>
            }}
          }}
          return
        }}
        module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @__transform_main(%root: !op) {{
            %holder = transform.structured.match ops{{["{holder}"]}} in %root : (!op) -> !op
            transform.breakage.edit %holder "{how}" : !op
            transform.yield
          }}
        }}"#
    );
    let mut builder = handhold::registry();
    builder.dialect(&DIALECT);
    let mut session = Session::new(&builder.build());
    let module = session.load("input", &text).unwrap();
    let entry = session.entry(module, "__transform_main").unwrap();
    let ran = session.run_entry(entry, module, &RunOptions::default(), &mut Transcript::default(), &mut []);
    ran.err().map(|errors| errors[0].code.unwrap())
}

#[test]
fn the_end_of_each_block_is_watched() {
    for holder in ["func.func", "scf.for", "scf.if", "scf.forall"] {
        for how in ["erase the end", "move the end up", "append"] {
            assert_eq!(finding(holder, how), Some("invalid-payload"), "{how}, in {holder}");
        }
        assert_eq!(finding(holder, "prepend"), None, "{holder}");
    }
}

#[test]
fn an_op_that_restricts_its_body_sees_any_change_to_it() {
    assert_eq!(finding("scf.forall.in_parallel", "prepend"), Some("invalid-payload"));
}
