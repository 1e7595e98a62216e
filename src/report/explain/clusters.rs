//! The workloads of a report by the nodes that they share, and what that leaves.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::environments::Environment;
use super::totals::{distinct, exact, shown};
use super::{Report, Workload};
use crate::kube::capacity::{Capacity, Fits, Load, Pool};
use crate::kube::{CPU, MEMORY, Machine, Quantity, Value};
use crate::model::hash;
use crate::phrase;

/// The kubelet never evicts a pod with this priority or more.
const CRITICAL: i64 = 2_000_000_000;

/// How many workloads a verdict names.
const MOST_NAMED: usize = 5;

pub(super) struct Cluster<'a> {
    /// Empty for what nothing ties to a cluster.
    pub name: String,
    /// When its nodes were pulled.
    pub date: Option<String>,
    /// The size that is reckoned with, where no nodes are known.
    pub assumed: Option<String>,
    pub capacity: Capacity,
    /// How many units may put further pods on these nodes.
    pub unseen: usize,
    pub workloads: Vec<&'a Workload>,
}

impl Report {
    pub(super) fn clusters<'a>(&'a self, environment: &Environment<'a>) -> Vec<Cluster<'a>> {
        let mut groups = BTreeMap::<_, Vec<&Workload>>::new();
        for workload in environment.workloads.iter().copied() {
            let scope = workload.scope();
            let nodes = hash(scope.machines().iter().map(|it| it.name()).collect::<Vec<_>>());
            let name = match scope.pulled_cluster() {
                Some(pulled) => pulled.summary.context.clone(),
                None => environment.name.unwrap_or_default().to_owned(),
            };
            groups.entry((name, nodes)).or_default().push(workload);
        }
        let cluster = |((name, _), workloads)| self.cluster(name, distinct(workloads), environment.unseen);
        groups.into_iter().filter_map(cluster).collect()
    }

    fn cluster<'a>(&'a self, name: String, workloads: Vec<&'a Workload>, unseen: usize) -> Option<Cluster<'a>> {
        let first = workloads.first()?.scope();
        let known = first.machines();
        let is_pulled = matches!(known.first(), Some(Machine::Node(node)) if crate::model::cache::Cache::around(node.tree().file()).is_some());
        let size = |name| shown(name, self.assumed.allocatable[name]);
        let assumed = known.is_empty().then(|| format!("{} CPU and {}", size(CPU), size(MEMORY)));
        let machines = if known.is_empty() { vec![Machine::Pool(&self.assumed)] } else { known };
        let running = workloads.iter().filter_map(|it| it.scope().workload()).filter(|it| it.lifetime().is_permanent());
        let running: Vec<_> = running.collect();
        if running.is_empty() {
            return None;
        }
        let capacity = Capacity::of(&machines, &running)?;
        let date = if is_pulled { first.pulled_cluster().map(|it| it.summary.date.clone()) } else { None };
        Some(Cluster { name, date, assumed, capacity, unseen, workloads })
    }
}

impl Cluster<'_> {
    pub fn title(&self) -> String {
        let name = if self.name.is_empty() { String::new() } else { format!(" of {}", self.name) };
        let date = self.date.as_ref().map(|it| format!(", as pulled on {it}")).unwrap_or_default();
        format!("Nodes{name}{date}")
    }

    /// Whether it all fits, in a sentence or two.
    pub fn verdict(&self) -> String {
        if self.unseen == 0 {
            return self.verdict_on("Everything");
        }
        let units = phrase::count(self.unseen, "unit");
        format!("{} That is without {units} that could not be looked into.", self.verdict_on("What is known"))
    }

    /// That all known pods fit says nothing about the others.
    pub fn fits(&self) -> Fits {
        if self.unseen > 0 && self.capacity.fits == Fits::Yes { Fits::Unknown } else { self.capacity.fits }
    }

    fn verdict_on(&self, subject: &str) -> String {
        let Capacity { pools, fits, unplaced, without_zone } = &self.capacity;
        let more = (unplaced.len() > MOST_NAMED).then(|| format!("{} more", unplaced.len() - MOST_NAMED));
        let names = phrase::list(unplaced.iter().take(MOST_NAMED).map(|(name, _)| name.clone()).chain(more), "and");
        let unplaced =
            format!("{} of {names}", phrase::count(unplaced.iter().map(|(_, pods)| pods).sum::<i64>(), "pod"));
        if let Some(size) = &self.assumed {
            let rest = if *fits == Fits::Yes {
                String::new()
            } else {
                format!(" There is no room on such a node for {unplaced}.")
            };
            let [now, most] = pools[0].needed.map(|it| it.max(1));
            let most = if most > now { format!(", and {most} at every autoscaler's maximum") } else { String::new() };
            return format!("No nodes are known. It takes {} of {size}{most}.{rest}", phrase::count(now, "node"));
        }
        match (fits, without_zone) {
            (Fits::No, _) => format!("Not everything fits: a tight packing leaves {unplaced} Pending."),
            (Fits::Unknown, _) => format!("It may not fit: a tight packing leaves {unplaced} Pending."),
            (Fits::Yes, None) => format!("{subject} fits."),
            (Fits::Yes, Some(Fits::Yes)) => format!("{subject} fits, also with any one zone lost."),
            (Fits::Yes, Some(Fits::No)) => format!("{subject} fits, but not with one zone lost."),
            (Fits::Yes, Some(Fits::Unknown)) => format!("{subject} fits, but perhaps not with one zone lost."),
        }
    }

    /// Who goes first when a node is short of memory, and why. The kubelet takes pods that use more than they request,
    /// those of the lowest priority first, and of those the ones that are furthest above.
    pub fn eviction_order(&self) -> Vec<(&Workload, String)> {
        let runs = |it: &&Workload| it.replicas.is_none_or(|it| it.max > 0) && it.priority < Some(CRITICAL);
        let mut ranked = Vec::new();
        for workload in self.workloads.iter().copied().filter(runs) {
            let Some(request) = workload.cells[2].or(Quantity::ZERO) else { continue };
            let (excess, why) = match workload.cells[3] {
                Value::Unknown => continue,
                Value::Known(limit) if limit <= request => continue,
                _ if request.is_zero() => (i128::MAX, "requests no memory".to_owned()),
                Value::Absent => (i128::MAX - 1, "no memory limit".to_owned()),
                Value::Known(limit) => {
                    ((limit - request).milli(), format!("may use {} above its request", shown(MEMORY, limit - request)))
                }
            };
            let why = workload.priority.filter(|it| *it != 0).map_or(why.clone(), |it| format!("{why}, priority {it}"));
            // A class that is not in view is mostly there to raise the priority.
            ranked.push(((workload.priority.unwrap_or(1), Reverse(excess)), workload, why));
        }
        ranked.sort_by_key(|it| it.0);
        ranked.into_iter().map(|(_, workload, why)| (workload, why)).collect()
    }

    pub fn json(&self) -> Json {
        let load = |name, load: Option<Load>| {
            load.map(|it| {
                json!({
                    "allocatable": exact(name, it.allocatable),
                    "requests": exact(name, it.requests),
                    "limits": exact(name, it.limits),
                    "unlimitedPods": it.unlimited_pods,
                    "overcommit": (it.ratio(it.limits) * 100.0).round() / 100.0,
                    "left": exact(name, it.left()),
                    "stranded": exact(name, it.stranded),
                })
            })
        };
        let pool = |it: &Pool| {
            json!({
                "name": it.name,
                "nodes": it.nodes,
                "nodesNeeded": it.needed[0],
                "nodesNeededAtMax": it.needed[1],
                "fitsWithoutNode": it.without_node,
                "cpu": load(CPU, it.loads[0]),
                "memory": load(MEMORY, it.loads[1]),
            })
        };
        let evicted =
            |(it, _): &(&Workload, String)| json!({"kind": it.kind, "namespace": it.namespace, "name": it.name});
        json!({
            "name": Some(&self.name).filter(|it| !it.is_empty()),
            "nodesKnown": self.assumed.is_none(),
            "pulled": self.date,
            "fits": self.fits(),
            "fitsWithoutZone": self.capacity.without_zone,
            "pools": self.capacity.pools.iter().map(pool).collect::<Vec<_>>(),
            "evictionOrder": self.eviction_order().iter().map(evicted).collect::<Vec<_>>(),
        })
    }
}

/// `3 nodes · needs 2, and 5 at every autoscaler's maximum · fits with one lost`.
pub(super) fn pool_facts(pool: &Pool) -> String {
    let [now, most] = pool.needed;
    let most = if most > now { format!(", and {most} at every autoscaler's maximum") } else { String::new() };
    let loss = match pool.without_node {
        None => "",
        Some(Fits::Yes) => " · fits with one lost",
        Some(Fits::Unknown) => " · may not fit with one lost",
        Some(Fits::No) => " · does not fit with one lost",
    };
    format!("{} · needs {now}{most}{loss}", phrase::count(pool.nodes, "node"))
}

/// The limits, and how many times what the nodes have that is.
pub(super) fn limits(resource: &str, load: Load) -> String {
    let more = if load.unlimited_pods > 0 { "≥ " } else { "" };
    format!("{more}{} ({:.1}×)", shown(resource, load.limits), load.ratio(load.limits))
}

pub(super) fn requests(resource: &str, load: Load) -> String {
    format!("{} ({:.0}%)", shown(resource, load.requests), load.ratio(load.requests) * 100.0)
}
