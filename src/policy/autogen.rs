//! The rules that Kyverno generates for workloads from those that are written for Pods.

use super::images::path_to_pod;
use super::kyverno::matching::{filters, kind_selector};
use super::value::Value;
use super::{Kind, Rule};
use crate::schema::BuiltInKind;
use crate::yaml::Node;

const CONTROLLERS: [&str; 6] = ["DaemonSet", "Deployment", "Job", "ReplicaSet", "ReplicationController", "StatefulSet"];

/// The chosen kinds, in two groups: all but a CronJob have their pod template in the same place.
fn groups(is_chosen: impl Fn(&str) -> bool) -> Vec<(Vec<&'static str>, &'static [&'static str])> {
    let with_path = |kinds: &[&'static str]| {
        let chosen: Vec<&str> = kinds.iter().copied().filter(|it| is_chosen(it)).collect();
        let path = path_to_pod(chosen.first()?)?;
        Some((chosen, path))
    };
    [&CONTROLLERS[..], &["CronJob"]].into_iter().filter_map(with_path).collect()
}

/// Kyverno only replaces text, so `object.metadata.name` too comes to mean a field of the template.
fn shifted(value: &Value, objects: &[String], fields: &[&str], path: &[&str]) -> Value {
    value.with_texts(&|text| {
        let mut text = text.to_owned();
        if text.contains("bject.") {
            for (object, field) in objects.iter().flat_map(|object| fields.iter().map(move |field| (object, field))) {
                text = text.replace(&format!("{object}.{field}"), &format!("{object}.{}.{field}", path.join(".")));
            }
        }
        text
    })
}

fn objects(prefix: &str) -> [String; 2] {
    ["object", "oldObject"].map(|name| format!("{prefix}{name}"))
}

pub fn nested(path: &[&str], value: &Value) -> Value {
    let mut holder = Value::default();
    holder.set_at(path, value.clone());
    holder
}

fn names_pods(filter: &Value) -> bool {
    filter.at("resources.kinds").texts().any(|it| kind_selector(it)[2] == "Pod")
}

/// The rules of a ClusterPolicy or a Policy, and after them the generated ones.
pub fn rules(spec: &Value, annotations: Node) -> Vec<Rule> {
    let written = spec.get("rules").items();
    let rule = |body: Value, pod_path| Rule { name: body.get("name").text().into(), pod_path, body };
    let mut rules: Vec<Rule> = written.iter().map(|it| rule(it.clone(), &[])).collect();
    // `v1/Pod` does not start the generation, though it takes part in it.
    let mut kinds =
        written.iter().flat_map(|it| filters(it.get("match"))).flat_map(|it| it.at("resources.kinds").texts());
    if !written.iter().all(allows_generation) || !kinds.any(|it| it == "Pod" || CONTROLLERS.contains(&it)) {
        return rules;
    }
    let chosen = annotations.get("pod-policies.kyverno.io/autogen-controllers").str();
    let groups = groups(|kind| chosen.is_none_or(|list| list.split(',').any(|it| it == kind)));
    for body in written.iter().filter(|it| is_for_pods(it)) {
        rules.extend(groups.iter().map(|(kinds, path)| rule(generated(body, kinds, path), path)));
    }
    rules
}

/// One rule that could not be carried over to a workload ends the generation for the whole policy.
fn allows_generation(rule: &Value) -> bool {
    let mut mutations = [rule.get("mutate")].into_iter().chain(rule.at("mutate.foreach").items());
    let is_particular = |filter: &Value| {
        ["name", "names", "selector", "annotations"].iter().any(|key| !filter.get("resources").get(key).is_empty())
            || (filter.at("resources.kinds").items().len() > 1 && names_pods(filter))
    };
    rule.get("generate").is_empty()
        && mutations.all(|it| it.get("patchesJson6902").is_empty())
        && !filters(rule.get("match")).iter().chain(filters(rule.get("exclude"))).any(is_particular)
}

fn is_for_pods(rule: &Value) -> bool {
    let excluded = filters(rule.get("exclude"));
    let excludes_kinds = excluded.iter().any(|it| !it.at("resources.kinds").is_empty());
    filters(rule.get("match")).iter().any(names_pods)
        && (!excludes_kinds || excluded.iter().any(names_pods))
        && !rule.get("name").text().starts_with("autogen-")
        && rule.at("mutate.targets").is_null()
}

fn generated(written: &Value, kinds: &[&str], path: &[&str]) -> Value {
    let prefix = if written.at("validate.cel").is_set() { "" } else { "request." };
    let mut rule = shifted(written, &objects(prefix), &["spec", "metadata"], path);
    for key in ["match", "exclude"] {
        let Some(block) = rule.get_mut(key) else { continue };
        let list = ["any", "all"].into_iter().find(|it| !block.get(it).is_empty());
        let filters = match list {
            Some(list) => block.get_mut(list).and_then(Value::items_mut).map_or(&mut [][..], |it| it),
            None => std::slice::from_mut(block),
        };
        for filter in filters {
            // For CronJobs, Kyverno puts the kind into every filter of a list.
            if names_pods(filter) || (list.is_some() && kinds == ["CronJob"]) {
                filter.set_at(&["resources", "kinds"], kinds.iter().copied().map(Value::from).collect());
            }
        }
    }
    let nest = |holder: &mut Value, key: &str| {
        if let Some(value) = holder.get_mut(key) {
            *value = nested(path, value);
        }
    };
    if let Some(validate) = rule.get_mut("validate") {
        nest(validate, "pattern");
        for pattern in validate.get_mut("anyPattern").and_then(Value::items_mut).into_iter().flatten() {
            *pattern = nested(path, pattern);
        }
    }
    if let Some(mutate) = rule.get_mut("mutate") {
        nest(mutate, "patchStrategicMerge");
        for each in mutate.get_mut("foreach").and_then(Value::items_mut).into_iter().flatten() {
            nest(each, "patchStrategicMerge");
            each.remove("order");
            each.remove("foreach");
        }
    }
    rule
}

/// The `spec` of a policy that has no rules, and after it those that are generated for workloads.
pub fn variants(spec: &Value, kind: Kind) -> Vec<Rule> {
    let rule = |body, pod_path| Rule { name: "".into(), pod_path, body };
    let (mut rules, constraints) = (vec![rule(spec.clone(), &[])], spec.get("matchConstraints"));
    let [only] = constraints.get("resourceRules").items() else { return rules };
    let is_just = |key: &str, word: &str| only.get(key).texts().eq([word]);
    let selects = |key: &str| constraints.get(key).children().any(|it| !it.is_empty());
    let is_for_all_pods = is_just("apiGroups", "")
        && is_just("apiVersions", "v1")
        && is_just("resources", "pods")
        && only.get("resourceNames").is_empty()
        && !["namespaceSelector", "objectSelector", "excludeResourceRules"].into_iter().any(selects);
    if !kind.is_kyverno() || !is_for_all_pods {
        return rules;
    }
    let chosen = spec.at("autogen.podControllers.controllers");
    let resource = BuiltInKind::plural;
    let is_chosen = |kind: &str| {
        kind != "ReplicationController" && (chosen.is_null() || chosen.texts().any(|it| it == resource(kind)))
    };
    for (kinds, path) in groups(is_chosen) {
        let mut body = match kind {
            Kind::MutatingPolicy => shifted_mutations(spec, path),
            _ => shifted(spec, &objects(""), &["spec", "metadata"], path),
        };
        let mut workloads = only.clone();
        workloads.set("apiGroups", vec![Value::from("apps"), "batch".into()]);
        workloads.set("resources", kinds.iter().map(|it| resource(it).into()).collect::<Value>());
        body.set("matchConstraints", Value::map([("resourceRules", vec![workloads].into())]));
        rules.push(rule(body, path));
    }
    rules
}

/// A MutatingPolicy's variables and JSON patches stay as they are written for Pods.
fn shifted_mutations(spec: &Value, path: &[&str]) -> Value {
    let shift = |value: &mut Value| {
        *value = shifted(value, &objects(""), &["spec", "metadata.labels", "metadata.annotations"], path);
    };
    let mut body = spec.clone();
    body.get_mut("matchConditions").map(shift);
    for mutation in body.get_mut("mutations").and_then(Value::items_mut).into_iter().flatten() {
        mutation.get_mut("applyConfiguration").map(shift);
    }
    body
}
