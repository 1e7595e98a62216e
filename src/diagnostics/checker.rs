//! Runs the rules over a file, and remembers each object's result.

use std::path::Path;
use std::sync::Arc;

use super::consequences::drop_consequences;
use super::context::{Context, severity};
use super::outcomes::Outcomes;
use super::rule::{Check, Trait};
use super::{Diagnostic, Finding, Fix, Severity, fixes, ignore, rules, units, validation};
use crate::compare::Change;
use crate::kube;
use crate::model::cache::Cache;
use crate::model::{File, Settings};
use crate::secrets::{self, Secrets};
use crate::workspace::{Scope, Workspace};

/// Where each finding takes a search through the object, a rule stops after this many in one object.
pub const MOST_FINDINGS: usize = 200;

/// Checks files again and again, running rules only on the objects that a change can affect.
#[derive(Default)]
pub struct Checker {
    outcomes: Outcomes,
    secret_cache: secrets::Cache,
}

impl Checker {
    /// A file's findings in order, after settings and ignore comments.
    pub fn check(&self, workspace: &Workspace, file: &File) -> Vec<Finding> {
        self.check_with(workspace, file, &[])
    }

    /// [`Self::check`], with those of the `explored` diagnostics that are in `file` and say something new.
    pub fn check_with(&self, workspace: &Workspace, file: &File, explored: &[Arc<Diagnostic>]) -> Vec<Finding> {
        let mut found = units::check(&self.outcomes, workspace, file);
        for error in explored.iter().filter(|it| it.place.file == *file.path()) {
            let is_about_same = |it: &Arc<Diagnostic>| it.rule.id == error.rule.id && it.place == error.place;
            // The text of a branch that nothing runs gets only a warning, which this now confirms.
            found.retain(|it| !is_about_same(it) || it.severity >= error.severity);
            if !found.iter().any(is_about_same) {
                found.push(error.clone());
            }
        }
        findings(workspace, file, found)
    }

    /// The secrets of a snapshot, with what is kept from earlier ones.
    pub fn secrets<'a>(&'a self, workspace: &'a Workspace) -> Secrets<'a> {
        self.secrets_of_all([workspace])
    }

    pub fn secrets_of_all<'a>(&'a self, workspaces: impl IntoIterator<Item = &'a Workspace>) -> Secrets<'a> {
        Secrets::of_all(workspaces).with_cache(&self.secret_cache)
    }

    /// Frees what is kept for the units of this file.
    pub fn forget(&self, path: &Path) {
        self.outcomes.forget(path);
    }
}

/// The findings in each file for the updates that the server refuses, after settings and ignore comments.
pub fn refused_updates<'a>(workspace: &'a Workspace, changes: &[Change]) -> Vec<(&'a Arc<File>, Vec<Finding>)> {
    let mut by_file = std::collections::BTreeMap::<_, Vec<_>>::new();
    for diagnostic in validation::immutable_field::diagnostics(changes) {
        by_file.entry(diagnostic.place.file.clone()).or_default().push(diagnostic);
    }
    let in_file = |(path, found): (Arc<Path>, _)| {
        let file = workspace.file(&path)?;
        let mut found = findings(workspace, file, found);
        // Whether an ignore comment is needed is for a whole check to say.
        found.retain(|it| it.diagnostic.rule.has(Trait::NeedsHistory));
        Some((file, found))
    };
    by_file.into_iter().filter_map(in_file).collect()
}

/// [`Checker::check`], with nothing kept.
#[cfg(any(test, fuzzing))]
pub fn check(workspace: &Workspace, file: &File) -> Vec<Finding> {
    Checker::default().check(workspace, file)
}

fn findings(workspace: &Workspace, file: &File, found: Vec<Arc<Diagnostic>>) -> Vec<Finding> {
    let place =
        |diagnostic: Arc<Diagnostic>| Some(Finding { span: file.stream.span_of(&diagnostic.place)?, diagnostic });
    let mut findings: Vec<Finding> = found.into_iter().filter_map(place).collect();
    ignore::apply(file, &mut findings);

    drop_barred_fixes(workspace, file, &mut findings);
    findings.sort_by_key(|finding| (finding.span, std::cmp::Reverse(finding.diagnostic.severity)));
    findings
}

/// No fix edits a file that is encrypted, or one that was pulled.
fn drop_barred_fixes(workspace: &Workspace, file: &File, findings: &mut [Finding]) {
    let is_encrypted = |path: &Arc<Path>| match path == file.path() {
        true => file.is_encrypted(),
        false => workspace.file(path).is_some_and(|other| other.is_encrypted()),
    };
    let is_barred = |fix: &Fix| {
        fix.changes.iter().any(|it| is_encrypted(&it.place.file) || Cache::around(&it.place.file).is_some())
    };
    for finding in findings.iter_mut().filter(|it| it.diagnostic.fixes.iter().any(is_barred)) {
        Arc::make_mut(&mut finding.diagnostic).fixes.retain(|fix| !is_barred(fix));
    }
}

pub(super) fn check_object(scope: &Scope, settings: &Settings) -> Vec<Arc<Diagnostic>> {
    let mut found = every_finding(scope);
    fixes::spare_aliases(scope.object, &mut found);
    drop_consequences(&mut found);
    graded(found, settings)
}

/// What the rules find in an object, with each field that one written mistake reaches.
pub(super) fn every_finding(scope: &Scope) -> Vec<Diagnostic> {
    let pods = scope.pods();
    let sites = kube::sites(scope.object, &pods);
    let references = kube::references(scope.object, &pods);
    let containers = || pods.iter().flat_map(|pod| pod.containers.iter().map(move |container| (pod, container)));
    let probes: Vec<_> = containers().flat_map(|(pod, it)| it.probes().map(move |probe| (pod, it, probe))).collect();
    let (mut cx, is_custom) =
        (Context::new(scope, &pods), scope.object.is_custom() && !kube::custom_kinds::is_workload(scope.object));
    for rule in rules() {
        let has_subjects = match rule.check {
            Check::Object(_) => true,
            Check::Pod(_) | Check::Container(_) | Check::Probe(_) => !pods.is_empty(),
            Check::Quantity(_) => !sites.is_empty(),
            Check::Reference(_) => !references.is_empty(),
            Check::Shared => false,
        };
        let is_about_pods = matches!(rule.check, Check::Pod(_) | Check::Container(_) | Check::Probe(_));
        if !has_subjects || !cx.is_on(rule) || (is_custom && is_about_pods && !rule.has(Trait::HoldsInCustomResources))
        {
            continue;
        }
        // Only a CRD makes errors in a custom resource.
        cx.gravest =
            if is_custom && !matches!(rule.check, Check::Object(_)) { Severity::Warning } else { Severity::Error };
        match rule.check {
            Check::Object(check) => check(&mut cx),
            Check::Pod(check) => pods.iter().for_each(|pod| check(&mut cx, pod)),
            Check::Container(check) => containers().for_each(|(pod, container)| check(&mut cx, pod, container)),
            Check::Probe(check) => probes.iter().for_each(|&(pod, it, probe)| check(&mut cx, pod, it, probe)),
            Check::Quantity(check) => sites.iter().for_each(|site| check(&mut cx, *site)),
            Check::Reference(check) => {
                let most = cx.count() + MOST_FINDINGS;
                for reference in &references {
                    check(&mut cx, reference);
                    if cx.count() >= most {
                        break;
                    }
                }
            }
            Check::Shared => {}
        }
    }
    // A template may choose between kinds, each with fields of its own.
    let is_one_kind = ["kind", "apiVersion"].iter().all(|key| scope.object.root().alternatives(key).count() == 1);
    let malformed = if !is_one_kind { Default::default() } else { validation::schema::check(&mut cx) };
    let mut found = cx.finish();
    found.retain(|it| !malformed.explains(it));
    // A half-typed line has its syntax error, and nothing else.
    for tree in scope.object.tree().sources() {
        for line in tree.broken_lines().iter().map(|line| tree.place(*line)) {
            found.retain(|it| it.place.doc != line.doc || !line.span.overlaps(it.place.span));
        }
    }
    found
}

pub(super) fn graded(found: Vec<Diagnostic>, settings: &Settings) -> Vec<Arc<Diagnostic>> {
    let grade =
        |it: Diagnostic| Some(Arc::new(Diagnostic { severity: severity(settings, it.rule, it.severity)?, ..it }));
    found.into_iter().filter_map(grade).collect()
}
