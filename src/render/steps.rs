//! What each step of a plan does to the objects.

use rustc_hash::FxHashSet;

use super::kustomize::{self, Start};
use super::variables::Unset;
use super::{Built, Output, Plan, Precision, Reader, Step};
use crate::kube::{GroupKind, group_of};
use crate::model::{Problem, hash};
use crate::phrase::code;
use crate::render::deploy::rules::MISSING_NAMESPACE;
use crate::schema::BuiltInKind;
use crate::yaml::{Draft, Extent, Kind};

pub fn apply(reader: Reader, plan: &Plan, step: &Step, precision: Precision, output: &mut Output) {
    if let Step::Kustomize { at, amendments } = step {
        // Helm installs what is in `crds/` before it renders, so no post-renderer sees that.
        let is_spared = |it: &mut Built| {
            let is_hook = || it.draft.peek("metadata").peek("annotations").peek("helm.sh/hook").is_set();
            it.history.chart.as_ref().is_some_and(|it| it.is_from_crds) || (amendments.spares_hooks && is_hook())
        };
        let spared = output.objects.extract_if(.., is_spared).collect();
        let start = Start::Objects { objects: std::mem::replace(&mut output.objects, spared), is_open: output.is_open };
        let (mut patched, _) = kustomize::run(reader, start, Some(at), amendments, &plan.settings, precision);
        // A patch may be meant for an object that is not in view.
        patched.targets.iter_mut().for_each(|(_, may_select)| *may_select |= output.is_open);
        return output.append(patched);
    }
    if matches!(step, Step::KeepLast) {
        // Several sources are the way to override an object. In one source, a rule reports the pair and needs both.
        if plan.sources.len() > 1 || precision == Precision::Exact {
            keep_last(output);
        }
        return;
    }
    for object in &mut output.objects {
        // A large CRD is not copied for the sake of a label, or of a dollar sign in a description.
        if precision == Precision::Checked && object.draft.text_of("kind") == "CustomResourceDefinition" {
            if let Step::Substitute(variables) = step
                && object.draft.origin().tree().source().contains("${")
            {
                variables.substitute(&mut object.draft.clone(), Unset::Unknown, &mut output.problems);
            }
            continue;
        }
        match (step, precision) {
            (Step::Substitute(variables), Precision::Exact) => {
                variables.substitute(&mut object.draft, Unset::Empty, &mut output.problems)
            }
            (Step::Substitute(variables), Precision::Checked) => {
                variables.substitute(&mut object.draft, Unset::Unknown, &mut output.problems)
            }
            (Step::AddMetadata(metadata), _) => {
                for key in ["labels", "annotations"] {
                    kustomize::add_metadata(&mut object.draft, key, &metadata.get(key));
                }
            }
            (Step::DefaultNamespace(namespace), _) => default_namespace(&mut object.draft, namespace),
            (Step::RequireNamespace, Precision::Checked) => {
                output.problems.extend(missing_namespace(plan, object));
                continue;
            }
            (Step::RequireNamespace, Precision::Exact) => continue,
            (Step::MarkOwner(labels), Precision::Exact) => kustomize::add_metadata(&mut object.draft, "labels", labels),
            (Step::MarkOwner(_), Precision::Checked) | (Step::Kustomize { .. } | Step::KeepLast, _) => continue,
        }
        if object.written.is_some() && !object.draft.is_as_written() {
            object.written = None;
        }
    }
}

fn keep_last(output: &mut Output) {
    let mut seen = FxHashSet::default();
    let mut is_last = |object: &Built| {
        let (draft, metadata) = (&object.draft, object.draft.peek("metadata"));
        let kind = GroupKind::new(group_of(draft.text_of("apiVersion")), draft.text_of("kind"));
        let namespace = if kind.is_namespaced() == Some(false) { "" } else { metadata.text_of("namespace") };
        let name = metadata.peek("name");
        name.kind() != Kind::Str || object.is_fragment || seen.insert(hash((kind, namespace, name.text())))
    };
    output.objects.reverse();
    output.objects.retain(|it| is_last(it));
    output.objects.reverse();
}

fn missing_namespace(plan: &Plan, object: &Built) -> Option<Problem> {
    let (draft, metadata) = (&object.draft, object.draft.peek("metadata"));
    let kind = GroupKind::new(group_of(draft.text_of("apiVersion")), draft.text_of("kind"));
    let is_known = BuiltInKind::find(draft.text_of("apiVersion"), kind.name).is_some_and(|it| it.namespaced);
    let namespace = metadata.peek("namespace");
    let is_missing = namespace.kind() != Kind::Unknown && namespace.text().is_empty() && !metadata.is_open();
    let is_certain = object.extent == Extent::Whole && !object.is_fragment && metadata.kind() == Kind::Map;
    if !(is_known || kind.group.ends_with(".toolkit.fluxcd.io")) || !is_missing || !is_certain {
        return None;
    }
    let deployer = plan.deployer.as_ref()?;
    let message = format!(
        "This {} has no namespace, and Flux has no default, so {} fails. Set one here, or `targetNamespace` there.",
        kind.name,
        code(&deployer.label())
    );
    let mut problem = Problem::at(&MISSING_NAMESPACE, metadata.get("name").origin(), message);
    problem.related.push((deployer.root().at("metadata.name").mark(), "deployed by this".to_owned()));
    Some(problem)
}

fn default_namespace(object: &mut Draft, namespace: &Draft) {
    let kind = GroupKind::new(group_of(object.text_of("apiVersion")), object.text_of("kind"));
    let is_namespaced = kind.is_namespaced().unwrap_or(!kind.name.starts_with("Cluster"));
    if is_namespaced
        && object.peek("metadata").text_of("namespace").is_empty()
        && let Some(metadata) = object.get_mut("metadata")
    {
        metadata.set("namespace", namespace.clone());
    }
}
