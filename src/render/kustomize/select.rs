//! The `target` of a patch, and the selectors of a replacement.

use regex::Regex;

use super::Refusal;
use super::evaluate::Evaluation;
use super::history::Identity;
use super::resource::Resource;
use super::resources::Resources;
use crate::yaml::{Draft, Kind};

/// Whether a name is a regular expression with more than dots in it.
pub fn is_pattern(text: &str) -> bool {
    text.contains(|it| "\\+*?()|[]{}^$".contains(it))
}

/// Whether Kustomize surely refuses a regular expression. Go and Rust differ over braces and escapes.
pub fn is_malformed(pattern: &str) -> bool {
    !pattern.contains(['{', '\\']) && is_pattern(pattern.trim_start_matches('^')) && Regex::new(pattern).is_err()
}

enum Pattern {
    Any,
    Exact(String),
    /// Each dot stands for any one character. Names and groups are full of dots, and this is far cheaper to make.
    Dotted(String),
    Regex(Regex),
}

impl Pattern {
    fn read(value: &Draft, purpose: Purpose) -> Option<Self> {
        let text = value.text();
        Some(match value.kind() {
            Kind::Unknown => Self::Exact(text.to_owned()),
            _ if text.is_empty() || !value.is_set() => Self::Any,
            _ if purpose == Purpose::WrittenId => Self::Exact(text.to_owned()),
            _ if is_pattern(text) => Self::Regex(Regex::new(&format!("^(?:{text})$")).ok()?),
            _ if text.contains('.') => Self::Dotted(text.to_owned()),
            _ => Self::Exact(text.to_owned()),
        })
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exact(exact) => exact == text,
            Self::Dotted(dotted) => {
                dotted.len() == text.len() && dotted.bytes().zip(text.bytes()).all(|(a, b)| a == b || a == b'.')
            }
            Self::Regex(regex) => regex.is_match(text),
        }
    }
}

/// One clause of a selector such as `app=web,tier notin (db,cache),!legacy`.
struct Clause {
    key: String,
    /// Empty where any value will do.
    values: Vec<String>,
    is_negated: bool,
}

impl Clause {
    fn all_in(selector: &str) -> Option<Vec<Self>> {
        let mut depth = 0;
        let ends_clause = |it: char| {
            depth += i32::from(it == '(') - i32::from(it == ')');
            it == ',' && depth == 0
        };
        selector.split(ends_clause).map(str::trim).filter(|it| !it.is_empty()).map(Self::read).collect()
    }

    fn read(text: &str) -> Option<Self> {
        let (key, values, is_negated) = if let Some((head, list)) = text.split_once('(') {
            let (key, operator) = head.trim().split_once(' ')?;
            (key, list.strip_suffix(')')?.split(',').collect(), operator.trim() == "notin")
        } else if let Some((key, value)) = text.split_once('=') {
            (key.trim_end_matches('!'), vec![value.trim_start_matches('=')], key.ends_with('!'))
        } else {
            (text.trim_start_matches('!'), Vec::new(), text.starts_with('!'))
        };
        let values = values.into_iter().map(|it| it.trim().to_owned()).collect();
        (!key.contains(['<', '>', '$'])).then(|| Self { key: key.trim().to_owned(), values, is_negated })
    }

    fn matches(&self, map: &Draft) -> bool {
        let value = map.get(&self.key);
        (value.is_set() && (self.values.is_empty() || self.values.iter().any(|it| it == value.text())))
            != self.is_negated
    }
}

/// What objects are selected for, which decides how their names are compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// By patterns, against the first and the present name.
    Patch,
    /// By patterns, against every name that the object has had.
    Replacement,
    /// The source of a replacement: by exact text, against every name.
    WrittenId,
}

pub struct Target {
    purpose: Purpose,
    group: Pattern,
    version: Pattern,
    kind: Pattern,
    name: Pattern,
    namespace: Pattern,
    labels: Vec<Clause>,
    annotations: Vec<Clause>,
}

impl Evaluation<'_> {
    /// `None` for a selector that cannot be made out. Reports one that Kustomize refuses.
    pub fn target(&mut self, target: &Draft, purpose: Purpose, resources: &Resources) -> Option<Target> {
        let mut pattern = |key| {
            let value = target.get(key);
            let pattern = Pattern::read(&value, purpose);
            if pattern.is_none() && is_malformed(&format!("^(?:{})$", value.text())) {
                self.refuse(&value, Refusal::BadPattern);
            }
            pattern
        };
        let mut found = Target {
            purpose,
            group: pattern("group")?,
            version: pattern("version")?,
            kind: pattern("kind")?,
            name: pattern("name")?,
            namespace: pattern("namespace")?,
            labels: Vec::new(),
            annotations: Vec::new(),
        };
        let selectors = ["labelSelector", "annotationSelector"].map(|key| target.get(key));
        let [labels, annotations] =
            selectors.each_ref().map(|it| Clause::all_in(if it.is_set() { it.text() } else { "" }));
        for (selector, clauses) in selectors.iter().zip([&labels, &annotations]) {
            let is_malformed = clauses.iter().flatten().any(|it| it.key.contains([':', ' ']));
            // Kustomize reads a selector only when it has an object to try it on.
            if is_malformed && selector.kind() == Kind::Str && !found.select(resources).is_empty() {
                self.refuse(selector, Refusal::BadSelector);
                return None;
            }
        }
        (found.labels, found.annotations) = (labels?, annotations?);
        (target.kind() == Kind::Map).then_some(found)
    }
}

impl Target {
    pub fn select(&self, resources: &Resources) -> Vec<usize> {
        let mut found = match &self.name {
            Pattern::Exact(name) => resources.named(name).collect(),
            _ => resources.positions(),
        };
        found.retain(|at| self.has_identity_of(&resources.all[*at]) && self.has_labels_of(&resources.all[*at]));
        found
    }

    /// As an entry of `reject`, where the identity and the labels each suffice.
    pub fn rejects(&self, resource: &Resource) -> bool {
        let patterns = [&self.group, &self.version, &self.kind, &self.name, &self.namespace];
        let has_clauses = !self.labels.is_empty() || !self.annotations.is_empty();
        (patterns.iter().any(|it| !matches!(it, Pattern::Any)) && self.has_identity_of(resource))
            || (has_clauses && self.has_labels_of(resource))
    }

    fn has_identity_of(&self, resource: &Resource) -> bool {
        let ((group, version), kind, history) = (resource.group_and_version(), resource.kind(), &*resource.history);
        if !self.group.matches(group) || !self.version.matches(version) {
            return false;
        }
        if self.purpose == Purpose::Patch {
            let ends = [history.original(), &history.now];
            return self.kind.matches(kind)
                && ends.iter().any(|it| self.name.matches(&it.name))
                && ends.iter().any(|it| self.namespace.matches(&it.namespace));
        }
        history.all().any(|it: &Identity| {
            self.kind.matches(it.kind(kind)) && self.name.matches(&it.name) && self.namespace.matches(&it.namespace)
        })
    }

    fn has_labels_of(&self, resource: &Resource) -> bool {
        let holds = |clauses: &[Clause], key| clauses.iter().all(|it| it.matches(&resource.metadata().get(key)));
        holds(&self.labels, "labels") && holds(&self.annotations, "annotations")
    }
}
