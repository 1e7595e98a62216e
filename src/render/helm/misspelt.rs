//! Paths that a template reads, and that the values declare under another spelling.

use super::rules;
use super::trace::place_in;
use crate::model::{File, Problem};
use crate::phrase::{self, code};
use crate::template::syntax::{Node as TemplateNode, each_node};
use crate::template::{Template, survey};
use crate::text::Span;
use crate::yaml::{Change, Draft, Kind, Node};

/// The paths in a template that `values` lack, but that differ by a slip from one that `defaults` declare.
/// `is_read` says whether any template of the chart spells the end of a path, such as `image.tag`.
pub fn near_misses(template: &File, defaults: &File, given: &[Draft], is_read: &dyn Fn(&str) -> bool) -> Vec<Problem> {
    let (root, mut found) = (super::chart::first_tree(defaults).root(), Vec::new());
    let survey = survey::survey(&[(template.template(), 0, true)], None);
    let reads: Vec<_> =
        survey.reads.iter().flat_map(|(path, sites)| sites.iter().map(move |site| (path, site))).collect();
    for (path, site) in &reads {
        let [first, parents @ .., key] = &path.steps[..] else { continue };
        let holder = parents.iter().fold(root, |holder: Node, it| holder.get(it));
        let source = &template.template().source;
        if first != "Values"
            || !holder.is_map()
            || holder.is_open()
            || holder.get(key).is_written()
            || source[site.span.range()] != **key
        {
            continue;
        }
        if key.len() <= 2 {
            continue;
        }
        let Some(meant) = phrase::nearest(key, holder.entries().map(|it| it.0)) else { continue };
        // A key that is given or shown in a comment is meant, and so is one that is read beside the other.
        let is_given = given.iter().any(|values| {
            let holder = parents.iter().fold(values.clone(), |holder, it| holder.get(it));
            holder.get(key).kind() != Kind::Absent
        });
        let tree = root.tree();
        let mut words =
            tree.comments().iter().flat_map(|it| tree.source()[it.range()].split(|it: char| !it.is_alphanumeric()));
        let beside = alternatives(template.template(), site.span);
        let is_beside = reads.iter().any(|(other, at)| {
            other.steps.last().is_some_and(|it| it == meant) && beside.iter().any(|it| it.touches(at.span.start))
        });
        let differ_by_number =
            key.trim_matches(|it: char| it.is_ascii_digit()) == meant.trim_matches(|it: char| it.is_ascii_digit());
        if is_given || is_beside || differ_by_number || words.any(|it| it == key) {
            continue;
        }
        // Where the chart reads both keys, they are two settings, as `apiKey` and `appKey` are.
        let is_other_key =
            !is_typing_slip(key, meant) && is_read(&format!("{}.{meant}", parents.last().unwrap_or(first)));
        if is_other_key || guards_failure(template.template(), site.span) {
            continue;
        }
        let place = place_in(template, site.span);
        let message = format!(
            "The values have no {}, so this is empty. Did you mean {}?",
            code(&path.steps[1..].join(".")),
            code(meant)
        );
        let mut problem = Problem::new(&rules::MISSPELT_VALUE, place.clone(), message);
        problem.related.push((holder.get(meant).key().mark(), "declared here".to_owned()));
        let is_name = meant.chars().all(|it| it.is_alphanumeric() || it == '_');
        found.push(problem.with_fix(
            format!("Change to {meant}"),
            Vec::from_iter(is_name.then(|| Change { place, text: meant.to_owned() })),
        ));
    }
    found.sort_by_key(|it| (it.place.doc, it.place.span));
    found.dedup_by_key(|it| it.place.clone());
    found
}

/// The action that holds `span`, and the conditions that have failed wherever it runs.
fn alternatives(template: &Template, span: Span) -> Vec<Span> {
    let mut found = vec![template.action_at(span.start).unwrap_or(span)];
    for body in template.bodies() {
        each_node(body, &mut |node| {
            let TemplateNode::Control(control) = node else { return };
            let own = control
                .branches
                .iter()
                .position(|it| it.head.span.touches(span.start) || it.extent.touches(span.start));
            found.extend(control.branches[..own.unwrap_or(0)].iter().map(|it| it.head.span));
        });
    }
    found
}

/// Whether two letters are swapped, or one is missing or too many. That seldom makes another word.
fn is_typing_slip(key: &str, meant: &str) -> bool {
    let is_swap = strsim::osa_distance(key, meant) == 1 && strsim::levenshtein(key, meant) == 2;
    is_swap || (strsim::levenshtein(key, meant) == 1 && key.len() != meant.len())
}

pub fn spells(template: &File, path: &str) -> bool {
    let source = &template.template().source;
    source.match_indices(path).any(|(at, _)| !source[at + path.len()..].starts_with(char::is_alphanumeric))
}

/// Whether `span` is in the condition of a branch that calls `fail`, as one that refuses an old key is.
fn guards_failure(template: &Template, span: Span) -> bool {
    let is_fail = |node: &TemplateNode| matches!(node, TemplateNode::Action(it) if it.pipeline.calls("fail"));
    let mut guards = false;
    for body in template.bodies() {
        each_node(body, &mut |node| {
            if let TemplateNode::Control(control) = node {
                guards |=
                    control.branches.iter().any(|it| it.head.span.touches(span.start) && it.body.iter().any(is_fail));
            }
        });
    }
    guards
}
