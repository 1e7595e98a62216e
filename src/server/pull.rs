//! The offer to pull what a file lacks. Taking it runs `podsight pull`, since the server itself opens no connection.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use tower_lsp::lsp_types::{self as lsp, MessageType};

use super::session::Session;
use super::snapshot::Snapshot;
use super::state::State;
use super::to_proto;
use crate::text::Span;

/// Takes a document's URI, and pulls the schemas, charts and bases that it refers to.
pub const COMMAND: &str = "podsight.pull";

pub fn offer(snapshot: &Snapshot, range: Span) -> Option<lsp::CodeActionOrCommand> {
    let title = "Pull the schemas and charts that this file lacks".to_owned();
    if !snapshot.file.path().is_absolute() || snapshot.analysis().lacking(range).is_empty() {
        return None;
    }
    let command =
        lsp::Command::new(title.clone(), COMMAND.into(), Some(vec![serde_json::json!(snapshot.document.uri)]));
    let (kind, is_literal) = (Some(lsp::CodeActionKind::QUICKFIX), snapshot.abilities.action_literals);
    Some(match is_literal {
        true => lsp::CodeAction { title, kind, command: Some(command), ..Default::default() }.into(),
        false => command.into(),
    })
}

pub async fn run(session: Arc<Session>, path: Arc<Path>) {
    let cache = session.state().snapshot(&path).and_then(|it| it.file.settings.cache.clone());
    let pull = move || {
        #[allow(clippy::disallowed_methods, reason = "the server leaves the network to `podsight pull`")]
        let mut command = Command::new(std::env::current_exe()?);
        // The editor's own settings may have chosen the cache.
        command.envs(cache.iter().filter_map(|it| Some(("PODSIGHT_CACHE", it.folder().parent()?))));
        command.args(["pull", "--"]).arg(&*path).stdin(Stdio::null()).output()
    };
    let (level, message) = match tokio::task::spawn_blocking(pull).await {
        Ok(Ok(output)) => {
            let progress = String::from_utf8_lossy(&output.stderr);
            let remarks = progress.lines().filter(|line| !line.starts_with('[')).take(3);
            let outcome = String::from_utf8_lossy(&output.stdout);
            let level = if output.status.success() { MessageType::INFO } else { MessageType::WARNING };
            (level, outcome.lines().chain(remarks).collect::<Vec<_>>().join(" "))
        }
        Ok(Err(error)) => (MessageType::ERROR, format!("`podsight pull` could not be started: {error}")),
        Err(_) => return,
    };
    session.reconfigure(State::reload_pulled);
    session.client.show_message(level, to_proto::sentence(&message)).await;
}
