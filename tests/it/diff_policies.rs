//! What `diff` says of a change that a policy refuses.

use expect_test::expect;

use crate::kyverno::{REGISTRY, WEB, flux, policy};
use crate::project::Project;

const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, namespace: shop}\ndata: {a: old}\n";

/// Only `prod` has the policy. The image changes, and so does a ConfigMap beside it.
fn changed(policy: &str, [before, after]: [&str; 2]) -> Project {
    let project = Project::new(&[
        ("clusters/prod/all.yaml", &["clusters/prod", "apps", "policies"].map(flux).concat()),
        ("clusters/dev/all.yaml", &["clusters/dev", "apps"].map(flux).concat()),
        ("apps/web.yaml", &WEB.replace("web:1", before)),
        ("apps/settings.yaml", SETTINGS),
        ("policies/registry.yaml", policy),
    ]);
    project.commit();
    project.write("apps/web.yaml", WEB.replace("web:1", after));
    project.write("apps/settings.yaml", SETTINGS.replace("old", "new"));
    project
}

fn of_the_server(resource: &str, operations: &str, containers: &str) -> String {
    let head =
        "apiVersion: admissionregistration.k8s.io/v1\nmetadata: {name: registry}\nkind: ValidatingAdmissionPolicy";
    format!(
        "{head}\nspec:\n  matchConstraints:\n    \
         resourceRules: [{{apiGroups: ['*'], apiVersions: [v1], operations: [{operations}], resources: [{resource}]}}]\n  \
         validations: [{{expression: \"{containers}.all(c, c.image.startsWith('acme/'))\", message: Use our registry}}]\n\
         ---\n{head}Binding\nspec: {{policyName: registry, validationActions: [Deny]}}\n"
    )
}

#[test]
fn an_update_is_refused_in_the_environment_that_has_the_policy() {
    changed(&policy("registry", "Pod", REGISTRY), ["acme/web:1", "web:2"]).run("diff").assert_output(expect![[r#"
        == prod ==

        Refused
          Deployment/web in shop  apps/web.yaml:11
              Policy `registry` refuses this: Use our registry.
              `image`: `acme/web:1` → `web:2`

        New findings
          error[kyverno-policy]  apps/web.yaml:11
              Policy `registry` refuses this: Use our registry. (In Kustomization `prod/apps`.)

        Not applied
          ConfigMap/settings in shop  apps/settings.yaml:1
              The sync stops at a refused update before it gets to this.
              `data.a`: `old` → `new`

        == dev ==

        Restarts
          Deployment/web in shop  apps/web.yaml:1
              `image`: `acme/web:1` → `web:2`
              1 pod is replaced, with no downtime.

        Updated
          ConfigMap/settings in shop  apps/settings.yaml:1
              `data.a`: `old` → `new`

        prod: 1 refused, 1 new finding, 1 not applied. dev: 1 restart, 1 updated.
        [status 1]
    "#]]);
}

#[test]
fn only_what_the_cluster_would_stop_is_refused() {
    let (kyverno, in_template) = (policy("registry", "Pod", REGISTRY), "object.spec.template.spec.containers");
    let cases = [
        ("Enforce", kyverno.clone(), "acme/web:1"),
        ("Audit", kyverno.replace("Enforce", "Audit"), "acme/web:1"),
        ("Broken before", kyverno, "web:1"),
        ("The server's own", of_the_server("deployments", "CREATE, UPDATE", in_template), "acme/web:1"),
        ("Only for creation", of_the_server("deployments", "CREATE", in_template), "acme/web:1"),
        ("For Pods", of_the_server("pods", "CREATE", "object.spec.containers"), "acme/web:1"),
    ];
    let mut all = String::new();
    for (title, policy, before) in cases {
        let report = changed(&policy, [before, "web:2"]).run("diff --env prod --format json").json();
        let words = |list: &str, key: &str| {
            Vec::from_iter(report[list].as_array().unwrap().iter().map(|it| it[key].as_str().unwrap())).join(" ")
        };
        all += &format!(
            "{title}: {} are {} [{}]\n",
            words("changes", "name"),
            words("changes", "effect"),
            words("diagnostics", "rule")
        );
    }
    expect![[r#"
        Enforce: settings web are skipped refused [kyverno-policy]
        Audit: settings web are updated updated [kyverno-policy]
        Broken before: settings web are updated unknown []
        The server's own: settings web are skipped refused [admission-policy]
        Only for creation: settings web are updated updated [admission-policy]
        For Pods: settings web are updated refused [admission-policy]
    "#]]
    .assert_eq(&all);
}

#[test]
fn no_rollout_is_promised_to_a_workload_that_a_policy_refused_before() {
    changed(&policy("registry", "Pod", REGISTRY), ["web:1", "web:2"])
        .run("diff --env prod")
        .assert_output(expect![[r#"
            == prod ==

            Effect not known
              Deployment/web in shop  apps/web.yaml:1
                  Policy `registry` refuses its Pods, as it did before the change. What follows happens only if the cluster has an exception.
                  `image`: `web:1` → `web:2`
                  1 pod is replaced, with no downtime.

            Updated
              ConfigMap/settings in shop  apps/settings.yaml:1
                  `data.a`: `old` → `new`

            prod: 1 with unknown effect, 1 updated.
            [status 0]
        "#]]);
}
