//! The files that a search for secrets must read. Keeping them apart spares a keystroke the walk through all files.

use std::path::Path;
use std::sync::Arc;

use super::Workspace;
use crate::kube::is_manifest;
use crate::model::File;

#[derive(Clone, Default)]
pub(super) struct SensitiveFiles(imbl::HashMap<Arc<Path>, Arc<File>>);

impl SensitiveFiles {
    pub fn insert(&mut self, file: &Arc<File>) {
        if is_sensitive(file) {
            self.0.insert(file.path().clone(), file.clone());
        } else {
            self.remove(file.path());
        }
    }

    pub fn remove(&mut self, path: &Path) {
        self.0.remove(path);
    }
}

/// Only a file of built-in objects that says nothing of a Secret is sure to hold no Secret, generator or chart's values.
fn is_sensitive(file: &File) -> bool {
    let mut trees = file.stream.documents().iter().map(|it| &it.tree);
    file.recipe().is_some()
        || file.objects().any(|it| it.is_custom())
        || trees.any(|it| !is_manifest(it) || it.source().contains("Secret") || it.source().contains("stringData"))
}

impl Workspace {
    pub fn sensitive_files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.sensitive_files.0.values()
    }
}
