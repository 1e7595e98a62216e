//! Reading a `podsight.toml`.

use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};

use crate::model::overrides::{Overrides, Vocabulary};
use crate::vfs::{self, FileSystem};

/// Far more than any settings take.
const MAX_BYTES: usize = 16 << 20;

pub const FILE_NAME: &str = "podsight.toml";

/// The keys that say what is deployed, and where. The others say how it is judged.
const DEPLOYMENT_KEYS: [&str; 9] = [
    "charts",
    "environments",
    "scopes",
    "repository-urls",
    "argo-cd-clusters",
    "kustomize-load-restrictor",
    "kubernetes-version",
    "helm-version",
    "feature-gates",
];

pub struct SettingsFile {
    pub path: PathBuf,
    pub overrides: Overrides,
    pub problems: Vec<Problem>,
    pub text: Text,
}

pub struct Problem {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

/// The text of a settings file, or why it cannot be read.
pub type Text = Result<String, String>;

impl SettingsFile {
    /// `None` if `folder` has no settings file.
    pub fn text_in(fs: &dyn FileSystem, folder: &Path) -> Option<Text> {
        let path = folder.join(FILE_NAME);
        fs.entry(&path).is_file().then(|| match fs.read(&path, MAX_BYTES) {
            Ok(contents) if contents.is_whole => {
                vfs::text(&contents.bytes).map(Into::into).map_err(|it| it.to_string())
            }
            Ok(_) => Err(format!("larger than {} MiB", MAX_BYTES >> 20)),
            Err(error) => Err(error.to_string()),
        })
    }

    pub fn new(path: PathBuf, text: Text, rule_ids: &[&str]) -> SettingsFile {
        let (overrides, problems) = match &text {
            Ok(text) => parse(text, rule_ids),
            Err(reason) => (Overrides::default(), vec![Problem { line: 1, message: reason.clone() }]),
        };
        let overrides = overrides.anchored(path.parent().unwrap_or(&path));
        SettingsFile { path, overrides, problems, text }
    }

    /// Whether `exclude` covers `file`, or `None` if this file does not set it.
    pub fn excludes(&self, file: &Path) -> Option<bool> {
        Some(self.overrides.exclude.as_ref()?.covers(self.path.parent()?, file))
    }
}

/// The settings of `now`, but with those of `then` for what is deployed. Either file may be missing.
pub fn with_earlier_deployment(now: Option<Text>, then: Option<Text>) -> Option<Text> {
    let table = |text: &Option<Text>| match text {
        Some(text) => text.as_ref().ok()?.parse::<toml::Table>().ok(),
        None => Some(toml::Table::new()),
    };
    let (Some(mut merged), Some(mut earlier)) = (table(&now), table(&then)) else { return now };
    if now == then {
        return now;
    }
    merged.retain(|key, _| !DEPLOYMENT_KEYS.contains(&key));
    earlier.retain(|key, _| DEPLOYMENT_KEYS.contains(&key));
    merged.extend(earlier);
    Some(Ok(merged.to_string()))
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
