//! Nothing that a policy works out from a secret is shown.

use expect_test::expect;

use crate::client::{Client, Editor, uri};
use crate::kyverno::{WEB, findings, policy};
use crate::project::Project;

const SECRET: &str = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: db, namespace: shop}\nstringData: {password: hunter2-hunter2}\n";
const COPY: &str = "request.object.spec.containers[0].env[0].value";

fn web(value: &str) -> String {
    format!("{WEB}        env: [{{name: DB, value: {value}}}]\n")
}

fn in_cel(kind: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: policies.kyverno.io/v1\nkind: {kind}\nmetadata: {{name: cel}}\nspec:\n  \
         matchConstraints: {{resourceRules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}}]}}\n  {spec}\n"
    )
}

#[test]
fn no_message_shows_a_secret() {
    let quoting = |path: &str| format!("validate: {{message: 'Not {{{{ request.object.{path} }}}}', deny: {{}}}}");
    let policies = [
        policy("plain", "Secret", &quoting("stringData.password")),
        policy("changed", "Secret", &quoting("stringData.password | to_upper(@)")),
        policy("variable", "Deployment", &quoting("spec.template.spec.containers[0].env[0].value")),
        policy(
            "context",
            "ServiceAccount",
            "context: [{name: db, apiCall: {urlPath: /api/v1/namespaces/shop/secrets/db}}]\n    validate: {message: '{{ db }}', deny: {}}",
        ),
    ];
    let others = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: db, namespace: shop}\nstringData: {password: hunter2-hunter2}\n\
                  ---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web, namespace: shop}\n";
    let web = format!("{WEB}        env: [{{name: DB, value: hunter2-hunter2}}]\n{others}");
    let found = findings(&Project::new(&[("policies.yaml", &policies.concat()), ("web.yaml", &web)]));
    assert!(!found.to_lowercase().contains("hunter"), "{found}");
    expect![[r#"
        web.yaml:3: warning: Policy `variable` reports this: Not ********.
        web.yaml:16: warning: Policy `changed` reports this: Not {{ request.object.stringData.password | to_upper(@) }}. Policy `plain` reports this: Not {{ request.object.stringData.password }}.
        web.yaml:21: warning: Policy `context` reports this: …
    "#]].assert_eq(&found);
}

#[test]
fn a_message_is_filled_in_unless_a_secret_goes_into_it() {
    let says = |context: &str, message: &str| {
        policy(
            "says",
            "Pod",
            &format!("context: [{context}]\n    validate: {{message: 'Not {{{{ {message} }}}}', deny: {{}}}}"),
        )
    };
    let cel = |message: &str| {
        let variables = "variables: [{name: early, expression: 'object.spec.containers[0].env[0].value.upperAscii()'}]";
        in_cel(
            "ValidatingPolicy",
            &format!(
                "{variables}\n  validations: [{{expression: \"variables.early == ''\", message: Not so, messageExpression: \"{message}\"}}]"
            ),
        )
    };
    let annotates = |name: &str, key: &str, value: &str| {
        policy(
            name,
            "Pod",
            &format!("mutate: {{patchStrategicMerge: {{metadata: {{annotations: {{{key}: '{{{{ {value} }}}}'}}}}}}}}"),
        )
    };
    let policies = [
        says("", &format!("to_upper({COPY})")),
        says("", &format!("truncate({COPY}, `3`)")),
        says("", "to_upper(to_string(request.object.spec.containers[0].env))"),
        says(&format!("{{name: early, variable: {{jmesPath: 'to_upper({COPY})'}}}}"), "early"),
        says("{name: map, configMap: {name: copy, namespace: shop}}", "to_upper(map.data.copy)"),
        annotates("a", "one", &format!("to_upper({COPY})"))
            + &annotates("b", "two", "truncate(request.object.metadata.annotations.one, `6`)")
            + &says("", "request.object.metadata.annotations.two"),
        cel("variables.early"),
        in_cel(
            "ValidatingPolicy",
            "validations: [{expression: \"{'a': true}[object.spec.containers[0].env[0].value.upperAscii()]\"}]",
        ),
    ];
    let mut all = String::new();
    for policy in policies {
        for value in ["nothing-to-hide", "hunter2-hunter2"] {
            let map = format!(
                "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: copy, namespace: shop}}\ndata: {{copy: {value}}}\n"
            );
            let files = [("policy.yaml", &*policy), ("web.yaml", &web(value)), ("map.yaml", &map), ("db.yaml", SECRET)];
            all += &findings(&Project::new(&files));
        }
    }
    assert!(!all.to_lowercase().contains("hun"), "{all}");
    expect![[r#"
        web.yaml:3: warning: Policy `says` reports this: Not NOTHING-TO-HIDE.
        web.yaml:3: warning: Policy `says` reports this: Not ********.
        web.yaml:3: warning: Policy `says` reports this: Not not.
        web.yaml:3: warning: Policy `says` reports this: Not ********.
        web.yaml:3: warning: Policy `says` reports this: Not [{"NAME":"DB","VALUE":"NOTHING-TO-HIDE"}].
        web.yaml:3: warning: Policy `says` reports this: Not ********.
        web.yaml:3: warning: Policy `says` reports this: Not NOTHING-TO-HIDE.
        web.yaml:3: warning: Policy `says` reports this: Not ********.
        web.yaml:3: warning: Policy `says` reports this: Not NOTHING-TO-HIDE.
        web.yaml:3: warning: Policy `says` reports this: Not ********.
        web.yaml:3: warning: Policy `says` reports this: Not NOTHIN.
        web.yaml:3: warning: Policy `says` reports this: Not ********.
        web.yaml:12: error: Policy `cel` refuses this: NOTHING-TO-HIDE.
        web.yaml:12: error: Policy `cel` refuses this: Not so.
        web.yaml:12: error: Policy `cel` refuses this: its rule reads `NOTHING-TO-HIDE`, which is not set.
        web.yaml:12: error: Policy `cel` refuses this: its rule ends in an error, since it reads a field that is not set.
    "#]].assert_eq(&all);
}

#[test]
fn what_a_policy_reads_from_a_secret_by_name_is_hidden() {
    let message = "resource.Get('v1', 'secrets', 'shop', 'db').data.password.substring(0, 9)";
    let policy = in_cel(
        "ValidatingPolicy",
        &format!("validations: [{{expression: 'false', message: Not so, messageExpression: \"{message}\"}}]"),
    );
    expect![[r#"
        web.yaml:3: error: Policy `cel` refuses this: Not so.
    "#]]
    .assert_eq(&findings(&Project::new(&[("policy.yaml", &policy), ("web.yaml", WEB), ("db.yaml", SECRET)])));
}

#[test]
fn hover_and_findings_hide_what_a_mutation_makes_of_a_secret() {
    let patch = format!("{{metadata: {{labels: {{fixed: plain, copy: '{{{{ to_upper({COPY}) }}}}!'}}}}}}");
    let policy = policy("copies", "Pod", &format!("mutate: {{patchStrategicMerge: {patch}}}"));
    let mut all = String::new();
    for value in ["nothing-to-hide", "hunter2-hunter2"] {
        let project = Project::new(&[("policy.yaml", &policy), ("web.yaml", &web(value)), ("db.yaml", SECRET)]);
        let (mut client, uri) = (Client::start(Editor::VsCode, &project), uri(&project, "web.yaml"));
        client.open_when_indexed(&uri, &web(value));
        let hover = client.hover(&uri, 6, 16);
        let lines = hover["contents"]["value"].as_str().unwrap().lines();
        all.extend(lines.filter(|it| it.contains("Policy")).map(|it| format!("{it}\n")));
        client.stop();
        all += &findings(&project);
    }
    assert!(!all.to_lowercase().contains("hun"), "{all}");
    expect![[r#"
        - Policy `copies` sets `copy` to `NOTHING-TO-HIDE!`.
        - Policy `copies` sets `fixed` to `plain`.
        web.yaml:7: error: `NOTHING-TO-HIDE!` has `!`. Use up to 63 letters, digits, `-`, `_` and `.`, starting and ending with a letter or digit. (Policy `copies` sets `copy`.)
        - Policy `copies` sets `copy` to `********`.
        - Policy `copies` sets `fixed` to `plain`.
        web.yaml:7: error: `********` has `!`. Use up to 63 letters, digits, `-`, `_` and `.`, starting and ending with a letter or digit. (Policy `copies` sets `copy`.)
    "#]].assert_eq(&all);
}

#[test]
fn a_secret_is_judged_as_it_is_mutated() {
    let needs = "validate: {failureAction: Enforce, message: Name a team, pattern: {metadata: {labels: {team: '?*'}}}}";
    let project = Project::new(&[("needs.yaml", &policy("needs", "Secret", needs)), ("db.yaml", SECRET)]);
    let mut all = findings(&project);
    for team in ["shop", "{{ base64_decode(request.object.data.password) | to_upper(@) }}!"] {
        let adds = format!(
            "mutate: {{patchStrategicMerge: {{metadata: {{labels: {{+(team): '{team}'}}}}, data: {{more: bW9yZQ==}}}}}}"
        );
        project.write("adds.yaml", policy("adds", "Secret", &adds));
        all += &format!("With {team}:\n{}", findings(&project));
    }
    assert!(!all.to_lowercase().contains("hun"), "{all}");
    expect![[r#"
        db.yaml:4: error: Policy `needs` refuses this: Name a team.
        With shop:
        With {{ base64_decode(request.object.data.password) | to_upper(@) }}!:
        db.yaml:4: error: `********` has `!`. Use up to 63 letters, digits, `-`, `_` and `.`, starting and ending with a letter or digit. (Policy `adds` sets `team`.)
    "#]].assert_eq(&all);
}

#[test]
fn a_failed_test_hides_what_is_made_of_a_secret() {
    let test = "apiVersion: cli.kyverno.io/v1alpha1\nkind: Test\npolicies: [policy.yaml]\nresources: [web.yaml]\nresults:\n\
                - {policy: says, rule: autogen-rule, resources: [web], result: pass}\n\
                - {policy: copies, rule: autogen-rule, resources: [web], result: pass, patchedResources: web.yaml}\n";
    let upper = format!("'{{{{ to_upper({COPY}) }}}}'");
    let policies = policy("says", "Pod", &format!("validate: {{message: {upper}, deny: {{}}}}"))
        + &policy("copies", "Pod", &format!("mutate: {{patchStrategicMerge: {{spec: {{hostname: {upper}}}}}}}"));
    let resources = web("hunter2-hunter2") + SECRET;
    let project = Project::new(&[("policy.yaml", &policies), ("web.yaml", &resources), ("kyverno-test.yaml", test)]);
    project.run("test").assert_output(expect![[r#"
        failed: says/autogen-rule: web: pass
          kyverno-test.yaml:6: Expected `pass`, but the result is `fail`.

        failed: copies/autogen-rule: web: pass
          kyverno-test.yaml:7: The mutated resource differs.
            see web.yaml:1: what is expected

        2 tests in 1 file: 2 failed.
        [status 1]
    "#]]);
}
