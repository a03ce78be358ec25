//! Bufferizes the signatures of functions, and calls.

use handhold_dialects::func::{Call, Func, Return};
use handhold_dialects::memref::Cast;
use handhold_ir::syntax::function::attrs_at;
use handhold_ir::{Attr, Dict, Ir, OpId, RegistryBuilder, Result, Rewriter, Type, Use, ValueId};

use crate::bufferize::convert::{contiguous, retype, with_any_layout};
use crate::bufferize::summaries::{callee, returns};
use crate::bufferize::{Alias, Aliases, Analysis, BoundaryLayout, Bufferizable, Converter};

const WRITABLE: &str = "bufferization.writable";
const LAYOUT: &str = "bufferization.buffer_layout";

const AT_BOUNDARY: Bufferizable = Bufferizable { is_at_boundary: true, ..Bufferizable::DEFAULT };

pub(super) fn register(builder: &mut RegistryBuilder) {
    builder.attach::<Func>(&Bufferizable { is_writable, convert: convert_function, ..AT_BOUNDARY });
    builder.attach::<Return>(&AT_BOUNDARY);
    builder.attach::<Call>(&Bufferizable {
        reads: |analysis, at| analysis.summaries.of_argument(analysis.ir, at).is_none_or(|known| known.is_read),
        writes: |analysis, at| analysis.summaries.of_argument(analysis.ir, at).is_none_or(|known| known.is_written),
        aliases: call_aliases,
        convert: convert_call,
        ..AT_BOUNDARY
    });
}

fn argument_attrs(ir: &Ir, function: OpId, number: usize) -> Dict {
    attrs_at(ir, function, "arg_attrs", number)
}

fn is_writable(ir: &Ir, function: OpId, argument: ValueId) -> bool {
    let number = ir.arguments(ir.body(function)).iter().position(|&own| own == argument);
    number.and_then(|number| argument_attrs(ir, function, number).get(WRITABLE)?.as_bool()).unwrap_or(true)
}

fn call_aliases(analysis: &Analysis, at: Use) -> Aliases {
    let Some(known) = analysis.summaries.of_argument(analysis.ir, at) else {
        return (Bufferizable::UNKNOWN.aliases)(analysis, at);
    };
    let alias = |&(number, is_equivalent): &(usize, bool)| {
        let result = analysis.ir.results(at.op)[number];
        if is_equivalent { Alias::whole(result) } else { Alias::possible(result) }
    };
    known.returned_as.iter().map(alias).collect()
}

fn boundary_type(converter: &Converter, ty: Type, layout: Option<Attr>) -> Type {
    match layout.filter(|_| ty.is_ranked()) {
        _ if !ty.is_tensor() => ty,
        Some(layout) => contiguous(ty, None).with_layout(Some(layout)),
        None if converter.options.boundaries == Some(BoundaryLayout::Identity) => contiguous(ty, None),
        None => with_any_layout(ty),
    }
}

/// What the function takes and gives on buffers, unless its body shows that it gives more exact types.
fn signature(converter: &Converter, ir: &Ir, function: Func) -> (Vec<Type>, Vec<Type>) {
    let (inputs, results) = function.signature(ir);
    let input = |(number, &ty): (usize, &Type)| {
        boundary_type(converter, ty, argument_attrs(ir, function.0, number).get(LAYOUT))
    };
    (
        inputs.iter().enumerate().map(input).collect(),
        results.iter().map(|&ty| boundary_type(converter, ty, None)).collect(),
    )
}

/// Has `op` take each of its operands as the type for it in `types`.
fn convert_operands(converter: &Converter, rewriter: &mut Rewriter, op: OpId, types: &[Type]) -> Result {
    rewriter.focus(op);
    for (at, &ty) in (0..).map(|index| Use::new(op, index)).zip(types) {
        let value = converter.convert_layout(rewriter, op, rewriter.operand(at), ty)?;
        rewriter.set_operand(at, value);
    }
    Ok(())
}

fn convert_call(converter: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    let Some(function) = callee(rewriter, op) else { return Ok(()) };
    let (inputs, results) = signature(converter, rewriter, function);
    converter.called_early.insert(function.0);
    convert_operands(converter, rewriter, op, &inputs)?;
    if rewriter.types(rewriter.results(op))[..] != results {
        retype(rewriter, op, &results);
    }
    Ok(())
}

/// If all of `ends` return, at `index`, casts of buffers of one type: has them return those, and gives that type.
fn return_uncast(ir: &mut Ir, ends: &[OpId], index: usize) -> Option<Type> {
    let uncast = |value: ValueId| ir.defined_by::<Cast>(value).map_or(value, |cast| cast.source(ir));
    let sources: Vec<ValueId> = ends.iter().map(|&end| uncast(ir.operands(end)[index])).collect();
    let ty = Some(ir.ty(*sources.first()?)).filter(|&ty| sources.iter().all(|&source| ir.ty(source) == ty))?;
    ends.iter().zip(sources).for_each(|(&end, source)| ir.set_operand(Use::new(end, index), source));
    Some(ty)
}

fn convert_function(converter: &mut Converter, rewriter: &mut Rewriter, op: OpId) -> Result {
    let (inputs, mut results) = signature(converter, rewriter, Func(op));
    let entry = rewriter.child_blocks(op).next();
    let arguments = entry.map_or(Vec::new(), |entry| rewriter.arguments(entry).to_vec());
    arguments.into_iter().zip(&inputs).for_each(|(argument, &ty)| rewriter.set_type(argument, ty));
    converter.convert_regions(rewriter, op)?;
    let ends = returns(rewriter, op);
    ends.iter().try_for_each(|&end| convert_operands(converter, rewriter, end, &results))?;
    if converter.options.boundaries == Some(BoundaryLayout::Infer) && !converter.called_early.contains(&op) {
        for (index, ty) in results.iter_mut().enumerate() {
            *ty = return_uncast(rewriter, &ends, index).unwrap_or(*ty);
        }
    }
    let attrs = (0..inputs.len()).map(|number| argument_attrs(rewriter, op, number).without(WRITABLE).without(LAYOUT));
    let attrs: Vec<Dict> = attrs.collect();
    let attrs = attrs.iter().any(|&attrs| attrs != Dict::EMPTY).then_some(&attrs[..]);
    Func(op).edit(rewriter).function_type(Type::function(inputs, results)).arg_attrs(attrs).update(rewriter);
    Ok(())
}
