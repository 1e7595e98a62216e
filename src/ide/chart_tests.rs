//! A chart's tests in the editor: how each comes out as its suite is typed, and the branches that none of them runs.

use super::{Analysis, Hint, Topic};
use crate::model::{TestFailure, TestOutcome};
use crate::phrase;
use crate::text::Span;
use crate::unittest::{self, SnapshotMode, SuiteFile};

/// One test of the open suite.
pub struct Test {
    pub span: Span,
    /// For the lens above it.
    pub title: String,
    pub failures: Vec<TestFailure>,
}

impl Analysis<'_> {
    /// Runs the tests of this file, if it is a suite. No snapshot is written.
    pub fn tests(&self) -> Vec<Test> {
        if !unittest::is_suite(self.file) || self.workspace.is_chart_template(self.file.path()) {
            return Vec::new();
        }
        let Some(file) = self.workspace.file(self.file.path()) else { return Vec::new() };
        let Some(suite) = SuiteFile::in_place(self.workspace, file.clone()) else { return Vec::new() };
        let secrets = self.secrets();
        let run = unittest::run_file(self.workspace, &suite, SnapshotMode::Compare, &secrets);
        let mut tests = Vec::new();
        for result in run.results {
            let lacks_snapshot = run.snapshots.iter().any(|it| it.count_new_of(&result.name) > 0);
            let title = match &result.outcome {
                TestOutcome::Passed if lacks_snapshot => "No snapshot yet: `podsight test` takes it".to_owned(),
                TestOutcome::Passed => "✓ Passes".to_owned(),
                TestOutcome::Skipped(reason) => format!("Skipped: {}", phrase::shorten(&reason.show(&secrets), 100)),
                TestOutcome::Failed(failures) => {
                    format!("✗ Fails: {}", phrase::shorten(&failures[0].message.show(&secrets), 100))
                }
            };
            let span = self.file.stream.span_of(&result.place).unwrap_or_default();
            tests.push(Test { span, title, failures: result.outcome.failures().to_vec() });
        }
        tests
    }

    /// For a template in a chart that has tests, the title of what turns their coverage on or off.
    pub fn coverage_switch(&self) -> Option<&'static str> {
        if !self.workspace.is_chart_template(self.file.path())
            || unittest::suites_around(self.workspace, self.file).is_empty()
        {
            return None;
        }
        Some(if self.workspace.reader().shows_coverage() { "Hide test coverage" } else { "Show test coverage" })
    }

    /// While coverage is shown, a hint on each branch and definition of this template that no test runs.
    pub(super) fn coverage_hints(&self) -> Vec<Hint> {
        if !self.workspace.reader().shows_coverage() || self.coverage_switch().is_none() {
            return Vec::new();
        }
        let coverage = unittest::coverage_of(self.workspace, self.file, &self.secrets()).of(self.file);
        let hint =
            |offset: u32, label: String| Hint { offset, topic: Topic::Coverage, label: label.into(), tooltip: None };
        let run = coverage.branches.iter().filter(|(_, tests)| *tests > 0).count();
        let total = format!("tests run {run} of {}", phrase::count(coverage.branches.len(), "branch"));
        let mut hints = vec![hint(self.end_of_code(0), total)];
        let names = coverage.definitions.iter().map(|(_, name, tests)| (*name, *tests));
        for (span, _) in coverage.branches.iter().copied().chain(names).filter(|(_, tests)| *tests == 0) {
            let action = self.file.template().action_at(span.start + 2).unwrap_or(span);
            hints.push(hint(action.end, "no test runs this".to_owned()));
        }
        hints
    }
}
