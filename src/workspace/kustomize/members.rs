//! The objects that a build ends with, and the ways to find them.

use std::any::Any;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};

use super::resource::Resource;
use super::trace::Source;
use crate::kube::{Object, ObjectId};
use crate::yaml::{DocId, Draft, Extent};

pub struct Member {
    pub object: Arc<Object>,
    /// Whether it is a patch whose target is not in view.
    pub is_fragment: bool,
    /// The documents of the patches that were applied to it, in order.
    pub patches: Vec<DocId>,
    /// The prefixes and suffixes on its name that not every kind of name may have.
    pub odd_affixes: Vec<Draft>,
    /// What a higher layer last worked out about it.
    pub memo: Mutex<Option<Arc<dyn Any + Send + Sync>>>,
    pub(super) source: Option<Source>,
}

#[derive(Default)]
pub struct Members {
    /// By position in the build.
    pub all: BTreeMap<usize, Member>,
    pub positions: FxHashMap<ObjectId, usize>,
    pub patches: FxHashSet<DocId>,
    /// Those that each file has a part in.
    by_file: FxHashMap<Arc<Path>, Vec<usize>>,
}

impl Members {
    pub fn push(&mut self, resource: Resource, is_fragment: bool) {
        self.insert(self.all.len(), resource, is_fragment);
    }

    /// `at` comes after all that are here.
    pub fn insert(&mut self, at: usize, mut resource: Resource, is_fragment: bool) {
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
        for tree in object.tree().sources().chain(resource.odd_affixes.iter().map(|it| it.origin().tree())) {
            let members = self.by_file.entry(tree.file().clone()).or_default();
            members.extend((members.last() != Some(&at)).then_some(at));
        }
        self.patches.extend(&resource.patches);
        self.positions.insert(object.id(), at);
        let Resource { patches, odd_affixes, source, .. } = resource;
        self.all.insert(at, Member { object, is_fragment, patches, odd_affixes, memo: Mutex::default(), source });
    }

    pub fn positions_from(&self, file: &Path) -> impl Iterator<Item = usize> {
        self.by_file.get(file).into_iter().flatten().copied()
    }
}
