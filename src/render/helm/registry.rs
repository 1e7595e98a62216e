//! Which charts there are, and which files belong to them.

use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;

use elsa::sync::FrozenMap;

use super::outline::UsageCache;
use super::outputs::OutputCache;
use super::package::PartCache;
use super::policies::PolicyFiles;
use super::{CHART_FILE, DEFAULTS_FILE, may_be_in_chart, metadata, template_owners};
use crate::model::{File, Inputs, Need, ReleaseSettings, SharedMap};
use crate::render::{Change, Plan, Reader};

#[derive(Clone, Default)]
pub struct Charts {
    /// The `Chart.yaml` of each folder that has one.
    by_folder: SharedMap<Arc<Path>, Arc<File>>,
    /// For each folder, the folders of the charts that lie right in it.
    by_parent: SharedMap<Arc<Path>, imbl::OrdSet<Arc<Path>>>,
    /// The loaded files that may be templates or values.
    known: imbl::OrdSet<Arc<Path>>,
    /// For each path outside a chart that it reads, such as a values file in the settings, the chart's folder.
    readers: SharedMap<Arc<Path>, Arc<Vec<Arc<Path>>>>,
    /// The ways of rendering each chart that this snapshot has been asked about, by its `Chart.yaml`. Under its folder
    /// is the one for a branch that the user has asked to see.
    pub(in crate::render) plans: Arc<FrozenMap<Arc<Path>, Vec<Plan>>>,
    pub(super) policy_files: PolicyFiles,
    pub(super) parts: Arc<PartCache>,
    pub(super) usages: Arc<UsageCache>,
    pub(super) outputs: Arc<OutputCache>,
}

pub(super) fn folder_of(chart: &File) -> &Path {
    chart.path().parent().unwrap_or(chart.path())
}

/// The releases that settings or flags give a chart.
pub(super) fn configured(chart: &File) -> Vec<&ReleaseSettings> {
    let flags = &chart.settings.release;
    if flags.has_values() {
        return vec![flags];
    }
    chart.settings.charts.iter().filter(|it| it.path == folder_of(chart)).collect()
}

/// The values files and the local dependencies that a chart names.
fn named_paths(chart: &File) -> Vec<Arc<Path>> {
    let folders = metadata::dependencies(chart).filter_map(|it| it.local_folder(folder_of(chart)));
    configured(chart).into_iter().flat_map(|it| it.values.clone()).chain(folders).map(Arc::from).collect()
}

impl Charts {
    pub(super) fn is_empty(&self) -> bool {
        self.by_folder.is_empty()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Arc<File>> {
        self.by_folder.values()
    }

    pub(super) fn in_folder(&self, folder: &Path) -> Option<&Arc<File>> {
        self.by_folder.get(folder)
    }

    /// The chart that lies right in `parent`, unless there are several.
    pub(super) fn only_one_in(&self, parent: &Path) -> Option<&Arc<File>> {
        let folders =
            self.by_parent.get(parent).filter(|it| it.len() == 1 && self.nearest(&parent.join("*")).is_none())?;
        self.by_folder.get(folders.get_min()?)
    }

    pub(super) fn known_in<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Arc<Path>> {
        let later = self.known.range::<_, Path>((Bound::Included(folder), Bound::Unbounded));
        later.take_while(move |it| it.starts_with(folder))
    }

    /// The innermost chart that `path` lies in.
    pub(super) fn nearest(&self, path: &Path) -> Option<&Arc<File>> {
        path.ancestors().skip(1).find_map(|folder| self.by_folder.get(folder))
    }

    /// The chart that has this one in its `charts/`, or in that of a subchart, or else this one itself.
    pub(super) fn outermost<'a>(&'a self, chart: &'a Arc<File>) -> &'a Arc<File> {
        self.parent_of(chart).map_or(chart, |parent| self.outermost(parent))
    }

    fn parent_of(&self, chart: &File) -> Option<&Arc<File>> {
        let holder = folder_of(chart).parent().filter(|it| it.ends_with("charts"))?;
        self.by_folder.get(holder.parent()?)
    }

    /// The charts that name `path`, though it need not lie in them.
    pub(super) fn readers<'a>(&'a self, path: &Path) -> impl Iterator<Item = &'a Arc<File>> + use<'a> {
        self.readers.get(path).into_iter().flat_map(|it| it.iter()).filter_map(|it| self.by_folder.get(it))
    }

    pub fn wanted_paths(&self) -> impl Iterator<Item = (&Arc<Path>, Need)> {
        self.readers.keys().map(|path| (path, Need::Yaml))
    }

    pub fn update(&mut self, inputs: &Inputs, path: &Path, change: Change) {
        let file = inputs.file(path);
        if change == Change::Listed && may_be_in_chart(path) {
            match file {
                Some(file) => self.known.insert(file.path().clone()),
                None => self.known.remove(path),
            };
        }
        if path.ends_with(CHART_FILE)
            && let Some(folder) = path.parent()
        {
            self.set(folder.into(), file.filter(|it| it.recipe().is_some()));
        }
        self.parts.forget(path);
        self.policy_files.update(inputs, path);
        if !self.is_empty() {
            self.plans = Arc::default();
        }
    }

    fn set(&mut self, folder: Arc<Path>, file: Option<&Arc<File>>) {
        for path in self.by_folder.remove(&folder).iter().flat_map(|old| named_paths(old)) {
            let readers = Arc::make_mut(self.readers.entry(path.clone()).or_default());
            readers.retain(|it| *it != folder);
            if readers.is_empty() {
                self.readers.remove(&path);
            }
        }
        let siblings = self.by_parent.entry(folder.parent().unwrap_or(&folder).into()).or_default();
        let Some(file) = file else {
            siblings.remove(&folder);
            return;
        };
        siblings.insert(folder.clone());
        for path in named_paths(file) {
            Arc::make_mut(self.readers.entry(path).or_default()).push(folder.clone());
        }
        self.by_folder.insert(folder, file.clone());
    }
}

impl<'a> Reader<'a> {
    pub fn is_loaded(self, path: &Path) -> bool {
        self.file(path).is_some()
    }

    pub fn is_chart(self, folder: &Path) -> bool {
        self.is_loaded(&folder.join(CHART_FILE))
    }

    /// The `Chart.yaml` of the innermost chart that `path` lies in, and then those of the charts that have it in `charts/`.
    pub fn charts_around(self, path: &Path) -> impl Iterator<Item = &'a Arc<File>> + use<'a> {
        let charts = &self.pipeline.charts;
        std::iter::successors(charts.nearest(path), |chart| charts.parent_of(chart))
    }

    pub fn is_chart_template(self, path: &Path) -> bool {
        template_owners(path).any(|folder| self.is_chart(folder))
    }

    /// The default values of the chart whose templates include `path`.
    pub fn chart_values(self, path: &Path) -> Option<&'a Arc<File>> {
        self.file(&template_owners(path).find(|folder| self.is_chart(folder))?.join(DEFAULTS_FILE))
    }
}
