//! Ops of another crate take part in the rewrites through the interfaces that they are given.

use handhold_ir::interfaces::DestinationStyle;
use handhold_ir::syntax::{ParseOptions, PrintOptions, Source, parse, print};
use handhold_ir::{ANY, Dialect, INDEX, Ir, OpId, Registry, Rewriter, Traits, ops, verify};
use handhold_rewrites::Limits;
use handhold_rewrites::bounds::Bounds;
use handhold_rewrites::bounds::extrema::decide_extremum_knowing;
use handhold_rewrites::bufferize::Bufferizable;
use handhold_rewrites::passes::{PassCall, PassOptions};
use handhold_rewrites::shapes::ResultSizes;

ops! {
    Sort = "demo.sort" { data: operand(ANY), sorted: optional_result(ANY) }
    [.with(&DestinationStyle("data")).with(&Bufferizable::DEFAULT)]

    Count = "demo.count" { end: operand(INDEX), numbers: result(ANY) }
    [.traits(Traits::PURE).with(&ResultSizes(|ir, op, _| vec![Count(op).end(ir).into()]))]

    PickBelow = "demo.pick_below" { end: operand(INDEX), picked: result(INDEX) }
    [.with(&Bounds {
        value: |facts, op, picked| {
            let (end, picked) = (facts.index(PickBelow(op).end(facts.ir)), facts.index(picked));
            facts.assume(&end, &picked, 1);
            None
        },
        ..Bounds::DEFAULT
    })]
}

static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::new("demo") };

/// The text of the module after `rewrite`.
fn rewritten(text: &str, rewrite: impl FnOnce(&mut Ir, OpId)) -> String {
    let mut builder = Registry::builder();
    handhold_dialects::register(&mut builder);
    handhold_rewrites::register(&mut builder);
    builder.dialect(&DIALECT);
    let mut ir = Ir::new(&builder.build());
    let source = Source { name: "test", text, first_line: 1 };
    let module = parse(&mut ir, source, &ParseOptions { allow_unregistered: false }).unwrap();
    rewrite(&mut ir, module);
    assert_eq!(verify(&ir, module), []);
    print(&ir, module, &PrintOptions::default())
}

fn after_pass(text: &str, name: &str, options: &str) -> String {
    let call = PassCall { name: name.into(), options: PassOptions::parse(options) };
    rewritten(text, |ir, module| call.run(ir, module, &Limits::default()).unwrap())
}

#[test]
fn an_update_works_on_a_copy_only_if_the_old_tensor_is_read_later() {
    let reading = |tensor: &str| {
        let text = format!(
            r#"func.func @f(%old: tensor<4xf32>, %i: index) -> f32 {{
              %new = "demo.sort"(%old) : (tensor<4xf32>) -> tensor<4xf32>
              %x = tensor.extract {tensor}[%i] : tensor<4xf32>
              return %x : f32
            }}"#
        );
        after_pass(&text, "one-shot-bufferize", "bufferize-function-boundaries")
    };
    assert!(reading("%new").contains(r#""demo.sort"(%arg0) : (memref<"#));
    assert!(reading("%old").contains(r#""demo.sort"(%alloc) : (memref<4xf32>) -> ()"#));
}

#[test]
fn the_size_of_a_result_is_resolved() {
    let text = r#"func.func @f(%end: index) -> index {
      %c0 = arith.constant 0 : index
      %numbers = "demo.count"(%end) : (index) -> tensor<?xindex>
      %size = tensor.dim %numbers, %c0 : tensor<?xindex>
      return %size : index
    }"#;
    assert!(after_pass(text, "resolve-shaped-type-result-dims", "").contains("return %arg0"));
}

#[test]
fn a_bound_decides_a_minimum() {
    let text = r#"func.func @f(%end: index) -> index {
      %picked = "demo.pick_below"(%end) : (index) -> index
      %least = affine.min affine_map<()[a, b] -> (a, b)>()[%end, %picked]
      return %least : index
    }"#;
    let output = rewritten(text, |ir, module| {
        let minimum = ir.pre_order(module).into_iter().find(|&op| ir.name(op) == "affine.min").unwrap();
        decide_extremum_knowing(&mut Rewriter::new(ir), minimum, &|_, _| false, |_| ()).unwrap();
    });
    assert!(output.contains("affine.apply #map()[%0]"), "{output}");
}
