//! What only a chart's files get: faded branches, and the choice of the release or the values that they are shown with.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::lsp_types::{self as lsp, Url};

use super::session::Session;
use super::snapshot::Snapshot;
use super::{to_proto, views};
use crate::model::UnitId;
use crate::phrase::shorten;
use crate::text::{Span, lines};

/// Takes a [`Choice`]. Without its `values`, it asks the user.
pub const CHOOSE_VALUES: &str = "podsight.chooseValues";
/// Takes a document's URI, and returns what its chart can be shown with in the chosen environment.
pub const LIST_VALUES: &str = "podsight.listValues";
/// Takes a document and a position in a faded branch. Shows the chart with values under which that branch runs.
pub const SHOW_BRANCH: &str = "podsight.showBranch";
/// The extension's command that offers those in a list that can be searched.
const PICK_VALUES: &str = "podsight.pickValues";

#[derive(Deserialize)]
pub struct Choice {
    uri: Url,
    /// The name or the id of a release, or of a set of values.
    values: Option<String>,
}

/// Editors fade a hint that is tagged as unnecessary, and keep it out of their lists of problems.
pub fn faded(snapshot: &Snapshot) -> Vec<lsp::Diagnostic> {
    let idle = if snapshot.show_hints && !snapshot.document.excluded {
        snapshot.analysis().idle_branches()
    } else {
        Vec::new()
    };
    let diagnostic = |(span, message): (_, String)| lsp::Diagnostic {
        range: to_proto::range(snapshot, &snapshot.file, span),
        severity: Some(lsp::DiagnosticSeverity::HINT),
        source: Some("podsight".into()),
        message: to_proto::sentence(&message),
        tags: Some(vec![lsp::DiagnosticTag::UNNECESSARY]),
        ..Default::default()
    };
    idle.into_iter().map(diagnostic).collect()
}

/// For a cursor in a faded branch, or on the action that opens one. The values are sought only once it is chosen.
pub fn offer_to_show(snapshot: &Snapshot, cursor: lsp::Position) -> Option<lsp::Command> {
    let (offset, idle) = (snapshot.offset(cursor), snapshot.analysis().idle_branches());
    let is_at_cursor = |span: &Span| {
        let template = snapshot.file.template();
        let before = template.source[..span.start as usize].trim_end().len() as u32;
        let head = template.action_at(before.saturating_sub(2)).map_or(span.start, |it| it.start);
        (lines::around(&template.source, head as usize).start as u32..=span.end).contains(&offset)
    };
    let span = idle.into_iter().map(|(span, _)| span).find(is_at_cursor)?;
    let inside = to_proto::range(snapshot, &snapshot.file, Span::at(offset.max(span.start))).start;
    Some(lsp::Command::new(
        "Show this branch".to_owned(),
        SHOW_BRANCH.into(),
        Some(vec![views::place(snapshot, inside)]),
    ))
}

pub async fn show_branch(session: &Session, at: lsp::TextDocumentPositionParams) {
    let seek = move |it: &Snapshot| it.workspace.reader().trial_for_branch(&it.file, it.offset(at.position));
    match session.answer(&at.text_document.uri, seek).await {
        Ok(Some((chart, trial))) => session.reconfigure(|state| state.choose_trial(chart, trial)),
        _ => {
            session
                .client
                .show_message(lsp::MessageType::INFO, "podsight found no values under which this branch runs.")
                .await
        }
    }
}

fn command(snapshot: &Snapshot, title: String, values: Option<&str>) -> lsp::Command {
    let argument = json!({"uri": snapshot.document.uri, "values": values});
    lsp::Command::new(shorten(&title, 100), CHOOSE_VALUES.into(), Some(vec![argument]))
}

/// The units that are offered, each with its name. Two deployers of one name are told apart by their ids.
fn offered(snapshot: &Snapshot) -> Vec<(UnitId, String)> {
    let units = snapshot.workspace.reader().offered_choices(&snapshot.file);
    let names: Vec<String> = units.iter().map(|it| snapshot.analysis().choice_name(it)).collect();
    let distinct = |(unit, name): (UnitId, &String)| {
        let name = match &unit.variant {
            Some(variant) if names.iter().filter(|it| *it == name).count() > 1 => format!("{name}: {variant}"),
            _ => name.clone(),
        };
        (unit, name)
    };
    units.into_iter().zip(&names).map(distinct).collect()
}

pub fn list(snapshot: &Snapshot) -> Option<Value> {
    let (reader, shown) = (snapshot.workspace.reader(), &snapshot.workspace.shown_unit(&snapshot.file).id);
    let item = |(unit, name): (UnitId, String)| {
        let is_deployed = reader.standing_of(&unit).is_none();
        json!({"id": views::id(&unit), "name": name, "isShown": unit == *shown, "isDeployed": is_deployed})
    };
    Some(offered(snapshot).into_iter().map(item).collect())
}

pub fn lens(snapshot: &Snapshot) -> Option<lsp::CodeLens> {
    if !snapshot.analysis().has_choices() {
        return None;
    }
    let mut command = command(snapshot, format!("Shown with {}", snapshot.analysis().shown_name()), None);
    if snapshot.abilities.is_extension {
        command.command = PICK_VALUES.into();
    }
    Some(lsp::CodeLens { range: lsp::Range::default(), command: Some(command), data: None })
}

/// One for each choice but the shown one.
pub fn commands(snapshot: &Snapshot) -> Vec<lsp::Command> {
    if !snapshot.analysis().has_choices() {
        return Vec::new();
    }
    let shown = &snapshot.workspace.shown_unit(&snapshot.file).id;
    let others = offered(snapshot).into_iter().filter(|(unit, _)| unit != shown);
    others.map(|(unit, name)| command(snapshot, format!("Show with {name}"), Some(&views::id(&unit)))).collect()
}

/// A choice that is given holds once this returns. The user is asked without holding the request up.
pub async fn choose(session: Arc<Session>, Choice { uri, values }: Choice) {
    let chart = |it: &Snapshot| it.workspace.reader().chart_with(&it.file).cloned();
    let Some(wanted) = values else {
        if let Ok(Some((chart, units))) = session.answer_for_file(&uri, move |it| Some((chart(it)?, offered(it)))).await
        {
            tokio::spawn(ask(session, chart, units));
        }
        return;
    };
    let find = move |it: &Snapshot| {
        let is_wanted = |unit: &UnitId| views::id(unit) == wanted || it.analysis().choice_name(unit) == wanted;
        Some((chart(it)?, it.workspace.reader().choices(&it.file).into_iter().find(is_wanted)?))
    };
    if let Ok(Some((chart, unit))) = session.answer_for_file(&uri, find).await {
        session.reconfigure(|state| state.choose_release(chart, unit));
    }
}

async fn ask(session: Arc<Session>, chart: Arc<Path>, units: Vec<(UnitId, String)>) {
    let answer = session.ask("Show this chart with:", units.iter().map(|it| it.1.clone()).collect()).await;
    if let Some((unit, _)) = units.into_iter().find(|(_, name)| Some(name) == answer.as_ref()) {
        session.reconfigure(|state| state.choose_release(chart, unit));
    }
}
