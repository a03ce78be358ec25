//! Diagnostics as text.

pub mod human;
pub mod plain;

/// `text` with its control characters spelt out, so that no input can move the cursor or forge a line.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && character != '\t' {
            shown.extend(character.escape_default())
        } else {
            shown.push(character)
        }
    }
    shown
}
