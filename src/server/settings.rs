//! Which settings apply to a file: its nearest `podsight.toml`, over the editor's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::diagnostics;
use crate::workspace::Settings;
use crate::workspace::settings::Overrides;
use crate::workspace::settings_file::SettingsFiles;

pub struct Resolver {
    editor: Overrides,
    folders: Vec<Arc<Path>>,
    files: SettingsFiles,
    /// By the path of the settings file, so that the files under one share their `Settings`.
    shared: FxHashMap<Option<PathBuf>, Arc<Settings>>,
    /// What is wrong with the settings files that were read.
    pub problems: BTreeSet<String>,
}

impl Resolver {
    pub fn new(editor: Overrides, folders: Vec<Arc<Path>>) -> Self {
        let editor = match folders.first() {
            Some(folder) => editor.anchored(folder),
            None => editor,
        };
        let files = SettingsFiles::new(diagnostics::rules().map(|rule| rule.id).collect());
        Self { editor, folders, files, shared: FxHashMap::default(), problems: BTreeSet::new() }
    }

    /// Whether a settings file has appeared, changed or gone since it was read.
    pub fn is_stale(&mut self) -> bool {
        self.files.forget_if_stale()
    }

    /// The settings for a file, and whether they exclude it.
    pub fn resolve(&mut self, path: &Path) -> (Arc<Settings>, bool) {
        // A buffer that is not a file yet will most likely be saved in the project.
        let folder = if path.is_absolute() { path.parent() } else { self.folders.first().map(|it| &**it) };
        let nearest = folder.filter(|it| it.is_absolute()).and_then(|folder| self.files.nearest(folder));
        let excluded = nearest.as_ref().and_then(|file| file.excludes(path)).unwrap_or_else(|| {
            self.editor.exclude.as_ref().is_some_and(|exclude| self.folders.iter().any(|it| exclude.covers(it, path)))
        });
        let settings = self.shared.entry(nearest.as_ref().map(|file| file.path.clone())).or_insert_with(|| {
            let Some(file) = nearest else { return Arc::new(self.editor.settings()) };
            let name = file.path.display();
            self.problems.extend(file.problems.iter().map(|it| format!("{name}:{}: {}", it.line, it.message)));
            Arc::new(file.overrides.over(&self.editor).settings())
        });
        (settings.clone(), excluded)
    }
}
