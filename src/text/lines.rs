//! Finding the line around a byte offset. A line ends with LF, CRLF or CR, as in editors.

use std::ops::Range;

use memchr::{memchr2, memrchr2};

pub const BOM: &str = "\u{feff}";

/// Where the line that holds `offset` starts, after the byte order mark if there is one.
pub fn start(text: &str, offset: usize) -> usize {
    match memrchr2(b'\n', b'\r', &text.as_bytes()[..offset]) {
        Some(found) => found + 1,
        None if offset >= BOM.len() && text.starts_with(BOM) => BOM.len(),
        None => 0,
    }
}

/// Where the line that holds `offset` ends, before its line break.
pub fn end(text: &str, offset: usize) -> usize {
    memchr2(b'\n', b'\r', &text.as_bytes()[offset..]).map_or(text.len(), |found| offset + found)
}

/// Where the following line starts, or the end of the text.
pub fn next(text: &str, offset: usize) -> usize {
    let end = end(text, offset);
    if text[end..].starts_with("\r\n") { end + 2 } else { (end + 1).min(text.len()) }
}

pub fn around(text: &str, offset: usize) -> Range<usize> {
    start(text, offset)..end(text, offset)
}

/// The number of bytes before `offset` on its line.
pub fn column(text: &str, offset: usize) -> usize {
    offset - start(text, offset)
}

/// The number of spaces that a line starts with.
pub fn indent(line: &str) -> usize {
    line.bytes().take_while(|&byte| byte == b' ').count()
}

/// The lines from `offset` on, without their line breaks.
pub fn forward(text: &str, mut offset: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        (offset < text.len()).then(|| {
            let line = offset..end(text, offset);
            offset = next(text, line.end);
            line
        })
    })
}

/// The lines above the one that holds `offset`, nearest first.
pub fn backward(text: &str, offset: usize) -> impl Iterator<Item = Range<usize>> {
    let mut below = start(text, offset);
    std::iter::from_fn(move || {
        let above = &text[..below];
        let end = above.strip_suffix("\r\n").or_else(|| above.strip_suffix(['\n', '\r']))?.len();
        below = start(text, end);
        Some(below..end)
    })
}
