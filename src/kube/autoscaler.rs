//! Horizontal and vertical autoscalers.

use super::{CPU, Container, ContainerRole, Object, Pod, Quantity, Side, Value};
use crate::yaml::Node;

/// How often the controller looks, in seconds.
const SYNC: i64 = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// A percentage of the request.
    Utilization(i64),
    PerPod(Quantity),
    Total(Quantity),
}

#[derive(Clone, Copy)]
pub struct Metric<'a> {
    /// What to point at; for the default metric, `scaleTargetRef`.
    pub node: Node<'a>,
    pub name: &'a str,
    pub is_resource: bool,
    /// The one container that is measured, if it is not the whole pod.
    pub container: Option<Node<'a>>,
    pub goal: Option<Goal>,
}

impl<'a> Metric<'a> {
    fn read(item: Node<'a>) -> Option<Self> {
        let key = match item.get("type").str()? {
            "Resource" => "resource",
            "ContainerResource" => "containerResource",
            "Pods" => "pods",
            "Object" => "object",
            "External" => "external",
            _ => return None,
        };
        let (source, is_resource) = (item.get(key), key.ends_with("esource"));
        let target = source.get("target");
        // The controller goes by which value is set, not by `type`.
        let goal = (Quantity::of(target.get("averageValue")).map(Goal::PerPod))
            .or_else(|| count(target.get("averageUtilization")).known().map(Goal::Utilization))
            .or_else(|| Quantity::of(target.get("value")).map(Goal::Total));
        let name = if is_resource { source.get("name") } else { source.at("metric.name") };
        let container = (key == "containerResource").then(|| source.get("container"));
        Some(Self { node: name, name: name.str()?, is_resource, container, goal })
    }

    fn measured<'p, 'b>(&self, pod: &'p Pod<'b>) -> impl Iterator<Item = &'p Container<'b>> {
        let only = self.container.map(Node::text);
        pod.containers
            .iter()
            .filter(move |it| it.role != ContainerRole::Init && only.is_none_or(|name| name == it.name))
    }

    fn uses_pod_level(&self, pod: &Pod) -> bool {
        self.container.is_none() && pod.own.as_ref().is_some_and(|own| !own.requests.is_empty())
    }

    /// The containers whose missing request keeps utilization from being computed.
    pub fn without_request<'p, 'b>(&self, pod: &'p Pod<'b>) -> Vec<&'p Container<'b>> {
        let is_needed = self.is_resource
            && matches!(self.goal, Some(Goal::Utilization(_)))
            && (!self.uses_pod_level(pod) || pod.total(Side::Request, self.name).is_absent());
        self.measured(pod).filter(|it| is_needed && it.resources.requests.get(self.name).is_absent()).collect()
    }

    /// Whether every request that utilization is measured against is written, and all of them are zero.
    pub fn has_zero_base(&self, pod: &Pod) -> bool {
        let is_zero = |request: Value<Quantity>| request.known().is_some_and(Quantity::is_zero);
        let all_are_zero = match self.uses_pod_level(pod) {
            true => is_zero(pod.effective(Side::Request, self.name)),
            false => {
                self.measured(pod).next().is_some()
                    && self.measured(pod).all(|it| is_zero(it.resources.requests.quantity(self.name)))
            }
        };
        self.is_resource && matches!(self.goal, Some(Goal::Utilization(_))) && pod.complete && all_are_zero
    }

    /// The request that utilization is a percentage of.
    pub fn base(&self, pod: &Pod) -> Option<Quantity> {
        if self.uses_pod_level(pod) {
            return pod.effective(Side::Request, self.name).known();
        }
        let mut requests = self.measured(pod).map(|it| it.resources.requests.quantity(self.name).known());
        requests
            .try_fold(Quantity::ZERO, |sum, request| Some(sum + request?))
            .filter(|sum| pod.complete && !sum.is_zero())
    }
}

pub fn count(node: Node) -> Value<i64> {
    Value::read(node, |node| node.int().filter(|count| (0..=i32::MAX.into()).contains(count)))
}

/// The quickest way from one end of the range to the other.
pub struct Climb {
    /// The count after each change.
    pub steps: Vec<i64>,
    /// The stabilization window, and the time from the first step to the last.
    pub seconds: i64,
}

#[derive(Clone, Copy)]
pub struct Hpa<'a>(pub &'a Object);

impl<'a> Hpa<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        (object.built_in_kind() == "HorizontalPodAutoscaler").then_some(Self(object))
    }

    pub fn range(self) -> Option<(i64, i64)> {
        let spec = self.0.spec();
        Some((count(spec.get("minReplicas")).or(1)?, count(spec.get("maxReplicas")).known()?))
            .filter(|(min, max)| min <= max)
    }

    /// With none given, it aims at 80% CPU.
    pub fn metrics(self) -> Vec<Metric<'a>> {
        let (spec, annotations) = (self.0.spec(), self.0.root().at("metadata.annotations"));
        let (listed, percentage) = (spec.get("metrics"), spec.get("targetCPUUtilizationPercentage"));
        // Read back as autoscaling/v1, the metrics that it has no fields for are in an annotation.
        let is_hidden = !percentage.is_set() && annotations.get("autoscaling.alpha.kubernetes.io/metrics").is_set();
        if !listed.is_empty() || listed.is_unknown() || is_hidden {
            return listed.items().filter_map(Metric::read).collect();
        }
        let node = if percentage.is_set() { percentage } else { spec.get("scaleTargetRef") };
        let goal = count(percentage).or(80).map(Goal::Utilization);
        vec![Metric { node, name: CPU, is_resource: true, container: None, goal }]
    }

    fn rules(self, direction: Direction) -> Node<'a> {
        self.0.spec().get("behavior").get(if direction == Direction::Up { "scaleUp" } else { "scaleDown" })
    }

    /// In thousandths.
    pub fn tolerance(self, direction: Direction, features: super::Features) -> i128 {
        let own = if features.has(super::Gate::HPAConfigurableTolerance) {
            Quantity::of(self.rules(direction).get("tolerance"))
        } else {
            None
        };
        own.map_or(100, |tolerance| tolerance.milli().clamp(0, 1_000_000))
    }

    /// The least and the greatest utilization, which is cut to a whole percent, at which nothing changes.
    pub fn calm_percentages(self, goal: i64, features: super::Features) -> (i64, i64) {
        let [down, up] = [Direction::Down, Direction::Up].map(|it| self.tolerance(it, features) as f64 / 1000.0);
        // The two forms round differently: before 1.33, exactly 110% of the goal is outside the tolerance.
        let is_calm = |percent: i64| match percent as f64 / goal as f64 {
            ratio if features.version.since(33) => 1.0 - down <= ratio && ratio <= 1.0 + up,
            ratio => (1.0 - ratio).abs() <= up,
        };
        let [least, most] = [(1.0 - down).max(0.0), 1.0 + up].map(|ratio| (goal as f64 * ratio).round() as i64);
        (if is_calm(least) { least } else { least + 1 }, if is_calm(most) { most } else { most - 1 })
    }

    /// `Absent` where scaling that way is disabled.
    pub fn climb(self, direction: Direction) -> Value<Climb> {
        if self.rules(direction).get("selectPolicy").text() == "Disabled" {
            return Value::Absent;
        }
        self.simulate(direction).map_or(Value::Unknown, Value::Known)
    }

    fn simulate(self, direction: Direction) -> Option<Climb> {
        const MOST_SYNCS: usize = 20_000;
        let (rules, (min, max), is_up) = (self.rules(direction), self.range()?, direction == Direction::Up);
        let (start, end) = if is_up { (min.max(1), max) } else { (max, min) };
        let window = count(rules.get("stabilizationWindowSeconds")).or(if is_up { 0 } else { 300 })?;
        let policy = |it: Node| {
            let (value, period) = (count(it.get("value")).known()?, count(it.get("periodSeconds")).known()?);
            Some((it.get("type").str()? == "Percent", value, period))
        };
        let policies: Vec<(bool, i64, i64)> = match rules.get("policies") {
            listed if !listed.is_certain() => return None,
            listed if !listed.is_empty() => listed.items().map(policy).collect::<Option<_>>()?,
            _ if is_up => vec![(false, 4, SYNC), (true, 100, SYNC)],
            _ => vec![(true, 100, SYNC)],
        };
        let takes_highest = is_up != (rules.get("selectPolicy").text() == "Min");
        let mut history = vec![start];
        while let Some(&now) = history.last().filter(|now| **now != end) {
            let allowed = policies.iter().map(|&(is_percent, value, period)| {
                let then = history[history.len().saturating_sub(((period + SYNC - 1) / SYNC).max(1) as usize)];
                match (is_percent, is_up) {
                    (true, true) => (then * (100 + value) + 99) / 100,
                    (true, false) => then * (100 - value) / 100,
                    (false, true) => then + value,
                    (false, false) => then - value,
                }
            });
            let next = match () {
                () if is_up && !self.0.spec().get("behavior").is_set() => (2 * now).max(4),
                () if takes_highest => allowed.max()?,
                () => allowed.min()?,
            };
            history.push(next.clamp(now.min(end), now.max(end)));
            if history.len() > MOST_SYNCS {
                return None;
            }
        }
        let seconds = window + SYNC * history.len().saturating_sub(2) as i64;
        history.dedup();
        Some(Climb { steps: history.split_off(1), seconds })
    }
}

#[derive(Clone, Copy)]
pub struct Vpa<'a>(pub &'a Object);

impl<'a> Vpa<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        (object.built_in_kind() == "VerticalPodAutoscaler").then_some(Self(object))
    }

    /// Whether it certainly changes this container's request for `resource`.
    pub fn controls(self, container: &str, resource: &str) -> bool {
        let (spec, mode) = (self.0.spec(), self.0.spec().at("updatePolicy.updateMode"));
        let policy = |name: &str| {
            spec.at("resourcePolicy.containerPolicies").items().find(|it| it.get("containerName").text() == name)
        };
        // A bare `Off` is a boolean in YAML 1.1. It is refused, but what it means is plain.
        let is_off = |mode: Node| mode.text().eq_ignore_ascii_case("off");
        let allows = |policy: Node| {
            let listed = policy.get("controlledResources");
            !is_off(policy.get("mode")) && (listed.is_absent() || listed.items().any(|it| it.text() == resource))
        };
        spec.is_certain() && !is_off(mode) && policy(container).or_else(|| policy("*")).is_none_or(allows)
    }

    pub fn recommendation(self, container: &str, resource: &str) -> Option<Quantity> {
        let mut all = self.0.root().at("status.recommendation.containerRecommendations").items();
        let amount =
            Quantity::of(all.find(|it| it.get("containerName").text() == container)?.get("target").get(resource))?;
        Some(if resource == CPU { amount } else { amount.rounded_up_to(2) }).filter(|amount| *amount > Quantity::ZERO)
    }
}

/// How many pods a workload has as applied, and the fewest and most that its autoscaler allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Replicas {
    pub stated: i64,
    pub min: i64,
    pub max: i64,
}

impl Replicas {
    pub fn fixed(pods: i64) -> Self {
        Self { stated: pods, min: pods, max: pods }
    }

    /// The number once an autoscaler has brought the stated one into its range.
    pub fn settled(self) -> i64 {
        self.stated.max(self.min).min(self.max)
    }

    pub fn of(workload: &Object, hpa: Option<Hpa>) -> Option<Self> {
        let stated = workload.replicas()?;
        // A count of zero suspends the autoscaler.
        if stated <= 0 {
            return Some(Self::fixed(stated));
        }
        let Some(hpa) = hpa else { return Some(Self::fixed(stated)) };
        let (min, max) = hpa.range()?;
        Some(Self { stated: if workload.spec().get("replicas").is_set() { stated } else { min }, min, max })
    }
}
