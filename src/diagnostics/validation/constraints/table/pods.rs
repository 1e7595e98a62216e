//! Pods: their containers, placement and volumes.

use super::*;

table! {
    "ObjectMeta" { "" => Across(metadata::check); }
    "LabelSelector" { "" => Across(placement::label_selector); }

    // Pods
    "PodSpec" {
        "" => Across(pod::check);
        "activeDeadlineSeconds" => Range(1, i32::MAX as i64);
        "hostname" => Is(DnsLabel);
        "subdomain" => Is(DnsLabel);
        "hostnameOverride" => NotEmpty, Is(DnsName), Longest(64);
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
        "restartPolicyRules" => MostItems(20);
        "volumeMounts" => UniqueBy("mountPath");
        "volumeDevices" => UniqueBy("name"), UniqueBy("devicePath");
    }
    "ContainerPort" { "name" => Is(PortName); "containerPort" => PORT_NUMBER; "hostPort" => OPTIONAL_PORT; }
    "ContainerRestartRule" { "action" => Required, Across(container::restart_action); "exitCodes" => Required; }
    "ContainerRestartRuleOnExitCodes" { "operator" => Required, OneOf(&["In", "NotIn"]); "values" => MostItems(255); }
    "ContainerResizePolicy" {
        "resourceName" => Required, OneOf(&["cpu", "memory"]);
        "restartPolicy" => Required, OneOf(&["NotRequired", "RestartContainer"]);
    }
    "EnvVar" { "" => Across(container::variable); }
    "EnvVarSource" { "" => Across(container::variable_source); }
    "FileKeySelector" {
        "key" => Required, Across(container::variable_name);
        "path" => Required, Is(NoBackstep);
        "volumeName" => Required;
    }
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
        "seLinuxChangePolicy" => NotEmpty, OneOf(&["MountOption", "Recursive"]), Across(pod::selinux_policy);
        "sysctls" => UniqueBy("name");
    }
    "Sysctl" { "name" => Is(Sysctl); }
    "SeccompProfile" { "" => Across(container::profile); "localhostProfile" => Is(RelativePath); }
    "AppArmorProfile" { "" => Across(container::profile); }
    "WindowsSecurityContextOptions" {
        "gmsaCredentialSpecName" => NotEmpty, Is(DnsName);
        "gmsaCredentialSpec" => NotEmpty;
        "runAsUserName" => NotEmpty, Across(container::windows_user);
    }
    "PodDNSConfig" { "nameservers" => Is(Ip), Across(address::unambiguous), MostItems(3); "searches" => MostItems(32), Across(pod::search_domains); }
    "PodDNSConfigOption" { "name" => Required; }
    "HostAlias" { "ip" => Is(Ip), Across(address::unambiguous); "hostnames" => Is(DnsName); }
    "PodReadinessGate" { "conditionType" => Is(LabelKey); }
    "PodSchedulingGate" { "name" => Is(LabelKey); }

    // Placement
    "core.Toleration" { "" => Across(placement::toleration); "key" => Is(LabelKey); }
    "NodeSelectorTerm" { "" => Across(placement::node_term); }
    "PreferredSchedulingTerm" "WeightedPodAffinityTerm" { "weight" => Range(1, 100); }
    "PodAffinityTerm" { "" => Across(placement::pod_term); "topologyKey" => Is(LabelKey); "namespaces" => Is(DnsLabel); }
    "TopologySpreadConstraint" { "" => Across(placement::pod_term); "maxSkew" => ONE_OR_MORE; "minDomains" => ONE_OR_MORE; }
    "core.Taint" { "key" => Is(LabelKey); "value" => Is(LabelValue); }
    "NodeSpec" { "" => Across(placement::node); }

    // Volumes
    "Volume" { "" => Across(volume::one_source); "name" => Is(DnsLabel); }
    "KeyToPath" { "path" => Is(FilePath); "mode" => FileMode; }
    "SecretVolumeSource" "ConfigMapVolumeSource" "DownwardAPIVolumeSource" { "defaultMode" => FileMode; "items" => Across(volume::files); }
    "ProjectedVolumeSource" { "" => Across(volume::projected); "defaultMode" => FileMode; }
    "VolumeProjection" { "" => Across(volume::projection); }
    "ClusterTrustBundleProjection" {
        "" => ExactlyOne(&["name", "signerName"]), Across(volume::trust_bundle);
        "signerName" => Is(Signer);
        "path" => Required, Is(FilePath);
    }
    "PodCertificateProjection" {
        "" => Across(volume::certificate);
        "signerName" => Required, Is(Signer);
        "keyType" => Required, OneOf(&["ECDSAP256", "ECDSAP384", "ECDSAP521", "ED25519", "RSA3072", "RSA4096"]);
        "maxExpirationSeconds" => Range(3600, 91 * 24 * 3600);
        "credentialBundlePath" => Is(FilePath);
        "keyPath" => Is(FilePath);
        "certificateChainPath" => Is(FilePath);
    }
    "ImageVolumeSource" { "reference" => Required; "pullPolicy" => OneOf(&["Always", "IfNotPresent", "Never"]); }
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
    "ISCSIPersistentVolumeSource" { "secretRef.name" => Required; }
    "QuobyteVolumeSource" { "" => Across(volume::quobyte); }
    "CSIVolumeSource" { "driver" => Is(Driver); "nodePublishSecretRef.name" => Required, Is(DnsName); }
    "CSIPersistentVolumeSource" { "driver" => Is(Driver); "" => Across(storage::csi_secrets); }
}
