use super::policy::report_denials;
use crate::diagnostics::checker::MOST_FINDINGS;
use crate::diagnostics::prelude::*;
use crate::policy::kyverno::fields;
use crate::policy::{Kind, node_in};

pub static RULE: Rule = Rule {
    id: "kyverno-policy",
    severity: Severity::Error,
    enabled: true,
    traits: &[Trait::FromAbsence, Trait::OfAdmission],
    summary: "An object, or a workload's Pod, that breaks a Kyverno policy.",
    why: "`Enforce` and `Deny` give an error, and `Audit` a warning. The object is judged after the policies that mutate \
          it. A rule that needs the user, a live service or an unknown value is skipped, and `check` says so.",
    example: Example::file(
        "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web, labels: {tier: front}}",
        "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web, labels: {tier: front, team: shop}}",
    )
    .beside(
        "
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: team-label}
spec:
  rules:
  - name: has-team
    match: {any: [{resources: {kinds: [ServiceAccount]}}]}
    validate:
      failureAction: Enforce
      message: Name the owner in a team label
      pattern: {metadata: {labels: {team: '?*'}}}",
    ),
    check: Check::Object(check),
};

pub static INVALID: Rule = Rule {
    id: "invalid-kyverno-policy",
    severity: Severity::Error,
    enabled: true,
    traits: &[Trait::FromAbsence],
    summary: "A Kyverno policy that Kyverno refuses, or cannot run.",
    why: "Kyverno checks a policy when it is applied: its fields, its variables, its operators, its anchors and what each \
          rule is made of. A policy that it refuses protects nothing. A mistake that shows only when a rule is run, such \
          as a function that does not exist, is a warning. So is a field that may be of another release than 1.17.",
    example: Example::file(
        "
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: no-default}
spec:
  rules:
  - name: has-namespace
    match: {any: [{resources: {kinds: [Pod]}}]}
    validate:
      deny: {conditions: {all: [{key: '{{ request.namespace }}', operator: Is, value: default}]}}",
        "
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: no-default}
spec:
  rules:
  - name: has-namespace
    match: {any: [{resources: {kinds: [Pod]}}]}
    validate:
      deny: {conditions: {all: [{key: '{{ request.namespace }}', operator: Equals, value: default}]}}",
    ),
    check: Check::Object(check_policy),
};

fn check(cx: &mut Context) {
    report_denials(cx, &RULE, Kind::is_kyverno);
}

fn check_policy(cx: &mut Context) {
    if cx.object.is_template() {
        return;
    }
    let misfits = fields::in_policy(cx.object);
    // A CRD says which fields the cluster's own release has, and other rules hold the policy against it.
    if !misfits.is_empty() && cx.scope.schema().is_none() {
        for misfit in misfits.iter().take(MOST_FINDINGS) {
            let finding = cx.report(&INVALID, misfit.at, &misfit.message);
            finding.offer(misfit.meant.and_then(|it| fixes::change_to(misfit.at, it)));
            if !misfit.is_mistake {
                finding.severity = Severity::Warning;
                finding.message += " Kyverno 1.17 refuses it, but another release may have it.";
            }
        }
    }
    // The other faults may only follow from a field that was not read.
    if misfits.iter().any(|it| it.is_mistake) || !Kind::of(cx.object).is_some_and(Kind::is_kyverno) {
        return;
    }
    let Some(policy) = cx.scope.workspace.policy(cx.object) else { return };
    for fault in &policy.faults {
        let node = node_in(cx.object.tree(), fault.at).unwrap_or(cx.object.spec());
        cx.report(&INVALID, node, &fault.message).offer(fault.meant.and_then(|it| fixes::change_to(node, it)));
    }
    for slip in &policy.slips {
        let node = node_in(cx.object.tree(), slip.at).unwrap_or(cx.object.spec());
        cx.report(&INVALID, node, &slip.message).severity = Severity::Warning;
    }
}
