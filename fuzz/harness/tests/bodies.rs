//! The bodies of the fuzz targets, seeded and quick. The differential one needs `mlir-opt`, so it is not here.

use handhold_fuzz::{Fuzzer, Target};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const VALID: &str = include_str!("../../../examples/tile-and-fuse.mlir");

fn holds(target: Target, bytes: &[u8]) -> Result<(), TestCaseError> {
    Fuzzer::standard().check(target, bytes).map_err(|failure| TestCaseError::fail(failure.text))
}

fn bytes() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(any::<u8>(), 2000)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 200, ..ProptestConfig::with_cases(200) })]

    #[test]
    fn parse(at in 0..VALID.len(), length in 0..8usize, insert in "[ -~]{0,3}") {
        holds(Target::Parse, format!("{}{insert}{}", &VALID[..at], &VALID[VALID.len().min(at + length)..]).as_bytes())?;
    }

    #[test]
    fn interpret(bytes in bytes()) {
        holds(Target::Interpret, &bytes)?;
    }

    #[test]
    fn sanitizer(bytes in bytes()) {
        holds(Target::Sanitizer, &bytes)?;
    }

    #[test]
    fn faults(bytes in bytes()) {
        holds(Target::Faults, &bytes)?;
    }

    #[test]
    fn semantics(bytes in bytes()) {
        holds(Target::Semantics, &bytes)?;
    }

    #[test]
    fn certain_uses(bytes in bytes()) {
        holds(Target::Static, &bytes)?;
    }
}

#[test]
fn the_cases_reach_what_the_targets_are_about() {
    let fuzzer = Fuzzer::new(handhold::registry());
    assert!(fuzzer.search(Target::Static, 0..200).is_none());
    let (scripts, deep, confirmed) = {
        let reached = fuzzer.statistics();
        (reached.scripts, reached.deep, reached.confirmed)
    };
    assert!(deep * 2 >= scripts && confirmed > 0, "{}", fuzzer.report());
    assert!(fuzzer.search(Target::Faults, 0..100).is_none());
    assert!(fuzzer.statistics().faults >= 20);
}
