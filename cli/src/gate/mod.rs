//! The parts of `handhold check` around the analysis itself: settings, one file's findings, and what silences them.

pub mod allow;
pub mod baseline;
pub mod config;
pub mod examine;
