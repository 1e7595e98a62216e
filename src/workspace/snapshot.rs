use std::path::Path;
use std::sync::Arc;

use super::File;

/// Every known file. Cloning takes constant time, and the clone is a snapshot that later changes do not affect.
#[derive(Clone, Default)]
pub struct Workspace {
    files: imbl::HashMap<Arc<Path>, Arc<File>>,
}

impl Workspace {
    pub fn insert(&mut self, file: Arc<File>) {
        self.files.insert(file.path().clone(), file);
    }

    pub fn remove(&mut self, path: &Path) {
        self.files.remove(path);
    }

    pub fn file(&self, path: &Path) -> Option<&Arc<File>> {
        self.files.get(path)
    }

    /// In no particular order.
    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.files.values()
    }
}
