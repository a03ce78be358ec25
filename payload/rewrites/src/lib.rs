//! Rewrites of a payload, usable without a script.
