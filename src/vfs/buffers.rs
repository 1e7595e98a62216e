//! Text that is held in memory, laid over another file system: an editor's open documents, or standard input.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use dashmap::DashMap;

use super::{Contents, Entry, FileSystem, ListRequest, Listing, Revision};

/// Gives the bytes on demand, so that a keystroke need not copy its document.
type Buffer = Arc<dyn Fn() -> Vec<u8> + Send + Sync>;

pub struct Buffers {
    below: Arc<dyn FileSystem>,
    buffers: DashMap<Arc<Path>, (Revision, Buffer)>,
    changes: AtomicU64,
}

impl Buffers {
    pub fn over(below: Arc<dyn FileSystem>) -> Self {
        Self { below, buffers: DashMap::new(), changes: AtomicU64::new(0) }
    }

    pub fn insert(&self, path: Arc<Path>, bytes: impl Fn() -> Vec<u8> + Send + Sync + 'static) {
        self.buffers.insert(path, (Revision(self.changes.fetch_add(1, Ordering::Relaxed)), Arc::new(bytes)));
    }

    pub fn remove(&self, path: &Path) {
        self.buffers.remove(path);
    }

    fn get(&self, path: &Path) -> Option<(Revision, Buffer)> {
        self.buffers.get(path).map(|found| found.clone())
    }
}

impl FileSystem for Buffers {
    fn entry(&self, path: &Path) -> Entry {
        self.get(path).map_or_else(|| self.below.entry(path), |(revision, _)| Entry::File(revision))
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Contents> {
        let Some((revision, buffer)) = self.get(path) else { return self.below.read(path, limit) };
        let bytes = buffer();
        Ok(Contents { is_whole: bytes.len() <= limit, bytes, revision })
    }

    /// A buffer that was never saved is in no folder yet.
    fn list(&self, folder: &Path, request: ListRequest) -> Listing {
        self.below.list(folder, request)
    }

    fn children(&self, folder: &Path) -> Vec<super::Child> {
        self.below.children(folder)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.below.real_path(path)
    }
}
