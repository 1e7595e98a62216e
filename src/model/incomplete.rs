//! Telling a part of an object, such as a patch, from a whole one.

use super::File;

/// Whether an object in the file lacks what nobody would leave out of a whole one.
pub fn is_incomplete(file: &File) -> bool {
    file.objects().any(|object| {
        let spec = object.spec();
        let has_selector = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"].contains(&object.built_in_kind());
        let is_current = object.known_kind().is_some();
        match object.pod_template() {
            Some(template) if is_current => {
                let containers = template.at("spec.containers");
                let has_no_image = containers.items().all(|it| it.get("image").is_absent()) && !containers.is_unknown();
                let is_unlabelled = spec.get("selector").is_absent() && template.at("metadata.labels").is_absent();
                if has_selector { is_unlabelled || containers.is_absent() } else { has_no_image }
            }
            _ => match object.built_in_kind() {
                "Service" => spec.get("ports").is_absent() && spec.get("selector").is_absent(),
                "Ingress" => spec.is_absent(),
                "HorizontalPodAutoscaler" => spec.get("scaleTargetRef").is_absent(),
                "PersistentVolumeClaim" => spec.get("accessModes").is_absent(),
                "RoleBinding" | "ClusterRoleBinding" => object.root().get("roleRef").is_absent(),
                // It is refused without a chart, whatever the version of its API.
                _ if object.kind() == "HelmRelease" && object.group() == "helm.toolkit.fluxcd.io" => {
                    spec.at("chart.spec.sourceRef").is_absent() && spec.get("chartRef").is_absent()
                }
                _ => false,
            },
        }
    })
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
