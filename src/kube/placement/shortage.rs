//! The workloads for which no placement can exist, and why.

use super::alone::{Limit, Room};
use super::{MOST_NODES, MOST_PODS, Model, Obstacle, Packing, Revisions, Strategy, Verdict};
use crate::kube::{Lifetime, Machine, ObjectId, Quantity, Workload, must_surge};
use crate::yaml::{Node, NodeId};

/// So many rollouts and Jobs are looked into, of those for which a quick packing leaves no room.
const MOST_EXTRA_PODS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    AsApplied,
    AtMaximum,
    /// When a rollout adds its first pod.
    Rollout,
}

/// It borrows nothing, so that it can be kept for as long as the objects stay the same.
#[derive(Clone)]
pub enum Cause {
    Resource {
        name: String,
        request: Quantity,
    },
    /// The port or the `topologyKey` if the workload has one, and the DaemonSet in the way unless it is its own pods.
    Conflict {
        node: Option<NodeId>,
        other: Option<String>,
    },
    Affinity(NodeId),
    Spread(NodeId),
    /// There is room for each workload, but not for all.
    Together(Option<(String, Quantity, Quantity)>),
}

#[derive(Clone)]
pub struct Shortage {
    pub object: ObjectId,
    pub moment: Moment,
    pub wanted: i64,
    /// No more of its pods than this can run.
    pub room: i64,
    pub cause: Cause,
    /// Whether the bound holds only beside the DaemonSets' pods.
    pub is_beside_daemons: bool,
}

/// At most one for each workload. One that fits no machine even when that is empty is passed over.
pub fn shortages<'a>(machines: &[Machine<'a>], workloads: &[Workload<'a>]) -> Vec<Shortage> {
    let lasting = || workloads.iter().filter(|it| it.lifetime() == Lifetime::Lasting);
    // A pool that may grow without bound has a node for each pod of the largest workload.
    let enough = lasting().map(|it| it.replicas.max + 1).max().unwrap_or(1);
    let sizes: Vec<i64> = machines.iter().map(|it| it.count().unwrap_or(enough)).collect();
    if sizes.iter().sum::<i64>() > MOST_NODES {
        return Vec::new();
    }
    let hosts: Vec<usize> = sizes.iter().enumerate().flat_map(|(at, size)| (0..*size).map(move |_| at)).collect();
    let steady = Model::new(machines, hosts.clone(), workloads, Revisions::One);
    let separates_revisions = |it: &Workload| {
        let terms = super::terms::anti_affinity(&it.pod).items().chain(super::terms::spreads(&it.pod));
        terms.into_iter().any(|term| !term.get("matchLabelKeys").is_absent())
    };
    let rolling =
        lasting().any(separates_revisions).then(|| Model::new(machines, hosts, workloads, Revisions::Several));
    let [steady, rolling] = [&steady, rolling.as_ref().unwrap_or(&steady)].map(Grounds::new);

    let (mut found, mut counts) = (Vec::new(), steady.empty.model.counts(|it| it.replicas.settled()));
    let mut wants_one_more = Vec::new();
    for (at, workload) in workloads.iter().enumerate() {
        let model = steady.empty.model;
        let fitting = || (0..model.hosts.len()).filter(|host| steady.empty.admits(at, *host));
        if fitting().next().is_none() || workload.replicas.max == 0 {
            counts[at] = 0;
            continue;
        }
        let shortage = match workload.lifetime() {
            Lifetime::OnEachNode => steady.of_daemon(at, counts[at]),
            Lifetime::Once | Lifetime::Occasional => steady.alone(at, Moment::AsApplied, 1),
            Lifetime::Lasting => (steady.alone(at, Moment::AsApplied, counts[at]))
                .or_else(|| steady.alone(at, Moment::AtMaximum, workload.replicas.max))
                .or_else(
                    || if adds_a_pod(workload) { rolling.alone(at, Moment::Rollout, counts[at] + 1) } else { None },
                ),
        };
        let can_grow = || fitting().any(|host| machines[model.hosts[host]].count().is_none());
        if workload.lifetime() == Lifetime::OnEachNode {
            counts[at] = steady.daemons.placed[at].len() as i64;
        } else if shortage.as_ref().is_some_and(|it| it.moment == Moment::AsApplied)
            || (sizes.len() > machines.iter().filter_map(|it| it.count()).count() && can_grow())
        {
            counts[at] = 0;
        } else if shortage.is_none() && (adds_a_pod(workload) || !workload.lifetime().is_permanent()) {
            wants_one_more.extend(workload.pod.spec.get("priorityClassName").is_absent().then_some(at));
        }
        found.extend(shortage);
    }
    if counts.iter().sum::<i64>() > MOST_PODS {
        return found;
    }

    let together = |at: usize, moment, obstacle: Obstacle| Shortage {
        object: workloads[at].object.id(),
        moment,
        wanted: counts[at],
        room: counts[at],
        cause: Cause::Together(obstacle.excess),
        is_beside_daemons: false,
    };
    if let Verdict::Cannot(obstacle) = steady.daemons.verdict(&counts) {
        let shortage = together(obstacle.workload, Moment::AsApplied, obstacle);
        found.retain(|it| it.object != shortage.object);
        found.push(shortage);
        return found;
    }
    let packed = rolling.daemons.clone().filled(&counts, Strategy::Fill);
    wants_one_more.retain(|at| packed.choose(*at, 0, Strategy::Fill).is_none());
    for at in wants_one_more.into_iter().take(MOST_EXTRA_PODS) {
        let mut more = counts.clone();
        more[at] += 1;
        if let Verdict::Cannot(obstacle) = rolling.daemons.verdict(&more) {
            found.push(together(at, if counts[at] > 0 { Moment::Rollout } else { Moment::AsApplied }, obstacle));
        }
    }
    found
}

fn adds_a_pod(workload: &Workload) -> bool {
    must_surge(workload.object, workload.replicas.settled())
}

/// The hosts with nothing on them, and with the DaemonSets' pods.
struct Grounds<'m, 'a> {
    empty: Packing<'m, 'a>,
    daemons: Packing<'m, 'a>,
}

impl<'m, 'a> Grounds<'m, 'a> {
    fn new(model: &'m Model<'m, 'a>) -> Self {
        Self { empty: Packing::empty(model), daemons: Packing::with_daemons(model) }
    }

    fn alone(&self, at: usize, moment: Moment, wanted: i64) -> Option<Shortage> {
        let beside = Some(self.daemons.room_for(at, wanted)).filter(|it| it.pods < wanted)?;
        let empty = self.empty.room_for(at, wanted);
        let is_beside_daemons = beside.pods < empty.pods;
        // A pod with a priority may take the place of a DaemonSet's.
        let may_preempt = !self.empty.model.workloads[at].pod.spec.get("priorityClassName").is_absent();
        if moment == Moment::Rollout && may_preempt && empty.pods >= wanted {
            return None;
        }
        Some(Shortage { is_beside_daemons, ..self.shortage(at, moment, wanted, beside) })
    }

    fn of_daemon(&self, at: usize, wanted: i64) -> Option<Shortage> {
        let (packing, model) = (&self.daemons, self.daemons.model);
        let (placed, hosts) =
            (&packing.placed[at], || (0..model.hosts.len()).filter(|host| model.is_eligible(at, *host)));
        let (moment, host) = match hosts().find(|host| placed.binary_search(host).is_err()) {
            Some(host) => (Moment::AsApplied, host),
            None if must_surge(model.workloads[at].object, wanted) && !hosts().any(|it| packing.admits(at, it)) => {
                (Moment::Rollout, hosts().next()?)
            }
            None => return None,
        };
        let limit = match packing.conflict(at, host) {
            Some(conflict) => Limit::Conflict(conflict.node, conflict.other),
            None => Limit::Resource(model.resources[packing.lacking(at, host)?]),
        };
        let shortage = self.shortage(at, moment, wanted, Room { pods: placed.len() as i64, limit });
        let is_beside_daemons = hosts().filter(|host| self.empty.admits(at, *host)).count() > placed.len();
        Some(Shortage { is_beside_daemons, ..shortage })
    }

    fn shortage(&self, at: usize, moment: Moment, wanted: i64, room: Room) -> Shortage {
        let model = self.empty.model;
        let cause = match room.limit {
            Limit::Resource(name) => {
                let position = model.resources.iter().position(|it| *it == name).unwrap_or(0);
                Cause::Resource {
                    name: name.to_owned(),
                    request: Quantity::from_milli(model.demands[at].requests[position].into()),
                }
            }
            Limit::Conflict(node, other) => Cause::Conflict {
                node: node.map(Node::id),
                other: (other != at).then(|| model.workloads[other].object.label()),
            },
            Limit::Affinity(node) => Cause::Affinity(node.id()),
            Limit::Spread(node) => Cause::Spread(node.id()),
        };
        Shortage {
            object: model.workloads[at].object.id(),
            moment,
            wanted,
            room: room.pods,
            cause,
            is_beside_daemons: false,
        }
    }
}
