//! Formats, compiled against the fields of their op. The language is described in [`crate::syntax`].

mod template;

use self::template::{Names, Part};
use super::Hook;
use crate::attributes::codec::{AttrCodec, Unit};
use crate::{Arity, Attr, Field, FieldKind, Name, OpDef};

/// A field, and its position among all fields.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub(super) field: &'static Field,
    pub(super) index: usize,

    pub(super) key: Name,
    pub(super) default: Option<Attr>,
}

impl Slot {
    fn new(def: &OpDef, index: usize) -> Slot {
        let key = def.key(index);
        Slot { field: &def.fields[index], index, key: key.name, default: key.default }
    }

    fn may_be_absent(self) -> bool {
        self.field.arity != Arity::One
            || matches!(self.field.kind, FieldKind::Region(_) | FieldKind::Attr { default: Some(_), .. })
    }

    pub(super) fn is_flag(self) -> bool {
        matches!(self.field.kind, FieldKind::Attr { rule, .. } if rule.summary == Unit::SUMMARY)
    }
}

pub(super) enum Element {
    Space,
    HardSpace,
    Literal(&'static str),
    Field(Slot),
    Types(Vec<Slot>),
    Signature {
        inputs: Vec<Slot>,
        results: Vec<Slot>,
        semi: bool,
    },
    Mixed {
        operands: Slot,
        statics: Slot,
        scalable: Option<Slot>,
    },
    Attrs {
        keyword: bool,
    },
    Hook(&'static Hook, Names),
    /// One optional group, or several that may come in any order.
    Groups(Vec<Group>),
}

pub(super) struct Group {
    pub(super) then: Vec<Element>,
    pub(super) otherwise: Vec<Element>,
    /// The fields whose presence makes the group appear.
    pub(super) anchors: Vec<Slot>,
    any_order: bool,
}

pub struct Format {
    pub(super) elements: Vec<Element>,
    /// The keys of the attributes that `attrs` leaves out.
    pub(super) covered: Vec<Name>,
    /// The attributes that have a default, made once.
    pub(super) defaults: Vec<Slot>,
}

impl Format {
    /// The op's format, if it has one.
    ///
    /// # Panics
    /// If the format is malformed, which is a mistake in the op's declaration.
    pub fn of(def: &'static OpDef) -> Option<&'static Format> {
        let text = def.format?;
        Some(def.compiled_format.get_or_init(|| {
            Format::compile(def, text).unwrap_or_else(|mistake| panic!("in the format of `{}`: {mistake}", def.name))
        }))
    }

    fn compile(def: &'static OpDef, text: &'static str) -> Result<Format, String> {
        let mut compiler = Compiler { def, mentioned: Vec::new() };
        let elements = compiler.sequence(template::parse(text)?)?;
        let attrs = compiler.mentioned.iter().filter(|slot| matches!(slot.field.kind, FieldKind::Attr { .. }));
        let defaults = (0..def.fields.len()).map(|index| Slot::new(def, index)).filter(|slot| slot.default.is_some());
        Ok(Format { elements, covered: attrs.map(|slot| slot.key).collect(), defaults: defaults.collect() })
    }
}

struct Compiler {
    def: &'static OpDef,
    mentioned: Vec<Slot>,
}

impl Compiler {
    fn slots(&mut self, names: &[&str]) -> Result<Vec<Slot>, String> {
        let fields = self.def.fields;
        let first = self.mentioned.len();
        for &name in names {
            let is_named = self.def.field_index(name).is_some();
            let wanted = |&index: &usize| match (name, &fields[index].kind) {
                ("operands", FieldKind::Operand(_)) | ("results", FieldKind::Result(_)) if !is_named => true,
                _ => fields[index].name == name,
            };
            if !is_named && !matches!(name, "operands" | "results") {
                return Err(format!("there is no field `{name}`"));
            }
            self.mentioned.extend((0..fields.len()).filter(wanted).map(|index| Slot::new(self.def, index)));
        }
        Ok(self.mentioned[first..].to_vec())
    }

    fn call(&mut self, name: &'static str, names: Names) -> Result<Element, String> {
        if name.ends_with("fn-type") {
            let (results, inputs) = names.split_last().ok_or("a function type needs two lists")?;
            let semi = name.starts_with("semi");
            return Ok(Element::Signature { inputs: self.slots(inputs)?, results: self.slots(&[results])?, semi });
        }
        let slots = self.slots(&names)?;
        match (name, &slots[..]) {
            ("type", _) => Ok(Element::Types(slots)),
            ("mixed", &[operands, statics, ref rest @ ..]) => {
                Ok(Element::Mixed { operands, statics, scalable: rest.first().copied() })
            }
            _ => match self.def.interfaces::<Hook>().find(|hook| Some(hook.name) == name.strip_prefix('@')) {
                Some(hook) => Ok(Element::Hook(hook, names)),
                None => Err(format!("cannot make sense of `{name}`")),
            },
        }
    }

    fn sequence(&mut self, parts: Vec<Part>) -> Result<Vec<Element>, String> {
        let mut elements = Vec::new();
        for part in parts {
            let element = match part {
                Part::Space => Element::Space,
                Part::HardSpace => Element::HardSpace,
                Part::Literal(token) => Element::Literal(token),
                Part::Field(name) => Element::Field(*self.slots(&[name])?.first().ok_or("`$` needs a field")?),
                Part::Call(name, names) => self.call(name, names)?,
                Part::Attrs { keyword } => Element::Attrs { keyword },
                Part::Group { any_order, then, otherwise } => {
                    let first = self.mentioned.len();
                    let then = self.sequence(then)?;
                    let anchors = self.mentioned[first..].iter().copied().filter(|slot| slot.may_be_absent()).collect();
                    let mut group = Group { then, otherwise: self.sequence(otherwise)?, anchors, any_order };
                    let last = elements.iter().rposition(|element| !matches!(element, Element::Space));
                    if let Some((Element::Groups(earlier), spaces)) = elements[last.unwrap_or(0)..].split_first_mut()
                        && any_order
                        && earlier[0].any_order
                    {
                        group.then.splice(..0, spaces.iter().map(|_| Element::Space));
                        earlier.push(group);
                        elements.truncate(last.unwrap_or(0) + 1);
                        continue;
                    }
                    Element::Groups(vec![group])
                }
            };
            elements.push(element);
        }
        Ok(elements)
    }
}
