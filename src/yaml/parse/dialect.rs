//! Respells what kubectl reads and yaml-rust2 refuses, without changing what it means.

use super::cursor::is_space;
use crate::text::{Edit, lines};

/// Keeps the copy within a small multiple of the text, however deep its brackets sit.
const MAX_PADDING: usize = 16 << 20;

/// The edits that make `text`, from `start` on, acceptable to yaml-rust2 wherever kubectl is the more lenient.
pub fn respell(text: &str, start: usize, json: bool) -> Vec<Edit> {
    let mut lexer = Lexer { text, at: start, json, owner: None, edits: Vec::new(), padding: 0 };
    while lexer.at < text.len() {
        let settled = lexer.edits.len();
        if lexer.line().is_none() {
            lexer.edits.truncate(settled);
            break;
        }
    }
    lexer.edits
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
    json: bool,
    /// The column of the latest key or dash.
    owner: Option<usize>,
    edits: Vec<Edit>,
    padding: usize,
}

impl Lexer<'_> {
    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    fn replace(&mut self, length: usize, text: impl Into<String>) {
        self.edits.push(Edit::new(self.at..self.at + length, text));
        self.at += length;
    }

    /// Reads a line in block style, and those that continue its value. `None` if something never closes.
    fn line(&mut self) -> Option<()> {
        let start = self.at;
        let mut column = None;
        loop {
            let here = self.at - start;
            match self.byte(0) {
                b' ' | b'\t' => self.at += 1,
                0 | b'\n' | b'\r' | b'#' => {
                    self.at = lines::next(self.text, self.at);
                    return Some(());
                }
                b'-' | b'?' if is_space(self.byte(1)) => (self.owner, self.at) = (Some(here), self.at + 1),
                b':' if is_space(self.byte(1)) => {
                    self.owner = column.or(Some(here));
                    self.colon();
                }
                b'|' | b'>' => {
                    while b"|>+-123456789".contains(&self.byte(0)) {
                        self.at += 1;
                    }
                    self.space_comment();
                    self.skip_text();
                    return Some(());
                }
                first => {
                    column = column.or(Some(here));
                    match first {
                        b'"' | b'\'' => self.quoted()?,
                        b'[' | b'{' => self.flow()?,
                        b'*' => self.alias(),
                        b'&' | b'!' => {
                            while !is_space(self.byte(0)) {
                                self.at += 1;
                            }
                        }
                        _ if self.plain_ends_line() => {
                            self.skip_text();
                            return Some(());
                        }
                        _ => {}
                    }
                }
            }
        }
    }

    /// To kubectl, a colon ends the name.
    fn alias(&mut self) {
        self.at += 1;
        while !is_space(self.byte(0)) && self.byte(0) != b':' {
            self.at += 1;
        }
        if self.byte(0) == b':' {
            self.replace(0, " ");
        }
    }

    fn plain_ends_line(&mut self) -> bool {
        loop {
            match (self.byte(0), self.byte(1)) {
                (0 | b'\n' | b'\r', _) => return true,
                (b' ' | b'\t', b'#') => return false,
                (b':', next) if is_space(next) => return false,
                _ => self.at += 1,
            }
        }
    }

    /// Passes the rest of this line, and the lines below that are indented as its text.
    fn skip_text(&mut self) {
        let ends_text =
            |line: &str| !line.trim().is_empty() && self.owner.is_some_and(|owner| lines::indent(line) <= owner);
        let mut below = lines::forward(self.text, lines::next(self.text, self.at));
        self.at = below.find(|line| ends_text(&self.text[line.clone()])).map_or(self.text.len(), |line| line.start);
    }

    fn colon(&mut self) {
        self.at += 1;
        if self.byte(0) == b'\t' {
            self.replace(1, " ");
        }
    }

    fn space_comment(&mut self) {
        if self.byte(0) == b'#' {
            self.replace(0, " ");
        }
    }

    /// Passes a line break inside quotes or brackets, where kubectl does not care how the next line is indented.
    fn line_break(&mut self) {
        self.at = lines::next(self.text, self.at);
        let rest = &self.text[self.at..];
        let indent = &rest[..rest.len() - rest.trim_start_matches([' ', '\t']).len()];
        let Some(wanted) = self.owner.map(|owner| owner + 2) else { return };
        if (indent.len() < wanted || indent.contains('\t')) && self.padding < MAX_PADDING {
            self.padding += wanted + size_of::<Edit>();
            self.replace(indent.len(), " ".repeat(wanted));
        }
    }

    fn quoted(&mut self) -> Option<()> {
        let quote = self.byte(0);
        self.at += 1;
        loop {
            match (quote, self.byte(0), self.byte(1)) {
                (_, 0, _) => return None,
                (_, b'\n' | b'\r', _) => self.line_break(),
                (b'"', b'\\', b'\'') if !self.json => self.replace(2, "'"),
                (b'"', b'\\', b'u') if self.json => self.unicode_escape(),
                (b'"', b'\\', b'\\' | b'"') | (b'\'', b'\'', b'\'') => self.at += 2,
                (_, byte, _) if byte == quote => break,
                _ => self.at += 1,
            }
        }
        self.at += 1;
        self.space_comment();
        Some(())
    }

    /// JSON spells a character beyond the first plane as two escapes, YAML as one.
    fn unicode_escape(&mut self) {
        let unit = |at: usize| u16::from_str_radix(self.text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
        match char::decode_utf16(unit(self.at).into_iter().chain(unit(self.at + 6))).next() {
            Some(Ok(c)) if c.len_utf16() == 2 => self.replace(12, format!("\\U{:08x}", c as u32)),
            Some(Err(_)) if unit(self.at).is_some() => self.replace(6, "\\ufffd"),
            _ => self.at += 2,
        }
    }

    /// yaml-rust2 ends a pair in a list, such as `[a: [b]]`, at the wrong bracket unless a `?` comes before its key.
    fn mark_key(&mut self, start: usize) {
        let key = &self.text[start..self.at];
        if !key.is_empty() && !key.starts_with('?') && !key.contains(['\n', '\r']) {
            self.edits.push(Edit::new(start..start, "? "));
        }
    }

    fn flow(&mut self) -> Option<()> {
        let (mut brackets, mut in_plain) = (Vec::new(), false);
        // Whether an item of a list comes next, and where the present one starts.
        let (mut awaits_item, mut item) = (false, None);
        loop {
            let (byte, next) = (self.byte(0), self.byte(1));
            if awaits_item && !is_space(byte) && byte != b'#' {
                (awaits_item, item) = (false, Some(self.at));
            }
            match byte {
                0 => return None,
                b'\n' | b'\r' => self.line_break(),
                b' ' | b'\t' => self.at += 1,
                b'#' if !in_plain || is_space(self.text.as_bytes()[self.at - 1]) => {
                    (self.at, in_plain) = (lines::end(self.text, self.at), false);
                }
                b'[' | b'{' | b']' | b'}' | b',' => {
                    match byte {
                        b'[' | b'{' => brackets.push(byte),
                        b']' | b'}' => _ = brackets.pop(),
                        _ => {}
                    }
                    (awaits_item, item) = (matches!(byte, b'[' | b',') && brackets.last() == Some(&b'['), None);
                    (self.at, in_plain) = (self.at + 1, false);
                    self.space_comment();
                    if brackets.is_empty() {
                        return Some(());
                    }
                }
                b'"' | b'\'' if !in_plain => self.quoted()?,
                b':' if !in_plain || is_space(next) => {
                    in_plain = false;
                    if let Some(key) = item.take() {
                        self.mark_key(key);
                    }
                    self.colon();
                }
                // The builder takes an unquoted scalar's text from the source, so any stand-in will do.
                b'-' | b':' if b",]}".contains(&next) => {
                    in_plain = true;
                    self.replace(1, "x");
                }
                // The braces of a `${VAR}` are gone by the time kubectl reads the file.
                b'$' if next == b'{' => {
                    let name = self.text[self.at + 2..].bytes().take_while(|&b| !is_space(b) && !b"{}".contains(&b));
                    let length = name.count() + 3;
                    in_plain = true;
                    if self.byte(length - 1) == b'}' { self.replace(length, "x".repeat(length)) } else { self.at += 1 }
                }
                _ => (self.at, in_plain) = (self.at + 1, true),
            }
        }
    }
}
