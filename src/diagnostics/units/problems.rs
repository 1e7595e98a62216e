//! Diagnostics for what renderers find wrong with their inputs, and for the fields of a recipe.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use crate::diagnostics::context::Context;
use crate::diagnostics::validation::schema;
use crate::diagnostics::{Diagnostic, Fix, Severity, rule};
use crate::model::{File, Problem};
use crate::render::helm::CHART_FILE;
use crate::render::helm::rules as helm;
use crate::workspace::{Scope, Workspace};

/// `inputs` are the files that were read for the build. A template that fails may quote a value from any of them.
pub fn diagnostic<'a>(problem: &Problem, inputs: impl IntoIterator<Item = &'a Arc<Path>>) -> Diagnostic {
    let rule = rule(problem.rule.id).expect("each rule of a build is listed");
    let mut diagnostic = Diagnostic::new(rule, problem.place.clone(), problem.message.clone());
    if problem.is_fatal {
        diagnostic.severity = Severity::Error;
    }
    diagnostic.field = problem.field.clone().into();
    diagnostic.related = problem.related.iter().map(|(place, note)| (place.clone(), note.into())).collect();
    diagnostic.causes = problem.causes.clone();
    diagnostic.fixes = problem.fixes.iter().filter_map(|(title, changes)| Fix::new(title, changes.clone())).collect();
    let quoting = [&helm::TEMPLATE_FAILS, &helm::INVALID_OUTPUT, &helm::VALUES_SCHEMA, &helm::UNKNOWN_TEMPLATE];
    if quoting.iter().any(|it| it.id == rule.id) {
        diagnostic.message.origins_mut().is_worded_by_chart = rule.id == helm::TEMPLATE_FAILS.id;
        for input in inputs {
            diagnostic.message.origins_mut().add_file(input);
        }
    }
    diagnostic
}

/// Holds the file's recipe, if it is one, against its schema.
pub fn in_recipe(workspace: &Workspace, file: &File) -> Vec<Diagnostic> {
    let Some(own) = file.recipe().map(|recipe| recipe.object()) else { return Vec::new() };
    let scope = Scope::new(workspace, file.own_unit(), own);
    if file.path().ends_with(CHART_FILE) {
        return Vec::new();
    }
    let mut cx = Context::new(&scope, &[]);
    cx.gravest = Severity::Error;
    schema::check_fields(&mut cx);
    let mut found = cx.finish();
    // Go's decoder, which the tools use, reads field names in any case.
    let is_recased = |it: &Diagnostic| {
        let key = own.tree().node_at(it.place.span.start).filter(|node| node.is_key())?;
        let schema = scope.schema_at(key.parent()?)?;
        Some(schema.fields().any(|field| field.name != key.text() && field.name.eq_ignore_ascii_case(key.text())))
    };
    found.retain(|it| it.rule.id != schema::missing_field::RULE.id && is_recased(it) != Some(true));
    // Its `metadata` never reaches a cluster, and so need only have the right types.
    found.retain(|it| !it.field.is_within("metadata") || ["unknown-field", "wrong-type"].contains(&it.rule.id));
    found
}

/// What is wrong with a file whatever its own units, in the selected environments.
pub fn of_file(workspace: &Workspace, file: &File) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for problem in workspace.problems_of(file) {
        let mut units = problem.found_in.clone();
        if !units.is_empty() && !file.settings.selection.environments.is_empty() {
            let selected = workspace.reader().judged_unit_ids(file);
            units.retain(|it| selected.contains(it));
            if units.is_empty() {
                continue;
            }
        }
        let environments = BTreeSet::from_iter(units.iter().filter_map(|it| workspace.environment_of(it)));
        found.push(Diagnostic { environments: Vec::from_iter(environments), ..diagnostic(&problem, []) });
    }
    found
}
