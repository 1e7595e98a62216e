use super::Kind;
use super::builder::{self, Input};
use super::limits::{Limit, Usage};
use super::scratch::Scratch;
use super::syntax::Cause;
use super::tree::{Content, flag};
use crate::text::lines;

pub fn document(source: &str, spent: Usage) -> Result<Content, Limit> {
    let mut start = if source.starts_with(lines::BOM) { 3 } else { 0 };
    if source[start..].starts_with("---") {
        start = lines::next(source, start);
    }
    let json = source[start..].trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'));
    let attempt = builder::build(Input { source, start, json, actions: &[], spent }, &Scratch::new(source), &[])?;
    let mut content = attempt.content;
    if let Some(failure) = attempt.failure {
        content.errors.push(Cause::Unreadable.at(lines::around(source, failure.noticed).into()));
    }
    for index in (0..content.slots.len()).rev() {
        let slot = content.slots[index];
        if slot.kind == Kind::Unknown || slot.has(flag::OPEN | flag::UNCERTAIN) {
            content.slots[index].flags |= flag::UNCERTAIN;
            content.slots[slot.parent as usize].flags |= flag::UNCERTAIN;
        }
    }
    Ok(content)
}
