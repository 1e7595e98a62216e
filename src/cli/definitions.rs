//! The files that `--crds` and the `crds` setting name.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::workspace::disk::{Failure, Source};
use crate::workspace::listing::{self, Depth};
use crate::workspace::{File, Workspace};

/// A workspace with no files, which knows the CRDs under `paths`. Its clones share them, compiled schemas included.
pub fn base(paths: &BTreeSet<&PathBuf>, failures: &mut Vec<Failure>) -> Workspace {
    let files_of = |path: &PathBuf| match path.is_dir() {
        true => listing::list(path, Depth::Subfolders),
        false => vec![Ok(Arc::from(&**path))],
    };
    let listed: Vec<_> = paths.iter().copied().flat_map(files_of).collect();
    let outcomes: Vec<_> = listed.into_par_iter().map(|path| read(&path?)).collect();
    let files: Vec<File> = outcomes.into_iter().filter_map(|it| it.map_err(|it| failures.push(it)).ok()?).collect();
    let mut workspace = Workspace::default();
    workspace.set_definitions(&files);
    workspace
}

fn read(path: &Path) -> Result<Option<File>, Failure> {
    let source = Source::open(path).map_err(|error| Failure::new(path, error))?;
    let Some(stream) = source.may_be_manifest(path).then(|| source.parse(path.into())) else { return Ok(None) };
    match stream.refusal() {
        Some(reason) => Err(Failure::new(path, reason)),
        None => Ok(Some(File::new(stream, Arc::default()))),
    }
}
