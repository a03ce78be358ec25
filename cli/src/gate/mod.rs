//! The parts of `handhold check` around the analysis itself: its settings, the search for files, one file's findings,
//! what silences them, and their total.

mod allow;
pub mod baseline;
pub mod config;
pub mod examine;
pub mod libraries;
pub mod search;
pub mod tally;

use std::path::{Path, PathBuf};

/// The canonical form of a path that exists. An empty one is the current folder.
fn resolve(path: &Path) -> PathBuf {
    Path::new(".").join(path).canonicalize().unwrap_or_else(|_| path.to_owned())
}
