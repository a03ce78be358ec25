//! The flags that raise the limits of a run.

use handhold_rewrites::Limits;

#[derive(clap::Parser, Clone, Copy)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// Ops that the run may add to the payload
    #[arg(long, value_name = "N", default_value_t = Limits::default().new_ops)]
    max_new_ops: usize,
    /// Entries in all live handles together
    #[arg(long, value_name = "N", default_value_t = Limits::default().handle_entries)]
    max_handle_entries: usize,
    /// Steps and blocks that the run may execute, for each 10,000 ops of its input
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps)]
    max_steps: u64,
    /// Regions, includes, matchers and actions that may run inside one another
    #[arg(long, value_name = "N", default_value_t = Limits::default().call_depth)]
    max_call_depth: usize,
    /// Rewrites for each op in its scope that a set of patterns may take to settle
    #[arg(long, value_name = "N", default_value_t = Limits::default().rewrites_per_op)]
    max_rewrites_per_op: usize,
}

impl From<LimitFlags> for Limits {
    fn from(flags: LimitFlags) -> Limits {
        Limits {
            new_ops: flags.max_new_ops,
            handle_entries: flags.max_handle_entries,
            steps: flags.max_steps,
            call_depth: flags.max_call_depth,
            rewrites_per_op: flags.max_rewrites_per_op,
        }
    }
}
