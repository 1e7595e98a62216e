//! Sets of ports, and the port of a pod that a Service's port leads to.

use std::fmt;

use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Protocol {
    Tcp,
    Udp,
    Sctp,
}

impl Protocol {
    const ALL: [Self; 3] = [Self::Tcp, Self::Udp, Self::Sctp];

    /// That of an entry in any list of ports.
    pub fn of(port: Node) -> Option<Self> {
        match port.get("protocol") {
            node if node.is_absent() => Some(Self::Tcp),
            node => Self::ALL.into_iter().find(|it| it.name() == node.text()),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Tcp => "TCP",
            Self::Udp => "UDP",
            Self::Sctp => "SCTP",
        }
    }
}

pub const LAST_PORT: i64 = 65535;

/// Ranges with both ends included, in order, of which no two touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ports(Vec<(Protocol, i64, i64)>);

impl Ports {
    pub fn all() -> Self {
        Self(Protocol::ALL.map(|protocol| (protocol, 1, LAST_PORT)).to_vec())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, protocol: Protocol, port: i64) -> bool {
        self.0.iter().any(|&(own, first, last)| own == protocol && (first..=last).contains(&port))
    }

    pub fn union(&self, other: &Self) -> Self {
        self.0.iter().chain(&other.0).copied().collect()
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let pairs = self.0.iter().flat_map(|a| other.0.iter().filter(move |b| a.0 == b.0).map(move |b| (a, b)));
        pairs.map(|(a, b)| (a.0, a.1.max(b.1), a.2.min(b.2))).collect()
    }
}

impl FromIterator<(Protocol, i64, i64)> for Ports {
    fn from_iter<T: IntoIterator<Item = (Protocol, i64, i64)>>(ranges: T) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|(_, first, last)| first <= last).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let touches = next.0 == kept.0 && next.1 <= kept.2.saturating_add(1);
            if touches {
                kept.2 = kept.2.max(next.2);
            }
            touches
        });
        Self(ranges)
    }
}

/// `any port`, or such as `TCP 80, TCP 8000-8010, UDP 53`.
impl fmt::Display for Ports {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let range = |&(protocol, first, last): &(Protocol, i64, i64)| match first == last {
            true => format!("{} {first}", protocol.name()),
            false => format!("{} {first}-{last}", protocol.name()),
        };
        match () {
            () if *self == Self::all() => f.write_str("any port"),
            () if self.is_empty() => f.write_str("no port"),
            () => f.write_str(&self.0.iter().map(range).collect::<Vec<_>>().join(", ")),
        }
    }
}

/// The `ports` entries of all containers in a pod template.
pub fn declared(template: Node) -> impl Iterator<Item = Node> {
    let lists = ["spec.containers", "spec.initContainers"].into_iter();
    lists.flat_map(move |path| template.at(path).items()).flat_map(|container| container.get("ports").items())
}

/// The number that `port`, a number or a name, has in a pod.
pub fn number_in(template: Node, port: Node, protocol: Protocol) -> Option<i64> {
    let Some(name) = port.str() else { return port.int() };
    let is_it = |it: &Node| it.get("name").str() == Some(name) && Protocol::of(*it) == Some(protocol);
    declared(template).find(is_it)?.get("containerPort").int()
}

/// The `targetPort` of a Service's port, or the `port` that stands in for it.
pub fn target(port: Node) -> Node {
    if port.get("targetPort").is_absent() { port.get("port") } else { port.get("targetPort") }
}

/// The pod's port that a Service's port leads to.
pub fn target_in(template: Node, port: Node) -> Option<(Protocol, i64)> {
    let protocol = Protocol::of(port)?;
    Some((protocol, number_in(template, target(port), protocol)?))
}
