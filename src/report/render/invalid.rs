//! A document that a template printed and that is no manifest, with a comment below the line that has the fault.

use super::Masking;
use crate::model::InvalidOutput;
use crate::phrase::shorten;
use crate::render::Output;
use crate::render::helm::template_owners;
use crate::secrets::output_lines;
use crate::text::{Span, lines, visible};
use crate::vfs;
use crate::yaml::Place;

const MOST_CARETS: usize = 60;

pub struct InvalidDocument {
    /// Each with the place that made it.
    pub lines: Vec<(String, Option<Place>)>,
    /// The position among them of the one that has the fault.
    pub fault: usize,
}

impl InvalidDocument {
    pub fn text(&self) -> String {
        self.lines.iter().map(|(line, _)| format!("{line}\n")).collect()
    }
}

/// The documents that keep `output` from being rendered.
pub fn invalid_documents(output: &Output, masking: Masking) -> Vec<InvalidDocument> {
    let mut all = Vec::new();
    for problem in output.problems.iter().filter(|it| it.is_fatal) {
        let Some(invalid) = &problem.output else { continue };
        let secrets = if let Masking::Hide(secrets) = masking { Some(secrets) } else { None };
        let top = template_owners(&invalid.template).last().and_then(|chart| chart.parent());
        let name = vfs::relative(top.or(invalid.template.parent()).unwrap_or(&invalid.template), &invalid.template);
        let mut document =
            InvalidDocument { lines: vec![(format!("# Source: {}", shorten(&name, 1000)), None)], fault: 0 };
        for (span, line) in output_lines(invalid, secrets, output.files.iter().map(|it| it.path())) {
            let (indent, width) = (lines::indent(&line).max(1), line.trim().chars().count().clamp(1, MOST_CARETS));
            document.lines.push((visible(&line).into_owned(), source_of(invalid, span)));
            if document.fault == 0 && invalid.fault <= span.end {
                document.fault = document.lines.len() - 1;
                let mark = format!("#{}{} the fault is here", " ".repeat(indent - 1), "^".repeat(width));
                document.lines.push((mark, Some(problem.place.clone())));
            }
        }
        all.push(document);
    }
    all
}

/// What made the first word of a line.
fn source_of(output: &InvalidOutput, line: Span) -> Option<Place> {
    let start = line.start + lines::indent(&output.text[line.shifted(output.document.start).range()]) as u32;
    let piece = output.pieces.get(output.pieces.partition_point(|it| it.span.end <= start))?;
    if let Some((tree, id)) = &piece.value {
        return Some(tree.node(*id).mark());
    }
    let place = piece.place.clone()?;
    let skipped = if piece.is_literal { start.saturating_sub(piece.span.start) } else { 0 };
    Some(Place { span: Span::at(place.span.end.min(place.span.start + skipped)), ..place })
}
