//! The errors in the branches of a chart that no set of values runs.
//!
//! A value that was made up to get into a branch is no ground for a finding. Nor is something that is missing, since
//! whoever switches a feature on is to give what it needs.

use std::sync::Arc;

use super::{blame, check_member, problems};
use crate::diagnostics::checker::graded;
use crate::diagnostics::validation::schema::{unknown_field, wrong_type};
use crate::diagnostics::{Diagnostic, Severity};
use crate::model::{File, Member, Unit};
use crate::phrase::{self, code};
use crate::render::helm::explore::{Ending, Exploration, Explorer, Reaching, Trial};
use crate::render::helm::{SET_FLAG, rules};
use crate::workspace::{Scope, Workspace};
use crate::yaml::{Node, Style};

/// Flags that are longer than this are of no use to a reader.
const LONGEST_FLAGS: usize = 2000;
/// With how many trials an error is sought in the whole chart.
const MOST_ATTEMPTS: usize = 2;
/// How often the chart is rendered to make the flags of one error shorter.
const MOST_SIMPLIFICATIONS: usize = 60;

struct Judge<'a> {
    workspace: &'a Workspace,
    explorer: &'a Explorer<'a>,
    recipe: &'a File,
}

/// Takes a `Chart.yaml`. `None` if its chart cannot be read, which has an error of its own.
pub fn explore(workspace: &Workspace, recipe: &File) -> Option<(Exploration, Vec<Arc<Diagnostic>>)> {
    workspace.reader().with_explorer(recipe, |explorer| {
        let (exploration, judge) = (explorer.explore(), Judge { workspace, explorer, recipe });
        let (mut found, mut rejected): (Vec<Diagnostic>, Vec<Diagnostic>) = Default::default();
        for Reaching { trial, template, ending } in &exploration.trials {
            for error in judge.errors(trial, ending, Some(template)) {
                let count_in = |all: &[Diagnostic]| all.iter().filter(|known| is_same(known, &error)).count();
                if count_in(&found) == 0 && count_in(&rejected) < MOST_ATTEMPTS {
                    match judge.confirmed(trial, &error) {
                        Some(confirmed) => found.push(confirmed),
                        None => rejected.push(error),
                    }
                }
            }
        }
        (exploration, graded(found, &recipe.settings))
    })
}

fn is_same(a: &Diagnostic, b: &Diagnostic) -> bool {
    a.rule.id == b.rule.id && a.place == b.place
}

/// Whether a made-up map is printed too far left: a key of `podLabels` comes right after `labels`, and not inside it.
fn is_misplaced(trial: &Trial, diagnostic: &Diagnostic, member: &Member) -> bool {
    let root = member.object.root();
    let follows_its_field = |node: Node| {
        let names = trial.made_up_maps_with(node.name());
        if names.is_empty() {
            return false;
        }
        let Some(earlier) = root.descendants().take_while(|it| *it != node).last() else { return false };
        let mut closed =
            std::iter::once(earlier).chain(earlier.ancestors()).take_while(|it| Some(*it) != node.parent());
        closed.any(|field| !field.name().is_empty() && names.iter().any(|it| it.contains(&field.name().to_lowercase())))
    };
    if diagnostic.rule.id != unknown_field::RULE.id {
        return false;
    }
    match diagnostic.node_in(member.object.tree()) {
        Some(node) => follows_its_field(node.value()),
        None => root.descendants().any(follows_its_field),
    }
}

impl Judge<'_> {
    /// Those of one template, or of the whole chart.
    fn errors(&self, trial: &Trial, ending: &Ending, template: Option<&Arc<str>>) -> Vec<Diagnostic> {
        let unit = match ending {
            Ending::Refused => return Vec::new(),
            Ending::Broken(problem) => return vec![problems::diagnostic(problem, [])],
            Ending::Rendered => self.explorer.unit(trial, template.cloned()),
        };
        if unit.has_failed() {
            let of_output = unit.problems().filter(|it| it.is_fatal && it.rule.id == rules::INVALID_OUTPUT.id);
            return of_output.map(|it| problems::diagnostic(it, unit.inputs())).collect();
        }
        unit.members().flat_map(|member| self.errors_of_member(trial, &unit, member)).collect()
    }

    fn errors_of_member(&self, trial: &Trial, unit: &Unit, member: &Member) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        // No version of it is served any more, so its switch is for older clusters and there is nothing to mend.
        if member.object.kind() == "PodSecurityPolicy" {
            return errors;
        }
        for diagnostic in check_member(&Scope::new(self.workspace, unit, &member.object), member) {
            let node = diagnostic.node_in(member.object.tree());
            let is_fault_of_chart = node.is_some_and(|node| self.is_fault_of_chart(trial, &diagnostic, node));
            if diagnostic.severity == Severity::Error && (is_fault_of_chart || is_misplaced(trial, &diagnostic, member))
            {
                errors.push(Arc::unwrap_or_clone(diagnostic));
            }
        }
        errors
    }

    fn is_fault_of_chart(&self, trial: &Trial, diagnostic: &Diagnostic, node: Node) -> bool {
        if diagnostic.rule.id == unknown_field::RULE.id && self.is_spelt_in_template(node.key()) {
            return true;
        }
        // A plain word has quotes only if the template adds them, and then so has any other value.
        if diagnostic.rule.id == wrong_type::RULE.id && node.style() == Style::DoubleQuoted && !node.text().is_empty() {
            return true;
        }
        // Charts write `false` for "not set". A value that goes into a field of its own name is to have that field's type.
        if diagnostic.rule.id == wrong_type::RULE.id && node.bool().is_some() && trial.flips(node.name()) {
            return false;
        }
        let is_made_up =
            |origin: Node| origin.tree().file().as_os_str() == SET_FLAG && trial.has_made_up(origin.text());
        if node.value().descendants().flat_map(Node::origins).any(is_made_up) {
            return false;
        }
        // A made-up key has no origin, and nor has all that is worked out from a made-up value.
        let is_copied = node.is_scalar() && node.origins().any(|origin| origin.text() == node.text());
        let is_about_shape =
            diagnostic.rule.id == unknown_field::RULE.id || (diagnostic.rule.id == wrong_type::RULE.id && !is_copied);
        if is_about_shape && trial.has_made_up_value() {
            return false;
        }
        !trial.has_emptied_value() && !blame::is_about_absence(diagnostic) && node.value().is_set()
    }

    fn is_spelt_in_template(&self, key: Node) -> bool {
        let place = key.place();
        let Some(file) = self.workspace.file(&place.file).filter(|it| self.workspace.is_chart_template(it.path()))
        else {
            return false;
        };
        file.stream.span_of(&place).is_some_and(|span| file.template().source[span.range()] == *key.text())
    }

    /// `error` as the whole chart has it, with the fewest changes that show it. `None` if the chart refuses those values.
    fn confirmed(&self, trial: &Trial, error: &Diagnostic) -> Option<Diagnostic> {
        let shown_by =
            |trial: &Trial, ending: &Ending| self.errors(trial, ending, None).into_iter().find(|it| is_same(it, error));
        let (mut trial, ending) = self.explorer.completed(trial.clone())?;
        let mut confirmed = shown_by(&trial, &ending)?;
        let (mut smaller, mut attempts) = (trial.smaller().into_iter(), 0);
        while attempts < MOST_SIMPLIFICATIONS
            && let Some(simpler) = smaller.next()
        {
            attempts += 1;
            if let Some(same) = shown_by(&simpler, &self.explorer.ending(&simpler)) {
                (smaller, trial, confirmed) = (simpler.smaller().into_iter(), simpler, same);
            }
        }
        // What the chart's own values show, a plain check does too.
        if trial.len() == 0 || self.is_mended_by_other_values(&trial, error) {
            return None;
        }
        let start = self.explorer.start_of(&trial).map(|name| format!("{} and ", code(name))).unwrap_or_default();
        let flags = phrase::shorten(&trial.flags(), LONGEST_FLAGS).replace('`', "'");
        confirmed.message += &format!(" (With {start}`{flags}`.)");
        // A list that is given anew has the items of the defaults, and one of those may be a password.
        let origins = confirmed.message.origins_mut();
        self.workspace.unit_of_recipe(self.recipe).inputs().iter().for_each(|input| origins.add_file(input));
        Some(confirmed)
    }

    /// Whether an error only comes of a value that was emptied, or made up with the wrong type.
    fn is_mended_by_other_values(&self, trial: &Trial, error: &Diagnostic) -> bool {
        let is_about_yaml = error.rule.id == rules::INVALID_OUTPUT.id;
        if is_about_yaml && trial.has_emptied_value() {
            return true;
        }
        // Two settings that exclude each other, for example, are the mistake of whoever gives both.
        let is_about_values =
            error.node.is_some() && ![unknown_field::RULE.id, wrong_type::RULE.id].contains(&error.rule.id);
        if is_about_values && trial.has_made_up_value() {
            return true;
        }
        let mut others = if is_about_yaml { trial.with_other_shapes() } else { Vec::new() };
        others.push(trial.with_numbers());
        others.retain(|other| other != trial && matches!(self.explorer.ending(other), Ending::Rendered));
        let is_free_of_it = |other: &Trial| {
            let unit = self.explorer.unit(other, None);
            let still_has_it = |member: &Member| {
                let found = check_member(&Scope::new(self.workspace, &unit, &member.object), member);
                found.iter().any(|it| is_same(it, error) || (is_about_yaml && is_misplaced(other, it, member)))
            };
            !unit.has_failed() && !unit.members().any(still_has_it)
        };
        others.iter().any(is_free_of_it)
    }
}
