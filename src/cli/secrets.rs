//! The only way from a file's text to the terminal, so that no Secret's value gets there.

use std::ops::Range;

use crate::model::secrets::MASK;
use crate::model::{File, Workspace};
use crate::text::Span;

pub struct MaskedText {
    text: String,
    /// In order, and apart from each other.
    secrets: Vec<Range<usize>>,
}

impl MaskedText {
    pub fn of(workspace: &Workspace, file: &File) -> MaskedText {
        MaskedText {
            text: file.stream.text(),
            secrets: workspace.secret_spans(file).into_iter().map(Span::range).collect(),
        }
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
