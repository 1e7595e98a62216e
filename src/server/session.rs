//! The state, shared between handlers and background tasks, and all that the server says unasked.
//!
//! Every request to the editor is made from a task of its own: tower-lsp crashes if a handler that awaits one is
//! cancelled.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use serde_json::Value;
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio::task::spawn_blocking;
use tower_lsp::lsp_types::{ConfigurationItem, InitializeParams, MessageActionItem, MessageType, Registration, Url};
use tower_lsp::{Client, jsonrpc};

use super::editor_process::EditorProcess;
use super::editor_settings::{self, EditorSettings};
use super::snapshot::Snapshot;
use super::state::State;
use super::{closed_files, from_proto, indexer, publisher, test_runner};
use crate::model::{Cancellation, Cancelled, cancellable};

/// How often settings files are compared with the disk. Not every editor reports changes, and there are few to read.
const SETTINGS_POLL: Duration = Duration::from_secs(1);

#[derive(Default)]
struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

pub struct Session {
    pub client: Client,
    state: Mutex<State>,
    pub runtime: Handle,
    /// One for each of the tasks that follow the state: those for open documents, for closed files and for tests.
    pub state_changed: Notify,
    pub workspace_changed: Notify,
    pub tests_are_stale: Notify,
    /// For the requests that wait for the indexer.
    pub settled: Notify,
    /// Counts changes of configuration, so that a slow answer cannot undo a later one.
    configurations: AtomicU64,
}

impl Session {
    pub fn new(client: Client, runtime: Handle) -> Session {
        Session {
            client,
            state: Mutex::new(State::new(&InitializeParams::default(), mpsc::channel().0)),
            runtime,
            state_changed: Notify::new(),
            workspace_changed: Notify::new(),
            tests_are_stale: Notify::new(),
            settled: Notify::new(),
            configurations: AtomicU64::new(0),
        }
    }

    pub fn start(self: &Arc<Self>, params: &InitializeParams) {
        let (session, (sender, jobs)) = (self.clone(), mpsc::channel());
        *self.state() = State::new(params, sender.clone());
        std::thread::spawn(move || indexer::run(session, sender, jobs));
        tokio::spawn(publisher::run(self.clone()));
        tokio::spawn(closed_files::run(self.clone()));
        tokio::spawn(test_runner::run(self.clone()));
        tokio::spawn(self.clone().keep_watch(EditorProcess::find(params.process_id)));
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the state, and has diagnostics follow.
    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state());
        self.state_changed.notify_one();
        self.workspace_changed.notify_one();
        self.tests_are_stale.notify_one();
        result
    }

    /// Like `update`, for a change that returns whether hints and lenses must be asked for again.
    pub fn reconfigure(&self, change: impl FnOnce(&mut State) -> bool) {
        if !self.update(change) {
            return;
        }
        let abilities = self.state().abilities;
        if abilities.refresh_hints {
            let client = self.client.clone();
            self.runtime.spawn(async move { client.inlay_hint_refresh().await });
        }
        if abilities.refresh_lenses {
            let client = self.client.clone();
            self.runtime.spawn(async move { client.code_lens_refresh().await });
        }
    }

    /// Answers a request from the document as it is now, on another thread. A panic there costs only this answer, and
    /// the work stops if the request is cancelled.
    pub async fn answer<T: Send + 'static>(
        &self,
        uri: &Url,
        work: impl FnOnce(&Snapshot) -> Option<T> + Send + 'static,
    ) -> jsonrpc::Result<Option<T>> {
        let snapshot = self.state().snapshot(&from_proto::path(uri));
        Self::answer_from(snapshot, work).await
    }

    /// Returns once every file of the workspace has been read.
    pub async fn indexed(&self) {
        loop {
            let settled = self.settled.notified();
            if self.state().is_settled() {
                return;
            }
            settled.await;
        }
    }

    /// Like `answer`, for what would be wrong without all files. It fails if the document changes while it waits, since
    /// the request's position then means something else.
    pub async fn answer_when_indexed<T: Send + 'static>(
        &self,
        uri: &Url,
        work: impl FnOnce(&Snapshot) -> Option<T> + Send + 'static,
    ) -> jsonrpc::Result<Option<T>> {
        let path = from_proto::path(uri);
        let version = self.state().snapshot(&path).map(|it| it.document.version);
        self.indexed().await;
        let snapshot = self.state().snapshot(&path);
        if snapshot.as_ref().map(|it| it.document.version) != version {
            return Err(jsonrpc::Error::new(jsonrpc::ErrorCode::ContentModified));
        }
        Self::answer_from(snapshot, work).await
    }

    /// Like `answer`, for a view that may stay open after its file is closed.
    pub async fn answer_for_file<T: Send + 'static>(
        &self,
        uri: &Url,
        work: impl FnOnce(&Snapshot) -> Option<T> + Send + 'static,
    ) -> jsonrpc::Result<Option<T>> {
        let snapshot = self.state().snapshot_of_file(&from_proto::path(uri));
        Self::answer_from(snapshot, work).await
    }

    async fn answer_from<T: Send + 'static>(
        snapshot: Option<Snapshot>,
        work: impl FnOnce(&Snapshot) -> Option<T> + Send + 'static,
    ) -> jsonrpc::Result<Option<T>> {
        let Some(mut snapshot) = snapshot else { return Ok(None) };
        // tower-lsp drops this future when the editor cancels the request.
        let request = CancelOnDrop::default();
        snapshot.surroundings.workspace.stop_on(request.0.clone());
        let is_wanted = request.0.clone();
        let outcome = spawn_blocking(move || {
            cancellable(|| {
                is_wanted.stop_if_cancelled();
                snapshot.guarded(work)
            })
        });
        match outcome.await {
            Ok(Ok(Some(answer))) => Ok(answer),
            Ok(Err(Cancelled)) => Err(jsonrpc::Error::new(jsonrpc::ErrorCode::ContentModified)),
            Ok(Ok(None)) | Err(_) => Err(jsonrpc::Error::internal_error()),
        }
    }

    /// Like `answer`, for what the editor asks for again after each edit. Rendering for it stops at the next edit.
    pub async fn answer_until_edit<T: Send + 'static>(
        &self,
        uri: &Url,
        work: impl FnOnce(&Snapshot) -> Option<T> + Send + 'static,
    ) -> jsonrpc::Result<Option<T>> {
        let next_edit = self.state().until_next_edit();
        let work = move |snapshot: &Snapshot| {
            let mut snapshot = snapshot.clone();
            if !snapshot.workspace.is_plain(&snapshot.file) {
                snapshot.surroundings.workspace.stop_on(next_edit);
            }
            work(&snapshot)
        };
        self.answer(uri, work).await
    }

    /// Has the user take one of `answers`. No handler may await this.
    pub async fn ask(&self, question: &str, answers: Vec<String>) -> Option<String> {
        let item = |title| MessageActionItem { title, properties: Default::default() };
        let items = answers.into_iter().map(item).collect();
        Some(self.client.show_message_request(MessageType::INFO, question, Some(items)).await.ok()??.title)
    }

    /// Starts indexing, and asks the editor to report changes too: it may see some that the system does not tell us of.
    pub fn follow_disk(&self) {
        self.state().replan();
        if self.state().abilities.watches_files {
            let (client, method) = (self.client.clone(), "workspace/didChangeWatchedFiles".to_owned());
            let options = serde_json::json!({"watchers": [{"globPattern": "**/*.{yaml,yml,json,toml}"}]});
            let registration = Registration { id: "podsight/files".into(), method, register_options: Some(options) };
            tokio::spawn(async move { client.register_capability(vec![registration]).await });
        }
    }

    /// Takes the settings that the editor sent, or asks for them if it sent none.
    pub fn configuration_changed(self: &Arc<Self>, sent: &Value) {
        let turn = self.configurations.fetch_add(1, Ordering::Relaxed) + 1;
        if EditorSettings::are_in(sent) {
            return self.reconfigure(|state| state.set_editor_settings(sent));
        }
        if !self.state().abilities.configuration {
            return;
        }
        let session = self.clone();
        tokio::spawn(async move {
            let item = ConfigurationItem { scope_uri: None, section: Some(editor_settings::SECTION.into()) };
            if let Ok([section, ..]) = session.client.configuration(vec![item]).await.as_deref()
                && session.configurations.load(Ordering::Relaxed) == turn
            {
                session.reconfigure(|state| state.set_editor_settings(section));
            }
        });
    }

    async fn keep_watch(self: Arc<Self>, editor: Option<EditorProcess>) {
        loop {
            tokio::time::sleep(SETTINGS_POLL).await;
            if editor.as_ref().is_some_and(|editor| !editor.is_alive()) {
                self.state().pages.delete();
                std::process::exit(1);
            }
            self.reconfigure(State::reload_settings_files);
            self.reconfigure(State::reload_pulled);
            self.state().follow_history();
        }
    }
}

#[cfg(test)]
mod tests {
    use tower_lsp::LspService;
    use tower_lsp::lsp_types::TextDocumentItem;

    use super::*;
    use crate::server::backend::Backend;
    use crate::server::requests;

    #[tokio::test]
    async fn a_panic_costs_only_its_own_answer() {
        let mut session = None;
        let _service = LspService::new(|client| {
            session = Some(Session::new(client.clone(), Handle::current()));
            Backend::new(client, Handle::current())
        });
        let (session, uri) = (session.unwrap(), Url::parse("untitled:web").unwrap());
        let text = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\n";
        session.state().open(TextDocumentItem::new(uri.clone(), "yaml".into(), 1, text.into()));

        let fails = |_: &Snapshot| -> Option<usize> { panic!("a bug") };
        assert_eq!(session.answer(&uri, fails).await, Err(jsonrpc::Error::internal_error()));
        assert_eq!(session.answer(&uri, |it| Some(requests::diagnostics(it).len())).await, Ok(Some(1)));
    }
}
