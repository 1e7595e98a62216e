use crate::diagnostics::prelude::*;
use crate::policy::{Action, Kind, node_in};
use crate::workspace::Denial;

pub static RULE: Rule = Rule {
    id: "admission-policy",
    severity: Severity::Error,
    enabled: true,
    traits: &[Trait::FromAbsence],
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

const LONGEST_MESSAGE: usize = 300;

fn check(cx: &mut Context) {
    report_denials(cx, &RULE, |kind| !kind.is_kyverno());
}

/// A place has one diagnostic, so the denials that meet at one are joined.
pub fn report_denials(cx: &mut Context, rule: &'static Rule, is_wanted: fn(Kind) -> bool) {
    let denials = cx.scope.review().denials.iter().filter(|it| is_wanted(it.policy.kind));
    let mut found: Vec<_> = denials.map(|it| (subject(it, cx.object), severity(it), message(it), it)).collect();
    found.sort_by_cached_key(|(node, severity, ..)| (node.mark().doc, node.mark().span, std::cmp::Reverse(*severity)));
    found.dedup_by(|a, b| a.0 == b.0 && a.2 == b.2);
    for same in found.chunk_by(|a, b| a.0.mark() == b.0.mark()) {
        let messages: Vec<&str> = same.iter().map(|it| it.2.as_str()).collect();
        let diagnostic = cx.report(rule, same[0].0, messages.join(" "));
        diagnostic.severity = same[0].1;
        for (.., denial) in same {
            let policy = &denial.policy.object;
            let written = node_in(policy.tree(), denial.breach.rule).unwrap_or(policy.root().at("metadata.name"));
            diagnostic.related(written, "the policy's rule");
            for quoted in
                denial.breach.quoted.iter().filter_map(|it| node_in(&denial.tree, *it)).filter(|it| it.is_scalar())
            {
                diagnostic.message.origins_mut().add_node(quoted);
            }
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

fn message(denial: &Denial) -> String {
    let verb = match denial.action {
        Action::Refuse if denial.is_remote => "would refuse",
        Action::Refuse => "refuses",
        Action::Warn => "warns of",
        Action::Report => "reports",
        Action::Log => "audits",
    };
    let what = if denial.is_for_pods { "its Pods" } else { "this" };
    let reason = match Vec::from_iter(denial.breach.message.split_whitespace()).join(" ") {
        reason if reason.is_empty() => format!("its rule {} denies it", code(&denial.rule)),
        reason => phrase::shorten(&reason, LONGEST_MESSAGE),
    };
    let end = if reason.ends_with(['.', '!', '?', '…']) { "" } else { "." };
    format!("Policy {} {verb} {what}: {reason}{end}", code(denial.policy.name()))
}

/// The node to underline in `object`, which a later mutation may have made from the one that the rule saw.
fn subject<'a>(denial: &Denial, object: &'a kube::Object) -> Node<'a> {
    let root = object.root();
    let in_later_tree = || {
        let seen = node_in(&denial.tree, denial.breach.at)?;
        root.descendants().find(|it| it.origin() == seen.origin() && it.name() == seen.name())
    };
    match node_in(object.tree(), denial.breach.at).or_else(in_later_tree) {
        // An item of a list, such as a container, is known by its name.
        Some(item) if item.position().is_some() && item.get("name").is_scalar() => item.get("name"),
        Some(node) if node != root => node,
        _ => root.get("metadata"),
    }
}
