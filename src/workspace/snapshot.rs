use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::File;
use super::index::{Home, Index, Key, Reach};
use super::kustomize::Graph;
use super::sharded::Sharded;
use crate::kube::Object;

/// Every known file. Cloning takes constant time, and the clone is a snapshot that later changes do not affect.
#[derive(Clone, Default)]
pub struct Workspace {
    files: Sharded<Arc<Path>, Arc<File>>,
    pub(super) index: Index,
    /// The objects of files that are read only for their CustomResourceDefinitions.
    pub(super) definitions: Index,
    pub(super) graph: Graph,
}

impl Workspace {
    /// Adds or replaces a file. Only the objects that changed are indexed again.
    pub fn insert(&mut self, file: Arc<File>) {
        let old = self.files.insert(file.path().clone(), file.clone());
        self.rebuild_around(file.path(), Some(&file), old.is_some());
        let Some(old) = old else {
            return file.objects().for_each(|object| self.index.insert(file.home, object));
        };
        let ids =
            |of: &File| -> FxHashSet<_> { of.objects().filter(|_| old.home == file.home).map(|it| it.id()).collect() };
        let (before, after) = (ids(&old), ids(&file));
        old.objects().filter(|it| !after.contains(&it.id())).for_each(|object| self.index.remove(old.home, object));
        file.objects().filter(|it| !before.contains(&it.id())).for_each(|object| self.index.insert(file.home, object));
    }

    pub fn remove(&mut self, path: &Path) {
        if let Some(old) = self.files.remove(path) {
            self.rebuild_around(path, None, true);
            old.objects().for_each(|object| self.index.remove(old.home, object));
        }
    }

    /// Replaces the files that are read only for their CustomResourceDefinitions.
    pub fn set_definitions<'a>(&mut self, files: impl IntoIterator<Item = &'a File>) {
        self.definitions = Index::default();
        for object in files.into_iter().flat_map(File::objects) {
            if object.built_in_kind() == "CustomResourceDefinition" {
                self.definitions.insert(Home::default(), object);
            }
        }
    }

    /// Every CustomResourceDefinition at hand.
    pub fn custom_definitions(&self) -> impl Iterator<Item = &Object> {
        const KIND: &str = "CustomResourceDefinition";
        let key = Key::kind(KIND, Object::namespace_for(KIND, None));
        let found =
            [&self.definitions, &self.index].map(|index| index.ask(key).within(Home::default(), Reach::Workspace));
        found.into_iter().flatten().map(|(_, object)| object)
    }

    pub fn file(&self, path: &Path) -> Option<&Arc<File>> {
        self.files.get(path)
    }

    /// In no particular order.
    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.files.iter().map(|(_, file)| file)
    }
}
