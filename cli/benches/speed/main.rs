//! Times each workload through `run`, `opt`, `check` and the library, beside `mlir-opt-22` if that is installed.
//!
//! `cargo bench -p handhold -- [WORKLOAD...]`. Each figure is the best of a few runs, in milliseconds.

mod workloads;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use handhold::ir::Registry;
use handhold::{RunOptions, Session, Transcript};
use workloads::WORKLOADS;

const HANDHOLD: &str = env!("CARGO_BIN_EXE_handhold");
const COMMANDS: [&[&str]; 4] = [
    &[HANDHOLD, "run"],
    &[HANDHOLD, "opt", "--transform-interpreter"],
    &[HANDHOLD, "check"],
    &["mlir-opt-22", "--transform-interpreter=disable-expensive-checks=true"],
];
const RUNS: usize = 3;

/// A dash if the work fails.
fn time(mut work: impl FnMut() -> bool) -> String {
    let once = |_| {
        let start = Instant::now();
        work().then(|| start.elapsed())
    };
    let best = (0..RUNS).map(once).collect::<Option<Vec<_>>>().and_then(|times| times.into_iter().min());
    best.map_or("-".to_owned(), |time| format!("{:.1}", time.as_secs_f64() * 1e3))
}

fn run_command(words: &[&str], input: &Path) -> bool {
    let status =
        Command::new(words[0]).args(&words[1..]).arg(input).stdout(Stdio::null()).stderr(Stdio::null()).status();
    status.is_ok_and(|status| status.success())
}

fn run_library(registry: &Registry, text: &str) -> bool {
    let mut session = Session::new(registry);
    let Ok(module) = session.load("input", text) else { return false };
    session.apply(module, module, &RunOptions::default(), &mut Transcript::default()).is_ok()
        && !session.print(module).is_empty()
}

/// One payload under many schedules, rolled back between them.
fn autotune(registry: &Registry, schedules: usize) -> bool {
    let mut session = Session::new(registry);
    let Ok(payload) = session.load("payload", &workloads::products(10)) else { return false };
    (0..schedules).all(|number| {
        let transaction = session.ir.begin();
        let script = session.load("schedule", &workloads::tiling(1 + number % 48));
        let outcome = script
            .and_then(|script| session.apply(script, payload, &RunOptions::default(), &mut Transcript::default()));
        session.ir.rollback(transaction);
        outcome.is_ok()
    })
}

fn main() -> std::io::Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_wanted = |name: &str| wanted.is_empty() || wanted.iter().any(|word| word == name);
    let (registry, input) = (handhold::registry().build(), tempfile::NamedTempFile::with_suffix(".mlir")?);
    println!("| Workload | Size | `run` | `opt` | `check` | Library | `mlir-opt` |\n|---|--:|--:|--:|--:|--:|--:|");
    for workload in WORKLOADS.iter().filter(|workload| is_wanted(workload.name)) {
        for size in [workload.size / 10, workload.size] {
            let text = (workload.text)(size);
            std::fs::write(&input, &text)?;
            let [run, opt, check, theirs] = COMMANDS.map(|words| time(|| run_command(words, input.path())));
            let library = time(|| run_library(&registry, &text));
            println!("| {} | {size} | {run} | {opt} | {check} | {library} | {theirs} |", workload.name);
        }
    }
    if is_wanted("autotune") {
        println!("| autotune | 1000 | | | | {} | |", time(|| autotune(&registry, 1000)));
    }
    Ok(())
}
