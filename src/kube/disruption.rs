//! How many pods may be missing: under a disruption budget, and during a rollout.

use super::autoscaler::count;
use super::{Lifetime, Object, Replicas, Value};
use crate::yaml::Node;

/// A count, or a percentage of `total`.
fn share(node: Node, total: i64, round_up: bool) -> Value<i64> {
    let Some(text) = node.str() else { return count(node) };
    let percent = text.strip_suffix('%').and_then(|digits| digits.parse::<u16>().ok());
    percent.map_or(Value::Unknown, |percent| {
        Value::Known((i64::from(percent) * total + if round_up { 99 } else { 0 }) / 100)
    })
}

/// The pods that a budget selects.
#[derive(Clone, Copy)]
pub struct Covered<'a> {
    /// Those whose controller has a `scale` subresource, from which the budget learns how many to expect.
    pub scaled: Replicas,
    /// Bare Pods, and the pods of Jobs and DaemonSets. They count as healthy, but are not expected.
    pub others: i64,
    /// How many of those are Jobs', which end.
    pub passing: i64,
    /// A Job, CronJob or DaemonSet among them. Asking it for its scale fails, and the budget then allows nothing.
    pub unscalable: Option<&'a Object>,
    /// False where the number of some workload's pods is not known.
    pub is_counted: bool,
}

impl<'a> Covered<'a> {
    pub fn new(workloads: impl IntoIterator<Item = (&'a Object, Option<Replicas>)>) -> Self {
        let mut all = Self { scaled: Replicas::fixed(0), others: 0, passing: 0, unscalable: None, is_counted: true };
        for (object, replicas) in workloads {
            // A hook is mostly deleted once it has run.
            let is_fleeting = object.is_hook() || object.spec().get("ttlSecondsAfterFinished").is_set();
            let has_pods = replicas.is_none_or(|it| it.max > 0);
            if matches!(object.built_in_kind(), "Job" | "CronJob" | "DaemonSet") && !is_fleeting && has_pods {
                all.unscalable = all.unscalable.or(Some(object));
            }
            let Replicas { stated, min, max } = all.scaled;
            match (replicas, Lifetime::of(object)) {
                (_, Lifetime::Occasional) => {}
                (None, _) => all.is_counted = false,
                (Some(more), Lifetime::Lasting) if object.built_in_kind() != "Pod" => {
                    all.scaled = Replicas { stated: stated + more.stated, min: min + more.min, max: max + more.max };
                }
                (Some(more), lifetime) => {
                    all.others += more.stated;
                    all.passing += if lifetime == Lifetime::Once { more.stated } else { 0 };
                }
            }
        }
        all
    }
}

#[derive(Clone, Copy)]
pub struct Budget<'a> {
    /// `minAvailable` or `maxUnavailable`, whichever is set. `None` if neither is, and it then allows nothing.
    pub limit: Option<Node<'a>>,
}

impl<'a> Budget<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        let spec = (object.built_in_kind() == "PodDisruptionBudget").then(|| object.spec())?;
        match (spec.get("minAvailable"), spec.get("maxUnavailable")) {
            (limit, other) | (other, limit) if limit.is_set() && other.is_absent() => Some(Self { limit: Some(limit) }),
            (least, most) => (least.is_absent() && most.is_absent()).then_some(Self { limit: None }),
        }
    }

    /// Whether it is measured against the number of pods that their controllers want.
    pub fn needs_scale(self) -> bool {
        self.limit.is_some_and(|it| it.name() == "maxUnavailable" || it.str().is_some())
    }

    /// How many healthy pods must stay, where the controllers want `scaled`. Percentages round up, for both fields.
    pub fn must_stay(self, scaled: i64) -> Option<i64> {
        let limit = self.limit?;
        let number = share(limit, scaled, true).known()?;
        Some(if limit.name() == "minAvailable" { number } else { (scaled - number).max(0) })
    }

    /// How many of the covered pods may be evicted, while the controllers want `scaled`.
    pub fn may_go(self, covered: &Covered, scaled: i64) -> Option<i64> {
        let expects_none = covered.unscalable.is_some() || (covered.is_counted && scaled == 0);
        if self.limit.is_none() || (self.needs_scale() && expects_none) {
            return Some(0);
        }
        if !covered.is_counted {
            return None;
        }
        Some((scaled + covered.others - self.must_stay(scaled)?).max(0))
    }
}

/// Whether a rollout must start a new pod before it may stop an old one.
pub fn must_surge(object: &Object, replicas: i64) -> bool {
    if object.built_in_kind() == "DaemonSet" {
        let strategy = object.spec().get("updateStrategy");
        let surge = share(strategy.at("rollingUpdate.maxSurge"), replicas, true);
        return strategy.get("type").text() != "OnDelete" && surge.known().is_some_and(|surge| surge > 0);
    }
    let strategy = object.spec().get("strategy");
    if object.built_in_kind() != "Deployment" || !strategy.is_certain() || strategy.get("type").text() == "Recreate" {
        return false;
    }
    let surge = share(strategy.at("rollingUpdate.maxSurge"), replicas, true).or((replicas + 3) / 4);
    let unavailable = share(strategy.at("rollingUpdate.maxUnavailable"), replicas, false).or(replicas / 4);
    // When both come to zero, one pod is allowed to be unavailable.
    replicas > 0 && unavailable == Some(0) && surge.is_some_and(|surge| surge > 0)
}

/// The most pods that a rollout takes down at a time. `None` where that depends on a number that is not known.
pub fn most_unavailable(object: &Object, replicas: Option<i64>) -> Option<i64> {
    let strategy = object.spec().get(if object.kind() == "Deployment" { "strategy" } else { "updateStrategy" });
    let (surge, unavailable) = (strategy.at("rollingUpdate.maxSurge"), strategy.at("rollingUpdate.maxUnavailable"));
    match object.built_in_kind() {
        _ if !strategy.is_certain() => None,
        "Deployment" if strategy.get("type").text() == "Recreate" => replicas,
        "Deployment" => {
            let replicas = replicas?;
            let is_still = share(surge, replicas, true).known() == Some(0);
            Some(share(unavailable, replicas, false).or(replicas / 4)?.max(is_still.into()))
        }
        "DaemonSet" => count(unavailable).or(1),
        "StatefulSet" => share(unavailable, replicas?, true).or(1),
        _ => None,
    }
}
