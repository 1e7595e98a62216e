//! The feature gates that change what the API server takes, and which of them are on in a cluster.

use super::Version;

/// A row is a gate's name, the first supported release that has it, and the release from which it is on by default.
macro_rules! gates {
    ($($name:ident: $introduced:literal $(, on $default:literal)?;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Gate { $($name),+ }

        impl Gate {
            pub const ALL: &[Self] = &[$(Self::$name),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name)),+ }
            }

            pub fn introduced(self) -> Version {
                match self { $(Self::$name => Version($introduced)),+ }
            }

            /// `None` if it is still off by default in the newest release.
            pub fn on_by_default_from(self) -> Option<Version> {
                match self { $(Self::$name => None$(.or(Some(Version($default))))?),+ }
            }
        }
    };
}

gates! {
    AtomicWriteVolumeUserFields: 37;
    CSIServiceAccountTokenSecrets: 35, on 35;
    ClusterTrustBundleProjection: 30, on 37;
    ContainerRestartRules: 34, on 35;
    ContainerStopSignals: 33;
    CoordinatedLeaderElection: 31;
    CrossNamespaceVolumeDataSource: 30;
    CustomResourceFieldSelectors: 30, on 31;
    DRAAdminAccess: 32, on 34;
    DRAConsumableCapacity: 34, on 36;
    DRADerivedAttributes: 37;
    DRADeviceBindingConditions: 34, on 36;
    DRADeviceCompatibilityGroups: 37;
    DRADeviceTaints: 33, on 36;
    DRAExtendedResource: 34, on 36;
    DRAListTypeAttributes: 36;
    DRANodeAllocatableResources: 36;
    DRAOptionalNodeOperations: 37;
    DRAPartitionableDevices: 33, on 36;
    DRAPartitionableDevicesType: 37;
    DRAPrioritizedList: 33, on 34;
    DynamicResourceAllocation: 30, on 34;
    EmptyDirVolumeMode: 37;
    EnvFiles: 34, on 35;
    EvictionRequestAPI: 37;
    GRPCContainerProbeTLS: 37;
    GenericWorkload: 35;
    H2CContainerProbe: 37;
    HPAConfigurableTolerance: 33, on 35;
    HPAScaleToZero: 30, on 37;
    HostnameOverride: 34, on 35;
    ImageVolume: 31, on 35;
    InPlacePodVerticalScaling: 30, on 33;
    InPlacePodVerticalScalingSchedulerPreemption: 37;
    JobManagedBy: 30, on 32;
    JobSuccessPolicy: 30, on 31;
    MatchLabelKeysInPodAffinity: 30, on 31;
    MaxUnavailableStatefulSet: 30, on 37;
    MutableCSINodeAllocatableCount: 33, on 35;
    PodCertificateRequest: 34, on 37;
    PodLevelResources: 32, on 34;
    PodLifecycleSleepActionAllowZero: 32, on 33;
    PreferSameTrafficDistribution: 33, on 34;
    ProcMountType: 30, on 33;
    RecursiveReadOnlyMounts: 30, on 31;
    RelaxedDNSSearchValidation: 32, on 33;
    RelaxedEnvironmentVariableValidation: 30, on 32;
    RelaxedServiceNameValidation: 34, on 36;
    RestartAllContainersOnContainerExits: 35, on 36;
    SELinuxChangePolicy: 32, on 33;
    SELinuxMount: 30, on 37;
    ServiceTrafficDistribution: 30, on 31;
    StatefulSetRecreateStrategy: 37;
    StrictIPCIDRValidation: 33, on 36;
    SupplementalGroupsPolicy: 31, on 33;
    TaintTolerationComparisonOperators: 35;
    UserNamespacesHostNetworkSupport: 35;
    UserNamespacesSupport: 30, on 33;
    VolumeAttributesClass: 30, on 34;
    VolumeBindMountOptions: 37;
    VolumeLimitScaling: 35, on 37;
    WorkloadWithJob: 36;
}

const _: () = assert!(Gate::ALL.len() <= u128::BITS as usize);

impl Gate {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|gate| gate.name() == name)
    }

    fn bit(self) -> u128 {
        1 << self as u32
    }
}

/// The gates that the user turned on or off. All others keep the default of the chosen version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GateSettings {
    named: u128,
    on: u128,
}

impl GateSettings {
    pub fn set(&mut self, gate: Gate, is_on: bool) {
        self.named |= gate.bit();
        self.on = if is_on { self.on | gate.bit() } else { self.on & !gate.bit() };
    }

    pub fn get(self, gate: Gate) -> Option<bool> {
        (self.named & gate.bit() != 0).then_some(self.on & gate.bit() != 0)
    }

    /// These settings, and those of `weaker` for the gates that these do not name.
    pub fn over(self, weaker: Self) -> Self {
        Self { named: self.named | weaker.named, on: self.on | (weaker.on & !self.named) }
    }
}

/// What a cluster's API server can do: its version, and the gates that differ from that version's defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features {
    pub version: Version,
    pub gates: GateSettings,
}

impl Features {
    pub fn has(self, gate: Gate) -> bool {
        if self.version < gate.introduced() {
            return false;
        }
        self.gates.get(gate).unwrap_or_else(|| gate.on_by_default_from().is_some_and(|from| self.version >= from))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_beats_the_default_where_the_version_has_the_gate() {
        let has = |minor, setting: Option<bool>| {
            let mut gates = GateSettings::default();
            setting.into_iter().for_each(|is_on| gates.set(Gate::ImageVolume, is_on));
            Features { version: Version(minor), gates }.has(Gate::ImageVolume)
        };
        assert_eq!([has(34, None), has(35, None)], [false, true]);
        assert_eq!([has(30, Some(true)), has(31, Some(true)), has(35, Some(false))], [false, true, false]);
    }

    #[test]
    fn sources_combine_gate_by_gate() {
        let (mut strong, mut weak) = (GateSettings::default(), GateSettings::default());
        strong.set(Gate::EnvFiles, false);
        weak.set(Gate::EnvFiles, true);
        weak.set(Gate::ImageVolume, true);
        let both = strong.over(weak);
        assert_eq!(
            [Gate::EnvFiles, Gate::ImageVolume, Gate::SELinuxMount].map(|it| both.get(it)),
            [Some(false), Some(true), None]
        );
    }
}
