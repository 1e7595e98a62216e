//! Checking a text that is about certain places.
//!
//! A rule cannot always tell that it quotes a secret: the text may have been read as a key, a tag or a path, or been
//! cut into pieces. So a quotation is hidden if it repeats even a piece of a secret on the lines of those places.
//! Outside of quotations, whole values are hidden, so that a rule which forgets the backticks leaks nothing.

use std::sync::Arc;

use super::flows::Flows;
use super::{DocumentSecrets, MASK, Secrets, intersect, occurrences, with_masks};
use crate::message::{Origins, SecretCheck};
use crate::text::{Span, lines};
use crate::yaml::{Change, Place, Tree};

/// Text that shares this many letters and digits in a row with a secret is taken to come from it.
const TELLING_LENGTH: usize = 4;

/// A file of one line can hold thousands of secrets. Only those within this many bytes of a place count as near.
const REACH: usize = 500;

/// The secrets at some places, and the credentials of the snapshot.
pub struct Near<'s> {
    secrets: &'s Secrets<'s>,
    files: Vec<Arc<Flows>>,
    /// The documents of the places.
    documents: Vec<(Arc<DocumentSecrets>, &'s Tree)>,
    /// The secret texts on their lines.
    values: Vec<String>,
    /// The same in lower case, each on a line of its own.
    folded: String,
    /// The sentences that were worked out from a secret, each with its stand-in, longest first.
    sentences: Vec<(String, String)>,
}

impl Secrets<'_> {
    pub fn near(&self, origins: &Origins) -> Near<'_> {
        let paths = origins.places.iter().map(|place| &place.file).chain(&origins.files);
        let files = self.with_credentials(paths);
        let (documents, values, folded, sentences) = Default::default();
        let mut near = Near { secrets: self, files, documents, values, folded, sentences };
        for place in &origins.places {
            near.add_place(place);
        }
        for computed in origins.computed.iter().filter(|it| self.is_computed_from_secret(it)) {
            for text in &computed.texts {
                match &computed.stand_in {
                    Some(stand_in) => near.sentences.push((text.clone(), stand_in.clone())),
                    None => near.add_value(text.trim()),
                }
            }
        }
        near.sentences.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
        if origins.is_worded_by_chart {
            for path in &origins.files {
                for value in self.flows_of(path).documents.values().flat_map(|document| &document.values) {
                    near.add_value(value.text.trim());
                }
            }
        }
        near
    }
}

impl Near<'_> {
    fn add_place(&mut self, place: &Place) {
        let Some((document, tree)) = self.secrets.document_at(place) else { return };
        // What is said of a name in an action does not quote the text around that action.
        let is_in_action = document.actions.iter().any(|it| it.start < place.span.start && place.span.end < it.end);
        if !document.hidden.is_empty() && !is_in_action {
            let source = tree.source();
            let on_lines = lines_around(source, place.span);
            let later = &document.hidden[document.hidden.partition_point(|it| it.end < on_lines.start)..];
            for span in later.iter().take_while(|it| it.start <= on_lines.end) {
                self.add_value(source[span.range()].trim_matches([' ', '"', '\'']));
            }
            for value in &document.values {
                if intersect(value.span, on_lines)
                    && document.hidden.iter().any(|it| it.start <= value.span.start && value.span.end <= it.end)
                {
                    self.add_value(value.text.trim());
                }
            }
        }
        if !self.documents.iter().any(|(_, known)| known.id() == tree.id()) {
            self.documents.push((document, tree));
        }
    }

    fn add_value(&mut self, text: &str) {
        if !text.is_empty() && !self.values.iter().any(|known| known == text) {
            self.folded += &text.to_lowercase();
            self.folded.push('\n');
            self.values.push(text.to_owned());
        }
    }

    pub(super) fn masked_text(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (sentence, stand_in) in &self.sentences {
            text = text.replace(sentence, stand_in);
        }
        let text = with_masks(&text, self.secrets.credentials_in(&text, "", &self.files));
        if self.values.is_empty() {
            return text;
        }
        let mut parts = Vec::new();
        for (number, part) in text.split('`').enumerate() {
            let is_quotation = number % 2 == 1;
            parts.push(if is_quotation { self.masked_quotation(part) } else { self.without_values(part) });
        }
        parts.join("`")
    }

    fn masked_quotation(&self, quotation: &str) -> String {
        if self.is_shown(&format!("{quotation}:")) && !quotation.is_empty() {
            return quotation.to_owned();
        }
        let rest = self.without_values(quotation);
        if self.repeats_secret(&rest) { MASK.to_owned() } else { rest }
    }

    /// Hides each whole value that is not a part of a longer word.
    fn without_values(&self, text: &str) -> String {
        let mut found = Vec::new();
        for value in self.values.iter().filter(|value| value.len() >= TELLING_LENGTH) {
            for range in occurrences(text, value) {
                let is_in_word = text[..range.start].ends_with(char::is_alphabetic)
                    || text[range.end..].starts_with(char::is_alphabetic);
                if !is_in_word {
                    found.push(range);
                }
            }
        }
        with_masks(text, found)
    }

    /// Whether a key, or other text that is printed whole or not at all, has a secret or a piece of one.
    pub(super) fn reveals(&self, text: &str) -> bool {
        !self.secrets.credentials_in(text, "", &self.files).is_empty() || self.repeats_secret(text)
    }

    fn repeats_secret(&self, text: &str) -> bool {
        if self.values.is_empty() || text.is_empty() {
            return false;
        }
        let folded = text.to_lowercase();
        if self.folded.lines().any(|line| line == folded) {
            return !self.is_shown(&format!("{text}:"));
        }
        if folded.chars().count() > 2 && self.folded.contains(&folded) && !self.is_shown(text) {
            return true;
        }
        for word in text.split(|it: char| !it.is_alphanumeric()) {
            let letters: Vec<char> = word.to_lowercase().chars().collect();
            let is_like_secret =
                letters.windows(TELLING_LENGTH).any(|piece| self.folded.contains(&String::from_iter(piece)));
            // Messages name this field themselves, so a mask would only tell that the secret is like it.
            if is_like_secret && word != "stringData" && !self.is_shown(word) {
                return true;
            }
        }
        false
    }

    /// Whether an excerpt of one of the documents would show this text anyway, as it does a key or a `.Values` path.
    fn is_shown(&self, text: &str) -> bool {
        for (document, tree) in &self.documents {
            for range in occurrences(tree.source(), text) {
                let is_in_word = tree.source()[..range.start].ends_with(char::is_alphanumeric);
                let next =
                    document.hidden.get(document.hidden.partition_point(|span| span.end as usize <= range.start));
                if !is_in_word && next.is_none_or(|span| !intersect(*span, range.into())) {
                    return true;
                }
            }
        }
        false
    }
}

/// The lines of `span`, as far as [`REACH`] from it.
fn lines_around(source: &str, span: Span) -> Span {
    let boundary = |offset: usize| source.floor_char_boundary(offset);
    let (start, end) = (boundary(span.start as usize), boundary(span.end as usize));
    let earliest = boundary(start.saturating_sub(REACH));
    let first = earliest + lines::start(&source[earliest..], start - earliest);
    Span::from(first..lines::end(&source[..boundary(end + REACH)], end))
}

impl SecretCheck for Near<'_> {
    fn masked(&self, text: &str, origins: &Origins) -> String {
        // A message may know of places besides these.
        if origins.is_empty() { self.masked_text(text) } else { self.masked_text(&self.secrets.masked(text, origins)) }
    }
}

impl Secrets<'_> {
    /// The changes of a fix, in a form that carries no secret. `None` if there is no such form.
    pub fn changes_without_secrets(&self, origins: &Origins, changes: &[Change]) -> Option<Vec<Change>> {
        let mut near = self.near(origins);
        for change in changes {
            near.add_place(&change.place);
        }
        let mut narrowed = Vec::new();
        for change in changes {
            if !near.reveals(&change.text) {
                narrowed.push(change.clone());
                continue;
            }
            // A change that only wraps its text, as quoting does, can be two insertions.
            let (_, tree) = self.document_at(&change.place)?;
            let old = tree.source().get(change.place.span.range()).filter(|old| !old.is_empty())?;
            let (before, after) = change.text.split_once(old)?;
            if before.contains(char::is_alphanumeric) || after.contains(char::is_alphanumeric) {
                return None;
            }
            for (offset, text) in [(change.place.span.start, before), (change.place.span.end, after)] {
                if !text.is_empty() {
                    let place = Place { span: Span::at(offset), ..change.place.clone() };
                    narrowed.push(Change { place, text: text.to_owned() });
                }
            }
        }
        Some(narrowed)
    }
}
