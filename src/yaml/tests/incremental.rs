use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::text::Encoding;
use crate::yaml::edit::{self, Literal};

const PIECES: &[&str] = &[
    "",
    "\n",
    "\r\n",
    "\r",
    "---",
    "\n---\n",
    "-",
    "- ",
    ": ",
    ":",
    " ",
    "\t",
    "\"",
    "'",
    "[",
    "]",
    "{",
    "}",
    ",",
    "#",
    "|",
    "é",
    "😀",
    "&a ",
    "*a",
    "<<: ",
    "? ",
    "!t ",
    "{{",
    "}}",
    "{{ if a }}\n",
    "{{ é }}",
    "\\",
    "\0",
    "\u{feff}",
    "...",
    "k",
];

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_series_of_edits_equals_a_fresh_parse(
        edits in prop::collection::vec((0..340usize, 0..5usize, prop::sample::select(PIECES)), 1..16),
    ) {
        let mut text = format!("a: &a {{b: 1}}\nc: *a\n---\n---\n{}---\n{{\"a\": [1]}}\n--- # c\nb:\n- |\n  x\n", &MANIFEST[..260]);
        let mut edited = stream(&text);
        for (at, length, piece) in edits {
            edited = edited.edited((at..at + length).into(), piece);
            text.replace_range(text.floor_char_boundary(at)..text.floor_char_boundary(at + length), piece);
            let fresh = stream(&text);
            prop_assert_eq!(&edited.text(), &text);
            prop_assert_eq!(edited.documents().len(), fresh.documents().len());
            prop_assert_eq!(edited.position(at as u32 + 9, Encoding::Utf16), fresh.position(at as u32 + 9, Encoding::Utf16));
            for (edited, fresh) in edited.documents().iter().zip(fresh.documents()) {
                prop_assert_eq!((edited.offset, &edited.tree.content), (fresh.offset, &fresh.tree.content));
prop_assert_eq!(edited.tree.notes(), fresh.tree.notes());
                exercise(&fresh.tree);
            }
        }
    }
}

/// Every span that a damaged tree hands out lies on characters of its text.
fn exercise(tree: &Tree) {
    let mut spans: Vec<Span> =
        tree.errors().iter().map(|error| error.span).chain(tree.comments().iter().copied()).collect();
    for node in tree.root().descendants() {
        let added = || Literal::map([("k", Literal::int(1))]);
        let changes = [edit::remove(node), edit::replace(node, added()), edit::append(node, added())];
        let changes = changes.into_iter().flatten().chain(edit::merge(node, added()).unwrap_or_default());
        spans.extend(changes.map(|change| change.place.span).chain([node.span(), node.mark().span]));
    }
    assert!(spans.iter().all(|span| tree.source().get(span.range()).is_some()), "{:?}", tree.source());
}

#[test]
fn an_edit_reparses_only_its_document() {
    let before = stream("a: 1\n---\nb: 2\n---\nc: 3\n");
    let after = before.edited(Span::new(12, 13), "22");
    let kept = before.documents().iter().zip(after.documents()).map(|(old, new)| Arc::ptr_eq(&old.tree, &new.tree));
    assert_eq!(kept.collect::<Vec<_>>(), [true, false, true]);
    let place = before.documents()[2].tree.root().get("c").place();
    assert_eq!(after.span_of(&place), Some(Span::new(22, 23)));
}
