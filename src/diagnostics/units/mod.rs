//! Judges a file by the units that it has a part in. A mistake that several of them have is reported once.

mod blame;
mod charts;
mod explore;
mod misprints;
mod obstacles;
mod problems;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use explore::explore;
pub use obstacles::obstacles;
use rustc_hash::FxHashMap;

use self::blame::Blame;
use super::checker::{check_object, graded};
use super::context::severity;
use super::outcomes::Outcomes;
use super::rule::Trait;
use super::validation::{schema, syntax};
use super::{Diagnostic, Severity};
use crate::model::{File, Member, Unit, short_names};
use crate::phrase::{self, code};
use crate::render::helm::rules as helm;
use crate::render::helmfile;
use crate::render::kustomize::rules as kustomization;
use crate::workspace::{Scope, Workspace};
use crate::yaml::Place;

/// Past either of these, a message counts the overlays that have it and names one.
const MOST_NAMED: usize = 3;
const LONGEST_NOTE: usize = 60;

/// One mistake, and the units that have it.
struct Shared {
    first: Arc<Diagnostic>,
    /// Those in which it reads as `first` does.
    alike: Vec<usize>,
    others: Vec<usize>,
    /// Whether it is one only if every unit has it, as a component's patch need not apply to every overlay.
    needs_all: bool,
}

pub fn check(outcomes: &Outcomes, workspace: &Workspace, file: &File) -> Vec<Arc<Diagnostic>> {
    let units = workspace.judged_units(file);
    let mut found = check_in(outcomes, workspace, file, &units);
    if !file.settings.rules.contains_key(schema::missing_field::RULE.id) {
        for diagnostic in found.iter_mut().filter(|it| it.rule.id == schema::missing_field::RULE.id) {
            if may_be_patched_in(workspace, file, &units, diagnostic) {
                Arc::make_mut(diagnostic).severity = Severity::Info;
            }
        }
    }
    found
}

/// Whether an object that nothing deploys would get a missing field from a deployer that patches all of its kind.
fn may_be_patched_in(workspace: &Workspace, file: &File, units: &[&Unit], missing: &Diagnostic) -> bool {
    let is_deployed = |unit: &&Unit| unit.deployer.as_ref().is_some_and(|it| it.root().place().file != *file.path());
    let Some(object) = file.objects().find(|it| it.tree().id() == missing.place.doc) else { return false };
    let mut patching = workspace.reader().files_that_patch_every(object.kind()).peekable();
    !units.iter().any(is_deployed) && patching.peek().is_some() && patching.all(|it| it != file.path())
}

fn check_in(outcomes: &Outcomes, workspace: &Workspace, file: &File, units: &[&Unit]) -> Vec<Arc<Diagnostic>> {
    let is_rendered = units.iter().any(|unit| unit.is_rendered());
    let unrendered = workspace.unrendered(file);
    let mut found = syntax::check(file, is_rendered && unrendered.is_none() && !helmfile::is_text_template(file));
    charts::keep_unrendered(&mut found, file, unrendered.as_deref());
    found.extend(problems::of_file(workspace, file));
    let mut found = graded(found, &file.settings);
    if unrendered.is_some() {
        for diagnostic in &mut found {
            charts::soften_unrendered(diagnostic, file);
        }
    }
    if !is_rendered {
        found.extend(units.iter().flat_map(|unit| of_members(outcomes, workspace, file, unit)));
        return found;
    }
    if workspace.is_wanted(file.path()) {
        found.retain(|it| !is_repeated_annotations(it));
    }
    let own = graded(problems::in_recipe(workspace, file), &file.settings);
    let mut shared = in_units(outcomes, workspace, file, units);
    drop_repeats(&mut shared, &own);
    // A renderer may refuse a repeated key that kubectl lets pass, and the same fixes mend it.
    for error in shared.iter_mut().filter(|it| it.rule.id == syntax::DUPLICATE_KEY.id) {
        if let Some(at) = found.iter().position(|it| it.place == error.place) {
            let (warning, error) = (found.remove(at), Arc::make_mut(error));
            (error.related, error.fixes) = (warning.related.clone(), warning.fixes.clone());
        }
    }
    if unrendered.is_some() || file.objects().any(|it| it.is_values()) {
        let mut literal = of_members(outcomes, workspace, file, file.own_unit());
        charts::keep_unrendered(&mut literal, file, unrendered.as_deref());
        if unrendered.is_some() {
            for diagnostic in &mut literal {
                charts::soften_unrendered(diagnostic, file);
            }
        }
        charts::add_literal(&mut shared, literal, unrendered.is_some());
    }
    // A misspelt key that stops the render has its error.
    let has_error = |place: &Place| {
        shared.iter().any(|it| {
            it.rule.id == helm::NIL_POINTER.id && it.place.doc == place.doc && it.place.span.overlaps(place.span)
        })
    };
    found.retain(|it| it.rule.id != helm::MISSPELT_VALUE.id || !has_error(&it.place));
    found.extend(shared.into_iter().chain(own));
    if unrendered.is_some() {
        misprints::drop_consequences(&mut found, file);
    }
    found
}

/// Kustomize merges an object's blocks of annotations, so none is discarded.
fn is_repeated_annotations(diagnostic: &Diagnostic) -> bool {
    diagnostic.rule.id == syntax::DUPLICATE_KEY.id && diagnostic.field.is("metadata.annotations")
}

/// Drops each refusal of a renderer that only follows from a mistake which another error names more exactly.
fn drop_repeats(shared: &mut Vec<Arc<Diagnostic>>, own: &[Arc<Diagnostic>]) {
    let is_refusal = |it: &Diagnostic| it.rule.id == kustomization::INVALID_ENTRY.id;
    let is_error = |it: &&Arc<Diagnostic>| it.severity == Severity::Error && !is_refusal(it);
    let places: Vec<Place> = shared.iter().filter(is_error).map(|it| it.place.clone()).collect();

    let entries: Vec<_> = own.iter().filter(is_error).map(|it| (it.place.doc, it.field.top_entry())).collect();
    shared.retain(|it| {
        !is_refusal(it) || !(places.contains(&it.place) || entries.contains(&(it.place.doc, it.field.top_entry())))
    });
}

fn in_units(outcomes: &Outcomes, workspace: &Workspace, file: &File, units: &[&Unit]) -> Vec<Arc<Diagnostic>> {
    let (mut all, mut positions) = (Vec::<Shared>::new(), FxHashMap::default());
    for (at, unit) in units.iter().enumerate() {
        let mut note = |diagnostic: &Arc<Diagnostic>, needs_all| {
            let key = (diagnostic.place.doc, diagnostic.place.span, diagnostic.rule.id);
            let position = *positions.entry(key).or_insert_with(|| {
                all.push(Shared { first: diagnostic.clone(), alike: Vec::new(), others: Vec::new(), needs_all });
                all.len() - 1
            });
            let shared = &mut all[position];
            // A deployer's values are only doubtful by themselves, but what they render to is refused.
            if diagnostic.severity > shared.first.severity {
                shared.first = diagnostic.clone();
                shared.others.extend(shared.alike.drain(..).filter(|it| units[*it].is_rendered() && *it != at));
            }
            if shared.alike.last() != Some(&at) && shared.others.last() != Some(&at) {
                if shared.first.message == diagnostic.message { &mut shared.alike } else { &mut shared.others }
                    .push(at);
            }
        };
        let is_guessed = charts::rests_on_guess(workspace, unit);
        let unread = unit.unread_values.iter().flat_map(|it| it.problems_in(file.path()));
        for problem in unit.problems_in(file.path()).iter().chain(unread) {
            if is_guessed && !misprints::is_syntax_error(problem) {
                continue;
            }
            // A finding on an action stands for all that is wrong with the object that it spoils.
            let template = problem.output.as_ref().and_then(|it| workspace.file(&it.template));
            let is_explained = template.is_some_and(|it| {
                of_members(outcomes, workspace, it, unit).iter().any(|it| misprints::is_on_action(it))
            });
            if is_explained || charts::follows_from_syntax_error(problem, unit) {
                continue;
            }
            let found = graded(vec![problems::diagnostic(problem, unit.inputs())], &unit.settings);
            found.iter().for_each(|it| note(it, problem.needs_every_unit));
        }
        if !is_guessed {
            of_members(outcomes, workspace, file, unit).iter().for_each(|it| note(it, false));
        }
    }
    // Values that several releases share need to be read by only one of them.
    all.retain(|it| it.first.rule.id != helm::UNREAD_VALUE.id || !units.iter().any(|unit| unit.uses(&it.first.place)));
    all.retain(|it| !it.needs_all || it.alike.len() == it.peers(file, units));
    all.retain(|it| !it.awaits_values(workspace, units));
    let names = if all.is_empty() { Vec::new() } else { short_names(units) };
    all.into_iter().filter_map(|shared| shared.worded(workspace, file, units, &names)).collect()
}

impl Shared {
    /// How many units could have it. What an object in the file deploys is no alternative to the units that hold it.
    fn peers(&self, file: &File, units: &[&Unit]) -> usize {
        let deployer = |unit: &Unit| {
            let object = unit.deployer.as_ref()?;
            object.tree().sources().any(|it| it.file() == file.path()).then(|| object.root().place())
        };
        let own = deployer(units[self.alike[0]]);
        units.iter().filter(|unit| deployer(unit) == own).count()
    }

    /// Whether it is a failure of a template that whoever completes the values will prevent.
    fn awaits_values(&self, workspace: &Workspace, units: &[&Unit]) -> bool {
        if ![helm::NIL_POINTER.id, helm::TEMPLATE_FAILS.id].contains(&self.first.rule.id) {
            return false;
        }
        let having: Vec<&Unit> = self.alike.iter().chain(&self.others).map(|at| units[*at]).collect();
        if self.first.rule.id == helm::TEMPLATE_FAILS.id {
            // Such a failure may have any cause, so it takes a release that does not fail to blame the missing values.
            return having.len() < units.len() && having.iter().all(|it| workspace.reader().awaits_values(&it.id));
        }
        let lacks_values = |unit: &&Unit| workspace.reader().releases_in(&unit.id).any(|it| !it.is_whole);
        let is_filled_by_a_layer = having.len() < units.len() && having.iter().any(|it| it.id.variant.is_none());
        let has_installer = |unit: &&Unit| unit.deployer.is_some() || workspace.reader().is_dependency(&unit.id);
        having.iter().all(lacks_values) && (is_filled_by_a_layer || having.iter().all(has_installer))
    }

    fn worded(self, workspace: &Workspace, file: &File, units: &[&Unit], names: &[String]) -> Option<Arc<Diagnostic>> {
        let mut diagnostic = Diagnostic::clone(&self.first);
        // What no deployer builds is built by hand, with flags that are not known.
        if diagnostic.rule.id == kustomization::OUTSIDE_FOLDER.id
            && diagnostic.severity == Severity::Warning
            && workspace.reader().has_deployers()
        {
            diagnostic.severity = Severity::Info;
        }
        if file.settings.rules.contains_key(diagnostic.rule.id) {
            diagnostic.severity = severity(&file.settings, diagnostic.rule, diagnostic.severity)?;
        }
        let mut having = [&self.alike[..], &self.others[..]].concat();
        having.sort();
        let environments = having.iter().filter_map(|at| workspace.environment_of(&units[*at].id));
        diagnostic.environments = BTreeSet::from_iter(environments).into_iter().collect();
        diagnostic.units = having
            .into_iter()
            .map(|at| units[at].id.clone())
            .filter(|id| id.file != *file.path() || file.recipe().is_some())
            .collect();
        let peers = self.peers(file, units);
        let unit = units[self.alike[0]];
        let is_patched = unit.has_patch(diagnostic.place.doc)
            && diagnostic.related.iter().any(|it| it.0.doc != diagnostic.place.doc);
        if units[self.alike[0]].is_chart() {
            diagnostic.message += &charts::values_note(&self.alike, units);
        } else if self.alike.len() < peers || is_patched {
            let named = |units: &[usize]| phrase::list(units.iter().map(|at| code(&names[*at])), "and");
            let (count, total) = (self.alike.len() + self.others.len(), peers);
            let kind = unit.deployer.as_ref().map_or("overlay", |it| it.kind());
            let noun = format!("{kind}{}", if self.alike.len() == 1 { "" } else { "s" });
            let note = match self.others.is_empty() {
                true => format!("{noun} {}", named(&self.alike)),
                false => format!("{noun} {}, and likewise in {}", named(&self.alike), named(&self.others)),
            };
            let note = match self.alike.iter().map(|at| &names[*at]).min_by_key(|name| name.len()) {
                Some(shortest) if count > 1 && (count > MOST_NAMED || note.len() > LONGEST_NOTE) => {
                    format!("{count} of {total} {kind}s, such as {}", code(shortest))
                }
                _ => note,
            };
            diagnostic.message += &format!(" (In {note}.)");
        }
        Some(Arc::new(diagnostic))
    }
}

/// The diagnostics in `file` of the members that it has a part in. Each is checked once, however many files do.
fn of_members(outcomes: &Outcomes, workspace: &Workspace, file: &File, unit: &Unit) -> Vec<Arc<Diagnostic>> {
    let members: Vec<&Member> = unit.members_for(file.path()).collect();
    let outcomes = outcomes.of(workspace, unit, &members, check_member);
    let diagnostics = outcomes.iter().flat_map(|outcome| &outcome.diagnostics);
    diagnostics.filter(|it| it.place.file == *file.path()).cloned().collect()
}

fn check_member(scope: &Scope, member: &Member) -> Vec<Arc<Diagnostic>> {
    if !scope.can_be_judged() || misprints::is_guessed(member, scope) {
        return Vec::new();
    }
    let mutated = if member.is_fragment { None } else { scope.mutated() };
    match mutated {
        Some(object) => check_as_it_is(&scope.admitted(), &member.with_object(object.clone())),
        None => check_as_it_is(scope, member),
    }
}

fn check_as_it_is(scope: &Scope, member: &Member) -> Vec<Arc<Diagnostic>> {
    let mut diagnostics = check_object(scope, scope.settings);
    // An object in another folder may be deployed with this one. That can excuse it, but is no ground to accuse it.
    if !diagnostics.is_empty() && scope.has_met_other_folder() {
        let alone = check_object(&scope.narrowed(), scope.settings);
        diagnostics.retain(|it| alone.iter().any(|own| own.rule.id == it.rule.id && own.place == it.place));
    }
    diagnostics.retain(|it| match member.is_fragment {
        true => it.rule.has(Trait::HoldsInFragments),
        false => !scope.unit.is_base || it.rule.id != schema::missing_field::RULE.id,
    });
    diagnostics.retain_mut(|it| blame::name_setter(it, scope));
    if diagnostics.is_empty() || !scope.unit.is_rendered() {
        return diagnostics;
    }
    if let Some(blamed) = misprints::blame_action(&diagnostics, member, scope) {
        return vec![Arc::new(blamed)];
    }
    let blame = Blame::new(member, scope);
    diagnostics.into_iter().filter_map(|it| blame.assign(Arc::unwrap_or_clone(it))).map(Arc::new).collect()
}

#[cfg(test)]
mod chart_tests;
#[cfg(test)]
mod tests;
