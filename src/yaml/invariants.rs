//! What holds for every parse, however damaged the text. For fuzzing and property tests.

use super::Stream;
use super::parse::template;
use super::slot::flag;
use crate::text::{Encoding, Span};

/// Every span lies on characters of its document, and a written node lies within its parent.
pub fn assert_sound(stream: &Stream) {
    for document in stream.documents() {
        let (source, content, notes) = (document.tree.source(), &document.tree.content, document.tree.notes());
        let spans = (content.slots.iter().map(|slot| slot.span()))
            .chain(notes.errors.iter().map(|error| error.span))
            .chain(notes.duplicates.iter().flat_map(|it| [it.lost, it.kept]))
            .chain(notes.aliases.iter().flat_map(|it| [it.span, it.anchor]))
            .chain([&notes.comments, &notes.broken_lines].into_iter().flatten().copied())
            .chain(document.tree.root().descendants().map(|node| node.mark().span));
        spans.for_each(|span| assert!(source.get(span.range()).is_some(), "{span:?} is not in {source:?}"));
        let slots = content.slots.iter().zip(content.parents());
        for (slot, parent) in slots.filter(|(slot, _)| !slot.has(flag::ALIASED) && !slot.span().is_empty()) {
            let outer = content.slots[parent as usize].span();
            assert!(
                outer.touches(slot.span().start) && outer.touches(slot.span().end),
                "{slot:?} is outside {outer:?}"
            );
        }
        document.tree.root().to_json();
    }
}

pub fn assert_same(edited: &Stream, fresh: &Stream) {
    assert_eq!((edited.text(), edited.refusal()), (fresh.text(), fresh.refusal()));
    assert_eq!(edited.documents().len(), fresh.documents().len());
    assert_eq!(edited.position(fresh.len(), Encoding::Utf16), fresh.position(fresh.len(), Encoding::Utf16));
    for (edited, fresh) in edited.documents().iter().zip(fresh.documents()) {
        assert_eq!((edited.offset, &edited.tree.content), (fresh.offset, &fresh.tree.content));
        assert_eq!(edited.tree.notes(), fresh.tree.notes());
    }
}

/// Masking keeps every offset, hides every action, and changes other text only by blanking it.
pub fn assert_masks(text: &str) {
    let Some(masked) = template::mask(text, 0) else { return };
    assert_eq!(masked.text.len(), text.len());
    assert!(masked.actions.is_sorted_by(|a, b| a.end <= b.start), "{:?}", masked.actions);
    assert!(masked.structural.iter().all(|action| masked.actions.contains(action)));
    let is_on_characters = |span: &Span| text.get(span.range()).is_some();
    assert!(masked.actions.iter().chain(&masked.conditionals).all(is_on_characters));
    for (at, (before, after)) in text.bytes().zip(masked.text.bytes()).enumerate() {
        let is_in_action = masked.actions.iter().any(|action| action.range().contains(&at));
        assert!(after == b'\n' || after == if is_in_action { b'x' } else { before }, "{at} in {:?}", masked.text);
    }
}
