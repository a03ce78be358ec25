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
