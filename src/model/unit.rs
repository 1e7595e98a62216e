//! A unit: a set of objects that are deployed together.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::cache::Cache;
use super::index::{Index, Locality};
use super::{File, Gap, Lifecycle, Problem, Settings, UnreadValues};
use crate::kube::{Object, ObjectId};
use crate::yaml::{DocId, Place};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnitId {
    /// Its recipe, or the one file that it consists of.
    pub file: Arc<Path>,
    /// Tells apart the units of one recipe.
    pub variant: Option<Arc<str>>,
}

/// The cluster that Flux or Argo CD deploys a unit to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClusterId {
    /// The folder that its root lies in.
    pub folder: Arc<Path>,
    /// Empty unless the tool deploys to another cluster than the one it runs in.
    pub destination: Arc<str>,
}

#[derive(Clone)]
pub struct Member {
    pub object: Arc<Object>,
    /// Whether it is a patch whose target is not in view.
    pub is_fragment: bool,
    history: Option<Arc<History>>,
}

/// What a renderer did to an object, which tells which step is to blame for a finding.
#[derive(Default)]
pub struct History {
    /// The documents of the patches that were applied to it, in order.
    pub patches: Vec<DocId>,
    /// The prefixes and suffixes on its name that not every kind of name may have: the text, its place and its field.
    pub odd_affixes: Vec<(String, Place, String)>,
    /// Set if a chart made it.
    pub chart: Option<Arc<Provenance>>,
    /// Whether a hash of its content is added to its name when it is deployed.
    pub has_hash: bool,
    /// The keys of its data whose values are whole files, and those files.
    pub data_files: Vec<(String, Arc<Path>)>,
}

/// How an object came out of a chart.
#[derive(Clone)]
pub struct Provenance {
    /// The folder or archive of the chart that is installed.
    pub chart: Arc<Path>,
    /// The nearest entry of the user's that leads to its template, such as a dependency.
    pub anchor: Option<Place>,
    /// The files that its deployer is written in. They are the user's, even if they belong to another chart.
    pub deployer_files: Arc<[Arc<Path>]>,
    pub has_whole_values: bool,
    /// The release's namespace, which the object goes to unless it names its own.
    pub namespace: Arc<str>,
    /// Whether it lies in a `crds/` folder, and so is installed as it is written.
    pub is_from_crds: bool,
    /// What stands in for the release's name, if nobody gave one.
    pub stand_in_name: Option<&'static str>,
    pub random_credentials: Vec<RandomCredential>,
}

/// A password or a key that a template makes up anew each time that it runs.
#[derive(Clone)]
pub struct RandomCredential {
    /// Its key in a Secret, or the name of its variable.
    pub name: String,
    /// The action that prints it.
    pub place: Place,
    /// Whether the template asks the cluster, or Helm, if it has run before.
    pub is_guarded: bool,
}

impl Member {
    pub fn new(object: Arc<Object>, is_fragment: bool, history: History) -> Self {
        let is_eventful = !history.patches.is_empty()
            || !history.odd_affixes.is_empty()
            || history.has_hash
            || history.chart.is_some()
            || !history.data_files.is_empty();
        Self { object, is_fragment, history: is_eventful.then(|| Arc::new(history)) }
    }

    /// The same member, with its object as policies have changed it.
    pub fn with_object(&self, object: Arc<Object>) -> Self {
        Self { object, ..self.clone() }
    }

    pub fn history(&self) -> &History {
        static NONE: History = History {
            patches: Vec::new(),
            odd_affixes: Vec::new(),
            chart: None,
            has_hash: false,
            data_files: Vec::new(),
        };
        self.history.as_deref().unwrap_or(&NONE)
    }

    pub fn is_pulled(&self) -> bool {
        Cache::around(self.object.tree().file()).is_some()
    }

    /// The files that a part of it is written in. One may come several times.
    pub fn files(&self) -> impl Iterator<Item = &Arc<Path>> {
        let affixes = self.history().odd_affixes.iter().map(|(_, place, _)| &place.file);
        let anchor = self.history().chart.as_ref().and_then(|it| it.anchor.as_ref()).map(|it| &it.file);
        let template = self.history().chart.as_ref().map(|_| self.object.tree().file());
        self.object.tree().sources().map(|tree| tree.file()).chain(affixes).chain(anchor).chain(template)
    }
}

#[derive(Clone)]
pub struct Unit {
    pub id: UnitId,
    pub settings: Arc<Settings>,
    /// False where it has objects that are not in view, as from a remote base.
    pub is_complete: bool,
    /// What could not be followed.
    pub gaps: Vec<Gap>,
    /// A hash of the charts and values that it is asked for with, wherever those are written.
    pub request: u64,
    /// Whether it is there to be built on, so that a unit elsewhere may supply what it lacks.
    pub is_base: bool,
    /// Whether its objects are deployers that its own deployer makes, as an ApplicationSet does.
    pub is_generator: bool,
    /// The object that has it deployed, such as a Flux Kustomization or an Argo CD Application.
    pub deployer: Option<Arc<Object>>,
    pub cluster: Option<Arc<ClusterId>>,
    /// `None` where it is not known which tool applies it.
    pub lifecycle: Option<Arc<Lifecycle>>,
    /// For a chart with one set of values and no deployer, what its users call those values.
    pub values_name: Option<Arc<str>>,
    /// The names in `$(NAME)` that its renderer fills in, though its members still have them as they are written.
    pub variables: Vec<String>,
    /// For each of its charts. Their problems are not among [`Self::problems`].
    pub unread_values: Vec<Arc<UnreadValues>>,
    members: Arc<[Member]>,
    /// By position, the members that take the place of those in `members`. An edit then copies only what it changes.
    replaced: Vec<(usize, Member)>,
    pub surroundings: Surroundings,
}

/// What the members of a unit can see.
#[derive(Clone)]
pub enum Surroundings {
    /// The workspace's files, nearest first from this place. Nothing says what a plain file is applied with.
    Workspace(Locality),
    /// Only each other.
    Own(Index, Arc<Tables>),
}

/// The ways into the members of a rendered unit, as they were before any was replaced.
#[derive(Default)]
pub struct Tables {
    by_file: FxHashMap<Arc<Path>, SmallVec<[u32; 2]>>,
    positions: FxHashMap<ObjectId, u32>,
    patches: FxHashSet<DocId>,
    problems: FxHashMap<Arc<Path>, Vec<Problem>>,
    /// Every file that was read for it.
    inputs: Vec<Arc<Path>>,
}

impl Unit {
    /// The objects of a file as they are written.
    pub fn of_file(file: &File) -> Self {
        Self {
            id: UnitId { file: file.path().clone(), variant: None },
            settings: file.settings.clone(),
            is_complete: true,
            gaps: Vec::new(),
            request: 0,
            is_base: false,
            is_generator: false,
            deployer: None,
            cluster: None,
            lifecycle: None,
            values_name: None,
            variables: Vec::new(),
            unread_values: Vec::new(),
            members: file.objects().map(|object| Member::new(object.clone(), false, History::default())).collect(),
            replaced: Vec::new(),
            surroundings: Surroundings::Workspace(file.locality),
        }
    }

    /// What a renderer made of `inputs`. It is complete, and no base, until the caller says otherwise.
    pub fn rendered(
        id: UnitId,
        settings: Arc<Settings>,
        inputs: Vec<Arc<Path>>,
        members: Vec<Member>,
        problems: Vec<Problem>,
    ) -> Self {
        let (mut index, mut tables) = (Index::default(), Tables { inputs, ..Tables::default() });
        for (position, member) in (0..).zip(&members) {
            if !member.is_fragment {
                index.insert(Locality::in_unit(position as usize), &member.object);
            }
            for file in member.files() {
                let positions = tables.by_file.entry(file.clone()).or_default();
                if positions.last() != Some(&position) {
                    positions.push(position);
                }
            }
            tables.positions.insert(member.object.id(), position);
            tables.patches.extend(&member.history().patches);
        }
        for problem in problems {
            tables.problems.entry(problem.place.file.clone()).or_default().push(problem);
        }
        let (members, surroundings) = (members.into(), Surroundings::Own(index, Arc::new(tables)));
        Self {
            id,
            settings,
            is_complete: true,
            gaps: Vec::new(),
            request: 0,
            is_base: false,
            is_generator: false,
            deployer: None,
            cluster: None,
            lifecycle: None,
            values_name: None,
            variables: Vec::new(),
            unread_values: Vec::new(),
            members,
            replaced: Vec::new(),
            surroundings,
        }
    }

    /// This unit, which has no replaced members yet, with others at some positions. Those come in ascending order.
    pub fn with_members(&self, replaced: Vec<(usize, Member)>) -> Self {
        debug_assert!(self.replaced.is_empty() && replaced.is_sorted_by_key(|(at, _)| *at));
        let mut unit = self.clone();
        if let Surroundings::Own(index, _) = &mut unit.surroundings {
            for (at, member) in &replaced {
                index.remove(Locality::in_unit(*at), &self.members[*at].object);
                index.insert(Locality::in_unit(*at), &member.object);
            }
        }
        Self { replaced, ..unit }
    }

    fn tables(&self) -> Option<&Tables> {
        match &self.surroundings {
            Surroundings::Workspace(_) => None,
            Surroundings::Own(_, tables) => Some(tables),
        }
    }

    /// Whether a tool makes it, so that its objects may differ from what is written and see only each other.
    pub fn is_rendered(&self) -> bool {
        self.tables().is_some()
    }

    /// Whether it is a chart with one set of values. Its variant then names those, unless they are the defaults.
    pub fn is_chart(&self) -> bool {
        self.values_name.is_some()
    }

    /// Whether it reads the value whose key is written at `place`.
    pub fn uses(&self, place: &Place) -> bool {
        self.unread_values.iter().any(|it| it.uses(place))
    }

    /// The folder of its recipe, which is what its users call it by.
    pub fn folder(&self) -> &Path {
        self.id.file.parent().unwrap_or(&self.id.file)
    }

    pub fn inputs(&self) -> &[Arc<Path>] {
        self.tables().map_or(std::slice::from_ref(&self.id.file), |tables| &tables.inputs)
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn member(&self, position: usize) -> &Member {
        let replaced = self.replaced.binary_search_by_key(&position, |(at, _)| *at);
        replaced.map_or(&self.members[position], |found| &self.replaced[found].1)
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        (0..self.len()).map(|position| self.member(position))
    }

    /// The members with some part that is written in `file`.
    pub fn members_from(&self, file: &Path) -> impl Iterator<Item = &Member> + use<'_> {
        self.positions_from(file).into_iter().map(|position| self.member(position))
    }

    /// Whether `file` has the object that deploys it, and so answers for all of its members.
    pub fn is_deployed_by(&self, file: &Path) -> bool {
        self.deployer.is_some() && *self.id.file == *file
    }

    /// [`Self::members_from`], and the members that are written in no file of the user's if `file` deploys them.
    pub fn members_for(&self, file: &Path) -> impl Iterator<Item = &Member> + use<'_> {
        let mut positions = self.positions_from(file);
        if self.is_deployed_by(file) {
            positions.extend((0..self.len()).filter(|at| self.member(*at).is_pulled()));
            positions.sort();
            positions.dedup();
        }
        positions.into_iter().map(|position| self.member(position))
    }

    pub fn positions_from(&self, file: &Path) -> Vec<usize> {
        let Some(tables) = self.tables() else {
            return Vec::from_iter(0..if *file == *self.id.file { self.len() } else { 0 });
        };
        let is_kept = |position: &usize| self.replaced.binary_search_by_key(position, |(at, _)| *at).is_err();
        let kept = tables.by_file.get(file).into_iter().flatten().map(|at| *at as usize).filter(is_kept);
        let replaced = self.replaced.iter().filter(|(_, member)| member.files().any(|it| **it == *file));
        let mut positions: Vec<usize> = kept.chain(replaced.map(|(at, _)| *at)).collect();
        positions.sort();
        positions
    }

    /// Where a rendered unit has this object.
    pub fn position(&self, object: &Object) -> Option<usize> {
        let replaced = self.replaced.iter().find(|(_, member)| member.object.id() == object.id());
        replaced.map(|(at, _)| *at).or_else(|| Some(*self.tables()?.positions.get(&object.id())? as usize))
    }

    /// Whether a patch that is written in this document was applied.
    pub fn has_patch(&self, document: DocId) -> bool {
        self.tables().is_some_and(|tables| tables.patches.contains(&document))
            || self.replaced.iter().any(|(_, member)| member.history().patches.contains(&document))
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.tables().into_iter().flat_map(|tables| tables.problems.values().flatten())
    }

    /// [`Self::problems`], and the values that no template reads.
    pub fn all_problems(&self) -> impl Iterator<Item = &Problem> {
        self.problems().chain(self.unread_values.iter().flat_map(|it| it.problems()))
    }

    /// Whether its tool gives up on it as a whole. One that generates deployers goes on with those that are sound.
    pub fn has_failed(&self) -> bool {
        !self.is_generator && self.problems().any(|it| it.is_fatal)
    }

    pub fn problems_in(&self, file: &Path) -> &[Problem] {
        self.tables().and_then(|tables| tables.problems.get(file)).map_or(&[], Vec::as_slice)
    }
}

/// For each unit, as little of the end of its folder as tells them all apart.
pub fn short_names(units: &[&Unit]) -> Vec<String> {
    let names = |parts: usize| -> Vec<String> {
        let tail =
            |folder: &Path| -> PathBuf { folder.iter().skip(folder.iter().count().saturating_sub(parts)).collect() };
        let name = |unit: &&Unit| match (&unit.deployer, &unit.id.variant, parts) {
            (Some(deployer), _, 1) => deployer.name().to_owned(),
            // The variant of such a unit starts with its cluster.
            (Some(deployer), Some(variant), 2) => {
                format!("{}/{}", variant.split('/').next().unwrap_or_default(), deployer.name())
            }
            (Some(_), Some(variant), _) => variant.to_string(),
            (None, _, 1) if let Some(values) = &unit.values_name => values.to_string(),
            _ => tail(unit.folder()).to_string_lossy().replace('\\', "/"),
        };
        units.iter().map(name).collect()
    };
    let are_distinct = |names: &Vec<String>| names.iter().collect::<FxHashSet<_>>().len() == names.len();
    (1..8).map(names).find(are_distinct).unwrap_or_else(|| names(usize::MAX))
}
