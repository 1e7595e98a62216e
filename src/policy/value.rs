//! The values that policies read and write: JSON in which a part may be unknown, and each part knows where it is written.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value as Json;
use smol_str::SmolStr;

use super::verdict::{Doubt, Truth, all};
use crate::schema::CelValue;
use crate::yaml::{DocId, Kind, Node, NodeId, Stream, Tree};

/// The node that a value was read from. A default has none, and neither has what an expression computes.
pub type Origin = Option<(DocId, NodeId)>;
pub type Entries = BTreeMap<SmolStr, Value>;

/// Cloning takes constant time.
#[derive(Clone, Default)]
pub struct Value {
    pub data: Data,
    pub origin: Origin,
}

#[derive(Clone, Default)]
pub enum Data {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(SmolStr),
    List(Arc<Vec<Value>>),
    Map(Arc<Entries>),
    Unknown(Doubt),
    /// CEL's `optional`.
    Optional(Option<Arc<Value>>),
    /// Another of CEL's own types, such as a quantity or a timestamp.
    Opaque(Arc<CelValue>),
}

pub static NULL: Value = Value { data: Data::Null, origin: None };

pub fn origin_of(node: Node) -> Origin {
    node.is_written().then(|| (node.tree().id(), node.id()))
}

/// The node of `tree` that an origin names, if it names one there.
pub fn node_in(tree: &Tree, origin: Origin) -> Option<Node<'_>> {
    let (document, node) = origin?;
    (document == tree.id()).then(|| tree.node(node))
}

impl Value {
    /// `is_filled_in` tells a text that some tool fills in from one that only looks so, as Kyverno's `{{ }}` does.
    pub fn read(node: Node, is_filled_in: &dyn Fn(&str) -> bool) -> Self {
        let data = match node.kind() {
            _ if node.is_open() => Data::Unknown(Doubt::Placeholder),
            Kind::Unknown if node.text().is_empty() || is_filled_in(node.text()) => Data::Unknown(Doubt::Placeholder),
            Kind::Unknown | Kind::Str => Data::Str(node.text().into()),
            Kind::Seq => Data::List(Arc::new(node.items().map(|it| Self::read(it, is_filled_in)).collect())),
            Kind::Map => {
                let entries = node.entries().map(|(key, value)| (key.into(), Self::read(value, is_filled_in)));
                Data::Map(Arc::new(entries.collect()))
            }
            _ => Self::from(&node.to_json()).data,
        };
        Self { data, origin: origin_of(node) }
    }

    /// The first document of a YAML text. `None` if it has a syntax error.
    pub fn parse_yaml(text: &str, is_filled_in: &dyn Fn(&str) -> bool) -> Option<Self> {
        let stream = Stream::parse_serially(std::path::Path::new("").into(), text);
        let tree = &stream.documents().first()?.tree;
        tree.errors().is_empty().then(|| Self::read(tree.root(), is_filled_in))
    }

    pub fn parse_json(text: &str) -> Option<Self> {
        Some(Self::from(&serde_json::from_str::<Json>(text).ok()?))
    }

    pub fn unknown(doubt: Doubt) -> Self {
        Data::Unknown(doubt).into()
    }

    pub fn map<K: Into<SmolStr>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        Data::Map(Arc::new(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())).into()
    }

    pub fn empty_map() -> Self {
        Data::Map(Arc::default()).into()
    }

    pub fn written_at(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    pub fn entry(&self, key: &str) -> Option<&Self> {
        match &self.data {
            Data::Map(entries) => entries.get(key),
            Data::Unknown(_) => Some(self),
            _ => None,
        }
    }

    /// Null where there is no such key. All that lies in an unknown value is unknown.
    pub fn get(&self, key: &str) -> &Self {
        self.entry(key).unwrap_or(&NULL)
    }

    /// Follows keys separated by dots.
    pub fn at(&self, dotted: &str) -> &Self {
        dotted.split('.').fold(self, Self::get)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub fn is_set(&self) -> bool {
        !self.is_null()
    }

    pub fn is_map(&self) -> bool {
        matches!(self.data, Data::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.data, Data::List(_))
    }

    /// Whether it is null, or a string or a collection with nothing in it.
    pub fn is_empty(&self) -> bool {
        match &self.data {
            Data::Null => true,
            Data::Str(text) => text.is_empty(),
            Data::List(items) => items.is_empty(),
            Data::Map(entries) => entries.is_empty(),
            _ => false,
        }
    }

    pub fn str(&self) -> Option<&str> {
        if let Data::Str(text) = &self.data { Some(text) } else { None }
    }

    /// Empty for all but a string.
    pub fn text(&self) -> &str {
        self.str().unwrap_or_default()
    }

    pub fn bool(&self) -> Option<bool> {
        if let Data::Bool(value) = self.data { Some(value) } else { None }
    }

    pub fn number(&self) -> Option<f64> {
        match self.data {
            Data::Int(number) => Some(number as f64),
            Data::Float(number) => Some(number),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Self] {
        if let Data::List(items) = &self.data { items } else { &[] }
    }

    /// The items of a list of strings.
    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.items().iter().map(Self::text)
    }

    /// In the order of their keys.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (&str, &Self)> + Clone {
        static NONE: Entries = Entries::new();
        let entries = if let Data::Map(entries) = &self.data { entries } else { &NONE };
        entries.iter().map(|(key, value)| (key.as_str(), value))
    }

    /// The items of a list, or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.items().iter().chain(self.entries().map(|(_, value)| value))
    }

    pub fn entries_mut(&mut self) -> Option<&mut Entries> {
        if let Data::Map(entries) = &mut self.data { Some(Arc::make_mut(entries)) } else { None }
    }

    pub fn items_mut(&mut self) -> Option<&mut Vec<Self>> {
        if let Data::List(items) = &mut self.data { Some(Arc::make_mut(items)) } else { None }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        self.entry(key)?;
        self.entries_mut()?.get_mut(key)
    }

    /// Does nothing unless this is a map.
    pub fn set(&mut self, key: &str, value: impl Into<Self>) {
        if let Some(entries) = self.entries_mut() {
            entries.insert(key.into(), value.into());
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Self> {
        self.entry(key)?;
        self.entries_mut()?.remove(key)
    }

    /// Sets the value at a path of keys, and makes the maps on the way that are missing.
    pub fn set_at(&mut self, path: &[&str], value: Self) {
        let Some((key, rest)) = path.split_first() else { return *self = value };
        if self.is_null() {
            self.data = Data::Map(Arc::default());
        }
        if let Some(entries) = self.entries_mut() {
            entries.entry((*key).into()).or_default().set_at(rest, value);
        }
    }

    /// Sets each entry of the map `top`, and merges those that are maps on both sides.
    pub fn lay_over(&mut self, top: &Self) {
        for (key, value) in top.entries() {
            match self.get_mut(key) {
                Some(old) if old.is_map() && value.is_map() => old.lay_over(value),
                _ => self.set_at(&[key], value.clone()),
            }
        }
    }

    pub fn doubt(&self) -> Option<Doubt> {
        if let Data::Unknown(doubt) = self.data { Some(doubt) } else { None }
    }

    /// This value, unless it is unknown. Its parts may still be.
    pub fn known(&self) -> Result<&Self, Doubt> {
        self.doubt().map_or(Ok(self), Err)
    }

    /// This value, unless any part of it is unknown.
    pub fn certain(&self) -> Result<&Self, Doubt> {
        for child in self.known()?.children() {
            child.certain()?;
        }
        Ok(self)
    }

    /// Whether a map has this key. A placeholder is there for sure, but a field that the cluster fills in need not be.
    pub fn has(&self, key: &str) -> Truth {
        match self.known()?.entry(key).map(Self::doubt) {
            Some(Some(doubt)) if !doubt.is_only_of_value() => Err(doubt),
            found => Ok(found.is_some()),
        }
    }

    /// How many items or entries it has, unless one of them may not be there.
    pub fn count(&self) -> Result<usize, Doubt> {
        let doubt = self.known()?.children().filter_map(Self::doubt).find(|it| !it.is_only_of_value());
        doubt.map_or_else(|| Ok(self.children().count()), Err)
    }

    pub fn equals(&self, other: &Self) -> Truth {
        match (&self.known()?.data, &other.known()?.data) {
            (Data::List(left), Data::List(right)) if left.len() == right.len() => {
                all(left.iter().zip(right.iter()).map(|(left, right)| left.equals(right)))
            }
            (Data::Map(left), Data::Map(right)) => all(left
                .keys()
                .chain(right.keys())
                .map(|key| Ok(self.has(key)? == other.has(key)? && self.get(key).equals(other.get(key))?))),
            (Data::Optional(Some(left)), Data::Optional(Some(right))) => left.equals(right),
            _ => Ok(self == other),
        }
    }

    /// Calls `visit` for each string in it, and for each key.
    pub fn each_text<'a>(&'a self, visit: &mut dyn FnMut(&'a str, &'a Self)) {
        if let Some(text) = self.str() {
            visit(text, self);
        }
        for (key, value) in self.entries() {
            visit(key, value);
        }
        for child in self.children() {
            child.each_text(visit);
        }
    }

    /// A copy in which each string, and each key, has been through `change`.
    pub fn with_texts(&self, change: &dyn Fn(&str) -> String) -> Self {
        let changed = match &self.data {
            Data::Str(text) => change(text).into(),
            Data::List(items) => items.iter().map(|it| it.with_texts(change)).collect(),
            Data::Map(_) => Self::map(self.entries().map(|(key, value)| (change(key), value.with_texts(change)))),
            _ => self.clone(),
        };
        changed.written_at(self.origin)
    }

    /// An unknown value becomes a placeholder, so ask [`Self::certain`] first where that would mislead.
    pub fn to_json(&self) -> Json {
        match &self.data {
            Data::Null | Data::Optional(None) | Data::Opaque(_) => Json::Null,
            Data::Bool(value) => (*value).into(),
            Data::Int(number) => (*number).into(),
            Data::Float(number) if number.fract() == 0.0 && number.abs() < 1e18 => (*number as i64).into(),
            Data::Float(number) => (*number).into(),
            Data::Str(text) => text.as_str().into(),
            Data::List(items) => items.iter().map(Self::to_json).collect(),
            Data::Map(_) => self.entries().map(|(key, value)| (key, value.to_json())).collect(),
            Data::Unknown(_) => "${UNKNOWN}".into(),
            Data::Optional(Some(value)) => value.to_json(),
        }
    }
}

/// Whether two values read the same, wherever they are written. All unknown values read the same.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (&self.data, &other.data) {
            (Data::Null, Data::Null) | (Data::Unknown(_), Data::Unknown(_)) => true,
            (Data::Bool(left), Data::Bool(right)) => left == right,
            (Data::Int(left), Data::Int(right)) => left == right,
            (Data::Str(left), Data::Str(right)) => left == right,
            (Data::List(left), Data::List(right)) => Arc::ptr_eq(left, right) || left == right,
            (Data::Map(left), Data::Map(right)) => Arc::ptr_eq(left, right) || left == right,
            (Data::Optional(left), Data::Optional(right)) => left == right,
            (Data::Opaque(left), Data::Opaque(right)) => left == right,
            _ => self.number().is_some() && self.number() == other.number(),
        }
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self { data, origin: None }
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Data::Bool(value).into()
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Data::Int(number).into()
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Data::Int(count as i64).into()
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Data::Float(number).into()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Data::Str(text.into()).into()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Data::Str(text.into()).into()
    }
}

impl From<Vec<Value>> for Value {
    fn from(items: Vec<Value>) -> Self {
        Data::List(Arc::new(items)).into()
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::default(),
            Json::Bool(value) => (*value).into(),
            Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or(0.0).into(), Self::from),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => items.iter().map(Self::from).collect(),
            Json::Object(entries) => Self::map(entries.iter().map(|(key, value)| (key.as_str(), value.into()))),
        }
    }
}
