//! From YAML to values, and from one type of value to another as Sprig converts them.

use super::fault::{Budget, Limit};
use super::{Data, Entry, ListKind, MapKind, Origin, Source, Value};
use crate::yaml::{Kind, Node, Style, UNKNOWN, has_placeholder};

impl Value {
    /// What Helm reads a node as. It is in the tree of this `number`.
    pub fn of_node(number: u32, node: Node) -> Self {
        Self::decode(node, &|node, value| value.with(Origin::of(Source::Node(number, node.id()))))
    }

    /// `trace` gives each key and each value its origin.
    pub(super) fn decode(node: Node, trace: &impl Fn(Node, Self) -> Self) -> Self {
        let value = match node.kind() {
            Kind::Absent | Kind::Null => Self::default(),
            Kind::Bool => Self::bool(node.bool() == Some(true)),
            Kind::Int | Kind::Float => Data::Float(node.float().unwrap_or_default()).into(),
            Kind::Unknown if node.text().starts_with("ENC[") => Data::Unknown { is_set: true }.into(),
            Kind::Unknown if !has_placeholder(node.text()) || is_bare_action(node) => Self::unknown(),
            Kind::Str | Kind::Unknown => Self::string(node.text()),
            Kind::Seq => Self::list(ListKind::Any, node.items().map(|item| Self::decode(item, trace))),
            Kind::Map => {
                let entry = |(name, value): (&str, Node)| {
                    let key = match value.key().kind() {
                        Kind::Bool | Kind::Int | Kind::Float => value.key().to_json().to_string().into(),
                        _ => name.into(),
                    };
                    let key_origin = trace(value.key(), Self::string(name)).main_origin();
                    Entry { key, key_origin, value: Self::decode(value, trace) }
                };
                let rest = (node.is_open() && !has_key_for_tpl(node)).then(|| Entry::new(UNKNOWN, Self::unknown()));
                Self::map(MapKind::Any, node.entries().map(entry).chain(rest))
            }
        };
        trace(node, value)
    }

    /// `whole` gives a whole number its type. Every part has the same `origin`.
    pub fn of_json(json: &serde_json::Value, whole: fn(i64) -> Data, origin: Origin) -> Self {
        use serde_json::Value as Json;
        let inner = |json| Self::of_json(json, whole, origin);
        let value = match json {
            Json::Null => Self::default(),
            Json::Bool(value) => Self::bool(*value),
            Json::Number(it) => it.as_i64().map_or_else(|| Data::Float(it.as_f64().unwrap_or_default()), whole).into(),
            Json::String(text) => Self::string(text),
            Json::Array(items) => Self::list(ListKind::Any, items.iter().map(inner)),
            Json::Object(entries) => Self::record(MapKind::Any, entries.iter().map(|(key, it)| (&**key, inner(it)))),
        };
        value.with(origin)
    }

    /// Has every key that its maps lack read as unknown, for values of which a part is out of view.
    pub fn open(&self) {
        if let Some(map) = self.as_map() {
            map.entries().iter().for_each(|entry| entry.value.open());
            map.set(UNKNOWN, Self::unknown());
        }
    }

    /// A copy that shares no map with it.
    pub fn deep_copy(&self) -> Self {
        self.copied(&mut Budget(usize::MAX), 0).unwrap_or_else(|_| Self::unknown())
    }

    pub(super) fn copied(&self, budget: &mut Budget, depth: usize) -> Result<Self, Limit> {
        budget.descend(depth)?;
        let copy = match &self.data {
            Data::List(list) if list.items.iter().any(Self::is_collection) => {
                let items = list.items.iter().map(|item| item.copied(budget, depth + 1));
                Self::list(list.kind, items.collect::<Result<Vec<_>, _>>()?)
            }
            Data::Map(map) if map.structure().is_none() => {
                let mut entries = map.entries().clone();
                for entry in &mut entries {
                    entry.value = entry.value.copied(budget, depth + 1)?;
                }
                Self::map(map.kind, entries)
            }
            _ => return Ok(self.clone()),
        };
        Ok(copy.with(self.origin))
    }

    /// 0 for what is no number.
    pub(super) fn to_int(&self) -> i64 {
        match &self.data {
            Data::Int(number) | Data::Int64(number) => *number,
            Data::Float(number) => *number as i64,
            Data::Bool(value) => i64::from(*value),
            Data::Str(text, _) => {
                let whole =
                    text.split_once('.').filter(|(_, zeros)| !zeros.is_empty() && zeros.bytes().all(|it| it == b'0'));
                parse_int(whole.map_or(text, |(whole, _)| whole)).unwrap_or(0)
            }
            _ => 0,
        }
    }

    pub(super) fn to_float(&self) -> f64 {
        match &self.data {
            Data::Float(number) => *number,
            Data::Str(text, _) => text.parse().unwrap_or(0.0),
            _ => self.to_int() as f64,
        }
    }

    /// Whether both have the same types and contents, all the way down.
    pub(super) fn deep_equal(&self, other: &Self, budget: &mut Budget, depth: usize) -> Result<bool, Limit> {
        budget.descend(depth)?;
        let pairs: Vec<(Self, Self)> = match (&self.data, &other.data) {
            _ if self.type_name() != other.type_name() => return Ok(false),
            (Data::List(a), Data::List(b)) if a.items.len() == b.items.len() => {
                a.items.iter().cloned().zip(b.items.iter().cloned()).collect()
            }
            (Data::Map(a), Data::Map(b))
                if a.entries().iter().map(|it| &it.key).eq(b.entries().iter().map(|it| &it.key)) =>
            {
                a.entries().iter().zip(b.entries().iter()).map(|(a, b)| (a.value.clone(), b.value.clone())).collect()
            }
            (Data::List(_) | Data::Map(_), _) => return Ok(false),
            (Data::Bytes(a), Data::Bytes(b)) => return Ok(a.bytes() == b.bytes()),
            (Data::Str(..) | Data::Binary(_), _) => return Ok(self.bytes() == other.bytes()),
            (Data::Float(a), Data::Float(b)) => return Ok(a == b),
            _ => return Ok(self.to_int() == other.to_int()),
        };
        for (a, b) in pairs {
            if !a.deep_equal(&b, budget, depth + 1)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// A whole number as Go writes it, in any base.
pub fn parse_int(text: &str) -> Option<i64> {
    crate::yaml::parse_int(text)?.try_into().ok()
}

/// Whether a map is open because a key has an action in it, as `a.{{ .Release.Name }}` does. To Helm that is plain text.
fn has_key_for_tpl(map: Node) -> bool {
    map.tree().errors().is_empty()
        && map.entries().any(|(key, value)| key.contains("{{") && !is_bare_action(value.key()))
}

/// Whether it starts with `{{` outside quotes, which only another tool can make YAML of.
pub fn is_bare_action(node: Node) -> bool {
    node.is_unknown() && node.style() == Style::Plain && node.text().starts_with("{{")
}
