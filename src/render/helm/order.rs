//! The order in which Helm installs objects.

use crate::yaml::Node;

/// Parted by spaces. Other kinds follow by name.
const KINDS: &str = "PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy \
    PodDisruptionBudget ServiceAccount Secret SecretList ConfigMap StorageClass PersistentVolume PersistentVolumeClaim \
    CustomResourceDefinition ClusterRole ClusterRoleList ClusterRoleBinding ClusterRoleBindingList Role RoleList \
    RoleBinding RoleBindingList Service DaemonSet Pod ReplicationController ReplicaSet Deployment \
    HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService";

/// Hooks come after all else.
pub fn rank(object: Node) -> impl Ord + use<> {
    let kind = object.get("kind").text();
    let is_hook = object.at("metadata.annotations").get("helm.sh/hook").is_set();
    (is_hook, KINDS.split(' ').position(|it| it == kind).unwrap_or(usize::MAX), kind.to_owned())
}
