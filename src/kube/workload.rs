//! A pod template together with how many pods are made from it, and for how long.

use super::{Object, Pod, Replicas};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// Its pods keep running.
    Lasting,
    /// A DaemonSet, with a pod on each node that suits it.
    OnEachNode,
    /// A Job, whose pods start when it is applied, and end.
    Once,
    /// A CronJob, a hook or a test, whose pods are there only now and then.
    Occasional,
}

impl Lifetime {
    pub fn of(object: &Object) -> Self {
        match object.built_in_kind() {
            "DaemonSet" => Self::OnEachNode,
            "CronJob" => Self::Occasional,
            "Job" | "Pod" if object.is_hook() => Self::Occasional,
            "Job" => Self::Once,
            _ => Self::Lasting,
        }
    }

    pub fn is_permanent(self) -> bool {
        matches!(self, Self::Lasting | Self::OnEachNode)
    }
}

pub struct Workload<'a> {
    pub object: &'a Object,
    pub pod: Pod<'a>,
    /// For a DaemonSet, the known nodes that it runs on.
    pub replicas: Replicas,
}

impl Workload<'_> {
    pub fn lifetime(&self) -> Lifetime {
        Lifetime::of(self.object)
    }
}
