//! The settings `policies` and `pod-security`, on the examples of their page.

use expect_test::expect;

use crate::project::Project;

#[test]
fn the_documented_policies_hold_from_a_folder_that_the_setting_names() {
    let page = include_str!("../../docs/policies.md");
    let policies: Vec<&str> = page.split("```yaml\n").skip(1).map(|it| it.split("```").next().unwrap()).collect();
    let web =
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
        template: {metadata: {labels: {app: web}}, spec: {hostPID: true, containers: [{name: web, image: web:1}]}}}}";
    let project = Project::new(&[
        ("cluster/policies.yaml", &policies.join("---\n")),
        ("podsight.toml", "policies = ['cluster']\npod-security = 'baseline'\n"),
        ("apps/web.yaml", web),
    ]);
    project.run("check --isolated apps").assert_output(expect![[r#"
        apps/web.yaml:1:41: error[admission-policy]: Policy `team-label` refuses this: Name the owner in a team label.
           1 | {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
             |                                         ^^^^^^^^

        apps/web.yaml:2:68: error[pod-security]: No Pod is created: the `pod-security` setting is `baseline`, which forbids `hostPID: true`.
           2 | … template: {metadata: {labels: {app: web}}, spec: {hostPID: true, containers: [{name: web, image: web:1}]}}}}
             |                                                              ^^^^
             = fix: Make the pod meet baseline

        apps/web.yaml:2:106: warning[admission-policy]: Policy `registries` warns of its Pods: Not from registry.example.com/: web:1.
           2 | …eb}}, spec: {hostPID: true, containers: [{name: web, image: web:1}]}}}}
             |                                                              ^^^^^

        Checked 1 file: 2 errors, 1 warning.
        1 advice note hidden; see all with --min-severity info.
        1 object checked against a schema, none skipped.
        [status 1]
    "#]]);
}

#[test]
fn a_kyverno_policy_holds_patterns_and_may_allow_dns() {
    let egress = "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: web}\n\
                  spec: {podSelector: {}, policyTypes: [Egress], egress: [{ports: [{port: 443}]}]}\n";
    let project = Project::new(&[("web/pod.yaml", &crate::project::pod("1Gi")), ("web/egress.yaml", egress)]);
    assert_eq!(project.run("check --format json").each("rule"), ["network-policy-blocks-dns"]);
    let policy = "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {name: usual}\nspec:\n  rules:\n  \
                  - name: dns\n    match: {any: [{resources: {kinds: [Namespace]}}]}\n    \
                  generate: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, name: dns, namespace: shop, data: {}}\n  \
                  - name: limits\n    match: {any: [{resources: {kinds: [Pod]}}]}\n    \
                  validate: {pattern: {spec: {containers: [{resources: {limits: {memory: '?*'}}}]}}}\n";
    project.write("kyverno/usual.yaml", policy);
    assert_eq!(project.run("check --format json").each("rule"), [""; 0]);
}
