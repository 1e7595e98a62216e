use crate::diagnostics::prelude::*;
use crate::message::Message;
use crate::policy::{Action, Kind, node_in};
use crate::workspace::Denial;

pub static RULE: Rule = Rule {
    id: "admission-policy",
    severity: Severity::Error,
    enabled: true,
    traits: &[Trait::FromAbsence, Trait::OfAdmission],
    summary: "An object, or a workload's Pod, that breaks a ValidatingAdmissionPolicy.",
    why: "The binding's action sets the severity: `Deny` is an error, `Warn` a warning and `Audit` advice. An expression \
          that needs the user, the live cluster or an unknown value is skipped, and `check` says so.",
    example: Example::file(
        "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web, labels: {tier: front}}",
        "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web, labels: {tier: front, team: shop}}",
    )
    .beside(
        "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: team-label}
spec:
  matchConstraints:
    objectSelector: {matchLabels: {tier: front}}
    resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [serviceaccounts]}]
  validations: [{expression: has(object.metadata.labels.team), message: Name the owner in a team label}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: team-label}
spec: {policyName: team-label, validationActions: [Deny]}",
    ),
    check: Check::Object(check),
};

fn check(cx: &mut Context) {
    report_denials(cx, &RULE, |kind| !kind.is_kyverno());
}

/// A place has one diagnostic, so the denials that meet at one are joined.
pub fn report_denials(cx: &mut Context, rule: &'static Rule, is_wanted: fn(Kind) -> bool) {
    let denials = cx.scope.review().denials.iter().filter(|it| is_wanted(it.policy.kind));
    let mut found: Vec<(Node, &Denial)> = denials.map(|it| (it.subject(cx.object), it)).collect();
    found.sort_by_cached_key(|(node, it)| (node.mark().doc, node.mark().span, std::cmp::Reverse(severity(it))));
    for same in found.chunk_by(|a, b| a.0.mark() == b.0.mark()) {
        let mut denials: Vec<&Denial> = Vec::new();
        for (_, denial) in same {
            let says_the_same = |it: &&Denial| {
                it.heading() == denial.heading() && it.rule == denial.rule && it.reason() == denial.reason()
            };
            if !denials.iter().any(says_the_same) {
                denials.push(denial);
            }
        }
        let mut message = message(&denials);
        // A denial that is left out as a repeat may be the one that was worked out from a secret.
        for (_, denial) in same {
            message.origins_mut().add(denial.reason().origins());
        }
        let diagnostic = cx.report(rule, same[0].0, message);
        diagnostic.severity = severity(denials[0]);
        for denial in &denials {
            let policy = &denial.policy.object;
            let written = node_in(policy.tree(), denial.breach.rule).unwrap_or(policy.root().at("metadata.name"));
            if diagnostic.related.iter().any(|(place, _)| *place == written.mark()) {
                continue;
            }
            let note = match denial.rule.as_str() {
                _ if denials.len() == 1 => "the policy's rule".to_owned(),
                "" => format!("the rule of {}", code(policy.name())),
                name => format!("the rule {} of {}", code(name), code(policy.name())),
            };
            diagnostic.related(written, note);
        }
    }
}

fn severity(denial: &Denial) -> Severity {
    match denial.action {
        Action::Refuse if !denial.is_remote => Severity::Error,
        Action::Refuse | Action::Warn | Action::Report => Severity::Warning,
        Action::Log => Severity::Info,
    }
}

/// Names each policy once, and its rules where it has several.
fn message(denials: &[&Denial]) -> Message {
    let mut message = Message::default();
    for (position, of_policy) in denials.chunk_by(|a, b| a.heading() == b.heading()).enumerate() {
        let has_several_rules = of_policy.iter().any(|it| it.rule != of_policy[0].rule);
        message += if position == 0 { "" } else { " " };
        message += &of_policy[0].heading();
        message += if has_several_rules { "." } else { ":" };
        for denial in of_policy {
            message += " ";
            if has_several_rules {
                message += &format!("Rule {}: ", code(&denial.rule));
            }
            message.append(&denial.reason());
        }
    }
    message
}
