//! A work tree as it was at a commit. What git ignores, and what lies outside the repository, is as it is now.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use sha2::Digest;

use super::git::{Blob, Reader, Repository};
use super::{Contents, Depth, Disk, Entry, FileSystem, ListRequest, Listing, Revision};

pub struct Past {
    repository: Repository,
    files: BTreeMap<PathBuf, Blob>,
    folders: FxHashSet<PathBuf>,
    /// The files and folders that have come since.
    added: FxHashSet<Arc<Path>>,
    /// The files that are known to have other content now.
    edited: FxHashSet<PathBuf>,
    reader: Mutex<Option<Reader>>,
}

impl Past {
    pub fn new(repository: &Repository, commit: &str) -> Result<Self, String> {
        let (mut files, mut folders, mut as_now) = (BTreeMap::new(), FxHashSet::default(), FxHashSet::default());
        for (path, blob) in repository.entries(commit)? {
            for folder in path.ancestors().skip(1) {
                if !folders.insert(folder.to_owned()) {
                    break;
                }
            }
            match blob {
                Some(blob) => _ = files.insert(path, blob),
                None => _ = as_now.insert(path),
            }
        }
        let now =
            Disk.list(&repository.root, ListRequest { depth: Depth::Subfolders, keep: &|_| true, on_folder: &|_| {} });
        let is_added = |path: &Arc<Path>| {
            !files.contains_key(&**path)
                && !folders.contains(&**path)
                && !path.ancestors().any(|it| as_now.contains(it))
        };
        // A folder that holds only ignored files, such as a chart's dependencies, is no new one.
        let new_files: Vec<Arc<Path>> = now.files.into_iter().filter(is_added).collect();
        let new_folders =
            new_files.iter().flat_map(|it| it.ancestors().skip(1).take_while(|it| !folders.contains(*it)));
        let added = new_folders.map(Arc::from).chain(new_files.iter().cloned()).collect();
        Ok(Self {
            repository: repository.clone(),
            files,
            folders,
            added,
            edited: FxHashSet::default(),
            reader: Mutex::default(),
        })
    }

    /// The paths that have come or gone since, and those of the files that `matters` picks whose content differs.
    pub fn changed(&mut self, matters: impl Fn(&Path) -> bool + Sync) -> Vec<PathBuf> {
        let differs = |(path, blob): &(&PathBuf, &Blob)| match matters(path) {
            true => unchanged(path, blob).is_none(),
            false => !Disk.entry(path).is_file(),
        };
        let mut changed: Vec<PathBuf> = self.files.par_iter().filter(differs).map(|(path, _)| path.clone()).collect();
        self.edited.extend(changed.iter().cloned());
        let is_gone = |folder: &&Path| Disk.entry(folder) != Entry::Folder;
        let folders = changed.iter().flat_map(|it| it.ancestors().skip(1).take_while(is_gone)).map(Path::to_owned);
        changed.extend(folders.collect::<FxHashSet<_>>());
        changed.extend(self.added.iter().map(|it| it.to_path_buf()));
        changed
    }
}

/// The file on disk, if it still is this blob.
fn unchanged(path: &Path, blob: &Blob) -> Option<Contents> {
    let contents = Disk.entry(path).is_file().then(|| Disk.read(path, blob.size))?.ok()?;
    let object = [format!("blob {}\0", contents.bytes.len()).as_bytes(), &contents.bytes].concat();
    let digest =
        if blob.id.len() == 40 { sha1::Sha1::digest(object).to_vec() } else { sha2::Sha256::digest(object).to_vec() };
    let is_same = |(at, byte): (usize, &u8)| u8::from_str_radix(&blob.id[2 * at..2 * at + 2], 16) == Ok(*byte);
    digest.iter().enumerate().all(is_same).then_some(contents)
}

impl FileSystem for Past {
    fn entry(&self, path: &Path) -> Entry {
        match Disk.entry(path) {
            _ if self.added.contains(path) => Entry::Missing,
            // Keeping its revision spares an unchanged file a second reading.
            Entry::File(revision) if !self.folders.contains(path) && !self.edited.contains(path) => {
                Entry::File(revision)
            }
            _ if self.files.contains_key(path) => Entry::File(Revision::default()),
            _ if self.folders.contains(path) => Entry::Folder,
            now => now,
        }
    }

    fn read(&self, path: &Path, limit: usize) -> io::Result<Contents> {
        let Some(blob) = self.files.get(path) else {
            return if self.added.contains(path) { Err(ErrorKind::NotFound.into()) } else { Disk.read(path, limit) };
        };
        if blob.size > limit {
            return Ok(Contents { bytes: Vec::new(), revision: Revision::default(), is_whole: false });
        }
        if let Some(contents) = unchanged(path, blob) {
            return Ok(contents);
        }
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        let reader = match &mut *reader {
            Some(reader) => reader,
            none => none.insert(self.repository.reader()?),
        };
        Contents::read(&*reader.read(blob)?, limit)
    }

    fn list(&self, folder: &Path, request: ListRequest) -> Listing {
        let mut listing =
            if Disk.entry(folder) == Entry::Folder { Disk.list(folder, request) } else { Listing::default() };
        listing.files.retain(|it| !self.added.contains(it));
        listing.folders.retain(|it| !self.added.contains(it));
        let is_in_reach =
            |path: &Path| path != folder && (request.depth == Depth::Subfolders || path.parent() == Some(folder));
        let below =
            self.files.range(folder.to_owned()..).map(|(path, _)| &**path).take_while(|it| it.starts_with(folder));
        let gone = Vec::from_iter(below.filter(|it| !Disk.entry(it).is_file()));
        listing.files.extend(gone.iter().filter(|it| is_in_reach(it) && (request.keep)(it)).map(|it| Arc::from(*it)));
        let folders = gone.iter().flat_map(|it| it.ancestors().skip(1).take_while(|it| it.starts_with(folder)));
        let folders: FxHashSet<&Path> =
            folders.filter(|it| is_in_reach(it) && Disk.entry(it) != Entry::Folder).collect();
        listing.folders.extend(folders.into_iter().map(Arc::from));
        listing
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        (self.entry(path) != Entry::Missing).then(|| Disk.real_path(path).unwrap_or_else(|| path.to_owned()))
    }
}
