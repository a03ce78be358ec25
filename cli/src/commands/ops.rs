//! `handhold ops`.

use handhold_interp::ops::conversion::{ConversionPatterns, ConvertedTypes};
use handhold_interp::{Patterns, Step};
use handhold_ir::{OpDef, Registry, Traits};

use crate::files::write_stdout;
use crate::status::{Abort, Status};

#[derive(clap::Args)]
pub struct Arguments {
    /// List only the ops whose names start with this, such as `transform.loop`
    prefix: Option<String>,
}

fn has<T: 'static>(registry: &Registry, def: &'static OpDef) -> bool {
    def.interface::<T>().is_some() || registry.attached::<T>(def).next().is_some()
}

fn support(registry: &Registry, def: &'static OpDef) -> &'static str {
    let is_structural = def.traits.intersects(Traits::TERMINATOR | Traits::FUNCTION);
    let runs = has::<Step>(registry, def)
        || has::<Patterns>(registry, def)
        || has::<ConversionPatterns>(registry, def)
        || has::<ConvertedTypes>(registry, def);
    match def.dialect() {
        _ if runs => "runs",
        "transform" if is_structural => "runs",
        "transform" => "parses only",
        _ => "payload",
    }
}

pub fn execute(arguments: Arguments, registry: &Registry) -> Result<Status, Abort> {
    let ops =
        registry.ops().into_iter().filter(|def| def.name.starts_with(arguments.prefix.as_deref().unwrap_or_default()));
    let text: String = ops.map(|def| format!("{:11}  {}\n", support(registry, def), def.name)).collect();
    write_stdout(&text).map(|()| Status::Fine)
}
