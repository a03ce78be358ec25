//! An op in custom syntax, while it is being read: its operands wait here until their types are known.

use smallvec::SmallVec;

use super::{OpParser, Operand};
use crate::syntax::MixedList;
use crate::{Arity, Attr, Dict, FieldKind, Loc, NewOp, OpDef, OpState, RegionId, Result, Type, ValueId, ensure};

/// Fields are called by their Rust names.
pub struct Draft {
    pub state: OpState,
    /// The fields that the format lists for the hook that is running.
    pub listed: &'static [&'static str],
    pub(super) operands: SmallVec<[(usize, Operand); 6]>,
    pub(super) types: SmallVec<[(usize, Type); 6]>,
    pub(super) regions: SmallVec<[(usize, RegionId); 2]>,
}

fn of_field<T: Copy>(items: &[(usize, T)], field: usize) -> impl Iterator<Item = T> {
    items.iter().filter(move |(own, _)| *own == field).map(|&(_, item)| item)
}

impl Draft {
    pub(super) fn new(def: &'static OpDef, loc: Loc) -> Draft {
        let (operands, types, regions) = Default::default();
        Draft { state: OpState::new(def, loc), listed: &[], operands, types, regions }
    }

    /// Where the op's name stands.
    pub fn loc(&self) -> Loc {
        self.state.loc
    }

    fn index(&self, field: &str) -> usize {
        let def = self.state.def;
        def.field_index(field).unwrap_or_else(|| panic!("a hook of `{}` names no field of it: `{field}`", def.name))
    }

    /// Adds operands to a field. Their types come from [`Draft::add_types`], or from the field's rule.
    pub fn add_operands(&mut self, field: &str, operands: impl IntoIterator<Item = Operand>) {
        let field = self.index(field);
        operands.into_iter().for_each(|operand| self.operands.push((field, operand)));
    }

    /// Adds types to an operand or result field.
    pub fn add_types(&mut self, field: &str, types: impl IntoIterator<Item = Type>) {
        let field = self.index(field);
        types.into_iter().for_each(|ty| self.types.push((field, ty)));
    }

    /// Adds operands and their types.
    pub fn add_typed(&mut self, field: &str, (operands, types): (Vec<Operand>, Vec<Type>)) {
        self.add_operands(field, operands);
        self.add_types(field, types);
    }

    /// Gives one field the operands of a list, and another its static entries.
    pub fn add_mixed(&mut self, operands: &str, statics: &str, list: MixedList) {
        self.add_operands(operands, list.operands);
        self.set_attr(statics, Attr::i64_array(&list.statics));
    }

    pub fn add_region(&mut self, field: &str, region: RegionId) {
        self.regions.push((self.index(field), region));
    }

    pub fn set_successors(&mut self, field: &str, blocks: &[crate::BlockId]) {
        self.state.set_successors(self.index(field), blocks);
    }

    pub fn set_attr(&mut self, field: &str, value: Attr) {
        self.state.set_field_attr(self.index(field), Some(value));
    }

    /// Adds attributes by their keys.
    pub fn add_attrs(&mut self, attrs: Dict) {
        attrs.entries().iter().for_each(|&entry| self.state.attrs.push(entry));
    }

    pub fn attr(&self, field: &str) -> Option<Attr> {
        self.state.attr(self.state.def.fields[self.index(field)].key)
    }

    pub fn operand_count(&self, field: &str) -> usize {
        self.count_at(self.index(field))
    }

    /// The types that a field was given so far.
    pub fn types(&self, field: &str) -> SmallVec<[Type; 4]> {
        self.types_at(self.index(field))
    }

    pub(super) fn count_at(&self, field: usize) -> usize {
        of_field(&self.operands, field).count()
    }

    fn types_at(&self, field: usize) -> SmallVec<[Type; 4]> {
        let mut types = SmallVec::new();
        of_field(&self.types, field).for_each(|ty| types.push(ty));
        types
    }

    fn resolve_operands(&self, parser: &mut OpParser, field: usize) -> Result<SmallVec<[ValueId; 4]>> {
        let (count, mut types) = (self.count_at(field), self.types_at(field));
        if types.is_empty() && count > 0 {
            types = self.state.implied_types(field, &|source| self.types_at(source));
            if let ([only], 2..) = (&types[..], count) {
                let only = *only;
                types.resize(count, only);
            }
        }
        let (op, name) = (self.state.def.name, self.state.def.fields[field].name);
        ensure!(
            types.len() == count,
            self.loc(),
            "'{op}' op has {count} operands in `{name}`, but {} types",
            types.len()
        );
        let mut values = SmallVec::new();
        for (operand, ty) in of_field(&self.operands, field).zip(types) {
            values.push(parser.resolve(operand, ty)?);
        }
        Ok(values)
    }

    pub(super) fn finish(&mut self, parser: &mut OpParser) -> Result<NewOp> {
        for (index, field) in self.state.def.fields.iter().enumerate() {
            match field.kind {
                FieldKind::Operand(_) => {
                    let values = self.resolve_operands(parser, index)?;
                    self.state.set_operands(index, &values);
                }
                FieldKind::Result(_) if !self.types.is_empty() => {
                    self.state.set_result_types(index, &self.types_at(index))
                }
                FieldKind::Region(_) => {
                    let before = self.state.regions.len();
                    self.state.regions.extend(of_field(&self.regions, index));
                    if field.arity == Arity::One && self.state.regions.len() == before {
                        self.state.regions.push(parser.ir.create_region());
                    }
                }
                _ => {}
            }
        }
        self.state.take_parts(parser.ir)
    }
}
