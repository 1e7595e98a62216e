//! A build with further fields that are written elsewhere, as Flux and Argo CD add theirs to a kustomization.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::build::history;
use super::evaluate::Evaluation;
use super::fields::each;
use super::output::{self, Exact};
use super::resource::Resource;
use super::resources::Resources;
use super::transform::add_pairs;
use super::{FILE_NAMES, Fault, Kustomization, KustomizeFile, PathUse, Refusal, wording};
use crate::kube::Object;
use crate::model::settings::LoadRestrictor;
use crate::model::{File, History, Problem, Settings, Workspace};
use crate::yaml::{DocId, Draft, Extent, NodeId, Place, Stream};

/// A single value takes the place of the kustomization's own, and a list is added to its own.
#[derive(Clone, Default)]
pub struct Amendments {
    pub namespace: Option<Draft>,
    pub prefix: Option<Draft>,
    pub suffix: Option<Draft>,
    /// An entry of `labels`.
    pub labels: Option<Draft>,
    pub annotations: Option<Draft>,
    pub patches: Vec<Draft>,
    pub images: Vec<Draft>,
    pub replicas: Vec<Draft>,
    /// Each entry with its folder, unless that cannot be found.
    pub components: Vec<(Draft, Option<Arc<Path>>)>,
}

pub enum Start {
    Kustomization(Arc<File>),
    /// A folder without a kustomization, and the manifests and kustomizations in it.
    Files(Arc<Path>, Vec<Arc<File>>),
    /// What another renderer made.
    Objects(Vec<MadeObject>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    /// Without what no rule needs, such as hashes and Secrets' values.
    Checked,
    /// As the tool prints it.
    Exact,
}

pub struct MadeObject {
    pub draft: Draft,
    pub extent: Extent,
    pub history: History,
    /// The object in a file, if that can stand for it.
    pub written: Option<Arc<Object>>,
    /// Whether it is a patch that met no object.
    pub is_fragment: bool,
}

/// Objects that are still open to change, and what was learnt in making them.
#[derive(Default)]
pub struct Made {
    pub objects: Vec<MadeObject>,
    pub problems: Vec<Problem>,
    /// Every file that was read.
    pub files: Vec<Arc<File>>,
    /// The folders of the kustomizations that were run.
    pub folders: Vec<Arc<Path>>,
    /// Whether there are further objects, which are not in view.
    pub is_open: bool,
    /// The `target` of each amending patch, and whether it may have selected something.
    pub targets: Vec<(Place, bool)>,
    pub skipped: Vec<Place>,
    pub secret_origins: FxHashSet<(DocId, NodeId)>,
}

impl Made {
    /// Stands for whatever the entry at `place` would give.
    pub fn unknown(place: Place) -> Self {
        Self { is_open: true, skipped: vec![place], ..Self::default() }
    }

    pub fn append(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.problems.extend(other.problems);
        self.files.extend(other.files);
        self.folders.extend(other.folders);
        self.is_open |= other.is_open;
        self.targets.extend(other.targets);
        self.skipped.extend(other.skipped);
        self.secret_origins.extend(other.secret_origins);
    }
}

/// What the outermost kustomization of a build is run with.
pub(super) struct Outermost<'a> {
    pub amendments: &'a Amendments,
    pub at: &'a Draft,
    /// False for a kustomization that only stands in for one that is not there.
    pub is_written: bool,
    pub files: &'a [Arc<File>],
    pub objects: Vec<MadeObject>,
}

/// `at` is the entry that asks for the build.
pub fn amended(workspace: &Workspace, start: Start, at: &Draft, amendments: &Amendments, precision: Precision) -> Made {
    let blank = |folder: &Path| {
        Arc::new(crate::render::file(Stream::parse(folder.join(FILE_NAMES[0]).into(), ""), Arc::default()))
    };
    let is_generated = !matches!(start, Start::Kustomization(_));
    let (file, files, objects) = match start {
        Start::Kustomization(file) => (file, Vec::new(), Vec::new()),
        Start::Files(folder, files) => (blank(&folder), files, Vec::new()),
        Start::Objects(objects) => (blank(Path::new("/")), Vec::new(), objects),
    };
    let Some(own) = file.kustomization() else { return Made::unknown(at.origin().mark()) };
    let mut evaluation = Evaluation::new(workspace, None);
    evaluation.exact = (precision == Precision::Exact).then(Exact::default);
    evaluation.outermost = Some(Outermost { amendments, at, is_written: !is_generated, files: &files, objects });
    let Resources { mut all, is_open, .. } = evaluation.build(own);
    let is_open = is_open || all.iter().any(|it| it.extent == Extent::Partial);
    all.retain(|it| it.is_deployed() && (!it.is_foreign || precision == Precision::Exact));
    if precision == Precision::Exact {
        all = output::finish(all, own);
    }
    let unapplied = std::mem::take(&mut evaluation.unapplied).into_iter().map(|it| (it.into_fragment(), true));
    let objects = all.into_iter().map(|it| (it, false)).chain(unapplied).map(made_object).collect();

    let mut problems = std::mem::take(&mut evaluation.problems);
    problems.retain(|it| !is_generated || it.place.doc != own.tree().id());
    let is_idle = |place: &Place| problems.iter().any(|it| it.fault == Fault::SelectsNothing && it.place == *place);
    let targets =
        amendments.patches.iter().map(|it| it.get("target")).filter(Draft::is_set).map(|it| it.origin().mark());
    let targets: Vec<_> = targets.map(|place| (place.clone(), !is_idle(&place))).collect();
    problems.retain(|it| it.fault != Fault::SelectsNothing || targets.iter().all(|(place, _)| *place != it.place));
    let settings = Settings { load_restrictor: LoadRestrictor::None, ..Settings::default() };
    let mut read = evaluation.files();
    read.extend(evaluation.trace.unparsed_files().cloned());
    let Exact { skipped, secret_origins, .. } = evaluation.exact.unwrap_or_default();
    let folders = evaluation.folders.into_iter().skip(usize::from(is_generated)).collect();
    evaluation.charts.problems.iter_mut().for_each(|it| it.is_fatal = it.kind.stops_helm());
    let problems = [wording::problems(problems, &settings, &[]), evaluation.charts.problems].concat();
    Made { objects, problems, files: read, folders, is_open, targets, skipped, secret_origins }
}

fn made_object((mut resource, is_fragment): (Resource, bool)) -> MadeObject {
    resource.quote_annotations();
    let (history, written) = (history(&resource), resource.written().cloned());
    MadeObject { draft: resource.draft().clone(), extent: resource.extent, history, written, is_fragment }
}

/// Adds `pairs` to an object's own `labels` or `annotations`, as `key` says.
pub fn add_metadata(object: &mut Draft, key: &str, pairs: &Draft) {
    if !pairs.entries().is_empty() {
        each(object, &format!("metadata/{key}"), Some(pairs), &mut |map| add_pairs(map, pairs));
    }
}

impl<'a> Evaluation<'a> {
    /// Takes in what stands for the `resources` of a kustomization that is not written anywhere.
    pub(super) fn include_given(
        &mut self,
        own: &'a Kustomization,
        given: &mut Outermost<'a>,
        resources: &mut Resources,
    ) {
        let mut known = Default::default();
        for file in given.files {
            let is_followed = match file.kustomization() {
                Some(inner) => self.descend(own, inner, &given.at.string(""), resources),
                None => {
                    self.trace.note_file(file, PathUse::Resource);
                    self.take_objects(file, resources)
                }
            };
            resources.is_open |= !is_followed;
            self.find_duplicates(&mut known, given.at, resources);
        }
        for MadeObject { draft, extent, .. } in given.objects.drain(..) {
            let mut resource = Resource::new(draft);
            resource.extent = extent;
            resources.push(resource);
        }
    }

    pub(super) fn add_component(
        &mut self,
        own: &'a Kustomization,
        (entry, folder): &(Draft, Option<Arc<Path>>),
        resources: &mut Resources,
    ) {
        let inner = folder.as_ref().and_then(|it| self.workspace.recipe_in(it)?.kustomization());
        if inner.is_some_and(|it| !it.is_component() && it.tree().errors().is_empty()) {
            self.refuse(entry, Refusal::NotAComponent);
        }
        if !inner.is_some_and(|inner| self.descend(own, inner, entry, resources)) {
            resources.is_open = true;
            self.leave_all_unknown(entry, resources);
        }
    }
}
