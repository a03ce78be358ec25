//! The pieces that the custom syntax of ops is made of.

use super::{OpPrinter, Printer};
use crate::affine::{AffineExpr, AffineMap, Piece};
use crate::op::{OPERAND_SEGMENTS, RESULT_SEGMENTS};
use crate::{Attr, BlockId, DYNAMIC, Dict, Name, OpId, ValueId};

impl OpPrinter<'_> {
    pub fn value(&mut self, value: ValueId) {
        self.names.write(value, &mut self.printer);
    }

    pub fn values(&mut self, values: &[ValueId]) {
        self.list(values.iter().copied(), OpPrinter::value);
    }

    pub fn values_in(&mut self, open: &str, values: &[ValueId], close: &str) {
        self.list_in(open, values.iter().copied(), close, OpPrinter::value);
    }

    pub fn value_types(&mut self, values: &[ValueId]) {
        let ir = self.ir;
        self.types(values.iter().map(|&value| ir.ty(value)));
    }

    /// Writes `%a, %b : type, type`, unless there are no values.
    pub fn typed_values(&mut self, values: &[ValueId]) {
        if !values.is_empty() {
            self.values_in("", values, " : ");
            self.value_types(values);
        }
    }

    /// Writes `(operand types) -> result types`.
    pub fn op_signature(&mut self, op: OpId) {
        let ir = self.ir;
        self.signature(
            ir.operands(op).iter().map(|&value| ir.ty(value)),
            ir.results(op).iter().map(|&value| ir.ty(value)),
        );
    }

    /// Writes `^bb1`.
    pub fn successor(&mut self, block: BlockId) {
        self.text("^bb");
        let number = self.names.blocks.get(&block).copied().unwrap_or(0);
        self.int(number);
    }

    /// Writes `%name: type`, then any attributes and the location.
    pub fn argument(&mut self, argument: ValueId, attrs: Dict) {
        self.value(argument);
        self.text(": ");
        self.value_types(&[argument]);
        if !self.collecting {
            // These use the aliases that there are, and get none of their own.
            let before = self.alias_count();
            self.optional_dict(" ", attrs.entries().iter().copied());
            self.misnumbered |= self.alias_count() > before;
        }
        self.trailing_location(self.ir.value_loc(argument), false);
    }

    /// Writes `(%a = %x, %b = %y)`.
    pub fn assignments(&mut self, arguments: &[ValueId], initial: &[ValueId]) {
        self.list_in("(", arguments.iter().zip(initial), ")", |printer, (&argument, &value)| {
            printer.values_in("", &[argument], " = ");
            printer.value(value);
        });
    }

    /// Writes `statics` between `open` and `close`, with the next of `operands` for each that is dynamic.
    pub fn mixed_list(&mut self, open: &str, operands: &[ValueId], statics: &[i64], scalable: &[bool], close: &str) {
        let mut operands = operands.iter();
        self.list_in(open, statics.iter().enumerate(), close, |printer, (index, &entry)| {
            let bracketed = scalable.get(index) == Some(&true);
            printer.text(if bracketed { "[" } else { "" });
            match (entry == DYNAMIC).then(|| operands.next()).flatten() {
                Some(&operand) => printer.value(operand),
                None => printer.int(entry),
            }
            printer.text(if bracketed { "]" } else { "" });
        });
    }

    /// Writes an expression such as `%i + symbol(%n)`.
    pub fn affine_expr_of_operands(&mut self, expr: AffineExpr, dims: &[ValueId], symbols: &[ValueId]) {
        expr.pieces(&mut |piece| match piece {
            Piece::Text(text) => self.text(text),
            Piece::Dim(dim) => self.values(dims.get(dim..=dim).unwrap_or_default()),
            Piece::Symbol(symbol) => self.values_in("symbol(", symbols.get(symbol..=symbol).unwrap_or_default(), ")"),
        });
    }

    /// Writes the results of `map` between `open` and `close`, with `operands` in place of its inputs.
    pub fn affine_map_of_operands(&mut self, open: &str, map: AffineMap, operands: &[ValueId], close: &str) {
        let (dims, symbols) = operands.split_at(map.dims().min(operands.len()));
        self.list_in(open, map.results(), close, |printer, &expr| printer.affine_expr_of_operands(expr, dims, symbols));
    }

    /// Writes ` {…}` with the op's attributes, but for the keys in `hidden` and the sizes of groups.
    pub fn attr_dict(&mut self, op: OpId, hidden: &[&str]) {
        self.attrs_after(" ", op, |&(name, _)| !hidden.contains(&name.as_str()));
    }

    /// As [`OpPrinter::attr_dict`], after the keyword `attributes`.
    pub(crate) fn keyword_attr_dict(&mut self, op: OpId, hidden: &[&str]) {
        self.attrs_after(" attributes ", op, |&(name, _)| !hidden.contains(&name.as_str()));
    }

    pub(super) fn attrs_after(&mut self, prefix: &str, op: OpId, shown: impl Fn(&(Name, Attr)) -> bool) {
        let def = self.ir.def(op);
        let is_sizes = |name: &str| matches!(name, OPERAND_SEGMENTS | RESULT_SEGMENTS) && def.is_inherent(name);
        let entries = self.ir.attrs(op).entries().iter().copied();
        Printer::optional_dict(self, prefix, entries.filter(|entry| shown(entry) && !is_sizes(&entry.0)));
    }
}
