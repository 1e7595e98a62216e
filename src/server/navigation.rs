//! The answers that lead to other places.

use tower_lsp::lsp_types as lsp;

use super::snapshot::Snapshot;
use super::to_proto;
use crate::ide;
use crate::yaml::Place;

fn locations(snapshot: &Snapshot, places: &[Place]) -> Option<Vec<lsp::Location>> {
    (!places.is_empty()).then(|| places.iter().filter_map(|place| to_proto::location(snapshot, place)).collect())
}

pub fn definition(snapshot: &Snapshot, position: lsp::Position) -> Option<lsp::GotoDefinitionResponse> {
    if let Some(path) = snapshot.analysis().linked_file(snapshot.offset(position)) {
        return Some(vec![lsp::Location::new(snapshot.uri(&path)?, lsp::Range::default())].into());
    }
    locations(snapshot, &snapshot.analysis().definitions(snapshot.offset(position))).map(Into::into)
}

pub fn links(snapshot: &Snapshot) -> Option<Vec<lsp::DocumentLink>> {
    let links = snapshot.analysis().file_links().into_iter().map(|link| lsp::DocumentLink {
        range: to_proto::range(snapshot, &snapshot.file, link.span),
        target: snapshot.uri(&link.target),
        tooltip: None,
        data: None,
    });
    Some(links.collect())
}

pub fn references(snapshot: &Snapshot, position: lsp::Position, with_declaration: bool) -> Option<Vec<lsp::Location>> {
    locations(snapshot, &snapshot.analysis().references(snapshot.offset(position), with_declaration))
}

pub fn prepare_rename(snapshot: &Snapshot, position: lsp::Position) -> Option<lsp::PrepareRenameResponse> {
    let (span, placeholder) = snapshot.analysis().renamable(snapshot.offset(position))?;
    Some(lsp::PrepareRenameResponse::RangeWithPlaceholder {
        range: to_proto::range(snapshot, &snapshot.file, span),
        placeholder,
    })
}

pub fn rename(snapshot: &Snapshot, position: lsp::Position, name: &str) -> Option<Result<lsp::WorkspaceEdit, String>> {
    let edits = snapshot.analysis().rename(snapshot.offset(position), name);
    edits.map(|edits| to_proto::workspace_edit(snapshot, edits)).transpose()
}

pub fn symbols(surroundings: &super::snapshot::Surroundings, query: &str) -> Vec<lsp::SymbolInformation> {
    let found = ide::workspace_symbols(&surroundings.workspace, query);
    found.into_iter().filter_map(|(file, symbol)| to_proto::workspace_symbol(surroundings, file, symbol)).collect()
}
