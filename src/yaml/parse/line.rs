//! The layout of one line, judged alone, for when the parser cannot say.

use super::cursor::is_space;

/// Offsets are within the line.
pub struct Line<'a> {
    pub text: &'a str,
    /// The length of the leading spaces and tabs.
    pub indent: usize,
    /// Where the key or value starts, after any dashes.
    pub body: usize,
    /// The colon after the key.
    pub colon: Option<usize>,
    /// The end, without a comment or trailing white space.
    pub end: usize,
    /// What would close the quotes and brackets left open, innermost first.
    pub closers: String,
}

impl<'a> Line<'a> {
    pub fn read(text: &'a str, in_flow: bool) -> Self {
        let byte = |at: usize| text.as_bytes().get(at).copied().unwrap_or(0);
        let past_space = |at: usize| text.len() - text[at..].trim_start_matches([' ', '\t']).len();
        let indent = past_space(0);
        let mut body = indent;
        while !in_flow && byte(body) == b'-' && is_space(byte(body + 1)) {
            body = past_space(body + 1);
        }
        let (mut colon, mut open, mut in_plain) = (None, Vec::new(), false);
        let mut at = body;
        while at < text.len() {
            let flow = in_flow || !open.is_empty();
            match (open.last().copied(), byte(at)) {
                (Some(b'"'), b'\\') => at += 1,
                (Some(closer), found) if found == closer => (_, in_plain) = (open.pop(), false),
                (Some(b'"' | b'\''), _) | (_, b' ' | b'\t') => {}
                (_, b'#') if at == 0 || is_space(byte(at - 1)) => break,
                (_, quote @ (b'"' | b'\'')) if !in_plain => open.push(quote),
                (_, b'[') if flow || !in_plain => (_, in_plain) = (open.push(b']'), false),
                (_, b'{') if flow || !in_plain => (_, in_plain) = (open.push(b'}'), false),
                (_, b',') if flow => in_plain = false,
                (_, b':') if is_space(byte(at + 1)) || (flow && !in_plain) => {
                    colon = colon.or(open.is_empty().then_some(at));
                    in_plain = false;
                }
                _ => in_plain = true,
            }
            at += 1;
        }
        let end = text[..at.min(text.len())].trim_end_matches([' ', '\t']).len().max(indent);
        let closers = open.into_iter().rev().map(char::from).collect();
        Self { text, indent, body: body.min(end), colon, end, closers }
    }

    /// Holds nothing but white space or a comment.
    pub fn is_blank(&self) -> bool {
        self.end == self.indent
    }

    pub fn is_item(&self) -> bool {
        self.body > self.indent
    }

    /// What follows the key, or the whole body if there is none.
    pub fn value(&self) -> &'a str {
        self.text[self.colon.map_or(self.body, |colon| colon + 1)..self.end].trim_start_matches([' ', '\t'])
    }
}
