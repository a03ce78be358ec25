//! The stable names of findings, and their manual pages.

pub struct Code {
    pub name: &'static str,
    /// Markdown. Its first `mlir` block gives the finding, under the command in its first line.
    pub page: &'static str,
}

macro_rules! codes {
    ($($name:literal),* $(,)?) => {
        pub const CODES: &[Code] = &[$(Code { name: $name, page: include_str!(concat!("../pages/", $name, ".md")) }),*];
    };
}

codes![
    "changed-result",
    "dangling-handle",
    "failed-but-modified",
    "invalid-payload",
    "invalid-script",
    "limit-exceeded",
    "lost-replacement",
    "no-effect",
    "not-a-transform-op",
    "not-validated",
    "op-name-mismatch",
    "out-of-range",
    "recursion",
    "repeated-consume",
    "undeclared-consume",
    "undeclared-write",
    "unknown-op-name",
    "unreachable-sequence",
    "unresolved-symbol",
    "untracked-erase",
    "unused-allow",
    "use-after-consume",
    "wrong-annotation",
];

impl Code {
    pub fn find(name: &str) -> Option<&'static Code> {
        CODES.iter().find(|code| code.name == name)
    }

    /// The page's first sentence.
    pub fn summary(&self) -> &'static str {
        self.page.split("\n\n").nth(1).unwrap_or_default()
    }
}
