//! An object's surroundings as figures: its replicas, what its quota counts, and the machines that it may run on.

use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scope;
use super::reads::Asked;
use crate::kube::placement::{self, Shortage};
use crate::kube::{
    Allowance, Covered, GroupKind, Hpa, Machine, Object, ObjectId, Pod, Quota, Replicas, Usage, Value, Vpa, Workload,
    custom_kinds,
};
use crate::model::hash;
use crate::model::index::Distance;
use crate::model::key::{EVERY_NAMESPACE, ObjectKey, Query};
use crate::yaml::Node;

/// What was found for each set of workloads, by a hash of all that it rests on. Each of them would seek it again.
pub type Placements = DashMap<u64, Arc<OnceLock<FxHashMap<ObjectId, Shortage>>>>;

/// Every edit leaves an entry that is never asked for again, so they are dropped when there are this many.
const MOST_PLACEMENTS: usize = 4096;

impl<'a> Scope<'a> {
    pub fn hpas(&self) -> Vec<Hpa<'a>> {
        self.autoscalers().iter().filter_map(|it| Hpa::of(it.object)).collect()
    }

    /// An autoscaler of a custom kind, such as KEDA's ScaledObject.
    pub fn custom_autoscaler(&self) -> Option<&'a Object> {
        self.autoscalers().iter().map(|it| it.object).find(|it| custom_kinds::meaning(it).is_some())
    }

    /// The repository's own, and then the cluster's, which have recommendations.
    pub fn vpas(&self) -> Vec<Vpa<'a>> {
        let own = self.autoscalers().into_iter().map(|it| it.object);
        own.chain(self.pulled(Query::scaling(self.key()))).filter_map(Vpa::of).collect()
    }

    /// `None` where the manifests do not decide it, as for a DaemonSet or a workload with two autoscalers.
    pub fn replicas(&self) -> Option<Replicas> {
        let autoscalers = self.autoscalers();
        let mut hpas = autoscalers.iter().filter_map(|it| Hpa::of(it.object));
        match (hpas.next(), hpas.next()) {
            (None, _)
                if let Some(custom) = autoscalers.iter().find(|it| custom_kinds::meaning(it.object).is_some()) =>
            {
                let (min, max) = custom_kinds::scaling_range(custom.object)?;
                Some(Replicas { stated: self.object.replicas()?.clamp(min, max), min, max })
            }
            (hpa, None) => Replicas::of(self.object, hpa),
            _ => None,
        }
    }

    /// [`Self::replicas`], or for a DaemonSet the number of known nodes that it runs on.
    pub fn pod_count(&self) -> Option<Replicas> {
        if self.object.built_in_kind() != "DaemonSet" {
            return self.replicas();
        }
        let (machines, pod) = (Some(self.machines()).filter(|it| !it.is_empty())?, self.pod()?);
        let count = |it: &Machine<'a>| match it.suits(&pod) {
            Ok(()) if it.is_sure_about(&pod) => it.count(),
            Ok(()) => None,
            Err(_) => Some(0),
        };
        machines.iter().map(count).sum::<Option<i64>>().map(Replicas::fixed)
    }

    /// `None` for what is not known to make pods as its template says. A number that is not known is taken as zero.
    pub fn workload(&self) -> Option<Workload<'a>> {
        let pod = self.pod().filter(|pod| !pod.is_foreign())?;
        Some(Workload { object: self.object, pod, replicas: self.pod_count().unwrap_or(Replicas::fixed(0)) })
    }

    /// The pods that this budget covers, and their workloads.
    pub fn covered_pods(&self) -> Option<(Covered<'a>, Vec<Self>)> {
        let workloads = self.selected_by(&self.object.pod_selector()?).known()?;
        Some((Covered::new(workloads.iter().map(|it| (it.object, it.pod_count()))), workloads))
    }

    /// The quotas that count this pod.
    pub fn quotas(&self, pod: &Pod<'a>) -> Vec<Quota<'a>> {
        let quotas = self.policies("ResourceQuota").into_iter().filter_map(|it| Quota::of(it.object));
        quotas.filter(|quota| self.is_counted(pod, *quota)).collect()
    }

    fn is_counted(&self, pod: &Pod<'a>, quota: Quota) -> bool {
        !quota.is_scoped() || quota.counts(pod, self.priority_class(pod))
    }

    /// The most pods of this workload that its quotas let be made, if it has them to itself.
    pub fn admitted_pods(&self, pod: &Pod<'a>) -> Option<i64> {
        let room = |it: Allowance| it.hard.milli().checked_div(it.cost(self.object, pod)?.milli());
        self.quotas(pod).into_iter().flat_map(Quota::allowances).filter_map(room).min()?.try_into().ok()
    }

    /// The workloads that this quota counts.
    pub fn tenants(&self, quota: Quota) -> Vec<Workload<'a>> {
        let tenant = |it: &Self| it.workload().filter(|own| own.replicas.max > 0 && it.is_counted(&own.pod, quota));
        self.governed().iter().filter_map(tenant).collect()
    }

    /// What is taken of one allowance of this quota.
    pub fn usage(&self, allowance: &Allowance, tenants: &[Workload]) -> Usage {
        let mut names = FxHashSet::default();
        let objects = allowance.counted.kind().into_iter().flat_map(|kind| self.neighbours(kind));
        let is_lasting =
            |it: &&Object| !it.is_template() && !it.is_hook() && !self.workspace.is_patch(it.tree().file());
        let objects: Vec<&Object> = objects.filter(is_lasting).filter(|it| names.insert(it.name())).collect();
        Usage::of(allowance, tenants, &objects)
    }

    /// A RuntimeClass or a PriorityClass.
    pub(super) fn class(&self, kind: &str, name: &str) -> Option<&'a Object> {
        let kind = GroupKind::built_in(kind);
        let pulled = || self.pulled(Query::named(ObjectKey { kind, namespace: "", name })).pop();
        self.resolve(kind, None, name).known().map(|it| it.object).or_else(pulled)
    }

    /// The PriorityClass that a pod names, or else the default one.
    pub fn priority_class(&self, pod: &Pod<'a>) -> Value<&'a str> {
        let kind = GroupKind::built_in("PriorityClass");
        let named = Value::read(pod.spec.get("priorityClassName"), Node::str).filter(|name| !name.is_empty());
        if !named.is_absent() {
            return named;
        }
        let all =
            self.candidates(kind, None).into_iter().map(|it| it.object).chain(self.pulled(Query::of_kind(kind, "")));
        let mut defaults = all.filter(|it| it.root().get("globalDefault").bool() == Some(true));
        defaults.next().map_or(Value::Absent, |it| Value::Known(it.name()))
    }

    /// `None` where its PriorityClass is not in view.
    pub fn priority(&self, pod: &Pod<'a>) -> Option<i64> {
        match self.priority_class(pod).or("")? {
            "" => Some(0),
            "system-cluster-critical" => Some(2_000_000_000),
            "system-node-critical" => Some(2_000_001_000),
            name => self.class("PriorityClass", name)?.root().get("value").int(),
        }
    }

    /// Node objects and node pools, or failing those the nodes that were pulled. Empty when nothing is known.
    pub fn machines(&self) -> Vec<Machine<'a>> {
        let nodes = self.nodes().into_iter().filter_map(Machine::of);
        let own: Vec<Machine> = self.settings.node_pools.iter().map(Machine::Pool).chain(nodes).collect();
        match own.is_empty() {
            true => self
                .pulled(Query::of_kind(GroupKind::built_in("Node"), ""))
                .into_iter()
                .filter_map(Machine::of)
                .collect(),
            false => own,
        }
    }

    /// [`Self::machines`], unless Karpenter runs there, which makes nodes of whatever size is needed.
    pub fn fixed_machines(&self) -> Vec<Machine<'a>> {
        let machines = self.machines();
        let is_elastic = |it: &Machine| matches!(it, Machine::Node(_)) && it.label("karpenter.sh/nodepool").is_some();
        if machines.iter().any(is_elastic) { Vec::new() } else { machines }
    }

    /// Why this workload's pods cannot all be placed, beside those that are deployed with it.
    pub fn shortage(&self) -> Option<Shortage> {
        let machines = Some(self.fixed_machines()).filter(|it| !it.is_empty())?;
        let stamps = [Query::workloads(EVERY_NAMESPACE), Query::sizing()]
            .map(|query| [Asked::Own, Asked::Cluster, Asked::Pulled].map(|asked| self.read_from(asked, query).stamp));
        let names: Vec<&str> = machines.iter().map(|it| it.name()).collect();
        // The units of a cluster share one answer. Plain files have one for each folder.
        let place = self.unit.cluster.is_none().then(|| (stamps.map(|it| it[0]), self.locality.folder));
        let sizes = format!("{:?}{:?}", self.settings.node_pools, self.settings.features());
        let policies = self.read_from(Asked::Policies, Query::policies()).stamp;
        let key = hash((stamps.map(|it| [it[1], it[2]]), place, names, sizes, policies, self.circumstances().0));
        let placements = &self.workspace.placements;
        if placements.len() >= MOST_PLACEMENTS {
            placements.clear();
        }
        let entry = placements.entry(key).or_default().clone();
        let seek = || {
            let workloads = self.deployed_together().into_iter().filter_map(|it| it.workload());
            let workloads: Vec<Workload> = workloads.filter(|it| it.pod.is_scheduled()).collect();
            placement::shortages(&machines, &workloads).into_iter().map(|it| (it.object, it)).collect()
        };
        entry.get_or_init(seek).get(&self.object.id()).cloned()
    }

    /// The workloads of this cluster, rendered unit or folder, each key once. Their lookups are not noted.
    fn deployed_together(&self) -> Vec<Self> {
        let of_unit = |scope: Self| -> Vec<Self> {
            scope.within(scope.read(Query::workloads(EVERY_NAMESPACE)), Distance::SameFolder).collect()
        };
        let mut all = match &self.unit.cluster {
            None => of_unit(self.unrecorded()),
            Some(cluster) => {
                let units = self.workspace.units_in(cluster).into_iter();
                units.flat_map(|unit| of_unit(Self::new(self.workspace, unit, self.object))).collect()
            }
        };
        all.sort_by_cached_key(|it| (it.namespace(), it.object.name(), it.object.kind(), it.position(it.object)));
        all.dedup_by_key(|it| it.key());
        all
    }
}
