//! Observers that show what a schedule did. A run pays only for those that it is given.

mod history;
mod listing;
mod progress;
mod recorder;
mod report;
mod spans;
mod statistics;
mod stop;

pub use progress::Progress;
pub use recorder::{Recorder, Wanted};
pub use report::page;
pub use spans::export_spans;
pub use statistics::Statistics;
pub use stop::StopAfter;
