//! What NetworkPolicies let through between two pods.

use super::ports::{self, LAST_PORT, Ports, Protocol};
use super::{Object, Selector, Value};
use crate::yaml::Node;

pub const NAMESPACE_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Ingress,
    Egress,
}

impl Flow {
    pub const BOTH: [Self; 2] = [Self::Ingress, Self::Egress];

    pub fn key(self) -> &'static str {
        if self == Self::Ingress { "ingress" } else { "egress" }
    }

    pub fn rules(self, policy: &Object) -> Node<'_> {
        policy.spec().get(self.key())
    }

    /// A rule's `from` or `to`. An empty one stands for everybody.
    pub fn peers(self, rule: Node) -> Node {
        rule.get(if self == Self::Ingress { "from" } else { "to" })
    }

    /// Whether the pods that `policy` selects lose all traffic in this direction that no rule allows.
    pub fn is_limited_by(self, policy: &Object) -> bool {
        match policy.spec().get("policyTypes") {
            types if types.is_empty() => self == Self::Ingress || !self.rules(policy).is_empty(),
            types => types.items().any(|it| it.text().eq_ignore_ascii_case(self.key())),
        }
    }
}

/// A namespace, as a selector sees it.
#[derive(Clone, Copy)]
pub struct Namespace<'a> {
    pub name: &'a str,
    /// `None` where it is not in view, so that only its name is known.
    pub labels: Option<Node<'a>>,
}

impl Namespace<'_> {
    pub fn is_selected_by(self, selector: Node) -> Option<bool> {
        Selector::full(selector)?.decide(|key| match self.labels {
            _ if key == NAMESPACE_LABEL => Value::Known(self.name),
            Some(labels) => Value::read(labels.get(key), Node::str),
            None => Value::Unknown,
        })
    }
}

/// The pods of one workload.
#[derive(Clone, Copy)]
pub struct Endpoint<'a> {
    pub workload: &'a Object,
    pub template: Node<'a>,
    pub namespace: Namespace<'a>,
}

impl Endpoint<'_> {
    /// A selector that is left out selects every pod.
    pub fn is_selected_by(&self, selector: Node) -> Option<bool> {
        if selector.is_absent() { Some(true) } else { Selector::full(selector)?.decide_for_pods(self.template) }
    }

    /// What policies do to such a pod is up to the network plugin.
    pub fn may_use_host_network(&self) -> bool {
        let node = self.template.at("spec.hostNetwork");
        node.is_unknown() || node.bool() == Some(true)
    }

    /// Whether it is what `peer`, in a policy of the namespace `home`, stands for.
    pub fn is_peer(&self, peer: Node, home: &str) -> Option<bool> {
        let namespaces = peer.get("namespaceSelector");
        if !peer.get("ipBlock").is_absent() {
            // Whether a block holds a pod's address is up to the cluster.
            return None;
        }
        let is_there = if namespaces.is_absent() {
            Some(self.namespace.name == home)
        } else {
            self.namespace.is_selected_by(namespaces)
        };
        match (is_there, self.is_selected_by(peer.get("podSelector"))) {
            (Some(false), _) | (_, Some(false)) => Some(false),
            (there, selected) => there.and(selected),
        }
    }
}

/// The ports that a rule opens on the pods of `destination`, which give named ports their numbers.
pub fn opened_ports(rule: Node, destination: Option<Node>) -> Ports {
    let range = |entry: Node| {
        let (protocol, port) = (Protocol::of(entry)?, entry.get("port"));
        if port.is_absent() {
            return Some((protocol, 1, LAST_PORT));
        }
        let first = port.int().or_else(|| ports::number_in(destination?, port, protocol))?;
        Some((protocol, first, entry.get("endPort").int().unwrap_or(first)))
    };
    if rule.get("ports").is_empty() { Ports::all() } else { rule.get("ports").items().filter_map(range).collect() }
}

/// One end of a connection, with the policies that limit it in that direction.
pub struct Isolation<'a> {
    pub pods: Endpoint<'a>,
    pub flow: Flow,
    /// Those that certainly select it. With none, everything passes.
    pub policies: Vec<&'a Object>,
    /// Whether a policy that may select it has a part that is unknown.
    pub is_uncertain: bool,
}

/// What one end lets through.
#[derive(Default)]
pub struct Passage<'a> {
    pub certain: Ports,
    /// Holds `certain`, and what depends on something that is not in view.
    pub possible: Ports,
    /// The policies that `certain` comes from.
    pub allowed_by: Vec<&'a Object>,
}

impl<'a> Isolation<'a> {
    /// `policies` are those in the namespace of `pods`.
    pub fn new(pods: Endpoint<'a>, flow: Flow, policies: &[&'a Object]) -> Self {
        let mut isolation = Self { pods, flow, policies: Vec::new(), is_uncertain: false };
        for &policy in policies {
            match pods.is_selected_by(policy.spec().get("podSelector")) {
                Some(false) => {}
                Some(true) if policy.spec().is_certain() => {
                    isolation.policies.extend(flow.is_limited_by(policy).then_some(policy))
                }
                _ => isolation.is_uncertain = true,
            }
        }
        isolation
    }

    /// Each rule, with its policy.
    pub fn rules(&self) -> impl Iterator<Item = (&'a Object, Node<'a>)> + use<'a, '_> {
        self.policies.iter().flat_map(|&policy| self.flow.rules(policy).items().map(move |rule| (policy, rule)))
    }

    pub fn passage(&self, other: &Endpoint) -> Passage<'a> {
        if self.policies.is_empty() {
            let certain = if self.is_uncertain { Ports::default() } else { Ports::all() };
            return Passage { certain, possible: Ports::all(), allowed_by: Vec::new() };
        }
        let mut passage = Passage::default();
        let destination = if self.flow == Flow::Ingress { self.pods.template } else { other.template };
        for (policy, rule) in self.rules() {
            let peers = self.flow.peers(rule);
            let verdicts = || peers.items().map(|peer| other.is_peer(peer, self.pods.namespace.name));
            let is_certain = peers.is_empty() || verdicts().any(|it| it == Some(true));
            if !is_certain && verdicts().all(|it| it == Some(false)) {
                continue;
            }
            let opened = opened_ports(rule, Some(destination));
            passage.possible = passage.possible.union(&opened);
            if is_certain && !opened.is_empty() {
                passage.certain = passage.certain.union(&opened);
                passage.allowed_by.push(policy);
            }
        }
        passage.allowed_by.dedup_by_key(|policy| policy.id());
        if self.is_uncertain {
            passage.possible = Ports::all();
        }
        passage
    }
}
