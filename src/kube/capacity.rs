//! A cluster's pods added up against its nodes, pool by pool.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::placement::{MOST_NODES, MOST_PODS, Model, PLENTY, Packing, Revisions, Strategy, Verdict};
use super::{CPU, MEMORY, Machine, Quantity, Value, Workload};

/// The labels by which clouds and autoscalers name a node's pool. Nodes with none are grouped by their size.
const POOL_LABELS: [&str; 6] = [
    "karpenter.sh/nodepool",
    "eks.amazonaws.com/nodegroup",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "kops.k8s.io/instancegroup",
    "node.kubernetes.io/instance-type",
];
const ZONE: &str = "topology.kubernetes.io/zone";
/// Up to this many machines, the loss of each is tried. With more, that of the largest in each pool.
const MOST_LOSSES: usize = 24;

/// The best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fits {
    Yes,
    Unknown,
    No,
}

pub struct Capacity {
    pub pools: Vec<Pool>,
    pub fits: Fits,
    /// The workloads with pods for which the packing that the figures come from found no place, and how many those are.
    pub unplaced: Vec<(String, i64)>,
    /// The worst of losing each zone. `None` unless everything fits and there are several zones.
    pub without_zone: Option<Fits>,
}

pub struct Pool {
    pub name: String,
    /// For a pool with no stated count, as many as are needed.
    pub nodes: usize,
    /// CPU, then memory. `None` where the nodes do not say how much they have.
    pub loads: [Option<Load>; 2],
    /// `None` unless everything fits and the pool has a stated count.
    pub without_node: Option<Fits>,
    /// What a tight packing takes, now and with every autoscaler at its maximum.
    pub needed: [usize; 2],
}

/// One resource of one pool.
#[derive(Clone, Copy)]
pub struct Load {
    pub allocatable: Quantity,
    pub requests: Quantity,
    /// A pod with no limit counts with its request.
    pub limits: Quantity,
    pub unlimited_pods: usize,
    /// What is left on nodes that have no room for another pod of any workload.
    pub stranded: Quantity,
}

impl Load {
    pub fn left(self) -> Quantity {
        self.allocatable - self.requests
    }

    /// An amount as a share of what the nodes have.
    pub fn ratio(self, amount: Quantity) -> f64 {
        amount.milli() as f64 / self.allocatable.milli().max(1) as f64
    }
}

struct Cluster<'w, 'a> {
    machines: &'w [Machine<'a>],
    workloads: &'w [Workload<'a>],
}

impl Capacity {
    pub fn of<'a>(machines: &[Machine<'a>], workloads: &[Workload<'a>]) -> Option<Self> {
        let nodes: i64 = machines.iter().filter_map(|it| it.count()).sum();
        if nodes > MOST_NODES || workloads.iter().map(|it| it.replicas.max).sum::<i64>() > MOST_PODS {
            return None;
        }
        let cluster = Cluster { machines, workloads };
        let needed = [cluster.needed(|it| it.replicas.settled()), cluster.needed(|it| it.replicas.max)];
        let size = |at: usize| machines[at].count().map_or(needed[0][at], |count| count as usize);
        let hosts: Vec<usize> = (0..machines.len()).flat_map(|at| vec![at; size(at)]).collect();
        let model = cluster.model(hosts.clone());
        let (counts, daemons) = (model.counts(|it| it.replicas.settled()), Packing::with_daemons(&model));
        let packings = [Strategy::Even, Strategy::Fill].into_iter().map(|it| daemons.clone().filled(&counts, it));
        let packing = packings.min_by_key(|it| missing(it, &counts))?;
        let fits = if missing(&packing, &counts) == 0 { Fits::Yes } else { cluster.fits(hosts.clone()) };

        let names: Vec<String> = machines.iter().map(|it| pool_name(*it)).collect();
        let mut distinct = names.clone();
        distinct.sort();
        distinct.dedup();
        let pool = |name: String| {
            let mut own: Vec<usize> = (0..machines.len()).filter(|at| names[*at] == name).collect();
            let needed = needed.each_ref().map(|by_machine| own.iter().map(|at| by_machine[*at]).sum());
            let is_own = |host: usize| names[hosts[host]] == name;
            own.retain(|at| fits == Fits::Yes && machines[*at].count() > Some(0));
            own.sort_by_key(|at| std::cmp::Reverse(&model.allocatable[*at]));
            own.truncate(if machines.len() > MOST_LOSSES { 1 } else { own.len() });
            let without = |machine: &usize| {
                let mut rest = hosts.clone();
                rest.remove(hosts.partition_point(|it| it < machine));
                cluster.fits(rest)
            };
            Pool {
                nodes: (0..hosts.len()).filter(|host| is_own(*host)).count(),
                loads: [0, 1].map(|resource| load(&packing, resource, is_own)),
                without_node: own.iter().map(without).max(),
                needed,
                name,
            }
        };
        let zones: FxHashSet<&str> = machines.iter().filter_map(|it| it.label(ZONE)).collect();
        let is_told = fits == Fits::Yes && zones.len() > 1 && machines.iter().all(|it| it.count().is_some());
        let without = |zone: &&str| {
            cluster.fits(hosts.iter().copied().filter(|at| machines[*at].label(ZONE) != Some(zone)).collect())
        };
        let pending = |at: usize| (workloads[at].object.label(), counts[at] - packing.placed[at].len() as i64);
        Some(Self {
            pools: distinct.into_iter().map(pool).collect(),
            fits,
            unplaced: if fits == Fits::Yes { Vec::new() } else { packing.unplaced(&counts).map(pending).collect() },
            without_zone: if is_told { zones.iter().map(without).max() } else { None },
        })
    }
}

impl<'w, 'a> Cluster<'w, 'a> {
    fn model(&self, hosts: Vec<usize>) -> Model<'w, 'a> {
        Model::new(self.machines, hosts, self.workloads, Revisions::One)
    }

    fn fits(&self, hosts: Vec<usize>) -> Fits {
        let model = self.model(hosts);
        match Packing::with_daemons(&model).verdict(&model.counts(|it| it.replicas.settled())) {
            Verdict::Fits => Fits::Yes,
            Verdict::Cannot(_) => Fits::No,
            Verdict::Unknown => Fits::Unknown,
        }
    }

    /// How many nodes like each machine a tight packing uses. Spare ones are added for as long as that helps.
    fn needed(&self, replicas: impl Fn(&Workload) -> i64) -> Vec<usize> {
        // The pools take turns, so that pods which could go anywhere are shared out by the pools' sizes.
        let turns = |at: usize| {
            let count = self.machines[at].count().unwrap_or(1);
            (0..count).map(move |nth| (nth * 10_000 / count, at))
        };
        let mut stated: Vec<(i64, usize)> = (0..self.machines.len()).flat_map(turns).collect();
        stated.sort_unstable();
        let mut hosts: Vec<usize> = stated.into_iter().map(|(_, at)| at).collect();
        let (mut best, mut spares) = ((i64::MAX, Vec::new()), 1);
        loop {
            let model = self.model(hosts.clone()).without_host_spreads();
            let mut counts = model.counts(&replicas);
            let is_daemon = |at: usize| model.demands[at].is_daemon;
            (0..counts.len()).filter(|at| is_daemon(*at)).for_each(|at| counts[at] = 0);
            let packing = Packing::with_daemons(&model).filled(&counts, Strategy::Fill);
            if missing(&packing, &counts) >= best.0 {
                return best.1;
            }
            let used: FxHashSet<&usize> =
                (0..counts.len()).filter(|at| !is_daemon(*at)).flat_map(|at| &packing.placed[at]).collect();
            best = (missing(&packing, &counts), vec![0; self.machines.len()]);
            used.into_iter().for_each(|host| best.1[hosts[*host]] += 1);
            if best.0 == 0 || hosts.len() > 2 * MOST_NODES as usize {
                return best.1;
            }
            hosts.extend((0..spares).flat_map(|_| 0..self.machines.len()));
            spares *= 2;
        }
    }
}

fn missing(packing: &Packing, counts: &[i64]) -> i64 {
    packing.unplaced(counts).map(|at| counts[at] - packing.placed[at].len() as i64).sum()
}

fn load(packing: &Packing, resource: usize, is_own: impl Fn(usize) -> bool) -> Option<Load> {
    let model = packing.model;
    let lasting: Vec<usize> = (0..model.demands.len())
        .filter(|at| !model.demands[*at].is_daemon && !packing.placed[*at].is_empty())
        .collect();
    let (mut all, mut free, mut stranded) = (0, 0, 0);
    for host in (0..model.hosts.len()).filter(|host| is_own(*host)) {
        all += i128::from(Some(model.allocatable[model.hosts[host]][resource]).filter(|it| *it < PLENTY)?);
        let left = i128::from(packing.free[host][resource]);
        let is_full = || {
            let mut eligible = lasting.iter().filter(|at| model.is_eligible(**at, host)).peekable();
            eligible.peek().is_some() && eligible.all(|at| packing.lacking(*at, host).is_some())
        };
        free += left;
        stranded += if is_full() { left } else { 0 };
    }
    let (mut limits, mut unlimited_pods) = (0, 0);
    for (at, hosts) in packing.placed.iter().enumerate() {
        let pods = hosts.iter().filter(|host| is_own(**host)).count();
        let cap = model.workloads[at].pod.cap([CPU, MEMORY][resource]);
        unlimited_pods += if matches!(cap, Value::Absent) { pods } else { 0 };
        limits += pods as i128 * cap.known().map_or(model.demands[at].requests[resource].into(), Quantity::milli);
    }
    let [allocatable, requests, limits, stranded] = [all, all - free, limits, stranded].map(Quantity::from_milli);
    Some(Load { allocatable, requests, limits, unlimited_pods, stranded })
}

fn pool_name(machine: Machine) -> String {
    match machine {
        Machine::Pool(pool) => pool.name.clone(),
        Machine::Node(_) => {
            POOL_LABELS.iter().find_map(|key| machine.label(key)).map(str::to_owned).unwrap_or_else(|| {
                let [cpu, memory] = [CPU, MEMORY].map(|it| machine.allocatable(it).map_or(0, Quantity::milli));
                format!("{}cpu-{}gi", (cpu + 500) / 1000, (memory / 1000 + (1 << 29)) >> 30)
            })
        }
    }
}
