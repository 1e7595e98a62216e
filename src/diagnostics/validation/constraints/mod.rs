//! The server's checks on single fields, declared in [`table`] and applied during the schema walk.

mod format;
mod report;
pub mod rules;
mod table;

use std::sync::LazyLock;

pub use format::{Format, parse_cidr, parse_ip};
pub use report::{is_blank, is_given, repeats};

use crate::diagnostics::prelude::*;
use crate::schema::{Schema, TypeIndex};

/// One demand on a field. On a list it is made of each item, unless it is about the list as a whole.
#[derive(Clone, Copy)]
pub enum Constraint {
    /// Must be there, and not be empty, whenever its parent is.
    Required,
    /// May be left out, but not be `""`.
    NotEmpty,
    Is(Format),
    Keys(Format),
    Values(Format),
    Range(i64, i64),
    /// A quantity above zero.
    Positive,
    /// A quantity of zero or more.
    NotNegative,
    /// The most bytes in a string.
    Longest(usize),
    /// A list or a map that cannot be empty.
    Filled,
    /// A number from 1 to 65535, or a port's name.
    Port,
    /// A count or a percentage. The flag says whether it may pass 100%.
    Share(bool),
    FileMode,
    OneOf(&'static [&'static str]),
    Unique,
    UniqueBy(&'static str),
    MostItems(usize),
    ExactlyOne(&'static [&'static str]),
    AtMostOne(&'static [&'static str]),
    /// Holds from this minor version on.
    Since(u8, &'static Constraint),
    /// Code, for what depends on other fields.
    Across(for<'a> fn(&mut Context<'a>, Node<'a>)),
}

/// A path from the type, and the demands on what is there.
type Row = (&'static str, &'static [Constraint]);

/// A row, with its path cut before the last key.
#[derive(Clone, Copy)]
struct Demand {
    /// The first of the types that the row is for.
    #[cfg_attr(not(test), expect(dead_code))]
    owner: &'static str,
    above: &'static str,
    key: &'static str,
    constraints: &'static [Constraint],
}

static INDEX: LazyLock<TypeIndex<Demand>> = LazyLock::new(|| {
    TypeIndex::new(demands().flat_map(|(types, demand)| types.iter().map(move |name| (*name, demand))))
});

/// Each row, after the types that it is for.
fn demands() -> impl Iterator<Item = (&'static [&'static str], Demand)> {
    table::entries().flat_map(|&(types, rows)| {
        rows.iter().map(move |&(path, constraints)| {
            let (above, key) = path.rsplit_once('.').unwrap_or(("", path));
            (types, Demand { owner: types[0], above, key, constraints })
        })
    })
}

/// Applies the rows of `schema`'s type to `map`.
pub fn check<'a>(cx: &mut Context<'a>, schema: Schema, map: Node<'a>) {
    for demand in INDEX.get(schema) {
        let &Demand { above, key, constraints, .. } = demand;
        let parent = if above.is_empty() { map } else { map.at(above) };
        let node = if key.is_empty() { parent } else { parent.get(key) };
        let is_known = (node.is_set() && !node.is_unknown()) || (key.is_empty() && report::is_object(node));
        for constraint in constraints {
            #[cfg(test)]
            let before = cx.count();
            match constraint {
                // Another version of the API may have a type of the same name, without the field.
                Constraint::Required if !is_given(node) && report::is_object(parent) => {
                    if !above.is_empty() || schema.field(key).is_some() {
                        cx.need(parent, key, "");
                    }
                }
                _ if is_known => constraint.apply(cx, node),
                _ => continue,
            }
            #[cfg(test)]
            super::replay::reach::note_demand(demand.name(constraint), cx.count() > before);
        }
    }
}

#[cfg(test)]
impl Demand {
    /// The first of the row's types, its path, and the position of `constraint` in the row.
    fn name(&self, constraint: &Constraint) -> super::replay::reach::DemandName {
        (self.owner, self.above, self.key, self.constraints.element_offset(constraint).unwrap_or_default())
    }
}

/// Every demand in the table.
#[cfg(test)]
pub fn demand_names() -> Vec<super::replay::reach::DemandName> {
    demands().flat_map(|(_, demand)| demand.constraints.iter().map(move |it| demand.name(it))).collect()
}

/// The demands on the field `key` of `schema`'s type, in words.
pub fn describe(schema: Schema, key: &str) -> Vec<String> {
    let rows = INDEX.get(schema).iter().filter(|it| it.above.is_empty());
    let applies = |(path, constraint): &(&str, &Constraint)| match constraint {
        Constraint::ExactlyOne(keys) | Constraint::AtMostOne(keys) if path.is_empty() => keys.contains(&key),
        _ => *path == key,
    };
    let all = rows.flat_map(|row| row.constraints.iter().map(|it| (row.key, it)));
    all.filter(applies).filter_map(|(_, constraint)| constraint.describe()).collect()
}

impl Constraint {
    fn apply<'a>(&self, cx: &mut Context<'a>, node: Node<'a>) {
        // An empty string is the same as no value, but an empty item is still an item.
        let values = || node.items().chain(Some(node).filter(|it| it.is_scalar() && is_given(*it)));
        // Under a template's `if` and `else`, two entries may never be there together.
        let is_firm = !node.tree().is_templated() || node.is_certain();
        match *self {
            Self::Required => {}
            Self::NotEmpty => node.items().chain([node]).for_each(|value| cx.not_empty(value)),
            Self::Is(format) => values().for_each(|value| cx.expect(value, format)),
            Self::Keys(format) => node.entries().for_each(|(_, value)| cx.expect(value.key(), format)),
            Self::Values(format) => node.entries().for_each(|(_, value)| cx.expect(value, format)),
            Self::Range(least, most) => values().for_each(|value| cx.within(value, least, most, "")),
            Self::Positive => cx.positive(node),
            Self::NotNegative => cx.not_negative(node),
            Self::Longest(bytes) => cx.at_most(node, bytes),
            Self::Port => cx.port(node),
            Self::Share(may_pass_all) => cx.share(node, may_pass_all),
            Self::FileMode => cx.file_mode(node),
            Self::OneOf(allowed) => values().for_each(|value| cx.one_of(value, allowed, "")),
            Self::Since(minor, constraint) if cx.version.since(minor) => constraint.apply(cx, node),
            Self::Since(..) => {}
            _ if !is_firm => {}
            Self::Filled if node.is_empty() && !node.is_open() => {
                cx.report(&rules::INCOMPLETE, node, format!("{} needs at least one entry.", code(node.name())));
            }
            Self::Filled => {}
            Self::Unique => cx.unique(node.items()),
            Self::UniqueBy(key) => cx.unique(node.items().map(|item| item.get(key)).filter(|it| is_given(*it))),
            Self::MostItems(most) if node.len() > most => {
                cx.report(
                    &rules::OUT_OF_RANGE,
                    node,
                    format!("{} has {} entries, and may have {most}.", code(node.name()), node.len()),
                );
            }
            Self::MostItems(_) => {}
            Self::ExactlyOne(keys) => cx.choose(node, keys, true),
            Self::AtMostOne(keys) => cx.choose(node, keys, false),
            Self::Across(check) => check(cx, node),
        }
    }

    fn describe(&self) -> Option<String> {
        let choices = |keys: &[&str]| phrase::list(keys.iter().map(|key| code(key)), "or");
        Some(match *self {
            Self::Is(format) => format!("Takes {}.", format.describe()),
            Self::Keys(format) => format!("Keys take {}.", format.describe()),
            Self::Values(format) => format!("Values take {}.", format.describe()),
            Self::Range(least, most) => format!("Must be {}.", report::range(least, most)),
            Self::Positive => "Must be above zero.".to_owned(),
            Self::NotNegative => "Cannot be negative.".to_owned(),
            Self::Longest(bytes) => format!("Takes at most {bytes} bytes."),
            Self::Filled => "Needs at least one entry.".to_owned(),
            Self::Port => "Takes a number from 1 to 65535, or a port's name.".to_owned(),
            Self::Share(_) => "Takes a count or a percentage, such as `1` or `25%`.".to_owned(),
            Self::FileMode => {
                "Takes a mode from `0000` to `0777`. Without the leading zero it is read as decimal.".to_owned()
            }
            Self::OneOf(allowed) => format!("Must be {}.", choices(allowed)),
            Self::Unique => "No entry may be repeated.".to_owned(),
            Self::UniqueBy(key) => format!("No two entries may have the same `{key}`."),
            Self::MostItems(most) => format!("Takes at most {most} entries."),
            Self::ExactlyOne(keys) => format!("Exactly one of {} must be set.", choices(keys)),
            Self::AtMostOne(keys) => format!("Only one of {} may be set.", choices(keys)),
            Self::Since(minor, constraint) => format!("From 1.{minor}: {}", constraint.describe()?),
            Self::Required | Self::NotEmpty | Self::Across(_) => return None,
        })
    }
}
