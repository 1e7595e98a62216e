//! The order in which Kustomize prints objects.

use super::resource::Resource;
use crate::yaml::Draft;

/// What other objects depend on.
const FIRST: [&str; 22] = [
    "Namespace",
    "ResourceQuota",
    "StorageClass",
    "CustomResourceDefinition",
    "ServiceAccount",
    "PodSecurityPolicy",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ConfigMap",
    "Secret",
    "Endpoints",
    "Service",
    "LimitRange",
    "PriorityClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];

/// What could stand in the way of other objects.
const LAST: [&str; 2] = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

/// `options` are the kustomization's `sortOptions`.
pub fn sort(resources: &mut [Resource], options: &Draft) {
    if options.text_of("order") == "fifo" {
        return;
    }
    let custom = options.get("legacySortOptions");
    let kinds = |key: &str, usual: &[&str]| -> Vec<String> {
        if custom.is_set() {
            return custom.get(key).items().iter().map(|it| it.text().to_owned()).collect();
        }
        usual.iter().map(ToString::to_string).collect()
    };
    let (first, last) = (kinds("orderFirst", &FIRST), kinds("orderLast", &LAST));
    resources.sort_by_cached_key(|resource| {
        let ((group, version), kind, metadata) = (resource.group_and_version(), resource.kind(), resource.metadata());
        let position = |kinds: &[String]| kinds.iter().rposition(|it| it == kind);
        let rank = match (position(&first), position(&last)) {
            (_, Some(at)) => first.len() + 1 + at,
            (Some(at), None) => at,
            (None, None) => first.len(),
        };
        // Kustomize compares joined texts, in which a part that is missing sorts after all others.
        let part = |text: &str| if text.is_empty() { "~".to_owned() } else { text.to_owned() };
        let is_core_namespace = kind == "Namespace" && group.is_empty() && position(&first).is_some();
        let type_name = format!("{}_{}_{kind}", part(group), part(version));
        (
            rank,
            !is_core_namespace,
            type_name,
            format!("{}|{}", part(metadata.text_of("namespace")), metadata.text_of("name")),
        )
    });
}
