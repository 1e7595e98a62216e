//! Storage, controllers, networking, configuration and policy.

use super::*;

table! {
    // Storage
    "PersistentVolumeClaimSpec" {
        "" => Across(storage::claim);
        "accessModes" => Across(storage::access_modes);
        "storageClassName" => Is(DnsName);
        "volumeAttributesClassName" => Is(DnsName);
        "resources.requests.storage" => Positive;
    }
    "PersistentVolumeSpec" {
        "" => Across(storage::persistent_volume);
        "accessModes" => Across(storage::access_modes);
        "capacity.storage" => Required, Positive;
        "storageClassName" => Is(DnsName);
        "volumeAttributesClassName" => NotEmpty, Is(DnsName);
    }
    "VolumeAttributesClass" { "driverName" => Is(AnnotationKey); "parameters" => Required, Filled, Across(storage::parameters); }
    "CSIDriverSpec" {
        "" => Across(storage::csi_driver);
        "fsGroupPolicy" => NotEmpty, OneOf(&["File", "None", "ReadWriteOnceWithFSType"]);
        "volumeLifecycleModes" => OneOf(&["Ephemeral", "Persistent"]);
        "nodeAllocatableUpdatePeriodSeconds" => Range(10, i64::MAX);
    }
    "storage.TokenRequest" { "expirationSeconds" => Range(600, 1 << 32); }
    "CSINodeSpec" { "drivers" => UniqueBy("name"); }
    "CSINodeDriver" {
        "name" => Required, Is(Driver);
        "nodeID" => Required, Longest(256);
        "topologyKeys" => Is(LabelKey), Unique;
        "allocatable.count" => COUNT;
    }
    "CSIStorageCapacity" { "storageClassName" => Required, Is(DnsName); "capacity" => NotNegative; }
    "VolumeAttachment" { "spec" => Required; "spec.attacher" => Is(Driver); "spec.nodeName" => Is(DnsName); }
    "VolumeAttachmentSource" {
        "" => ExactlyOne(&["persistentVolumeName", "inlineVolumeSpec"]);
        "persistentVolumeName" => Is(DnsName);
    }
    "StorageClass" { "provisioner" => Is(AnnotationKey); "parameters" => Across(storage::parameters); "allowedTopologies" => Across(storage::topologies); }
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
        "updateStrategy.rollingUpdate.maxUnavailable" => Share(false);
    }
    "ControllerRevision" { "data" => Required; "revision" => COUNT; }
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
        "managedBy" => NotEmpty, Is(OwnedPath), Longest(63);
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
        "externalIPs" => Is(Ip), Across(address::routable), Across(address::unambiguous);
        "ipFamilies" => Unique;
        "loadBalancerClass" => NotEmpty, Is(LabelKey);
    }
    "ServicePort" { "name" => Is(DnsLabel); "port" => PORT_NUMBER; "nodePort" => Across(service::node_port); "appProtocol" => NotEmpty, Is(LabelKey); }
    "EndpointSubset" { "" => Across(service::subset); }
    "EndpointAddress" { "ip" => Is(Ip), Across(address::routable), Across(address::unambiguous); "hostname" => Is(DnsLabel); "nodeName" => NotEmpty, Is(DnsName); }
    "EndpointPort" { "name" => Is(DnsLabel); "appProtocol" => NotEmpty, Is(LabelKey); }
    "core.EndpointPort" { "port" => PORT_NUMBER; }
    "EndpointSlice" { "" => Across(service::slice); "endpoints" => MostItems(1000); }
    "discovery.Endpoint" { "addresses" => MostItems(100); "hostname" => NotEmpty, Is(DnsLabel); "nodeName" => NotEmpty, Is(DnsName); }
    "EndpointHints" { "forZones" => UniqueBy("name"), MostItems(8); }
    "ForZone" { "name" => Is(LabelValue); }
    "EndpointHints" { "forNodes" => UniqueBy("name"); }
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
    "IPBlock" { "" => Across(ingress::ip_block); "cidr" => Is(Cidr), Across(address::unambiguous); "except" => Is(Cidr), Across(address::unambiguous); }
    "IPAddress" { "spec" => Required; "spec.parentRef" => Required; }
    "ParentReference" {
        "group" => Is(DnsName);
        "resource" => Required, Is(Segment);
        "namespace" => Is(Segment);
        "name" => Required, Is(Segment);
    }
    "ServiceCIDR" { "spec" => Required; }
    "ServiceCIDRSpec" { "cidrs" => Required, Is(Cidr), Across(address::standard), Across(address::one_of_each_family); }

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
    "HPAScalingRules" { "stabilizationWindowSeconds" => Range(0, 3600); "tolerance" => NotNegative; "" => Across(autoscaler::policies); }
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
        "scheduling.tolerations" => Across(placement::distinct_tolerations);
    }
}
