//! Edits that a rule offers as a fix and that an editor offers as an action.

mod anchors;
mod basic;
pub mod command;
pub mod pod_security;
pub mod probes;
pub mod resources;
pub mod units;

use std::collections::BTreeMap;

pub(super) use anchors::spare_aliases;
pub use basic::{add_item, change_to, change_word, move_above};

use super::Fix;
use crate::model::File;
use crate::text::{Edit, Span};

/// The edits of several fixes in `file`. A fix is taken whole or, if it collides with an earlier one or reaches into
/// another file, not at all.
pub fn combine<'a>(file: &File, fixes: impl Iterator<Item = &'a Fix>) -> Vec<Edit> {
    let mut taken: BTreeMap<Span, Vec<&str>> = BTreeMap::new();
    for fix in fixes {
        let spans: Option<Vec<Span>> = fix.changes.iter().map(|change| file.stream.span_of(&change.place)).collect();
        let collides = |span: &Span| {
            let before = taken.range(..=Span::new(span.end, u32::MAX)).next_back();
            before.is_some_and(|(other, _)| other.overlaps(*span))
        };
        if let Some(spans) = spans.filter(|spans| !spans.iter().any(collides)) {
            for (span, change) in spans.into_iter().zip(&fix.changes) {
                // Two changes meet where an alias repeats a value, or where both insert at one point.
                let texts = taken.entry(span).or_default();
                if texts.is_empty() || (span.start == span.end && !texts.contains(&change.text.as_str())) {
                    texts.push(&change.text);
                }
            }
        }
    }
    taken.into_iter().map(|(span, texts)| Edit { span, text: texts.concat() }).collect()
}
