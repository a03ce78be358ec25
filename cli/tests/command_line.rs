//! The binary's handling of files, flags and exit statuses.

mod support;

use std::fs;

use support::{Folder, script};

const FUNCTION: &str = "func.func private @f()\n";
const MARK: &str = r#"%f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.annotate %f "marked" : !op"#;

#[test]
fn run_prints_the_payload_without_its_script() {
    let folder = Folder::with(&[("both.mlir", &format!("{FUNCTION}{}", script(MARK)))]);
    let done = folder.handhold("run both.mlir");
    assert_eq!((done.status, done.stdout.as_str()), (0, "module {\n  func.func private @f() attributes {marked}\n}\n"));
}

#[test]
fn a_script_includes_from_a_library_folder() {
    let library = script(MARK).replace("__transform_main", "mark");
    let main = script("transform.include @mark failures(propagate) (%root) : (!op) -> ()").replace(
        "  transform.named_sequence",
        "transform.named_sequence @mark(!op {transform.readonly})\n transform.named_sequence",
    );
    let folder = Folder::with(&[("payload.mlir", FUNCTION), ("script.mlir", &main), ("lib/mark.mlir", &library)]);
    assert!(folder.handhold("run payload.mlir --script script.mlir --library lib").stdout.contains("{marked}"));
    let unlinked = folder.handhold("run payload.mlir --script script.mlir");
    assert!(unlinked.status == 1 && unlinked.stderr.contains("--library"), "{}", unlinked.stderr);
}

#[test]
fn output_is_replaced_only_on_success() {
    let folder = Folder::with(&[("good.mlir", &script("")), ("bad.mlir", "func.func @f("), ("out.mlir", "precious")]);
    for command in ["run", "opt --transform-interpreter"] {
        assert_eq!(folder.handhold(&format!("{command} bad.mlir -o out.mlir")).status, 1);
        assert_eq!(fs::read_to_string(folder.path("out.mlir")).unwrap(), "precious");
    }
    assert_eq!(folder.handhold("run good.mlir -o out.mlir").status, 0);
    assert_eq!(fs::read_to_string(folder.path("out.mlir")).unwrap(), "module {\n}\n");
}

#[test]
fn each_kind_of_trouble_has_its_exit_status() {
    let unsupported = script(r#"transform.apply_registered_pass "no-such-pass" to %f : (!op) -> !op"#)
        .replace("    transform.apply", &format!("{MARK}\n transform.apply"));
    let folder = Folder::with(&[("plain.mlir", FUNCTION), ("unsupported.mlir", &format!("{FUNCTION}{unsupported}"))]);
    for (command, status, mention) in [
        ("run plain.mlir", 1, "__transform_main"),
        ("run missing.mlir", 2, "missing.mlir"),
        ("run plain.mlir --nonsense", 2, "--nonsense"),
        ("opt plain.mlir --pass-pipeline=cse", 2, "builtin.module"),
        ("opt plain.mlir -canonicalize=nonsense=1", 2, "nonsense"),
        ("opt plain.mlir --pass-pipeline=builtin.module(func.func(no-such-pass))", 3, "no-such-pass"),
        ("run unsupported.mlir", 3, "no-such-pass"),
        ("opt --transform-interpreter --verify-diagnostics=only-expected unsupported.mlir", 3, "no-such-pass"),
        ("explain nonsense", 2, "nonsense"),
    ] {
        let done = folder.handhold(command);
        assert!(done.status == status && done.stderr.contains(mention), "{command}: {}\n{}", done.status, done.stderr);
    }
}

#[test]
fn files_as_editors_save_them_give_the_same_result() {
    let clean = format!("// größe\n{FUNCTION}{}", script(MARK));
    let utf16: Vec<u8> = format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = Folder::with(&[("clean.mlir", &clean)]);
    let expected = folder.handhold("run clean.mlir").stdout;
    assert!(expected.contains("marked"));
    for variant in [format!("\u{FEFF}{clean}"), clean.replace('\n', "\r\n"), clean.replace("  ", "\t")]
        .map(String::into_bytes)
        .iter()
        .chain([&utf16])
    {
        fs::write(folder.path("variänt.mlir"), variant).unwrap();
        assert_eq!(folder.handhold("run variänt.mlir").stdout, expected);
    }
}

#[test]
fn what_is_not_text_is_named() {
    let folder = Folder::with(&[]);
    for (bytes, cause) in [
        (&b"ML\xEFR\x0D\0"[..], "bytecode"),
        (b"// ok\n// gr\xF6\xDFe", "input.mlir:2:6: error: these bytes are not text"),
    ] {
        fs::write(folder.path("input.mlir"), bytes).unwrap();
        let done = folder.handhold("opt input.mlir");
        assert!(done.status == 1 && done.stderr.contains(cause), "{}", done.stderr);
    }
}

#[test]
fn wrong_expectations_fail() {
    let folder = Folder::with(&[
        ("unmet.mlir", "// expected-error @below {{never}}\nmodule {}"),
        ("unexpected.mlir", "func.func @f("),
        ("regex.mlir", "// expected-error-re @+1 {{symbol {{d.*n}} cannot}}\nfunc.func @f()"),
    ]);
    assert!(folder.handhold("opt -verify-diagnostics unmet.mlir").stderr.contains("\"never\" was not produced"));
    assert!(folder.handhold("opt -verify-diagnostics unexpected.mlir").stderr.contains("unexpected error"));
    assert_eq!(folder.handhold("opt -verify-diagnostics regex.mlir").status, 0);
}

#[test]
fn an_expectation_at_the_end_of_a_file_is_for_no_line() {
    let folder = Folder::with(&[("last.mlir", "func.func @f()\n// expected-error @below {{public visibility}}")]);
    let said = folder.handhold("opt -verify-diagnostics last.mlir").stderr;
    assert!(said.contains("unexpected error") && said.contains("was not produced"), "{said}");
}

#[test]
fn each_limit_has_a_flag() {
    let folder = Folder::with(&[("both.mlir", &format!("{FUNCTION}{}", script(MARK)))]);
    for flag in ["--max-steps", "--max-handle-entries"] {
        for command in ["run", "opt --transform-interpreter"] {
            let done = folder.handhold(&format!("{command} both.mlir {flag}=1"));
            assert!(
                done.status == 1 && done.stderr.contains("limit-exceeded") && done.stderr.contains(flag),
                "{}",
                done.stderr
            );
        }
    }
}

#[test]
fn many_threads_run_scripts_off_one_registry() {
    let registry = handhold::registry().build();
    let run = |index: usize| {
        let mut session = handhold::Session::new(&registry);
        let module = session.load("both", &format!("func.func private @f{index}()\n{}", script(MARK))).unwrap();
        session.apply(module, module, &Default::default(), &mut handhold::Transcript::default()).unwrap();
        assert!(session.print(module).contains(&format!("@f{index}() attributes {{marked}}")));
    };
    std::thread::scope(|scope| (0..8).for_each(|index| drop(scope.spawn(move || run(index)))));
}

#[test]
fn two_outputs_may_not_be_one_file() {
    let folder = Folder::with(&[("in.mlir", &script(""))]);
    for flags in ["--report out -o out", "--report out --stats-json ./out"] {
        let done = folder.handhold(&format!("run in.mlir {flags}"));
        assert!(done.status == 2 && done.stderr.contains("another flag"), "{}", done.stderr);
    }
}

#[test]
fn a_tried_script_leaves_nothing_behind() {
    let mut session = handhold::Session::new(&handhold::registry().build());
    let payload = session.load("payload", FUNCTION).unwrap();
    let before = (session.print(payload), session.ir.op_count());
    let failing = script(&format!("{MARK}\ntransform.match.operation_name %f [\"scf.for\"] : !op"));
    let texts = [script(MARK), failing, script(&format!("{MARK}\n%cut = ")), script("transform.yield")];
    let outcomes = texts.map(|text| {
        let marked = session.try_script(&text, payload, &Default::default(), |it| it.print(payload).contains("marked"));
        assert_eq!((session.print(payload), session.ir.op_count()), before, "{text}");
        marked.ok()
    });
    assert_eq!(outcomes, [Some(true), None, None, None]);
}

#[test]
fn a_story_quotes_a_line_once_for_all_that_it_says_there() {
    let sum = "func.func @f(%a: i32) -> i32 {\n%sum = arith.addi %a, %a : i32\nreturn %sum : i32\n}\n";
    let convert = r#"transform.apply_conversion_patterns to %f { transform.apply_conversion_patterns.dialect_to_llvm "arith" }
      with type_converter { transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter }
      {illegal_ops = ["arith.addi", "llvm.add"], partial_conversion} : !op"#;
    let folder = Folder::with(&[("in.mlir", &format!("{sum}{}", script(&format!("{MARK}\n{convert}"))))]);
    let said = folder.handhold("run in.mlir").stderr;
    assert!(said.contains("no pattern converts it") && said.matches("%sum = arith.addi").count() == 1, "{said}");
}

#[test]
fn an_error_at_the_end_of_the_text_says_that_it_may_be_cut_off() {
    let folder = Folder::with(&[
        ("cut.mlir", "func.func @f() {\n  return\n"),
        ("whole.mlir", "func.func @f() -> i32 {\n  return %missing : i32\n}\n"),
    ]);
    let hints = ["run cut.mlir", "run whole.mlir"].map(|command| folder.handhold(command).stderr.contains("cut off"));
    assert_eq!(hints, [true, false]);
}

#[test]
fn a_file_without_a_script_or_of_several_parts_gets_a_hint() {
    let parts = format!("{}// -----\n{}", script(""), script(""));
    let folder = Folder::with(&[("payload.mlir", FUNCTION), ("parts.mlir", &parts)]);
    assert!(folder.handhold("run payload.mlir").stderr.contains("--script"));
    assert!(folder.handhold("run parts.mlir").stderr.contains("--split-input-file"));
}
