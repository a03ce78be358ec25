//! `builtin.module`, the one op that the core itself needs: every file is one.

use crate::attributes::codec::{Str, SymbolName};
use crate::{Dialect, Ir, Result, Traits, ops};

pub static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::new("builtin") };

ops! {
    Module = "builtin.module" {
        sym_name: optional_attr(SymbolName),
        sym_visibility: optional_attr(Str),
        body: block(),
    } [.traits(Traits::ISOLATED.union(Traits::SYMBOL).union(Traits::SYMBOL_TABLE).union(Traits::AFFINE_SCOPE))
        .traits(Traits::NO_TERMINATOR.union(Traits::GRAPH_REGIONS))
        .format(" {?$sym_name?} keyword-attrs $body")
        .with(&crate::syntax::DefaultDialect("builtin"))
        .verify(|ir, op| Module(op).verify(ir))]
}

impl Module {
    fn verify(self, ir: &Ir) -> Result {
        if !ir.arguments(self.body(ir)).is_empty() {
            return Err(ir.op_error(self, "region should have no arguments"));
        }
        let is_bare = |name: &str| !name.contains('.') && !ir.def(self.0).is_inherent(name);
        match ir.attrs(self.0).entries().iter().find(|(name, _)| is_bare(name)) {
            Some((name, _)) => Err(ir.op_error(
                self,
                format_args!("can only contain attributes with dialect-prefixed names, found: '{name}'"),
            )),
            None => Ok(()),
        }
    }
}
