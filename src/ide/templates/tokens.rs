//! What each word in a template's actions is. The text between the actions is left to the editor.

use super::KEYWORDS;
use crate::ide::Analysis;
use crate::template::lex::{Kind, Piece, lex};
use crate::text::{Span, lines};

const BUILT_IN_OBJECTS: [&str; 9] = [
    ".Values",
    ".Release",
    ".Chart",
    ".Capabilities",
    ".Files",
    ".Template",
    ".Subcharts",
    ".Environment",
    ".StateValues",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// With the dash that trims.
    Braces,
    Comment,
    Keyword,
    Function,
    BuiltInObject,
    Field,
    Variable,
    String,
    Number,
    Operator,
}

impl Analysis<'_> {
    /// In order. None is empty or has a line break. `None` for a file that is no template.
    pub fn tokens(&self) -> Option<Vec<(Span, TokenKind)>> {
        let source = self.is_template().then(|| self.file.stream.text())?;
        let (pieces, tokens) = lex(&source);
        let mut found = Vec::new();
        let mut add = |span: Span, kind: TokenKind| {
            for line in lines::forward(&source[..span.end as usize], span.start as usize) {
                if !line.is_empty() {
                    found.push((Span::from(line), kind));
                }
            }
        };
        for piece in &pieces {
            let Piece::Action(action) = piece else { continue };
            if action.is_comment {
                add(action.span, TokenKind::Comment);
                continue;
            }
            let (Span { start, end }, text) = (action.span, &source[action.span.range()]);
            let own = &tokens[action.tokens.clone()];
            let opened = start
                + 2
                + u32::from(text.starts_with("{{-") && own.first().is_none_or(|it| it.span.start > start + 2));
            add(Span::new(start, opened), TokenKind::Braces);
            for token in own {
                add(token.span, kind_of(token.kind, &source[token.span.range()]));
            }
            let rest = &source[own.last().map_or(opened, |it| it.span.end) as usize..end as usize];
            if let Some(closer) = ["-}}", "}}"].into_iter().find(|it| rest.ends_with(it)) {
                add(Span::new(end - closer.len() as u32, end), TokenKind::Braces);
            }
        }
        Some(found)
    }
}

fn kind_of(kind: Kind, text: &str) -> TokenKind {
    match kind {
        Kind::Word if KEYWORDS.contains(&text) || ["true", "false", "nil"].contains(&text) => TokenKind::Keyword,
        Kind::Word => TokenKind::Function,
        Kind::Field if BUILT_IN_OBJECTS.contains(&text) => TokenKind::BuiltInObject,
        Kind::Field => TokenKind::Field,
        Kind::Dot | Kind::Variable => TokenKind::Variable,
        Kind::Str | Kind::Char => TokenKind::String,
        Kind::Number => TokenKind::Number,
        Kind::Open | Kind::Close | Kind::Pipe | Kind::Comma | Kind::Declare | Kind::Assign => TokenKind::Operator,
    }
}
