//! Whether a pod fits an empty node.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::selector::holds;
use super::{CPU, MEMORY, Object, Pod, Quantity, Selector, Side};
use crate::yaml::Node;

const HOSTNAME: &str = "kubernetes.io/hostname";

/// Nodes that are all alike, as settings describe them.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NodePool {
    pub name: String,
    /// The most nodes that it may have. `None` is as many as it takes.
    pub count: Option<u32>,
    pub allocatable: BTreeMap<String, Quantity>,
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    #[serde(default)]
    pub taints: Vec<Taint>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Taint {
    pub key: String,
    pub value: String,
    pub effect: String,
}

impl TryFrom<String> for Taint {
    type Error = String;

    /// Reads `key=value:Effect`, as `kubectl taint` does.
    fn try_from(text: String) -> Result<Self, String> {
        match text.rsplit_once(':') {
            Some((pair, effect @ ("NoSchedule" | "NoExecute" | "PreferNoSchedule"))) => {
                let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
                Ok(Self { key: key.into(), value: value.into(), effect: effect.into() })
            }
            _ => Err(format!("{text:?} is not a taint such as \"dedicated=batch:NoSchedule\"")),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Machine<'a> {
    Node(&'a Object),
    Pool(&'a NodePool),
}

/// Why a pod does not go to a machine.
pub enum Misfit<'a> {
    TooSmall {
        resource: &'a str,
        request: Quantity,
        allocatable: Quantity,
    },
    /// An entry of `nodeSelector`.
    Selector(Node<'a>),
    Affinity(Node<'a>),
    Taint(Taint),
}

impl<'a> Machine<'a> {
    /// A Node that says nothing of its size is a patch for labels, not a picture of a cluster.
    pub fn of(object: &'a Object) -> Option<Self> {
        (Self::sizes(object).is_map() && object.root().at("metadata.labels").is_certain()).then_some(Self::Node(object))
    }

    fn sizes(object: &Object) -> Node<'_> {
        let status = object.root().get("status");
        if status.get("allocatable").is_set() { status.get("allocatable") } else { status.get("capacity") }
    }

    pub fn name(self) -> &'a str {
        match self {
            Self::Node(object) => object.name(),
            Self::Pool(pool) => &pool.name,
        }
    }

    pub fn count(self) -> Option<i64> {
        match self {
            Self::Node(_) => Some(1),
            Self::Pool(pool) => pool.count.map(i64::from),
        }
    }

    /// `None` where there is no known bound: every node has some of the standard resources, even if it is not stated.
    fn allocatable(self, resource: &str) -> Option<Quantity> {
        let stated = match self {
            Self::Node(object) if Self::sizes(object).get(resource).is_set() => {
                return Quantity::of(Self::sizes(object).get(resource));
            }
            Self::Node(_) => None,
            Self::Pool(pool) => pool.allocatable.get(resource).copied(),
        };
        stated.or((![CPU, MEMORY, "ephemeral-storage", "pods"].contains(&resource)).then_some(Quantity::ZERO))
    }

    fn label(self, key: &str) -> Option<&'a str> {
        match self {
            Self::Node(object) => {
                Some(object.root().at("metadata.labels").get(key)).filter(|it| it.is_set()).map(Node::text)
            }
            Self::Pool(pool) => pool.labels.get(key).map(String::as_str),
        }
    }

    /// The kubelet and the cloud set these, so a description that leaves one out says nothing about it.
    fn may_have_unstated(self, key: &str) -> bool {
        let is_automatic = ["kubernetes.io/", "beta.kubernetes.io/", "topology.kubernetes.io/", "node.kubernetes.io/"]
            .iter()
            .any(|prefix| key.starts_with(prefix));
        let is_written_by_hand = matches!(self, Self::Pool(_)) || self.label("kubernetes.io/os").is_none();
        is_automatic && is_written_by_hand && self.label(key).is_none()
    }

    fn taints(self) -> Vec<Taint> {
        let spec = match self {
            Self::Node(object) => object.spec(),
            Self::Pool(pool) => return pool.taints.clone(),
        };
        let read = |it: Node| Taint {
            key: it.get("key").text().into(),
            value: it.get("value").text().into(),
            effect: it.get("effect").text().into(),
        };
        let cordon = || Taint {
            key: "node.kubernetes.io/unschedulable".into(),
            value: String::new(),
            effect: "NoSchedule".into(),
        };
        spec.get("taints")
            .items()
            .map(read)
            .chain((spec.get("unschedulable").bool() == Some(true)).then(cordon))
            .collect()
    }

    /// How many of these pods an empty one holds, or why it takes none. What is unknown is taken to fit.
    pub fn fit(self, pod: &Pod<'a>) -> Result<i128, Misfit<'a>> {
        let differs = |(key, wanted): &(&str, Node)| {
            wanted.is_scalar() && self.label(key) != Some(wanted.text()) && !self.may_have_unstated(key)
        };
        if let Some((_, entry)) = pod.spec.get("nodeSelector").entries().find(differs) {
            return Err(Misfit::Selector(entry));
        }
        let terms =
            pod.spec.at("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms");
        if !terms.is_empty() && terms.is_certain() && !terms.items().any(|term| self.satisfies(term)) {
            return Err(Misfit::Affinity(terms));
        }
        let tolerations = pod.spec.get("tolerations");
        let repels =
            |taint: &Taint| taint.effect != "PreferNoSchedule" && !tolerations.items().any(|it| tolerates(it, taint));
        if let Some(taint) = self.taints().into_iter().find(repels).filter(|_| tolerations.is_certain()) {
            return Err(Misfit::Taint(taint));
        }
        let mut most = self.allocatable("pods").map_or(110, Quantity::ceil);
        for resource in pod.resource_names() {
            let request = pod.effective(Side::Request, resource).known().filter(|request| !request.is_zero());
            let Some((request, allocatable)) = request.zip(self.allocatable(resource)) else { continue };
            if request > allocatable {
                return Err(Misfit::TooSmall { resource, request, allocatable });
            }
            most = most.min(allocatable.milli() / request.milli());
        }
        match most {
            ..=0 => {
                Err(Misfit::TooSmall { resource: "pods", request: Quantity::whole(1), allocatable: Quantity::ZERO })
            }
            _ => Ok(most),
        }
    }

    fn satisfies(self, term: Node) -> bool {
        let (labels, fields) = (term.get("matchExpressions"), term.get("matchFields"));
        let key = |expression: Node<'_>| expression.get("key").text().to_owned();
        labels.len() + fields.len() > 0
            && labels.items().all(|it| self.may_have_unstated(&key(it)) || holds(it, self.label(&key(it))))
            && fields.items().all(|it| matches!(self, Self::Pool(_)) || holds(it, Some(self.name())))
    }
}

fn tolerates(toleration: Node, taint: &Taint) -> bool {
    let field = |key| toleration.get(key).text();
    let allows = |key, value: &str| field(key).is_empty() || field(key) == value;
    allows("effect", &taint.effect)
        && allows("key", &taint.key)
        && (field("operator") == "Exists" || field("value") == taint.value)
}

/// A required anti-affinity of a pod to its own kind, and how many places it leaves.
pub struct Exclusion<'a> {
    pub term: Node<'a>,
    pub places: i64,
}

/// The terms by which a pod keeps away from its own replicas.
pub fn self_exclusions<'a>(pod: &Pod<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let labels = pod.template.at("metadata.labels");
    let terms = pod.spec.at("affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution").items();
    terms.filter(move |term| {
        ["namespaces", "namespaceSelector", "mismatchLabelKeys"].iter().all(|key| term.get(key).is_absent())
            && term.get("topologyKey").str().is_some()
            && Selector::full(term.get("labelSelector")).is_some_and(|selector| selector.matches(labels))
    })
}

/// The tightest exclusion among `machines`, which all fit the pod. A machine without the topology key has no bound.
pub fn tightest_exclusion<'a>(pod: &Pod<'a>, machines: &[Machine]) -> Option<Exclusion<'a>> {
    let places = |term: Node<'a>| {
        let places = match term.get("topologyKey").text() {
            HOSTNAME => machines.iter().map(|machine| machine.count()).sum::<Option<i64>>()?,
            key => machines.iter().map(|machine| machine.label(key)).collect::<Option<FxHashSet<_>>>()?.len() as i64,
        };
        Some(Exclusion { term, places })
    };
    self_exclusions(pod).filter_map(places).min_by_key(|exclusion| exclusion.places)
}
