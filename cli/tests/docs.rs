//! Runs each `handhold` command that the README and the docs show, in a copy of `examples`. `.ci/run` runs the `cargo`
//! commands.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Stands in for an `mlir-opt` that crashes on any matrix product.
const CRASHING_TOOL: &str = "#!/bin/sh\n! grep -q linalg.matmul \"$2\" || kill -KILL $$\n";

/// What the words in capitals of a synopsis stand for.
const PLACEHOLDERS: &[(&str, &str)] = &[
    ("PAYLOAD", "examples/split/payload.mlir"),
    ("FILE", "examples/faulty/stale-handle.mlir"),
    ("PATH...", "examples"),
    ("FLAGS", "--canonicalize"),
    ("CODE", "use-after-consume"),
];

fn pages() -> Vec<String> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain([Path::new(ROOT).join("README.md")]);
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|page| fs::read_to_string(page).unwrap()).collect()
}

/// A folder with a copy of the examples, and the stand-in for `mlir-opt`.
fn scratch() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let copy =
        Command::new("cp").args(["-R", "examples", "handhold.toml"]).arg(folder.path()).current_dir(ROOT).status();
    assert!(copy.unwrap().success());
    let tool = folder.path().join("mlir-opt");
    fs::write(&tool, CRASHING_TOOL).unwrap();
    fs::set_permissions(tool, fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

/// Gives all that the command said. It must succeed, or else give a finding in a faulty example.
fn run(command: &str) -> String {
    let folder = scratch();
    let ours = [folder.path(), Path::new(env!("CARGO_BIN_EXE_handhold")).parent().unwrap()].map(PathBuf::from);
    let path = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(ours.into_iter().chain(std::env::split_paths(&path))).unwrap();
    let command = command.replace("cargo run --release -- ", "handhold ").replace(" /tmp/", " ");
    let done = Command::new("sh").args(["-c", &command]).env("PATH", path).current_dir(&folder).output().unwrap();
    let said = String::from_utf8([done.stderr, done.stdout].concat()).unwrap();
    let is_finding = command.contains("faulty") && done.status.code() == Some(1);
    assert!(done.status.success() || is_finding, "{command}\n{said}");
    said
}

/// The `handhold` command on a line of a code block: the line itself, or a step of a recipe in YAML.
fn command_on(line: &str) -> Option<&str> {
    let line = line.trim_start_matches("$ ");
    if ["handhold ", "HANDHOLD_LOG=", "cargo run --release -- "].iter().any(|start| line.starts_with(start)) {
        return Some(line);
    }
    let (_, step) = line.split_once("run: ").or(line.split_once("entry: "))?;
    step.split(',').next().filter(|step| step.starts_with("handhold "))
}

#[test]
fn every_command_in_a_code_block_runs() {
    let mut count = 0;
    for page in pages() {
        for block in page.split("```").skip(1).step_by(2) {
            for command in block.lines().filter_map(command_on) {
                let said = run(command);
                // A `console` block shows part of what its command says.
                if let Some((_, shown)) = block.strip_prefix("console\n").and_then(|rest| rest.split_once('\n')) {
                    assert!(said.contains(shown.trim_end()), "{command}\n{said}");
                }
                count += 1;
            }
        }
    }
    assert!(count > 15);
}

#[test]
fn every_command_in_the_prose_and_the_tables_runs() {
    let mut count = 0;
    for page in pages() {
        let spans = page.split("```").step_by(2).flat_map(|prose| prose.split('`').skip(1).step_by(2));
        for synopsis in spans.filter(|span| span.starts_with("handhold ") && !span.contains(" = ")) {
            let filled = PLACEHOLDERS
                .iter()
                .fold(synopsis.replace(['[', ']'], ""), |text, (word, value)| text.replace(word, value));
            // Two words only name a command.
            run(&if filled.split(' ').count() == 2 { filled + " --help" } else { filled });
            count += 1;
        }
    }
    assert!(count > 5);
}
