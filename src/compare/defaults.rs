//! What the server fills in or leaves out, beyond the defaults that schemas state.

use serde_json::{Map, Value, json};

use crate::schema::{Schema, Type};

/// Fields for which `false` or `0` is the same as no value. The server keeps the two apart in all others.
const ZERO_IS_UNSET: &[&str] = &[
    "chapAuthDiscovery",
    "chapAuthSession",
    "failureThreshold",
    "globalDefault",
    "healthCheckNodePort",
    "hostIPC",
    "hostNetwork",
    "hostPID",
    "hostPort",
    "initialDelaySeconds",
    "minReadySeconds",
    "nodePort",
    "paused",
    "periodSeconds",
    "publishNotReadyAddresses",
    "readOnly",
    "sslEnabled",
    "stdin",
    "stdinOnce",
    "successThreshold",
    "targetPort",
    "timeoutSeconds",
    "tty",
    "unschedulable",
    "value",
];

/// Fields for which `""` is a value of its own.
const EMPTY_IS_SET: &[&str] =
    &["PersistentVolumeClaimSpec.storageClassName", "PersistentVolumeClaimSpec.volumeAttributesClassName"];

/// Fields that are always there, so that `{}` is the same as no value.
const ALWAYS_THERE: &[&str] = &["metadata", "resources", "podSelector", "status"];

pub fn means_unset(type_name: &str, key: &str, value: &Value, schema: Schema) -> bool {
    let is_listed = |list: &[&str]| list.iter().any(|it| it.split_once('.') == Some((type_name, key)));
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => {
            entries.is_empty()
                && (schema.ty() == Type::Map
                    || (ALWAYS_THERE.contains(&key)
                        && !is_listed(&["PodSpec.resources", "NetworkPolicyPeer.podSelector"])))
        }
        Value::String(text) if key == "divisor" => text == "0",
        Value::String(text) => text.is_empty() && schema.empty_is_unset() && !is_listed(EMPTY_IS_SET),
        zero => {
            let is_plain = ZERO_IS_UNSET.contains(&key) || (key == "partition" && type_name.ends_with("VolumeSource"));
            is_plain && (*zero == false || *zero == 0) && !is_listed(&["CSIVolumeSource.readOnly"])
        }
    }
}

/// Whether the schema's default applies wherever the type is used.
pub fn is_by_schema(type_name: &str, key: &str) -> bool {
    (type_name, key) != ("PodSpec", "enableServiceLinks")
}

/// Adds the defaults of a built-in type that its schema does not state, or that depend on other fields.
pub fn fill(type_name: &str, fields: &mut Map<String, Value>) {
    let text = |key: &str| fields.get(key).and_then(Value::as_str).unwrap_or_default();
    let rolling = |unavailable: Value, surge: Value| json!({"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": unavailable, "maxSurge": surge}});
    let is_rolling = text("type") == "RollingUpdate";
    let defaults = match type_name {
        "Container" | "EphemeralContainer" => json!({"imagePullPolicy": pull_policy(text("image"))}),
        "ImageVolumeSource" => json!({"pullPolicy": pull_policy(text("reference"))}),
        "ConfigMapVolumeSource" | "SecretVolumeSource" | "DownwardAPIVolumeSource" | "ProjectedVolumeSource" => {
            json!({"defaultMode": 0o644})
        }
        "ObjectFieldSelector" => json!({"apiVersion": "v1"}),
        "ServiceAccountTokenProjection" => json!({"expirationSeconds": 3600}),
        "Volume" if fields.keys().all(|key| key == "name") => json!({"emptyDir": {}}),
        "PodSpec" => {
            if let Some(alias) = fields.remove("serviceAccount") {
                fields.entry("serviceAccountName").or_insert(alias);
            }
            json!({"securityContext": {}})
        }
        "ServicePort" => json!({"targetPort": fields.get("port")}),
        "ServiceSpec" => {
            json!({"internalTrafficPolicy": "Cluster", "externalTrafficPolicy": "Cluster", "ipFamilyPolicy": "SingleStack"})
        }
        "DeploymentSpec" => json!({"strategy": rolling("25%".into(), "25%".into())}),
        "DeploymentStrategy" if is_rolling => rolling("25%".into(), "25%".into()),
        "DaemonSetSpec" => json!({"updateStrategy": rolling(1.into(), 0.into())}),
        "DaemonSetUpdateStrategy" if is_rolling => rolling(1.into(), 0.into()),
        "StatefulSetSpec" => json!({
            "updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"partition": 0}},
            "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"},
        }),
        "StatefulSetUpdateStrategy" if is_rolling => json!({"rollingUpdate": {"partition": 0}}),
        "StatefulSetPersistentVolumeClaimRetentionPolicy" => json!({"whenDeleted": "Retain", "whenScaled": "Retain"}),
        "PersistentVolumeClaim" => {
            fields.retain(|key, _| !["apiVersion", "kind", "status"].contains(&key.as_str()));
            return;
        }
        "ObjectMeta" => return drop(fields.remove("creationTimestamp")),
        "JobSpec" => json!({"suspend": false, "manualSelector": false, "completionMode": "NonIndexed"}),
        "CronJobSpec" => json!({"suspend": false}),
        "RoleRef" => json!({"apiGroup": "rbac.authorization.k8s.io"}),
        "Subject" if text("kind") != "ServiceAccount" => json!({"apiGroup": "rbac.authorization.k8s.io"}),
        "NetworkPolicyPort" => json!({"protocol": "TCP"}),
        "PriorityClass" => json!({"preemptionPolicy": "PreemptLowerPriority"}),
        "PersistentVolumeSpec" => json!({"persistentVolumeReclaimPolicy": "Retain", "volumeMode": "Filesystem"}),
        "CSIDriverSpec" => json!({"attachRequired": true, "volumeLifecycleModes": ["Persistent"]}),
        _ => return,
    };
    if let Value::Object(defaults) = defaults {
        defaults.into_iter().for_each(|(key, default)| _ = fields.entry(key).or_insert(default));
    }
}

/// A Pod gets these, and a pod template does not.
pub fn of_pod(spec: &mut Value) {
    let Some(spec) = spec.as_object_mut() else { return };
    spec.entry("enableServiceLinks").or_insert(true.into());
    let lists = spec.iter_mut().filter(|(key, _)| matches!(key.as_str(), "containers" | "initContainers"));
    for container in lists.filter_map(|(_, list)| list.as_array_mut()).flatten() {
        let Some(resources) = container.get_mut("resources").and_then(Value::as_object_mut) else { continue };
        for (name, limit) in resources.get("limits").and_then(Value::as_object).cloned().unwrap_or_default() {
            if let Some(requests) = resources.entry("requests").or_insert(json!({})).as_object_mut() {
                requests.entry(name).or_insert(limit);
            }
        }
    }
}

fn pull_policy(image: &str) -> &'static str {
    let (name, digest) = image.split_once('@').map_or((image, None), |(name, digest)| (name, Some(digest)));
    match name.rsplit('/').next().and_then(|last| last.split_once(':')) {
        Some((_, "latest")) => "Always",
        None if digest.is_none() && !image.is_empty() => "Always",
        _ => "IfNotPresent",
    }
}
