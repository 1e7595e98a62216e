//! Settings that come from the editor: the keys of `podsight.toml`, and switches for what only an editor shows.

use serde_json::{Map, Value};

use super::base::Choice;
use crate::diagnostics;
use crate::model::overrides::{self, Overrides, Vocabulary};

pub const SECTION: &str = "podsight";

const DIFF_BASE: &str = "diffBase";
const WORKSPACE_DIAGNOSTICS: &str = "workspaceDiagnostics";

/// `path`, `server` and `trace` are for an editor's plug-in, which shares the section.
const EDITOR_KEYS: [&str; 7] = [DIFF_BASE, "hints", "lenses", WORKSPACE_DIAGNOSTICS, "path", "server", "trace"];

#[derive(Default, Clone)]
pub struct EditorSettings {
    pub overrides: Overrides,
    pub hints: Option<bool>,
    pub lenses: Option<bool>,
    pub workspace_diagnostics: Option<bool>,
    pub diff_base: Option<Choice>,
    pub problems: Vec<String>,
}

impl EditorSettings {
    /// Reads our section, given alone or under its name.
    pub fn parse(value: &Value) -> EditorSettings {
        let mut parsed = EditorSettings::default();
        let section = value.get(SECTION).unwrap_or(value);
        if let Some(table) = section.as_object() {
            let rule_ids: Vec<_> = diagnostics::rules().map(|rule| rule.id).collect();
            let (overrides, mistakes) =
                Overrides::parse(table, Vocabulary { rule_ids: &rule_ids, other_keys: &EDITOR_KEYS });
            parsed.overrides = overrides;
            parsed.problems.extend(mistakes.into_iter().map(|mistake| mistake.message));
            parsed.hints = switch(table, "hints", &mut parsed.problems);
            parsed.lenses = switch(table, "lenses", &mut parsed.problems);
            parsed.workspace_diagnostics = switch(table, WORKSPACE_DIAGNOSTICS, &mut parsed.problems);
            parsed.diff_base = match table.get(DIFF_BASE).filter(|value| !overrides::is_unset(value)) {
                None => None,
                Some(off) if *off == "off" || *off == false => Some(Choice::Off),
                Some(Value::String(revision)) => Some(Choice::Revision(revision.clone())),
                Some(_) => {
                    parsed.problems.push(format!("`{DIFF_BASE}`: expected a git revision, or \"off\""));
                    None
                }
            };
        } else if !overrides::is_unset(section) {
            parsed.problems.push(format!("`{SECTION}`: expected an object"));
        }
        parsed
    }

    /// Whether a `didChangeConfiguration` carries our settings, rather than nothing or another server's.
    pub fn are_in(value: &Value) -> bool {
        let is_ours = |key: &str| {
            [SECTION, DIFF_BASE, "hints", "lenses", WORKSPACE_DIAGNOSTICS].contains(&key)
                || overrides::KEYS.contains(&overrides::canonical_key(key))
        };
        value.as_object().is_some_and(|table| table.keys().any(|key| is_ours(key)))
    }

    pub fn over(&self, weaker: &EditorSettings) -> EditorSettings {
        EditorSettings {
            overrides: self.overrides.over(&weaker.overrides),
            hints: self.hints.or(weaker.hints),
            lenses: self.lenses.or(weaker.lenses),
            workspace_diagnostics: self.workspace_diagnostics.or(weaker.workspace_diagnostics),
            diff_base: self.diff_base.as_ref().or(weaker.diff_base.as_ref()).cloned(),
            problems: [&weaker.problems[..], &self.problems[..]].concat(),
        }
    }
}

fn switch(table: &Map<String, Value>, key: &str, problems: &mut Vec<String>) -> Option<bool> {
    let value = table.get(key).filter(|value| !overrides::is_unset(value))?;
    if !value.is_boolean() {
        problems.push(format!("`{key}`: expected true or false"));
    }
    value.as_bool()
}
