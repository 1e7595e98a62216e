//! A patched copy of a document for the parser to read, and the way back to the real offsets.

use std::borrow::Cow;
use std::ops::Range;

use crate::text::{Edit, Span, apply};

pub struct Scratch<'a> {
    text: Cow<'a, str>,
    /// Each edit's span here and in the text that it was applied to.
    moves: Vec<(Span, Span)>,
    base: Option<&'a Scratch<'a>>,
}

impl<'a> Scratch<'a> {
    /// A text whose offsets are those of the source.
    pub fn new(text: &'a str) -> Self {
        Self { text: text.into(), moves: Vec::new(), base: None }
    }

    pub fn patched(&'a self, mut edits: Vec<Edit>) -> Self {
        edits.sort_by_key(|edit| edit.span);
        let (mut added, mut removed) = (0, 0);
        let moves = edits.iter().map(|edit| {
            let start = edit.span.start + added - removed;
            added += edit.text.len() as u32;
            removed += edit.span.end - edit.span.start;
            (Span::new(start, start + edit.text.len() as u32), edit.span)
        });
        Self { moves: moves.collect(), text: apply(&self.text, &edits).into(), base: Some(self) }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    #[inline]
    pub fn source_range(&self, range: Range<usize>) -> Range<usize> {
        match self.base {
            Some(base) => self.range_in(base, range),
            None => range,
        }
    }

    fn range_in(&self, base: &Self, range: Range<usize>) -> Range<usize> {
        let (start, end) = (range.start as u32, range.end as u32);
        // Text that was deleted at either end stays outside the range.
        let end = self.unpatched(end, self.moves.partition_point(|(here, _)| here.start < end));
        let passed = self.moves.partition_point(|(here, _)| here.start < start || here.end == start);
        base.source_range(self.unpatched(start, passed).min(end)..end)
    }

    /// Where `offset`, which lies in or after the first `passed` edits, was before them.
    fn unpatched(&self, offset: u32, passed: usize) -> usize {
        (match self.moves[..passed].last() {
            Some((here, there)) if offset >= here.end => there.end + (offset - here.end),
            Some((here, there)) => (there.start + (offset - here.start)).min(there.end),
            None => offset,
        }) as usize
    }
}
