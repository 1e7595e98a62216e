//! `podsight.toml`: finding the one nearest to a file, and reading it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use toml::de::{DeTable, DeValue};

use super::settings::{Overrides, Vocabulary};

pub const FILE_NAME: &str = "podsight.toml";

pub struct SettingsFile {
    pub path: PathBuf,
    pub overrides: Overrides,
    pub problems: Vec<Problem>,
    contents: Contents,
}

pub struct Problem {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

/// The text of a settings file, or why it cannot be read.
type Contents = Result<String, String>;

impl SettingsFile {
    fn new(path: PathBuf, contents: Contents, rule_ids: &[&str]) -> SettingsFile {
        let (overrides, problems) = match &contents {
            Ok(text) => parse(text, rule_ids),
            Err(reason) => (Overrides::default(), vec![Problem { line: 1, message: reason.clone() }]),
        };
        let overrides = overrides.anchored(path.parent().unwrap_or(&path));
        SettingsFile { path, overrides, problems, contents }
    }

    /// Whether `exclude` covers `file`, or `None` if this file does not set it.
    pub fn excludes(&self, file: &Path) -> Option<bool> {
        Some(self.overrides.exclude.as_ref()?.covers(self.path.parent()?, file))
    }
}

/// Looks settings files up, and asks the disk about each folder only once.
pub struct SettingsFiles {
    rule_ids: Vec<&'static str>,
    by_folder: FxHashMap<PathBuf, Option<Arc<SettingsFile>>>,
    /// The last folder that was asked about, and its answer. Files come folder by folder.
    last: Option<(PathBuf, Option<Arc<SettingsFile>>)>,
}

impl SettingsFiles {
    pub fn new(rule_ids: Vec<&'static str>) -> SettingsFiles {
        SettingsFiles { rule_ids, by_folder: FxHashMap::default(), last: None }
    }

    /// The settings file in `folder`, or else in its nearest ancestor that has one.
    pub fn nearest(&mut self, folder: &Path) -> Option<Arc<SettingsFile>> {
        if let Some((_, nearest)) = self.last.as_ref().filter(|(last, _)| last.as_os_str() == folder.as_os_str()) {
            return nearest.clone();
        }
        let nearest = folder.ancestors().find_map(|folder| {
            if let Some(known) = self.by_folder.get(folder) {
                return known.clone();
            }
            let found = read(folder).map(|it| Arc::new(SettingsFile::new(folder.join(FILE_NAME), it, &self.rule_ids)));
            self.by_folder.insert(folder.to_owned(), found.clone());
            found
        });
        self.last = Some((folder.to_owned(), nearest.clone()));
        nearest
    }

    /// Forgets all that it has read if a settings file has since appeared, changed or gone, and says whether it did.
    pub fn forget_if_stale(&mut self) -> bool {
        let stale =
            self.by_folder.iter().any(|(folder, known)| read(folder).as_ref() != known.as_ref().map(|it| &it.contents));
        if stale {
            self.by_folder.clear();
            self.last = None;
        }
        stale
    }
}

fn read(folder: &Path) -> Option<Contents> {
    let path = folder.join(FILE_NAME);
    if !path.is_file() {
        return None;
    }
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        other => Some(other.map_err(|error| error.to_string())),
    }
}

fn parse(text: &str, rule_ids: &[&str]) -> (Overrides, Vec<Problem>) {
    let problem = |offset: usize, message: String| Problem {
        line: 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count(),
        message,
    };
    let table = match toml::from_str(text) {
        Ok(table) => table,
        Err(error) => {
            let offset = error.span().map_or(0, |span| span.start);
            return (Overrides::default(), vec![problem(offset, error.message().to_owned())]);
        }
    };
    let (overrides, mistakes) = Overrides::parse(&table, Vocabulary { rule_ids, other_keys: &[] });
    let spanned = DeTable::parse_recoverable(text).0;
    let mut problems: Vec<_> = mistakes
        .into_iter()
        .map(|it| problem(key_offset(spanned.get_ref(), &it.keys).unwrap_or(0), it.message))
        .collect();
    problems.sort_by_key(|problem| problem.line);
    (overrides, problems)
}

fn key_offset(table: &DeTable, keys: &[String]) -> Option<usize> {
    let (first, rest) = keys.split_first()?;
    let (key, value) = table.iter().find(|(key, _)| key.get_ref() == first)?;
    match value.get_ref() {
        DeValue::Table(inner) if !rest.is_empty() => key_offset(inner, rest),
        _ => Some(key.span().start),
    }
}
