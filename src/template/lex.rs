//! Cuts a template into text and actions, and each action into tokens. A mistake ends with its action or its line.

use std::ops::Range;

use memchr::memmem;

use crate::text::{Span, lines};

pub enum Piece {
    Text(Span),
    Action(RawAction),
}

pub struct RawAction {
    pub span: Span,
    /// Its place in the list of all tokens.
    pub tokens: Range<usize>,
    pub is_comment: bool,
    pub flaw: Option<(Span, &'static str)>,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// `.name`
    Field,
    Dot,
    Variable,
    Str,
    Char,
    Number,
    Open,
    Close,
    Pipe,
    Comma,
    Declare,
    Assign,
}

const SPACES: [char; 4] = [' ', '\t', '\r', '\n'];
const UNCLOSED: &str = "This action is never closed. Add `}}`.";

pub fn lex(source: &str) -> (Vec<Piece>, Vec<Token>) {
    let (mut pieces, mut tokens) = (Vec::new(), Vec::new());
    let mut at = if source.starts_with(lines::BOM) { lines::BOM.len() } else { 0 };
    let (opener, last_comment_end) = (memmem::Finder::new("{{"), source.rfind("*/").unwrap_or(0));
    while at < source.len() {
        let open = opener.find(&source.as_bytes()[at..]).map_or(source.len(), |found| at + found);
        let trims = source[open..].strip_prefix("{{-").is_some_and(|rest| rest.starts_with(SPACES));
        let end = if trims { at + source[at..open].trim_end_matches(SPACES).len() } else { open };
        if at < end {
            pieces.push(Piece::Text((at..end).into()));
        }
        if open == source.len() {
            break;
        }
        let (first, inside) = (tokens.len(), open + if trims { 4 } else { 2 });
        let is_comment = source[inside..].starts_with("/*");
        let mut lexer = Lexer { source, open, at: inside, tokens: &mut tokens, flaw: None, trims: false };
        if is_comment {
            lexer.comment(last_comment_end)
        } else {
            lexer.action()
        }
        let Lexer { at: end, flaw, trims, .. } = lexer;
        at = if trims { source.len() - source[end..].trim_start_matches(SPACES).len() } else { end };
        pieces.push(Piece::Action(RawAction {
            span: (open..end).into(),
            tokens: first..tokens.len(),
            is_comment,
            flaw,
        }));
    }
    (pieces, tokens)
}

struct Lexer<'a> {
    source: &'a str,
    open: usize,
    at: usize,
    tokens: &'a mut Vec<Token>,
    flaw: Option<(Span, &'static str)>,
    /// Whether it ended with `-}}`.
    trims: bool,
}

impl Lexer<'_> {
    fn eat_closer(&mut self) -> bool {
        let rest = &self.source[self.at..];
        self.trims = rest.starts_with(SPACES) && rest[1..].starts_with("-}}");
        let length = if self.trims { 4 } else { 2 * usize::from(rest.starts_with("}}")) };
        self.at += length;
        length > 0
    }

    fn comment(&mut self, last_end: usize) {
        let end = if self.at + 2 <= last_end { self.source[self.at + 2..].find("*/") } else { None };
        let Some(end) = end else {
            return self.give_up(self.at..self.at + 2, "This comment is never closed. Add `*/}}`.");
        };
        self.at += end + 4;
        if !self.eat_closer() {
            self.give_up(self.at - 2..self.at, "A comment must end right before its braces, with `*/}}` or `*/ -}}`.");
        }
    }

    fn action(&mut self) {
        while !self.eat_closer() {
            let (start, rest) = (self.at, &self.source[self.at..]);
            let name = |from: usize| from + rest[from..].find(|it| !is_name(it)).unwrap_or(rest.len() - from);
            let (kind, length) = match rest.as_bytes() {
                [] | [b'{', b'{', ..] => return self.unclosed(),
                [b' ' | b'\t' | b'\r' | b'\n', ..] => {
                    self.at += 1;
                    continue;
                }
                [quote @ (b'"' | b'\'' | b'`'), ..] => match quoted_length(rest.as_bytes()) {
                    Some(length) => (if *quote == b'\'' { Kind::Char } else { Kind::Str }, length),
                    None => return self.give_up(start..start + 1, "This quote is never closed."),
                },
                [b'(', ..] => (Kind::Open, 1),
                [b')', ..] => (Kind::Close, 1),
                [b'|', ..] => (Kind::Pipe, 1),
                [b',', ..] => (Kind::Comma, 1),
                [b':', b'=', ..] => (Kind::Declare, 2),
                [b'=', ..] => (Kind::Assign, 1),
                [b'$', ..] => (Kind::Variable, name(1)),
                [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] | [b'+' | b'-', b'0'..=b'9' | b'.', ..] => {
                    (Kind::Number, number_length(rest.as_bytes()))
                }
                [b'.', ..] => (if name(1) == 1 { Kind::Dot } else { Kind::Field }, name(1)),
                _ if name(0) > 0 => (Kind::Word, name(0)),
                _ => return self.give_up(start..self.source.ceil_char_boundary(start + 1), stray(rest)),
            };
            self.at += length;
            self.tokens.push(Token { kind, span: (start..self.at).into() });
            if kind == Kind::Field && self.source[self.at..].starts_with('-') && !rest[length..].starts_with("-}}") {
                let message =
                    "A name after a dot cannot hold `-`. Look it up with `index`, as in `index .Values \"a-b\"`.";
                return self.give_up(self.at..self.at + 1, message);
            }
        }
    }

    /// Ends the action with the line that it starts on.
    fn unclosed(&mut self) {
        let end = self.open + self.source[self.open..self.at].find(['\r', '\n']).unwrap_or(self.at - self.open);
        self.tokens.truncate(self.tokens.partition_point(|token| token.span.end as usize <= end));
        (self.at, self.flaw) = (end, Some(((self.open..self.open + 2).into(), UNCLOSED)));
    }

    /// Passes over the rest of an action that has a flaw.
    fn give_up(&mut self, flaw: Range<usize>, message: &'static str) {
        let rest = &self.source[flaw.start..];
        let rest = &rest[..rest.find("{{").unwrap_or(rest.len())];
        self.at = match rest.find("}}") {
            Some(closer) => {
                self.trims = rest[..closer].ends_with('-');
                flaw.start + closer + 2
            }
            None if self.source[self.open..flaw.start].contains('\n') => return self.unclosed(),
            None => flaw.start + lines::end(rest, 0),
        };
        self.flaw = Some((flaw.into(), message));
    }
}

fn is_name(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}

fn stray(rest: &str) -> &'static str {
    match rest.as_bytes() {
        [b'-', b'}', b'}', ..] => "The dash of `-}}` needs a space before it.",
        [b'-', ..] => "A dash that trims must touch the braces and have a space on its other side: `{{- ` or ` -}}`.",
        [b'}', ..] => "An action ends with two braces: `}}`.",
        [b'/', b'*', ..] => "A comment must start right after its braces, with `{{/*` or `{{- /*`.",
        [b'[', ..] => "Templates have no brackets. Use `index`, as in `index .Values.hosts 0`.",
        [b'!' | b'<' | b'>' | b'&' | b'+' | b'*' | b'/', ..] => {
            "Templates have no operators. Use functions such as `eq`, `not`, `and` and `add`."
        }
        _ => "This character cannot stand in an action.",
    }
}

fn quoted_length(bytes: &[u8]) -> Option<usize> {
    if bytes[0] == b'`' {
        return memchr::memchr(b'`', &bytes[1..]).map(|end| end + 2);
    }
    let mut at = 1;
    loop {
        match *bytes.get(at)? {
            b'\n' => return None,
            b'\\' if bytes.get(at + 1) != Some(&b'\n') => at += 2,
            byte if byte == bytes[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

fn number_length(bytes: &[u8]) -> usize {
    let continues = |at: &usize| match bytes[*at] {
        b'+' | b'-' => matches!(bytes[at - 1], b'e' | b'E' | b'p' | b'P'),
        byte => byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.',
    };
    1 + (1..bytes.len()).take_while(continues).count()
}

/// The text of a string or a character, without its quotes and escapes. `None` if Go does not know an escape.
pub fn unquote(written: &str) -> Option<String> {
    let (quote, inner) = (written.as_bytes()[0], &written[1..written.len() - 1]);
    if quote == b'`' {
        return Some(inner.replace('\r', ""));
    }
    let (mut bytes, mut rest) = (Vec::new(), inner);
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend(before.as_bytes());
        let number = |digits: Range<usize>, radix| u32::from_str_radix(after.get(digits)?, radix).ok();
        let length = match *after.as_bytes().first()? {
            b'x' => (bytes.push(number(1..3, 16)? as u8), 3).1,
            b'0'..=b'3' => (bytes.push(number(0..3, 8)? as u8), 3).1,
            letter @ (b'u' | b'U') => {
                let length = if letter == b'u' { 5 } else { 9 };
                bytes.extend(char::from_u32(number(1..length, 16)?)?.to_string().as_bytes());
                length
            }
            same if same == quote || same == b'\\' => (bytes.push(same), 1).1,
            letter => (bytes.push(b"\x07\x08\x0c\n\r\t\x0b"[memchr::memchr(letter, b"abfnrtv")?]), 1).1,
        };
        rest = &after[length..];
    }
    bytes.extend(rest.as_bytes());
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
