//! Hearing of changes on the disk.

use std::path::{Path, PathBuf};

use notify::event::{EventKind, ModifyKind};
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use rustc_hash::FxHashMap;

use super::{Depth, Disk, FileSystem};

pub enum Event {
    /// Something at each of these paths has appeared, changed or gone. Links in the paths are followed.
    Changed(Vec<PathBuf>),
    /// The system dropped some events, so anything may have changed.
    Lost,
}

/// Watches folders by the names that its caller knows them by, though links may give one folder several.
pub struct Watcher {
    /// `None` where the system gives none. An editor's own reports then still arrive.
    system: Option<RecommendedWatcher>,
    /// The real path of each watched folder, by its name, and how deep the watch goes.
    by_name: FxHashMap<PathBuf, (PathBuf, Depth)>,
    names: FxHashMap<PathBuf, Vec<PathBuf>>,
}

impl Watcher {
    pub fn new(report: impl Fn(Event) + Send + 'static) -> Self {
        let handle = move |event: notify::Result<notify::Event>| match event {
            Ok(event) if event.kind.is_access() => {}
            Ok(mut event) if !event.need_rescan() => {
                // Some systems report a folder as modified whenever a file in it is.
                if matches!(event.kind, EventKind::Modify(kind) if !matches!(kind, ModifyKind::Name(_))) {
                    event.paths.retain(|path| !path.is_dir());
                }
                report(Event::Changed(event.paths));
            }
            _ => report(Event::Lost),
        };
        Self {
            system: notify::recommended_watcher(handle).ok(),
            by_name: Default::default(),
            names: Default::default(),
        }
    }

    /// Watches `folder`, and says whether that is new. On Linux each subfolder needs a call of its own, whatever the
    /// `depth`, so that ignored ones cost nothing. Elsewhere one watch covers them all.
    pub fn watch(&mut self, folder: &Path, depth: Depth) -> bool {
        let depth = if cfg!(target_os = "linux") { Depth::OwnFiles } else { depth };
        let is_deep = |above: &Path| self.by_name.get(above).is_some_and(|(_, depth)| *depth == Depth::Subfolders);
        if self.by_name.get(folder).is_some_and(|(_, known)| *known >= depth) || folder.ancestors().any(is_deep) {
            return false;
        }
        self.unwatch(folder);
        let (Some(real), Some(system)) = (Disk.real_path(folder), &mut self.system) else { return false };
        let mode = if depth == Depth::Subfolders { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        if system.watch(&real, mode).is_err() {
            return false;
        }
        self.names.entry(real.clone()).or_default().push(folder.to_owned());
        self.by_name.insert(folder.to_owned(), (real, depth));
        true
    }

    /// Ends the watches on the folders that `keep` refuses.
    pub fn retain(&mut self, keep: impl Fn(&Path) -> bool) {
        let unwanted: Vec<PathBuf> = self.by_name.keys().filter(|folder| !keep(folder)).cloned().collect();
        unwanted.iter().for_each(|folder| self.unwatch(folder));
    }

    fn unwatch(&mut self, folder: &Path) {
        let Some((real, _)) = self.by_name.remove(folder) else { return };
        let names = self.names.entry(real.clone()).or_default();
        names.retain(|name| name != folder);
        if names.is_empty() {
            self.names.remove(&real);
            // The system has already ended the watch on a folder that is gone.
            let _ = self.system.as_mut().map(|system| system.unwatch(&real));
        }
    }

    pub fn len(&self) -> usize {
        self.by_name.len()
    }

    pub fn is_watching(&self, folder: &Path) -> bool {
        self.by_name.contains_key(folder)
    }

    /// A path from an [`Event`], and each other name that it has through a watched folder.
    pub fn names_of(&self, real: &Path) -> Vec<PathBuf> {
        let mut all = vec![real.to_owned()];
        for folder in real.ancestors() {
            let (Some(names), Ok(rest)) = (self.names.get(folder), real.strip_prefix(folder)) else { continue };
            all.extend(names.iter().filter(|name| *name != folder).map(|name| name.iter().chain(rest).collect()));
        }
        all
    }
}
