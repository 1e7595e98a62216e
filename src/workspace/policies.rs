//! The objects that govern a workload without naming it: LimitRanges, quotas and the cluster's nodes.

use super::Scope;
use super::scope::sorted;
use crate::kube::{GroupKind, Object};
use crate::model::index::Distance;
use crate::model::key::Query;

impl<'a> Scope<'a> {
    /// The LimitRanges or quotas, as `kind` says, that govern this object. One reaches beyond its folder only if it
    /// names its namespace, and no other folder has one for that namespace.
    pub fn policies(&self, kind: &str) -> Vec<Self> {
        let mut all = self.own_policies(kind);
        let pulled = self.pulled(Query::of_kind(GroupKind::built_in(kind), self.namespace()));
        if self.object.is_placed() {
            for object in pulled {
                if all.iter().all(|it| it.object.name() != object.name()) {
                    all.push(Self { object, ..self.clone() });
                }
            }
        }
        all
    }

    fn own_policies(&self, kind: &str) -> Vec<Self> {
        let answer = self.read(Query::of_kind(GroupKind::built_in(kind), self.namespace()));
        match self.nearest(answer, |_| true) {
            None => Vec::new(),
            Some(Distance::Anywhere) if !is_one_folder(self.within(answer, Distance::Anywhere)) => Vec::new(),
            Some(Distance::Anywhere) => {
                let reaches = |it: &Self| !it.locality.is_closed() && it.object.namespace().is_some();
                sorted(self.within(answer, Distance::Anywhere).filter(reaches))
            }
            Some(distance) => sorted(self.within(answer, distance)),
        }
    }

    /// The workloads that this LimitRange or quota governs, each name once.
    pub fn governed(&self) -> Vec<Self> {
        let workloads = self.read(Query::workloads(self.namespace()));
        let own = self.read(Query::of_kind(self.object.group_kind(), self.namespace()));
        let reaches_far = !self.locality.is_closed()
            && self.object.namespace().is_some()
            && is_one_folder(self.within(own, Distance::Anywhere));
        let is_governed = |workload: &Self| match workload.nearest(own, |_| true) {
            Some(Distance::SameFile) => workload.locality == self.locality,
            Some(Distance::SameFolder) => workload.locality.folder == self.locality.folder,
            Some(Distance::Anywhere) => reaches_far,
            None => false,
        };
        let distance = if reaches_far { Distance::Anywhere } else { Distance::SameFolder };
        let mut found: Vec<Self> = self.within(workloads, distance).filter(is_governed).collect();
        found.sort_by_key(|it| {
            (it.object.kind(), it.object.name(), it.locality.folder != self.locality.folder, it.locality)
        });
        found.dedup_by_key(|it| (it.object.kind(), it.object.name()));
        found
    }

    /// The nearest Node objects, unless they are spread over several other folders.
    pub fn nodes(&self) -> Vec<&'a Object> {
        let answer = self.read(Query::of_kind(GroupKind::built_in("Node"), ""));
        match self.nearest(answer, |_| true) {
            Some(distance) if is_one_folder(self.within(answer, distance)) => {
                self.within(answer, distance).map(|it| it.object).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// An answer is in order of its folders, so its two ends tell.
fn is_one_folder<'a>(mut found: impl DoubleEndedIterator<Item = Scope<'a>>) -> bool {
    found.next().zip(found.next_back()).is_none_or(|(first, last)| first.locality.folder == last.locality.folder)
}
