//! Looking on the disk for what a kustomization names, which no listing need have found.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use super::{FILE_NAMES, Role, Unparsed};
use crate::workspace::disk::Source;
use crate::yaml::MAX_FILE_BYTES;

/// What lies at `path`, and the file to read as YAML for it. Only regular files are ever opened.
pub fn probe(path: &Arc<Path>, role: Role) -> (Unparsed, Option<Arc<Path>>) {
    match path.metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            (Unparsed::Missing, None)
        }
        Ok(found) if found.is_dir() => match FILE_NAMES.iter().map(|name| path.join(name)).find(|it| it.is_file()) {
            Some(file) => (Unparsed::Opaque, (role == Role::Resource).then(|| file.into())),
            None => (Unparsed::Folder, None),
        },
        Ok(found) if found.is_file() && role <= Role::Config => (Unparsed::Opaque, Some(path.clone())),
        Ok(found) if found.is_file() && role == Role::Env => match Source::open(path) {
            Ok(Source::Text(text)) => (Unparsed::Text(text.into()), None),
            _ => (Unparsed::Opaque, None),
        },
        _ => (Unparsed::Opaque, None),
    }
}

/// The bytes of a regular file that is not too large to read.
pub fn contents(path: &Path) -> Option<Vec<u8>> {
    let found = path.metadata().ok()?;
    if !found.is_file() || found.len() > MAX_FILE_BYTES as u64 {
        return None;
    }
    std::fs::read(path).ok()
}
