//! What one kustomization builds to.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Kustomization;
use super::evaluate::Evaluation;
use super::merge::without_directives;
use super::resource::{Resource, Resources};
use crate::kube::{Object, ObjectId};
use crate::workspace::index::{Home, Index};
use crate::workspace::{File, Settings, Workspace};
use crate::yaml::{DocId, Draft, Extent, Place};

pub struct Build {
    pub folder: Arc<Path>,
    pub settings: Arc<Settings>,
    pub members: Vec<Member>,
    /// Whether it has objects that are not in view, as from a remote base.
    pub is_open: bool,
    /// Whether it is there to be built on, so that an overlay elsewhere may supply what it lacks.
    pub is_foundation: bool,
    problems: FxHashMap<Arc<Path>, Vec<Problem>>,
    /// The members that each file has a part in.
    by_file: FxHashMap<Arc<Path>, Vec<usize>>,
    positions: FxHashMap<ObjectId, usize>,
    patches: FxHashSet<DocId>,
    index: OnceLock<Index>,
}

pub struct Member {
    pub object: Arc<Object>,
    /// Whether it is a patch whose target is not in view.
    pub is_fragment: bool,
    /// The documents of the patches that were applied to it, in order.
    pub patches: Vec<DocId>,
    /// The prefixes and suffixes on its name that not every kind of name may have.
    pub odd_affixes: Vec<Draft>,
    /// What a higher layer worked out about it, kept for as long as the build holds.
    pub memo: Mutex<Option<Arc<dyn Any + Send + Sync>>>,
}

/// Something that stops Kustomize, or that it passes over in silence.
pub struct Problem {
    pub place: Place,
    pub field: String,
    pub fault: Fault,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Fault {
    MissingFile,
    /// A generator's input, which is often kept out of the repository on purpose.
    MissingInput,
    NoKustomization,
    Cycle,
    TooDeep,
    TooLarge,
    /// A patch with a `target` that selects nothing.
    SelectsNothing,
    /// A patch that names an object, as `Kind/name`, that is not there; and the namespace of one that nearly is.
    NoSuchObject(String, Option<String>),
    /// A JSON patch's path leads nowhere in this object.
    NoSuchPath(String),
    Refused(Refusal),
}

/// An entry at which Kustomize gives up.
#[derive(Clone, PartialEq, Eq)]
pub enum Refusal {
    UnknownOperation(String),
    UntargetedJsonPatch,
    LiteralWithoutValue,
    /// A generator that merges into or replaces an object, as `Kind/name`, that is not there.
    NothingToChange(String),
    NoSuchWorkload(String),
    NoSource,
}

impl Build {
    pub(super) fn new(workspace: &Workspace, file: &File, kustomization: &Kustomization) -> Self {
        let (mut evaluation, mut resources) = (Evaluation::new(workspace), Resources::default());
        evaluation.run(kustomization, &mut resources);
        let mut build = Self::empty(kustomization.folder.clone(), file);
        build.is_foundation = kustomization.is_foundation();
        build.is_open = resources.is_open || resources.all.iter().any(|it| it.extent == Extent::Partial);
        for problem in evaluation.problems {
            build.problems.entry(problem.place.file.clone()).or_default().push(problem);
        }
        resources.into_all().filter(|it| !it.is_local_config()).for_each(|it| build.add(it, false));
        evaluation.unapplied.into_iter().for_each(|patch| build.add(patch, true));
        build
    }

    /// The objects of a file, each as a patch for something that is not in view.
    pub(in crate::workspace) fn of_fragment(file: &File) -> Self {
        let mut build = Self::empty(file.path().parent().unwrap_or(file.path()).into(), file);
        for object in file.objects() {
            build.add(Resource::new(without_directives(Resource::of(object).draft)), true);
        }
        build
    }

    fn empty(folder: Arc<Path>, file: &File) -> Self {
        let (members, problems, by_file, positions, patches, index) = Default::default();
        let settings = file.settings.clone();
        Self {
            folder,
            settings,
            members,
            is_open: true,
            is_foundation: false,
            problems,
            by_file,
            positions,
            patches,
            index,
        }
    }

    fn add(&mut self, mut resource: Resource, is_fragment: bool) {
        resource.quote_annotations();
        let extent = if is_fragment { Extent::Partial } else { resource.extent };
        let is_new = |object: &&Arc<Object>| !self.positions.contains_key(&object.id());
        let object = match resource.written().filter(is_new).filter(|_| extent == Extent::Whole) {
            Some(object) => object.clone(),
            None => {
                let tree = Arc::new(resource.draft.freeze(extent));
                Arc::new(Object::new(&tree, tree.root()))
            }
        };
        let at = self.members.len();
        for tree in object.tree().sources().chain(resource.odd_affixes.iter().map(|it| it.origin().tree())) {
            let members = self.by_file.entry(tree.file().clone()).or_default();
            members.extend((members.last() != Some(&at)).then_some(at));
        }
        self.patches.extend(&resource.patches);
        self.positions.insert(object.id(), at);
        let Resource { patches, odd_affixes, .. } = resource;
        self.members.push(Member { object, is_fragment, patches, odd_affixes, memo: Mutex::default() });
    }

    pub(in crate::workspace) const HOME: Home = Home { folder: 0, file: 0, is_closed: true };

    pub(in crate::workspace) fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            self.members.iter().filter(|it| !it.is_fragment).for_each(|it| index.insert(Self::HOME, &it.object));
            index
        })
    }

    pub(in crate::workspace) fn position(&self, object: &Object) -> Option<usize> {
        self.positions.get(&object.id()).copied()
    }

    /// The members with some part that is written in `file`.
    pub fn members_from(&self, file: &Path) -> impl Iterator<Item = &Member> {
        self.positions_from(file).map(|at| &self.members[at])
    }

    pub fn positions_from(&self, file: &Path) -> impl Iterator<Item = usize> {
        self.by_file.get(file).into_iter().flatten().copied()
    }

    /// Whether a patch that is written in this document was applied.
    pub fn is_patch(&self, document: DocId) -> bool {
        self.patches.contains(&document)
    }

    pub fn problems_in(&self, file: &Path) -> &[Problem] {
        self.problems.get(file).map_or(&[], Vec::as_slice)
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
