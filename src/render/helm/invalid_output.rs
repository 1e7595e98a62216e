//! Keeps a document that Helm cannot read, for `render --debug` and the editor, and finds the action that spoilt it.

use std::sync::Arc;

use super::trace::{Output, Sources};
use crate::model::{InvalidOutput, OutputPiece};
use crate::template::{Form, Mark, Site, Source};
use crate::text::{Span, lines};
use crate::yaml::Place;

/// `source` is the document's text with a line break added, and `fault` is an offset in it.
pub fn keep(sources: Sources, output: Output, source: &str, fault: u32) -> Arc<InvalidOutput> {
    let document = Span::new(0, source.len() as u32 - 1);
    let mut pieces = Vec::new();
    for mark in output.marks_with_hashed(document) {
        let origin = mark.origin;
        // Such a mark is the condition of a branch that printed nothing.
        if mark.span.is_empty() && origin.form == Form::Printed {
            continue;
        }
        let text = if let Source::Text(site) = origin.source { Some(site) } else { None };
        let is_copy = |span: Span| span.range().len() == mark.span.range().len() && origin.form == Form::Printed;
        pieces.push(OutputPiece {
            span: mark.span,
            place: text.or(sources.routes.of(origin.via).next()).map(|site| sources.whole_place(site)),
            value: sources.trees.get(origin.source).map(|(tree, id, _)| (tree.clone(), id)),
            is_literal: text.is_some_and(|site| is_copy(site.span) && !sources.is_in_action(site)),
            is_random: origin.doubt.is_random(),
        });
    }
    Arc::new(InvalidOutput {
        template: sources.templates[output.template as usize].path().clone(),
        text: output.text.str().to_owned(),
        document: document.shifted(output.offset),
        fault: fault.min(document.end),
        pieces,
    })
}

/// The last action before `fault` that stands below a key and prints right after its colon, as `{{- toYaml . }}` does,
/// and the offset at which it prints.
pub fn action_glued_to_key(sources: Sources, output: Output, source: &str, fault: u32) -> Option<(Place, u32)> {
    let end = lines::end(source, source.floor_char_boundary(fault as usize));
    let mut found = None;
    for mark in output.marks((0..end).into()).filter(|it| !it.span.is_empty()) {
        let (before, printed) = source.split_at_checked(mark.span.start as usize)?;
        if !before.ends_with(':') || printed.starts_with(char::is_whitespace) {
            continue;
        }
        let key = before[lines::start(before, before.len())..].trim_start_matches([' ', '-']);
        let stands_below_key = |site: &Site| {
            let above = &sources.templates[site.template as usize].template().source[..site.span.start as usize];
            above.trim_end_matches(' ').ends_with('\n') && above.trim_end().ends_with(key)
        };
        if !key.contains(' ') {
            found =
                sources.routes.of(mark.origin.via).find(stands_below_key).map(|site| (site, mark.span.start)).or(found);
        }
    }
    found.map(|(site, offset)| (sources.place(site), offset))
}

/// An action that ends in `indent` and prints after other text in the line at `fault`, and the place of that word.
pub fn indent_within_line(sources: Sources, output: Output, source: &str, fault: u32) -> Option<(Place, Place)> {
    let line = lines::around(source, source.floor_char_boundary(fault as usize));
    let has_text = |mark: &Mark| source.get(mark.span.range()).is_some_and(|it| !it.trim().is_empty());
    let mut marks = output.marks(line.into()).filter(has_text);
    let at_start: Vec<Site> = sources.routes.of(marks.next()?.origin.via).collect();
    marks.flat_map(|mark| sources.routes.of(mark.origin.via)).filter(|it| !at_start.contains(it)).find_map(|site| {
        let action = &sources.templates[site.template as usize].template().source[site.span.range()];
        let last_command = action.rsplit('|').next()?.trim_start_matches(['{', '-']).trim_start();
        let start = site.span.end as usize - last_command.len();
        let name = Site { span: (start..start + "indent".len()).into(), ..site };
        last_command.starts_with("indent ").then(|| (sources.place(site), sources.place(name)))
    })
}
