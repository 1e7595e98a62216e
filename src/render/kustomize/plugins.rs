//! `generators` and `transformers`. The built-in ones are followed, and any other makes its results unknown.

use super::evaluate::Evaluation;
use super::include::objects_in;
use super::kustomization::with_usual_case;
use super::resources::Resources;
use super::{Kustomization, PathUse, Refusal, transform};
use crate::yaml::{Draft, Kind};

/// Built-in plugins that Kustomize has and podsight does not follow.
const NOT_FOLLOWED: [&str; 4] =
    ["HashTransformer", "ValueAddTransformer", "HelmChartInflationGenerator", "IAMPolicyGenerator"];

impl<'a> Evaluation<'a> {
    /// The configurations that `entry` holds, or names as a file or as a kustomization that builds to them.
    fn plugin_configurations(&mut self, own: &'a Kustomization, entry: &Draft) -> Option<Vec<Draft>> {
        let found: Vec<Draft> = if let Some(inner) = self.kustomization_at(own, entry.origin()) {
            self.spoil_replay();
            let mut built = Resources::default();
            if !self.descend(own, inner, entry, &mut built) || built.is_open {
                return None;
            }
            built.positions().into_iter().map(|at| built.all[at].draft().clone()).collect()
        } else {
            let documents = self.documents(own, entry, PathUse::Config)?;
            documents.into_iter().flat_map(objects_in).filter(|it| self.check_object(it)).collect()
        };
        Some(found.into_iter().map(with_usual_case).collect())
    }

    pub fn generators(&mut self, own: &'a Kustomization, entry: &Draft, resources: &mut Resources) {
        let Some(configurations) = self.plugin_configurations(own, entry) else {
            self.skip(entry);
            resources.is_open = true;
            return;
        };
        for mut config in configurations {
            if let name @ ("ConfigMapGenerator" | "SecretGenerator") = built_in_name(&config) {
                let kind = if name == "SecretGenerator" { "Secret" } else { "ConfigMap" };
                for key in ["name", "namespace"] {
                    if !config.get(key).is_set() {
                        config.set(key, config.get("metadata").get(key));
                    }
                }
                self.generate(own, kind, &config, &config.map(), resources);
            } else {
                self.refuse_unknown_built_in(&config);
                self.skip(entry);
                resources.is_open = true;
            }
        }
    }

    pub fn transformers(&mut self, own: &'a Kustomization, entry: &Draft, resources: &mut Resources) {
        let Some(configurations) = self.plugin_configurations(own, entry) else {
            return self.leave_all_unknown(entry, resources);
        };
        for config in configurations {
            let specs = config.get("fieldSpecs").items();
            match built_in_name(&config) {
                "LabelTransformer" => transform::pairs(&config.get("labels"), &specs, resources),
                "AnnotationsTransformer" => transform::pairs(&config.get("annotations"), &specs, resources),
                "NamespaceTransformer" => transform::namespace_transformer(&config, &specs, resources),
                "PrefixTransformer" | "SuffixTransformer" | "PrefixSuffixTransformer" => {
                    if !config.get("fieldSpecs").is_set() {
                        self.refuse(&config.get("kind"), Refusal::Needs("fieldSpecs"));
                    }
                    transform::affixes_at(&config.get("prefix"), &config.get("suffix"), &specs, resources);
                }
                "ImageTagTransformer" => self.retag(&[config.get("imageTag")], &specs, resources),
                "ReplicaCountTransformer" => self.scale(&config.get("replica"), &specs, resources),
                "PatchTransformer" => self.patch_entry(own, &config, resources),
                "PatchJson6902Transformer" => self.json_entry(own, &config, "jsonOp", resources),
                "PatchStrategicMergeTransformer" => {
                    let mut sources = config.get("paths").items();
                    sources.extend([config.get("patches")].into_iter().filter(Draft::is_set));
                    self.merge_patches(own, &config.get("kind").seq(sources), resources);
                }
                "ReplacementTransformer" => {
                    config.get("replacements").items().iter().for_each(|entry| self.replace(own, entry, resources));
                }
                _ => {
                    self.refuse_unknown_built_in(&config);
                    self.leave_all_unknown(entry, resources);
                }
            }
        }
    }

    fn refuse_unknown_built_in(&mut self, config: &Draft) {
        let name = built_in_name(config);
        if !name.is_empty() && !NOT_FOLLOWED.contains(&name) && config.get("kind").kind() == Kind::Str {
            self.refuse(&config.get("kind"), Refusal::UnknownBuiltIn);
        }
    }
}

fn built_in_name(config: &Draft) -> &str {
    if config.text_of("apiVersion") == "builtin" { config.text_of("kind") } else { "" }
}
