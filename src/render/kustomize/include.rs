//! Reading what a kustomization names: its files, its bases and its components.

use std::path::Path;
use std::sync::Arc;

use super::evaluate::Evaluation;
use super::resource::{Resource, as_kustomize_reads};
use super::resources::Resources;
use super::{FILE_NAMES, Fault, Kustomization, KustomizeFile, MAX_NESTING, PathUse, Problem, Refusal};
use crate::model::cache::Cache;
use crate::model::{Asset, File, Link};
use crate::yaml::{Draft, Kind, Node, Stream, Tree};

impl<'a> Evaluation<'a> {
    pub fn kustomization_at(&self, own: &Kustomization, entry: Node) -> Option<&'a Kustomization> {
        self.reader.recipe_in(own.path_at(entry)?)?.kustomization()
    }

    /// Whether this is a replay, and an entry of `resources` has no bearing on its objects.
    pub fn passes_by(&self, own: &Kustomization, entry: Node) -> bool {
        let Some(replay) = &self.replay else { return false };
        let is_on_the_way = own.links_at(entry).iter().any(|link| replay.paths.contains(&*link.path));
        let is_component = || self.kustomization_at(own, entry).is_some_and(Kustomization::is_component);
        !(is_on_the_way || (replay.earlier.has_component_as_base && is_component()))
    }

    /// Follows an entry of `resources` or `components`.
    pub fn include(&mut self, own: &'a Kustomization, entry: &Draft, resources: &mut Resources) {
        self.reader.stop_if_cancelled();
        let is_in_components = entry.origin().parent().is_some_and(|it| it.name().eq_ignore_ascii_case("components"));
        if entry.kind() == Kind::Null || (entry.kind() == Kind::Str && entry.text().is_empty()) {
            self.refuse(entry, Refusal::NoPath);
        }
        let is_followed = if let Some(inner) = self.kustomization_at(own, entry.origin()) {
            let has_known_kind = ["", "Kustomization", "Component"].contains(&inner.object.kind());
            if inner.is_component() && !is_in_components {
                self.trace.has_component_as_base = true;
                self.refuse(entry, Refusal::ComponentAsResource);
            } else if is_in_components && !inner.is_component() && has_known_kind && inner.tree().errors().is_empty() {
                self.refuse(entry, Refusal::NotAComponent);
            }
            self.descend(own, inner, entry, resources)
        } else if let Some(file) = self.file(own, entry, PathUse::Resource) {
            if is_in_components {
                self.spoil_replay();
                self.refuse(entry, Refusal::NotAComponent);
            }
            self.spend(1 + file.objects().count(), entry) && self.take_objects(&file, resources)
        } else {
            false
        };
        if !is_followed && entry.is_set() {
            self.skip(entry);
            resources.is_open = true;
            if is_in_components {
                resources.leave_unknown(resources.positions());
            }
        }
    }

    /// Builds `inner`, which `entry` names, into `resources`. Returns whether that could be done.
    pub fn descend(
        &mut self,
        own: &'a Kustomization,
        inner: &'a Kustomization,
        entry: &Draft,
        resources: &mut Resources,
    ) -> bool {
        self.trail.push((&own.folder, entry.clone()));
        let is_followed = self.may_enter(inner, entry);
        if is_followed && inner.is_component() {
            self.run(inner, resources);
        } else if is_followed {
            let mut built = Resources::default();
            built.first_configuration = self.trace.configurations.len();
            self.run(inner, &mut built);
            resources.append(built);
        }
        self.trail.pop();
        is_followed
    }

    fn may_enter(&mut self, inner: &Kustomization, entry: &Draft) -> bool {
        // Bases that each include the next twice would double the work at every level.
        if !self.spend(1 + self.trail.len(), entry) {
            return false;
        }
        if let Some(start) = self.trail.iter().position(|(folder, _)| **folder == *inner.folder) {
            let cycle: Vec<Draft> = self.trail[start..].iter().map(|(_, entry)| entry.clone()).collect();
            cycle.iter().for_each(|entry| _ = self.report(entry.origin(), Fault::Cycle));
            return false;
        }
        if self.trail.len() >= MAX_NESTING {
            let outermost = self.trail[0].1.clone();
            self.report(outermost.origin(), Fault::TooDeep);
            return false;
        }
        if Path::new(entry.text()).is_absolute() {
            self.refuse(entry, Refusal::AbsoluteFolder);
        } else if self.trail.iter().any(|(folder, _)| folder.starts_with(&inner.folder)) {
            self.refuse(entry, Refusal::EnclosingFolder);
        }
        true
    }

    /// Adds the objects of a file. Returns whether each could be made out.
    pub(super) fn take_objects(&mut self, file: &Arc<File>, resources: &mut Resources) -> bool {
        let mut objects = file.objects().enumerate().peekable();
        for tree in file.stream.documents().iter().map(|document| &document.tree) {
            let is_readable = tree.errors().is_empty() && !tree.is_templated() && file.stream.refusal().is_none();
            // Kustomize reads annotations by itself, and writes them anew before anything can refuse them.
            let is_in_annotations = |key: Node| {
                let mut holders = [key.value()].into_iter().chain(key.value().ancestors());
                holders.any(|it| it.name() == "annotations" && it.parent() == Some(tree.root().get("metadata")))
            };
            let repeated = tree.duplicates().iter().map(|it| it.kept);
            let repeated = repeated.filter(|it| !tree.node_at(it.start).is_some_and(is_in_annotations));
            if let Some(repeated) = repeated.min()
                && is_readable
            {
                let field = tree.node_at(repeated.start).map(|it| it.value().path_from(tree.root()));
                let (place, field) = (tree.place(repeated), field.unwrap_or_default());
                self.problems.push(Problem { place, field, fault: Fault::DuplicateKey, related: None });
            }
            let mut has_objects = false;
            while let Some((number, object)) = objects.next_if(|(_, it)| Arc::ptr_eq(it.tree(), tree)) {
                has_objects = true;
                if self.replay.as_ref().is_none_or(|it| it.objects.contains(&(file.path().clone(), number))) {
                    self.check_object(&Draft::of(tree, object.root()));
                    let resource = Resource::of(number, object);
                    self.trace.note_step(&resource, ());
                    resources.push(resource);
                }
            }
            if !has_objects && is_readable {
                self.take_other_document(file, tree, resources);
            }
        }
        is_whole(file)
    }

    /// Kustomize takes whatever has a kind and a name, such as the configuration of a tool.
    fn take_other_document(&mut self, file: &Arc<File>, tree: &Arc<Tree>, resources: &mut Resources) {
        for draft in objects_in(Draft::of(tree, tree.root())) {
            // A replay follows only the file's Kubernetes objects.
            self.trace.note_file(file, PathUse::Config);
            if self.check_object(&draft) {
                resources.push(Resource::foreign(as_kustomize_reads(draft)));
            }
        }
    }

    /// Reports what keeps Kustomize from reading a document as an object or as a merge patch.
    pub fn check_object(&mut self, object: &Draft) -> bool {
        let root = object.origin();
        let is_blank = |node: Node| node.is_absent() || node.str() == Some("");
        let (node, refusal) = if is_blank(root.get("kind")) {
            (root.get("kind"), Refusal::NotAnObject)
        } else if is_blank(root.at("metadata.name")) && !root.get("kind").text().ends_with("List") {
            (root.at("metadata.name"), Refusal::Needs("metadata.name"))
        } else {
            return true;
        };
        if root.tree().errors().is_empty() && !root.tree().is_templated() {
            self.report(node, Fault::Refused(refusal));
        }
        false
    }

    /// The YAML file that `entry` names. Reports one that is known not to be there, or to be out of bounds.
    pub fn file(&mut self, own: &Kustomization, entry: &Draft, usage: PathUse) -> Option<Arc<File>> {
        let links = own.links_at(entry.origin());
        let link = links.iter().find(|link| self.reader.file(&link.path).is_some()).or(links.first());
        let Some(Link { path, .. }) = link else { return self.unlinked_file(own, entry, usage) };
        let file = self.reader.file(path).inspect(|file| self.trace.note_file(file, usage));
        // What has not been pulled is unknown, and what has may lie anywhere.
        let is_own_part = path.starts_with(&own.folder) && Cache::around(&own.folder).is_some();
        if Cache::around(path).is_some() && !is_own_part {
            return file.cloned();
        }
        let has_other_yaml = || FILE_NAMES.iter().any(|name| self.reader.file(&path.join(name)).is_some());
        let is_loaded = file.is_some() || self.reader.recipe_in(path).is_some();
        let asset = self.reader.asset(path);
        let fault = match (if is_loaded { None } else { asset }, usage) {
            (Some(Asset::Missing), PathUse::Env | PathUse::Data) => Fault::MissingInput,
            (Some(Asset::Missing), _) => Fault::MissingFile,
            (Some(Asset::Folder), PathUse::Resource) => Fault::NoKustomization,
            (Some(Asset::Folder), _) => Fault::MissingFile,
            (_, PathUse::Resource) if file.is_none() && has_other_yaml() => Fault::NoKustomization,
            _ if file.is_none() && self.reader.recipe_in(path).is_some() => Fault::MissingFile,
            _ if self.reader.has_file_at(path) && !path.starts_with(&own.folder) => Fault::OutsideFolder,
            _ => return file.cloned(),
        };
        self.report(entry.origin(), fault);
        file.cloned()
    }

    /// A file that the configuration of a plugin names. The workspace does not watch such a file on behalf of the
    /// kustomization, so only an exact build, which is not kept, may read it.
    fn unlinked_file(&mut self, own: &Kustomization, entry: &Draft, usage: PathUse) -> Option<Arc<File>> {
        self.exact.as_ref()?;
        let path = own.resolve(entry.origin(), usage)?;
        let Some(bytes) = self.reader.read(&path) else {
            self.report(entry.origin(), Fault::MissingFile);
            return None;
        };
        if usage > PathUse::Config {
            return None;
        }
        let stream = Stream::parse(path.into(), &String::from_utf8_lossy(&bytes));
        let file = Arc::new(crate::render::file(stream, Arc::default()));
        self.trace.note_file(&file, usage);
        Some(file)
    }

    /// The documents that `entry` holds or names, unless they cannot be had.
    pub fn documents(&mut self, own: &Kustomization, entry: &Draft, usage: PathUse) -> Option<Vec<Draft>> {
        let node = entry.origin();
        let is_in_plugin = node.tree().id() != own.tree().id();
        let documents = match own.inline_at(node) {
            Some(inline) => inline.to_vec(),
            None if is_in_plugin && (node.name() == "patch" || node.text().contains(['\n', '{'])) => node.embedded()?,
            None => {
                let file = self.file(own, entry, usage)?;
                file.stream.refusal().is_none().then(|| file.stream.documents().to_vec())?
            }
        };
        Some(documents.iter().map(|it| Draft::of(&it.tree, it.tree.root())).filter(Draft::is_set).collect())
    }
}

/// The document itself, or the items of a `List`. An empty document has none.
pub fn objects_in(document: Draft) -> Vec<Draft> {
    let root = document.origin();
    if root.get("kind").text().ends_with("List") && root.get("items").is_written() {
        return document.get("items").items().into_iter().flat_map(objects_in).collect();
    }
    if !document.is_set() || (root.is_map() && root.is_empty()) { Vec::new() } else { vec![document] }
}

/// Whether each of the file's objects could be made out.
pub fn is_whole(file: &File) -> bool {
    let mut trees = file.stream.documents().iter().map(|document| &document.tree);
    // `flux bootstrap` fills in the files that a repository's template leaves empty.
    let awaits_flux = file.objects().next().is_none()
        && file.path().file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"gotk-"));
    !awaits_flux
        && file.stream.refusal().is_none()
        && trees.all(|tree| tree.errors().is_empty() && !tree.is_templated())
}
