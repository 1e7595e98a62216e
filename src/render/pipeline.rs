//! The part of a snapshot that knows which files are recipes, charts and deployers, and that holds their builds.

use std::path::Path;
use std::sync::Arc;

use super::builds::Builds;
use super::deploy::Deployers;
use super::helm::explore::Trial;
use super::helm::{self, Charts};
use super::kustomize::Kustomizations;
use super::layout::Layout;
use super::reach::Focus;
use super::shown::Chosen;
use crate::model::{File, Inputs, Need, UnitId};

/// A clone is cheap, and does not see later changes.
#[derive(Clone, Default)]
pub struct Pipeline {
    pub(super) kustomizations: Kustomizations,
    pub(super) charts: Charts,
    pub(super) deployers: Deployers,
    pub(super) layout: Arc<Layout>,
    pub(super) builds: Arc<Builds>,
    pub(super) chosen: Chosen,
    pub(super) focus: Option<Arc<Focus>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// A file that was there before has another text or other settings.
    Edited,
    /// A file has appeared or gone.
    Listed,
    /// Something has changed that is not loaded, but that a recipe names or a build reads from the disk.
    Asset,
}

impl Pipeline {
    /// Takes note of a change at `path`. `inputs` are those after the change.
    pub fn update(&mut self, inputs: &Inputs, path: &Path, change: Change) {
        self.kustomizations.update(inputs, path, change);
        self.charts.update(inputs, path, change);
        self.deployers.update(inputs, path);
        if change != Change::Edited || path.ends_with(helm::IGNORE_FILE) {
            self.layout = Arc::default();
        }
        Builds::outdate(&mut self.builds, path, change);
    }

    /// Takes note that the CustomResourceDefinitions in `old` have given way to those in `new`.
    pub fn update_definitions(&mut self, old: Option<&File>, new: Option<&File>) {
        let served = |file: Option<&File>| -> Vec<String> {
            let objects = file.into_iter().flat_map(|it| it.objects());
            let crds = objects.filter(|it| it.built_in_kind() == "CustomResourceDefinition");
            crds.flat_map(|it| helm::served_kinds(it)).collect()
        };
        if served(old) != served(new) {
            self.deployers.forget_plans();
            Builds::outdate_served_kinds(&mut self.builds);
        }
    }

    /// For a change whose extent is not known, as after `podsight pull`.
    pub fn forget_builds(&mut self) {
        self.deployers.forget_plans();
        (self.layout, self.builds) = Default::default();
    }

    /// For a change of the folders that the workspace consists of.
    pub fn forget_layout(&mut self) {
        self.deployers.forget_plans();
        self.layout = Arc::default();
    }

    pub fn choose_release(&mut self, chart: Arc<Path>, unit: UnitId) {
        self.chosen.releases.insert(chart, (unit, self.chosen.environment.clone()));
    }

    pub fn set_trial(&mut self, chart: Arc<Path>, trial: Trial) {
        self.chosen.trials.insert(chart, trial);
        self.charts.plans = Arc::default();
    }

    pub fn choose_environment(&mut self, name: Option<String>) {
        self.chosen.environment = name;
    }

    pub fn toggle_coverage(&mut self) {
        self.chosen.shows_coverage = !self.chosen.shows_coverage;
    }

    pub fn set_focus(&mut self, focus: Focus) {
        self.focus = Some(Arc::new(focus));
    }

    /// The paths that recipes and settings name, each with the use that needs the most of it.
    pub fn wanted_paths(&self) -> impl Iterator<Item = (&Arc<Path>, Need)> {
        self.charts.wanted_paths().chain(self.kustomizations.wanted_paths())
    }

    /// Whether a plan may read this file though it is not loaded, so that a change to it must be reported.
    pub fn may_read(&self, path: &Path) -> bool {
        self.deployers.may_read(path)
    }

    /// Changes whenever it may have changed which files are patches.
    pub fn revision(&self) -> u64 {
        self.kustomizations.revision()
    }
}
