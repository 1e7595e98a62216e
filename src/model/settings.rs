//! The settings in force for a file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::cache::Cache;
use super::{EnvironmentSettings, HelmVersion, ReleaseSettings, Selection};
use crate::kube::{Features, GateSettings, NodePool, Version, pod_security};

/// The settings in force for one file.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Settings {
    /// Only the rules that the user named; the others keep their own severity.
    pub rules: BTreeMap<String, Level>,
    pub kubernetes_version: Version,
    /// Whether a setting, a flag or a pulled cluster gave it. Otherwise it is the newest.
    pub is_version_given: bool,
    /// For the charts whose deployer does not tell.
    pub helm_version: Option<HelmVersion>,
    pub feature_gates: GateSettings,
    /// Files and folders that are read only for their CustomResourceDefinitions.
    pub crds: Vec<PathBuf>,
    pub charts: Vec<ReleaseSettings>,
    /// What the flags say of every chart.
    pub release: ReleaseSettings,
    pub environments: Vec<EnvironmentSettings>,
    /// What `--env` and `--all` say.
    pub selection: Selection,
    /// Files and folders that are read only for admission policies, their bindings and their parameters.
    pub policies: Vec<PathBuf>,
    /// The level that is enforced in namespaces that are not in view.
    pub pod_security: Option<pod_security::Level>,
    pub load_restrictor: LoadRestrictor,
    pub scopes: Vec<DeclaredScope>,
    pub node_pools: Vec<NodePool>,
    pub clusters: Vec<ClusterSettings>,
    /// Folders of JSON Schemas, laid out like the public catalogue.
    pub schemas: Vec<PathBuf>,
    pub cache: Option<Cache>,
    /// The addresses by which Flux and Argo CD know this repository, besides those of its git remotes.
    pub repository_urls: Vec<String>,
    pub argo_cd_clusters: Vec<ArgoCdCluster>,
}

/// An entry of `[[argo-cd-clusters]]`: a cluster that Argo CD knows, though its Secret is not in the repository.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ArgoCdCluster {
    pub name: String,
    pub server: String,
    #[serde(default)]
    pub project: String,
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    #[serde(default)]
    pub annotations: BTreeMap<String, String>,
}

/// Which files Kustomize is allowed to read, as its flag `--load-restrictor` says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LoadRestrictor {
    /// Those in or below the folder of the kustomization that names them.
    #[default]
    #[serde(alias = "LoadRestrictionsRootOnly")]
    RootOnly,
    #[serde(alias = "LoadRestrictionsNone")]
    None,
}

/// Files and folders that are deployed together, and with nothing else.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeclaredScope {
    pub paths: Vec<PathBuf>,
}

/// An entry of `[[clusters]]`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClusterSettings {
    /// The name of a context in the user's kubeconfig.
    pub context: String,
    /// The files and folders that are deployed to it. With none, all are.
    #[serde(default)]
    pub paths: Vec<PathBuf>,
}

impl ClusterSettings {
    pub fn covers(&self, path: &Path) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|it| path.starts_with(it))
    }
}

impl Settings {
    pub fn features(&self) -> Features {
        Features { version: self.kubernetes_version, gates: self.feature_gates }
    }

    /// The files and folders that are read for what they define, and not checked.
    pub fn definition_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.crds.iter().chain(&self.policies)
    }

    pub fn scope_of(&self, file: &Path) -> Option<&DeclaredScope> {
        self.scopes.iter().find(|scope| scope.paths.iter().any(|path| file.starts_with(path)))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Off,
    Info,
    Warning,
    Error,
}
