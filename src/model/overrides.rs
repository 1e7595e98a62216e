//! What one source of settings (flags, `podsight.toml`, the editor) sets: its keys, how they are read, and how sources combine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::cache::Cache;
use super::settings::{ArgoCdCluster, ClusterSettings, DeclaredScope, Level, LoadRestrictor, Settings};
use super::{EnvironmentSettings, HelmVersion, ReleaseSettings, Selection};
use crate::kube::{Gate, GateSettings, NodePool, Version, pod_security};
use crate::vfs::Disk;

/// The keys that every source of settings understands.
pub const KEYS: &[&str] = &[
    "kubernetes-version",
    "helm-version",
    "feature-gates",
    "exclude",
    "rules",
    "crds",
    "charts",
    "environments",
    "policies",
    "pod-security",
    "scopes",
    "node-pools",
    "clusters",
    "kustomize-load-restrictor",
    "schemas",
    "cache",
    "repository-urls",
    "argo-cd-clusters",
    "overrides",
];

/// What one source sets. A key that it leaves out falls through to a weaker source.
#[derive(Default, Clone)]
pub struct Overrides {
    pub rules: BTreeMap<String, Level>,
    pub kubernetes_version: Option<Version>,
    pub helm_version: Option<HelmVersion>,
    pub feature_gates: GateSettings,
    pub exclude: Option<Exclude>,
    pub crds: Option<Vec<PathBuf>>,
    pub charts: Option<Vec<ReleaseSettings>>,
    pub release: Option<ReleaseSettings>,
    pub environments: Option<Vec<EnvironmentSettings>>,
    pub selection: Option<Selection>,
    pub policies: Option<Vec<PathBuf>>,
    pub pod_security: Option<pod_security::Level>,
    pub load_restrictor: Option<LoadRestrictor>,
    pub scopes: Option<Vec<DeclaredScope>>,
    /// Rule levels for some of the files. Later ones win.
    pub by_path: Vec<PathRules>,
    pub node_pools: Option<Vec<NodePool>>,
    pub clusters: Option<Vec<ClusterSettings>>,
    pub schemas: Option<Vec<PathBuf>>,
    pub cache: Option<PathBuf>,
    pub repository_urls: Option<Vec<String>>,
    pub argo_cd_clusters: Option<Vec<ArgoCdCluster>>,
}

/// Rule levels, and the files that they are for.
pub type PathRules = (Exclude, BTreeMap<String, Level>);

/// Patterns in the syntax of `.gitignore`.
#[derive(Clone)]
pub struct Exclude(Gitignore);

/// A setting that could not be used. The others from the same source still apply.
pub struct Mistake {
    /// The keys that lead to it, as the user spelt them.
    pub keys: Vec<String>,
    pub message: String,
}

/// The names that settings may use but that this layer does not own.
#[derive(Clone, Copy)]
pub struct Vocabulary<'a> {
    pub rule_ids: &'a [&'a str],
    /// Top-level keys that the caller reads itself.
    pub other_keys: &'a [&'a str],
}

impl Overrides {
    pub fn parse(table: &Map<String, Value>, vocabulary: Vocabulary) -> (Overrides, Vec<Mistake>) {
        let mut overrides = Overrides::default();
        let mut mistakes = Vec::new();
        for (key, value) in table {
            let outcome = match canonical_key(key) {
                known if KEYS.contains(&known) && is_unset(value) => Ok(()),
                "kubernetes-version" => parse_version(value).map(|it| overrides.kubernetes_version = Some(it)),
                "helm-version" => HelmVersion::from_setting(value).map(|it| overrides.helm_version = Some(it)),
                "feature-gates" => parse_gates(key, value, &mut mistakes).map(|it| overrides.feature_gates = it),
                "exclude" => Exclude::parse(value).map(|it| overrides.exclude = Some(it)),
                "charts" => typed(value).map(|it| overrides.charts = Some(it)),
                "environments" => typed(value).map(|it| overrides.environments = Some(it)),
                "crds" => typed(value).map(|it| overrides.crds = Some(it)),
                "kustomize-load-restrictor" => typed(value).map(|it| overrides.load_restrictor = Some(it)),
                "schemas" => typed(value).map(|it| overrides.schemas = Some(it)),
                "cache" => typed(value).map(|it| overrides.cache = Some(it)),
                "repository-urls" => typed(value).map(|it| overrides.repository_urls = Some(it)),
                "argo-cd-clusters" => typed(value).map(|it| overrides.argo_cd_clusters = Some(it)),
                "policies" => typed(value).map(|it| overrides.policies = Some(it)),
                "pod-security" => typed(value).map(|it| overrides.pod_security = Some(it)),
                "overrides" => parse_by_path(value, vocabulary.rule_ids).map(|it| overrides.by_path = it),
                "scopes" => typed(value).map(|it| overrides.scopes = Some(it)),
                "clusters" => typed(value).map(|it| overrides.clusters = Some(it)),
                "node-pools" => typed(value).map(|it| overrides.node_pools = Some(it)),
                "rules" => parse_rules(value, vocabulary.rule_ids, &mut mistakes).map(|it| overrides.rules = it),
                other if vocabulary.other_keys.contains(&other) => Ok(()),
                other if vocabulary.rule_ids.contains(&other) => Err("a rule's level belongs under `rules`".into()),
                other => {
                    let keys = KEYS.iter().chain(vocabulary.other_keys).copied();
                    Err(format!("unknown key{}", suggestion(other, keys)))
                }
            };
            if let Err(reason) = outcome {
                mistakes.push(Mistake { keys: vec![key.clone()], message: format!("`{key}`: {reason}") });
            }
        }
        (overrides, mistakes)
    }

    /// These overrides, with the gaps filled from `weaker`: key by key, rule by rule and gate by gate.
    pub fn over(&self, weaker: &Overrides) -> Overrides {
        Overrides {
            rules: weaker.rules.iter().chain(&self.rules).map(|(id, level)| (id.clone(), *level)).collect(),
            kubernetes_version: self.kubernetes_version.or(weaker.kubernetes_version),
            helm_version: self.helm_version.or(weaker.helm_version),
            feature_gates: self.feature_gates.over(weaker.feature_gates),
            exclude: self.exclude.as_ref().or(weaker.exclude.as_ref()).cloned(),
            charts: self.charts.as_ref().or(weaker.charts.as_ref()).cloned(),
            release: self.release.as_ref().or(weaker.release.as_ref()).cloned(),
            environments: self.environments.as_ref().or(weaker.environments.as_ref()).cloned(),
            selection: self.selection.as_ref().or(weaker.selection.as_ref()).cloned(),
            crds: self.crds.as_ref().or(weaker.crds.as_ref()).cloned(),
            policies: self.policies.as_ref().or(weaker.policies.as_ref()).cloned(),
            pod_security: self.pod_security.or(weaker.pod_security),
            load_restrictor: self.load_restrictor.or(weaker.load_restrictor),
            schemas: self.schemas.as_ref().or(weaker.schemas.as_ref()).cloned(),
            cache: self.cache.as_ref().or(weaker.cache.as_ref()).cloned(),
            repository_urls: self.repository_urls.as_ref().or(weaker.repository_urls.as_ref()).cloned(),
            argo_cd_clusters: self.argo_cd_clusters.as_ref().or(weaker.argo_cd_clusters.as_ref()).cloned(),
            by_path: [&weaker.by_path[..], &self.by_path[..]].concat(),
            scopes: self.scopes.as_ref().or(weaker.scopes.as_ref()).cloned(),
            clusters: self.clusters.as_ref().or(weaker.clusters.as_ref()).cloned(),
            node_pools: self.node_pools.as_ref().or(weaker.node_pools.as_ref()).cloned(),
        }
    }

    pub fn settings(&self) -> Settings {
        let environments = self.environments.clone().unwrap_or_default();
        let mut charts = self.charts.clone().unwrap_or_default();
        charts.extend(environments.iter().flat_map(EnvironmentSettings::releases));
        Settings {
            rules: self.rules.clone(),
            kubernetes_version: self.kubernetes_version.unwrap_or_default(),
            is_version_given: self.kubernetes_version.is_some(),
            helm_version: self.helm_version,
            feature_gates: self.feature_gates,
            charts,
            environments,
            selection: self.selection.clone().unwrap_or_default(),
            release: self.release.clone().unwrap_or_default(),
            crds: self.crds.clone().unwrap_or_default(),
            policies: self.policies.clone().unwrap_or_default(),
            pod_security: self.pod_security,
            load_restrictor: self.load_restrictor.unwrap_or_default(),
            schemas: self.schemas.clone().unwrap_or_default(),
            cache: Cache::choose(self.cache.as_deref()),
            repository_urls: self.repository_urls.clone().unwrap_or_default(),
            argo_cd_clusters: self.argo_cd_clusters.clone().unwrap_or_default(),
            scopes: self.scopes.clone().unwrap_or_default(),
            clusters: self.clusters.clone().unwrap_or_default(),
            node_pools: self.node_pools.clone().unwrap_or_default(),
        }
    }

    /// Reads the relative paths as starting from `base`.
    pub fn anchored(mut self, base: &Path) -> Overrides {
        for path in self.environments.iter_mut().flatten().flat_map(|it| &mut it.paths) {
            *path = Disk::absolute(base, path);
        }
        let in_environments = self.environments.iter_mut().flatten().flat_map(|it| &mut it.charts);
        for chart in self.charts.iter_mut().flatten().chain(in_environments) {
            chart.values.iter_mut().chain([&mut chart.path]).for_each(|path| *path = Disk::absolute(base, path));
        }
        let scope_paths = self.scopes.iter_mut().flatten().flat_map(|scope| &mut scope.paths);
        let named =
            self.crds.iter_mut().chain(&mut self.policies).chain(&mut self.schemas).flatten().chain(&mut self.cache);
        let cluster_paths = self.clusters.iter_mut().flatten().flat_map(|cluster| &mut cluster.paths);
        named.chain(scope_paths).chain(cluster_paths).for_each(|path| *path = Disk::absolute(base, path));
        self
    }
}

impl Exclude {
    fn parse(value: &Value) -> Result<Exclude, String> {
        const EXPECTED: &str = "expected a list of patterns, such as [\"vendor/\"]";
        let mut builder = GitignoreBuilder::new(".");
        for pattern in value.as_array().ok_or(EXPECTED)? {
            let pattern = pattern.as_str().ok_or(EXPECTED)?;
            // People write `./vendor` for what .gitignore spells `/vendor`.
            let pattern = if pattern.starts_with("./") { &pattern[1..] } else { pattern };
            builder.add_line(None, pattern).map_err(|error| error.to_string())?;
        }
        builder.build().map(Exclude).map_err(|error| error.to_string())
    }

    /// Whether the patterns, read as relative to the folder `base`, cover `file`.
    pub fn covers(&self, base: &Path, file: &Path) -> bool {
        file.strip_prefix(base).is_ok_and(|relative| {
            !relative.has_root() && self.0.matched_path_or_any_parents(relative, false).is_ignore()
        })
    }
}

/// Editors spell their settings in camelCase.
pub fn canonical_key(key: &str) -> &str {
    match key {
        "kubernetesVersion" => "kubernetes-version",
        "kustomizeLoadRestrictor" => "kustomize-load-restrictor",
        "helmVersion" => "helm-version",
        "featureGates" => "feature-gates",
        "repositoryUrls" => "repository-urls",
        "argoCdClusters" => "argo-cd-clusters",
        "podSecurity" => "pod-security",
        "nodePools" => "node-pools",
        _ => key,
    }
}

/// An editor sends every setting that it knows of, and an empty one for those the user left alone.
pub fn is_unset(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// The tail of a message about the unknown `name`: the nearest valid one or, if none is near, all of a short list.
pub fn suggestion<'a>(name: &str, valid: impl Iterator<Item = &'a str>) -> String {
    const NEAR: f64 = 1.1;
    const MOST_LISTED: usize = 24;
    let valid: Vec<&str> = valid.collect();
    let likeness = |candidate: &str| strsim::jaro_winkler(name, candidate) + strsim::sorensen_dice(name, candidate);
    match valid.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) >= NEAR => format!("; did you mean `{nearest}`?"),
        _ if valid.len() <= MOST_LISTED => format!("; the valid ones are `{}`", valid.join("`, `")),
        _ => String::new(),
    }
}

fn typed<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    T::deserialize(value).map_err(|error| error.to_string())
}

fn parse_version(value: &Value) -> Result<Version, String> {
    match value {
        Value::String(text) => text.parse(),
        // Without quotes, 1.30 arrives as the number 1.3.
        Value::Number(number) => format!("{:0<4}", number.to_string()).parse(),
        _ => Err("expected a version such as \"1.34\"".into()),
    }
}

/// A cluster's whole list of gates may be given, so a name that podsight does not know is a mistake only if it is a
/// near miss of one that it does.
fn parse_gates(key: &str, value: &Value, mistakes: &mut Vec<Mistake>) -> Result<GateSettings, String> {
    let mut gates = GateSettings::default();
    for (name, state) in value.as_object().ok_or("expected a table of feature gates, each true or false")? {
        let is_near = |gate: &&Gate| strsim::osa_distance(&gate.name().to_lowercase(), &name.to_lowercase()) <= 2;
        let reason = match (Gate::named(name), state.as_bool()) {
            _ if is_unset(state) => continue,
            (_, None) if KEYS.contains(&canonical_key(name)) => format!("this key belongs above `[{key}]`"),
            (_, None) => format!("expected true or false, not {state}"),
            (Some(gate), Some(is_on)) => {
                gates.set(gate, is_on);
                continue;
            }
            (None, Some(_)) => match Gate::ALL.iter().find(is_near) {
                Some(gate) => format!("unknown gate; did you mean `{}`?", gate.name()),
                None => continue,
            },
        };
        mistakes
            .push(Mistake { keys: vec![key.to_owned(), name.clone()], message: format!("`{key}.{name}`: {reason}") });
    }
    Ok(gates)
}

fn parse_by_path(value: &Value, ids: &[&str]) -> Result<Vec<PathRules>, String> {
    const EXPECTED: &str = "expected tables with `paths` and `rules`, each under `[[overrides]]`";
    let entry = |entry: &Value| {
        let is_sound = entry.as_object().is_some_and(|it| it.keys().all(|key| key == "paths" || key == "rules"));
        if !is_sound {
            return Err(EXPECTED.into());
        }
        let (paths, rules) = entry.get("paths").zip(entry.get("rules")).ok_or(EXPECTED)?;
        let mut mistakes = Vec::new();
        let rules = parse_rules(rules, ids, &mut mistakes)?;
        mistakes.pop().map_or(Ok((Exclude::parse(paths)?, rules)), |mistake| Err(mistake.message))
    };
    value.as_array().ok_or(EXPECTED)?.iter().map(entry).collect()
}

fn parse_rules(value: &Value, ids: &[&str], mistakes: &mut Vec<Mistake>) -> Result<BTreeMap<String, Level>, String> {
    let mut levels = BTreeMap::new();
    for (id, level) in value.as_object().ok_or("expected a table of rule ids and their levels")? {
        let parsed = match level.as_str() {
            _ if !ids.contains(&id.as_str()) => {
                let key = KEYS.contains(&canonical_key(id)).then(|| "; this key belongs above `[rules]`".to_owned());
                Err(format!("unknown rule{}", key.unwrap_or_else(|| suggestion(id, ids.iter().copied()))))
            }
            _ if is_unset(level) => continue,
            Some("off") => Ok(Level::Off),
            Some("info") => Ok(Level::Info),
            Some("warning") => Ok(Level::Warning),
            Some("error") => Ok(Level::Error),
            _ => Err(format!("expected \"off\", \"info\", \"warning\" or \"error\", not {level}")),
        };
        match parsed {
            Ok(level) => {
                levels.insert(id.clone(), level);
            }
            Err(reason) => mistakes
                .push(Mistake { keys: vec!["rules".into(), id.clone()], message: format!("`rules.{id}`: {reason}") }),
        }
    }
    Ok(levels)
}
