//! The evaluator, against numbers that compiled code gives.

use handhold::Session;
use handhold::checks::evaluate::{Scalar, evaluate};
use handhold::dialects::func::Func;

#[test]
fn each_function_gives_its_stated_number() {
    let text = include_str!("evaluated.mlir");
    let mut session = Session::new(&handhold::registry().build());
    let module = session.load("evaluated.mlir", text).unwrap();
    let claims: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("// @")?.split_once(" = ")).collect();
    assert_eq!(claims.len(), 12);
    for (name, stated) in claims {
        let ir = &session.ir;
        let function = ir.children(module).map(Func).find(|function| function.sym_name(ir) == name).unwrap();
        let result = evaluate(ir, function, 0).unwrap().results[0].elements[0];
        assert!(matches!(result, Scalar::Float(value) if Ok(value) == stated.parse()), "@{name}: {result:?}");
    }
}

/// The `index` that `body` calls `%result`.
fn result_of(body: &str) -> String {
    let mut session = Session::new(&handhold::registry().build());
    let text = format!("func.func @f() -> index {{\n{body}\nreturn %result : index\n}}");
    let module = session.load("input.mlir", &text).unwrap();
    let function = Func(session.ir.children(module).next().unwrap());
    evaluate(&session.ir, function, 0).unwrap().results[0].elements[0].to_string()
}

#[test]
fn a_buffer_may_be_empty() {
    let body = "%c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %buffer = memref.alloc(%c2, %c0) : memref<?x?xf32>
      %result = memref.dim %buffer, %c0 : memref<?x?xf32>";
    assert_eq!(result_of(body), "2");
}

#[test]
fn a_selected_buffer_is_not_a_copy() {
    let body = "%yes = arith.constant true
      %c2 = arith.constant 2 : index
      %first = memref.alloc() : memref<index>
      %second = memref.alloc() : memref<index>
      %chosen = arith.select %yes, %first, %second : memref<index>
      memref.store %c2, %first[] : memref<index>
      %result = memref.load %chosen[] : memref<index>";
    assert_eq!(result_of(body), "2");
}

#[test]
fn an_unsigned_loop_runs_past_the_sign_bit() {
    let body = "%from = arith.constant 126 : i8
      %to = arith.constant 130 : i8
      %step = arith.constant 1 : i8
      %zero = arith.constant 0 : index
      %result = scf.for unsigned %i = %from to %to step %step iter_args(%sum = %zero) -> index : i8 {
        %wide = arith.index_cast %i : i8 to index
        %next = arith.addi %sum, %wide : index
        scf.yield %next : index
      }";
    assert_eq!(result_of(body), (126 + 127 - 128 - 127).to_string());
}
