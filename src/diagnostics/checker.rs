//! Runs the rules over a file, and remembers each object's result.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::consequences::drop_consequences;
use super::context::{Context, severity};
use super::rule::Check;
use super::{Diagnostic, Finding, Fix, Rule, Severity, fixes, ignore, overlays, redact, rules, validation};
use crate::kube::{self, Object, ObjectId};
use crate::workspace::{File, Reads, Scope, Settings, Workspace};

/// Where each finding takes a search through the object, a rule stops after this many in one object.
pub const MOST_FINDINGS: usize = 200;

/// The number of objects from which one file is checked on every core.
const PARALLEL_FROM: usize = 128;

/// The rules about pods that rest only on what is written, and so hold in a pod that was found by its shape.
const HOLD_BY_SHAPE: &[&str] = &[
    "probe-handler",
    "probe-success-threshold",
    "probe-timeout-above-period",
    "liveness-checks-dependencies",
    "exec-single-string",
    "low-cpu-limit",
    "heap-above-limit",
    "runtime-size-spelling",
    "jvm-will-not-start",
    "gomaxprocs-above-limit",
];

/// An object's diagnostics, which hold for as long as the lookups that they rest on do.
pub(super) struct Outcome {
    pub reads: Reads,
    pub diagnostics: Vec<Arc<Diagnostic>>,
}

type Results = FxHashMap<ObjectId, Arc<Outcome>>;

/// Checks files again and again, running rules only on the objects that a change can affect.
#[derive(Default)]
pub struct Checker {
    files: DashMap<Arc<Path>, Arc<(Arc<Settings>, Results)>>,
}

impl Checker {
    pub fn check(&self, workspace: &Workspace, file: &File) -> Vec<Finding> {
        let before = self.files.get(file.path()).map(|entry| entry.clone()).filter(|entry| entry.0 == file.settings);
        let (findings, results) = run(workspace, file, before.as_ref().map(|entry| &entry.1));
        self.files.insert(file.path().clone(), Arc::new((file.settings.clone(), results.into_iter().collect())));
        findings
    }

    pub fn forget(&self, path: &Path) {
        self.files.remove(path);
    }
}

/// A file's findings in order, after settings and ignore comments.
pub fn check(workspace: &Workspace, file: &File) -> Vec<Finding> {
    run(workspace, file, None).0
}

fn run(workspace: &Workspace, file: &File, before: Option<&Results>) -> (Vec<Finding>, Vec<(ObjectId, Arc<Outcome>)>) {
    let builds = workspace.judging_builds(file);
    let mut found = graded(validation::reading::check(file, !builds.is_empty()), &file.settings);
    overlays::check(workspace, file, &builds, &mut found);
    let judge = |object: &&Arc<Object>| {
        let scope = Scope::of(workspace, file, object)?;
        let known = before.and_then(|before| before.get(&object.id())).filter(|it| scope.agrees_with(&it.reads));
        let outcome = known.cloned().unwrap_or_else(|| {
            let diagnostics = check_object(&scope, &file.settings);
            Arc::new(Outcome { reads: scope.reads(), diagnostics })
        });
        Some((object.id(), outcome))
    };
    let objects: Vec<_> = file.objects().filter(|_| builds.is_empty()).collect();
    let outcomes: Vec<_> = match before.is_none() && objects.len() >= PARALLEL_FROM {
        true => objects.par_iter().filter_map(judge).collect(),
        false => objects.iter().filter_map(judge).collect(),
    };
    found.extend(outcomes.iter().flat_map(|(_, outcome)| &outcome.diagnostics).cloned());
    let place =
        |diagnostic: Arc<Diagnostic>| Some(Finding { span: file.stream.span_of(&diagnostic.place)?, diagnostic });
    let mut findings: Vec<Finding> = found.into_iter().filter_map(place).collect();
    ignore::apply(file, &mut findings);
    redact::apply(workspace, file, &mut findings);
    drop_fixes_to_encrypted_files(workspace, file, &mut findings);
    findings.sort_by_key(|finding| (finding.span, std::cmp::Reverse(finding.diagnostic.severity)));
    (findings, outcomes)
}

fn drop_fixes_to_encrypted_files(workspace: &Workspace, file: &File, findings: &mut [Finding]) {
    let is_encrypted = |path: &Arc<Path>| match path == file.path() {
        true => file.is_encrypted(),
        false => workspace.file(path).is_some_and(|other| other.is_encrypted()),
    };
    let is_barred = |fix: &Fix| fix.changes.iter().any(|change| is_encrypted(&change.place.file));
    for finding in findings.iter_mut().filter(|it| it.diagnostic.fixes.iter().any(is_barred)) {
        Arc::make_mut(&mut finding.diagnostic).fixes.retain(|fix| !is_barred(fix));
    }
}

pub(super) fn check_object(scope: &Scope, settings: &Settings) -> Vec<Arc<Diagnostic>> {
    let pods = scope.pods();
    let sites = kube::sites(scope.object, &pods);
    let references = kube::references(scope.object, &pods);
    let containers = || pods.iter().flat_map(|pod| pod.containers.iter().map(move |container| (pod, container)));
    let probes: Vec<_> = containers().flat_map(|(pod, it)| it.probes().map(move |probe| (pod, it, probe))).collect();
    let (mut cx, is_custom) = (Context::new(scope, &pods), scope.object.is_custom());
    for &rule in rules_about([!pods.is_empty(), !sites.is_empty(), !references.is_empty()]) {
        let is_about_pods = matches!(rule.check, Check::Pod(_) | Check::Container(_) | Check::Probe(_));
        if !cx.is_on(rule) || (is_custom && is_about_pods && !HOLD_BY_SHAPE.contains(&rule.id)) {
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
    let malformed = if !is_one_kind { Default::default() } else { validation::shape::check(&mut cx) };
    let mut found = cx.finish();
    found.retain(|it| !malformed.explains(it));
    // A half-typed line has its syntax error, and nothing else.
    for tree in scope.object.tree().sources() {
        for line in tree.broken_lines().iter().map(|line| tree.place(*line)) {
            found.retain(|it| it.place.doc != line.doc || !line.span.overlaps(it.place.span));
        }
    }
    fixes::spare_aliases(scope.object, &mut found);
    drop_consequences(&mut found);
    graded(found, settings)
}

/// The rules, in order, that have something to look at in an object with or without each of these.
fn rules_about([pods, sites, references]: [bool; 3]) -> &'static [&'static Rule] {
    static LISTS: [OnceLock<Vec<&Rule>>; 8] = [const { OnceLock::new() }; 8];
    let has_subjects = |rule: &&Rule| match rule.check {
        Check::Object(_) => true,
        Check::Pod(_) | Check::Container(_) | Check::Probe(_) => pods,
        Check::Quantity(_) => sites,
        Check::Reference(_) => references,
        Check::Shared => false,
    };
    let list = &LISTS[usize::from(pods) << 2 | usize::from(sites) << 1 | usize::from(references)];
    list.get_or_init(|| rules().filter(has_subjects).collect())
}

pub(super) fn graded(found: Vec<Diagnostic>, settings: &Settings) -> Vec<Arc<Diagnostic>> {
    let grade =
        |it: Diagnostic| Some(Arc::new(Diagnostic { severity: severity(settings, it.rule, it.severity)?, ..it }));
    found.into_iter().filter_map(grade).collect()
}
