//! A build that is made when it is first asked for, from an earlier one where that can be done.

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::KustomizeFile;
use super::build::Build;
use crate::model::{File, Unit, Workspace};

/// Once this many of its files have been edited, a build is made afresh.
const MOST_EDITED: usize = 16;

/// A kustomization's file, and its build once that is asked for.
#[derive(Clone)]
pub struct LazyBuild {
    pub file: Arc<File>,
    cell: Arc<OnceLock<Box<Unit>>>,
    /// The files that were edited since anything else about the build changed.
    edited: Vec<Arc<Path>>,
    /// The last whole build since then, of whichever snapshot, and that snapshot's `edited`.
    last: Arc<Mutex<Option<Precedent>>>,
}

type Precedent = (Arc<Build>, Vec<Arc<Path>>);

impl LazyBuild {
    pub fn new(file: Arc<File>) -> Self {
        Self { file, cell: Arc::default(), edited: Vec::new(), last: Arc::default() }
    }

    pub fn invalidate(&mut self, edited: Option<&Arc<Path>>) {
        self.cell = Arc::default();
        match edited {
            Some(path) if self.edited.contains(path) => {}
            Some(path) if self.edited.len() < MOST_EDITED => self.edited.push(path.clone()),
            _ => (self.edited, self.last) = Default::default(),
        }
    }

    /// Snapshots share the cell until an edit outdates it, so whoever asks while it is being built waits for that.
    pub fn get(&self, workspace: &Workspace) -> Option<&Unit> {
        let own = self.file.kustomization()?;
        let last = || self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let replay = |(build, edited): Precedent| build.replayed(workspace, own, edited.iter().chain(&self.edited));
        Some(self.cell.get_or_init(|| {
            let precedent = last().clone();
            Box::new(precedent.and_then(replay).unwrap_or_else(|| {
                // Its memory is then free for the new one.
                *last() = None;
                let build = Arc::new(Build::new(workspace, &self.file, own));
                *last() = Some((build.clone(), self.edited.clone()));
                build.unit.clone()
            }))
        }))
    }
}
