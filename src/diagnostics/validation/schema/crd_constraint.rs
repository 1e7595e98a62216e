use rustc_hash::FxHashMap;

use super::{capitalised, slot, subject};
use crate::diagnostics::prelude::*;
use crate::schema::{Constraint, Custom, Measure, Relation, Schema};
use serde_json::Value as Json;

pub static RULE: Rule = Rule {
    id: "crd-constraint",
    severity: Severity::Error,
    enabled: true,
    traits: &[],
    summary: "A value that breaks a pattern, bound, format, list key or `oneOf` of its CRD.",
    why: "The server holds a custom resource against the schema in its CustomResourceDefinition, after filling in \
          the defaults.",
    example: Example::file(
        concat!(example_crd!("{type: integer, maximum: 5}"), "size: 9"),
        concat!(example_crd!("{type: integer, maximum: 5}"), "size: 5"),
    ),
    check: Check::Shared,
};

/// Reports the first constraint that `node` breaks, and returns whether there was one.
pub fn check(cx: &mut Context, node: Node, custom: &Custom) -> bool {
    let is_whole = !node.tree().is_templated() || node.is_scalar();
    let mut value = None;
    if is_whole {
        for constraint in &custom.constraints {
            let demand = match *constraint {
                // A placeholder in an item does not change their number.
                Constraint::Bound(Measure::Items, relation, limit) if node.is_seq() && !node.is_open() => {
                    if relation.holds(node.len() as f64, limit) {
                        continue;
                    }
                    bound(Measure::Items, relation, limit, node.len() as f64)
                }
                _ if !node.is_certain() => continue,
                _ => {
                    let value = value.get_or_insert_with(|| custom.completed(node));
                    if constraint.holds(value) != Some(false) {
                        continue;
                    }
                    demand(constraint, value)
                }
            };
            let mut message = capitalised(format!("{} must {demand}", slot(node)));
            // A demand on a size names the actual one itself.
            let is_size = matches!(broken_part(constraint, value.as_ref()), Constraint::Bound(..));
            match super::quotation(cx, node) {
                Some(value) if !is_size => message += &format!("; {value} does not."),
                _ => message.push('.'),
            }
            cx.report(&RULE, node, message);
            return true;
        }
    }
    false
}

/// The constraint itself or, for `allOf`, the first of its parts that `value` breaks.
fn broken_part<'c>(constraint: &'c Constraint, value: Option<&Json>) -> &'c Constraint {
    if let (Constraint::AllOf(branches), Some(value)) = (constraint, value) {
        let mut parts = branches.iter().flat_map(|branch| &branch.constraints);
        if let Some(part) = parts.find(|it| it.holds(value) == Some(false)) {
            return broken_part(part, Some(value));
        }
    }
    constraint
}

fn demand(constraint: &Constraint, value: &Json) -> String {
    let among = |how_many: &str, branches: &[Custom]| {
        let fields = |branch: &Custom| {
            let names: Vec<_> = branch.required_without_default().map(code).collect();
            (!names.is_empty()).then(|| names.join(" with "))
        };
        match branches.iter().map(fields).collect::<Option<Vec<_>>>() {
            Some(choices) => format!("have {how_many} of {}", phrase::list(choices, "or")),
            None => format!("take {how_many} of the {} that its CRD lists", phrase::count(branches.len(), "form")),
        }
    };
    match broken_part(constraint, Some(value)) {
        Constraint::Bound(measure, relation, limit) => {
            bound(*measure, *relation, *limit, measure.of(value).unwrap_or_default())
        }
        Constraint::Pattern(source, _) => format!("match `{}`", phrase::shorten(source, 160).replace('`', "'")),
        Constraint::Format(name) => format!("have the format {}", code(name)),
        Constraint::AllOf(branches) => among("all", branches),
        Constraint::AnyOf(branches) => among("at least one", branches),
        Constraint::OneOf(branches) => among("exactly one", branches),
        Constraint::Not(branch) => match phrase::list(branch.required_without_default().map(code), "with") {
            fields if fields.is_empty() => "avoid the form that its CRD rules out".to_owned(),
            fields => format!("not have {fields}"),
        },
    }
}

fn bound(measure: Measure, relation: Relation, limit: f64, actual: f64) -> String {
    let relation = match relation {
        Relation::AtLeast => "at least",
        Relation::Above => "above",
        Relation::AtMost => "at most",
        Relation::Below => "below",
        Relation::MultipleOf => "a multiple of",
    };
    let noun = match measure {
        Measure::Number => return format!("be {relation} {limit}, not {actual}"),
        Measure::Characters => "character",
        Measure::Items => "item",
        Measure::Entries => "key",
    };
    format!("have {relation} {}, not {actual}", phrase::count(limit as i64, noun))
}

/// Reports the first item that repeats another in a list that is a set or has keys.
pub fn repeats(cx: &mut Context, list: Node, schema: Schema) -> bool {
    let keys: Vec<&str> = schema.list_keys().collect();
    let is_set = schema.custom().is_some_and(|it| it.is_set);
    if !is_set && keys.is_empty() {
        return false;
    }
    let Some(item) = schema.item().and_then(Schema::custom) else { return false };
    let identity = |node: Node| {
        let part = |key: &&str| match (node.get(key), item.property(key)) {
            (value, Some((_, it))) if value.is_certain() => Some(it.completed(value)).filter(|it| !it.is_null()),
            _ => None,
        };
        let whole = || node.is_certain().then(|| item.completed(node));
        if is_set { whole() } else { keys.iter().map(part).collect() }
    };
    let mut seen = FxHashMap::default();
    if list.len() > 1 && !list.is_open() {
        for node in list.items() {
            let Some(first) = identity(node).and_then(|identity| seen.insert(identity, node)) else { continue };
            let (place, message) = match keys.iter().map(|key| node.get(key)).find(|it| it.is_written()) {
                _ if is_set => (node, format!("{} is in {} twice.", subject(cx, node), slot(list))),
                key => {
                    let keys = phrase::list(keys.iter().map(|key| code(key)), "and");
                    (key.unwrap_or(node), format!("Another item of {} has the same {keys}.", slot(list)))
                }
            };
            cx.report(&RULE, place, message).related(first, "the other item");
            return true;
        }
    }
    false
}
