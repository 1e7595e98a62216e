//! An object as admission sees it: decoded into its types, with the server's defaults.

use serde_json::{Map, Value as Json, json};

use super::Quantity;
use super::image::Image;
use crate::schema::{Schema, Type};
use crate::yaml::Node;

/// The numbers and switches that are not stored when they are zero or false. The others keep what was written.
const DROPPED_AT_ZERO: &str = "failureThreshold globalDefault hostIPC hostNetwork hostPID hostPort initialDelaySeconds minReadySeconds \
                               nodePort paused periodSeconds publishNotReadyAddresses readOnly stdin stdinOnce successThreshold \
                               timeoutSeconds tty unschedulable";

/// By kind, the fields that the server fills in from its own state, or by rules that are not followed here. A path
/// counts only where it is not written, and a lone name always.
const FILLED_IN: [(&str, &str); 16] = [
    ("CertificateSigningRequest", "groups username extra"),
    ("CustomResourceDefinition", "spec.conversion spec.names.listKind spec.names.singular"),
    ("DaemonSet", "metadata.annotations"),
    ("EndpointSlice", "conditions"),
    ("HorizontalPodAutoscaler", "spec.metrics behavior"),
    ("Ingress", "spec.ingressClassName"),
    (
        "Job",
        "spec.selector spec.completions spec.backoffLimit spec.podReplacementPolicy spec.manualSelector metadata.labels",
    ),
    ("LimitRange", "limits"),
    ("Namespace", "finalizers"),
    ("PersistentVolume", "finalizers"),
    ("PersistentVolumeClaim", "spec.storageClassName finalizers dataSource dataSourceRef"),
    (
        "Pod",
        "tolerations spec.priority spec.priorityClassName spec.preemptionPolicy spec.overhead spec.imagePullSecrets",
    ),
    ("ReplicationController", "spec.selector metadata.labels"),
    (
        "Service",
        "spec.clusterIP spec.clusterIPs spec.ipFamilies spec.ipFamilyPolicy nodePort spec.healthCheckNodePort \
                 spec.externalTrafficPolicy spec.internalTrafficPolicy spec.allocateLoadBalancerNodePorts sessionAffinityConfig",
    ),
    ("StatefulSet", "status"),
    ("VolumeAttributesClass", "finalizers"),
];

/// By kind, how a key starts from which the server derives another field, and that field.
const DERIVED: [(&str, &str, &str); 4] = [
    ("Pod", "container.apparmor.security.beta.kubernetes.io/", "securityContext"),
    ("Pod", "matchLabelKeys", "matchExpressions"),
    ("Pod", "mismatchLabelKeys", "matchExpressions"),
    ("Secret", "stringData", "data"),
];

/// The names of the fields whose stored values do not follow from what is written in `root`.
pub fn filled_in(kind: &str, root: Node) -> Vec<&'static str> {
    let paths = FILLED_IN.iter().filter(|it| it.0 == kind).flat_map(|it| it.1.split(' '));
    let names =
        paths.filter(|path| !path.contains('.') || !root.at(path).is_set()).filter_map(|path| path.rsplit('.').next());
    let derived =
        DERIVED.iter().filter(|it| it.0 == kind && root.descendants().any(|node| node.name().starts_with(it.1)));
    let is_unlabelled_job = kind == "Job" && root.at("spec.template.metadata.labels").is_empty();
    names.chain(derived.map(|it| it.2)).chain(is_unlabelled_job.then_some("template.metadata")).collect()
}

/// `node` must be certain.
pub fn decoded(node: Node, schema: Schema) -> Json {
    match schema.ty() {
        Type::Quantity => Quantity::of(node).map_or_else(|| node.to_json(), |it| it.stored().to_string().into()),
        Type::List => {
            node.items().map(|item| schema.item().map_or_else(|| item.to_json(), |it| decoded(item, it))).collect()
        }
        Type::Map => {
            let entry = |(key, value): (&str, Node)| {
                (key.to_owned(), schema.get(key).map_or_else(|| value.to_json(), |it| decoded(value, it)))
            };
            node.entries().map(entry).collect()
        }
        Type::Object => object(node, schema),
        Type::String if node.is_absent() => "".into(),
        _ => node.to_json(),
    }
}

fn object(node: Node, schema: Schema) -> Json {
    let mut entries = Map::new();
    for field in schema.fields() {
        let value = node.get(field.name);
        let is_zero = value.bool() == Some(false) || value.int() == Some(0);
        let is_unset = match field.schema.ty() {
            Type::List | Type::Map => value.is_empty(),
            Type::String if value.str() == Some("") => {
                field.schema.empty_is_unset() && field.name != "storageClassName"
            }
            _ => value.is_absent() || (is_zero && DROPPED_AT_ZERO.split(' ').any(|it| it == field.name)),
        };
        let stored = match field.schema.default() {
            _ if !is_unset || is_always_there(schema, field.name) => Some(decoded(value, field.schema)),
            default => default,
        };
        entries.extend(stored.map(|it| (field.name.to_owned(), it)));
    }
    let mut object = Json::Object(entries);
    add_derived_defaults(&mut object, schema.name().unwrap_or_default());
    object
}

/// The parts that are stored even when nothing is written in them.
fn is_always_there(owner: Schema, field: &str) -> bool {
    matches!(
        (owner.name().unwrap_or_default(), field),
        ("Container" | "PersistentVolumeClaimSpec", "resources")
            | ("PodSpec", "securityContext")
            | ("DeploymentSpec", "strategy")
            | ("StatefulSetSpec" | "DaemonSetSpec", "updateStrategy")
            | ("StatefulSetSpec", "persistentVolumeClaimRetentionPolicy")
            | ("PodTemplateSpec" | "JobTemplateSpec", "metadata")
            | ("NetworkPolicySpec", "podSelector")
    )
}

fn set_default(object: &mut Json, key: &str, value: Json) {
    if let Some(entries) = object.as_object_mut().filter(|_| !value.is_null()) {
        entries.entry(key).or_insert(value);
    }
}

/// The defaults that depend on other fields.
fn add_derived_defaults(object: &mut Json, type_name: &str) {
    let defaults = match type_name {
        "Container" => {
            let image = Image::parse(object["image"].as_str().unwrap_or_default());
            let floats = matches!(image, Ok(Image { tag: Some("latest"), .. } | Image { tag: None, digest: None }));
            json!({"imagePullPolicy": if floats { "Always" } else { "IfNotPresent" }})
        }
        "PodSpec" => {
            let account = object.get("serviceAccountName").or(object.get("serviceAccount"));
            json!({"serviceAccountName": account, "serviceAccount": account})
        }
        "Volume" if object.as_object().is_some_and(|it| it.len() == 1) => json!({"emptyDir": {}}),
        "AzureDiskVolumeSource" => json!({"readOnly": false}),
        "CSIDriverSpec" => {
            json!({"podInfoOnMount": false, "requiresRepublish": false, "seLinuxMount": false, "storageCapacity": false})
        }
        "EndpointPort" => json!({"protocol": "TCP"}),
        "ExactDeviceRequest" | "DeviceSubRequest" if object["allocationMode"] != "All" => {
            json!({"allocationMode": "ExactCount", "count": 1})
        }
        "GRPCAction" => json!({"service": ""}),
        "Job" if object["spec"].is_object() => return set_default(&mut object["spec"], "suspend", json!(false)),
        "CronJobSpec" => json!({"suspend": false}),
        "MutatingWebhook" | "ValidatingWebhook" => json!({
            "failurePolicy": "Fail", "matchPolicy": "Equivalent", "namespaceSelector": {}, "objectSelector": {}, "timeoutSeconds": 10,
        }),
        "ObjectFieldSelector" => json!({"apiVersion": "v1"}),
        "PersistentVolumeClaim" => json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim"}),
        "PersistentVolumeSpec" => json!({"volumeMode": "Filesystem", "persistentVolumeReclaimPolicy": "Retain"}),
        "RollingUpdateStatefulSetStrategy" => json!({"partition": 0}),
        "StatefulSetPersistentVolumeClaimRetentionPolicy" => json!({"whenDeleted": "Retain", "whenScaled": "Retain"}),
        "StatefulSetSpec" => json!({"serviceName": ""}),
        "ServicePort" => json!({"targetPort": object["port"]}),
        "Subject" => json!({"apiGroup": (object["kind"] != "ServiceAccount").then_some("rbac.authorization.k8s.io")}),
        "RoleRef" => json!({"apiGroup": "rbac.authorization.k8s.io"}),
        "NetworkPolicySpec" => {
            json!({"policyTypes": &["Ingress", "Egress"][..=usize::from(object.get("egress").is_some())]})
        }
        "DeploymentStrategy" | "DaemonSetUpdateStrategy" | "StatefulSetUpdateStrategy"
            if object["type"] == "RollingUpdate" =>
        {
            let limits = match type_name {
                "DeploymentStrategy" => json!({"maxSurge": "25%", "maxUnavailable": "25%"}),
                "DaemonSetUpdateStrategy" => json!({"maxSurge": 0, "maxUnavailable": 1}),
                _ => json!({"partition": 0}),
            };
            json!({"rollingUpdate": limits})
        }
        _ => return,
    };
    for (key, value) in defaults.as_object().into_iter().flatten() {
        set_default(object, key, value.clone());
    }
}

/// Adds what a Pod gets, and a template does not.
pub fn complete_pod(pod: &mut Json) {
    let Some(spec) = pod.get_mut("spec") else { return };
    for (key, value) in [
        ("serviceAccountName", json!("default")),
        ("serviceAccount", json!("default")),
        ("enableServiceLinks", json!(true)),
    ] {
        set_default(spec, key, value);
    }
    let is_on_host = spec["hostNetwork"] == true;
    for list in ["initContainers", "containers"] {
        for container in spec.get_mut(list).and_then(Json::as_array_mut).into_iter().flatten() {
            for (name, limit) in container["resources"]["limits"].as_object().cloned().unwrap_or_default() {
                set_default(&mut container["resources"], "requests", json!({}));
                set_default(&mut container["resources"]["requests"], &name, limit);
            }
            for port in
                container.get_mut("ports").and_then(Json::as_array_mut).into_iter().flatten().filter(|_| is_on_host)
            {
                let number = port["containerPort"].clone();
                set_default(port, "hostPort", number);
            }
        }
    }
}
