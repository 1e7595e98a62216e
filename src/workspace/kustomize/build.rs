//! What one kustomization builds to.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::evaluate::Evaluation;
use super::members::{Member, Members};
use super::merge::without_directives;
use super::resource::{Resource, Resources, as_kustomize_reads};
use super::trace::{Replay, Trace};
use super::{Kustomization, Problem};
use crate::kube::Object;
use crate::workspace::index::{Home, Index};
use crate::workspace::{File, Settings, Workspace};
use crate::yaml::{DocId, Draft, Extent};

pub struct Build {
    pub folder: Arc<Path>,
    pub settings: Arc<Settings>,
    /// Whether it has objects that are not in view, as from a remote base.
    pub is_open: bool,
    /// Whether it is there to be built on, so that an overlay elsewhere may supply what it lacks.
    pub is_foundation: bool,
    pub(super) whole: Arc<Whole>,
    /// Those that edits have changed since `whole` was built. They take the places of its own.
    rebuilt: Members,
    index: OnceLock<Index>,
}

/// The outcome of taking every object through every step.
#[derive(Default)]
pub(super) struct Whole {
    members: Members,
    is_open: bool,
    problems: FxHashMap<Arc<Path>, Vec<Problem>>,
    index: OnceLock<Index>,
    trace: Trace,
}

impl Build {
    pub(in crate::workspace) const HOME: Home = Home { folder: 0, file: 0, is_closed: true };

    pub(super) fn new(workspace: &Workspace, file: &File, own: &Kustomization) -> Self {
        let mut evaluation = Evaluation::new(workspace, None);
        let Resources { all, is_open, .. } = evaluation.build(own);
        let is_open = is_open || all.iter().any(|it| it.extent == Extent::Partial);
        let mut whole = Whole { is_open, trace: evaluation.trace, ..Whole::default() };
        for problem in evaluation.problems {
            whole.problems.entry(problem.place.file.clone()).or_default().push(problem);
        }
        all.into_iter().filter(Resource::is_deployed).for_each(|it| whole.members.push(it, false));
        evaluation.unapplied.into_iter().for_each(|patch| whole.members.push(patch, true));
        Self::of(file, Arc::new(whole))
    }

    /// What [`Self::new`] would give, from an earlier build and the files that may have been edited since. `None` if
    /// the edits may bear on objects that they are not about.
    pub(super) fn replayed<'a>(
        workspace: &'a Workspace,
        file: &File,
        own: &'a Kustomization,
        whole: &'a Arc<Whole>,
        suspects: impl Iterator<Item = &'a Arc<Path>>,
    ) -> Option<Self> {
        let mut evaluation = Evaluation::new(workspace, Some(Replay::plan(&whole.trace, workspace, suspects)?));
        let mut resources = evaluation.build(own).all;
        resources.retain(|it| it.source.is_some() && it.is_deployed());
        let replay = evaluation.replay.filter(|replay| replay.holds(&evaluation.trace))?;
        // Most problems are reported only while all objects are in view.
        let mut places = whole.problems.values().flatten().chain(&evaluation.problems).map(|it| &it.place);
        if (replay.opens && !whole.problems.is_empty()) || places.any(|place| replay.is_edited(&place.file)) {
            return None;
        }
        let files: FxHashSet<_> = replay.objects.iter().map(|(path, _)| path).collect();
        let is_replayed =
            |at: &usize| whole.members.all[at].source.as_ref().is_some_and(|it| replay.objects.contains(it));
        let positions: BTreeSet<usize> =
            files.into_iter().flat_map(|path| whole.members.positions_from(path)).filter(is_replayed).collect();
        let mut build = Self::of(file, whole.clone());
        build.is_open |= replay.opens;
        debug_assert_eq!(positions.len(), resources.len());
        positions.into_iter().zip(resources).for_each(|(at, resource)| build.rebuilt.insert(at, resource, false));
        Some(build)
    }

    /// The objects of a file, each as a patch for something that is not in view.
    pub(in crate::workspace) fn of_fragment(file: &File) -> Self {
        let mut whole = Whole { is_open: true, ..Whole::default() };
        for object in file.objects() {
            let draft = as_kustomize_reads(Draft::of(object.tree(), object.root()));
            whole.members.push(Resource::new(without_directives(draft)), true);
        }
        Self::of(file, Arc::new(whole))
    }

    fn of(file: &File, whole: Arc<Whole>) -> Self {
        Self {
            folder: file.path().parent().unwrap_or(file.path()).into(),
            settings: file.settings.clone(),
            is_open: whole.is_open,
            is_foundation: file.kustomization().is_some_and(Kustomization::is_foundation),
            whole,
            rebuilt: Members::default(),
            index: OnceLock::new(),
        }
    }

    pub(in crate::workspace) fn index(&self) -> &Index {
        let of_whole = || {
            let mut index = Index::default();
            let members = self.whole.members.all.values().filter(|it| !it.is_fragment);
            members.for_each(|it| index.insert(Self::HOME, &it.object));
            index
        };
        self.index.get_or_init(|| {
            let mut index = self.whole.index.get_or_init(of_whole).clone();
            self.rebuilt.all.keys().for_each(|at| index.remove(Self::HOME, &self.whole.members.all[at].object));
            self.rebuilt.all.values().for_each(|it| index.insert(Self::HOME, &it.object));
            index
        })
    }

    /// The positions of its members.
    pub fn positions(&self) -> Range<usize> {
        0..self.whole.members.all.len()
    }

    pub fn member(&self, at: usize) -> &Member {
        self.rebuilt.all.get(&at).unwrap_or_else(|| &self.whole.members.all[&at])
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> + Clone {
        self.positions().map(|at| self.member(at))
    }

    pub(in crate::workspace) fn position(&self, object: &Object) -> Option<usize> {
        [&self.rebuilt, &self.whole.members].iter().find_map(|it| it.positions.get(&object.id())).copied()
    }

    /// The members with some part that is written in `file`.
    pub fn members_from(&self, file: &Path) -> impl Iterator<Item = &Member> {
        self.positions_from(file).into_iter().map(|at| self.member(at))
    }

    pub fn positions_from(&self, file: &Path) -> Vec<usize> {
        let kept = self.whole.members.positions_from(file).filter(|at| !self.rebuilt.all.contains_key(at));
        let mut positions: Vec<usize> = kept.chain(self.rebuilt.positions_from(file)).collect();
        positions.sort();
        positions
    }

    /// Whether a patch that is written in this document was applied.
    pub fn is_patch(&self, document: DocId) -> bool {
        [&self.rebuilt, &self.whole.members].iter().any(|it| it.patches.contains(&document))
    }

    pub fn problems_in(&self, file: &Path) -> &[Problem] {
        self.whole.problems.get(file).map_or(&[], Vec::as_slice)
    }
}

/// For each build, as little of the end of its folder as tells them all apart.
pub fn overlay_names(builds: &[&Build]) -> Vec<String> {
    let names = |parts: usize| -> Vec<String> {
        let tail =
            |folder: &Path| -> PathBuf { folder.iter().skip(folder.iter().count().saturating_sub(parts)).collect() };
        builds.iter().map(|build| tail(&build.folder).to_string_lossy().replace('\\', "/")).collect()
    };
    let are_distinct = |names: &Vec<String>| names.iter().collect::<FxHashSet<_>>().len() == names.len();
    (1..8).map(names).find(are_distinct).unwrap_or_else(|| names(usize::MAX))
}
