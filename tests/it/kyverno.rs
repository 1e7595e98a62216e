//! Kyverno's policies and MutatingAdmissionPolicies in a repository.

use expect_test::expect;

use crate::project::Project;

pub const WEB: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: web:1
";
pub const REGISTRY: &str =
    "validate: {failureAction: Enforce, message: Use our registry, pattern: {spec: {containers: [{image: acme/*}]}}}";

/// A ClusterPolicy with one rule.
pub fn policy(name: &str, kind: &str, rule: &str) -> String {
    format!(
        "---\napiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {{name: {name}}}\nspec:\n  background: false\n  \
         rules:\n  - name: rule\n    match: {{any: [{{resources: {{kinds: [{kind}]}}}}]}}\n    {rule}\n"
    )
}

/// A Flux Kustomization that deploys `path`.
pub fn flux(path: &str) -> String {
    format!(
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
         metadata: {{name: {}, namespace: flux-system}}\n\
         spec: {{interval: 1m, prune: true, path: {path}, sourceRef: {{kind: GitRepository, name: flux-system}}}}\n",
        path.replace('/', "-")
    )
}

/// A line for each finding, and for each policy that was skipped.
pub fn findings(project: &Project) -> String {
    let report = project.run("check --format json").json();
    let skipped = report["notChecked"].as_array().unwrap().iter().filter(|it| it["reason"] == "policy-skipped");
    let line = |it: &serde_json::Value| {
        let [file, message] = ["file", "message"].map(|key| it[key].as_str().unwrap());
        format!("{file}:{}: {}: {message}\n", it["line"], it["severity"].as_str().unwrap_or("skipped"))
    };
    report["diagnostics"].as_array().unwrap().iter().chain(skipped).map(line).collect()
}

/// The blocks of YAML in the docs.
pub fn documented() -> Vec<&'static str> {
    let page = include_str!("../../docs/kyverno.md");
    page.split("```yaml\n").skip(1).map(|it| it.split("```").next().unwrap()).collect()
}

#[test]
fn the_documented_policy_reports_the_offending_field_and_links_to_its_rule() {
    let project = Project::new(&[("policies/registries.yaml", documented()[0]), ("apps/web.yaml", WEB)]);
    project.run("check").assert_output(expect![[r#"
        apps/web.yaml:11:16: error[kyverno-policy]: Policy `registries` refuses this: Images must come from registry.example.com.
          11 |         image: web:1
             |                ^^^^^
             = see policies/registries.yaml:6:11: the policy's rule

        50% of objects had no schema to check their fields against (1 of 2): 1 ClusterPolicy.
        Run `podsight pull` to get their schemas, or name their CRDs with --crds.
        Checked 2 files: 1 error.
        1 advice note hidden; see all with --min-severity info.
        [status 1]
    "#]]);
}

#[test]
fn a_policy_holds_only_in_the_environments_that_deploy_it() {
    let overlay = |tag: &str| format!("resources: [../base]\nimages: [{{name: web, newTag: {tag}}}]\n");
    let project = Project::new(&[
        ("clusters/prod/all.yaml", &["clusters/prod", "apps/prod", "policies"].map(flux).concat()),
        ("clusters/dev/all.yaml", &["clusters/dev", "apps/dev"].map(flux).concat()),
        ("apps/base/kustomization.yaml", "resources: [web.yaml]\n"),
        ("apps/base/web.yaml", WEB),
        ("apps/prod/kustomization.yaml", &overlay("v2")),
        ("apps/dev/kustomization.yaml", &overlay("v3")),
        ("policies/registry.yaml", &policy("registry", "Pod", REGISTRY)),
    ]);
    expect![[r#"
        apps/prod/kustomization.yaml:2: error: Policy `registry` refuses this: Use our registry.
    "#]]
    .assert_eq(&findings(&project));
}

#[test]
fn diff_reports_what_an_overlay_of_a_policy_refuses_in_other_units() {
    let project = Project::new(&[
        ("clusters/prod/all.yaml", &["clusters/prod", "apps", "policies/prod"].map(flux).concat()),
        ("apps/kustomization.yaml", "resources: [web.yaml]\n"),
        ("apps/web.yaml", WEB),
        ("policies/base/kustomization.yaml", "resources: [registry.yaml]\n"),
        ("policies/base/registry.yaml", &policy("registry", "Pod", REGISTRY)),
        ("policies/prod/kustomization.yaml", "resources: []\n"),
    ]);
    project.commit();
    project.write("policies/prod/kustomization.yaml", "resources: [../base]\n");
    project.run("diff").assert_output(expect![[r#"
        == prod ==

        New findings
          error[kyverno-policy]  apps/web.yaml:11
              Policy `registry` refuses this: Use our registry.

        Created
          ClusterPolicy/registry  policies/base/registry.yaml:2

        prod: 1 new finding, 1 created.
        [status 1]
    "#]]);
}

#[test]
fn a_finding_in_a_chart_is_shown_on_the_value_and_an_exception_lifts_it() {
    let project = Project::new(&[
        ("podsight.toml", "policies = ['policies']\n"),
        ("policies/registry.yaml", &policy("registry", "Pod", &REGISTRY.replace("Enforce", "Audit"))),
        ("web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n"),
        ("web/values.yaml", "image: web:1\n"),
        ("web/templates/web.yaml", &WEB.replace("web:1", "{{ .Values.image }}")),
    ]);
    expect![[r#"
        web/values.yaml:1: warning: Policy `registry` reports this: Use our registry.
    "#]]
    .assert_eq(&findings(&project));
    project.write(
        "policies/exception.yaml",
        "apiVersion: kyverno.io/v2\nkind: PolicyException\nmetadata: {name: web, namespace: kyverno}\nspec:\n  \
         exceptions: [{policyName: registry, ruleNames: [rule, autogen-rule]}]\n  \
         match: {any: [{resources: {kinds: [Pod, Deployment], names: [web*]}}]}\n",
    );
    assert_eq!(findings(&project), "");
}

#[test]
fn a_rule_reads_a_config_map_of_its_environment() {
    let rule = "context: [{name: allowed, configMap: {name: images, namespace: ops}}]
    validate:
      message: Use {{ allowed.data.from }}
      pattern: {spec: {containers: [{image: '{{ allowed.data.from }}*'}]}}";
    let project = Project::new(&[("policy.yaml", &policy("registry", "Pod", rule)), ("web.yaml", WEB)]);
    expect![[r#"
        web.yaml:1: skipped: Policy `registry` reads an object that is not in view, such as a Namespace or a ConfigMap, so it is skipped for this Deployment.
    "#]].assert_eq(&findings(&project));
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: images, namespace: ops}\ndata: {from: acme/}\n";
    project.write("images.yaml", map);
    expect![[r#"
        web.yaml:11: warning: Policy `registry` reports this: Use acme/.
    "#]]
    .assert_eq(&findings(&project));
}

#[test]
fn policies_and_pod_security_judge_what_each_kind_of_mutation_leaves() {
    let rules = "matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}";
    let patch = r#"mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'remove', path: '/spec/hostPID'}]"}}]"#;
    let server = "apiVersion: admissionregistration.k8s.io/v1, metadata: {name: mend}";
    let mutations = [
        policy("mend", "Pod", "mutate: {patchStrategicMerge: {spec: {hostPID: false}}}"),
        policy("mend", "Pod", "mutate: {patchesJson6902: '[{op: remove, path: /spec/hostPID}]'}"),
        format!(
            "{{apiVersion: policies.kyverno.io/v1, kind: MutatingPolicy, metadata: {{name: mend}}, spec: {{{rules}, {patch}}}}}"
        ),
        format!(
            "{{{server}, kind: MutatingAdmissionPolicy, spec: {{reinvocationPolicy: Never, {rules}, {patch}}}}}\n---\n\
             {{{server}, kind: MutatingAdmissionPolicyBinding, spec: {{policyName: mend}}}}"
        ),
    ];
    let project = Project::new(&[
        ("podsight.toml", "pod-security = 'baseline'\n"),
        ("host.yaml", &policy("host", "Pod", "validate: {pattern: {spec: {=(hostPID): false}}}")),
        (
            "pod.yaml",
            "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  hostPID: true\n  containers: [{name: web, image: web:1}]\n",
        ),
    ]);
    expect![[r#"
        pod.yaml:5: error: The Pod is refused: the `pod-security` setting is `baseline`, which forbids `hostPID: true`.
        pod.yaml:5: warning: Policy `host` reports this: it requires `hostPID: false`.
    "#]]
    .assert_eq(&findings(&project));
    for mutation in mutations {
        project.write("mend.yaml", &mutation);
        assert_eq!(findings(&project), "", "{mutation}");
    }
}

#[test]
fn qos_and_quotas_count_what_a_policy_adds() {
    let quota = "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: all, namespace: shop}\nspec: {hard: {limits.memory: 1Gi}}\n";
    let project =
        Project::new(&[("web.yaml", &WEB.replace("spec:\n  s", "spec:\n  replicas: 3\n  s")), ("quota.yaml", quota)]);
    expect![[r#"
        web.yaml:11: error: ResourceQuota `all` needs `limits.memory` on every container. `web` falls short, so the Pod is refused.
    "#]].assert_eq(&findings(&project));
    project.write("limits.yaml", documented()[1]);
    expect![[r#"
        web.yaml:5: warning: 3 pods need 1536Mi of `limits.memory`, but ResourceQuota `all` allows 1Gi, so it stops at 2.
    "#]].assert_eq(&findings(&project));
    project.run("explain web.yaml").assert_output(expect![[r#"
        Deployment/web in shop, 3 pods (web.yaml:1)
          QoS: Guaranteed
          Container  CPU request        CPU limit  Memory request      Memory limit
          web        500m (from limit)  500m       512Mi (from limit)  512Mi
          Quota all:  limits.memory 1536Mi of 1Gi

        Total for 1 workload in shop
          Replicas  Pods  CPU request  CPU limit  Memory request  Memory limit
          stated    3     1.5          1.5        1.5Gi           1.5Gi

        Nodes
          No nodes are known. It takes 1 node of 4 CPU and 16Gi.
        [status 0]
    "#]]);
}

#[test]
fn what_needs_a_live_service_or_the_user_is_named_as_not_checked() {
    let deny = |key: &str| {
        format!(
            "validate: {{deny: {{conditions: {{all: [{{key: '{{{{ {key} }}}}', operator: NotEquals, value: x}}]}}}}}}"
        )
    };
    let call = format!("context: [{{name: found, apiCall: {{urlPath: /api/v1/pods}}}}]\n    {}", deny("found"));
    let signed = "verifyImages: [{imageReferences: ['*'], attestors: [{entries: [{keys: {kms: 'k8s://ops/key'}}]}]}]";
    let constraint = "---\napiVersion: constraints.gatekeeper.sh/v1beta1\nkind: K8sRequiredLabels\nmetadata: {name: labels}\n\
                      spec: {match: {kinds: [{apiGroups: [apps], kinds: [Deployment]}]}}\n";
    let policies = [
        policy("call", "Pod", &call),
        policy("signed", "Pod", signed),
        policy("user", "Deployment", &deny("request.userInfo.username")),
        policy("other-kind", "Service", &call),
        constraint.to_owned(),
    ];
    let project = Project::new(&[("policies.yaml", &policies.concat()), ("web.yaml", WEB)]);
    expect![[r#"
        web.yaml:1: skipped: Policy `call` calls the API server or another live service, so it is skipped for this Deployment.
        web.yaml:1: skipped: Policy `labels` is for Gatekeeper, which podsight does not run, so it is skipped for this Deployment.
        web.yaml:1: skipped: Policy `signed` verifies signatures, so it is skipped for this Deployment.
        web.yaml:1: skipped: Policy `user` depends on the user who makes the request, so it is skipped for this Deployment.
    "#]].assert_eq(&findings(&project));
}

#[test]
fn a_policy_spares_the_inputs_of_its_tests_and_what_may_go_to_any_namespace() {
    let rule = "validate: {deny: {}}";
    let in_default = policy("no-default", "ServiceAccount", rule).replace("]}}]", "], namespaces: [default]}}]");
    let project = Project::new(&[
        ("policies/all.yaml", &(policy("registry", "Pod", REGISTRY) + &in_default)),
        ("policies/.chainsaw-test/resources/bad.yaml", WEB),
        ("account.yaml", "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\n"),
    ]);
    expect![[r#"
        account.yaml:1: skipped: Policy `no-default` reads a value that the cluster fills in, so it is skipped for this ServiceAccount.
    "#]]
    .assert_eq(&findings(&project));
}

const CHART: &str = "apiVersion: v2\nname: guard\nversion: 1.0.0\n";

#[test]
fn a_chart_that_no_deployer_installs_has_its_policies_applied() {
    let template = format!("{{{{- if .Values.on }}}}\n{}{{{{- end }}}}\n", policy("registry", "Pod", REGISTRY));
    let project = Project::new(&[
        ("guard/Chart.yaml", CHART),
        ("guard/values.yaml", "'on': true\n"),
        ("guard/ci/on-values.yaml", "'on': true\n"),
        ("guard/templates/policy.yaml", &template),
        ("web.yaml", WEB),
    ]);
    expect![[r#"
        web.yaml:11: error: Policy `registry` refuses this: Use our registry.
    "#]]
    .assert_eq(&findings(&project));
    project.write("guard/values.yaml", "'on': false\n");
    assert_eq!(findings(&project), "");
}

#[test]
fn a_chart_is_searched_whatever_its_name_and_wherever_the_text_of_its_policy_is() {
    let (text, prints_values) = (policy("registry", "Pod", REGISTRY), "{{ .Values.extra }}\n");
    let release = |values: &str| {
        format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: guard, namespace: ops}}\nspec:\n  \
             interval: 1m\n  chart: {{spec: {{chart: ./guard, sourceRef: {{kind: GitRepository, name: flux-system, namespace: flux-system}}}}}}\n  \
             values: {{{values}}}\n"
        )
    };
    let dependent = format!("{CHART}dependencies: [{{name: rules, version: 1.0.0, repository: 'file://../rules'}}]\n");
    let (rules, with_text) = (CHART.replace("guard", "rules"), release(&format!("extra: {text:?}")));
    let layouts: [&[(&str, &str)]; 4] = [
        &[
            ("guard/templates/all.yaml", "{{ include \"rules\" . }}\n"),
            ("guard/templates/_rules.tpl", &format!("{{{{ define \"rules\" }}}}\n{text}{{{{ end }}}}\n")),
        ],
        &[("guard/templates/all.yaml", "{{ .Files.Get \"files/rules.tpl\" }}\n"), ("guard/files/rules.tpl", &text)],
        &[("guard/templates/all.yaml", prints_values), ("ops/release.yaml", &with_text)],
        &[("guard/Chart.yaml", &dependent), ("rules/Chart.yaml", &rules), ("rules/templates/all.yaml", &text)],
    ];
    for files in layouts {
        let project = Project::new(&[
            ("clusters/prod/all.yaml", &["clusters/prod", "apps", "ops"].map(flux).concat()),
            ("apps/web.yaml", WEB),
            ("ops/release.yaml", &release("")),
            ("guard/Chart.yaml", CHART),
        ]);
        files.iter().for_each(|(name, text)| project.write(name, text));
        assert_eq!(
            findings(&project),
            "apps/web.yaml:11: error: Policy `registry` refuses this: Use our registry.\n",
            "{files:?}"
        );
    }
}

#[test]
fn a_chart_of_policies_that_is_not_pulled_is_named_wherever_they_would_hold() {
    let release = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: acme, namespace: ops}\n\
        spec: {interval: 1m, url: 'https://charts.example.com'}\n---\n\
        apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: policies, namespace: ops}\n\
        spec: {interval: 1m, chart: {spec: {chart: policies, version: 1.0.0, sourceRef: {kind: HelmRepository, name: acme}}}}\n";
    let project = Project::new(&[
        ("clusters/prod/all.yaml", &["clusters/prod", "apps", "ops"].map(flux).concat()),
        ("apps/web.yaml", WEB),
        ("ops/release.yaml", release),
    ]);
    project.git("init");
    project.run("check apps --fail-if not-checked").assert_output(expect![[r#"
        Not checked: ops/release.yaml:9: This is not available, so any policies that it deploys are skipped.
        Checked 1 file: no findings in what could be checked.
        1 advice note hidden; see all with --min-severity info.
        1 object checked against a schema, none skipped.
        [status 1]
    "#]]);
}

#[test]
fn the_rules_that_meet_at_a_field_are_told_apart_and_pod_security_hides_none() {
    let rule = |name: &str| {
        format!(
            "  - name: {name}\n    match: {{any: [{{resources: {{kinds: [Deployment]}}}}]}}\n    \
             validate: {{failureAction: Enforce, message: Set {name}, pattern: {{metadata: {{labels: {{{name}: '?*'}}}}}}}}\n"
        )
    };
    let host = policy("team", "Pod", "validate: {failureAction: Enforce, pattern: {spec: {=(hostPID): false}}}");
    let project = Project::new(&[
        ("podsight.toml", "pod-security = 'baseline'\n"),
        ("labels.yaml", &(policy("labels", "Service", "validate: {deny: {}}") + &rule("team") + &rule("tier"))),
        ("host.yaml", &host),
        ("web.yaml", &format!("{WEB}      hostPID: true\n")),
    ]);
    project.run("check").assert_output(expect![[r#"
        web.yaml:3:1: error[kyverno-policy]: Policy `labels` refuses this. Rule `team`: Set team. Rule `tier`: Set tier.
           3 | metadata: {name: web, namespace: shop}
             | ^^^^^^^^
             = see labels.yaml:11:11: the rule `team` of `labels`
             = see labels.yaml:14:11: the rule `tier` of `labels`

        web.yaml:12:16: error[pod-security]: No Pod is created: the `pod-security` setting is `baseline`, which forbids `hostPID: true`.
          12 |       hostPID: true
             |                ^^^^
             = fix: Make the pod meet baseline

        web.yaml:12:16: error[kyverno-policy]: Policy `team` refuses this: it requires `hostPID: false`.
          12 |       hostPID: true
             |                ^^^^
             = see host.yaml:8:11: the policy's rule

        67% of objects had no schema to check their fields against (2 of 3): 2 ClusterPolicy.
        Run `podsight pull` to get their schemas, or name their CRDs with --crds.
        Checked 3 files: 3 errors.
        1 advice note hidden; see all with --min-severity info.
        [status 1]
    "#]]);
}
