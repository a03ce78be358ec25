//! `handhold explain`.

use handhold_checks::codes::Code;
use handhold_ir::Registry;

use crate::files::write_stdout;
use crate::status::{Abort, Status};

#[derive(clap::Args)]
pub struct Arguments {
    /// Such as `use-after-consume`
    code: Option<String>,
}

pub fn execute(arguments: Arguments, registry: &Registry) -> Result<Status, Abort> {
    let text = match arguments.code {
        Some(name) => {
            let unknown = || Abort::usage(format_args!("no finding is called `{name}`; `handhold explain` lists them"));
            Code::find(registry, &name).ok_or_else(unknown)?.page.to_owned()
        }
        None => Code::all(registry).map(|code| format!("{:22} {}\n", code.name, code.summary())).collect(),
    };
    write_stdout(&text).map(|()| Status::Fine)
}
