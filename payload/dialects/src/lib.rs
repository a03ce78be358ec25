//! The payload dialects, one folder each: op definitions, verifiers and folders.

pub mod common;
