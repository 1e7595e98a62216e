//! Which settings apply to a file: the flags, over its nearest `podsight.toml`, over the editor's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::DashMap;

use super::settings_file::{self, FILE_NAME, SettingsFile};
use crate::kube::Version;
use crate::model::Settings;
use crate::model::cache::Cache;
use crate::model::overrides::Overrides;
use crate::vfs::FileSystem;
use crate::workspace::pulled_cluster::Summary;

/// Reads each settings file once. To see later changes, make a [`Self::fresh`] one.
pub struct SettingsResolver {
    fs: Arc<dyn FileSystem>,
    /// The files of an earlier commit, whose settings files say what is deployed.
    past: Option<Arc<dyn FileSystem>>,
    rule_ids: Vec<&'static str>,
    flags: Overrides,
    editor: Overrides,
    /// The editor's workspace folders, or the working directory. Text that is no file yet is taken to lie in the first.
    folders: Vec<Arc<Path>>,
    without_file: Arc<Settings>,
    /// The settings file in each folder that was asked about, or in its nearest ancestor that has one.
    nearest: DashMap<PathBuf, Option<Arc<Applied>>>,
}

/// A settings file, and the settings that all the files under it share.
struct Applied {
    file: SettingsFile,
    settings: Arc<Settings>,
    /// For each entry of `[[clusters]]`, the version that was pulled, unless one is set.
    versions: Vec<Option<Version>>,
    /// The settings of the files that `[[overrides]]` or a cluster cover, by the positions of those and its version.
    overridden: DashMap<(Vec<usize>, Option<Version>), Arc<Settings>>,
}

#[derive(Clone, PartialEq)]
pub struct Resolved {
    pub settings: Arc<Settings>,
    pub is_excluded: bool,
}

impl SettingsResolver {
    pub fn new(
        fs: Arc<dyn FileSystem>,
        rule_ids: Vec<&'static str>,
        flags: Overrides,
        editor: Overrides,
        folders: Vec<Arc<Path>>,
    ) -> Self {
        let editor = match folders.first() {
            Some(folder) => editor.anchored(folder),
            None => editor,
        };
        let without_file = Arc::new(flags.over(&editor).settings());
        Self { fs, past: None, rule_ids, flags, editor, folders, without_file, nearest: DashMap::new() }
    }

    /// One with the same sources, which has read nothing yet.
    pub fn fresh(&self) -> Self {
        let (flags, editor) = (self.flags.clone(), self.editor.clone());
        let fresh = Self::new(self.fs.clone(), self.rule_ids.clone(), flags, editor, self.folders.clone());
        Self { past: self.past.clone(), ..fresh }
    }

    /// One that takes every setting from the files of `fs`.
    pub fn reading(&self, fs: Arc<dyn FileSystem>) -> Self {
        Self { fs, ..self.fresh() }
    }

    /// One that takes from `past` what is deployed and where, and all else from today's files.
    pub fn in_the_past(&self, past: Arc<dyn FileSystem>) -> Self {
        Self { past: Some(past), ..self.fresh() }
    }

    pub fn resolve(&self, path: &Path) -> Resolved {
        let nearest = self.nearest_to(path);
        let by_editor = || {
            self.editor.exclude.as_ref().is_some_and(|exclude| self.folders.iter().any(|it| exclude.covers(it, path)))
        };
        Resolved {
            is_excluded: nearest.as_ref().and_then(|it| it.file.excludes(path)).unwrap_or_else(by_editor)
                || Cache::around(path).is_some(),
            settings: nearest.map_or_else(|| self.without_file.clone(), |it| self.overridden(&it, path)),
        }
    }

    fn overridden(&self, applied: &Applied, path: &Path) -> Arc<Settings> {
        let (all, folder) = (&applied.file.overrides.by_path, applied.file.path.parent().unwrap_or(path));
        let covering: Vec<usize> = (0..all.len()).filter(|at| all[*at].0.covers(folder, path)).collect();
        let version =
            applied.settings.clusters.iter().position(|it| it.covers(path)).and_then(|at| applied.versions[at]);
        if covering.is_empty() && version.is_none() {
            return applied.settings.clone();
        }
        let make = || {
            let mut settings = Settings::clone(&applied.settings);
            let levels = covering.iter().flat_map(|at| &all[*at].1).chain(&self.flags.rules);
            settings.rules.extend(levels.map(|(id, level)| (id.clone(), *level)));
            settings.kubernetes_version = version.unwrap_or(settings.kubernetes_version);
            settings.is_version_given |= version.is_some();
            Arc::new(settings)
        };
        applied.overridden.entry((covering.clone(), version)).or_insert_with(make).clone()
    }

    fn pulled_versions(&self, file: &SettingsFile, settings: &Settings) -> Vec<Option<Version>> {
        let is_set = [&self.flags, &file.overrides, &self.editor].iter().any(|it| it.kubernetes_version.is_some());
        let cache = if is_set { None } else { settings.cache.as_ref() };
        settings
            .clusters
            .iter()
            .map(|it| Summary::read(&*self.fs, cache?, &it.context)?.version?.parse().ok())
            .collect()
    }

    /// What is wrong with the settings files of `paths`. Each line starts with the file, as `name` calls it.
    pub fn problems<'a>(&self, paths: impl Iterator<Item = &'a Path>, name: impl Fn(&Path) -> String) -> Vec<String> {
        let (mut seen, mut lines) = (BTreeSet::new(), Vec::new());
        for Applied { file, .. } in
            paths.filter_map(|path| self.nearest_to(path)).collect::<Vec<_>>().iter().map(|it| &**it)
        {
            if !file.problems.is_empty() && seen.insert(file.path.clone()) {
                lines
                    .extend(file.problems.iter().map(|it| format!("{}:{}: {}", name(&file.path), it.line, it.message)));
            }
        }
        lines
    }

    /// Whether a settings file, or the version of a pulled cluster, has appeared, changed or gone since it was read.
    pub fn is_stale(&self) -> bool {
        self.nearest.iter().any(|entry| {
            let own = entry.value().as_ref().filter(|it| it.file.path.parent() == Some(entry.key()));
            SettingsFile::text_in(&*self.fs, entry.key()).as_ref() != own.map(|it| &it.file.text)
                || own.is_some_and(|it| self.pulled_versions(&it.file, &it.settings) != it.versions)
        })
    }

    fn nearest_to(&self, path: &Path) -> Option<Arc<Applied>> {
        // What was pulled brings no settings of its own.
        let is_own = path.is_absolute() && Cache::around(path).is_none();
        let folder = if is_own { path.parent()? } else { self.folders.first()? };
        if folder.is_absolute() { self.nearest_in(folder) } else { None }
    }

    fn nearest_in(&self, folder: &Path) -> Option<Arc<Applied>> {
        if let Some(known) = self.nearest.get(folder) {
            return known.clone();
        }
        let mut text = SettingsFile::text_in(&*self.fs, folder);
        if let Some(past) = &self.past {
            text = settings_file::with_earlier_deployment(text, SettingsFile::text_in(&**past, folder));
        }
        let found = match text {
            Some(text) => {
                let file = SettingsFile::new(folder.join(FILE_NAME), text, &self.rule_ids);
                let settings = Arc::new(self.flags.over(&file.overrides.over(&self.editor)).settings());
                let versions = self.pulled_versions(&file, &settings);
                Some(Arc::new(Applied { file, settings, versions, overridden: DashMap::new() }))
            }
            None => folder.parent().and_then(|parent| self.nearest_in(parent)),
        };
        self.nearest.entry(folder.to_owned()).or_insert(found).clone()
    }
}
