//! The fields in which Kustomize knows an object to name another. It updates no others.

/// What a field may name: a group and a version, either of which is empty if any will do, and a kind.
pub type Referent<'a> = (&'a str, &'a str, &'a str);

/// A field's path, and what it may name.
pub type Field = (&'static str, &'static [Referent<'static>]);

const CONFIG_MAP: &[Referent] = &[("", "v1", "ConfigMap")];
const SECRET: &[Referent] = &[("", "v1", "Secret")];
const SERVICE: &[Referent] = &[("", "v1", "Service")];
const ACCOUNT: &[Referent] = &[("", "v1", "ServiceAccount")];
const STORAGE_CLASS: &[Referent] = &[("storage.k8s.io", "v1", "StorageClass")];
const RBAC: &str = "rbac.authorization.k8s.io";

/// Below a pod's `spec`.
const POD_DATA: &[Field] = &[
    ("containers/env/valueFrom/configMapKeyRef/name", CONFIG_MAP),
    ("containers/env/valueFrom/secretKeyRef/name", SECRET),
    ("containers/envFrom/configMapRef/name", CONFIG_MAP),
    ("containers/envFrom/secretRef/name", SECRET),
    ("initContainers/env/valueFrom/configMapKeyRef/name", CONFIG_MAP),
    ("initContainers/env/valueFrom/secretKeyRef/name", SECRET),
    ("initContainers/envFrom/configMapRef/name", CONFIG_MAP),
    ("initContainers/envFrom/secretRef/name", SECRET),
    ("imagePullSecrets/name", SECRET),
    ("volumes/configMap/name", CONFIG_MAP),
    ("volumes/secret/secretName", SECRET),
    ("volumes/projected/sources/configMap/name", CONFIG_MAP),
    ("volumes/projected/sources/secret/name", SECRET),
];

const POD_OTHERS: &[Field] = &[
    ("serviceAccountName", ACCOUNT),
    ("priorityClassName", &[("scheduling.k8s.io", "v1", "PriorityClass")]),
    ("volumes/persistentVolumeClaim/claimName", &[("", "v1", "PersistentVolumeClaim")]),
];

/// The fields below the `spec` of the pod template of a workload of this kind.
pub fn in_pod(kind: &str) -> [&'static [Field]; 2] {
    match kind {
        "ReplicationController" => [&[], POD_OTHERS],
        "ReplicaSet" | "PodTemplate" => [POD_DATA, &[]],
        _ => [POD_DATA, POD_OTHERS],
    }
}

/// The other fields of an object of this kind.
pub fn in_object(group: &str, kind: &str) -> &'static [Field] {
    match (group, kind) {
        ("apps", "StatefulSet") => {
            &[("spec/serviceName", SERVICE), ("spec/volumeClaimTemplates/spec/storageClassName", STORAGE_CLASS)]
        }
        (_, "HorizontalPodAutoscaler") => &[(
            "spec/scaleTargetRef/name",
            &[
                ("", "", "Deployment"),
                ("", "", "StatefulSet"),
                ("", "", "ReplicaSet"),
                ("", "", "ReplicationController"),
            ],
        )],
        (RBAC, "RoleBinding") => {
            &[("roleRef/name", &[(RBAC, "", "PathUse"), (RBAC, "", "ClusterRole")]), ("subjects", ACCOUNT)]
        }
        (RBAC, "ClusterRoleBinding") => &[("roleRef/name", &[(RBAC, "", "ClusterRole")]), ("subjects", ACCOUNT)],
        (_, "PathUse") => &[("rules/resourceNames", &[("", "v1", "ConfigMap"), ("", "v1", "Secret")])],
        (_, "ClusterRole") => {
            &[("rules/resourceNames", &[("", "v1", "ConfigMap"), ("", "v1", "Secret"), ("", "v1", "PersistentVolume")])]
        }
        (_, "ServiceAccount") => &[("imagePullSecrets/name", SECRET)],
        (_, "Node") => &[("spec/configSource/configMap", CONFIG_MAP)],
        (_, "PersistentVolumeClaim") => {
            &[("spec/volumeName", &[("", "v1", "PersistentVolume")]), ("spec/storageClassName", STORAGE_CLASS)]
        }
        (_, "PersistentVolume") => &[("spec/storageClassName", STORAGE_CLASS), ("spec/azureFile/secretName", SECRET)],
        (_, "StorageClass") => &[
            ("parameters/secretName", SECRET),
            ("parameters/adminSecretName", SECRET),
            ("parameters/userSecretName", SECRET),
            ("parameters/secretRef", SECRET),
        ],
        ("apiregistration.k8s.io", "APIService") => &[("spec/service/name", SERVICE)],
        ("admissionregistration.k8s.io", "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration") => {
            &[("webhooks/clientConfig/service", SERVICE)]
        }
        ("admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding") => {
            &[("spec/policyName", &[("admissionregistration.k8s.io", "", "ValidatingAdmissionPolicy")])]
        }
        ("serving.knative.dev", "Service") => {
            &[("spec/template/spec/containers/env/valueFrom/secretKeyRef/name", SECRET)]
        }
        (_, "Ingress") => &[
            ("spec/rules/http/paths/backend/service/name", SERVICE),
            ("spec/rules/http/paths/backend/serviceName", SERVICE),
            ("spec/defaultBackend/service/name", SERVICE),
            ("spec/backend/serviceName", SERVICE),
            ("spec/tls/secretName", SECRET),
            (r"metadata/annotations/ingress.kubernetes.io\/auth-secret", SECRET),
            (r"metadata/annotations/nginx.ingress.kubernetes.io\/auth-secret", SECRET),
            (r"metadata/annotations/nginx.ingress.kubernetes.io\/auth-tls-secret", SECRET),
            (r"metadata/annotations/nginx.ingress.kubernetes.io\/fastcgi-params-configmap", CONFIG_MAP),
        ],
        _ => &[],
    }
}
