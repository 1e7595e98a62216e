//! Kyverno's ClusterPolicy and Policy: lists of rules, written in patterns and JMESPath.

mod anchor;
mod conditions;
mod faults;
pub mod fields;
pub mod filters;
pub(super) mod matching;
mod mutation;
mod operators;
mod overlay;
mod pattern;
mod pod_security;
mod substitution;
mod validation;
mod variables;

pub use faults::{Fault, faults};
use variables::Variables;

use super::cel::Evaluator;
use super::request::Request;
use super::scalars::wildcard_matches;
use super::trail::Trail;
use super::value::{NULL, Origin, Value};
use super::verdict::{Action, Breach, Doubt, Outcome, Stop, Verdict, all};
use super::{Policy, Rule, Surroundings, errors, patch};

/// A rule that matches a request, whose preconditions hold, and that no exception lifts.
struct Run<'a> {
    rule: &'a Rule,
    request: &'a Request<'a>,
    variables: Variables<'a>,
    /// Why that is not sure.
    doubt: Option<Doubt>,
    /// The controls of Pod Security that exceptions lift.
    exempted: Vec<&'a Value>,
}

/// `None` if the rule does not match. `Err` ends it with that verdict.
fn start<'a>(
    policy: &Policy,
    rule: &'a Rule,
    request: &'a Request<'a>,
    surroundings: Surroundings<'a>,
    trail: &'a Trail,
) -> Option<Result<Run<'a>, Verdict>> {
    let matches = matching::matches(&rule.body, request);
    if matches == Ok(false) {
        return None;
    }
    let conditions = policy.spec.at("webhookConfiguration.matchConditions");
    let is_sent = match Evaluator::new(request, surroundings.cluster, &NULL).meets(conditions) {
        Ok(is_sent) => Ok(is_sent),
        Err(Stop::Unknown(doubt)) => Err(doubt),
        Err(_) => Err(Doubt::Fails),
    };
    let doubt = match all([matches, is_sent]) {
        Ok(false) => return None,
        other => other.err(),
    };
    let variables = Variables::new(request, surroundings.cluster, trail, rule).with_context(rule.body.get("context"));
    let mut run = Run { rule, request, variables, doubt, exempted: Vec::new() };
    Some(match run.may_go_on(policy, surroundings) {
        Ok(true) => Ok(run),
        Ok(false) => Err(Verdict::Skip),
        Err(error) => Err(run.failure(error).doubted(run.doubt)),
    })
}

impl<'a> Run<'a> {
    fn may_go_on(&mut self, policy: &Policy, surroundings: Surroundings<'a>) -> Result<bool, Stop> {
        match conditions::evaluate(self.rule.body.get("preconditions"), &self.variables) {
            Ok(decision) if !decision.holds => return Ok(false),
            Ok(_) => {}
            Err(Stop::Unknown(doubt)) => self.doubt = Some(doubt),
            Err(error) => return Err(error),
        }
        for exception in surroundings.exceptions.iter().map(|it| &it.spec).filter(|it| names(it, policy, self.rule)) {
            let conditions = match conditions::evaluate(exception.get("conditions"), &self.variables) {
                Err(Stop::Unknown(doubt)) => Err(doubt),
                other => Ok(other.is_ok_and(|it| it.holds)),
            };
            let controls = exception.get("podSecurity").items();
            match all([matching::matches_exception(exception.get("match"), self.request), conditions]) {
                Ok(true) if controls.is_empty() || self.rule.body.at("validate.podSecurity").is_null() => {
                    return Ok(false);
                }
                Ok(true) => self.exempted.extend(controls),
                Ok(false) => {}
                Err(doubt) => self.doubt = Some(doubt),
            }
        }
        Ok(true)
    }

    /// The verdict of a rule whose evaluation has stopped.
    fn failure(&self, stop: Stop) -> Verdict {
        errors::verdict(stop, self.request, self.variables.trail, self.rule.body.get("name").origin)
    }

    fn breach(&self, at: Origin, message: String) -> Breach {
        Breach { at, rule: self.rule.body.get("name").origin, message, ..Breach::default() }
    }
}

/// Whether an exception is for this rule.
fn names(exception: &Value, policy: &Policy, rule: &Rule) -> bool {
    exception.get("exceptions").items().iter().any(|entry| {
        let written = entry.get("policyName").text();
        written.split_once('/').unwrap_or(("", written)) == (&policy.namespace, policy.name())
            && entry.get("ruleNames").texts().any(|it| wildcard_matches(it, &rule.full_name()))
    })
}

/// Whether `applyRules: One` ends the policy here.
fn is_done(policy: &Policy, outcomes: &[Outcome]) -> bool {
    policy.spec.get("applyRules").text() == "One"
        && outcomes.iter().any(|it| matches!(it.verdict, Verdict::Pass | Verdict::Fail(_) | Verdict::Unknown(_)))
}

pub fn validate(policy: &Policy, request: &Request, surroundings: Surroundings) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    if let Some(doubt) = policy.spec.get("rules").doubt() {
        return vec![Outcome {
            rule: "".into(),
            is_generated: false,
            action: Action::Report,
            verdict: Verdict::Unknown(doubt),
        }];
    }
    for rule in &policy.rules {
        if rule.body.get("validate").is_empty() && rule.body.get("verifyImages").is_empty() {
            continue;
        }
        let trail = Trail::new(request.subject());
        let verdict = match start(policy, rule, request, surroundings, &trail) {
            None => None,
            Some(Ok(run)) => validation::verdict(&run).map(|it| it.doubted(run.doubt)),
            Some(Err(verdict)) => Some(verdict),
        };
        let Some(verdict) = verdict else { continue };
        let action = action(&policy.spec, rule.body.get("validate"), request);
        outcomes.push(rule.outcome(action, if policy.ignores_errors() { verdict.forgiven() } else { verdict }));
        if is_done(policy, &outcomes) {
            break;
        }
    }
    outcomes
}

fn action(spec: &Value, validate: &Value, request: &Request) -> Action {
    let own_or_shared =
        |own: &str, shared: &str| if validate.get(own).is_empty() { spec.get(shared) } else { validate.get(own) };
    let enforces = |action: &Value| action.text().eq_ignore_ascii_case("enforce");
    let mut is_enforced = enforces(own_or_shared("failureAction", "validationFailureAction"));
    // The first override that matches counts. One that may match can only soften the action.
    let overrides = own_or_shared("failureActionOverrides", "validationFailureActionOverrides");
    for entry in overrides.items().iter().rev() {
        let (names, selector) = (entry.get("namespaces"), entry.get("namespaceSelector"));
        let is_named = if names.is_null() { Ok(selector.is_set()) } else { request.is_in(names) };
        match all([is_named, request.namespace_has_labels(selector)]) {
            Ok(true) => is_enforced = enforces(entry.get("action")),
            Ok(false) => {}
            Err(_) => is_enforced &= enforces(entry.get("action")),
        }
    }
    if is_enforced && overrides.certain().is_ok() && spec.get("admission").bool() != Some(false) {
        Action::Refuse
    } else {
        Action::Report
    }
}

pub fn mutate(policy: &Policy, request: &mut Request, surroundings: Surroundings) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    for rule in &policy.rules {
        let mutate = rule.body.get("mutate");
        if !mutate.is_map() || mutate.get("targets").is_set() || request.object.is_null() {
            continue;
        }
        let trail = Trail::new(request.subject());
        let result = match start(policy, rule, request, surroundings, &trail) {
            Some(started) => started.map(|run| (mutation::patched(&run).map_err(|it| run.failure(it)), run.doubt)),
            None => continue,
        };
        let verdict = match result {
            Ok((Ok(made), _)) if !made.has_changed => Verdict::Skip,
            Ok((Ok(made), doubt)) => patch::take(request, Ok(made.object), doubt.or(made.doubt)),
            Ok((Err(verdict), doubt)) => patch::take(request, Err(verdict), doubt),
            Err(verdict) => verdict,
        };
        request.inputs.extend(trail.inputs());
        outcomes.push(rule.outcome(Action::Refuse, if policy.ignores_errors() { verdict.forgiven() } else { verdict }));
        if is_done(policy, &outcomes) {
            break;
        }
    }
    outcomes
}
