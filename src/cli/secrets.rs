//! The only way from a file's text to the terminal, so that no Secret's value gets there.

use std::ops::Range;

use crate::workspace::File;

/// Always the same length, since the length of a password is worth hiding too.
const MASK: &str = "********";

pub struct MaskedText {
    text: String,
    /// In order, and apart from each other.
    secrets: Vec<Range<usize>>,
}

impl MaskedText {
    pub fn of(file: &File) -> MaskedText {
        let mut secrets: Vec<_> = file.secret_spans().iter().map(|span| span.range()).collect();
        secrets.sort_by_key(|secret| secret.start);
        secrets.dedup_by(|next, kept| {
            let overlaps = next.start <= kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        MaskedText { text: file.stream.text(), secrets }
    }

    /// For finding lines and comparing them, never for printing.
    pub fn unmasked(&self) -> &str {
        &self.text
    }

    /// The text in `range`, which lies within one line.
    pub fn show(&self, range: Range<usize>) -> String {
        let first = self.secrets.partition_point(|secret| secret.end <= range.start);
        let mut shown = String::new();
        let mut at = range.start;
        for secret in self.secrets[first..].iter().take_while(|secret| secret.start < range.end) {
            let hidden = secret.start.max(at)..secret.end.min(range.end);
            let value = self.text[hidden.clone()].trim_start_matches(' ');
            shown.push_str(&self.text[at..hidden.end - value.len()]);
            if !value.is_empty() {
                shown.push_str(MASK);
            }
            at = hidden.end;
        }
        shown + &self.text[at..range.end]
    }
}
