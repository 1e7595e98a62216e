//! The objects of a build that is under way, in order and by name.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::resource::Resource;
use crate::workspace::index::hash;
use crate::yaml::Extent;

#[derive(Default)]
pub struct Resources {
    /// A deleted one keeps its place, so that positions stay valid.
    pub all: Vec<Resource>,
    /// Whether there are others, which are not in view.
    pub is_open: bool,
    /// By the hash of a name.
    by_name: FxHashMap<u64, SmallVec<[usize; 2]>>,
}

impl Resources {
    pub fn push(&mut self, mut resource: Resource) {
        resource.rest();
        let at = self.all.len();
        resource.identities.iter().for_each(|identity| self.list(&identity.name, at));
        self.all.push(resource);
        self.share_identities(at);
    }

    /// An application's objects tend to stand together, under one name.
    fn share_identities(&mut self, at: usize) {
        if let [.., previous, own] = &mut self.all[..=at]
            && previous.identities == own.identities
        {
            own.identities = previous.identities.clone();
        }
    }

    fn list(&mut self, name: &str, at: usize) {
        let known = self.by_name.entry(hash(name)).or_default();
        if let Err(place) = known.binary_search(&at) {
            known.insert(place, at);
        }
    }

    pub fn append(&mut self, other: Self) {
        // An overlay on one large base would otherwise hold its list twice.
        if self.all.is_empty() && !other.all.iter().any(|it| it.is_deleted) {
            *self = Self { is_open: self.is_open || other.is_open, ..other };
            return;
        }
        self.is_open |= other.is_open;
        other.all.into_iter().filter(|it| !it.is_deleted).for_each(|resource| self.push(resource));
    }

    pub fn positions(&self) -> Vec<usize> {
        (0..self.all.len()).filter(|at| !self.all[*at].is_deleted).collect()
    }

    /// Whether an object that is not found among them is surely not in the build.
    pub fn are_all_known(&self) -> bool {
        !self.is_open && self.all.iter().all(|it| it.extent == Extent::Whole && it.is_identified())
    }

    /// Those that have or had this name.
    pub fn named(&self, name: &str) -> impl Iterator<Item = usize> {
        self.by_name.get(&hash(name)).into_iter().flatten().copied().filter(|at| !self.all[*at].is_deleted)
    }

    /// Changes one, and notes the identity that it has afterwards.
    pub fn change<T>(&mut self, at: usize, change: impl FnOnce(&mut Resource) -> T) -> T {
        // Unpacked once, however often it is read.
        self.all[at].draft_mut();
        let outcome = change(&mut self.all[at]);
        let identity = self.all[at].stated_identity();
        if identity != *self.all[at].identity() {
            self.list(&identity.name, at);
            self.all[at].identities = self.all[at].identities.iter().cloned().chain([identity]).collect();
            self.share_identities(at);
        }
        self.all[at].rest();
        outcome
    }

    pub fn change_all(&mut self, mut change: impl FnMut(&mut Resource)) {
        self.positions().into_iter().for_each(|at| self.change(at, &mut change));
    }

    /// Says that something which cannot be followed may have changed them.
    pub fn doubt(&mut self, positions: Vec<usize>) {
        positions.into_iter().for_each(|at| self.all[at].extent = Extent::Partial);
    }
}
