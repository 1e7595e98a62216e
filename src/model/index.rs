//! Objects by the questions that other objects ask about them.

use std::hash::{BuildHasher, Hash};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use imbl::hashmap::Entry;
use imbl::shared_ptr::DefaultSharedPtr;
use rayon::iter::Either;
use rustc_hash::FxBuildHasher;

use super::Settings;
use super::key::Query;
use crate::kube::{Object, ObjectId};

/// A hash map whose clones share what has not changed, so that a snapshot costs nothing.
pub type SharedMap<K, V> = imbl::GenericHashMap<K, V, FxBuildHasher, DefaultSharedPtr>;

/// A hash that is good enough to stand for the value: two that are equal are taken to come from equal values.
pub fn hash(value: impl Hash) -> u64 {
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new().hash_one(value)
}

/// Where an object lies, as hashes. Entries are ordered by it, so that a folder's or a file's are one range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Locality {
    /// The folder, or the declared scope that takes its place.
    pub folder: u64,
    pub file: u64,
}

/// The bit that is set in [`Locality::folder`] for a declared scope or a rendered unit.
const CLOSED: u64 = 1;

impl Locality {
    pub fn of(path: &Path, settings: &Settings) -> Self {
        let scope = settings.scope_of(path).map(|scope| hash(&scope.paths) | CLOSED);
        let folder = hash(path.parent().map(Path::as_os_str));
        Self { folder: scope.unwrap_or(folder & !CLOSED), file: hash(path.as_os_str()) }
    }

    /// In a rendered unit's own index, all members share a folder and are ordered by their positions.
    pub fn in_unit(position: usize) -> Self {
        Self { folder: CLOSED, file: position as u64 }
    }

    /// Whether its folder is known to be all that is deployed with it.
    pub fn is_closed(self) -> bool {
        self.folder & CLOSED != 0
    }
}

/// How far from an object a lookup goes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    SameFile,
    SameFolder,
    Anywhere,
}

impl Distance {
    /// The first and the last of the localities that it covers.
    fn around(self, centre: Locality) -> [Locality; 2] {
        [0, u64::MAX].map(|extreme| match self {
            Self::SameFile => centre,
            Self::SameFolder => Locality { file: extreme, ..centre },
            Self::Anywhere => Locality { folder: extreme, file: extreme },
        })
    }
}

/// Changes whenever the answer to a query does, so that a result which rests on it can tell that it is stale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp(u64);

impl Stamp {
    /// One that changes whenever any of these does.
    pub fn of_all(stamps: impl Iterator<Item = Self>) -> Self {
        Self(hash(stamps.collect::<Vec<_>>()))
    }

    /// One that changes whenever `value` does.
    pub fn of(value: impl Hash) -> Self {
        Self(hash(value))
    }

    pub fn fresh() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        Self(LAST.fetch_add(1, Ordering::Relaxed) + 1)
    }
}

/// Up to this many objects in one answer are kept in a slice, which each change copies. Most answers have one.
const FEW: usize = 32;

/// The objects of one answer, in order of their localities and then of their ids.
#[derive(Clone)]
enum Entries {
    Few(Arc<[(Locality, Arc<Object>)]>),
    Many(Arc<imbl::OrdMap<(Locality, ObjectId), Arc<Object>>>),
}

impl Entries {
    fn insert(&mut self, locality: Locality, object: &Arc<Object>) {
        match self {
            Self::Few(few) => {
                let Err(at) = position(few, locality, object) else { return };
                let all =
                    few[..at].iter().cloned().chain([(locality, object.clone())]).chain(few[at..].iter().cloned());
                *self = match few.len() < FEW {
                    true => Self::Few(all.collect()),
                    false => Self::Many(Arc::new(all.map(|(locality, it)| ((locality, it.id()), it)).collect())),
                };
            }
            Self::Many(many) => _ = Arc::make_mut(many).insert((locality, object.id()), object.clone()),
        }
    }

    fn remove(&mut self, locality: Locality, object: &Object) {
        match self {
            Self::Few(few) => {
                let Ok(at) = position(few, locality, object) else { return };
                *few = few[..at].iter().chain(&few[at + 1..]).cloned().collect();
            }
            Self::Many(many) => _ = Arc::make_mut(many).remove(&(locality, object.id())),
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Few(few) => few.len(),
            Self::Many(many) => many.len(),
        }
    }
}

fn position(few: &[(Locality, Arc<Object>)], locality: Locality, object: &Object) -> Result<usize, usize> {
    few.binary_search_by(|(other, it)| other.cmp(&locality).then_with(|| it.id().cmp(&object.id())))
}

/// What an index says to a query.
#[derive(Clone, Copy)]
pub struct Answer<'a> {
    pub stamp: Stamp,
    entries: Option<&'a Entries>,
}

impl<'a> Answer<'a> {
    pub const NOTHING: Self = Self { stamp: Stamp(0), entries: None };

    pub fn stamped(self, stamp: Stamp) -> Self {
        Self { stamp, ..self }
    }

    pub fn count(self) -> usize {
        self.entries.map_or(0, Entries::len)
    }

    pub fn within(
        self,
        centre: Locality,
        distance: Distance,
    ) -> impl DoubleEndedIterator<Item = (Locality, &'a Object)> {
        let [first, last] = distance.around(centre);
        let few: &[_] = match self.entries {
            Some(Entries::Many(many)) => {
                let range = many.range((first, ObjectId::FIRST)..=(last, ObjectId::LAST));
                return Either::Right(range.map(|((locality, _), object)| (*locality, &**object)));
            }
            Some(Entries::Few(few)) => few,
            None => &[],
        };
        let range = few.partition_point(|it| it.0 < first)..few.partition_point(|it| it.0 <= last);
        Either::Left(few[range].iter().map(|(locality, object)| (*locality, &**object)))
    }
}

/// A change leaves earlier copies alone.
#[derive(Clone, Default)]
pub struct Index(SharedMap<Query, (Stamp, Entries)>);

impl Index {
    pub fn insert(&mut self, locality: Locality, object: &Arc<Object>) {
        let stamp = Stamp::fresh();
        for query in Query::all_of(object) {
            match self.0.get_mut(&query) {
                Some(known) => {
                    known.0 = stamp;
                    known.1.insert(locality, object);
                }
                None => _ = self.0.insert(query, (stamp, Entries::Few(Arc::new([(locality, object.clone())])))),
            }
        }
    }

    pub fn remove(&mut self, locality: Locality, object: &Object) {
        for query in Query::all_of(object) {
            let Entry::Occupied(mut known) = self.0.entry(query) else { continue };
            let (stamp, entries) = known.get_mut();
            *stamp = Stamp::fresh();
            entries.remove(locality, object);
            if entries.len() == 0 {
                known.remove();
            }
        }
    }

    pub fn ask(&self, query: Query) -> Answer<'_> {
        self.0.get(&query).map_or(Answer::NOTHING, |(stamp, entries)| Answer { stamp: *stamp, entries: Some(entries) })
    }
}
