//! One step, from its declaration: its fields get handles, types and attributes that fit, and it is kept if it
//! verifies.

use handhold::interp::ops::conversion::ApplyConversionPatterns;
use handhold::interp::ops::handles::ParamConstant;
use handhold::interp::ops::navigation::GetResult;
use handhold::interp::short_name;
use handhold::interp::types::{HandleKind, handle_kind, promised_op};
use handhold::ir::{
    Arity, Attr, Field, FieldKind, Op, OpDef, OpId, OpState, Point, Rewriter, Type, ValueId, verify_ops,
};

use super::Writer;
use super::menu::PAYLOAD_OPS;

/// The payload ops that steps mostly apply to, by the first part of their names that is listed. `None` is any
/// structured op.
const USUAL_TARGETS: &[(&str, Option<&str>)] = &[
    ("hoist_pad", Some("tensor.pad")),
    ("forall_to", Some("scf.forall")),
    ("children", Some("func.func")),
    ("hoist_redundant", Some("func.func")),
    ("eliminate_empty", Some("func.func")),
    ("structured.", None),
    ("loop.", Some("scf.for")),
    ("apply_licm", Some("scf.for")),
    ("apply_", Some("func.func")),
    ("bufferization.", Some("func.func")),
    ("memref.erase", Some("func.func")),
];

impl Writer<'_, '_> {
    pub(super) fn step(&mut self) {
        self.steps_written += 1;
        // The rarer steps often end the run, so they mostly come once the payload has been through a few others.
        let pool = if self.choices.chance(if self.steps_written < 7 && !self.style.is_flat { 10 } else { 50 }) {
            &self.menu.steps
        } else {
            &self.menu.favourites
        };
        self.choices.pick(pool).into_iter().for_each(|def| self.step_of(def));
    }

    pub(super) fn step_of(&mut self, def: &'static OpDef) {
        let operands = self.operands_for(def);
        let Some(op) = self.write_op(def, &operands) else { return };
        if def.name == "transform.apply_patterns" {
            let canonicalization =
                Vec::from_iter(self.rewriter.registry().op("transform.apply_patterns.canonicalization"));
            let sets = if self.choices.chance(55) { &self.menu.pattern_sets } else { &canonicalization };
            self.fill_region(op, 0, sets, 3);
        }
        if self.rewriter.regions(op).len() == 2 && def == ApplyConversionPatterns::def() {
            self.fill_region(op, 0, &self.menu.conversion_patterns, 2);
            self.fill_region(op, 1, &self.menu.type_converters, 1);
        }
        self.finish_step(op);
    }

    /// Gives a region one of `kinds` of op, or up to `most` of them.
    fn fill_region(&mut self, op: OpId, region: usize, kinds: &[&'static OpDef], most: usize) {
        let region = self.rewriter.regions(op)[region];
        let block = self.rewriter.add_block(region, &[]);
        let outside = self.rewriter.point.replace(Point::End(block));
        for _ in 0..=self.choices.below(most) {
            self.choices.pick(kinds).and_then(|def| self.write_op(def, &vec![Vec::new(); def.fields.len()]));
        }
        self.rewriter.point = outside;
    }

    /// The handles for each field.
    fn operands_for(&mut self, def: &'static OpDef) -> Vec<Vec<ValueId>> {
        let for_field = |(index, field): (usize, &Field)| {
            let count = match field.arity {
                _ if !matches!(field.kind, FieldKind::Operand(_)) => 0,
                Arity::One => 1,
                Arity::Many if field.ordinal == 0 => 2,
                // With nothing to replicate, it has no text that `mlir-opt` reads.
                _ if def.name == "transform.replicate" => 1,
                _ => usize::from(self.choices.chance(4)),
            };
            (0..count).filter_map(|_| self.operand(def, index)).collect()
        };
        def.fields.iter().enumerate().map(for_field).collect()
    }

    /// Mostly a handle that is fresh and that suits the op; now and then any at all.
    fn operand(&mut self, def: &'static OpDef, field: usize) -> Option<ValueId> {
        let (rule, ty) = def.fields[field].type_rule().zip(self.menu.fitting(def, field).ty)?;
        let from = if self.choices.chance(if self.style.is_flat { 10 } else { 1 }) { 0 } else { self.suspect };
        let known = &self.handles[from.max(1).min(self.handles.len())..];
        let fitting: Vec<ValueId> =
            known.iter().copied().filter(|&handle| (rule.accepts)(self.rewriter.ty(handle))).collect();
        if !fitting.is_empty() && (from == 0 && self.suspect > 0 || self.choices.chance(12)) {
            return self.choices.pick(&fitting);
        }
        Some(match (handle_kind(ty)?, promised_op(ty)) {
            (HandleKind::Op, Some(name)) => self.find_typed(name),
            (HandleKind::Op, None) => self.target_for(def),
            (HandleKind::Value, _) => self.new_value_handle(def, ty),
            (HandleKind::Param, _) => self.new_param(ty),
        })
    }

    fn target_for(&mut self, def: &OpDef) -> ValueId {
        if def.field("module").is_some() {
            return self.handles[0];
        }
        let usual = USUAL_TARGETS.iter().find(|(part, _)| short_name(def.name).contains(part));
        let name = match usual {
            Some(&(_, name)) if !self.choices.chance(8) => name,
            _ => Some(self.choices.one_of(PAYLOAD_OPS)).filter(|_| self.choices.chance(70)),
        };
        // A step that has several handles mostly wants one op in each.
        let (is_typed, is_single) =
            (self.choices.chance(15), self.choices.chance(if def.operand_groups.count > 1 { 30 } else { 5 }));
        match name {
            _ if is_single => {
                let all = self.find(name);
                self.one_of_them(all)
            }
            Some(name) if is_typed => self.find_typed(name),
            _ => self.find(name),
        }
    }

    fn new_value_handle(&mut self, def: &OpDef, ty: Type) -> ValueId {
        let build = GetResult::build().target(self.target_for(def)).raw_position_list(&[]).is_all(true).result(ty);
        self.next_line();
        let made = build.create(&mut self.rewriter).0;
        self.finish_step(made);
        self.rewriter.results(made)[0]
    }

    fn new_param(&mut self, ty: Type) -> ValueId {
        let build = ParamConstant::build().value(Attr::i64(self.choices.one_of([2, 1, 3, 0]))).param(ty);
        self.next_line();
        build.create(&mut self.rewriter).param(&self.rewriter)
    }

    /// Tries a few choices of attributes and results, until the op verifies.
    pub(super) fn write_op(&mut self, def: &'static OpDef, operands: &[Vec<ValueId>]) -> Option<OpId> {
        (0..12).find_map(|_| {
            let state = self.fill_fields(def, operands)?;
            let build = |rewriter: &mut Rewriter| {
                let mut state = state;
                if def == ApplyConversionPatterns::def() {
                    // It verifies only once these are filled.
                    state.regions.extend([(); 2].map(|()| rewriter.create_region()));
                    return state.create(rewriter);
                }
                state.create(rewriter).and_then(|op| verify_ops(rewriter, &[op]).map(|()| op))
            };
            self.rewriter.attempt(build).ok()
        })
    }

    fn fill_fields(&mut self, def: &'static OpDef, operands: &[Vec<ValueId>]) -> Option<OpState> {
        let mut state = OpState::new(def, self.next_line());
        for (index, field) in def.fields.iter().enumerate() {
            let fitting = self.menu.fitting(def, index);
            match &field.kind {
                FieldKind::Operand(_) => state.set_operands(index, &operands[index]),
                FieldKind::Result(rule) => {
                    let first = operands.iter().flatten().next().map(|&first| self.rewriter.ty(first));
                    let ty = first.filter(|&ty| self.choices.chance(20) && (rule.accepts)(ty)).or(fitting.ty)?;
                    let count = if field.arity == Arity::One { 1 } else { self.choices.one_of([1, 2, 1, 2, 3, 0]) };
                    state.set_result_types(index, &vec![ty; count]);
                }
                FieldKind::Attr { default, .. } => {
                    let is_size = field.key.ends_with("sizes")
                        && !field.key.contains("scalable")
                        && !field.key.contains("vector");
                    if field.arity == Arity::One && default.is_none()
                        || self.choices.chance(if is_size { 85 } else { 15 })
                    {
                        let is_huge = self.choices.chance(2);
                        let huge = fitting.attrs.first().filter(|_| is_huge).and_then(|attr| {
                            Some(Attr::int(4000, attr.as_int().and(attr.ty()).filter(|ty| !ty.is_bool())?))
                        });
                        state.set_field_attr(index, huge.or_else(|| self.choices.pick(&fitting.attrs)));
                    }
                }
                FieldKind::Region(_) | FieldKind::Successor => {}
            }
        }
        Some(state)
    }
}
