//! Judges a file by what the kustomizations that use it build.

mod blame;
mod obstacles;
mod problems;
mod refusals;
mod unlisted;

use std::sync::{Arc, PoisonError};

use rustc_hash::FxHashMap;

use super::checker::{Outcome, check_object, graded};
use super::context::{Context, severity};
use super::phrase::{self, code};
use super::validation::{kustomization, reading, shape};
use super::{Diagnostic, Severity};
use crate::workspace::kustomize::{Build, Fault, Kustomization, Member, overlay_names};
use crate::workspace::settings::LoadRestrictor;
use crate::workspace::{File, Scope, Settings, Workspace};
use crate::yaml::{Node, Place};
pub use obstacles::{obstacles_to_build, obstacles_to_reading};

/// The rules that hold of a part of an object, whatever it is merged with.
const HOLD_IN_FRAGMENTS: &[&str] = &[
    "unknown-field",
    "wrong-type",
    "invalid-value",
    "deprecated-field",
    "invalid-quantity",
    "negative-quantity",
    "request-above-limit",
    "fractional-bytes",
    "memory-too-small",
    "cpu-byte-suffix",
    "decimal-memory-unit",
];

const MOST_NAMED: usize = 3;

/// One mistake, and the builds that have it.
struct Shared {
    first: Arc<Diagnostic>,
    /// Those in which it reads as `first` does.
    alike: Vec<usize>,
    others: Vec<usize>,
    /// Whether it is one only if every build has it, as a component's patch need not apply to every overlay.
    needs_all: bool,
}

/// Adds to `found`, which holds the findings about the file's YAML. `builds` are those that judge the file.
pub fn check(workspace: &Workspace, file: &File, builds: &[&Build], found: &mut Vec<Arc<Diagnostic>>) {
    found.extend(graded(Vec::from_iter(unlisted::check(workspace, file)), &file.settings));
    if builds.is_empty() {
        return;
    }
    let own =
        file.kustomization().map(|own| graded(own_fields(workspace, file, own), &file.settings)).unwrap_or_default();
    let mut built = in_builds(workspace, file, builds);
    drop_repeats(&mut built, &own);
    // Kustomize refuses a repeated key that kubectl lets pass, and the same fixes mend it.
    for error in built.iter_mut().filter(|it| it.rule.id == reading::DUPLICATE_KEY.id) {
        if let Some(at) = found.iter().position(|it| it.place == error.place) {
            let (warning, error) = (found.remove(at), Arc::make_mut(error));
            (error.related, error.fixes) = (warning.related.clone(), warning.fixes.clone());
        }
    }
    found.extend(built.into_iter().chain(own));
}

/// Drops each refusal of Kustomize that only follows from a mistake which another error names more exactly.
fn drop_repeats(built: &mut Vec<Arc<Diagnostic>>, own: &[Arc<Diagnostic>]) {
    let is_refusal = |it: &Diagnostic| it.rule.id == kustomization::INVALID_ENTRY.id;
    let is_error = |it: &&Arc<Diagnostic>| it.severity == Severity::Error && !is_refusal(it);
    let places: Vec<Place> = built.iter().filter(is_error).map(|it| it.place.clone()).collect();
    // Such as `patches[2`, for all of that entry.
    let entry = |it: &Diagnostic| it.field.split([']', '.']).next().unwrap_or_default().to_owned();
    let entries: Vec<_> = own.iter().filter(is_error).map(|it| (it.place.doc, entry(it))).collect();
    built.retain(|it| !is_refusal(it) || !(places.contains(&it.place) || entries.contains(&(it.place.doc, entry(it)))));
}

fn is_allowed(fault: &Fault, settings: &Settings) -> bool {
    *fault == Fault::OutsideFolder && settings.load_restrictor == LoadRestrictor::None
}

fn in_builds(workspace: &Workspace, file: &File, builds: &[&Build]) -> Vec<Arc<Diagnostic>> {
    let (mut all, mut positions) = (Vec::<Shared>::new(), FxHashMap::default());
    for (at, build) in builds.iter().enumerate() {
        let mut note = |diagnostic: &Arc<Diagnostic>, needs_all| {
            let key = (diagnostic.place.doc, diagnostic.place.span, diagnostic.rule.id);
            let position = *positions.entry(key).or_insert_with(|| {
                all.push(Shared { first: diagnostic.clone(), alike: Vec::new(), others: Vec::new(), needs_all });
                all.len() - 1
            });
            let shared = &mut all[position];
            if shared.alike.last() != Some(&at) && shared.others.last() != Some(&at) {
                if shared.first.message == diagnostic.message { &mut shared.alike } else { &mut shared.others }
                    .push(at);
            }
        };
        for problem in build.problems_in(file.path()).iter().filter(|it| !is_allowed(&it.fault, &build.settings)) {
            let found = graded(vec![problems::diagnostic(problem)], &build.settings);
            found.iter().for_each(|it| note(it, problem.fault.is_idle_entry()));
        }
        for member in build.members_from(file.path()) {
            let outcome = outcome(workspace, build, member);
            outcome.diagnostics.iter().filter(|it| it.place.file == *file.path()).for_each(|it| note(it, false));
        }
    }
    all.retain(|it| !it.needs_all || it.alike.len() == builds.len());
    let names = if all.is_empty() { Vec::new() } else { overlay_names(builds) };
    all.into_iter().filter_map(|shared| shared.worded(file, builds, &names)).collect()
}

impl Shared {
    fn worded(self, file: &File, builds: &[&Build], names: &[String]) -> Option<Arc<Diagnostic>> {
        let mut diagnostic = Diagnostic::clone(&self.first);
        if file.settings.rules.contains_key(diagnostic.rule.id) {
            diagnostic.severity = severity(&file.settings, diagnostic.rule, diagnostic.severity)?;
        }
        let is_everywhere = self.alike.len() + self.others.len() == builds.len();
        if !is_everywhere {
            // The other overlays would change too.
            diagnostic.fixes.iter_mut().for_each(|fix| fix.safe = false);
        }
        let build = builds[self.alike[0]];
        let is_patched = build.is_patch(diagnostic.place.doc)
            && diagnostic.related.iter().any(|it| it.0.doc != diagnostic.place.doc);
        if self.alike.len() < builds.len() || is_patched {
            let listed = |builds: &[usize]| {
                let shown = builds.iter().take(MOST_NAMED).map(|at| code(&names[*at]));
                let more = builds.len().checked_sub(MOST_NAMED).filter(|more| *more > 0);
                phrase::list(shown.chain(more.map(|more| format!("{more} more"))), "and")
            };
            let noun = if self.alike.len() == 1 { "overlay" } else { "overlays" };
            let likewise = if self.others.is_empty() {
                String::new()
            } else {
                format!(", and likewise in {}", listed(&self.others))
            };
            diagnostic.message += &format!(" (In {noun} {}{likewise}.)", listed(&self.alike));
        }
        Some(Arc::new(diagnostic))
    }
}

/// Each member is checked once, however many files have a part in it, and again when what it looked at changes.
fn outcome(workspace: &Workspace, build: &Build, member: &Member) -> Arc<Outcome> {
    let mut memo = member.memo.lock().unwrap_or_else(PoisonError::into_inner);
    let known = memo.clone().and_then(|it| it.downcast::<Outcome>().ok());
    let scope = Scope::in_build(workspace, build, &member.object);
    known.filter(|it| scope.agrees_with(&it.reads)).unwrap_or_else(|| {
        let mut diagnostics = check_object(&scope, &build.settings);
        diagnostics.retain(|it| match () {
            () if member.is_fragment => HOLD_IN_FRAGMENTS.contains(&it.rule.id),
            () => !build.is_foundation || it.rule.id != shape::missing_field::RULE.id,
        });
        if !diagnostics.is_empty() {
            let (made, values) = survey(&scope, member);
            diagnostics.iter_mut().map(Arc::make_mut).for_each(|it| adjust(it, member, &made, &values));
            blame::stray_containers(&mut diagnostics, member);
            blame::spoiling_affixes(&mut diagnostics, member);
        }
        let outcome = Arc::new(Outcome { reads: scope.reads(), diagnostics });
        *memo = Some(outcome.clone());
        outcome
    })
}

type Values<'a> = FxHashMap<Place, Node<'a>>;

/// By where they are written: the names of like objects that the build changed, and the values of a patched one.
fn survey<'a>(scope: &Scope<'a>, member: &'a Member) -> (Vec<Place>, Values<'a>) {
    let names = ["ConfigMap", "Secret", "Service", "ServiceAccount", "PersistentVolumeClaim"];
    let names = names.into_iter().flat_map(|kind| scope.neighbours(kind)).map(|it| it.root().at("metadata.name"));
    let values = member.object.root().descendants().take_while(|_| !member.patches.is_empty());
    (
        names.filter(|name| !name.same_value(name.origin())).map(Node::mark).collect(),
        values.filter(|it| it.is_scalar()).map(|it| (it.mark(), it)).collect(),
    )
}

/// Where two values clash, blames the patch that came last, and keeps its value out of the base.
fn adjust(diagnostic: &mut Diagnostic, member: &Member, made: &[Place], values: &Values) {
    if diagnostic.related.iter().any(|(place, _)| made.contains(place)) {
        diagnostic.fixes.clear();
    }
    let layer = |place: &Place| member.patches.iter().rposition(|doc| *doc == place.doc);
    let own_layer = layer(&diagnostic.place);
    let clashes = |it: &&mut (Place, String)| values.contains_key(&it.0) && layer(&it.0) != own_layer;
    let Some((other, note)) = diagnostic.related.iter_mut().filter(clashes).max_by_key(|it| layer(&it.0)) else {
        return;
    };
    // A safe fix mends a slip that is one whatever the patch says.
    if layer(other) > own_layer && !diagnostic.fixes.iter().any(|fix| fix.safe) {
        diagnostic.field = values[other].path_from(member.object.root());
        std::mem::swap(other, &mut diagnostic.place);
        *note = "the value that it clashes with".to_owned();
    }
    diagnostic.fixes.retain(|fix| fix.changes.iter().all(|change| change.place.doc == diagnostic.place.doc));
}

fn own_fields(workspace: &Workspace, file: &File, own: &Kustomization) -> Vec<Diagnostic> {
    let scope = Scope::even_of_fragment(workspace, file, &own.object);
    let mut cx = Context::new(&scope, &[]);
    cx.gravest = Severity::Error;
    shape::check_fields(&mut cx);
    let mut found = cx.finish();
    // Kustomize reads its field names in any case.
    let is_recased = |it: &Diagnostic| {
        let key = own.tree().node_at(it.place.span.start).filter(|node| node.is_key())?;
        let schema = scope.schema_at(key.parent()?)?;
        Some(schema.fields().any(|field| field.name != key.text() && field.name.eq_ignore_ascii_case(key.text())))
    };
    found.retain(|it| it.rule.id != shape::missing_field::RULE.id && is_recased(it) != Some(true));
    // Its `metadata` never reaches a cluster, and so need only have the right types.
    found.retain(|it| !it.field.starts_with("metadata") || ["unknown-field", "wrong-type"].contains(&it.rule.id));
    found
}

#[cfg(test)]
mod tests;
