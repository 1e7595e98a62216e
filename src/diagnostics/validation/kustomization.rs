//! What goes wrong in a kustomization itself.

use crate::diagnostics::Diagnostic;
use crate::diagnostics::prelude::*;
use crate::diagnostics::validation::reading::LIMIT_EXCEEDED;
use crate::workspace::kustomize::{Fault, MAX_NESTING, MAX_PARTS, Problem};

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
        Fault::NoSuchPath(label) => {
            (&MISSING_PATH, format!("This path leads nowhere in {}, so Kustomize cannot build it.", code(label)))
        }
    };
    let severity = if *fault == Fault::MissingInput { Severity::Warning } else { rule.severity };
    Diagnostic { severity, field: field.clone(), ..Diagnostic::new(rule, place.clone(), message) }
}
