//! Sends diagnostics: at once for the document being edited, and for the other open ones when typing pauses.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use rustc_hash::FxHashMap;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, timeout_at};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::{self as lsp, MessageType};

use super::first_answer::Earlier;
use super::session::Session;
use super::snapshot::Snapshot;
use super::state::Document;
use super::{requests, to_proto};
use crate::model::cancellable;

/// The longest that a change elsewhere waits before the other documents follow it.
const FOLLOW_AFTER: Duration = Duration::from_millis(100);

/// Tells the extension whether a document is for Kubernetes, so that typing in other YAML stays as it is without us.
enum DocumentChecked {}

impl Notification for DocumentChecked {
    type Params = serde_json::Value;
    const METHOD: &str = "podsight/documentChecked";
}

/// Checks one document at a time. Edits that arrive meanwhile share the next check.
pub async fn run(session: Arc<Session>) {
    let mut sent: FxHashMap<Arc<Path>, (Weak<Document>, u64)> = FxHashMap::default();
    let mut complete_checks: FxHashMap<Arc<Path>, Arc<Earlier>> = FxHashMap::default();
    let mut deadline = None;
    loop {
        let problems = session.state().take_new_problems();
        for problem in problems {
            session.client.show_message(MessageType::ERROR, to_proto::sentence(&problem)).await;
        }
        let Some(snapshot) = session.state().next_unchecked() else {
            if !session.state().others_are_stale() {
                sent.retain(|_, (document, _)| document.strong_count() > 0);
                complete_checks.retain(|path, _| sent.contains_key(path));
                session.state_changed.notified().await;
            } else if timeout_at(
                *deadline.get_or_insert(Instant::now() + FOLLOW_AFTER),
                session.state_changed.notified(),
            )
            .await
            .is_err()
            {
                deadline = None;
                session.reconfigure(|state| state.recheck_others());
            }
            continue;
        };
        let (path, document) = (snapshot.file.path().clone(), snapshot.document.clone());
        if let Some(earlier) = complete_checks.get(&path).cloned()
            && publish_first_answer(&session, earlier, snapshot.clone()).await
        {
            sent.remove(&path);
        }
        let is_extension = snapshot.abilities.is_extension;
        let check = move |it: &Snapshot| {
            let diagnostics = requests::diagnostics(it);
            let complete = Earlier::of(it, &diagnostics);
            (diagnostics, complete, is_extension && it.analysis().is_for_kubernetes())
        };
        let outcome = spawn_blocking(move || cancellable(|| snapshot.guarded(check))).await;
        let Ok(checked) = outcome.unwrap_or(Ok(None)) else {
            session.state().check_later(path);
            continue;
        };
        // After a panic, no diagnostics are better than those of an earlier text.
        let (diagnostics, complete, is_for_kubernetes) = checked.unwrap_or_default();
        match complete {
            Some(complete) => complete_checks.insert(path.clone(), Arc::new(complete)),
            None => complete_checks.remove(&path),
        };
        if is_extension {
            let params = serde_json::json!({"uri": document.uri, "isForKubernetes": is_for_kubernetes});
            session.client.send_notification::<DocumentChecked>(params).await;
        }
        if !session.state().finish_check(&path) {
            continue;
        }
        let now = (Arc::downgrade(&document), fingerprint(&diagnostics));
        if sent.insert(path, now.clone()).is_none_or(|before| !before.0.ptr_eq(&now.0) || before.1 != now.1) {
            session.client.publish_diagnostics(document.uri.clone(), diagnostics, Some(document.version)).await;
        }
    }
}

/// Whether there was one to send.
async fn publish_first_answer(session: &Session, earlier: Arc<Earlier>, snapshot: Snapshot) -> bool {
    let (path, document) = (snapshot.file.path().clone(), snapshot.document.clone());
    let outcome =
        spawn_blocking(move || cancellable(|| snapshot.guarded(|it| earlier.first_answer(it)).flatten())).await;
    let Ok(Ok(Some(diagnostics))) = outcome else { return false };
    if !session.state().finish_check(&path) {
        return false;
    }
    session.client.publish_diagnostics(document.uri.clone(), diagnostics, Some(document.version)).await;
    true
}

pub fn fingerprint(diagnostics: &[lsp::Diagnostic]) -> u64 {
    let mut hasher = DefaultHasher::new();
    let corners = |range: lsp::Range| [range.start.line, range.start.character, range.end.line, range.end.character];
    for it in diagnostics {
        (corners(it.range), &it.message, it.severity == Some(lsp::DiagnosticSeverity::ERROR)).hash(&mut hasher);
        for related in it.related_information.iter().flatten() {
            (&related.location.uri, corners(related.location.range)).hash(&mut hasher);
        }
    }
    hasher.finish()
}
