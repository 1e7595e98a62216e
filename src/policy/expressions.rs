//! The policies that are written in CEL: the API server's own, and Kyverno's ValidatingPolicy and MutatingPolicy.

use super::cel::Evaluator;
use super::patch::{self, json};
use super::request::{Cluster, Request, selects};
use super::value::Value;
use super::verdict::{Action, Breach, Doubt, Outcome, Stop, Verdict, all};
use super::{Kind, Policy, Rule, Surroundings, autogen, constraints, errors};
use crate::kube::{GroupKind, group_of};

/// `None` if it does not match. Else why it may not, if that is not sure.
fn match_of(rule: &Rule, request: &Request, binding: Option<&Policy>) -> Option<Option<Doubt>> {
    let own = rule.body.get("matchConstraints");
    if own.get("resourceRules").is_empty() || rule.body.at("evaluation.mode").text() == "JSON" {
        return None;
    }
    let is_bound = binding.map_or(Ok(true), |it| constraints::matches(it.spec.get("matchResources"), request));
    match all([constraints::matches(own, request), is_bound]) {
        Ok(false) => None,
        matches => Some(matches.err()),
    }
}

/// The objects that a policy is evaluated with, one after the other. Null stands for having none.
pub fn parameters(
    kind: &Value,
    reference: &Value,
    request: &Request,
    cluster: &dyn Cluster,
) -> Result<Vec<Value>, Stop> {
    if kind.certain()?.is_null() || reference.certain()?.is_null() {
        return Ok(vec![Value::default()]);
    }
    let kind = GroupKind::new(group_of(kind.get("apiVersion").text()), kind.get("kind").text());
    let namespace = reference.get("namespace").str().unwrap_or(&request.namespace);
    let mut found = cluster.objects(kind, namespace, reference.get("name").str());
    found.retain(|it| selects(reference.get("selector"), it.at("metadata.labels"), None) != Ok(false));
    match reference.get("parameterNotFoundAction").text() {
        _ if !found.is_empty() => Ok(found),
        _ if !cluster.is_mocked() => Err(Doubt::Unseen.into()),
        "Deny" => Err(Stop::Error("its parameters are not there")),
        _ => Ok(found),
    }
}

fn bound_parameters(policy: &Policy, request: &Request, surroundings: Surroundings) -> Result<Vec<Value>, Stop> {
    let Some(binding) = surroundings.binding else { return Ok(vec![Value::default()]) };
    let reference = binding.spec.get("paramRef");
    let found = parameters(policy.spec.get("paramKind"), reference, request, surroundings.cluster)?;
    // The server runs the policy for each object that a selector finds. Kyverno's CLI runs it once, on a list of them.
    if surroundings.cluster.is_mocked() && reference.get("selector").is_set() && !found.is_empty() {
        return Ok(vec![Value::map([("items", found.into())])]);
    }
    Ok(found)
}

/// Whether the policy's conditions hold and no exception lifts it. `Err` ends the policy with that verdict.
/// `Ok` tells why it may not apply, if that is not sure.
fn admit(
    policy: &Policy,
    rule: &Rule,
    evaluator: &mut Evaluator,
    surroundings: Surroundings,
) -> Result<Option<Doubt>, Verdict> {
    let (mut doubt, mut images, mut values) = (None, Vec::new(), Vec::new());
    let is_meant = |it: &Value| it.get("name").text() == policy.name() && it.get("kind").text() == policy.object.kind();
    for exception in surroundings.exceptions.iter().map(|it| &it.spec) {
        if !exception.get("policyRefs").items().iter().any(is_meant) {
            continue;
        }
        let (own_images, own_values) = (exception.get("images").items(), exception.get("allowedValues").items());
        match evaluator.meets(exception.get("matchConditions")) {
            Ok(false) => {}
            Ok(true) if own_images.is_empty() && own_values.is_empty() => {
                return Err(if exception.get("reportResult").text() == "pass" { Verdict::Pass } else { Verdict::Skip });
            }
            Ok(true) => {
                images.extend_from_slice(own_images);
                values.extend_from_slice(own_values);
            }
            Err(Stop::Unknown(unknown)) => doubt = Some(unknown),
            Err(error) => return Err(error.into()),
        }
    }
    evaluator.bind("exceptions", Value::map([("allowedImages", images.into()), ("allowedValues", values.into())]));
    match evaluator.meets(rule.body.get("matchConditions")) {
        Ok(true) => Ok(doubt),
        Ok(false) => Err(Verdict::Skip),
        Err(Stop::Unknown(unknown)) => Ok(Some(unknown)),
        Err(_) if policy.ignores_errors() => Err(Verdict::Skip),
        Err(error) => {
            let conditions = rule.body.get("matchConditions").origin;
            Err(errors::verdict(error, evaluator.request, &evaluator.trail, conditions).doubted(doubt))
        }
    }
}

pub fn validate(policy: &Policy, request: &Request, surroundings: Surroundings) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    for rule in &policy.rules {
        let Some(doubt) = match_of(rule, request, surroundings.binding) else { continue };
        let action = action(policy, surroundings.binding);
        let all_parameters = match bound_parameters(policy, request, surroundings) {
            Ok(_) if policy.kind == Kind::ImageValidatingPolicy => Err(Doubt::Signature.into()),
            other => other,
        };
        if let Err(stop) = &all_parameters {
            outcomes.push(rule.outcome(action, stop.clone().into()));
        }
        for parameters in all_parameters.unwrap_or_default() {
            let validations = Validations {
                list: rule.body.get("validations"),
                message: "",
                // Kyverno heeds the error of a validation whatever the `failurePolicy` is.
                ignores_errors: policy.ignores_errors() && policy.kind == Kind::ValidatingAdmissionPolicy,
                errors_are_failures: policy.kind == Kind::ValidatingAdmissionPolicy,
                may_quote: !request.is_secret() && parameters.get("kind").text() != "Secret",
            };
            let mut evaluator = Evaluator::new(request, surroundings.cluster, rule.body.get("variables"));
            evaluator.bind("params", parameters);
            let verdict = match admit(policy, rule, &mut evaluator, surroundings) {
                Ok(own_doubt) => validations.judge(&evaluator, request, surroundings.cluster).doubted(own_doubt),
                Err(verdict) => verdict,
            };
            outcomes.push(rule.outcome(action, verdict.doubted(doubt)));
        }
    }
    outcomes
}

fn action(policy: &Policy, binding: Option<&Policy>) -> Action {
    let actions = binding.unwrap_or(policy).spec.get("validationActions");
    let takes = |action| actions.texts().any(|it| it == action);
    if policy.spec.at("evaluation.admission.enabled").bool() == Some(false) {
        Action::Report
    } else if takes("Deny") || actions.is_empty() {
        Action::Refuse
    } else if takes("Warn") {
        Action::Warn
    } else if binding.is_some() {
        Action::Log
    } else {
        Action::Report
    }
}

/// A list of expressions that must all be true.
pub struct Validations<'a> {
    pub list: &'a Value,
    /// For those that have none of their own.
    pub message: &'a str,
    pub ignores_errors: bool,
    pub errors_are_failures: bool,
    /// Whether a message may be computed, which it may not from a Secret.
    pub may_quote: bool,
}

impl Validations<'_> {
    pub fn judge(&self, evaluator: &Evaluator, request: &Request, cluster: &dyn Cluster) -> Verdict {
        let (mut breaches, mut doubt) = (Vec::new(), self.list.doubt());
        let (mut first_error, mut unsure_error) = (None, None);
        for validation in self.list.items() {
            let expression = validation.get("expression");
            evaluator.trail.go_back_to(None);
            let result = evaluator.test(expression);
            let bare = Breach { at: evaluator.trail.last(), rule: expression.origin, ..Breach::default() };
            match result {
                Ok(true) => {}
                Ok(false) => breaches.push(self.with_message(bare, validation, evaluator)),
                Err(Stop::Unknown(unknown)) => doubt = doubt.or(Some(unknown)),
                Err(_) if self.ignores_errors => {}
                Err(error) => {
                    if breaches.is_empty() && !self.errors_are_failures {
                        first_error.get_or_insert(error.clone());
                    }
                    match errors::breach(&error, request, &evaluator.trail, expression.origin) {
                        Some(breach) => breaches.push(breach),
                        None if cluster.is_mocked() => breaches.push(bare),
                        None => unsure_error = unsure_error.or(Some(error)),
                    }
                }
            }
        }
        match (first_error, doubt) {
            (Some(error), _) => Verdict::Error(error, breaches),
            _ if !breaches.is_empty() => Verdict::Fail(breaches),
            (None, Some(doubt)) => Verdict::Unknown(doubt),
            (None, None) => unsure_error.map_or(Verdict::Pass, Verdict::from),
        }
    }

    fn with_message(&self, breach: Breach, validation: &Value, evaluator: &Evaluator) -> Breach {
        let written = match validation.get("message").str().unwrap_or(self.message) {
            "" => format!("it requires `{}`", validation.get("expression").text().trim().replace('`', "'")),
            message => message.to_owned(),
        };
        let source = validation.get("messageExpression");
        if self.may_quote
            && source.is_set()
            && let Ok(computed) = evaluator.evaluate(source)
            && !computed.text().trim().is_empty()
        {
            evaluator.trail.note_input(&computed);
            let (message, inputs) = (computed.text().to_owned(), evaluator.trail.inputs());
            return Breach { message, inputs, stand_in: written, ..breach };
        }
        Breach { message: written, ..breach }
    }
}

pub fn mutate(policy: &Policy, request: &mut Request, surroundings: Surroundings) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    if policy.spec.at("evaluation.admission.enabled").bool() == Some(false) || policy.runs_in_background("") {
        return outcomes;
    }
    for rule in &policy.rules {
        let Some(doubt) = match_of(rule, request, surroundings.binding) else { continue };
        let all_parameters = match bound_parameters(policy, request, surroundings) {
            Ok(found) => found,
            Err(Stop::Unknown(doubt)) => vec![Value::unknown(doubt)],
            Err(error) => {
                outcomes.push(rule.outcome(Action::Refuse, error.into()));
                continue;
            }
        };
        for mut parameters in all_parameters {
            // What a mutation writes is shown to the user.
            if parameters.get("kind").text() == "Secret" {
                parameters = Value::unknown(Doubt::Unseen);
            }
            let mut evaluator = Evaluator::new(request, surroundings.cluster, rule.body.get("variables"));
            evaluator.bind("params", parameters.clone());
            let verdict = match admit(policy, rule, &mut evaluator, surroundings) {
                Ok(own_doubt) => {
                    let mut copy = request.clone();
                    let result = apply_all(rule, &mut copy, &parameters, surroundings.cluster);
                    request.inputs = copy.inputs;
                    patch::take(request, result.map(|()| copy.object), doubt.or(own_doubt))
                }
                Err(verdict @ Verdict::Error(..)) => verdict.doubted(doubt),
                Err(verdict) => verdict,
            };
            // Kyverno lets a request go on when a MutatingPolicy ends in an error.
            let is_forgiven = policy.ignores_errors() || policy.kind == Kind::MutatingPolicy;
            outcomes.push(rule.outcome(Action::Refuse, if is_forgiven { verdict.forgiven() } else { verdict }));
        }
    }
    outcomes
}

/// Each mutation sees what those before it have made.
fn apply_all(rule: &Rule, request: &mut Request, parameters: &Value, cluster: &dyn Cluster) -> Result<(), Verdict> {
    for mutation in rule.body.get("mutations").known().map_err(Verdict::Unknown)?.items() {
        let mut evaluator = Evaluator::new(request, cluster, rule.body.get("variables"));
        evaluator.bind("params", parameters.clone());
        let trail = &evaluator.trail;
        let object = patched(rule, mutation, &evaluator).and_then(|it| trail.pay_for(it));
        let object = object.map_err(|stop| errors::verdict(stop, request, trail, mutation.origin))?;
        let inputs = trail.inputs();
        request.object = object;
        request.inputs.extend(inputs);
    }
    Ok(())
}

fn patched(rule: &Rule, mutation: &Value, evaluator: &Evaluator) -> Result<Value, Stop> {
    let (request, trail) = (evaluator.request, &evaluator.trail);
    if mutation.get("patchType").known()?.text() == "JSONPatch" {
        let operations = evaluator.evaluate(mutation.at("jsonPatch.expression"))?;
        trail.note_input(&operations);
        return match json::apply(&request.object, &operations, json::Dialect::Standard, trail) {
            Err(error) if error == json::TEST_FAILS => Ok(request.object.clone()),
            other => other,
        };
    }
    let source = mutation.at("applyConfiguration.expression");
    let path = if source.text().trim_start().starts_with("Object{") { rule.pod_path } else { &[] };
    if !path.is_empty() && source.text().contains("Object.metadata{") {
        return Err(Stop::Error("Kyverno cannot carry `Object.metadata` over to a workload"));
    }
    let configuration = evaluator.evaluate(source)?;
    trail.note_input(&configuration);
    patch::apply::merge(&request.object, &autogen::nested(path, &configuration), request.schema)
}
