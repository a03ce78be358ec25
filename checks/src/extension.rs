//! The checks that an extension adds.

use handhold_interp::Observer;
use handhold_ir::{Diagnostic, Ir, OpId, Registry};

/// Give one to `RegistryBuilder::provide`, and every command and session on that registry makes it.
pub struct Check {
    /// The code of its findings, which `explain`, `handhold.toml` and `allow` comments then know.
    pub code: &'static str,
    /// Its manual page, in Markdown: a heading, and then a sentence that sums it up.
    pub page: &'static str,
    pub method: Method,
}

pub enum Method {
    /// Makes an observer for each run under the full checks.
    Watch(fn() -> Box<dyn Observer>),
    /// Looks at each op of a script, for the static check.
    Lint(Lint),
}

pub type Lint = fn(&Ir, OpId) -> Vec<Diagnostic>;

impl Check {
    /// A new observer for each check of `registry` that watches runs.
    pub fn observers(registry: &Registry) -> Vec<Box<dyn Observer>> {
        let start = |check: &Check| if let Method::Watch(start) = check.method { Some(start()) } else { None };
        registry.provided().filter_map(start).collect()
    }

    pub(crate) fn lints(registry: &Registry) -> impl Iterator<Item = Lint> {
        registry
            .provided()
            .filter_map(|check: &Check| if let Method::Lint(lint) = check.method { Some(lint) } else { None })
    }
}
