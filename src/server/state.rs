//! What the server knows: the workspace, the open documents and the settings. Nothing here waits or talks to the editor.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use rustc_hash::FxHashMap;
use serde_json::Value;
use tower_lsp::lsp_types::{self as lsp, Url};

use super::base::{self, Base, Choice};
use super::buffer::Buffer;
use super::capabilities::Abilities;
use super::chart_tests::{LastRun, LastRuns};
use super::editor_settings::EditorSettings;
use super::from_proto;
use super::indexer::Job;
use super::pages::Pages;
use super::snapshot::{Snapshot, Surroundings};
use crate::diagnostics::{self, Checker};
use crate::model::overrides::Overrides;
use crate::model::{Cancellation, Recipe};
use crate::project::{self, Loader, Plan, Resolved, Root, SettingsResolver, Store, Update};
use crate::render::helm::explore::Trial;
use crate::vfs::{Buffers, Depth, Disk, Entry, FileSystem};
use crate::workspace::Workspace;

/// A file that is open in the editor.
#[derive(Clone)]
pub struct Document {
    pub uri: Url,
    pub version: i32,
    pub excluded: bool,
    pub buffer: Buffer,
    presence: Presence,
}

/// How an open document stands to the file on disk.
#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Saved,
    /// It has no file yet, and counts as if it had.
    Unsaved,
    /// Its file was deleted, as by a change of branch. It is still served, but other files no longer see it.
    Deleted,
}

pub type Documents = imbl::HashMap<Arc<Path>, Arc<Document>>;

pub struct State {
    pub abilities: Abilities,
    pub pages: Arc<Pages>,
    folders: Vec<Arc<Path>>,
    workspace: Workspace,
    documents: Documents,
    last_runs: LastRuns,
    /// The disk, with the open documents laid over it.
    fs: Arc<Buffers>,
    checker: Arc<Checker>,
    /// Is cancelled and replaced at each edit, which stops the work that the edit makes useless.
    until_next_edit: Cancellation,
    /// Documents whose diagnostics are out of date, each once, the most urgent first.
    unchecked: VecDeque<Arc<Path>>,
    /// Whether a change to one file may have changed the findings of the open documents.
    others_are_stale: bool,
    initial_settings: EditorSettings,
    /// The latest from the editor, over the initial ones.
    editor_settings: EditorSettings,
    resolver: SettingsResolver,
    /// What is wrong with the settings, and those of the problems that the user has been told of.
    problems: BTreeSet<String>,
    told: BTreeSet<String>,
    indexer: Sender<Job>,
    plan: Option<Plan>,
    bases: Arc<[Base]>,
    /// What the bases were last loaded for.
    base_inputs: Option<(Choice, Vec<Entry>)>,
    /// The stamp of each open document's cache, as it was last seen.
    stamps: FxHashMap<PathBuf, Entry>,
    /// Whether the indexer has yet to get through `plan`.
    is_indexing: bool,
    /// Counts the changes to the workspace, to the bases, to the settings and to which documents are open.
    revision: u64,
    /// The closed files that the editor shows diagnostics for, each with a hash of those.
    pub shown_for_closed: FxHashMap<Arc<Path>, u64>,
}

fn resolver(editor: &EditorSettings, folders: &[Arc<Path>]) -> SettingsResolver {
    let rule_ids = diagnostics::rules().map(|rule| rule.id).collect();
    SettingsResolver::new(Arc::new(Disk), rule_ids, Overrides::default(), editor.overrides.clone(), folders.to_vec())
}

impl State {
    pub fn new(params: &lsp::InitializeParams, indexer: Sender<Job>) -> State {
        let settings = EditorSettings::parse(params.initialization_options.as_ref().unwrap_or(&Value::Null));
        let folders = from_proto::folders(params);
        let fs = Arc::new(Buffers::over(Arc::new(Disk)));
        let mut state = State {
            abilities: Abilities::of(&params.capabilities),
            pages: Arc::default(),
            resolver: resolver(&settings, &folders),
            folders,
            workspace: Workspace::new(fs.clone()),
            documents: Documents::default(),
            last_runs: LastRuns::default(),
            fs,
            checker: Arc::default(),
            until_next_edit: Cancellation::default(),
            unchecked: VecDeque::new(),
            others_are_stale: false,
            initial_settings: settings.clone(),
            editor_settings: settings,
            problems: BTreeSet::new(),
            told: BTreeSet::new(),
            indexer,
            plan: None,
            bases: Arc::default(),
            base_inputs: None,
            stamps: FxHashMap::default(),
            is_indexing: true,
            revision: 0,
            shown_for_closed: FxHashMap::default(),
        };
        state.find_problems();
        state
    }

    pub fn loader(&self) -> Loader {
        Loader::new(self.fs.clone(), Arc::new(self.resolver.fresh()))
    }

    pub fn workspace(&self) -> Workspace {
        self.workspace.clone()
    }

    pub fn workspace_and_folders(&self) -> (Workspace, Vec<Arc<Path>>) {
        (self.workspace.clone(), self.folders.clone())
    }

    pub fn open_paths(&self) -> Vec<Arc<Path>> {
        self.documents.keys().cloned().collect()
    }

    pub fn until_next_edit(&self) -> Cancellation {
        self.until_next_edit.clone()
    }

    pub fn surroundings(&self) -> Surroundings {
        Surroundings {
            workspace: self.workspace.clone(),
            bases: self.bases.clone(),
            documents: self.documents.clone(),
            last_runs: self.last_runs.clone(),
            checker: self.checker.clone(),
            pages: self.pages.clone(),
            abilities: self.abilities,
            show_hints: self.editor_settings.hints.unwrap_or(true),
            show_lenses: self.editor_settings.lenses.unwrap_or(true),
        }
    }

    pub fn snapshot(&self, path: &Path) -> Option<Snapshot> {
        let document = self.documents.get(path)?.clone();
        let (file, mut surroundings) = (document.buffer.file.clone(), self.surroundings());
        if document.presence == Presence::Deleted {
            surroundings.workspace.insert(file.clone());
        }
        Some(Snapshot { file, document, surroundings })
    }

    /// Like [`Self::snapshot`], for a file of the workspace that need not be open.
    pub fn snapshot_of_file(&self, path: &Path) -> Option<Snapshot> {
        self.snapshot(path).or_else(|| {
            let (file, uri) = (self.workspace.file(path)?.clone(), Url::from_file_path(path).ok()?);
            let (buffer, excluded) = (Buffer::of(file.clone()), false);
            let document = Arc::new(Document { uri, version: 0, excluded, buffer, presence: Presence::Saved });
            Some(Snapshot { file, document, surroundings: self.surroundings() })
        })
    }

    /// One of its own for work on other threads. Each folder that the state's is asked about is polled from then on.
    pub fn fresh_resolver(&self) -> SettingsResolver {
        self.resolver.fresh()
    }

    /// `None` while the workspace is being read, and so is not yet what it will be.
    pub fn revision(&self) -> Option<u64> {
        (!self.is_indexing).then_some(self.revision)
    }

    /// Whether all files are read, and each open document knows the recipes that use it.
    pub fn is_settled(&self) -> bool {
        !self.is_indexing && !self.documents.keys().any(|path| self.workspace.is_pending(path))
    }

    /// Whether the editor is to show the errors and warnings of this file although it is not open.
    pub fn reports_closed(&self, path: &Path) -> bool {
        self.editor_settings.workspace_diagnostics.unwrap_or(true)
            && !self.documents.contains_key(path)
            && self.folders.iter().any(|folder| path.starts_with(folder))
    }

    pub fn open(&mut self, item: lsp::TextDocumentItem) {
        let path = from_proto::path(&item.uri);
        let Resolved { settings, is_excluded } = self.resolver.resolve(&path);
        self.shown_for_closed.remove(&path);
        let buffer = Buffer::new(&path, &item.text, &settings);
        let presence = if Disk.entry(&path).is_file() { Presence::Saved } else { Presence::Unsaved };
        self.store(Document { uri: item.uri, version: item.version, excluded: is_excluded, buffer, presence });
        self.find_problems();
        self.reload_pulled();
        self.replan();
        // Until the recipes are read, a patch would pass for a whole object that lacks half its fields.
        if self.is_indexing && project::may_be_in_unit(&*self.fs, &path) {
            self.workspace.set_pending(&path, true);
            self.tell_indexer(Job::Settle(path));
        }
    }

    /// The indexer has done all that it was asked for before it was told of these documents.
    pub fn settle(&mut self, waiting: &[Arc<Path>], followed: Option<&Plan>) {
        // A later plan may be waiting for its turn.
        if followed.is_some() && followed == self.plan.as_ref() {
            self.is_indexing = false;
        }
        self.revision += 1;
        for path in waiting {
            if self.workspace.set_pending(path, false) && self.documents.contains_key(path) {
                self.others_are_stale = true;
                self.check_first(path.clone());
            }
        }
        self.follow_history();
    }

    pub fn change(&mut self, params: lsp::DidChangeTextDocumentParams) {
        let Some(document) = self.documents.get(&from_proto::path(&params.text_document.uri)) else { return };
        let mut document = Document { version: params.text_document.version, ..Document::clone(document) };
        for change in params.content_changes {
            document.buffer = document.buffer.changed(change, self.abilities.encoding);
        }
        // Whoever types in a deleted file means to save it again.
        if document.presence == Presence::Deleted {
            document.presence = Presence::Unsaved;
        }
        std::mem::take(&mut self.until_next_edit).cancel();
        self.store(document);
    }

    /// Returns the URI under which the document's diagnostics were published.
    pub fn close(&mut self, uri: &Url) -> Option<Url> {
        let path = from_proto::path(uri);
        let document = self.documents.remove(&path)?;
        self.revision += 1;
        self.last_runs.remove(&path);
        self.fs.remove(&path);
        self.checker.forget(&path);
        self.unchecked.retain(|other| *other != path);
        self.tell_indexer(Job::Closed(path));
        self.replan();
        Some(document.uri.clone())
    }

    /// Follows an open document's file as it is deleted or written again.
    pub fn set_on_disk(&mut self, path: &Arc<Path>, is_on_disk: bool) {
        let Some(document) = self.documents.get(path) else { return };
        let presence = match (document.presence, is_on_disk) {
            (Presence::Saved, false) => Presence::Deleted,
            (Presence::Unsaved | Presence::Deleted, true) => Presence::Saved,
            _ => return,
        };
        self.store(Document { presence, ..Document::clone(document) });
    }

    fn store(&mut self, document: Document) {
        self.revision += 1;
        let file = document.buffer.file.clone();
        let path = file.path().clone();
        if document.presence == Presence::Deleted {
            self.workspace.remove(&path);
            self.fs.remove(&path);
        } else {
            self.workspace.insert(file.clone());
            let names_more = |recipe: &dyn Recipe| recipe.links().iter().any(|it| !self.workspace.knows(&it.path));
            if file.recipe().is_some_and(names_more) {
                self.tell_indexer(Job::Settle(path.clone()));
            }
            self.fs.insert(path.clone(), move || file.stream.text().into_bytes());
        }
        self.documents.insert(path.clone(), Arc::new(document));
        self.others_are_stale |= self.documents.len() > 1;
        self.check_first(path);
    }

    fn check_first(&mut self, path: Arc<Path>) {
        self.unchecked.retain(|other| *other != path);
        self.unchecked.push_front(path);
    }

    /// Takes what the loader has read. An open document wins, saved or not.
    pub fn load(&mut self, mut updates: Vec<Update>) {
        updates.retain(|update| match update {
            Update::File(path, file) => {
                !self.documents.contains_key(path) && (file.is_some() || self.workspace.file(path).is_some())
            }
            Update::Asset(path, asset) => self.workspace.asset(path) != asset.as_ref(),
            Update::Definitions(..) | Update::Touched(_) | Update::Roots(_) => true,
        });
        for update in &updates {
            if let Update::File(path, None) = update {
                self.checker.forget(path);
            }
        }
        self.others_are_stale |= !updates.is_empty() && !self.documents.is_empty();
        self.revision += u64::from(!updates.is_empty());
        self.workspace.apply(updates);
    }

    pub fn tell_indexer(&self, job: Job) {
        // Without the indexer, open documents are still served.
        let _ = self.indexer.send(job);
    }

    /// Has the indexer follow the workspace folders, and the surroundings of open files that lie outside them.
    pub fn replan(&mut self) {
        let folders = self.folders.iter().filter(|folder| folder.is_absolute());
        let mut roots: BTreeSet<Root> = folders.map(|folder| Root::tree(folder.clone())).collect();
        let is_outside = |path: &&Arc<Path>| path.is_absolute() && !self.folders.iter().any(|it| path.starts_with(it));
        let outside = self.documents.keys().filter(is_outside).filter_map(|path| path.parent());
        // A file outside any project may well lie in $HOME or /tmp, whose subfolders are no business of ours.
        roots.extend(outside.map(|folder| Root::around(&Disk, folder, Depth::OwnFiles)));
        let crds: BTreeSet<&PathBuf> =
            self.documents.values().flat_map(|it| it.buffer.file.settings.definition_paths()).collect();
        let plan = Plan { roots: Vec::from_iter(roots), crds: crds.into_iter().cloned().collect(), ..Plan::default() };
        if self.plan.as_ref() != Some(&plan) {
            self.plan = Some(plan.clone());
            self.is_indexing = true;
            self.tell_indexer(Job::Follow(plan));
        }
    }

    pub fn others_are_stale(&self) -> bool {
        self.others_are_stale
    }

    /// Returns whether hints and lenses may have changed, as do the changes of settings.
    pub fn recheck_others(&mut self) -> bool {
        self.others_are_stale = false;
        let waiting: Vec<_> = self.documents.keys().filter(|path| !self.unchecked.contains(path)).cloned().collect();
        self.unchecked.extend(waiting);
        !self.documents.is_empty()
    }

    /// The next document to check, in a snapshot that the next edit cancels.
    pub fn next_unchecked(&mut self) -> Option<Snapshot> {
        let path = self.unchecked.pop_front()?;
        let mut snapshot = self.snapshot(&path)?;
        snapshot.surroundings.workspace.stop_on(self.until_next_edit());
        Some(snapshot)
    }

    /// Puts back a document whose check was cancelled.
    pub fn check_later(&mut self, path: Arc<Path>) {
        if self.documents.contains_key(&path) && !self.unchecked.contains(&path) {
            self.unchecked.push_back(path);
        }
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

    /// Takes in what `podsight pull` has got since the last call, whoever ran it.
    pub fn reload_pulled(&mut self) -> bool {
        let caches = self.documents.values().filter_map(|it| it.buffer.file.settings.cache.as_ref());
        let mut has_changed = false;
        for stamp in caches.map(|cache| cache.stamp()).collect::<BTreeSet<_>>() {
            let now = Disk.entry(&stamp);
            if self.stamps.insert(stamp.clone(), now).is_some_and(|before| before != now) {
                self.workspace.forget_pulled();
                has_changed = true;
            }
        }
        if has_changed {
            self.checker = Arc::default();
            self.reconfigure();
            self.recheck_others();
        }
        has_changed
    }

    /// Has the indexer load the bases again, if the setting or the repository's history has changed.
    pub fn follow_history(&mut self) {
        let choice = self.editor_settings.diff_base.clone().unwrap_or_default();
        let inputs = Some((choice.clone(), base::signs_of_change(&choice, &self.folders)));
        if !self.is_indexing && self.base_inputs != inputs {
            self.base_inputs = inputs;
            self.tell_indexer(Job::Compare(choice, self.folders.clone()));
        }
    }

    pub fn set_bases(&mut self, bases: Vec<Base>) -> bool {
        let were_none = std::mem::replace(&mut self.bases, bases.into()).is_empty();
        if were_none && self.bases.is_empty() {
            return false;
        }
        self.revision += 1;
        self.recheck_others()
    }

    /// Has a chart's files shown as this unit has them.
    pub fn choose_release(&mut self, chart: Arc<Path>, unit: crate::model::UnitId) -> bool {
        self.workspace.choose_release(chart, unit);
        self.revision += 1;
        self.recheck_others()
    }

    pub fn choose_trial(&mut self, chart: Arc<Path>, trial: Trial) -> bool {
        self.workspace.choose_trial(chart, trial);
        self.revision += 1;
        self.recheck_others()
    }

    pub fn toggle_coverage(&mut self) -> bool {
        self.workspace.toggle_coverage();
        self.revision += 1;
        self.last_runs.retain(|path, _| !self.workspace.is_chart_template(path));
        true
    }

    /// Returns whether hints and lenses have changed.
    pub fn set_last_run(&mut self, run: LastRun) -> bool {
        let path = run.file.path().clone();
        if !self.documents.contains_key(&path) || self.last_runs.get(&path).is_some_and(|it| it.is_same(&run)) {
            return false;
        }
        self.last_runs.insert(path.clone(), Arc::new(run));
        self.check_later(path);
        true
    }

    pub fn choose_environment(&mut self, name: Option<String>) -> bool {
        self.workspace.choose_environment(name);
        self.revision += 1;
        self.recheck_others()
    }

    pub fn change_folders(&mut self, event: &lsp::WorkspaceFoldersChangeEvent) -> bool {
        self.folders.retain(|folder| event.removed.iter().all(|gone| from_proto::path(&gone.uri) != *folder));
        self.folders.extend(event.added.iter().map(|folder| from_proto::path(&folder.uri)));
        self.reconfigure()
    }

    fn find_problems(&mut self) {
        let from_editor = self.editor_settings.problems.iter().map(|it| format!("podsight settings: {it}"));
        let in_files = self.resolver.problems(self.documents.keys().map(|path| &**path), |it| it.display().to_string());
        self.problems = from_editor.chain(in_files).collect();
    }

    /// The problems with the settings that the user has not heard of yet.
    pub fn take_new_problems(&mut self) -> Vec<String> {
        let new = self.problems.difference(&self.told).cloned().collect();
        self.told.clone_from(&self.problems);
        new
    }

    pub fn reconfigure(&mut self) -> bool {
        self.revision += 1;
        self.resolver = resolver(&self.editor_settings, &self.folders);
        let mut changed = false;
        for (path, document) in self.documents.clone() {
            let Resolved { settings, is_excluded } = self.resolver.resolve(&path);
            if document.buffer.file.settings != settings || document.excluded != is_excluded {
                let buffer = document.buffer.with_settings(settings);
                self.store(Document { excluded: is_excluded, buffer, ..Document::clone(&document) });
                changed = true;
            }
        }
        self.find_problems();
        self.tell_indexer(Job::Resolve(Box::new(self.resolver.fresh())));
        self.replan();
        changed
    }
}
