//! Times each feature through `run`, `opt`, `check` and the library, beside `mlir-opt-22` if that is installed.
//!
//! `cargo bench -p handhold -- [NAME]` prints tables in Markdown: all, or the rows of one table or of one name.
//! Each figure is the best of a few runs, in milliseconds. Under `cargo test` each workload is only run, and tiny.

mod interfaces;
mod rewrites;
mod workloads;

use std::ops::Range;
use std::time::Instant;

use handhold::ir::Registry;
use handhold::{RunOptions, Session};
use interfaces::{Input, Interface, OBSERVERS};
use libtest_mimic::{Arguments, Trial};
use workloads::{WORKLOADS, Workload};

const RUNS: usize = 5;
const SCHEDULES: usize = 1000;

/// `None` if the work fails.
fn milliseconds(mut work: impl FnMut() -> bool) -> Option<f64> {
    let once = |_| {
        let start = Instant::now();
        work().then(|| start.elapsed())
    };
    let best = (0..RUNS).map(once).collect::<Option<Vec<_>>>()?.into_iter().min()?;
    Some(best.as_secs_f64() * 1e3)
}

fn print_head(columns: &[&str]) {
    println!("\n| {} |\n|---|{}", columns.join(" | "), "--:|".repeat(columns.len() - 1));
}

fn print_row(label: &str, figures: impl IntoIterator<Item = Option<f64>>) {
    let cell = |figure: Option<f64>| match figure {
        Some(small @ ..20.0) => format!("{small:.1}"),
        Some(large) => format!("{large:.0}"),
        None => "-".to_owned(),
    };
    println!("| {label} | {} |", Vec::from_iter(figures.into_iter().map(cell)).join(" | "));
}

/// The times on a small input and on one ten times its size, and their ratio, which is near 10 for linear work.
fn growth([small, large]: [Option<f64>; 2]) -> [Option<f64>; 3] {
    [small, large, small.zip(large).map(|(small, large)| large / small)]
}

fn time_workload(workload: &Workload) {
    for size in [workload.size / 10, workload.size] {
        let input = Input::new((workload.text)(size));
        let interfaces = Interface::OURS.into_iter().chain([Interface::Reference]);
        let times = interfaces.map(|interface| milliseconds(|| interface.succeeds(&input)));
        print_row(&format!("`{}` | {size}", workload.name), times);
    }
}

fn time_observer(flags: &'static [&'static str]) {
    let inputs = [100, 1000].map(|count| Input::new(workloads::stepwise_tiling(count)));
    let times = inputs.map(|input| milliseconds(|| Interface::Run(flags).succeeds(&input)));
    print_row(
        &format!("`{}`", ["run"].iter().chain(flags.first()).copied().collect::<Vec<_>>().join(" ")),
        growth(times),
    );
}

/// A run that does not leave the rewrite's sign counts as failed.
fn time_rewrite(rewrite: &rewrites::Rewrite) {
    let times = [1_000, 10_000].map(|targets| {
        let input = Input::new(rewrite.payload(targets) + &rewrite.script());
        input.transformed().filter(|payload| payload.contains(rewrite.sign))?;
        milliseconds(|| Interface::Run(&[]).succeeds(&input))
    });
    print_row(&format!("`{}`", rewrite.name), growth(times));
}

/// One payload under many schedules, rolled back between them.
fn autotune(registry: &Registry, mut schedules: Range<usize>) -> bool {
    let mut session = Session::new(registry);
    let Ok(payload) = session.load("payload", &workloads::products(10)) else { return false };
    schedules.all(|number| {
        session.try_script(&workloads::tiling(1 + number % 48), payload, &RunOptions::default(), |_| ()).is_ok()
    })
}

fn autotune_on_two_threads(registry: &Registry, count: usize) -> bool {
    rayon::join(|| autotune(registry, 0..count / 2), || autotune(registry, count / 2..count)) == (true, true)
}

fn print_tables(wanted: Option<&str>) {
    let is_wanted = |table: &str, row: &str| wanted.is_none_or(|name| name == table || name == row);
    let workloads = Vec::from_iter(WORKLOADS.iter().filter(|workload| is_wanted("workloads", workload.name)));
    if !workloads.is_empty() {
        print_head(&["Workload", "Size", "`run`", "`opt`", "`check`", "Library", "`mlir-opt`"]);
        workloads.into_iter().for_each(time_workload);
    }
    if is_wanted("observers", "") {
        print_head(&["Command", "100 functions", "1,000 functions", "Ratio"]);
        OBSERVERS.iter().for_each(|flags| time_observer(flags));
    }
    if is_wanted("autotune", "") {
        let registry = &handhold::registry().build();
        print_head(&["Schedules", "One thread", "Two threads"]);
        let one = milliseconds(|| autotune(registry, 0..SCHEDULES));
        print_row(&SCHEDULES.to_string(), [one, milliseconds(|| autotune_on_two_threads(registry, SCHEDULES))]);
    }
    let rewrites = Vec::from_iter(rewrites::all().filter(|rewrite| is_wanted("rewrites", rewrite.name)));
    if !rewrites.is_empty() {
        print_head(&["Rewrite", "1,000 targets", "10,000 targets", "Ratio"]);
        rewrites.iter().for_each(time_rewrite);
    }
}

fn trials() -> Vec<Trial> {
    let trial = |name: String, works: Box<dyn FnOnce() -> bool + Send>| {
        Trial::test(name, || if works() { Ok(()) } else { Err("it failed".into()) })
    };
    let through = |name: &str, text: fn(usize) -> String, size: usize, interface: Interface| {
        trial(format!("{name}: {interface:?}"), Box::new(move || interface.succeeds(&Input::new(text(size)))))
    };
    let workloads = WORKLOADS
        .iter()
        .flat_map(|workload| Interface::OURS.map(|interface| through(workload.name, workload.text, 50, interface)));
    let observers =
        OBSERVERS.iter().map(|flags| through("observers", workloads::stepwise_tiling, 2, Interface::Run(flags)));
    let tuning = trial("autotune".to_owned(), Box::new(|| autotune_on_two_threads(&handhold::registry().build(), 4)));
    workloads.chain(observers).chain([tuning]).collect()
}

fn main() {
    let arguments = Arguments::from_args();
    if arguments.bench {
        print_tables(arguments.filter.as_deref());
    } else {
        libtest_mimic::run(&arguments, trials()).exit();
    }
}
