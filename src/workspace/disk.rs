//! Files on disk: reading them, and replacing them safely.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

use super::kustomize::has_kustomization_name;
use crate::yaml::{MAX_FILE_BYTES, Stream};

/// A size in bytes that most manifests stay below.
const SMALL: usize = 8 << 10;

/// A file or folder that could not be read or written.
pub struct Failure {
    pub path: PathBuf,
    pub reason: String,
}

impl Failure {
    pub fn new(path: &Path, reason: impl ToString) -> Failure {
        Failure { path: path.to_owned(), reason: reason.to_string() }
    }
}

/// A file's contents, not yet parsed.
pub enum Source {
    Text(String),
    TooLarge,
}

impl Source {
    pub fn open(path: &Path) -> io::Result<Source> {
        let (file, mut start) = (fs::File::open(path)?, Vec::with_capacity(SMALL));
        // Asking a small file for its size would take as long as reading it.
        if (&file).take(SMALL as u64).read_to_end(&mut start)? < SMALL {
            return Source::decode(start);
        }
        match file.metadata()?.len() {
            size if size > MAX_FILE_BYTES as u64 => Ok(Source::TooLarge),
            size => Source::read(start.chain(file), size as usize),
        }
    }

    /// Reads no further than the limit, since a pipe does not tell its size.
    pub fn read(reader: impl Read, expected_size: usize) -> io::Result<Source> {
        let mut bytes = Vec::with_capacity(expected_size + 1);
        if reader.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_FILE_BYTES {
            return Ok(Source::TooLarge);
        }
        Source::decode(bytes)
    }

    /// As kubectl reads text: UTF-8, or UTF-16 after a byte order mark. The mark stays, so that a fix keeps it.
    fn decode(bytes: Vec<u8>) -> io::Result<Source> {
        let encoding = encoding_of(&bytes);
        match encoding.decode_without_bom_handling_and_without_replacement(&bytes) {
            Some(text) => Ok(Source::Text(text.into_owned())),
            None => Err(io::Error::new(ErrorKind::InvalidData, format!("not {} text", encoding.name()))),
        }
    }

    /// False for the lock files, translations and test data that fill a repository, which need not be parsed.
    pub fn may_be_manifest(&self, path: &Path) -> bool {
        match self {
            Source::Text(text) => {
                text.contains("apiVersion") || super::helm::has_values_name(path) || has_kustomization_name(path)
            }
            Source::TooLarge => true,
        }
    }

    pub fn parse(&self, path: Arc<Path>) -> Stream {
        match self {
            Source::Text(text) => Stream::parse(path, text),
            Source::TooLarge => Stream::too_large(path),
        }
    }
}

fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding)
}

/// Whether a file that could not be read whole is JSON that shows no sign of being a manifest, such as a data dump or
/// a link into a build folder that is not there.
pub fn is_stray_json(path: &Path) -> bool {
    /// How far into a file its first `apiVersion` is sought.
    const START: u64 = 64 << 10;
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        return false;
    }
    let mut start = Vec::new();
    match fs::File::open(path).and_then(|file| file.take(START).read_to_end(&mut start)) {
        Ok(_) => !UTF_8.decode(&start).0.contains("\"apiVersion\""),
        Err(error) => error.kind() == ErrorKind::NotFound,
    }
}

/// `path` as seen from the folder `base`, free of `.` and `..`, with links left as the user named them.
pub fn absolute(base: &Path, path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in base.join(path).components() {
        if component != Component::ParentDir {
            result.push(component);
            continue;
        }
        if result.is_symlink()
            && let Ok(target) = dunce::canonicalize(&result)
        {
            result = target;
        }
        result.pop();
    }
    result
}

/// Replaces a file's text in one step, so that an interruption or a full disk leaves the old text whole.
/// A file that no longer holds `old` is left alone: someone has saved it since.
pub fn replace(path: &Path, old: &str, text: &str) -> io::Result<()> {
    let target = fs::canonicalize(path)?;
    let metadata = fs::metadata(&target)?;
    let folder =
        target.parent().filter(|_| metadata.is_file()).ok_or_else(|| io::Error::other("not a regular file"))?;
    if metadata.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
    }
    let mut replacement = tempfile::Builder::new().prefix(".podsight-").tempfile_in(folder)?;
    replacement.write_all(text.as_bytes())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Matters to root in a container, fixing a mounted checkout. Others may not give files away, so it may fail.
        let _ = fchown(replacement.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    }
    replacement.as_file().set_permissions(metadata.permissions())?;
    replacement.as_file().sync_all()?;
    // Last of all, so that next to no time is left for a save to come in between.
    let present = fs::read(&target)?;
    if encoding_of(&present) != UTF_8 {
        return Err(io::Error::other("it is UTF-16, and podsight writes only UTF-8"));
    }
    if present != old.as_bytes() {
        return Err(io::Error::other("it has changed since it was read"));
    }
    replacement.persist(&target)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_was_saved_since_it_was_read_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("web.yaml");
        fs::write(&path, "saved since").unwrap();
        assert_eq!(replace(&path, "as read", "fixed").unwrap_err().to_string(), "it has changed since it was read");
        assert_eq!(fs::read_to_string(&path).unwrap(), "saved since");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn a_file_of_any_size_is_read_whole() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for size in [2, SMALL - 1, SMALL, SMALL + 1, 3 * SMALL] {
            let text = format!("{}é", "x".repeat(size - 2));
            fs::write(&file, &text).unwrap();
            assert!(matches!(Source::open(file.path()), Ok(Source::Text(read)) if read == text), "{size}");
        }
    }
}
