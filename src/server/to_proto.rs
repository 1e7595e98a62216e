//! From our types to the protocol's.

use std::collections::BTreeMap;

use tower_lsp::lsp_types::{self as lsp, CodeActionKind, DiagnosticSeverity, MarkupKind, OneOf};

use super::snapshot::{Snapshot, Surroundings};
use super::{lens_detail, views};
use crate::describe::markdown;
use crate::diagnostics::{Finding, Severity};
use crate::ide::{self, Action, ActionKind, Hint, Hover, Lens, Symbol, SymbolKind};
use crate::model::File;
use crate::secrets::Secrets;
use crate::text::Span;
use crate::yaml::Place;

fn position(snapshot: &Surroundings, file: &File, offset: u32) -> lsp::Position {
    let position = file.stream.position(offset, snapshot.abilities.encoding);
    lsp::Position::new(position.line, position.column)
}

pub fn range(snapshot: &Surroundings, file: &File, span: Span) -> lsp::Range {
    lsp::Range::new(position(snapshot, file, span.start), position(snapshot, file, span.end))
}

pub fn location(snapshot: &Snapshot, place: &Place) -> Option<lsp::Location> {
    let file = snapshot.workspace.file(&place.file)?;
    Some(lsp::Location::new(snapshot.uri(&place.file)?, range(snapshot, file, file.stream.span_of(place)?)))
}

fn markup(snapshot: &Snapshot, markdown: String) -> lsp::MarkupContent {
    if snapshot.abilities.markdown {
        lsp::MarkupContent { kind: MarkupKind::Markdown, value: markdown }
    } else {
        lsp::MarkupContent { kind: MarkupKind::PlainText, value: markdown::plain(&markdown) }
    }
}

/// A message for a place that shows no Markdown. Users' text has no backticks by now, so all of them are quotes.
pub fn sentence(message: &str) -> String {
    message.replace('`', "'")
}

pub fn diagnostic(snapshot: &Snapshot, Finding { span, diagnostic }: &Finding, secrets: &Secrets) -> lsp::Diagnostic {
    let shown = diagnostic.show(secrets);
    let related = shown.related.iter().filter_map(|(place, message)| {
        Some(lsp::DiagnosticRelatedInformation { location: location(snapshot, place)?, message: sentence(message) })
    });
    let page = if snapshot.abilities.is_extension {
        views::rule_link(diagnostic.rule)
    } else {
        snapshot.pages.rule(diagnostic.rule)
    };
    lsp::Diagnostic {
        range: range(snapshot, &snapshot.file, *span),
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Info => DiagnosticSeverity::INFORMATION,
        }),
        code: Some(lsp::NumberOrString::String(diagnostic.rule.id.into())),
        code_description: page.map(|href| lsp::CodeDescription { href }),
        source: Some("podsight".into()),
        message: sentence(&shown.message),
        related_information: Some(related.collect::<Vec<_>>()).filter(|related| !related.is_empty()),
        ..Default::default()
    }
}

pub fn hover(snapshot: &Snapshot, hover: Hover) -> lsp::Hover {
    lsp::Hover {
        range: Some(range(snapshot, &snapshot.file, hover.span)),
        contents: lsp::HoverContents::Markup(markup(snapshot, hover.markdown.show(&snapshot.secrets()))),
    }
}

pub fn hint(snapshot: &Snapshot, hint: Hint, secrets: &Secrets) -> lsp::InlayHint {
    lsp::InlayHint {
        position: position(snapshot, &snapshot.file, hint.offset),
        label: hint.label.show(secrets).into(),
        tooltip: hint.tooltip.map(|markdown| markup(snapshot, markdown.show(secrets)).into()),
        padding_left: Some(true),
        padding_right: None,
        kind: None,
        text_edits: None,
        data: None,
    }
}

pub fn lens(snapshot: &Snapshot, lens: Lens, secrets: &Secrets) -> lsp::CodeLens {
    let range = range(snapshot, &snapshot.file, lens.span);
    let name = if snapshot.abilities.is_extension { views::SHOW_PAGE } else { lens_detail::COMMAND };
    let command = lsp::Command::new(
        sentence(&lens.title.show(secrets)),
        name.into(),
        Some(vec![views::place(snapshot, range.start)]),
    );
    lsp::CodeLens { range, command: Some(command), data: None }
}

pub fn symbol(snapshot: &Snapshot, symbol: Symbol) -> lsp::DocumentSymbol {
    #[expect(deprecated, reason = "the struct cannot be built without this field")]
    lsp::DocumentSymbol {
        name: symbol.name,
        detail: symbol.detail,
        kind: match symbol.kind {
            SymbolKind::Object => lsp::SymbolKind::CLASS,
            SymbolKind::Container => lsp::SymbolKind::PACKAGE,
            SymbolKind::Definition => lsp::SymbolKind::FUNCTION,
            SymbolKind::Branch => lsp::SymbolKind::NAMESPACE,
            SymbolKind::Map => lsp::SymbolKind::MODULE,
            SymbolKind::List => lsp::SymbolKind::ARRAY,
            SymbolKind::Value => lsp::SymbolKind::PROPERTY,
        },
        tags: None,
        deprecated: None,
        range: range(snapshot, &snapshot.file, symbol.span),
        selection_range: range(snapshot, &snapshot.file, symbol.selection),
        children: Some(symbol.children.into_iter().map(|child| self::symbol(snapshot, child)).collect()),
    }
}

pub fn action_kind(kind: ActionKind) -> CodeActionKind {
    match kind {
        ActionKind::QuickFix => CodeActionKind::QUICKFIX,
        ActionKind::Refactor => CodeActionKind::REFACTOR,
        ActionKind::FixAll => CodeActionKind::SOURCE_FIX_ALL,
    }
}

pub fn workspace_symbol(surroundings: &Surroundings, file: &File, symbol: Symbol) -> Option<lsp::SymbolInformation> {
    #[expect(deprecated, reason = "the struct cannot be built without this field")]
    Some(lsp::SymbolInformation {
        location: lsp::Location::new(surroundings.uri(file.path())?, range(surroundings, file, symbol.selection)),
        name: symbol.name,
        kind: lsp::SymbolKind::CLASS,
        container_name: symbol.detail,
        tags: None,
        deprecated: None,
    })
}

/// `None` if it edits a file that the editor cannot be pointed at.
pub fn workspace_edit(snapshot: &Surroundings, edits: ide::Edits) -> Option<lsp::WorkspaceEdit> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for (path, edit) in edits {
        // A rename also edits files of a chart that are not loaded, such as its schema.
        let range = range(snapshot, &*snapshot.workspace.reader().yaml_file(&path)?, edit.span);
        by_file.entry(path).or_default().push(lsp::TextEdit::new(range, edit.text));
    }
    let mut edit = lsp::WorkspaceEdit::default();
    if snapshot.abilities.versioned_edits {
        let documents = by_file.into_iter().map(|(path, edits)| {
            let (uri, version) = (snapshot.uri(&path)?, snapshot.version(&path));
            Some(lsp::TextDocumentEdit {
                text_document: lsp::OptionalVersionedTextDocumentIdentifier { uri, version },
                edits: edits.into_iter().map(OneOf::Left).collect(),
            })
        });
        edit.document_changes = Some(lsp::DocumentChanges::Edits(documents.collect::<Option<_>>()?));
    } else {
        let documents = by_file.into_iter().map(|(path, edits)| Some((snapshot.uri(&path)?, edits)));
        edit.changes = Some(documents.collect::<Option<_>>()?);
    }
    Some(edit)
}

pub fn action(snapshot: &Snapshot, action: Action, secrets: &Secrets) -> Option<lsp::CodeAction> {
    Some(lsp::CodeAction {
        title: sentence(&action.title),
        kind: Some(action_kind(action.kind)),
        diagnostics: action.finding.map(|finding| vec![diagnostic(snapshot, &finding, secrets)]),
        edit: Some(workspace_edit(snapshot, action.edits)?),
        is_preferred: action.preferred.then_some(true),
        ..Default::default()
    })
}
