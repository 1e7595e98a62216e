//! Finding pods, resources and probes by their shape, in objects whose meaning another controller decides.

use super::{CPU, Features, Handler, MEMORY, Object, Pod, ProbeKind};
use crate::yaml::Node;

/// Whether `template` holds a `spec` with whole containers. Ones without an image are patches for an operator's own.
pub fn is_pod_template(template: Node) -> bool {
    let containers = template.at("spec.containers");
    !containers.is_empty() && containers.items().all(|container| container.get("image").is_set())
}

/// Whether it is a policy, in which what looks like a pod is a pattern that pods are held against.
pub fn holds_patterns(object: &Object) -> bool {
    ["kyverno.io", "gatekeeper.sh", "kubewarden.io"].iter().any(|engine| object.group().ends_with(engine))
}

fn is_resources(node: Node) -> bool {
    let names_compute = |list: Node| [CPU, MEMORY, "ephemeral-storage"].iter().any(|name| list.get(name).is_written());
    node.len() <= 3
        && node.entries().all(|(key, _)| matches!(key, "requests" | "limits" | "claims"))
        && node.entries().any(|(_, list)| names_compute(list))
}

fn is_probe(node: Node) -> bool {
    let is_telling = |key: &str| Handler::KEYS.contains(&key) || key.ends_with("Seconds") || key.ends_with("Threshold");
    node.get("enabled").bool() != Some(false) && node.entries().any(|(key, _)| is_telling(key))
}

/// Everything under `root` that looks like a pod template or a part of a container, apart from what is in `known`.
pub fn pods_by_shape<'a>(root: Node<'a>, known: Option<Node>, features: Features) -> Vec<Pod<'a>> {
    let (mut pods, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        // A claim has `resources` too, of another kind.
        if Some(node) == known || node.name().starts_with("volumeClaimTemplate") {
            continue;
        }
        if node != root && is_pod_template(node) {
            pods.extend(Pod::read(node, features, Default::default()).map(Pod::foreign));
            continue;
        }
        let blocks = node.entries().map(|(_, value)| value).filter(|value| is_resources(*value));
        pods.extend(blocks.filter(|block| block.name() != "resources").map(|block| Pod::fragment(block, block)));
        let resources = node.get("resources");
        if is_resources(resources) || ProbeKind::ALL.iter().any(|kind| is_probe(node.get(kind.key()))) {
            pods.push(Pod::fragment(node, if is_resources(resources) { resources } else { node.get("") }));
        }
        let values = node.entries().filter(|(key, _)| node != root || *key != "status").map(|(_, value)| value);
        pending.extend(values.chain(node.items()).filter(|child| !child.is_empty()));
    }
    pods.sort_by_key(|pod| pod.spec.id());
    pods
}
