//! The file system. Nothing outside this module touches the disk, and nothing in it knows YAML.

mod buffers;
mod changes;
mod disk;
mod git;
#[cfg(any(test, fuzzing))]
mod memory;
mod past;
mod replacement;
mod store;
mod watcher;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use buffers::Buffers;
pub use changes::{ChangedFile, Obstacle, between_folders};
pub use disk::{Disk, ScratchFolder};
use encoding_rs::{Encoding, UTF_8};
pub use git::Repository;
#[cfg(any(test, fuzzing))]
pub use memory::Memory;
pub use past::Past;
pub use store::Staging;
pub use watcher::{Event, Watcher};

pub trait FileSystem: Send + Sync {
    /// What lies at `path`, after links are followed.
    fn entry(&self, path: &Path) -> Entry;

    /// Reads a file. Of one that is longer than `limit` bytes, only the start is read.
    fn read(&self, path: &Path, limit: usize) -> io::Result<Contents>;

    /// What `folder` holds that git would not ignore. Like git, it follows no link to a folder.
    fn list(&self, folder: &Path, request: ListRequest) -> Listing;

    /// All that `folder` itself holds, whatever git ignores.
    fn children(&self, folder: &Path) -> Vec<Child> {
        let listing = self.list(folder, ListRequest { depth: Depth::OwnFiles, keep: &|_| true, on_folder: &|_| {} });
        let child = |path: Arc<Path>| Child { entry: self.entry(&path), is_link: listing.links.contains(&path), path };
        listing.files.iter().chain(&listing.folders).cloned().map(child).collect()
    }

    /// `path` with every link in it followed, if it leads to something.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Missing,
    Folder,
    File(Revision),
    /// A pipe, a device, or something that may not be looked at. Reading it could block for ever.
    Other,
}

impl Entry {
    pub fn is_file(self) -> bool {
        matches!(self, Self::File(_))
    }
}

/// Differs between two states of a file, without a look at its bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Revision(u64);

pub struct Child {
    pub path: Arc<Path>,
    pub entry: Entry,
    pub is_link: bool,
}

pub struct Contents {
    pub bytes: Vec<u8>,
    pub revision: Revision,
    /// False where the file is past the limit, and `bytes` are only its start.
    pub is_whole: bool,
}

impl Contents {
    /// Reads no further than the limit, since a pipe does not tell its size.
    pub fn read(reader: impl io::Read, limit: usize) -> io::Result<Self> {
        let mut bytes = Vec::new();
        io::Read::read_to_end(&mut reader.take(limit as u64 + 1), &mut bytes)?;
        Ok(Self { is_whole: bytes.len() <= limit, bytes, revision: Revision::default() })
    }
}

/// Decodes as kubectl does: UTF-8, or UTF-16 after a byte order mark. The mark stays, so that a fix keeps it.
pub fn text(bytes: &[u8]) -> io::Result<std::borrow::Cow<'_, str>> {
    let encoding = encoding_of(bytes);
    let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
    text.ok_or_else(|| io::Error::new(ErrorKind::InvalidData, format!("not {} text", encoding.name())))
}

pub fn is_utf_16(bytes: &[u8]) -> bool {
    encoding_of(bytes) != UTF_8
}

fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    OwnFiles,
    Subfolders,
}

#[derive(Clone, Copy)]
pub struct ListRequest<'a> {
    pub depth: Depth,
    /// Picks the files to list, by their paths.
    pub keep: &'a (dyn Fn(&Path) -> bool + Sync),
    /// Is told of each folder before it is read, so that a watch on it can miss nothing.
    pub on_folder: &'a (dyn Fn(&Path) + Sync),
}

/// In no particular order.
#[derive(Default)]
pub struct Listing {
    pub files: Vec<Arc<Path>>,
    /// Those of the files that are symbolic links.
    pub links: Vec<Arc<Path>>,
    /// The folders below the one that was listed, whether or not they were entered.
    pub folders: Vec<Arc<Path>>,
    pub failures: Vec<Failure>,
}

/// A file or folder that could not be read or written.
#[derive(Clone)]
pub struct Failure {
    pub path: PathBuf,
    pub reason: String,
    /// Whether git-crypt has not decrypted it, which is no fault of the file.
    pub is_locked: bool,
}

impl Failure {
    pub fn new(path: &Path, reason: impl ToString) -> Failure {
        Failure { path: path.to_owned(), reason: reason.to_string(), is_locked: false }
    }
}

/// The way from `folder` to `path`, with `/`. Where they share no root, as on two drives, that is all of `path`.
pub fn relative(folder: &Path, path: &Path) -> String {
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    }
    let up = folder.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    let parts: Vec<_> = up.chain(down).collect();
    if parts.is_empty() { ".".into() } else { parts.join("/") }
}
