//! A chart's tests: a lens above each, a diagnostic on each assertion that fails, and the switch for their coverage.

use tower_lsp::lsp_types as lsp;

use super::snapshot::Snapshot;
use super::to_proto;
use crate::ide::{Hint, Topic};
use crate::yaml::Place;

/// Takes nothing. Turns the hints on what the tests do not run on or off.
pub const TOGGLE_COVERAGE: &str = "podsight.toggleCoverage";

pub fn failures(snapshot: &Snapshot) -> Vec<lsp::Diagnostic> {
    let (secrets, mut diagnostics) = (snapshot.secrets(), Vec::new());
    for test in snapshot.analysis().tests() {
        for failure in &test.failures {
            let related = |(place, note): &(Place, String)| {
                Some(lsp::DiagnosticRelatedInformation {
                    location: to_proto::location(snapshot, place)?,
                    message: note.clone(),
                })
            };
            let span = snapshot.file.stream.span_of(&failure.place).unwrap_or(test.span);
            diagnostics.push(lsp::Diagnostic {
                range: to_proto::range(snapshot, &snapshot.file, span),
                severity: Some(lsp::DiagnosticSeverity::ERROR),
                source: Some("podsight test".into()),
                message: to_proto::sentence(&failure.message.show(&secrets)),
                related_information: Some(failure.related.iter().filter_map(related).collect()),
                ..Default::default()
            });
        }
    }
    // What is wrong with a suite's own values is wrong in each of its tests.
    diagnostics.sort_by_key(|it| it.range.start);
    diagnostics.dedup();
    diagnostics
}

pub fn lenses(snapshot: &Snapshot) -> Vec<lsp::CodeLens> {
    let lens = |range, command| lsp::CodeLens { range, command: Some(command), data: None };
    let mut lenses = Vec::from_iter(coverage_command(snapshot).map(|command| lens(lsp::Range::default(), command)));
    for test in snapshot.analysis().tests() {
        // With no command, an editor shows the title as plain text.
        let command = lsp::Command::new(to_proto::sentence(&test.title), String::new(), None);
        lenses.push(lens(to_proto::range(snapshot, &snapshot.file, test.span), command));
    }
    lenses
}

/// The titles of the tests' lenses, for an editor that shows no lenses.
pub fn hints(snapshot: &Snapshot) -> impl Iterator<Item = Hint> {
    snapshot.analysis().tests().into_iter().map(|test| Hint {
        topic: Topic::Lens,
        offset: test.span.end,
        label: test.title.into(),
        tooltip: None,
    })
}

pub fn coverage_command(snapshot: &Snapshot) -> Option<lsp::Command> {
    Some(lsp::Command::new(snapshot.analysis().coverage_switch()?.to_owned(), TOGGLE_COVERAGE.into(), None))
}
