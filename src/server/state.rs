//! What the server knows: the workspace, the open documents and the settings. Nothing here waits or talks to the editor.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use serde_json::Value;
use tower_lsp::lsp_types::{self as lsp, Url};

use super::buffer::Buffer;
use super::capabilities::Abilities;
use super::editor_settings::EditorSettings;
use super::from_proto;
use super::indexer::{Job, Plan};
use super::pages::Pages;
use super::settings::Resolver;
use super::snapshot::{Snapshot, Surroundings};
use crate::diagnostics::Checker;
use crate::workspace::kustomize::{FILE_NAMES, Unparsed};
use crate::workspace::listing::{self, Depth};
use crate::workspace::{File, Workspace};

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
    /// Documents whose diagnostics are out of date, each once, the most urgent first.
    unchecked: VecDeque<Arc<Path>>,
    /// Whether open documents may be affected by a change to some other file.
    has_bystanders: bool,
    initial_settings: EditorSettings,
    /// The latest from the editor, over the initial ones.
    editor_settings: EditorSettings,
    resolver: Resolver,
    /// The problems with the settings that the user has been told of.
    told: BTreeSet<String>,
    indexer: Sender<Job>,
    plan: Plan,
    /// Whether the indexer has yet to get through `plan`.
    is_indexing: bool,
}

impl State {
    pub fn new(params: &lsp::InitializeParams, indexer: Sender<Job>) -> State {
        let settings = EditorSettings::parse(params.initialization_options.as_ref().unwrap_or(&Value::Null));
        let folders = from_proto::folders(params);
        State {
            abilities: Abilities::of(&params.capabilities),
            pages: Arc::default(),
            resolver: Resolver::new(settings.overrides.clone(), folders.clone()),
            folders,
            workspace: Workspace::default(),
            documents: Documents::default(),
            checker: Arc::default(),
            unchecked: VecDeque::new(),
            has_bystanders: false,
            initial_settings: settings.clone(),
            editor_settings: settings,
            told: BTreeSet::new(),
            indexer,
            plan: Plan::default(),
            is_indexing: true,
        }
    }

    pub fn surroundings(&self) -> Surroundings {
        Surroundings {
            workspace: self.workspace.clone(),
            documents: self.documents.clone(),
            checker: self.checker.clone(),
            pages: self.pages.clone(),
            abilities: self.abilities,
            show_hints: self.editor_settings.hints.unwrap_or(true),
            show_lenses: self.editor_settings.lenses.unwrap_or(true),
        }
    }

    pub fn snapshot(&self, path: &Path) -> Option<Snapshot> {
        let (file, document) = (self.workspace.file(path)?.clone(), self.documents.get(path)?.clone());
        Some(Snapshot { file, document, surroundings: self.surroundings() })
    }

    pub fn open(&mut self, item: lsp::TextDocumentItem) {
        let path = from_proto::path(&item.uri);
        let (settings, excluded) = self.resolver.resolve(&path);
        let Buffer { file, unparsed } = Buffer::new(&path, &item.text, &settings);
        self.store(file, Document { uri: item.uri, version: item.version, excluded, unparsed });
        self.replan(false);
        // Until its kustomizations are read, a patch would pass for a whole object that lacks half its fields.
        let has_kustomization = |folder: &Path| FILE_NAMES.iter().any(|name| folder.join(name).is_file());
        if self.is_indexing && path.is_absolute() && path.ancestors().skip(1).take(4).any(has_kustomization) {
            self.workspace.hold(&path, true);
            self.tell_indexer(Job::Settle(path));
        }
    }

    /// The indexer has done all that it was asked for before it was told of these documents.
    pub fn settle(&mut self, waiting: &[Arc<Path>], has_scanned: bool) {
        self.is_indexing &= !has_scanned;
        for path in waiting {
            if self.workspace.hold(path, false) && self.documents.contains_key(path) {
                self.has_bystanders = true;
                self.unchecked.retain(|other| other != path);
                self.unchecked.push_front(path.clone());
            }
        }
    }

    pub fn set_unparsed(&mut self, path: &Arc<Path>, found: Unparsed) {
        self.has_bystanders |= self.workspace.set_unparsed(path, found) && !self.documents.is_empty();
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
        self.checker.forget(&path);
        self.unchecked.retain(|other| *other != path);
        self.tell_indexer(Job::Closed(path));
        Some(document.uri.clone())
    }

    fn store(&mut self, file: Arc<File>, document: Document) {
        let path = file.path().clone();
        self.workspace.insert(file.clone());
        if file.kustomization().is_some_and(|own| own.links.iter().any(|link| !self.workspace.knows(&link.path))) {
            self.tell_indexer(Job::Settle(path.clone()));
        }
        self.documents.insert(path.clone(), Arc::new(document));
        self.has_bystanders |= self.documents.len() > 1;
        self.unchecked.retain(|other| *other != path);
        self.unchecked.push_front(path);
    }

    /// Takes what is on disk, or that nothing is. An open document wins, saved or not.
    pub fn store_from_disk(&mut self, path: &Path, file: Option<Arc<File>>) {
        match file {
            _ if self.documents.contains_key(path) => return,
            Some(file) => self.workspace.insert(file),
            None if self.workspace.file(path).is_none() => return,
            None => self.workspace.remove(path),
        }
        self.has_bystanders |= !self.documents.is_empty();
    }

    pub fn set_definitions(&mut self, files: &[File]) {
        self.workspace.set_definitions(files);
        self.has_bystanders |= !self.documents.is_empty();
    }

    pub fn tell_indexer(&self, job: Job) {
        // Without the indexer, open documents are still served.
        let _ = self.indexer.send(job);
    }

    /// Has the indexer follow the workspace folders, and the surroundings of open files that lie outside them.
    pub fn replan(&mut self, settings_changed: bool) {
        let folders = self.folders.iter().filter(|folder| folder.is_absolute());
        let mut roots: Vec<_> = folders.map(|folder| (folder.clone(), Depth::Subfolders)).collect();
        let strays = self
            .documents
            .keys()
            .filter(|path| path.is_absolute() && !self.folders.iter().any(|it| path.starts_with(it)));
        for folder in strays.filter_map(|path| path.parent()).collect::<BTreeSet<_>>() {
            roots.push(
                listing::project_root(folder)
                    .map_or((folder.into(), Depth::OwnFiles), |root| (root.into(), Depth::Subfolders)),
            );
        }
        roots.dedup();
        let open = self.documents.keys().filter_map(|path| self.workspace.file(path));
        let crds: BTreeSet<PathBuf> = open.flat_map(|file| file.settings.crds.clone()).collect();
        let crds = Vec::from_iter(crds);
        if settings_changed || roots != self.plan.roots || crds != self.plan.crds {
            self.plan =
                Plan { roots, folders: self.folders.clone(), editor: self.editor_settings.overrides.clone(), crds };
            self.is_indexing = true;
            self.tell_indexer(Job::Follow(Box::new(self.plan.clone())));
        }
    }

    pub fn is_open(&self, path: &Path) -> bool {
        self.documents.contains_key(path)
    }

    pub fn has_bystanders(&self) -> bool {
        self.has_bystanders
    }

    /// Returns whether hints and lenses may have changed, as do the changes of settings.
    pub fn recheck_bystanders(&mut self) -> bool {
        self.has_bystanders = false;
        let waiting: Vec<_> = self.documents.keys().filter(|path| !self.unchecked.contains(path)).cloned().collect();
        self.unchecked.extend(waiting);
        !self.documents.is_empty()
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

    pub fn set_editor_settings(&mut self, value: &Value) -> bool {
        let new = EditorSettings::parse(value).over(&self.initial_settings);
        let switched = (new.hints, new.lenses) != (self.editor_settings.hints, self.editor_settings.lenses);
        self.editor_settings = new;
        self.reconfigure() || switched
    }

    pub fn reload_settings_files(&mut self) -> bool {
        self.resolver.is_stale() && self.reconfigure()
    }

    pub fn change_folders(&mut self, event: &lsp::WorkspaceFoldersChangeEvent) -> bool {
        self.folders.retain(|folder| event.removed.iter().all(|gone| from_proto::path(&gone.uri) != *folder));
        self.folders.extend(event.added.iter().map(|folder| from_proto::path(&folder.uri)));
        self.reconfigure()
    }

    /// The problems with the settings that the user has not heard of yet.
    pub fn take_new_problems(&mut self) -> Vec<String> {
        let from_editor = self.editor_settings.problems.iter().map(|it| format!("podsight settings: {it}"));
        let problems: BTreeSet<String> = from_editor.chain(self.resolver.problems.iter().cloned()).collect();
        let new = problems.difference(&self.told).cloned().collect();
        self.told = problems;
        new
    }

    fn reconfigure(&mut self) -> bool {
        self.resolver = Resolver::new(self.editor_settings.overrides.clone(), self.folders.clone());
        let mut changed = false;
        for (path, document) in self.documents.clone() {
            let (settings, excluded) = self.resolver.resolve(&path);
            let Some(file) = self.workspace.file(&path) else { continue };
            if file.settings != settings || document.excluded != excluded {
                self.store(Arc::new(file.with_settings(settings)), Document { excluded, ..Document::clone(&document) });
                changed = true;
            }
        }
        self.replan(true);
        changed
    }
}
