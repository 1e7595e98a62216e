//! All that one answer may look at, frozen when the request arrived.

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use tower_lsp::lsp_types::{Position, Url};

use super::capabilities::Abilities;
use super::from_proto;
use super::pages::Pages;
use super::state::{Document, Documents};
use crate::diagnostics::Checker;
use crate::ide::Analysis;
use crate::model::{File, Workspace, guard};

/// The part that is the same for every document.
#[derive(Clone)]
pub struct Surroundings {
    pub workspace: Workspace,
    pub documents: Documents,
    pub checker: Arc<Checker>,
    pub pages: Arc<Pages>,
    pub abilities: Abilities,
    pub show_hints: bool,
    pub show_lenses: bool,
}

#[derive(Clone)]
pub struct Snapshot {
    pub file: Arc<File>,
    pub document: Arc<Document>,
    pub surroundings: Surroundings,
}

impl Deref for Snapshot {
    type Target = Surroundings;

    fn deref(&self) -> &Surroundings {
        &self.surroundings
    }
}

impl Snapshot {
    pub fn analysis(&self) -> Analysis<'_> {
        Analysis { workspace: &self.workspace, file: &self.file, checker: &self.checker }
    }

    /// `None` if `work` panics.
    pub fn guarded<T>(&self, work: impl FnOnce(&Snapshot) -> T) -> Option<T> {
        guard::guarded(self.file.path(), || work(self))
    }

    pub fn offset(&self, position: Position) -> u32 {
        from_proto::offset(&self.file.stream, position, self.abilities.encoding)
    }
}

impl Surroundings {
    /// In the editor's own spelling, if it has the file open.
    pub fn uri(&self, path: &Path) -> Option<Url> {
        self.documents.get(path).map(|document| document.uri.clone()).or_else(|| Url::from_file_path(path).ok())
    }

    pub fn version(&self, path: &Path) -> Option<i32> {
        self.documents.get(path).map(|document| document.version)
    }
}
