//! The stable names of findings, and their manual pages.

use handhold_ir::Registry;

use crate::{Check, Method};

#[derive(Clone, Copy)]
pub struct Code {
    pub name: &'static str,
    /// Markdown. Its first `mlir` block gives the finding, under the command in its first line.
    pub page: &'static str,
    /// Only a run gives it, and the static check never does.
    pub needs_run: bool,
}

macro_rules! codes {
    ($($name:literal: $found_by:ident),* $(,)?) => {
        pub const CODES: &[Code] = &[$(Code {
            name: $name,
            page: include_str!(concat!("../pages/", $name, ".md")),
            needs_run: $found_by,
        }),*];
    };
}

const RUN_ONLY: bool = true;
const STATIC: bool = false;

codes![
    "changed-result": RUN_ONLY,
    "dangling-handle": RUN_ONLY,
    "failed-but-modified": RUN_ONLY,
    "invalid-payload": RUN_ONLY,
    "invalid-script": STATIC,
    "limit-exceeded": RUN_ONLY,
    "lost-replacement": RUN_ONLY,
    "no-effect": RUN_ONLY,
    "not-a-transform-op": STATIC,
    "not-validated": RUN_ONLY,
    "op-name-mismatch": STATIC,
    "out-of-range": STATIC,
    "recursion": STATIC,
    "repeated-consume": STATIC,
    "undeclared-consume": RUN_ONLY,
    "undeclared-write": RUN_ONLY,
    "unknown-op-name": STATIC,
    "unreachable-sequence": STATIC,
    "unresolved-symbol": STATIC,
    "untracked-erase": RUN_ONLY,
    "unused-allow": STATIC,
    "use-after-consume": STATIC,
    "wrong-annotation": STATIC,
];

impl Code {
    /// The built-in codes, and then those of the extensions in `registry`.
    pub fn all(registry: &Registry) -> impl Iterator<Item = Code> {
        let of = |check: &Check| Code {
            name: check.code,
            page: check.page,
            needs_run: matches!(check.method, Method::Watch(_)),
        };
        CODES.iter().copied().chain(registry.provided().map(of))
    }

    pub fn find(registry: &Registry, name: &str) -> Option<Code> {
        Code::all(registry).find(|code| code.name == name)
    }

    /// The page's first sentence.
    pub fn summary(&self) -> &'static str {
        self.page.split("\n\n").nth(1).unwrap_or_default()
    }
}
