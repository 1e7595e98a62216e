//! The wording of what a build finds wrong with its kustomizations.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Fault, Located, MAX_NESTING, MAX_PARTS, Problem, refusals};
use crate::model;
use crate::model::rule::BuildRule;
use crate::model::rule::DUPLICATE_KEY;
use crate::model::rule::DUPLICATE_OBJECT;
use crate::model::rule::LIMIT_EXCEEDED;
use crate::phrase::code;
use crate::render::Built;
use crate::render::kustomize::rules;

/// The problems in words. `objects` are those of their build.
pub fn problems(found: Vec<Problem>, objects: &[Built]) -> Vec<model::Problem> {
    let mut files_by_kind: FxHashMap<String, Arc<[Arc<Path>]>> = FxHashMap::default();
    let word = |Problem { place, field, fault, related }: Problem| {
        let (rule, message) = worded(&fault);
        let note = if matches!(fault, Fault::OtherNamespace { .. }) { "the reference" } else { "the first definition" };
        // A change to an object of the kind that the entry is for, such as a new name, may be what broke it.
        let files_of = |kind: &String| {
            let of_kind = objects.iter().map(|it| &it.draft).filter(|it| it.text_of("kind") == kind);
            of_kind.map(|it| it.origin().tree().file().clone()).collect()
        };
        let causes =
            fault.subject_kind().map(|kind| files_by_kind.entry(kind.to_owned()).or_insert_with_key(files_of).clone());
        model::Problem {
            rule,
            place,
            field,
            message: message.into(),
            related: related.into_iter().map(|place| (place, note.to_owned())).collect(),
            causes,
            is_fatal: fault.stops_the_build(),
            needs_every_unit: fault.is_idle_entry(),
            found_in: Vec::new(),
            fixes: Vec::new(),
            output: None,
        }
    };
    found.into_iter().map(word).collect()
}

fn worded(fault: &Fault) -> (&'static BuildRule, String) {
    match fault {
        Fault::MissingFile => {
            (&rules::MISSING_FILE, "There is no such file, so Kustomize cannot build this.".to_owned())
        }
        Fault::MissingInput => (
            &rules::MISSING_FILE,
            "There is no such file, so Kustomize cannot build this until it is written.".to_owned(),
        ),
        Fault::NoKustomization => (
            &rules::MISSING_FILE,
            "This folder has no `kustomization.yaml` for Kustomize. Add one, or list its files.".to_owned(),
        ),
        Fault::Cycle => {
            (&rules::CYCLE, "This leads back to this kustomization, so Kustomize cannot build it.".to_owned())
        }
        Fault::TooDeep => (&LIMIT_EXCEEDED, format!("Kustomizations are nested more than {MAX_NESTING} deep here.")),
        Fault::TooLarge => {
            (&LIMIT_EXCEEDED, format!("This builds to more than {MAX_PARTS} objects and copied values."))
        }
        Fault::NoSuchObject(label, elsewhere) => {
            let advice = match elsewhere {
                Some(namespace) => format!("There is one in {}: give the patch that namespace.", code(namespace)),
                None => "Correct its `apiVersion`, `kind` or name, or give it a `target`.".to_owned(),
            };
            (
                &rules::MATCHES_NOTHING,
                format!("This patch for {} matches no object, so the build fails. {advice}", code(label)),
            )
        }
        Fault::NoSuchPath(label) => {
            (&rules::MISSING_PATH, format!("This path leads nowhere in {}, so Kustomize cannot build it.", code(label)))
        }
        Fault::DuplicateObject(label) => {
            (&DUPLICATE_OBJECT, format!("{} is defined twice, so Kustomize cannot build it.", code(label)))
        }
        Fault::IncludedTwice(label) => (
            &DUPLICATE_OBJECT,
            format!(
                "This puts {} in the build twice, so Kustomize cannot build it. Include it once, or give each copy a \
                 prefix or a namespace of its own.",
                code(label)
            ),
        ),
        Fault::DuplicateKey => {
            (&DUPLICATE_KEY, "This key is written twice, so Kustomize cannot build this.".to_owned())
        }
        Fault::Refused(refusal) => (&rules::INVALID_ENTRY, refusals::message(refusal)),
        Fault::OutsideFolder => (
            &rules::OUTSIDE_FOLDER,
            "This file is outside the kustomization's folder, so Kustomize refuses it unless its load restriction is \
             lifted. Move it or include it through a base, or set `kustomize-load-restrictor` to `none`."
                .to_owned(),
        ),
        Fault::SelectsNothing => {
            let message = "No object in this build has the kind, name, namespace and labels of this `target`, so the patch \
                           does nothing. Check them against `podsight render`; a name counts with or without its prefix.";
            (&rules::MATCHES_NOTHING, message.to_owned())
        }
        Fault::NoMergeKey { key, drops_others } => {
            let others = if *drops_others { ", and items of the base's list with it" } else { "" };
            let key = code(key);
            (
                &rules::MISSING_MERGE_KEY,
                format!("This list is merged by {key}, so Kustomize drops this item{others}. Add its {key}."),
            )
        }
        Fault::UnusedImage(name) => (
            &rules::UNUSED_IMAGE,
            format!(
                "No container has the image {}, so this entry does nothing. Write the whole name as the base gives it, \
                 or remove the entry.",
                code(name)
            ),
        ),
        Fault::OtherNamespace { generated, user } => (&rules::GENERATOR_NAMESPACE, other_namespace(generated, user)),
    }
}

fn other_namespace(generated: &Located, user: &Located) -> String {
    let located = |it: &Located| match &it.namespace {
        Some(namespace) => format!("{} is in {}", code(&it.label), code(namespace)),
        None => format!("{} has no namespace", code(&it.label)),
    };
    let advice = match &user.namespace {
        Some(namespace) => {
            format!("Set {} here or for the whole kustomization.", code(&format!("namespace: {namespace}")))
        }
        None => "Give both the same namespace.".to_owned(),
    };
    format!(
        "The generated {} and {}, so its reference gets no hash and names nothing in the build. {advice}",
        located(generated),
        located(user)
    )
}
