//! A document that parses, cut into tokens. The tree says where its scalars end, and little else lies between them.

use std::ops::Range;

use crate::text::lines;
use crate::yaml::stream::SEPARATOR;
use crate::yaml::{Style, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    /// A plain or quoted scalar, which may run over several lines.
    Scalar,
    /// The `|` or `>` of a block scalar, with its indicators.
    Header,
    /// An anchor or a tag.
    Property,
    /// An alias, a merge key or a document marker.
    Word,
    Dash,
    /// The `?` before a key.
    Question,
    Colon,
    Comma,
    Open,
    Close,
    Comment,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub symbol: Symbol,
    pub span: Range<usize>,
    /// Whether a bracket is open before it.
    pub in_flow: bool,
}

pub struct Tokens<'a> {
    source: &'a str,
    /// The plain and quoted scalars, in order.
    scalars: Vec<Range<usize>>,
    open_brackets: usize,
}

impl<'a> Tokens<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        let slots = tree.content.slots.iter().filter(|slot| !slot.is_collection() && slot.style() != Style::Block);
        let mut scalars: Vec<_> = slots.map(|slot| slot.span().range()).filter(|span| !span.is_empty()).collect();
        scalars.sort_by_key(|span| span.start);
        Self { source: tree.source(), scalars, open_brackets: 0 }
    }

    /// The tokens from `at` to the end of the line, which is a later one if a scalar runs on.
    pub fn line(&mut self, mut at: usize) -> Vec<Token> {
        let mut tokens = Vec::new();
        loop {
            at += self.source[at..].bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            if matches!(self.source.as_bytes().get(at), None | Some(b'\n' | b'\r')) {
                return tokens;
            }
            let in_flow = self.open_brackets > 0;
            let (symbol, end) = self.read(at);
            tokens.push(Token { symbol, span: at..end, in_flow });
            at = end;
        }
    }

    fn read(&mut self, at: usize) -> (Symbol, usize) {
        if let Ok(found) = self.scalars.binary_search_by_key(&at, |span| span.start) {
            return (Symbol::Scalar, self.scalars[found].end);
        }
        let rest = &self.source[at..];
        let is_end = |it: char| " \t\r\n".contains(it) || (self.open_brackets > 0 && ",[]{}".contains(it));
        let word_end = at + rest.find(is_end).unwrap_or(rest.len());
        match rest.as_bytes()[0] {
            b'#' => (Symbol::Comment, at + rest[..lines::end(rest, 0)].trim_end_matches([' ', '\t']).len()),
            b'[' | b'{' => {
                self.open_brackets += 1;
                (Symbol::Open, at + 1)
            }
            b']' | b'}' => {
                self.open_brackets = self.open_brackets.saturating_sub(1);
                (Symbol::Close, at + 1)
            }
            b',' => (Symbol::Comma, at + 1),
            b':' => (Symbol::Colon, at + 1),
            b'?' => (Symbol::Question, at + 1),
            b'-' if !rest.starts_with(SEPARATOR) => (Symbol::Dash, at + 1),
            b'|' | b'>' => (Symbol::Header, word_end),
            b'&' | b'!' => (Symbol::Property, word_end),
            _ if rest.starts_with("<<") => (Symbol::Word, at + 2),
            _ => (Symbol::Word, word_end),
        }
    }
}
