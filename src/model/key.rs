//! What objects are known by, and the questions that an index can answer about them.

use super::index::hash;
use crate::kube::{GroupKind, Object, custom_kinds, route};
use crate::policy;

/// Stands for any namespace, in a question about workloads or about one of [`ACROSS_NAMESPACES`].
pub const EVERY_NAMESPACE: &str = "*";

const ACROSS_NAMESPACES: [&str; 6] = ["HTTPRoute", "Ingress", "NetworkPolicy", "Role", "RoleBinding", "ServiceAccount"];

const SIZING: [&str; 3] = ["LimitRange", "Node", "RuntimeClass"];

/// What tells an object from all others in a cluster.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ObjectKey<'a> {
    pub kind: GroupKind<'a>,
    /// Empty for a kind that has none. Objects that name none are taken to go to `default`.
    pub namespace: &'a str,
    pub name: &'a str,
}

/// A question that an index can answer, as a hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Query(u64);

impl Query {
    pub fn named(key: ObjectKey) -> Self {
        Self(hash((0_u8, key)))
    }

    pub fn of_kind(kind: GroupKind, namespace: &str) -> Self {
        Self(hash((1_u8, kind, namespace)))
    }

    /// All objects with a pod template.
    pub fn workloads(namespace: &str) -> Self {
        Self(hash((2_u8, namespace)))
    }

    /// Workloads whose pods have this label.
    pub fn labelled(namespace: &str, label: (&str, &str)) -> Self {
        Self(hash((3_u8, namespace, label)))
    }

    /// Objects of a built-in `kind` whose selector asks for this label or, given `None`, for no fixed label.
    pub fn selecting(kind: &str, namespace: &str, label: Option<(&str, &str)>) -> Self {
        Self(hash((4_u8, kind, namespace, label)))
    }

    /// Autoscalers that aim at this object.
    pub fn scaling(target: ObjectKey) -> Self {
        Self(hash((5_u8, target)))
    }

    /// The CustomResourceDefinitions of a kind.
    pub fn defining(group: &str, kind: &str) -> Self {
        Self(hash((6_u8, group, kind)))
    }

    /// The CustomResourceDefinitions of all kinds in a group.
    pub fn defining_in(group: &str) -> Self {
        Self(hash((7_u8, group)))
    }

    /// What bears on the number and the size of pods and nodes, besides the workloads themselves.
    pub fn sizing() -> Self {
        Self(hash(8_u8))
    }

    /// The Ingresses or Gateway API routes, as `kind` says, that name this host.
    pub fn routing(kind: &str, host: &str) -> Self {
        Self(hash((9_u8, kind, host)))
    }

    pub fn all_definitions() -> Self {
        Self::of_kind(GroupKind::built_in("CustomResourceDefinition"), "")
    }

    /// The custom resources from which a controller makes this Secret.
    pub fn making_secret(namespace: &str, name: &str) -> Self {
        Self(hash((10_u8, namespace, name)))
    }

    /// Admission policies of any engine, with their bindings and exceptions.
    pub fn policies() -> Self {
        Self(hash(11_u8))
    }

    /// The questions that have `object` in their answer.
    pub fn all_of(object: &Object) -> Vec<Self> {
        let (kind, namespace, spec) = (object.group_kind(), object.effective_namespace(), object.spec());
        let key = ObjectKey { kind, namespace, name: object.name() };
        let mut queries = Vec::with_capacity(8);
        queries.extend([Self::named(key), Self::of_kind(kind, namespace)]);
        if ACROSS_NAMESPACES.contains(&kind.name) {
            queries.push(Self::of_kind(kind, EVERY_NAMESPACE));
        }
        if route::is_ingress(object) || route::is_gateway_route(object) {
            let hosts = spec.get("rules").items().map(|rule| rule.get("host")).chain(spec.get("hostnames").items());
            queries.extend(hosts.filter_map(|host| Some(Self::routing(kind.name, host.str()?))));
        }
        if SIZING.contains(&kind.name) || object.scale_target().is_some() {
            queries.push(Self::sizing());
        }
        if object.is_custom() {
            // Only its CRD, which may be read later, says whether it has a namespace.
            queries.extend([Self::named(ObjectKey { namespace: "", ..key }), Self::of_kind(kind, "")]);
        }
        if policy::Kind::of(object).is_some() {
            queries.push(Self::policies());
        }
        if let Some(secret) = custom_kinds::made_secret(object) {
            queries.push(Self::making_secret(namespace, secret.text()));
        }
        if let Some(template) = object.pod_template() {
            queries.extend([Self::workloads(namespace), Self::workloads(EVERY_NAMESPACE)]);
            let labels = template.at("metadata.labels").entries();
            queries.extend(labels.map(|(key, value)| Self::labelled(namespace, (key, value.text()))));
        } else if let Some(selector) = object.pod_selector() {
            queries.extend(selector.pairs().map(|label| Self::selecting(object.kind(), namespace, Some(label))));
            queries.extend(selector.pairs().next().is_none().then(|| Self::selecting(object.kind(), namespace, None)));
        } else if let Some(target) = object.scale_target() {
            let name = target.get("name").text();
            queries.push(Self::scaling(ObjectKey { kind: object.scaled_kind(), namespace, name }));
        } else if object.built_in_kind() == "CustomResourceDefinition" {
            queries.push(Self::defining(spec.get("group").text(), spec.at("names.kind").text()));
            queries.push(Self::defining_in(spec.get("group").text()));
        }
        queries
    }
}
