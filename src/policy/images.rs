//! The variable `images`, in which Kyverno has each container's image taken apart.

use super::value::Value;
use crate::kube::image::Image;

pub const CONTAINER_LISTS: [&str; 3] = ["initContainers", "containers", "ephemeralContainers"];

/// The keys that lead from an object of this kind to its pod template. `None` for a kind that has none.
pub fn path_to_pod(kind: &str) -> Option<&'static [&'static str]> {
    match kind {
        "Pod" => Some(&[]),
        "CronJob" => Some(&["spec", "jobTemplate", "spec", "template"]),
        "DaemonSet" | "Deployment" | "Job" | "ReplicaSet" | "ReplicationController" | "StatefulSet" => {
            Some(&["spec", "template"])
        }
        _ => None,
    }
}

pub fn pod_in<'v>(object: &'v Value, kind: &str) -> Option<&'v Value> {
    Some(path_to_pod(kind)?.iter().fold(object, |holder, key| holder.get(key)))
}

/// The parts of a reference. Unlike a node, Kyverno puts no `library/` before an official image.
pub fn describe(reference: &str) -> Option<Value> {
    let image = Image::parse(reference).ok()?;
    let (registry, path) = match image.name.split_once('/') {
        Some((first, path)) if first.contains(['.', ':']) || first == "localhost" => (first, path),
        _ => ("docker.io", image.name),
    };
    let tag = image.tag.or(if image.digest.is_none() { Some("latest") } else { None });
    let with_tag = format!("{registry}/{path}:{}", tag.unwrap_or_default());
    let complete = image.digest.map_or(with_tag.clone(), |digest| format!("{registry}/{path}@{digest}"));
    let parts = [
        ("registry", Some(registry)),
        ("path", Some(path)),
        ("name", path.rsplit('/').next()),
        ("tag", tag),
        ("digest", image.digest),
        ("reference", Some(&complete)),
        ("referenceWithTag", Some(&with_tag)),
    ];
    Some(Value::map(parts.into_iter().filter_map(|(key, part)| Some((key, part?.into())))))
}

/// By the list that a container is in, and then by its name. Null for an object without images.
pub fn of_object(object: &Value, kind: &str) -> Value {
    let mut images = Value::default();
    let (Some(path), Some(pod)) = (path_to_pod(kind), pod_in(object, kind)) else { return images };
    for list in CONTAINER_LISTS {
        let containers = pod.get("spec").get(list);
        let names = containers.items().iter().map(|it| it.get("name"));
        if let Some(doubt) = names.chain([containers]).find_map(Value::doubt) {
            images.set_at(&[list], Value::unknown(doubt));
            continue;
        }
        for (position, container) in containers.items().iter().enumerate() {
            let image = container.get("image");
            let Some(mut parts) = image.doubt().map(Value::unknown).or_else(|| describe(image.text())) else {
                continue;
            };
            let pointer: String = path.iter().map(|key| format!("/{key}")).collect();
            parts.set("jsonPointer", format!("{pointer}/spec/{list}/{position}/image"));
            for part in parts.entries_mut().into_iter().flat_map(|it| it.values_mut()) {
                part.origin = image.origin;
            }
            images.set_at(&[list, container.get("name").text()], parts.written_at(image.origin));
        }
    }
    images
}
