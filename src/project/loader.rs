//! Keeps a workspace in step with the files under its roots.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::inputs::Inputs;
use super::source::{self, Interest};
use super::{Plan, Resolved, SettingsResolver, charts, settings_file};
use crate::model::{Asset, DefinitionSource, File};
use crate::render::helm::CHART_FILE;
use crate::vfs::{Depth, Entry, Failure, FileSystem, ListRequest, Listing, Revision};
use crate::workspace::Workspace;

/// How many files are read before the store gets them. An editor can answer from each batch as it arrives.
const BATCH: usize = 256;

pub enum Update {
    /// `None` where it is gone, or no longer of interest.
    File(Arc<Path>, Option<Arc<File>>),
    Definitions(Arc<Path>, DefinitionSource, Option<Arc<File>>),
    /// `None` where no recipe names the path any more, or a root has loaded it.
    Asset(Arc<Path>, Option<Asset>),
    /// Something has changed that a renderer reads for itself, such as a chart's archive or a release's values.
    Touched(Arc<Path>),
    Roots(Arc<[Arc<Path>]>),
}

/// Where the loader puts what it reads.
pub trait Store {
    fn snapshot(&self) -> Workspace;
    fn apply(&mut self, updates: Vec<Update>);
}

impl Store for Workspace {
    fn snapshot(&self) -> Workspace {
        self.clone()
    }

    fn apply(&mut self, updates: Vec<Update>) {
        for update in updates {
            match update {
                Update::File(_, Some(file)) => self.insert(file),
                Update::File(path, None) => self.remove(&path),
                Update::Definitions(path, source, file) => self.set_definitions(path, source, file),
                Update::Asset(path, asset) => self.set_asset(&path, asset),
                Update::Touched(path) => self.touch(&path),
                Update::Roots(roots) => self.set_roots(roots),
            }
        }
    }
}

/// Hears what the loader is doing.
pub trait Observer: Sync {
    /// It is about to list this folder, as a part of a listing of this depth.
    fn entering(&self, _folder: &Path, _depth: Depth) {}
    /// It has read `done` of `total` files.
    fn reading(&self, _done: usize, _total: usize) {}
}

impl Observer for () {}

/// A file that a root holds or the plan names, as it was when it was read.
#[derive(Clone)]
struct Seen {
    revision: Revision,
    resolved: Resolved,
    is_loaded: bool,
    is_in_chart: bool,
}

#[derive(Clone)]
pub struct Loader {
    pub(super) fs: Arc<dyn FileSystem>,
    pub(super) resolver: Arc<SettingsResolver>,
    pub(super) plan: Plan,
    /// The folders that were listed, and whether with their subfolders.
    folders: FxHashMap<Arc<Path>, Depth>,
    files: FxHashMap<Arc<Path>, Seen>,
    /// Those of the files that are symbolic links.
    links: FxHashSet<Arc<Path>>,
    pub(super) inputs: Inputs,
    pub(super) failures: Vec<Failure>,
}

impl Loader {
    pub fn new(fs: Arc<dyn FileSystem>, resolver: Arc<SettingsResolver>) -> Self {
        let (plan, folders, files, links, inputs, failures) = Default::default();
        Self { fs, resolver, plan, folders, files, links, inputs, failures }
    }

    /// An empty workspace for this loader to fill.
    pub fn workspace(&self) -> Workspace {
        Workspace::new(self.fs.clone())
    }

    /// Loads what `plan` adds to the last one, and drops what it leaves out.
    pub fn follow(&mut self, plan: Plan, store: &mut dyn Store, observer: &dyn Observer) {
        let old = std::mem::replace(&mut self.plan, plan);
        if old.roots != self.plan.roots {
            store.apply(vec![Update::Roots(self.plan.roots.iter().map(|it| it.folder.clone()).collect())]);
        }
        let dropped = old.roots.iter().filter(|root| !self.plan.roots.contains(root)).map(|root| root.folder.clone());
        let changed = dropped.chain(old.named).chain(self.plan.named.iter().cloned()).collect();
        self.reload(changed, store, observer);
    }

    /// Has the next refresh of each file give it its settings from `resolver`.
    pub fn set_resolver(&mut self, resolver: Arc<SettingsResolver>) {
        self.resolver = resolver;
    }

    /// Reads again the files at or below these paths, which may have appeared, changed or gone.
    pub fn refresh(&mut self, paths: Vec<PathBuf>, store: &mut dyn Store, observer: &dyn Observer) {
        let mut changed = FxHashSet::default();
        let workspace = store.snapshot();
        let is_read =
            |path: &Path| self.is_in_chart(path) || (workspace.may_read(path) && workspace.file(path).is_none());
        let touched = paths.iter().filter(|path| !self.has_loaded(path) && is_read(path));
        let touched = touched.map(|path| Update::Touched(path.as_path().into())).collect();
        drop(workspace);
        store.apply(touched);
        for path in paths {
            let name = path.file_name().unwrap_or_default();
            if name == settings_file::FILE_NAME {
                self.resolver = Arc::new(self.resolver.fresh());
            }
            // These decide which files in their folder count, and with what settings.
            let steers = name == settings_file::FILE_NAME || name == ".gitignore" || self.makes_or_ends_a_chart(&path);
            let affected = if steers { path.parent().unwrap_or(&path) } else { &path };
            changed.insert(affected.into());
        }
        self.reload(changed, store, observer);
    }

    fn is_in_chart(&self, path: &Path) -> bool {
        let is_git = path.iter().any(|name| name == ".git");
        !is_git && path.ancestors().skip(1).any(|folder| self.files.contains_key(&*folder.join(CHART_FILE)))
    }

    fn makes_or_ends_a_chart(&self, path: &Path) -> bool {
        path.ends_with(CHART_FILE) && self.files.contains_key(path) != self.fs.entry(path).is_file()
    }

    fn is_candidate(&self, path: &Path) -> bool {
        source::is_candidate(path) || charts::is_template(&*self.fs, path)
    }

    /// Whether a change at `path` can make a difference. Most changes in a busy folder cannot.
    pub fn is_affected_by(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default();
        let is_in_view = path.parent().is_some_and(|parent| self.folders.contains_key(parent));
        let matters = || {
            source::is_candidate(path)
                || self.is_in_chart(path)
                || name == settings_file::FILE_NAME
                || name == ".gitignore"
                || (name != ".git" && self.fs.entry(path) == Entry::Folder)
        };
        self.folders.contains_key(path)
            || (is_in_view && matters())
            || self.paths_of_interest().any(|other| other.starts_with(path))
            || self.inputs.is_in_crds(path)
    }

    /// The paths that matter though no listing may show them: the roots themselves, and what is read by name.
    pub fn paths_of_interest(&self) -> impl Iterator<Item = &Path> {
        self.plan.roots.iter().map(|root| &*root.folder).chain(self.inputs.paths())
    }

    pub fn folders(&self) -> impl Iterator<Item = &Arc<Path>> {
        self.folders.keys()
    }

    pub fn has_listed(&self, folder: &Path) -> bool {
        self.folders.contains_key(folder)
    }

    pub fn links(&self) -> impl Iterator<Item = &Arc<Path>> {
        self.links.iter()
    }

    /// The files that a root holds or the plan names, but for excluded ones, whether or not they were of interest.
    pub fn files(&self) -> impl Iterator<Item = &Arc<Path>> {
        self.files.iter().filter(|(_, seen)| !seen.resolved.is_excluded).map(|(path, _)| path)
    }

    /// Whether a root's listing has put this file in the workspace.
    pub(super) fn has_loaded(&self, path: &Path) -> bool {
        self.files.get(path).is_some_and(|seen| seen.is_loaded)
    }

    /// What could not be read since the last call.
    pub fn take_failures(&mut self) -> Vec<Failure> {
        std::mem::take(&mut self.failures)
    }

    fn reload(&mut self, changed: FxHashSet<Arc<Path>>, store: &mut dyn Store, observer: &dyn Observer) {
        let is_changed = |path: &Path| path.ancestors().any(|it| changed.contains(it));
        let holds_root = |path: &Path| self.plan.roots.iter().any(|root| root.folder.starts_with(path));
        let mut gone: FxHashSet<Arc<Path>> =
            changed.iter().filter(|it| self.files.contains_key(*it)).cloned().collect();
        if changed.iter().any(|path| self.folders.contains_key(path) || holds_root(path)) {
            gone.extend(self.files.keys().filter(|path| is_changed(path)).cloned());
            self.folders.retain(|folder, _| !is_changed(folder));
        }
        self.links.retain(|link| !gone.contains(link));

        let mut found = self.list(&changed, observer);
        let named: FxHashSet<Arc<Path>> = self.plan.named.iter().filter(|it| is_changed(it)).cloned().collect();
        found.extend(named.iter().cloned());
        // In a fixed order, so that a run does not depend on how the folders were walked.
        found.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        found.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
        if !gone.is_empty() {
            found.iter().for_each(|path| _ = gone.remove(path));
        }
        // The store may hold what the loader never read, such as a document that the editor has now closed.
        let unlisted = changed.iter().filter(|path| !self.files.contains_key(*path)).cloned();
        let mut updates: Vec<Update> = unlisted.map(|path| Update::File(path, None)).collect();
        for (path, seen) in gone.iter().filter_map(|path| self.files.remove_entry(path)) {
            updates.push(Self::update(path, &seen.resolved, None));
        }
        store.apply(updates);

        found.retain(|path| changed.contains(path) || !self.is_current(path));
        self.files.reserve(found.len());
        for (number, batch) in found.chunks(BATCH).enumerate() {
            observer.reading(number * BATCH, found.len());
            self.read(batch, &named, store);
        }
        self.load_inputs(&changed, store);
        let settings = self.files.values().map(|seen| &seen.resolved.settings);
        let crds = settings.flat_map(|it| it.definition_paths()).chain(&self.plan.crds).collect::<FxHashSet<_>>();
        self.load_crds(crds.into_iter().cloned().collect(), &changed, store, observer);
    }

    fn is_current(&self, path: &Path) -> bool {
        self.files.get(path).is_some_and(|seen| {
            self.fs.entry(path) == Entry::File(seen.revision)
                && self.resolver.resolve(path) == seen.resolved
                && charts::is_part(&*self.fs, path) == seen.is_in_chart
        })
    }

    /// The files at or below the `changed` paths, and those of every root that has not been listed.
    fn list(&mut self, changed: &FxHashSet<Arc<Path>>, observer: &dyn Observer) -> Vec<Arc<Path>> {
        let mut found = Vec::new();
        // Only a listing of its folder tells whether git ignores a new file or subfolder.
        let parents: FxHashSet<&Path> = changed.iter().filter_map(|path| path.parent()).collect();
        for parent in parents {
            let Some(&depth) = self.folders.get(parent) else { continue };
            let keep = |path: &Path| changed.contains(path) && self.is_candidate(path);
            let listing = self.fs.list(parent, ListRequest { depth: Depth::OwnFiles, keep: &keep, on_folder: &|_| {} });
            for folder in listing.folders.iter().filter(|it| depth == Depth::Subfolders && changed.contains(*it)) {
                found.extend(self.list_folder(folder, depth, observer));
            }
            found.extend(self.note(listing));
        }
        let mut roots = self.plan.roots.clone();
        roots.sort();
        for root in roots {
            let is_listed = self.folders.get(&root.folder).is_some_and(|depth| *depth >= root.depth);
            if !is_listed && self.fs.entry(&root.folder) == Entry::Folder {
                found.extend(self.list_folder(&root.folder, root.depth, observer));
            }
        }
        found
    }

    fn list_folder(&mut self, folder: &Arc<Path>, depth: Depth, observer: &dyn Observer) -> Vec<Arc<Path>> {
        let on_folder = |entered: &Path| observer.entering(entered, depth);
        let keep = |path: &Path| self.is_candidate(path);
        let listing = self.fs.list(folder, ListRequest { depth, keep: &keep, on_folder: &on_folder });
        if depth == Depth::Subfolders {
            self.folders.extend(listing.folders.iter().map(|below| (below.clone(), depth)));
        }
        self.folders.insert(folder.clone(), depth);
        self.note(listing)
    }

    fn note(&mut self, listing: Listing) -> Vec<Arc<Path>> {
        self.failures.extend(listing.failures);
        self.links.extend(listing.links);
        listing.files
    }

    fn read(&mut self, paths: &[Arc<Path>], named: &FxHashSet<Arc<Path>>, store: &mut dyn Store) {
        let read = |path: &Arc<Path>| {
            let resolved = self.resolver.resolve(path);
            let is_in_chart = charts::is_part(&*self.fs, path);
            let interest = match resolved.is_excluded {
                // `exclude` silences a file's findings, but other files still need its CRDs.
                true => Interest::Definitions,
                false if named.contains(path) => Interest::Anything,
                false if is_in_chart && self.plan.skims_templates && charts::is_template(&*self.fs, path) => {
                    Interest::TemplateText
                }
                false if is_in_chart => Interest::ChartPart,
                false => Interest::Manifests,
            };
            (source::read(&*self.fs, path, interest, &resolved.settings), resolved, is_in_chart)
        };
        let outcomes: Vec<_> = paths.par_iter().map(read).collect();
        let mut updates = Vec::with_capacity(paths.len());
        for (path, ((revision, outcome), resolved, is_in_chart)) in paths.iter().zip(outcomes) {
            let file = outcome.unwrap_or_else(|failure| {
                self.failures.extend((!resolved.is_excluded).then_some(failure));
                None
            });
            let seen = Seen {
                revision,
                is_in_chart,
                is_loaded: file.is_some() && !resolved.is_excluded,
                resolved: resolved.clone(),
            };
            if let Some(old) = self.files.insert(path.clone(), seen)
                && old.resolved.is_excluded != resolved.is_excluded
            {
                updates.push(Self::update(path.clone(), &old.resolved, None));
            }
            // A recipe may have drawn in a file that is of no interest by itself.
            if file.is_some() || resolved.is_excluded || !self.inputs.has_read(path) {
                updates.push(Self::update(path.clone(), &resolved, file));
            }
        }
        store.apply(updates);
    }

    fn update(path: Arc<Path>, resolved: &Resolved, file: Option<Arc<File>>) -> Update {
        match resolved.is_excluded {
            true => Update::Definitions(path, DefinitionSource::ExcludedFile, file),
            false => Update::File(path, file),
        }
    }
}
