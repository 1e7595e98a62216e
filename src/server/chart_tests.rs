//! A chart's tests: a lens above each, a diagnostic on each assertion that fails, and their coverage.
//!
//! No answer runs a test. It shows what [`super::test_runner`] found last, moved to where that stands now.

use std::path::Path;
use std::sync::Arc;

use tower_lsp::lsp_types as lsp;

use super::edit::Edit;
use super::snapshot::Snapshot;
use super::to_proto;
use crate::ide::{Hint, Test, Topic};
use crate::model::{File, TestFailure};
use crate::phrase::shorten;
use crate::secrets::Secrets;
use crate::text::Span;
use crate::unittest::Coverage;
use crate::yaml::Place;

/// Takes nothing. Turns the hints on what the tests do not run on or off.
pub const TOGGLE_COVERAGE: &str = "podsight.toggleCoverage";

pub type LastRuns = imbl::HashMap<Arc<Path>, Arc<LastRun>>;

/// What the tests said of an open suite or template.
pub struct LastRun {
    /// The text that the positions count in.
    pub file: Arc<File>,
    /// The title of each test of a suite, or the notes on a template's coverage.
    notes: Vec<(u32, String)>,
    failures: Vec<(Span, lsp::Diagnostic)>,
}

impl LastRun {
    pub fn empty(snapshot: &Snapshot) -> Self {
        Self { file: snapshot.file.clone(), notes: Vec::new(), failures: Vec::new() }
    }

    pub fn of_suite(snapshot: &Snapshot) -> Self {
        let (secrets, mut run) = (snapshot.secrets(), Self::empty(snapshot));
        for Test { span, title, failures } in snapshot.analysis().tests() {
            run.notes.push((span.start, shorten(&sentence(&title), 110)));
            for failure in &failures {
                let span = snapshot.file.stream.span_of(&failure.place).unwrap_or(span);
                run.failures.push((span, diagnostic(snapshot, span, failure, &secrets)));
            }
        }
        // What is wrong with a suite's own values is wrong in each of its tests.
        run.failures.sort_by_key(|(span, _)| *span);
        run.failures.dedup();
        run
    }

    /// While the chart does not render there is no `coverage`, and the last one stays.
    pub fn of_template(snapshot: &Snapshot, coverage: Option<&Coverage>) -> Self {
        const BROKEN: &str = "the chart does not render";
        if let Some(coverage) = coverage {
            return Self { notes: snapshot.analysis().coverage_notes(coverage), ..Self::empty(snapshot) };
        }
        let mut notes = notes(snapshot);
        match notes.first_mut() {
            Some((_, total)) if total.ends_with(BROKEN) => {}
            Some((_, total)) => *total = format!("{total}, but now {BROKEN}"),
            None => notes.push((0, format!("no coverage, since {BROKEN}"))),
        }
        Self { notes, ..Self::empty(snapshot) }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.file, &other.file) && self.notes == other.notes && self.failures == other.failures
    }
}

fn last_run(snapshot: &Snapshot) -> Option<(&LastRun, Edit)> {
    let run = snapshot.last_runs.get(snapshot.file.path())?;
    Some((run, Edit::between(&run.file.stream.text(), &snapshot.file.stream.text())))
}

fn notes(snapshot: &Snapshot) -> Vec<(u32, String)> {
    let Some((run, edit)) = last_run(snapshot) else { return Vec::new() };
    let moved = |offset: u32| if offset == 0 { Some(0) } else { edit.moved(Span::at(offset)).map(|it| it.start) };
    run.notes.iter().filter_map(|(offset, text)| Some((moved(*offset)?, text.clone()))).collect()
}

/// Like [`to_proto::sentence`], but a value stands without further quotes, so that `3` and `"3"` read as what they are.
fn sentence(message: &str) -> String {
    let mut out = String::new();
    for (at, part) in message.split('`').enumerate() {
        let is_value = part.starts_with(['"', '{', '[']) || serde_json::from_str::<serde_json::Value>(part).is_ok();
        let quote = if at % 2 == 0 || is_value { "" } else { "'" };
        out.extend([quote, part, quote]);
    }
    out
}

fn diagnostic(snapshot: &Snapshot, span: Span, failure: &TestFailure, secrets: &Secrets) -> lsp::Diagnostic {
    let related = |(place, note): &(Place, String)| {
        Some(lsp::DiagnosticRelatedInformation {
            location: to_proto::location(snapshot, place)?,
            message: note.clone(),
        })
    };
    lsp::Diagnostic {
        range: to_proto::range(snapshot, &snapshot.file, span),
        severity: Some(lsp::DiagnosticSeverity::ERROR),
        source: Some("podsight test".into()),
        message: sentence(&failure.message.show(secrets)),
        related_information: Some(failure.related.iter().filter_map(related).collect()),
        ..Default::default()
    }
}

/// The assertions that failed, and the keys that do nothing.
pub fn diagnostics(snapshot: &Snapshot) -> Vec<lsp::Diagnostic> {
    let mut all = Vec::new();
    if let Some((run, edit)) = last_run(snapshot) {
        for (span, old) in &run.failures {
            let range = edit.moved(*span).map(|it| to_proto::range(snapshot, &snapshot.file, it));
            all.extend(range.map(|range| lsp::Diagnostic { range, ..old.clone() }));
        }
    }
    for unknown in snapshot.analysis().unknown_suite_keys() {
        let Some(span) = snapshot.file.stream.span_of(&unknown.place) else { continue };
        let severity = Some(lsp::DiagnosticSeverity::WARNING);
        all.push(lsp::Diagnostic { severity, ..diagnostic(snapshot, span, &unknown, &snapshot.secrets()) });
    }
    // An alias repeats the keys of its anchor.
    all.sort_by_key(|it| it.range.start);
    all.dedup();
    all
}

fn titles(snapshot: &Snapshot) -> Vec<(u32, String)> {
    if snapshot.workspace.is_chart_template(snapshot.file.path()) { Vec::new() } else { notes(snapshot) }
}

pub fn lenses(snapshot: &Snapshot) -> Vec<lsp::CodeLens> {
    let lens = |range, command| lsp::CodeLens { range, command: Some(command), data: None };
    let mut lenses = Vec::from_iter(coverage_command(snapshot).map(|command| lens(lsp::Range::default(), command)));
    for (offset, title) in titles(snapshot) {
        // With no command, an editor shows the title as plain text.
        let command = lsp::Command::new(title, String::new(), None);
        lenses.push(lens(to_proto::range(snapshot, &snapshot.file, Span::at(offset)), command));
    }
    lenses
}

fn as_hints(snapshot: &Snapshot, topic: Topic, notes: Vec<(u32, String)>) -> Vec<Hint> {
    let hint = |(offset, label): (u32, String)| Hint {
        topic,
        offset: snapshot.analysis().end_of_code(offset),
        label: label.into(),
        tooltip: None,
    };
    notes.into_iter().map(hint).collect()
}

/// The titles of the tests' lenses, for an editor that shows no lenses.
pub fn hints(snapshot: &Snapshot) -> Vec<Hint> {
    as_hints(snapshot, Topic::Lens, titles(snapshot))
}

pub fn coverage_hints(snapshot: &Snapshot) -> Vec<Hint> {
    if !snapshot.workspace.reader().shows_coverage() || !snapshot.workspace.is_chart_template(snapshot.file.path()) {
        return Vec::new();
    }
    let mut hints = as_hints(snapshot, Topic::Coverage, notes(snapshot));
    // A line with several branches has one hint.
    hints.dedup_by(|a, b| a.offset == b.offset && a.label == b.label);
    hints
}

pub fn coverage_command(snapshot: &Snapshot) -> Option<lsp::Command> {
    Some(lsp::Command::new(snapshot.analysis().coverage_switch()?.to_owned(), TOGGLE_COVERAGE.into(), None))
}
