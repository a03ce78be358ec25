//! Inputs of many shapes. Each is a payload and a script, in one text, that grows with `size`.

pub struct Workload {
    pub name: &'static str,
    /// That of the large input. The small one has a tenth of it.
    pub size: usize,
    pub text: fn(usize) -> String,
}

pub const WORKLOADS: &[Workload] = &[
    Workload { name: "deep-nests", size: 20_000, text: deep_nests },
    Workload { name: "huge-block", size: 50_000, text: |size| chain(size) + &script(CSE, "") },
    Workload {
        name: "tiny-functions",
        size: 100_000,
        text: |size| repeat(size, |n| format!("func.func @f{n}() {{ return }}")) + &script(MARK, ""),
    },
    Workload { name: "big-constant", size: 1_000_000, text: big_constant },
    Workload { name: "include-chain", size: 500, text: include_chain },
    Workload { name: "value-handles", size: 10_000, text: |size| chain(size) + &script(VALUE_WALK, "") },
    Workload {
        name: "remarks",
        size: 2_000,
        text: |size| chain(size) + &script(&on_sums(r#"transform.debug.emit_remark_at %sum, "here" : !op"#), ""),
    },
    Workload {
        name: "findings",
        size: 5_000,
        text: |size| chain(1) + &script(&repeat(size, |_| NOTHING.to_owned()), ""),
    },
    Workload {
        name: "print",
        size: 2_000,
        text: |size| chain(size) + &script(&on_sums("transform.print %sum : !op"), ""),
    },
    Workload { name: "tile", size: 1_000, text: |size| products(size) + &tiling(8) },
    Workload { name: "canonicalize", size: 50_000, text: |size| foldable(size) + &script(CLEAN_UP, "") },
    Workload { name: "alternatives", size: 2_000, text: |size| products(size) + &script(SECOND_TRY, "") },
    Workload { name: "matchers", size: 20_000, text: |size| chain(size) + &script(DISPATCH, MATCHERS) },
    Workload { name: "lowering", size: 1_000, text: |size| lowering(&products(size)) },
    Workload { name: "vectors", size: 1_000, text: |size| products(size) + &after_tiling(TO_OUTER_PRODUCTS) },
    Workload {
        name: "layers-tiled",
        size: 2_000,
        text: |size| layers(size) + &after_tiling(&format!("{CLEAN_UP}\n{CSE}")),
    },
    Workload { name: "layers-lowered", size: 1_000, text: |size| lowering(&layers(size)) },
];

const MARK: &str = r#"transform.annotate %f "seen" : !op"#;
const NOTHING: &str = r#"transform.structured.match ops{["arith.addz"]} in %f : (!op) -> !op"#;
const VALUE_WALK: &str = r#"%sums = transform.structured.match ops{["arith.addi"]} in %f : (!op) -> !op
    %values = transform.get_result %sums[0] : (!op) -> !transform.any_value
    transform.foreach %values : !transform.any_value {
    ^bb0(%value: !transform.any_value):
      %sum = transform.get_defining_op %value : (!transform.any_value) -> !op
      transform.annotate %sum "seen" : !op
    }"#;
const CSE: &str = "transform.apply_cse to %f : !op";
const TO_OUTER_PRODUCTS: &str = "transform.structured.vectorize %tiled : !op
    transform.apply_patterns to %f { transform.apply_patterns.vector.reduction_to_contract } : !op
    transform.apply_patterns to %f { transform.apply_patterns.vector.lower_contraction } : !op";
const CLEAN_UP: &str = "transform.apply_patterns to %f { transform.apply_patterns.canonicalization } : !op";
const SECOND_TRY: &str = r#"transform.foreach %f : !op {
    ^bb0(%function: !op):
      transform.alternatives %function : !op {
      ^bb0(%scope: !op):
        %product = transform.structured.match ops{["linalg.matmul"]} in %scope : (!op) -> !op
        %generic = transform.structured.generalize %product : (!op) -> !op
        transform.match.operation_name %generic ["linalg.matmul"] : !op
      }, {
      ^bb0(%scope: !op):
        transform.annotate %scope "seen" : !op
      }
    }"#;
const DISPATCH: &str = "transform.foreach_match in %f @is_product -> @mark, @is_sum -> @mark : (!op) -> !op";
const MATCHERS: &str = r#"transform.named_sequence @is_product(%op: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["arith.muli"] : !op
    transform.yield %op : !op
  }
  transform.named_sequence @is_sum(%op: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["arith.addi"] : !op
    transform.yield %op : !op
  }
  transform.named_sequence @mark(%op: !op {transform.readonly}) {
    transform.annotate %op "seen" : !op
    transform.yield
  }"#;

fn repeat(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

/// In `steps`, `%f` holds the functions.
fn script(steps: &str, sequences: &str) -> String {
    let script = format!(
        r#"module attributes {{transform.with_named_sequence}} {{
  {sequences}
  transform.named_sequence @__transform_main(%root: !op {{transform.readonly}}) {{
    %f = transform.structured.match ops{{["func.func"]}} in %root : (!op) -> !op
    {steps}
    transform.yield
  }}
}}"#
    );
    script.replace("!op", "!transform.any_op")
}

fn on_sums(step: &str) -> String {
    format!("%sum = transform.structured.match ops{{[\"arith.addi\"]}} in %f : (!op) -> !op\n{step}")
}

fn chain(length: usize) -> String {
    let sums = repeat(length, |n| format!("  %v{} = arith.addi %v{n}, %v{} : i32", n + 1, n / 2));
    format!("func.func @chain(%v0: i32) -> i32 {{\n{sums}  return %v{length} : i32\n}}\n")
}

/// Sums of constants, which merge, between products, which stay.
fn foldable(length: usize) -> String {
    let group = |n: usize| {
        format!(
            "%k{n} = arith.constant {} : i32\n%a{n} = arith.addi %v{n}, %k{n} : i32\n\
             %b{n} = arith.addi %k{n}, %a{n} : i32\n%v{} = arith.muli %b{n}, %v{n} : i32",
            n % 100,
            n + 1
        )
    };
    format!("func.func @fold(%v0: i32) -> i32 {{\n{}return %v{} : i32\n}}\n", repeat(length / 4, group), length / 4)
}

/// From tensors to branches.
fn lowering(functions: &str) -> String {
    let steps = r#"%m0 = transform.get_parent_op %f {deduplicate} : (!op) -> !op
    %m1 = transform.bufferization.one_shot_bufferize %m0 {bufferize_function_boundaries = true} : (!op) -> !op
    %m2 = transform.apply_registered_pass "convert-linalg-to-loops" to %m1 : (!op) -> !op
    %m3 = transform.apply_registered_pass "convert-scf-to-cf" to %m2 : (!op) -> !op"#;
    format!("module {{\n{functions}}}\n") + &script(steps, "")
}

fn deep_nests(loops: usize) -> String {
    const DEPTH: usize = 50;
    let nest = repeat(DEPTH, |n| format!("scf.for %i{n} = %a to %b step %a {{")) + &"}".repeat(DEPTH);
    let steps = "%loops = transform.structured.match ops{[\"scf.for\"]} in %root : (!op) -> !op
    %outer = transform.get_parent_op %loops {op_name = \"func.func\", deduplicate} : (!op) -> !op";
    repeat(loops / DEPTH, |n| format!("func.func @f{n}(%a: index, %b: index) {{\n{nest}\nreturn }}"))
        + &script(steps, "")
}

fn big_constant(elements: usize) -> String {
    let numbers = Vec::from_iter((0..elements).map(|n| (n * 7919 % 1000).to_string())).join(", ");
    format!("func.func @weights() {{\n%w = arith.constant dense<[{numbers}]> : tensor<{elements}xi32>\nreturn }}\n")
        + &script(MARK, "")
}

fn include_chain(length: usize) -> String {
    // Chains of a bounded length, since `mlir-opt` recurses along them.
    const LONGEST: usize = 250;
    let include = |n: usize| format!("transform.include @s{n} failures(propagate) (%f) : (!op) -> ()");
    let sequence = |n: usize| {
        let body = if n.is_multiple_of(LONGEST) { MARK.to_owned() } else { include(n - 1) };
        format!("transform.named_sequence @s{n}(%f: !op {{transform.readonly}}) {{\n{body}\ntransform.yield }}")
    };
    chain(1)
        + &script(
            &repeat(length.div_ceil(LONGEST), |n| include((length - 1).min((n + 1) * LONGEST - 1))),
            &repeat(length, sequence),
        )
}

pub fn products(count: usize) -> String {
    let function = |n: usize| {
        format!(
            "func.func @f{n}(%a: T, %c: T) -> T {{\n%r = linalg.matmul ins(%a, %a : T, T) outs(%c : T) -> T\nreturn %r : T }}"
        )
    };
    repeat(count, function).replace('T', "tensor<96x96xf32>")
}

/// One function in which each product feeds the next.
fn layers(count: usize) -> String {
    let layer = |n: usize| format!("%x{} = linalg.matmul ins(%x{n}, %w : T, T) outs(%init : T) -> T", n + 1);
    format!("func.func @model(%x0: T, %w: T, %init: T) -> T {{\n{}return %x{count} : T }}\n", repeat(count, layer))
        .replace('T', "tensor<96x96xf32>")
}

/// In `steps`, `%tiled` holds products of 4 by 4 by 4.
fn after_tiling(steps: &str) -> String {
    let tile = "transform.structured.tile_using_for %products tile_sizes [4, 4, 4] : (!op) -> (!op, !op, !op, !op)";
    script(&format!("{PRODUCTS}\n%tiled, %loops:3 = {tile}\n{steps}"), "")
}

const PRODUCTS: &str = r#"%products = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op"#;

fn tile(handle: &str, size: usize) -> String {
    format!("transform.structured.tile_using_for {handle} tile_sizes [{size}, 16] : (!op) -> (!op, !op, !op)")
}

pub fn tiling(size: usize) -> String {
    script(&format!("{PRODUCTS}\n{}", tile("%products", size)), "")
}

/// A step for each function, on tensors that are small enough to evaluate.
pub fn stepwise_tiling(count: usize) -> String {
    let steps = format!("{PRODUCTS}\ntransform.foreach %products : !op {{\n^bb0(%one: !op):\n{}\n}}", tile("%one", 2));
    products(count).replace("96x96", "4x4") + &script(&steps, "")
}
