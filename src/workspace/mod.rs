//! A snapshot of every known file, and of the units that are built from them.
//!
//! A [`Scope`] is one object with the way to all others that it can see. Its lookups are spread over the files here.

mod admission;
mod cluster;
#[cfg(any(test, fuzzing))]
pub mod fixture;
pub mod library;
mod links;
mod namespaces;
mod permissions;
mod policies;
pub mod pulled_cluster;
pub mod pulled_images;
pub mod pulled_usage;
mod reads;
mod schemas;
mod scope;
mod selection;
mod sensitive_files;
#[cfg(test)]
mod standing_tests;
mod traffic;

use std::collections::BTreeSet;
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

pub use admission::Denial;
use admission::{Admission, PolicyCache};
use cluster::Placements;
use library::Library;
use pulled_cluster::PulledClusters;
use pulled_images::PulledImages;
use pulled_usage::PulledUsage;
pub use reads::Reads;
pub use scope::Scope;
use sensitive_files::SensitiveFiles;

use crate::model::cache::Cache;
use crate::model::{
    Asset, Cancellation, ClusterId, DefinitionSource, File, Inputs, Need, PatchSchema, Problem, Remote, Unit, UnitId,
};
use crate::render::helm::ChartValues;
use crate::render::helm::explore::Trial;
use crate::render::{Change, Focus, NotDeployed, Output, PatchTarget, Pipeline, Reader};
use crate::text::Span;
use crate::vfs::FileSystem;
use crate::yaml::{Document, Place};

/// Cloning takes constant time, and the clone is a snapshot that later changes do not affect. It can be read like its
/// [`Inputs`], but changes go through its own methods, so that the builds which they outdate are dropped.
#[derive(Clone)]
pub struct Workspace {
    inputs: Inputs,
    pipeline: Pipeline,
    library: Arc<Library>,
    pulled_clusters: Arc<PulledClusters>,
    pulled_images: Arc<PulledImages>,
    pulled_usage: Arc<PulledUsage>,
    placements: Arc<Placements>,
    admission: Arc<Admission>,
    policy_cache: Arc<PolicyCache>,
    sensitive_files: SensitiveFiles,
}

impl Deref for Workspace {
    type Target = Inputs;

    fn deref(&self) -> &Inputs {
        &self.inputs
    }
}

/// Changes.
impl Workspace {
    pub fn new(fs: Arc<dyn FileSystem>) -> Self {
        let (pipeline, library, pulled_clusters, pulled_images, pulled_usage, placements) = Default::default();
        let (inputs, (admission, policy_cache, sensitive_files)) = (Inputs::new(fs), Default::default());
        Self {
            inputs,
            pipeline,
            library,
            pulled_clusters,
            pulled_images,
            pulled_usage,
            placements,
            admission,
            policy_cache,
            sensitive_files,
        }
    }

    /// Has later reads go to another file system. The caller must then reload each file that differs there.
    pub fn set_file_system(&mut self, fs: Arc<dyn FileSystem>) {
        self.inputs.set_file_system(fs);
    }

    pub fn set_roots(&mut self, roots: Arc<[Arc<Path>]>) {
        self.inputs.set_roots(roots);
        self.pipeline.forget_layout();
        self.admission = Arc::default();
    }

    /// Adds or replaces a file.
    pub fn insert(&mut self, file: Arc<File>) {
        let old = self.inputs.insert(file.clone());
        self.sensitive_files.insert(&file);
        let change = if old.is_some() { Change::Edited } else { Change::Listed };
        self.pipeline.update(&self.inputs, file.path(), change);
        self.pipeline.update_definitions(old.as_deref(), Some(&file));
        self.admission = Arc::default();
    }

    pub fn remove(&mut self, path: &Path) {
        if let Some(old) = self.inputs.remove(path) {
            self.sensitive_files.remove(path);
            self.pipeline.update(&self.inputs, path, Change::Listed);
            self.pipeline.update_definitions(Some(&old), None);
            self.admission = Arc::default();
        }
    }

    /// Adds, replaces or removes a file that is read only for what it defines.
    pub fn set_definitions(&mut self, path: Arc<Path>, source: DefinitionSource, file: Option<Arc<File>>) {
        let old = self.inputs.set_definitions(path, source, file.clone());
        self.pipeline.update_definitions(old.as_deref(), file.as_deref());
        self.admission = Arc::default();
    }

    /// Records what lies at a wanted path, or with `None` that it is no longer looked after.
    pub fn set_asset(&mut self, path: &Arc<Path>, asset: Option<Asset>) {
        if self.inputs.set_asset(path, asset) {
            self.touch(path);
        }
    }

    /// Says that something has changed at `path` which builds read from the disk, such as a chart's archive.
    pub fn touch(&mut self, path: &Path) {
        self.pipeline.update(&self.inputs, path, Change::Asset);
        self.admission = Arc::default();
    }

    /// Forgets all that rests on what the cache holds.
    pub fn forget_pulled(&mut self) {
        (self.library, self.pulled_clusters, self.pulled_images, self.pulled_usage) = Default::default();
        self.pipeline.forget_builds();
        self.admission = Arc::default();
    }

    /// Has a file judged only by what is written in it for now, or no longer. Returns whether that is a change.
    pub fn set_pending(&mut self, path: &Arc<Path>, is_pending: bool) -> bool {
        self.admission = Arc::default();
        self.inputs.set_pending(path, is_pending)
    }

    pub fn is_pending(&self, path: &Path) -> bool {
        self.inputs.is_pending(path)
    }

    /// Has long work on this snapshot and its clones unwind once `cancellation` is cancelled.
    pub fn stop_on(&mut self, cancellation: Cancellation) {
        self.inputs.stop_on(cancellation);
    }

    /// Has the editor show the files of the chart in this folder with this unit.
    pub fn choose_release(&mut self, chart: Arc<Path>, unit: UnitId) {
        self.pipeline.choose_release(chart, unit);
    }

    /// Has the editor show them with the values that were found for one of the chart's branches.
    pub fn choose_trial(&mut self, chart: Arc<Path>, trial: Trial) {
        self.pipeline.set_trial(chart.clone(), trial.clone());
        if let Some(unit) = self.reader().unit_of_trial(&chart, &trial) {
            self.choose_release(chart, unit);
        }
    }

    /// Has the editor show what a chart's tests run, or no longer.
    pub fn toggle_coverage(&mut self) {
        self.pipeline.toggle_coverage();
    }

    /// This snapshot, in which only some units are judged. The two share their builds.
    pub fn with_focus(&self, focus: Focus) -> Self {
        let mut focused = self.clone();
        focused.pipeline.set_focus(focus);
        focused
    }

    /// Has the editor show each file as this environment has it.
    pub fn choose_environment(&mut self, name: Option<String>) {
        self.pipeline.choose_environment(name);
    }
}

/// The questions that most features ask of the build pipeline. [`Reader`] explains each, and answers the rest.
impl Workspace {
    pub fn reader(&self) -> Reader<'_> {
        Reader::new(&self.inputs, &self.pipeline)
    }

    pub fn units_of<'a>(&'a self, file: &'a File) -> Vec<&'a Unit> {
        self.reader().units_of(file)
    }

    pub fn judged_units<'a>(&'a self, file: &'a File) -> Vec<&'a Unit> {
        self.reader().judged_units(file)
    }

    pub fn not_deployed(&self, file: &File) -> Option<NotDeployed> {
        self.reader().not_deployed(file)
    }

    pub fn environment_of(&self, unit: &UnitId) -> Option<String> {
        self.reader().environment_of(unit)
    }

    /// The environments that `file` has a part in.
    pub fn environments_with(&self, file: &File) -> BTreeSet<String> {
        self.judged_units(file).into_iter().filter_map(|it| self.environment_of(&it.id)).collect()
    }

    pub fn unit_name(&self, unit: &UnitId, path_name: &dyn Fn(&Path) -> String) -> String {
        self.reader().unit_name(unit, path_name)
    }

    /// `place`, or if that is in a pulled chart or an archive, the user's entry that leads to it.
    pub fn editable_place(&self, unit: &Unit, place: Place) -> Place {
        let is_own = |place: &Place| self.file(&place.file).is_some() && Cache::around(&place.file).is_none();
        if is_own(&place) {
            return place;
        }
        let mut members = unit.members_from(&place.file);
        let anchor = members.find_map(|it| it.history().chart.as_ref()?.anchor.clone()).filter(is_own);
        let deployer = || Some(unit.deployer.as_ref()?.root().at("metadata.name").mark());
        let recipe = || Some(self.file(&unit.id.file)?.recipe()?.object().root().place());
        anchor.or_else(deployer).or_else(recipe).unwrap_or(place)
    }

    pub fn units_in(&self, cluster: &ClusterId) -> Vec<&Unit> {
        self.reader().units_in(cluster)
    }

    pub fn unit_of_recipe<'a>(&'a self, file: &'a File) -> &'a Unit {
        self.reader().unit_of_recipe(file)
    }

    pub fn nearest_unit<'a>(&'a self, file: &'a File) -> &'a Unit {
        self.reader().nearest_unit(file)
    }

    pub fn shown_unit<'a>(&'a self, file: &'a File) -> &'a Unit {
        self.reader().shown_unit(file)
    }

    pub fn as_written<'a>(&'a self, file: &'a File) -> &'a Unit {
        self.reader().as_written(file)
    }

    pub fn output(&self, file: &Arc<File>) -> Output {
        self.reader().output(file)
    }

    pub fn is_chart(&self, folder: &Path) -> bool {
        self.reader().is_chart(folder)
    }

    pub fn is_chart_template(&self, path: &Path) -> bool {
        self.reader().is_chart_template(path)
    }

    pub fn is_plain(&self, file: &File) -> bool {
        self.reader().is_plain(file)
    }

    pub fn is_patch(&self, path: &Path) -> bool {
        self.reader().is_patch(path)
    }

    pub fn recipe_in(&self, folder: &Path) -> Option<&Arc<File>> {
        self.reader().recipe_in(folder)
    }

    pub fn wanted_paths(&self) -> impl Iterator<Item = (&Arc<Path>, Need)> {
        self.pipeline.wanted_paths()
    }

    pub fn derived_paths(&self) -> impl Iterator<Item = (&Arc<Path>, Need)> {
        self.reader().derived_paths().into_iter().map(|path| (path, Need::Yaml))
    }

    pub fn is_wanted(&self, path: &Path) -> bool {
        self.reader().is_wanted(path)
    }

    pub fn may_read(&self, path: &Path) -> bool {
        self.pipeline.may_read(path)
    }

    /// Whether it is known what lies at a wanted path.
    pub fn knows(&self, path: &Path) -> bool {
        self.file(path).is_some() || self.asset(path).is_some() || self.recipe_in(path).is_some()
    }

    pub fn chart_values_in(&self, file: &File) -> Vec<ChartValues> {
        self.reader().chart_values_in(file)
    }

    pub fn unrendered(&self, file: &File) -> Option<Vec<Span>> {
        self.reader().unrendered(file)
    }

    pub fn problems_of(&self, file: &File) -> Vec<Problem> {
        self.reader().problems_of(file)
    }

    pub fn jumps(&self, file: &File) -> Vec<(Place, Place)> {
        self.reader().jumps(file)
    }

    pub fn links(&self, file: &File) -> Vec<(Place, Arc<Path>)> {
        self.reader().links(file)
    }

    pub fn remotes(&self, file: &File) -> Vec<(Vec<Remote>, Place)> {
        self.reader().remotes(file)
    }

    /// For a document that is a patch, the schema of what it is aimed at.
    pub fn patch_schema<'a>(&'a self, file: &'a File, document: &Document) -> Option<PatchSchema<'a>> {
        let schema = |target| match target {
            PatchTarget::Member(unit, object) => Scope::new(self, unit, object).schema(),
            PatchTarget::Kind(schema) => Some(schema),
        };
        self.reader().patch_targets(file, document).into_iter().find_map(schema).map(PatchSchema)
    }

    /// Changes whenever it may have changed which files are patches.
    fn revision(&self) -> u64 {
        self.pipeline.revision()
    }
}

#[cfg(test)]
mod tests {
    use crate::model::Settings;

    use super::*;

    const CHART: &str = "#- charts/web/Chart.yaml\napiVersion: v2\nname: web\nversion: 1.0.0\n\
        #- charts/web/templates/a.yaml\n{{ if .Capabilities.APIVersions.Has \"example.com/v1\" }}\n\
        apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\n{{ end }}\n";
    const CRD: &str = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}\n\
        spec: {group: other.com, names: {kind: Pool}, versions: [{name: v1}]}\n";
    const USERS: [&str; 2] = [
        "#- kustomization.yaml\nhelmCharts: [{name: web}]\n",
        "#- clusters/prod/web.yaml\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n\
         metadata: {name: web, namespace: flux-system}\n\
         spec: {chart: {spec: {chart: charts/web, sourceRef: {kind: GitRepository, name: flux-system}}}}\n",
    ];

    #[test]
    fn a_build_is_kept_until_an_answer_that_it_got_changes() {
        for user in USERS {
            let (mut workspace, files) =
                fixture::workspace(&format!("{user}#- crd.yaml\n{CRD}{CHART}"), Settings::default());
            let mut unit_after = |crd: &str| {
                workspace.insert(Arc::new(files[1].with_text(crd)));
                let units = workspace.units_of(&files[0]);
                let unit = units.iter().find(|it| it.is_rendered()).unwrap();
                (std::ptr::from_ref(*unit), unit.len())
            };
            let (first, count) = unit_after(CRD);
            assert_eq!(count, 0, "{user}");
            assert_eq!(unit_after(&CRD.replace("name: a", "name: b")), (first, 0), "{user}");
            assert_eq!(unit_after(&CRD.replace("other.com", "example.com")).1, 1, "{user}");
        }
    }
}
