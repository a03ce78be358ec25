//! Writes an op by its format.

use super::{OpPrinter, RegionStyle};
use crate::attributes::codec::{AttrCodec, DenseBool};
use crate::syntax::Format;
use crate::syntax::format::{Element, Slot};
use crate::{Arity, Attr, FieldKind, Ir, OpId, RegionId, Type, ValueId};

impl Slot {
    fn values(self, ir: &Ir, op: OpId) -> &[ValueId] {
        ir.values_of(op, self.field)
    }

    /// This field's share of the op's regions or successors.
    fn share<T>(self, all: &[T]) -> &[T] {
        let end = if self.field.arity == Arity::Many { all.len() } else { self.field.ordinal + 1 };
        all.get(self.field.ordinal..end).unwrap_or_default()
    }

    fn attr(self, ir: &Ir, op: OpId) -> Option<Attr> {
        ir.attrs(op).get_named(self.key)
    }

    fn is_present(self, ir: &Ir, op: OpId) -> bool {
        match self.field.kind {
            FieldKind::Operand(_) | FieldKind::Result(_) => !self.values(ir, op).is_empty(),
            FieldKind::Attr { .. } => self.attr(ir, op).is_some_and(|attr| Some(attr) != self.default),
            FieldKind::Region(_) => self.share(ir.regions(op)).iter().any(|&region| !ir.blocks(region).is_empty()),
            FieldKind::Successor => !self.share(ir.successors(op)).is_empty(),
        }
    }
}

fn types_of(slots: &[Slot], ir: &Ir, op: OpId) -> impl Iterator<Item = Type> {
    slots.iter().flat_map(move |slot| slot.values(ir, op)).map(|&value| ir.ty(value))
}

impl OpPrinter<'_> {
    pub(super) fn formatted(&mut self, elements: &'static [Element], format: &'static Format, op: OpId) {
        let ir = self.ir;
        for element in elements {
            match element {
                Element::Space => self.space(),
                Element::HardSpace => self.buffer().push(' '),
                Element::Literal(token) => self.text(token),
                Element::Field(slot) => self.field(*slot, op),
                Element::Types(slots) => self.types(types_of(slots, ir, op)),
                Element::Signature { inputs, results, semi: true } if types_of(results, ir, op).next().is_none() => {
                    self.types(types_of(inputs, ir, op));
                }
                Element::Signature { inputs, results, .. } => {
                    self.signature(types_of(inputs, ir, op), types_of(results, ir, op))
                }
                Element::Mixed { operands, statics, scalable } => {
                    let statics = statics.attr(ir, op).and_then(Attr::as_int_array).unwrap_or_default();
                    let scalable = scalable.and_then(|slot| DenseBool::decode(slot.attr(ir, op)?)).unwrap_or_default();
                    self.mixed_list("[", operands.values(ir, op), statics, &scalable, "]");
                }
                Element::Attrs { keyword } => {
                    self.attrs_after(if *keyword { " attributes " } else { " " }, op, |&(name, value)| {
                        !format.covered.contains(&name)
                            && !format.defaults.iter().any(|slot| (slot.key, slot.default) == (name, Some(value)))
                    });
                }
                Element::Hook(hook, listed) => {
                    self.listed = listed;
                    (hook.print)(self, op);
                }
                Element::Groups(groups) => {
                    for group in groups {
                        let present = group.anchors.iter().any(|slot| slot.is_present(ir, op));
                        self.formatted(if present { &group.then } else { &group.otherwise }, format, op);
                    }
                }
            }
        }
    }

    fn field(&mut self, slot: Slot, op: OpId) {
        let ir = self.ir;
        match slot.field.kind {
            FieldKind::Operand(_) | FieldKind::Result(_) => self.values(slot.values(ir, op)),
            FieldKind::Attr { rule, .. } => {
                if let Some(attr) = slot.attr(ir, op).or(slot.default).filter(|_| !slot.is_flag()) {
                    (rule.print)(attr, self);
                }
            }
            FieldKind::Region(_) => self.list(slot.share(ir.regions(op)), |printer, &region| {
                let terminator = ir.def(op).terminator.is_none() || terminator_says_something(ir, region);
                printer.region(region, RegionStyle { entry_arguments: true, terminator });
            }),
            FieldKind::Successor => self.list(slot.share(ir.successors(op)).iter().copied(), OpPrinter::successor),
        }
    }
}

fn terminator_says_something(ir: &Ir, region: RegionId) -> bool {
    ir.entry_block(region).and_then(|block| ir.last_op(block)).is_some_and(|last| {
        !(ir.attrs(last).entries().is_empty() && ir.operands(last).is_empty() && ir.results(last).is_empty())
    })
}
