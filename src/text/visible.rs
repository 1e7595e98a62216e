//! Spelling out the characters that would steer a terminal or reorder the text around them.

use std::borrow::Cow;

/// Control characters other than the tab, line separators, and the marks and overrides of writing direction.
pub fn steers(character: char) -> bool {
    let is_directional =
        matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    is_directional || (character.is_control() && character != '\t')
}

/// `text` with each character that [`steers`] written as an escape, such as `\n` or `\u{202e}`.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if steers(character) { escaped.extend(character.escape_default()) } else { escaped.push(character) }
    }
    escaped.into()
}
