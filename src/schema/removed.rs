//! API versions that were gone before the oldest supported release. Later removals are in `schemas/kinds.txt`.

use super::Version;

pub struct Removed {
    api_version: &'static str,
    /// Separated by spaces.
    kinds: &'static str,
    /// The first release without it.
    pub since: Version,
    /// Whether the successor reads the same fields the same way, defaults included.
    pub same_meaning: bool,
}

const fn changed(api_version: &'static str, kinds: &'static str, minor: u8) -> Removed {
    Removed { api_version, kinds, since: Version(minor), same_meaning: false }
}

const fn renamed(api_version: &'static str, kinds: &'static str, minor: u8) -> Removed {
    Removed { same_meaning: true, ..changed(api_version, kinds, minor) }
}

const REMOVED: &[Removed] = &[
    changed("admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration", 22),
    changed("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", 22),
    renamed("apiregistration.k8s.io/v1beta1", "APIService", 22),
    changed("apps/v1beta1", "ControllerRevision Deployment StatefulSet", 16),
    changed("apps/v1beta2", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet", 16),
    renamed("authentication.k8s.io/v1beta1", "TokenReview", 22),
    changed("authorization.k8s.io/v1beta1", "LocalSubjectAccessReview SelfSubjectAccessReview SubjectAccessReview", 22),
    changed("autoscaling/v2beta1", "HorizontalPodAutoscaler", 25),
    renamed("autoscaling/v2beta2", "HorizontalPodAutoscaler", 26),
    renamed("batch/v1beta1", "CronJob", 25),
    changed("batch/v2alpha1", "CronJob", 21),
    changed("certificates.k8s.io/v1beta1", "CertificateSigningRequest", 22),
    renamed("coordination.k8s.io/v1beta1", "Lease", 22),
    changed("discovery.k8s.io/v1beta1", "EndpointSlice", 25),
    changed("events.k8s.io/v1beta1", "Event", 25),
    changed("extensions/v1beta1", "DaemonSet Deployment PodSecurityPolicy ReplicaSet", 16),
    changed("extensions/v1beta1", "Ingress", 22),
    renamed("extensions/v1beta1", "NetworkPolicy", 16),
    changed("flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema PriorityLevelConfiguration", 26),
    changed("flowcontrol.apiserver.k8s.io/v1beta2", "FlowSchema PriorityLevelConfiguration", 29),
    changed("networking.k8s.io/v1beta1", "Ingress", 22),
    renamed("networking.k8s.io/v1beta1", "IngressClass", 22),
    renamed("node.k8s.io/v1beta1", "RuntimeClass", 25),
    // In `policy/v1`, an empty selector selects every pod and not none.
    changed("policy/v1beta1", "PodDisruptionBudget PodSecurityPolicy", 25),
    renamed("rbac.authorization.k8s.io/v1beta1", "ClusterRole ClusterRoleBinding Role RoleBinding", 22),
    renamed("scheduling.k8s.io/v1beta1", "PriorityClass", 22),
    renamed("storage.k8s.io/v1beta1", "CSIDriver CSINode StorageClass VolumeAttachment", 22),
    renamed("storage.k8s.io/v1beta1", "CSIStorageCapacity", 27),
];

impl Removed {
    pub fn find(api_version: &str, kind: &str) -> Option<&'static Self> {
        REMOVED.iter().find(|it| it.api_version == api_version && it.kinds.split(' ').any(|name| name == kind))
    }
}
