//! What common custom kinds mean, which no schema says. To teach podsight another, add a row.

use super::Object;
use crate::yaml::Node;

pub enum Meaning {
    /// It runs `spec.replicas` pods of `spec.template` just as they are written.
    Workload,
    /// It scales what the map at this path names, through an HPA of its own.
    Autoscaler { target: &'static str, min: &'static str, max: &'static str, default_range: (i64, i64) },
    /// It makes a Secret, whose name is at the first of these paths that is set.
    MakesSecret(&'static [&'static str]),
    /// Its `spec.selector` picks Services or pods, and each `port` in it names one of their ports.
    Monitor(Monitored),
    /// Its controller joins a container's `command` and `args` into one line for a shell.
    JoinsCommand,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Monitored {
    Services,
    Pods,
}

/// API group, kind and meaning.
const KINDS: &[(&str, &str, Meaning)] = &[
    ("argoproj.io", "Rollout", Meaning::Workload),
    (
        "keda.sh",
        "ScaledObject",
        Meaning::Autoscaler {
            target: "spec.scaleTargetRef",
            min: "spec.minReplicaCount",
            max: "spec.maxReplicaCount",
            default_range: (0, 100),
        },
    ),
    ("external-secrets.io", "ExternalSecret", Meaning::MakesSecret(&["spec.target.name", "metadata.name"])),
    ("bitnami.com", "SealedSecret", Meaning::MakesSecret(&["spec.template.metadata.name", "metadata.name"])),
    ("cert-manager.io", "Certificate", Meaning::MakesSecret(&["spec.secretName"])),
    ("monitoring.coreos.com", "ServiceMonitor", Meaning::Monitor(Monitored::Services)),
    ("monitoring.coreos.com", "PodMonitor", Meaning::Monitor(Monitored::Pods)),
    ("ray.io", "RayCluster", Meaning::JoinsCommand),
    ("ray.io", "RayJob", Meaning::JoinsCommand),
    ("ray.io", "RayService", Meaning::JoinsCommand),
];

pub fn meaning(object: &Object) -> Option<&'static Meaning> {
    if !object.is_custom() {
        return None;
    }
    KINDS
        .iter()
        .find(|(group, kind, _)| *kind == object.kind() && *group == object.group())
        .map(|(.., meaning)| meaning)
}

pub fn is_workload(object: &Object) -> bool {
    matches!(meaning(object), Some(Meaning::Workload))
}

pub fn joins_command(object: &Object) -> bool {
    matches!(meaning(object), Some(Meaning::JoinsCommand))
}

pub fn monitored(object: &Object) -> Option<Monitored> {
    let Meaning::Monitor(monitored) = meaning(object)? else { return None };
    Some(*monitored)
}

/// The name of the Secret that it makes.
pub fn made_secret(object: &Object) -> Option<Node<'_>> {
    let Meaning::MakesSecret(paths) = meaning(object)? else { return None };
    paths.iter().map(|path| object.root().at(path)).find(|it| it.is_set())
}

/// The fewest and the most pods that a custom autoscaler allows.
pub fn scaling_range(object: &Object) -> Option<(i64, i64)> {
    let Meaning::Autoscaler { min, max, default_range, .. } = meaning(object)? else { return None };
    let count = |path: &str, default| super::autoscaler::count(object.root().at(path)).or(default);
    Some((count(min, default_range.0)?, count(max, default_range.1)?)).filter(|(min, max)| min <= max)
}
