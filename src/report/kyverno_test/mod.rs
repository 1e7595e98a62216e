//! Runs a `kyverno-test.yaml`, as `kyverno test` does: its objects get no defaults, and its cluster has only what it names.

mod expectation;
mod format;
mod inputs;
mod trial;

use inputs::Inputs;

use crate::model::{File, TestFailure, TestOutcome, TestResult};
use crate::workspace::Workspace;
use crate::yaml::Node;

pub const FILE_NAME: &str = "kyverno-test.yaml";

/// Whether a file that is named on the command line is a test.
pub fn is_test(file: &File) -> bool {
    let says_so =
        |root: Node| root.get("kind").text() == "Test" && root.get("apiVersion").text().contains("kyverno.io/");
    file.path().ends_with(FILE_NAME) || file.stream.documents().iter().any(|it| says_so(it.tree.root()))
}

/// One result for each resource of each entry in `results`.
pub fn run(workspace: &Workspace, file: &File) -> Vec<TestResult> {
    let mut results = Vec::new();
    for tree in file.stream.documents().iter().map(|it| &it.tree) {
        let root = tree.root();
        let title = root.at("metadata.name").str().or(root.get("name").str()).unwrap_or(FILE_NAME);
        let mut add = |at: Node, name: String, outcome| results.push(TestResult { place: at.mark(), name, outcome });
        if let Some(error) = tree.errors().first() {
            let failure = TestFailure::new(tree.place(error.span), &error.message);
            add(root, title.to_owned(), TestOutcome::Failed(vec![failure]));
            continue;
        }
        let mistakes = if root.is_map() { format::mistakes(root, "Test") } else { Vec::new() };
        if !mistakes.is_empty() {
            add(root, title.to_owned(), TestOutcome::Failed(mistakes));
            continue;
        }
        for check in root.get("checks").items() {
            add(check, format!("{title}: checks"), TestOutcome::Skipped("podsight does not run `checks`.".into()));
        }
        if root.get("results").is_empty() {
            continue;
        }
        let inputs = match Inputs::load(workspace, root) {
            Ok(inputs) => inputs,
            Err(failure) => {
                add(root, title.to_owned(), TestOutcome::Failed(vec![failure]));
                continue;
            }
        };
        let trials: Vec<_> = inputs.resources.iter().map(|it| trial::run(&inputs, it)).collect();
        for entry in root.get("results").items() {
            for (at, subject, outcome) in expectation::judge(&inputs, &trials, entry) {
                let rule = entry.get("rule").str().map_or(String::new(), |it| format!("/{it}"));
                let (policy, expected) = (entry.get("policy").text(), entry.get("result").text());
                add(at, format!("{policy}{rule}: {subject}: {expected}"), outcome);
            }
        }
    }
    results
}
