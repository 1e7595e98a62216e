//! From what a deployer asks for to the objects that it deploys.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::deployer::{Deployer, Tool};
use super::repository::{Layout, files};
use super::source::{Order, Source};
use super::variables::Unset;
use crate::kube::{GroupKind, Object};
use crate::model::{ClusterId, File, History, Member, Output, Settings, Unit, Workspace};
use crate::render::kustomize::{self, Made, MadeObject, Precision, Start};
use crate::yaml::{Draft, Extent, NodeId, Place};

pub struct Build {
    pub unit: Unit,
    /// Every file that was read, as it was then.
    pub files: Vec<Arc<File>>,
    /// The folders of the kustomizations that were run.
    pub folders: Vec<Arc<Path>>,
    /// The `target` of each of the deployer's own patches, and whether it may have selected something.
    pub targets: Vec<(Place, bool)>,
}

impl Build {
    pub fn new(
        workspace: &Workspace,
        layout: &Layout,
        deployer: &Deployer,
        order: &Order,
        settings: &Arc<Settings>,
    ) -> Self {
        let started = std::time::Instant::now();
        let mut made = make(workspace, layout, order, settings, Precision::Checked);
        made.problems.extend(order.problems.iter().cloned());
        let mut in_use = FxHashSet::default();
        let member = |MadeObject { draft, extent, history, written, is_fragment }: MadeObject| {
            // An object in a file can stand for one member at most.
            let object = written.filter(|it| in_use.insert(it.id())).unwrap_or_else(|| {
                let tree = Arc::new(draft.freeze(extent));
                Arc::new(Object::new(&tree, tree.root()))
            });
            Member::new(object, is_fragment, history)
        };
        let members = made.objects.into_iter().map(member).collect();
        let makers: Vec<Place> = deployer.object.tree().sources().map(|tree| tree.root().place()).collect();
        let paths = made.files.iter().map(|file| file.path()).chain(makers.iter().map(|it| &it.file));
        let mut inputs: Vec<Arc<Path>> = paths.cloned().collect();
        inputs.sort();
        inputs.dedup();
        let mut unit = Unit::rendered(deployer.unit_id(), settings.clone(), inputs, members, made.problems);
        unit.is_complete = !made.is_open;
        unit.deployer = Some(deployer.object.clone());
        unit.cluster =
            Some(Arc::new(ClusterId { folder: deployer.cluster.clone(), destination: deployer.destination().into() }));
        tracing::debug!(unit = ?unit.id, objects = unit.len(), took = ?started.elapsed(), "built");
        Self { unit, files: made.files, folders: made.folders, targets: made.targets }
    }

    pub fn is_current(&self, workspace: &Workspace) -> bool {
        self.files.iter().all(|then| workspace.file(then.path()).is_none_or(|now| Arc::ptr_eq(now, then)))
    }
}

/// Adds what the deployer's tool would print to `output`.
pub fn print(
    workspace: &Workspace,
    layout: &Layout,
    deployer: &Deployer,
    order: &Order,
    settings: &Arc<Settings>,
    output: &mut Output,
) {
    let made = make(workspace, layout, order, settings, Precision::Exact);
    for MadeObject { mut draft, extent, .. } in made.objects.into_iter().filter(|it| !it.is_fragment) {
        if deployer.tool == Tool::FluxKustomization {
            let metadata = deployer.draft(deployer.object.root().get("metadata"));
            let mut owner = metadata.map();
            for key in ["name", "namespace"].into_iter().filter(|key| metadata.get(key).is_set()) {
                owner.set(&format!("kustomize.toolkit.fluxcd.io/{key}"), metadata.get(key));
            }
            kustomize::add_metadata(&mut draft, "labels", &owner);
        }
        output.objects.push((Arc::new(draft.freeze(Extent::Whole)), NodeId::ROOT, extent));
    }
    output.problems.extend(made.problems.into_iter().chain(order.problems.iter().cloned()).filter(|it| it.is_fatal));
    output.files.extend(made.files);
    output.skipped.extend(made.skipped);
    output.secret_origins.extend(made.secret_origins);
}

fn make(workspace: &Workspace, layout: &Layout, order: &Order, settings: &Arc<Settings>, precision: Precision) -> Made {
    let mut all = Made::default();
    for source in &order.sources {
        all.append(match source {
            Source::Kustomize { folder, at, amendments } => match start(workspace, layout, folder) {
                Some(start) => kustomize::amended(workspace, start, at, amendments, precision),
                None => Made::unknown(at.origin().mark()),
            },
            Source::Files(files) => as_written(files),
            Source::Chart(release) => release.render(workspace, settings, precision),
            Source::Unknown(place) => Made::unknown(place.clone()),
        });
    }
    let unset = if precision == Precision::Exact { Unset::Empty } else { Unset::Unknown };
    for object in &mut all.objects {
        // A large CRD is not copied for the sake of a label, or of a dollar sign in a description.
        let is_definition = object.draft.text_of("kind") == "CustomResourceDefinition";
        if is_definition && precision == Precision::Checked {
            continue;
        }
        if let Some(variables) = &order.variables {
            variables.substitute(&mut object.draft, unset, &mut all.problems);
        }
        for (key, pairs) in order.metadata.iter().flat_map(|it| ["labels", "annotations"].map(|key| (key, it.get(key))))
        {
            kustomize::add_metadata(&mut object.draft, key, &pairs);
        }
        order.namespace.iter().for_each(|namespace| put_in(&mut object.draft, namespace));
        object.written.take_if(|_| !object.draft.is_as_written());
    }
    all
}

/// `None` for a folder whose files are not loaded.
fn start(workspace: &Workspace, layout: &Layout, folder: &Arc<Path>) -> Option<Start> {
    let is_yaml = |path: &&Arc<Path>| path.extension().is_some_and(|it| it == "yaml" || it == "yml");
    let mut taken = Vec::new();
    for path in layout.files_under(workspace, folder) {
        // A kustomization stands for all that lies in and below its folder.
        let above = path.ancestors().skip(1).take_while(|it| it.starts_with(folder));
        let outermost = above.filter_map(|it| kustomize::file_in(workspace, it)).last();
        match outermost {
            Some(own) if own.path().parent() == Some(folder) => return Some(Start::Kustomization(own.clone())),
            Some(inner) => taken.extend((inner.path() == path).then_some(path)),
            None => taken.extend(Some(path).filter(is_yaml)),
        }
    }
    let mut found = files(workspace, taken);
    found.retain(|file| file.is_manifest());
    (!found.is_empty()).then(|| Start::Files(folder.clone(), found))
}

fn as_written(files: &[Arc<File>]) -> Made {
    let object = |it: &Arc<Object>| MadeObject {
        draft: Draft::of(it.tree(), it.root()),
        extent: Extent::Whole,
        history: History::default(),
        written: Some(it.clone()),
        is_fragment: false,
    };
    let objects = files.iter().flat_map(|file| file.objects()).filter(|it| !it.is_values()).map(object).collect();
    Made { objects, files: files.to_vec(), is_open: !files.iter().all(|it| kustomize::is_whole(it)), ..Made::default() }
}

/// Gives an object that needs a namespace, and names none, this one.
fn put_in(object: &mut Draft, namespace: &Draft) {
    let kind = GroupKind::new(crate::kube::group_of(object.text_of("apiVersion")), object.text_of("kind"));
    let is_namespaced = kind.is_namespaced().unwrap_or(!kind.name.starts_with("Cluster"));
    if is_namespaced && object.peek("metadata").text_of("namespace").is_empty() {
        object.get_mut("metadata").into_iter().for_each(|metadata| metadata.set("namespace", namespace.clone()));
    }
}
