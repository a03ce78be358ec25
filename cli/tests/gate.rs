//! `handhold check`: the analysis, its settings and its formats.

mod support;

use std::fs;

use support::{Folder, script};

const MATCHES: &str = r#"%loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %inner = transform.structured.match ops{["arith.addi"]} in %loop : (!op) -> !op
    %other = transform.structured.match ops{["arith.muli"]} in %root : (!op) -> !op
    %function = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op"#;
const UNROLL: &str = "transform.loop.unroll %loop {factor = 2} : !op";

const STALE_IN_ONE_BRANCH: &str = r#"%either = transform.alternatives %function : !op -> !op {
    ^bb0(%scope: !op):
      %sums = transform.structured.match ops{["arith.addf"]} in %scope : (!op) -> !op
      transform.yield %sums : !op
    }, {
    ^bb0(%scope: !op):
      %products = transform.structured.match ops{["arith.mulf"]} in %scope : (!op) -> !op
      transform.test_consume_operand %products : !op
      transform.yield %products : !op
    }"#;

fn probe(handle: &str) -> String {
    format!("transform.annotate {handle} \"probe\" : !op")
}

fn stale_file() -> String {
    script(&format!("{MATCHES}\n{UNROLL}\n{}", probe("%inner")))
}

/// The level of what is said of the line with the probe.
fn verdict(files: &[(&str, &str)]) -> &'static str {
    let line = files[0].1.lines().position(|line| line.contains("\"probe\"")).unwrap() + 1;
    let done = Folder::with(files).handhold(&format!("check --format=short {}", files[0].0));
    assert!(!done.stdout.contains("invalid-script") && done.status < 2, "{}{}", done.stdout, done.stderr);
    let said = |level: &&str| {
        done.stdout.lines().any(|found| found.contains(&format!(":{line}:")) && found.contains(&format!(": {level}: ")))
    };
    ["error", "warning"].into_iter().find(said).unwrap_or("fine")
}

#[test]
fn the_analysis_tells_the_certain_from_the_possible() {
    let each = |target: &str, body: &str| format!("transform.foreach {target} : !op {{\n^bb0(%one: !op):\n{body}\n}}");
    let unroll_one = UNROLL.replace("%loop", "%one");
    let branches = |first: &str, second: &str| {
        format!(
            "transform.alternatives %function : !op {{\n^bb0(%one: !op):\n{first}\n}}, {{\n^bb0(%one: !op):\n{second}\n}}"
        )
    };
    let tile =
        "%tile, %rows:2 = transform.structured.tile_using_for %other tile_sizes [2, 2] : (!op) -> (!op, !op, !op)";
    for (expected, steps) in [
        ("error", format!("{UNROLL}\n{}", probe("%inner"))),
        ("warning", format!("{UNROLL}\n{}", probe("%other"))),
        ("fine", format!("{UNROLL}\n{}", probe("%function"))),
        ("error", format!("%alias = transform.cast %loop : !op to !op\n{UNROLL}\n{}", probe("%alias"))),
        ("warning", format!("transform.apply_licm to %loop : !op\n{UNROLL}\n{}", probe("%inner"))),
        ("error", format!("{}\n{}", each("%loop", &unroll_one), probe("%inner"))),
        ("warning", each("%function", &format!("{}\n{UNROLL}", probe("%inner")))),
        ("fine", each("%function", &format!("{}\ntransform.test_consume_operand %one : !op", probe("%one")))),
        ("fine", branches("transform.test_consume_operand %one : !op", &probe("%one"))),
        ("error", format!("{}\n{}", branches("", ""), probe("%function"))),
        ("warning", format!("{STALE_IN_ONE_BRANCH}\n{}", probe("%either"))),
        ("error", format!("{tile}\n{}\n{}", UNROLL.replace("%loop", "%rows#0"), probe("%tile"))),
        ("fine", format!("{tile}\n{}\n{}", UNROLL.replace("%loop", "%rows#1"), probe("%rows#0"))),
        ("fine", format!("%new = transform.my.step %loop with [1,\n 2] {{ anything %goes }}\n{}", probe("%inner"))),
    ] {
        assert_eq!(verdict(&[("script.mlir", &script(&format!("{MATCHES}\n{steps}")))]), expected, "{steps}");
    }
}

#[test]
fn consumption_is_followed_into_a_library_and_a_declared_op() {
    let library = script(&format!("{MATCHES}\n{UNROLL}")).replace("__transform_main", "unroll_all");
    let declared = "transform.named_sequence @unroll_all(!op {transform.readonly})\n transform.named_sequence";
    let include = "transform.include @unroll_all failures(propagate) (%root) : (!op) -> ()";
    let main =
        script(&format!("{MATCHES}\n{include}\n{}", probe("%inner"))).replacen("transform.named_sequence", declared, 1);
    assert_eq!(verdict(&[("main.mlir", &main)]), "fine");
    assert_eq!(
        verdict(&[("main.mlir", &main), ("lib/a.mlir", &library), ("handhold.toml", "libraries = ['lib']")]),
        "error"
    );

    let own =
        script(&format!("{MATCHES}\n%part = transform.my.find %loop\ntransform.my.eat %loop\n{}", probe("%part")));
    let config = "[ops.'transform.my.find']\nresults = ['inside 0']\n[ops.'transform.my.eat']\nconsumes = [0]";
    assert_eq!(verdict(&[("main.mlir", &own), ("handhold.toml", config)]), "error");
}

#[test]
fn a_folder_of_foreign_files_needs_no_set_up() {
    let foreign = format!(
        "#a = #my.thing<{{}}]>\nmy.kernel @k [\"}}\"] {{ my.body <<>> }}\n{}",
        script("transform.my.step %root")
    );
    let folder = Folder::with(&[
        ("a/foreign.mlir", &foreign),
        ("build/stale.mlir", &stale_file()),
        (".gitignore", "build/"),
        ("empty/p.mlir", ""),
    ]);
    let done = folder.handhold("check .");
    assert_eq!(done.status, 0, "{}", done.stdout);
    assert!(
        done.stderr.contains("1 sequence in 1 file") && done.stderr.contains("transform.my.step"),
        "{}",
        done.stderr
    );
    assert_eq!(folder.handhold("check empty").status, 2);
    let partly = folder.handhold("check missing.mlir build/stale.mlir");
    assert!(
        partly.status == 2 && partly.stdout.contains("use-after-consume") && partly.stdout.contains("missing.mlir")
    );
}

#[test]
fn findings_can_be_allowed_lowered_denied_and_baselined() {
    let allowed = stale_file().replace("\"probe\" : !op", "\"probe\" : !op // handhold: allow(use-after-consume)");
    let folder = Folder::with(&[
        ("stale.mlir", &stale_file()),
        ("allowed.mlir", &allowed),
        ("lower.toml", "levels.use-after-consume = 'warning'"),
        ("typo.toml", "\npathz = []"),
    ]);
    for (command, status) in [
        ("check stale.mlir", 1),
        ("check allowed.mlir --deny warnings", 0),
        ("check stale.mlir --config lower.toml", 0),
        ("check stale.mlir --config lower.toml --deny warnings", 1),
        ("check stale.mlir --write-baseline known.json", 0),
    ] {
        assert_eq!(folder.handhold(command).status, status, "{command}");
    }
    assert!(folder.handhold("check --config typo.toml").stderr.contains("typo.toml:2: unknown field `pathz`"));
    fs::write(folder.path("stale.mlir"), format!("\n\n{}", stale_file())).unwrap();
    assert_eq!(folder.handhold("check . --baseline known.json").status, 0);
    fs::write(
        folder.path("stale.mlir"),
        stale_file().replace("transform.yield", &format!("{}\ntransform.yield", probe("%inner"))),
    )
    .unwrap();
    assert_eq!(folder.handhold("check . --baseline known.json").status, 1);
}

#[test]
fn run_settles_what_depends_on_the_payload() {
    let payload = "func.func @f(%n: index) {\n scf.for %i = %n to %n step %n {\n %p = arith.muli %i, %i : index\n }\n return\n}\n";
    let doubtful = format!("{payload}{}", script(&format!("{MATCHES}\n{UNROLL}\n{}", probe("%other"))));
    let folder = Folder::with(&[
        ("doubtful.mlir", &doubtful),
        ("lacking.mlir", &format!("{payload}{}", script("transform.my.step %root"))),
    ]);
    for (command, status) in [
        ("doubtful.mlir", 0),
        ("doubtful.mlir --run", 1),
        ("lacking.mlir --run", 3),
        ("lacking.mlir --run --allow-unsupported", 0),
    ] {
        assert_eq!(folder.handhold(&format!("check {command}")).status, status, "{command}");
    }
}

#[test]
fn the_number_of_threads_does_not_show() {
    let (names, text) = (Vec::from_iter((0..40).map(|number| format!("{number}.mlir"))), stale_file());
    let folder = Folder::with(&Vec::from_iter(names.iter().map(|name| (name.as_str(), text.as_str()))));
    let [alone, together] = ["1", "4"].map(|threads| {
        let mut check = std::process::Command::new(env!("CARGO_BIN_EXE_handhold"));
        check.arg("check").current_dir(folder.path("")).env("RAYON_NUM_THREADS", threads).output().unwrap()
    });
    assert_eq!(alone, together);
    assert!(String::from_utf8_lossy(&alone.stderr).contains("40 errors"));
}

#[test]
fn text_stays_text_in_each_format() {
    let name = "a\"<b>::c,%\n\u{1b}[31m.mlir";
    let folder = Folder::with(&[(name, &stale_file())]);
    let output = |format: &str| folder.handhold(&format!("check . --format={format}")).stdout;
    for format in ["human", "short", "json", "sarif", "github", "junit"] {
        assert!(output(format).contains("use-after-consume") && !output(format).contains('\u{1b}'), "{format}");
    }
    assert_eq!(
        (output("short").lines().count(), output("github").lines().count(), output("github").matches("::").count()),
        (1, 1, 2)
    );
    assert!(output("junit").contains("a&quot;&lt;b&gt;"));
    let [json, sarif] =
        ["json", "sarif"].map(|format| serde_json::from_str::<serde_json::Value>(&output(format)).unwrap());
    assert_eq!((&json["version"], &json["findings"][0]["location"]["file"]), (&1.into(), &name.into()));
    assert_eq!(sarif["runs"][0]["results"][0]["relatedLocations"].as_array().unwrap().len(), 3);
}

#[test]
fn guards_results_and_order_are_understood() {
    let in_branch =
        |body: &str| format!("%kept = transform.alternatives %function : !op -> !op {{\n^bb0(%one: !op):\n{body}\n}}");
    let sums = r#"%sums = transform.structured.match ops{["arith.addi"]} in %one : (!op) -> !op"#;
    let guarded = format!(
        "{sums}\ntransform.match.operation_name %sums [\"scf.for\"] : !op\n%cast = transform.cast %sums {{note = \"probe\"}} : !op to !transform.op<\"scf.for\">\ntransform.yield %one : !op"
    );
    let split = "%first, %second = transform.split_handle %loop : (!op) -> (!op, !op)";
    for (expected, steps) in [
        ("fine", in_branch(&guarded)),
        (
            "error",
            format!(
                "{}\n{}",
                in_branch("transform.test_consume_operand %one : !op\ntransform.yield %one : !op"),
                probe("%kept")
            ),
        ),
        ("fine", format!("{}\n{}", in_branch("transform.yield %one : !op"), probe("%kept"))),
        ("fine", format!("{split}\n{}\n{}", UNROLL.replace("%loop", "%first"), probe("%second"))),
        ("warning", format!("{split}\n{}\n{}", UNROLL.replace("%loop", "%second"), probe("%first"))),
        ("warning", "tranform.annotate %loop \"probe\" : !op".to_owned()),
    ] {
        assert_eq!(verdict(&[("script.mlir", &script(&format!("{MATCHES}\n{steps}")))]), expected, "{steps}");
    }
}

#[test]
fn deep_loops_are_quick_and_a_cut_off_file_is_an_error() {
    let open: String =
        (0..40).map(|depth| format!("transform.foreach %h{depth} : !op {{\n^bb0(%h{}: !op):\n", depth + 1)).collect();
    let deep = script(&format!(
        "%h0 = transform.cast %root : !op to !op\n{open}transform.test_consume_operand %h40 : !op\n{}",
        "}".repeat(40)
    ));
    let folder = Folder::with(&[("deep.mlir", &deep), ("cut.mlir", script("").trim_end().trim_end_matches('}'))]);
    assert_eq!((folder.handhold("check deep.mlir").status, folder.handhold("check cut.mlir").status), (0, 1));
}

#[test]
fn a_malformed_payload_op_in_a_script_is_not_taken_for_the_real_one() {
    let steps = "%size = memref.dim oops : index\naffine.for %i = 0 to %size {\naffine.for %j = 0 to 2 {\n%inner = memref.dim oops : index\naffine.for %k = 0 to %inner {}\n}\n}";
    let done = Folder::with(&[("script.mlir", &script(steps))]).handhold("check --format=short script.mlir");
    assert!(done.status == 1 && done.stdout.contains("invalid-script"), "{}{}", done.stdout, done.stderr);
}

#[test]
fn a_library_is_linked_for_what_another_library_declares() {
    let module = |body: &str| {
        format!("!op = !transform.any_op\nmodule attributes {{transform.with_named_sequence}} {{\n{body}\n}}")
    };
    let declare = |name: &str| format!("transform.named_sequence private @{name}(!op {{transform.readonly}})");
    let define = |name: &str, steps: &str| {
        format!("transform.named_sequence @{name}(%h: !op {{transform.readonly}}) {{\n{steps}\ntransform.yield\n}}")
    };
    let forward = |name: &str, to: &str| {
        module(
            &(declare(to)
                + "\n"
                + &define(name, &format!("transform.include @{to} failures(propagate) (%h) : (!op) -> ()"))),
        )
    };
    let folder = Folder::with(&[
        ("main.mlir", &forward("__transform_main", "outer")),
        ("lib/inner.mlir", &module(&define("inner", ""))),
        ("lib/outer.mlir", &forward("outer", "inner")),
        ("cyclic/inner.mlir", &forward("inner", "__transform_main")),
    ]);
    assert_eq!(folder.handhold("check main.mlir --library lib --deny warnings").status, 0);
    let done = folder.handhold("check main.mlir --library lib/outer.mlir --library cyclic");
    assert!((done.stdout + &done.stderr).contains("[recursion]"));
}

#[test]
fn lines_may_end_in_a_carriage_return_alone() {
    let text = format!("// A comment.\n{}", stale_file()).replace('\n', "\r");
    let done = Folder::with(&[("old.mlir", &text)]).handhold("check --format=short old.mlir");
    assert!(done.stdout.contains("use-after-consume") && !done.stdout.contains("invalid-script"), "{}", done.stdout);
}
