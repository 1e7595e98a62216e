//! Which files are helmfiles, and reading the files that those name.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use globset::GlobBuilder;

use crate::model::{File, Gap, Problem};
use crate::phrase;
use crate::render::Reader;
use crate::render::deploy::rules::MISSING_PATH;
use crate::render::helm::{YamlTemplate, has_values_name};
use crate::render::kustomize::joined;
use crate::template::helmfile::{Found, HELMFILE};
use crate::template::is_bare_action;
use crate::vfs::{self, Entry};
use crate::yaml::{Draft, Kind, Tree};

/// What was learnt in reading files for a helmfile or a release.
#[derive(Default)]
pub struct Notes {
    pub files: Vec<Arc<File>>,
    pub problems: Vec<Problem>,
    pub gaps: Vec<Gap>,
}

/// Reads the files that one helmfile names.
#[derive(Clone, Copy)]
pub struct Folder<'a> {
    pub reader: Reader<'a>,
    /// What its paths start from.
    pub path: &'a Path,
    /// No template reads a file outside this.
    pub repository: &'a Path,
}

/// Whether helmfile finds a file of this name by itself.
pub fn has_helmfile_name(path: &Path) -> bool {
    let name = path.file_name().and_then(|it| it.to_str()).unwrap_or_default();
    let name = name.strip_suffix(".gotmpl").unwrap_or(name);
    let is_named = name.starts_with("helmfile") || path.parent().is_some_and(|it| it.ends_with("helmfile.d"));
    is_named && (name.ends_with(".yaml") || name.ends_with(".yml"))
}

/// Whether it is a helmfile by its name, or by keys that only a helmfile has together.
pub fn is_helmfile(path: &Path, text: &str) -> bool {
    let has = |key: &str| text.match_indices(key).any(|(at, _)| at == 0 || text[..at].ends_with(['\n', '\u{feff}']));
    if has_helmfile_name(path) {
        return ["releases:", "helmfiles:", "bases:"].into_iter().any(has);
    }
    has("releases:")
        && ["helmDefaults:", "repositories:", "environments:"].into_iter().any(has)
        && text.contains("chart:")
        && !has_values_name(path)
        && !has("kind:")
}

pub fn has_template_name(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "gotmpl")
}

/// Before version 1, helmfile ran every helmfile as a template, and many still count on that.
pub fn is_template(file: &File) -> bool {
    let has_actions = |tree: &Tree| {
        tree.is_templated() || tree.source().contains("{{`") || tree.root().descendants().any(is_bare_action)
    };
    has_template_name(file.path()) || file.stream.documents().iter().any(|it| has_actions(&it.tree))
}

impl Folder<'_> {
    /// The files that an entry names, in order. It may be a pattern. `None` if it is not known or lies elsewhere.
    pub fn files(self, entry: &Draft, notes: &mut Notes) -> Option<Vec<Arc<File>>> {
        if entry.kind() != Kind::Str || entry.text().contains("::") || entry.text().contains("://") {
            notes.gaps.push(Gap::not_followed(entry.origin(), "This file is remote or not known, so it is not read."));
            return None;
        }
        let path = joined(self.path, entry.text());
        if !path.starts_with(self.repository) {
            notes
                .gaps
                .push(Gap::not_followed(entry.origin(), "This file is outside the repository, so it is not read."));
            return None;
        }
        let mut paths = vec![Arc::from(&*path)];
        if entry.text().contains(['*', '?', '[']) {
            let is_plain = |folder: &&Path| {
                !folder.strip_prefix(self.repository).unwrap_or(folder).to_string_lossy().contains(['*', '?', '['])
            };
            let start: Arc<Path> = path.ancestors().find(is_plain)?.into();
            let pattern =
                GlobBuilder::new(&vfs::relative(&start, &path)).literal_separator(true).build().ok()?.compile_matcher();
            paths.clone_from(&self.reader.everything_under(&start).files);
            paths.retain(|it| pattern.is_match(vfs::relative(&start, it)));
        }
        let files: Vec<Arc<File>> = paths.iter().filter_map(|it| self.reader.yaml_file(it)).collect();
        notes.files.extend(files.iter().cloned());
        Some(files)
    }

    /// The documents of a file, as they are written or as it prints them with `data`.
    pub fn documents(self, file: &Arc<File>, data: impl FnOnce() -> Arc<Tree>, notes: &mut Notes) -> Vec<Draft> {
        if !has_template_name(file.path()) {
            return written(file, 0..usize::MAX);
        }
        let beside = Folder {
            path: file.path().parent().unwrap_or(self.path),
            reader: self.reader,
            repository: self.repository,
        };
        beside.render(file, 0..file.stream.len() as usize, &data(), notes)
    }

    pub fn render(self, file: &Arc<File>, part: Range<usize>, data: &Arc<Tree>, notes: &mut Notes) -> Vec<Draft> {
        let mut helpers = Vec::new();
        if ["include", "template "].iter().any(|it| file.stream.text().contains(it)) {
            let is_helper = |path: &&Arc<Path>| {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                path.parent() == Some(self.path) && name.starts_with('_') && name.ends_with(".tpl")
            };
            let listing = self.reader.everything_under(&self.path.into());
            helpers.extend(listing.files.iter().filter(is_helper).filter_map(|it| self.reader.yaml_file(it)));
            notes.files.extend(helpers.iter().cloned());
        }
        let template =
            YamlTemplate { file, part, helpers: &helpers, dialect: &HELMFILE, look_at: &|name| self.look_at(name) };
        template.render(data, &mut notes.problems)
    }

    pub fn look_at(self, name: &str) -> Found {
        let path = joined(self.path, name);
        match self.reader.entry(&path) {
            _ if !path.starts_with(self.repository) => Found::Unknown,
            Entry::Missing => Found::Nothing,
            Entry::Folder => Found::Folder,
            _ => {
                let text = self.reader.read(&path).and_then(|it| Some(vfs::text(&it).ok()?.into_owned()));
                text.map_or(Found::Unknown, Found::File)
            }
        }
    }
}

/// The documents that start within `part`.
pub fn written(file: &File, part: Range<usize>) -> Vec<Draft> {
    let documents = file.stream.documents().iter().filter(|it| part.contains(&(it.offset as usize)));
    documents.map(|it| Draft::of(&it.tree, it.tree.root())).filter(Draft::is_set).collect()
}

pub fn missing(entry: &Draft) -> Problem {
    Problem::at(
        &MISSING_PATH,
        entry.origin(),
        format!("There is no file {}, so helmfile stops.", phrase::whole(entry.text())),
    )
}
