//! The Pod Security Standards, as each release of Kubernetes defines them.

use serde::Deserialize;

use super::Version;
use crate::yaml::Node;

pub const LABEL_PREFIX: &str = "pod-security.kubernetes.io/";

const BASELINE_CAPABILITIES: &str =
    "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT";
const RESTRICTED_VOLUMES: &str =
    "configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret";
/// Each with the release that first allowed it.
const SAFE_SYSCTLS: [(u8, &str); 5] = [
    (
        0,
        "kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.ip_unprivileged_port_start net.ipv4.ping_group_range net.ipv4.tcp_syncookies",
    ),
    (27, "net.ipv4.ip_local_reserved_ports"),
    (
        29,
        "net.ipv4.tcp_fin_timeout net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_keepalive_time",
    ),
    (32, "net.ipv4.tcp_rmem net.ipv4.tcp_wmem"),
    (37, "net.ipv4.tcp_notsent_lowat net.ipv4.tcp_slow_start_after_idle"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Privileged,
    Baseline,
    Restricted,
}

impl Level {
    pub const ALL: [Self; 3] = [Self::Privileged, Self::Baseline, Self::Restricted];

    pub fn name(self) -> &'static str {
        match self {
            Self::Privileged => "privileged",
            Self::Baseline => "baseline",
            Self::Restricted => "restricted",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|level| level.name() == name)
    }
}

/// The release that a `-version` label pins, on a cluster that knows none after its own.
pub fn pinned_version(label: &str, cluster: Version) -> Option<Version> {
    if label == "latest" {
        return Some(cluster);
    }
    let digits = label.strip_prefix("v1.")?;
    let minor = digits.parse::<i64>().ok().filter(|minor| *minor >= 0 && minor.to_string() == digits)?;
    Some(Version(minor.min(cluster.0.into()) as u8))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Standard {
    pub level: Level,
    pub version: Version,
}

impl Standard {
    /// What a Namespace's labels ask for in `mode`, which is `enforce` or `warn`.
    pub fn labelled(labels: Node, mode: &str, cluster: Version) -> Option<Self> {
        let level = Level::named(labels.get(&format!("{LABEL_PREFIX}{mode}")).str()?)?;
        let pin = labels.get(&format!("{LABEL_PREFIX}{mode}-version"));
        Some(Self { level, version: if pin.is_absent() { cluster } else { pinned_version(pin.str()?, cluster)? } })
    }

    /// What certainly keeps a pod from meeting it. `template` holds the pod's `metadata` and `spec`.
    pub fn violations(self, template: Node) -> Vec<Violation> {
        let spec = template.get("spec");
        let mut audit = Audit { standard: self, spec, found: Vec::new() };
        if self.level > Level::Privileged {
            audit.pod();
            audit.annotations(template.at("metadata.annotations"));
            containers(spec).for_each(|container| audit.container(container));
        }
        audit.found
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    HostNamespace,
    HostProcess,
    HostPort,
    ProbeHost,
    Privileged,
    AddedCapability,
    Volume,
    Sysctl,
    SeLinux,
    ProcMount,
    /// The type of a seccomp or AppArmor profile.
    Profile,
    ProfileAnnotation,
    RootUser,
    NonRoot,
    Escalation,
    DropAll,
    Seccomp,
}

#[derive(Clone, Copy)]
pub struct Violation<'a> {
    pub control: Control,
    /// The offending value, or where the required one is missing.
    pub node: Node<'a>,
    /// The container that it is about, or else the pod's `spec`.
    pub owner: Node<'a>,
}

fn containers(spec: Node) -> impl Iterator<Item = Node> {
    let lists = ["initContainers", "containers", "ephemeralContainers"].into_iter();
    lists.flat_map(move |key| spec.get(key).items()).filter(|container| container.is_map())
}

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

/// Whether it is a known string, and `is_allowed` refuses it.
fn is_other(node: Node, is_allowed: impl Fn(&str) -> bool) -> bool {
    node.str().is_some_and(|text| !is_allowed(text))
}

struct Audit<'a> {
    standard: Standard,
    spec: Node<'a>,
    found: Vec<Violation<'a>>,
}

impl<'a> Audit<'a> {
    fn since(&self, minor: u8) -> bool {
        self.standard.version.since(minor)
    }

    fn is_restricted_since(&self, minor: u8) -> bool {
        self.standard.level == Level::Restricted && self.since(minor)
    }

    /// Root in a user namespace is nobody on the node, so some controls are lifted there.
    fn may_have_own_users(&self) -> bool {
        let host_users = self.spec.get("hostUsers");
        self.since(35) && (host_users.bool() == Some(false) || host_users.is_unknown())
    }

    /// Whether a restricted control that only Linux has applies.
    fn is_linux_since(&self, minor: u8) -> bool {
        let os = self.spec.at("os.name");
        self.is_restricted_since(minor) && !(self.since(25) && (os.text() == "windows" || os.is_unknown()))
    }

    fn note(&mut self, owner: Node<'a>, control: Control, node: Node<'a>, is_broken: impl FnOnce(Node<'a>) -> bool) {
        if is_broken(node) {
            self.found.push(Violation { control, node, owner });
        }
    }

    fn pod(&mut self) {
        let (spec, version) = (self.spec, self.standard.version);
        for key in ["hostNetwork", "hostPID", "hostIPC"] {
            self.note(spec, Control::HostNamespace, spec.get(key), |it| it.bool() == Some(true));
        }
        let is_restricted = self.is_restricted_since(0);
        for (key, source) in spec.get("volumes").items().flat_map(Node::entries) {
            let is_barred = if is_restricted { !lists(RESTRICTED_VOLUMES, key) } else { key == "hostPath" };
            self.note(spec, Control::Volume, source, |it| is_barred && it.is_map());
        }
        let is_safe =
            |name: &str| SAFE_SYSCTLS.iter().any(|(since, names)| version.since(*since) && lists(names, name));
        for sysctl in spec.at("securityContext.sysctls").items() {
            self.note(spec, Control::Sysctl, sysctl.get("name"), |it| is_other(it, is_safe));
        }
        self.security_context(spec);
    }

    fn annotations(&mut self, annotations: Node<'a>) {
        for (key, value) in annotations.entries() {
            let is_seccomp = key == "seccomp.security.alpha.kubernetes.io/pod"
                || (key.strip_prefix("container.seccomp.security.alpha.kubernetes.io/"))
                    .is_some_and(|name| containers(self.spec).any(|it| it.get("name").text() == name));
            let other_default = match () {
                () if key.starts_with("container.apparmor.security.beta.kubernetes.io/") => "",
                () if is_seccomp && !self.since(19) => "docker/default",
                () => continue,
            };
            let is_confined = |it: &str| it == "runtime/default" || it == other_default || it.starts_with("localhost/");
            self.note(self.spec, Control::ProfileAnnotation, value, |it| is_other(it, is_confined));
        }
    }

    /// The fields that a pod and a container both have.
    fn security_context(&mut self, owner: Node<'a>) {
        let context = owner.get("securityContext");
        let is_unconfined = |it| is_other(it, |kind| matches!(kind, "RuntimeDefault" | "Localhost"));
        self.note(owner, Control::HostProcess, context.at("windowsOptions.hostProcess"), |it| it.bool() == Some(true));
        self.note(owner, Control::Profile, context.at("appArmorProfile.type"), is_unconfined);
        // The restricted control takes the place of the baseline one, even where it then exempts the pod.
        if self.since(19) && (!self.is_restricted_since(19) || self.is_linux_since(19)) {
            self.note(owner, Control::Profile, context.at("seccompProfile.type"), is_unconfined);
        }
        let allows_engine = self.since(31);
        let is_container_type = |it: &str| {
            matches!(it, "" | "container_t" | "container_init_t" | "container_kvm_t")
                || (allows_engine && it == "container_engine_t")
        };
        self.note(owner, Control::SeLinux, context.at("seLinuxOptions.type"), |it| is_other(it, is_container_type));
        for path in ["seLinuxOptions.user", "seLinuxOptions.role"] {
            self.note(owner, Control::SeLinux, context.at(path), |it| is_other(it, str::is_empty));
        }
        if self.is_restricted_since(0) && !self.may_have_own_users() {
            self.note(owner, Control::NonRoot, context.get("runAsNonRoot"), |it| it.bool() == Some(false));
            if self.since(23) {
                self.note(owner, Control::RootUser, context.get("runAsUser"), |it| it.int() == Some(0));
            }
        }
    }

    fn container(&mut self, container: Node<'a>) {
        let context = container.get("securityContext");
        self.security_context(container);
        self.note(container, Control::Privileged, context.get("privileged"), |it| it.bool() == Some(true));
        if self.is_restricted_since(0) || !self.may_have_own_users() {
            self.note(container, Control::ProcMount, context.get("procMount"), |it| is_other(it, |it| it == "Default"));
        }
        for port in container.get("ports").items() {
            self.note(container, Control::HostPort, port.get("hostPort"), |it| it.int().is_some_and(|it| it != 0));
        }
        if self.since(34) {
            for action in
                ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"]
            {
                for host in ["httpGet.host", "tcpSocket.host"] {
                    self.note(container, Control::ProbeHost, container.at(action).at(host), |it| {
                        is_other(it, str::is_empty)
                    });
                }
            }
        }
        if !self.is_restricted_since(22) || self.is_linux_since(22) {
            let allowed = if self.is_restricted_since(22) { "NET_BIND_SERVICE" } else { BASELINE_CAPABILITIES };
            for added in context.at("capabilities.add").items() {
                self.note(container, Control::AddedCapability, added, |it| is_other(it, |name| lists(allowed, name)));
            }
        }
        self.requirements(container);
    }

    /// What the restricted level needs to be written.
    fn requirements(&mut self, container: Node<'a>) {
        let (context, inherited) = (container.get("securityContext"), self.spec.get("securityContext"));
        if self.is_linux_since(8) {
            let node = context.get("allowPrivilegeEscalation");
            self.note(container, Control::Escalation, node, |it| it.is_absent() || it.bool() == Some(true));
        }
        if self.is_linux_since(22) {
            let lacks_all = |list: Node| list.is_certain() && list.items().all(|it| it.text() != "ALL");
            self.note(container, Control::DropAll, context.at("capabilities.drop"), lacks_all);
        }
        if self.is_restricted_since(0) && !self.may_have_own_users() && inherited.get("runAsNonRoot").is_absent() {
            self.note(container, Control::NonRoot, context.get("runAsNonRoot"), Node::is_absent);
        }
        if self.is_linux_since(19) && inherited.get("seccompProfile").is_absent() {
            self.note(container, Control::Seccomp, context.get("seccompProfile"), Node::is_absent);
        }
    }
}
