//! The ways in which users put an input through Handhold, and through the reference.

use std::process::{Command, Stdio};
use std::sync::LazyLock;

use handhold::ir::Registry;
use handhold::{RunOptions, Session, Transcript};
use tempfile::TempDir;

const HANDHOLD: &str = env!("CARGO_BIN_EXE_handhold");
const FILE: &str = "input.mlir";

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| handhold::registry().build());

/// Plain `run`, and its flags that watch each step.
pub const OBSERVERS: &[&[&str]] =
    &[&[], &["--trace"], &["--diff"], &["--stats"], &["--report", "report.html"], &["--validate"]];

/// A payload and its script, as a text and as a file.
pub struct Input {
    text: String,
    folder: TempDir,
}

impl Input {
    pub fn new(text: String) -> Input {
        let folder = tempfile::tempdir().expect("the benchmark needs a temporary folder");
        std::fs::write(folder.path().join(FILE), &text).expect("the temporary folder must have room");
        Input { text, folder }
    }

    /// The payload after the script, by way of the library.
    pub fn transformed(&self) -> Option<String> {
        let mut session = Session::new(&REGISTRY);
        let module = session.load(FILE, &self.text).ok()?;
        session.apply(module, module, &RunOptions::default(), &mut Transcript::default()).ok()?;
        session.erase_scripts(module);
        Some(session.print(module))
    }

    fn exit_code(&self, program: &str, words: &[&str]) -> Option<i32> {
        let mut command = Command::new(program);
        command.args(words).arg(FILE).current_dir(&self.folder).stdout(Stdio::null()).stderr(Stdio::null());
        command.status().ok()?.code()
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Interface {
    Run(&'static [&'static str]),
    Opt,
    Check,
    Library,
    /// `mlir-opt-22`, with its checks off.
    Reference,
}

impl Interface {
    pub const OURS: [Interface; 4] = [Interface::Run(&[]), Interface::Opt, Interface::Check, Interface::Library];

    pub fn succeeds(self, input: &Input) -> bool {
        let exit_code = match self {
            Interface::Run(flags) => input.exit_code(HANDHOLD, &[&["run"], flags].concat()),
            Interface::Opt => input.exit_code(HANDHOLD, &["opt", "--transform-interpreter"]),
            // A check that has findings has done its work too.
            Interface::Check => return matches!(input.exit_code(HANDHOLD, &["check"]), Some(0 | 1)),
            Interface::Library => return input.transformed().is_some(),
            Interface::Reference => {
                input.exit_code("mlir-opt-22", &["--transform-interpreter=disable-expensive-checks=true"])
            }
        };
        exit_code == Some(0)
    }
}
