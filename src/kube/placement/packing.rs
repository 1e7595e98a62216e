//! Pods on hosts, and a quick way to put them there.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::model::{Conflict, Model, PLENTY, Spread};

/// An even packing looks at every host for each pod. Where that would be more looks than this, hosts are filled in turn.
const MOST_LOOKS: i64 = 20_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Strategy {
    /// Fills one host after another, which needs the fewest.
    Fill,
    /// Takes the emptiest host, as the scheduler does by default.
    Even,
}

#[derive(Clone)]
pub struct Packing<'m, 'a> {
    pub model: &'m Model<'m, 'a>,
    /// By host.
    pub free: Vec<Vec<i64>>,
    /// By workload, the host of each pod.
    pub placed: Vec<Vec<usize>>,
    /// The number of pods by workload, topology and domain.
    occupied: FxHashMap<(usize, usize, usize), i64>,
}

impl<'m, 'a> Packing<'m, 'a> {
    pub fn empty(model: &'m Model<'m, 'a>) -> Self {
        let free = model.hosts.iter().map(|machine| model.allocatable[*machine].clone()).collect();
        Self { model, free, placed: vec![Vec::new(); model.demands.len()], occupied: FxHashMap::default() }
    }

    /// Hosts with nothing on them but the pods of DaemonSets, as far as those fit.
    pub fn with_daemons(model: &'m Model<'m, 'a>) -> Self {
        let mut packing = Self::empty(model);
        for at in (0..model.demands.len()).filter(|at| model.demands[*at].is_daemon) {
            for host in 0..model.hosts.len() {
                if packing.admits(at, host) {
                    packing.place(at, host);
                }
            }
        }
        packing
    }

    /// Adds pods until each workload has its count, or none of its pods finds room. The hardest to place go first.
    pub fn filled(mut self, counts: &[i64], strategy: Strategy) -> Self {
        let looks = counts.iter().sum::<i64>().saturating_mul(self.free.len() as i64);
        let strategy = if looks > MOST_LOOKS { Strategy::Fill } else { strategy };
        for at in self.order(counts) {
            let mut first = 0;
            while (self.placed[at].len() as i64) < counts[at] {
                let Some(host) = self.choose(at, first, strategy) else { break };
                self.place(at, host);
                if strategy == Strategy::Fill && self.model.demands[at].spreads.is_empty() {
                    first = host;
                }
            }
        }
        self
    }

    /// The workloads that lack pods and are no DaemonSets.
    pub(super) fn order(&self, counts: &[i64]) -> Vec<usize> {
        let model = self.model;
        let largest = |resource: usize| model.allocatable.iter().map(|it| it[resource]).max().unwrap_or(1).max(1);
        let largest: Vec<i64> = (0..model.resources.len()).map(largest).collect();
        let mut order: Vec<usize> = self.unplaced(counts).filter(|at| !model.demands[*at].is_daemon).collect();
        order.sort_by_cached_key(|at| {
            let demand = &model.demands[*at];
            let shares =
                demand.requests.iter().zip(&largest).map(|(own, all)| i128::from(*own) * 1000 / i128::from(*all));
            (
                demand.affinity.as_ref().is_some_and(|it| !it.matches_itself),
                demand.eligible.iter().filter(|it| **it).count(),
                demand.conflicts.is_empty() && demand.spreads.is_empty(),
                Reverse(shares.max()),
            )
        });
        order
    }

    /// The workloads that have fewer pods than `counts` asks for.
    pub fn unplaced(&self, counts: &[i64]) -> impl Iterator<Item = usize> {
        (0..counts.len()).filter(move |at| (self.placed[*at].len() as i64) < counts[*at])
    }

    /// A host from `first` on that the scheduler's filters would let the next pod go to.
    pub(super) fn choose(&self, at: usize, first: usize, strategy: Strategy) -> Option<usize> {
        let demand = &self.model.demands[at];
        let floors: Vec<i64> = demand.spreads.iter().map(|spread| self.emptiest(at, spread)).collect();
        let keeps_spread = |host: usize| {
            let mut spreads = demand.spreads.iter().zip(&floors);
            spreads
                .all(|(it, floor)| self.beside(it.others.iter().chain([&at]), it.topology, host) - floor < it.max_skew)
        };
        let has_company = |host: usize| {
            let Some(affinity) = &demand.affinity else { return true };
            let matching = || affinity.others.iter().chain(affinity.matches_itself.then_some(&at));
            let is_first = affinity.matches_itself && matching().all(|it| self.placed[*it].is_empty());
            is_first || affinity.topologies.iter().all(|topology| self.beside(matching(), *topology, host) > 0)
        };
        let mut hosts =
            (first..self.free.len()).filter(|host| self.admits(at, *host) && keeps_spread(*host) && has_company(*host));
        match strategy {
            Strategy::Fill => hosts.next(),
            Strategy::Even => hosts.min_by_key(|host| {
                let all = &self.model.allocatable[self.model.hosts[*host]];
                let share = |at: usize| self.free[*host][at] / (all[at] / 1000).max(1);
                Reverse((share(0) + share(1), self.free[*host][2]))
            }),
        }
    }

    /// Whether the filters that do not depend on the order of arrival let a pod go to `host`.
    pub fn admits(&self, at: usize, host: usize) -> bool {
        self.model.is_eligible(at, host) && self.lacking(at, host).is_none() && self.conflict(at, host).is_none()
    }

    /// A resource of which `host` has too little left.
    pub fn lacking(&self, at: usize, host: usize) -> Option<usize> {
        self.model.demands[at].requests.iter().zip(&self.free[host]).position(|(request, free)| request > free)
    }

    pub(super) fn conflict(&self, at: usize, host: usize) -> Option<&'m Conflict<'a>> {
        self.model.demands[at].conflicts.iter().find(|it| self.beside([&it.other], it.topology, host) > 0)
    }

    /// How many more pods `host` has the resources for.
    pub(super) fn room(&self, at: usize, host: usize) -> i64 {
        let amounts = self.model.demands[at].requests.iter().zip(&self.free[host]);
        amounts.filter_map(|(request, free)| free.checked_div(*request)).min().unwrap_or(PLENTY)
    }

    pub(super) fn place(&mut self, at: usize, host: usize) {
        self.placed[at].push(host);
        self.count(at, host, 1);
    }

    pub(super) fn take_back(&mut self, at: usize) {
        if let Some(host) = self.placed[at].pop() {
            self.count(at, host, -1);
        }
    }

    fn count(&mut self, at: usize, host: usize, pods: i64) {
        self.free[host].iter_mut().zip(&self.model.demands[at].requests).for_each(|(free, own)| *free -= own * pods);
        for (position, topology) in self.model.topologies.iter().enumerate() {
            if let Some(domain) = topology.domains[host] {
                *self.occupied.entry((at, position, domain)).or_default() += pods;
            }
        }
    }

    fn within<'i>(&self, workloads: impl IntoIterator<Item = &'i usize>, topology: usize, domain: usize) -> i64 {
        workloads.into_iter().filter_map(|at| self.occupied.get(&(*at, topology, domain))).sum()
    }

    /// How many pods of these workloads share a domain with `host`.
    pub(super) fn beside<'i>(
        &self,
        workloads: impl IntoIterator<Item = &'i usize>,
        topology: usize,
        host: usize,
    ) -> i64 {
        self.model.topologies[topology].domains[host].map_or(0, |domain| self.within(workloads, topology, domain))
    }

    /// The number of pods that a spread constraint finds in its emptiest domain.
    pub(super) fn emptiest(&self, at: usize, spread: &Spread) -> i64 {
        let counts =
            spread.domains.iter().map(|it| self.within(spread.others.iter().chain([&at]), spread.topology, *it));
        counts.min().unwrap_or(0)
    }
}
