//! Objects by the things that other objects look them up by.

use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, Hash};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::iter::Either;

use super::Settings;
use super::kustomize::Build;
use super::sharded::Sharded;
use crate::kube::{Object, ObjectId};

/// A question that the index can answer, as a hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(u64);

pub(super) fn hash(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

impl Key {
    pub fn named(kind: &str, namespace: &str, name: &str) -> Self {
        Self(hash((0_u8, kind, namespace, name)))
    }

    pub fn kind(kind: &str, namespace: &str) -> Self {
        Self(hash((1_u8, kind, namespace)))
    }

    /// All objects with a pod template.
    pub fn workloads(namespace: &str) -> Self {
        Self(hash((2_u8, namespace)))
    }

    /// Workloads whose pods have this label.
    pub fn labelled(namespace: &str, label: (&str, &str)) -> Self {
        Self(hash((3_u8, namespace, label)))
    }

    /// Objects of `kind` whose selector asks for this label or, given `None`, for no fixed label.
    pub fn selecting(kind: &str, namespace: &str, label: Option<(&str, &str)>) -> Self {
        Self(hash((4_u8, kind, namespace, label)))
    }

    /// Autoscalers that aim at this object.
    pub fn scaling(kind: &str, namespace: &str, name: &str) -> Self {
        Self(hash((5_u8, kind, namespace, name)))
    }

    /// The CustomResourceDefinitions of a kind.
    pub fn defining(group: &str, kind: &str) -> Self {
        Self(hash((6_u8, group, kind)))
    }

    /// The CustomResourceDefinitions of all kinds in a group.
    pub fn defining_in(group: &str) -> Self {
        Self(hash((7_u8, group)))
    }

    pub(super) fn all_of(object: &Object) -> Vec<Self> {
        let (kind, namespace, spec) = (object.kind(), object.effective_namespace(), object.spec());
        let mut keys = Vec::with_capacity(8);
        keys.extend([Self::named(kind, namespace, object.name()), Self::kind(kind, namespace)]);
        if let Some(template) = object.pod_template() {
            keys.push(Self::workloads(namespace));
            let labels = template.at("metadata.labels").entries();
            keys.extend(labels.map(|(key, value)| Self::labelled(namespace, (key, value.text()))));
        } else if let Some(selector) = object.pod_selector() {
            keys.extend(selector.pairs().map(|label| Self::selecting(kind, namespace, Some(label))));
            keys.extend(selector.pairs().next().is_none().then(|| Self::selecting(kind, namespace, None)));
        } else if let Some(target) = object.scale_target() {
            keys.push(Self::scaling(object.scaled_kind(), namespace, target.get("name").text()));
        } else if object.built_in_kind() == "CustomResourceDefinition" {
            keys.push(Self::defining(spec.get("group").text(), spec.at("names.kind").text()));
            keys.push(Self::defining_in(spec.get("group").text()));
        }
        keys
    }
}

/// Where an object lies, as hashes. Entries are ordered by it, so that a folder's or a file's are one range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Home {
    /// The folder, or the declared scope that takes its place.
    pub folder: u64,
    pub file: u64,
}

/// The bit that is set in [`Home::folder`] for a declared scope or a build.
const CLOSED: u64 = 1;

impl Home {
    /// That of all the objects of a build.
    pub const BUILT: Self = Self { folder: CLOSED, file: 0 };

    pub fn of(path: &Path, settings: &Settings) -> Self {
        let scope = settings.scope_of(path).map(|scope| hash(&scope.paths) | CLOSED);
        let mut parts = path.components();
        let (name, folder) = (parts.next_back(), hash(parts.as_path()));
        Self { folder: scope.unwrap_or(folder & !CLOSED), file: hash((folder, name)) }
    }

    /// Whether its folder is known to be all that is deployed with it.
    pub fn is_closed(self) -> bool {
        self.folder & CLOSED != 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    File,
    Folder,
    Workspace,
}

impl Reach {
    /// The first and the last of the homes that it covers around `home`.
    fn around(self, home: Home) -> [Home; 2] {
        [0, u64::MAX].map(|extreme| match self {
            Reach::File => home,
            Reach::Folder => Home { file: extreme, ..home },
            Reach::Workspace => Home { folder: extreme, file: extreme },
        })
    }
}

/// Changes whenever the answer to a key does, so that a result which read the key can tell that it is stale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(u64);

impl Stamp {
    pub(super) fn fresh() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        Self(LAST.fetch_add(1, Ordering::Relaxed) + 1)
    }
}

/// Up to this many objects under one key are kept in a slice, which each change copies.
const FEW: usize = 32;

/// The objects under one key, in order of their homes and then of their ids.
#[derive(Clone)]
enum Entries {
    Few(Arc<[(Home, Arc<Object>)]>),
    Many(Arc<Many>),
}

type Many = imbl::OrdMap<(Home, ObjectId), Arc<Object>>;

impl Entries {
    fn insert(&mut self, home: Home, object: &Arc<Object>) {
        match self {
            Self::Few(few) => {
                let Err(at) = position(few, home, object) else { return };
                let all = few[..at].iter().cloned().chain([(home, object.clone())]).chain(few[at..].iter().cloned());
                *self = match few.len() < FEW {
                    true => Self::Few(all.collect()),
                    false => Self::Many(Arc::new(all.map(|(home, it)| ((home, it.id()), it)).collect())),
                };
            }
            Self::Many(many) => _ = Arc::make_mut(many).insert((home, object.id()), object.clone()),
        }
    }

    fn remove(&mut self, home: Home, object: &Object) {
        match self {
            Self::Few(few) => {
                let Ok(at) = position(few, home, object) else { return };
                *few = few[..at].iter().chain(&few[at + 1..]).cloned().collect();
            }
            Self::Many(many) => _ = Arc::make_mut(many).remove(&(home, object.id())),
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Few(few) => few.len(),
            Self::Many(many) => many.len(),
        }
    }
}

fn position(few: &[(Home, Arc<Object>)], home: Home, object: &Object) -> Result<usize, usize> {
    few.binary_search_by(|(other, it)| other.cmp(&home).then_with(|| it.id().cmp(&object.id())))
}

/// What an index says to a key.
#[derive(Clone, Copy)]
pub struct Answer<'a> {
    pub stamp: Stamp,
    found: Found<'a>,
}

#[derive(Clone, Copy)]
enum Found<'a> {
    Few(&'a [(Home, Arc<Object>)]),
    Many(&'a Many),
    /// The members at these positions.
    Built(&'a Build, &'a [u32]),
}

impl<'a> Answer<'a> {
    pub const NOTHING: Self = Self { stamp: Stamp(0), found: Found::Few(&[]) };

    pub(super) fn built(stamp: Stamp, build: &'a Build, positions: &'a [u32]) -> Self {
        Self { stamp, found: Found::Built(build, positions) }
    }

    pub fn count(self) -> usize {
        match self.found {
            Found::Few(few) => few.len(),
            Found::Many(many) => many.len(),
            Found::Built(_, positions) => positions.len(),
        }
    }

    /// A build is one home, which every reach covers.
    pub fn within(self, home: Home, reach: Reach) -> impl DoubleEndedIterator<Item = (Home, &'a Object)> {
        let [first, last] = reach.around(home);
        match self.found {
            Found::Few(few) => {
                let range = few.partition_point(|it| it.0 < first)..few.partition_point(|it| it.0 <= last);
                Either::Left(few[range].iter().map(|(home, object)| (*home, &**object)))
            }
            Found::Many(many) => {
                let range = many.range((first, ObjectId::FIRST)..=(last, ObjectId::LAST));
                Either::Right(Either::Left(range.map(|((home, _), object)| (*home, &**object))))
            }
            Found::Built(build, positions) => {
                let members = positions.iter().map(|&at| (Home::BUILT, &*build.member(at as usize).object));
                Either::Right(Either::Right(members))
            }
        }
    }
}

/// A change leaves earlier copies alone.
#[derive(Clone, Default)]
pub struct Index(Sharded<Key, (Stamp, Entries)>);

impl Index {
    pub fn insert(&mut self, home: Home, object: &Arc<Object>) {
        let stamp = Stamp::fresh();
        for key in Key::all_of(object) {
            let entry = self.0.entry(key).and_modify(|known| {
                known.0 = stamp;
                known.1.insert(home, object);
            });
            entry.or_insert_with(|| (stamp, Entries::Few(Arc::new([(home, object.clone())]))));
        }
    }

    pub fn remove(&mut self, home: Home, object: &Object) {
        for key in Key::all_of(object) {
            let Entry::Occupied(mut known) = self.0.entry(key) else { continue };
            let (stamp, entries) = known.get_mut();
            *stamp = Stamp::fresh();
            entries.remove(home, object);
            if entries.len() == 0 {
                known.remove();
            }
        }
    }

    pub fn ask(&self, key: Key) -> Answer<'_> {
        match self.0.get(&key) {
            None => Answer::NOTHING,
            Some((stamp, Entries::Few(few))) => Answer { stamp: *stamp, found: Found::Few(few) },
            Some((stamp, Entries::Many(many))) => Answer { stamp: *stamp, found: Found::Many(many) },
        }
    }
}
