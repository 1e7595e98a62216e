//! What edits may do to YAML that parses: it still parses, and the values that they do not touch mean the same.

use rustc_hash::FxHashSet;

use crate::text::{self, Edit, Span, lines};
use crate::yaml::{Node, Stream};

/// `edits` are in order.
pub fn assert_confined(title: &str, before: &Stream, edits: &[Edit]) {
    if !parses(before) {
        return;
    }
    let after = Stream::parse(before.file().clone(), &text::apply(&before.text(), edits));
    let story = || format!("{title:?} turns\n{:?} into\n{:?}", before.text(), after.text());
    assert!(parses(&after), "{}, which does not parse", story());
    if !is_literal(before) {
        return;
    }
    let replaced: Vec<Span> = edits.iter().map(|edit| edit.span).collect();
    for (from, spans, to) in [(before, replaced, &after), (&after, inserted(edits), before)] {
        let (untouched, all) = (values(from, &spans), values(to, &[]));
        let changed: Vec<_> = untouched.difference(&all).collect();
        assert!(changed.is_empty(), "{}, which changes {changed:?}", story());
    }
}

/// The same change as edits of whole lines. `edits` are in order.
pub fn by_lines(text: &str, edits: &[Edit]) -> Vec<Edit> {
    let start = |edit: &Edit| lines::start(text, edit.span.start as usize);
    let end = |edit: &Edit| lines::end(text, edit.span.end as usize);
    let join = |edits: &[Edit]| {
        let range = start(&edits[0])..end(&edits[edits.len() - 1]);
        Edit::new(range.clone(), &text::apply(&text[..range.end], edits)[range.start..])
    };
    edits.chunk_by(|a, b| start(b) <= end(a)).map(join).collect()
}

pub fn parses(stream: &Stream) -> bool {
    let mut trees = stream.documents().iter().map(|document| &document.tree);
    stream.refusal().is_none() && trees.all(|tree| tree.errors().is_empty() && tree.broken_lines().is_empty())
}

/// Whether each value depends on its own text alone.
fn is_literal(stream: &Stream) -> bool {
    let mut trees = stream.documents().iter().map(|document| &document.tree);
    !stream.text().contains("<<")
        && trees.all(|tree| tree.aliases().is_empty() && tree.duplicates().is_empty() && tree.root().is_certain())
}

/// Where the texts of `edits` are once they are applied.
fn inserted(edits: &[Edit]) -> Vec<Span> {
    let (mut added, mut removed) = (0, 0);
    let place = |edit: &Edit| {
        let start = edit.span.start as usize + added - removed;
        (added, removed) = (added + edit.text.len(), removed + edit.span.range().len());
        Span::from(start..start + edit.text.len())
    };
    edits.iter().map(place).collect()
}

/// The keys that lead to each scalar, and its value, but for those whose text or keys reach into `except`.
fn values<'a>(stream: &'a Stream, except: &[Span]) -> FxHashSet<(Vec<&'a str>, String)> {
    let mut values = FxHashSet::default();
    for document in stream.documents() {
        let is_touched = |node: Node| {
            let span = node.span().shifted(document.offset);
            node.is_written() && except.iter().any(|other| other.start < span.end && span.start < other.end)
        };
        for node in document.tree.root().descendants().filter(|node| node.is_scalar() && !is_touched(*node)) {
            let keys = std::iter::once(node).chain(node.ancestors()).map(Node::key);
            if !keys.clone().any(is_touched) {
                values.insert((keys.map(Node::text).collect(), node.to_json().to_string()));
            }
        }
    }
    values
}
