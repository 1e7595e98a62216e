//! What the server knows: the open documents and the settings. Nothing here waits or talks to the editor.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use tower_lsp::lsp_types::{self as lsp, Url};

use super::buffer::Buffer;
use super::capabilities::Abilities;
use super::editor_settings::EditorSettings;
use super::from_proto;
use super::pages::Pages;
use super::snapshot::Snapshot;
use crate::diagnostics::{self, Checker};
use crate::workspace::settings_file::SettingsFiles;
use crate::workspace::{File, Settings, Workspace};

/// The editor's view of an open file. Its text is in the workspace.
#[derive(Clone)]
pub struct Document {
    pub uri: Url,
    pub version: i32,
    pub excluded: bool,
    /// See [`Buffer::unparsed`].
    unparsed: Option<Arc<str>>,
}

pub type Documents = imbl::HashMap<Arc<Path>, Arc<Document>>;

pub struct State {
    pub abilities: Abilities,
    pub pages: Arc<Pages>,
    folders: Vec<Arc<Path>>,
    workspace: Workspace,
    documents: Documents,
    checker: Arc<Checker>,
    /// Documents whose diagnostics are out of date, each once, in the order they became so.
    unchecked: VecDeque<Arc<Path>>,
    initial_settings: EditorSettings,
    /// The latest from the editor, over the initial ones.
    editor_settings: EditorSettings,
    settings_files: SettingsFiles,
    /// What is wrong with the settings now, and what the user has been told of that.
    problems: BTreeSet<String>,
    told: BTreeSet<String>,
}

impl State {
    pub fn new(params: &lsp::InitializeParams) -> State {
        let settings = EditorSettings::parse(params.initialization_options.as_ref().unwrap_or(&Value::Null));
        let mut state = State {
            abilities: Abilities::of(&params.capabilities),
            pages: Arc::default(),
            folders: from_proto::folders(params),
            workspace: Workspace::default(),
            documents: Documents::default(),
            checker: Arc::default(),
            unchecked: VecDeque::new(),
            initial_settings: settings.clone(),
            editor_settings: settings,
            settings_files: SettingsFiles::new(diagnostics::rules().map(|rule| rule.id).collect()),
            problems: BTreeSet::new(),
            told: BTreeSet::new(),
        };
        state.reconfigure();
        state
    }

    pub fn snapshot(&self, path: &Path) -> Option<Snapshot> {
        Some(Snapshot {
            file: self.workspace.file(path)?.clone(),
            document: self.documents.get(path)?.clone(),
            workspace: self.workspace.clone(),
            documents: self.documents.clone(),
            checker: self.checker.clone(),
            pages: self.pages.clone(),
            abilities: self.abilities,
            show_hints: self.editor_settings.hints.unwrap_or(true),
            show_lenses: self.editor_settings.lenses.unwrap_or(true),
        })
    }

    pub fn open(&mut self, item: lsp::TextDocumentItem) {
        let path = from_proto::path(&item.uri);
        let (settings, excluded) = self.settings_for(&path);
        let Buffer { file, unparsed } = Buffer::new(&path, &item.text, &Arc::new(settings));
        self.store(file, Document { uri: item.uri, version: item.version, excluded, unparsed });
    }

    pub fn change(&mut self, params: lsp::DidChangeTextDocumentParams) {
        let path = from_proto::path(&params.text_document.uri);
        let (Some(file), Some(document)) = (self.workspace.file(&path), self.documents.get(&path)) else { return };
        let mut buffer = Buffer { file: file.clone(), unparsed: document.unparsed.clone() };
        for change in params.content_changes {
            buffer = buffer.changed(change, self.abilities.encoding);
        }
        let Buffer { file, unparsed } = buffer;
        self.store(file, Document { version: params.text_document.version, unparsed, ..Document::clone(document) });
    }

    /// Returns the URI under which the document's diagnostics were published.
    pub fn close(&mut self, uri: &Url) -> Option<Url> {
        let path = from_proto::path(uri);
        let document = self.documents.remove(&path)?;
        self.workspace.remove(&path);
        self.checker.forget(&path);
        self.unchecked.retain(|other| *other != path);
        Some(document.uri.clone())
    }

    fn store(&mut self, file: Arc<File>, document: Document) {
        let path = file.path().clone();
        self.workspace.insert(file);
        self.documents.insert(path.clone(), Arc::new(document));
        if !self.unchecked.contains(&path) {
            self.unchecked.push_back(path);
        }
    }

    pub fn next_unchecked(&mut self) -> Option<Snapshot> {
        let path = self.unchecked.pop_front()?;
        self.snapshot(&path)
    }

    /// Ends a check that `next_unchecked` began, and says whether its result still holds.
    pub fn finish_check(&self, path: &Arc<Path>) -> bool {
        let open = self.documents.contains_key(path);
        if !open {
            self.checker.forget(path);
        }
        open && !self.unchecked.contains(path)
    }

    /// Returns whether hints and lenses may have changed, as do the other changes of settings.
    pub fn set_editor_settings(&mut self, value: &Value) -> bool {
        let new = EditorSettings::parse(value).over(&self.initial_settings);
        let switched = (new.hints, new.lenses) != (self.editor_settings.hints, self.editor_settings.lenses);
        self.editor_settings = new;
        self.reconfigure() || switched
    }

    pub fn reload_settings_files(&mut self) -> bool {
        self.settings_files.forget_if_stale() && self.reconfigure()
    }

    pub fn change_folders(&mut self, event: &lsp::WorkspaceFoldersChangeEvent) -> bool {
        self.folders.retain(|folder| event.removed.iter().all(|gone| from_proto::path(&gone.uri) != *folder));
        self.folders.extend(event.added.iter().map(|folder| from_proto::path(&folder.uri)));
        self.reconfigure()
    }

    /// The problems with the settings that the user has not heard of yet.
    pub fn take_new_problems(&mut self) -> Vec<String> {
        let new = self.problems.difference(&self.told).cloned().collect();
        self.told.clone_from(&self.problems);
        new
    }

    fn reconfigure(&mut self) -> bool {
        self.problems = self.editor_settings.problems.iter().map(|it| format!("podsight settings: {it}")).collect();
        let mut changed = false;
        for (path, document) in self.documents.clone() {
            let (settings, excluded) = self.settings_for(&path);
            let Some(file) = self.workspace.file(&path) else { continue };
            if *file.settings != settings || document.excluded != excluded {
                let file = Arc::new(file.with_settings(Arc::new(settings)));
                self.store(file, Document { excluded, ..Document::clone(&document) });
                changed = true;
            }
        }
        changed
    }

    /// The settings for a document, and whether they exclude it.
    fn settings_for(&mut self, path: &Path) -> (Settings, bool) {
        // A buffer that is not a file yet will most likely be saved in the project.
        let folder = if path.is_absolute() { path.parent() } else { self.folders.first().map(|it| &**it) };
        let nearest = folder.filter(|it| it.is_absolute()).and_then(|folder| self.settings_files.nearest(folder));
        let editor = &self.editor_settings.overrides;
        let excluded = nearest.as_ref().and_then(|file| file.excludes(path)).unwrap_or_else(|| {
            editor.exclude.as_ref().is_some_and(|exclude| self.folders.iter().any(|it| exclude.covers(it, path)))
        });
        let Some(file) = nearest else { return (editor.settings(), excluded) };
        let name = file.path.display();
        self.problems.extend(file.problems.iter().map(|it| format!("{name}:{}: {}", it.line, it.message)));
        (file.overrides.over(editor).settings(), excluded)
    }
}
