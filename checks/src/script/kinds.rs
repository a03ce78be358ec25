//! The kinds of op that a handle can hold.

use std::rc::Rc;

use handhold_dialects::{affine, linalg, tensor};
use handhold_ir::{FieldKind, Op, OpDef, Registry, Traits};

#[derive(Clone, PartialEq, Default, Debug)]
pub(super) enum Kinds {
    #[default]
    Any,
    /// Ops over tensors, buffers or vectors, such as `linalg`'s, whose bodies hold only scalar arithmetic.
    Compute,
    /// The payload's root, which nothing is around.
    Root,
    Named(Rc<[&'static OpDef]>),
}

fn is_compute(def: &OpDef) -> bool {
    ["linalg", "tensor", "memref", "vector", "bufferization"].contains(&def.dialect())
}

fn has_regions(def: &OpDef) -> bool {
    !def.is_registered() || def.fields.iter().any(|field| matches!(field.kind, FieldKind::Region(_)))
}

/// Whether its regions, if it has any, compute one element.
fn has_scalar_body(def: &OpDef) -> bool {
    ["linalg", "tensor"].contains(&def.dialect())
}

fn is_scalar(def: &OpDef) -> bool {
    !def.is_registered()
        || ["arith", "math", "complex", "index"].contains(&def.dialect())
        || [
            linalg::Yield::def(),
            linalg::LoopIndex::def(),
            tensor::Yield::def(),
            tensor::Extract::def(),
            affine::Apply::def(),
        ]
        .contains(&def)
}

fn can_hold(outer: &OpDef, inner: &OpDef) -> bool {
    match () {
        () if inner.traits.contains(Traits::SYMBOL) => outer.traits.contains(Traits::SYMBOL_TABLE),
        () if has_scalar_body(outer) => has_regions(outer) && is_scalar(inner),
        () => has_regions(outer),
    }
}

impl Kinds {
    pub(super) fn of(defs: impl IntoIterator<Item = &'static OpDef>) -> Kinds {
        Kinds::Named(defs.into_iter().collect())
    }

    pub(super) fn named<'a>(registry: &Registry, names: impl IntoIterator<Item = &'a str>) -> Kinds {
        Kinds::of(names.into_iter().map(|name| registry.op_or_unregistered(name)))
    }

    fn any(&self, test: impl Fn(&OpDef) -> bool) -> bool {
        if let Kinds::Named(defs) = self { defs.iter().any(|def| test(def)) } else { true }
    }

    /// Whether the kinds are known, and all pass.
    pub(super) fn all(&self, test: impl Fn(&OpDef) -> bool) -> bool {
        !self.any(|def| !test(def))
    }

    pub(super) fn are_isolated(&self) -> bool {
        *self == Kinds::Root || self.all(|def| def.traits.contains(Traits::ISOLATED))
    }

    pub(super) fn are_among(&self, other: &Kinds) -> bool {
        matches!(other, Kinds::Named(defs) if self.all(|def| defs.contains(&def)))
    }

    /// Whether one op can be of both.
    pub(super) fn meet(&self, other: &Kinds) -> bool {
        match (self, other) {
            (Kinds::Any, _) | (_, Kinds::Any) => true,
            (Kinds::Named(defs), Kinds::Named(_)) => other.any(|def| defs.contains(&def)),
            (Kinds::Compute, named @ Kinds::Named(_)) | (named @ Kinds::Named(_), Kinds::Compute) => {
                named.any(|def| is_compute(def) || !def.is_registered())
            }
            (Kinds::Root, named @ Kinds::Named(_)) | (named @ Kinds::Named(_), Kinds::Root) => {
                named.any(|def| def.traits.contains(Traits::SYMBOL_TABLE))
            }
            _ => self == other,
        }
    }

    /// Whether an op of these kinds can have one of `inner` nested in it. A handle of unknown kinds is not taken to
    /// reach into the scalar body of a structured op.
    pub(super) fn can_hold(&self, inner: &Kinds) -> bool {
        match (self, inner) {
            (_, Kinds::Root) | (Kinds::Compute, Kinds::Compute | Kinds::Any) => false,
            (Kinds::Root, _) => true,
            (Kinds::Compute, _) => inner.any(is_scalar),
            (Kinds::Any, _) => true,
            (Kinds::Named(_), Kinds::Compute | Kinds::Any) => {
                self.any(|outer| has_regions(outer) && !has_scalar_body(outer))
            }
            (Kinds::Named(_), _) => self.any(|outer| has_regions(outer) && inner.any(|inner| can_hold(outer, inner))),
        }
    }

    pub(super) fn union(&self, other: &Kinds) -> Kinds {
        match (self, other) {
            _ if self == other || other.are_among(self) => self.clone(),
            (Kinds::Named(ours), Kinds::Named(theirs)) => Kinds::of(ours.iter().chain(&**theirs).copied()),
            _ if [self, other].iter().all(|kinds| **kinds == Kinds::Compute || kinds.all(is_compute)) => Kinds::Compute,
            _ => Kinds::Any,
        }
    }
}

impl std::fmt::Display for Kinds {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Kinds::Any => out.write_str("op"),
            Kinds::Compute => out.write_str("structured op"),
            Kinds::Root => out.write_str("root"),
            Kinds::Named(defs) => {
                out.write_str(&defs.iter().map(|def| format!("`{}`", def.name)).collect::<Vec<_>>().join(" or "))
            }
        }
    }
}
