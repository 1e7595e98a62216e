//! The answers about a template as a language: semantic tokens, matching keywords and signatures.

use tower_lsp::lsp_types::{self as lsp, SemanticTokenType};

use super::snapshot::Snapshot;
use super::to_proto;
use crate::ide::{Signature, TokenKind};

const TOKEN_TYPES: [(TokenKind, SemanticTokenType); 10] = [
    (TokenKind::Braces, SemanticTokenType::MACRO),
    (TokenKind::Comment, SemanticTokenType::COMMENT),
    (TokenKind::Keyword, SemanticTokenType::KEYWORD),
    (TokenKind::Function, SemanticTokenType::FUNCTION),
    (TokenKind::BuiltInObject, SemanticTokenType::NAMESPACE),
    (TokenKind::Field, SemanticTokenType::PROPERTY),
    (TokenKind::Variable, SemanticTokenType::VARIABLE),
    (TokenKind::String, SemanticTokenType::STRING),
    (TokenKind::Number, SemanticTokenType::NUMBER),
    (TokenKind::Operator, SemanticTokenType::OPERATOR),
];

pub fn token_options() -> lsp::SemanticTokensOptions {
    let legend =
        lsp::SemanticTokensLegend { token_types: TOKEN_TYPES.map(|it| it.1).into(), token_modifiers: Vec::new() };
    lsp::SemanticTokensOptions { legend, full: Some(lsp::SemanticTokensFullOptions::Bool(true)), ..Default::default() }
}

pub fn tokens(snapshot: &Snapshot) -> Option<lsp::SemanticTokensResult> {
    let (mut data, mut previous) = (Vec::new(), lsp::Position::default());
    for (span, kind) in snapshot.analysis().tokens()? {
        let lsp::Range { start, end } = to_proto::range(snapshot, &snapshot.file, span);
        let column = if start.line == previous.line { previous.character } else { 0 };
        data.push(lsp::SemanticToken {
            delta_line: start.line - previous.line,
            delta_start: start.character - column,
            length: end.character.saturating_sub(start.character),
            token_type: TOKEN_TYPES.iter().position(|it| it.0 == kind)? as u32,
            token_modifiers_bitset: 0,
        });
        previous = start;
    }
    Some(lsp::SemanticTokens { result_id: None, data }.into())
}

/// `None` away from a keyword, so that the editor falls back to marking the same word.
pub fn highlights(snapshot: &Snapshot, position: lsp::Position) -> Option<Vec<lsp::DocumentHighlight>> {
    let keywords = snapshot.analysis().matching_keywords(snapshot.offset(position))?;
    let highlight =
        |span| lsp::DocumentHighlight { range: to_proto::range(snapshot, &snapshot.file, span), kind: None };
    Some(keywords.into_iter().map(highlight).collect())
}

pub fn signature(snapshot: &Snapshot, position: lsp::Position) -> Option<lsp::SignatureHelp> {
    let Signature { label, parameters, active, summary } = snapshot.analysis().signature(snapshot.offset(position))?;
    let parameters = parameters.into_iter().map(|span| lsp::ParameterInformation {
        label: lsp::ParameterLabel::LabelOffsets([span.start, span.end]),
        documentation: None,
    });
    let signature = lsp::SignatureInformation {
        label,
        documentation: Some(lsp::Documentation::String(to_proto::sentence(&summary))),
        parameters: Some(parameters.collect()),
        active_parameter: None,
    };
    Some(lsp::SignatureHelp {
        signatures: vec![signature],
        active_signature: Some(0),
        active_parameter: Some(active as u32),
    })
}
