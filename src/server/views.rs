//! What the VS Code extension shows beside a manifest: rendered pages, and what a file deploys.

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::lsp_types::{self as lsp, Url};

use super::snapshot::Snapshot;
use super::to_proto;
use crate::diagnostics::{self, Rule};
use crate::ide::deployment;
use crate::model::UnitId;

/// Takes a [`Subject`], and returns the `title` and the `markdown` of its page.
pub const DESCRIBE: &str = "podsight.describe";
/// Takes a [`RenderRequest`].
pub const RENDER_FILE: &str = "podsight.renderFile";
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
    Some(json!({"title": format!("About {name}:{}", position.line + 1), "markdown": hover.markdown}))
}

pub fn rendering(snapshot: &Snapshot, request: &RenderRequest) -> Option<Value> {
    let id = |unit: &UnitId| format!("{}#{}", unit.file.display(), unit.variant.as_deref().unwrap_or_default());
    let found = deployment::of(&snapshot.workspace, &snapshot.file, |unit| request.unit == Some(id(unit)));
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
        "sources": sources.collect::<Vec<_>>(),
    }))
}
