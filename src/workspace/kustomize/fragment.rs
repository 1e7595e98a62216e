//! Recognising a patch that no kustomization names.

use crate::kube::Object;
use crate::workspace::File;

pub fn has_directives(object: &Object) -> bool {
    let source = &object.tree().source()[object.root().span().range()];
    let is_directive = |text: &str| ["$patch", "$retainKeys", "$setElementOrder"].iter().any(|it| text.starts_with(it));
    memchr::memchr_iter(b'$', source.as_bytes()).any(|at| is_directive(&source[at..]))
        && object.root().descendants().any(|node| is_directive(node.name()))
}

/// Whether an object in the file lacks what nobody would leave out of a whole one.
pub fn is_incomplete(file: &File) -> bool {
    file.objects().any(|object| {
        let spec = object.spec();
        let has_selector = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"].contains(&object.built_in_kind());
        let is_current = object.known_kind().is_some();
        match object.pod_template().filter(|_| is_current) {
            Some(template) => {
                let containers = template.at("spec.containers");
                let has_no_image = containers.items().all(|it| it.get("image").is_absent()) && !containers.is_unknown();
                let is_unlabelled = spec.get("selector").is_absent() && template.at("metadata.labels").is_absent();
                if has_selector { is_unlabelled || containers.is_absent() } else { has_no_image }
            }
            None => match object.built_in_kind() {
                "Service" => spec.get("ports").is_absent() && spec.get("selector").is_absent(),
                "HorizontalPodAutoscaler" => spec.get("scaleTargetRef").is_absent(),
                "PersistentVolumeClaim" => spec.get("accessModes").is_absent(),
                "RoleBinding" | "ClusterRoleBinding" => object.root().get("roleRef").is_absent(),
                _ => false,
            },
        }
    })
}
