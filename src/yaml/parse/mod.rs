//! Reads one document: as it is, else as a template, else with its broken lines mended.

mod block_text;
mod builder;
pub mod cursor;
mod dialect;
pub mod line;
mod mend;
mod repair;
mod scratch;
mod syntax;
pub mod template;
mod unknown;

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashSet;

use self::builder::{Input, overlapping};
use self::mend::Mend;
use self::syntax::Cause;
pub use self::syntax::SyntaxError;
use self::unknown::Hole;
use crate::text::{Span, lines};
use crate::yaml::content::{Content, Parsed};
use crate::yaml::limits::{Limit, Usage};
use crate::yaml::slot::flag;
use crate::yaml::stream::SEPARATOR;
use crate::yaml::{Duplicate, Gap};

const MAX_ERRORS: usize = 100;
/// A manifest's template may start with a few of its own.
const MOST_DEFINITIONS: usize = 3;

pub fn document(source: &str, spent: Usage) -> Result<Parsed, Limit> {
    read(source, None, spent)
}

/// For a template's output, in which `{{ }}` is text like any other and only the `gaps` are not known.
pub fn generated(source: &str, gaps: &[Gap], spent: Usage) -> Result<Parsed, Limit> {
    read(source, Some(gaps), spent)
}

fn read(source: &str, gaps: Option<&[Gap]>, spent: Usage) -> Result<Parsed, Limit> {
    let mut errors = Vec::new();
    let (start, comment) = separator(source, &mut errors);
    let json = source[start..].trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'));
    let mut text = without_controls(source, json, &mut errors);
    let mut input = Input { source, start, json, ends_last_line: gaps.is_none(), actions: &[], spent };
    let mut attempt = repair::attempt(input, &text, &[])?;

    let (mut actions, mut holes, mut conditionals) = Default::default();
    let mut structural: Vec<Span> = Vec::new();
    let masked = match gaps {
        Some(gaps) => template::mask_gaps(&text, start, gaps),
        None => attempt.failure.and_then(|_| template::mask(&text, start)),
    };
    if let Some(masked) = masked {
        (text, actions, structural, holes) = (masked.text.into(), masked.actions, masked.structural, masked.holes);
        conditionals = masked.conditionals;
        input.actions = &actions;
        drop(attempt);
        attempt = repair::attempt(input, &text, &[])?;
    }
    // A chart's definitions are pieces of many documents, which no repair can make one of.
    let is_definition =
        |action: &&Span| source[action.range()].trim_start_matches(['{', '-', ' ']).starts_with("define ");
    let has_many_definitions = structural.iter().filter(is_definition).nth(MOST_DEFINITIONS).is_some();
    let (attempt, mends) =
        if has_many_definitions { (attempt, Vec::new()) } else { repair::repair(input, &text, attempt)? };

    let mut parsed = attempt.parsed;
    let Parsed { content, notes } = &mut parsed;
    let mut broken: Vec<_> = mends.iter().map(|mend| (mend.line.clone(), mend.cause)).collect();
    holes.extend(mends.iter().flat_map(|mend| holes_of(source, mend)));
    if let Some(failure) = attempt.failure {
        let likeliest =
            mend::candidates(&text, start, &failure).into_iter().find(|mend| mend.rank == mend::Rank::Evident);
        let noticed = (lines::around(source, source.floor_char_boundary(failure.noticed)), Cause::Unreadable);
        broken.push(likeliest.map_or(noticed, |mend| (mend.line, mend.cause)));
    }
    errors.extend(broken.iter().map(|(line, cause)| cause.at(trimmed(source, line))));
    errors.append(&mut notes.errors);
    notes.broken_lines = broken.into_iter().map(|(line, _)| line.into()).collect();
    notes.broken_lines.sort();
    notes.broken_lines.dedup();
    notes.templated = !structural.is_empty();
    notes.errors = if notes.templated { Vec::new() } else { reportable(source, errors, &actions) };
    let in_branches = |it: &mut Duplicate| overlapping(&structural, Span::new(it.lost.start, it.kept.start));
    let alternatives: FxHashSet<Span> = notes.duplicates.extract_if(.., in_branches).map(|it| it.lost).collect();
    keep_alternatives(content, &alternatives);
    notes.conditionals = conditionals;
    notes.comments.splice(..0, comment);
    unknown::mark(&mut parsed, source, &holes);
    Ok(parsed)
}

/// A key in one branch of a template does not override the same key in another, so both stay in their map.
fn keep_alternatives(content: &mut Content, keys: &FxHashSet<Span>) {
    if keys.is_empty() {
        return;
    }
    for (index, parent) in content.parents().into_iter().enumerate() {
        let slot = content.slots[index];
        if slot.has(flag::SKIPPED) && keys.contains(&slot.span()) {
            content.slots[index].remove(flag::SKIPPED);
            content.slots[parent as usize].add(flag::OPEN);
        }
    }
}

/// Where the YAML starts, and the comment on the `---` line.
fn separator(source: &str, errors: &mut Vec<SyntaxError>) -> (usize, Option<Span>) {
    let start = if source.starts_with(lines::BOM) { lines::BOM.len() } else { 0 };
    if !source[start..].starts_with(SEPARATOR) {
        return (start, None);
    }
    let end = lines::end(source, start);
    let rest = source[start + SEPARATOR.len()..end].trim_start();
    let rest_span = end - rest.len()..end;
    if mend::has_code(rest) {
        errors.push(Cause::Separator.at(trimmed(source, &rest_span)));
    }
    (lines::next(source, end), rest.starts_with('#').then(|| rest_span.into()))
}

/// Replaces the characters that kubectl refuses everywhere. yaml-rust2 reads them, or stops at them without a word.
fn without_controls<'a>(source: &'a str, json: bool, errors: &mut Vec<SyntaxError>) -> Cow<'a, str> {
    let is_refused = |c: char| match c {
        '\t' | '\n' | '\r' | '\u{85}' => false,
        '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}' => !json,
        _ => c < ' ',
    };
    let is_unusual = |byte: u8| (byte < b' ' && byte != b'\n' && byte != b'\r') | (byte >= 0x7f);
    // Without an early exit this compiles to vector instructions.
    if !source.bytes().fold(false, |found, byte| found | is_unusual(byte)) || !source.contains(is_refused) {
        return source.into();
    }
    let mut text = String::with_capacity(source.len());
    for (at, c) in source.char_indices() {
        if !is_refused(c) {
            text.push(c);
            continue;
        }
        text.extend(std::iter::repeat_n('x', c.len_utf8()));
        if errors.len() < MAX_ERRORS {
            errors.push(Cause::ControlCharacter.at((at..text.len()).into()));
        }
    }
    text.into()
}

fn holes_of(source: &str, mend: &Mend) -> impl Iterator<Item = Hole> + use<> {
    let indent = lines::indent(&source[mend.line.clone()]);
    let is_dropped = mend.edit.text.is_empty() && mend.edit.span.range() == mend.line;
    let columns = match mend.cause {
        Cause::Tab => Some(0..=usize::MAX),
        Cause::Indentation => Some(indent.saturating_sub(2)..=indent + 2),
        _ => is_dropped.then(|| indent.saturating_sub(1)..=indent + 1),
    };
    let elsewhere = columns.map(|columns| Hole::Lines { at: mend.line.start, columns });
    elsewhere.into_iter().chain([Hole::Guess(mend.line.clone().into())])
}

/// The text of a line, or its white space if that is all there is.
fn trimmed(source: &str, line: &Range<usize>) -> Span {
    let text = &source[line.clone()];
    let start = line.end - text.trim_start().len();
    if start == line.end { line.clone() } else { start..start + text.trim().len() }.into()
}

/// At most one error a line, and none on a line whose text an action decides.
fn reportable(source: &str, mut errors: Vec<SyntaxError>, actions: &[Span]) -> Vec<SyntaxError> {
    errors.sort_by_key(|error| error.span.start);
    let mut unreported = 0;
    errors.retain(|error| {
        if (error.span.start as usize) < unreported {
            return false;
        }
        let line = lines::around(source, error.span.start as usize);
        unreported = line.end + 1;
        !overlapping(actions, line.into())
    });
    errors.truncate(MAX_ERRORS);
    errors
}
