//! The checks on a script: the sanitizer, which watches a run, and the static check, which reads one.

pub mod codes;
pub mod effects;
pub mod evaluate;
mod no_effect;
mod sanitizer;
pub mod script;
pub mod use_after_free;
mod validate;

pub use no_effect::NoEffect;
pub use sanitizer::Sanitizer;
pub use validate::Validator;
