//! The answers about a file's outline, folds and selections.

use tower_lsp::lsp_types as lsp;

use super::snapshot::Snapshot;
use super::to_proto;
use crate::text::Span;

pub fn outline(snapshot: &Snapshot) -> Option<lsp::DocumentSymbolResponse> {
    let symbols = snapshot.analysis().outline().into_iter();
    let nested: Vec<_> = symbols.map(|symbol| to_proto::symbol(snapshot, symbol)).collect();
    if snapshot.abilities.nested_symbols {
        return Some(nested.into());
    }
    #[expect(deprecated, reason = "the struct cannot be built without this field")]
    let flat = |symbol: &lsp::DocumentSymbol, parent: Option<&String>| lsp::SymbolInformation {
        name: symbol.name.clone(),
        kind: symbol.kind,
        tags: None,
        deprecated: None,
        location: lsp::Location::new(snapshot.document.uri.clone(), symbol.range),
        container_name: parent.cloned(),
    };
    let mut pending: Vec<_> = nested.iter().rev().map(|it| (it, None)).collect();
    let mut all = Vec::new();
    while let Some((symbol, parent)) = pending.pop() {
        all.push(flat(symbol, parent));
        pending.extend(symbol.children.iter().flatten().rev().map(|child| (child, Some(&symbol.name))));
    }
    Some(lsp::DocumentSymbolResponse::Flat(all))
}

/// `None` for other YAML, so that the editor falls back to folding by indentation.
pub fn folds(snapshot: &Snapshot) -> Option<Vec<lsp::FoldingRange>> {
    let ranges = snapshot.analysis().folds()?.into_iter().map(|span| to_proto::range(snapshot, &snapshot.file, span));
    let mut folds: Vec<_> = (ranges.filter(|range| range.end.line > range.start.line))
        .map(|range| lsp::FoldingRange { start_line: range.start.line, end_line: range.end.line, ..Default::default() })
        .collect();
    // An editor has one fold marker for each line.
    folds.dedup_by_key(|fold| fold.start_line);
    Some(folds)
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
