//! The objects that a build ends with, and the ways to find them.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::resource::Resource;
use super::tables::{ByFile, ByKey, Runs};
use crate::kube::{Object, ObjectId};
use crate::workspace::index::Key;
use crate::yaml::{DocId, Draft};

/// A build of more objects than this keeps them packed, and makes a tree of each only when it is asked for.
const FEW: usize = if cfg!(any(test, fuzzing)) { 2 } else { 256 };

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
}

/// Numbered from 0, with the fragments last.
#[derive(Default)]
pub struct Members {
    pub resources: Vec<Resource>,
    pub first_fragment: usize,
    /// In step with `resources`.
    made: Box<[OnceLock<Box<Member>>]>,
    /// Those of the objects that have been made.
    numbers: Mutex<FxHashMap<ObjectId, usize>>,
    /// Those that an object in a file could stand for, if it did not already stand for an earlier one.
    repeats: FxHashSet<usize>,
    pub patches: FxHashSet<DocId>,
    pub by_file: ByFile,
    /// Never a fragment.
    pub by_key: ByKey,
}

impl Members {
    pub fn new(mut resources: Vec<Resource>, fragments: Vec<Resource>) -> Self {
        let first_fragment = resources.len();
        resources.extend(fragments.into_iter().map(Resource::into_fragment));
        resources.shrink_to_fit();
        let made = resources.iter().map(|_| OnceLock::new()).collect();
        let mut this = Self { resources, first_fragment, made, ..Self::default() };
        let (mut written, mut by_file, mut by_key) = (FxHashSet::default(), Runs::default(), Vec::new());
        for number in 0..this.resources.len() {
            let resource = &mut this.resources[number];
            resource.draft_mut();
            resource.quote_annotations();
            this.patches.extend(&resource.marks().patches);
            this.repeats.extend(resource.written().is_some_and(|it| !written.insert(it.id())).then_some(number));
            let object = if this.made.len() <= FEW { this.get(number).object.clone() } else { this.object(number) };
            let affixes = this.resources[number].marks().odd_affixes.iter().map(|it| it.origin().tree());
            by_file.push(number as u32, object.tree().sources().chain(affixes).map(|tree| &**tree.file()));
            if number < first_fragment {
                by_key.extend(Key::all_of(&object).into_iter().map(|key| (key, number as u32)));
            }
            this.resources[number].finish();
        }
        Self { by_file: by_file.finish(), by_key: ByKey::new(by_key), ..this }
    }

    fn object(&self, number: usize) -> Arc<Object> {
        let resource = &self.resources[number];
        resource.written().filter(|_| !self.repeats.contains(&number)).cloned().unwrap_or_else(|| {
            let tree = Arc::new(resource.draft().freeze(resource.extent));
            Arc::new(Object::new(&tree, tree.root()))
        })
    }

    pub fn get(&self, number: usize) -> &Member {
        self.made[number].get_or_init(|| {
            let (object, marks) = (self.object(number), self.resources[number].marks());
            self.numbers().insert(object.id(), number);
            Box::new(Member {
                object,
                is_fragment: number >= self.first_fragment,
                patches: marks.patches.clone(),
                odd_affixes: marks.odd_affixes.clone(),
                memo: Mutex::default(),
            })
        })
    }

    fn numbers(&self) -> MutexGuard<'_, FxHashMap<ObjectId, usize>> {
        self.numbers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn number_of(&self, object: &Object) -> Option<usize> {
        self.numbers().get(&object.id()).copied()
    }
}
