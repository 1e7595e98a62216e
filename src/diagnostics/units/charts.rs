//! Findings in what a chart renders: whether the template or a value is to blame, and what else has a part.

use std::borrow::Borrow;
use std::sync::Arc;

use crate::diagnostics::rule::Trait;
use crate::diagnostics::validation::constraints::Format;
use crate::diagnostics::validation::constraints::rules::{DOUBTFUL, INVALID_LABEL, INVALID_NAME};
use crate::diagnostics::validation::schema::{api, wrong_type};
use crate::diagnostics::validation::syntax;
use crate::diagnostics::{Diagnostic, Fix, Severity};
use crate::model::{File, Problem, Provenance, Unit};
use crate::phrase::{self, code};
use crate::render::helm::{CHART_FILE, SET_FLAG, is_empty_default, rules};
use crate::schema::Type;
use crate::template::syntax::{Node as TemplateNode, each_node};
use crate::text::{Span, lines};
use crate::workspace::{Scope, Workspace};
use crate::yaml::{Change, Kind, Node, edit};

const MOST_NAMED: usize = 3;
const MOST_RELATED: usize = 8;
/// The most characters in the name of a CronJob. Other kinds take more.
const SHORTEST_LIMIT: usize = 52;

/// Whether a template of the unit lacks an `end`. Helm then renders nothing, and what we render may be far from what is
/// meant, so only the syntax errors are reported.
pub fn rests_on_guess(workspace: &Workspace, unit: &Unit) -> bool {
    let syntax_errors = unit.problems().filter(|it| it.rule.id == rules::TEMPLATE_SYNTAX.id);
    syntax_errors.filter_map(|it| workspace.file(&it.place.file)).any(|it| it.template().lacks_end)
}

/// Whether a problem is only in what we made of a template that Helm cannot parse.
pub fn follows_from_syntax_error(problem: &Problem, unit: &Unit) -> bool {
    let followers = [&rules::INVALID_OUTPUT, &rules::UNKNOWN_TEMPLATE, &rules::UNREAD_VALUE, &rules::UNUSED_DEFAULT];
    let may_follow = followers.iter().any(|it| it.id == problem.rule.id) || problem.rule.id == syntax::DUPLICATE_KEY.id;
    may_follow && unit.problems().any(super::misprints::is_syntax_error)
}

/// Keeps what was found in the text of a template only where no rendering speaks for that text.
pub fn keep_unrendered(found: &mut Vec<impl Borrow<Diagnostic>>, file: &File, unrendered: Option<&[Span]>) {
    let Some(unrendered) = unrendered else { return };
    let is_yaml = file.path().extension().is_some_and(|it| it == "yaml" || it == "yml");
    found.retain(|it| {
        let (rule, span) = (it.borrow().rule.id, file.stream.span_of(&it.borrow().place).unwrap_or_default());
        let is_unrendered = unrendered.iter().any(|it| it.start <= span.start && span.start < it.end);
        [syntax::UNKNOWN_IGNORE.id, syntax::LIMIT_EXCEEDED.id].contains(&rule)
            || (is_yaml && is_unrendered && rule != api::REMOVED_API.id && renders_as_written(file, span.start))
    });
}

/// Whether the text at `offset` of a template comes out under the keys that it is written under. It need not, where one
/// of those is in a branch that has ended, or where a definition is included somewhere else.
fn renders_as_written(file: &File, offset: u32) -> bool {
    let (template, document) = (file.template(), file.stream.document_at(offset));
    let start = |node: Node| if node.key().is_written() { node.key() } else { node }.span().start + document.offset;
    let node = document.tree.node_at(offset - document.offset);
    let holders = node.into_iter().flat_map(Node::ancestors);
    if node.map(Node::value).into_iter().chain(holders.clone()).any(continues_printed_lines) {
        return false;
    }
    if holders.clone().any(|it| is_ended_by_action(it, offset - document.offset)) {
        return false;
    }
    let starts: Vec<u32> = holders.filter(|it| it.parent().is_some()).map(start).collect();
    let has = |extent: Span, at: u32| extent.start <= at && at < extent.end;
    let parts = |extent: Span| !has(extent, offset) && starts.iter().any(|at| has(extent, *at));
    let mut is_parted = false;
    for body in template.bodies() {
        each_node(body, &mut |node| {
            if let TemplateNode::Control(control) = node {
                is_parted |= control.branches.iter().any(|it| parts(it.extent));
            }
        });
    }
    let kind = start(document.tree.root().get("kind"));
    !is_parted && template.definitions.iter().all(|it| has(it.extent, offset) == has(it.extent, kind))
}

/// Whether a map in a template follows an action that prints further left, and so is a part of what that prints.
fn continues_printed_lines(map: Node) -> bool {
    let Some((_, first)) = map.entries().next() else { return false };
    if !map.key().is_written() {
        return false;
    }
    let (source, start) = (map.tree().source(), first.key().span().start as usize);
    let between = source.get(map.key().span().end as usize..start).unwrap_or_default();
    indent_widths(between).any(|it| it < lines::column(source, start))
}

/// Whether an action between the key of `holder` and `offset` prints keys as far left as that key. What follows may then
/// belong to one of those.
fn is_ended_by_action(holder: Node, offset: u32) -> bool {
    let (source, key) = (holder.tree().source(), holder.key());
    if !key.is_written() {
        return false;
    }
    let Some(between) = source.get(key.span().end as usize..offset as usize) else { return false };
    let column = lines::column(source, key.span().start as usize);
    let actions = between.lines().skip(1).filter(|line| line.trim_start().starts_with("{{"));
    actions.flat_map(indent_widths).any(|width| width <= column)
}

/// The number after each `indent` and `nindent`.
fn indent_widths(text: &str) -> impl Iterator<Item = usize> {
    text.split("indent ").skip(1).filter_map(|after| after.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok())
}

/// Where flags give a chart's only values, nothing refuses the text that those leave out.
pub fn soften_unrendered(found: &mut Arc<Diagnostic>, file: &File) {
    let is_fixed = file.settings.rules.contains_key(found.rule.id) || found.rule.id == syntax::LIMIT_EXCEEDED.id;
    if found.severity == Severity::Error && file.settings.release.has_values() && !is_fixed {
        let found = Arc::make_mut(found);
        found.severity = Severity::Warning;
        found.message += " (Not rendered with these values.)";
    }
}

/// Adds what the text of a template or of values shows by itself, where rendering has found nothing.
pub fn add_literal(found: &mut Vec<Arc<Diagnostic>>, mut literal: Vec<Arc<Diagnostic>>, is_template: bool) {
    let says_the_same = |own: &Diagnostic, other: &Diagnostic| {
        let is_there = other.place == own.place || (!is_template && other.related.iter().any(|it| it.0 == own.place));
        is_there && (other.rule.id == own.rule.id || other.severity >= own.severity)
    };
    literal.retain(|own| !found.iter().any(|other| says_the_same(own, other)));
    found.extend(literal);
}

/// Says which values bring a finding about, unless the defaults do or all.
pub fn values_note(having: &[usize], units: &[&Unit]) -> String {
    let names: Option<Vec<&str>> =
        having.iter().filter(|at| units[**at].is_chart()).map(|at| units[*at].id.variant.as_deref()).collect();
    if having.len() >= units.len() {
        return String::new();
    }
    let Some(names) = names else { return String::new() };
    let more = names.len().checked_sub(MOST_NAMED).filter(|more| *more > 0).map(|more| format!("{more} more"));
    format!(" (With {}.)", phrase::list(names.iter().take(MOST_NAMED).map(|it| code(it)).chain(more), "and"))
}

/// Places a finding in what a chart rendered. `None` if it is not the business of the chart's user.
pub fn blame(
    mut diagnostic: Diagnostic,
    node: Option<Node>,
    provenance: &Provenance,
    scope: &Scope,
) -> Option<Diagnostic> {
    if let Some(reported) = node {
        // A block is underlined at its key, which a template may have written around a value that it prints.
        let key = reported.key();
        let node = if key.is_written() && key.mark() == reported.mark() { key } else { reported };
        if !provenance.has_whole_values && diagnostic.severity > Severity::Info && awaits_a_value(&diagnostic, node) {
            return None;
        }
        if let Some(name) = provenance.stand_in_name
            && needs_shorter_release(&diagnostic, node, name)
        {
            diagnostic.severity = Severity::Info;
            diagnostic.message += &format!(" (With the release name {}. A shorter one may fit.)", code(name));
        }

        if let Some(printer) = node.printer() {
            blame_lost_quotes(&mut diagnostic, node, printer, scope);
        }
        // What a container lacks is not the fault of the value that gives it its name.
        if diagnostic.rule.has(Trait::FromAbsence)
            && node.name() == "name"
            && let Some(action) = node.origins().find(|it| is_in_template(*it, scope))
        {
            diagnostic.place = action.mark();
        }
        relate_origins(&mut diagnostic, node, scope);
    }

    let reader = scope.workspace.reader();
    if reader.is_foreign(provenance, &diagnostic.place.file) {
        // Nobody here can change what it says, so only what fails is worth a word.
        if diagnostic.severity < Severity::Error {
            return None;
        }
        reader.move_to_own_file(provenance, &mut diagnostic.place, &mut diagnostic.related);
        diagnostic.message.prepend(&format!("In {}: ", code(&scope.object.label())));
    }
    diagnostic.fixes.retain(|fix| fix.changes.iter().all(|it| !reader.is_foreign(provenance, &it.place.file)));
    Some(diagnostic)
}

fn is_in_template(origin: Node, scope: &Scope) -> bool {
    let (tree, workspace) = (origin.tree(), scope.workspace);
    // A template in an archive is not loaded, and is known by its excerpts alone.
    workspace.is_chart_template(tree.file()) || (!tree.is_own_text() && workspace.file(tree.file()).is_none())
}

/// Points to the other templates and values that have a part in `node`.
fn relate_origins(diagnostic: &mut Diagnostic, node: Node, scope: &Scope) {
    let is_flag = |origin: &Node| origin.tree().file().as_os_str() == SET_FLAG;
    let has_settings = scope.settings.release.has_values() || scope.settings.charts.iter().any(|it| !it.set.is_empty());
    if has_settings && node.origins().any(|it| is_flag(&it)) {
        let giver = if scope.settings.release.has_values() { "`--set`" } else { "`set` in the settings" };
        diagnostic.message += &format!(" (The value comes from {giver}.)");
    }
    for origin in node.origins().chain(node.value().origins()).filter(|it| !is_flag(it)) {
        if origin.is_map() && origin.is_empty() && origin.name() != node.name() {
            continue;
        }
        if origin.span().is_empty() && node.printer() == Some(origin) {
            continue;
        }
        let is_template = is_in_template(origin, scope);
        let is_advice_on_metadata = origin.tree().file().ends_with(CHART_FILE) && diagnostic.severity == Severity::Info;
        if !is_template && (is_advice_on_metadata || (node.is_key() && !origin.is_key())) {
            continue;
        }
        let place = origin.mark();
        let is_new = place != diagnostic.place && diagnostic.related.iter().all(|(known, _)| *known != place);
        if is_new && diagnostic.related.len() < MOST_RELATED {
            let note = if is_template { "rendered here" } else { "the value comes from here" };
            diagnostic.related.push((place, note.into()));
        }
    }
}

/// Whether a finding only follows from a default that is left empty for the chart's user to fill.
fn awaits_a_value(diagnostic: &Diagnostic, node: Node) -> bool {
    let awaits = |node: Node| !node.is_map() && node.origins().any(is_empty_default);
    let is_gap = super::blame::is_about_absence(diagnostic);
    let holder = if node.name() == "name" && is_gap { node.parent().unwrap_or(node) } else { node.value() };
    (!node.is_key() && awaits(node)) || (is_gap && holder.entries().any(|(_, it)| it.text().is_empty() && awaits(it)))
}

/// Whether a name or a label has no fault but its length, and would be a DNS label if the release had one letter.
fn needs_shorter_release(diagnostic: &Diagnostic, node: Node, release: &str) -> bool {
    [&INVALID_NAME, &INVALID_LABEL, &DOUBTFUL].iter().any(|rule| rule.id == diagnostic.rule.id)
        && node.text().len() > SHORTEST_LIMIT
        && node.text().contains(release)
        && Format::DnsLabel.accepts(&node.text().replace(release, "a"))
}

/// An action that prints a value bare drops its quotes, so it is the action that needs them.
fn blame_lost_quotes(diagnostic: &mut Diagnostic, node: Node, printer: Node, scope: &Scope) {
    diagnostic.fixes.retain(|fix| !fix.changes_quotes);
    let wants_string = scope.schema_at(node).is_some_and(|it| it.ty() == Type::String);
    if diagnostic.rule.id != wrong_type::RULE.id
        || !wants_string
        || !matches!(node.kind(), Kind::Bool | Kind::Int | Kind::Float)
    {
        return;
    }
    // `| quote` would put all that the action prints into one string.
    if printer.span().is_empty() {
        diagnostic.message += " The template prints it without quotes.";
        return;
    }
    diagnostic.place = printer.mark();
    let action = &printer.tree().source()[printer.span().range()];
    let inside = action.strip_suffix("}}").map(|it| it.trim_end_matches('-').trim_end());
    let is_pipeline = |it: &&str| !it.trim_start_matches(['{', '-', ' ']).starts_with("template");
    let quoted = inside.filter(is_pipeline).map(|inside| Change {
        place: printer.tree().place(Span::at(printer.span().start + inside.len() as u32)),
        text: " | quote".to_owned(),
    });
    // Helm has read `1.10` as 1.1 before any template runs, so such a value needs quotes of its own.
    let written = node.origin();
    let is_respelt = written.is_scalar() && written.kind() != Kind::Str && written.text() != node.text();
    let quoted_value = if is_respelt { edit::quote(written) } else { None };
    let fix = match quoted.clone().zip(quoted_value) {
        Some((in_template, in_values)) => {
            Fix::new("Add `| quote`, and put the value in quotes", [in_template, in_values])
        }
        None => Fix::new("Add `| quote`", quoted).map(|it| it.safe_if(!is_respelt)),
    };
    diagnostic.fixes = Vec::from_iter(fix);
    let given = if node.kind() == Kind::Bool { "a boolean" } else { "a number" };
    diagnostic.reword(format!(
        "This prints {} with no quotes, which YAML reads as {given}, but the field takes a string. Add `| quote`.",
        code(node.text())
    ));
}
