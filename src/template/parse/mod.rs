//! From actions to nested branches and definitions. A mistake costs only the action that has it.

mod pipeline;

use smol_str::SmolStr;

use super::Dialect;
use super::lex::{self, Kind, Piece, RawAction, Token};
use super::syntax::*;
use crate::text::{Span, lines};

/// How deep branches and parentheses may nest.
const MAX_NESTING: usize = 100;
const MAX_ERRORS: usize = 100;

#[derive(Default)]
struct Parser<'a> {
    source: &'a str,
    /// `None` for Helm's.
    dialect: Option<&'static Dialect>,
    pieces: &'a [Piece],
    all_tokens: &'a [Token],
    /// What is left of the action in hand.
    tokens: &'a [Token],
    variables: Vec<SmolStr>,
    definitions: Vec<Definition>,
    errors: Vec<SyntaxError>,
    /// For each block that is open, the indentation of its first line.
    open: Vec<usize>,
    loops: usize,
    /// How many more blocks are opened than there are `end`s.
    surplus: usize,
    /// Whether a limit ended the reading.
    is_cut_short: bool,
    lacks_end: bool,
    /// Whether an action so far is empty, or has only the first letters of a keyword that opens a block.
    has_begun_opener: bool,
}

/// What ends a run of nodes.
enum Ending<'a> {
    Else(&'a RawAction),
    End(Span),
    /// No `end` is there for it. It is taken to stop at this offset.
    Missing(u32),
}

impl Template {
    pub fn parse(source: &str) -> Self {
        Self::parse_as(source, None)
    }

    pub fn parse_as(source: &str, dialect: Option<&'static Dialect>) -> Self {
        let (pieces, tokens) = lex::lex(dialect.and_then(|it| it.with_braces(source)).as_deref().unwrap_or(source));
        let (pieces, all_tokens) = (&pieces[..], &tokens[..]);
        let mut parser =
            Parser { source, dialect, pieces, all_tokens, variables: vec!["$".into()], ..Parser::default() };
        let actions = || pieces.iter().filter_map(|piece| if let Piece::Action(it) = piece { Some(it) } else { None });
        let count = |words: &[&str]| actions().filter(|it| words.contains(&parser.keyword(it))).count();
        parser.surplus = count(&["if", "with", "range", "define", "block"]).saturating_sub(count(&["end"]));
        let mut body = Vec::new();
        loop {
            match parser.nodes(&mut body) {
                Ending::Missing(_) => break,
                // The half-typed opener has its own error.
                _ if parser.has_begun_opener => {}
                Ending::End(span) => {
                    parser.error(span, "This `end` has no `if`, `with`, `range` or `define` to close.")
                }
                Ending::Else(it) => parser.error(it.span, "This `else` belongs to no `if`, `with` or `range`."),
            }
        }
        let Parser { definitions, mut errors, lacks_end, .. } = parser;
        errors.sort_by_key(|error| error.span);
        Self {
            source: source.into(),
            body: body.into(),
            definitions,
            errors,
            lacks_end,
            actions: actions().map(|it| it.span).collect(),
        }
    }
}

impl<'a> Parser<'a> {
    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(SyntaxError { span, message: message.into(), is_unknown_function: false, mend: None });
    }

    fn report(&mut self, error: SyntaxError) {
        if self.errors.len() < MAX_ERRORS {
            self.errors.push(error);
        }
    }

    fn text(&self, token: Token) -> &'a str {
        &self.source[token.span.range()]
    }

    /// The word that an action starts with, if any.
    fn keyword(&self, action: &RawAction) -> &'a str {
        self.all_tokens[action.tokens.clone()]
            .first()
            .filter(|it| it.kind == Kind::Word)
            .map_or("", |it| self.text(*it))
    }

    fn indent_at(&self, offset: u32) -> usize {
        if self.surplus == 0 { 0 } else { lines::indent(&self.source[lines::start(self.source, offset as usize)..]) }
    }

    /// Makes `action` the one in hand, without its first `words`.
    fn enter(&mut self, action: &RawAction, words: usize) {
        self.tokens = &self.all_tokens[action.tokens.clone()][words..];
        if let Some((span, message)) = action.flaw {
            self.error(span, message);
        }
    }

    /// Takes an action that is one word.
    fn bare(&mut self, action: &RawAction) {
        self.enter(action, 1);
        if let (Some(extra), None) = (self.tokens.first(), action.flaw) {
            self.error(extra.span, format!("Nothing may follow `{}`.", self.keyword(action)));
        }
    }

    fn nodes(&mut self, body: &mut Vec<Node>) -> Ending<'a> {
        while let Some((piece, rest)) = self.pieces.split_first() {
            if let Piece::Action(action) = piece
                && self.closes_outer_block(action)
            {
                return Ending::Missing(action.span.start);
            }
            self.pieces = rest;
            let action = match piece {
                Piece::Text(span) => {
                    body.push(Node::Text(*span));
                    continue;
                }
                Piece::Action(action) => action,
            };
            match self.keyword(action) {
                _ if action.is_comment => self.enter(action, 0),
                "else" => return Ending::Else(action),
                "end" => {
                    self.bare(action);
                    return Ending::End(action.span);
                }
                "if" | "with" | "range" | "define" | "block" if self.open.len() >= MAX_NESTING => {
                    self.error(action.span, format!("Blocks nest deeper than the limit of {MAX_NESTING} here."));
                    (self.pieces, self.is_cut_short) = (&[], true);
                }
                "if" | "with" | "range" => body.push(self.control(action)),
                "define" | "block" | "template" => body.extend(self.named(action)),
                word @ ("break" | "continue") => {
                    self.bare(action);
                    match self.loops {
                        0 => self.error(action.span, format!("`{word}` can stand only inside `range`.")),
                        _ => body.push(if word == "break" { Node::Break } else { Node::Continue }),
                    }
                }
                _ => {
                    self.enter(action, 0);
                    let word = self.keyword(action);
                    let openers = ["if", "with", "range", "define", "block"];
                    self.has_begun_opener |=
                        self.tokens.is_empty() || (!word.is_empty() && openers.iter().any(|it| it.starts_with(word)));
                    body.push(Node::Action(self.action(action, 1)));
                }
            }
        }
        Ending::Missing(self.source.len() as u32)
    }

    /// Where an `end` is missing, a `define` or the indentation of another `end` tells which block lacks it.
    fn closes_outer_block(&self, action: &RawAction) -> bool {
        if self.surplus == 0 {
            return false;
        }
        let Some((own, outer)) = self.open.split_last() else { return false };
        let indent = self.indent_at(action.span.start);
        self.keyword(action) == "define" || (self.keyword(action) == "end" && indent < *own && outer.contains(&indent))
    }

    fn unclosed(&mut self, opener: &RawAction) {
        self.surplus = self.surplus.saturating_sub(1);
        self.lacks_end = true;
        if !self.is_cut_short {
            self.error(opener.span, format!("This `{}` has no `{{{{ end }}}}`.", self.keyword(opener)));
        }
    }

    fn control(&mut self, opener: &'a RawAction) -> Node {
        let keyword_of = |word| match word {
            "if" => Keyword::If,
            "with" => Keyword::With,
            "range" => Keyword::Range,
            _ => Keyword::Else,
        };
        let (scope, errors, first) = (self.variables.len(), self.errors.len(), keyword_of(self.keyword(opener)));
        self.enter(opener, 1);
        let mut head = (first, self.action(opener, if first == Keyword::Range { 2 } else { 1 }));
        // An opener that is being typed has no `end` yet, and must not take that of another.
        if self.surplus > 0 && self.errors.len() > errors {
            self.surplus -= 1;
            return Node::Action(Action { span: opener.span, pipeline: Pipeline::default() });
        }
        self.open.push(self.indent_at(opener.span.start));
        let mut branches = Vec::with_capacity(1);
        loop {
            let (keyword, mut body) = (head.0, Vec::new());
            self.loops += usize::from(keyword == Keyword::Range);
            let ending = self.nodes(&mut body);
            self.loops -= usize::from(keyword == Keyword::Range);
            let end = match ending {
                Ending::Else(RawAction { span, .. }) => span.start,
                Ending::End(span) => span.start,
                Ending::Missing(offset) => offset,
            };
            branches.push(Branch { keyword, extent: Span::new(head.1.span.end, end), head: head.1, body: body.into() });
            let next = match ending {
                Ending::Else(next) => next,
                Ending::End(_) => break,
                Ending::Missing(_) => break self.unclosed(opener),
            };
            let second = self.all_tokens[next.tokens.clone()].get(1).map_or("", |it| self.text(*it));
            let chained = keyword_of(second);
            if keyword == Keyword::Else {
                self.error(next.span, "No branch can follow a plain `else`.");
            } else if chained != Keyword::Else && (chained != first || first == Keyword::Range) {
                self.error(next.span, format!("`else {second}` cannot follow `{}`.", self.keyword(opener)));
            }
            head = if chained == Keyword::Else {
                self.bare(next);
                (chained, Action { span: next.span, pipeline: Pipeline::default() })
            } else {
                self.enter(next, 2);
                (if chained == Keyword::With { chained } else { Keyword::If }, self.action(next, 1))
            };
        }
        self.open.pop();
        self.variables.truncate(scope);
        let indent = branches.iter().flat_map(|it| &it.body).filter_map(|node| self.least_indent(node)).min();
        Node::Control(Control { branches: branches.into(), indent })
    }

    fn least_indent(&self, node: &Node) -> Option<usize> {
        match node {
            Node::Control(control) => control.indent,
            Node::Text(span) => {
                let text = &self.source[span.range()];
                let starts = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| &text[at + 1..]);
                let is_filled = |line: &&str| !line.trim_start_matches(' ').starts_with(['\r', '\n']);
                let before = &self.source[..span.start as usize];
                let margin = before.len() - before.trim_end_matches(' ').len();
                let own = before[..before.len() - margin].ends_with('\n').then_some(margin);
                // The spaces before the next action are its own, and say nothing of a line of text.
                starts.filter(is_filled).filter(|it| !it.trim_start().is_empty()).map(lines::indent).chain(own).min()
            }
            _ => None,
        }
    }

    /// `define`, `block` or `template`.
    fn named(&mut self, opener: &'a RawAction) -> Option<Node> {
        let word = self.keyword(opener);
        self.enter(opener, 1);
        let token = self.tokens.first().copied().filter(|it| it.kind == Kind::Str);
        let name = token.and_then(|it| Some(Name { text: lex::unquote(self.text(it))?.into(), span: it.span }));
        self.tokens = &self.tokens[usize::from(token.is_some())..];
        if name.is_none() && opener.flaw.is_none() {
            let advice = if word == "template" { " `include` takes any value as the name." } else { "" };
            self.error(opener.span, format!("`{word}` needs a name in double quotes.{advice}"));
        }
        let action = match (&name, self.tokens.first()) {
            (None, _) => Action { span: opener.span, pipeline: Pipeline::broken(opener.span) },
            (_, None) if word != "block" => Action { span: opener.span, pipeline: Pipeline::default() },
            (_, Some(extra)) if word == "define" => {
                self.error(extra.span, "Nothing may follow the name of a `define`.");
                Action { span: opener.span, pipeline: Pipeline::default() }
            }
            _ => self.action(opener, 1),
        };
        if word == "define" && !self.open.is_empty() {
            self.error(opener.span, "A `define` cannot stand inside another block.");
        }
        if word != "template" {
            self.definition(opener, name.clone());
        }
        match name {
            _ if word == "define" => None,
            Some(name) => Some(Node::Call(Box::new(name), action)),
            None => Some(Node::Action(action)),
        }
    }

    fn definition(&mut self, opener: &'a RawAction, name: Option<Name>) {
        let outer = (std::mem::replace(&mut self.variables, vec!["$".into()]), std::mem::take(&mut self.loops));
        self.open.push(self.indent_at(opener.span.start));
        let mut body = Vec::new();
        let end = loop {
            match self.nodes(&mut body) {
                Ending::End(span) => break span.end,
                Ending::Else(it) => self.error(it.span, "This `else` belongs to no `if`, `with` or `range`."),
                Ending::Missing(offset) => break (self.unclosed(opener), offset).1,
            }
        };
        self.open.pop();
        (self.variables, self.loops) = outer;
        let Some(name) = name else { return };
        let definition = Definition { name, extent: Span::new(opener.span.start, end), body: body.into() };
        let is_twin = |it: &Definition| it.name.text == definition.name.text && !it.is_blank(self.source);
        if !definition.is_blank(self.source) && self.definitions.iter().any(is_twin) {
            self.error(definition.name.span, "This file already defines a template of this name.");
        }
        self.definitions.push(definition);
    }
}

impl Definition {
    /// A definition of nothing but white space does not replace another of its name.
    pub fn is_blank(&self, source: &str) -> bool {
        self.body.iter().all(|node| matches!(node, Node::Text(span) if source[span.range()].trim().is_empty()))
    }
}
