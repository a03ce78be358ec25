//! Compares a run with `mlir-opt-22`'s.

use std::io::Write;
use std::process::Command;

use handhold::interp::Observer;
use handhold::ir::Severity;

use crate::case::Case;
use crate::{Counterexample, Fuzzer};

/// The findings for which `docs/differences.md` says that `mlir-opt` goes on, or is undefined.
const OURS_ALONE: &[&str] = &["dangling-handle", "op-name-mismatch", "limit-exceeded", "repeated-consume"];

/// The requests that `mlir-opt` carries out although they are meaningless or change a result, as that page lists them.
const WE_REFUSE: &[&str] = &[
    "by a negative size",
    "can only be tiled by positive sizes",
    "all sizes are 0",
    "more tile sizes than the target has loops",
    "can only be split at a positive point",
    "cannot be padded to a",
    "which would change its result",
    "needs a positive interval",
    "the divisor",
    "overwrite each other's buffer",
    "it would change places with another access",
];

/// The sound requests that `mlir-opt` fails on, as that page lists them.
const THEY_REFUSE: &[&str] = &[
    "expected add/mul op in the body",
    "null operand found",
    "op failed to multibuffer",
    "unknown dialect or dialect not loaded",
    "failed to find replacement op",
];

struct Unobserved;

impl Observer for Unobserved {}

/// What `mlir-opt` wrote to standard error, and whether it succeeded; nothing, if it crashed or hung.
fn reference(text: &str) -> Option<(String, bool)> {
    let mut file = tempfile::NamedTempFile::new().expect("a temporary file can be made");
    file.write_all(text.as_bytes()).expect("a temporary file can be written");
    let done = Command::new("timeout")
        .args(["10", "mlir-opt-22", "--transform-interpreter", "--mlir-disable-threading"])
        .arg(file.path())
        .env("LLVM_DISABLE_SYMBOLIZATION", "1")
        .output();
    let done =
        done.ok().filter(|done| done.status.code() != Some(127)).expect("`timeout` and `mlir-opt-22` are installed");
    matches!(done.status.code(), Some(0 | 1))
        .then(|| (String::from_utf8_lossy(&done.stderr).into_owned(), done.status.success()))
}

pub(crate) fn compare(fuzzer: &Fuzzer, case: &mut Case) -> Result<Option<String>, Counterexample> {
    let said = case.run(&mut Unobserved)?;
    let ours = said.errors.first();
    if ours.is_some_and(|error| {
        error.severity == Severity::Unsupported
            || error.code.is_some_and(|code| OURS_ALONE.contains(&code))
            || WE_REFUSE.iter().any(|reason| error.message.contains(reason))
    }) {
        return Ok(None);
    }
    let Some((theirs, succeeded)) = reference(&case.text()) else { return Ok(None) };
    let headline = theirs.lines().find_map(|line| line.split_once("error: ")).map_or("", |(_, headline)| headline);
    // Where `mlir-opt` ends with a payload that does not verify, it was wrong, and either of our outcomes is better.
    let has_broken_payload = !succeeded
        && (headline.starts_with('\'') && !headline.starts_with("'transform.")
            || headline.contains("does not dominate"));
    if has_broken_payload || THEY_REFUSE.iter().any(|reason| headline.contains(reason)) {
        return Ok(None);
    }
    fuzzer.statistics().compared += 1;
    let is_stale = |headline: &str| headline.contains("invalidated by a previously executed");
    let agrees =
        succeeded == ours.is_none() && is_stale(headline) == ours.is_some_and(|error| is_stale(&error.message));
    Ok((!agrees)
        .then(|| format!("we say {:?}, but mlir-opt says {headline:?}", ours.map_or("", |error| &error.message))))
}
