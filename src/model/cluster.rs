//! An object's surroundings as figures: its replicas, its quota's tenants, and the machines that it may run on.

use super::Scope;
use crate::kube::{Hpa, Machine, Quota, Replicas, Tenant, Vpa, custom_kinds};

impl<'a> Scope<'a> {
    pub fn hpas(&self) -> Vec<Hpa<'a>> {
        self.autoscalers().iter().filter_map(|it| Hpa::of(it.object)).collect()
    }

    pub fn vpas(&self) -> Vec<Vpa<'a>> {
        self.autoscalers().iter().filter_map(|it| Vpa::of(it.object)).collect()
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

    /// The pods that this budget covers, at their stated and least numbers, and whether an autoscaler decides that.
    pub fn covered_pods(&self) -> Option<(Replicas, Vec<Self>)> {
        let workloads = self.selected_by(&self.object.pod_selector()?).known()?;
        let mut sum = Replicas { stated: 0, min: 0, max: 0 };
        for workload in &workloads {
            let replicas = workload.replicas()?;
            sum = Replicas {
                stated: sum.stated + replicas.stated,
                min: sum.min + replicas.min,
                max: sum.max + replicas.max,
            };
        }
        Some((sum, workloads))
    }

    /// The workloads that keep running under this quota. Jobs come and go, so they are left out.
    pub fn tenants(&self, quota: Quota) -> Vec<Tenant<'a>> {
        let tenant = |it: &Self| {
            let pod = it.pod().filter(|pod| quota.counts(pod))?;
            Some(Tenant { object: it.object, pod, replicas: it.replicas()? })
        };
        self.governed().iter().filter(|it| !matches!(it.object.kind(), "Job" | "CronJob")).filter_map(tenant).collect()
    }

    /// Node objects and node pools. Empty when nothing is known of the cluster.
    pub fn machines(&self) -> Vec<Machine<'a>> {
        let nodes = self.nodes().into_iter().filter_map(Machine::of);
        self.settings.node_pools.iter().map(Machine::Pool).chain(nodes).collect()
    }
}
