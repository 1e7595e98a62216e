//! The smallest changes to a document that keep its comments, quoting, style and line ends.
//!
//! Each gives `None` when it cannot be done safely: on what is unknown or open, or inside a copy made by an alias.

use std::ops::Range;

use super::content::{Notes, Parsed};
use super::limits::Usage;
pub use super::literal::Literal;
use super::literal::Writer;
use super::parse::cursor::Cursor;
use super::slot::flag;
use super::stream::SEPARATOR;
use super::{Change, Kind, Node, NodeId, Style, Tree, parse};
use crate::text::lines;

/// Replaces a key or a value. For an aliased scalar, that is the anchored text.
pub fn replace(node: Node, value: Literal) -> Option<Change> {
    let node = node.verbatim()?;
    let (source, span) = (node.tree().source(), node.span().range());
    let is_collection = node.is_map() || node.is_seq();
    let stays_scalar = !is_collection && !value.has_entries();
    if !node.is_written() || !node.is_certain() || ((node.is_aliased() || node.is_key()) && !stays_scalar) {
        return None;
    }
    if holds_anchor(node, &span) || (span.is_empty() && node.parent().is_none()) {
        return None;
    }
    let writer = Writer::of(node.tree());
    // The anchored text may stand in brackets even if the copy does not.
    let context = if node.is_aliased() { Style::Flow } else { node.parent().map_or(node.style(), Node::style) };
    let keeps_flow = context != Style::Block || (node.style() == Style::Flow && !node.is_empty());
    let has_block_key = context == Style::Block && node.key().is_written();
    let key_column = if has_block_key { node.parent().map(column) } else { None };
    let before = source[..span.start].trim_end_matches([' ', '\t', '\r', '\n']);
    let follows_colon = key_column.is_some() && before.len() == node.key().span().end as usize + 1;

    if keeps_flow || !value.has_entries() {
        let text = match &value {
            Literal::Str(text) => writer.string(text, node.style(), context),
            _ => writer.value(&value, if keeps_flow { Style::Flow } else { Style::Block }, 0),
        };
        return Some(match node.style() {
            _ if span.is_empty() && node.key().is_written() && node.key().span().end as usize == span.start => {
                change(node, span, format!(": {text}"))
            }
            _ if span.is_empty() => change(node, span, format!(" {text}")),
            Style::Block if is_collection && follows_colon => change(node, before.len()..span.end, format!(" {text}")),
            Style::Block if is_collection && key_column == Some(column(node)) => {
                change(node, span, format!("  {text}"))
            }
            _ => change(node, span, text),
        });
    }
    Some(match key_column {
        Some(key_column) if !starts_line(source, span.start) => {
            let (inner, end) = (key_column + writer.indent(&value), lines::end(source, span.end));
            let text =
                format!("{}{}{}", &source[span.end..end], writer.line(inner), writer.value(&value, context, inner));
            change(node, before.len()..end, text)
        }
        _ => {
            // Only a list may stand at the column of its key.
            let needs_indent = key_column == Some(column(node)) && matches!(value, Literal::Map(_));
            let gap = if span.is_empty() { 1 } else { 2 * usize::from(needs_indent) };
            change(node, span, " ".repeat(gap) + &writer.value(&value, context, column(node) + gap))
        }
    })
}

/// Makes a scalar a string of the same text.
pub fn quote(node: Node) -> Option<Change> {
    let node = node.verbatim()?;
    (node.is_scalar() || (node.kind() == Kind::Null && !node.span().is_empty())).then(|| {
        change(node, node.span().range(), Writer::of(node.tree()).string(node.text(), Style::DoubleQuoted, Style::Flow))
    })
}

/// Makes `key:value`, alone on a line below its own key, the entry that it was meant to be.
pub fn space_after_colon(node: Node) -> Option<Change> {
    let node = node.verbatim()?;
    let gap = node.tree().source().get(node.key().span().end as usize..node.span().start as usize)?;
    let spaced = node.text().replacen(':', ": ", 1);
    let is_entry = |it: Parsed| it.notes.errors.is_empty() && it.content.slots[0].kind() == Kind::Map;
    let fits = gap.contains('\n') && node.parent()?.style() == Style::Block;
    (fits && parse::document(&spaced, Usage::default()).is_ok_and(is_entry))
        .then(|| change(node, node.span().range(), spaced))
}

/// Starts a new document at `offset`, the start of a line, unless one of the two then lacks what the other holds.
pub fn separate(tree: &Tree, offset: u32) -> Option<Change> {
    let faults = |notes: &Notes| notes.errors.len() + notes.broken_lines.len();
    let faults_in = |source| Some(faults(&parse::document(source, Usage::default()).ok()?.notes));
    let (first, second) = tree.source().split_at(offset as usize);
    (faults_in(first)? + faults_in(second)? <= faults(tree.notes()))
        .then(|| change(tree.root(), first.len()..first.len(), format!("{SEPARATOR}{}", tree.newline())))
}

/// Merges a [`Literal::Map`] into a map or a null: replaces what differs, and adds missing keys after the last entry.
pub fn merge(map: Node, value: Literal) -> Option<Vec<Change>> {
    let mut changes = Vec::new();
    merge_into(map, value, &mut changes)?;
    changes.sort_by_key(|change| (change.place.doc, change.place.span));
    // Two aliases of one scalar lead to the same text.
    changes.dedup_by(|later, earlier| later == earlier && !later.place.span.is_empty());
    let mut joined: Vec<Change> = Vec::new();
    for next in changes {
        match joined.last_mut().filter(|last| last.place.doc == next.place.doc) {
            Some(last) if last.place.span.end > next.place.span.start => return None,
            Some(last) if last.place.span.end == next.place.span.start => {
                last.place.span.end = next.place.span.end;
                last.text.push_str(&next.text);
            }
            _ => joined.push(next),
        }
    }
    Some(joined)
}

fn merge_into(node: Node, value: Literal, changes: &mut Vec<Change>) -> Option<()> {
    match value {
        Literal::Map(entries) if node.is_map() && !node.is_empty() => {
            let mut missing = Vec::new();
            for (key, value) in entries {
                match node.get(&key) {
                    child if child.is_written() => merge_into(child, value, changes)?,
                    _ => missing.push((key, value)),
                }
            }
            if !missing.is_empty() {
                // A key that a patch deleted is still written in the base.
                let written =
                    node.extensible().filter(|it| missing.iter().all(|(key, _)| !it.get(key).is_written()))?;
                changes.push(extend(written, Literal::Map(missing))?);
            }
        }
        value if Literal::of(node) == value && !node.is_unknown() => {}
        value => changes.push(replace(node, value)?),
    }
    Some(())
}

/// Adds an entry just above the one that holds `value`.
pub fn insert_before(value: Node, key: &str, literal: Literal) -> Option<Change> {
    let entry = Entry::of(value.extensible()?)?;
    entry.collection.is_map().then(|| insert(&entry, &Literal::Map(vec![(key.to_owned(), literal)])))
}

pub fn prepend(seq: Node, items: Vec<Literal>) -> Option<Change> {
    let seq = seq.extensible()?;
    match seq.items().next() {
        Some(first) if !items.is_empty() => Some(insert(&Entry::of(first)?, &Literal::Seq(items))),
        None if seq.is_seq() || seq.kind() == Kind::Null => replace(seq, Literal::Seq(items)),
        _ => None,
    }
}

pub fn append(seq: Node, item: Literal) -> Option<Change> {
    let seq = seq.extensible()?;
    if seq.is_seq() && !seq.is_empty() { extend(seq, Literal::Seq(vec![item])) } else { prepend(seq, vec![item]) }
}

/// Removes a map's entry or a list's item. The only one leaves `{}` or `[]`.
pub fn remove(node: Node) -> Option<Change> {
    let node = node.verbatim()?;
    let Entry { collection, span, previous_end, is_last } = Entry::of(node)?;
    let source = node.tree().source();
    if !node.value().is_certain() || holds_anchor(node, &span) {
        return None;
    }
    if previous_end.is_none() && is_last {
        return replace(collection, if collection.is_map() { Literal::Map(vec![]) } else { Literal::Seq(vec![]) });
    }
    let past_space = |from: usize| source.len() - source[from..].trim_start().len();
    let range = if collection.style() == Style::Flow {
        let mut cursor = Cursor::new(source, span.end);
        cursor.flow_depth = 1;
        match previous_end {
            Some(previous) if is_last && !source[previous..span.start].contains('#') => previous..span.end,
            _ if cursor.eat(b',') => span.start..past_space(cursor.at),
            _ => span,
        }
    } else if !starts_line(source, span.start) {
        span.start..past_space(lines::end(source, span.end))
    } else if lines::end(source, span.end) == source.len() {
        lines::backward(source, span.start).next()?.end..source.len()
    } else {
        lines::start(source, span.start)..lines::next(source, span.end)
    };
    Some(change(node, range, String::new()))
}

/// An entry or item as it is written, from its key or dash to the end of its value.
struct Entry<'a> {
    collection: Node<'a>,
    span: Range<usize>,
    previous_end: Option<usize>,
    is_last: bool,
}

impl<'a> Entry<'a> {
    fn of(node: Node<'a>) -> Option<Self> {
        let collection = node.parent().filter(|&parent| node.is_written() && is_editable(parent))?;
        let mut values = written_values(collection);
        let mut previous = None;
        values.find(|&value| value == node.value() || (previous = Some(value), false).1)?;
        let previous_end = previous.map(written_end);
        let mut cursor = Cursor::new(node.tree().source(), previous_end.unwrap_or(collection.span().start as usize));
        if collection.style() == Style::Flow {
            cursor.flow_depth = 1;
            cursor.eat(if previous.is_some() {
                b','
            } else if collection.is_map() {
                b'{'
            } else {
                b'['
            });
        }
        cursor.peek();
        Some(Self {
            collection,
            span: cursor.at..written_end(node.value()),
            previous_end,
            is_last: values.next().is_none(),
        })
    }
}

fn is_editable(collection: Node) -> bool {
    let tree = collection.tree();
    let is_bracketed =
        tree.source()[collection.span().range()].starts_with(if collection.is_map() { '{' } else { '[' });
    !collection.is_open() && !collection.is_aliased() && (collection.style() == Style::Block || is_bracketed)
}

/// The values in the collection's own text: overridden ones too, but none that `<<` brought in.
fn written_values(collection: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let children = collection.tree().content.children(collection.id().0);
    let children = children.map(move |index| collection.tree().node(NodeId(index)));
    children.filter(|child| !child.slot().has(flag::MERGED)).map(Node::value)
}

/// Where a value ends in its collection. For an alias, that is not where its span is.
fn written_end(value: Node) -> usize {
    let aliases = value.tree().aliases();
    aliases.binary_search_by_key(&value.id().0, |alias| alias.node).map_or(value.span(), |at| aliases[at].span).end
        as usize
}

fn holds_anchor(node: Node, span: &Range<usize>) -> bool {
    let holds = |at: u32| span.contains(&(at as usize));
    node.tree().aliases().iter().any(|alias| holds(alias.anchor.start) && !holds(alias.span.start))
}

/// Writes the entries of `added` above an entry.
fn insert(entry: &Entry, added: &Literal) -> Change {
    let (separator, text) = siblings(entry, added);
    change(entry.collection, entry.span.start..entry.span.start, text + &separator)
}

/// Writes the entries of `added` below the last one.
fn extend(collection: Node, added: Literal) -> Option<Change> {
    let last = Entry::of(written_values(collection).last()?)?;
    let source = collection.tree().source();
    let end = if collection.style() == Style::Block { lines::end(source, last.span.end) } else { last.span.end };
    let ends_in_open_text = collection.tree().node_at(last.span.end as u32).is_some_and(|leaf| {
        let header = source[leaf.span().range()].split_whitespace().next().unwrap_or("");
        header.starts_with(['|', '>']) && (header.contains('+') || (end == source.len() && !header.contains('-')))
    });
    if ends_in_open_text {
        // A line below would change the line breaks that this block scalar ends with.
        return collection.is_map().then(|| insert(&last, &added));
    }
    let (separator, text) = siblings(&last, &added);
    Some(change(collection, end..end, separator + &text))
}

/// What goes between the entries of this collection, and those of `added` written like them.
fn siblings(entry: &Entry, added: &Literal) -> (String, String) {
    let (tree, style) = (entry.collection.tree(), entry.collection.style());
    let writer = Writer::of(tree);
    let indentation = &tree.source()[lines::start(tree.source(), entry.span.start)..entry.span.start];
    let separator = match style {
        Style::Block => writer.line(indentation.len()),
        _ if indentation.trim().is_empty() => format!(",{}{indentation}", tree.newline()),
        _ => ", ".to_owned(),
    };
    let texts: Vec<String> = match added {
        Literal::Map(entries) => {
            entries.iter().map(|(key, value)| writer.entry(key, value, style, indentation.len())).collect()
        }
        Literal::Seq(items) => items.iter().map(|item| writer.item(item, style, indentation.len())).collect(),
        Literal::Str(_) | Literal::Raw(_) | Literal::Lines(_) => Vec::new(),
    };
    let text = texts.join(&separator);
    (separator, text)
}

fn column(node: Node) -> usize {
    lines::column(node.tree().source(), node.span().start as usize)
}

fn starts_line(source: &str, offset: usize) -> bool {
    source[lines::start(source, offset)..offset].trim().is_empty()
}

fn change(node: Node, range: Range<usize>, text: String) -> Change {
    Change { place: node.tree().place(range.into()), text }
}
