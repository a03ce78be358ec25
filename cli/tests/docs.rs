//! Runs each `handhold` command that the README and the docs show, from the root of the repository.

use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
fn every_command_in_the_docs_runs() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let pages =
        fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([root.join("README.md")]);
    let (scratch, mut count) = (tempfile::tempdir().unwrap(), 0);
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let text = fs::read_to_string(page).unwrap();
        for block in text.split("```").skip(1).step_by(2) {
            let commands = block.lines().filter_map(|line| {
                ["handhold ", "$ handhold ", "cargo run --release -- "]
                    .iter()
                    .find_map(|start| line.strip_prefix(start))
            });
            for command in commands {
                let words = command.split(" #").next().unwrap().split_whitespace();
                let words =
                    words.map(|word| word.strip_prefix("/tmp/").map_or(word.into(), |name| scratch.path().join(name)));
                let done = Command::new(env!("CARGO_BIN_EXE_handhold")).args(words).current_dir(root).output().unwrap();
                let said = String::from_utf8([done.stderr, done.stdout].concat()).unwrap();
                // A `console` block shows part of what its command says, and may be of a finding.
                match block.strip_prefix("console\n").and_then(|rest| rest.split_once('\n')) {
                    Some((_, shown)) => assert!(said.contains(shown.trim_end()), "{command}\n{said}"),
                    None => assert!(
                        done.status.success() || (command.contains("faulty") && done.status.code() == Some(1)),
                        "{command}\n{said}"
                    ),
                }
                count += 1;
            }
        }
    }
    assert!(count > 5);
}
