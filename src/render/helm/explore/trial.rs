//! Changes to one of a chart's sets of values, and the flags of Helm that make them.

use serde_json::{Value as Json, json};
use smol_str::SmolStr;

use crate::render::helm::release::{Release, Values};
use crate::render::helm::set::{self, Typing};

#[derive(Clone, Default, PartialEq)]
pub struct Trial {
    /// Which of the chart's own plans it starts from.
    pub(in crate::render::helm) plan: usize,
    changes: Vec<Change>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Change {
    /// A list is always given as a whole, so the path has only keys.
    Value {
        path: Vec<SmolStr>,
        value: Json,
        basis: Basis,
    },
    /// The cluster serves this too.
    ApiVersion(String),
    Upgrade,
}

/// Why a value is tried.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Basis {
    /// It is the other boolean, or one that the schema lists or a template compares the value with.
    Offered,
    /// It only has the shape that the default, a comment or the templates suggest. No finding may rest on its content.
    MadeUp,
    /// A default is taken away, which the chart may not be meant for.
    Emptied,
}

impl Trial {
    pub(super) fn of_plan(plan: usize) -> Self {
        Self { plan, changes: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.changes.len()
    }

    pub(super) fn with(&self, change: Change) -> Self {
        let mut trial = self.clone();
        if let Change::Value { path, .. } = &change {
            // Helm cannot set a key below a value that is no map.
            let is_replaced = |(own, value, _): (&[SmolStr], &Json, _)| {
                own.starts_with(path) || (path.starts_with(own) && !value.is_object())
            };
            trial.changes.retain(|it| !it.as_value().is_some_and(is_replaced));
        }
        trial.changes.retain(|it| *it != change);
        trial.changes.push(change);
        trial
    }

    /// This trial with one change less, or with one entry less in a value that was made up, in each way that there is.
    pub fn smaller(&self) -> Vec<Self> {
        let (mut all, mut pruned) = (Vec::new(), Vec::new());
        for (at, change) in self.changes.iter().enumerate().rev() {
            all.push_mut(self.clone()).changes.remove(at);
            let Some((path, value, basis @ Basis::MadeUp)) = change.as_value() else { continue };
            for value in with_one_entry_less(value) {
                pruned.push_mut(self.clone()).changes[at] = Change::Value { path: path.to_vec(), value, basis };
            }
        }
        all.extend(pruned);
        all
    }

    fn values(&self) -> impl Iterator<Item = (&[SmolStr], &Json, Basis)> {
        self.changes.iter().filter_map(Change::as_value)
    }

    /// Whether it sets the value at `path`, one that holds it, or one inside it, on this basis.
    pub(super) fn touches(&self, path: &[SmolStr], basis: Basis) -> bool {
        self.values().any(|(own, _, own_basis)| own_basis == basis && (path.starts_with(own) || own.starts_with(path)))
    }

    pub(super) fn sets(&self, path: &[SmolStr]) -> bool {
        self.values().any(|(own, ..)| own == path)
    }

    /// Whether it gives a boolean to a key of this name.
    pub fn flips(&self, key: &str) -> bool {
        self.values().any(|(path, value, _)| value.is_boolean() && path.last().is_some_and(|it| it == key))
    }

    pub fn has_emptied_value(&self) -> bool {
        self.values().any(|(.., basis)| basis == Basis::Emptied)
    }

    pub fn has_made_up_value(&self) -> bool {
        self.values().any(|(.., basis)| basis == Basis::MadeUp)
    }

    /// Whether a scalar with this text is a part of a value that was made up.
    pub fn has_made_up(&self, text: &str) -> bool {
        let mut assignments = Vec::new();
        for (_, value, _) in self.values().filter(|(.., basis)| *basis == Basis::MadeUp) {
            flatten(String::new(), value, &mut assignments);
        }
        assignments.iter().any(|it| it.text == text)
    }

    /// This trial with numbers for the strings that were made up, since a port or a count often has `""` as its default.
    pub fn with_numbers(&self) -> Self {
        let mut trial = self.clone();
        for change in &mut trial.changes {
            if let Change::Value { value, basis: Basis::MadeUp, .. } = change {
                put_numbers(value);
            }
        }
        trial
    }

    /// The names of the made-up maps that have this key, in lower case.
    pub fn made_up_maps_with(&self, key: &str) -> Vec<String> {
        let maps = self.values().filter(|(_, value, basis)| *basis == Basis::MadeUp && value.get(key).is_some());
        maps.filter_map(|(path, ..)| path.last()).map(|name| name.to_lowercase()).collect()
    }

    /// This trial with another shape for one part of the values that were made up, in each way that there is.
    pub fn with_other_shapes(&self) -> Vec<Self> {
        let mut all = Vec::new();
        for (at, change) in self.changes.iter().enumerate() {
            let Some((path, value, basis @ Basis::MadeUp)) = change.as_value() else { continue };
            for value in with_one_part_reshaped(value) {
                all.push_mut(self.clone()).changes[at] = Change::Value { path: path.to_vec(), value, basis };
            }
        }
        all
    }

    /// The texts for `--set` and for `--set-string`, where there are any.
    fn assignments(&self) -> Vec<(Typing, String)> {
        let mut all = Vec::new();
        for (path, value, _) in self.values() {
            flatten(Vec::from_iter(path.iter().map(|key| escaped(key, ".=["))).join("."), value, &mut all);
        }
        let joined = |typing: Typing| {
            let own =
                all.iter().filter(|it| it.typing == typing).map(|it| format!("{}={}", it.path, escaped(&it.text, "{")));
            (typing, Vec::from_iter(own).join(","))
        };
        [Typing::Guessed, Typing::Strings].map(joined).into_iter().filter(|(_, text)| !text.is_empty()).collect()
    }

    /// As they are typed into a shell.
    pub fn flags(&self) -> String {
        let mut flags = Vec::new();
        for (typing, text) in self.assignments() {
            let is_plain = text.chars().all(|it| it.is_ascii_alphanumeric() || "_-./=,:".contains(it));
            let word = if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) };
            flags.push(format!("{} {word}", if typing == Typing::Strings { "--set-string" } else { "--set" }));
        }
        for change in &self.changes {
            match change {
                Change::ApiVersion(name) => flags.push(format!("--api-versions {name}")),
                Change::Upgrade => flags.push("--is-upgrade".to_owned()),
                Change::Value { .. } => {}
            }
        }
        flags.join(" ")
    }

    pub(in crate::render::helm) fn applied_to(&self, release: &Release) -> Release {
        let mut release = release.clone();
        release.values.extend(self.assignments().into_iter().map(|(typing, text)| Values::Set(text, typing, None)));
        for change in &self.changes {
            match change {
                Change::ApiVersion(name) => release.api_versions.push(name.clone()),
                Change::Upgrade => release.revision = 2,
                Change::Value { .. } => {}
            }
        }
        release
    }
}

impl Change {
    fn as_value(&self) -> Option<(&[SmolStr], &Json, Basis)> {
        if let Self::Value { path, value, basis } = self { Some((path, value, *basis)) } else { None }
    }
}

/// No map or list is left empty.
fn with_one_entry_less(value: &Json) -> Vec<Json> {
    let mut all = Vec::new();
    for (key, inner) in value.as_object().into_iter().flatten() {
        if let Some(mut entries) = value.as_object().filter(|it| it.len() > 1).cloned() {
            entries.remove(key);
            all.push(entries.into());
        }
        with_one_entry_less(inner).into_iter().for_each(|smaller| all.push_mut(value.clone())[key] = smaller);
    }
    match value.as_array().map(Vec::as_slice) {
        Some([only]) => all.extend(with_one_entry_less(only).into_iter().map(|smaller| json!([smaller]))),
        Some([earlier @ .., _]) => all.push(earlier.into()),
        _ => {}
    }
    all
}

fn with_one_part_reshaped(value: &Json) -> Vec<Json> {
    let mut all = vec![json!("a"), json!(["a"]), json!({"a": "a"}), json!([{"a": "a"}])];
    // A string may be meant to hold YAML, which the template prints as it is.
    if value.is_string() {
        all.extend([json!("a: a"), json!("- a: a")]);
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        with_one_part_reshaped(inner).into_iter().for_each(|other| all.push_mut(value.clone())[key] = other);
    }
    for (at, item) in value.as_array().into_iter().flatten().enumerate() {
        with_one_part_reshaped(item).into_iter().for_each(|other| all.push_mut(value.clone())[at] = other);
    }
    all
}

fn put_numbers(value: &mut Json) {
    /// It is valid as a port and as a node's port.
    const NUMBER: i64 = 30_000;
    match value {
        Json::String(_) => *value = NUMBER.into(),
        Json::Array(items) => items.iter_mut().for_each(put_numbers),
        Json::Object(entries) => entries.values_mut().for_each(put_numbers),
        _ => {}
    }
}

struct Assignment {
    path: String,
    text: String,
    typing: Typing,
}

/// `--set` has no way to write an empty list or map, so null stands for those.
fn flatten(path: String, value: &Json, into: &mut Vec<Assignment>) {
    match value {
        Json::Object(entries) if !entries.is_empty() => {
            entries.iter().for_each(|(key, inner)| flatten(format!("{path}.{}", escaped(key, ".=[")), inner, into));
        }
        Json::Array(items) if !items.is_empty() => {
            items.iter().enumerate().for_each(|(at, item)| flatten(format!("{path}[{at}]"), item, into));
        }
        Json::String(text) => {
            let typing = if set::typed(text, Typing::Guessed).is_str() { Typing::Guessed } else { Typing::Strings };
            into.push(Assignment { path, text: text.clone(), typing });
        }
        Json::Bool(_) | Json::Number(_) => {
            into.push(Assignment { path, text: value.to_string(), typing: Typing::Guessed })
        }
        _ => into.push(Assignment { path, text: "null".to_owned(), typing: Typing::Guessed }),
    }
}

/// Puts a backslash before each comma and backslash, and before each of the other `signs`.
fn escaped(text: &str, signs: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        escaped.extend((character == ',' || character == '\\' || signs.contains(character)).then_some('\\'));
        escaped.push(character);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::helm::{values, values_schema};
    use crate::template::Origin;

    #[test]
    fn the_flags_give_the_values() {
        let value = json!([{"a.b/c": "x,y", "on": true, "port": 80, "text": "80", "it's": ["{z}", "\\"]}]);
        let trial = Trial::default().with(Change::Value {
            path: vec!["k=1".into()],
            value: value.clone(),
            basis: Basis::MadeUp,
        });
        let given = values::empty();
        for (typing, text) in trial.assignments() {
            set::apply(&given, &text, typing, |_| Origin::default()).unwrap();
        }
        assert_eq!(values_schema::to_json(&given), json!({"k=1": value}));
        assert!(trial.flags().ends_with(r"--set-string 'k\=1[0].text=80'"));
    }
}
