//! Every known file, and the renderers that make units of them.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::cluster::Placements;
use super::index::{Distance, Index, Locality};
use super::key::Query;
use super::library::Library;
use super::pulled_cluster::PulledClusters;
use super::{
    Asset, Cancellation, Change, ClusterId, File, Files, Need, Output, PatchSchema, Problem, Remote, Renderer, Unit,
};
use crate::kube::Object;
use crate::text::Span;
use crate::vfs::{Depth, Entry, FileSystem, ListRequest, Listing};
use crate::yaml::{Document, MAX_FILE_BYTES, Place};

/// Why a file is read only for what it defines: CustomResourceDefinitions, or admission policies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum DefinitionSource {
    /// `--crds`, or the setting `crds` or `policies`, names it. Its CRDs come before the workspace's.
    Setting,
    /// `exclude` covers it. Its CRDs come after the workspace's.
    ExcludedFile,
}

/// Cloning takes constant time, and the clone is a snapshot that later changes do not affect.
pub struct Workspace {
    fs: Arc<dyn FileSystem>,
    files: Files,
    /// The objects of all files, as they are written.
    pub(super) index: Index,
    definition_files: imbl::HashMap<(Arc<Path>, DefinitionSource), Arc<File>>,
    /// The CRDs of those files, by their source.
    pub(super) definitions: [Index; 2],
    assets: imbl::HashMap<Arc<Path>, Asset>,
    /// Open files whose recipes may not have been read yet.
    pending: imbl::HashSet<Arc<Path>>,
    /// The last takes each file that no other claims.
    renderers: Vec<Box<dyn Renderer>>,
    cancellations: Vec<Cancellation>,
    pub(super) library: Arc<Library>,
    pub(super) pulled_clusters: Arc<PulledClusters>,
    pub(super) placements: Arc<Placements>,
}

impl Clone for Workspace {
    fn clone(&self) -> Self {
        Self {
            fs: self.fs.clone(),
            files: self.files.clone(),
            index: self.index.clone(),
            definition_files: self.definition_files.clone(),
            definitions: self.definitions.clone(),
            assets: self.assets.clone(),
            pending: self.pending.clone(),
            renderers: self.renderers.iter().map(|renderer| renderer.boxed_clone()).collect(),
            cancellations: self.cancellations.clone(),
            library: self.library.clone(),
            pulled_clusters: self.pulled_clusters.clone(),
            placements: self.placements.clone(),
        }
    }
}

impl Workspace {
    pub fn new(fs: Arc<dyn FileSystem>, renderers: Vec<Box<dyn Renderer>>) -> Self {
        let (files, index, definition_files, definitions, assets, pending, cancellations, library) = Default::default();
        let (pulled_clusters, placements) = Default::default();
        Self {
            fs,
            files,
            index,
            definition_files,
            definitions,
            assets,
            pending,
            renderers,
            cancellations,
            library,
            pulled_clusters,
            placements,
        }
    }

    /// Has later reads go to another file system. The caller must then reload each file that differs there.
    pub fn set_file_system(&mut self, fs: Arc<dyn FileSystem>) {
        self.fs = fs;
    }

    /// Adds or replaces a file. Only the objects that changed are indexed again.
    pub fn insert(&mut self, file: Arc<File>) {
        let old = self.files.insert(file.path().clone(), file.clone());
        self.notify(file.path(), if old.is_some() { Change::Edited } else { Change::Listed });
        [Some(&file), old.as_ref()].into_iter().flatten().for_each(|it| self.notify_of_definitions(it));
        let Some(old) = old else {
            return file.objects().for_each(|object| self.index.insert(file.locality, object));
        };
        let ids = |of: &File| -> FxHashSet<_> {
            of.objects().filter(|_| old.locality == file.locality).map(|it| it.id()).collect()
        };
        let (before, after) = (ids(&old), ids(&file));
        old.objects().filter(|it| !after.contains(&it.id())).for_each(|it| self.index.remove(old.locality, it));
        file.objects().filter(|it| !before.contains(&it.id())).for_each(|it| self.index.insert(file.locality, it));
    }

    pub fn remove(&mut self, path: &Path) {
        if let Some(old) = self.files.remove(path) {
            self.notify(path, Change::Listed);
            self.notify_of_definitions(&old);
            old.objects().for_each(|object| self.index.remove(old.locality, object));
        }
    }

    /// Forgets all that rests on what the cache holds. `stamp` is the file that says it has changed.
    pub fn forget_pulled(&mut self, stamp: &Path) {
        (self.library, self.pulled_clusters) = Default::default();
        self.notify(stamp, Change::Listed);
        self.renderers.iter_mut().for_each(|renderer| renderer.update_definitions());
    }

    fn notify(&mut self, path: &Path, change: Change) {
        self.renderers.iter_mut().for_each(|renderer| renderer.update(&self.files, path, change));
    }

    fn notify_of_definitions(&mut self, file: &File) {
        if file.objects().any(|it| it.built_in_kind() == "CustomResourceDefinition" && !it.is_template()) {
            self.renderers.iter_mut().for_each(|renderer| renderer.update_definitions());
        }
    }

    /// Has the renderers read again what lies at `path`, which they do not get from the workspace.
    pub fn touch(&mut self, path: &Path) {
        self.notify(path, Change::Asset);
    }

    pub fn file_system(&self) -> &Arc<dyn FileSystem> {
        &self.fs
    }

    pub fn file(&self, path: &Path) -> Option<&Arc<File>> {
        self.files.get(path)
    }

    /// In no particular order.
    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.files.values()
    }

    /// Adds, replaces or removes a file that is read only for what it defines.
    pub fn set_definitions(&mut self, path: Arc<Path>, source: DefinitionSource, file: Option<Arc<File>>) {
        // A policy's parameters may be of any kind.
        let is_definition = |object: &&Arc<Object>| {
            source == DefinitionSource::Setting || object.built_in_kind() == "CustomResourceDefinition"
        };
        if file.is_some() || self.definition_files.contains_key(&(path.clone(), source)) {
            self.renderers.iter_mut().for_each(|renderer| renderer.update_definitions());
        }
        let (index, key) = (&mut self.definitions[source as usize], (path, source));
        if let Some(old) = self.definition_files.remove(&key) {
            old.objects().filter(is_definition).for_each(|object| index.remove(old.locality, object));
        }
        if let Some(file) = file {
            file.objects().filter(is_definition).for_each(|object| index.insert(file.locality, object));
            self.definition_files.insert(key, file);
        }
    }

    /// Every CustomResourceDefinition at hand.
    pub fn custom_definitions(&self) -> impl Iterator<Item = &Object> {
        let [named, excluded] = &self.definitions;
        let answers = [named, &self.index, excluded].map(|index| index.ask(Query::all_definitions()));
        answers.into_iter().flat_map(|it| it.within(Locality::default(), Distance::Anywhere)).map(|(_, object)| object)
    }

    /// Every path that a recipe names.
    pub fn wanted_paths(&self) -> impl Iterator<Item = (&Arc<Path>, Need)> {
        self.renderers.iter().flat_map(|renderer| renderer.wanted_paths())
    }

    pub fn derived_paths(&self) -> impl Iterator<Item = (&Arc<Path>, Need)> {
        self.renderers.iter().flat_map(|renderer| renderer.derived_paths(self)).map(|path| (path, Need::Yaml))
    }

    pub fn is_wanted(&self, path: &Path) -> bool {
        self.renderers.iter().any(|renderer| renderer.wants(path))
    }

    pub fn may_read(&self, path: &Path) -> bool {
        self.renderers.iter().any(|renderer| renderer.may_read(path))
    }

    pub fn asset(&self, path: &Path) -> Option<&Asset> {
        self.assets.get(path)
    }

    /// Records what lies at a wanted path, or with `None` that it is no longer looked after.
    pub fn set_asset(&mut self, path: &Arc<Path>, asset: Option<Asset>) {
        if self.asset(path) != asset.as_ref() {
            match asset {
                Some(asset) => self.assets.insert(path.clone(), asset),
                None => self.assets.remove(path),
            };
            self.notify(path, Change::Asset);
        }
    }

    /// The bytes of a regular file within the size limit. A unit that is kept may rest only on those of wanted paths.
    pub fn read(&self, path: &Path) -> Option<Vec<u8>> {
        match self.file(path) {
            Some(file) if file.stream.refusal().is_none() => Some(file.stream.text().into_bytes()),
            _ if self.fs.entry(path).is_file() => {
                self.fs.read(path, MAX_FILE_BYTES).ok().filter(|it| it.is_whole).map(|it| it.bytes)
            }
            _ => None,
        }
    }

    /// What lies at a path now. A result that rests on this holds until a file appears or goes.
    pub fn entry(&self, path: &Path) -> Entry {
        self.fs.entry(path)
    }

    /// Every file and folder below `root` that git would not ignore, under the same condition as [`Self::entry`].
    pub fn list(&self, root: &Path) -> Listing {
        self.fs.list(root, ListRequest { depth: Depth::Subfolders, keep: &|_| true, on_folder: &|_| {} })
    }

    /// Whether it is known what lies at a wanted path.
    pub fn knows(&self, path: &Path) -> bool {
        self.file(path).is_some() || self.assets.contains_key(path) || self.recipe_in(path).is_some()
    }

    pub fn has_file_at(&self, path: &Path) -> bool {
        self.file(path).is_some() || matches!(self.asset(path), Some(Asset::File(_)))
    }

    /// Has a file judged only by what is written in it for now, or no longer. Returns whether that is a change.
    pub fn set_pending(&mut self, path: &Arc<Path>, is_pending: bool) -> bool {
        if is_pending { self.pending.insert(path.clone()).is_none() } else { self.pending.remove(path).is_some() }
    }

    pub fn is_pending(&self, path: &Path) -> bool {
        !self.pending.is_empty() && self.pending.contains(path)
    }

    /// Has long work on this snapshot and its clones unwind once `cancellation` is cancelled.
    pub fn stop_on(&mut self, cancellation: Cancellation) {
        self.cancellations.push(cancellation);
    }

    pub fn stop_if_cancelled(&self) {
        self.cancellations.iter().for_each(Cancellation::stop_if_cancelled);
    }
}

/// What the renderers say.
impl Workspace {
    pub(super) fn renderers(&self) -> impl DoubleEndedIterator<Item = &dyn Renderer> + ExactSizeIterator {
        self.renderers.iter().map(|renderer| &**renderer)
    }

    /// For a renderer's own code, which is handed the workspace, to find its state there.
    pub fn renderer<R: Renderer>(&self) -> &R {
        let mut all = self.renderers().map(|renderer| renderer as &dyn Any);
        all.find_map(|renderer| renderer.downcast_ref()).expect("a renderer is only run by a workspace that has it")
    }

    pub fn renderer_mut<R: Renderer>(&mut self) -> &mut R {
        let mut all = self.renderers.iter_mut().map(|renderer| &mut **renderer as &mut dyn Any);
        all.find_map(|renderer| renderer.downcast_mut()).expect("a workspace has every renderer")
    }

    fn renderer_of(&self, file: &File) -> &dyn Renderer {
        self.renderers().find(|renderer| renderer.claims(self, file)).expect("the last renderer claims every file")
    }

    /// The renderer that would claim `file` but for `above`, which builds on what the others make.
    pub fn beneath(&self, above: &dyn Renderer, file: &File) -> &dyn Renderer {
        let mut others = self.renderers().filter(|renderer| !std::ptr::addr_eq(*renderer, above));
        others.find(|renderer| renderer.claims(self, file)).expect("the last renderer claims every file")
    }

    /// The units that `file` is judged by: those that it has a part in and that are part of no other.
    pub fn units_of<'a>(&'a self, file: &'a File) -> Vec<&'a Unit> {
        self.renderer_of(file).units_of(self, file)
    }

    pub fn units_in(&self, cluster: &ClusterId) -> Vec<&Unit> {
        self.renderers().flat_map(|renderer| renderer.units_in(self, cluster)).collect()
    }

    /// Whether no renderer changes it before it is applied.
    pub fn is_plain(&self, file: &File) -> bool {
        !self.renderers().rev().skip(1).any(|renderer| renderer.claims(self, file))
    }

    /// What a recipe makes by itself, whatever includes it.
    pub fn unit_of_recipe<'a>(&'a self, file: &'a File) -> &'a Unit {
        self.renderer_of(file).unit_of_recipe(self, file)
    }

    /// The unit that shows `file` with the least laid over it.
    pub fn nearest_unit<'a>(&'a self, file: &'a File) -> &'a Unit {
        self.renderer_of(file).nearest_unit(self, file)
    }

    /// The objects of `file` with nothing done to them.
    pub fn as_written<'a>(&'a self, file: &'a File) -> &'a Unit {
        self.renderer_of(file).as_written(self, file)
    }

    pub fn chart_values_in(&self, file: &File) -> Vec<super::helm::ChartValues> {
        self.renderers().flat_map(|renderer| renderer.chart_values_in(self, file)).collect()
    }

    /// For a template, the stretches that none of its units runs.
    pub fn unrendered(&self, file: &File) -> Option<Vec<Span>> {
        self.renderers().find_map(|renderer| renderer.unrendered(self, file))
    }

    pub fn output(&self, file: &Arc<File>) -> Output {
        self.renderer_of(file).output(self, file)
    }

    /// The file of the recipe that stands for `folder`.
    pub fn recipe_in(&self, folder: &Path) -> Option<&Arc<File>> {
        self.renderers().find_map(|renderer| renderer.recipe_in(folder))
    }

    /// Whether the objects in this file mean nothing until they are merged into others.
    pub fn is_patch(&self, path: &Path) -> bool {
        self.renderers().any(|renderer| renderer.is_patch(self, path))
    }

    pub fn patch_schema<'a>(&'a self, file: &'a File, document: &Document) -> Option<PatchSchema<'a>> {
        self.renderers().find_map(|renderer| renderer.patch_schema(self, file, document))
    }

    pub fn problems_of(&self, file: &File) -> Vec<Problem> {
        self.renderers().flat_map(|renderer| renderer.problems_of(self, file)).collect()
    }

    pub fn jumps(&self, file: &File) -> Vec<(Place, Place)> {
        self.renderers().flat_map(|renderer| renderer.jumps(self, file)).collect()
    }

    pub fn links(&self, file: &File) -> Vec<(Place, Arc<Path>)> {
        self.renderers().flat_map(|renderer| renderer.links(self, file)).collect()
    }

    pub fn remotes(&self, file: &File) -> Vec<(Remote, Place)> {
        self.renderers().flat_map(|renderer| renderer.remotes(self, file)).collect()
    }
}
