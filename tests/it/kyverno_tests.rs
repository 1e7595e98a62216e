//! Kyverno's test files.

use expect_test::expect;

use crate::kyverno::{WEB, documented, findings};
use crate::project::Project;

#[test]
fn the_documented_test_runs_and_says_why_it_fails() {
    let project = Project::new(&[
        ("registries.yaml", documented()[0]),
        (".kyverno-test/kyverno-test.yaml", documented()[2]),
        (".kyverno-test/web.yaml", WEB),
    ]);
    project.run("test").assert_output(expect![[r#"
        1 test in 1 file: 1 passed.
        [status 0]
    "#]]);
    project.write(".kyverno-test/web.yaml", WEB.replace("web:1", "registry.example.com/web:1"));
    project.run("test .kyverno-test/kyverno-test.yaml").assert_output(expect![[r#"
        failed: registries/autogen-own-registry: web: fail
          .kyverno-test/kyverno-test.yaml:7: Expected `fail`, but the result is `pass`.

        1 test in 1 file: 1 failed.
        [status 1]
    "#]]);
    project.write(".kyverno-test/kyverno-test.yaml", documented()[2].replace("web.yaml", "gone.yaml"));
    project.run("test").assert_output(expect![[r#"
        failed: registries
          .kyverno-test/kyverno-test.yaml:5: `gone.yaml` cannot be read.

        1 test in 1 file: 1 failed.
        [status 1]
    "#]]);
}

#[test]
fn a_test_in_an_old_format_fails_and_its_resources_are_still_not_deployed() {
    let old = "name: old\npolicies: [registries.yaml]\nresources: [web.yaml]\n\
               results: [{policy: registries, rule: autogen-own-registry, kind: Deployment, resource: web, result: fail}]\n";
    let project = Project::new(&[("registries.yaml", documented()[0]), ("kyverno-test.yaml", old), ("web.yaml", WEB)]);
    assert_eq!(findings(&project), "");
    project.run("test").assert_output(expect![[r#"
        failed: old
          kyverno-test.yaml:1: Kyverno 1.17 refuses this file: it needs `apiVersion: cli.kyverno.io/v1alpha1` and `kind: Test`.
          kyverno-test.yaml:1: Kyverno 1.17 refuses this file: `name` belongs under `metadata`.
          kyverno-test.yaml:4: Kyverno 1.17 refuses this file: `resource` is not a field here. Write a list, as in `resources: [web]`.

        1 test in 1 file: 1 failed.
        [status 1]
    "#]]);
    project.write("kyverno-test.yaml", documented()[2].replace("../", "") + "variables: values.yaml\n");
    project.write("values.yaml", "globalValues: {request.operation: CREATE}\n");
    project.run("test").assert_output(expect![[r#"
        failed: registries
          values.yaml:1: Kyverno 1.17 refuses this file: it needs `apiVersion: cli.kyverno.io/v1alpha1` and `kind: Values`.

        1 test in 1 file: 1 failed.
        [status 1]
    "#]]);
}

#[test]
fn a_rule_that_the_policy_does_not_have_tests_nothing() {
    let test = documented()[2].replace("../", "").replace("own-registry", "own-registy").replace("fail", "pass");
    let project =
        Project::new(&[("registries.yaml", documented()[0]), ("kyverno-test.yaml", &test), ("web.yaml", WEB)]);
    project.run("test").assert_output(expect![[r#"
        skipped: registries/autogen-own-registy: web: pass
          kyverno-test.yaml:7: Policy `registries` has no rule `autogen-own-registy`, so nothing is tested. Did you mean `autogen-own-registry`?

        1 test in 1 file: 1 skipped.
        [status 0]
    "#]]);
}

#[test]
fn the_parameters_that_a_selector_finds_come_as_one_list() {
    let head = "apiVersion: admissionregistration.k8s.io/v1\nmetadata: {name: most}";
    let policy = format!(
        "{head}\nkind: ValidatingAdmissionPolicy\nspec:\n  paramKind: {{apiVersion: v1, kind: ConfigMap}}\n  \
         matchConstraints: {{resourceRules: [{{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}}]}}\n  \
         validations: [{{expression: \"params.items.map(it, it.metadata.name) == ['a', 'b']\"}}]\n---\n\
         {head}\nkind: ValidatingAdmissionPolicyBinding\n\
         spec: {{policyName: most, validationActions: [Deny], paramRef: {{namespace: default, selector: {{}}}}}}\n"
    );
    let maps = ["a", "b"].map(|name| format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n"));
    let test = "apiVersion: cli.kyverno.io/v1alpha1\nkind: Test\npolicies: [policy.yaml]\nresources: [web.yaml]\n\
                paramResources: [maps.yaml]\nresults: [{policy: most, kind: Deployment, resources: [web], result: pass}]\n";
    let project = Project::new(&[
        ("policy.yaml", &policy),
        ("maps.yaml", &maps.concat()),
        ("web.yaml", WEB),
        ("kyverno-test.yaml", test),
    ]);
    project.run("test").assert_output(expect![[r#"
        1 test in 1 file: 1 passed.
        [status 0]
    "#]]);
}

#[test]
fn a_result_for_a_resource_that_is_not_there_is_expected_of_all() {
    let test = documented()[2].replace("../", "").replace("[web]", "[wbe]").replace("fail", "pass");
    let project =
        Project::new(&[("registries.yaml", documented()[0]), ("kyverno-test.yaml", &test), ("web.yaml", WEB)]);
    project.run("test").assert_output(expect![[r#"
        failed: registries/autogen-own-registry: wbe: pass
          kyverno-test.yaml:7: The test's `resources` have none that is named `wbe`. Kyverno then expects this result of all, and one has another.

        1 test in 1 file: 1 failed.
        [status 1]
    "#]]);
    project.write("web.yaml", WEB.replace("web:1", "registry.example.com/web:1"));
    project.run("test").assert_output(expect![[r#"
        skipped: registries/autogen-own-registry: wbe: pass
          kyverno-test.yaml:7: The test's `resources` have none that is named `wbe`.

        1 test in 1 file: 1 skipped.
        [status 0]
    "#]]);
}

#[test]
fn a_file_that_is_not_yaml_fails_with_the_cause() {
    let test = documented()[2].replace("../", "");
    let web = WEB.replacen("\n  ", "\n\t", 1);
    let project =
        Project::new(&[("registries.yaml", documented()[0]), ("kyverno-test.yaml", &test), ("web.yaml", &web)]);
    project.run("test").assert_output(expect![[r#"
        failed: registries
          web.yaml:5: YAML cannot be indented with tabs. Use spaces.

        1 test in 1 file: 1 failed.
        [status 1]
    "#]]);
}
