use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::Span;

/// Replaces the bytes of `span` with `text`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    pub fn new(span: impl Into<Span>, text: impl Into<String>) -> Self {
        Self { span: span.into(), text: text.into() }
    }
}

/// Applies edits that do not overlap. Insertions at one offset keep their order.
pub fn apply(text: &str, edits: &[Edit]) -> String {
    let mut sorted: Vec<&Edit> = edits.iter().collect();
    sorted.sort_by_key(|edit| edit.span);
    let mut result = String::with_capacity(text.len() + edits.iter().map(|edit| edit.text.len()).sum::<usize>());
    let mut copied = 0;
    for edit in sorted {
        let start = (edit.span.start as usize).max(copied);
        result.push_str(&text[copied..start]);
        result.push_str(&edit.text);
        copied = (edit.span.end as usize).max(start);
    }
    result.push_str(&text[copied..]);
    result
}

/// Edits that turn `old` into `new`, in order. They leave alone the lines and the words that stay the same.
pub fn edits_between(old: &str, new: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (old_lines, new_lines) in differences(old, new, |text| text.split_inclusive('\n').collect()) {
        let (old, new) = (&old[old_lines.clone()], &new[new_lines]);
        for (old_words, new_words) in differences(old, new, words) {
            edits.push(Edit::new(Span::from(old_words).shifted(old_lines.start as u32), &new[new_words]));
        }
    }
    edits
}

/// Runs of letters and digits, and each other character alone. A line end of two characters stays whole.
fn words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let run = text.len() - text.trim_start_matches(char::is_alphanumeric).len();
        let (word, rest) = text.split_at(if text.starts_with("\r\n") { 2 } else { run.max(first.len_utf8()) });
        words.push(word);
        text = rest;
    }
    words
}

/// The byte ranges in `old` and in `new` that differ, when both are cut into pieces by `split`.
fn differences(old: &str, new: &str, split: fn(&str) -> Vec<&str>) -> Vec<(Range<usize>, Range<usize>)> {
    let (old, new) = (split(old), split(new));
    let (mut found, mut old_at, mut new_at) = (Vec::new(), 0, 0);
    for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let length = |pieces: &[&str]| pieces.iter().map(|piece| piece.len()).sum::<usize>();
        let (old_end, new_end) =
            (old_at + length(&old[operation.old_range()]), new_at + length(&new[operation.new_range()]));
        if operation.tag() != DiffTag::Equal {
            found.push((old_at..old_end, new_at..new_end));
        }
        (old_at, new_at) = (old_end, new_end);
    }
    found
}
