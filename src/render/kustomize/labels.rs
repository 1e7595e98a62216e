//! The fields of a kustomization that add labels and annotations.

use super::evaluate::Evaluation;
use super::fields::{each, each_specified, pod_template};
use super::resource::Resource;
use super::resources::Resources;
use super::transform::add_pairs;
use crate::yaml::Draft;

/// How far into an object labels go.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Depth {
    Metadata,
    Templates,
    Selectors,
}

impl Evaluation<'_> {
    /// An entry of `labels`.
    pub fn labels(&self, entry: &Draft, resources: &mut Resources) {
        let depth = match (entry.get("includeSelectors").is_true(), entry.get("includeTemplates").is_true()) {
            (true, _) => Depth::Selectors,
            (false, true) => Depth::Templates,
            (false, false) => Depth::Metadata,
        };
        let specs = [entry.get("fields").items(), self.configured("labels", resources)].concat();
        self.add_labels(&entry.get("pairs"), depth, specs, resources);
    }

    pub fn common_labels(&self, labels: &Draft, resources: &mut Resources) {
        self.add_labels(labels, Depth::Selectors, Vec::new(), resources);
    }

    fn add_labels(&self, labels: &Draft, depth: Depth, mut specs: Vec<Draft>, resources: &mut Resources) {
        if labels.entries().is_empty() {
            return;
        }
        match depth {
            Depth::Selectors => specs.extend(self.configured("commonLabels", resources)),
            Depth::Templates => specs.extend(self.configured("templateLabels", resources)),
            Depth::Metadata => {}
        }
        resources.change_all(|resource| {
            let mut paths = vec![("metadata/labels".to_owned(), true)];
            let is_stateful = resource.kind() == "StatefulSet";
            if depth >= Depth::Templates && (!is_stateful || resource.group_and_version().0 == "apps") {
                paths.extend(template_metadata(resource).into_iter().map(|path| (path + "labels", true)));
                if is_stateful {
                    paths.push(("spec/volumeClaimTemplates[]/metadata/labels".to_owned(), true));
                }
            }
            if depth == Depth::Selectors {
                paths.extend(selectors(resource));
            }
            for (path, is_created) in paths {
                each(resource.draft_mut(), &path, is_created.then_some(labels), &mut |map| add_pairs(map, labels));
            }
            each_specified(resource, &specs, Some(labels), &mut |map| add_pairs(map, labels));
        });
    }

    pub fn common_annotations(&self, annotations: &Draft, resources: &mut Resources) {
        if annotations.entries().is_empty() {
            return;
        }
        let specs = self.configured("commonAnnotations", resources);
        let mut add = |map: &mut Draft| add_pairs(map, annotations);
        resources.change_all(|resource| {
            for path in template_metadata(resource).into_iter().chain(["metadata/".to_owned()]) {
                each(resource.draft_mut(), &(path + "annotations"), Some(annotations), &mut add);
            }
            each_specified(resource, &specs, Some(annotations), &mut add);
        });
    }
}

/// The paths to the `metadata` of a workload's templates, each with a slash after it.
fn template_metadata(resource: &Resource) -> Vec<String> {
    if resource.kind().ends_with("Job") && resource.group_and_version().0 != "batch" {
        return Vec::new();
    }
    let pod = pod_template(resource).filter(|path| path.starts_with("spec"));
    let job = (resource.kind() == "CronJob").then_some("spec/jobTemplate/");
    pod.into_iter().chain(job).map(|path| format!("{path}metadata/")).collect()
}

/// Where a kind selects by label, and whether a selector that is missing is made.
fn selectors(resource: &Resource) -> Vec<(String, bool)> {
    let ((group, version), kind) = (resource.group_and_version(), resource.kind());
    let (own, is_created) = match kind {
        "Service" | "ReplicationController" if version == "v1" => ("spec/selector", true),
        "Deployment" | "ReplicaSet" | "DaemonSet" => ("spec/selector/matchLabels", true),
        "StatefulSet" if group == "apps" => ("spec/selector/matchLabels", true),
        "Job" | "PodDisruptionBudget" if matches!(group, "batch" | "policy") => ("spec/selector/matchLabels", false),
        "CronJob" if group == "batch" => ("spec/jobTemplate/spec/selector/matchLabels", false),
        "NetworkPolicy" if group == "networking.k8s.io" => {
            return ["spec", "spec/ingress/from", "spec/egress/to"]
                .map(|it| (format!("{it}/podSelector/matchLabels"), false))
                .into();
        }
        _ => return Vec::new(),
    };
    let mut paths = vec![(own.to_owned(), is_created)];
    if group == "apps" && matches!(kind, "Deployment" | "StatefulSet") {
        let terms = ["podAffinity", "podAntiAffinity"].into_iter().flat_map(|side| {
            [
                format!("affinity/{side}/requiredDuringSchedulingIgnoredDuringExecution"),
                format!("affinity/{side}/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm"),
            ]
        });
        let holders = terms.chain(["topologySpreadConstraints".to_owned()]);
        paths.extend(holders.map(|it| (format!("spec/template/spec/{it}/labelSelector/matchLabels"), false)));
    }
    paths
}
