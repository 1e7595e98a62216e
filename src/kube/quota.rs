//! ResourceQuotas: which pods they count, and what each pod costs.

use super::selector::holds;
use super::{CPU, MEMORY, Object, Pod, QosClass, Quantity, Replicas, Side};
use crate::yaml::Node;

/// One entry of `spec.hard` that pods are charged to.
#[derive(Clone, Copy)]
pub struct Allowance<'a> {
    pub node: Node<'a>,
    pub hard: Quantity,
    /// `None` for the number of pods.
    pub resource: Option<(Side, &'a str)>,
}

impl<'a> Allowance<'a> {
    fn read(name: &'a str, node: Node<'a>) -> Option<Self> {
        let resource = match (name, name.split_once('.')) {
            ("pods" | "count/pods", _) => None,
            (_, Some(("requests", resource))) if resource != "storage" => Some((Side::Request, resource)),
            (_, Some(("limits", resource))) => Some((Side::Limit, resource)),
            (CPU | MEMORY | "ephemeral-storage", _) => Some((Side::Request, name)),
            _ if name.starts_with("hugepages-") => Some((Side::Request, name)),
            _ => return None,
        };
        Some(Self { node, hard: Quantity::of(node).filter(|hard| !hard.is_negative())?.stored(), resource })
    }

    /// What one pod is charged.
    pub fn cost(&self, pod: &Pod) -> Option<Quantity> {
        self.resource.map_or(Some(Quantity::whole(1)), |(side, name)| pod.effective(side, name).or(Quantity::ZERO))
    }

    /// The value that every container must have for the quota to admit its pod.
    pub fn demand(&self) -> Option<(Side, &'a str)> {
        self.resource.filter(|(_, name)| [CPU, MEMORY].contains(name))
    }
}

#[derive(Clone, Copy)]
pub struct Quota<'a>(pub &'a Object);

impl<'a> Quota<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        (object.built_in_kind() == "ResourceQuota").then_some(Self(object))
    }

    pub fn allowances(self) -> impl Iterator<Item = Allowance<'a>> {
        self.0.spec().get("hard").entries().filter_map(|(name, node)| Allowance::read(name, node))
    }

    /// Whether the pod is certainly within all of the quota's scopes.
    pub fn counts(self, pod: &Pod) -> bool {
        let (scopes, selector) = (self.0.spec().get("scopes"), self.0.spec().get("scopeSelector"));
        if scopes.is_absent() && selector.is_absent() {
            return true;
        }
        let (deadline, class) = (pod.spec.get("activeDeadlineSeconds"), pod.spec.get("priorityClassName"));
        let is_within = |scope: &str, expression: Option<Node>| match scope {
            "Terminating" => deadline.is_set(),
            "NotTerminating" => deadline.is_absent(),
            "BestEffort" | "NotBestEffort" => {
                pod.qos().is_some_and(|qos| (qos.class == QosClass::BestEffort) == (scope == "BestEffort"))
            }
            "PriorityClass" if !class.is_unknown() => expression.map_or(class.is_set(), |it| holds(it, class.str())),
            "CrossNamespacePodAffinity" => pod.spec.get("affinity").descendants().any(|node| match node.name() {
                "namespaces" => !node.is_empty(),
                name => name == "namespaceSelector" && node.is_set(),
            }),
            _ => false,
        };
        scopes.is_certain()
            && selector.is_certain()
            && scopes.items().all(|scope| is_within(scope.text(), None))
            && selector.get("matchExpressions").items().all(|it| is_within(it.get("scopeName").text(), Some(it)))
    }
}

/// A workload that a quota counts.
pub struct Tenant<'a> {
    pub object: &'a Object,
    pub pod: Pod<'a>,
    pub replicas: Replicas,
}

/// What the workloads take of one allowance. Those whose cost is unknown are left out, so it is a lower bound.
#[derive(Clone, Copy)]
pub struct Usage {
    pub stated: Quantity,
    pub at_most: Quantity,
}

impl Usage {
    pub fn of(allowance: &Allowance, tenants: &[Tenant]) -> Self {
        let zero = Self { stated: Quantity::ZERO, at_most: Quantity::ZERO };
        tenants.iter().fold(zero, |sum, Tenant { pod, replicas, .. }| {
            let cost = allowance.cost(pod).unwrap_or(Quantity::ZERO);
            Self { stated: sum.stated + cost * replicas.stated, at_most: sum.at_most + cost * replicas.max }
        })
    }
}
