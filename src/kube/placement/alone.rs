//! An upper bound on the pods of one workload that a set of hosts can hold.

use super::model::PLENTY;
use super::packing::Packing;
use crate::yaml::Node;

/// What sets the bound.
#[derive(Clone, Copy)]
pub enum Limit<'a> {
    Resource(&'a str),
    /// A host port, or the `topologyKey` of an anti-affinity; and the workload that it is a conflict with.
    Conflict(Option<Node<'a>>, usize),
    Affinity(Node<'a>),
    Spread(Node<'a>),
}

#[derive(Clone, Copy)]
pub struct Room<'a> {
    pub pods: i64,
    pub limit: Limit<'a>,
}

impl<'a> Packing<'_, 'a> {
    /// The room for a workload that has no pods here yet. It need not be exact above `wanted`.
    pub(super) fn room_for(&self, at: usize, wanted: i64) -> Room<'a> {
        let (model, demand) = (self.model, &self.model.demands[at]);
        let on_host = |host| if model.is_eligible(at, host) { self.room(at, host).min(wanted) } else { 0 };
        let is_free = demand.conflicts.is_empty() && demand.affinity.is_none() && demand.spreads.is_empty();
        let (mut rooms, mut pods) = (Vec::new(), 0);
        for host in 0..model.hosts.len() {
            pods += *rooms.push_mut(on_host(host));
            if is_free && pods >= wanted {
                return Room { pods, limit: Limit::Resource("") };
            }
        }
        let mut room = Room { pods, limit: Limit::Resource(model.resources[self.scarcest(at)]) };
        let mut narrow = |pods: i64, limit| room = if pods < room.pods { Room { pods, limit } } else { room };
        let by_domain = |rooms: &[i64], topology: usize| {
            let keeps_apart = demand.conflicts.iter().any(|it| it.other == at && it.topology == topology);
            let (topology, most) = (&model.topologies[topology], if keeps_apart { 1 } else { PLENTY });
            let mut sums = vec![0; topology.count];
            for (domain, room) in topology.domains.iter().zip(rooms) {
                domain.iter().for_each(|domain| sums[*domain] = most.min(sums[*domain] + room));
            }
            sums
        };

        for conflict in &demand.conflicts {
            let (domains, limit) =
                (&model.topologies[conflict.topology].domains, Limit::Conflict(conflict.node, conflict.other));
            if conflict.other != at && self.placed[conflict.other].is_empty() {
                continue;
            }
            for (host, room) in rooms.iter_mut().enumerate().filter(|(host, _)| domains[*host].is_some()) {
                match conflict.other == at {
                    true => *room = 1.min(*room),
                    false if self.beside([&conflict.other], conflict.topology, host) > 0 => *room = 0,
                    false => {}
                }
            }
            let outside: i64 = rooms.iter().zip(domains).filter(|(_, domain)| domain.is_none()).map(|it| it.0).sum();
            narrow(outside + by_domain(&rooms, conflict.topology).iter().sum::<i64>(), limit);
        }
        for (affinity, topology) in demand.affinity.iter().flat_map(|it| it.topologies.iter().map(move |at| (it, *at)))
        {
            let (sums, domains) = (by_domain(&rooms, topology), &model.topologies[topology].domains);
            let mut may_have_company = vec![false; sums.len()];
            for (host, domain) in domains.iter().enumerate().filter_map(|(host, it)| Some((host, (*it)?))) {
                may_have_company[domain] |= affinity.others.iter().any(|other| model.is_eligible(*other, host));
            }
            // A pod that matches its own terms may found one domain, and all that follow must join a match.
            let part =
                |wanted: bool| sums.iter().zip(&may_have_company).filter(move |it| *it.1 == wanted).map(|it| *it.0);
            let founded = if affinity.matches_itself { part(false).max().unwrap_or(0) } else { 0 };
            narrow(part(true).sum::<i64>() + founded, Limit::Affinity(affinity.node));
        }
        for spread in demand.spreads.iter().filter(|it| it.others.is_empty()) {
            let sums = by_domain(&rooms, spread.topology);
            let most = spread.domains.iter().map(|domain| sums[*domain]).min().unwrap_or(0) + spread.max_skew;
            narrow(sums.iter().map(|sum| most.min(*sum)).sum(), Limit::Spread(spread.node));
        }
        room
    }

    /// The resource that alone would leave room for the fewest pods.
    pub(super) fn scarcest(&self, at: usize) -> usize {
        let requests = &self.model.demands[at].requests;
        let room = |resource: &usize| -> i128 {
            let hosts = (0..self.free.len()).filter(|host| self.model.is_eligible(at, *host));
            hosts.map(|host| i128::from(self.free[host][*resource] / requests[*resource])).sum()
        };
        (0..requests.len()).filter(|resource| requests[*resource] > 0).min_by_key(room).unwrap_or(0)
    }
}
