//! The interface behind which each way of making objects from files lies.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::helm::ChartValues;
use super::{ClusterId, File, Files, PatchSchema, Problem, Remote, Unit, Workspace};
use crate::kube::Object;
use crate::schema::{Schema, Version};
use crate::text::Span;
use crate::vfs::Revision;
use crate::yaml::{DocId, Document, Extent, NodeId, Place, Tree};

/// Makes units of files. It is a part of a workspace's snapshot, so a clone must be cheap and must not see later changes.
pub trait Renderer: Any + Send + Sync {
    fn boxed_clone(&self) -> Box<dyn Renderer>;

    /// Forgets the units that a change at `path` outdates. `files` are those after the change.
    fn update(&mut self, _files: &Files, _path: &Path, _change: Change) {}

    /// Forgets the units that rest on which CustomResourceDefinitions there are.
    fn update_definitions(&mut self) {}

    /// Changes whenever [`Self::claims`] or [`Self::is_patch`] may have, for any file.
    fn revision(&self) -> u64 {
        0
    }

    /// The paths that its recipes name, each with the use that needs the most of it.
    fn wanted_paths(&self) -> Box<dyn Iterator<Item = (&Arc<Path>, Need)> + '_> {
        Box::new(std::iter::empty())
    }

    /// The YAML files that it needs, of which it learns only by building what [`Self::wanted_paths`] brings.
    fn derived_paths<'a>(&'a self, _workspace: &'a Workspace) -> Vec<&'a Arc<Path>> {
        Vec::new()
    }

    /// Whether a recipe names this file or folder, for whatever purpose.
    fn wants(&self, _path: &Path) -> bool {
        false
    }

    /// Whether it may read this file for itself if no workspace holds it, and so must be told when that changes.
    fn may_read(&self, _path: &Path) -> bool {
        false
    }

    /// Whether `file` is to be judged by this renderer's units.
    fn claims(&self, workspace: &Workspace, file: &File) -> bool;

    /// The units that a claimed file has a part in and that are part of no other, in order of their ids.
    fn units_of<'a>(&'a self, workspace: &'a Workspace, file: &'a File) -> Vec<&'a Unit>;

    /// Its units that are deployed to a cluster.
    fn units_in<'a>(&'a self, _workspace: &'a Workspace, _cluster: &ClusterId) -> Vec<&'a Unit> {
        Vec::new()
    }

    /// The unit that shows a claimed file with the least laid over it.
    fn nearest_unit<'a>(&'a self, workspace: &'a Workspace, file: &'a File) -> &'a Unit;

    /// What one of its recipes makes by itself, whatever includes it.
    fn unit_of_recipe<'a>(&'a self, workspace: &'a Workspace, file: &'a File) -> &'a Unit {
        self.nearest_unit(workspace, file)
    }

    /// The objects of a claimed file with nothing done to them.
    fn as_written<'a>(&'a self, workspace: &'a Workspace, file: &'a File) -> &'a Unit;

    /// What the tool would print for a claimed file.
    fn output(&self, workspace: &Workspace, file: &Arc<File>) -> Output;

    /// The maps in a file that are values for a chart, which the editor completes and explains from that chart.
    fn chart_values_in(&self, _workspace: &Workspace, _file: &File) -> Vec<ChartValues> {
        Vec::new()
    }

    /// For a template, the stretches that none of its units runs.
    fn unrendered(&self, _workspace: &Workspace, _file: &File) -> Option<Vec<Span>> {
        None
    }

    /// The file of the recipe that stands for `folder`.
    fn recipe_in(&self, _folder: &Path) -> Option<&Arc<File>> {
        None
    }

    /// Whether the objects in this file mean nothing until they are merged into others.
    fn is_patch(&self, _workspace: &Workspace, _path: &Path) -> bool {
        false
    }

    /// For a document that is a patch, the schema of what it is aimed at.
    fn patch_schema<'a>(&'a self, _: &'a Workspace, _: &'a File, _: &Document) -> Option<PatchSchema<'a>> {
        None
    }

    /// For a document that is, or is being edited to be, one of its recipes.
    fn recipe_schema(&self, _tree: &Tree, _version: Version) -> Option<Schema<'static>> {
        None
    }

    /// What is wrong with a file whatever the unit, such as that no recipe lists it.
    fn problems_of(&self, _workspace: &Workspace, _file: &File) -> Vec<Problem> {
        Vec::new()
    }

    /// The references in a file to objects of other units, each with the name that it leads to.
    fn jumps(&self, _workspace: &Workspace, _file: &File) -> Vec<(Place, Place)> {
        Vec::new()
    }

    /// The paths that objects in a file name, each with the file that it stands for.
    fn links(&self, _workspace: &Workspace, _file: &File) -> Vec<(Place, Arc<Path>)> {
        Vec::new()
    }

    /// What a file refers to on other machines, whether or not it has been pulled.
    fn remotes(&self, _workspace: &Workspace, _file: &File) -> Vec<(Remote, Place)> {
        Vec::new()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// A file that was there before has another text or other settings.
    Edited,
    /// A file has appeared or gone.
    Listed,
    /// What lies at a wanted path is now another [`Asset`], or a file has changed that a renderer reads for itself.
    Asset,
}

/// A document that tells a renderer what to make, such as a kustomization.
pub trait Recipe: Any + Send + Sync {
    /// The document as an object, so that it can be held against its schema. No index has it.
    fn object(&self) -> &Object;

    /// The local paths that it names, in the order they are written.
    fn links(&self) -> &[Link];

    /// The documents that are written inside its strings, such as patches.
    fn embedded(&self) -> Vec<&Document>;

    /// Whether it makes something by itself, and is not only there for other recipes to include.
    fn stands_alone(&self) -> bool;

    /// Adds the stretches of its document that hold a Secret's values.
    fn hide_secrets(&self, hidden: &mut Vec<Span>);
}

pub struct Link {
    pub node: NodeId,
    pub path: Arc<Path>,
}

/// What a renderer needs of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// A file to parse, or a folder with a recipe under one of these names.
    YamlOrRecipe(&'static [&'static str]),
    Yaml,
    Bytes,
}

/// What lies at a wanted path, apart from any YAML that the workspace has from there.
#[derive(Clone, PartialEq)]
pub enum Asset {
    Missing,
    /// A folder, in which no recipe was found or sought.
    Folder,
    File(Revision),
    /// Something is there, but nothing can be learnt of it.
    Unreadable,
}

/// The objects of a unit exactly as its tool prints them. A [`Unit`] leaves out what no rule needs, such as hashes.
#[derive(Default)]
pub struct Output {
    /// Each as its tree, and its node there.
    pub objects: Vec<(Arc<Tree>, NodeId, Extent)>,
    /// For a chart, the name of the template that made each object.
    pub sources: Vec<Arc<str>>,
    pub sorts_keys: bool,
    /// The YAML files that were read, in order.
    pub files: Vec<Arc<File>>,
    pub problems: Vec<Problem>,
    /// The entries that could not be followed, so that objects may be missing or differ.
    pub skipped: Vec<Place>,
    /// The written nodes from which come the values that were copied out of a Secret.
    pub secret_origins: FxHashSet<(DocId, NodeId)>,
}

impl Output {
    /// Keeps only the objects whose trees `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(&Tree) -> bool) {
        let mut verdicts = self.objects.iter().map(|it| keep(&it.0));
        self.sources.retain(|_| verdicts.next() == Some(true));
        self.objects.retain(|it| keep(&it.0));
    }

    /// The objects of a file as kubectl reads them, in the order they are written.
    pub fn of_file(file: &Arc<File>) -> Self {
        let objects = file.objects().filter(|object| !object.is_values());
        let objects = objects.map(|object| (object.tree().clone(), object.root().id(), Extent::Whole)).collect();
        Self { objects, files: vec![file.clone()], ..Self::default() }
    }
}
