//! Attributes and locations.

use super::Printer;
use super::aliases::Aliased;
use crate::attributes::ParametricDef;
use crate::types::FloatKind;
use crate::{Attr, AttrKind, Loc, LocKind, Name, Type};

impl Printer {
    pub fn attr(&mut self, attr: Attr) {
        self.attr_without_type(attr);
        if let Some(ty) = attr.ty().filter(|&ty| ty != Type::none() && attr.as_bool().is_none()) {
            self.text(" : ");
            self.ty(ty);
        }
    }

    /// Leaves out the type of a number that would be read back with it anyway.
    pub(crate) fn attr_without_default_type(&mut self, attr: Attr) {
        let implied = match attr.kind() {
            AttrKind::Int { ty, .. } => *ty == Type::i64(),
            AttrKind::Float { bits, ty } => *ty == Type::f64() && FloatKind::F64.decimal(*bits).is_some(),
            _ => false,
        };
        if implied { self.attr_without_type(attr) } else { self.attr(attr) }
    }

    pub fn attr_without_type(&mut self, attr: Attr) {
        match attr.kind() {
            AttrKind::Int { .. } | AttrKind::Float { .. } | AttrKind::String { .. } => self.attr_in_full(attr),
            _ if self.alias(attr.as_loc().map_or(Aliased::Attr(attr), Aliased::Loc)) => {}
            _ => crate::recurse(|| self.attr_in_full(attr)),
        }
    }

    /// Writes `{name = value, flag}`.
    pub fn dict(&mut self, entries: impl IntoIterator<Item = (Name, Attr)>) {
        self.list_in("{", entries, "}", |printer, (name, value)| {
            printer.keyword_or_string(&name);
            if !value.is_unit() {
                printer.text(" = ");
                printer.attr(value);
            }
        });
    }

    /// Writes `prefix` and a dictionary, unless it is empty.
    pub fn optional_dict(&mut self, prefix: &str, entries: impl IntoIterator<Item = (Name, Attr)>) {
        let mut entries = entries.into_iter().peekable();
        if entries.peek().is_some() {
            self.text(prefix);
            self.dict(entries);
        }
    }

    pub(super) fn integer(&mut self, value: i64, ty: Type) {
        match ty {
            _ if ty.is_bool() => self.display(value != 0),
            _ if ty.is_unsigned() => self.int(value as u64),
            _ => self.int(value),
        }
    }

    pub(super) fn float(&mut self, bits: u128, ty: Type) {
        let convert = || ty.float_kind().and_then(|kind| kind.decimal(bits)).unwrap_or_else(|| format!("0x{bits:X}"));
        self.buffer();
        self.out.push_str(self.known_floats.entry((bits, ty)).or_insert_with(convert));
    }

    /// Writes `#dialect.name<…>`, or `#dialect<name …>` if the parameters are not in angle brackets.
    pub(super) fn dialect_symbol(&mut self, sigil: &str, def: &ParametricDef, params: &[Attr]) {
        self.text(sigil);
        let start = self.out.len();
        self.text(def.name);
        let name_end = self.out.len();
        (def.print)(params, self);
        if self.out.as_bytes().get(name_end).is_some_and(|&first| first != b'<') {
            let dot = start + def.name.find('.').unwrap_or(0);
            self.out.replace_range(dot..=dot, "<");
            self.text(">");
        }
    }

    fn dense_array<T: Copy>(&mut self, element: Type, values: &[T], write: fn(&mut Printer, T, Type)) {
        self.text("array<");
        self.ty(element);
        let open = if values.is_empty() { "" } else { ": " };
        self.list_in(open, values, ">", |printer, &value| write(printer, value, element));
    }

    /// Writes an attribute, without its type and never as an alias.
    pub(super) fn attr_in_full(&mut self, attr: Attr) {
        match attr.kind() {
            AttrKind::Unit => self.text("unit"),
            AttrKind::Int { value, ty } => self.integer(*value, *ty),
            AttrKind::BigInt { value, .. } => self.display(value),
            AttrKind::Float { bits, ty } => self.float(*bits, *ty),
            AttrKind::String { bytes, .. } => self.string(bytes),
            AttrKind::Type(ty) => self.ty(*ty),
            AttrKind::Array(items) => self.list_in("[", items.iter().copied(), "]", Printer::attr_without_default_type),
            AttrKind::Dict(dict) => self.dict(dict.entries().iter().copied()),
            AttrKind::SymbolRef(path) => {
                for (index, name) in path.iter().enumerate() {
                    self.text(if index > 0 { "::" } else { "" });
                    self.symbol_name(name);
                }
            }
            AttrKind::IntArray { element, values } => self.dense_array(*element, values, Printer::integer),
            AttrKind::FloatArray { element, bits } => self.dense_array(*element, bits, Printer::float),
            AttrKind::Dense(_) | AttrKind::DenseStrings { .. } => {
                self.list_in("dense<", [attr], ">", |printer, attr| printer.elements(attr, true));
            }
            AttrKind::Sparse { indices, values, .. } => {
                let count = if indices.as_dense().is_some_and(|dense| dense.is_empty()) { 0 } else { 2 };
                let parts = [(*indices, false), (*values, true)].into_iter().take(count);
                self.list_in("sparse<", parts, ">", |printer, (part, allow_hex)| printer.elements(part, allow_hex));
            }
            AttrKind::Resource { resource, .. } => {
                self.resources.insert(*resource);
                self.list_in("dense_resource<", [resource.key().as_str()], ">", Printer::keyword_or_string);
            }
            AttrKind::Strided { strides, offset } => {
                self.list_in("strided<[", strides.iter().copied(), "]", Printer::size);
                if *offset != 0 {
                    self.text(", offset: ");
                    self.size(*offset);
                }
                self.text(">");
            }
            AttrKind::Map(map) => self.display(format_args!("affine_map<{map}>")),
            AttrKind::Set(set) => self.display(format_args!("affine_set<{set}>")),
            AttrKind::Loc(loc) => self.list_in("loc(", [*loc], ")", Printer::location_in_full),
            AttrKind::Distinct { id, inner } => {
                let number = self.distinct.insert_full(*id).0;
                self.display(format_args!("distinct[{number}]"));
                self.list_in("<", Some(*inner).filter(|inner| !inner.is_unit()), ">", Printer::attr);
            }
            AttrKind::Dialect { def, params } => self.dialect_symbol("#", def, params),
            AttrKind::Opaque { text, .. } => self.display(format_args!("#{text}")),
        }
    }

    /// Writes what stands inside `loc(…)`.
    pub fn location(&mut self, loc: Loc) {
        if !self.alias(Aliased::Loc(loc)) {
            crate::recurse(|| self.location_in_full(loc));
        }
    }

    /// Writes the location of a block argument, which gets an alias and yet is written out.
    pub(super) fn location_in_place(&mut self, loc: Loc) {
        let length = self.buffer().len();
        self.location(loc);
        self.take_back(length);
        self.location_in_full(loc);
    }

    pub(super) fn location_in_full(&mut self, loc: Loc) {
        match loc.kind() {
            LocKind::Unknown => self.text("unknown"),
            LocKind::File { file, end } => {
                let (_, line, column) = loc.position().unwrap_or((*file, 0, 0));
                self.string(file.as_str());
                self.display(format_args!(":{line}:{column}"));
                match *end {
                    Some((end_line, column)) if end_line == line => self.display(format_args!(" to :{column}")),
                    Some((line, column)) => self.display(format_args!(" to {line}:{column}")),
                    None => {}
                }
            }
            LocKind::Named { name, child } => {
                self.string(name.as_str());
                if *child != Loc::UNKNOWN {
                    self.list_in("(", [*child], ")", Printer::location);
                }
            }
            LocKind::CallSite { callee, caller } => {
                self.list_in("callsite(", [*callee], " at ", Printer::location);
                self.list_in("", [*caller], ")", Printer::location);
            }
            LocKind::Fused { parts, metadata } => {
                self.text("fused");
                if metadata.is_some() {
                    self.list_in("<", *metadata, ">", Printer::attr);
                }
                self.list_in("[", parts.iter().copied(), "]", Printer::location);
            }
        }
    }
}
