//! Reads an op by its format.

use super::{Draft, OpParser, Parser};
use crate::attributes::codec::{AttrCodec, DenseBool};
use crate::syntax::format::{Element, Group, Slot};
use crate::{Arity, Attr, Blocks, FieldKind, Result, Type, ensure};

impl OpParser<'_> {
    pub(super) fn elements(&mut self, elements: &'static [Element], draft: &mut Draft) -> Result {
        for element in elements {
            match element {
                Element::Space | Element::HardSpace => {}
                Element::Literal(token) => self.expect(token)?,
                Element::Field(slot) => self.field(*slot, draft)?,
                Element::Types(slots) => match slots[..] {
                    [slot] if slot.field.arity == Arity::One => draft.types.push((slot.index, self.ty()?)),
                    [slot] if !self.at_type() && slot.field.arity != Arity::One => {}
                    [slot] if slot.field.arity == Arity::Optional => draft.types.push((slot.index, self.ty()?)),
                    _ => distribute(&self.types()?, slots, draft)?,
                },
                Element::Signature { inputs, results, semi } => {
                    let bare = *semi && !self.at("(");
                    let types = if bare { (vec![self.ty()?], Vec::new()) } else { self.signature()? };
                    distribute(&types.0, inputs, draft)?;
                    distribute(&types.1, results, draft)?;
                }
                Element::Mixed { operands, statics, scalable } => {
                    let list = self.mixed_list("[", "]")?;
                    if let Some(scalable) = scalable {
                        draft.set_attr(scalable.field.name, DenseBool::encode(&list.scalable));
                    }
                    draft.add_mixed(operands.field.name, statics.field.name, list);
                }
                Element::Attrs { keyword: false } => self.attr_dict(draft)?,
                Element::Attrs { keyword: true } => self.keyword_attr_dict(draft)?,
                Element::Hook(hook, listed) => {
                    draft.listed = listed;
                    (hook.parse)(self, draft)?;
                }
                Element::Groups(groups) => self.groups(groups, draft)?,
            }
        }
        Ok(())
    }

    /// Reads `{…}`, if it is next.
    pub fn attr_dict(&mut self, draft: &mut Draft) -> Result {
        self.optional_dict().map(|attrs| draft.add_attrs(attrs))
    }

    /// Reads `attributes {…}`, if it is next.
    pub(crate) fn keyword_attr_dict(&mut self, draft: &mut Draft) -> Result {
        self.parser.after("attributes", Parser::dict).map(|attrs| draft.add_attrs(attrs.unwrap_or_default()))
    }

    fn groups(&mut self, groups: &'static [Group], draft: &mut Draft) -> Result {
        let mut seen = 0u64;
        let next = |parser: &Self, seen: u64| {
            groups.iter().enumerate().find(|(index, group)| seen >> index & 1 == 0 && parser.starts(&group.then))
        };
        while let Some((index, group)) = next(self, seen) {
            seen |= 1 << index;
            self.elements(&group.then, draft)?;
        }
        if seen == 0 { self.elements(&groups[0].otherwise, draft) } else { Ok(()) }
    }

    /// Whether the first of these elements is next in the input.
    fn starts(&self, elements: &[Element]) -> bool {
        let first = elements.iter().find(|element| match element {
            Element::Field(slot) => !slot.is_flag(),
            _ => !matches!(element, Element::Space | Element::HardSpace),
        });
        match first {
            Some(Element::Literal(token)) => self.at(token),
            Some(Element::Field(slot)) => self.starts_field(*slot),
            Some(Element::Types(_) | Element::Signature { .. }) => self.at_type(),
            Some(Element::Mixed { .. }) => self.at("["),
            Some(Element::Attrs { keyword }) => self.at(if *keyword { "attributes" } else { "{" }),
            Some(Element::Groups(groups)) => groups.iter().any(|group| self.starts(&group.then)),
            _ => false,
        }
    }

    fn starts_field(&self, slot: Slot) -> bool {
        match slot.field.kind {
            FieldKind::Attr { rule, .. } => (rule.starts)(self),
            FieldKind::Region(_) => self.at("{"),
            FieldKind::Successor => self.at("^"),
            FieldKind::Operand(_) | FieldKind::Result(_) => self.at("%"),
        }
    }

    /// Reads as many items as the field's arity allows.
    fn repeat(&mut self, slot: Slot, mut read: impl FnMut(&mut Self) -> Result) -> Result {
        if slot.field.arity != Arity::One && !self.starts_field(slot) {
            return Ok(());
        }
        read(self)?;
        while slot.field.arity == Arity::Many && self.eat(",") {
            read(self)?;
        }
        Ok(())
    }

    fn field(&mut self, slot: Slot, draft: &mut Draft) -> Result {
        match slot.field.kind {
            FieldKind::Operand(_) | FieldKind::Result(_) => {
                self.repeat(slot, |parser| parser.operand().map(|operand| draft.operands.push((slot.index, operand))))
            }
            FieldKind::Attr { rule, .. } => {
                let loc = self.loc();
                let attr = if slot.is_flag() { Attr::unit() } else { (rule.parse)(self)? };
                ensure!((rule.accepts)(attr), loc, "invalid kind of attribute specified: expected {}", rule.summary);
                draft.state.attrs.push((slot.key, attr));
                Ok(())
            }
            FieldKind::Region(blocks) => self.repeat(slot, |parser| {
                let region = parser.region(&[])?;
                parser.ensure_terminator(region, draft)?;
                if blocks == Blocks::One {
                    parser.ensure_block(region);
                }
                draft.regions.push((slot.index, region));
                Ok(())
            }),
            FieldKind::Successor => {
                let mut blocks = Vec::new();
                self.repeat(slot, |parser| parser.successor().map(|block| blocks.push(block)))?;
                draft.state.set_successors(slot.index, &blocks);
                Ok(())
            }
        }
    }
}

/// Deals one list of types out to several fields. Result fields of varying length take equal shares.
fn distribute(types: &[Type], slots: &[Slot], draft: &mut Draft) -> Result {
    let known = |slot: &Slot| match (slot.field.kind, slot.field.arity) {
        (_, Arity::One) => Some(1),
        (FieldKind::Operand(_), _) if slots.len() > 1 => Some(draft.count_at(slot.index)),
        _ => None,
    };
    let fixed: usize = slots.iter().filter_map(known).sum();
    let varying = slots.iter().filter(|slot| known(slot).is_none()).count();
    let share = types.len().saturating_sub(fixed) / varying.max(1);
    let (op, expected) = (draft.state.def.name, fixed + share * varying);
    ensure!(types.len() == expected, draft.loc(), "'{op}' op expects {expected} types here, but has {}", types.len());
    let fields = slots.iter().flat_map(|slot| std::iter::repeat_n(slot.index, known(slot).unwrap_or(share)));
    let dealt: smallvec::SmallVec<[_; 6]> = fields.zip(types.iter().copied()).collect();
    draft.types.extend(dealt);
    Ok(())
}
