//! Runs one target on seeded random cases, with no guidance, and reports what they reached.
//!
//! `cargo run --release -p handhold-fuzz --example soak -- TARGET CASES [FIRST_SEED]`

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Instant;

use handhold_fuzz::{Fuzzer, Target};

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let target = Target::ALL
        .into_iter()
        .find(|target| words.first().is_some_and(|name| format!("{target:?}").eq_ignore_ascii_case(name)));
    let number = |position: usize| words.get(position).and_then(|word| word.parse::<u64>().ok());
    let Some((target, cases)) = target.zip(number(1)) else {
        eprintln!("usage: soak TARGET CASES [FIRST_SEED], where TARGET is one of {:?}", Target::ALL);
        return ExitCode::from(2);
    };
    let (fuzzer, first, start) = (Fuzzer::standard(), number(2).unwrap_or(0), Instant::now());
    // For each complaint, numbers aside: how often it came, and its shortest case.
    let mut failures = BTreeMap::new();
    for failure in (first..first + cases).filter_map(|seed| fuzzer.search(target, seed..seed + 1)) {
        let kind: String =
            failure.complaint.chars().filter(|character| !character.is_ascii_digit()).take(130).collect();
        let (count, shortest) = failures.entry(kind).or_insert((0, failure.text.clone()));
        *count += 1;
        if failure.text.len() < shortest.len() {
            *shortest = failure.text;
        }
    }
    let rate = fuzzer.statistics().scripts as f64 / start.elapsed().as_secs_f64();
    println!("{}\n{rate:.0} scripts a second", fuzzer.report());
    for (kind, (count, text)) in &failures {
        println!("{count} times: {kind}\n    {}", handhold_fuzz::save(target, text));
    }
    ExitCode::from(u8::from(!failures.is_empty()))
}
