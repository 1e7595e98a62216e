//! What there is to grant: the resources, subresources and verbs that RBAC is asked about.

use std::sync::LazyLock;

use super::{Object, Version};
use crate::schema::BuiltInKind;
use crate::yaml::Node;

pub const VERBS: [&str; 8] = ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];
/// Verbs that no request has, but that admission and other components ask about.
const SPECIAL_VERBS: [&str; 9] = [
    "use",
    "bind",
    "escalate",
    "impersonate",
    "approve",
    "sign",
    "attest",
    "proxy",
    "request-serviceaccounts-token-audience",
];

/// The subresources besides `status` and `finalizers`, which any resource may have. The kubelet asks about those of nodes.
const SUBRESOURCES: [(&str, &str); 11] = [
    ("pods", "attach binding ephemeralcontainers eviction exec log portforward proxy resize"),
    ("nodes", "checkpoint configz healthz log metrics pods proxy spec stats"),
    ("services", "proxy"),
    ("serviceaccounts", "token"),
    ("namespaces", "finalize"),
    ("certificatesigningrequests", "approval nodeclient selfnodeclient"),
    ("resourceclaims", "binding driver"),
    ("deployments", "scale"),
    ("replicasets", "scale"),
    ("statefulsets", "scale"),
    ("replicationcontrollers", "scale"),
];

/// Resources that have no kind, and are only asked about.
const VIRTUAL: [(&str, &str); 5] = [
    ("", "users"),
    ("", "groups"),
    ("authentication.k8s.io", "userextras"),
    ("authentication.k8s.io", "uids"),
    ("certificates.k8s.io", "signers"),
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resource {
    pub group: String,
    pub plural: String,
    pub kind: String,
    pub is_namespaced: bool,
}

impl Resource {
    /// Those of every supported release: a role is often written for several.
    pub fn built_in() -> &'static [Self] {
        static ALL: LazyLock<Vec<Resource>> = LazyLock::new(|| {
            let of_kind = |it: &BuiltInKind| Resource {
                group: it.group().into(),
                plural: it.resource(),
                kind: it.name().into(),
                is_namespaced: it.namespaced,
            };
            let asked = |(group, plural): (&str, &str)| Resource {
                group: group.into(),
                plural: plural.into(),
                kind: String::new(),
                is_namespaced: true,
            };
            let is_served = |it: &&BuiltInKind| {
                it.versions.until >= Version::OLDEST && !matches!(it.name(), "Scale" | "Eviction" | "TokenRequest")
            };
            let mut all: Vec<_> = BuiltInKind::all().filter(is_served).map(of_kind).chain(VIRTUAL.map(asked)).collect();
            all.sort();
            all.dedup();
            all
        });
        &ALL
    }

    pub fn defined_by(definition: &Object) -> Option<Self> {
        let text = |path| definition.spec().at(path).str().map(str::to_owned);
        let is_namespaced = definition.spec().get("scope").text() != "Cluster";
        Some(Self { group: text("group")?, plural: text("names.plural")?, kind: text("names.kind")?, is_namespaced })
    }

    /// Whether it is a built-in one that came after that release.
    pub fn is_newer_than(&self, version: Version) -> bool {
        let own = BuiltInKind::all().filter(|it| it.group() == self.group && it.name() == self.kind);
        own.map(|it| it.versions.since).min().is_some_and(|first| first > version)
    }

    pub fn subresources(&self) -> impl Iterator<Item = &'static str> + use<> {
        let own = SUBRESOURCES.iter().find(|(plural, _)| *plural == self.plural).map_or("", |(_, names)| names);
        own.split_whitespace().chain(["status", "finalizers"])
    }

    /// Whether a request for it can carry a namespace, so that a Role can grant it. A Namespace counts as lying in
    /// itself, and a binding or a pod asks in its own namespace about what it binds or uses.
    pub fn is_in_reach_of_role(&self, verb: &str) -> bool {
        self.is_namespaced
            || self.plural == "namespaces"
            || is_special_verb(verb)
            || (verb == "*" && self.plural == "clusterroles")
    }
}

pub fn is_special_verb(verb: &str) -> bool {
    SPECIAL_VERBS.contains(&verb) || verb.contains(':')
}

pub fn is_role(object: &Object) -> bool {
    matches!(object.built_in_kind(), "Role" | "ClusterRole")
}

pub fn is_binding(object: &Object) -> bool {
    matches!(object.built_in_kind(), "RoleBinding" | "ClusterRoleBinding")
}

/// Whether a subject of `binding` stands for this ServiceAccount.
pub fn covers_account(binding: &Object, subject: Node, account: &Object) -> bool {
    let (name, namespace) = (subject.get("name").text(), account.effective_namespace());
    match subject.get("kind").text() {
        "ServiceAccount" => {
            name == account.name()
                && subject.get("namespace").str().unwrap_or(binding.effective_namespace()) == namespace
        }
        "User" => name == format!("system:serviceaccount:{namespace}:{}", account.name()),
        "Group" => {
            matches!(name, "system:authenticated" | "system:serviceaccounts")
                || name == format!("system:serviceaccounts:{namespace}")
        }
        _ => false,
    }
}
