//! Recognising a patch that no kustomization names.

use std::path::Path;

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

/// Whether the file's name has the word `patch` in it, or its folder is called `patches`.
pub fn has_patch_name(path: &Path) -> bool {
    let text = path.to_str().unwrap_or_default();
    let mut parts = text.rsplit(std::path::is_separator);
    let (name, folder) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let is_word = |word: &str| word.eq_ignore_ascii_case("patch") || word.eq_ignore_ascii_case("patches");
    is_word(folder) || name.split(|it: char| !it.is_ascii_alphabetic()).any(is_word)
}

/// Whether an object in the file lacks a field that its kind or its `spec` requires, or has a container without an image.
pub fn lacks_required_field(file: &File) -> bool {
    file.objects().any(|object| {
        let Some(kind) = object.known_kind() else { return false };
        let schema = kind.schema(file.settings.kubernetes_version.clamp(kind.versions.since, kind.versions.until));
        let mut levels = [(object.root(), Some(schema)), (object.spec(), schema.get("spec"))].into_iter();
        let mut containers = object.pod_template().into_iter().flat_map(|it| it.at("spec.containers").items());
        levels.any(|(node, schema)| schema.is_some_and(|it| it.required().any(|key| node.get(key).is_absent())))
            || containers.any(|it| it.get("image").is_absent())
    })
}
