//! The ops of dialect conversion.

use handhold_ir::attributes::codec::{Str, StrList};
use handhold_ir::{Blocks, Ir, Result, Traits, ops, require};

use super::cleanup::verify_children;
use crate::types::OP_HANDLE;

ops! {
    ApplyConversionPatterns = "transform.apply_conversion_patterns" {
        target: operand(OP_HANDLE), legal_ops: optional_attr(StrList), illegal_ops: optional_attr(StrList),
        legal_dialects: optional_attr(StrList), illegal_dialects: optional_attr(StrList), partial_conversion: flag(),
        preserve_handles: flag(), patterns: region(Blocks::AtMostOne), type_converter: regions(Blocks::AtMostOne),
    } [.traits(Traits::NO_TERMINATOR.union(Traits::GRAPH_REGIONS)).verify(|ir, op| ApplyConversionPatterns(op).verify(ir))
        .format(" to $target $patterns {?with type_converter $type_converter?} attrs : type($target)")
        .with(&crate::Consumes(|ir, at| !ApplyConversionPatterns(at.op).preserve_handles(ir)))]

    DialectToLlvm = "transform.apply_conversion_patterns.dialect_to_llvm" { dialect_name: attr(Str) }
    [.format(" $dialect_name attrs")]
}

impl ApplyConversionPatterns {
    fn verify(self, ir: &Ir) -> Result {
        const PREFIX: &str = "transform.apply_conversion_patterns.";
        require!(ir.regions(self.0).len() <= 2, ir, self, "expected 1 or 2 regions");
        verify_children(ir, self.0, 0, PREFIX, "ConversionPatternDescriptorOpInterface")?;
        for &region in self.type_converter(ir) {
            let count = ir.blocks(region).iter().flat_map(|&block| ir.ops_in(block)).count();
            require!(count == 1, ir, self, "expected exactly one op in default type converter region");
        }
        verify_children(ir, self.0, 1, PREFIX, "TypeConverterBuilderOpInterface")
    }
}
