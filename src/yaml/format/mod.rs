//! Formatting. It changes only spaces and the last line break, towards what most of the file already does.

mod habits;
mod layout;
mod outline;
#[cfg(test)]
mod tests;
mod tokens;

use self::habits::Habits;
use self::outline::Outline;
use super::{Document, Node, Stream, Tree};
use crate::text::{self, Edit, Span, lines};

/// Why a file is not formatted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The first syntax error is at this offset.
    Broken(u32),
    /// The result would not be read as the file is.
    WouldChangeMeaning,
}

/// The edits that format the lines that `range` touches, in order. JSON documents are left as they are.
pub fn edits(stream: &Stream, range: Span) -> Result<Vec<Edit>, Refusal> {
    if stream.refusal().is_some() {
        return Err(Refusal::Broken(0));
    }
    let first_error = |it: &Document| Some(it.offset + it.tree.errors().first()?.span.start);
    if let Some(offset) = stream.documents().iter().find_map(first_error) {
        return Err(Refusal::Broken(offset));
    }
    let text = stream.text();
    let range = whole_lines(&text, range);
    let documents = stream.documents().iter().filter(|document| !document.tree.is_json());
    let outlines: Vec<(u32, Outline)> = documents.map(|it| (it.offset, Outline::of(&it.tree))).collect();
    let habits = Habits::of(outlines.iter().map(|(_, outline)| outline));

    let mut edits = Vec::new();
    for (offset, outline) in outlines.iter().filter(|(offset, _)| *offset <= range.end) {
        if range.start > offset + outline.source.len() as u32 {
            continue;
        }
        let own = layout::edits(outline, &habits, Span::new(range.start.saturating_sub(*offset), range.end - offset));
        edits.extend(own.into_iter().map(|edit| Edit::new(edit.span.shifted(*offset), edit.text)));
    }
    // At the end of a block scalar, a line break would become part of the value.
    let is_open = outlines.last().is_some_and(|(offset, outline)| {
        *offset == stream.document_at(stream.len()).offset && !outline.ends_in_block_scalar()
    });
    let last_line = &text[lines::start(&text, text.len())..];
    if is_open && range.end == stream.len() && !last_line.trim_matches([' ', '\t']).is_empty() {
        edits.push(Edit::new(Span::at(stream.len()), stream.documents()[0].tree.newline()));
    }
    if !edits.is_empty() && !reads_the_same(stream, &Stream::parse(stream.file().clone(), &text::apply(&text, &edits)))
    {
        return Err(Refusal::WouldChangeMeaning);
    }
    Ok(edits)
}

/// A selection that ends at the start of a line does not touch that line.
fn whole_lines(text: &str, range: Span) -> Span {
    let (start, end) = (range.start as usize, range.end as usize);
    let ends_at_line_start = start < end && end < text.len() && lines::start(text, end) == end;
    Span::from(lines::start(text, start)..if ends_at_line_start { end - 1 } else { lines::end(text, end) })
}

fn reads_the_same(old: &Stream, new: &Stream) -> bool {
    let is_same = |(old, new): (&Document, &Document)| {
        new.tree.errors().is_empty()
            && nodes(&old.tree).eq(nodes(&new.tree))
            && comments(&old.tree).eq(comments(&new.tree))
    };
    old.documents().len() == new.documents().len() && old.documents().iter().zip(new.documents()).all(is_same)
}

/// Every key and value in the order they are written, even those that a later key overrides.
fn nodes(tree: &Tree) -> impl Iterator<Item = impl PartialEq> {
    let all = (0..tree.content.slots.len() as u32).map(|index| Node::new(tree, index));
    all.map(|node| (node.kind(), node.style(), node.text(), node.slot().below()))
}

fn comments(tree: &Tree) -> impl Iterator<Item = &str> {
    tree.comments().iter().map(|span| tree.source()[span.range()].trim_end())
}
