//! Times each workload through `run`, `opt`, `check` and the library, beside `mlir-opt-22` if that is installed.
//!
//! `cargo bench -p handhold -- [WORKLOAD...]`. Each figure is the best of a few runs, in milliseconds.
//! `rewrites`, or the name of one, times `run` on 1,000 and 10,000 targets: a ratio near 10 is linear.

mod rewrites;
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

/// In milliseconds. `None` if the work fails.
fn best_time(mut work: impl FnMut() -> bool) -> Option<f64> {
    let once = |_| {
        let start = Instant::now();
        work().then(|| start.elapsed())
    };
    let best = (0..RUNS).map(once).collect::<Option<Vec<_>>>().and_then(|times| times.into_iter().min());
    best.map(|time| time.as_secs_f64() * 1e3)
}

fn figure(number: Option<f64>) -> String {
    number.map_or("-".to_owned(), |number| format!("{number:.1}"))
}

fn time(work: impl FnMut() -> bool) -> String {
    figure(best_time(work))
}

/// Prints how the time of `rewrite` grows with its targets. A run that does not leave its sign counts as failed.
fn print_growth(rewrite: &rewrites::Rewrite, input: &Path) -> std::io::Result<()> {
    let mut times = [None; 2];
    for (time, targets) in times.iter_mut().zip([1_000, 10_000]) {
        std::fs::write(input, rewrite.payload(targets) + &rewrite.script())?;
        let output = Command::new(HANDHOLD).arg("run").arg(input).output()?.stdout;
        *time = best_time(|| run_command(COMMANDS[0], input))
            .filter(|_| String::from_utf8_lossy(&output).contains(rewrite.sign));
    }
    let ratio = times[0].zip(times[1]).map(|(few, many)| many / few);
    println!("| {} | {} | {} | {} |", rewrite.name, figure(times[0]), figure(times[1]), figure(ratio));
    Ok(())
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
fn autotune(registry: &Registry, mut schedules: std::ops::Range<usize>) -> bool {
    let mut session = Session::new(registry);
    let Ok(payload) = session.load("payload", &workloads::products(10)) else { return false };
    schedules.all(|number| {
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
        println!("| autotune | 1000 | | | | {} | |", time(|| autotune(&registry, 0..1000)));
        let on_two_threads =
            || rayon::join(|| autotune(&registry, 0..500), || autotune(&registry, 500..1000)) == (true, true);
        println!("| autotune, a session on each of two threads | 1000 | | | | {} | |", time(on_two_threads));
    }
    let chosen: Vec<_> = rewrites::all().filter(|rewrite| is_wanted("rewrites") || is_wanted(rewrite.name)).collect();
    if !chosen.is_empty() {
        println!("\n| Rewrite | 1,000 targets | 10,000 targets | Ratio |\n|---|--:|--:|--:|");
    }
    chosen.iter().try_for_each(|rewrite| print_growth(rewrite, input.path()))
}
