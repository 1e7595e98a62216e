//! The findings that keep something from being rendered. No setting or comment lifts them, as none would for Kustomize.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{is_allowed, own_fields, problems};
use crate::diagnostics::validation::reading;
use crate::diagnostics::{Diagnostic, Finding, Severity, redact};
use crate::workspace::kustomize::{Fault, Kustomization, Output};
use crate::workspace::{File, Workspace};

/// The errors in the YAML of a plain file's manifests.
pub fn obstacles_to_reading(workspace: &Workspace, file: &File) -> Vec<Finding> {
    placed(workspace, file, errors(reading::check(file, false)))
}

/// By file, the errors that stop the build of `own`, and the warnings about files outside the load restriction.
pub fn obstacles_to_build(
    workspace: &Workspace,
    own: &Kustomization,
    output: &Output,
) -> Vec<(Arc<File>, Vec<Finding>)> {
    let settings = workspace.kustomization_in(&own.folder).map(|file| file.settings.clone()).unwrap_or_default();
    let mut by_file = FxHashMap::<_, Vec<Diagnostic>>::default();
    for problem in &output.problems {
        if problem.fault.stops_the_build()
            || (problem.fault == Fault::OutsideFolder && !is_allowed(&problem.fault, &settings))
        {
            by_file.entry(&problem.place.file).or_default().push(problems::diagnostic(problem));
        }
    }
    let mut found = Vec::new();
    for file in &output.files {
        let mut diagnostics = errors(reading::check(file, true));
        diagnostics
            .extend(errors(file.kustomization().map(|own| own_fields(workspace, file, own)).unwrap_or_default()));
        diagnostics.extend(by_file.remove(file.path()).unwrap_or_default());
        if !diagnostics.is_empty() {
            found.push((file.clone(), placed(workspace, file, diagnostics)));
        }
    }
    found
}

fn errors(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.retain(|it| it.severity == Severity::Error);
    diagnostics
}

/// In order, and one at each place.
fn placed(workspace: &Workspace, file: &File, diagnostics: Vec<Diagnostic>) -> Vec<Finding> {
    let place = |it: Diagnostic| Some(Finding { span: file.stream.span_of(&it.place)?, diagnostic: Arc::new(it) });
    let mut seen = FxHashSet::default();
    let mut findings: Vec<Finding> =
        diagnostics.into_iter().filter_map(place).filter(|it| seen.insert(it.span)).collect();
    redact::apply(workspace, file, &mut findings);
    findings.sort_by_key(|it| it.span);
    findings
}
