//! Nodes and workloads, boiled down to the numbers that the scheduler's filters look at.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::terms::{self, HostPort};
use crate::kube::scheduling::HOSTNAME;
use crate::kube::{CPU, Lifetime, MEMORY, Machine, Quantity, Side, Workload};
use crate::yaml::Node;

/// Stands for an amount that nothing is known to bound. Many of them can be added up.
pub const PLENTY: i64 = i64::MAX / 4;

/// Spreading looks at every node for each pod, so the constraints of a larger workload are passed over.
const MOST_SPREAD_PODS: i64 = 2_000;

/// The position of the topology in which each node is a domain of its own, whatever its labels.
pub const EACH_HOST: usize = 0;

/// Whether all pods of a workload are of one revision, or a rollout is under way.
#[derive(Clone, Copy, PartialEq)]
pub enum Revisions {
    One,
    Several,
}

/// A *host* is one node. A machine that is a pool stands for several.
pub struct Model<'w, 'a> {
    pub machines: &'w [Machine<'a>],
    pub workloads: &'w [Workload<'a>],
    /// For each host, the position of its machine.
    pub hosts: Vec<usize>,
    /// CPU, memory and the number of pods come first. Every list of amounts is in this order, in thousandths.
    pub resources: Vec<&'a str>,
    /// By machine.
    pub allocatable: Vec<Vec<i64>>,
    pub(super) topologies: Vec<Topology<'a>>,
    /// By workload.
    pub demands: Vec<Demand<'a>>,
}

/// How one label divides the hosts into domains.
pub(super) struct Topology<'a> {
    key: &'a str,
    /// By host. `None` where it lacks the label.
    pub domains: Vec<Option<usize>>,
    pub count: usize,
    /// False if a host may have the label though it is not stated.
    is_known: bool,
}

pub struct Demand<'a> {
    pub requests: Vec<i64>,
    /// By machine: whether its labels and taints let the pod in.
    pub eligible: Rc<[bool]>,
    pub is_daemon: bool,
    pub(super) conflicts: Vec<Conflict<'a>>,
    pub(super) affinity: Option<Affinity<'a>>,
    pub(super) spreads: Vec<Spread<'a>>,
}

/// No domain holds a pod of this workload together with one of `other`, which may be the same.
pub(super) struct Conflict<'a> {
    pub other: usize,
    pub topology: usize,
    /// The `topologyKey` or the port. `None` where it is the other that keeps away.
    pub node: Option<Node<'a>>,
}

pub(super) struct Affinity<'a> {
    pub node: Node<'a>,
    pub topologies: Vec<usize>,
    /// The other workloads that may match all of the terms.
    pub others: Vec<usize>,
    /// The first such pod may go anywhere.
    pub matches_itself: bool,
}

pub(super) struct Spread<'a> {
    pub node: Node<'a>,
    pub topology: usize,
    pub max_skew: i64,
    /// The domains among which the emptiest is sought. With fewer than `minDomains` there are none, and it counts as 0.
    pub domains: Vec<usize>,
    /// The other workloads whose pods may count.
    pub others: Vec<usize>,
}

impl<'w, 'a> Model<'w, 'a> {
    pub fn new(
        machines: &'w [Machine<'a>],
        hosts: Vec<usize>,
        workloads: &'w [Workload<'a>],
        revisions: Revisions,
    ) -> Self {
        let mut resources = vec![CPU, MEMORY, "pods"];
        for name in workloads.iter().flat_map(|it| it.pod.resource_names()) {
            resources.extend((!resources.contains(&name)).then_some(name));
        }
        let sizes =
            |machine: &Machine| resources.iter().map(|it| machine.allocatable(it).map_or(PLENTY, milli)).collect();
        let each_host =
            Topology { key: "", domains: (0..hosts.len()).map(Some).collect(), count: hosts.len(), is_known: true };
        let (allocatable, topologies) = (machines.iter().map(sizes).collect(), vec![each_host]);
        let mut model = Self { machines, workloads, hosts, resources, allocatable, topologies, demands: Vec::new() };

        // Most pods say nothing of nodes, and share one answer.
        let mut anywhere = None;
        for workload in workloads {
            let (pod, is_daemon) = (&workload.pod, workload.lifetime() == Lifetime::OnEachNode);
            let suits = |it: &Machine| if is_daemon { it.certainly_suits(pod) } else { it.suits(pod).is_ok() };
            let eligible = || machines.iter().map(suits).collect::<Rc<[bool]>>();
            let keys = ["nodeSelector", "affinity", "tolerations", "runtimeClassName", "topologySpreadConstraints"];
            let is_plain = !is_daemon && keys.iter().all(|key| pod.spec.get(key).is_absent());
            let eligible = if is_plain { anywhere.get_or_insert_with(eligible).clone() } else { eligible() };
            let request = |name: &&str| match *name {
                "pods" => 1000,
                name => pod.effective(Side::Request, name).known().map_or(0, milli),
            };
            let requests = model.resources.iter().map(request).collect();
            let (conflicts, affinity, spreads) = Default::default();
            model.demands.push(Demand { requests, eligible, is_daemon, conflicts, affinity, spreads });
        }

        let holds = |term: &Node| revisions == Revisions::One || term.get("matchLabelKeys").is_absent();
        for (at, Workload { pod, .. }) in workloads.iter().enumerate() {
            terms::anti_affinity(pod).items().filter(holds).for_each(|term| model.add_anti_affinity(at, term));
            if !model.demands[at].is_daemon {
                terms::spreads(pod).filter(holds).for_each(|constraint| model.add_spread(at, constraint));
                model.demands[at].affinity = model.affinity(at, terms::affinity(pod));
            }
        }
        model.add_host_ports();
        model
    }

    fn topology(&mut self, key: &'a str) -> usize {
        if let Some(known) = self.topologies.iter().position(|it| it.key == key) {
            return known;
        }
        let (mut values, mut domains, mut is_known) = (FxHashMap::default(), Vec::new(), true);
        for (host, machine) in self.hosts.iter().map(|at| self.machines[*at]).enumerate() {
            let (label, is_unstated) = (machine.label(key), machine.may_have_unstated(key));
            let value = match key {
                HOSTNAME => (label.is_some() || is_unstated).then_some((host, "")),
                _ => label.map(|value| (0, value)),
            };
            is_known &= value.is_some() || !is_unstated;
            let next = values.len();
            domains.push(value.map(|value| *values.entry(value).or_insert(next)));
        }
        self.topologies.push(Topology { key, domains, count: values.len(), is_known });
        self.topologies.len() - 1
    }

    fn selects(&self, term: Node, owner: usize, other: usize) -> Option<bool> {
        terms::selects(term, self.workloads[owner].object, self.workloads[other].object)
    }

    /// The workloads besides `owner` that may match all of `terms`.
    fn others_matching(&self, terms: &[Node], owner: usize) -> Vec<usize> {
        let may_match = |other: &usize| terms.iter().all(|term| self.selects(*term, owner, *other) != Some(false));
        (0..self.workloads.len()).filter(|other| *other != owner).filter(may_match).collect()
    }

    fn add_anti_affinity(&mut self, at: usize, term: Node<'a>) {
        let node = term.get("topologyKey");
        let Some(topology) = node.str().filter(|key| !key.is_empty()).map(|key| self.topology(key)) else { return };
        for other in 0..self.workloads.len() {
            if self.selects(term, at, other) == Some(true) {
                self.demands[at].conflicts.push(Conflict { other, topology, node: Some(node) });
                self.demands[other].conflicts.extend((other != at).then_some(Conflict {
                    other: at,
                    topology,
                    node: None,
                }));
            }
        }
    }

    fn add_host_ports(&mut self) {
        let ports = self.workloads.iter().map(|it| HostPort::all_in(&it.pod)).enumerate();
        let ports: Vec<_> = ports.filter(|(_, ports)| !ports.is_empty()).collect();
        for (at, own) in &ports {
            for (other, theirs) in &ports {
                let clash = own.iter().find(|port| theirs.iter().any(|it| it.clashes_with(port)));
                let conflict = clash.map(|port| Conflict { other: *other, topology: EACH_HOST, node: Some(port.node) });
                self.demands[*at].conflicts.extend(conflict);
            }
        }
    }

    fn affinity(&mut self, at: usize, node: Node<'a>) -> Option<Affinity<'a>> {
        let terms: Vec<Node> = node.items().collect();
        let keys = terms.iter().map(|term| term.get("topologyKey").str().filter(|key| !key.is_empty()));
        let topologies: Vec<usize> = keys.map(|key| Some(self.topology(key?))).collect::<Option<_>>()?;
        if terms.is_empty() || !node.is_certain() || topologies.iter().any(|it| !self.topologies[*it].is_known) {
            return None;
        }
        let matches: Vec<bool> = terms.iter().map(|term| self.selects(*term, at, at)).collect::<Option<_>>()?;
        let (others, matches_itself) = (self.others_matching(&terms, at), matches.iter().all(|it| *it));
        // Where nothing in view matches, a pod that is deployed from elsewhere may.
        (matches_itself || !others.is_empty()).then_some(Affinity { node, topologies, others, matches_itself })
    }

    fn add_spread(&mut self, at: usize, node: Node<'a>) {
        let (Some(key), Some(max_skew)) = (node.get("topologyKey").str(), node.get("maxSkew").int()) else { return };
        let (topology, pod) = (self.topology(key), &self.workloads[at].pod);
        // An empty selector counts no pods at all.
        let counts_itself = self.selects(node, at, at) == Some(true)
            && ["matchLabels", "matchExpressions"].iter().any(|it| !node.get("labelSelector").get(it).is_empty());
        let is_sure = self.machines.iter().all(|it| it.count().is_some() && it.is_sure_about(pod));
        let replicas = self.workloads[at].replicas.max;
        let can_bind = (1..=replicas).contains(&max_skew) && replicas <= MOST_SPREAD_PODS;
        if !counts_itself || !is_sure || !can_bind || !self.topologies[topology].is_known {
            return;
        }
        let is_counted = |machine: &Machine| {
            let has = |key: &str| machine.label(key).is_some() || machine.may_have_unstated(key);
            terms::spreads(pod).all(|it| has(it.get("topologyKey").text()))
                && (node.get("nodeAffinityPolicy").text() == "Ignore" || machine.is_selected_by(pod).is_ok())
                && (node.get("nodeTaintsPolicy").text() != "Honor" || machine.repelling_taint(pod).is_none())
        };
        let counted: Vec<bool> = self.machines.iter().map(is_counted).collect();
        let hosts = self.hosts.iter().zip(&self.topologies[topology].domains);
        let mut domains: Vec<usize> = hosts.filter(|(machine, _)| counted[**machine]).filter_map(|it| *it.1).collect();
        domains.sort_unstable();
        domains.dedup();
        if node.get("minDomains").int().is_some_and(|least| least > domains.len() as i64) {
            domains.clear();
        }
        let others = self.others_matching(&[node], at);
        self.demands[at].spreads.push(Spread { node: node.get("topologyKey"), topology, max_skew, domains, others });
    }

    pub fn is_eligible(&self, workload: usize, host: usize) -> bool {
        self.demands[workload].eligible[self.hosts[host]]
    }

    /// How many pods each workload keeps running, by `replicas` unless it is a DaemonSet.
    pub fn counts(&self, replicas: impl Fn(&Workload) -> i64) -> Vec<i64> {
        let count = |(at, workload): (usize, &Workload)| match workload.lifetime() {
            Lifetime::Lasting => replicas(workload),
            Lifetime::OnEachNode => (0..self.hosts.len()).filter(|host| self.is_eligible(at, *host)).count() as i64,
            Lifetime::Once | Lifetime::Occasional => 0,
        };
        self.workloads.iter().enumerate().map(count).collect()
    }

    /// Drops the spread constraints over single nodes, which would scatter pods over however many there are.
    pub fn without_host_spreads(mut self) -> Self {
        for demand in &mut self.demands {
            demand.spreads.retain(|it| self.topologies[it.topology].key != HOSTNAME);
        }
        self
    }
}

fn milli(quantity: Quantity) -> i64 {
    quantity.milli().clamp(0, PLENTY.into()) as i64
}
