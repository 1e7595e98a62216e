//! What goes wrong in a kustomization itself.

use crate::diagnostics::Diagnostic;
use crate::diagnostics::prelude::*;
use crate::diagnostics::validation::reading::LIMIT_EXCEEDED;
use crate::workspace::kustomize::{Fault, MAX_NESTING, MAX_PARTS, OPERATIONS, Problem, Refusal};

macro_rules! with_account {
    ($kustomization:literal) => {
        concat!(
            "#- account.yaml\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\n#- kustomization.yaml\n",
            $kustomization
        )
    };
}

pub static MISSING_FILE: Rule = Rule {
    id: "kustomize-missing-file",
    severity: Severity::Error,
    enabled: true,
    summary: "A kustomization names a file that is not there, or a folder with no kustomization.",
    why: "Kustomize refuses to build. For a generator's input it is a warning, since a file of secrets is often \
          written only just before the build.",
    example: Example::file(with_account!("resources: [acount.yaml]"), with_account!("resources: [account.yaml]")),
    check: Check::Shared,
};

pub static CYCLE: Rule = Rule {
    id: "kustomize-cycle",
    severity: Severity::Error,
    enabled: true,
    summary: "A kustomization that includes itself, directly or through others.",
    why: "Kustomize refuses to build.",
    example: Example::file(with_account!("resources: [account.yaml, .]"), with_account!("resources: [account.yaml]")),
    check: Check::Shared,
};

pub static MATCHES_NOTHING: Rule = Rule {
    id: "patch-matches-nothing",
    severity: Severity::Warning,
    enabled: true,
    summary: "A Kustomize patch that applies to no object.",
    why: "Kustomize passes over a `target` that selects nothing, so the change is lost in silence. Without a `target`, \
          the patch must repeat its object's `apiVersion`, `kind`, name and namespace, or the build fails.",
    example: Example::file(
        with_account!(
            "resources: [account.yaml]\npatches:\n- target: {name: shop}\n  \
             patch: |\n    - {op: add, path: /automountServiceAccountToken, value: false}"
        ),
        with_account!(
            "resources: [account.yaml]\npatches:\n- target: {name: web}\n  \
             patch: |\n    - {op: add, path: /automountServiceAccountToken, value: false}"
        ),
    ),
    check: Check::Shared,
};

pub static MISSING_PATH: Rule = Rule {
    id: "patch-missing-path",
    severity: Severity::Error,
    enabled: true,
    summary: "A JSON patch whose path leads nowhere.",
    why: "Kustomize refuses to build. `add` makes only the last step of its path, and `remove` needs all of them.",
    example: Example::file(
        with_account!(
            "resources: [account.yaml]\npatches:\n- target: {name: web}\n  \
             patch: |\n    - {op: add, path: /metadata/labels/app, value: web}"
        ),
        with_account!(
            "resources: [account.yaml]\npatches:\n- target: {name: web}\n  \
             patch: |\n    - {op: add, path: /metadata/labels, value: {app: web}}"
        ),
    ),
    check: Check::Shared,
};

pub static INVALID_ENTRY: Rule = Rule {
    id: "kustomize-invalid-entry",
    severity: Severity::Error,
    enabled: true,
    summary: "An entry of a kustomization that Kustomize cannot carry out.",
    why: "Kustomize refuses to build. A JSON patch needs a `target` and a known `op`, and a literal needs `=`. \
          `replicas`, a replacement's `source`, and a generator that merges or replaces each need their object.",
    example: Example::file(
        with_account!("resources: [account.yaml]\nconfigMapGenerator:\n- name: web\n  literals: [MODE]"),
        with_account!("resources: [account.yaml]\nconfigMapGenerator:\n- name: web\n  literals: [MODE=live]"),
    ),
    check: Check::Shared,
};

fn refused(refusal: &Refusal) -> String {
    let (fault, advice) = match refusal {
        Refusal::UnknownOperation(verb) => (
            format!("{} is not an operation", code(verb)),
            match phrase::nearest(verb, OPERATIONS) {
                Some(near) => format!("Did you mean `{near}`?"),
                None => format!("Use {}.", phrase::list(OPERATIONS.map(code), "or")),
            },
        ),
        Refusal::UntargetedJsonPatch => {
            ("This JSON patch names no object".into(), "It needs a `target`, in an entry of `patches`.".into())
        }
        Refusal::LiteralWithoutValue => ("This literal has no `=`".into(), "Write it as `KEY=value`.".into()),
        Refusal::NothingToChange(label) => (
            format!("There is no {} to merge into or replace", code(label)),
            "Give it the name and namespace of one in a base, or remove `behavior`.".into(),
        ),
        Refusal::NoSuchWorkload(name) => (
            format!("No Deployment, StatefulSet, ReplicaSet or ReplicationController is named {}", code(name)),
            "Correct the name, or remove the entry.".into(),
        ),
        Refusal::NoSource => ("This source selects no object".into(), "Correct its `kind`, name or namespace.".into()),
    };
    format!("{fault}, so the build fails. {advice}")
}

pub fn diagnostic(Problem { place, field, fault }: &Problem) -> Diagnostic {
    let (rule, message) = match fault {
        Fault::MissingFile => (&MISSING_FILE, "There is no such file, so Kustomize cannot build this.".to_owned()),
        Fault::MissingInput => (&MISSING_FILE, "There is no such file. It must be there before the build.".to_owned()),
        Fault::NoKustomization => {
            (&MISSING_FILE, "This folder has no `kustomization.yaml`. Add one, or list its files.".to_owned())
        }
        Fault::Cycle => (&CYCLE, "This leads back to this kustomization, so Kustomize cannot build it.".to_owned()),
        Fault::TooDeep => (&LIMIT_EXCEEDED, format!("Kustomizations are nested more than {MAX_NESTING} deep here.")),
        Fault::TooLarge => {
            (&LIMIT_EXCEEDED, format!("This builds to more than {MAX_PARTS} objects and copied values."))
        }
        Fault::SelectsNothing => {
            (&MATCHES_NOTHING, "This target selects no object, so the patch does nothing.".to_owned())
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
        Fault::Refused(refusal) => (&INVALID_ENTRY, refused(refusal)),
        Fault::NoSuchPath(label) => {
            (&MISSING_PATH, format!("This path leads nowhere in {}, so Kustomize cannot build it.", code(label)))
        }
    };
    let severity = if *fault == Fault::MissingInput { Severity::Warning } else { rule.severity };
    Diagnostic { severity, field: field.clone(), ..Diagnostic::new(rule, place.clone(), message) }
}
