//! Keeps the workspace in step with the disk, on a thread of its own.
//!
//! It watches the disk itself, since Neovim on Linux and Helix do not report what `git checkout` does.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use rustc_hash::{FxHashMap, FxHashSet};

use super::progress::Progress;
use super::session::Session;
use super::settings::Resolver;
use crate::workspace::disk::Source;
use crate::workspace::guard::guarded;
use crate::workspace::listing::{self, Depth};
use crate::workspace::settings::Overrides;
use crate::workspace::{File, Settings, kustomize, settings_file};

/// A checkout changes many files within moments, and they are read together.
const SETTLE: Duration = Duration::from_millis(20);
/// How many files are added each time that the state is locked.
const BATCH: usize = 32;

/// What is to be indexed.
#[derive(Clone, Default)]
pub struct Plan {
    pub roots: Vec<(Arc<Path>, Depth)>,
    pub folders: Vec<Arc<Path>>,
    pub editor: Overrides,
    pub crds: Vec<PathBuf>,
}

pub enum Job {
    Follow(Box<Plan>),
    Changed(Vec<PathBuf>),
    /// The editor's text no longer counts.
    Closed(Arc<Path>),
    /// An open document waits to hear what its kustomizations say, or is one and names something new.
    Settle(Arc<Path>),
}

/// A hash of a file's size and the time of its last change.
type Stamp = u64;

/// How a file was when it was read.
struct Seen {
    stamp: Stamp,
    settings: Arc<Settings>,
}

struct Indexer {
    session: Arc<Session>,
    plan: Plan,
    watcher: Option<RecommendedWatcher>,
    folders: FxHashSet<PathBuf>,
    files: FxHashMap<Arc<Path>, Seen>,
    /// The files that are read only because a kustomization names them.
    named: FxHashMap<Arc<Path>, Stamp>,
    /// The folders that are watched for those.
    named_folders: FxHashSet<PathBuf>,
    definitions: Vec<(Arc<Path>, Stamp)>,
}

pub fn run(session: Arc<Session>, sender: Sender<Job>, jobs: Receiver<Job>) {
    let report = move |event: notify::Result<notify::Event>| match event {
        Ok(event) if event.kind.is_access() => {}
        Ok(event) if !event.need_rescan() => _ = sender.send(Job::Changed(event.paths)),
        // Events were lost.
        _ => _ = sender.send(Job::Changed(Vec::new())),
    };
    let watcher = notify::recommended_watcher(report).ok();
    let (plan, folders, files, named, named_folders, definitions) = Default::default();
    let mut indexer = Indexer { session, plan, watcher, folders, files, named, named_folders, definitions };
    while let Ok(first) = jobs.recv() {
        if matches!(first, Job::Changed(_)) {
            std::thread::sleep(SETTLE);
        }
        indexer.work(std::iter::once(first).chain(jobs.try_iter().take(100_000)).collect());
    }
}

impl Indexer {
    fn work(&mut self, jobs: Vec<Job>) {
        let (mut must_scan, mut changed, mut waiting) = (false, FxHashSet::default(), Vec::new());
        for job in jobs {
            match job {
                Job::Follow(plan) => (self.plan, must_scan) = (*plan, true),
                Job::Closed(path) => _ = changed.insert(path),
                Job::Settle(path) => waiting.push(path),
                Job::Changed(paths) => {
                    must_scan |= paths.is_empty() || paths.iter().any(|path| self.changes_the_listing(path));
                    changed.extend(paths.iter().filter_map(|path| Some(self.files.get_key_value(&**path)?.0.clone())));
                }
            }
        }
        if must_scan {
            self.scan(&changed);
        }
        let files = changed.iter().map(|path| (path.clone(), self.reread(path))).collect();
        self.store(files);
        self.read_named();
        self.session.update(|state| state.settle(&waiting, must_scan));
    }

    /// Follows what kustomizations name and the listing lacks: files that are elsewhere, ignored or no manifests.
    fn read_named(&mut self) {
        let (mut old, mut seen) = (std::mem::take(&mut self.named), FxHashSet::default());
        let mut resolver = None;
        loop {
            let workspace = self.session.state().surroundings().workspace;
            let is_listed = |path: &Path| {
                let file = workspace.file(path).or_else(|| workspace.kustomization_in(path));
                file.is_some_and(|file| self.files.contains_key(file.path()))
            };
            let fresh = workspace.named_paths().filter(|(path, _)| !is_listed(path) && seen.insert((*path).clone()));
            let fresh: Vec<_> = fresh.collect();
            if fresh.is_empty() {
                break;
            }
            let (mut found, mut files) = (Vec::new(), Vec::new());
            for (path, role) in fresh {
                let (unparsed, yaml) = kustomize::probe(path, role);
                self.watch_around(yaml.as_ref().unwrap_or(path));
                found.push((path, unparsed));
                let Some(path) = yaml else { continue };
                let stamp = stamp(&path);
                if old.remove(&path) != Some(stamp) || workspace.file(&path).is_none() {
                    let resolver = resolver
                        .get_or_insert_with(|| Resolver::new(self.plan.editor.clone(), self.plan.folders.clone()));
                    let file =
                        Source::open(&path).ok().and_then(|source| parse(&path, &source, &resolver.resolve(&path).0));
                    files.push((path.clone(), file.map(Arc::new)));
                }
                self.named.insert(path, stamp);
            }
            self.store(files);
            self.session.update(|state| found.into_iter().for_each(|(path, it)| state.set_unparsed(path, it)));
        }
        self.store(old.into_keys().filter(|path| !self.files.contains_key(path)).map(|path| (path, None)).collect());
    }

    fn watch_around(&mut self, path: &Path) {
        if let Some((folder, watcher)) =
            path.parent().filter(|it| !self.folders.contains(*it)).zip(self.watcher.as_mut())
            && !self.named_folders.contains(folder)
            && watcher.watch(folder, RecursiveMode::NonRecursive).is_ok()
        {
            self.named_folders.insert(folder.to_owned());
        }
    }

    fn changes_the_listing(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default();
        let is_in_view = path.parent().is_some_and(|parent| self.folders.contains(parent));
        let is_new_or_gone = listing::has_yaml_name(path) && !(self.files.contains_key(path) && path.exists());
        self.plan.crds.iter().any(|crds| path.starts_with(crds))
            || is_in_view && (is_new_or_gone || name == ".gitignore" || name == settings_file::FILE_NAME)
            || is_in_view && name != ".git" && path.is_dir() != self.folders.contains(path)
    }

    /// Lists everything, and reads what is new or different. The caller reads `changed`.
    fn scan(&mut self, changed: &FxHashSet<Arc<Path>>) {
        let paths = self.list();
        let mut resolver = Resolver::new(self.plan.editor.clone(), self.plan.folders.clone());
        let (mut gone, mut stale): (FxHashSet<_>, _) = (self.files.keys().cloned().collect(), Vec::new());
        for path in paths {
            let (settings, excluded) = resolver.resolve(&path);
            // Roots may overlap.
            if excluded || (!gone.remove(&path) && self.files.contains_key(&path)) {
                continue;
            }
            let seen = Seen { stamp: stamp(&path), settings };
            let is_same =
                self.files.get(&path).is_some_and(|old| old.stamp == seen.stamp && old.settings == seen.settings);
            stale.extend((!is_same && !changed.contains(&path)).then(|| path.clone()));
            self.files.insert(path, seen);
        }
        self.files.retain(|path, _| !gone.contains(path));
        self.store(gone.into_iter().map(|path| (path, None)).collect());
        self.read_definitions();
        let progress = Progress::begin(&self.session, stale.len());
        for (index, batch) in stale.chunks(BATCH).enumerate() {
            let files = batch.iter().map(|path| (path.clone(), self.reread(path))).collect();
            self.store(files);
            progress.report(index * BATCH);
        }
    }

    /// The candidate files under the roots. Each folder is watched before it is read, so that no change is missed.
    fn list(&mut self) -> Vec<Arc<Path>> {
        let (watched, mut paths) = (std::mem::take(&mut self.folders), Vec::new());
        for (root, depth) in &self.plan.roots {
            let on_folder = |folder: &Path| {
                // inotify needs a watch for each folder anyway, and this way ignored ones cost none.
                let mode = match (cfg!(target_os = "linux") || *depth == Depth::OwnFiles, folder == &**root) {
                    (true, _) => Some(RecursiveMode::NonRecursive),
                    (false, is_root) => (is_root && !watched.contains(folder)).then_some(RecursiveMode::Recursive),
                };
                if let (true, Some(mode), Some(watcher)) =
                    (self.folders.insert(folder.to_owned()), mode, &mut self.watcher)
                {
                    // Past the system's limit on watches, the editor's own reports still arrive.
                    let _ = watcher.watch(folder, mode);
                }
            };
            // A path that is known is not held twice.
            let shared = |path: Arc<Path>| self.files.get_key_value(&path).map_or(path, |(known, _)| known.clone());
            paths.extend(listing::walk(root, *depth, on_folder).flatten().map(shared));
        }
        paths
    }

    fn reread(&mut self, path: &Arc<Path>) -> Option<Arc<File>> {
        let seen = self.files.get_mut(path)?;
        seen.stamp = stamp(path);
        // An open file's text comes from the editor. It is read again when it is closed.
        let is_open = self.session.state().is_open(path);
        let mut file = if is_open { None } else { read(path, &seen.settings) }?;
        file.share_paths(|path| Some(self.files.get_key_value(path)?.0));
        Some(Arc::new(file))
    }

    fn read_definitions(&mut self) {
        let files_of = |path: &PathBuf| match path.is_dir() {
            true => listing::list(path, Depth::Subfolders).into_iter().flatten().collect(),
            false => vec![Arc::from(&**path)],
        };
        let found: Vec<_> = self.plan.crds.iter().flat_map(files_of).map(|path| (path.clone(), stamp(&path))).collect();
        if found != self.definitions {
            let files: Vec<File> = found.iter().filter_map(|(path, _)| read(path, &Arc::default())).collect();
            self.session.update(|state| state.set_definitions(&files));
            self.definitions = found;
        }
    }

    fn store(&self, files: Vec<(Arc<Path>, Option<Arc<File>>)>) {
        if !files.is_empty() {
            self.session.update(|state| files.into_iter().for_each(|(path, file)| state.store_from_disk(&path, file)));
        }
    }
}

fn stamp(path: &Path) -> Stamp {
    let state = path.metadata().ok().map(|metadata| (metadata.modified().ok(), metadata.len()));
    foldhash::quality::FixedState::default().hash_one(state)
}

/// `None` for a file that is gone, unreadable or no manifest.
fn read(path: &Arc<Path>, settings: &Arc<Settings>) -> Option<File> {
    let source = Source::open(path).ok().filter(|source| source.may_be_manifest(path))?;
    parse(path, &source, settings)
}

fn parse(path: &Arc<Path>, source: &Source, settings: &Arc<Settings>) -> Option<File> {
    guarded(path, || File::new(source.parse(path.clone()), settings.clone()))
}
