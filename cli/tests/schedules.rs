//! Each structured step makes the op that it should, and keeps what the function computes.

#[path = "../benches/speed/rewrites.rs"]
mod rewrites;
mod support;

use support::{Folder, script};

const PRODUCT: &str = "func.func @product(%a: tensor<5x6xf32>, %b: tensor<6x7xf32>) -> tensor<5x7xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<5x7xf32>
  %start = linalg.fill ins(%zero : f32) outs(%empty : tensor<5x7xf32>) -> tensor<5x7xf32>
  %r = linalg.matmul ins(%a, %b : tensor<5x6xf32>, tensor<6x7xf32>) outs(%start : tensor<5x7xf32>) -> tensor<5x7xf32>
  return %r : tensor<5x7xf32>
}
";

/// Steps on the product, which is `%mm` in the function `%f`, and an op that they make.
const SCHEDULES: &[(&str, &str)] = &[
    (
        "transform.structured.tile_using_for %mm tile_sizes [2, 3] interchange = [1, 0] : (!op) -> (!op, !op, !op)",
        "affine.min",
    ),
    ("transform.structured.tile_using_forall %mm num_threads [2, 2] : (!op) -> (!op, !op)", "scf.forall"),
    ("transform.structured.fuse %mm tile_sizes [2, 0] : (!op) -> (!op, !op)", "scf.for"),
    (
        "transform.structured.tile_reduction_using_for %mm by tile_sizes = [0, 0, 2] : (!op) -> (!op, !op, !op, !op)",
        "linalg.reduce",
    ),
    (
        "transform.structured.split_reduction %mm {split_factor = 3} : (!op) -> (!op, !op, !op, !op)",
        "tensor.expand_shape",
    ),
    ("transform.structured.split %mm after 2 {dimension = 1} : !op", "tensor.insert_slice"),
    ("transform.structured.pad_tiling_interface %mm to padding_sizes [8, 8, 8] : (!op) -> (!op, !op)", "tensor.pad"),
    ("transform.structured.pack %mm packed_sizes = [2, 4, 4] : (!op) -> !op", "linalg.unpack"),
    ("transform.structured.transpose_matmul %mm : (!op) -> !op", "linalg.transpose"),
    ("transform.structured.vectorize %mm vector_sizes [8, 8, 8] : !op", "vector.mask"),
    ("transform.structured.vectorize_children_and_apply_patterns %f : (!op) -> !op", "vector.contract"),
    ("transform.structured.bufferize_to_allocation %mm {bufferize_destination_only} : !op", "memref.alloc"),
    (
        r#"%g = transform.bufferization.one_shot_bufferize %f : (!op) -> !op
        transform.apply_registered_pass "convert-linalg-to-loops" to %g : (!op) -> !op"#,
        "memref.store",
    ),
];

#[test]
fn each_schedule_keeps_the_product() {
    let find = r#"%f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %mm = transform.structured.match ops{["linalg.matmul"]} in %f : (!op) -> !op"#;
    for (steps, made) in SCHEDULES {
        let folder = Folder::with(&[("in.mlir", &format!("{PRODUCT}{}", script(&format!("{find}\n{steps}"))))]);
        let done = folder.handhold("run in.mlir --validate");
        assert_eq!((done.status, done.stderr.as_str()), (0, ""), "{steps}");
        assert!(done.stdout.contains(made), "{steps}\n{}", done.stdout);
    }
}

#[test]
fn each_rewrite_of_the_benchmark_keeps_its_results() {
    let fails = |rewrite: rewrites::Rewrite| {
        let folder = Folder::with(&[
            ("in.mlir", &(rewrite.payload(2) + &rewrite.script())),
            ("as-is.mlir", &rewrite.payload(2)),
        ]);
        let (before, done) = (folder.handhold("opt as-is.mlir"), folder.handhold("run in.mlir --validate"));
        let has_acted = done.stdout.contains(rewrite.sign) && !before.stdout.contains(rewrite.sign);
        // The evaluator does not know the Winograd transforms, whose matrices have a test of their own.
        let is_quiet =
            done.stderr.is_empty() || (rewrite.name == "winograd" && done.stderr.starts_with("warning[not-validated]"));
        (done.status != 0 || !is_quiet || !has_acted)
            .then(|| format!("{}: {}\n{}", rewrite.name, rewrite.sign, done.stderr))
    };
    let failures: Vec<String> = rewrites::all().filter_map(fails).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn validation_starts_over_for_a_function_whose_signature_is_permuted() {
    let function = "func.func @minus(%a: i32, %b: i32) -> i32 {\n%r = arith.subi %a, %b : i32\nreturn %r : i32\n}\n";
    let step = "transform.func.replace_func_signature @minus args_interchange = [1, 0] results_interchange = [0] at %root : (!op) -> (!op, !op)";
    let text = format!("{function}{}", script(step).replace("readonly", "consumed"));
    let done = Folder::with(&[("in.mlir", &text)]).handhold("run in.mlir --validate");
    assert_eq!((done.status, done.stderr.as_str()), (0, ""));
    assert!(done.stdout.contains("arith.subi %arg1, %arg0"));
}

#[test]
fn validation_covers_the_callers_of_a_changed_function() {
    // Coalescing takes dynamic bounds to be in order, as they are for the seeded inputs of `@square`.
    let functions = "func.func private @square(%n: index) -> index {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %all = scf.for %i = %c0 to %n step %c1 iter_args(%a = %c0) -> index {
        %row = scf.for %j = %c0 to %n step %c1 iter_args(%b = %a) -> index {
          %next = arith.addi %b, %c1 : index
          scf.yield %next : index
        }
        scf.yield %row : index
      } {outer}
      return %all : index
    }
    func.func private @pass_on(%n: index) -> index {
      %r = call @square(%n) : (index) -> index
      return %r : index
    }
    func.func @main() -> index {
      %n = arith.constant -2 : index
      %r = call @pass_on(%n) : (index) -> index
      return %r : index
    }\n";
    let steps = r#"%outer = transform.structured.match attributes{outer} in %root : (!op) -> !op
    transform.loop.coalesce %outer : (!op) -> !op"#;
    let done =
        Folder::with(&[("in.mlir", &format!("{functions}{}", script(steps)))]).handhold("run in.mlir --validate");
    assert!(done.status == 1 && done.stderr.contains("changed what @main computes"), "{}", done.stderr);
}

#[test]
fn a_step_is_not_blamed_for_inputs_that_the_function_cannot_take() {
    let function = "func.func @fits(%x: tensor<?xf32>, %k: f32) -> tensor<3xf32> {
      %r = tensor.pad %x low[0] high[1] {
      ^bb0(%i: index):
        tensor.yield %k : f32
      } : tensor<?xf32> to tensor<3xf32>
      return %r : tensor<3xf32>
    }\n";
    let steps = r#"%pad = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    transform.structured.tile_using_for %pad tile_sizes [1] : (!op) -> (!op, !op)"#;
    let done = Folder::with(&[("in.mlir", &format!("{function}{}", script(steps)))]).handhold("run in.mlir --validate");
    assert!(done.status == 0 && done.stderr.starts_with("warning[not-validated]"), "{}", done.stderr);
}
