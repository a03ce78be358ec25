//! Ops that compute indices.

use handhold_ir::affine::AffineMap;
use handhold_ir::attributes::codec::{DenseI64, Map};
use handhold_ir::syntax::{Draft, Hook, OpParser, OpPrinter};
use handhold_ir::{Attr, DYNAMIC, INDEX, Ir, OpId, Result, Traits, ValueId, codecs, ensure, ops, require};

use super::scope::{is_valid_dim, is_valid_symbol, verify_input_count};
use crate::common::{Index, verify_mixed_list};

codecs! {
    /// A flag that the generic form writes even when it is off.
    StatedFlag("unit or boolean attribute"): bool, bool =
        |attr| attr.is_unit().then_some(true).or(attr.as_bool()),
        |on| if on { Attr::unit() } else { Attr::bool(false) };
}

ops! {
    Apply = "affine.apply" [.verify(|ir, op| Apply(op).verify(ir))],
    Min = "affine.min" [.verify_form(verify_extremum)],
    Max = "affine.max" [.verify_form(verify_extremum)]
    { map: attr(Map), operands: operands(INDEX), result: result(INDEX) }
    [.traits(Traits::PURE).format(" $map@inputs attrs").with(&Hook {
        name: "inputs",
        parse: |parser, draft| {
            let map = draft.attr("map").and_then(Attr::as_map);
            map.map_or(Ok(()), |map| parse_inputs(parser, draft, "operands", map))
        },
        print: |printer, op| print_inputs(printer, Apply(op).map(printer.ir), printer.ir.operands(op)),
    })]

    DelinearizeIndex = "affine.delinearize_index" {
        linear_index: operand(INDEX),
        dynamic_basis: operands(INDEX),
        static_basis: attr(DenseI64),
        multi_index: results(INDEX),
    } [.traits(Traits::PURE).format(" $linear_index into @basis($static_basis) attrs : type($multi_index)")
        .with(&BASIS).verify(|ir, op| {
            let is_valid = |&size: &i64| size > 0 || size == DYNAMIC;
            let is_valid = DelinearizeIndex(op).static_basis(ir).iter().all(is_valid);
            require!(is_valid, ir, op, "no basis element may be statically non-positive");
            verify_basis(ir, op)
        })]

    LinearizeIndex = "affine.linearize_index" {
        multi_index: operands(INDEX),
        dynamic_basis: operands(INDEX),
        static_basis: attr(DenseI64),
        disjoint: default_attr(StatedFlag, false),
        linear_index: result(INDEX),
    } [.traits(Traits::PURE).with(&BASIS).verify(verify_basis)
        .format(" @disjoint($disjoint) [$multi_index] by @basis($static_basis) attrs : type($linear_index)")
        .with(&Hook {
            name: "disjoint",
            parse: |parser, draft| {
                let on = parser.after("disjoint", |_| Ok(Attr::unit()))?;
                draft.set_attr("disjoint", on.unwrap_or(Attr::bool(false)));
                Ok(())
            },
            print: |printer, op| {
                if LinearizeIndex(op).disjoint(printer.ir) {
                    printer.text("disjoint");
                }
            },
        })]
}

const BASIS: Hook = Hook {
    name: "basis",
    parse: |parser, draft| {
        parser.mixed_list("(", ")").map(|list| draft.add_mixed("dynamic_basis", "static_basis", list))
    },
    print: |printer, op| {
        let (statics, values) = basis_halves(printer.ir, op);
        printer.mixed_list("(", values, statics, &[], ")");
    },
};

fn basis_halves(ir: &Ir, op: OpId) -> (&'static [i64], &[ValueId]) {
    (ir.attr(op, "static_basis").and_then(Attr::as_int_array).unwrap_or_default(), ir.field_values(op, "dynamic_basis"))
}

/// The basis of an op that linearizes or delinearizes. It may lack the bound of the outermost index.
pub fn basis(ir: &Ir, op: OpId) -> Vec<Index> {
    let (statics, values) = basis_halves(ir, op);
    Index::join(statics, values)
}

fn verify_basis(ir: &Ir, op: OpId) -> Result {
    let ((statics, values), indices) = (basis_halves(ir, op), ir.field_values(op, "multi_index").len());
    let fits = indices == statics.len() || indices == statics.len() + 1;
    require!(fits, ir, op, "should have a basis element for each index except possibly the first");
    verify_mixed_list(ir, op, "basis", statics.len(), statics, values)
}

/// Reads `(%dims)[%symbols]`, the inputs of `map`.
pub(super) fn parse_inputs(parser: &mut OpParser, draft: &mut Draft, field: &str, map: AffineMap) -> Result {
    let dims = parser.operands_in("(", ")")?;
    let symbols = if parser.at("[") { parser.operands_in("[", "]")? } else { Vec::new() };
    let fits = (dims.len(), symbols.len()) == (map.dims(), map.symbols());
    ensure!(fits, draft.loc(), "expected {} dimension and {} symbol operands", map.dims(), map.symbols());
    draft.add_operands(field, dims.into_iter().chain(symbols));
    Ok(())
}

pub(super) fn print_inputs(printer: &mut OpPrinter, map: AffineMap, operands: &[ValueId]) {
    let (dims, symbols) = operands.split_at(map.dims().min(operands.len()));
    printer.values_in("(", dims, ")");
    if !symbols.is_empty() {
        printer.values_in("[", symbols, "]");
    }
}

impl Apply {
    fn verify(self, ir: &Ir) -> Result {
        let (map, operands) = (self.map(ir), self.operands(ir));
        verify_input_count(ir, self.0, map, operands)?;
        require!(map.results().len() == 1, ir, self, "mapping must produce one value");
        let is_only_a_dim = |&value: &ValueId| is_valid_dim(ir, value, self.0) && !is_valid_symbol(ir, value, self.0);
        require!(
            !operands[map.dims()..].iter().any(is_only_a_dim),
            ir,
            self,
            "dimensional operand cannot be used as a symbol"
        );
        Ok(())
    }
}

fn verify_extremum(ir: &Ir, op: OpId) -> Result {
    let map = Min(op).map(ir);
    require!(!map.results().is_empty(), ir, op, "affine map expect at least one result");
    verify_input_count(ir, op, map, ir.operands(op))
}
