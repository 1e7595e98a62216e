//! The fields that a map may still get.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Completion, Spot};
use crate::ide::fields;
use crate::schema::Field;

/// The fields that people write most, in the order in which they usually do.
const COMMON: &str = "apiVersion kind metadata name namespace labels annotations spec data stringData image replicas \
    schedule selector matchLabels template jobTemplate containers containerPort port targetPort mountPath value \
    valueFrom key type path command args ports env envFrom resources requests limits volumeMounts httpGet tcpSocket \
    exec grpc readinessProbe livenessProbe startupProbe periodSeconds timeoutSeconds failureThreshold \
    initialDelaySeconds initContainers volumes serviceAccountName securityContext imagePullPolicy restartPolicy \
    nodeSelector tolerations affinity strategy protocol configMap secret secretName emptyDir persistentVolumeClaim \
    configMapKeyRef secretKeyRef fieldRef readOnly subPath runAsNonRoot allowPrivilegeEscalation capabilities \
    readOnlyRootFilesystem runAsUser minReplicas maxReplicas metrics ingressClassName rules tls host http \
    accessModes storageClassName subjects roleRef apiGroups";
static PLACES: LazyLock<FxHashMap<&str, usize>> = LazyLock::new(|| COMMON.split(' ').zip(0..).collect());

/// Fields of `metadata` that the server writes.
const SERVER_SET: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Required,
    Ordinary,
    ServerSet,
    Deprecated,
}

pub fn fields(spot: &Spot) -> Option<Vec<Completion>> {
    let (map, schema) = (spot.map?, spot.schema?);
    let rank = |field: &Field| match field.name {
        _ if field.required => Rank::Required,
        "apiVersion" | "kind" | "metadata" if map == spot.root => Rank::Required,
        _ if fields::is_deprecated(field.schema) => Rank::Deprecated,
        "status" if schema.field("spec").is_some() => Rank::ServerSet,
        name if schema.name() == Some("ObjectMeta") && SERVER_SET.contains(&name) => Rank::ServerSet,
        _ => Rank::Ordinary,
    };
    let mut missing: Vec<_> =
        schema.fields().filter(|field| !map.get(field.name).is_written()).map(|field| (rank(&field), field)).collect();
    missing.sort_by_cached_key(|(rank, field)| (*rank, *PLACES.get(field.name).unwrap_or(&usize::MAX), field.name));
    let item = |(rank, field): (Rank, Field)| Completion {
        detail: fields::type_name(field.schema) + if field.required { ", required" } else { "" },
        summary: fields::summary(field.schema.description()),
        is_deprecated: rank == Rank::Deprecated,
        ..spot.key(field.name, field.schema.ty())
    };
    Some(missing.into_iter().map(item).collect())
}
