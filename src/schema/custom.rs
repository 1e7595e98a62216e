//! The schemas that a CustomResourceDefinition states.

use std::sync::OnceLock;

use serde_json::Value;

use super::cel::CelRule;
use super::{Constraint, Type};
use crate::yaml::{Node, NodeId, Tree};

/// One CustomResourceDefinition. Each version is compiled on first use.
pub struct Definition {
    pub versions: Vec<DefinedVersion>,
    /// Whether it is certain that there are no other versions.
    pub is_complete: bool,
}

pub struct DefinedVersion {
    pub name: Box<str>,
    pub served: bool,
    pub deprecated: bool,
    node: NodeId,
    schema: OnceLock<Option<Custom>>,
}

impl Definition {
    pub fn read(crd: Node) -> Self {
        let version = |node: Node| DefinedVersion {
            name: node.get("name").text().into(),
            served: !node.get("served").is_absent() && node.get("served").bool() != Some(false),
            deprecated: node.get("deprecated").bool() == Some(true),
            node: node.id(),
            schema: OnceLock::new(),
        };
        let list = crd.at("spec.versions");
        let is_complete = !list.is_empty()
            && !list.is_open()
            && list.items().all(|it| it.get("name").str().is_some() && it.get("served").bool().is_some());
        Self { versions: list.items().map(version).collect(), is_complete }
    }

    pub fn version(&self, name: &str) -> Option<&DefinedVersion> {
        self.versions.iter().find(|version| &*version.name == name)
    }
}

impl DefinedVersion {
    /// `tree` is the one that the definition was read from.
    pub fn schema(&self, tree: &Tree) -> Option<&Custom> {
        let compile = || {
            let version = tree.node(self.node);
            let node = version.at("schema.openAPIV3Schema");
            let has_status_subresource = !version.at("subresources.status").is_absent();
            let replicas_path =
                version.at("subresources.scale.specReplicasPath").str().map(|it| it.trim_start_matches('.').into());
            node.is_map().then(|| Custom {
                is_resource: true,
                has_status_subresource,
                replicas_path,
                ..Custom::read(node)
            })
        };
        self.schema.get_or_init(compile).as_ref()
    }
}

/// One node of an `openAPIV3Schema`. What a template or a broken line hides is read as allowing anything.
#[derive(Default)]
pub struct Custom {
    pub(super) ty: Type,
    pub(super) description: Box<str>,
    pub(super) default: Option<Value>,
    pub(super) allowed: Vec<Value>,
    /// Sorted by name.
    pub(super) properties: Vec<(Box<str>, Custom)>,
    pub(super) required: Vec<Box<str>>,
    /// Whether the object that has this as a property requires it.
    pub(super) is_required: bool,
    /// What a list or a map holds.
    pub(super) inner: Option<Box<Custom>>,
    pub(super) list_keys: Vec<Box<str>>,
    pub(super) preserves_unknown: bool,
    /// Whether it is a whole object, with `apiVersion`, `kind` and `metadata`.
    pub is_resource: bool,
    pub nullable: bool,
    /// Whether a list's items must all differ.
    pub is_set: bool,
    pub constraints: Vec<Constraint>,
    pub rules: Vec<CelRule>,
    /// The rules that compare with `oldSelf`, and so apply only to an update.
    pub transition_rules: Vec<CelRule>,
    /// Whether the server drops this root's `status` from what is applied.
    pub has_status_subresource: bool,
    /// Where this root keeps the replica count of its `scale` subresource, such as `spec.replicas`.
    pub replicas_path: Option<Box<str>>,
}

impl Custom {
    pub(super) fn read(node: Node) -> Self {
        let texts = |list: Node| list.items().filter_map(Node::str).map(Box::from).collect::<Vec<Box<str>>>();
        let mut custom = Self { preserves_unknown: !node.is_map() || node.is_open(), ..Self::default() };
        for (key, value) in node.entries() {
            let is_on = value.bool() == Some(true) || value.is_unknown();
            match key {
                "description" => custom.description = value.text().into(),
                "default" if value.is_set() => custom.default = Some(value.to_json()),
                "enum" if value.is_certain() => custom.allowed = value.items().map(Node::to_json).collect(),
                "required" => custom.required = texts(value),
                "nullable" => custom.nullable = is_on,
                "properties" => {
                    custom.properties = value.entries().map(|(name, it)| (name.into(), Self::read(it))).collect();
                    custom.preserves_unknown |= value.is_open() || value.is_unknown();
                }
                "items" | "additionalProperties" if value.is_map() || is_on => {
                    custom.inner = Some(Box::new(Self::read(value)));
                }
                "x-kubernetes-list-map-keys" if value.is_certain() => custom.list_keys = texts(value),
                "x-kubernetes-preserve-unknown-fields" => custom.preserves_unknown |= is_on,
                "x-kubernetes-embedded-resource" => custom.is_resource = is_on,
                "x-kubernetes-list-type" => custom.is_set = value.text() == "set",
                "x-kubernetes-validations" => {
                    let rules = value.items().filter_map(CelRule::read);
                    (custom.transition_rules, custom.rules) = rules.partition(|it| it.source.contains("oldSelf"));
                }
                _ => custom.constraints.extend(Constraint::read(node, key, value)),
            }
        }
        custom.properties.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        for name in &custom.required {
            if let Ok(at) = custom.properties.binary_search_by(|it| it.0.cmp(name)) {
                custom.properties[at].1.is_required = true;
            }
        }
        custom.ty = match (node.get("type").text(), node.get("format").text()) {
            _ if node.get("x-kubernetes-int-or-string").bool() == Some(true) => Type::IntOrString,
            ("object", _) if custom.inner.is_some() => Type::Map,
            ("object", _) => Type::Object,
            ("array", _) => Type::List,
            ("string", _) => Type::String,
            ("integer", "int32") => Type::Int32,
            ("integer", _) => Type::Int64,
            ("number", _) => Type::Number,
            ("boolean", _) => Type::Bool,
            _ => Type::Any,
        };
        if let Some(item) = custom.inner.as_mut()
            && custom.ty == Type::List
        {
            item.preserves_unknown |= custom.preserves_unknown;
        }
        custom
    }

    /// Whether the schema that is written at `node` certainly refuses its own `default`.
    pub fn refuses_default(node: Node) -> bool {
        let (default, ty) = (node.get("default"), node.get("type").text());
        match ty {
            _ if !default.is_certain() => false,
            "object" => !default.is_map(),
            "array" => !default.is_seq(),
            _ => Self::read(node).accepts(&default.to_json()) == Some(false),
        }
    }

    /// The schema of what an object or a map has under `key`.
    pub(super) fn child(&self, key: &str) -> Option<&Self> {
        self.property(key).map(|(_, property)| property).or(self.inner.as_deref())
    }

    /// Whether `enum`, if there is one, has this value.
    pub fn allows(&self, value: &Value) -> bool {
        self.allowed.is_empty() || self.allowed.contains(value)
    }

    pub fn property(&self, name: &str) -> Option<(&str, &Self)> {
        let (name, property) = &self.properties[self.properties.binary_search_by(|it| (*it.0).cmp(name)).ok()?];
        Some((name, property))
    }

    pub fn required_without_default(&self) -> impl Iterator<Item = &str> {
        let names = self.required.iter().map(|name| &**name);
        names.filter(|name| self.property(name).is_none_or(|(_, property)| property.default.is_none()))
    }
}

/// A pattern or a rule. Those often have a `$` or braces that only look like a placeholder.
pub(super) fn literal(node: Node<'_>) -> Option<&str> {
    let (text, tree) = (node.text(), node.tree());
    let is_placeholder = || text.contains("{{") || text.starts_with("${") || !tree.errors().is_empty();
    node.str().or(Some(text).filter(|text| !text.is_empty() && !is_placeholder()))
}
