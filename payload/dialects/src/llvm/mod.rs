//! The part of the `llvm` dialect that scalar `arith`, `cf` and `func` convert to.
//!
//! The dialect is open: its types, its attributes and its other ops pass through as those of an unknown dialect do.

mod control;
mod memory;
pub mod scalars;
pub mod types;

use handhold_ir::{Attr, AttrKind, Dialect, codecs};

pub use control::*;
pub use memory::*;
pub use scalars::{AddressOf, Constant, ExtractValue, InsertValue, Poison, VALUE};

/// The ops of each module. It hides the lists that the re-exports above would bring.
pub const OPS: &[&[fn() -> &'static handhold_ir::OpDef]] = &[scalars::OPS, control::OPS, memory::OPS];

pub(crate) static DIALECT: Dialect = Dialect { ops: OPS, missing: &["llvm."], is_open: true, ..Dialect::new("llvm") };

/// `#llvm.name<case>`.
pub fn attribute(name: &str, case: &str) -> Attr {
    Attr::new(AttrKind::Opaque { text: format!("llvm.{name}<{case}>").into(), ty: None })
}

fn case_of(attr: Attr, name: &str) -> Option<&'static str> {
    let AttrKind::Opaque { text, .. } = attr.kind() else { return None };
    text.strip_prefix("llvm.")?.strip_prefix(name)?.strip_prefix('<')?.strip_suffix('>')
}

codecs! {
    FastMath("fast-math flags"): &'static str, &'a str =
        |attr| case_of(attr, "fastmath"), |flags| attribute("fastmath", flags);
    Linkage("a linkage"): &'static str, &'a str = |attr| case_of(attr, "linkage"), |kind| attribute("linkage", kind);
}

pub fn is_linkage(attr: Attr) -> bool {
    case_of(attr, "linkage").is_some_and(|case| control::LINKAGES.contains(&case))
}
