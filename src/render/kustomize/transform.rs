//! The fields of a kustomization that change the names, namespaces and replicas of its objects.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Refusal;
use super::evaluate::Evaluation;
use super::fields::{each, each_specified, is_for};
use super::resource::Resource;
use super::resources::Resources;
use crate::yaml::{Draft, Kind};

const NAME: &str = "metadata/name";

/// Field specs without those that repeat an earlier one, as happens when a configuration is included twice.
pub fn distinct(specs: impl Iterator<Item = Draft>) -> Vec<Draft> {
    let mut seen = FxHashSet::default();
    let key = |spec: &Draft| ["group", "version", "kind", "path"].map(|key| spec.text_of(key).to_owned());
    specs.filter(|spec| spec.text_of("path").is_empty() || seen.insert(key(spec))).collect()
}

/// The field `namespace`. `specs` are the further places that `configurations` name.
pub fn namespace(namespace: &Draft, specs: &[Draft], resources: &mut Resources) {
    let mover = Mover { namespace, is_for_unset: false, subjects: "defaultOnly" };
    mover.move_all(resources, |resource| {
        let (path, is_created) = match (resource.group_and_version().0, resource.kind()) {
            ("", "Namespace") if resource.api_version() == "v1" => (NAME, true),
            ("apiregistration.k8s.io", "APIService") => ("spec/service/namespace", true),
            ("apiextensions.k8s.io", "CustomResourceDefinition") => {
                ("spec/conversion/webhook/clientConfig/service/namespace", false)
            }
            _ => return mover.set_specified(resource, specs),
        };
        each(resource.draft_mut(), path, is_created.then_some(namespace), &mut |value| mover.set(value));
        mover.set_specified(resource, specs);
    });
}

pub fn namespace_transformer(config: &Draft, specs: &[Draft], resources: &mut Resources) {
    let (namespace, subjects) = (&config.get("metadata").get("namespace"), config.text_of("setRoleBindingSubjects"));
    let mover = Mover { namespace, is_for_unset: config.get("unsetOnly").is_true(), subjects };
    mover.move_all(resources, |resource| mover.set_specified(resource, specs));
}

/// Puts objects in a namespace.
struct Mover<'a> {
    namespace: &'a Draft,
    is_for_unset: bool,
    /// Which subjects of a binding move too, as `setRoleBindingSubjects` spells it.
    subjects: &'a str,
}

impl Mover<'_> {
    /// Sets each object's own namespace and those of its subjects, and has `more` set any others.
    fn move_all(&self, resources: &mut Resources, mut more: impl FnMut(&mut Resource)) {
        if !self.namespace.is_set() || self.namespace.text().is_empty() {
            return;
        }
        let set_in = |map: &mut Draft| each(map, "namespace", Some(self.namespace), &mut |value| self.set(value));
        resources.change_all(|resource| {
            // Helm was told the namespace, and Kustomize leaves what it makes where that is.
            if resource.notes().chart.is_some() {
                return;
            }
            resource.remember_identity();
            if resource.is_namespaced() {
                each(resource.draft_mut(), "metadata", None, &mut |metadata| set_in(metadata));
            }
            if is_binding(resource) {
                each(resource.draft_mut(), "subjects", None, &mut |subject| match self.subjects {
                    "allServiceAccounts" if subject.text_of("kind") == "ServiceAccount" => set_in(subject),
                    "defaultOnly" | "" if subject.text_of("name") == "default" => set_in(subject),
                    _ => {}
                });
            }
            more(resource);
        });
    }

    /// A field that has just been made holds an empty map.
    fn set(&self, value: &mut Draft) {
        if value.text().is_empty() || (!self.is_for_unset && value.text() != self.namespace.text()) {
            *value = self.namespace.clone();
        }
    }

    fn set_specified(&self, resource: &mut Resource, specs: &[Draft]) {
        for spec in specs {
            let is_passed_over = match spec.text_of("path") {
                "metadata/namespace" => true,
                NAME => resource.api_version() != "v1",
                "subjects/namespace" | "subjects" => is_binding(resource),
                _ => false,
            };
            if !is_passed_over {
                each_specified(resource, std::slice::from_ref(spec), Some(self.namespace), &mut |it| self.set(it));
            }
        }
    }
}

fn is_binding(resource: &Resource) -> bool {
    matches!(resource.kind(), "RoleBinding" | "ClusterRoleBinding")
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Prefix,
    Suffix,
}

/// The field `namePrefix`. `specs` are the further places that `configurations` name.
pub fn prefix(prefix: &Draft, specs: &[Draft], resources: &mut Resources) {
    affix(prefix, Side::Prefix, specs, |_| true, resources);
}

pub fn suffix(suffix: &Draft, specs: &[Draft], resources: &mut Resources) {
    affix(suffix, Side::Suffix, specs, |_| true, resources);
}

/// A transformer, which changes a name only if `specs` say so.
pub fn affixes_at(prefix: &Draft, suffix: &Draft, specs: &[Draft], resources: &mut Resources) {
    let renames = |resource: &Resource| specs.iter().any(|it| it.text_of("path") == NAME && is_for(it, resource));
    affix(prefix, Side::Prefix, specs, renames, resources);
    affix(suffix, Side::Suffix, specs, renames, resources);
}

fn affix(affix: &Draft, side: Side, specs: &[Draft], renames: impl Fn(&Resource) -> bool, resources: &mut Resources) {
    let text = affix.text();
    if !affix.is_set() || text.is_empty() {
        return;
    }
    let others: Vec<Draft> = specs.iter().filter(|it| it.text_of("path") != NAME).cloned().collect();
    let mut add = |name: &mut Draft| {
        let parts = if side == Side::Prefix { [text, name.text()] } else { [name.text(), text] };
        *name = name.string(&parts.concat());
    };
    let is_inner = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '-';
    let has_odd_edge = if side == Side::Prefix { !text.starts_with(char::is_lowercase) } else { text.ends_with('-') };
    let is_odd = affix.kind() == Kind::Str && (has_odd_edge || !text.chars().all(is_inner));
    resources.change_all(|resource| {
        let (group, kind) = (resource.group_and_version().0, resource.kind());
        if matches!(
            (group, kind),
            (_, "Namespace" | "CustomResourceDefinition") | ("apiregistration.k8s.io", "APIService")
        ) {
            return;
        }
        if renames(resource) {
            resource.remember_identity();
            let history = Arc::make_mut(&mut resource.history);
            if side == Side::Prefix { &mut history.prefixes } else { &mut history.suffixes }.push(text.into());
            each(resource.draft_mut(), NAME, None, &mut add);
        }
        each_specified(resource, &others, Some(affix), &mut add);
        if is_odd {
            resource.notes_mut().odd_affixes.push(affix.clone());
        }
    });
}

/// Adds the entries of `pairs` to a map, as strings.
pub fn add_pairs(map: &mut Draft, pairs: &Draft) {
    for (key, value) in pairs.entries() {
        let text = if value.is_set() { value.text() } else { "" };
        map.set(key.text(), if value.kind() == Kind::Unknown { value.clone() } else { value.string(text) });
    }
    if pairs.is_open() || pairs.kind() == Kind::Unknown {
        map.open();
    }
}

pub fn pairs(pairs: &Draft, specs: &[Draft], resources: &mut Resources) {
    if pairs.entries().is_empty() {
        return;
    }
    resources.change_all(|resource| each_specified(resource, specs, Some(pairs), &mut |map| add_pairs(map, pairs)));
}

impl Evaluation<'_> {
    /// An entry of `replicas`. `specs` are the further places that `configurations` name.
    pub fn scale(&mut self, entry: &Draft, specs: &[Draft], resources: &mut Resources) {
        let (name, mut is_found) = (entry.get("name"), false);
        let count = if entry.get("count").is_set() { entry.get("count") } else { name.scalar(Kind::Int, "0") };
        for at in resources.named(name.text()).collect::<Vec<_>>() {
            let resource = &mut resources.all[at];
            if ["Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"].contains(&resource.kind()) {
                is_found = true;
                each(resource.draft_mut(), "spec", Some(&count), &mut |spec| spec.set("replicas", count.clone()));
            }
            is_found |= specs.iter().any(|spec| is_for(spec, resource));
            each_specified(resource, specs, Some(&count), &mut |old| *old = count.clone());
        }
        if !is_found && name.kind() == Kind::Str && resources.are_all_known() {
            self.refuse(&name, Refusal::NoSuchWorkload(name.text().to_owned()));
        }
    }
}
