//! What `podsight pull --usage` read from Prometheus, for each environment.

use std::collections::BTreeMap;
use std::path::PathBuf;

use elsa::sync::FrozenMap;
use serde::{Deserialize, Serialize};

use super::Scope;
use crate::kube::rightsizing::{Measured, Resize};
use crate::kube::{CPU, Container, Goal, MEMORY, Object};

/// One file of the cache, by [`key`]. Its folder holds the version of the format.
pub type UsageFile = BTreeMap<String, History>;

#[derive(Serialize, Deserialize)]
pub struct History {
    /// Such as `2026-03-14 09:30 UTC`.
    pub date: String,
    /// The Prometheus that was asked, without any login.
    pub source: String,
    pub measured: Measured,
}

/// By their files. Each is read when it is first asked for, and a pull replaces them all.
pub type PulledUsage = FrozenMap<PathBuf, Box<UsageFile>>;

/// Projects may share a cache and the names of their environments, so the image is a part of it. The tag is not.
pub fn key(workload: &Object, container: &Container) -> String {
    let image = crate::kube::image::short_name(container.node.get("image").text());
    format!("{}/{}/{} {image}", workload.effective_namespace(), workload.label(), container.name)
}

impl<'a> Scope<'a> {
    /// What a container of this workload has used in this unit's environment.
    pub fn history(&self, container: &Container) -> Option<&'a History> {
        let environment = self.workspace.environment_of(&self.unit.id).unwrap_or_default();
        let (path, known) = (self.settings.cache.as_ref()?.usage(&environment), &self.workspace.pulled_usage);
        let file = known.get(&path).unwrap_or_else(|| {
            let file = self.workspace.read(&path).and_then(|bytes| serde_json::from_slice(&bytes).ok());
            known.insert(path, Box::new(file.unwrap_or_default()))
        });
        file.get(&key(self.object, container))
    }

    /// The resources whose requests an autoscaler of this workload measures against.
    pub fn scaled_by(&self) -> Vec<&'static str> {
        let metrics: Vec<_> = self.hpas().into_iter().flat_map(|it| it.metrics()).collect();
        let triggers: Vec<_> =
            self.autoscalers().iter().flat_map(|it| it.object.spec().get("triggers").items()).collect();
        let is_measured = |resource: &&str| {
            metrics.iter().any(|it| it.name == *resource && matches!(it.goal, Some(Goal::Utilization(_))))
                || triggers.iter().any(|it| it.get("type").text() == *resource)
        };
        [CPU, MEMORY].into_iter().filter(is_measured).collect()
    }

    /// The figures that its history suggests for a container of this workload.
    pub fn resizes(&self, container: &Container) -> Vec<Resize> {
        self.history(container).map(|it| it.measured.advice(container, &self.scaled_by())).unwrap_or_default()
    }
}
