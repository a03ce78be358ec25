//! Runs another program, for a bounded time.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use wait_timeout::ChildExt;

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Gives nothing if the program had to be killed, with all that it started.
///
/// Its streams are files, so that no full pipe can block either side.
pub fn run_bounded(command: &mut Command, input: &str, patience: Duration) -> io::Result<Option<Finished>> {
    let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind())?;
    let mut child =
        command.process_group(0).stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    match child.wait_timeout(patience)? {
        Some(status) => Ok(Some(Finished { status, stdout: text_of(stdout)?, stderr: text_of(stderr)? })),
        None => {
            kill_process_group(Pid::from_child(&child), Signal::KILL)?;
            child.wait().map(|_| None)
        }
    }
}
