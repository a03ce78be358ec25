//! Decisions drawn from the fuzzer's bytes. When those run out, each takes its first and simplest option.

use arbitrary::Unstructured;

pub(crate) struct Choices<'a>(pub(crate) Unstructured<'a>);

impl Choices<'_> {
    pub(crate) fn below(&mut self, count: usize) -> usize {
        self.0.choose_index(count).unwrap_or(0)
    }

    pub(crate) fn chance(&mut self, percent: usize) -> bool {
        self.below(100) >= 100 - percent
    }

    pub(crate) fn pick<T: Copy>(&mut self, options: &[T]) -> Option<T> {
        options.get(self.below(options.len())).copied()
    }

    pub(crate) fn one_of<T: Copy, const N: usize>(&mut self, options: [T; N]) -> T {
        options[self.below(N)]
    }
}
