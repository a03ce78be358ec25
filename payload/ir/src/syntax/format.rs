//! Op formats.

/// A compiled format.
pub struct Format;
