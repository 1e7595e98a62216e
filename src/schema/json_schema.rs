//! JSON Schema, brought into the dialect that CRDs use. What that cannot say is left out, so no valid value is refused.

use std::path::Path;
use std::rc::Rc;

use serde_json::{Map, Value};

use super::Custom;
use crate::yaml::Stream;

/// References multiply, and past this many schemas whatever remains allows anything.
const MOST_SCHEMAS: usize = 30_000;
const MAX_DEPTH: usize = 28;
const OPEN: &str = "x-kubernetes-preserve-unknown-fields";

/// The keywords that mean the same in both dialects and hold no schema.
const COPIED: [&str; 15] = [
    "description",
    "default",
    "enum",
    "required",
    "nullable",
    "pattern",
    "format",
    "minimum",
    "maximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// An object allows other keys unless it says otherwise.
    Standard,
    /// Made from a CRD, in which an object with properties allows no others unless it says so.
    Catalogue,
}

/// A schema, with the address that its relative references start from.
#[derive(Clone)]
pub struct Located {
    pub address: String,
    pub root: Rc<Value>,
}

/// Finds the document that a reference, without its fragment, names from the document at an address.
pub type Resolver<'a> = &'a dyn Fn(&str, &str) -> Option<Located>;

impl Custom {
    /// The schema of a whole object.
    pub fn from_json_schema(document: &Located, dialect: Dialect, resolver: Resolver) -> Option<Self> {
        let mut converter = Converter { dialect, resolver, count: 0, following: Vec::new() };
        let converted = Value::Object(converter.convert(document, &document.root, 0));
        let stream = Stream::parse(Path::new("schema.json").into(), &converted.to_string());
        let root = stream.documents().first()?.tree.root();
        // What the server does with a `status` is for the CRD to say, and nobody applies one.
        root.get("properties").is_map().then(|| Self {
            is_resource: true,
            has_status_subresource: true,
            ..Self::read(root)
        })
    }
}

struct Converter<'a> {
    dialect: Dialect,
    resolver: Resolver<'a>,
    count: usize,
    /// The references that are being expanded. One that leads back to itself allows anything.
    following: Vec<String>,
}

impl Converter<'_> {
    fn convert(&mut self, document: &Located, schema: &Value, depth: usize) -> Map<String, Value> {
        let mut out = Map::new();
        self.count += 1;
        if depth >= MAX_DEPTH || self.count >= MOST_SCHEMAS {
            return out;
        }
        let Some(given) = schema.as_object() else { return out };
        for (key, value) in given {
            let is_flag = key.starts_with("exclusiveM") && value.is_boolean();
            if COPIED.contains(&key.as_str()) || key.starts_with("x-kubernetes-") || is_flag {
                out.insert(key.clone(), value.clone());
            }
        }
        out.extend(given.get("const").map(|only| ("enum".to_owned(), vec![only.clone()].into())));
        let types = match given.get("type") {
            Some(Value::Array(several)) => several.iter().filter_map(Value::as_str).collect(),
            one => Vec::from_iter(one.and_then(Value::as_str)),
        };
        out.extend(types.contains(&"null").then(|| ("nullable".to_owned(), true.into())));
        match Vec::from_iter(types.into_iter().filter(|it| *it != "null"))[..] {
            [only] => _ = out.insert("type".into(), only.into()),
            ["integer", "string"] | ["string", "integer"] => {
                _ = out.insert("x-kubernetes-int-or-string".into(), true.into())
            }
            _ => {}
        }
        let mut inner = |schema: &Value| Value::Object(self.convert(document, schema, depth + 1));
        let properties = given.get("properties").and_then(Value::as_object).filter(|it| !it.is_empty());
        if let Some(properties) = properties {
            out.insert("properties".into(), properties.iter().map(|(name, it)| (name.clone(), inner(it))).collect());
        }
        out.extend(given.get("items").filter(|it| it.is_object()).map(|it| ("items".to_owned(), inner(it))));
        let (others, has_patterns) = (given.get("additionalProperties"), given.contains_key("patternProperties"));
        match others {
            Some(each @ Value::Object(_)) if !has_patterns => {
                _ = out.insert("additionalProperties".into(), inner(each))
            }
            Some(Value::Bool(false)) if !has_patterns && properties.is_some() => {}
            None if self.dialect == Dialect::Catalogue && (properties.is_some() || !is_object(&out)) => {}
            _ if is_object(&out) => _ = out.insert(OPEN.into(), true.into()),
            _ => {}
        }

        let parts = given.get("allOf").and_then(Value::as_array).into_iter().flatten();
        let mut parts: Vec<_> = parts.map(|it| self.convert(document, it, depth + 1)).collect();
        parts.extend(given.get("$ref").and_then(Value::as_str).and_then(|it| self.follow(document, it, depth)));
        parts.into_iter().for_each(|part| combine(&mut out, part));
        // Which branch holds cannot be told, but the fields of each are worth completing.
        let branches = ["anyOf", "oneOf"].iter().filter_map(|key| given.get(*key)?.as_array()).flatten();
        if self.dialect == Dialect::Standard {
            for branch in branches {
                let converted = self.convert(document, branch, depth + 1);
                offer(&mut out, &converted);
            }
        }
        out
    }

    fn follow(&mut self, document: &Located, reference: &str, depth: usize) -> Option<Map<String, Value>> {
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let target = if address.is_empty() { document.clone() } else { (self.resolver)(&document.address, address)? };
        let name = format!("{}#{fragment}", target.address);
        let schema = target.root.pointer(&percent_encoding::percent_decode_str(fragment).decode_utf8_lossy());
        if self.following.contains(&name) || self.following.len() >= MAX_DEPTH {
            return None;
        }
        let schema = schema?;
        self.following.push(name);
        let converted = self.convert(&target, schema, depth);
        self.following.pop();
        Some(converted)
    }
}

fn is_object(schema: &Map<String, Value>) -> bool {
    schema.get("type").map_or(schema.contains_key("properties"), |it| it == "object")
}

/// Adds to `schema` another that holds too. It stays open only if both are.
fn combine(schema: &mut Map<String, Value>, mut other: Map<String, Value>) {
    let is_closed = |it: &Map<String, Value>| is_object(it) && !it.contains_key(OPEN);
    if is_closed(schema) || is_closed(&other) {
        schema.remove(OPEN);
        other.remove(OPEN);
    }
    for (key, value) in other {
        match (schema.get_mut(&key), value) {
            (Some(Value::Object(own)), Value::Object(more)) if key == "properties" => {
                more.into_iter().for_each(|(name, it)| _ = own.entry(name).or_insert(it));
            }
            (Some(Value::Array(own)), Value::Array(more)) if key == "required" => own.extend(more),
            (Some(_), _) => {}
            (None, value) => _ = schema.insert(key, value),
        }
    }
}

/// Adds the names and descriptions of a branch's fields, which then allow anything.
fn offer(schema: &mut Map<String, Value>, branch: &Map<String, Value>) {
    let Some(fields) = branch.get("properties").and_then(Value::as_object) else { return };
    if !schema.contains_key("properties") {
        schema.insert(OPEN.into(), true.into());
    }
    let Value::Object(own) = schema.entry("properties").or_insert(Map::new().into()) else { return };
    for (name, field) in fields {
        own.entry(name)
            .or_insert_with(|| field.get("description").map(|it| ("description", it.clone())).into_iter().collect());
    }
}

/// The addresses, without fragments, of the other documents that a schema refers to.
pub fn references(schema: &Value) -> Vec<&str> {
    match schema {
        Value::Array(items) => items.iter().flat_map(references).collect(),
        Value::Object(entries) => {
            let own = entries.get("$ref").and_then(Value::as_str).and_then(|it| it.split('#').next());
            own.filter(|it| !it.is_empty()).into_iter().chain(entries.values().flat_map(references)).collect()
        }
        _ => Vec::new(),
    }
}
