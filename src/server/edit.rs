//! Carries what was found in an earlier text of a document over to a later one.

use crate::text::Span;

/// The one stretch outside of which two texts are the same.
pub struct Edit {
    old: Span,
    new_end: u32,
}

impl Edit {
    pub fn between(old: &str, new: &str) -> Self {
        let start = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
        let (old_rest, new_rest) = (&old.as_bytes()[start..], &new.as_bytes()[start..]);
        let tail = old_rest.iter().rev().zip(new_rest.iter().rev()).take_while(|(a, b)| a == b).count();
        Self { old: (start..old.len() - tail).into(), new_end: (new.len() - tail) as u32 }
    }

    /// Where a span of the old text is in the new one. `None` if the edit has touched it.
    pub fn moved(&self, span: Span) -> Option<Span> {
        let is_no_change = self.old.is_empty() && self.old.end == self.new_end;
        if is_no_change || span.end < self.old.start {
            return Some(span);
        }
        let shift = |offset: u32| offset - self.old.end + self.new_end;
        (span.start > self.old.end).then(|| Span::new(shift(span.start), shift(span.end)))
    }
}
