//! The fields of a Kyverno policy, with and without its CRD.

use expect_test::expect;

use crate::kyverno::{REGISTRY, WEB, findings, policy};
use crate::project::Project;

fn with_spec(line: &str) -> String {
    policy("registries", "Pod", REGISTRY).replace("background: false", line)
}

#[test]
fn a_mistaken_field_is_one_error_and_the_policy_is_not_run() {
    let sound = with_spec("background: false");
    let project = Project::new(&[("web.yaml", WEB)]);
    let mut found = String::new();
    for (old, new) in [
        ("failureAction", "failureActions"),
        ("match:", "matches:"),
        ("background: false", "background: 'false'"),
        ("[Pod]", "Pod"),
        ("{resources: {kinds: [Pod]}}", "{kinds: [Pod]}"),
        ("message:", "context: [], message:"),
        ("name: rule", "context: []"),
    ] {
        project.write("policy.yaml", sound.replace(old, new));
        found += &findings(&project);
    }
    expect![[r#"
        policy.yaml:10: error: `failureActions` is not a field here. Did you mean `failureAction`?
        web.yaml:1: skipped: Policy `registries` has a mistake for which Kyverno refuses it, so it is skipped for this Deployment.
        policy.yaml:8: error: An item of `rules` needs `match`.
        policy.yaml:9: warning: `matches` is not a field here. Kyverno 1.17 refuses it, but another release may have it.
        policy.yaml:6: error: `background` takes `true` or `false`, not a string.
        web.yaml:1: skipped: Policy `registries` has a mistake for which Kyverno refuses it, so it is skipped for this Deployment.
        policy.yaml:9: error: `kinds` takes a list, not a string.
        policy.yaml:9: error: `kinds` is not a field here. It belongs in `resources`.
        policy.yaml:10: error: `context` is not a field here. It belongs one level up.
        web.yaml:1: skipped: Policy `registries` has a mistake for which Kyverno refuses it, so it is skipped for this Deployment.
        policy.yaml:8: error: An item of `rules` needs `name`.
        web.yaml:1: skipped: Policy `registries` has a mistake for which Kyverno refuses it, so it is skipped for this Deployment.
    "#]].assert_eq(&found);
}

#[test]
fn a_field_that_may_be_of_another_release_is_a_warning_and_the_policy_is_run() {
    let project = Project::new(&[("policy.yaml", &with_spec("reportEvery: 1h")), ("web.yaml", WEB)]);
    expect![[r#"
        policy.yaml:6: warning: `reportEvery` is not a field here. Kyverno 1.17 refuses it, but another release may have it.
        web.yaml:11: error: Policy `registries` refuses this: Use our registry.
    "#]].assert_eq(&findings(&project));
}

#[test]
fn a_crd_has_the_last_word() {
    let crd = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusterpolicies.kyverno.io}
spec:
  group: kyverno.io
  scope: Cluster
  names: {kind: ClusterPolicy, plural: clusterpolicies}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              background: {type: boolean}
              reportEvery: {type: string}
              rules: {x-kubernetes-preserve-unknown-fields: true}
";
    let project =
        Project::new(&[("crd.yaml", crd), ("policy.yaml", &with_spec("reportEvery: 1h\n  backgrund: false"))]);
    expect![[r#"
        policy.yaml:7: error: `backgrund` is not a field of `spec`. Write `background`.
    "#]]
    .assert_eq(&findings(&project));
}

#[test]
fn placeholders_and_patches_are_not_judged() {
    let patch = "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: elsewhere}\n\
                 spec: {rules: [{name: rule, $patch: delete}]}\n";
    let project = Project::new(&[
        ("flux.yaml", &with_spec("background: ${SCAN}\n  ${KEY}: 1").replace("registries", "flux")),
        ("jinja.yaml", &with_spec("background: {{ scan }}\n  webhookConfiguration: {{ webhook }}")),
        (
            "overlay/kustomization.yaml",
            "resources: [https://example.com/policies.yaml]\npatches: [{path: patch.yaml}]\n",
        ),
        ("overlay/patch.yaml", patch),
    ]);
    assert_eq!(project.run("check --format json").each("message"), Vec::<String>::new());
}
