//! Probes, and when they act.

use super::startup::{Invocation, ShellCall};
use super::{Command, Container, ContainerRole, Pod, Value};
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProbeKind {
    Startup,
    Liveness,
    Readiness,
}

impl ProbeKind {
    pub const ALL: [Self; 3] = [Self::Startup, Self::Liveness, Self::Readiness];

    pub fn key(self) -> &'static str {
        match self {
            Self::Startup => "startupProbe",
            Self::Liveness => "livenessProbe",
            Self::Readiness => "readinessProbe",
        }
    }

    pub fn name(self) -> &'static str {
        self.key().trim_end_matches("Probe")
    }
}

/// The keys that say how a probe asks.
pub struct Handler;

impl Handler {
    pub const KEYS: [&'static str; 4] = ["httpGet", "tcpSocket", "grpc", "exec"];
}

/// What becomes of an attempt while the process is frozen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hang {
    TimesOut,
    /// The kernel accepts a TCP connection for the process, until its backlog is full.
    Passes,
    /// The timeout kills a shell but not the program that it started, and the runtime waits for that program's output.
    OutlastsTimeout,
}

#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub node: Node<'a>,
    pub kind: ProbeKind,
}

impl<'a> Probe<'a> {
    pub fn handlers(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.node.entries().filter(|(key, node)| Handler::KEYS.contains(key) && node.is_set()).map(|(_, node)| node)
    }

    pub fn port(&self) -> Option<Node<'a>> {
        Some(self.handlers().next()?.get("port")).filter(|port| port.is_set())
    }

    /// The port, if it is a name that `container` does not declare. The kubelet then discards every result.
    pub fn unresolved_port(&self, container: &Container) -> Option<Node<'a>> {
        if self.node.get("grpc").is_set() {
            return None;
        }
        let port = self.port()?;
        // A quoted number is not a name at all, and the server refuses it.
        let name = port.str().filter(|name| name.bytes().any(|byte| byte.is_ascii_alphabetic()))?;
        container.port_named(name).is_absent().then_some(port)
    }

    pub fn hang(&self) -> Hang {
        if self.node.get("tcpSocket").is_set() {
            return Hang::Passes;
        }
        let is_inline = |it: &Invocation| matches!(it.shell_call(), Some(ShellCall::Inline { .. }));
        match Invocation::of_probe(*self).filter(is_inline) {
            Some(shell) if shell.script().is_none_or(|it| it.may_wait_for_child()) => Hang::OutlastsTimeout,
            _ => Hang::TimesOut,
        }
    }

    /// Whether its command names no program that an image could have. The kubelet then discards every result.
    pub fn has_no_program(&self) -> bool {
        let command = Command { node: self.node.at("exec.command"), args: None };
        command.is_single_string() || Invocation::of_probe(*self).is_some_and(|it| it.bad_name().is_some())
    }

    /// The timing with defaults filled in, unless part of it is unknown or invalid.
    pub fn timing(&self) -> Option<Timing> {
        let field = |key, default| {
            let node = self.node.get(key);
            if super::resources::is_left_out(node) {
                return Some(default);
            }
            // An explicit zero means the default.
            let seconds = node
                .int()
                .filter(|value| (0..=i32::MAX.into()).contains(value) && !node.is_conditional_in(self.node))?;
            Some(if seconds == 0 { default } else { seconds })
        };
        Some(Timing {
            delay: field("initialDelaySeconds", 0)?,
            period: field("periodSeconds", 10)?,
            timeout: field("timeoutSeconds", 1)?,
            failures: field("failureThreshold", 3)?,
            successes: field("successThreshold", 1)?,
        })
    }

    /// The node that sets the time between SIGTERM and SIGKILL after this probe fails, and that time.
    pub fn grace(&self, pod: &Pod<'a>) -> (Node<'a>, Option<i64>) {
        let own = self.node.get("terminationGracePeriodSeconds");
        // Where the last container is not started again, the kubelet stops the whole pod, with the pod's grace period.
        let mut containers = pod.containers.iter().filter(|it| it.role == ContainerRole::App);
        let ends_pod = containers.next().is_some_and(|it| !pod.restarts(it) && self.node.parent() == Some(it.node))
            && containers.next().is_none();
        let node = if own.is_set() && !ends_pod { own } else { pod.spec.get("terminationGracePeriodSeconds") };
        (node, Value::read(node, |node| node.int()).or(Timing::DEFAULT_GRACE))
    }
}

/// Earliest and latest second. The kubelet's timer has no fixed phase, so no single figure is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub earliest: i64,
    pub latest: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    pub delay: i64,
    pub period: i64,
    pub timeout: i64,
    pub failures: i64,
    pub successes: i64,
}

impl Timing {
    pub const DEFAULT_GRACE: i64 = 30;

    /// Attempts never overlap, so ones that hang are this far apart.
    pub fn hanging_interval(self) -> i64 {
        self.period.max(self.timeout)
    }

    /// From the container's start to the first attempt.
    pub fn first_attempt(self) -> Window {
        Window { earliest: self.delay, latest: self.delay + self.period }
    }

    /// From when a healthy container starts to refuse at once, to the deciding failure.
    pub fn failing(self) -> Window {
        Window { earliest: (self.failures - 1) * self.period, latest: self.failures * self.period }
    }

    /// From when a healthy container hangs, to the deciding failure.
    pub fn hanging(self) -> Window {
        let earliest = (self.failures - 1) * self.hanging_interval() + self.timeout;
        Window { earliest, latest: earliest + self.period }
    }

    /// Either way of not answering.
    pub fn silent(self) -> Window {
        Window { earliest: self.failing().earliest, latest: self.hanging().latest }
    }

    /// From the start of a container that never passes, to the deciding failure. `earliest` is its startup budget.
    pub fn never_healthy(self) -> Window {
        Window { earliest: self.delay + self.failing().earliest, latest: self.delay + self.hanging().latest }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows() {
        let default = Timing { delay: 0, period: 10, timeout: 1, failures: 3, successes: 1 };
        assert_eq!(default.failing(), Window { earliest: 20, latest: 30 });
        assert_eq!(default.hanging(), Window { earliest: 21, latest: 31 });
        assert_eq!(Timing { failures: 30, ..default }.never_healthy(), Window { earliest: 290, latest: 301 });
        let slow = Timing { delay: 8, period: 4, timeout: 25, failures: 5, successes: 1 };
        assert_eq!(slow.hanging(), Window { earliest: 125, latest: 129 });
        assert_eq!(slow.never_healthy(), Window { earliest: 24, latest: 137 });
    }
}
