//! A chart's tests in the editor: how each comes out as its suite is typed, and the branches that none of them runs.

use rustc_hash::FxHashSet;

use super::Analysis;
use crate::diagnostics::Severity;
use crate::model::{TestFailure, TestOutcome};
use crate::phrase;
use crate::text::Span;
use crate::unittest::{self, Coverage, Halt, Options, SnapshotMode, SuiteFile};

/// One test of the open suite.
pub struct Test {
    pub span: Span,
    /// For the lens above it.
    pub title: String,
    /// Those that are to be marked in the suite.
    pub failures: Vec<TestFailure>,
}

impl Analysis<'_> {
    /// Whether the file is a chart's suite, or is named to become one.
    pub fn is_suite(&self) -> bool {
        let path = self.file.path();
        (unittest::is_suite(self.file) || (path.to_string_lossy().ends_with("_test.yaml") && !self.file.is_manifest()))
            && self.workspace.reader().charts_around(path).next().is_some()
            && !self.workspace.is_chart_template(path)
    }

    /// Runs the tests of this file, if it is a suite. No snapshot is written.
    pub fn tests(&self) -> Vec<Test> {
        if !self.is_suite() || !unittest::is_suite(self.file) {
            return Vec::new();
        }
        let Some(file) = self.workspace.file(self.file.path()) else { return Vec::new() };
        let Some(suite) = SuiteFile::in_place(self.workspace, file.clone()) else { return Vec::new() };
        let (secrets, path) = (self.secrets(), file.path().to_string_lossy());
        let run = unittest::run_file(self.workspace, &suite, &Options::new(SnapshotMode::Compare, [&*path]), &secrets);
        let (mut tests, mut seen_sites) = (Vec::new(), FxHashSet::default());
        for (result, halt) in run.results {
            let lacks_snapshot = run.snapshots.iter().any(|it| it.count_new_of(&result.name) > 0);
            let title = match &result.outcome {
                TestOutcome::Passed if lacks_snapshot => "No snapshot yet: `podsight test` takes it".to_owned(),
                TestOutcome::Passed => "✓ Passes".to_owned(),
                TestOutcome::Skipped(reason) => format!("Skipped: {}", reason.show(&secrets)),
                TestOutcome::Failed(failures) if halt.is_some() => format!("✗ {}", failures[0].message.show(&secrets)),
                TestOutcome::Failed(failures) => format!("✗ Fails: {}", failures[0].message.show(&secrets)),
            };
            // One fault in a template costs one error, however many tests it stops.
            let is_marked = halt.is_none_or(|it| seen_sites.insert(it.site.clone()) && !self.is_shown_in_chart(&it));
            let failures = if is_marked { result.outcome.failures().to_vec() } else { Vec::new() };
            tests.push(Test { span: self.file.stream.span_of(&result.place).unwrap_or_default(), title, failures });
        }
        tests
    }

    /// Whether the chart has an error of its own for what stops a test.
    fn is_shown_in_chart(&self, halt: &Halt) -> bool {
        if halt.is_of_chart {
            return true;
        }
        let Some(file) = self.workspace.file(&halt.site.file) else { return false };
        let Some(site) = file.stream.span_of(&halt.site) else { return false };
        let line = |span: Span| file.stream.position(span.start, crate::text::Encoding::Utf8).line;
        let findings = self.checker.check(self.workspace, file);
        findings.iter().any(|it| it.diagnostic.severity == Severity::Error && line(it.span) == line(site))
    }

    /// The keys of a suite that do nothing. One that holds an anchor which is used elsewhere does something.
    pub fn unknown_suite_keys(&self) -> Vec<TestFailure> {
        let mut found = Vec::new();
        if !self.is_suite() || !unittest::is_suite(self.file) {
            return found;
        }
        for tree in self.file.stream.documents().iter().map(|it| &it.tree).filter(|it| it.errors().is_empty()) {
            for (value, failure) in unittest::unknown_keys(tree) {
                let entry = value.key().span().start..value.span().end;
                if !tree.aliases().iter().any(|it| entry.contains(&it.anchor.start)) {
                    found.push(failure);
                }
            }
        }
        found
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

    /// What a template's coverage says: a total at its start, and a note on each branch and definition that no test runs.
    pub fn coverage_notes(&self, coverage: &Coverage) -> Vec<(u32, String)> {
        let coverage = coverage.of(self.file);
        let run = coverage.branches.iter().filter(|(_, tests)| *tests > 0).count();
        let mut notes = vec![(0, format!("tests run {run} of {}", phrase::count(coverage.branches.len(), "branch")))];
        let names = coverage.definitions.iter().map(|(_, name, tests)| (*name, *tests));
        for (span, _) in coverage.branches.iter().copied().chain(names).filter(|(_, tests)| *tests == 0) {
            let action = self.file.template().action_at(span.start + 2).unwrap_or(span);
            notes.push((action.end - 1, "no test runs this".to_owned()));
        }
        notes
    }
}
