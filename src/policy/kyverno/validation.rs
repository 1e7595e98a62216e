//! A rule's `validate`.

use super::anchor::{self, Anchor};
use super::pattern::{Matcher, Mismatch, Miss};
use super::substitution::{substitute, substitute_text, without_variables};
use super::variables::Variables;
use super::{Run, conditions, pod_security};
use crate::message::MASK;
use crate::phrase::code;
use crate::policy::cel::Evaluator;
use crate::policy::expressions::{Validations, parameters};
use crate::policy::images::{CONTAINER_LISTS, pod_in};
use crate::policy::scalars::{scalar_text, wildcard_matches};
use crate::policy::value::{Origin, Value};
use crate::policy::verdict::{Breach, Doubt, Stop, Verdict};

/// `None` where Kyverno gives no result, as for a loop without elements.
pub fn verdict(run: &Run) -> Option<Verdict> {
    let validate = run.rule.body.get("validate");
    if validate.is_empty() {
        return has_image_to_verify(run).then_some(Verdict::Unknown(Doubt::Signature));
    }
    let result = if let Some(doubt) = validate.doubt() {
        Err(doubt.into())
    } else if validate.get("manifests").is_set() {
        Err(Doubt::Signature.into())
    } else if validate.get("assert").is_set() {
        Err(Doubt::Unsupported.into())
    } else if validate.get("podSecurity").is_set() {
        pod_security::verdict(run)
    } else if validate.get("cel").is_set() {
        by_expressions(run).map(Some)
    } else {
        Step { run, variables: &run.variables, subject: &run.request.object, element: None, nesting: 0 }.check(validate)
    };
    result.unwrap_or_else(|stop| Some(run.failure(stop)))
}

fn has_image_to_verify(run: &Run) -> bool {
    let Some(pod) = pod_in(run.request.subject(), &run.request.kind) else { return true };
    let mut images = CONTAINER_LISTS.iter().flat_map(|it| pod.get("spec").get(it).items()).map(|it| it.get("image"));
    images.any(|image| {
        let complete = crate::policy::images::describe(image.text()).unwrap_or_default();
        let fits =
            |pattern: &str| [image, complete.get("reference")].iter().any(|it| wildcard_matches(pattern, it.text()));
        let is_meant = |entry: &Value| {
            let references = entry.get("imageReferences");
            references.certain().is_err() || references.is_empty() || references.texts().any(fits)
        };
        image.doubt().is_some() || run.rule.body.get("verifyImages").items().iter().any(is_meant)
    })
}

fn by_expressions(run: &Run) -> Result<Verdict, Stop> {
    let (validate, cluster) = (run.rule.body.get("validate"), run.variables.cluster);
    let cel = validate.get("cel");
    for parameters in parameters(cel.get("paramKind"), cel.get("paramRef"), run.request, cluster)? {
        let validations = Validations {
            list: cel.get("expressions"),
            message: validate.get("message").text(),
            ignores_errors: false,
            errors_are_failures: true,
            may_quote: !run.request.is_secret() && parameters.get("kind").text() != "Secret",
        };
        let mut evaluator = Evaluator::new(run.request, cluster, cel.get("variables"));
        evaluator.bind("params", parameters);
        let doubt = match evaluator.meets(run.rule.body.get("celPreconditions")) {
            Ok(true) => None,
            Ok(false) => return Ok(Verdict::Skip),
            Err(Stop::Unknown(doubt)) => Some(doubt),
            Err(_) if cluster.is_mocked() => return Ok(Verdict::Fail(Vec::new())),
            Err(_) => Some(Doubt::Fails),
        };
        match validations.judge(&evaluator, run.request, cluster).doubted(doubt) {
            Verdict::Pass => {}
            verdict => return Ok(verdict),
        }
    }
    Ok(Verdict::Pass)
}

/// The rule itself, or one pass of a `foreach` in it.
struct Step<'a> {
    run: &'a Run<'a>,
    variables: &'a Variables<'a>,
    /// What a pattern is compared with.
    subject: &'a Value,
    element: Origin,
    nesting: usize,
}

impl Step<'_> {
    fn check(&self, validate: &Value) -> Result<Option<Verdict>, Stop> {
        if validate.get("deny").is_set() {
            let decision = conditions::evaluate(validate.at("deny.conditions"), self.variables)?;
            if !decision.holds {
                return Ok(Some(Verdict::Pass));
            }
            let breach = self.breach(self.variables.trail.last(), &decision.messages, String::new());
            return Ok(Some(Verdict::Fail(vec![breach])));
        }
        if validate.get("foreach").is_set() {
            return self.each(validate.get("foreach"));
        }
        if self.subject.is_null() {
            return Ok(None);
        }
        if validate.get("pattern").is_set() {
            return self.pattern(&substitute(validate.get("pattern"), self.variables, &[])?).map(Some);
        }
        self.any_pattern(&substitute(validate.get("anyPattern"), self.variables, &[])?).map(Some)
    }

    /// `fallback` is the message of a rule that has none.
    fn breach(&self, at: Origin, more: &[&str], fallback: String) -> Breach {
        let own = self.run.rule.body.at("validate.message").text();
        let written = Vec::from_iter([own].iter().chain(more).copied().filter(|it| !it.is_empty())).join("; ");
        let mut breach = self.run.breach(at.or(self.element), written);
        if self.run.request.is_secret() {
            return breach;
        }
        let (trail, last) = (self.variables.trail, self.variables.trail.last());
        let (filled, inputs) = trail.apart(|| (substitute_text(&breach.message, self.variables, "…"), trail.inputs()));
        trail.go_back_to(last);
        (breach.inputs, breach.stand_in) = (inputs, without_variables(&breach.message, MASK));
        match filled {
            Ok(filled) if filled.is_empty() => breach.message = fallback,
            Ok(filled) => breach.message = filled,
            Err(_) => {}
        }
        breach
    }

    fn mismatch(&self, mismatch: &Mismatch) -> Breach {
        let fallback = match (anchor::split(&mismatch.key), scalar_text(&mismatch.pattern)) {
            ((Some(Anchor::Negation), name), _) => format!("it forbids {}", code(name)),
            ((_, name), Some(pattern)) => format!("it requires {}", code(&format!("{name}: {pattern}"))),
            ((_, name), None) => format!("{} does not match its pattern", code(name)),
        };
        self.breach(mismatch.at, &[], fallback)
    }

    fn pattern(&self, pattern: &Value) -> Result<Verdict, Stop> {
        let mut matcher = Matcher::new(self.variables.trail);
        Ok(match matcher.check(self.subject, pattern, "", None) {
            Ok(()) => Verdict::Pass,
            Err(Miss::Skip { .. }) => Verdict::Skip,
            Err(Miss::Unknown(doubt)) => return Err(doubt.into()),
            Err(Miss::Fail(mismatches)) => {
                let breaches = mismatches.iter().map(|it| self.mismatch(it)).collect();
                match matcher.is_error(&mismatches[0]) {
                    true => Verdict::Error(Stop::Error("the object lacks a key that has an anchor"), breaches),
                    false => Verdict::Fail(breaches),
                }
            }
        })
    }

    fn any_pattern(&self, patterns: &Value) -> Result<Verdict, Stop> {
        let (mut mismatches, mut doubt, mut has_skipped) = (Vec::new(), None, false);
        for pattern in patterns.known()?.items() {
            match Matcher::new(self.variables.trail).check(self.subject, pattern, "", None) {
                Ok(()) => return Ok(Verdict::Pass),
                Err(Miss::Skip { .. }) => has_skipped = true,
                Err(Miss::Unknown(unknown)) => doubt = Some(unknown),
                Err(Miss::Fail(more)) => mismatches.extend(more.into_iter().take(1)),
            }
        }
        // Nodes are numbered in the order of their text, so the last one is, as a rule, the most particular.
        match (doubt, mismatches.iter().max_by_key(|it| it.at)) {
            (Some(doubt), _) => Err(doubt.into()),
            (None, Some(last)) => {
                Ok(Verdict::Fail(vec![self.breach(last.at, &[], "it matches none of the patterns".to_owned())]))
            }
            (None, None) => Ok(if has_skipped { Verdict::Skip } else { Verdict::Pass }),
        }
    }

    fn each(&self, loops: &Value) -> Result<Option<Verdict>, Stop> {
        let (mut breaches, mut doubt, mut has_passed) = (Vec::new(), None, false);
        for body in loops.known()?.items() {
            let elements = match self.variables.elements(body.get("list")) {
                Ok(elements) => elements,
                Err(Stop::Unknown(unknown)) => vec![Value::unknown(unknown)],
                Err(_) => continue,
            };
            for (position, element) in elements.iter().enumerate().filter(|(_, it)| it.is_set()) {
                match self.variables.trail.apart(|| self.element(body, element, position)) {
                    None | Some(Verdict::Skip) => {}
                    Some(Verdict::Pass) => has_passed = true,
                    Some(Verdict::Fail(more)) => breaches.extend(more),
                    Some(Verdict::Unknown(unknown)) => doubt = Some(unknown),
                    // Kyverno passes over an error in any element but the last.
                    Some(error) if position + 1 == elements.len() && breaches.is_empty() => return Ok(Some(error)),
                    Some(Verdict::Error(..)) => {}
                }
            }
        }
        match doubt {
            _ if !breaches.is_empty() => Ok(Some(Verdict::Fail(breaches))),
            Some(doubt) => Err(doubt.into()),
            None => Ok(has_passed.then_some(Verdict::Pass)),
        }
    }

    fn element(&self, body: &Value, element: &Value, position: usize) -> Option<Verdict> {
        let variables = &self.variables.with_element(element, position, self.nesting).with_context(body.get("context"));
        let is_subject = body.get("elementScope").bool().unwrap_or(element.is_map() || element.doubt().is_some());
        if is_subject && !element.is_map() && element.doubt().is_none() {
            return Some(self.run.failure(Stop::Error("`elementScope` needs an element that is a map")));
        }
        let subject = if is_subject { element } else { self.subject };
        let own = variables.trail.in_object(element).or(self.element);
        let step = Step { run: self.run, variables, subject, element: own, nesting: self.nesting + 1 };
        let doubt = match conditions::evaluate(body.get("preconditions"), variables) {
            Ok(decision) if !decision.holds => return Some(Verdict::Skip),
            Ok(_) => element.doubt().filter(|it| !it.is_only_of_value()),
            Err(Stop::Unknown(doubt)) => Some(doubt),
            Err(error) => return Some(self.run.failure(error)),
        };
        step.check(body).unwrap_or_else(|stop| Some(self.run.failure(stop))).map(|it| it.doubted(doubt))
    }
}
