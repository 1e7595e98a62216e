//! Edits that are the same whatever the field.

use super::super::Fix;
use crate::phrase::shorten;
use crate::text::Span;
use crate::yaml::edit::{self, Literal};
use crate::yaml::{Change, Node, Style};

pub fn change_to(node: Node, text: &str) -> Option<Fix> {
    Fix::new(format!("Change to {}", shorten(text, 60)), edit::replace(node, Literal::str(text)))
}

/// Replaces one word of a longer string, and leaves the rest of it as it is written.
pub fn change_word(node: Node, old: &str, new: &str) -> Option<Fix> {
    if node.text() == old {
        return change_to(node, new);
    }
    let origin = node.verbatim()?;
    let start = origin.span().start + origin.tree().source()[origin.span().range()].rfind(old)? as u32;
    let place = origin.tree().place(Span::new(start, start + old.len() as u32));
    Fix::new(format!("Change to {}", shorten(new, 60)), [Change { place, text: new.to_owned() }])
}

/// Adds `item` to the list under `key`, which is made if it is missing.
pub fn add_item(map: Node, key: &str, item: Literal) -> Option<Vec<Change>> {
    match map.get(key) {
        list if list.is_seq() => Some(vec![edit::append(list, item)?]),
        _ => edit::merge(map, Literal::map([(key, Literal::Seq(vec![item]))])),
    }
}

/// Moves the lines of one item of a block list, comments and all, above an earlier one.
pub fn move_above(item: Node, earlier: Node) -> Option<Fix> {
    let (item, earlier) = (item.verbatim()?, earlier.verbatim()?);
    let (list, tree) = (item.parent()?, item.tree());
    if list.style() != Style::Block || earlier.parent() != Some(list) || !tree.aliases().is_empty() {
        return None;
    }
    let source = tree.source();
    let line_start = |node: Node| {
        let before = source[..node.span().start as usize].trim_end().strip_suffix('-')?;
        Some(before.rfind('\n').map_or(0, |newline| newline + 1))
    };
    let (start, target, end) = (line_start(item)?, line_start(earlier)?, item.span().end as usize);
    let end = source[end..].find(['\r', '\n']).map_or(source.len(), |length| end + length);
    let change = |span: std::ops::Range<usize>, text| Change { place: tree.place(span.into()), text };
    let moved = format!("{}{}", &source[start..end], tree.newline());
    Fix::new(
        "Move it above this entry",
        [change(target..target, moved), change(start.checked_sub(tree.newline().len())?..end, String::new())],
    )
}
