//! ResourceQuotas: what they count, and what each pod and each other object costs.

use super::selector::holds;
use super::{CPU, Dimension, GroupKind, Lifetime, MEMORY, Object, Pod, QosClass, Quantity, Side, Value, Workload};
use crate::schema::BuiltInKind;
use crate::yaml::Node;

/// What one key of `spec.hard` counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Counted<'a> {
    Pods,
    Compute(Side, &'a str),
    /// PersistentVolumeClaims, of one class if that is given.
    Claims(Option<&'a str>),
    /// The storage that those request.
    Storage(Option<&'a str>),
    Objects(&'static str),
    LoadBalancers,
    NodePorts,
}

impl<'a> Counted<'a> {
    /// `Absent` for a key that the server accepts and never counts anything for.
    pub fn read(key: &'a str) -> Value<Self> {
        let is_compute = |name: &str| [CPU, MEMORY, "ephemeral-storage"].contains(&name);
        let objects = |resource: &str, group: &str| {
            let kind = BuiltInKind::with_resource(resource).find(|it| it.group() == group && it.namespaced);
            match kind {
                Some(kind) => Value::Known(Self::Objects(kind.name())),
                None if group.is_empty() || crate::schema::is_built_in_group(group) => Value::Absent,
                None => Value::Unknown,
            }
        };
        let (class, key) = key.split_once(".storageclass.storage.k8s.io/").map_or((None, key), |it| (Some(it.0), it.1));
        Value::Known(match key {
            "requests.storage" => Self::Storage(class),
            "persistentvolumeclaims" | "count/persistentvolumeclaims" => Self::Claims(class),
            _ if class.is_some() => return Value::Absent,
            "pods" | "count/pods" => Self::Pods,
            "services.loadbalancers" => Self::LoadBalancers,
            "services.nodeports" => Self::NodePorts,
            "services" | "configmaps" | "secrets" | "replicationcontrollers" | "resourcequotas" => {
                return objects(key, "");
            }
            _ if let Some(name) = key.strip_prefix("count/") => {
                let (resource, group) = name.split_once('.').unwrap_or((name, ""));
                return objects(resource, group);
            }
            _ if let Some(name) = key.strip_prefix("requests.") => Self::Compute(Side::Request, name),
            _ if let Some(name) = key.strip_prefix("limits.").filter(|it| is_compute(it)) => {
                Self::Compute(Side::Limit, name)
            }
            _ if is_compute(key) || key.starts_with("hugepages-") => Self::Compute(Side::Request, key),
            _ if key.contains(".resource.k8s.io/") => return Value::Unknown,
            _ => return Value::Absent,
        })
    }

    /// The kind of the objects that are charged for themselves, and not for their pods.
    pub fn kind(self) -> Option<GroupKind<'static>> {
        Some(GroupKind::built_in(match self {
            Self::Pods | Self::Compute(..) => return None,
            Self::Claims(_) | Self::Storage(_) => "PersistentVolumeClaim",
            Self::LoadBalancers | Self::NodePorts => "Service",
            Self::Objects(kind) => kind,
        }))
    }

    pub fn is_bytes(self) -> bool {
        match self {
            Self::Compute(_, name) => Dimension::of(name) == Dimension::Bytes,
            other => matches!(other, Self::Storage(_)),
        }
    }
}

/// One entry of `spec.hard`.
#[derive(Clone, Copy)]
pub struct Allowance<'a> {
    pub node: Node<'a>,
    pub hard: Quantity,
    pub counted: Counted<'a>,
}

impl<'a> Allowance<'a> {
    fn read(name: &'a str, node: Node<'a>) -> Option<Self> {
        let hard = Quantity::of(node).filter(|hard| !hard.is_negative())?.stored();
        Some(Self { node, hard, counted: Counted::read(name).known()? })
    }

    /// What one pod of `object` is charged, with the claims that are made for it.
    pub fn cost(&self, object: &Object, pod: &Pod) -> Option<Quantity> {
        match self.counted {
            Counted::Pods => Some(Quantity::whole(1)),
            Counted::Compute(side, name) => pod.effective(side, name).or(Quantity::ZERO),
            Counted::Claims(_) | Counted::Storage(_) => {
                let ephemeral = pod.spec.get("volumes").items().map(|it| it.at("ephemeral.volumeClaimTemplate"));
                let claims =
                    object.spec().get("volumeClaimTemplates").items().chain(ephemeral).filter(|it| it.is_map());
                Some(claims.fold(Quantity::ZERO, |sum, claim| sum + self.cost_of_claim(claim.get("spec"))))
            }
            _ => Some(Quantity::ZERO),
        }
    }

    fn cost_of_claim(&self, spec: Node) -> Quantity {
        let is_of = |class: Option<&str>| class.is_none_or(|name| spec.get("storageClassName").text() == name);
        match self.counted {
            Counted::Claims(class) if is_of(class) => Quantity::whole(1),
            Counted::Storage(class) if is_of(class) => {
                Quantity::of(spec.at("resources.requests.storage")).unwrap_or(Quantity::ZERO)
            }
            _ => Quantity::ZERO,
        }
    }

    /// What an object of [`Counted::kind`] is charged.
    pub fn cost_of(&self, object: &Object) -> Quantity {
        let spec = object.spec();
        let ports = || spec.get("ports").items();
        Quantity::whole(match (self.counted, spec.get("type").text()) {
            (Counted::Claims(_) | Counted::Storage(_), _) => return self.cost_of_claim(spec),
            (Counted::Objects(_), _) | (Counted::LoadBalancers, "LoadBalancer") => 1,
            (Counted::NodePorts, "LoadBalancer") if spec.get("allocateLoadBalancerNodePorts").bool() == Some(false) => {
                ports().filter(|it| it.get("nodePort").int() > Some(0)).count() as i128
            }
            (Counted::NodePorts, "LoadBalancer" | "NodePort") => ports().count() as i128,
            _ => 0,
        })
    }

    /// The value that every container must have for the quota to admit its pod.
    pub fn demand(&self) -> Option<(Side, &'a str)> {
        match self.counted {
            Counted::Compute(side, name @ (CPU | MEMORY)) => Some((side, name)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Quota<'a>(pub &'a Object);

impl<'a> Quota<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        (object.built_in_kind() == "ResourceQuota").then_some(Self(object))
    }

    pub fn allowances(self) -> impl Iterator<Item = Allowance<'a>> {
        let all = self.0.spec().get("hard").entries().filter_map(|(name, node)| Allowance::read(name, node));
        // A scope is about pods, and nothing else is within it.
        all.filter(move |it| !self.is_scoped() || it.counted.kind().is_none())
    }

    pub fn is_scoped(self) -> bool {
        !self.0.spec().get("scopes").is_absent() || !self.0.spec().get("scopeSelector").is_absent()
    }

    /// Whether a pod of this PriorityClass is certainly within all of the quota's scopes.
    pub fn counts(self, pod: &Pod, class: Value<&str>) -> bool {
        let (scopes, selector) = (self.0.spec().get("scopes"), self.0.spec().get("scopeSelector"));
        let deadline = pod.spec.get("activeDeadlineSeconds");
        let is_within = |scope: &str, expression: Option<Node>| match scope {
            "Terminating" => deadline.is_set(),
            "NotTerminating" => deadline.is_absent(),
            "BestEffort" | "NotBestEffort" => {
                pod.qos().is_some_and(|qos| (qos.class == QosClass::BestEffort) == (scope == "BestEffort"))
            }
            "PriorityClass" if !class.is_unknown() => {
                expression.map_or(!class.is_absent(), |it| holds(it, class.known()))
            }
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

/// What is taken of one allowance. Whatever has an unknown cost is left out, so it is a lower bound.
#[derive(Clone, Copy)]
pub struct Usage {
    pub stated: Quantity,
    pub at_most: Quantity,
}

impl Usage {
    /// `objects` are those of [`Counted::kind`]. What runs only now and then is left out.
    pub fn of(allowance: &Allowance, workloads: &[Workload], objects: &[&Object]) -> Self {
        let added = match allowance.counted {
            // Every namespace has the ConfigMap kube-root-ca.crt, and every Deployment at least one ReplicaSet.
            Counted::Objects("ConfigMap") => 1,
            Counted::Objects("ReplicaSet") => workloads.iter().filter(|it| it.object.kind() == "Deployment").count(),
            _ => 0,
        };
        let fixed = objects.iter().fold(Quantity::whole(added as i128), |sum, it| sum + allowance.cost_of(it));
        let counted = workloads.iter().filter(|it| it.lifetime() != Lifetime::Occasional);
        counted.fold(Self { stated: fixed, at_most: fixed }, |sum, Workload { object, pod, replicas }| {
            let cost = allowance.cost(object, pod).unwrap_or(Quantity::ZERO);
            Self { stated: sum.stated + cost * replicas.settled(), at_most: sum.at_most + cost * replicas.max }
        })
    }
}
