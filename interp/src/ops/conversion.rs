//! The ops of dialect conversion.

use handhold_ir::attributes::codec::{Str, StrList};
use handhold_ir::{Blocks, Diagnostic, Ir, OpId, Result, Traits, ops, require};
use handhold_rewrites::conversion::{Conversion, ConversionPattern, Target, TypeConverter, convert, llvm};

use super::declare::verify_children;
use crate::types::OP_HANDLE;
use crate::{Failure, Interpreter, Outcome, Step, nothing};

/// The interface of an op that names conversion patterns. It gives nothing for those that Handhold lacks.
pub struct ConversionPatterns(pub fn(&Ir, OpId) -> Option<&'static [ConversionPattern]>);

/// The interface of an op that names a type converter. It gives nothing for one that Handhold lacks.
pub struct ConvertedTypes(pub fn(&Ir, OpId) -> Option<TypeConverter>);

ops! {
    ApplyConversionPatterns = "transform.apply_conversion_patterns" {
        target: operand(OP_HANDLE), legal_ops: optional_attr(StrList), illegal_ops: optional_attr(StrList),
        legal_dialects: optional_attr(StrList), illegal_dialects: optional_attr(StrList), partial_conversion: flag(),
        preserve_handles: flag(), patterns: region(Blocks::AtMostOne), type_converter: regions(Blocks::AtMostOne),
    } [.traits(Traits::NO_TERMINATOR.union(Traits::GRAPH_REGIONS))
        .verify(|ir, op| ApplyConversionPatterns(op).verify(ir))
        .format(" to $target $patterns {?with type_converter $type_converter?} attrs : type($target)")
        .with(&Step::writes(|run, op| ApplyConversionPatterns(op).run(run)))
        .with(&crate::Consumes(|ir, at| !ApplyConversionPatterns(at.op).preserve_handles(ir)))]

    DialectToLlvm = "transform.apply_conversion_patterns.dialect_to_llvm" { dialect_name: attr(Str) }
    [.format(" $dialect_name attrs")
        .with(&ConversionPatterns(|ir, op| llvm::patterns_for(DialectToLlvm(op).dialect_name(ir))))]
}

impl ApplyConversionPatterns {
    fn run(self, run: &mut Interpreter) -> Outcome {
        let ir = &*run.ir;
        let ops_of = |regions: &[_]| {
            Vec::from_iter(regions.iter().flat_map(|&region| ir.blocks(region)).flat_map(|&block| ir.ops_in(block)))
        };
        let lacking =
            |op| Failure::definite(Diagnostic::unsupported(ir.loc(op), format_args!("running this `{}`", ir.name(op))));
        let mut patterns = Vec::new();
        for op in ops_of(&[self.patterns(ir)]) {
            patterns.extend(
                ir.interface(op).and_then(|ConversionPatterns(named)| named(ir, op)).ok_or_else(|| lacking(op))?,
            );
        }
        let types = match ops_of(self.type_converter(ir)).first() {
            Some(&op) => ir.interface(op).and_then(|ConvertedTypes(named)| named(ir, op)).ok_or_else(|| lacking(op))?,
            None if patterns.is_empty() => TypeConverter { convert: Box::new(Ok), materialize: None },
            None => {
                return Err(run.definite(
                    "pattern descriptor does not specify type converter and \
                     apply_conversion_patterns op has no default type converter",
                ));
            }
        };
        let target = Target {
            legal_ops: self.legal_ops(ir).into_iter().flatten().collect(),
            illegal_ops: self.illegal_ops(ir).into_iter().flatten().collect(),
            legal_dialects: self.legal_dialects(ir).into_iter().flatten().collect(),
            illegal_dialects: self.illegal_dialects(ir).into_iter().flatten().collect(),
            is_partial: self.partial_conversion(ir),
            only_dialect: None,
        };
        let conversion = Conversion { target, patterns, types: &types, limits: run.limits };
        run.each(self.target(run.ir), |run, target| {
            run.keep_apart_from_script(target)?;
            let Err(error) = convert(&mut run.rewriter(), target, &conversion) else { return nothing() };
            Err(run.report_and_refuse(error, target, "dialect conversion failed"))
        })
    }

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
