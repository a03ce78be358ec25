//! Runs the binary: on the example of every manual page, and on each op of the extension.

use std::io::Write;
use std::process::{Command, Stdio};

use handhold::checks::codes::CODES;

/// The exit status, standard output and standard error.
fn demo(arguments: &[&str], input: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_handhold-demo"));
    command.args(arguments).arg("-").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let done = child.wait_with_output().unwrap();
    (done.status.code().unwrap(), String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap())
}

fn file_with(step: &str) -> String {
    format!(
        r#"!op = !transform.any_op
        func.func @f(%a: i32, %b: i32) -> i32 {{
          %same = demo.identity %a : i32
          %sum = arith.addi %same, %b : i32
          return %sum : i32
        }}
        module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @__transform_main(%root: !op) {{
            %f = transform.structured.match ops{{["func.func"]}} in %root : (!op) -> !op
            %watched = transform.structured.match ops{{["arith.addi", "demo.identity"]}} in %f : (!op) -> !op
            {step} : !op
            transform.annotate %watched "seen" : !op
            transform.yield
          }}
        }}"#
    )
}

#[test]
fn each_manual_page_gives_its_finding() {
    for code in CODES {
        let example = code.page.split("```mlir\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
        let arguments: Vec<&str> = example.lines().next().unwrap().split(' ').skip(2).collect();
        let (_, output, errors) = demo(&arguments, example);
        let errors = output + &errors;
        assert!(errors.contains(&format!("[{}]", code.name)), "{}:\n{errors}", code.name);
    }
}

#[test]
fn handles_follow_the_sound_op() {
    let (status, output, errors) = demo(&["run"], &file_with("transform.demo.swap_operands %f"));
    assert_eq!((status, errors.as_str()), (0, ""));
    assert!(output.contains("arith.addi %arg1, %0 {seen}"), "{output}");
}

#[test]
fn validation_evaluates_the_payload_op() {
    let (status, _, errors) = demo(&["run", "--validate"], &file_with("transform.demo.swap_operands %f"));
    assert_eq!((status, errors.as_str()), (0, ""));
}

#[test]
fn the_pass_is_a_flag() {
    let (_, output, _) = demo(&["opt", "--demo-drop-identities"], &file_with("transform.demo.swap_operands %f"));
    assert!(output.contains("arith.addi %arg0, %arg1"), "{output}");
}

#[test]
fn a_silent_erasure_names_its_pattern() {
    let step = "transform.apply_patterns to %f { transform.apply_patterns.demo.drop_identities_silently }";
    let (status, _, errors) = demo(&["run"], &file_with(step));
    assert_eq!(status, 1);
    assert!(errors.contains("[untracked-erase]") && errors.contains("`drop-identity-silently`"), "{errors}");
}

#[test]
fn basic_checks_catch_a_silent_erasure_or_rename_at_the_use() {
    for (op, code) in [("silently", "[dangling-handle]"), ("renaming", "[op-name-mismatch]")] {
        let (status, _, errors) =
            demo(&["run", "--checks=basic"], &file_with(&format!("transform.demo.swap_operands_{op} %f")));
        assert_eq!(status, 1);
        assert!(errors.contains(code) && errors.contains(&format!("`demo.swap_operands_{op}`")), "{errors}");
    }
}

#[test]
fn a_silent_erasure_that_no_later_use_sees_is_no_error() {
    let file = file_with("transform.demo.swap_operands_silently %f").replace("annotate %watched", "annotate %f");
    assert_eq!(demo(&["run"], &file).0, 0);
}

#[test]
fn an_invalid_payload_stops_the_next_writer_and_names_the_culprit() {
    let (status, _, errors) =
        demo(&["opt", "--transform-interpreter"], &file_with("transform.demo.swap_operands_too_late %f"));
    assert_eq!(status, 1);
    assert!(errors.contains("[invalid-payload]"), "{errors}");
    assert!(errors.contains("<stdin>:11:13: help: `demo.swap_operands_too_late` left the payload invalid"), "{errors}");
}

/// Hoists the pad of a product's init out of the loop over its reduction, then marks that loop through an older handle.
fn hoisting_with(step: &str) -> String {
    format!(
        r#"!op = !transform.any_op
        !t = tensor<8x8xf32>
        func.func @f(%a: !t, %b: !t, %c: !t) -> !t {{
          %r = linalg.matmul ins(%a, %b : !t, !t) outs(%c : !t) -> !t
          return %r : !t
        }}
        module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @__transform_main(%root: !op) {{
            %mm = transform.structured.match ops{{["linalg.matmul"]}} in %root : (!op) -> !op
            %tile, %rows, %sums = transform.structured.tile_using_for %mm tile_sizes [3, 0, 4] : (!op) -> (!op, !op, !op)
            %padded:3 = transform.structured.pad %tile {{padding_dimensions = [0], copy_back_op = "none"}} : (!op) -> (!op, !op, !op)
            %pad = transform.get_producer_of_operand %padded#0[2] : (!op) -> !op
            transform.apply_licm to %sums : !op
            {step}
            transform.annotate %sums "followed" : !op
            transform.yield
          }}
        }}"#
    )
}

#[test]
fn a_handle_follows_the_loop_that_hoisting_a_pad_replaces() {
    let file = hoisting_with("transform.structured.hoist_pad %pad by 1 loops : (!op) -> !op");
    let (status, output, errors) = demo(&["run", "--validate"], &file);
    assert_eq!((status, errors.as_str()), (0, ""));
    let new_loop =
        output.split_once(":3 = scf.for").map(|(_, rest)| rest).expect("the loop carries the tile and its pad");
    let after_its_yield = new_loop.lines().skip_while(|line| !line.contains("scf.yield")).nth(1);
    assert_eq!(after_its_yield.map(str::trim), Some("} {followed}"), "{output}");
}

#[test]
fn hoisting_a_pad_without_notice_is_an_untracked_erase() {
    let (status, _, errors) = demo(&["run"], &hoisting_with("transform.demo.hoist_pad_silently %pad : !op"));
    assert_eq!(status, 1);
    assert!(errors.contains("[untracked-erase]") && errors.contains("hoist_pad_silently"), "{errors}");
}

#[test]
fn the_extension_s_lint_fires_and_can_be_allowed() {
    let said = |comment: &str| {
        let swap = "transform.demo.swap_operands %f";
        let (_, stdout, stderr) = demo(&["check"], &file_with(&format!("{swap} : !op\n{comment}\n{swap}")));
        stdout + &stderr
    };
    assert!(said("").contains("warning[swapped-back]"));
    assert!(!said("// handhold: allow(swapped-back)").contains("warning["));
}

#[test]
fn sarif_has_a_rule_for_the_extension_s_code() {
    let (_, stdout, _) = demo(&["check", "--format=sarif"], &file_with(""));
    assert!(stdout.contains(r#""id": "swapped-back""#) && stdout.contains(r#""id": "use-after-consume""#));
}

#[test]
fn the_extension_s_observer_watches_a_run() {
    let looped = file_with(
        r#"%loop = transform.structured.match ops{["affine.for"]} in %f : (!op) -> !op
        transform.loop.unroll %loop {factor = 2}"#,
    );
    let looped = looped.replace("return %sum", "affine.for %i = 0 to 4 { demo.identity %a : i32 }\nreturn %sum");
    assert!(!demo(&["run", "--checks=basic"], &looped).2.contains("copied-identity"));
    assert!(demo(&["run"], &looped).2.contains("warning[copied-identity]"));
}
