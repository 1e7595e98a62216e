//! The fields of a kustomization that change all of its objects.

use rustc_hash::FxHashMap;

use super::fields::{each, each_specified, pod_template};
use super::resource::Resource;
use super::resources::Resources;
use crate::yaml::{Draft, Kind};

pub fn namespace(namespace: &Draft, resources: &mut Resources) {
    if namespace.is_set() && !namespace.text().is_empty() {
        resources.change_all(|resource| set_namespace(namespace, resource));
    }
}

pub fn namespace_transformer(config: &Draft, resources: &mut Resources) {
    let (namespace, is_for_unset) = (config.get("metadata").get("namespace"), config.get("unsetOnly").is_true());
    resources.change_all(|resource| {
        let is_unset = resource.kind() != "Namespace" && resource.metadata().text_of("namespace").is_empty();
        if namespace.is_set() && (is_unset || !is_for_unset) {
            set_namespace(&namespace, resource);
        }
    });
}

fn set_namespace(namespace: &Draft, resource: &mut Resource) {
    let (key, service) = match resource.kind() {
        "Namespace" => (Some("name"), None),
        "APIService" => (None, Some("spec/service")),
        _ => (resource.is_namespaced().then_some("namespace"), None),
    };
    for (path, key) in key.map(|key| ("metadata", key)).into_iter().chain(service.map(|path| (path, "namespace"))) {
        each(resource.draft_mut(), path, None, &mut |map| {
            if map.text_of(key) != namespace.text() {
                map.set(key, namespace.clone());
            }
        });
    }
    if resource.kind().ends_with("RoleBinding") {
        each(resource.draft_mut(), "subjects", None, &mut |subject| {
            if subject.text_of("name") == "default" {
                subject.set("namespace", namespace.clone());
            }
        });
    }
}

fn affix(prefix: &Draft, suffix: &Draft, resource: &mut Resource, specs: Option<&[Draft]>) {
    let text = |it: &Draft| if it.is_set() { it.text().to_owned() } else { String::new() };
    let mut add = |name: &mut Draft| *name = name.string(&(text(prefix) + name.text() + &text(suffix)));
    match specs {
        _ if ["Namespace", "CustomResourceDefinition", "APIService"].contains(&resource.kind()) => {}
        Some(specs) => each_specified(resource, specs, None, &mut add),
        None => each(resource.draft_mut(), "metadata/name", None, &mut add),
    }
    let is_inner = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '-';
    let edges = [(prefix, !prefix.text().starts_with(char::is_lowercase)), (suffix, suffix.text().ends_with('-'))];
    for (affix, has_odd_edge) in edges {
        if affix.kind() == Kind::Str
            && !affix.text().is_empty()
            && (has_odd_edge || !affix.text().chars().all(is_inner))
        {
            resource.marks_mut().odd_affixes.push(affix.clone());
        }
    }
}

pub fn affixes(prefix: &Draft, suffix: &Draft, resources: &mut Resources) {
    if prefix.is_set() || suffix.is_set() {
        resources.change_all(|resource| affix(prefix, suffix, resource, None));
    }
}

pub fn affixes_at(prefix: &Draft, suffix: &Draft, specs: &[Draft], resources: &mut Resources) {
    resources.change_all(|resource| affix(prefix, suffix, resource, Some(specs)));
}

/// Adds the entries of `pairs` to a map, as strings.
pub fn add_pairs(map: &mut Draft, pairs: &Draft) {
    for (key, value) in pairs.entries() {
        map.set(key.text(), if value.kind() == Kind::Unknown { value } else { value.string(value.text()) });
    }
    if pairs.is_open() || pairs.kind() == Kind::Unknown {
        map.open();
    }
}

pub fn pairs(pairs: &Draft, specs: &[Draft], resources: &mut Resources) {
    resources.change_all(|resource| each_specified(resource, specs, Some(pairs), &mut |map| add_pairs(map, pairs)));
}

/// How far into an object labels go.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Reach {
    Metadata,
    Templates,
    Selectors,
}

pub fn labels(entry: &Draft, configurations: &[Draft], resources: &mut Resources) {
    let reach = match () {
        () if entry.get("includeSelectors").is_true() => Reach::Selectors,
        () if entry.get("includeTemplates").is_true() => Reach::Templates,
        () => Reach::Metadata,
    };
    add_labels(&entry.get("pairs"), reach, entry.get("fields").items(), configurations, resources);
}

pub fn common_labels(labels: &Draft, configurations: &[Draft], resources: &mut Resources) {
    add_labels(labels, Reach::Selectors, Vec::new(), configurations, resources);
}

fn add_labels(
    labels: &Draft,
    reach: Reach,
    mut specs: Vec<Draft>,
    configurations: &[Draft],
    resources: &mut Resources,
) {
    if labels.entries().is_empty() {
        return;
    }
    let configured = if reach == Reach::Selectors { "commonLabels" } else { "templateLabels" };
    specs.extend(configurations.iter().filter(|_| reach > Reach::Metadata).flat_map(|it| it.get(configured).items()));
    resources.change_all(|resource| {
        let mut paths = vec![("metadata/labels".to_owned(), true)];
        if reach >= Reach::Templates && resource.built_in().is_some() {
            paths.extend(template_metadata(resource).into_iter().map(|path| (path + "labels", true)));
            if resource.kind() == "StatefulSet" {
                paths.push(("spec/volumeClaimTemplates[]/metadata/labels".to_owned(), true));
            }
        }
        if reach == Reach::Selectors && resource.built_in().is_some() {
            paths.extend(selectors(resource.kind()));
        }
        for (path, is_created) in paths {
            each(resource.draft_mut(), &path, is_created.then_some(labels), &mut |map| add_pairs(map, labels));
        }
        each_specified(resource, &specs, Some(labels), &mut |map| add_pairs(map, labels));
    });
}

fn template_metadata(resource: &Resource) -> Vec<String> {
    let pod = pod_template(resource).filter(|path| path.starts_with("spec"));
    let job = (resource.kind() == "CronJob").then_some("spec/jobTemplate/");
    pod.into_iter().chain(job).map(|path| format!("{path}metadata/")).collect()
}

/// Where a kind selects by label, and whether a selector that is missing is made.
fn selectors(kind: &str) -> Vec<(String, bool)> {
    let (own, is_created) = match kind {
        "Service" | "ReplicationController" => ("spec/selector", true),
        "Deployment" | "ReplicaSet" | "DaemonSet" | "StatefulSet" => ("spec/selector/matchLabels", true),
        "Job" | "PodDisruptionBudget" => ("spec/selector/matchLabels", false),
        "CronJob" => ("spec/jobTemplate/spec/selector/matchLabels", false),
        "NetworkPolicy" => {
            return ["spec", "spec/ingress/from", "spec/egress/to"]
                .map(|it| (format!("{it}/podSelector/matchLabels"), false))
                .into();
        }
        _ => return Vec::new(),
    };
    let mut paths = vec![(own.to_owned(), is_created)];
    if matches!(kind, "Deployment" | "StatefulSet") {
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

pub fn common_annotations(annotations: &Draft, resources: &mut Resources) {
    if annotations.entries().is_empty() {
        return;
    }
    resources.change_all(|resource| {
        for path in template_metadata(resource).into_iter().chain(["metadata/".to_owned()]) {
            each(resource.draft_mut(), &(path + "annotations"), Some(annotations), &mut |map| {
                add_pairs(map, annotations)
            });
        }
    });
}

/// Returns whether it names something that may be scaled.
pub fn replicas(entry: &Draft, resources: &mut Resources) -> bool {
    let (count, mut is_found) = (entry.get("count"), false);
    for at in resources.named(entry.text_of("name")).collect::<Vec<_>>() {
        let resource = &mut resources.all[at];
        // A custom resource is scaled only if `configurations` says where, which is nearly always here.
        let is_workload =
            ["Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"].contains(&resource.kind());
        is_found |= is_workload || resource.built_in().is_none();
        if !count.is_set() {
            continue;
        }
        if is_workload {
            each(resource.draft_mut(), "spec", Some(&count), &mut |spec| spec.set("replicas", count.clone()));
        } else if resource.built_in().is_none() {
            each(resource.draft_mut(), "spec/replicas", None, &mut |old| *old = old.unknown());
        }
    }
    is_found
}

/// The name, the tag and the digest, the last two with their `:` and `@`.
fn image_parts(image: &str) -> (&str, &str, &str) {
    let (rest, digest) = image.split_at(image.find('@').unwrap_or(image.len()));
    let colon = rest.rfind(':').filter(|at| !rest[*at..].contains('/'));
    let (name, tag) = rest.split_at(colon.unwrap_or(rest.len()));
    (name, tag, digest)
}

pub fn images(entries: &[Draft], resources: &mut Resources) {
    const LISTS: [&str; 2] = ["containers", "initContainers"];
    let mut by_name: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    entries.iter().enumerate().for_each(|(at, entry)| by_name.entry(entry.text_of("name")).or_default().push(at));
    let retag = |image: &mut Draft| {
        // A later entry sees the name that an earlier one gave.
        let mut next = 0;
        while let Some(&at) =
            by_name.get(image_parts(image.text()).0).and_then(|all| all.iter().find(|at| **at >= next))
        {
            let (entry, (name, tag, digest)) = (&entries[at], image_parts(image.text()));
            next = at + 1;
            let part =
                |sign: &str, key| Some(entry.text_of(key)).filter(|it| !it.is_empty()).map(|it| format!("{sign}{it}"));
            let version = match (part(":", "newTag"), part("@", "digest")) {
                (None, None) => part(tag, "tagSuffix").unwrap_or_else(|| format!("{tag}{digest}")),
                (tag, digest) => tag.unwrap_or_default() + &digest.unwrap_or_default(),
            };
            *image = image.string(&(part("", "newName").unwrap_or_else(|| name.to_owned()) + &version));
        }
    };
    for resource in resources.all.iter_mut().filter(|it| !entries.is_empty() && it.kind() != "CustomResourceDefinition")
    {
        match pod_template(resource) {
            Some(template) => LISTS.iter().for_each(|list| {
                each(resource.draft_mut(), &format!("{template}spec/{list}/image"), None, &mut |image| retag(image));
            }),
            None => resource.draft_mut().each_under(&LISTS, &mut |list| each(list, "image", None, &mut |it| retag(it))),
        }
        resource.rest();
    }
}
