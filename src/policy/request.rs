//! One request to the API server, and the way from there to the other objects of its cluster.

use std::sync::Arc;

use smol_str::SmolStr;

use super::scalars::{has_wildcard, wildcard_matches};
use super::value::{Origin, Value};
use super::verdict::{Doubt, Stop, Truth, all, any, not};
use crate::kube::network::NAMESPACE_LABEL;
use crate::kube::{GroupKind, Version};
use crate::schema::{BuiltInKind, Schema};
use crate::yaml::{DocId, Tree};

#[derive(Clone)]
pub struct Request<'a> {
    pub operation: &'static str,
    pub group: SmolStr,
    pub version: SmolStr,
    pub kind: SmolStr,
    /// The name of the kind in a URL.
    pub resource: SmolStr,
    pub subresource: SmolStr,
    /// The object's name. For a Pod that a controller names, two names that it might get.
    pub names: Vec<String>,
    /// Empty for an object that is in none.
    pub namespace: SmolStr,
    pub namespace_object: Value,
    pub object: Value,
    /// Whether a mutation was skipped that could have changed any part of `object`.
    pub may_differ: bool,
    /// The values that have gone into the mutations of `object`.
    pub inputs: Vec<Origin>,
    pub old_object: Value,
    /// A map of `userInfo`, `roles` and `clusterRoles`. It is null in a test that names no user.
    pub user: Value,
    pub schema: Option<Schema<'a>>,
    pub kubernetes: Version,
    /// The variables that a test gives: under `""` those for all rules, and under a rule's name its own.
    pub given: Value,
}

/// The objects that a policy can look up.
pub trait Cluster {
    /// Those of a kind in a namespace that are in view, or only the one with `name`.
    fn objects(&self, kind: GroupKind, namespace: &str, name: Option<&str>) -> Vec<Value>;

    /// The document of an object that it has given out.
    fn tree(&self, id: DocId) -> Option<Arc<Tree>>;

    /// Whether it is a test's. Such a cluster has no objects but those in view, and no service to call.
    fn is_mocked(&self) -> bool {
        false
    }

    /// The kind that has this name in a URL.
    fn kind_of(&self, resource: &str) -> Option<String> {
        BuiltInKind::with_resource(resource).next().map(|it| it.name().to_owned())
    }

    /// What a registry says of an image.
    fn image(&self, _reference: &str) -> Result<Value, Stop> {
        Err(Doubt::Registry.into())
    }

    fn object(&self, kind: GroupKind, namespace: &str, name: &str) -> Result<Value, Stop> {
        match self.objects(kind, namespace, Some(name)).pop() {
            Some(object) => Ok(object),
            None if self.is_mocked() => Err(Stop::Error("an object that it reads is not there")),
            None => Err(Doubt::Unseen.into()),
        }
    }
}

impl Request<'_> {
    /// The object that the request is about. For a deletion, that is the old one.
    pub fn subject(&self) -> &Value {
        if self.object.is_null() { &self.old_object } else { &self.object }
    }

    pub fn is_for(&self, kind: &str) -> bool {
        self.group.is_empty() && self.kind == kind
    }

    /// Whether the messages of a policy could quote a Secret's data.
    pub fn is_secret(&self) -> bool {
        self.kind == "Secret"
    }

    pub fn has_name(&self, is_meant: impl Fn(&str) -> bool) -> Truth {
        if let [_] = self.names[..] {
            self.subject().at("metadata.name").known()?;
        }
        match self.names.iter().filter(|it| is_meant(it)).count() {
            0 => Ok(false),
            count if count == self.names.len() => Ok(true),
            _ => Err(Doubt::Added),
        }
    }

    /// Whether its namespace has a name that one of these patterns fits. A Namespace is in itself.
    pub fn is_in(&self, patterns: &Value) -> Truth {
        let is_meant = |name: &str| patterns.texts().any(|it| wildcard_matches(it, name));
        if self.is_for("Namespace") {
            return self.has_name(is_meant);
        }
        match self.subject().at("metadata.namespace").doubt() {
            Some(Doubt::Placeholder) => Err(Doubt::Placeholder),
            // What names no namespace may be applied to any, so a rule for just `default` is not sure to match.
            Some(Doubt::Added) if is_meant(&self.namespace) && !is_meant("other") => Err(Doubt::Added),
            _ => Ok(is_meant(&self.namespace)),
        }
    }

    pub fn has_labels(&self, selector: &Value) -> Truth {
        selects(selector, self.subject().at("metadata.labels"), None)
    }

    pub fn namespace_has_labels(&self, selector: &Value) -> Truth {
        let labels = self.namespace_object.at("metadata.labels");
        selects(selector, labels, (labels.doubt() == Some(Doubt::Unseen)).then_some(&self.namespace))
    }

    /// What expressions get as `request`, but for its objects.
    pub fn description(&self) -> Value {
        let with_version = |key, name: &str| {
            Value::map([("group", (*self.group).into()), ("version", (*self.version).into()), (key, name.into())])
        };
        let (kind, resource) = (with_version("kind", &self.kind), with_version("resource", &self.resource));
        let metadata = self.subject().get("metadata");
        let mut request = Value::map([
            ("operation", self.operation.into()),
            ("name", metadata.get("name").clone()),
            ("kind", kind.clone()),
            ("requestKind", kind),
            ("resource", resource.clone()),
            ("requestResource", resource),
            ("dryRun", false.into()),
            ("options", Value::unknown(Doubt::User)),
            ("uid", Value::unknown(Doubt::Added)),
        ]);
        if let Some(namespace) = metadata.entry("namespace") {
            request.set("namespace", namespace.clone());
        }
        if !self.subresource.is_empty() {
            request.set("subResource", &*self.subresource);
        }
        request
    }
}

/// Whether a label selector matches. `namespace` is the name of a Namespace of which nothing else is known.
pub fn selects(selector: &Value, labels: &Value, namespace: Option<&SmolStr>) -> Truth {
    let label = |key: &str| match namespace {
        Some(name) if key == NAMESPACE_LABEL => Ok(Some(name.as_str())),
        _ => Ok(labels.get(key).known()?.str()),
    };
    let pairs = selector.certain()?.get("matchLabels").entries().map(|(key, wanted)| {
        let fits = |value: Option<&str>| value.is_some_and(|it| wildcard_matches(wanted.text(), it));
        if !has_wildcard(key) {
            return label(key).map(fits);
        }
        let namesakes = labels.known()?.entries().filter(|(name, _)| wildcard_matches(key, name));
        any(namesakes.map(|(name, _)| label(name).map(fits)))
    });
    let expressions = selector.get("matchExpressions").items().iter().map(|expression| {
        let value = label(expression.get("key").text());
        let is_listed = value.map(|value| expression.get("values").texts().any(|it| Some(it) == value));
        match expression.get("operator").text() {
            "In" => is_listed,
            "NotIn" => not(is_listed),
            "Exists" => value.map(|it| it.is_some()),
            "DoesNotExist" => value.map(|it| it.is_none()),
            _ => Ok(false),
        }
    });
    all(pairs.chain(expressions))
}
