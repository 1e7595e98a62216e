//! What the VS Code extension shows beside a manifest: rendered pages, and what a file deploys.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::lsp_types::{self as lsp, Url};

use super::snapshot::Snapshot;
use super::to_proto;
use crate::diagnostics::{self, Rule};
use crate::ide::deployment;
use crate::model::cache::Cache;
use crate::model::{File, UnitId, guard};
use crate::report::explain::{self, Remark};
use crate::workspace::Workspace;

/// Takes a [`Subject`], and returns the `title` and the `markdown` of its page.
pub const DESCRIBE: &str = "podsight.describe";
/// Takes a [`RenderRequest`].
pub const RENDER_FILE: &str = "podsight.renderFile";
/// Takes nothing, and returns the page of `podsight report` for the whole workspace.
pub const REPORT: &str = "podsight.workspaceReport";
/// The extension's command that asks for a subject's page and shows it.
pub const SHOW_PAGE: &str = "podsight.showPage";

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Subject {
    Rule { rule: String },
    Place(lsp::TextDocumentPositionParams),
}

#[derive(Deserialize)]
pub struct RenderRequest {
    pub uri: Url,
    unit: Option<String>,
}

pub fn place(snapshot: &Snapshot, position: lsp::Position) -> Value {
    json!({"textDocument": {"uri": snapshot.document.uri}, "position": position})
}

/// A link that has the extension show a page.
pub fn link(subject: Value) -> String {
    let arguments = json!([subject]).to_string();
    format!(
        "command:{SHOW_PAGE}?{}",
        percent_encoding::utf8_percent_encode(&arguments, percent_encoding::NON_ALPHANUMERIC)
    )
}

pub fn rule_link(rule: &Rule) -> Option<Url> {
    link(json!({"rule": rule.id})).parse().ok()
}

pub fn rule_page(id: &str) -> Option<Value> {
    diagnostics::rule(id).map(|rule| json!({"title": rule.id, "markdown": rule.explanation()}))
}

pub fn place_page(snapshot: &Snapshot, position: lsp::Position) -> Option<Value> {
    let hover = snapshot.analysis().hover(snapshot.offset(position))?;
    let name = snapshot.file.path().file_name().unwrap_or_default().to_string_lossy();
    Some(
        json!({"title": format!("About {name}:{}", position.line + 1), "markdown": hover.markdown.show(&snapshot.secrets())}),
    )
}

/// What the editor knows a unit by.
pub fn id(unit: &UnitId) -> String {
    format!("{}#{}", unit.file.display(), unit.variant.as_deref().unwrap_or_default())
}

pub fn rendering(snapshot: &Snapshot, request: &RenderRequest) -> Option<Value> {
    let found = deployment::of(snapshot.analysis(), &snapshot.file, |unit| request.unit == Some(id(unit)));
    let folder = snapshot.file.path().parent()?;
    let units = found.units.iter();
    let units = units
        .map(|(unit, name)| json!({"id": id(unit), "name": name, "detail": crate::vfs::relative(folder, &unit.file)}));
    let sources = found.sources.iter().map(|place| {
        let lsp::Location { uri, range } = to_proto::location(snapshot, place.as_ref()?)?;
        Some(json!({"uri": uri, "line": range.start.line, "character": range.start.character}))
    });
    Some(json!({
        "text": found.text,
        "unit": id(&found.units[found.shown].0),
        "units": units.collect::<Vec<_>>(),
        "faults": found.faults,
        "sources": sources.collect::<Vec<_>>(),
    }))
}

/// `folders` are the editor's. Files are named from the one that they lie in.
pub fn report(workspace: &Workspace, folders: &[Arc<Path>]) -> String {
    let name = |path: &Path| {
        let inner = folders.iter().find_map(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
        if inner.as_os_str().is_empty() { ".".to_owned() } else { inner.display().to_string() }
    };
    let mut files: Vec<&File> =
        workspace.files().map(|it| &**it).filter(|it| Cache::around(it.path()).is_none()).collect();
    files.retain(|file| guard::guarded(file.path(), || workspace.not_deployed(file).is_none()).unwrap_or(true));
    files.sort_by_key(|file| file.path());
    let checker = diagnostics::Checker::default();
    let secrets = checker.secrets(workspace);
    let remarks = |file: &&File| {
        let findings = guard::guarded(file.path(), || checker.check(workspace, file)).unwrap_or_default();
        findings.iter().map(|it| Remark::new(workspace, file, &name(file.path()), it, &secrets)).collect::<Vec<_>>()
    };
    let title = folders.first().and_then(|it| it.file_name()).map_or("Workspace".into(), |it| it.to_string_lossy());
    explain::report(workspace, &files, &name).html(&title, &files.iter().flat_map(remarks).collect::<Vec<_>>())
}
