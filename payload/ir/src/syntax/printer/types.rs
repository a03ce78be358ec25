//! Types.

use super::Printer;
use super::aliases::Aliased;
use crate::types::Signedness;
use crate::{Type, TypeKind};

impl Printer {
    pub fn ty(&mut self, ty: Type) {
        match ty.kind() {
            TypeKind::Index | TypeKind::Int { .. } | TypeKind::Float(_) => self.type_in_full(ty),
            _ if self.aliases.is_some() && is_plain_shaped(ty) => self.remembered_type(ty),
            _ if self.alias(Aliased::Type(ty)) => {}
            _ => crate::recurse(|| self.type_in_full(ty)),
        }
    }

    fn remembered_type(&mut self, ty: Type) {
        let start = self.buffer().len();
        match self.known_types.get(&ty) {
            Some(text) => self.out.push_str(text),
            None => {
                self.type_in_full(ty);
                self.known_types.insert(ty, self.out[start..].into());
            }
        }
    }

    pub fn types(&mut self, types: impl IntoIterator<Item = Type>) {
        self.list(types, Printer::ty);
    }

    /// Writes what follows an arrow: one type, or a list in parentheses.
    pub fn result_types(&mut self, types: impl IntoIterator<Item = Type>) {
        let mut types = types.into_iter();
        match (types.next(), types.next()) {
            (Some(only), None) if only.as_function().is_none() => self.ty(only),
            (first, second) => self.list_in("(", first.into_iter().chain(second).chain(types), ")", Printer::ty),
        }
    }

    /// Writes ` -> types`, unless there are none.
    pub fn optional_arrow_types(&mut self, types: impl IntoIterator<Item = Type>) {
        let mut types = types.into_iter().peekable();
        if types.peek().is_some() {
            self.text(" -> ");
            self.result_types(types);
        }
    }

    /// Writes `(inputs) -> results`.
    pub fn signature(&mut self, inputs: impl IntoIterator<Item = Type>, results: impl IntoIterator<Item = Type>) {
        self.list_in("(", inputs, ") -> ", Printer::ty);
        self.result_types(results);
    }

    pub(super) fn type_in_full(&mut self, ty: Type) {
        match ty.kind() {
            TypeKind::Index => self.text("index"),
            TypeKind::None => self.text("none"),
            TypeKind::Int { width, signedness } => {
                self.text(match signedness {
                    Signedness::Signless => "i",
                    Signedness::Signed => "si",
                    Signedness::Unsigned => "ui",
                });
                self.int(*width);
            }
            TypeKind::Float(kind) => self.text(kind.name()),
            TypeKind::Complex(part) => self.list_in("complex<", [*part], ">", Printer::ty),
            TypeKind::Tuple(members) => self.list_in("tuple<", members.iter().copied(), ">", Printer::ty),
            TypeKind::Function { inputs, results } => self.signature(inputs.iter().copied(), results.iter().copied()),
            TypeKind::Tensor { .. } | TypeKind::UnrankedTensor { .. } => self.shaped("tensor<", ty),
            TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. } => self.shaped("memref<", ty),
            TypeKind::Vector { .. } => self.shaped("vector<", ty),
            TypeKind::Dialect { def, params } => self.dialect_symbol("!", def, params),
            TypeKind::Opaque(text) => self.display(format_args!("!{text}")),
        }
    }

    fn shaped(&mut self, open: &str, ty: Type) {
        self.text(open);
        if ty.is_unranked() {
            self.text("*x");
        }
        for (dim, &size) in ty.shape().iter().enumerate() {
            let scalable = ty.scalable_dims().get(dim) == Some(&true);
            self.text(if scalable { "[" } else { "" });
            self.size(size);
            self.text(if scalable { "]x" } else { "x" });
        }
        self.ty(ty.element());
        if let Some(encoding) = ty.encoding() {
            self.text(", ");
            self.attr(encoding);
        }
        for attr in [ty.layout(), ty.memory_space()].into_iter().flatten() {
            self.text(", ");
            self.attr_without_default_type(attr);
        }
        self.text(">");
    }
}

/// Whether `ty` is a shaped type whose text can hold no alias.
fn is_plain_shaped(ty: Type) -> bool {
    ty.is_shaped()
        && ty.element().is_scalar()
        && ty.encoding().or(ty.memory_space()).is_none()
        && ty.layout().is_none_or(|layout| layout.as_map().is_none())
}
