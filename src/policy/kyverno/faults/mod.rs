//! The mistakes in a policy, for most of which Kyverno refuses it. What is unknown in a policy is never one.

mod actions;
mod expressions;
mod matching;

use crate::phrase::{self, code};
use crate::policy::value::{Origin, Value};
use crate::policy::{Kind, Policy};

pub struct Fault {
    pub at: Origin,
    pub message: String,
    /// The word that was probably meant in place of the one at fault.
    pub meant: Option<&'static str>,
}

struct Audit<'a> {
    policy: &'a Policy,
    /// Whether Kyverno also runs the policy on existing objects, where there is no user.
    has_background: bool,
    found: Vec<Fault>,
    slips: Vec<Fault>,
}

/// Those for which Kyverno refuses the policy, and those that it accepts.
pub fn faults(policy: &Policy) -> (Vec<Fault>, Vec<Fault>) {
    let background = policy.spec.get("background");
    let mut audit = Audit {
        policy,
        has_background: background.is_null() || background.bool() == Some(true),
        found: Vec::new(),
        slips: Vec::new(),
    };
    match policy.kind {
        _ if !policy.spec.is_map() => {}
        Kind::Rules => audit.rules(),
        Kind::ValidatingPolicy | Kind::MutatingPolicy => audit.cel_policy(),
        _ => {}
    }
    (audit.found, audit.slips)
}

fn listed(keys: &[&str], conjunction: &str) -> String {
    phrase::list(keys.iter().map(|it| code(it)), conjunction)
}

impl Audit<'_> {
    fn report(&mut self, value: &Value, message: impl Into<String>) {
        self.found.push(Fault { at: value.origin, message: message.into(), meant: None });
    }

    fn report_slip(&mut self, value: &Value, message: String) {
        self.slips.push(Fault { at: value.origin, message, meant: None });
    }

    /// Reports a word that is none of `words`. `noun` comes with its article.
    fn one_of(&mut self, value: &Value, noun: &str, words: &[&'static str]) {
        let Some(written) = value.str().filter(|it| !words.contains(it)) else { return };
        let meant = phrase::nearest(written, words.iter().copied());
        let advice = match meant {
            Some(meant) => format!("Did you mean {}?", code(meant)),
            None => format!("Write {}.", listed(words, "or")),
        };
        self.found.push(Fault {
            at: value.origin,
            message: format!("{} is not {noun}. {advice}", code(written)),
            meant,
        });
    }

    /// Reports a map that has none of `keys`, or several. `subject` starts the sentence.
    fn exactly_one(&mut self, map: &Value, subject: &str, keys: &[&str]) {
        let given: Vec<&str> = keys.iter().copied().filter(|key| map.get(key).is_set()).collect();
        match given[..] {
            _ if !map.is_map() => {}
            [] => self.report(map, format!("{subject} needs one of {}.", listed(keys, "or"))),
            [_] => {}
            [_, second, ..] => {
                self.report(map.get(second), format!("{subject} can have only one of {}.", listed(&given, "and")))
            }
        }
    }

    fn requires(&mut self, map: &Value, subject: &str, keys: &[&str]) {
        for key in keys.iter().filter(|key| map.is_map() && (map.get(key).is_null() || map.get(key).str() == Some("")))
        {
            self.report(map, format!("{subject} needs {}.", code(key)));
        }
    }

    fn rules(&mut self) {
        let spec = &self.policy.spec;
        let action = spec.get("validationFailureAction");
        if !matches!(action.text(), "audit" | "enforce") {
            self.one_of(action, "a failure action", &["Audit", "Enforce"]);
        }
        self.one_of(spec.get("applyRules"), "a value of `applyRules`", &["All", "One"]);
        for holder in [spec, spec.get("webhookConfiguration")] {
            self.one_of(holder.get("failurePolicy"), "a failure policy", &["Fail", "Ignore"]);
        }
        for timeout in [spec.get("webhookTimeoutSeconds"), spec.at("webhookConfiguration.timeoutSeconds")] {
            if timeout.number().is_some_and(|it| !(1.0..=30.0).contains(&it)) {
                self.report(timeout, "The timeout must be between 1 and 30 seconds.");
            }
        }
        let overrides = spec.get("validationFailureActionOverrides");
        if !self.policy.namespace.is_empty() && !overrides.items().is_empty() {
            self.report(overrides, "Only a ClusterPolicy can have `validationFailureActionOverrides`.");
        }
        let rules = spec.get("rules").items();
        if spec.get("admission").bool() == Some(false) {
            if spec.get("background").bool() == Some(false) {
                self.report(
                    spec.get("admission"),
                    "With both `admission` and `background` off, the policy never runs.",
                );
            } else if rules.iter().any(|it| it.get("validate").is_null()) {
                self.report(spec.get("admission"), "Only a policy that validates can have `admission: false`.");
            }
        }
        for (position, rule) in rules.iter().enumerate().filter(|(_, it)| it.is_map()) {
            let name = rule.get("name");
            if name.str().is_some() && rules[..position].iter().any(|it| it.get("name") == name) {
                self.report(name, format!("Another rule is named {} too.", code(name.text())));
            } else if name.text().chars().count() > 63 {
                self.report(name, "A rule's name can have at most 63 characters.");
            }
            self.requires(rule, "A rule", &["name", "match"]);
            self.exactly_one(rule, "A rule", &["validate", "mutate", "generate", "verifyImages"]);
            self.matching(rule);
            self.step(rule);
            self.validate(rule);
            self.mutate(rule.get("mutate"));
            self.variables(rule);
        }
    }
}
