//! Keeps a Secret's values out of messages, fields and fixes, whichever rule made them.
//!
//! A rule cannot always tell that it quotes a secret: the text may have been read as a key, a tag or a path. So each
//! finding is compared with the secret text on its line, and whatever repeats a piece of that is withheld.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Diagnostic, Finding, Fix};
use crate::model::secrets::MASK;
use crate::model::{File, Workspace};
use crate::text::{Span, lines};
use crate::yaml::Change;

/// Text that shares this many letters and digits in a row with a secret is taken to come from it.
const TELLING_LENGTH: usize = 4;

pub fn apply(workspace: &Workspace, file: &File, findings: &mut [Finding]) {
    let mut by_document = FxHashMap::default();
    for finding in findings {
        let document = file.stream.document_at(finding.span.start);
        let secrets: &Vec<Span> =
            by_document.entry(document.offset).or_insert_with(|| workspace.secrets_in(file, &document.tree));
        if !secrets.is_empty() && finding.diagnostic.place.doc == document.tree.id() {
            redact(Arc::make_mut(&mut finding.diagnostic), Secrets { source: document.tree.source(), spans: secrets });
        }
    }
}

/// Keeps a secret that is written somewhere else out of a diagnostic.
pub fn withhold(diagnostic: &mut Diagnostic, secret: &str) {
    let secret = secret.to_lowercase();
    diagnostic.message = masked(&diagnostic.message, &secret);
    diagnostic
        .fixes
        .retain(|fix| !repeats(&fix.title, &secret) && !fix.changes.iter().any(|it| repeats(&it.text, &secret)));
}

#[derive(Clone, Copy)]
struct Secrets<'a> {
    source: &'a str,
    /// In order, and apart from each other.
    spans: &'a [Span],
}

impl Secrets<'_> {
    /// The secret text on the lines of `span`, in lower case.
    fn around(self, span: Span) -> String {
        let within = |offset: u32| self.source.floor_char_boundary(offset as usize);
        let (start, end) = (lines::start(self.source, within(span.start)), lines::end(self.source, within(span.end)));
        let later = &self.spans[self.spans.partition_point(|it| (it.end as usize) < start)..];
        let near = later.iter().take_while(|it| it.start as usize <= end);
        near.map(|it| self.source[it.range()].to_lowercase() + "\n").collect()
    }
}

fn redact(diagnostic: &mut Diagnostic, secrets: Secrets) {
    let secret = secrets.around(diagnostic.place.span);
    diagnostic.message = masked(&diagnostic.message, &secret);
    diagnostic.related.iter_mut().for_each(|(_, note)| *note = masked(note, &secret));
    // The first step is a top-level key, which is never part of a value.
    let steps: Vec<usize> = diagnostic.field.match_indices(['.', '[']).map(|(at, _)| at).collect();
    let ends = steps.iter().copied().skip(1).chain([diagnostic.field.len()]);
    let is_telling = |step: &str| step.trim_matches(['[', ']']).parse::<u32>().is_err() && repeats(step, &secret);
    if let Some((&start, _)) = steps.iter().zip(ends).find(|&(&start, end)| is_telling(&diagnostic.field[start..end])) {
        let is_in_brackets = diagnostic.field[..start].matches('"').count() % 2 == 1;
        let cut = if is_in_brackets { diagnostic.field[..start].rfind("[\"").unwrap_or(0) } else { start };
        diagnostic.field.truncate(cut);
    }
    let document = diagnostic.place.doc;
    diagnostic.fixes.retain_mut(|fix| {
        let own = fix.changes.iter().filter(|change| change.place.doc == document);
        let secret = own.map(|change| secrets.around(change.place.span)).collect::<String>() + &secret;
        if !secret.is_empty() && fix.changes.iter().all(|change| change.place.doc == document) {
            leave_text_in_place(fix, secrets.source);
        }
        let is_derived = fix.title.strip_prefix("Change to ").is_some_and(|value| repeats(value, &secret));
        fix.title = masked(&fix.title, &secret);
        !is_derived && !fix.changes.iter().any(|change| repeats(&change.text, &secret))
    });
}

/// Turns each change that only wraps its text, as quoting does, into two insertions that do not carry the text.
fn leave_text_in_place(fix: &mut Fix, source: &str) {
    let narrowed = |change: Change| {
        let Span { start, end } = change.place.span;
        let old = source.get(change.place.span.range()).filter(|old| !old.is_empty());
        let Some((before, after)) = old.and_then(|old| change.text.split_once(old)) else { return vec![change] };
        let insertion = |at: u32, text: &str| {
            let mut place = change.place.clone();
            place.span = Span::at(at);
            (!text.is_empty()).then(|| Change { place, text: text.to_owned() })
        };
        insertion(start, before).into_iter().chain(insertion(end, after)).collect()
    };
    fix.changes = std::mem::take(&mut fix.changes).into_iter().flat_map(narrowed).collect();
}

/// `message` with a mask for each quotation in backticks that repeats a piece of `secret`.
fn masked(message: &str, secret: &str) -> String {
    let parts = message.split('`').enumerate();
    // Messages name this field themselves, so a mask would only tell that the secret is like it.
    let is_telling = |part: &str| part != "stringData" && repeats(part, secret);
    let parts = parts.map(|(number, part)| if number % 2 == 1 && is_telling(part) { MASK } else { part });
    parts.collect::<Vec<_>>().join("`")
}

fn repeats(text: &str, secret: &str) -> bool {
    let text = text.to_lowercase();
    let words = |text: &str| -> Vec<Vec<char>> {
        let words = text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
        words.map(|word| word.chars().collect()).collect()
    };
    let is_in_secret = |piece: &[char]| secret.contains(&String::from_iter(piece));
    let is_whole_secret = secret.lines().any(|line| !text.is_empty() && line.trim_matches(['"', '\'']) == text);
    is_whole_secret
        || (text.chars().count() > 2 && secret.contains(&text))
        || words(&text).iter().any(|word| word.windows(TELLING_LENGTH).any(is_in_secret))
}
