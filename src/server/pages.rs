//! Markdown pages for the editor to open. They are files, so that links work with no network.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use tower_lsp::lsp_types::Url;

use crate::diagnostics::Rule;
use crate::vfs::ScratchFolder;

#[derive(Default)]
pub struct Pages(Mutex<Folder>);

#[derive(Default)]
struct Folder {
    /// Made on first use.
    place: Option<ScratchFolder>,
    rules: FxHashMap<&'static str, Option<Url>>,
    details: usize,
}

impl Pages {
    fn folder(&self) -> MutexGuard<'_, Folder> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn rule(&self, rule: &Rule) -> Option<Url> {
        let mut folder = self.folder();
        if let Some(known) = folder.rules.get(rule.id) {
            return known.clone();
        }
        let page = folder.write(rule.id, &rule.explanation());
        folder.rules.insert(rule.id, page.clone());
        page
    }

    /// A new page each time, since an editor does not reload one that it has open.
    pub fn detail(&self, markdown: &str) -> Option<Url> {
        let mut folder = self.folder();
        folder.details += 1;
        let name = format!("podsight-{}", folder.details);
        folder.write(&name, markdown)
    }

    pub fn delete(&self) {
        *self.folder() = Folder::default();
    }
}

impl Folder {
    fn write(&mut self, name: &str, markdown: &str) -> Option<Url> {
        if self.place.is_none() {
            self.place = ScratchFolder::new().ok();
        }
        let path = self.place.as_ref()?.write(&format!("{name}.md"), markdown).ok()?;
        Url::from_file_path(path).ok()
    }
}
