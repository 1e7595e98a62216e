//! Which files on disk belong to a workspace.

use std::fs;
use std::path::{self, Path};
use std::sync::{Arc, Mutex, PoisonError};

use ignore::{DirEntry, WalkBuilder, WalkState};

use super::disk::Failure;
use super::kustomize::has_kustomization_name;
use super::settings_file;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    OwnFiles,
    Subfolders,
}

pub type Listed = Result<Arc<Path>, Failure>;

/// The nearest of `folder` and its ancestors that holds `podsight.toml` or `.git`.
pub fn project_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|it| it.join(settings_file::FILE_NAME).is_file() || is_repository(it))
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// The YAML and JSON files in `folder` that git would not ignore, in order. Like git, it follows no link to a folder.
pub fn list(folder: &Path, depth: Depth) -> Vec<Listed> {
    in_order(folder, walk(folder, depth, |_| {}).collect())
}

/// [`list`] with subfolders, on every core. Starting the threads takes a millisecond or so.
pub fn list_in_parallel(folder: &Path) -> Vec<Listed> {
    let found = Mutex::new(Vec::new());
    walker(folder, Depth::Subfolders).build_parallel().run(|| {
        Box::new(|entry| {
            if let Some(listed) = listed(folder, entry) {
                found.lock().unwrap_or_else(PoisonError::into_inner).push(listed);
            }
            WalkState::Continue
        })
    });
    in_order(folder, found.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// [`list`] in no order, telling `on_folder` of each folder before it is read.
pub fn walk(folder: &Path, depth: Depth, mut on_folder: impl FnMut(&Path)) -> impl Iterator<Item = Listed> {
    walker(folder, depth).build().filter_map(move |entry| {
        let is_entered = |entry: &&DirEntry| {
            entry.depth() == 0 || (depth == Depth::Subfolders && entry.file_type().is_some_and(|kind| kind.is_dir()))
        };
        entry.iter().filter(is_entered).for_each(|entry| on_folder(entry.path()));
        listed(folder, entry)
    })
}

fn walker(folder: &Path, depth: Depth) -> WalkBuilder {
    let mut walker = WalkBuilder::new(folder);
    walker
        .hidden(false)
        .ignore(false)
        // One person's global ignore file must not make their results differ from CI's.
        .git_global(false)
        // Inside a repository this keeps out the ignore files above it; outside, it would turn them all off.
        .require_git(folder.ancestors().any(is_repository))
        .max_depth((depth == Depth::OwnFiles).then_some(1))
        .filter_entry(|entry| {
            !entry.path().as_os_str().as_encoded_bytes().ends_with(b".git") || entry.file_name() != ".git"
        });
    walker
}

fn listed(folder: &Path, entry: Result<DirEntry, ignore::Error>) -> Option<Listed> {
    fn path_of(error: &ignore::Error) -> Option<&Path> {
        match error {
            ignore::Error::WithPath { path, .. } => Some(path),
            ignore::Error::WithDepth { err, .. } => path_of(err),
            _ => None,
        }
    }
    match entry {
        Ok(entry) => (entry.depth() > 0 && is_candidate(&entry)).then(|| Ok(entry.path().into())),
        // The other errors are bad patterns in ignore files, which git passes over too.
        Err(error) => Some(Err(Failure::new(path_of(&error).unwrap_or(folder), error.io_error()?.kind()))),
    }
}

/// In the order of `Path::cmp`, which itself would take as long as the listing.
fn in_order(folder: &Path, mut found: Vec<Listed>) -> Vec<Listed> {
    found.sort_by_cached_key(|listed| {
        let path = listed.as_deref().unwrap_or_else(|failure| &failure.path).as_os_str().as_encoded_bytes();
        let below = path.iter().skip(folder.as_os_str().len());
        below.map(|&byte| if path::is_separator(byte.into()) { 0 } else { byte }).collect::<Vec<u8>>()
    });
    found
}

pub fn has_yaml_name(path: &Path) -> bool {
    has_kustomization_name(path)
        || path
            .extension()
            .is_some_and(|extension| ["yaml", "yml", "json"].iter().any(|it| extension.eq_ignore_ascii_case(it)))
}

fn is_candidate(entry: &DirEntry) -> bool {
    // Reading a pipe or a device could block for ever. A broken link stays in, to be named as unreadable.
    let is_file = |kind: fs::FileType| {
        kind.is_file() || kind.is_symlink() && fs::metadata(entry.path()).ok().is_none_or(|target| target.is_file())
    };
    has_yaml_name(entry.path()) && entry.file_type().is_some_and(is_file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_listed_in_the_order_of_their_paths() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["B.yml", "a/b/c.yaml", "a/z.yaml", "a b/a.yaml", "a-b.yaml", "a.yaml", "a0/a.json", "é.yaml"];
        let paths = names.map(|name| folder.path().join(name));
        assert!(paths.is_sorted());
        for path in &paths {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        for found in [list(folder.path(), Depth::Subfolders), list_in_parallel(folder.path())] {
            assert_eq!(found.iter().flatten().map(|path| path.to_path_buf()).collect::<Vec<_>>(), paths);
        }
    }
}
