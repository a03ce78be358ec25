//! An interpreter for MLIR's Transform dialect, with a sanitizer that tracks handles.
//!
//! Everything starts from [`registry`], to which an extension may add its own ops.
//!
//! | To | Use |
//! |---|---|
//! | Run a script on a payload | [`Session`] |
//! | Try many scripts on one payload | [`Session::try_script`] |
//! | Watch a run | [`Session::run_entry`] |
//! | Build the command line with your own ops in it | [`main`] |
//! | Declare ops, or work on the IR | [`ir`], [`dialects`], [`rewrites`], [`interp`] and [`checks`], each of which builds on those before it |

#![warn(missing_docs)]

mod commands;
mod expectations;
mod files;
mod gate;
mod process;
mod reduce;
mod render;
mod session;
mod status;
mod trace;

pub use commands::main;
pub use handhold_checks as checks;
pub use handhold_dialects as dialects;
pub use handhold_interp as interp;
pub use handhold_ir as ir;
pub use handhold_rewrites as rewrites;
pub use session::{Checks, Errors, RunOptions, Session, Transcript};

/// A registry builder with every dialect, transform op, pattern and pass that Handhold has.
/// Add your own, then build it.
pub fn registry() -> ir::RegistryBuilder {
    let mut builder = ir::Registry::builder();
    dialects::register(&mut builder);
    rewrites::register(&mut builder);
    interp::register(&mut builder);
    handhold_test_ops::register(&mut builder);
    checks::register(&mut builder);
    builder
}
