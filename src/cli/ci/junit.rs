//! JUnit XML: a suite for each file. `check` has a case for each finding, or one that passes if there is none.

use super::{Entry, FileReport, Report};
use crate::cli::test::ShownTest;
use crate::diagnostics::Severity;
use crate::text::visible;

struct Suite {
    /// Escaped.
    file: String,
    cases: Vec<Case>,
}

struct Case {
    name: String,
    outcome: Outcome,
    /// The XML inside the case.
    body: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Passed,
    Failed,
    Skipped,
    CouldNotRun,
}

/// A finding below `fail_on` is a case that passes, so that the report agrees with the exit status.
pub fn document(report: &Report, fail_on: Severity) -> String {
    let checked = report.files.iter().map(|file| Suite::checked(file, fail_on));
    let suites: Vec<_> = checked.chain(report.failures.iter().map(|(file, why)| Suite::unchecked(file, why))).collect();
    xml(&suites)
}

/// The results of `podsight test`, with a case for each test.
pub fn of_tests(tests: &[ShownTest]) -> String {
    let suite =
        |tests: &[ShownTest]| Suite { file: text(&tests[0].file), cases: tests.iter().map(Case::test).collect() };
    xml(&Vec::from_iter(tests.chunk_by(|a, b| a.file == b.file).map(suite)))
}

fn xml(suites: &[Suite]) -> String {
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"podsight\" {}>\n{}</testsuites>\n",
        counts(suites.iter().flat_map(|suite| &suite.cases)),
        suites.iter().map(Suite::xml).collect::<String>(),
    )
}

impl Suite {
    fn checked(file: &FileReport, fail_on: Severity) -> Self {
        let mut cases: Vec<_> = file.entries.iter().map(|entry| Case::finding(entry, fail_on)).collect();
        if cases.is_empty() {
            cases.push(Case::whole_file(Outcome::Passed, String::new()));
        }
        Self { file: text(&file.name), cases }
    }

    fn unchecked(file: &str, reason: &str) -> Self {
        let error = format!("<error message=\"{}\"/>", text(reason));
        Self { file: text(file), cases: vec![Case::whole_file(Outcome::CouldNotRun, error)] }
    }

    fn xml(&self) -> String {
        let file = &self.file;
        let case = |Case { name, body, .. }: &Case| {
            format!("    <testcase name=\"{name}\" classname=\"{file}\">{body}</testcase>\n")
        };
        let cases: String = self.cases.iter().map(case).collect();
        format!("  <testsuite name=\"{file}\" {}>\n{cases}  </testsuite>\n", counts(self.cases.iter()))
    }
}

impl Case {
    fn whole_file(outcome: Outcome, body: String) -> Self {
        Self { name: "podsight".into(), outcome, body }
    }

    fn test(test: &ShownTest) -> Self {
        let message = text(test.message.lines().next().unwrap_or_default());
        let details = test.message.lines().map(text).collect::<Vec<_>>().join("\n");
        let (outcome, body) = match test.result {
            "failed" => (Outcome::Failed, format!("<failure message=\"{message}\">{details}</failure>")),
            "skipped" => (Outcome::Skipped, format!("<skipped message=\"{message}\"/>")),
            _ => (Outcome::Passed, String::new()),
        };
        Self { name: text(&test.name), outcome, body }
    }

    fn finding(entry: &Entry, fail_on: Severity) -> Self {
        // Consumers merge cases that have one name.
        let name = format!("{} at {}:{}", entry.rule.id, entry.location.line, entry.location.column);
        let details = entry.details().lines().map(text).collect::<Vec<_>>().join("\n");
        let (severity, message) = (entry.severity.name(), text(&entry.message));
        if entry.severity >= fail_on {
            let body = format!("<failure type=\"{severity}\" message=\"{message}\">{details}</failure>");
            Self { name, outcome: Outcome::Failed, body }
        } else {
            Self { name, outcome: Outcome::Passed, body: format!("<system-out>{severity}: {details}</system-out>") }
        }
    }
}

fn counts<'a>(cases: impl Iterator<Item = &'a Case> + Clone) -> String {
    let with = |outcome| cases.clone().filter(|case| case.outcome == outcome).count();
    let (failures, errors) = (with(Outcome::Failed), with(Outcome::CouldNotRun));
    let skipped = match with(Outcome::Skipped) {
        0 => String::new(),
        count => format!(" skipped=\"{count}\""),
    };
    format!("tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\"{skipped}", cases.count())
}

/// One line, fit for an attribute or an element. What XML 1.0 forbids even as a reference is spelled out.
fn text(line: &str) -> String {
    let mut xml = String::with_capacity(line.len());
    for c in visible(line).chars() {
        match c {
            '&' => xml.push_str("&amp;"),
            '<' => xml.push_str("&lt;"),
            '>' => xml.push_str("&gt;"),
            '"' => xml.push_str("&quot;"),
            '\t' => xml.push_str("&#9;"),
            '\u{fffe}' | '\u{ffff}' => xml.extend(c.escape_default()),
            _ => xml.push(c),
        }
    }
    xml
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_character_is_valid_xml() {
        assert_eq!(super::text("<a b=\"&\">]]>\té"), "&lt;a b=&quot;&amp;&quot;&gt;]]&gt;&#9;é");
        assert_eq!(super::text("\0\u{1b}\r\n\u{ffff}"), r"\u{0}\u{1b}\r\n\u{ffff}");
    }
}
