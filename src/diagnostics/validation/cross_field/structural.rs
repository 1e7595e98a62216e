//! The `openAPIV3Schema` of a CRD, which must be structural: every field has one type, stated outside any `oneOf`.

use super::prelude::*;
use crate::diagnostics::checker::MOST_FINDINGS;
use crate::schema::expression::{self, Outcome};
use crate::schema::{self, Custom};

const TYPES: &[&str] = &["array", "boolean", "integer", "number", "object", "string"];
const UNSUPPORTED: &[&str] =
    &["$ref", "$schema", "id", "additionalItems", "definitions", "dependencies", "patternProperties"];
/// The server takes `status` out of such a root, which these would make impossible.
const NOT_BESIDE_STATUS: &[&str] =
    &["allOf", "anyOf", "oneOf", "not", "enum", "default", "minProperties", "maxProperties", "x-kubernetes-map-type"];

pub fn check(cx: &mut Context, root: Node, has_status: bool) {
    if is_given(root.get("type")) {
        cx.one_of(root.get("type"), &["object"], "at the root of a schema");
    }
    cx.forbid(root.get("additionalProperties"), "at the root of a schema");
    for (key, value) in root.entries() {
        let is_refused = (has_status && NOT_BESIDE_STATUS.contains(&key)) || (key == "nullable" && is_on(value));
        if is_refused {
            cx.forbid(value, "at the root of this schema");
        }
    }
    let (mut pending, most) = (vec![root], cx.count() + MOST_FINDINGS);
    while let Some(node) = pending.pop() {
        if node.is_open() || cx.count() >= most {
            continue;
        }
        field(cx, node, node == root);
        branches(cx, node, node == root);
        let inner = node.get("properties").entries().map(|(_, it)| it);
        pending.extend(inner.chain([node.get("items"), node.get("additionalProperties")]).filter(|it| it.is_map()));
    }
}

fn is_on(node: Node) -> bool {
    node.bool() == Some(true) || node.is_unknown()
}

fn is_untyped(node: Node) -> bool {
    is_on(node.get("x-kubernetes-int-or-string")) || is_on(node.get("x-kubernetes-preserve-unknown-fields"))
}

fn field(cx: &mut Context, node: Node, is_root: bool) {
    let ty = node.get("type");
    if is_given(ty) {
        cx.one_of(ty, TYPES, "");
    } else if !is_untyped(node) {
        cx.need(node, "type", "on each field of a schema");
    }
    if ty.text() == "array" {
        cx.need(node, "items", "when `type` is `array`");
    }
    for (key, value) in node.entries().filter(|(_, value)| is_given(*value)) {
        match key {
            "type" | "description" | "properties" => {}
            "additionalProperties" if !node.get("properties").is_empty() && value.bool() != Some(true) => {
                cx.forbid(value, "beside `properties`");
            }
            "uniqueItems" if is_on(value) => cx.forbid(value, "in a CRD; use `x-kubernetes-list-type: set`"),
            "x-kubernetes-preserve-unknown-fields" if value.bool() == Some(false) => {
                cx.invalid(value, "This is either `true` or left out.").fix("Remove it", edit::remove(value));
            }
            "x-kubernetes-map-type" => {
                cx.one_of(value, &["atomic", "granular"], "");
                only_on(cx, value, "object");
            }
            "x-kubernetes-embedded-resource" if is_on(value) => {
                only_on(cx, value, "object");
                cx.forbid(node.get("additionalProperties"), "on an embedded resource");
                if !is_untyped(node) {
                    cx.need(node, "properties", "on an embedded resource that does not preserve unknown fields");
                }
            }
            "x-kubernetes-list-type" => list_type(cx, node, value),
            "x-kubernetes-list-map-keys" => list_keys(cx, node, value),
            "x-kubernetes-validations" => value.items().for_each(|rule| validation(cx, node, rule, is_root)),
            "default" if Custom::refuses_default(node) => {
                cx.invalid(value, "This default does not fit its own field's schema.");
            }
            "pattern" if value.str().is_some_and(schema::is_unreadable_pattern) => {
                cx.invalid(value, "The server's regular expressions cannot look ahead or behind, or start with `*`.");
            }
            _ if is_unsupported(key, value) => cx.forbid(value, "in a CRD's schema"),
            _ => {}
        }
    }
}

/// The schemas under `allOf`, `anyOf`, `oneOf` and `not`, but for the pair that spells out "integer or string".
fn branches_of(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let any = node.get("anyOf");
    let is_int_or_string = any.items().map(|it| (it.get("type").text(), it.len())).eq([("integer", 1), ("string", 1)]);
    let lists = node.get("allOf").items().chain(node.get("oneOf").items());
    lists.chain(any.items().filter(move |_| !is_int_or_string)).chain([node.get("not")]).filter(|it| it.is_map())
}

/// A branch may only narrow the values of fields that are described outside it.
fn branches(cx: &mut Context, field: Node, is_root: bool) {
    const CONDITION: &str = "inside `allOf`, `anyOf`, `oneOf` or `not`";
    // Each branch is paired with the schema that it narrows.
    let mut pending: Vec<_> = branches_of(field).map(|branch| (branch, field)).collect();
    while let Some((branch, outer)) = pending.pop() {
        for (key, value) in branch.entries() {
            let is_refused = match key {
                "type" | "title" | "description" | "default" | "additionalProperties" => true,
                "nullable" | "uniqueItems" | "x-kubernetes-embedded-resource" | "x-kubernetes-int-or-string" => {
                    is_on(value)
                }
                _ => key.starts_with("x-kubernetes-") || is_unsupported(key, value),
            };
            if is_refused {
                cx.forbid(value, CONDITION);
            }
        }
        pending.extend(branches_of(branch).map(|inner| (inner, outer)));
        let properties = branch.get("properties").entries().map(|(name, it)| (it, outer.get("properties").get(name)));
        for (inner, described) in
            properties.chain([(branch.get("items"), outer.get("items"))]).filter(|it| it.0.is_map())
        {
            // The server follows this up only for the branches of the root.
            if is_root && outer.is_map() && described.is_absent() && outer.get("additionalProperties").is_absent() {
                cx.conflict(
                    inner,
                    format!("{} is {CONDITION}, so it must be described outside too.", code(inner.name())),
                );
            }
            pending.push((inner, described));
        }
    }
}

fn is_unsupported(key: &str, value: Node) -> bool {
    UNSUPPORTED.contains(&key)
        && (value.is_scalar() || !value.is_empty() || matches!(key, "additionalItems" | "dependencies"))
}

fn only_on(cx: &mut Context, extension: Node, ty: &str) {
    if extension.parent().and_then(|it| text_or(it.get("type"), "")).is_some_and(|own| own != ty) {
        cx.forbid(extension, &format!("unless `type` is `{ty}`"));
    }
}

fn list_type(cx: &mut Context, list: Node, kind: Node) {
    cx.one_of(kind, &["atomic", "map", "set"], "");
    only_on(cx, kind, "array");
    if kind.text() == "map" && list.get("type").text() == "array" {
        cx.need(list, "x-kubernetes-list-map-keys", "in a list of type `map`");
    }
}

fn list_keys(cx: &mut Context, list: Node, keys: Node) {
    if text_or(list.get("x-kubernetes-list-type"), "").is_some_and(|kind| kind != "map") {
        return cx.forbid(keys, "unless `x-kubernetes-list-type` is `map`");
    }
    cx.unique(keys.items());
    let item = list.get("items");
    for key in keys.items().filter(|it| !it.is_unknown() && item.is_map()) {
        let (property, required) = (item.get("properties").get(key.text()), item.get("required"));
        let is_optional = required.is_certain() && !required.items().any(|it| it.text() == key.text());
        if property.is_absent() || (is_optional && property.get("default").is_absent()) {
            cx.invalid(key, "A list's key is a property of its items that is required or has a default.");
        }
    }
}

fn validation(cx: &mut Context, schema: Node, entry: Node, is_root: bool) {
    const VARIABLES: &[&str] = &["self", "oldSelf"];
    const REASONS: &[&str] = &["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];
    let (rule, path) = (entry.get("rule"), entry.get("fieldPath"));
    super::expression::compiles(cx, rule, VARIABLES, Outcome::Bool);
    super::expression::compiles(cx, entry.get("messageExpression"), VARIABLES, Outcome::String);
    super::admission::message(cx, entry.get("message"));
    cx.one_of(entry.get("reason"), REASONS, "");
    if path.str().is_some_and(|path| !path.is_empty() && field_at(schema, path).is_none()) {
        cx.invalid(path, "This must be the path of a field under this one, such as `.size`.");
    }
    let Some(source) = rule.str() else { return };
    if !source.contains("oldSelf") {
        cx.forbid(entry.get("optionalOldSelf"), "unless the rule uses `oldSelf`");
    }
    let is_resource = is_root || is_on(schema.get("x-kubernetes-embedded-resource"));
    let is_lacking = |name: &&str| {
        let is_implied = is_resource && matches!(*name, "apiVersion" | "kind" | "metadata");
        // A name with two underscores stands for one that is no identifier.
        !is_implied && !name.contains("__") && field_at(schema, &format!(".{name}")).is_none()
    };
    if let Some(name) = expression::fields_of("self", source).into_iter().find(is_lacking)
        && is_given(schema.get("type"))
    {
        cx.invalid(rule, format!("This rule reads `self.{name}`, but the schema has no such field here."));
    }
}

/// The schema of the field at a path such as `.spec.size`. One with brackets is not followed, and gives an absent node.
pub fn field_at<'a>(schema: Node<'a>, path: &str) -> Option<Node<'a>> {
    if path.contains('[') {
        return Some(schema.get(""));
    }
    path.strip_prefix('.')?.split('.').try_fold(schema, |schema, name| {
        [schema.get("properties").get(name), schema.get("additionalProperties")].into_iter().find(|it| !it.is_absent())
    })
}
