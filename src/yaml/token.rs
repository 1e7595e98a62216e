//! The word under a cursor, judged from its line alone.

use std::ops::Range;

use super::Style;
use super::parse::cursor::is_space;
use crate::text::lines;

/// What comes before a word on its line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lead {
    Indent,
    Dash,
    Colon,
    /// An opening bracket or a comma.
    Punctuation,
}

pub(super) struct Token {
    /// With its quotes. Empty where nothing is typed yet.
    pub span: Range<usize>,
    pub lead: Lead,
    pub quotes: Style,
    pub has_colon: bool,
    /// The innermost open bracket.
    pub bracket: Option<u8>,
    /// Whether that bracket is on this line.
    pub opens_bracket: bool,
}

impl Token {
    /// `outer` is the bracket that is open where the line starts.
    pub fn at(source: &str, cursor: usize, outer: Option<u8>) -> Option<Self> {
        let line = lines::around(source, cursor);
        let text = &source[..line.end];
        let byte = |at: usize| text.as_bytes().get(at).copied().unwrap_or(0);
        // No word can start right after another.
        let (mut at, mut lead, mut open) = (line.start, Some(Lead::Indent), Vec::new());
        if text[at..].starts_with("---") {
            return None;
        }
        loop {
            while at < cursor && is_space(byte(at)) {
                at += 1;
            }
            let bracket = open.last().copied().or(outer);
            let is_end = |at: usize| is_space(byte(at)) || (bracket.is_some() && b",[]{}".contains(&byte(at)));
            let (end, quotes) = match byte(at) {
                quote @ (b'"' | b'\'') => {
                    let style = if quote == b'"' { Style::DoubleQuoted } else { Style::SingleQuoted };
                    let unclosed = || (cursor.max(at + 1)..line.end).find(|at| is_end(*at)).unwrap_or(line.end);
                    (closing_quote(text, at).unwrap_or_else(unclosed), style)
                }
                b'#' | b'|' | b'>' | b'*' | b'&' | b'!' | b'{' | b'[' | b'}' | b']' | b',' | b':' => (at, Style::Plain),
                b'-' if is_space(byte(at + 1)) => (at, Style::Plain),
                _ if is_space(byte(at)) => (at, Style::Plain),
                _ => {
                    let stops = |at: &usize| match byte(*at) {
                        b':' => is_end(at + 1),
                        b'#' => is_space(byte(at - 1)),
                        other => !is_space(other) && is_end(*at),
                    };
                    let end = (at..line.end).find(stops).unwrap_or(line.end);
                    (at + text[at..end].trim_end_matches([' ', '\t']).len(), Style::Plain)
                }
            };
            if at == cursor || (at < end && cursor <= end) {
                if at == end && b"|>*&!{[-".contains(&byte(at)) {
                    return None;
                }
                let has_colon = text[end..].trim_start().starts_with(':');
                let opens_bracket = !open.is_empty();
                return Some(Self { span: at..end, lead: lead?, quotes, has_colon, bracket, opens_bracket });
            }
            (at, lead) = match byte(at) {
                _ if at < end => (end, None),
                b'#' | b'|' | b'>' => return None,
                b'{' if byte(at + 1) == b'{' => (at + text[at..].find("}}")? + 2, None),
                b'*' => ((at..).find(|at| is_end(*at))?, None),
                b'&' | b'!' => ((at..).find(|at| is_end(*at)).filter(|end| *end < cursor)?, lead),
                b'-' => (Some(at + 1).filter(|end| *end < cursor)?, Some(Lead::Dash)),
                b':' => (at + 1, Some(Lead::Colon)),
                b',' => (at + 1, Some(Lead::Punctuation)),
                opener @ (b'{' | b'[') => {
                    open.push(opener);
                    (at + 1, Some(Lead::Punctuation))
                }
                _ => {
                    open.pop();
                    (at + 1, None)
                }
            };
            if at > cursor {
                return None;
            }
        }
    }
}

/// Where the scalar whose quote is at `start` ends, if it does on this line.
fn closing_quote(text: &str, start: usize) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), start + 1);
    loop {
        match (bytes[start], *bytes.get(at)?, bytes.get(at + 1)) {
            (b'"', b'\\', _) | (b'\'', b'\'', Some(b'\'')) => at += 2,
            (quote, byte, _) if quote == byte => return Some(at + 1),
            _ => at += 1,
        }
    }
}
