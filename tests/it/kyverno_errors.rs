//! Policies that have mistakes, and rules that end in an error.

use expect_test::expect;

use crate::kyverno::{WEB, findings, policy};
use crate::project::Project;

fn denies(key: &str) -> String {
    format!(
        "validate:\n      failureAction: Enforce\n      deny:\n        conditions:\n          any:\n          \
         - key: {key}\n            operator: GreaterThan\n            value: 9"
    )
}

/// A policy for Deployments in CEL, with a binding if it is one of the server's own.
fn in_cel(kind: &str, spec: &str) -> String {
    let rules = "[{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]";
    let body = format!("metadata: {{name: p}}\nspec:\n  matchConstraints: {{resourceRules: {rules}}}\n  {spec}\n");
    if !kind.contains("Admission") {
        return format!("apiVersion: policies.kyverno.io/v1\nkind: {kind}\n{body}");
    }
    let head = format!("apiVersion: admissionregistration.k8s.io/v1\nkind: {kind}");
    let actions = if kind.starts_with("Validating") { ", validationActions: [Deny]" } else { "" };
    format!("{head}\n{body}---\n{head}Binding\nmetadata: {{name: p}}\nspec: {{policyName: p{actions}}}\n")
}

fn each(cases: &[(&str, String)]) -> String {
    let judged = |(title, policy): &(&str, String)| {
        format!("{title}\n{}", findings(&Project::new(&[("policy.yaml", policy), ("web.yaml", WEB)])))
    };
    cases.iter().map(judged).collect()
}

#[test]
fn an_error_refuses_the_object_where_the_cluster_heeds_it() {
    let rule = |body: &str| policy("p", "Deployment", body);
    let counts = rule(&denies("'{{ length(request.object.spec.template.spec.initContainers[]) }}'"));
    let patches = rule("mutate: {patchesJson6902: '[{op: replace, path: /spec/nope/x, value: 1}]'}");
    let ignoring = |policy: &str| policy.replace("  background", "  failurePolicy: Ignore\n  background");
    let sizes = "validations: [{expression: 'size(object.spec.replicas) > 0'}]";
    let removes = r#"mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'remove', path: '/spec/nope'}]"}}]"#;
    expect![[r#"
        Enforce
        web.yaml:8: error: Policy `p` refuses this: its rule ends in an error, since `length` is given null or a value of the wrong type.
        Audit
        web.yaml:8: warning: Policy `p` reports this: its rule ends in an error, since `length` is given null or a value of the wrong type.
        Ignore
        web.yaml:1: skipped: Policy `p` ends in an error (a function is given a value of the wrong type), so it is skipped for this Deployment.
        A JSON patch
        web.yaml:4: error: Policy `p` refuses this: its rule ends in an error, since its JSON patch names a path that is not there.
        A JSON patch with Ignore
        web.yaml:1: skipped: Policy `p` ends in an error (its JSON patch names a path that is not there), so it is skipped for this Deployment.
        A variable in a patch for Pods
        web.yaml:7: error: Policy `p` refuses this: its rule reads `nope`, which is not set.
        A ValidatingPolicy with Ignore
        web.yaml:4: error: Policy `p` refuses this: its rule ends in an error, since a value has the wrong type.
        The server's own
        web.yaml:4: error: Policy `p` refuses this: its rule ends in an error, since a value has the wrong type.
        The server's own with Ignore
        A condition
        web.yaml:4: error: Policy `p` refuses this: its rule reads `paused`, which is not set.
        A MutatingPolicy
        web.yaml:1: skipped: Policy `p` ends in an error (its JSON patch names a path that is not there), so it is skipped for this Deployment.
        A MutatingAdmissionPolicy
        web.yaml:4: error: Policy `p` refuses this: its rule ends in an error, since its JSON patch names a path that is not there.
    "#]].assert_eq(&each(&[
        ("Enforce", counts.clone()),
        ("Audit", counts.replace("Enforce", "Audit")),
        ("Ignore", ignoring(&counts)),
        ("A JSON patch", patches.clone()),
        ("A JSON patch with Ignore", ignoring(&patches)),
        (
            "A variable in a patch for Pods",
            policy(
                "p",
                "Pod",
                "mutate: {patchStrategicMerge: {spec: {hostname: '{{ request.object.metadata.labels.nope }}'}}}",
            ),
        ),
        ("A ValidatingPolicy with Ignore", in_cel("ValidatingPolicy", &format!("failurePolicy: Ignore\n  {sizes}"))),
        ("The server's own", in_cel("ValidatingAdmissionPolicy", sizes)),
        (
            "The server's own with Ignore",
            in_cel("ValidatingAdmissionPolicy", &format!("failurePolicy: Ignore\n  {sizes}")),
        ),
        (
            "A condition",
            in_cel(
                "ValidatingAdmissionPolicy",
                "matchConditions: [{name: a, expression: object.spec.paused}]\n  validations: [{expression: 'true'}]",
            ),
        ),
        ("A MutatingPolicy", in_cel("MutatingPolicy", removes)),
        (
            "A MutatingAdmissionPolicy",
            in_cel("MutatingAdmissionPolicy", &format!("reinvocationPolicy: Never\n  {removes}")),
        ),
    ]));
}

#[test]
fn an_error_that_the_cluster_need_not_have_is_skipped() {
    let rule = |body: &str| policy("p", "Deployment", body);
    expect![[r#"
        The volume of a token
        web.yaml:1: skipped: Policy `p` ends in an error (a function is given a value of the wrong type), so it is skipped for this Deployment.
        The annotation of kubectl
        web.yaml:1: skipped: Policy `p` ends in an error (its JSON patch names a path that is not there), so it is skipped for this Deployment.
        The user
        web.yaml:1: skipped: Policy `p` depends on the user who makes the request, so it is skipped for this Deployment.
        The user in a patch
        web.yaml:1: skipped: Policy `p` reads a value that is not known here, such as a placeholder, so it is skipped for this Deployment.
    "#]].assert_eq(&each(&[
        ("The volume of a token", policy("p", "Pod", &denies("'{{ length(request.object.spec.containers[0].volumeMounts) }}'"))),
        ("The annotation of kubectl", rule("mutate: {patchesJson6902: '[{op: replace, path: /metadata/annotations/a, value: b}]'}")),
        ("The user", rule(&denies("'{{ length(request.userInfo.extra) }}'"))),
        ("The user in a patch", rule("mutate: {patchesJson6902: '[{op: add, path: /metadata/labels/a, value: {{ request.userInfo.uid }} }]'}")),
    ]));
}

#[test]
fn a_mistake_in_a_policy_is_reported_there_and_named_as_the_reason() {
    let rule = |body: &str| policy("p", "Deployment", body);
    expect![[r#"
        A function
        policy.yaml:15: warning: Kyverno has no function `lenght`, so this ends in an error. Did you mean `length`?
        web.yaml:4: error: Policy `p` refuses this: its rule ends in an error, since it calls a function that does not exist, or with other arguments.
        A function in a list
        policy.yaml:10: warning: Kyverno has no function `valus`, so this ends in an error. Did you mean `values`?
        No quotes
        policy.yaml:15: error: YAML reads `{{` as the start of a map, so the file cannot be applied. Put this in quotes.
        No quotes for a templating tool
        web.yaml:1: skipped: Policy `p` reads a value that is not known here, such as a placeholder, so it is skipped for this Deployment.
        No quotes inside a text
        web.yaml:3: warning: Policy `p` reports this: Not web.
        YAML
        policy.yaml:11: error: A `[` on this line is never closed. Add `]`.
        web.yaml:1: skipped: Policy `p` has a syntax error, so it is skipped for this Deployment.
        CEL in a rule
        policy.yaml:10: warning: This CEL expression ends too soon.
        web.yaml:1: skipped: Policy `p` has a syntax error, so it is skipped for this Deployment.
        CEL in a ValidatingPolicy
        policy.yaml:6: error: This CEL expression ends too soon.
        web.yaml:1: skipped: Policy `p` has a mistake for which Kyverno refuses it, so it is skipped for this Deployment.
        CEL in the server's own
        policy.yaml:6: error: This CEL expression ends too soon.
        web.yaml:1: skipped: Policy `p` has a syntax error, so it is skipped for this Deployment.
    "#]].assert_eq(&each(&[
        ("A function", rule(&denies("'{{ lenght(request.object.spec) }}'"))),
        ("A function in a list", rule("validate: {foreach: [{list: 'valus(request.object.spec)', deny: {}}]}")),
        ("No quotes", rule(&denies("{{ request.object.spec.replicas }}"))),
        ("No quotes for a templating tool", rule(&denies("{{ .Values.replicas }}"))),
        ("No quotes inside a text", rule("validate:\n      message: Not {{ request.name }}\n      deny: {}")),
        ("YAML", rule("validate:\n      pattern: {spec: [\n      message: a")),
        ("CEL in a rule", rule("validate: {cel: {expressions: [{expression: 'object.spec.replicas <'}]}}")),
        (
            "CEL in a ValidatingPolicy",
            in_cel("ValidatingPolicy", "validations: [{expression: 'object.spec.replicas <'}]"),
        ),
        (
            "CEL in the server's own",
            in_cel("ValidatingAdmissionPolicy", "validations: [{expression: 'object.spec.replicas <'}]"),
        ),
    ]));
}
