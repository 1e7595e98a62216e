//! The `target` of a patch, and the selectors of a replacement.

use regex::Regex;

use super::resource::Resource;
use super::resources::Resources;
use crate::yaml::{Draft, Kind};

enum Pattern {
    Any,
    Exact(String),
    Regex(Regex),
}

impl Pattern {
    fn read(value: &Draft) -> Option<Self> {
        let text = value.text();
        Some(match value.kind() {
            Kind::Unknown => Self::Exact(text.to_owned()),
            _ if text.is_empty() || !value.is_set() => Self::Any,
            // A dot matches itself, and in a name or a group it is not meant to match more.
            _ if !text.contains(|it| "\\+*?()|[]{}^$".contains(it)) => Self::Exact(text.to_owned()),
            _ => Self::Regex(Regex::new(&format!("^(?:{text})$")).ok()?),
        })
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exact(exact) => exact == text,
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

pub struct Target {
    group: Pattern,
    version: Pattern,
    kind: Pattern,
    name: Pattern,
    namespace: Pattern,
    labels: Vec<Clause>,
    annotations: Vec<Clause>,
}

impl Target {
    /// `None` for one that cannot be made out.
    pub fn read(target: &Draft) -> Option<Self> {
        let pattern = |key| Pattern::read(&target.get(key));
        (target.kind() == Kind::Map).then_some(Self {
            group: pattern("group")?,
            version: pattern("version")?,
            kind: pattern("kind")?,
            name: pattern("name")?,
            namespace: pattern("namespace")?,
            labels: Clause::all_in(target.text_of("labelSelector"))?,
            annotations: Clause::all_in(target.text_of("annotationSelector"))?,
        })
    }

    pub fn select(&self, resources: &Resources) -> Vec<usize> {
        let mut found = match &self.name {
            Pattern::Exact(name) => resources.named(name).collect(),
            _ => resources.positions(),
        };
        found.retain(|at| self.matches(&resources.all[*at]));
        found
    }

    pub fn matches(&self, resource: &Resource) -> bool {
        let (group, version) = resource.group_and_version();
        let holds = |clauses: &[Clause], key| clauses.iter().all(|it| it.matches(&resource.metadata().get(key)));
        self.kind.matches(resource.kind())
            && self.group.matches(group)
            && self.version.matches(version)
            && resource.identities.iter().any(|it| self.name.matches(&it.name))
            && resource.identities.iter().any(|it| self.namespace.matches(&it.namespace))
            && holds(&self.labels, "labels")
            && holds(&self.annotations, "annotations")
    }
}
