//! An object as the API server stores it, so that two spellings of one value are equal.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};

use super::defaults;
use crate::kube::Quantity;
use crate::model::Scope;
use crate::schema::{Schema, Type};
use crate::yaml::{Node, UNKNOWN};

/// What the server sets, or what says nothing of the object.
const NOT_COMPARED: [&str; 7] =
    ["name", "namespace", "creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"];

pub fn of(scope: &Scope) -> Value {
    let object = scope.object;
    let mut stored = value(scope, object.root(), scope.schema());
    let Some(root) = stored.as_object_mut() else { return stored };
    root.retain(|key, _| !["apiVersion", "kind", "status"].contains(&key.as_str()));
    if let Some(metadata) = root.entry("metadata").or_insert(json!({})).as_object_mut() {
        metadata.retain(|key, _| !NOT_COMPARED.contains(&key.as_str()));
    }
    match object.built_in_kind() {
        "Secret" => encode_strings(root),
        "Pod" => root.get_mut("spec").into_iter().for_each(defaults::of_pod),
        _ => {}
    }
    stored
}

fn value(scope: &Scope, node: Node, schema: Option<Schema>) -> Value {
    if node.is_unknown() {
        return format!("{UNKNOWN}{}", node.text()).into();
    }
    if node.is_map() {
        return map(scope, node, schema).into();
    }
    if node.is_seq() {
        return node.items().map(|item| value(scope, item, schema.and_then(Schema::item))).collect();
    }
    let ty = schema.filter(|it| it.custom().is_none()).map(Schema::ty);
    match (ty, node.float()) {
        (Some(Type::Quantity), _) if let Some(quantity) = Quantity::of(node) => quantity.stored().decimal().into(),
        (Some(Type::String), _) if !node.is_set() => "".into(),
        (_, Some(number)) if number.fract() == 0.0 && node.int().is_none() => (number as i64).into(),
        _ => node.to_json(),
    }
}

fn map(scope: &Scope, node: Node, schema: Option<Schema>) -> Map<String, Value> {
    let mut stored = Map::new();
    let built_in = schema.filter(|it| it.custom().is_none() && it.ty() == Type::Object);
    let type_name = built_in.and_then(Schema::name).unwrap_or_default();
    for (key, child) in node.entries().filter(|(_, child)| child.is_set() || child.is_unknown() || built_in.is_none()) {
        let child_schema = schema.and_then(|it| it.get(key));
        let child = value(scope, child, child_schema);
        let is_unset = |schema: Schema| {
            defaults::means_unset(type_name, key, &child, schema)
                || schema.dropped_by(scope.settings.features(), scope.object.kind()).is_some()
        };
        if !built_in.and(child_schema).is_some_and(is_unset) {
            stored.insert(key.to_owned(), child);
        }
    }
    for field in schema.into_iter().flat_map(Schema::fields) {
        if let Some(default) = field.schema.default().filter(|_| defaults::is_by_schema(type_name, field.name)) {
            stored.entry(field.name).or_insert(default);
        }
    }
    defaults::fill(type_name, &mut stored);
    stored
}

/// A Secret's `stringData` is only another way to write its `data`.
fn encode_strings(secret: &mut Map<String, Value>) {
    let Some(Value::Object(strings)) = secret.remove("stringData") else { return };
    for (key, text) in strings {
        if let Some(data) = secret.entry("data").or_insert(json!({})).as_object_mut() {
            data.insert(key, BASE64_STANDARD.encode(text.as_str().unwrap_or_default()).into());
        }
    }
}
