//! The values of a template, with the types that Go gives them.

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use smol_str::SmolStr;

use super::{Doubt, Form, Mark, Origin, Shape};
use crate::text::Span;
use crate::yaml::UNKNOWN;

#[derive(Clone, Default)]
pub struct Value {
    pub data: Data,
    /// For a string that has marks, this tells only the greatest doubt among them.
    pub origin: Origin,
}

#[derive(Clone, Default)]
pub enum Data {
    /// What a map or a list has for a null or a missing key. A field of it is the nil pointer.
    #[default]
    Null,
    /// What a null becomes once it is the result of a pipeline. A field of it is nothing again.
    Nothing,
    Bool(bool),
    /// Go's `int`, as constants and `len` are.
    Int(i64),
    /// What arithmetic and `--set` give. A parameter of type `int` refuses it.
    Int64(i64),
    /// Every number of a values file.
    Float(f64),
    /// With marks where its parts have different origins.
    Str(SmolStr, Option<Rc<Vec<Mark>>>),
    /// A `[]byte`.
    Bytes(Arc<dyn Blob>),
    /// A string that is not UTF-8.
    Binary(Rc<[u8]>),
    List(Rc<List>),
    Map(Rc<Map>),
    /// Any value. `is_set` says that it is at least known not to be empty.
    Unknown {
        is_set: bool,
    },
}

/// Bytes that are fetched when they are first needed.
pub trait Blob {
    /// `None` if they are not known.
    fn bytes(&self) -> Option<&[u8]>;
}

impl Blob for Vec<u8> {
    fn bytes(&self) -> Option<&[u8]> {
        Some(self)
    }
}

pub struct List {
    pub kind: ListKind,
    pub items: Vec<Value>,
}

#[derive(Clone, Copy)]
pub enum ListKind {
    Any,
    Strings,
    Ints,
    /// Go's nil slice, which is encoded as null.
    Nil,
    /// A type with methods.
    Named(&'static Shape),
}

/// Is shared, so that `set` is seen by all who hold it.
pub struct Map {
    pub kind: MapKind,
    /// Maps are numbered as they are made, which tells a template's own from those that it shares with the others.
    pub(super) serial: u64,
    /// In the order of their keys.
    entries: RefCell<Vec<Entry>>,
}

#[derive(Clone, Copy)]
pub enum MapKind {
    Any,
    /// A missing key is the empty string.
    Strings,
    /// A type with methods. If it has fields, it is a struct.
    Named(&'static Shape),
}

#[derive(Clone)]
pub struct Entry {
    pub key: SmolStr,
    pub key_origin: Origin,
    pub value: Value,
}

impl Entry {
    pub fn new(key: &str, value: Value) -> Self {
        Self { key: key.into(), key_origin: Origin::default(), value }
    }

    /// Unknown for the entry that stands for those of a map that are not in view.
    pub fn key_value(&self) -> Value {
        let data = if self.key == UNKNOWN { Data::Unknown { is_set: true } } else { Data::Str(self.key.clone(), None) };
        Value { data, origin: self.key_origin }
    }
}

impl Map {
    pub fn next_serial() -> u64 {
        thread_local!(static NEXT: Cell<u64> = const { Cell::new(0) });
        NEXT.replace(NEXT.get() + 1)
    }

    pub fn entries(&self) -> Ref<'_, Vec<Entry>> {
        self.entries.borrow()
    }

    fn search(&self, key: &str) -> Result<usize, usize> {
        self.entries().binary_search_by(|entry| entry.key.as_str().cmp(key))
    }

    pub fn has(&self, key: &str) -> bool {
        self.search(key).is_ok()
    }

    pub fn get(&self, key: &str) -> Option<Value> {
        self.search(key).ok().map(|at| self.entries()[at].value.clone().stored())
    }

    pub fn insert(&self, entry: Entry) {
        match self.search(&entry.key) {
            Ok(at) => self.entries.borrow_mut()[at] = entry,
            Err(at) => self.entries.borrow_mut().insert(at, entry),
        }
    }

    pub fn set(&self, key: &str, value: Value) {
        self.insert(Entry::new(key, value));
    }

    /// Gives a key another value, and leaves it its origin.
    pub fn replace(&self, key: &str, value: Value) {
        match self.search(key) {
            Ok(at) => self.entries.borrow_mut()[at].value = value,
            Err(_) => self.set(key, value),
        }
    }

    pub fn remove(&self, key: &str) {
        if let Ok(at) = self.search(key) {
            self.entries.borrow_mut().remove(at);
        }
    }

    pub fn clear(&self) {
        self.entries.take();
    }

    pub fn len(&self) -> usize {
        self.entries().len()
    }

    pub fn shape(&self) -> Option<&'static Shape> {
        if let MapKind::Named(shape) = self.kind { Some(shape) } else { None }
    }

    /// Its type, if that is a struct.
    pub fn structure(&self) -> Option<&'static Shape> {
        self.shape().filter(|shape| !shape.fields.is_empty())
    }
}

/// A loop can nest values deeper than a recursive drop could follow.
fn release(mut values: Vec<Value>) {
    while let Some(value) = values.pop() {
        match value.data {
            Data::List(list) => {
                values.extend(Rc::into_inner(list).into_iter().flat_map(|mut it| std::mem::take(&mut it.items)))
            }
            Data::Map(map) => {
                values.extend(Rc::into_inner(map).into_iter().flat_map(|it| it.entries.take()).map(|it| it.value))
            }
            _ => {}
        }
    }
}

impl Drop for List {
    fn drop(&mut self) {
        release(std::mem::take(&mut self.items));
    }
}

impl Drop for Map {
    fn drop(&mut self) {
        release(self.entries.take().into_iter().map(|entry| entry.value).filter(Value::is_collection).collect());
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self { data, origin: Origin::default() }
    }
}

impl Value {
    pub fn new(data: Data) -> Self {
        data.into()
    }

    pub fn unknown() -> Self {
        Data::Unknown { is_set: false }.into()
    }

    pub fn bool(value: bool) -> Self {
        Data::Bool(value).into()
    }

    pub fn string(text: &str) -> Self {
        Data::Str(text.into(), None).into()
    }

    /// A string of any bytes.
    pub fn of_bytes(bytes: &[u8]) -> Self {
        std::str::from_utf8(bytes).map_or_else(|_| Data::Binary(bytes.into()).into(), Self::string)
    }

    pub fn list(kind: ListKind, items: impl IntoIterator<Item = Self>) -> Self {
        Data::List(Rc::new(List { kind, items: items.into_iter().map(Self::stored).collect() })).into()
    }

    /// Of entries with the same key, the last counts.
    pub fn map(kind: MapKind, entries: impl IntoIterator<Item = Entry>) -> Self {
        let mut entries: Vec<Entry> = entries.into_iter().collect();
        if !entries.is_sorted_by(|a, b| a.key < b.key) {
            entries.reverse();
            entries.sort_by(|a, b| a.key.cmp(&b.key));
            entries.dedup_by(|a, b| a.key == b.key);
        }
        Data::Map(Rc::new(Map { kind, serial: Map::next_serial(), entries: RefCell::new(entries) })).into()
    }

    pub fn record<'a>(kind: MapKind, fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::map(kind, fields.into_iter().map(|(key, value)| Entry::new(key, value)))
    }

    pub fn with(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    /// Marks it as standing in for what differs from run to run.
    pub(super) fn random(self) -> Self {
        self.with(Origin { doubt: Doubt::Random, ..Origin::default() })
    }

    fn stored(self) -> Self {
        if matches!(self.data, Data::Nothing) { Self { data: Data::Null, ..self } } else { self }
    }

    /// Empty for what is no string.
    pub fn str(&self) -> &str {
        if let Data::Str(text, _) = &self.data { text } else { "" }
    }

    /// Of a string, whether or not that is UTF-8.
    pub(super) fn bytes(&self) -> &[u8] {
        if let Data::Binary(bytes) = &self.data { bytes } else { self.str().as_bytes() }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Data::Int(number) | Data::Int64(number) = self.data { Some(number) } else { None }
    }

    /// A struct does not count.
    pub fn as_map(&self) -> Option<&Rc<Map>> {
        if let Data::Map(map) = &self.data { Some(map).filter(|map| map.structure().is_none()) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Self]> {
        if let Data::List(list) = &self.data { Some(&list.items) } else { None }
    }

    /// An entry of a map or a field of a struct.
    pub fn get(&self, key: &str) -> Option<Self> {
        if let Data::Map(map) = &self.data { map.get(key) } else { None }
    }

    pub fn is_nil(&self) -> bool {
        matches!(self.data, Data::Null | Data::Nothing)
    }

    pub fn is_str(&self) -> bool {
        matches!(self.data, Data::Str(..))
    }

    pub fn is_collection(&self) -> bool {
        matches!(self.data, Data::List(_) | Data::Map(_))
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.data, Data::Unknown { .. })
    }

    /// Whether it is unknown, or a string with a placeholder in it.
    pub fn is_opaque(&self) -> bool {
        self.is_unknown() || self.origin.doubt >= Doubt::Opaque
    }

    /// Whether `if` takes it for true. `None` if that is not known.
    pub fn truth(&self) -> Option<bool> {
        Some(match &self.data {
            Data::Unknown { is_set } => return is_set.then_some(true),
            Data::Null | Data::Nothing => false,
            Data::Bool(value) => *value,
            Data::Int(number) | Data::Int64(number) => *number != 0,
            Data::Float(number) => *number != 0.0,
            Data::Str(text, _) if self.is_opaque() => {
                let count = |text: &str| text.bytes().filter(|it| !it.is_ascii_whitespace()).count();
                let in_doubt = self.marks().filter(|it| it.origin.doubt >= Doubt::Opaque);
                let in_doubt: usize = in_doubt.map(|it| text.get(it.span.range()).map_or(0, count)).sum();
                return (in_doubt < count(text)).then_some(true);
            }
            Data::Str(text, _) => !text.is_empty(),
            Data::Bytes(blob) => !blob.bytes()?.is_empty(),
            Data::Binary(_) => true,
            Data::List(list) => !list.items.is_empty(),
            Data::Map(map) => map.len() > 0,
        })
    }

    pub(super) fn whole_mark(&self) -> Mark {
        Mark { span: (0..self.str().len()).into(), origin: self.origin }
    }

    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        self.marks_within(Span::from(0..self.str().len()))
    }

    pub fn marks_within(&self, span: Span) -> impl Iterator<Item = Mark> {
        let (parts, whole) = match &self.data {
            Data::Str(_, Some(marks)) => (&marks[..], None),
            _ => (&[][..], Some(self.whole_mark().within(span))),
        };
        Mark::all_within(parts, span).chain(whole)
    }

    /// The one origin that best stands for all of it: that of a written value, if it has a part from one.
    pub fn main_origin(&self) -> Origin {
        let written = self.marks().find(|mark| mark.origin.is_value());
        let first = || self.marks().find(|mark| mark.origin.form != Form::Hashed);
        let origin = written.or_else(first).map_or(self.origin, |mark| mark.origin);
        Origin { doubt: self.origin.doubt, ..origin }
    }

    /// Go's name of its type.
    pub fn type_name(&self) -> &'static str {
        match &self.data {
            Data::Null | Data::Nothing | Data::Unknown { .. } => "<nil>",
            Data::Bool(_) => "bool",
            Data::Int(_) => "int",
            Data::Int64(_) => "int64",
            Data::Float(_) => "float64",
            Data::Str(..) | Data::Binary(_) => "string",
            Data::Bytes(_) => "[]uint8",
            Data::List(list) => match list.kind {
                ListKind::Any | ListKind::Nil => "[]interface {}",
                ListKind::Strings => "[]string",
                ListKind::Ints => "[]int",
                ListKind::Named(shape) => shape.name,
            },
            Data::Map(map) => match map.kind {
                MapKind::Any => "map[string]interface {}",
                MapKind::Strings => "map[string]string",
                MapKind::Named(shape) => shape.name,
            },
        }
    }

    /// Its type, as a message calls it.
    pub fn noun(&self) -> &'static str {
        match &self.data {
            Data::Null | Data::Nothing => "not set",
            Data::Unknown { .. } => "not known",
            Data::Bool(_) => "a boolean",
            Data::Int(_) => "a whole number",
            Data::Int64(_) => "a number (an int64)",
            Data::Float(_) => "a number (a float64)",
            Data::Str(..) | Data::Binary(_) => "a string",
            Data::Bytes(_) => "bytes",
            Data::List(_) => "a list",
            Data::Map(map) if map.structure().is_some() => "a struct",
            Data::Map(_) => "a map",
        }
    }
}
