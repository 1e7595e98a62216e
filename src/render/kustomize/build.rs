//! From what an evaluation ends with to a unit.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::evaluate::Evaluation;
use super::merge::without_directives;
use super::resource::{Resource, as_kustomize_reads};
use super::resources::Resources;
use super::trace::{Replay, Trace, WrittenId};
use super::{Kustomization, wording};
use crate::kube::{Object, ObjectId};
use crate::model::{File, History, Member, Unit, UnitId, Workspace};
use crate::yaml::{Draft, Extent};

/// The outcome of taking every object through every step.
pub struct Build {
    pub unit: Unit,
    trace: Trace,
    /// Where the unit has each written object. Two bases may both include one.
    positions: FxHashMap<WrittenId, Vec<usize>>,
}

impl Build {
    pub fn new(workspace: &Workspace, file: &File, own: &Kustomization) -> Self {
        let started = std::time::Instant::now();
        let mut evaluation = Evaluation::new(workspace, None);
        let Resources { mut all, is_open, .. } = evaluation.build(own);
        let is_open = is_open || all.iter().any(|it| it.extent == Extent::Partial);
        all.retain(|it| it.is_deployed() && !it.is_foreign);
        let mut positions = FxHashMap::<WrittenId, Vec<usize>>::default();
        for (position, source) in all.iter().enumerate().filter_map(|(at, it)| Some((at, it.source()?))) {
            positions.entry(source).or_insert_with(|| Vec::with_capacity(1)).push(position);
        }
        let inputs = evaluation.files().iter().map(|file| file.path().clone()).collect();
        workspace.stop_if_cancelled();
        let members = members(all, evaluation.unapplied);
        let mut problems = wording::problems(evaluation.problems, &file.settings, &members);
        problems.extend(evaluation.charts.problems);
        let mut unit = Unit::rendered(id_of(file), file.settings.clone(), inputs, members, problems);
        (unit.is_complete, unit.is_base) = (!is_open, own.is_base());
        tracing::debug!(folder = ?own.folder, objects = unit.len(), took = ?started.elapsed(), "built");
        Self { unit, trace: evaluation.trace, positions }
    }

    /// The unit that [`Self::new`] would give now, given the files that may have been edited since. `None` if the
    /// edits may bear on objects that they are not about.
    pub fn replayed<'a>(
        &'a self,
        workspace: &'a Workspace,
        own: &'a Kustomization,
        suspects: impl Iterator<Item = &'a Arc<Path>>,
    ) -> Option<Unit> {
        let mut evaluation = Evaluation::new(workspace, Some(Replay::plan(&self.trace, workspace, suspects)?));
        let mut resources = evaluation.build(own).all;
        resources.retain(|it| it.source().is_some() && it.is_deployed());
        let replay = evaluation.replay.filter(|replay| replay.holds(&evaluation.trace))?;
        let old = self.unit.problems().flat_map(|it| it.related.iter().map(|(place, _)| place).chain([&it.place]));
        let new = evaluation.problems.iter().flat_map(|it| it.related.iter().chain([&it.place]));
        // Most problems are reported only while all objects are in view.
        let hides_problems = replay.opens && self.unit.problems().next().is_some();
        if hides_problems || old.chain(new).any(|place| replay.is_edited(&place.file)) {
            return None;
        }
        let mut positions: Vec<usize> =
            replay.objects.iter().filter_map(|it| self.positions.get(it)).flatten().copied().collect();
        positions.sort();
        debug_assert_eq!(positions.len(), resources.len());
        let mut unit = self.unit.with_members(positions.into_iter().zip(members(resources, Vec::new())).collect());
        unit.is_complete &= !replay.opens;
        Some(unit)
    }
}

/// The objects of a file, each as a patch for something that is not in view.
pub fn fragment(file: &File) -> Unit {
    let drafts = file.objects().map(|object| as_kustomize_reads(Draft::of(object.tree(), object.root())));
    let members = members(Vec::new(), drafts.map(without_directives).map(Resource::new).collect());
    let id = UnitId { variant: Some("fragment".into()), ..id_of(file) };
    let mut unit = Unit::rendered(id, file.settings.clone(), vec![file.path().clone()], members, Vec::new());
    unit.is_complete = false;
    unit
}

fn id_of(file: &File) -> UnitId {
    UnitId { file: file.path().clone(), variant: None }
}

fn members(resources: Vec<Resource>, fragments: Vec<Resource>) -> Vec<Member> {
    let fragments = fragments.into_iter().map(|it| (it.into_fragment(), true));
    let mut in_use = FxHashSet::<ObjectId>::default();
    let member = |(mut resource, is_fragment): (Resource, bool)| {
        resource.quote_annotations();
        // An object in a file can stand for one member at most.
        let object = resource.written().filter(|it| in_use.insert(it.id())).cloned().unwrap_or_else(|| {
            let tree = Arc::new(resource.draft().freeze(resource.extent));
            let object = Object::new(&tree, tree.root());
            Arc::new(resource.notes().chart.iter().fold(object, |object, it| object.deployed_in(it.namespace.clone())))
        });
        Member::new(object, is_fragment, history(&resource))
    };
    resources.into_iter().map(|it| (it, false)).chain(fragments).map(member).collect()
}

pub(super) fn history(resource: &Resource) -> History {
    let affixes = resource.notes().odd_affixes.iter().map(Draft::origin);
    let odd_affixes = affixes.map(|it| (it.text().to_owned(), it.mark(), it.path_from(it.tree().root()))).collect();
    let notes = resource.notes();
    let data = notes.generator.iter().flat_map(|_| resource.draft().get("data").entries());
    let data_file = |(key, value): (Draft, Draft)| {
        let source = Some(value.origin()).filter(|it| it.parent().is_some_and(|list| list.name() == "files"))?;
        let path = source.text().split_once('=').map_or(source.text(), |(_, path)| path);
        Some((key.text().to_owned(), super::joined(source.tree().file().parent()?, path).into()))
    };
    History {
        patches: notes.patches.clone(),
        odd_affixes,
        chart: notes.chart.as_ref().map(|it| it.provenance.clone()),
        has_hash: notes.needs_hash,
        data_files: data.filter_map(data_file).collect(),
    }
}
