//! A file system that is a list of texts, for tests.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::{Contents, Depth, Entry, FileSystem, ListRequest, Listing, Revision};

pub struct Memory(pub BTreeMap<PathBuf, Vec<u8>>);

impl FileSystem for Memory {
    fn entry(&self, path: &Path) -> Entry {
        match self.0.keys().find(|file| file.starts_with(path)) {
            Some(file) if file == path => Entry::File(Revision::default()),
            Some(_) => Entry::Folder,
            None => Entry::Missing,
        }
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Contents> {
        Contents::read(self.0.get(path).ok_or(ErrorKind::NotFound)?.as_slice(), limit)
    }

    fn list(&self, folder: &Path, request: ListRequest) -> Listing {
        let is_in_reach = |path: &&Path| match request.depth {
            Depth::OwnFiles => path.parent() == Some(folder),
            Depth::Subfolders => path.starts_with(folder) && *path != folder,
        };
        let files = self.0.keys().map(PathBuf::as_path);
        let folders: BTreeSet<&Path> =
            files.clone().flat_map(|it| it.ancestors().skip(1)).filter(is_in_reach).collect();
        Listing {
            files: files.filter(is_in_reach).filter(|path| (request.keep)(path)).map(Into::into).collect(),
            folders: folders.into_iter().map(Into::into).collect(),
            ..Listing::default()
        }
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        (self.entry(path) != Entry::Missing).then(|| path.to_owned())
    }
}
