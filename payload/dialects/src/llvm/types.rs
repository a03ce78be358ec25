//! Makes and takes apart the few `llvm` types that the declared ops look into. They are kept as text.

use handhold_ir::syntax::parse_type;
use handhold_ir::{Registry, Type, TypeKind};

fn named(text: &str) -> Type {
    Type::new(TypeKind::Opaque(format!("llvm.{text}").into()))
}

fn text_of(ty: Type) -> Option<&'static str> {
    let TypeKind::Opaque(text) = ty.kind() else { return None };
    text.strip_prefix("llvm.")
}

/// Inside another `llvm` type, one goes without its prefix.
fn nested(types: &[Type]) -> String {
    Vec::from_iter(types.iter().map(|&ty| text_of(ty).map_or_else(|| ty.to_string(), String::from))).join(", ")
}

fn read_nested(registry: &Registry, text: &str) -> Option<Type> {
    let text = text.trim();
    let keyword = text.split('<').next()?;
    let is_own =
        ["ptr", "struct", "array", "func", "void", "token", "metadata", "label", "target", "ppc_fp128", "x86_amx"];
    if is_own.contains(&keyword) { Some(named(text)) } else { parse_type(registry, text).ok() }
}

/// The parts of `text` between the `separator`s that are outside all brackets and quotes.
fn split_outside(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_quoted) = (0isize, false);
    text.split(move |letter| {
        let is_cut = letter == separator && depth == 0 && !is_quoted;
        match letter {
            '"' => is_quoted = !is_quoted,
            '<' | '(' if !is_quoted && !is_cut => depth += 1,
            '>' | ')' if !is_quoted => depth -= 1,
            _ => {}
        }
        is_cut
    })
}

pub fn pointer() -> Type {
    named("ptr")
}

pub fn is_pointer(ty: Type) -> bool {
    text_of(ty).is_some_and(|text| text == "ptr" || text.starts_with("ptr<"))
}

pub fn is_llvm(ty: Type) -> bool {
    text_of(ty).is_some()
}

pub fn structure(members: &[Type]) -> Type {
    named(&format!("struct<({})>", nested(members)))
}

pub fn array(length: usize, element: Type) -> Type {
    named(&format!("array<{length} x {}>", nested(&[element])))
}

pub fn function(inputs: &[Type], result: Option<Type>) -> Type {
    named(&format!("func<{} ({})>", nested(&[result.unwrap_or_else(|| named("void"))]), nested(inputs)))
}

/// The texts of the result and of the inputs of a function type that is not variadic.
pub(super) fn function_parts(ty: Type) -> Option<(&'static str, &'static str)> {
    let body = text_of(ty)?.strip_prefix("func<")?.strip_suffix(")>")?;
    let result = split_outside(body, '(').next()?;
    Some((result, body.get(result.len() + 1..).filter(|inputs| !inputs.ends_with("..."))?))
}

/// The inputs and the result of a function type.
pub(crate) fn signature(registry: &Registry, ty: Type) -> Option<(Vec<Type>, Option<Type>)> {
    let (result, inputs) = function_parts(ty)?;
    let inputs = split_outside(inputs, ',').filter(|input| !input.trim().is_empty());
    let result = Some(read_nested(registry, result)?).filter(|&ty| text_of(ty) != Some("void"));
    Some((inputs.map(|input| read_nested(registry, input)).collect::<Option<_>>()?, result))
}

/// The type at `position` in nested structures and arrays.
pub(crate) fn member(registry: &Registry, container: Type, position: &[i64]) -> Option<Type> {
    position.iter().try_fold(container, |ty, &index| {
        let (text, index) = (text_of(ty)?, usize::try_from(index).ok()?);
        if let Some(body) = text.strip_prefix("array<") {
            let (length, element) = body.strip_suffix('>')?.split_once('x')?;
            return read_nested(registry, element)
                .filter(|_| length.trim().parse().is_ok_and(|end: usize| index < end));
        }
        let members = split_outside(text.strip_prefix("struct<")?.strip_suffix(")>")?, '(').nth(1)?;
        read_nested(registry, split_outside(members, ',').nth(index)?)
    })
}

/// Whether two types are the same but for the spaces in their text.
pub(super) fn are_alike(first: Type, second: Type) -> bool {
    let letters = |ty| text_of(ty).map(|text| text.replace(' ', ""));
    first == second || is_llvm(first) && letters(first) == letters(second)
}
