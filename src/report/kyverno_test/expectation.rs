//! Compares an entry of `results` with what the policies did.

use super::inputs::Inputs;
use super::trial::{Response, Trial};
use crate::message::{Message, Origins};
use crate::model::{TestFailure, TestOutcome};
use crate::phrase::{self, code};
use crate::policy::{Doubt, Kind, Origin, Outcome, Policy, Value, Verdict, computed, generated_name, node_in};
use crate::yaml::Node;

const RESULTS: [&str; 5] = ["pass", "fail", "skip", "warn", "error"];

/// For each resource that the entry names: where it does, that name, and how the test came out.
pub fn judge<'t>(inputs: &Inputs, trials: &[Trial], entry: Node<'t>) -> Vec<(Node<'t>, String, TestOutcome)> {
    let mut subjects: Vec<(Node, String, Vec<&Trial>)> = Vec::new();
    for name in entry.get("resources").items() {
        subjects.push((name, name.text().to_owned(), named(trials, name.text(), entry.get("kind").text())));
    }
    for spec in entry.get("resourceSpecs").items() {
        let name = format!("{}/{}", spec.get("namespace").str().unwrap_or("default"), spec.get("name").text());
        subjects.push((spec, name.clone(), named(trials, &name, spec.get("kind").text())));
    }
    if subjects.is_empty() {
        subjects.extend(trials.iter().map(|it| (entry, it.resource.object.label(), vec![it])));
    }
    let stand_ins = if subjects.iter().all(|(_, _, found)| found.is_empty()) { trials } else { &[] };
    let judged = |(at, name, trials): (Node<'t>, String, Vec<&Trial>)| {
        (at, name, Expectation { inputs, entry, at }.judge(&trials, stand_ins))
    };
    subjects.into_iter().map(judged).collect()
}

/// Those with a name such as `web` or `shop/web`. The kind only tells apart several that have it.
fn named<'a>(trials: &'a [Trial<'a>], written: &str, kind: &str) -> Vec<&'a Trial<'a>> {
    let (namespace, name) =
        written.split_once('/').map_or((None, written), |(namespace, name)| (Some(namespace), name));
    let has_name =
        |it: &&Trial| it.resource.object.name() == name && namespace.is_none_or(|own| it.resource.namespace() == own);
    let mut found: Vec<&Trial> = trials.iter().filter(has_name).collect();
    if found.iter().any(|it| it.resource.object.kind() == kind) {
        found.retain(|it| it.resource.object.kind() == kind);
    }
    found
}

struct Expectation<'a> {
    inputs: &'a Inputs<'a>,
    entry: Node<'a>,
    /// Where the resource is named.
    at: Node<'a>,
}

fn skipped(reason: impl Into<Message>) -> TestOutcome {
    TestOutcome::Skipped(reason.into())
}

fn failed(at: Node, message: impl Into<Message>) -> TestOutcome {
    TestOutcome::Failed(vec![TestFailure::new(at.mark(), message)])
}

/// For a rule with no known result. It is only skipped if no mistake in the policy explains that.
fn undecided(policy: &Policy, doubt: Doubt) -> TestOutcome {
    let (name, spec) = (code(policy.name()), policy.object.spec());
    match (doubt, policy.slips.first()) {
        (Doubt::Syntax | Doubt::Unsupported, Some(slip)) => {
            let at = node_in(policy.object.tree(), slip.at).unwrap_or(spec);
            failed(at, format!("Kyverno cannot run policy {name}: {}", slip.message))
        }
        (Doubt::Syntax, None) => failed(spec, format!("Policy {name} meets a syntax error in CEL.")),
        _ => skipped(format!("Policy {name} {}.", doubt.reason())),
    }
}

impl Expectation<'_> {
    /// Kyverno judges the `stand_ins` if it finds none of the resources that the entry names.
    fn judge(&self, trials: &[&Trial], stand_ins: &[Trial]) -> TestOutcome {
        if !RESULTS.contains(&self.entry.get("result").text()) {
            return failed(
                self.entry,
                format!("This entry needs a `result` of {}.", phrase::list(RESULTS.map(code), "or")),
            );
        }
        let (written, rule) = (self.entry.get("policy"), self.entry.get("rule").text());
        let name = written.text().rsplit('/').next().unwrap_or_default();
        let policies: Vec<&Policy> = self
            .inputs
            .policies
            .iter()
            .map(|it| &**it)
            .filter(|it| it.name() == name && !it.kind.is_binding())
            .collect();
        let is_other_kind =
            ["isGeneratingPolicy", "isDeletingPolicy"].iter().any(|it| self.entry.get(it).bool() == Some(true));
        if is_other_kind
            || self.entry.get("generatedResource").is_set()
            || policies.iter().any(|it| it.runs_in_background(rule))
        {
            return skipped("podsight does not run rules that generate, delete or change other objects.");
        }
        let Some(policy) = policies.first() else {
            return failed(written, format!("The test's `policies` have none that is named {}.", code(name)));
        };
        if let Some(fault) = policy.faults.first() {
            let at = node_in(policy.object.tree(), fault.at).unwrap_or(policy.object.spec());
            return failed(at, format!("Kyverno refuses this policy: {}", fault.message));
        }
        if policy.spec.at("evaluation.mode").text() == "JSON" {
            return skipped("podsight does not run policies on a JSON payload.");
        }
        let rules: Vec<String> = policies.iter().flat_map(|it| it.rule_names()).collect();
        if policies.iter().all(|it| it.kind == Kind::Rules) && !rules.iter().any(|it| it == rule) {
            let near = phrase::nearest(rule, rules.iter().map(String::as_str));
            let advice = near.map_or(String::new(), |it| format!(" Did you mean {}?", code(it)));
            return skipped(format!("Policy {} has no rule {}, so nothing is tested.{advice}", code(name), code(rule)));
        }
        if trials.is_empty() {
            let lack = format!("The test's `resources` have none that is named {}.", code(self.at.text()));
            let fails = |it: &Trial| matches!(self.judge_one(it, name, rule), TestOutcome::Failed(_));
            if self.entry.get("result").text() != "fail" && stand_ins.iter().any(fails) {
                return failed(self.at, lack + " Kyverno then expects this result of all, and one has another.");
            }
            return skipped(lack);
        }
        let mut outcomes: Vec<TestOutcome> = trials.iter().map(|it| self.judge_one(it, name, rule)).collect();
        outcomes.sort_by_key(|it| ["passed", "skipped", "failed"].iter().position(|name| *name == it.name()));
        outcomes.pop().unwrap_or(TestOutcome::Passed)
    }

    fn judge_one(&self, trial: &Trial, policy_name: &str, rule: &str) -> TestOutcome {
        let mut found: Vec<(&Response, &Outcome)> = Vec::new();
        for response in trial.responses.iter().filter(|it| it.policy.name() == policy_name) {
            let is_meant = |it: &&Outcome| {
                let generated = generated_name(&it.rule, Some(trial.resource.object.kind() == "CronJob"));
                response.policy.kind != Kind::Rules || it.rule == rule || (it.is_generated && generated == rule)
            };
            found.extend(response.outcomes.iter().filter(is_meant).map(|it| (response, it)));
        }
        let expected = self.entry.get("result").text();
        if found.is_empty() && !matches!(expected, "pass" | "skip") {
            return skipped(format!(
                "The rule has no result for this {}, so nothing is tested. Kyverno counts that as passed.",
                trial.resource.object.kind()
            ));
        }
        for (response, outcome) in found {
            let is_scored =
                response.policy.object.root().at("metadata.annotations").get("policies.kyverno.io/scored").text()
                    != "false";
            let result = match &outcome.verdict {
                Verdict::Unknown(doubt) => return undecided(response.policy, *doubt),
                Verdict::Pass => "pass",
                Verdict::Skip => "skip",
                Verdict::Fail(_) if is_scored => "fail",
                Verdict::Fail(_) => "warn",
                Verdict::Error(..) => "error",
            };
            match self.compare_patched(trial, &response.patched) {
                // A rule's mutation counts as failed if it does not give the resource that the test names.
                Err(TestOutcome::Failed(_)) if expected == "fail" && response.policy.kind != Kind::MutatingPolicy => {}
                Err(TestOutcome::Skipped(_)) if expected == "fail" => {}
                _ if result != expected => return self.mismatch(trial, &outcome.verdict, result),
                Err(outcome) => return outcome,
                Ok(()) => {}
            }
        }
        TestOutcome::Passed
    }

    /// A text that is left out if a secret has gone into it, or into the mutations of the trial.
    fn computed(&self, trial: &Trial, text: String, own_inputs: &[Origin]) -> Message {
        let inputs = computed::inputs(&[own_inputs, &trial.inputs].concat(), &[], self.inputs);
        computed::message(text, String::new(), inputs)
    }

    fn mismatch(&self, trial: &Trial, verdict: &Verdict, result: &str) -> TestOutcome {
        let tree = trial.resource.object.tree();
        let text = format!("Expected {}, but the result is `{result}`", code(self.entry.get("result").text()));
        let (mut message, mut related) = (Message::new(text, Origins::of_tree(tree)), Vec::new());
        match verdict {
            Verdict::Fail(breaches) | Verdict::Error(_, breaches) if let Some(first) = breaches.first() => {
                let reason = phrase::shorten(first.message.trim().trim_end_matches(['.', ':']), 300);
                if !reason.is_empty() {
                    message.append(&self.computed(trial, format!(": {reason}"), &first.inputs));
                }
                related.extend(node_in(tree, first.at).map(|it| (it.mark(), "the offending field".to_owned())));
            }
            Verdict::Error(error, _) => message += &format!(": {}", error.reason()),
            _ => {}
        }
        TestOutcome::Failed(vec![TestFailure { related, ..TestFailure::new(self.at.mark(), message + ".") }])
    }

    fn compare_patched(&self, trial: &Trial, patched: &Value) -> Result<(), TestOutcome> {
        let field = self.entry.get("patchedResources");
        if !field.is_set() {
            return Ok(());
        }
        let all = self.inputs.resources_at(field).map_err(|failure| TestOutcome::Failed(vec![failure]))?;
        let is_it = |key: &str, value: &Value| value.at(key) == patched.at(key);
        let found = all
            .iter()
            .find(|it| ["kind", "metadata.name", "metadata.namespace"].iter().all(|key| is_it(key, &it.value)));
        let Some(expected) = found else {
            // What a policy leaves alone need not be listed.
            return if *patched == trial.resource.value {
                Ok(())
            } else {
                Err(skipped(format!(
                    "{} has no {} to compare with.",
                    code(field.text()),
                    code(&trial.resource.object.label())
                )))
            };
        };
        let Some((path, wanted, actual)) = difference(&expected.value, patched) else { return Ok(()) };
        let mut text = format!(" at {}", code(path.trim_start_matches('.')));
        if trial.resource.object.kind() != "Secret" {
            let shown = |it: &Value| {
                if is_blank(it) {
                    "nothing".to_owned()
                } else {
                    code(&it.str().map_or_else(|| it.to_json().to_string(), str::to_owned))
                }
            };
            text += &format!(": expected {}, but found {}", shown(wanted), shown(actual));
        }
        let mut origins = Origins::of_tree(trial.resource.object.tree());
        origins.add_tree(expected.object.tree());
        let mut message = Message::new("The mutated resource differs", origins);
        message.append(&self.computed(trial, text, &[]));
        let mut failure = TestFailure::new(self.at.mark(), message + ".");
        let place = node_in(expected.object.tree(), wanted.origin).unwrap_or(expected.object.root()).mark();
        failure.related.push((place, "what is expected".to_owned()));
        Err(TestOutcome::Failed(vec![failure]))
    }
}

/// Kyverno compares without nulls, and without the maps and lists that have nothing else.
fn is_blank(value: &Value) -> bool {
    value.is_null() || ((value.is_map() || value.is_list()) && value.children().all(is_blank))
}

/// The path of the first difference, with what each has there.
fn difference<'v>(expected: &'v Value, actual: &'v Value) -> Option<(String, &'v Value, &'v Value)> {
    let below = |step: String, expected, actual| difference(expected, actual).map(|(path, a, b)| (step + &path, a, b));
    let filled = |list: &'v Value| -> Vec<&'v Value> { list.items().iter().filter(|it| !is_blank(it)).collect() };
    if expected.is_map() && actual.is_map() {
        let mut keys = expected.entries().chain(actual.entries()).map(|(key, _)| key);
        return keys.find_map(|key| below(format!(".{key}"), expected.get(key), actual.get(key)));
    }
    if expected.is_list() && actual.is_list() && filled(expected).len() == filled(actual).len() {
        let mut pairs = filled(expected).into_iter().zip(filled(actual)).enumerate();
        return pairs.find_map(|(at, (expected, actual))| below(format!("[{at}]"), expected, actual));
    }
    (expected != actual && !(is_blank(expected) && is_blank(actual))).then(|| (String::new(), expected, actual))
}
