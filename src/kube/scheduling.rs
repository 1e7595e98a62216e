//! Whether a pod fits an empty node.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::placement::terms;
use super::selector::holds;
use super::{CPU, MEMORY, Object, Pod, Quantity, Side, Value};
use crate::yaml::Node;

pub const HOSTNAME: &str = "kubernetes.io/hostname";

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
    /// Whether it only stands in for nodes that are not known, and so has whatever a pod asks for besides room.
    #[serde(skip)]
    pub is_assumed: bool,
}

impl NodePool {
    pub fn assumed(cpu: Quantity, memory: Quantity) -> Self {
        let (allocatable, (name, count, labels, taints)) =
            ([(CPU.into(), cpu), (MEMORY.into(), memory)].into(), Default::default());
        Self { name, count, allocatable, labels, taints, is_assumed: true }
    }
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
    /// The `topologyKey` of a spread constraint or an affinity.
    Topology(Node<'a>),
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
    pub fn allocatable(self, resource: &str) -> Option<Quantity> {
        let stated = match self {
            Self::Node(object) if Self::sizes(object).get(resource).is_set() => {
                return Quantity::of(Self::sizes(object).get(resource));
            }
            Self::Node(_) => None,
            Self::Pool(pool) => pool.allocatable.get(resource).copied(),
        };
        stated.or(match resource {
            CPU | MEMORY | "ephemeral-storage" => None,
            "pods" => Some(Quantity::whole(110)),
            _ => (!self.is_assumed()).then_some(Quantity::ZERO),
        })
    }

    pub fn label(self, key: &str) -> Option<&'a str> {
        match self {
            Self::Node(object) => {
                Some(object.root().at("metadata.labels").get(key)).filter(|it| it.is_set()).map(Node::text)
            }
            Self::Pool(pool) => pool.labels.get(key).map(String::as_str),
        }
    }

    /// The kubelet and the cloud set these, so a description that leaves one out says nothing about it.
    pub fn may_have_unstated(self, key: &str) -> bool {
        let is_automatic = ["kubernetes.io/", "beta.kubernetes.io/", "topology.kubernetes.io/", "node.kubernetes.io/"]
            .iter()
            .any(|prefix| key.starts_with(prefix));
        let is_written_by_hand = matches!(self, Self::Pool(_)) || self.label("kubernetes.io/os").is_none();
        self.is_assumed() || (is_automatic && is_written_by_hand && self.label(key).is_none())
    }

    pub fn is_assumed(self) -> bool {
        matches!(self, Self::Pool(pool) if pool.is_assumed)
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

    /// Whether the pod's `nodeSelector`, its RuntimeClass's and its node affinity pick it.
    pub fn is_selected_by(self, pod: &Pod<'a>) -> Result<(), Misfit<'a>> {
        let differs = |(key, wanted): &(&str, Node)| {
            wanted.is_scalar() && self.label(key) != Some(wanted.text()) && !self.may_have_unstated(key)
        };
        if let Some((_, entry)) = pod.scheduling("nodeSelector").flat_map(Node::entries).find(differs) {
            return Err(Misfit::Selector(entry));
        }
        let terms = node_affinity(pod);
        if !terms.is_empty() && terms.is_certain() && !terms.items().any(|term| self.satisfies(term)) {
            return Err(Misfit::Affinity(terms));
        }
        Ok(())
    }

    /// The entry of a RuntimeClass's selector that keeps off the pod that a DaemonSet makes for it. The controller does
    /// not look at the class.
    pub fn stranding_selector(self, pod: &Pod<'a>) -> Option<Node<'a>> {
        let class = pod.runtime_class.known()?;
        let mut own = Pod::read(pod.template, Default::default(), Default::default())?;
        own.runtime_class = Value::Absent;
        let differs =
            |(key, wanted): &(&str, Node)| self.label(key) != Some(wanted.text()) && !self.may_have_unstated(key);
        let (_, entry) = class.at("scheduling.nodeSelector").entries().find(differs)?;
        self.certainly_suits(&own).then_some(entry)
    }

    pub fn repelling_taint(self, pod: &Pod) -> Option<Taint> {
        let repels = |taint: &Taint| {
            taint.effect != "PreferNoSchedule"
                && !is_tolerated_unasked(pod, taint)
                && !pod.scheduling("tolerations").flat_map(Node::items).any(|it| tolerates(it, taint))
        };
        let taint = self.taints().into_iter().find(repels)?;
        let is_certain = !pod.runtime_class.is_unknown() && pod.spec.get("tolerations").is_certain();
        is_certain.then_some(taint)
    }

    /// The `topologyKey` of a spread constraint or an affinity that it has no label for.
    pub fn missing_topology(self, pod: &Pod<'a>) -> Option<Node<'a>> {
        let mut keys = terms::spreads(pod).chain(terms::affinity(pod).items()).map(|it| it.get("topologyKey"));
        keys.find(|it| it.str().is_some_and(|key| self.label(key).is_none() && !self.may_have_unstated(key)))
    }

    /// Whether its labels and taints let the pod in. What is unknown is taken to.
    pub fn suits(self, pod: &Pod<'a>) -> Result<(), Misfit<'a>> {
        self.is_selected_by(pod)?;
        let taint = self.repelling_taint(pod).map(Misfit::Taint);
        taint.or_else(|| self.missing_topology(pod).map(Misfit::Topology)).map_or(Ok(()), Err)
    }

    /// Whether [`Self::suits`] rests on nothing unknown. Nodes are taken to run Linux unless they say otherwise.
    pub fn is_sure_about(self, pod: &Pod) -> bool {
        let pairs = pod.scheduling("nodeSelector").flat_map(Node::entries).map(|(key, value)| (key, value.text()));
        let terms = || node_affinity(pod).items();
        let expressions = terms().flat_map(|term| term.get("matchExpressions").items());
        let expressions = expressions.map(|it| match it.get("operator").text() {
            "In" => (it.get("key").text(), it.get("values").item(0).text()),
            _ => (it.get("key").text(), ""),
        });
        !pod.runtime_class.is_unknown()
            && ["nodeSelector", "affinity", "tolerations"].iter().all(|key| pod.spec.get(key).is_certain())
            && (matches!(self, Self::Node(_)) || terms().all(|term| term.get("matchFields").is_empty()))
            && pairs.chain(expressions).all(|it| it == ("kubernetes.io/os", "linux") || !self.may_have_unstated(it.0))
    }

    pub fn certainly_suits(self, pod: &Pod<'a>) -> bool {
        self.is_sure_about(pod) && self.suits(pod).is_ok()
    }

    /// How many of these pods an empty one holds, or why it takes none. What is unknown is taken to fit.
    pub fn fit(self, pod: &Pod<'a>) -> Result<i128, Misfit<'a>> {
        self.suits(pod)?;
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

/// Admission gives every pod some tolerations, and the DaemonSet controller adds more.
fn is_tolerated_unasked(pod: &Pod, taint: &Taint) -> bool {
    let is_daemon = pod.is_daemon();
    match (taint.key.strip_prefix("node.kubernetes.io/").unwrap_or_default(), &*taint.effect) {
        ("not-ready" | "unreachable", "NoExecute") => true,
        ("disk-pressure" | "memory-pressure" | "pid-pressure" | "unschedulable", "NoSchedule") => is_daemon,
        ("network-unavailable", "NoSchedule") => is_daemon && pod.spec.get("hostNetwork").bool() == Some(true),
        _ => false,
    }
}

fn node_affinity<'a>(pod: &Pod<'a>) -> Node<'a> {
    pod.spec.at("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms")
}

impl<'a> Pod<'a> {
    /// Its own `nodeSelector` or `tolerations`, and those that its RuntimeClass adds.
    fn scheduling(&self, key: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        // The DaemonSet controller picks its nodes before admission has added any toleration.
        let class = if key != "tolerations" || !self.is_daemon() { self.runtime_class.known() } else { None };
        [self.spec.get(key)].into_iter().chain(class.map(|class| class.get("scheduling").get(key)))
    }

    fn is_daemon(&self) -> bool {
        self.template.ancestors().take(2).any(|it| it.get("kind").text() == "DaemonSet")
    }

    /// Whether the default scheduler decides where it runs, as soon as it is made.
    pub fn is_scheduled(&self) -> bool {
        let scheduler = Value::read(self.spec.get("schedulerName"), Node::str);
        self.spec.get("nodeName").is_absent()
            && scheduler.or("").is_some_and(|it| ["", "default-scheduler"].contains(&it))
    }
}
