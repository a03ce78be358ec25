//! Vectorization, bufferization and the lowerings of vectors keep what a function computes.

mod support;

use support::{Folder, script};

const FUNCTIONS: &str = r#"%f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op"#;

/// Runs the file under `--validate`, which must have evaluated every function, and gives the result.
fn validated(name: &str, text: &str) -> String {
    let done = Folder::with(&[("in.mlir", text)]).handhold("run in.mlir --validate");
    assert_eq!((done.status, done.stderr.as_str()), (0, ""), "{name}");
    done.stdout
}

fn file(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/files/{name}.mlir", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn these_scripts_keep_the_results() {
    for name in [
        "vector/narrow-types",
        "reference-bugs/expanded-sizes-are-divided",
        "reference-bugs/hoisted-broadcast-forgets-iterations",
        "reference-bugs/hoisted-broadcast-of-skipped-loop",
        "reference-bugs/hoisted-buffer-is-freed-twice",
        "reference-bugs/leading-unit-dim-is-out-of-bounds",
        "reference-bugs/narrow-shift-overflows",
        "reference-bugs/narrow-sign-is-lost",
        "reference-bugs/permuted-mask-is-misread",
        "reference-bugs/split-write-swaps-offsets",
        "reference-bugs/vectorized-insertion-overwrites",
    ] {
        validated(name, &file(name));
    }
}

#[test]
fn these_passes_keep_the_results() {
    for (name, pass) in [
        ("reference-bugs/masked-lane-takes-the-source", "canonicalize"),
        ("reference-bugs/reduction-drops-the-accumulator", "canonicalize"),
    ] {
        let step = format!(r#"transform.apply_registered_pass "{pass}" to %f : (!op) -> !op"#);
        let result = validated(name, &(file(name) + &script(&format!("{FUNCTIONS}\n{step}"))));
        assert!(!result.contains("multi_reduction"), "{result}");
    }
}

#[test]
fn bufferization_through_branches_keeps_the_results() {
    let step = "transform.bufferization.one_shot_bufferize %root {bufferize_function_boundaries = true} : (!op) -> !op";
    for name in ["reference-bugs/write-after-a-branch-is-in-place", "reference-bugs/branch-to-one-block-twice"] {
        let result = validated(name, &(file(name) + &script(step).replace("transform.readonly", "transform.consumed")));
        assert!(!result.contains("tensor<"), "{result}");
    }
}

#[test]
fn a_vectorized_lookup_gathers_the_same_elements() {
    let lookup = r#"func.func @lookup(%table: tensor<3x4xf32>, %out: tensor<4x3xf32>) -> tensor<4x3xf32> {
      %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
        outs(%out : tensor<4x3xf32>) {
      ^bb0(%old: f32):
        %i = linalg.index 0 : index
        %j = linalg.index 1 : index
        %x = tensor.extract %table[%j, %i] : tensor<3x4xf32>
        linalg.yield %x : f32
      } -> tensor<4x3xf32>
      return %r : tensor<4x3xf32>
    }"#;
    let step = "transform.structured.vectorize_children_and_apply_patterns %f {vectorize_nd_extract} : (!op) -> !op";
    let result = validated("lookup", &format!("{lookup}\n{}", script(&format!("{FUNCTIONS}\n{step}"))));
    assert!(result.contains("vector.gather"), "{result}");
}

#[test]
fn validation_says_when_a_function_leaves_its_sight() {
    let step = r#"transform.apply_conversion_patterns to %inner { transform.apply_conversion_patterns.func.func_to_llvm }
      with type_converter { transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter }
      {legal_dialects = ["llvm"], partial_conversion} : !op"#;
    let module = "%inner = transform.structured.match attributes {my.inner} in %root : (!op) -> !op";
    let script = script(&format!("{module}\n{step}"));
    let text =
        format!("module attributes {{my.inner}} {{ func.func @same(%x: i32) -> i32 {{ return %x : i32 }} }}\n{script}");
    let said = Folder::with(&[("in.mlir", &text)]).handhold("run in.mlir --validate").stderr;
    assert!(
        said.contains("@same was not validated: it became a `llvm.func`") && said.contains("from this step on"),
        "{said}"
    );
}

#[test]
fn later_users_keep_a_producer_that_the_loop_visits_in_part() {
    let text = file("reference-bugs/fused-producer-is-half-computed");
    let (first, second) = (text.find("func.func @init").unwrap(), text.find("module attributes").unwrap());
    let result = validated("half", &[&text[..first], &text[second..]].concat());
    assert_eq!(result.matches("linalg.generic").count(), 2, "{result}");
}
