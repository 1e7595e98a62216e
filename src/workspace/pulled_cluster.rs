//! What `podsight pull --cluster` read from a real cluster. It stands behind the repository's own objects.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use elsa::sync::FrozenMap;
use serde::{Deserialize, Serialize};

use super::reads::Asked;
use super::{Scope, Workspace};
use crate::kube::{GroupKind, Object, Quantity};
use crate::model::cache::{Cache, catalogue_path};
use crate::model::index::{Answer, Distance, Index, Locality, Stamp};
use crate::model::key::Query;
use crate::vfs::{self, FileSystem};
use crate::yaml::{MAX_FILE_BYTES, Stream};

pub const OBJECTS_FILE: &str = "objects.yaml";
pub const SUMMARY_FILE: &str = "cluster.json";

/// Each CustomResourceDefinition has a file of its own, since few are needed and they are large.
pub fn definition_file(group: &str, kind: &str) -> String {
    format!("crds/{}", catalogue_path(group, kind, "crd"))
}

/// The contents of [`SUMMARY_FILE`]. The cache's folder holds the version of the format.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub context: String,
    /// Such as `1.34`.
    pub version: Option<String>,
    /// Such as `2026-03-14 09:30 UTC`.
    pub date: String,
}

impl Summary {
    pub fn read(fs: &dyn FileSystem, cache: &Cache, context: &str) -> Option<Self> {
        let path = Some(cache.cluster(context).join(SUMMARY_FILE)).filter(|it| fs.entry(it).is_file())?;
        serde_json::from_slice(&fs.read(&path, MAX_FILE_BYTES).ok()?.bytes).ok()
    }
}

pub struct PulledCluster {
    pub summary: Summary,
    folder: PathBuf,
    index: Index,
    /// Stands for every answer, since all of them change together.
    stamp: Stamp,
    definitions: FrozenMap<String, Box<Option<Object>>>,
}

/// By context. Each is read when it is first asked for, and a pull replaces them all.
pub type PulledClusters = FrozenMap<PathBuf, Box<Option<PulledCluster>>>;

/// What the containers of one name used at the time of the pull.
#[derive(Clone, Copy)]
pub struct Sample {
    pub pods: i64,
    pub mean: Quantity,
    pub most: Quantity,
}

impl PulledCluster {
    pub(super) fn ask(&self, query: Query) -> Answer<'_> {
        self.index.ask(query).stamped(self.stamp)
    }
}

impl Workspace {
    fn pulled_cluster(&self, cache: &Cache, context: &str) -> Option<&PulledCluster> {
        let folder = cache.cluster(context);
        if let Some(known) = self.pulled_clusters.get(&folder) {
            return known.as_ref();
        }
        let cluster = Summary::read(&**self.file_system(), cache, context).map(|summary| {
            let mut index = Index::default();
            for (position, object) in self.objects_at(&folder.join(OBJECTS_FILE)).into_iter().enumerate() {
                index.insert(Locality::in_unit(position), &Arc::new(object));
            }
            PulledCluster {
                summary,
                folder: folder.clone(),
                index,
                stamp: Stamp::fresh(),
                definitions: FrozenMap::new(),
            }
        });
        self.pulled_clusters.insert(folder, Box::new(cluster)).as_ref()
    }

    fn objects_at(&self, path: &Path) -> Vec<Object> {
        let bytes = self.read(path).unwrap_or_default();
        let stream = Stream::parse_serially(path.into(), &vfs::text(&bytes).unwrap_or_default());
        stream.documents().iter().flat_map(|document| Object::all_in(&document.tree)).collect()
    }
}

impl<'a> Scope<'a> {
    /// The cluster that the settings tie this unit to, if that has been pulled. No result may rest on this alone.
    pub(super) fn tied_cluster(&self) -> Option<&'a PulledCluster> {
        let root = self.unit.cluster.as_ref().map_or(&self.unit.id.file, |it| &it.folder);
        let tie = self.settings.clusters.iter().find(|it| it.covers(root) || it.covers(&self.unit.id.file))?;
        if self.is_alone {
            return None;
        }
        self.workspace.pulled_cluster(self.settings.cache.as_ref()?, &tie.context)
    }

    pub fn pulled_cluster(&self) -> Option<&'a PulledCluster> {
        self.pulled(Query::all_definitions());
        self.tied_cluster()
    }

    pub(super) fn pulled(&self, query: Query) -> Vec<&'a Object> {
        if self.settings.clusters.is_empty() {
            return Vec::new();
        }
        self.read_from(Asked::Pulled, query).within(self.locality, Distance::Anywhere).map(|(_, it)| it).collect()
    }

    pub(super) fn pulled_definition(&self, group: &str, kind: &str) -> Option<&'a Object> {
        let (cluster, file) = (self.pulled_cluster()?, definition_file(group, kind));
        let read = || Box::new(self.workspace.objects_at(&cluster.folder.join(&file)).pop());
        cluster.definitions.get(&file).unwrap_or_else(|| cluster.definitions.insert(file.clone(), read())).as_ref()
    }

    /// What a container used of a resource in this workload's pods.
    pub fn sample(&self, container: &str, resource: &str) -> Option<Sample> {
        let all = self.pulled(Query::of_kind(GroupKind::new("metrics.k8s.io", "PodMetrics"), self.namespace()));
        let selector = crate::kube::Selector::full(self.object.spec().get("selector"));
        let is_own = |pod: &&Object| {
            let suffix = pod.name().strip_prefix(self.object.name()).filter(|it| it.is_empty() || it.starts_with('-'));
            // A Deployment's pod has two parts added to its name, a CronJob's too, and any other's at most one.
            let parts = match self.object.kind() {
                "Pod" => 0,
                "Deployment" | "CronJob" | "Rollout" => 2,
                _ => 1,
            };
            suffix.is_some_and(|it| it.matches('-').count() == parts)
                && selector.is_none_or(|it| it.matches(pod.root().at("metadata.labels")))
        };
        let containers = all.into_iter().filter(is_own).flat_map(|pod| pod.root().get("containers").items());
        let used = containers.filter(|it| it.get("name").text() == container).map(|it| it.get("usage").get(resource));
        let used: Vec<i128> = used.filter_map(Quantity::of).map(Quantity::milli).collect();
        let (most, pods) = (*used.iter().max()?, used.len());
        let [mean, most] = [used.iter().sum::<i128>() / pods as i128, most].map(Quantity::from_milli);
        Some(Sample { pods: pods as i64, mean, most })
    }
}
