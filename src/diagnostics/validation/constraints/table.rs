//! What the server demands of each built-in type, beyond the types, required fields and allowed values in `schemas/`.
//!
//! A row is a path from the type and the demands on what is there; `""` is the type itself.

use super::Constraint::{self, *};
use super::Format::*;
use super::Row;
use crate::diagnostics::validation::across::{
    admission, autoscaler, container, ingress, job, limits, metadata, placement, pod, rbac, secret, service, storage,
    volume, workload,
};

macro_rules! table {
    ($($($name:literal)+ { $($path:literal => $($constraint:expr),+;)+ })+) => {
        pub static TABLE: &[(&[&str], &[Row])] = &[$((&[$($name),+], &[$(($path, &[$($constraint),+])),+])),+];
    };
}

const COUNT: Constraint = Range(0, i64::MAX);
const ONE_OR_MORE: Constraint = Range(1, i64::MAX);
const PORT_NUMBER: Constraint = Range(1, 65535);
/// Zero stands for "not set".
const OPTIONAL_PORT: Constraint = Range(0, 65535);
const UNIX_ID: Constraint = Range(0, i32::MAX as i64);

table! {
    "ObjectMeta" { "" => Across(metadata::check); }
    "LabelSelector" { "" => Across(placement::label_selector); }

    // Pods
    "PodSpec" {
        "" => Across(pod::check);
        "activeDeadlineSeconds" => Range(1, i32::MAX as i64);
        "hostname" => Is(DnsLabel);
        "subdomain" => Is(DnsLabel);
        "nodeName" => Is(DnsName);
        "nodeSelector" => Keys(LabelKey), Values(LabelValue), Across(placement::node_labels);
        "priorityClassName" => Is(DnsName);
        "runtimeClassName" => NotEmpty, Is(DnsName);
        "serviceAccountName" => Is(DnsName);
        "overhead" => Across(container::resource_names);
        "volumes" => UniqueBy("name");
        "resourceClaims" => UniqueBy("name");
        "schedulingGates" => UniqueBy("name");
        "topologySpreadConstraints" => Across(placement::spread_constraints);
    }
    "Container" {
        "" => Across(container::check);
        "name" => Is(DnsLabel);
        "ports" => UniqueBy("name");
        "resizePolicy" => UniqueBy("resourceName");
        "volumeMounts" => UniqueBy("mountPath");
        "volumeDevices" => UniqueBy("name"), UniqueBy("devicePath");
    }
    "ContainerPort" { "name" => Is(PortName); "containerPort" => PORT_NUMBER; "hostPort" => OPTIONAL_PORT; }
    "ContainerResizePolicy" {
        "resourceName" => Required, OneOf(&["cpu", "memory"]);
        "restartPolicy" => Required, OneOf(&["NotRequired", "RestartContainer"]);
    }
    "EnvVar" { "" => Across(container::variable); }
    "EnvVarSource" { "" => ExactlyOne(&["configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef", "fileKeyRef"]); }
    "EnvFromSource" { "" => ExactlyOne(&["configMapRef", "secretRef"]); "prefix" => Across(container::variable_name); }
    "ConfigMapKeySelector" "SecretKeySelector" { "name" => Is(DnsName); "key" => Is(DataKey); }
    "ConfigMapEnvSource" "SecretEnvSource" { "name" => Across(container::source_name); }
    "ObjectFieldSelector" { "apiVersion" => OneOf(&["v1"]); "fieldPath" => Across(container::field_path_key); }
    "ResourceRequirements" { "" => Across(container::resources); }
    "core.ResourceClaim" { "name" => Required; "request" => Is(DnsLabel); }
    "PodResourceClaim" {
        "name" => Is(DnsLabel);
        "" => Since(31, &ExactlyOne(&["resourceClaimName", "resourceClaimTemplateName"]));
        "resourceClaimName" => Is(DnsName);
        "resourceClaimTemplateName" => Is(DnsName);
    }
    "Probe" {
        "initialDelaySeconds" => COUNT;
        "periodSeconds" => COUNT;
        "timeoutSeconds" => COUNT;
        "successThreshold" => COUNT;
        "failureThreshold" => COUNT;
        "terminationGracePeriodSeconds" => ONE_OR_MORE;
        "tcpSocket.port" => Port;
    }
    "LifecycleHandler" { "" => ExactlyOne(&["exec", "httpGet", "sleep", "tcpSocket"]); "tcpSocket.port" => Port; }
    "HTTPGetAction" { "port" => Port; }
    "HTTPHeader" { "name" => Is(Header); }
    "GRPCAction" { "port" => PORT_NUMBER; }
    "VolumeMount" {
        "" => AtMostOne(&["subPath", "subPathExpr"]), Across(container::mount);
        "subPath" => Is(RelativePath);
        "subPathExpr" => Is(RelativePath);
        "recursiveReadOnly" => NotEmpty, OneOf(&["Disabled", "Enabled", "IfPossible"]);
    }
    "VolumeDevice" { "devicePath" => Is(NoBackstep); }
    "SecurityContext" { "" => Across(container::security); "runAsUser" => UNIX_ID; "runAsGroup" => UNIX_ID; "procMount" => NotEmpty; }
    "PodSecurityContext" {
        "runAsUser" => UNIX_ID;
        "runAsGroup" => UNIX_ID;
        "fsGroup" => UNIX_ID;
        "supplementalGroups" => UNIX_ID;
        "supplementalGroupsPolicy" => NotEmpty;
        "seLinuxChangePolicy" => Since(33, &NotEmpty), Since(33, &OneOf(&["MountOption", "Recursive"])), Across(pod::selinux_policy);
        "sysctls" => UniqueBy("name");
    }
    "Sysctl" { "name" => Is(super::Format::Sysctl); }
    "SeccompProfile" { "" => Across(container::profile); "localhostProfile" => Is(RelativePath); }
    "AppArmorProfile" { "" => Across(container::profile); }
    "WindowsSecurityContextOptions" {
        "gmsaCredentialSpecName" => NotEmpty, Is(DnsName);
        "gmsaCredentialSpec" => NotEmpty;
        "runAsUserName" => NotEmpty, Across(container::windows_user);
    }
    "PodDNSConfig" { "nameservers" => Is(Ip), MostItems(3); "searches" => MostItems(32), Across(pod::search_domains); }
    "PodDNSConfigOption" { "name" => Required; }
    "HostAlias" { "ip" => Is(Ip); "hostnames" => Is(DnsName); }
    "PodReadinessGate" { "conditionType" => Is(LabelKey); }
    "PodSchedulingGate" { "name" => Is(LabelKey); }

    // Placement
    "core.Toleration" { "" => Across(placement::toleration); "key" => Is(LabelKey); }
    "NodeSelectorTerm" { "" => Across(placement::node_term); }
    "PreferredSchedulingTerm" "WeightedPodAffinityTerm" { "weight" => Range(1, 100); }
    "PodAffinityTerm" { "" => Across(placement::pod_term); "topologyKey" => Is(LabelKey); "namespaces" => Is(DnsLabel); }
    "TopologySpreadConstraint" { "" => Across(placement::pod_term); "maxSkew" => ONE_OR_MORE; "minDomains" => ONE_OR_MORE; }
    "core.Taint" { "key" => Is(LabelKey); "value" => Is(LabelValue); }
    "NodeSpec" { "" => Across(placement::node); "podCIDR" => Is(Cidr); "podCIDRs" => Is(Cidr), MostItems(2); }

    // Volumes
    "Volume" { "" => Across(volume::one_source); "name" => Is(DnsLabel); }
    "KeyToPath" { "path" => Is(FilePath); "mode" => FileMode; }
    "SecretVolumeSource" "ConfigMapVolumeSource" "DownwardAPIVolumeSource" { "defaultMode" => FileMode; "items" => Across(volume::files); }
    "ProjectedVolumeSource" { "" => Across(volume::projected); "defaultMode" => FileMode; }
    "VolumeProjection" { "" => AtMostOne(&["secret", "configMap", "downwardAPI", "serviceAccountToken"]); }
    "DownwardAPIVolumeFile" {
        "" => ExactlyOne(&["fieldRef", "resourceFieldRef"]);
        "path" => Is(FilePath);
        "mode" => FileMode;
        "resourceFieldRef.containerName" => Required;
    }
    "ServiceAccountTokenProjection" { "expirationSeconds" => Range(600, 1 << 32); "path" => Is(FilePath); }
    "HostPathVolumeSource" "LocalVolumeSource" { "path" => Is(NoBackstep); }
    "NFSVolumeSource" { "path" => Is(AbsolutePath); }
    "GitRepoVolumeSource" { "directory" => Is(FilePath); }
    "AWSElasticBlockStoreVolumeSource" "GCEPersistentDiskVolumeSource" { "partition" => Range(0, 255); }
    "AzureDiskVolumeSource" { "" => Across(volume::azure_disk); "cachingMode" => NotEmpty; "kind" => NotEmpty; }
    "AzureFilePersistentVolumeSource" { "secretNamespace" => NotEmpty; }
    "CinderVolumeSource" "ScaleIOVolumeSource" "StorageOSVolumeSource" { "" => Across(volume::secret_name); }
    "CinderPersistentVolumeSource" "StorageOSPersistentVolumeSource" { "secretRef.name" => Required; "secretRef.namespace" => Required; }
    "StorageOSVolumeSource" "StorageOSPersistentVolumeSource" { "volumeName" => Is(DnsLabel); "volumeNamespace" => Is(DnsLabel); }
    "GlusterfsPersistentVolumeSource" { "endpointsNamespace" => NotEmpty, Is(DnsLabel); }
    "FCVolumeSource" { "" => ExactlyOne(&["targetWWNs", "wwids"]), Across(volume::fibre_channel); }
    "FlexVolumeSource" "FlexPersistentVolumeSource" { "options" => Across(volume::flex_options); }
    "FlockerVolumeSource" { "" => ExactlyOne(&["datasetName", "datasetUUID"]); "datasetName" => Across(volume::dataset); }
    "ISCSIVolumeSource" "ISCSIPersistentVolumeSource" { "" => Across(volume::iscsi); "lun" => Range(0, 255); }
    "QuobyteVolumeSource" { "" => Across(volume::quobyte); }
    "CSIVolumeSource" { "driver" => Across(storage::driver); "nodePublishSecretRef.name" => Required, Is(DnsName); }
    "CSIPersistentVolumeSource" { "driver" => Across(storage::driver); "" => Across(storage::csi_secrets); }

    // Storage
    "PersistentVolumeClaimSpec" {
        "" => Across(storage::claim);
        "accessModes" => Across(storage::access_modes);
        "storageClassName" => Is(DnsName);
        "volumeAttributesClassName" => Since(34, &Is(DnsName));
        "resources.requests.storage" => Positive;
    }
    "PersistentVolumeSpec" {
        "" => Across(storage::persistent_volume);
        "accessModes" => Across(storage::access_modes);
        "capacity.storage" => Required, Positive;
        "storageClassName" => Is(DnsName);
        "volumeAttributesClassName" => Since(34, &NotEmpty), Since(34, &Is(DnsName));
    }
    "StorageClass" { "provisioner" => Is(AnnotationKey); "allowedTopologies" => Across(storage::topologies); }
    "TopologySelectorTerm" { "matchLabelExpressions" => UniqueBy("key"); }
    "TopologySelectorLabelRequirement" { "key" => Is(LabelKey), Across(placement::node_label); "values" => Unique; }

    // Workloads
    "DeploymentSpec" "StatefulSetSpec" "ReplicaSetSpec" "ReplicationControllerSpec" { "replicas" => COUNT; }
    "DeploymentSpec" "StatefulSetSpec" "DaemonSetSpec" "ReplicaSetSpec" "ReplicationControllerSpec" {
        "" => Across(workload::controller);
        "minReadySeconds" => COUNT;
    }
    "DeploymentSpec" { "" => Across(workload::deployment); "revisionHistoryLimit" => COUNT; }
    "RollingUpdateDeployment" { "maxUnavailable" => Share(false); "maxSurge" => Share(true); }
    "DaemonSetSpec" { "" => Across(workload::daemon_set); "revisionHistoryLimit" => COUNT; }
    "StatefulSetSpec" {
        "" => Across(workload::stateful_set);
        "serviceName" => Is(DnsLabel);
        "ordinals.start" => COUNT;
        "updateStrategy.rollingUpdate.partition" => COUNT;
    }
    "ReplicationControllerSpec" { "selector" => Keys(LabelKey), Values(LabelValue); }
    "JobSpec" {
        "" => Across(job::check);
        "parallelism" => COUNT;
        "completions" => COUNT;
        "activeDeadlineSeconds" => COUNT;
        "backoffLimit" => COUNT;
        "backoffLimitPerIndex" => COUNT;
        "maxFailedIndexes" => COUNT;
        "ttlSecondsAfterFinished" => COUNT;
        "managedBy" => Since(32, &NotEmpty), Since(32, &Is(OwnedPath));
    }
    "PodFailurePolicy" "SuccessPolicy" { "rules" => MostItems(20); }
    "PodFailurePolicyRule" { "" => ExactlyOne(&["onExitCodes", "onPodConditions"]); "onPodConditions" => MostItems(20); }
    "PodFailurePolicyOnExitCodesRequirement" { "" => Across(job::exit_codes); "values" => Unique, MostItems(255); }
    "PodFailurePolicyOnPodConditionsPattern" { "type" => Is(LabelKey); }
    "CronJobSpec" {
        "" => Across(job::cron_job);
        "startingDeadlineSeconds" => COUNT;
        "successfulJobsHistoryLimit" => COUNT;
        "failedJobsHistoryLimit" => COUNT;
    }

    // Networking
    "ServiceSpec" {
        "" => Across(service::check);
        "ports" => UniqueBy("name");
        "selector" => Keys(LabelKey), Values(LabelValue);
        "externalIPs" => Is(Ip), Across(service::routable);
        "ipFamilies" => Unique;
        "loadBalancerClass" => NotEmpty, Is(LabelKey);
        "healthCheckNodePort" => Across(service::node_port);
    }
    "ServicePort" { "name" => Is(DnsLabel); "port" => PORT_NUMBER; "nodePort" => Across(service::node_port); "appProtocol" => NotEmpty, Is(LabelKey); }
    "EndpointSubset" { "" => Across(service::subset); }
    "EndpointAddress" { "ip" => Is(Ip), Across(service::routable); "hostname" => Is(DnsLabel); "nodeName" => NotEmpty, Is(DnsName); }
    "EndpointPort" { "name" => Is(DnsLabel); "appProtocol" => NotEmpty, Is(LabelKey); }
    "core.EndpointPort" { "port" => PORT_NUMBER; }
    "EndpointSlice" { "" => Across(service::slice); "endpoints" => MostItems(1000); }
    "discovery.Endpoint" { "addresses" => MostItems(100); "hostname" => NotEmpty, Is(DnsLabel); "nodeName" => NotEmpty, Is(DnsName); }
    "EndpointHints" { "forZones" => UniqueBy("name"), MostItems(8); }
    "ForZone" { "name" => Is(LabelValue); }
    "EndpointHints" { "forNodes" => Since(34, &UniqueBy("name")); }
    "ForNode" { "name" => Required, Is(DnsName); }
    "Ingress" { "" => Across(ingress::check); }
    "IngressSpec" { "ingressClassName" => NotEmpty, Is(DnsName); }
    "IngressRule" { "host" => Is(Host); }
    "IngressTLS" { "hosts" => Across(ingress::tls_hosts); "secretName" => Is(DnsName); }
    "HTTPIngressPath" { "" => Across(ingress::path); }
    "IngressBackend" {
        "" => ExactlyOne(&["service", "resource"]);
        "resource.apiGroup" => NotEmpty, Is(DnsName);
        "resource.kind" => Required, Is(Segment);
        "resource.name" => Required, Is(Segment);
    }
    "IngressServiceBackend" { "" => Across(ingress::backend); "port.name" => Is(PortName); "port.number" => OPTIONAL_PORT; }
    "IngressClassSpec" { "controller" => Is(OwnedPath); }
    "IngressClassParametersReference" {
        "" => Across(ingress::class_parameters);
        "apiGroup" => NotEmpty, Is(DnsName);
        "kind" => Is(Segment);
        "name" => Is(Segment);
        "scope" => NotEmpty;
    }
    "NetworkPolicySpec" { "policyTypes" => MostItems(2); }
    "NetworkPolicyPort" { "" => Across(ingress::policy_port); "port" => Port; "endPort" => PORT_NUMBER; }
    "NetworkPolicyPeer" { "" => Across(ingress::policy_peer); }
    "IPBlock" { "" => Across(ingress::ip_block); "cidr" => Is(Cidr); "except" => Is(Cidr); }

    // Configuration and access
    "ConfigMap" { "" => Across(secret::config_map); "data" => Keys(DataKey); "binaryData" => Keys(DataKey); }
    "Secret" { "" => Across(secret::check); "data" => Keys(DataKey); "stringData" => Keys(DataKey); }
    "NamespaceSpec" { "finalizers" => Across(metadata::finalizers); }
    "rbac.PolicyRule" { "" => Across(rbac::rule); }
    "RoleRef" { "" => Across(rbac::role_ref); "apiGroup" => OneOf(&["rbac.authorization.k8s.io"]); "name" => Is(Segment); }
    "rbac.Subject" { "" => Across(rbac::subject); }

    // Scaling and policy
    "HorizontalPodAutoscalerSpec" { "" => Across(autoscaler::check); "maxReplicas" => ONE_OR_MORE; "targetCPUUtilizationPercentage" => ONE_OR_MORE; }
    "CrossVersionObjectReference" { "kind" => Is(Segment); "name" => Is(Segment); }
    "MetricSpec" { "" => Across(autoscaler::metric); }
    "MetricIdentifier" { "name" => Is(Segment); }
    "MetricTarget" { "value" => Positive; "averageValue" => Positive; "averageUtilization" => ONE_OR_MORE; }
    "ContainerResourceMetricSource" { "container" => Is(DnsLabel); "name" => Across(container::resource_name); }
    "HPAScalingRules" { "stabilizationWindowSeconds" => Range(0, 3600); "" => Across(autoscaler::policies); }
    "HPAScalingPolicy" { "value" => ONE_OR_MORE; "periodSeconds" => Range(1, 1800); }
    "PodDisruptionBudgetSpec" {
        "" => AtMostOne(&["minAvailable", "maxUnavailable"]);
        "minAvailable" => Share(false);
        "maxUnavailable" => Share(false);
    }
    "LimitRangeSpec" { "limits" => UniqueBy("type"); }
    "LimitRangeItem" { "" => Across(limits::range_item); }
    "ResourceQuotaSpec" { "" => Across(limits::quota); }
    "PriorityClass" { "" => Across(limits::priority_class); }
    "RuntimeClass" {
        "handler" => Is(DnsLabel);
        "overhead.podFixed" => Across(container::resource_names);
        "scheduling.nodeSelector" => Keys(LabelKey), Values(LabelValue), Across(placement::node_labels);
    }

    // Admission
    "ValidatingWebhookConfiguration" "MutatingWebhookConfiguration" { "webhooks" => UniqueBy("name"); }
    "ValidatingWebhook" "MutatingWebhook" {
        "" => Across(admission::webhook);
        "timeoutSeconds" => Range(1, 30);
        "admissionReviewVersions" => Is(LetterLabel), Unique;
        "matchConditions" => UniqueBy("name"), MostItems(64);
    }
    "admissionregistration.WebhookClientConfig" { "" => ExactlyOne(&["service", "url"]); "url" => Across(admission::url); }
    "admissionregistration.ServiceReference" { "port" => PORT_NUMBER; "path" => Across(admission::service_path); }
    "MatchCondition" { "name" => Is(LabelKey); "expression" => Across(admission::condition); }
    "RuleWithOperations" "NamedRuleWithOperations" { "" => Across(admission::rule); "apiVersions" => NotEmpty; "operations" => NotEmpty; "resources" => NotEmpty; }
    "NamedRuleWithOperations" { "resourceNames" => Across(admission::resource_names), Unique; }
    "ValidatingAdmissionPolicyBindingSpec" { "policyName" => Is(DnsName); "validationActions" => Unique, Across(admission::actions); }
    "ParamRef" { "" => ExactlyOne(&["name", "selector"]); "name" => Is(Segment); "parameterNotFoundAction" => Required; }
    "CustomResourceDefinition" { "" => Across(admission::definition); }
}
