//! Attaches data to built-in types and fields by name, for lookup in constant time.
//!
//! A type is named `Container`, which covers every group and API version, or `discovery.EndpointPort` for one group.

use super::Schema;
use super::built_in::{FIELDS, NAMED, TYPES};
use super::cursor::Backing;

/// Values by position in a table of the schema. Most positions have none.
struct Slots<T>(Vec<Vec<T>>, Vec<u16>);

impl<T> Slots<T> {
    fn new(len: usize) -> Self {
        Self(vec![Vec::new()], vec![0; len])
    }

    fn add(&mut self, position: usize, value: T) {
        if self.1[position] == 0 {
            self.1[position] = self.0.len() as u16;
            self.0.push(Vec::new());
        }
        self.0[usize::from(self.1[position])].push(value);
    }

    fn get(&self, position: Option<usize>) -> &[T] {
        &self.0[position.and_then(|position| self.1.get(position)).map_or(0, |slot| usize::from(*slot))]
    }
}

fn shapes_named(name: &str) -> impl Iterator<Item = usize> {
    let (group, name) = name.split_once('.').map_or((None, name), |(group, name)| (Some(group), name));
    (TYPES[..NAMED].partition_point(|row| row.name.get() < name)..NAMED)
        .take_while(move |&id| TYPES[id].name.is(name))
        .filter(move |&id| group.is_none_or(|group| TYPES[id].group.is(group)))
}

pub struct TypeIndex<T>(Slots<T>);

impl<T: Clone> TypeIndex<T> {
    /// Panics on a name that no type has.
    pub fn new<'a>(entries: impl IntoIterator<Item = (&'a str, T)>) -> Self {
        let mut slots = Slots::new(NAMED);
        for (name, value) in entries {
            let found = shapes_named(name).map(|id| slots.add(id, value.clone())).count();
            assert!(found > 0, "no built-in type {name}");
        }
        Self(slots)
    }

    pub fn get(&self, schema: Schema) -> &[T] {
        self.0.get(match schema.backing {
            Backing::BuiltIn { type_id, .. } => Some(type_id.into()),
            Backing::Custom(_) => None,
        })
    }
}

pub struct FieldIndex<T>(Slots<T>);

impl<T: Clone> FieldIndex<T> {
    /// Entries are named `Type.field`. Panics on a name that no field has.
    pub fn new<'a>(entries: impl IntoIterator<Item = (&'a str, T)>) -> Self {
        let mut slots = Slots::new(FIELDS.len());
        for (path, value) in entries {
            let (owner, name) = path.rsplit_once('.').unwrap_or_default();
            let fields = shapes_named(owner).flat_map(|id| TYPES[id].first..TYPES[id].first + TYPES[id].len);
            let named = fields.map(usize::from).filter(|&id| FIELDS[id].name.is(name));
            assert!(named.map(|id| slots.add(id, value.clone())).count() > 0, "no built-in field {path}");
        }
        Self(slots)
    }

    /// `schema` is that of the field's value, or of an item in it.
    pub fn get(&self, schema: Schema) -> &[T] {
        self.0.get(schema.row().and_then(|row| FIELDS.element_offset(row)))
    }
}
