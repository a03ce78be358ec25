//! Large payloads are verified and printed on several threads, and in parts. None of that may show.

mod support;

use handhold::Session;
use handhold::ir::syntax::{self, PrintOptions};
use handhold::ir::{Point, verify_ops};
use support::{Folder, script};

const LOOPS: usize = 1500;

/// One function, whose loops reuse names and bring in new maps all the way through.
fn long_function() -> String {
    let each = |n: usize| {
        format!(
            "%bound{n} = arith.constant {} : index
            scf.for %i = %from to %bound{n} step %from {{
              %again = arith.constant 1 : index
              %shifted = affine.apply affine_map<(i) -> (i + {})>(%i)
            }}\n",
            n % 3,
            (n * 7) % 400 + 1
        )
    };
    format!("func.func @long(%from: index) {{\n{}return\n}}\n", String::from_iter((0..LOOPS).map(each)))
}

#[test]
fn a_long_function_prints_as_it_does_in_one_piece() {
    let mut session = Session::new(&handhold::registry().build());
    let module = session.load("long", &long_function()).unwrap();
    let pieces = syntax::print_in_pieces(&session.ir, module, &PrintOptions::default());
    assert!(pieces.len() > 10);
    let local = PrintOptions { local_scope: true, ..PrintOptions::default() };
    let whole = syntax::print(&session.ir, module, &local);

    let text = pieces.concat();
    let (aliases, body) = text.split_at(text.find("module").unwrap());
    let written_out = aliases
        .lines()
        .filter_map(|line| line.split_once(" = "))
        .fold(body.to_owned(), |body, (name, map)| body.replace(&format!("{name}("), &format!("{map}(")));
    assert_eq!(written_out.trim_end(), whole);
    assert!(aliases.starts_with("#map = affine_map<(d0) -> (d0 + 1)>\n#map1 = affine_map<(d0) -> (d0 + 8)>"));
}

#[test]
fn of_many_ops_the_first_invalid_one_is_blamed() {
    let mut session = Session::new(&handhold::registry().build());
    let module = session.load("long", &long_function()).unwrap();
    let ir = &mut session.ir;
    let loops: Vec<_> = ir.pre_order(module).into_iter().filter(|&op| ir.name(op) == "scf.for").collect();
    for broken in [loops[LOOPS / 2], loops[LOOPS - 1]] {
        ir.move_op(broken, Point::Before(ir.previous_op(broken).unwrap()));
    }
    assert_eq!(verify_ops(ir, &ir.pre_order(module)).unwrap_err().loc, ir.loc(loops[LOOPS / 2]));
}

#[test]
fn print_names_values_again_after_a_change() {
    let function = "func.func @f(%a: i32) -> i32 {
      %dead = arith.muli %a, %a : i32
      %sum = arith.addi %a, %a : i32
      return %sum : i32
    }";
    let steps = r#"%f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %sum = transform.structured.match ops{["arith.addi"]} in %f : (!op) -> !op
    transform.print %sum : !op
    transform.apply_dce to %f : !op
    transform.print %sum : !op"#;
    let done =
        Folder::with(&[("in.mlir", &format!("{function}\n{}", script(steps)))]).handhold("run in.mlir -o out.mlir");
    assert_eq!(done.status, 0);
    let printed = done.stdout + &done.stderr;
    let sums: Vec<_> =
        printed.lines().filter_map(|line| line.split_once(" = arith.addi")).map(|(name, _)| name).collect();
    assert_eq!(sums, ["%1", "%0"]);
}

/// Were each loop to find its layout out anew whenever the one around it starts over, this would never end.
#[test]
fn deeply_nested_loops_that_change_layout_bufferize() {
    const DEPTH: usize = 40;
    let nest = (0..DEPTH).fold(String::new(), |inner, n| {
        format!(
            "%init{n} = tensor.empty() : tensor<4xf32>
            %r{n} = scf.for %i{n} = %a to %b step %a iter_args(%x{n} = %init{n}) -> tensor<4xf32> {{
              {inner}
              %whole{n} = tensor.empty() : tensor<8xf32>
              %part{n} = tensor.extract_slice %whole{n}[%i{n}] [4] [1] : tensor<8xf32> to tensor<4xf32>
              scf.yield %part{n} : tensor<4xf32>
            }}"
        )
    });
    let folder = Folder::with(&[("in.mlir", &format!("func.func @f(%a: index, %b: index) {{\n{nest}\nreturn\n}}"))]);
    let done = folder.handhold("opt --one-shot-bufferize=allow-return-allocs-from-loops in.mlir");
    assert_eq!(done.stdout.matches("-> (memref<4xf32, strided<[?], offset: ?>>)").count(), DEPTH, "{}", done.stderr);
}

#[test]
fn an_op_of_a_known_form_is_still_checked_against_its_surroundings() {
    let mut session = Session::new(&handhold::registry().build());
    let text = "func.func @f(%t: tensor<8xf32>) {
        %a = tensor.extract_slice %t[0] [8] [1] : tensor<8xf32> to tensor<8xf32>
        %b = tensor.extract_slice %a[0] [8] [1] : tensor<8xf32> to tensor<8xf32>
        return
    }";
    let module = session.load("twins", text).unwrap();
    let [_, _, first, second, _] = session.ir.pre_order(module)[..] else { panic!("five ops") };
    assert!(verify_ops(&session.ir, &[first, second]).is_ok());
    session.ir.move_op(second, Point::Before(first));
    assert!(verify_ops(&session.ir, &[first, second]).unwrap_err().message.contains("does not dominate"));
}

#[test]
fn an_operand_s_own_range_counts_among_many_derived_ones() {
    let derived = |n| format!("%d{n} = affine.apply affine_map<()[x] -> (x + {n})>()[%x] {{bounded}}\n");
    let payload = format!(
        "func.func private @next() -> index
        func.func @f() -> index {{
          %x = func.call @next() {{bounded}} : () -> index
          {}
          %y = func.call @next() {{bounded}} : () -> index
          %least = affine.min affine_map<()[x, y] -> (x + y, 200)>()[%x, %y]
          return %least : index
        }}\n",
        String::from_iter((1..60).map(derived))
    );
    let steps = r#"%bounded = transform.structured.match attributes {bounded} in %root : (!op) -> !op
        %least = transform.structured.match ops{["affine.min"]} in %root : (!op) -> !op
        transform.affine.simplify_bounded_affine_ops %least with [%bounded : !op] within [0] and [100] : !op"#;
    let done = Folder::with(&[("many.mlir", &(payload + &script(steps)))]).handhold("run many.mlir");
    assert!(done.status == 0 && !done.stdout.contains("affine.min"), "{}{}", done.stdout, done.stderr);
}
