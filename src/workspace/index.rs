//! Objects by the things that other objects look them up by.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use super::Settings;
use crate::kube::{Object, ObjectId};

/// A question that the index can answer, as a hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(u64);

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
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

    fn all_of(object: &Object) -> Vec<Self> {
        let (kind, namespace, spec) = (object.kind(), object.effective_namespace(), object.spec());
        let mut keys = vec![Self::named(kind, namespace, object.name()), Self::kind(kind, namespace)];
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
    /// Whether its folder is known to be all that is deployed with it.
    pub is_closed: bool,
}

impl Home {
    pub fn of(path: &Path, settings: &Settings) -> Self {
        let scope = settings.scope_of(path);
        let folder = scope.map_or_else(|| hash(path.parent()), |scope| hash(&scope.paths));
        Self { folder, file: hash(path), is_closed: scope.is_some() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    File,
    Folder,
    Workspace,
}

/// Changes whenever the answer to a key does, so that a result which read the key can tell that it is stale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub count: usize,
    sum: u64,
}

impl Stamp {
    /// Makes it change with something besides the index.
    pub fn at_revision(self, revision: u64) -> Self {
        Self { sum: self.sum.wrapping_add(revision), ..self }
    }

    pub fn and(self, other: Self) -> Self {
        Self { count: self.count + other.count, sum: self.sum.wrapping_add(other.sum) }
    }
}

/// Persistent, so a change costs the logarithm of its size and leaves earlier copies alone.
#[derive(Clone, Default)]
pub struct Index {
    entries: imbl::OrdMap<(Key, Home, ObjectId), Arc<Object>>,
    stamps: imbl::OrdMap<Key, Stamp>,
}

impl Index {
    pub fn insert(&mut self, home: Home, object: &Arc<Object>) {
        let mark = hash((object.id(), home.folder));
        for key in Key::all_of(object) {
            if self.entries.insert((key, home, object.id()), object.clone()).is_none() {
                let stamp = self.stamps.entry(key).or_default();
                *stamp = stamp.and(Stamp { count: 1, sum: mark });
            }
        }
    }

    pub fn remove(&mut self, home: Home, object: &Object) {
        let mark = hash((object.id(), home.folder));
        for key in Key::all_of(object) {
            if self.entries.remove(&(key, home, object.id())).is_some() {
                match self.stamp(key) {
                    Stamp { count: 1, .. } => self.stamps.remove(&key),
                    Stamp { count, sum } => {
                        self.stamps.insert(key, Stamp { count: count - 1, sum: sum.wrapping_sub(mark) })
                    }
                };
            }
        }
    }

    pub fn stamp(&self, key: Key) -> Stamp {
        self.stamps.get(&key).copied().unwrap_or_default()
    }

    pub fn find(&self, key: Key, home: Home, reach: Reach) -> impl DoubleEndedIterator<Item = (Home, &Object)> {
        let bound = |extreme: u64, is_closed| match reach {
            Reach::File => Home { is_closed, ..home },
            Reach::Folder => Home { file: extreme, is_closed, ..home },
            Reach::Workspace => Home { folder: extreme, file: extreme, is_closed },
        };
        let range = (key, bound(0, false), ObjectId::FIRST)..=(key, bound(u64::MAX, true), ObjectId::LAST);
        self.entries.range(range).map(|((_, home, _), object)| (*home, &**object))
    }
}
