//! What the server refuses only when an object is sent in a certain way.

use rustc_hash::FxHashSet;

use super::immutable::{Cause, Refusal};
use crate::kube::Object;
use crate::model::lifecycle::Method;
use crate::phrase::code;
use crate::yaml::Node;

/// `old` is `None` for an object that is created.
pub fn refusals(old: Option<&Object>, new: &Object, method: Method) -> Vec<Refusal> {
    let mut found = Vec::new();
    if method == Method::ServerSide && old.is_none_or(|it| repeated_item(it).is_none()) {
        found.extend(repeated_item(new).map(|(node, list)| {
            let message =
                format!("{} is in `{list}` twice, which server-side apply refuses. Keep one.", code(node.text()));
            refusal(new, node, message)
        }));
    }
    let Some(old) = old else { return found };
    match method {
        Method::Replace if has_generated_fields(new) => {
            let message = "Its tool replaces it as a whole, without the fields that the server has added, so each \
                           update is refused. Have it deleted first, or turn replacing off.";
            found.push(refusal(new, new.root().at("metadata.name"), message.to_owned()));
        }
        Method::Replace => {}
        Method::Patch | Method::ServerSide => found.extend(stale_rolling_update(old, new, method)),
    }
    found
}

pub fn refusal(object: &Object, node: Node, message: String) -> Refusal {
    Refusal {
        place: node.mark(),
        field: node.path_from(object.root()).into(),
        message: message.into(),
        cause: Cause::Server,
    }
}

/// Whether the server adds fields to it that cannot be taken away again.
fn has_generated_fields(object: &Object) -> bool {
    match object.built_in_kind() {
        "Job" => object.spec().get("manualSelector").bool() != Some(true),
        "Pod" => true,
        _ => false,
    }
}

/// Whether replacing it is refused as soon as it is bound to a volume.
pub fn is_refused_once_bound(object: &Object, method: Method) -> bool {
    method == Method::Replace
        && object.built_in_kind() == "PersistentVolumeClaim"
        && !object.spec().get("volumeName").is_set()
}

/// The server fills in `rollingUpdate`, and refuses it beside another type of strategy. No patch takes out what the
/// server has filled in, except that of a client for a Deployment.
fn stale_rolling_update(old: &Object, new: &Object, method: Method) -> Option<Refusal> {
    let (key, other) = match new.built_in_kind() {
        "Deployment" if method == Method::ServerSide => ("strategy", "Recreate"),
        "StatefulSet" => ("updateStrategy", "OnDelete"),
        _ => return None,
    };
    let (before, after) = (old.spec().get(key), new.spec().get(key));
    let stated = before.get("rollingUpdate");
    let is_filled_in = match key {
        "strategy" => ["", "RollingUpdate"].contains(&before.get("type").text()) && !stated.is_set(),
        _ => !before.get("type").is_set() && !stated.is_set(),
    };
    // A client sends a null on, which removes the field.
    let is_cleared = method == Method::Patch && after.get("rollingUpdate").is_written();
    if !is_filled_in || is_cleared || after.get("type").text() != other || !before.is_certain() {
        return None;
    }
    let message = format!(
        "The `rollingUpdate` that the server once filled in stays, and is refused beside `{other}`. \
         Remove it from the live object with `kubectl patch`, in the same step as the type."
    );
    Some(refusal(new, after.get("type"), message))
}

/// The key of an item that a container's list has twice, and the name of that list.
fn repeated_item(object: &Object) -> Option<(Node<'_>, &'static str)> {
    let pod = object.pod_template()?.get("spec");
    if object.is_custom() {
        return None;
    }
    for container in pod.get("containers").items().chain(pod.get("initContainers").items()) {
        for (list, key) in [("env", "name"), ("ports", "containerPort")] {
            let mut seen = FxHashSet::default();
            for item in container.get(list).items().filter(|it| it.get(key).is_scalar()) {
                if !seen.insert((item.get(key).text(), item.get("protocol").str().unwrap_or("TCP"))) {
                    return Some((item.get(key), list));
                }
            }
        }
    }
    None
}
