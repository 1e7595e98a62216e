//! What the API server stores for a manifest. Policies are evaluated on this, and `diff` compares it.
//!
//! The server takes these steps, and so do we:
//!
//! 1. [`decode`] reads the manifest into Go's types, and fills in the defaults. Most of those are facts in `schemas/`.
//!    The ones that depend on other fields are in [`defaults`].
//! 2. Mutating admission changes the object. Only the ServiceAccount plugin is followed here, and
//!    `workspace::admission` runs the policies.
//! 3. [`creation`] prepares the object to be stored: for example, it drops the fields whose feature gate is off.
//!
//! [`unknown_fields`] names what does not follow from the manifest, such as a Service's `clusterIP`.

mod creation;
mod decode;
mod defaults;
#[cfg(test)]
mod tests;
mod unknown;

use serde_json::{Map, Value as Json};

pub use unknown::unknown_fields;

use crate::schema::{Features, Schema};
use crate::yaml::Node;

type Fields = Map<String, Json>;

/// The object that the server stores when `root` is created, without its status.
///
/// With a Pod's schema, `root` may also be a pod template. An unknown value becomes a string that starts with
/// [`crate::yaml::UNKNOWN`].
pub fn stored(root: Node, schema: Option<Schema>, features: Features) -> Json {
    let mut object = decode::defaulted(root, schema);
    if let Some(schema) = schema {
        creation::prepare(&mut object, schema, features);
    }
    object
}

fn set_default(fields: &mut Fields, key: &str, value: impl Into<Json>) {
    if !fields.contains_key(key) {
        fields.insert(key.to_owned(), value.into());
    }
}

/// The map under `key`, which is added if it is absent. `None` if something else is there.
fn map_at<'a>(fields: &'a mut Fields, key: &str) -> Option<&'a mut Fields> {
    fields.entry(key).or_insert_with(|| Fields::new().into()).as_object_mut()
}

/// The maps in the list under `key`.
fn maps_in<'a>(fields: &'a mut Fields, key: &str) -> impl Iterator<Item = &'a mut Fields> + use<'a> {
    let items = fields.get_mut(key).and_then(Json::as_array_mut);
    items.into_iter().flatten().filter_map(Json::as_object_mut)
}

fn text_at<'a>(fields: &'a Fields, key: &str) -> &'a str {
    fields.get(key).and_then(Json::as_str).unwrap_or_default()
}

/// Whether a value is what Go starts a variable of its type with: `""`, `0` or `false`.
fn is_zero(value: &Json) -> bool {
    *value == "" || *value == 0 || *value == false
}
