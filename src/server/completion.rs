//! The answer to a request for completion.

use tower_lsp::lsp_types::{self as lsp, CompletionItemKind, InsertTextFormat, InsertTextMode};

use super::snapshot::Snapshot;
use super::to_proto;
use crate::ide::{Completion, CompletionKind, Prompt};

/// The extension's command that opens a list of offers.
const SUGGEST: &str = "podsight.suggest";
/// The extension gives this as the trigger character when the user has pressed the key that opens the list.
const REQUESTED: &str = "podsight.requested";
const NEW_ITEM: &str = "starts a new item";

pub fn complete(
    snapshot: &Snapshot,
    position: lsp::Position,
    context: Option<lsp::CompletionContext>,
) -> Option<lsp::CompletionResponse> {
    let prompt = match context {
        Some(it) if it.trigger_character.as_deref() == Some(REQUESTED) => Prompt::Request,
        Some(it) if it.trigger_kind == lsp::CompletionTriggerKind::TRIGGER_CHARACTER => Prompt::Trigger,
        _ => Prompt::Word,
    };
    let all = snapshot.analysis().completions(snapshot.offset(position), prompt)?;
    let items = all.show(&snapshot.secrets());
    // VS Code keeps an incomplete list open until the next one arrives, and Enter would take an outdated item. So its
    // lists are complete, and their offers stop matching at the next key.
    let is_extension = snapshot.abilities.is_extension;
    let is_incomplete = !is_extension && items.iter().any(|item| item.lasts_for().is_none());
    let filter_text = |item: &Completion| match item.lasts_for() {
        // The space is there because an empty text counts as none.
        None if is_extension && prompt != Prompt::Request => format!("{} ", all.typed),
        matched => format!("{0}{1}{0}", all.quote, matched.unwrap_or(&item.label)),
    };
    let range = |span| to_proto::range(snapshot, &snapshot.file, span);
    let (replaced, digits) = (range(all.span), items.len().to_string().len());
    let unless_empty = |text: String| Some(text).filter(|text| !text.is_empty());
    let item = |(index, item): (usize, Completion)| {
        // Editors indent a snippet's further lines like the cursor's. Plain text goes in as it is.
        let markup = if snapshot.abilities.snippets && !matches!(item.kind, CompletionKind::Kind) {
            item.snippet.markup()
        } else {
            None
        };
        let text = markup.map_or_else(|| item.snippet.plain(&all.line_break), str::to_owned);
        let mode = if markup.is_some() { InsertTextMode::ADJUST_INDENTATION } else { InsertTextMode::AS_IS };
        let filter_text = Some(filter_text(&item)).filter(|it| *it != item.label);
        lsp::CompletionItem {
            kind: Some(match item.kind {
                CompletionKind::Key => CompletionItemKind::PROPERTY,
                CompletionKind::Value => CompletionItemKind::ENUM_MEMBER,
                CompletionKind::Kind => CompletionItemKind::CLASS,
                CompletionKind::Name => CompletionItemKind::REFERENCE,
                CompletionKind::Quantity => CompletionItemKind::UNIT,
                CompletionKind::Function => CompletionItemKind::FUNCTION,
                CompletionKind::Template => CompletionItemKind::SNIPPET,
            }),
            label_details: all
                .starts_item
                .then(|| lsp::CompletionItemLabelDetails { detail: None, description: Some(NEW_ITEM.to_owned()) }),
            command: (item.opens_values && is_extension)
                .then(|| lsp::Command::new("Offer values".into(), SUGGEST.into(), None)),
            detail: match all.starts_item {
                true => Some(format!("{NEW_ITEM} · {}", item.detail).trim_end_matches([' ', '·']).to_owned()),
                false => unless_empty(item.detail),
            },
            documentation: unless_empty(item.summary).map(lsp::Documentation::String),
            tags: item.is_deprecated.then(|| vec![lsp::CompletionItemTag::DEPRECATED]),
            sort_text: Some(format!("{index:0digits$}")),
            filter_text,
            insert_text_format: markup.map(|_| InsertTextFormat::SNIPPET),
            insert_text_mode: text.contains('\n').then_some(mode),
            text_edit: Some(lsp::TextEdit::new(replaced, text).into()),
            additional_text_edits: item.also.map(|edit| vec![lsp::TextEdit::new(range(edit.span), edit.text)]),
            label: item.label,
            ..Default::default()
        }
    };
    let items = items.into_iter().enumerate().map(item).collect();
    Some(lsp::CompletionList { is_incomplete, items }.into())
}
