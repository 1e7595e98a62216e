//! Walks the text in step with the parser's events, which say what comes next but not where it ends.

use std::ops::Range;

use super::syntax::Cause;
use crate::text::{lines, same};

pub struct Cursor<'a> {
    text: &'a str,
    pub at: usize,
    /// The end of the last token.
    pub end: usize,
    pub flow_depth: usize,
    pub comments: Vec<Range<usize>>,
    /// What yaml-rust2 lets through and kubectl refuses.
    pub faults: Vec<(Range<usize>, Cause)>,
    /// Just after an unquoted scalar, kubectl lets tabs pass from this column on.
    tabs_from: Option<usize>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, at: usize) -> Self {
        Self { text, at, end: at, flow_depth: 0, comments: Vec::new(), faults: Vec::new(), tabs_from: None }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(0)
    }

    /// Moves to the next token and gives its first byte, or 0 at the end.
    #[inline]
    pub fn peek(&mut self) -> u8 {
        match self.byte(self.at) {
            byte if byte > b'#' => byte,
            _ => self.pass_blanks(),
        }
    }

    fn pass_blanks(&mut self) -> u8 {
        loop {
            let rest = self.text.as_bytes().get(self.at..).unwrap_or_default();
            self.at += rest.iter().take_while(|&&byte| byte == b' ').count();
            match self.byte(self.at) {
                b'\n' | b'\r' => self.at += 1,
                b'\t' => self.tabs(),
                b'#' => {
                    let end = lines::end(self.text, self.at);
                    self.comments.push(self.at..end);
                    self.tabs_from = None;
                    self.at = end;
                }
                byte => return byte,
            }
        }
    }

    fn tabs(&mut self) {
        let start = self.at;
        while matches!(self.byte(self.at), b' ' | b'\t') {
            self.at += 1;
        }
        if self.flow_depth > 0 {
            return;
        }
        let before = &self.text[lines::start(self.text, start)..start];
        let indents = before.split(' ').all(|word| word.is_empty() || word == "-");
        if indents && self.tabs_from.is_none_or(|column| before.len() < column) {
            self.faults.push((start..self.at, Cause::Tab));
        }
    }

    fn advance(&mut self, end: usize) -> Range<usize> {
        let start = self.at;
        (self.at, self.end, self.tabs_from) = (end, end, None);
        start..end
    }

    /// Passes an indicator if it is next.
    pub fn eat(&mut self, indicator: u8) -> bool {
        let found = self.peek() == indicator;
        if found {
            self.advance(self.at + 1);
        }
        found
    }

    /// Passes an indicator that is one only before white space.
    pub fn eat_word(&mut self, indicator: u8) -> bool {
        let found = self.peek() == indicator && is_space(self.byte(self.at + 1));
        if found {
            self.advance(self.at + 1);
        }
        found
    }

    /// Passes an anchor, an alias or a tag.
    pub fn name(&mut self) -> Range<usize> {
        let is_tag = self.peek() == b'!';
        let is_verbatim = self.rest().starts_with("!<");
        let length =
            self.rest().bytes().take_while(|&b| !is_space(b) && (is_verbatim || !b",[]{}".contains(&b))).count();
        let name = self.advance(self.at + length);
        if !is_tag && !self.text[name.clone()].bytes().skip(1).all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
        {
            self.faults.push((name.clone(), Cause::AnchorName));
        }
        name
    }

    /// Passes the unquoted scalar that was read as `value`. Its lines are indented by at least `indent`.
    #[inline]
    pub fn plain(&mut self, value: &str, indent: usize) -> Range<usize> {
        self.peek();
        let mut end = self.at;
        if self.text.as_bytes().get(end..end + value.len()).is_some_and(|written| same(written, value.as_bytes())) {
            end += value.len();
        } else {
            let mut left = value.bytes().filter(|&byte| !is_space(byte)).count();
            while left > 0 && end < self.text.len() {
                left -= usize::from(!is_space(self.byte(end)));
                end += 1;
            }
        }
        let span = self.advance(self.text.ceil_char_boundary(end));
        if self.flow_depth > 0 && (value.starts_with(':') || value.contains('?')) {
            self.faults.push((span.clone(), Cause::FlowPunctuation));
        } else if !value.is_ascii() && value.trim_end().contains(['\u{85}', '\u{2028}', '\u{2029}']) {
            self.faults.push((span.clone(), Cause::ControlCharacter));
        }
        self.tabs_from = Some(indent);
        span
    }

    pub fn quoted(&mut self, json: bool) -> Range<usize> {
        let quote = self.peek();
        let mut end = self.at + 1;
        while end < self.text.len() {
            match (self.byte(end), self.byte(end + 1)) {
                (b'\\', escaped) if quote == b'"' => {
                    if escaped == b'/' && !json {
                        self.faults.push((end..end + 2, Cause::Escape));
                    }
                    end += 2;
                }
                (b'\'', b'\'') if quote == b'\'' => end += 2,
                (byte, _) if byte == quote => break,
                _ => end += 1,
            }
        }
        self.advance(self.text.ceil_char_boundary(end + 1))
    }

    /// Passes a `|` or `>` scalar whose lines are indented by at least `least`.
    pub fn block(&mut self, least: usize) -> Range<usize> {
        self.peek();
        let header = self.rest().bytes().take_while(|byte| b"|>+-123456789".contains(byte));
        let stated = header.clone().find(u8::is_ascii_digit).map(|digit| usize::from(digit - b'0'));
        let mut indent = stated.map(|more| least.max(1) - 1 + more);
        let mut end = self.at + header.count();
        let header_end = lines::end(self.text, end);
        let comment = self.text[end..header_end].find('#').map(|at| end + at..header_end);
        for line in lines::forward(self.text, lines::next(self.text, header_end)) {
            let spaces = lines::indent(&self.text[line.clone()]);
            if spaces == line.len() {
                continue;
            }
            if spaces < indent.unwrap_or(least) {
                break;
            }
            if indent.is_none() && self.byte(line.start + spaces) == b'\t' {
                self.faults.push((line.start + spaces..line.start + spaces + 1, Cause::Tab));
            }
            indent = indent.or(Some(spaces));
            end = line.end;
        }
        if end > header_end {
            self.comments.extend(comment);
        }
        self.advance(end)
    }
}

/// White space, a line break, or the end of the text.
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | 0)
}
