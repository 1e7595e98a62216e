//! The fields in which one built-in object names another: the one table for navigation, rules and Kustomize.

/// What a field may name: a group and a version, either of which is empty if any will do, and a kind.
pub type Target<'a> = (&'a str, &'a str, &'a str);

pub struct Field {
    /// Keys with `/` between them. It leads through every item of the lists on the way.
    pub path: &'static str,
    pub targets: &'static [Target<'static>],
    /// Whether Kustomize keeps it in step with the object that it names.
    pub is_updated_by_kustomize: bool,
    /// Whether it is usual for that object to be made elsewhere, or not to be there at all.
    pub is_optional: bool,
}

const fn field(path: &'static str, targets: &'static [Target<'static>]) -> Field {
    Field { path, targets, is_updated_by_kustomize: true, is_optional: false }
}

const fn optional(path: &'static str, targets: &'static [Target<'static>]) -> Field {
    Field { is_optional: true, ..field(path, targets) }
}

const fn unknown_to_kustomize(path: &'static str, targets: &'static [Target<'static>]) -> Field {
    Field { is_updated_by_kustomize: false, ..optional(path, targets) }
}

const RBAC: &str = "rbac.authorization.k8s.io";
const ADMISSION: &str = "admissionregistration.k8s.io";
const CONFIG_MAP: &[Target] = &[("", "v1", "ConfigMap")];
const SECRET: &[Target] = &[("", "v1", "Secret")];
const SERVICE: &[Target] = &[("", "v1", "Service")];
const ACCOUNT: &[Target] = &[("", "v1", "ServiceAccount")];
const CLAIM: &[Target] = &[("", "v1", "PersistentVolumeClaim")];
const STORAGE_CLASS: &[Target] = &[("storage.k8s.io", "v1", "StorageClass")];
const SCALABLE: &[Target] =
    &[("", "", "Deployment"), ("", "", "StatefulSet"), ("", "", "ReplicaSet"), ("", "", "ReplicationController")];

/// Below a container, with or without `init`.
pub const IN_CONTAINER: &[Field] = &[
    field("env/valueFrom/configMapKeyRef/name", CONFIG_MAP),
    field("env/valueFrom/secretKeyRef/name", SECRET),
    field("envFrom/configMapRef/name", CONFIG_MAP),
    field("envFrom/secretRef/name", SECRET),
];

/// The ConfigMaps and Secrets below a pod's `spec`.
pub const POD_DATA: &[Field] = &[
    field("imagePullSecrets/name", SECRET),
    field("volumes/configMap/name", CONFIG_MAP),
    field("volumes/secret/secretName", SECRET),
    field("volumes/projected/sources/configMap/name", CONFIG_MAP),
    field("volumes/projected/sources/secret/name", SECRET),
];

/// All else below a pod's `spec`.
pub const POD_OTHERS: &[Field] = &[
    field("serviceAccountName", ACCOUNT),
    field("priorityClassName", &[("scheduling.k8s.io", "v1", "PriorityClass")]),
    field("volumes/persistentVolumeClaim/claimName", CLAIM),
    unknown_to_kustomize("serviceAccount", ACCOUNT),
    unknown_to_kustomize("subdomain", SERVICE),
    unknown_to_kustomize("runtimeClassName", &[("node.k8s.io", "v1", "RuntimeClass")]),
];

/// The fields of an object of this kind that lie outside its pod template.
pub fn in_object(group: &str, kind: &str) -> &'static [Field] {
    macro_rules! fields {
        ($($field:expr),* $(,)?) => { const { &[$($field),*] } };
    }
    match (group, kind) {
        ("apps", "StatefulSet") => fields![
            field("spec/serviceName", SERVICE),
            optional("spec/volumeClaimTemplates/spec/storageClassName", STORAGE_CLASS),
        ],
        (_, "HorizontalPodAutoscaler") => fields![field("spec/scaleTargetRef/name", SCALABLE)],
        (RBAC, "RoleBinding") => {
            fields![field("roleRef/name", &[(RBAC, "", "Role"), (RBAC, "", "ClusterRole")]), field("subjects", ACCOUNT)]
        }
        (RBAC, "ClusterRoleBinding") => {
            fields![field("roleRef/name", &[(RBAC, "", "ClusterRole")]), field("subjects", ACCOUNT)]
        }
        (_, "Role") => fields![optional("rules/resourceNames", &[("", "v1", "ConfigMap"), ("", "v1", "Secret")])],
        (_, "ClusterRole") => {
            fields![optional(
                "rules/resourceNames",
                &[("", "v1", "ConfigMap"), ("", "v1", "Secret"), ("", "v1", "PersistentVolume")]
            )]
        }
        (_, "ServiceAccount") => {
            fields![field("imagePullSecrets/name", SECRET), unknown_to_kustomize("secrets/name", SECRET)]
        }
        (_, "Secret") => {
            fields![unknown_to_kustomize(r"metadata/annotations/kubernetes.io\/service-account.name", ACCOUNT)]
        }
        (_, "Node") => fields![optional("spec/configSource/configMap", CONFIG_MAP)],
        (_, "PersistentVolumeClaim") => fields![
            field("spec/volumeName", &[("", "v1", "PersistentVolume")]),
            field("spec/storageClassName", STORAGE_CLASS),
        ],
        (_, "PersistentVolume") => fields![
            optional("spec/storageClassName", STORAGE_CLASS),
            optional("spec/azureFile/secretName", SECRET),
            unknown_to_kustomize("spec/claimRef/name", CLAIM),
        ],
        (_, "StorageClass") => fields![
            optional("parameters/secretName", SECRET),
            optional("parameters/adminSecretName", SECRET),
            optional("parameters/userSecretName", SECRET),
            optional("parameters/secretRef", SECRET),
        ],
        (_, "Endpoints") => fields![unknown_to_kustomize("metadata/name", SERVICE)],
        (_, "EndpointSlice") => fields![unknown_to_kustomize(r"metadata/labels/kubernetes.io\/service-name", SERVICE)],
        (_, "CustomResourceDefinition") => {
            fields![unknown_to_kustomize("spec/conversion/webhook/clientConfig/service", SERVICE)]
        }
        ("apiregistration.k8s.io", "APIService") => fields![optional("spec/service/name", SERVICE)],
        (ADMISSION, "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration") => {
            fields![optional("webhooks/clientConfig/service", SERVICE)]
        }
        (ADMISSION, "ValidatingAdmissionPolicyBinding") => {
            fields![optional("spec/policyName", &[(ADMISSION, "", "ValidatingAdmissionPolicy")])]
        }
        ("serving.knative.dev", "Service") => {
            fields![field("spec/template/spec/containers/env/valueFrom/secretKeyRef/name", SECRET)]
        }
        (_, "Ingress") => fields![
            field("spec/rules/http/paths/backend/service/name", SERVICE),
            optional("spec/rules/http/paths/backend/serviceName", SERVICE),
            field("spec/defaultBackend/service/name", SERVICE),
            optional("spec/backend/serviceName", SERVICE),
            field("spec/tls/secretName", SECRET),
            optional(r"metadata/annotations/ingress.kubernetes.io\/auth-secret", SECRET),
            optional(r"metadata/annotations/nginx.ingress.kubernetes.io\/auth-secret", SECRET),
            optional(r"metadata/annotations/nginx.ingress.kubernetes.io\/auth-tls-secret", SECRET),
            optional(r"metadata/annotations/nginx.ingress.kubernetes.io\/fastcgi-params-configmap", CONFIG_MAP),
            unknown_to_kustomize("spec/ingressClassName", &[("networking.k8s.io", "v1", "IngressClass")]),
        ],
        _ => &[],
    }
}
