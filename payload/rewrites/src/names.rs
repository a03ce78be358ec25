//! Names for new symbols.

use handhold_ir::{Ir, Name, OpId};

/// `base`, or else one of `base_0`, `base_1`, … that is free: the first, unless there are gaps between the taken ones.
/// It bisects, so that making many names of one base does not take quadratic time.
pub(crate) fn free_name(base: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let name = |place: usize| place.checked_sub(1).map_or_else(|| base.to_owned(), |number| format!("{base}_{number}"));
    let (mut taken, mut free) = (0, 0);
    while is_taken(&name(free)) {
        (taken, free) = (free, (2 * free).max(1));
    }
    while free - taken > 1 {
        let middle = taken.midpoint(free);
        if is_taken(&name(middle)) { taken = middle } else { free = middle }
    }
    name(free)
}

/// A [`free_name`] in the symbol table `table`.
pub(crate) fn free_symbol(ir: &Ir, table: OpId, base: &str) -> String {
    free_name(base, |name| ir.symbol_in(table, Name::new(name)).is_some())
}

#[cfg(test)]
mod tests {
    use super::free_name;

    #[test]
    fn names_are_numbered_in_order() {
        let mut names: Vec<String> = Vec::new();
        for _ in 0..20 {
            names.push(free_name("x", |name| names.iter().any(|taken| taken == name)));
        }
        let numbered = (0..19).map(|number| format!("x_{number}"));
        assert_eq!(names, Vec::from_iter(["x".to_owned()].into_iter().chain(numbered)));
    }
}
