//! The snapshot files of helm-unittest: for each test, what its snapshot assertions saw, numbered from 1.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::wording::data;
use crate::model::{TestOutcome, TestResult};
use crate::template::{Data, MapKind, Origin, Value, natural_order, to_pretty_yaml};
use crate::vfs::{self, Entry};
use crate::workspace::Workspace;
use crate::yaml::Tree;

#[derive(Clone, Copy, PartialEq)]
pub enum SnapshotMode {
    /// Only a snapshot that is not there yet is taken.
    Compare,
    /// All are taken anew, and those of tests that are gone are dropped.
    Update,
}

type Texts = BTreeMap<String, BTreeMap<u32, String>>;

/// A snapshot file is there, and cannot be read.
pub struct Unreadable;

/// One snapshot file.
pub struct Snapshots {
    pub path: PathBuf,
    mode: SnapshotMode,
    /// `None` if the file is there and cannot be read.
    stored: Option<Texts>,
    taken: Texts,
    /// The tests that may not have got to all of their snapshots. They keep what they have.
    unfinished: BTreeSet<String>,
}

/// The snapshots of one test, while it runs.
pub struct TestSnapshots<'a> {
    file: &'a Snapshots,
    name: &'a str,
    /// What each is to be from now on. `None` for one that cannot be taken.
    pub taken: Vec<Option<String>>,
}

impl Snapshots {
    pub(super) fn path_of(suite: &Path, id: &str) -> PathBuf {
        let name = suite.file_name().unwrap_or_default().to_string_lossy();
        // An id with a slash must not lead out of the folder.
        let suffix = if id.is_empty() { String::new() } else { format!("_{}", id.replace(['/', '\\'], "_")) };
        suite.with_file_name("__snapshot__").join(format!("{name}{suffix}.snap"))
    }

    pub(super) fn read(workspace: &Workspace, path: PathBuf, mode: SnapshotMode) -> Self {
        let stored = match workspace.entry(&path) {
            Entry::Missing => Some(Texts::new()),
            _ => workspace.read(&path).and_then(|bytes| parse(&vfs::text(&bytes).ok()?)),
        };
        Self { path, mode, stored, taken: Texts::new(), unfinished: BTreeSet::new() }
    }

    pub(super) fn of_test<'a>(&'a self, name: &'a str) -> TestSnapshots<'a> {
        TestSnapshots { file: self, name, taken: Vec::new() }
    }

    pub(super) fn record(&mut self, result: &TestResult, taken: Vec<Option<String>>) {
        if !matches!(result.outcome, TestOutcome::Passed) {
            self.unfinished.insert(result.name.clone());
        }
        for (number, text) in (1..).zip(taken) {
            if let Some(text) = text {
                self.taken.entry(result.name.clone()).or_default().insert(number, text);
            }
        }
    }

    /// Has every stored snapshot stay, because some of the tests could not be read.
    pub(super) fn keep_all(&mut self) {
        self.unfinished.extend(self.stored.iter().flat_map(|it| it.keys().cloned()));
    }

    /// How many snapshots of this test are not in the file yet.
    pub fn count_new_of(&self, name: &str) -> usize {
        let stored = self.stored.as_ref().and_then(|it| it.get(name));
        let numbers = self.taken.get(name).into_iter().flat_map(BTreeMap::keys);
        numbers.filter(|number| stored.is_none_or(|it| !it.contains_key(number))).count()
    }

    /// The text that the file is to have, and the number of snapshots that are new, changed or dropped in it.
    pub fn rewritten(&self) -> Option<(String, usize)> {
        let stored = self.stored.clone().unwrap_or_default();
        let mut all = stored.clone();
        all.retain(|name, _| self.mode == SnapshotMode::Compare || self.unfinished.contains(name));
        for (name, texts) in &self.taken {
            all.entry(name.clone()).or_default().extend(texts.clone());
        }
        let places: BTreeSet<_> =
            all.iter().chain(&stored).flat_map(|(name, it)| it.keys().map(move |at| (name, at))).collect();
        let differs = |(name, at): &(&String, &u32)| {
            all.get(*name).and_then(|it| it.get(at)) != stored.get(*name).and_then(|it| it.get(at))
        };
        let changed = places.into_iter().filter(differs).count();
        (changed > 0).then(|| (print(&all), changed))
    }
}

impl<'a> TestSnapshots<'a> {
    fn next_stored(&self) -> Option<&'a String> {
        self.file.stored.as_ref()?.get(self.name)?.get(&(self.taken.len() as u32 + 1))
    }

    /// Leaves the next snapshot as it is. Gives its value, if it has one that still counts.
    pub fn pass_over(&mut self) -> Option<Json> {
        let stored = self.next_stored();
        self.taken.push(stored.cloned());
        if self.file.mode == SnapshotMode::Update { None } else { stored.map(|it| value_of(it)) }
    }

    /// Takes the next snapshot. Gives the stored value if that is another, and `Err` if the file cannot be read.
    pub fn compare(&mut self, value: &Json) -> Result<Option<Json>, Unreadable> {
        let is_updating = self.file.mode == SnapshotMode::Update;
        if self.file.stored.is_none() && !is_updating {
            return Err(Unreadable);
        }
        let (text, stored) = (text_of(value), self.next_stored());
        let Some(stored) = stored else {
            self.taken.push(Some(text));
            return Ok(None);
        };
        // The values are compared, and not their spelling, which has changed between releases of helm-unittest.
        let old = value_of(stored);
        let is_same = *stored == text || old == trimmed(value);
        self.taken.push(Some(if is_updating && !is_same { text } else { stored.clone() }));
        Ok((!is_same && !is_updating).then_some(old))
    }
}

fn value_of(stored: &str) -> Json {
    Tree::first_in(stored).map(|tree| trimmed(&data(tree.root()))).unwrap_or_default()
}

/// A value as it stands in a snapshot.
pub fn text_of(value: &Json) -> String {
    to_pretty_yaml(&Value::of_json(&trimmed(value), Data::Int64, Origin::default())) + "\n"
}

/// In a snapshot, no string starts with an empty line.
pub fn trimmed(value: &Json) -> Json {
    match value {
        Json::String(text) => text.trim_start_matches('\n').into(),
        Json::Array(items) => items.iter().map(trimmed).collect(),
        Json::Object(entries) => entries.iter().map(|(key, it)| (key.clone(), trimmed(it))).collect(),
        other => other.clone(),
    }
}

fn parse(text: &str) -> Option<Texts> {
    let tree = Tree::first_in(text.trim_start_matches('\u{feff}')).filter(|it| it.errors().is_empty())?;
    if tree.root().is_set() && !tree.root().is_map() {
        return None;
    }
    let mut all = Texts::new();
    for (name, texts) in tree.root().entries() {
        for (number, text) in texts.is_map().then(|| texts.entries())? {
            all.entry(name.to_owned()).or_default().insert(number.parse().ok()?, text.text().to_owned());
        }
    }
    Some(all)
}

/// Laid out as helm-unittest does it, so that the two do not rewrite each other's files.
fn print(all: &Texts) -> String {
    let mut tests: Vec<_> = all.iter().collect();
    tests.sort_by_cached_key(|(name, _)| natural_order(name));
    let mut out = String::new();
    for (name, texts) in tests {
        // A long name is written as `? name`, and then its first snapshot follows on the line of the colon.
        let head = to_pretty_yaml(&Value::record(MapKind::Any, [(name.as_str(), Value::default())]));
        out += head.trim_end_matches(" null");
        let mut lead = if head.starts_with("? ") { " " } else { "\n  " };
        for (number, text) in texts {
            out += &format!("{lead}{number}: ");
            for (at, line) in to_pretty_yaml(&Value::string(text)).split('\n').enumerate() {
                out += if at == 0 {
                    ""
                } else if line.is_empty() {
                    "\n"
                } else {
                    "\n  "
                };
                out += line;
            }
            lead = "\n  ";
        }
        out.push('\n');
    }
    if out.is_empty() { "{}\n".to_owned() } else { out }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_printed_is_read_back() {
        let texts =
            ["a: 1\n", "|\n  x\n\n  y\n", "  indented\n", "a \nb\n", "|+\n  x\n\n", "{{ a }}\n---\n", "a\n\tb\n"];
        let names =
            ["plain".to_owned(), "a: b #c".to_owned(), "long ".repeat(40) + "name", "12".to_owned(), "on".to_owned()];
        let all = Texts::from_iter(names.map(|name| (name, (1..).zip(texts.map(str::to_owned)).collect())));
        assert_eq!(parse(&print(&all)), Some(all));
        assert_eq!(parse(&print(&Texts::new())), Some(Texts::new()));
    }
}
