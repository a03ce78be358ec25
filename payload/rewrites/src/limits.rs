//! Bounds that turn a runaway script into an error.

/// Each default is far above real use, and keeps a run under 4 GB.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Limits {
    /// Ops that one run may add to the payload.
    pub new_ops: usize,
    /// Entries in all live handles together.
    pub handle_entries: usize,
    /// Steps and blocks that one run may execute, for each 10,000 ops of its input or part of that.
    pub steps: u64,
    /// Regions, includes, matchers and actions that may be running inside one another.
    pub call_depth: usize,
    /// Rewrites for each op in its scope that a pattern set may take to settle.
    pub rewrites_per_op: usize,
}

impl Limits {
    /// The code of an error that says that one was passed.
    pub const EXCEEDED: &str = "limit-exceeded";
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            new_ops: 3_000_000,
            handle_entries: 20_000_000,
            steps: 5_000_000,
            call_depth: 10_000,
            rewrites_per_op: 50,
        }
    }
}
