//! Whether all workloads fit together, with a proof where they do not.

use super::packing::{Packing, Strategy};
use crate::kube::Quantity;

/// The search gives up after so many placements, and is not tried with more pods. The answer is then unknown.
const MOST_STEPS: usize = 60_000;
const MOST_SEARCHED_PODS: i64 = 120;
/// Requests are added up for no more than this many different sets of machines.
const MOST_SETS: usize = 64;

pub enum Verdict {
    Fits,
    Cannot(Obstacle),
    Unknown,
}

#[derive(Clone)]
pub struct Obstacle {
    /// The workload to point at, by its position.
    pub workload: usize,
    /// A resource, what the pods that share some nodes request of it, and what those have. `None` where there is
    /// enough of each in all, but no way to share it out.
    pub excess: Option<(String, Quantity, Quantity)>,
}

impl Packing<'_, '_> {
    /// Whether pods can be added to these, which are the DaemonSets', until each workload has its count.
    pub fn verdict(&self, counts: &[i64]) -> Verdict {
        if let Some(obstacle) = self.excess(counts) {
            return Verdict::Cannot(obstacle);
        }
        let Some(workload) = self.clone().filled(counts, Strategy::Fill).unplaced(counts).next() else {
            return Verdict::Fits;
        };
        let order = self.order(counts);
        if self.model.demands[workload].is_daemon {
            return Verdict::Cannot(Obstacle { workload, excess: None });
        }
        if order.iter().map(|at| counts[*at]).sum::<i64>() > MOST_SEARCHED_PODS {
            let is_whole = self.clone().filled(counts, Strategy::Even).unplaced(counts).next().is_none();
            return if is_whole { Verdict::Fits } else { Verdict::Unknown };
        }
        let mut search = Search { packing: self.clone(), counts, steps: 0 };
        match search.complete(&order, 0) {
            Some(true) => Verdict::Fits,
            Some(false) => Verdict::Cannot(Obstacle { workload, excess: None }),
            None => Verdict::Unknown,
        }
    }

    /// Seeks machines that have less of a resource than the pods request that can go nowhere else.
    fn excess(&self, counts: &[i64]) -> Option<Obstacle> {
        let (model, waiting) = (self.model, self.order(counts));
        let mut sets: Vec<&[bool]> = Vec::new();
        for eligible in waiting.iter().map(|at| &*model.demands[*at].eligible) {
            sets.extend((sets.len() < MOST_SETS && !sets.contains(&eligible)).then_some(eligible));
        }
        let all: Vec<bool> = (0..model.machines.len()).map(|machine| sets.iter().any(|set| set[machine])).collect();
        for set in sets.iter().copied().chain([&*all]) {
            let is_confined = |at: &&usize| model.demands[**at].eligible.iter().zip(set).all(|(own, set)| !own || *set);
            let confined: Vec<usize> = waiting.iter().filter(is_confined).copied().collect();
            for (resource, name) in model.resources.iter().enumerate() {
                let need = |at: &usize| i128::from(model.demands[*at].requests[resource]) * i128::from(counts[*at]);
                let hosts = || model.hosts.iter().zip(&self.free).filter(|(machine, _)| set[**machine]);
                let free: i128 = hosts().map(|(_, free)| i128::from(free[resource])).sum();
                let needed: i128 = confined.iter().map(need).sum();
                if needed > free {
                    let all: i128 = hosts().map(|(machine, _)| i128::from(model.allocatable[*machine][resource])).sum();
                    let [needed, all] = [needed + all - free, all].map(Quantity::from_milli);
                    let workload = confined.iter().copied().rev().max_by_key(need)?;
                    return Some(Obstacle { workload, excess: Some(((*name).to_owned(), needed, all)) });
                }
            }
        }
        None
    }

    /// Whether some order of arrival could have led to these pods of a workload, as far as that is simple to tell.
    fn could_have_arrived(&self, at: usize) -> bool {
        let (demand, hosts) = (&self.model.demands[at], &self.placed[at]);
        let is_spread = demand.spreads.iter().all(|spread| {
            let most = self.emptiest(at, spread) + spread.max_skew;
            hosts.iter().all(|host| self.beside([&at], spread.topology, *host) <= most)
        });
        let has_company = demand.affinity.iter().all(|affinity| {
            affinity.topologies.iter().all(|topology| {
                let alone = hosts.iter().filter(|host| self.beside(&affinity.others, *topology, **host) == 0);
                let mut domains = alone.map(|host| self.model.topologies[*topology].domains[*host]);
                domains.next().is_none_or(|first| affinity.matches_itself && domains.all(|it| it == first))
            })
        });
        is_spread && has_company
    }
}

/// Tries every placement, up to the order of a workload's pods and of a pool's nodes.
struct Search<'c, 'm, 'a> {
    packing: Packing<'m, 'a>,
    counts: &'c [i64],
    steps: usize,
}

impl Search<'_, '_, '_> {
    /// Whether the `waiting` workloads can be placed, the first of them on hosts from `first` on.
    fn complete(&mut self, waiting: &[usize], first: usize) -> Option<bool> {
        let model = self.packing.model;
        let Some((&at, rest)) = waiting.split_first() else {
            // A Job, or a workload that was left out, may be the company that another needs.
            let is_judged = |at: &usize| {
                let demand = &model.demands[*at];
                let company = demand.affinity.iter().flat_map(|it| &it.others);
                company.chain(demand.spreads.iter().flat_map(|it| &it.others)).all(|other| self.counts[*other] > 0)
            };
            return Some((0..model.demands.len()).filter(is_judged).all(|at| self.packing.could_have_arrived(at)));
        };
        let (demand, missing) = (&model.demands[at], self.counts[at] - self.packing.placed[at].len() as i64);
        if missing == 0 {
            let stands_alone = demand.affinity.iter().all(|it| it.others.is_empty())
                && demand.spreads.iter().all(|it| it.others.is_empty());
            return if stands_alone && !self.packing.could_have_arrived(at) {
                Some(false)
            } else {
                self.complete(rest, 0)
            };
        }
        let hosts: Vec<usize> = (first..model.hosts.len()).filter(|host| self.packing.admits(at, *host)).collect();
        self.steps += 1 + model.hosts.len() / 8;
        if self.steps > MOST_STEPS {
            return None;
        }
        if hosts.iter().map(|host| self.packing.room(at, *host).min(missing)).sum::<i64>() < missing {
            return Some(false);
        }
        for host in hosts {
            if host > first && self.is_like_previous(host) {
                continue;
            }
            self.packing.place(at, host);
            let outcome = self.complete(waiting, host);
            self.packing.take_back(at);
            if outcome != Some(false) {
                return outcome;
            }
        }
        Some(false)
    }

    /// Whether `host` and the one before it are of one pool, and hold nothing but DaemonSets' pods.
    fn is_like_previous(&self, host: usize) -> bool {
        let Packing { model, placed, .. } = &self.packing;
        let mut pods = placed.iter().zip(&model.demands).filter(|(_, it)| !it.is_daemon).flat_map(|(hosts, _)| hosts);
        model.hosts[host - 1] == model.hosts[host] && !pods.any(|it| *it == host || *it == host - 1)
    }
}
