//! `podsight test`.

mod charts;
mod coverage;
mod kyverno;

use std::fmt::Write;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::args::{TestArgs, TestFormat};
use super::load::{self, Loaded};
use super::names::line_and_column;
use super::terminal::{Output, count};
use super::{Fatal, Status, ci, json};
use crate::diagnostics::Severity;
use crate::model::{TestFailure, TestOutcome, TestResult};
use crate::secrets::Secrets;
use crate::text::visible;
use crate::workspace::Workspace;
use crate::yaml::Place;

/// One test's result, without secrets.
#[derive(Serialize)]
pub struct ShownTest {
    pub file: String,
    /// Of the test or, if it failed, of its first assertion that did.
    line: u32,
    pub name: String,
    pub result: &'static str,
    /// Why it failed or was skipped. Each failure has a line, and one more for each place that made its value.
    pub message: String,
}

#[derive(Serialize)]
struct Document<'a> {
    tests: &'a [ShownTest],
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<&'a [coverage::Template]>,
}

pub fn run(args: &TestArgs) -> Result<Status, Fatal> {
    let loaded = load::load_to_test(&args.inputs())?;
    let status = report(args, &loaded)?;
    Ok(loaded.finish(status))
}

fn report(args: &TestArgs, loaded: &Loaded) -> Result<Status, Fatal> {
    let secrets = loaded.secrets();
    let charts = charts::run(args, loaded, &secrets)?;
    let mut tests = Vec::new();
    for (workspace, result) in charts.results.iter().chain(&kyverno::run(args, loaded)) {
        tests.push(ShownTest::new(loaded, workspace, result, &secrets));
    }
    if tests.is_empty() && !loaded.failures.is_empty() {
        return Ok(Status::CouldNotRun);
    }
    if tests.is_empty() {
        return Err(Fatal([vec!["no tests were found".to_owned()], charts.notes].concat()));
    }

    let notes: String = charts.notes.iter().map(|note| format!("{}\n", visible(note))).collect();
    let coverage = args.coverage.then_some(&charts.coverage[..]);
    if args.format != TestFormat::Text {
        Output::Stderr.write(&notes)?;
    }
    Output::Stdout.write(&match args.format {
        TestFormat::Text => {
            [text(&tests), coverage.map(coverage::text).unwrap_or_default(), notes, summary(&tests)].concat()
        }
        TestFormat::Json => json::document(&Document { tests: &tests, coverage })?,
        TestFormat::Junit => ci::junit::of_tests(&tests),
        TestFormat::Lcov => coverage::lcov(&charts.coverage),
    })?;
    // These formats have no place for the other half, but the job's log has.
    match args.format {
        TestFormat::Junit => Output::Stderr.write(&coverage.map(coverage::text).unwrap_or_default())?,
        TestFormat::Lcov => Output::Stderr.write(&(text(&tests) + &summary(&tests)))?,
        TestFormat::Text | TestFormat::Json => {}
    }
    Ok(if tests.iter().any(|it| it.result == "failed") { Status::Findings } else { Status::Clean })
}

impl ShownTest {
    fn new(loaded: &Loaded, workspace: &Workspace, result: &TestResult, secrets: &Secrets) -> Self {
        let location = |place: &Place| match line_of(workspace, place) {
            Some(line) => format!("{}:{line}", loaded.names.of(&place.file)),
            None => loaded.names.of(&place.file),
        };
        let worded = |failure: &TestFailure| {
            let mut lines = format!("{}: {}", location(&failure.place), visible(&failure.message.show(secrets)));
            for (place, note) in &failure.related {
                let _ = write!(lines, "\n  see {}: {note}", location(place));
            }
            lines
        };
        let message = match &result.outcome {
            TestOutcome::Passed => String::new(),
            TestOutcome::Skipped(reason) => reason.show(secrets),
            TestOutcome::Failed(failures) => failures.iter().map(worded).collect::<Vec<_>>().join("\n"),
        };
        let place = result.outcome.failures().first().map_or(&result.place, |it| &it.place);
        let place = if place.file == result.place.file { place } else { &result.place };
        Self {
            file: loaded.names.of(&place.file),
            line: line_of(workspace, place).unwrap_or(1),
            name: result.name.clone(),
            result: result.outcome.name(),
            message,
        }
    }
}

/// A suite and its values files are read when they are needed, and so may not be among the loaded files.
fn line_of(workspace: &Workspace, place: &Place) -> Option<u32> {
    let file = workspace.reader().yaml_file(&place.file)?;
    Some(line_and_column(&file.stream, file.stream.span_of(place)?.start).0)
}

/// The tests that did not pass. A fault that several fail by, such as a syntax error, is said once.
fn text(tests: &[ShownTest]) -> String {
    let (palette, mut out) = (Output::Stdout.palette(), String::new());
    // The message of a failure starts with its place, so only a shared cause gives the same one twice.
    let mut sharers = FxHashMap::<&str, usize>::default();
    for test in tests.iter().filter(|it| it.result == "failed") {
        *sharers.entry(&test.message).or_default() += 1;
    }
    for test in tests.iter().filter(|it| it.result != "passed") {
        let sharing = if test.result == "failed" { sharers.remove(&*test.message) } else { Some(1) };
        let name = match sharing {
            None => continue,
            Some(1) => test.name.clone(),
            Some(all) => format!("{}, and {}", test.name, count(all - 1, "other test")),
        };
        let colour = palette.severity(if test.result == "failed" { Severity::Error } else { Severity::Info });
        let (strong, name) = (palette.strong(), visible(&name));
        let _ = writeln!(out, "{colour}{}{colour:#}: {strong}{name}{strong:#}", test.result);
        if test.result == "skipped" {
            let _ = writeln!(out, "  {}:{}: {}", visible(&test.file), test.line, visible(&test.message));
        } else {
            test.message.lines().for_each(|line| _ = writeln!(out, "  {}", visible(line)));
        }
        out.push('\n');
    }
    out
}

fn summary(tests: &[ShownTest]) -> String {
    let mut parts = Vec::new();
    for result in ["failed", "skipped", "passed"] {
        match tests.iter().filter(|it| it.result == result).count() {
            0 => {}
            number => parts.push(format!("{number} {result}")),
        }
    }
    let files = tests.chunk_by(|a, b| a.file == b.file).count();
    format!("{} in {}: {}.\n", count(tests.len(), "test"), count(files, "file"), parts.join(", "))
}
