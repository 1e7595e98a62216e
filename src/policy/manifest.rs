//! From a manifest to the object that a policy is sent: with the server's defaults, and with what the cluster adds.

use serde_json::Value as Json;

use super::images::CONTAINER_LISTS;
use super::value::{Data, Value, origin_of};
use super::verdict::Doubt;
use crate::kube::{AmountSource, Features, Pod, Side, admit};
use crate::schema::Schema;
use crate::yaml::{Node, UNKNOWN};

/// A field, and another beside it whose default the server takes from it.
const DEFAULTED_FROM: [(&str, &str); 3] =
    [("image", "imagePullPolicy"), ("type", "rollingUpdate"), ("stringData", "data")];
const SERVER_METADATA: [&str; 5] = ["creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"];

/// An object, or with a Pod's schema a pod template, as the server holds it.
pub fn stored(root: Node, schema: Option<Schema>, features: Features) -> Value {
    let mut object = with_origins(&admit::stored(root, schema, features), root);
    if let Some(kind) = schema.and_then(Schema::name) {
        // The tolerations that a Pod is given are known, and `controlled_pod` adds them.
        for field in admit::unknown_fields(kind, root).into_iter().filter(|it| *it != "tolerations") {
            leave_unknown(&mut object, schema, &mut Vec::new(), &Vec::from_iter(field.split('.')));
        }
        object.set("status", Value::unknown(Doubt::Cluster));
    }
    for key in SERVER_METADATA {
        object.set_at(&["metadata", key], Value::unknown(Doubt::Cluster));
    }
    object
}

fn with_origins(json: &Json, node: Node) -> Value {
    let value = match json {
        _ if node.is_open() => Value::unknown(Doubt::Placeholder),
        // Without a text, it stands for what a mutation may or may not have set.
        Json::String(text) if text == UNKNOWN => Value::unknown(Doubt::Mutation),
        Json::String(text) if text.starts_with(UNKNOWN) => Value::unknown(Doubt::Placeholder),
        Json::Array(items) => items.iter().enumerate().map(|(at, item)| with_origins(item, node.item(at))).collect(),
        Json::Object(entries) => {
            let mut map =
                Value::map(entries.iter().map(|(key, value)| (key.as_str(), with_origins(value, node.get(key)))));
            // The server moves a Secret's `stringData` into its `data`.
            for (key, written) in node.get("stringData").entries() {
                if let Some(moved) = map.get_mut("data").and_then(|it| it.get_mut(key)) {
                    moved.origin = origin_of(written);
                }
            }
            if !node.is_certain() {
                for (source, field) in DEFAULTED_FROM {
                    if !node.get(source).is_certain()
                        && (source == "stringData" || !node.get(field).is_set())
                        && map.entry(field).is_some()
                    {
                        map.set(field, Value::unknown(Doubt::Placeholder));
                    }
                }
            }
            map
        }
        scalar => scalar.into(),
    };
    value.written_at(origin_of(node))
}

/// Finds the fields whose paths end in `field`. One that is not written is unknown, and a list may get further items.
fn leave_unknown(value: &mut Value, schema: Option<Schema>, path: &mut Vec<String>, field: &[&str]) {
    let (Some(schema), Some((last, above))) = (schema, field.split_last()) else { return };
    if schema.field(last).is_some() && path.iter().rev().take(above.len()).eq(above.iter().rev()) {
        match value.get_mut(last).filter(|it| it.origin.is_some()) {
            Some(written) => written.items_mut().into_iter().for_each(|it| it.push(Value::unknown(Doubt::Cluster))),
            None => value.set(last, Value::unknown(Doubt::Cluster)),
        }
    }
    match &mut value.data {
        Data::List(items) => {
            for item in std::sync::Arc::make_mut(items) {
                leave_unknown(item, schema.item(), path, field);
            }
        }
        Data::Map(entries) => {
            for (key, child) in
                std::sync::Arc::make_mut(entries).iter_mut().filter(|(_, it)| it.is_map() || it.is_list())
            {
                path.push(key.to_string());
                leave_unknown(child, schema.get(key), path, field);
                path.pop();
            }
        }
        _ => {}
    }
}

/// Gives an object labels or annotations, as `map` says, whose values are not known.
pub fn add_metadata(object: &mut Value, map: &str, keys: &[&str]) {
    for key in keys {
        if object.get("metadata").get(map).get(key).is_null() {
            object.set_at(&["metadata", map, key], Value::unknown(Doubt::Added));
        }
    }
}

/// Makes a Pod of a stored template, as the controller of `workload_kind` does.
pub fn controlled_pod(pod: &mut Value, workload_kind: &str) {
    pod.set("apiVersion", "v1");
    pod.set("kind", "Pod");
    for key in ["name", "generateName", "ownerReferences"] {
        pod.set_at(&["metadata", key], Value::unknown(Doubt::Added));
    }
    let labels: &[&str] = match workload_kind {
        "Deployment" => &["pod-template-hash"],
        "StatefulSet" => {
            &["apps.kubernetes.io/pod-index", "controller-revision-hash", "statefulset.kubernetes.io/pod-name"]
        }
        "DaemonSet" => &["controller-revision-hash", "pod-template-generation"],
        "Job" | "CronJob" => {
            &["batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name", "controller-uid", "job-name"]
        }
        _ => &[],
    };
    add_metadata(pod, "labels", labels);
    let added = match workload_kind {
        "DaemonSet" => &["affinity", "tolerations"][..],
        "StatefulSet" => &["hostname", "subdomain", "volumes"],
        _ => &[],
    };
    for key in added {
        match pod.get_mut("spec").and_then(|it| it.get_mut(key)?.items_mut()) {
            Some(items) => items.push(Value::unknown(Doubt::Cluster)),
            None => pod.set_at(&["spec", key], Value::unknown(Doubt::Cluster)),
        }
    }
}

/// What the server's own admission plugins add to a Pod before any policy sees it. `read` is that Pod with its LimitRanges.
pub fn add_pod_defaults(pod: &mut Value, read: Option<&Pod>) {
    let Some(spec) = pod.get_mut("spec").filter(|it| it.is_map()) else { return };
    for taint in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
        let mut tolerations = spec.get("tolerations").items().to_vec();
        let covers = |it: &Value| {
            ["", taint].contains(&it.get("key").text()) && ["", "NoExecute"].contains(&it.get("effect").text())
        };
        if spec.get("tolerations").doubt().is_none() && !tolerations.iter().any(covers) {
            let (key, seconds) = (("key", taint.into()), ("tolerationSeconds", 300_i64.into()));
            tolerations.push(Value::map([key, ("operator", "Exists".into()), ("effect", "NoExecute".into()), seconds]));
            spec.set("tolerations", Value::from(tolerations).written_at(spec.get("tolerations").origin));
        }
    }
    let Some(read) = read.filter(|it| it.ranges.exist()) else { return };
    for list in CONTAINER_LISTS {
        for container in spec.get_mut(list).and_then(Value::items_mut).into_iter().flatten() {
            let Some(own) = read.containers.iter().find(|it| origin_of(it.node) == container.origin) else { continue };
            for side in Side::BOTH {
                for (name, amount) in
                    own.resources.side(side).known().filter(|it| it.1.source == AmountSource::LimitRange)
                {
                    container.set_at(&["resources", side.key(), name], amount.quantity.stored().to_string().into());
                }
            }
        }
    }
}
