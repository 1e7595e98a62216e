//! The objects of a build that is under way, in order and by name.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::resource::Resource;
use crate::model::hash;
use crate::yaml::Extent;

#[derive(Default)]
pub struct Resources {
    /// A deleted one keeps its place, so that positions stay valid.
    pub all: Vec<Resource>,
    /// Whether there are others, which are not in view.
    pub is_open: bool,
    /// How many of the build's `configurations` belong to other bases, and do not hold for these objects.
    pub first_configuration: usize,
    /// How often one of them has been renamed or moved.
    pub renames: usize,
    /// By the hash of a name.
    by_name: FxHashMap<u64, SmallVec<[usize; 2]>>,
}

/// The objects that have been searched for duplicates.
#[derive(Default)]
pub struct SeenIdentities {
    count: usize,
    /// Their positions, by the hashes of their identities.
    positions: FxHashMap<u64, usize>,
}

impl Resources {
    pub fn push(&mut self, resource: Resource) {
        let at = self.all.len();
        resource.history.all().for_each(|identity| self.list(&identity.name, at));
        self.all.push(resource);
        self.share_history(at);
    }

    /// An application's objects tend to stand together, under one name.
    fn share_history(&mut self, at: usize) {
        if let [.., previous, own] = &mut self.all[..=at]
            && previous.history == own.history
        {
            own.history = previous.history.clone();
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
            *self =
                Self { is_open: self.is_open || other.is_open, first_configuration: self.first_configuration, ..other };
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

    /// Whether `wanted`, if it is not found among them, is surely not in the build.
    pub fn may_not_hide(&self, wanted: &Resource) -> bool {
        let is_known = |it: &Resource| it.kind() != wanted.kind() || (it.extent == Extent::Whole && it.is_identified());
        !self.is_open && self.all.iter().all(is_known)
    }

    /// Those that have or had this name.
    pub fn named(&self, name: &str) -> impl Iterator<Item = usize> {
        let has_it = move |it: &Resource| !it.is_deleted && it.history.all().any(|it| it.name == name);
        self.by_name.get(&hash(name)).into_iter().flatten().copied().filter(move |at| has_it(&self.all[*at]))
    }

    /// Those that have or had the API version, kind, namespace and name of `wanted`.
    pub fn identified_as(&self, wanted: &Resource) -> Vec<usize> {
        let now = &wanted.history.now;
        let is_it = |own: &Resource| {
            own.api_version() == wanted.api_version()
                && own.history.all().any(|it| {
                    (it.kind(own.kind()), &it.namespace, &it.name) == (wanted.kind(), &now.namespace, &now.name)
                })
        };
        self.named(&now.name).filter(|at| is_it(&self.all[*at])).collect()
    }

    /// Marks each of those not yet `known` that has the identity of an earlier one. Returns the positions of both.
    pub fn find_duplicates(&mut self, known: &mut SeenIdentities) -> Vec<(usize, usize)> {
        let mut found = Vec::new();
        for (at, it) in self.all.iter_mut().enumerate().skip(known.count) {
            if it.is_deleted || it.is_duplicate || it.history.now.name.is_empty() {
                continue;
            }
            let first = *known.positions.entry(hash((it.api_version(), it.kind(), &it.history.now))).or_insert(at);
            if first != at && it.is_identified() && !it.draft().origin().tree().is_templated() {
                it.is_duplicate = true;
                found.push((first, at));
            }
        }
        known.count = self.all.len();
        found
    }

    /// Changes one, and notes the identity that it has afterwards.
    pub fn change<T>(&mut self, at: usize, change: impl FnOnce(&mut Resource) -> T) -> T {
        let resource = &mut self.all[at];
        let kind = SmolStr::new(resource.kind());
        let outcome = change(resource);
        let has_new_kind = resource.kind() != kind;
        if has_new_kind {
            let earlier = Arc::make_mut(&mut resource.history).earlier.iter_mut();
            earlier.filter(|it| it.former_kind.is_empty()).for_each(|it| it.former_kind = kind.clone());
        }
        if resource.update_identity() || has_new_kind {
            let name = resource.history.now.name.clone();
            self.list(&name, at);
            self.renames += 1;
        }
        self.share_history(at);
        outcome
    }

    pub fn change_all(&mut self, mut change: impl FnMut(&mut Resource)) {
        self.positions().into_iter().for_each(|at| self.change(at, &mut change));
    }

    /// Says that something which cannot be followed may have changed them.
    pub fn leave_unknown(&mut self, positions: Vec<usize>) {
        positions.into_iter().for_each(|at| self.all[at].extent = Extent::Partial);
    }
}
