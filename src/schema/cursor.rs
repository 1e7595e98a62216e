//! One way to read built-in and custom schemas.

use std::borrow::Cow;

use rayon::iter::Either;
use serde_json::Value;

use super::built_in::{ANY, FieldRow, OBJECT_META, STRING, TYPES, TypeRow};
use super::{Custom, Version, Versions};
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Type {
    #[default]
    Any,
    /// Has named fields.
    Object,
    /// Has keys of the user's choice.
    Map,
    List,
    String,
    /// A string in base64.
    Bytes,
    /// A string in RFC 3339.
    Time,
    Int32,
    Int64,
    Number,
    Bool,
    IntOrString,
    Quantity,
}

/// What may stand at one place in an object, in one version of Kubernetes.
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    pub(super) backing: Backing<'a>,
    version: Version,
}

#[derive(Clone, Copy)]
pub(super) enum Backing<'a> {
    /// `field` is the one that this is the value of, or an item in.
    BuiltIn {
        type_id: u16,
        field: Option<&'static FieldRow>,
    },
    Custom(&'a Custom),
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub name: &'a str,
    pub schema: Schema<'a>,
    /// Whether the server refuses an object that leaves it out.
    pub required: bool,
    pub versions: Versions,
}

/// What the server adds to the schema of a custom resource.
const ENVELOPE: [(&str, u16); 3] = [("apiVersion", STRING), ("kind", STRING), ("metadata", OBJECT_META)];

impl<'a> Schema<'a> {
    pub(super) fn built_in(type_id: u16, version: Version) -> Self {
        Self { backing: Backing::BuiltIn { type_id, field: None }, version }
    }

    pub fn of_custom(custom: &'a Custom, version: Version) -> Self {
        Self { backing: Backing::Custom(custom), version }
    }

    fn type_row(self) -> Option<&'static TypeRow> {
        match self.backing {
            Backing::BuiltIn { type_id, .. } => Some(&TYPES[usize::from(type_id)]),
            Backing::Custom(_) => None,
        }
    }

    pub(super) fn row(self) -> Option<&'static FieldRow> {
        match self.backing {
            Backing::BuiltIn { field, .. } => field,
            Backing::Custom(_) => None,
        }
    }

    /// The constraints that only a CRD can state.
    pub fn custom(self) -> Option<&'a Custom> {
        match self.backing {
            Backing::BuiltIn { .. } => None,
            Backing::Custom(custom) => Some(custom),
        }
    }

    pub fn ty(self) -> Type {
        match self.backing {
            Backing::BuiltIn { type_id, .. } => TYPES[usize::from(type_id)].ty,
            Backing::Custom(custom) => custom.ty,
        }
    }

    /// The short name of a built-in object type, such as `Container`.
    pub fn name(self) -> Option<&'static str> {
        self.type_row().map(|row| row.name.get()).filter(|name| !name.is_empty())
    }

    /// Plain text from Kubernetes or from the CRD: the field's, else its type's. It may be empty.
    pub fn description(self) -> &'a str {
        let of_field = self.row().map(|row| row.description.get()).filter(|text| !text.is_empty());
        let of_type = || self.type_row().map(|row| row.description.get());
        of_field.or_else(of_type).or(self.custom().map(|custom| &*custom.description)).unwrap_or_default()
    }

    /// What the server fills in when the field is left out.
    pub fn default(self) -> Option<Value> {
        match self.backing {
            Backing::BuiltIn { field, .. } => match field?.default.get() {
                "" => None,
                json => serde_json::from_str(json).ok(),
            },
            Backing::Custom(custom) => custom.default.clone(),
        }
    }

    /// Whether the server stores this built-in field even if it is left out, as a zero or as an empty struct.
    pub fn is_always_stored(self) -> bool {
        self.row().is_some_and(|row| row.always)
    }

    /// Whether the server stores `""`, `0` or `false` in this built-in field as if the field were left out.
    pub fn zero_is_unset(self) -> bool {
        self.row().is_some_and(|row| row.zero_is_unset)
    }

    /// The allowed or usual values, as text. For a list, ask its item.
    pub fn values(self) -> impl Iterator<Item = Cow<'a, str>> + Clone {
        let row = if self.ty() == Type::String { self.row() } else { None };
        let built_in = row.into_iter().flat_map(|row| row.values.list());
        let custom = self.custom().into_iter().flat_map(|custom| &custom.allowed);
        let text = |value: &'a Value| value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed);
        built_in.map(|value| -> Cow<'a, str> { value.into() }).chain(custom.map(text))
    }

    /// Whether nothing but [`Self::values`] is allowed.
    pub fn is_enum(self) -> bool {
        match self.backing {
            Backing::BuiltIn { field, .. } => field.is_some_and(|row| row.closed) && self.ty() == Type::String,
            Backing::Custom(custom) => !custom.allowed.is_empty(),
        }
    }

    /// Whether the server takes `""` for "not set", as it does in most built-in fields.
    pub fn empty_is_unset(self) -> bool {
        let is_value_of = |row: &FieldRow| TYPES[usize::from(row.type_id)].ty == self.ty();
        self.row().is_some_and(|row| !row.nonempty && is_value_of(row))
    }

    /// The fields that tell a list's items apart.
    pub fn list_keys(self) -> impl Iterator<Item = &'a str> + Clone {
        let row = if self.ty() == Type::List { self.row() } else { None };
        let built_in = row.into_iter().flat_map(|row| row.keys.list());
        let custom = self.custom().into_iter().flat_map(|custom| &custom.list_keys);
        built_in.map(|key| -> &'a str { key }).chain(custom.map(|key| &**key))
    }

    /// The schema of a list's items.
    pub fn item(self) -> Option<Self> {
        if self.ty() != Type::List {
            return None;
        }
        self.inner()
    }

    fn inner(self) -> Option<Self> {
        let backing = match self.backing {
            Backing::BuiltIn { type_id, field } => {
                Backing::BuiltIn { type_id: TYPES[usize::from(type_id)].first, field }
            }
            Backing::Custom(custom) => Backing::Custom(custom.inner.as_deref()?),
        };
        Some(Self { backing, ..self })
    }

    /// The schema of the value under `key`; `None` where no such key is allowed.
    pub fn get(self, key: &str) -> Option<Self> {
        self.field(key).map(|field| field.schema).or_else(|| self.other_keys())
    }

    /// The schema of the values under keys that are not named fields.
    pub fn other_keys(self) -> Option<Self> {
        let is_free = self.ty() == Type::Any || self.custom().is_some_and(|custom| custom.preserves_unknown);
        let declared = if self.ty() == Type::Map { self.inner() } else { None };
        declared.or(is_free.then(|| Self::built_in(ANY, self.version)))
    }

    /// The schema of `node`, or of its value if it is a key, given that this is the schema of `root`.
    pub fn at(self, root: Node, node: Node) -> Option<Self> {
        let node = node.value();
        if node == root {
            return Some(self);
        }
        if !node.is_written() {
            return None;
        }
        let parent = node.parent()?;
        let outer = self.at(root, parent)?;
        if parent.is_seq() { outer.item() } else { outer.get(node.name()) }
    }

    /// A named field that this version has.
    pub fn field(self, name: &str) -> Option<Field<'a>> {
        let Some(custom) = self.custom() else {
            let row = self.rows().iter().find(|row| row.name.is(name) && row.versions.contains(self.version));
            return row.map(|row| self.built_in_field(row));
        };
        self.envelope().find(|field| field.name == name).or_else(|| {
            let (name, property) = custom.property(name)?;
            Some(self.custom_field(name, property))
        })
    }

    /// The named fields that this version has.
    pub fn fields(self) -> impl Iterator<Item = Field<'a>> + Clone {
        self.fields_of_any_version().filter(move |field| field.versions.contains(self.version))
    }

    pub fn fields_of_any_version(self) -> impl Iterator<Item = Field<'a>> + Clone {
        let properties = self.custom().into_iter().flat_map(|custom| &custom.properties);
        let custom = properties.filter(move |(name, _)| !self.envelope().any(|field| field.name == &**name));
        (self.rows().iter().map(move |row| self.built_in_field(row)))
            .chain(self.envelope())
            .chain(custom.map(move |(name, property)| self.custom_field(name, property)))
    }

    /// The names of the fields that must be written.
    pub fn required(self) -> impl Iterator<Item = &'a str> {
        match self.backing {
            Backing::BuiltIn { type_id, .. } => {
                let rows = TYPES[usize::from(type_id)].required_fields();
                Either::Left(rows.filter(move |row| row.versions.contains(self.version)).map(|row| row.name.get()))
            }
            Backing::Custom(custom) => Either::Right(custom.required_without_default()),
        }
    }

    fn rows(self) -> &'static [FieldRow] {
        self.type_row().map_or(&[], TypeRow::fields)
    }

    fn envelope(self) -> impl Iterator<Item = Field<'a>> + Clone {
        let fields = if self.custom().is_some_and(|custom| custom.is_resource) { &ENVELOPE[..] } else { &[] };
        fields.iter().map(move |&(name, type_id)| Field {
            name,
            schema: Self::built_in(type_id, self.version),
            required: false,
            versions: Versions::ALL,
        })
    }

    fn built_in_field(self, row: &'static FieldRow) -> Field<'a> {
        let schema = Self { backing: Backing::BuiltIn { type_id: row.type_id, field: Some(row) }, ..self };
        Field { name: row.name.get(), schema, required: row.required, versions: row.versions }
    }

    fn custom_field(self, name: &'a str, property: &'a Custom) -> Field<'a> {
        let required = property.is_required && property.default.is_none();
        Field { name, schema: Self::of_custom(property, self.version), required, versions: Versions::ALL }
    }
}
