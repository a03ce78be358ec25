//! The Transform dialect.
