//! The changes that the API server refuses on a live object.

use serde_json::Value;

use super::fields::{Field, joined};
use crate::kube::{Object, Quantity};
use crate::message::{Message, Origins};
use crate::phrase::{code, shorten};
use crate::schema::{Budget, Custom, Schema};
use crate::secrets::FieldPath;
use crate::workspace::Scope;
use crate::yaml::{Node, Place};

pub struct Refusal {
    pub place: Place,
    pub field: FieldPath,
    pub message: Message,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The server's own checks, or the tool.
    Server,
    Policy,
    /// A policy lets the workload through, so its sync goes on, but refuses its Pods.
    PolicyForPods,
}

/// Parts of a kind that are fixed once the object exists.
struct Frozen {
    kinds: &'static [&'static str],
    paths: &'static [&'static str],
    /// What may change within them.
    but: &'static [&'static str],
    way_out: &'static str,
}

const REPLACE: &str = "Delete it and create it again, or give it a new name.";

const fn frozen(kinds: &'static [&'static str], paths: &'static [&'static str]) -> Frozen {
    Frozen { kinds, paths, but: &[], way_out: REPLACE }
}

const FROZEN: &[Frozen] = &[
    Frozen {
        way_out: "Keep the old selector, or give it a new name so that it is replaced.",
        ..frozen(&["Deployment", "DaemonSet", "ReplicaSet"], &["spec.selector"])
    },
    Frozen {
        way_out: "Delete it with `--cascade=orphan`, which keeps its pods and claims, and apply it again. Claims that exist must be changed one by one.",
        ..frozen(&["StatefulSet"], &["spec.volumeClaimTemplates"])
    },
    Frozen {
        way_out: "Keep the old value, or delete it and apply it again. Its claims stay.",
        ..frozen(&["StatefulSet"], &["spec.selector", "spec.serviceName", "spec.podManagementPolicy"])
    },
    Frozen {
        way_out: "Give it a new name, or have it deleted first. Either way it runs again.",
        ..frozen(
            &["Job"],
            &[
                "spec.template",
                "spec.selector",
                "spec.completions",
                "spec.completionMode",
                "spec.podFailurePolicy",
                "spec.backoffLimitPerIndex",
                "spec.managedBy",
                "spec.successPolicy",
            ],
        )
    },
    Frozen { but: &["spec.containers.image", "spec.initContainers.image"], ..frozen(&["Pod"], &["spec"]) },
    frozen(&["Service"], &["spec.clusterIP", "spec.clusterIPs", "spec.loadBalancerClass", "spec.healthCheckNodePort"]),
    Frozen {
        way_out: "It is marked immutable: give the new content a new name.",
        ..frozen(&["ConfigMap", "Secret"], &["data", "binaryData", "immutable"])
    },
    frozen(&["Secret"], &["type"]),
    Frozen {
        but: &["spec.resources.requests", "spec.volumeAttributesClassName"],
        way_out: "Make a claim with a new name, and copy the data.",
        ..frozen(&["PersistentVolumeClaim"], &["spec"])
    },
    Frozen {
        but: &[
            "spec.capacity",
            "spec.accessModes",
            "spec.claimRef",
            "spec.persistentVolumeReclaimPolicy",
            "spec.storageClassName",
            "spec.mountOptions",
            "spec.volumeAttributesClassName",
        ],
        ..frozen(&["PersistentVolume"], &["spec"])
    },
    frozen(&["StorageClass"], &["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"]),
    frozen(&["VolumeAttributesClass"], &["driverName", "parameters"]),
    frozen(&["CSIDriver"], &["spec.attachRequired", "spec.volumeLifecycleModes"]),
    frozen(&["RoleBinding", "ClusterRoleBinding"], &["roleRef"]),
    frozen(&["PriorityClass"], &["value", "preemptionPolicy"]),
    frozen(&["IngressClass"], &["spec.controller"]),
    frozen(&["RuntimeClass"], &["handler"]),
    frozen(&["ResourceQuota"], &["spec.scopes"]),
    frozen(&["EndpointSlice"], &["addressType"]),
    frozen(&["ResourceClaim", "ResourceClaimTemplate", "VolumeAttachment"], &["spec"]),
    Frozen {
        way_out: "Deleting a CRD deletes all of its objects, so save those first.",
        ..frozen(&["CustomResourceDefinition"], &["spec.scope", "spec.names.kind"])
    },
];

/// What a suspended Job that has not started may change about where its pods go.
const PLACEMENT: [&str; 5] = [
    "spec.template.metadata",
    "spec.template.spec.affinity",
    "spec.template.spec.nodeSelector",
    "spec.template.spec.tolerations",
    "spec.template.spec.schedulingGates",
];

pub fn refusals(old: &Object, new: &Scope, fields: &[Field]) -> Vec<Refusal> {
    let (kind, mut found) = (new.object.built_in_kind(), Vec::new());
    let certain = || fields.iter().filter(|it| it.is_certain() && !it.is_undone());
    for row in FROZEN.iter().filter(|row| row.kinds.contains(&kind)) {
        for path in row.paths {
            let is_refused = |it: &&Field| {
                it.is_within(path)
                    && !row.but.iter().any(|but| it.is_within(but))
                    && !is_let_through(old, new.object, it)
            };
            found.extend(certain().find(is_refused).map(|field| {
                let what = if *path == "spec" { &field.path } else { *path };
                refusal(
                    field,
                    format!("{} cannot change on a live {kind}, so the update is refused. {}", code(what), row.way_out),
                )
            }));
        }
    }
    if kind == "PersistentVolumeClaim" {
        found.extend(class_annotation(old, new.object));
        found.extend(certain().filter(|it| it.path == "spec.resources.requests.storage").filter_map(shrinking));
    }
    if let Some(custom) = new.schema().and_then(Schema::custom) {
        transitions(custom, old.root(), new.object.root(), new, &mut Budget::default(), &mut found);
    }
    found
}

fn refusal(field: &Field, message: String) -> Refusal {
    Refusal {
        cause: Cause::Server,
        place: field.new.mark(),
        field: field.path.clone().into(),
        message: Message::new(message, Origins::of_node(field.old)),
    }
}

/// The annotation that came before `storageClassName` is as fixed as that, but its value may move there.
fn class_annotation(old: &Object, new: &Object) -> Option<Refusal> {
    const KEY: &str = "volume.beta.kubernetes.io/storage-class";
    let [before, after] = [old, new].map(|it| it.root().at("metadata.annotations").get(KEY));
    let has_moved = !after.is_set() && new.spec().get("storageClassName").text() == before.text();
    let message = "The class of a live claim cannot change, so the update is refused. Make a claim with a new name, and copy the data.";
    (before.is_certain() && after.is_certain() && before.text() != after.text() && !has_moved).then(|| Refusal {
        cause: Cause::Server,
        place: after.mark(),
        field: joined("metadata.annotations", KEY).into(),
        message: message.into(),
    })
}

fn shrinking(field: &Field) -> Option<Refusal> {
    let (old, new) = (Quantity::of(field.old)?, Quantity::of(field.new)?);
    let way_out = "Make a smaller claim with a new name, and copy the data.";
    (new < old).then(|| {
        refusal(field, format!("A claim cannot shrink from {old} to {new}, so the update is refused. {way_out}"))
    })
}

/// The cases in which the server takes a change to a part that is otherwise frozen, or may.
fn is_let_through(old: &Object, new: &Object, field: &Field) -> bool {
    let (before, after) = (old.spec(), new.spec());
    let (is_added, is_removed) = (field.before.is_none(), field.after.is_none());
    let is_any = |paths: &[&str]| paths.iter().any(|it| field.is_within(it));
    let both_are = |ty: &str| [before, after].iter().all(|it| it.get("type").text() == ty);
    match old.built_in_kind() {
        "ConfigMap" | "Secret" => !field.is_within("type") && old.root().get("immutable").bool() != Some(true),
        "Job" if field.is_within("spec.completions") => {
            let is_default = |value: &Option<Value>, spec: Node| {
                value.as_ref().map_or(!spec.get("parallelism").is_set(), |it| *it == 1)
            };
            let is_elastic =
                after.get("completionMode").text() == "Indexed" && after.get("parallelism").same_value(field.new);
            // A Job keeps the count that it was given by default, unless it is told otherwise.
            is_elastic || (is_default(&field.before, before) && is_default(&field.after, after))
        }
        "Job" => before.get("suspend").bool() == Some(true) && is_any(&PLACEMENT),
        "Pod" if field.is_within("spec.activeDeadlineSeconds") => {
            is_added || (!is_removed && field.new.int() < field.old.int())
        }
        "Pod" if field.is_within("spec.tolerations") => {
            let essence = |it: Node| ["key", "operator", "value", "effect"].map(|key| it.get(key).text().to_owned());
            let [old, new] = [before, after].map(|it| Vec::from_iter(it.get("tolerations").items().map(essence)));
            // Admission has added two, and does not add them again to a list that tolerates every taint.
            let takes_all = |list: &[[String; 4]]| {
                list.iter().any(|[key, _, _, effect]| key.is_empty() && ["", "NoExecute"].contains(&&**effect))
            };
            old.iter().all(|it| new.contains(it)) && (takes_all(&old) || !takes_all(&new))
        }
        "Pod" if field.is_within("spec.schedulingGates") => is_removed,
        // Admission fills these in, so what is added may be what is there.
        "Pod" if is_added && field.is_within("spec.serviceAccountName") => field.new.text() == "default",
        "Pod" if is_added && is_any(&["spec.priority", "spec.preemptionPolicy"]) => {
            after.get("priorityClassName").is_set() || ["0", "PreemptLowerPriority"].contains(&field.new.text())
        }
        "Pod" => {
            !before.get("schedulingGates").is_empty() && is_any(&["spec.nodeSelector", "spec.affinity.nodeAffinity"])
        }
        "Service" if field.is_within("spec.loadBalancerClass") => !both_are("LoadBalancer"),
        "Service" => {
            let has_no_address = [before, after].iter().any(|it| it.get("type").text() == "ExternalName");
            let is_headless = |spec: Node| {
                [spec.get("clusterIP"), spec.get("clusterIPs").item(0)].iter().any(|it| it.text() == "None")
            };
            has_no_address || is_removed || (is_added && (is_headless(before) || !is_headless(after)))
        }
        "PersistentVolumeClaim" => is_added && is_any(&["spec.volumeName", "spec.storageClassName"]),
        "PersistentVolume" => {
            is_added && ["spec.nodeAffinity", "spec.csi.controllerExpandSecretRef"].contains(&&*field.path)
        }
        _ => false,
    }
}

/// Runs a CRD's rules with `oldSelf`. The server runs them wherever a value is there both before and after.
fn transitions(custom: &Custom, old: Node, new: Node, scope: &Scope, budget: &mut Budget, found: &mut Vec<Refusal>) {
    if !old.is_set() || !new.is_set() || old.same_value(new) {
        return;
    }
    if !custom.transition_rules.is_empty() && old.is_certain() && new.is_certain() {
        for rule in custom.broken_transitions(&custom.completed(old), &custom.completed(new), budget) {
            let said = if rule.message.is_empty() {
                code(&rule.source)
            } else {
                shorten(rule.message.trim_end_matches('.'), 300)
            };
            let (node, message) =
                (new.at(&rule.field_path), format!("The CRD refuses this change on a live object: {said}. {REPLACE}"));
            found.push(Refusal {
                cause: Cause::Server,
                place: node.mark(),
                field: node.path_from(scope.object.root()).into(),
                message: message.into(),
            });
        }
    }
    let schema = Schema::of_custom(custom, scope.version);
    for (key, child) in new.entries() {
        if let Some(inner) = schema.get(key).and_then(Schema::custom) {
            transitions(inner, old.get(key), child, scope, budget, found);
        }
    }
    // Only the items of a list with keys have a past.
    if let Some(inner) = schema.item().and_then(Schema::custom)
        && schema.list_keys().next().is_some()
    {
        for item in new.items() {
            let earlier = old.items().find(|it| schema.list_keys().all(|key| it.get(key).same_value(item.get(key))));
            earlier.into_iter().for_each(|earlier| transitions(inner, earlier, item, scope, budget, found));
        }
    }
}
