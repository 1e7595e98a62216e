//! How many pods may be missing: under a disruption budget, and during a rollout.

use super::autoscaler::count;
use super::{Object, Value};
use crate::yaml::Node;

/// A count, or a percentage of `total`.
fn share(node: Node, total: i64, round_up: bool) -> Value<i64> {
    let Some(text) = node.str() else { return count(node) };
    let percent = text.strip_suffix('%').and_then(|digits| digits.parse::<u16>().ok());
    percent.map_or(Value::Unknown, |percent| {
        Value::Known((i64::from(percent) * total + if round_up { 99 } else { 0 }) / 100)
    })
}

#[derive(Clone, Copy)]
pub struct Budget<'a> {
    /// `minAvailable` or `maxUnavailable`, whichever is set.
    pub limit: Node<'a>,
}

impl<'a> Budget<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        let spec = (object.built_in_kind() == "PodDisruptionBudget").then(|| object.spec())?;
        match (spec.get("minAvailable"), spec.get("maxUnavailable")) {
            (limit, other) | (other, limit) if limit.is_set() && other.is_absent() => Some(Self { limit }),
            _ => None,
        }
    }

    /// How many of `pods` healthy pods must stay. Percentages round up, for both fields.
    pub fn must_stay(self, pods: i64) -> Option<i64> {
        let number = share(self.limit, pods, true).known()?;
        Some(if self.limit.name() == "minAvailable" { number } else { (pods - number).max(0) })
    }

    pub fn may_go(self, pods: i64) -> Option<i64> {
        Some((pods - self.must_stay(pods)?).max(0))
    }
}

/// Whether a Deployment's rollout must start a new pod before it may stop an old one.
pub fn must_surge(object: &Object, replicas: i64) -> bool {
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
