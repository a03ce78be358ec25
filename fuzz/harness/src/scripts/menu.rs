//! What scripts are made from: the registry's transform ops, and the types and attributes that fit each of their
//! fields.

use handhold::interp::ops::conversion::{ConversionPatterns, ConvertedTypes};
use handhold::interp::types::OP_TYPE;
use handhold::interp::{Access, Patterns, Step};
use handhold::ir::syntax::{parse_attribute, parse_type};
use handhold::ir::{Attr, Field, FieldKind, OpDef, Registry, Type};
use handhold::rewrites::passes::Pass;
use rustc_hash::FxHashMap;

/// The steps that schedules are mostly made of.
const COMMON: &[&str] = &[
    "transform.structured.tile_using_for",
    "transform.structured.tile_using_forall",
    "transform.structured.generalize",
    "transform.loop.unroll",
    "transform.apply_patterns",
    "transform.annotate",
    "transform.apply_cse",
    "transform.apply_dce",
    "transform.apply_patterns",
    "transform.structured.tile_using_for",
    "transform.loop.unroll",
    "transform.merge_handles",
    "transform.get_parent_op",
    "transform.get_operand",
    "transform.structured.generalize",
    "transform.annotate",
    "transform.annotate",
    "transform.structured.vectorize",
    "transform.structured.vectorize_children_and_apply_patterns",
    "transform.apply_registered_pass",
    "transform.apply_patterns",
];

/// These change nothing and end nearly every run, or they break the payload on purpose.
const LEFT_OUT: &[&str] = &[
    "transform.test_",
    "transform.fault.",
    "transform.print",
    "transform.pdl_match",
    "transform.tune.",
    "transform.scf.take_assumed",
];

const ATTRIBUTES: &[&str] = &[
    "array<i64: 2>",
    "array<i64: 2, 2>",
    "array<i64: 0, 3>",
    "array<i64: 1, 0>",
    "array<i64: 0>",
    "array<i64: 4, 1>",
    "array<i64: 0, 0, 2>",
    "array<i64: 2, 2, 2>",
    "array<i64: 2, 0, 1>",
    "array<i64: 0, 1>",
    "array<i64: 1>",
    "array<i64: 8, 8>",
    "array<i64: -1>",
    "array<i64>",
    "0",
    "1",
    "2",
    "2",
    "3",
    "-1",
    "0 : i32",
    "1 : i32",
    "2 : i32",
    "1 : index",
    "true",
    "false",
    "unit",
    "[0, 1]",
    "[1, 0]",
    "[0, 1, 2]",
    "[2, 2]",
    "[0.0 : f32, 0.0 : f32, 0.0 : f32]",
    "array<i1: false>",
    "array<i1: false, false>",
    "array<i1: false, false, false>",
    "f32",
    "{}",
    "\"tag\"",
    "\"canonicalize\"",
    "\"cse\"",
    "\"arith\"",
    "@scalars",
    "array<i32: 1, 0>",
    "array<i32: 0>",
    "[\"llvm\"]",
    "[\"arith.mulf\", \"arith.addf\"]",
    "\"scf.for\"",
    "\"func.func\"",
    "[\"linalg.generic\"]",
    "[\"arith.addi\", \"scf.for\"]",
];

pub(super) const PAYLOAD_OPS: [&str; 16] = [
    "func.func",
    "scf.for",
    "linalg.generic",
    "linalg.matmul",
    "linalg.fill",
    "scf.forall",
    "arith.addi",
    "arith.addf",
    "arith.muli",
    "memref.load",
    "tensor.empty",
    "tensor.pad",
    "linalg.pack",
    "linalg.unpack",
    "affine.for",
    "tensor.extract_slice",
];

const UNTYPED_HANDLES: [&str; 5] = [
    "!transform.any_op",
    "!transform.any_value",
    "!transform.param<i64>",
    "!transform.any_param",
    "!transform.affine_map",
];

type Ops = Vec<&'static OpDef>;

/// What one field may be given.
#[derive(Default)]
pub(super) struct Fitting {
    /// The most general type that it takes.
    pub(super) ty: Option<Type>,
    pub(super) attrs: Vec<Attr>,
}

pub(crate) struct Menu {
    pub(super) steps: Ops,
    /// The steps that stand only in `transform.match.structured`.
    pub(super) predicates: Ops,
    pub(super) favourites: Ops,
    pub(super) pattern_sets: Ops,
    pub(super) conversion_patterns: Ops,
    pub(super) type_converters: Ops,
    fitting: FxHashMap<&'static OpDef, Vec<Fitting>>,
}

impl Menu {
    pub(crate) fn new(registry: &Registry) -> Menu {
        let (mut ops, payload): (Ops, Ops) = registry.ops().into_iter().partition(|def| def.dialect() == "transform");
        let typed = payload.iter().map(|def| Type::dialect(&OP_TYPE, [Attr::string(def.name)]));
        let types: Vec<Type> =
            UNTYPED_HANDLES.iter().filter_map(|text| parse_type(registry, text).ok()).chain(typed).collect();
        let attrs: Vec<Attr> = ATTRIBUTES.iter().filter_map(|text| parse_attribute(registry, text).ok()).collect();
        let fit = |field: &Field| match &field.kind {
            FieldKind::Attr { .. } if field.key == "pass_name" => {
                Fitting { ty: None, attrs: registry.provided::<Pass>().map(|pass| Attr::string(pass.name)).collect() }
            }
            FieldKind::Attr { rule, .. } => {
                Fitting { ty: None, attrs: attrs.iter().copied().filter(|&attr| (rule.accepts)(attr)).collect() }
            }
            _ => Fitting {
                ty: field.type_rule().and_then(|rule| types.iter().copied().find(|&ty| (rule.accepts)(ty))),
                attrs: Vec::new(),
            },
        };
        let fitting = ops.iter().map(|&def| (def, def.fields.iter().map(fit).collect())).collect();

        ops.retain(|def| !LEFT_OUT.iter().any(|prefix| def.name.starts_with(prefix)) && !def.name.contains(".test_"));
        let those = |wanted: &dyn Fn(&OpDef) -> bool| ops.iter().copied().filter(|def| wanted(def)).collect::<Ops>();
        let runs_alone = |def: &OpDef| def.interface::<Step>().is_some_and(|step| step.access != Access::Delegates);
        Menu {
            steps: those(&|def| runs_alone(def) && def.parents.is_empty()),
            predicates: those(&|def| runs_alone(def) && !def.parents.is_empty()),
            favourites: COMMON.iter().filter_map(|name| registry.op(name)).collect(),
            pattern_sets: those(&|def| def.interface::<Patterns>().is_some()),
            conversion_patterns: those(&|def| def.interface::<ConversionPatterns>().is_some()),
            type_converters: those(&|def| def.interface::<ConvertedTypes>().is_some()),
            fitting,
        }
    }

    pub(super) fn fitting(&self, def: &'static OpDef, field: usize) -> &Fitting {
        &self.fitting[def][field]
    }

    pub(crate) fn step_names(&self) -> impl Iterator<Item = &'static str> {
        self.steps.iter().chain(&self.predicates).map(|def| def.name)
    }

    pub(crate) fn focus_on(&mut self, names: &[&str], standard: &Registry) {
        let is_focus = |def: &&'static OpDef| {
            names.iter().any(|name| def.name == *name || (name.ends_with('.') && def.name.starts_with(name)))
        };
        for list in [&mut self.steps, &mut self.pattern_sets] {
            list.retain(|def| is_focus(def) || standard.op(def.name).is_some());
        }
        self.favourites.extend(self.steps.iter().copied().filter(is_focus).cycle().take(COMMON.len()));
        self.pattern_sets
            .extend(self.pattern_sets.clone().into_iter().filter(is_focus).cycle().take(self.pattern_sets.len()));
    }
}
