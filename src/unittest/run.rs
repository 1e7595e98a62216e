//! Runs one test: renders its release, and finds the documents that each of its assertions is about.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use super::assertion::Assertion;
use super::checks::{self, Checker, Verdict};
use super::snapshots::{Snapshots, TestSnapshots};
use super::suite::Suite;
use super::wording::{Wording, data, quoted};
use super::{Halt, Options};
use crate::message::Origins;
use crate::model::{TestFailure, TestOutcome, TestResult};
use crate::phrase::{self, code};
use crate::render::helm::{Reached, Rendered, Stop, TestRendering};
use crate::schema::go_regex;
use crate::secrets::Secrets;
use crate::workspace::Workspace;
use crate::yaml::Node;

pub struct TestRun {
    pub result: TestResult,
    pub snapshots: Vec<Option<String>>,
    pub traces: Traces,
}

/// What is noted of a test's rendering.
#[derive(Default)]
pub struct Traces {
    pub reached: Vec<(Arc<Path>, Reached)>,
    pub halt: Option<Halt>,
}

struct Runner<'a> {
    suite: &'a Suite<'a>,
    test: Node<'a>,
    rendering: &'a TestRendering,
    wording: Wording<'a>,
    is_undecided: Cell<bool>,
}

/// The documents that an assertion selects in one template.
struct Selection<'a> {
    name: String,
    rendered: &'a Rendered,
    documents: Vec<Node<'a>>,
}

pub fn test(
    workspace: &Workspace,
    suite: &Suite,
    test: Node,
    snapshots: &Snapshots,
    options: &Options,
    secrets: &Secrets,
) -> TestRun {
    workspace.stop_if_cancelled();
    let name = test.get("it").text();
    let (mut snapshots, mut traces) = (snapshots.of_test(name), Traces::default());
    let outcome = match suite.reason_to_skip(test) {
        Some(reason) => Ok(TestOutcome::Skipped(reason.into())),
        None => run(workspace, suite, test, options, secrets, (&mut snapshots, &mut traces)),
    };
    let outcome = outcome.unwrap_or_else(|failure| TestOutcome::Failed(vec![failure]));
    if outcome.failures().is_empty() {
        traces.halt = None;
    }
    let result = TestResult { place: test.get("it").mark(), name: name.to_owned(), outcome };
    TestRun { result, snapshots: snapshots.taken, traces }
}

fn run(
    workspace: &Workspace,
    suite: &Suite,
    test: Node,
    options: &Options,
    secrets: &Secrets,
    (snapshots, traces): (&mut TestSnapshots, &mut Traces),
) -> Result<TestOutcome, TestFailure> {
    let is_selected = |name: &str| suite.selects(name);
    let release = suite.release(workspace, test, &is_selected)?;
    let entries = test.get("asserts").items().filter(|it| it.is_set());
    let assertions = entries.map(Assertion::read).collect::<Result<Vec<_>, _>>()?;
    if assertions.is_empty() {
        return Err(TestFailure::new(test.get("it").mark(), "This test has no `asserts`."));
    }
    let mut rendering = release.render(workspace.reader());
    traces.reached = std::mem::take(&mut rendering.reached);
    let origins = Origins { files: rendering.values_files.clone(), ..Origins::default() };
    let wording = Wording { workspace, secrets, origins, update_command: &options.update_command };
    let runner = Runner { suite, test, rendering: &rendering, wording, is_undecided: Cell::new(false) };
    if let Some(stop) = &rendering.stop {
        traces.halt = Some(Halt { site: stop.site.clone(), is_of_chart: stop.is_of_chart });
        return runner.stopped(stop, &assertions);
    }

    let (mut failures, mut has_checked) = (Vec::new(), false);
    for assertion in assertions {
        let verdict = runner.select(assertion).and_then(|selections| {
            let may_skip = test.at("documentSelector.skipEmptyTemplates").bool() == Some(true);
            has_checked |= !selections.is_empty() || !may_skip;
            if selections.is_empty() && may_skip { Ok(()) } else { runner.check(assertion, &selections, snapshots) }
        });
        failures.extend(verdict.err());
    }
    Ok(match (failures.is_empty(), has_checked) {
        (false, _) => TestOutcome::Failed(failures),
        (true, true) if runner.is_undecided.get() => TestOutcome::Skipped(
            "An assertion depends on a random value, a key or the time, for which podsight has only a stand-in.".into(),
        ),
        (true, true) => TestOutcome::Passed,
        (true, false) => TestOutcome::Skipped("Its `documentSelector` finds no document.".into()),
    })
}

impl<'a> Runner<'a> {
    /// The templates that an assertion names, or else its test, or else its suite. `None` stands for all that are rendered.
    fn named_templates(&self, assertion: Assertion<'a>) -> Option<Vec<Node<'a>>> {
        let one = |node: Node<'a>| Vec::from_iter((!node.text().is_empty()).then_some(node));
        let own = [
            one(assertion.node.get("template")),
            self.test.get("templates").items().collect(),
            one(self.test.get("template")),
        ];
        if let Some(named) = own.into_iter().find(|it| !it.is_empty()) {
            return Some(named);
        }
        let of_suite: Vec<Node> = self.suite.tree.root().get("templates").items().collect();
        (!of_suite.is_empty() && of_suite.iter().all(|it| !it.text().contains('*'))).then_some(of_suite)
    }

    fn select(&self, assertion: Assertion<'a>) -> Result<Vec<Selection<'a>>, TestFailure> {
        let mut templates: Vec<(&String, &Rendered)> = self.rendering.templates.iter().collect();
        if let Some(named) = self.named_templates(assertion) {
            templates = named.into_iter().map(|it| self.template(it)).collect::<Result<_, _>>()?;
            templates.sort_by_key(|(name, _)| *name);
            templates.dedup_by_key(|(name, _)| *name);
        }
        let select_all = |(name, rendered): (&String, &'a Rendered)| Selection {
            name: self.suite.short_name(name).to_owned(),
            rendered,
            documents: rendered.documents.iter().map(|it| it.root()).collect(),
        };
        let mut selections: Vec<Selection> = templates.into_iter().map(select_all).collect();
        let selector =
            [assertion.node, self.test].map(|it| it.get("documentSelector")).into_iter().find(|it| it.is_map());
        let index = [self.test, assertion.node].into_iter().find_map(|it| it.get("documentIndex").int());
        match (selector, index) {
            (Some(selector), _) if !selector.get("path").text().is_empty() => {
                narrow(&mut selections, selector, assertion)?
            }
            (_, Some(index @ 0..)) => {
                for selection in &mut selections {
                    let count = phrase::count(selection.documents.len(), "document");
                    let beyond = || {
                        on_template(assertion, selection, &format!("renders {count}, so none has the index {index}"))
                    };
                    selection.documents = vec![*selection.documents.get(index as usize).ok_or_else(beyond)?];
                }
            }
            _ => {}
        }
        Ok(selections)
    }

    fn template(&self, written: Node) -> Result<(&'a String, &'a Rendered), TestFailure> {
        let name = self.suite.template_name(written.text());
        self.rendering.templates.get_key_value(&name).ok_or_else(|| {
            let short = phrase::whole(self.suite.short_name(&name));
            let message = match self.suite.selects(&name) {
                true => format!("The chart renders no template {short}."),
                false => format!("{short} is not among the suite's `templates`, so it is not rendered."),
            };
            TestFailure::new(written.mark(), message)
        })
    }

    fn check(&self, assertion: Assertion, selections: &[Selection], snapshots: &mut TestSnapshots) -> Verdict {
        if assertion.expects_error() {
            return Err(assertion.failure("The chart renders, but the test expects it to fail."));
        }
        // Where no template is selected, the assertion is about no documents.
        let nothing = Rendered::empty(assertion.node.mark());
        let none = [Selection { name: "templates".to_owned(), rendered: &nothing, documents: Vec::new() }];
        checks::every((if selections.is_empty() { &none } else { selections }).iter().map(|selection| {
            let Selection { name, rendered, documents } = selection;
            let (wording, is_undecided) = (&self.wording, &self.is_undecided);
            Checker { assertion, name, rendered, selected: documents, wording, snapshots, is_undecided }.check()
        }))
    }

    /// The outcome of a test whose chart gives no output.
    fn stopped(&self, stop: &Stop, assertions: &[Assertion<'a>]) -> Result<TestOutcome, TestFailure> {
        if !stop.is_helm_error || assertions.iter().any(|it| !it.expects_error()) {
            return Err(self.failure_to_render(stop));
        }
        let mut outcome = TestOutcome::Passed;
        for assertion in assertions {
            if let Some(failed) = &stop.template {
                self.check_blame(*assertion, failed).map_err(|failure| at_stop(failure, stop))?;
            }
            match fits_error(*assertion, stop)? {
                Some(fits) if fits != assertion.is_negated => {}
                Some(_) => {
                    let not = if assertion.is_negated { "forbids" } else { "does not expect" };
                    let text = format!(
                        "The chart fails with {}, which the test {not}.",
                        quoted(&stop.helm_words.as_str().into())
                    );
                    return Err(at_stop(assertion.failure(self.wording.of_chart_text(text)), stop));
                }
                None if stop.is_of_chart && !assertion.parameter("errorMessage").text().contains("parse error") => {
                    return Err(self.failure_to_render(stop));
                }
                None => {
                    let reason =
                        "The chart fails, but with an error of Helm's own, whose exact words podsight does not know.";
                    outcome = TestOutcome::Skipped(reason.into());
                }
            }
        }
        Ok(outcome)
    }

    /// A fault of the whole chart stands at its own place, and so is the same failure in each test.
    fn failure_to_render(&self, stop: &Stop) -> TestFailure {
        let lead = if stop.is_of_chart { "The chart does not render. " } else { "Rendering fails. " };
        let mut message = self.wording.of_chart_text(lead.to_owned());
        message.append(&stop.problem.message);
        message.origins_mut().add_place(stop.problem.place.clone());
        if stop.is_of_chart {
            return TestFailure::new(stop.problem.place.clone(), message);
        }
        at_stop(TestFailure::new(self.test.get("it").mark(), message), stop)
    }

    /// helm-unittest gives an error to the template that Helm names. If that is a helper such as `_helpers.tpl`, each
    /// entry of the suite's `templates` gets it instead.
    fn check_blame(&self, assertion: Assertion<'a>, failed: &str) -> Verdict {
        let is_helper = failed.rsplit('/').next().is_some_and(|it| it.starts_with('_'));
        let of_suite = || self.suite.tree.root().get("templates").items();
        for written in self.named_templates(assertion).unwrap_or_default() {
            let name = self.suite.template_name(written.text());
            let has_error = match is_helper {
                true => of_suite().any(|it| self.suite.template_name(it.text()) == name),
                false => name == failed,
            };
            if !has_error {
                let advice = match is_helper {
                    true => "List that by its name in the suite's `templates`, which get the errors of helpers.",
                    false => "Name it as the assertion's `template`.",
                };
                let (failed, other) = (phrase::whole(self.suite.short_name(failed)), phrase::whole(written.text()));
                return Err(assertion.failure(format!("It is {failed} that fails, and not {other}. {advice}")));
            }
        }
        Ok(())
    }
}

fn at_stop(mut failure: TestFailure, stop: &Stop) -> TestFailure {
    failure.related.push((stop.problem.place.clone(), "the cause".to_owned()));
    failure.related.extend(stop.problem.related.iter().cloned());
    failure
}

/// Whether the error is the one that a `failedTemplate` describes. `None` if that cannot be told.
fn fits_error(assertion: Assertion, stop: &Stop) -> Result<Option<bool>, TestFailure> {
    let words = stop.helm_words.as_str();
    let fits = match ["errorMessage", "errorPattern"].map(|name| assertion.parameter(name).text()) {
        ["", ""] => return Ok(Some(!assertion.is_negated)),
        [message, ""] => words == message,
        // A pattern is tried as plain text too.
        ["", pattern] => words.contains(pattern) || go_regex(pattern).is_some_and(|it| it.is_match(words)),
        _ => return Err(assertion.failure("This takes `errorMessage` or `errorPattern`, but not both.")),
    };
    Ok((fits || stop.is_verbatim).then_some(fits))
}

fn on_template(assertion: Assertion, selection: &Selection, predicate: &str) -> TestFailure {
    let mut failure = assertion.failure(format!("{} {predicate}.", phrase::whole(&selection.name)));
    failure.related.push((selection.rendered.place.clone(), "the template".to_owned()));
    failure
}

/// Keeps the documents that a `documentSelector` finds.
fn narrow(selections: &mut Vec<Selection>, selector: Node, assertion: Assertion) -> Verdict {
    let (path, value) = (checks::path_at(selector.get("path"))?, selector.get("value").to_core_json());
    let is_on = |name: &str| selector.get(name).bool() == Some(true);
    let sought = match value.is_null() {
        true => code(selector.get("path").text()),
        false => format!("{} at {}", quoted(&value), code(selector.get("path").text())),
    };
    for selection in selections.iter_mut() {
        selection
            .documents
            .retain(|document| path.find(*document).into_iter().any(|it| value.is_null() || data(it) == value));
        if selection.documents.is_empty() && !is_on("skipEmptyTemplates") {
            return Err(on_template(assertion, selection, &format!("renders no document with {sought}")));
        }
    }
    selections.retain(|it| !it.documents.is_empty());
    match selections.iter().map(|it| it.documents.len()).sum::<usize>() {
        count @ 2.. if !is_on("matchMany") => {
            Err(assertion.failure(format!("{count} documents have {sought}. If that is meant, add `matchMany: true`.")))
        }
        _ => Ok(()),
    }
}
