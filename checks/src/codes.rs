//! The stable names of findings, and their manual pages.

pub struct Code {
    pub name: &'static str,
    /// Markdown. Its first `mlir` block is an input that gives the finding.
    pub page: &'static str,
}

macro_rules! codes {
    ($($name:literal),* $(,)?) => {
        pub const CODES: &[Code] = &[$(Code { name: $name, page: include_str!(concat!("../pages/", $name, ".md")) }),*];
    };
}

codes![];

impl Code {
    pub fn find(name: &str) -> Option<&'static Code> {
        CODES.iter().find(|code| code.name == name)
    }

    /// The page's first sentence.
    pub fn summary(&self) -> &'static str {
        self.page.split("\n\n").nth(1).unwrap_or_default()
    }
}
