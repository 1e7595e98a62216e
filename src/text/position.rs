use ropey::{Rope, RopeSlice};

use super::Span;

/// The unit that columns count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
    /// As a person counts them: unlike in UTF-32, a byte order mark is not one.
    Characters,
}

/// A line and a column, both from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// Converts between offsets and positions. Copies share their text.
#[derive(Clone)]
pub struct LineIndex(Rope);

impl LineIndex {
    pub fn new<'a>(pieces: impl Iterator<Item = &'a str>) -> Self {
        Self(pieces.collect())
    }

    pub fn edited(&self, span: Span, text: &str) -> Self {
        let mut rope = self.0.clone();
        let start = rope.byte_to_char(span.start as usize);
        rope.remove(start..rope.byte_to_char(span.end as usize));
        rope.insert(start, text);
        Self(rope)
    }

    pub fn position(&self, offset: u32, encoding: Encoding) -> Position {
        let rope = &self.0;
        let character = rope.byte_to_char((offset as usize).min(rope.len_bytes()));
        let line = rope.char_to_line(character);
        let first = rope.line_to_char(line);
        let column = match encoding {
            Encoding::Utf8 => rope.char_to_byte(character) - rope.char_to_byte(first),
            Encoding::Utf16 => rope.char_to_utf16_cu(character) - rope.char_to_utf16_cu(first),
            Encoding::Utf32 => character - first,
            Encoding::Characters => (character - first).saturating_sub(self.byte_order_marks(line)),
        };
        Position { line: line as u32, column: column as u32 }
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, position: Position, encoding: Encoding) -> u32 {
        let (number, column) = (position.line as usize, position.column as usize);
        let Some(line) = self.content(number) else { return self.0.len_bytes() as u32 };
        let character = match encoding {
            Encoding::Utf8 => line.byte_to_char(column.min(line.len_bytes())),
            Encoding::Utf16 => line.utf16_cu_to_char(column.min(line.len_utf16_cu())),
            Encoding::Utf32 => column.min(line.len_chars()),
            Encoding::Characters => column.saturating_add(self.byte_order_marks(number)).min(line.len_chars()),
        };
        (self.0.line_to_byte(number) + line.char_to_byte(character)) as u32
    }

    fn content(&self, number: usize) -> Option<RopeSlice<'_>> {
        let line = self.0.get_line(number)?;
        let length = line.len_chars();
        let breaks = line.chars_at(length).reversed().take_while(|c| matches!(c, '\n' | '\r')).count();
        Some(line.slice(..length - breaks))
    }

    fn byte_order_marks(&self, line: usize) -> usize {
        usize::from(line == 0 && self.0.get_char(0) == Some('\u{feff}'))
    }
}
