//! The Transform dialect: its ops, the table that maps handles to the payload, and the interpreter that runs a script.

mod access;
mod derivation;
mod each;
mod entry;
mod failure;
mod handles;
mod interpreter;
pub mod library;
mod liveness;
mod observer;
pub mod ops;
mod pinned;
mod plan;
mod stale;
mod step;
mod tracking;
pub mod types;

pub(crate) use access::op_text;
pub use derivation::{Derives, Origin};
pub use each::{Produced, nothing};
pub use entry::{Binding, DEFAULT_ENTRY, find_entry, find_tagged};
pub use failure::{Failure, Outcome, not_a_transform_op};
pub use handles::{Contents, Entity, Handle, HandleId};
pub use interpreter::{Frame, Handles, Interpreter, OnFailure};
pub use observer::{Observer, Output, StepReport};
pub use ops::register;
pub(crate) use pinned::{Gathered, Pinned};
pub use plan::PlannedStep;
pub use stale::{Consumption, Place, Reach, Stale, StepSite, handle_name, short_name};
pub use step::{Access, Consumes, Patterns, Step, consumes, is_consumed};
