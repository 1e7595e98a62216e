//! What one kustomization builds to.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::evaluate::Evaluation;
use super::members::{Member, Members};
use super::merge::without_directives;
use super::resource::{Resource, as_kustomize_reads};
use super::resources::Resources;
use super::trace::{Replay, Trace};
use super::{Kustomization, Problem};
use crate::kube::Object;
use crate::workspace::index::{Answer, Key, Stamp};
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
    /// Those that edits have changed since `whole` was built, and the positions at which they take the place of its own.
    rebuilt: Members,
    replaced: Vec<usize>,
    /// The answers in which it differs from `whole`.
    amended: FxHashMap<Key, Vec<u32>>,
    stamp: Stamp,
}

/// The outcome of taking every object through every step.
pub(super) struct Whole {
    members: Members,
    is_open: bool,
    problems: FxHashMap<Arc<Path>, Vec<Problem>>,
    trace: Trace,
    stamp: Stamp,
}

impl Whole {
    fn new(members: Members, is_open: bool, trace: Trace) -> Self {
        Self { members, is_open, problems: FxHashMap::default(), trace, stamp: Stamp::fresh() }
    }
}

impl Build {
    pub(super) fn new(workspace: &Workspace, file: &File, own: &Kustomization) -> Self {
        let mut evaluation = Evaluation::new(workspace, None);
        let Resources { mut all, is_open, .. } = evaluation.build(own);
        let is_open = is_open || all.iter().any(|it| it.extent == Extent::Partial);
        all.retain(|it| it.is_deployed() && !it.is_foreign);
        let mut whole = Whole::new(Members::new(all, evaluation.unapplied), is_open, evaluation.trace);
        for problem in evaluation.problems {
            whole.problems.entry(problem.place.file.clone()).or_default().push(problem);
        }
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
        resources.retain(|it| it.source().is_some() && it.is_deployed());
        let replay = evaluation.replay.filter(|replay| replay.holds(&evaluation.trace))?;
        // Most problems are reported only while all objects are in view.
        let problems = whole.problems.values().flatten().chain(&evaluation.problems);
        let mut places = problems.flat_map(|it| std::iter::once(&it.place).chain(&it.related));
        if (replay.opens && !whole.problems.is_empty()) || places.any(|place| replay.is_edited(&place.file)) {
            return None;
        }
        let files: FxHashSet<_> = replay.objects.iter().map(|(path, _)| path).collect();
        let is_replayed =
            |at: &usize| whole.members.resources[*at].source().is_some_and(|it| replay.objects.contains(&it));
        let positions: BTreeSet<usize> =
            files.into_iter().flat_map(|path| whole.members.by_file.get(path)).filter(is_replayed).collect();
        let mut build = Self::of(file, whole.clone());
        build.is_open |= replay.opens;
        debug_assert_eq!(positions.len(), resources.len());
        (build.replaced, resources) = positions.into_iter().zip(resources).unzip();
        build.rebuilt = Members::new(resources, Vec::new());
        build.amended = build.amendments();
        Some(build)
    }

    fn amendments(&self) -> FxHashMap<Key, Vec<u32>> {
        let mut amended = FxHashMap::<Key, Vec<u32>>::default();
        for (number, &at) in self.replaced.iter().enumerate() {
            let [old, new] = [self.whole.members.get(at), self.rebuilt.get(number)].map(|it| Key::all_of(&it.object));
            old.into_iter().for_each(|key| _ = amended.entry(key).or_default());
            new.into_iter().for_each(|key| amended.entry(key).or_default().push(at as u32));
        }
        for (key, positions) in &mut amended {
            positions.extend(self.whole.members.by_key.get(*key).iter().filter(|at| self.is_kept(**at as usize)));
            positions.sort();
            positions.dedup();
        }
        amended
    }

    /// The objects of a file, each as a patch for something that is not in view.
    pub(in crate::workspace) fn of_fragment(file: &File) -> Self {
        let drafts = file.objects().map(|object| as_kustomize_reads(Draft::of(object.tree(), object.root())));
        let members = Members::new(Vec::new(), drafts.map(without_directives).map(Resource::new).collect());
        Self::of(file, Arc::new(Whole::new(members, true, Trace::default())))
    }

    fn of(file: &File, whole: Arc<Whole>) -> Self {
        Self {
            folder: file.path().parent().unwrap_or(file.path()).into(),
            settings: file.settings.clone(),
            is_open: whole.is_open,
            is_foundation: file.kustomization().is_some_and(Kustomization::is_foundation),
            whole,
            rebuilt: Members::default(),
            replaced: Vec::new(),
            amended: FxHashMap::default(),
            stamp: Stamp::fresh(),
        }
    }

    pub(in crate::workspace) fn ask(&self, key: Key) -> Answer<'_> {
        match self.amended.get(&key) {
            Some(positions) => Answer::built(self.stamp, self, positions),
            None => Answer::built(self.whole.stamp, self, self.whole.members.by_key.get(key)),
        }
    }

    /// The positions of its members.
    pub fn positions(&self) -> Range<usize> {
        0..self.whole.members.resources.len()
    }

    fn is_kept(&self, at: usize) -> bool {
        self.replaced.binary_search(&at).is_err()
    }

    /// Where the member at a position is, and its number there.
    fn locate(&self, at: usize) -> (&Members, usize) {
        self.replaced.binary_search(&at).map_or((&self.whole.members, at), |number| (&self.rebuilt, number))
    }

    pub fn member(&self, at: usize) -> &Member {
        let (members, number) = self.locate(at);
        members.get(number)
    }

    /// Every member that is no fragment, by position, to be looked over without making a tree of each.
    pub(super) fn resources(&self) -> impl Iterator<Item = (usize, &Resource)> {
        let located = (0..self.whole.members.first_fragment).map(|at| (at, self.locate(at)));
        located.map(|(at, (members, number))| (at, &members.resources[number]))
    }

    #[cfg(any(test, fuzzing))]
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.positions().map(|at| self.member(at))
    }

    pub(in crate::workspace) fn position(&self, object: &Object) -> Option<usize> {
        let rebuilt = self.rebuilt.number_of(object).map(|number| self.replaced[number]);
        rebuilt.or_else(|| self.whole.members.number_of(object))
    }

    /// The members with some part that is written in `file`.
    pub fn members_from(&self, file: &Path) -> impl Iterator<Item = &Member> {
        self.positions_from(file).into_iter().map(|at| self.member(at))
    }

    pub fn positions_from(&self, file: &Path) -> Vec<usize> {
        let mut positions: Vec<usize> = self.whole.members.by_file.get(file).filter(|at| self.is_kept(*at)).collect();
        positions.extend(self.rebuilt.by_file.get(file).map(|number| self.replaced[number]));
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
