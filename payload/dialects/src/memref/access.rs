//! Ops that read, write, copy and prefetch buffers.

use handhold_ir::attributes::codec::{Bool, I32};
use handhold_ir::interfaces::OpEffects;
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter};
use handhold_ir::{ANY, Attr, Blocks, Effects, INDEX, Ir, OpId, Result, Traits, Type, TypeRule, ValueId};
use handhold_ir::{bail, ensure, ops, require};

use crate::arith::AtomicKind;
use crate::common::rules::{MEMREF, RANKED_MEMREF, element_of};
use crate::common::{Alignment, verify_indices, verify_types};

const ATOMIC: TypeRule = TypeRule::new("memref of signless integer or floating-point values", |ty| {
    ty.is_ranked_memref() && (ty.element().is_signless() || ty.element().is_float())
})
.read()
.written();

ops! {
    Load = "memref.load" {
        memref: operand(RANKED_MEMREF.read()), indices: operands(INDEX), nontemporal: implied_attr(Bool, false),
        alignment: optional_attr(Alignment), result: result(element_of("memref")),
    } [.format(" $memref[$indices] attrs : type($memref)").verify_form(|ir, op| verify_access(ir, op, 0))]

    Store = "memref.store" {
        value: operand(element_of("memref")), memref: operand(RANKED_MEMREF.written()), indices: operands(INDEX),
        nontemporal: implied_attr(Bool, false), alignment: optional_attr(Alignment),
    } [.format(" $value, $memref[$indices] attrs : type($memref)").verify_form(|ir, op| verify_access(ir, op, 1))]

    Copy = "memref.copy" { source: operand(MEMREF.read()), target: operand(MEMREF.written()) }
    [.format(" $source, $target attrs : type($source) to type($target)").verify_form(|ir, op| {
        let (source, target) = (ir.ty(Copy(op).source(ir)), ir.ty(Copy(op).target(ir)));
        require!(source.element() == target.element(), ir, op, "requires the same element type for all operands");
        require!(source.shape_is_compatible(target), ir, op, "requires the same shape for all operands");
        Ok(())
    })]

    Prefetch = "memref.prefetch" {
        memref: operand(RANKED_MEMREF.written()), indices: operands(INDEX), is_write as "isWrite": attr(Bool),
        locality as "localityHint": attr(I32), is_data_cache as "isDataCache": attr(Bool),
    } [.format(" $memref[$indices], @choice($is_write), locality<$locality>, @choice($is_data_cache) \
            attrs : type($memref)")
        .with(&PREFETCH_CHOICE).verify(|ir, op| {
            require!((0..=3).contains(&Prefetch(op).locality(ir)), ir, op, "needs a locality from 0 to 3");
            verify_access(ir, op, 0)
        })]

    AtomicRmw = "memref.atomic_rmw" {
        kind: attr(AtomicKind), value: operand(element_of("memref")), memref: operand(ATOMIC), indices: operands(INDEX),
        result: result(element_of("memref")),
    } [.format(" $kind $value, $memref[$indices] attrs : (type($value), type($memref)) -> type($result)")
    .verify(|ir, op| {
        let (kind, ty) = (AtomicRmw(op).kind(ir), ir.ty(AtomicRmw(op).value(ir)));
        require!(kind.accepts(ty), ir, op, "with kind '{}' cannot work on '{ty}'", kind.keyword());
        verify_access(ir, op, 1)
    })]

    GenericAtomicRmw = "memref.generic_atomic_rmw" {
        memref: operand(ATOMIC), indices: operands(INDEX), result: result(element_of("memref")),
        body: region(Blocks::One),
    } [.terminator("memref.atomic_yield").format(" $memref[$indices] : type($memref) $body attrs")
        .verify(verify_atomic_body)]

    AtomicYield = "memref.atomic_yield" { value: operand(ANY) }
    [.traits(Traits::PURE.union(Traits::TERMINATOR).union(Traits::RETURN_LIKE)).parents(&["memref.generic_atomic_rmw"])
        .format(" $value attrs : type($value)").verify(|ir, op| {
            let results = ir.parent_op(op).map_or(&[][..], |parent| ir.results(parent));
            verify_types(ir, op, "operands", ir.operands(op), &ir.types(results))
        })]

    /// Its operands are the source, the target, the count, the tag and perhaps two for a stride; each memref has its
    /// indices after it.
    DmaStart = "memref.dma_start" { operands: operands(ANY) }
    [.format(" @dma").with(&Hook { name: "dma", parse: parse_dma, print: print_dma }).verify(verify_dma)
        .with(&OpEffects(|ir, op, report| {
            let effects = [Effects::READ, Effects::WRITE, Effects::READ];
            let accesses = DmaStart(op).parts(ir).into_iter().flat_map(|parts| parts.accesses);
            accesses.zip(effects).for_each(|(access, effect)| report(effect, Some(access[0])));
        }))]

    DmaWait = "memref.dma_wait" { tag: operand(RANKED_MEMREF), indices: operands(INDEX), count: operand(INDEX) }
    [.format(" $tag[$indices], $count attrs : type($tag)")
        .verify(|ir, op| verify_indices(ir, op, DmaWait(op).tag(ir), DmaWait(op).indices(ir)))]
}

/// Checks an op whose operand at `position` is a memref, and whose later ones are indices into it.
fn verify_access(ir: &Ir, op: OpId, position: usize) -> Result {
    verify_indices(ir, op, ir.operands(op)[position], &ir.operands(op)[position + 1..])
}

/// The keywords for false and true.
fn prefetch_keywords(field: &str) -> [&'static str; 2] {
    if field == "is_write" { ["read", "write"] } else { ["instr", "data"] }
}

/// `read` or `write` for the field `is_write`; `data` or `instr` for `is_data_cache`.
pub(crate) const PREFETCH_CHOICE: Hook = Hook {
    name: "choice",
    parse: |parser, draft| {
        let [no, yes] = prefetch_keywords(draft.listed[0]);
        let value = parser.eat(yes);
        ensure!(value || parser.eat(no), parser.loc(), "expected '{no}' or '{yes}'");
        draft.set_attr(draft.listed[0], Attr::bool(value));
        Ok(())
    },
    print: |printer, op| {
        let (ir, name) = (printer.ir, printer.listed[0]);
        let value =
            ir.def(op).field_index(name).and_then(|index| ir.field_attr(op, &ir.def(op).fields[index])?.as_bool());
        printer.text(prefetch_keywords(name)[usize::from(value == Some(true))]);
    },
};

fn verify_atomic_body(ir: &Ir, op: OpId) -> Result {
    let arguments = ir.child_blocks(op).next().map_or(&[][..], |block| ir.arguments(block));
    verify_types(ir, op, "entry block arguments", arguments, &ir.types(ir.results(op)))?;
    match ir.children(op).find(|&child| !ir.has_no_effects(child)) {
        Some(child) => bail!(
            ir.loc(child),
            "body of 'memref.generic_atomic_rmw' should contain only operations with no side effects"
        ),
        None => Ok(()),
    }
}

struct DmaParts<'a> {
    /// The source, target and tag, each with its indices.
    accesses: [&'a [ValueId]; 3],
    count: ValueId,
    stride: &'a [ValueId],
}

impl DmaStart {
    fn parts(self, ir: &Ir) -> Option<DmaParts<'_>> {
        fn access<'a>(ir: &Ir, rest: &mut &'a [ValueId]) -> Option<&'a [ValueId]> {
            let memref = Some(ir.ty(*rest.first()?)).filter(|ty| ty.is_ranked_memref())?;
            rest.split_off(..1 + memref.rank())
        }
        let mut rest = ir.operands(self.0);
        let (source, target, &count) = (access(ir, &mut rest)?, access(ir, &mut rest)?, rest.split_off_first()?);
        Some(DmaParts { accesses: [source, target, access(ir, &mut rest)?], count, stride: rest })
    }
}

fn verify_dma(ir: &Ir, op: OpId) -> Result {
    let Some(DmaParts { accesses, count, stride }) = DmaStart(op).parts(ir) else {
        return Err(ir.op_error(op, "expected a source, a target, a count and a tag, with indices for each memref"));
    };
    let mut numbers = accesses.iter().flat_map(|access| &access[1..]).chain([&count]).chain(stride);
    require!(
        numbers.all(|&number| ir.ty(number).is_index()),
        ir,
        op,
        "expected indices, count and stride of index type"
    );
    require!(matches!(stride.len(), 0 | 2), ir, op, "expected two stride related operands, or none");
    Ok(())
}

fn parse_dma(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let groups = parser
        .list(|parser| Ok((parser.operand()?, parser.at("[").then(|| parser.operands_in("[", "]")).transpose()?)))?;
    parser.attr_dict(draft)?;
    parser.expect(":")?;
    let mut types = parser.types()?.into_iter();
    let is_access: Vec<bool> = groups.iter().map(|(_, indices)| indices.is_some()).collect();
    let fits = matches!(is_access[..], [true, true, false, true] | [true, true, false, true, false, false]);
    ensure!(fits && types.len() == 3, draft.loc(), "expected a source, a target, a count, a tag and three types");
    for (operand, indices) in groups {
        let ty = indices.as_ref().and_then(|_| types.next()).unwrap_or_else(Type::index);
        let indices = indices.unwrap_or_default();
        draft.add_types("operands", std::iter::once(ty).chain(indices.iter().map(|_| Type::index())));
        draft.add_operands("operands", std::iter::once(operand).chain(indices));
    }
    Ok(())
}

fn print_dma(printer: &mut OpPrinter, op: OpId) {
    let Some(DmaParts { accesses, count, stride }) = DmaStart(op).parts(printer.ir) else { return };
    for (position, access) in accesses.into_iter().enumerate() {
        printer.text(if position > 0 { ", " } else { "" });
        if position == 2 {
            printer.values_in("", &[count], ", ");
        }
        printer.value(access[0]);
        printer.values_in("[", &access[1..], "]");
    }
    printer.values_in(if stride.is_empty() { "" } else { ", " }, stride, "");
    printer.attr_dict(op, &[]);
    printer.text(" : ");
    printer.value_types(&accesses.map(|access| access[0]));
}
