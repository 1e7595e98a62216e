//! Rule ids in `# podsight: ignore[`.

use super::{Completion, CompletionKind, Completions, Replaces, Snippet};
use crate::diagnostics::rules;
use crate::kube::is_manifest;
use crate::text::Span;
use crate::yaml::Document;

pub fn rule_ids(document: &Document, offset: u32) -> Option<Completions> {
    let (tree, at) = (&document.tree, offset - document.offset);
    if !is_manifest(tree) {
        return None;
    }
    let comment = tree.comments().iter().find(|comment| comment.touches(at))?;
    let (before, after) = tree.source()[comment.range()].split_at_checked((at - comment.start) as usize)?;
    let (verb, list) = before.split_once("podsight:")?.1.split_once('[')?;
    if !matches!(verb.trim(), "ignore" | "ignore-file") || list.contains(']') {
        return None;
    }
    let is_in_id = |it: &u8| it.is_ascii_alphanumeric() || *it == b'-';
    let start = offset - list.bytes().rev().take_while(is_in_id).count() as u32;
    let span = Span::new(start, offset + after.bytes().take_while(is_in_id).count() as u32);
    let closer = if after.contains(']') { "" } else { "]" };
    let items = rules().map(|rule| Completion {
        replaces: Replaces::StartOfChoice,
        summary: rule.summary.to_owned(),
        ..Completion::new(rule.id, CompletionKind::Value, Snippet::text(&format!("{}{closer}", rule.id)))
    });
    let (line_break, items) = (String::new(), items.collect());
    Some(Completions { span, quote: "", line_break, typed: String::new(), starts_item: false, items })
}
