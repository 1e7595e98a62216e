//! The files of a chart, from a folder or an archive. Each is read and parsed when first needed, and then kept.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use super::archive::{self, Allowance, MAX_FILES};
use super::helmignore::Helmignore;
use super::values_schema::ValuesSchema;
use crate::model::File;
use crate::render::Reader;
use crate::template::Blob;
use crate::vfs::{self, Entry, FileSystem, Revision};
use crate::yaml::{MAX_FILE_BYTES, Stream};

pub const IGNORE_FILE: &str = ".helmignore";

/// How deep charts may lie inside each other.
pub const MAX_CHART_DEPTH: usize = 12;

/// By their paths from the chart's folder. An archive in `charts/` stands there as a folder too.
pub type Parts = BTreeMap<String, Arc<Part>>;

/// One file of a chart.
pub struct Part {
    pub path: Arc<Path>,
    content: Content,
    bytes: OnceLock<Option<Vec<u8>>>,
    file: OnceLock<Option<Arc<File>>>,
    unpacked: OnceLock<Result<Parts, String>>,
    schema: OnceLock<Result<Option<ValuesSchema>, String>>,
}

enum Content {
    Loaded(Arc<File>),
    Disk(Arc<dyn FileSystem>, Revision),
    /// In an archive, or behind a link that leads out of the chart.
    Given,
}

/// What was read for charts so far. All snapshots share it, since a part is kept only while its file is the same.
#[derive(Default)]
pub struct PartCache(DashMap<Arc<Path>, Arc<Part>, FxBuildHasher>);

/// What each chart's folder holds. It is dropped whenever a file appears or goes.
#[derive(Default)]
pub struct Listings(DashMap<Arc<Path>, Arc<Listing>, FxBuildHasher>);

#[derive(Default)]
struct Listing {
    /// Without a revision where the file must not be read.
    files: Vec<(String, Arc<Path>, Option<Revision>)>,
    ignore: Helmignore,
    visited: usize,
}

impl Blob for Part {
    fn bytes(&self) -> Option<&[u8]> {
        let read = || match &self.content {
            Content::Loaded(file) => file.stream.refusal().is_none().then(|| file.stream.text().into_bytes()),
            Content::Disk(fs, _) => {
                fs.read(&self.path, MAX_FILE_BYTES).ok().filter(|it| it.is_whole).map(|it| it.bytes)
            }
            Content::Given => None,
        };
        let bytes = self.bytes.get_or_init(read).as_deref()?;
        Some(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
    }
}

impl Part {
    fn new(path: Arc<Path>, content: Content) -> Self {
        let (bytes, file, unpacked, schema) = Default::default();
        Self { path, content, bytes, file, unpacked, schema }
    }

    fn read(&self, parse: fn(Arc<Path>, &str) -> Stream) -> Option<&Arc<File>> {
        if let Content::Loaded(file) = &self.content {
            return Some(file);
        }
        let read = || {
            let stream = parse(self.path.clone(), &vfs::text(self.bytes()?).ok()?);
            Some(Arc::new(crate::render::file(stream, Arc::default())))
        };
        self.file.get_or_init(read).as_ref()
    }

    pub fn yaml(&self) -> Option<&Arc<File>> {
        self.read(Stream::parse_serially)
    }

    /// For a template, of which only the text is needed.
    pub fn text(&self) -> Option<&Arc<File>> {
        self.read(Stream::unparsed)
    }

    pub fn schema(&self) -> &Result<Option<ValuesSchema>, String> {
        self.schema.get_or_init(|| self.bytes().map_or(Ok(None), ValuesSchema::compile))
    }

    /// The files of this archive. `Err` completes a sentence that starts with its name.
    pub fn unpacked(&self) -> &Result<Parts, String> {
        self.unpack(&mut Allowance::default(), 0)
    }

    fn unpack(&self, allowance: &mut Allowance, depth: usize) -> &Result<Parts, String> {
        self.unpacked.get_or_init(|| {
            if depth > MAX_CHART_DEPTH {
                return Err(format!("nests archives deeper than the limit of {MAX_CHART_DEPTH}"));
            }
            let packed = self
                .bytes()
                .ok_or_else(|| format!("cannot be read, or is past the limit of {} MiB", MAX_FILE_BYTES >> 20))?;
            let mut parts = Parts::new();
            for (name, bytes) in archive::unpack(packed, allowance)? {
                let part =
                    Part { bytes: Some(bytes).into(), ..Part::new(self.path.join(&name).into(), Content::Given) };
                if name.starts_with("charts/") && name.ends_with(".tgz") {
                    part.unpack(allowance, depth + 1).as_ref().map_err(String::clone)?;
                }
                parts.insert(name, Arc::new(part));
            }
            Ok(parts)
        })
    }
}

/// Differs whenever the content may. What lies in an archive changes only with the `Chart.yaml` beside it.
impl Hash for Part {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.content {
            Content::Loaded(file) => file.hash(state),
            Content::Disk(_, revision) => (self.path.as_os_str(), revision).hash(state),
            Content::Given => self.path.as_os_str().hash(state),
        }
    }
}

impl PartCache {
    pub fn forget(&self, path: &Path) {
        self.0.remove(path);
    }
}

/// The part at `path`, which is read only once for as long as it is the same. Without a revision it is not read at all.
pub fn part(reader: Reader, path: &Arc<Path>, revision: Option<Revision>) -> Arc<Part> {
    let content = match (reader.file(path), revision) {
        (Some(file), _) => Content::Loaded(file.clone()),
        (None, Some(revision)) => Content::Disk(reader.file_system_below(path).clone(), revision),
        (None, None) => Content::Given,
    };
    let is_same = |part: &Arc<Part>| match (&part.content, &content) {
        (Content::Loaded(old), Content::Loaded(new)) => Arc::ptr_eq(old, new),
        (Content::Disk(_, old), Content::Disk(_, new)) => old == new,
        _ => false,
    };
    let cache = &reader.pipeline.charts.parts.0;
    cache.get(path).map(|it| it.clone()).filter(is_same).unwrap_or_else(|| {
        let part = Arc::new(Part::new(path.clone(), content));
        cache.insert(path.clone(), part.clone());
        part
    })
}

impl Reader<'_> {
    /// A YAML file, whether or not it is loaded.
    pub fn yaml_file(self, path: &Path) -> Option<Arc<File>> {
        if let Some(file) = self.file(path) {
            return Some(file.clone());
        }
        let Entry::File(revision) = self.entry(path) else { return None };
        part(self, &path.into(), Some(revision)).yaml().cloned()
    }

    /// The YAML files in and below `folder` that `keep` accepts, in order, whether or not they are loaded.
    pub fn yaml_files_in(self, folder: &Path, keep: impl Fn(&Path) -> bool) -> Vec<Arc<File>> {
        let is_yaml = |path: &Path| path.extension().is_some_and(|it| it == "yaml" || it == "yml");
        let listing = self.everything_under(&folder.into());
        listing.files.iter().filter(|it| is_yaml(it) && keep(it)).filter_map(|it| self.yaml_file(it)).collect()
    }
}

/// The files of the chart in `folder`, with those that only an editor has. `Err` completes the sentence "The chart …".
pub fn in_folder(reader: Reader, folder: &Path) -> Result<Parts, String> {
    // A template can read any file of its chart, so the whole folder counts as read.
    let fs = reader.file_system_below(folder);
    let listings = reader.pipeline.layout.charts();
    let listing = listings.0.get(folder).map(|it| it.clone()).unwrap_or_else(|| {
        let listing = Arc::new(Listing::of(reader, &**fs, folder));
        listings.0.insert(folder.into(), listing.clone());
        listing
    });
    let reader = reader.unrecorded();
    if listing.visited > MAX_FILES {
        return Err(format!(
            "has more than the limit of {MAX_FILES} files. List those that do not belong to it in `.helmignore`"
        ));
    }
    let mut parts: Parts =
        listing.files.iter().map(|(name, path, revision)| (name.clone(), part(reader, path, *revision))).collect();
    for path in reader.pipeline.charts.known_in(folder) {
        let name = relative(folder, path);
        let is_in_ignored_folder = || name.match_indices('/').any(|(at, _)| listing.ignore.ignores(&name[..at], true));
        if !parts.contains_key(&name) && !listing.ignore.ignores(&name, false) && !is_in_ignored_folder() {
            parts.insert(name, part(reader, path, None));
        }
    }
    Ok(parts)
}

/// `path` from `folder` on, with `/`.
pub fn relative(folder: &Path, path: &Path) -> String {
    path.strip_prefix(folder).unwrap_or(path).to_string_lossy().replace('\\', "/")
}

impl Listing {
    fn of(reader: Reader, fs: &dyn FileSystem, folder: &Path) -> Self {
        let rules = reader.read(&folder.join(IGNORE_FILE)).unwrap_or_default();
        let mut listing = Self { ignore: Helmignore::parse(&String::from_utf8_lossy(&rules)), ..Self::default() };
        let home = fs.real_path(folder).unwrap_or_else(|| folder.to_owned());
        let mut pending = vec![(Arc::<Path>::from(folder), String::new())];
        while listing.visited <= MAX_FILES
            && let Some((parent, prefix)) = pending.pop()
        {
            for child in fs.children(&parent) {
                let own = child.path.file_name().unwrap_or_default().to_string_lossy();
                let name = format!("{prefix}{own}");
                if own == ".git" || listing.ignore.ignores(&name, child.entry == Entry::Folder) {
                    continue;
                }
                listing.visited += 1;
                let target = child.is_link.then(|| fs.real_path(&child.path)).flatten();
                // A link is followed out of the chart only to another chart of the workspace.
                let may_follow = target.is_none_or(|target| {
                    let is_cycle = fs.real_path(&parent).is_some_and(|it| it.starts_with(&target));
                    !is_cycle && (target.starts_with(&home) || reader.is_chart(&target))
                });
                match child.entry {
                    Entry::Folder if may_follow => pending.push((child.path, name + "/")),
                    Entry::File(revision) => listing.files.push((name, child.path, may_follow.then_some(revision))),
                    _ => {}
                }
            }
        }
        listing
    }
}
