//! All that one answer may look at, frozen when the request arrived.

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use tower_lsp::lsp_types::{Position, Url};

use super::base::Base;
use super::capabilities::Abilities;
use super::chart_tests::LastRuns;
use super::from_proto;
use super::pages::Pages;
use super::state::{Document, Documents};
use crate::diagnostics::Checker;
use crate::ide::Analysis;
use crate::model::{File, guard};
use crate::secrets::Secrets;
use crate::workspace::Workspace;

/// The part that is the same for every document.
#[derive(Clone)]
pub struct Surroundings {
    pub workspace: Workspace,
    pub bases: Arc<[Base]>,
    pub documents: Documents,
    pub last_runs: LastRuns,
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

    pub fn secrets(&self) -> Secrets<'_> {
        self.checker.secrets(&self.workspace)
    }

    /// The workspace as it was at the commit that is compared with.
    pub fn base(&self) -> Option<&Base> {
        let covering = self.bases.iter().filter(|it| self.file.path().starts_with(&it.root));
        if self.workspace.is_pending(self.file.path()) {
            return None;
        }
        covering.max_by_key(|it| &it.root)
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
