//! What a pod says about other pods: affinity, anti-affinity, spread constraints and host ports.

use crate::kube::ports::Protocol;
use crate::kube::{ContainerRole, Object, Pod, Selector, Value, is_added_to_pods};
use crate::yaml::Node;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

pub fn affinity<'a>(pod: &Pod<'a>) -> Node<'a> {
    pod.spec.at("affinity.podAffinity").get(REQUIRED)
}

pub fn anti_affinity<'a>(pod: &Pod<'a>) -> Node<'a> {
    pod.spec.at("affinity.podAntiAffinity").get(REQUIRED)
}

/// The spread constraints that keep a pod from being scheduled, and do not only sway the choice.
pub fn spreads<'a>(pod: &Pod<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    pod.spec.get("topologySpreadConstraints").items().filter(|it| it.get("whenUnsatisfiable").text() == "DoNotSchedule")
}

/// The terms by which a pod keeps away from its own replicas.
pub fn self_exclusions<'a>(object: &'a Object, pod: &Pod<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    anti_affinity(pod)
        .items()
        .filter(move |term| term.get("topologyKey").str().is_some() && selects(*term, object, object) == Some(true))
}

/// Whether a term or a constraint of `owner` counts the pods of `other`. `None` where that is not known.
pub fn selects(term: Node, owner: &Object, other: &Object) -> Option<bool> {
    let (own, theirs) = (owner.pod_template()?, other.pod_template()?);
    let by_selector = match Selector::full(term.get("labelSelector")) {
        Some(selector) => selector.decide_for_pods(theirs),
        None => term.get("labelSelector").is_absent().then_some(false),
    };
    let revision_label = if owner.kind() == "Deployment" { "pod-template-hash" } else { "controller-revision-hash" };
    let has_same = |key: Node| {
        let [own, theirs] = [own, theirs].map(|it| Value::read(it.at("metadata.labels").get(key.text()), Node::str));
        match own {
            Value::Known(value) => theirs.map(|it| it == value).or(false),
            Value::Absent if key.text() == revision_label => Some(owner.id() == other.id()),
            _ => None,
        }
    };
    // A key that the pod has no label for is passed over.
    let counts = |key: &Node| {
        let is_added =
            key.text() == revision_label || (is_added_to_pods(key.text()) && key.text() != "pod-template-hash");
        is_added || !own.at("metadata.labels").get(key.text()).is_absent()
    };
    let matching = term.get("matchLabelKeys").items().filter(counts).map(has_same);
    let differing = term.get("mismatchLabelKeys").items().filter(counts).map(|key| Some(!has_same(key)?));
    let mut verdict = term.is_certain().then_some(true);
    for part in [by_selector, covers_namespace(term, owner, other)].into_iter().chain(matching).chain(differing) {
        match part {
            Some(false) => return part,
            Some(true) => {}
            None => verdict = None,
        }
    }
    verdict
}

fn covers_namespace(term: Node, owner: &Object, other: &Object) -> Option<bool> {
    let (listed, selector) = (term.get("namespaces"), term.get("namespaceSelector"));
    let namespace = other.effective_namespace();
    if listed.is_empty() && selector.is_absent() {
        return Some(namespace == owner.effective_namespace());
    }
    if listed.items().any(|it| it.text() == namespace) {
        return Some(true);
    }
    if selector.is_absent() {
        // One that states no namespace may be applied to any.
        return other.namespace().map(|_| false);
    }
    Selector::full(selector)?
        .decide(|key| if key == "kubernetes.io/metadata.name" { Value::Known(namespace) } else { Value::Unknown })
}

/// A port that a pod takes on its node.
#[derive(Clone, Copy)]
pub struct HostPort<'a> {
    pub node: Node<'a>,
    number: i64,
    protocol: Protocol,
    /// `None` for all of the node's addresses.
    address: Option<&'a str>,
}

impl<'a> HostPort<'a> {
    pub fn all_in(pod: &Pod<'a>) -> Vec<Self> {
        let is_on_host = pod.spec.get("hostNetwork").bool() == Some(true);
        let read = |port: Node<'a>| {
            let node = port.get(if is_on_host { "containerPort" } else { "hostPort" });
            let address = Some(port.get("hostIP").text()).filter(|it| !["", "0.0.0.0"].contains(it));
            Some(Self { node, number: node.int().filter(|it| *it > 0)?, protocol: Protocol::of(port)?, address })
        };
        let running = pod.containers.iter().filter(|it| it.role != ContainerRole::Init);
        running.flat_map(|it| it.ports()).filter_map(read).collect()
    }

    pub fn clashes_with(&self, other: &Self) -> bool {
        (self.number, self.protocol) == (other.number, other.protocol)
            && self.address.zip(other.address).is_none_or(|(own, theirs)| own == theirs)
    }
}
