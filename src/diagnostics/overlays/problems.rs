//! The wording of what a build finds wrong with its kustomizations.

use super::refusals;
use crate::diagnostics::phrase::code;
use crate::diagnostics::rules::duplicate_object;
use crate::diagnostics::validation::kustomization::*;
use crate::diagnostics::validation::reading::{DUPLICATE_KEY, LIMIT_EXCEEDED};
use crate::diagnostics::{Diagnostic, Rule, Severity};
use crate::workspace::kustomize::{Fault, Located, MAX_NESTING, MAX_PARTS, Problem};

pub fn diagnostic(Problem { place, field, fault, related }: &Problem) -> Diagnostic {
    let (rule, message) = worded(fault);
    let severity = if fault.stops_the_build() { Severity::Error } else { rule.severity };
    let note = if matches!(fault, Fault::OtherNamespace { .. }) { "the reference" } else { "the first definition" };
    let related = related.iter().map(|place| (place.clone(), note.to_owned())).collect();
    Diagnostic { severity, field: field.clone(), related, ..Diagnostic::new(rule, place.clone(), message) }
}

fn worded(fault: &Fault) -> (&'static Rule, String) {
    match fault {
        Fault::MissingFile => (&MISSING_FILE, "There is no such file, so Kustomize cannot build this.".to_owned()),
        Fault::MissingInput => {
            (&MISSING_FILE, "There is no such file, so Kustomize cannot build this until it is written.".to_owned())
        }
        Fault::NoKustomization => (
            &MISSING_FILE,
            "This folder has no `kustomization.yaml` for Kustomize. Add one, or list its files.".to_owned(),
        ),
        Fault::Cycle => (&CYCLE, "This leads back to this kustomization, so Kustomize cannot build it.".to_owned()),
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
                &MATCHES_NOTHING,
                format!("This patch for {} matches no object, so the build fails. {advice}", code(label)),
            )
        }
        Fault::NoSuchPath(label) => {
            (&MISSING_PATH, format!("This path leads nowhere in {}, so Kustomize cannot build it.", code(label)))
        }
        Fault::DuplicateObject(label) => {
            (&duplicate_object::RULE, format!("{} is defined twice, so Kustomize cannot build it.", code(label)))
        }
        Fault::IncludedTwice(label) => (
            &duplicate_object::RULE,
            format!(
                "This puts {} in the build twice, so Kustomize cannot build it. Include it once, or give each copy a \
                 prefix or a namespace of its own.",
                code(label)
            ),
        ),
        Fault::DuplicateKey => {
            (&DUPLICATE_KEY, "This key is written twice, so Kustomize cannot build this.".to_owned())
        }
        Fault::Refused(refusal) => (&INVALID_ENTRY, refusals::message(refusal)),
        Fault::OutsideFolder => (
            &OUTSIDE_FOLDER,
            "This file is outside the kustomization's folder, so Kustomize refuses it unless its load restriction is \
             lifted. Move it or include it through a base, or set `kustomize-load-restrictor` to `none`."
                .to_owned(),
        ),
        Fault::SelectsNothing => {
            (&MATCHES_NOTHING, "This target selects no object, so the patch does nothing.".to_owned())
        }
        Fault::UnusedImage(name) => (
            &UNUSED_IMAGE,
            format!(
                "No container has the image {}, so this entry does nothing. Write the whole name as the base gives it, \
                 or remove the entry.",
                code(name)
            ),
        ),
        Fault::OtherNamespace { generated, user } => (&GENERATOR_NAMESPACE, other_namespace(generated, user)),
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
