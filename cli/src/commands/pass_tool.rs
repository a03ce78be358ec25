//! The flags that let another program run passes. Nothing else does.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use clap::Parser;
use handhold_rewrites::passes::{PassTool, ToolFailure};

use crate::files::write_stderr;
use crate::process::{Finished, run_bounded};

#[derive(Parser, Clone)]
pub struct PassToolFlags {
    /// Run the passes that Handhold lacks in this program, which takes mlir-opt's flags
    #[arg(long, value_name = "PROGRAM")]
    pass_tool: Option<PathBuf>,
    /// How long that program may take for one pass
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    pass_tool_timeout: u64,
}

impl PassToolFlags {
    /// Takes these flags out of a command line in `mlir-opt`'s style.
    pub fn take_from(words: &mut Vec<String>) -> Option<PassToolFlags> {
        let mut ours = vec!["handhold opt".to_owned()];
        while let Some(at) = words.iter().position(|word| word.starts_with("--pass-tool")) {
            let end = words.len().min(at + if words[at].contains('=') { 1 } else { 2 });
            ours.extend(words.drain(at..end));
        }
        (ours.len() > 1).then(|| PassToolFlags::parse_from(ours))
    }

    pub fn tool(self) -> Option<PassTool> {
        let (program, patience) = (self.pass_tool?, Duration::from_secs(self.pass_tool_timeout));
        let name = program.display().to_string();
        let launch = move |arguments: &[&str], input: &str| {
            let finished = run_bounded(Command::new(&program).args(arguments), input, patience);
            let Finished { status, stdout, stderr } =
                finished.map_err(ToolFailure::NotStarted)?.ok_or(ToolFailure::TimedOut(patience))?;
            if !status.success() {
                return Err(ToolFailure::Exited { status: status.to_string(), stderr });
            }
            // Warnings, remarks and statistics.
            write_stderr(&stderr);
            Ok(stdout)
        };
        Some(PassTool { name, launch: Box::new(launch) })
    }
}
