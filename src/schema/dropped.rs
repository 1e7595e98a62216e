//! The fields that the server throws away while their feature gate is off.

use std::sync::LazyLock;

use super::Gate::{self, *};
use super::{Features, FieldIndex, Schema};

/// The fields that are dropped while a gate is off.
const FIELDS: &[(Gate, &[&str])] = &[
    (
        AtomicWriteVolumeUserFields,
        &[
            "ClusterTrustBundleProjection.user",
            "ConfigMapVolumeSource.defaultUser",
            "DownwardAPIVolumeFile.user",
            "DownwardAPIVolumeSource.defaultUser",
            "KeyToPath.user",
            "PodCertificateProjection.user",
            "ProjectedVolumeSource.defaultUser",
            "SecretVolumeSource.defaultUser",
            "ServiceAccountTokenProjection.user",
        ],
    ),
    (CSIServiceAccountTokenSecrets, &["CSIDriverSpec.serviceAccountTokenInSecrets"]),
    (ClusterTrustBundleProjection, &["VolumeProjection.clusterTrustBundle"]),
    (ContainerRestartRules, &["Container.restartPolicyRules"]),
    (ContainerStopSignals, &["Lifecycle.stopSignal"]),
    (CoordinatedLeaderElection, &["LeaseSpec.strategy", "LeaseSpec.preferredHolder"]),
    (CustomResourceFieldSelectors, &["CustomResourceDefinitionVersion.selectableFields"]),
    (DRAAdminAccess, &["DeviceRequest.adminAccess", "ExactDeviceRequest.adminAccess"]),
    (
        DRAConsumableCapacity,
        &[
            "BasicDevice.allowMultipleAllocations",
            "Device.allowMultipleAllocations",
            "DeviceCapacity.requestPolicy",
            "DeviceSubRequest.capacity",
            "ExactDeviceRequest.capacity",
        ],
    ),
    (DRADerivedAttributes, &["DeviceSubRequest.derivedAttributes", "ExactDeviceRequest.derivedAttributes"]),
    (
        DRADeviceBindingConditions,
        &["Device.bindingConditions", "Device.bindingFailureConditions", "Device.bindsToNode"],
    ),
    (DRADeviceCompatibilityGroups, &["DeviceCounterConsumption.compatibilityGroups"]),
    // The server keeps and validates a claim's tolerations even while this is off.
    (DRADeviceTaints, &["BasicDevice.taints", "Device.taints"]),
    (DRAExtendedResource, &["DeviceClassSpec.extendedResourceName"]),
    (
        DRAListTypeAttributes,
        &["DeviceAttribute.bools", "DeviceAttribute.ints", "DeviceAttribute.strings", "DeviceAttribute.versions"],
    ),
    (DRANodeAllocatableResources, &["Device.nodeAllocatableResourceMappings", "Device.nodeAllocatableResources"]),
    (DRAOptionalNodeOperations, &["ResourceSliceSpec.skipNodeOperations"]),
    (
        DRAPartitionableDevices,
        &[
            "Device.allNodes",
            "Device.consumesCounters",
            "Device.nodeName",
            "Device.nodeSelector",
            "ResourceSliceSpec.perDeviceNodeSelection",
            "ResourceSliceSpec.sharedCounters",
        ],
    ),
    (DRAPartitionableDevicesType, &["ResourceSliceSpec.partitionTypeAttribute"]),
    (DRAPrioritizedList, &["DeviceRequest.firstAvailable"]),
    (DynamicResourceAllocation, &["PodSpec.resourceClaims", "ResourceRequirements.claims"]),
    (EmptyDirVolumeMode, &["EmptyDirVolumeSource.mode"]),
    (EnvFiles, &["EnvVarSource.fileKeyRef"]),
    (EvictionRequestAPI, &["PodSpec.evictionResponders"]),
    (GRPCContainerProbeTLS, &["GRPCAction.mode"]),
    (GenericWorkload, &["PodSpec.schedulingGroup", "PodSpec.workloadRef"]),
    (H2CContainerProbe, &["HTTPGetAction.protocol"]),
    (HPAConfigurableTolerance, &["HPAScalingRules.tolerance"]),
    (HostnameOverride, &["PodSpec.hostnameOverride"]),
    (ImageVolume, &["Volume.image"]),
    (InPlacePodVerticalScaling, &["Container.resizePolicy"]),
    (InPlacePodVerticalScalingSchedulerPreemption, &["NodeSpec.podPreemptionPolicy"]),
    (JobManagedBy, &["JobSpec.managedBy"]),
    (JobSuccessPolicy, &["JobSpec.successPolicy"]),
    (MatchLabelKeysInPodAffinity, &["PodAffinityTerm.matchLabelKeys", "PodAffinityTerm.mismatchLabelKeys"]),
    (MaxUnavailableStatefulSet, &["RollingUpdateStatefulSetStrategy.maxUnavailable"]),
    (MutableCSINodeAllocatableCount, &["CSIDriverSpec.nodeAllocatableUpdatePeriodSeconds"]),
    (PodCertificateRequest, &["VolumeProjection.podCertificate"]),
    (PodLevelResources, &["PodSpec.resources"]),
    (PreferSameTrafficDistribution, &["EndpointHints.forNodes"]),
    (ProcMountType, &["SecurityContext.procMount"]),
    (RecursiveReadOnlyMounts, &["VolumeMount.recursiveReadOnly"]),
    (SELinuxChangePolicy, &["PodSecurityContext.seLinuxChangePolicy"]),
    (ServiceTrafficDistribution, &["ServiceSpec.trafficDistribution"]),
    (SupplementalGroupsPolicy, &["PodSecurityContext.supplementalGroupsPolicy"]),
    (UserNamespacesSupport, &["PodSpec.hostUsers"]),
    (
        VolumeAttributesClass,
        &["PersistentVolumeClaimSpec.volumeAttributesClassName", "PersistentVolumeSpec.volumeAttributesClassName"],
    ),
    (VolumeBindMountOptions, &["VolumeMount.bindMountOptions"]),
    (VolumeLimitScaling, &["CSIDriverSpec.preventPodSchedulingIfMissing"]),
    (WorkloadWithJob, &["JobSpec.scheduling"]),
];

static GATE_OF_FIELD: LazyLock<FieldIndex<Gate>> =
    LazyLock::new(|| FieldIndex::new(FIELDS.iter().flat_map(|(gate, fields)| fields.iter().map(|it| (*it, *gate)))));

impl Schema<'_> {
    /// The closed gate that makes the server drop this field from an object of `kind`.
    #[inline]
    pub fn dropped_by(self, features: Features, kind: &str) -> Option<Gate> {
        let gate = *GATE_OF_FIELD.get(self).first()?;
        // A CronJob keeps and validates these in its template, whatever its Jobs then lose.
        if matches!(gate, JobManagedBy | JobSuccessPolicy) && kind == "CronJob" {
            return None;
        }
        // Before a gate existed, nothing dropped its field. A manifest's alpha API may be that old.
        (!features.has(gate) && features.version >= gate.introduced()).then_some(gate)
    }
}
