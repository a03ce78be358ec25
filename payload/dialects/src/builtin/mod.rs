//! The `builtin` dialect's cast. Its module is part of the core.

pub use handhold_ir::builtin::Module;
use handhold_ir::{ANY, Dialect, Traits, ops, require};

pub(crate) static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::new("builtin") };

ops! {
    UnrealizedConversionCast = "builtin.unrealized_conversion_cast" { inputs: operands(ANY), outputs: results(ANY) }
    [.traits(Traits::PURE).format(" {?$inputs : type($inputs)?} to type($outputs) attrs").verify(|ir, op| {
        require!(!ir.results(op).is_empty(), ir, op, "expected at least one result for cast operation");
        Ok(())
    })]
}
