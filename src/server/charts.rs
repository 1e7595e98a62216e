//! What only a chart's files get: faded branches, and the choice of the values that they are shown with.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use tower_lsp::lsp_types::{self as lsp, MessageActionItem, MessageType, Url};

use super::session::Session;
use super::snapshot::Snapshot;
use super::to_proto;
use crate::ide::charts::values_name;
use crate::model::UnitId;
use crate::phrase::shorten;

/// Takes a [`Choice`]. Without its `values`, it asks the user.
pub const CHOOSE_VALUES: &str = "podsight.chooseValues";

#[derive(Deserialize)]
pub struct Choice {
    uri: Url,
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

fn command(snapshot: &Snapshot, title: String, values: Option<&str>) -> lsp::Command {
    lsp::Command::new(
        shorten(&title, 100),
        CHOOSE_VALUES.into(),
        Some(vec![json!({"uri": snapshot.document.uri, "values": values})]),
    )
}

pub fn lens(snapshot: &Snapshot) -> Option<lsp::CodeLens> {
    let title = format!("Shown with {}", values_name(&snapshot.analysis().values_choices()?.shown));
    Some(lsp::CodeLens { range: lsp::Range::default(), command: Some(command(snapshot, title, None)), data: None })
}

/// They are offered on the first line, where the lens is, for editors that have no lenses.
pub fn actions(
    snapshot: &Snapshot,
    range: lsp::Range,
    context: &lsp::CodeActionContext,
) -> Vec<lsp::CodeActionOrCommand> {
    let is_wanted =
        context.only.as_ref().map_or(range.start.line == 0, |only| only.contains(&lsp::CodeActionKind::SOURCE));
    let Some(choices) = is_wanted.then(|| snapshot.analysis().values_choices()).flatten() else { return Vec::new() };
    let action = |name: &str| {
        let command = command(snapshot, format!("Show with {name}"), Some(name));
        let (title, kind) = (command.title.clone(), Some(lsp::CodeActionKind::SOURCE));
        match snapshot.abilities.action_literals {
            true => lsp::CodeAction { title, kind, command: Some(command), ..Default::default() }.into(),
            false => command.into(),
        }
    };
    choices.all.iter().filter(|it| **it != choices.shown).map(|it| action(values_name(it))).collect()
}

/// A choice that is given holds once this returns. The user is asked without holding the request up.
pub async fn choose(session: Arc<Session>, Choice { uri, values }: Choice) {
    let Ok(Some(choices)) = session.answer_for_file(&uri, |it| it.analysis().values_choices()).await else { return };
    match values {
        Some(name) => show_with(&session, choices.all, &name),
        None => _ = tokio::spawn(ask(session, choices.all)),
    }
}

async fn ask(session: Arc<Session>, units: Vec<UnitId>) {
    let item = |it| MessageActionItem { title: values_name(it).to_owned(), properties: Default::default() };
    let items = units.iter().map(item).collect();
    let question = session.client.show_message_request(MessageType::INFO, "Show this chart with:", Some(items));
    if let Ok(Some(answer)) = question.await {
        show_with(&session, units, &answer.title);
    }
}

fn show_with(session: &Session, units: Vec<UnitId>, name: &str) {
    if let Some(unit) = units.into_iter().find(|it| values_name(it) == name) {
        session.reconfigure(|state| state.choose_values(unit));
    }
}
