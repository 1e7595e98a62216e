//! The answers about a file's shape.

use tower_lsp::lsp_types as lsp;

use super::snapshot::Snapshot;
use super::to_proto;
use crate::text::Span;

pub fn outline(snapshot: &Snapshot) -> Option<lsp::DocumentSymbolResponse> {
    let symbols = snapshot.analysis().outline().into_iter();
    Some(lsp::DocumentSymbolResponse::Nested(symbols.map(|symbol| to_proto::symbol(snapshot, symbol)).collect()))
}

/// `None` for other YAML, so that the editor falls back to folding by indentation.
pub fn folds(snapshot: &Snapshot) -> Option<Vec<lsp::FoldingRange>> {
    let ranges = snapshot.analysis().folds().into_iter().map(|span| to_proto::range(snapshot, &snapshot.file, span));
    let mut folds: Vec<_> = (ranges.filter(|range| range.end.line > range.start.line))
        .map(|range| lsp::FoldingRange { start_line: range.start.line, end_line: range.end.line, ..Default::default() })
        .collect();
    // An editor has one fold marker for each line.
    folds.dedup_by_key(|fold| fold.start_line);
    snapshot.file.is_manifest().then_some(folds)
}

pub fn selections(snapshot: &Snapshot, positions: Vec<lsp::Position>) -> Option<Vec<lsp::SelectionRange>> {
    let selection = |position| {
        let offset = snapshot.offset(position);
        let range = |span| to_proto::range(snapshot, &snapshot.file, span);
        let outermost_first = snapshot.analysis().selections(offset).into_iter().rev();
        let nested = outermost_first.fold(None, |parent: Option<_>, span| {
            Some(lsp::SelectionRange { range: range(span), parent: parent.map(Box::new) })
        });
        nested.unwrap_or_else(|| lsp::SelectionRange { range: range(Span::at(offset)), parent: None })
    };
    Some(positions.into_iter().map(selection).collect())
}
