//! The flags that show what a schedule did, the reducer, and the pass tool.

mod support;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use support::{Folder, script};

const PAYLOAD: &str = "func.func @sum(%a: i32) -> i32 { %zero = arith.constant 0 : i32
  %same = arith.addi %a, %zero : i32  %twice = arith.muli %same, %same : i32  return %twice : i32 }
";
const FIND: &str = r#"%f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op"#;
const CLEAN: &str = "transform.apply_patterns to %f { transform.apply_patterns.canonicalization } : !op";

/// The steps start on line 6.
fn folder_with(steps: &[&str]) -> Folder {
    Folder::with(&[("in.mlir", &format!("{PAYLOAD}{}", script(&steps.join("\n"))))])
}

fn read(folder: &Folder, name: &str) -> String {
    fs::read_to_string(folder.path(name)).unwrap()
}

#[test]
fn a_diff_shows_only_real_changes() {
    let trace = folder_with(&[FIND, CLEAN]).handhold("run in.mlir --diff").stderr;
    assert!(trace.contains("6 structured.match %root[1] -> %f[1]") && trace.contains("%f[1]; ops +0 -2"), "{trace}");
    assert!(trace.contains("+   %3 = arith.muli %0, %0") && !trace.contains("return"), "{trace}");
}

#[test]
fn a_rollback_shows_as_the_reverse_diff() {
    let attempt = r#"transform.alternatives %f : !op { ^bb0(%g: !op): transform.annotate %g "tried" : !op
        transform.match.operation_name %g ["none"] : !op }, { ^bb0(%g: !op): }"#;
    let trace = folder_with(&[FIND, attempt]).handhold("run in.mlir --diff").stderr;
    let after = trace.split_once("rolled back").unwrap().1;
    assert!(after.contains("- func.func @sum(%0: i32) -> i32 attributes {tried}"), "{trace}");
}

#[test]
fn stopping_prints_the_payload_and_the_handles_of_that_moment() {
    let folder = folder_with(&[FIND, CLEAN]);
    let done = folder.handhold("run in.mlir --stop-after 6");
    assert!(
        done.stdout.contains("arith.addi") && done.stdout.contains("// %f[1]: func.func (line 1)"),
        "{}",
        done.stdout
    );
    assert_eq!((done.status, folder.handhold("run in.mlir --stop-after 2").status), (0, 2));
}

#[test]
fn statistics_count_hits_and_say_why_a_matcher_never_hit() {
    let collect = "%none = transform.collect_matching @never in %root : (!op) -> !op transform.yield }
        transform.named_sequence @never(%op: !op {transform.readonly}) -> !op {
        transform.match.operation_name %op [\"scf.for\"] : !op transform.yield %op : !op }
        transform.named_sequence @unused() {";
    let folder = folder_with(&[FIND, CLEAN, collect]);
    assert_eq!(folder.handhold("run in.mlir --stats-json stats.json").status, 0);
    let stats: serde_json::Value = serde_json::from_str(&read(&folder, "stats.json")).unwrap();
    assert_eq!(stats["patterns"]["fold"], 1);
    assert_eq!(stats["matchers"]["never"]["rejected_by"]["predicate"], "transform.match.operation_name");
}

#[test]
fn a_profile_names_each_span_after_its_op() {
    let folder = folder_with(&[FIND, CLEAN]);
    assert_eq!(folder.handhold("run in.mlir --profile profile.json").status, 0);
    let events: Vec<serde_json::Value> = serde_json::from_str(&read(&folder, "profile.json")).unwrap();
    let begun: Vec<_> = events.iter().filter(|event| event["ph"] == "B").map(|event| &event["name"]).collect();
    assert_eq!(begun, ["transform.structured.match", "transform.apply_patterns"]);
}

#[test]
fn a_report_never_replaces_an_input_and_is_refused_before_the_run() {
    let folder = folder_with(&["transform.print"]);
    for path in ["in.mlir", "missing/run.html"] {
        let done = folder.handhold(&format!("run in.mlir --report {path}"));
        assert_eq!((done.status, done.stdout.as_str()), (2, ""));
    }
}

#[test]
fn reduce_keeps_the_finding_and_its_input() {
    let consume = r#"%g = transform.apply_registered_pass "cse" to %f : (!op) -> !op"#;
    let folder = folder_with(&[FIND, CLEAN, consume, CLEAN]);
    let input = read(&folder, "in.mlir");
    assert_eq!(folder.handhold("reduce in.mlir").status, 0);
    assert!(!read(&folder, "in.reduced.mlir").contains("arith."));
    assert!(folder.handhold("run in.reduced.mlir").stderr.contains("use-after-consume"));
    assert_eq!(folder.handhold("reduce in.mlir -o in.mlir").status, 2);
    assert_eq!(read(&folder, "in.mlir"), input);
}

#[test]
fn reduce_keeps_what_a_test_wants() {
    let folder = folder_with(&[FIND, CLEAN]);
    assert_eq!(folder.handhold("reduce in.mlir --test grep\tmuli -o small.mlir").status, 0);
    let small = read(&folder, "small.mlir");
    assert!(small.contains("muli") && !small.contains("addi") && !small.contains("transform"), "{small}");
}

#[test]
fn a_pass_tool_replaces_the_target_or_leaves_it_whole() {
    let foreign = r#"transform.sequence %f : !op failures(suppress) { ^bb0(%g: !op):
        transform.apply_registered_pass "foreign" to %g : (!op) -> !op }"#;
    let folder = folder_with(&[FIND, foreign]);
    assert!(folder.handhold("run in.mlir").stderr.contains("--pass-tool"));
    let with_tool = |body: &str| {
        fs::write(folder.path("tool"), format!("#!/bin/sh\n{body}\n")).unwrap();
        fs::set_permissions(folder.path("tool"), fs::Permissions::from_mode(0o755)).unwrap();
        folder.handhold("run in.mlir --pass-tool ./tool --pass-tool-timeout 2")
    };
    assert!(with_tool("sed s/muli/subi/").stdout.contains("arith.subi"));
    assert!(with_tool("echo 'a warning of the tool' >&2; cat").stderr.contains("a warning of the tool"));
    let with_data = "func.func private @g() func.func @f() { call @g() : () -> ()
      %w = arith.constant dense_resource<w> : tensor<1xi8> return } {-# dialect_resources: { builtin: { w: \"0x010000007F\" } } #-}";
    fs::write(folder.path("data.mlir"), with_data).unwrap();
    let done = folder.handhold("opt --pass-tool ./tool --pass-pipeline=any(func.func(foreign)) data.mlir");
    assert!(done.stdout.contains("call @g") && done.stdout.contains("0x010000007F"), "{}{}", done.stdout, done.stderr);
    for (body, said) in [("kill -9 $$", "signal"), ("echo nonsense", "not valid"), ("exec sleep 60", "took more than")]
    {
        let done = with_tool(body);
        assert!(
            done.status == 1 && done.stderr.contains(said) && done.stderr.contains("in.mlir:1:1"),
            "{}",
            done.stderr
        );
    }
}
