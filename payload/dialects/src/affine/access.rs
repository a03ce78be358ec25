//! Ops that reach memory through an affine map.

use handhold_ir::affine::AffineMap;
use handhold_ir::attributes::codec::{Bool, I32, Map};
use handhold_ir::interfaces::OpEffects;
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter};
use handhold_ir::{ANY, Attr, Effects, INDEX, Ir, Op, OpDef, OpId, Result, Type, ValueId, bail, ensure, ops, require};

use super::scope::{is_valid_dim, verify_inputs};
use crate::common::rules::{LANES, RANKED_MEMREF, element_of};
use crate::memref::PREFETCH_CHOICE;

ops! {
    Load = "affine.load" {
        memref: operand(RANKED_MEMREF.read()),
        indices: operands(INDEX),
        map: attr(Map),
        result: result(element_of("memref")),
    } [.format(" $memref@subscripts($map) attrs : type($memref)").with(&SUBSCRIPTS).verify(verify_access)]

    Store = "affine.store" {
        value: operand(element_of("memref")),
        memref: operand(RANKED_MEMREF.written()),
        indices: operands(INDEX),
        map: attr(Map),
    } [.format(" $value, $memref@subscripts($map) attrs : type($memref)").with(&SUBSCRIPTS).verify(verify_access)]

    VectorLoad = "affine.vector_load" {
        memref: operand(RANKED_MEMREF.read()),
        indices: operands(INDEX),
        map: attr(Map),
        value: result(LANES),
    } [.format(" $memref@subscripts($map) attrs : type($memref), type($value)").with(&SUBSCRIPTS)
        .verify(verify_vector_access)]

    VectorStore = "affine.vector_store" {
        value: operand(LANES),
        memref: operand(RANKED_MEMREF.written()),
        indices: operands(INDEX),
        map: attr(Map),
    } [.format(" $value, $memref@subscripts($map) attrs : type($memref), type($value)").with(&SUBSCRIPTS)
        .verify(verify_vector_access)]

    Prefetch = "affine.prefetch" {
        memref: operand(RANKED_MEMREF),
        indices: operands(INDEX),
        is_write as "isWrite": attr(Bool),
        locality as "localityHint": attr(I32),
        is_data_cache as "isDataCache": attr(Bool),
        map: attr(Map),
    } [.format(" $memref@subscripts($map), @choice($is_write), locality<$locality>, @choice($is_data_cache) \
            attrs : type($memref)")
        .with(&SUBSCRIPTS).with(&PREFETCH_CHOICE).verify(|ir, op| {
            require!((0..=3).contains(&Prefetch(op).locality(ir)), ir, op, "locality must be from 0 to 3");
            verify_access(ir, op)
        })]

    /// Its operands are three memrefs, each with the inputs of its map, then a count, then perhaps a stride and a run.
    DmaStart = "affine.dma_start",
    /// Its operands are a memref with the inputs of its map, then a count.
    DmaWait = "affine.dma_wait" { operands: operands(ANY) }
    [.format(" @dma").with(&Hook { name: "dma", parse: parse_dma, print: print_dma }).verify(verify_dma)
        .with(&OpEffects(|ir, op, report| {
            for (number, (memref, ..)) in dma_parts(ir, op).unwrap_or_default().0.into_iter().enumerate() {
                report(if number == 1 { Effects::WRITE } else { Effects::READ | Effects::WRITE }, Some(memref));
            }
        }))]
}

const SUBSCRIPTS: Hook = Hook {
    name: "subscripts",
    parse: |parser, draft| {
        let (map, operands) = parser.affine_map_of_operands("[", "]")?;
        draft.set_attr("map", Attr::map(map));
        draft.add_operands("indices", operands);
        Ok(())
    },
    print: |printer, op| {
        let ir = printer.ir;
        printer.affine_map_of_operands("[", access_map(ir, op), ir.field_values(op, "indices"), "]");
    },
};

/// The map of a load, a store or a prefetch.
pub fn access_map(ir: &Ir, op: OpId) -> AffineMap {
    ir.attr(op, "map").and_then(Attr::as_map).expect("fields are verified first")
}

fn verify_access(ir: &Ir, op: OpId) -> Result {
    let (map, rank) = (access_map(ir, op), ir.ty(ir.field_values(op, "memref")[0]).rank());
    require!(map.results().len() == rank, ir, op, "affine map num results must equal memref rank");
    verify_inputs(ir, op, map, ir.field_values(op, "indices"))
}

fn verify_vector_access(ir: &Ir, op: OpId) -> Result {
    let [memref, vector] = ["memref", "value"].map(|field| ir.ty(ir.field_values(op, field)[0]).element());
    require!(memref == vector, ir, op, "requires memref and vector types of the same elemental type");
    verify_access(ir, op)
}

/// The attribute with the map of each memref of a DMA op.
fn dma_maps(def: &OpDef) -> &'static [&'static str] {
    if def == DmaStart::def() { &["src_map", "dst_map", "tag_map"] } else { &["tag_map"] }
}

type DmaAccess<'ir> = (ValueId, AffineMap, &'ir [ValueId]);

/// Each memref with its map and subscripts, and the operands after them.
fn dma_parts(ir: &Ir, op: OpId) -> Option<(Vec<DmaAccess<'_>>, &[ValueId])> {
    let mut rest = ir.operands(op);
    let accesses = dma_maps(ir.def(op)).iter().map(|key| {
        let map = ir.attr(op, key)?.as_map()?;
        Some((*rest.split_off_first()?, map, rest.split_off(..map.inputs())?))
    });
    Some((accesses.collect::<Option<_>>()?, rest))
}

fn parse_dma(parser: &mut OpParser, draft: &mut Draft) -> Result {
    let mut subscript_counts = Vec::new();
    for key in dma_maps(draft.state.def) {
        let (memref, (map, subscripts)) = (parser.operand()?, parser.affine_map_of_operands("[", "]")?);
        draft.state.set_attr(key, Some(Attr::map(map)));
        subscript_counts.push(subscripts.len());
        draft.add_operands("operands", [memref].into_iter().chain(subscripts));
        parser.expect(",")?;
    }
    let mut sizes = vec![parser.operand()?];
    if parser.eat(",") {
        sizes.extend(parser.operands()?);
    }
    parser.expect(":")?;
    let types = parser.types()?;
    ensure!(types.len() == subscript_counts.len(), draft.loc(), "expected {} types", subscript_counts.len());
    for (ty, count) in types.into_iter().zip(subscript_counts) {
        draft.add_types("operands", [ty].into_iter().chain(vec![Type::index(); count]));
    }
    let types = vec![Type::index(); sizes.len()];
    draft.add_typed("operands", (sizes, types));
    Ok(())
}

fn print_dma(printer: &mut OpPrinter, op: OpId) {
    let ir = printer.ir;
    let (accesses, sizes) = dma_parts(ir, op).unwrap_or_default();
    for &(memref, map, subscripts) in &accesses {
        printer.value(memref);
        printer.affine_map_of_operands("[", map, subscripts, "], ");
    }
    printer.values_in("", sizes, " : ");
    printer.types(accesses.iter().map(|access| ir.ty(access.0)));
}

fn verify_dma(ir: &Ir, op: OpId) -> Result {
    let Some((accesses, sizes)) = dma_parts(ir, op) else {
        bail!(ir.loc(op), "expected a map and operands for each memref")
    };
    require!(sizes.len() == 1 || (sizes.len() == 3 && ir.is::<DmaStart>(op)), ir, op, "incorrect number of operands");
    for (memref, _, subscripts) in accesses {
        require!(ir.ty(memref).is_ranked_memref(), ir, op, "expected a memref, but got '{}'", ir.ty(memref));
        let is_valid = subscripts.iter().all(|&index| is_valid_dim(ir, index, op));
        require!(is_valid, ir, op, "index must be a valid dimension or symbol identifier");
    }
    Ok(())
}
