//! An op under construction, field by field: what typed builders and custom parsers fill in.

use std::sync::LazyLock;

use smallvec::SmallVec;

use super::{Arity, FieldKind, OPERAND_SEGMENTS, OpDef, RESULT_SEGMENTS, TypeOrigin};
use crate::{Attr, BlockId, Dict, Ir, Loc, Name, NewOp, OpId, RegionId, Result, Rewriter, Type, ValueId};

/// Items tagged with the index of their field, and sorted by it.
#[derive(Clone, Debug)]
struct ByField<T> {
    fields: SmallVec<[u8; 16]>,
    items: SmallVec<[T; 6]>,
}

impl<T: Copy> ByField<T> {
    fn new() -> Self {
        ByField { fields: SmallVec::new(), items: SmallVec::new() }
    }

    fn range(&self, field: usize) -> std::ops::Range<usize> {
        let before = |limit: usize| self.fields.partition_point(|&other| usize::from(other) < limit);
        before(field)..before(field + 1)
    }

    fn get(&self, field: usize) -> &[T] {
        &self.items[self.range(field)]
    }

    fn set(&mut self, field: usize, items: &[T]) {
        if self.fields.last().is_none_or(|&last| usize::from(last) < field) {
            for &item in items {
                self.items.push(item);
                self.fields.push(field as u8);
            }
            return;
        }
        let range = self.range(field);
        self.fields.drain(range.clone());
        self.items.drain(range.clone());
        self.fields.insert_many(range.start, items.iter().map(|_| field as u8));
        self.items.insert_from_slice(range.start, items);
    }
}

/// Fields are addressed by their index in [`OpDef::fields`].
#[derive(Clone, Debug)]
pub struct OpState {
    pub def: &'static OpDef,
    pub loc: Loc,
    /// Of two entries with one name, the later one counts.
    pub attrs: SmallVec<[(Name, Attr); 6]>,
    /// In order. Those that the definition requires and that are missing here are made empty.
    pub regions: SmallVec<[RegionId; 2]>,
    operands: ByField<ValueId>,
    result_types: ByField<Type>,
    successors: Vec<(usize, BlockId)>,
}

impl OpState {
    pub fn new(def: &'static OpDef, loc: Loc) -> OpState {
        let (attrs, regions, successors) = Default::default();
        OpState { def, loc, attrs, regions, operands: ByField::new(), result_types: ByField::new(), successors }
    }

    /// The fields of `op`, but for its regions.
    pub fn of(ir: &Ir, op: OpId) -> OpState {
        let mut state = OpState::new(ir.def(op), ir.loc(op));
        state.attrs = ir.attrs(op).entries().into();
        let fields = state.def.fields;
        for (index, field) in fields.iter().enumerate() {
            let ordinal = field.ordinal;
            match (field.kind, field.arity) {
                (FieldKind::Operand(_), _) => state.set_operands(index, ir.operand_group(op, ordinal)),
                (FieldKind::Result(_), _) => state.set_result_types(index, &ir.types(ir.result_group(op, ordinal))),
                (FieldKind::Successor, Arity::Many) => state.set_successors(index, &ir.successors(op)[ordinal..]),
                (FieldKind::Successor, _) => state.set_successors(index, &ir.successors(op)[ordinal..=ordinal]),
                _ => {}
            }
        }
        state
    }

    pub fn set_operands(&mut self, field: usize, values: &[ValueId]) {
        self.operands.set(field, values);
    }

    pub fn set_result_types(&mut self, field: usize, types: &[Type]) {
        self.result_types.set(field, types);
    }

    pub fn set_successors(&mut self, field: usize, blocks: &[BlockId]) {
        self.successors.retain(|&(other, _)| other != field);
        self.successors.extend(blocks.iter().map(|&block| (field, block)));
        self.successors.sort_by_key(|&(field, _)| field);
    }

    /// Sets or removes the attribute that the text calls `key`.
    pub fn set_attr(&mut self, key: &str, value: Option<Attr>) {
        self.set_named(Name::new(key), value);
    }

    /// As [`OpState::set_attr`], for the field at `index`.
    pub fn set_field_attr(&mut self, index: usize, value: Option<Attr>) {
        self.set_named(self.def.key(index).name, value);
    }

    fn set_named(&mut self, key: Name, value: Option<Attr>) {
        match value {
            Some(value) => self.attrs.push((key, value)),
            None => self.attrs.retain(|(name, _)| *name != key),
        }
    }

    pub fn attr(&self, key: &str) -> Option<Attr> {
        self.attrs.iter().rev().find(|(name, _)| name.as_str() == key).map(|&(_, value)| value)
    }

    /// The values of the operand field called `name`.
    pub fn operands(&self, name: &str) -> &[ValueId] {
        self.def.field_index(name).map_or(&[], |field| self.operands.get(field))
    }

    /// The types that the rule of `field` determines, given the `known` types of other fields (empty where unknown).
    /// A single type stands for every value of a variadic field.
    pub fn implied_types(&self, field: usize, known: &dyn Fn(usize) -> SmallVec<[Type; 4]>) -> SmallVec<[Type; 4]> {
        let field = &self.def.fields[field];
        match field.type_rule().map(|rule| rule.origin) {
            Some(TypeOrigin::Fixed(ty)) => smallvec::smallvec![ty()],
            Some(TypeOrigin::Derived(_, derive)) => {
                let Some(source) = field.source else { return SmallVec::new() };
                let mut types: SmallVec<[Type; 4]> = match self.def.fields[source].kind {
                    FieldKind::Attr { .. } => {
                        self.attr(self.def.fields[source].key).and_then(Attr::ty).into_iter().collect()
                    }
                    _ => Some(known(source))
                        .filter(|types| !types.is_empty())
                        .unwrap_or_else(|| self.implied_types(source, known)),
                };
                let derived = types.iter_mut().all(|ty| derive(*ty).map(|new| *ty = new).is_some());
                if derived { types } else { SmallVec::new() }
            }
            _ => SmallVec::new(),
        }
    }

    /// Fills in what follows from the rest: result types, default attributes, group sizes and empty regions.
    pub fn finish(&mut self, ir: &mut Ir) -> Result<NewOp> {
        let required =
            self.def.fields.iter().filter(|f| matches!(f.kind, FieldKind::Region(_)) && f.arity == Arity::One);
        if self.def.summary.has_regions_or_successors {
            (self.regions.len()..required.count()).for_each(|_| self.regions.push(ir.create_region()));
        }
        self.take_parts(ir)
    }

    /// As [`OpState::finish`], but it adds no regions.
    pub(crate) fn take_parts(&mut self, ir: &Ir) -> Result<NewOp> {
        if self.def.summary.has_defaults {
            self.add_defaults();
        }
        let result_types = self.infer_results(ir)?;
        for results in [false, true] {
            if self.def.has_segments(results) {
                self.add_segment_sizes(results);
            }
        }
        Ok(NewOp {
            def: self.def,
            loc: self.loc,
            operands: SmallVec::from_slice(&self.operands.items),
            result_types,
            attrs: Dict::from_entries(&mut self.attrs),
            regions: std::mem::take(&mut self.regions),
            successors: self.successors.iter().map(|&(_, block)| block).collect(),
        })
    }

    fn add_defaults(&mut self) {
        for (index, field) in self.def.fields.iter().enumerate() {
            if matches!((field.arity, &field.kind), (Arity::One, FieldKind::Attr { default: Some(_), .. })) {
                let key = self.def.key(index);
                if self.attrs.iter().all(|(name, _)| *name != key.name) {
                    self.set_named(key.name, key.default);
                }
            }
        }
    }

    fn infer_results(&mut self, ir: &Ir) -> Result<SmallVec<[Type; 4]>> {
        if let Some(infer) = self.def.infer.filter(|_| self.result_types.items.is_empty()) {
            return Ok(infer(ir, self)?.into());
        }
        let is_given = self.def.result_groups.count <= usize::from(!self.result_types.items.is_empty());
        for (index, field) in self.def.fields.iter().enumerate().take_while(|_| !is_given) {
            let FieldKind::Result(rule) = field.kind else { continue };
            let is_determined = field.arity == Arity::One || matches!(rule.origin, TypeOrigin::Derived(..));
            if is_determined && self.result_types.get(index).is_empty() {
                let types = self.implied_types(index, &|source| match self.def.fields[source].kind {
                    FieldKind::Operand(_) => ir.types(self.operands.get(source)),
                    _ => SmallVec::from_slice(self.result_types.get(source)),
                });
                let (op, name) = (self.def.name, field.name);
                let is_missing = types.is_empty() && field.arity == Arity::One;
                crate::ensure!(!is_missing, self.loc, "'{op}' op cannot infer the type of its result `{name}`");
                self.result_types.set(index, if field.arity == Arity::One { &types[..1] } else { &types });
            }
        }
        Ok(SmallVec::from_slice(&self.result_types.items))
    }

    fn add_segment_sizes(&mut self, results: bool) {
        static KEYS: LazyLock<[Name; 2]> = LazyLock::new(|| [OPERAND_SEGMENTS, RESULT_SEGMENTS].map(Name::new));
        let mut sizes = SmallVec::<[i64; 8]>::from_elem(0, self.def.groups(results).count);
        for &field in if results { &self.result_types.fields } else { &self.operands.fields } {
            sizes[self.def.fields[usize::from(field)].ordinal] += 1;
        }
        self.attrs.push((KEYS[usize::from(results)], Attr::int_array(Type::i32(), sizes)));
    }

    /// Makes the op at the rewriter's place, with the rewriter's location.
    pub fn create(&mut self, rewriter: &mut Rewriter) -> Result<OpId> {
        self.loc = rewriter.new_loc;
        let new = self.finish(rewriter)?;
        Ok(rewriter.create(new))
    }

    /// Gives `op` these operands, attributes, successors and result types, in place.
    pub fn update(&mut self, ir: &mut Ir, op: OpId) -> Result {
        let parts = self.take_parts(ir)?;
        if parts.operands.len() == ir.operands(op).len() {
            // One by one, so that the unchanged ones keep their place in their use lists.
            parts.operands.iter().enumerate().for_each(|(index, &new)| ir.set_operand(crate::Use::new(op, index), new));
        } else {
            ir.set_operands(op, &parts.operands);
        }
        ir.set_attrs(op, parts.attrs);
        if ir.successors(op) != parts.successors {
            ir.set_successors(op, &parts.successors);
        }
        for (index, ty) in parts.result_types.into_iter().enumerate() {
            if let Some(&result) = ir.results(op).get(index).filter(|&&result| ir.ty(result) != ty) {
                ir.set_type(result, ty);
            }
        }
        Ok(())
    }
}
