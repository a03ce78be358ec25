//! The checks on a script. [`Sanitizer`], [`NoEffect`] and [`Validator`] watch a run; [`script`] reads a script without
//! running it. None changes the payload. [`codes`] names their findings, and an extension adds a [`Check`].

pub mod codes;
mod effects;
pub mod evaluate;
mod extension;
mod no_effect;
mod sanitizer;
pub mod script;
pub mod use_after_free;
mod validate;

pub use extension::{Check, Lint, Method};
pub use no_effect::NoEffect;
pub use sanitizer::Sanitizer;
pub use validate::Validator;

/// Adds what the ops of the built-in dialects compute, and the pass `transform-infer-effects`.
pub fn register(builder: &mut handhold_ir::RegistryBuilder) {
    evaluate::register(builder);
    builder.provide(&effects::INFER_EFFECTS);
}
