//! Replays what the real Kyverno CLI made of generated policies. `tests/kyverno/record.py` makes the record.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};

use expect_test::expect;
use flate2::read::GzDecoder;
use serde_json::{Value, json};

use crate::project::Project;

/// `RECORD` names another record than the committed one.
fn cases() -> Vec<Value> {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kyverno/recorded.jsonl.gz");
    let file = std::fs::File::open(std::env::var("RECORD").unwrap_or(own.to_owned())).unwrap();
    BufReader::new(GzDecoder::new(file)).lines().map(|it| serde_json::from_str(&it.unwrap()).unwrap()).collect()
}

fn documents(list: &Value) -> String {
    list.as_array().into_iter().flatten().map(|it| format!("---\n{it:#}\n")).collect()
}

/// Writes a case as a test. Returns the result that Kyverno gave for each of the test's names.
fn write_test(project: &Project, folder: usize, case: &Value) -> BTreeMap<String, String> {
    let (mut results, mut recorded) = (Vec::new(), BTreeMap::new());
    for (name, by_resource) in case["results"].as_object().unwrap() {
        let (policy, rule) = name.split_once('/').unwrap();
        for (resource, result) in by_resource.as_object().unwrap() {
            // No rule gives `warn`, so the message tells what this one gives.
            let mut entry = json!({"policy": policy, "rule": rule, "resources": [resource], "result": "warn"});
            results.push(entry.clone());
            recorded.insert(format!("{name}: {resource}: warn"), result.as_str().unwrap().to_owned());
            if case["patched"].is_array() && result == "pass" {
                (entry["result"], entry["patchedResources"]) = ("pass".into(), "patched.yaml".into());
                results.push(entry);
                recorded.insert(format!("{name}: {resource}: pass"), "patched alike".to_owned());
            }
        }
    }
    let mut test =
        json!({"apiVersion": "cli.kyverno.io/v1alpha1", "kind": "Test", "values": case["values"], "results": results});
    project.write(&format!("{folder}/patched.yaml"), documents(&case["patched"]));
    for key in ["policies", "resources", "exceptions"] {
        project.write(&format!("{folder}/{key}.yaml"), documents(&case[key]));
        test[key] = json!([format!("{key}.yaml")]);
    }
    project.write(&format!("{folder}/kyverno-test.yaml"), format!("{test:#}"));
    recorded
}

#[test]
fn each_rule_gives_the_result_and_the_object_that_kyverno_gives() {
    let (project, cases) = (Project::new(&[]), cases());
    let judged = cases.iter().enumerate().filter(|(_, case)| case["results"].is_object());
    let mut recorded: BTreeMap<_, _> = judged.map(|(at, case)| (at, write_test(&project, at, case))).collect();
    let output: Value = serde_json::from_str(&project.run("test --format json").stdout).unwrap();
    let (mut counts, mut differences) = (BTreeMap::<String, usize>::new(), Vec::new());
    for test in output["tests"].as_array().unwrap() {
        let [file, name, message] = ["file", "name", "message"].map(|key| test[key].as_str().unwrap());
        let case: usize = file.split('/').next().unwrap().parse().unwrap();
        let expected = recorded.get_mut(&case).unwrap().remove(name).unwrap_or_default();
        let actual = match message.split_once("but the result is `") {
            Some((_, rest)) => rest.split('`').next().unwrap(),
            None if message.is_empty() => "patched alike",
            None if message.starts_with("The rule has no result") => "none",
            None if message.contains("Kyverno refuses this policy") => "Invalid Policy",
            None => message,
        };
        if actual != expected {
            differences.push(format!("case {case}, {name}: Kyverno gives {expected}, and podsight {actual}"));
        }
        *counts.entry(expected).or_default() += 1;
    }
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
    assert!(recorded.values().all(BTreeMap::is_empty), "not every recorded result was replayed");
    if std::env::var_os("RECORD").is_none() {
        expect![[r#"
            {
                "error": 362,
                "fail": 1727,
                "none": 3327,
                "pass": 2428,
                "patched alike": 358,
                "skip": 1182,
            }
        "#]]
        .assert_debug_eq(&counts);
    }
}

#[test]
fn an_edited_test_fails_if_it_does_in_kyverno_and_passes_otherwise() {
    let (project, mut cases) = (Project::new(&[]), cases());
    cases.retain(|case| case["fails"].is_boolean());
    for (at, case) in cases.iter().enumerate() {
        for (name, text) in case["files"].as_object().unwrap() {
            project.write(&format!("{at}/{name}"), text.as_str().unwrap());
        }
    }
    let (output, mut messages) = (project.run("test --format json").json(), String::new());
    for (at, case) in cases.iter().enumerate() {
        let is_own = |test: &&Value| test["file"] == format!("{at}/kyverno-test.yaml");
        let own: Vec<&Value> = output["tests"].as_array().unwrap().iter().filter(is_own).collect();
        let failure = own.iter().find(|test| test["result"] == "failed");
        assert_eq!(failure.is_some(), case["fails"] == true, "{}: {own:#?}", case["edit"]);
        match failure {
            Some(test) => messages += &format!("{}\n", test["message"].as_str().unwrap()),
            None => assert!(own.len() == 4 && own.iter().all(|test| test["result"] == "passed"), "{own:#?}"),
        }
    }
    expect![[r#"
        2/kyverno-test.yaml:3: Kyverno 1.17 refuses this file: `names` is not a field here. Did you mean `name`?
        3/kyverno-test.yaml:13: Kyverno 1.17 refuses this file: `isValidatingPolicy` takes `true` or `false`, not a string.
        5/kyverno-test.yaml:6: Kyverno 1.17 refuses this file: `resources` takes a list, not a string.
        6/kyverno-test.yaml:11: This entry needs a `result` of `pass`, `fail`, `skip`, `warn` or `error`.
        7/kyverno-test.yaml:11: This entry needs a `result` of `pass`, `fail`, `skip`, `warn` or `error`.
        8/kyverno-test.yaml:14: Expected `fail`, but the result is `pass`.
        9/rules.yaml:5: Kyverno 1.17 refuses this file: `validationFailureActions` is not a field here. Did you mean `validationFailureAction`?
        10/rules.yaml:6: Kyverno 1.17 refuses this file: `background` takes `true` or `false`, not a string.
        12/rules.yaml:6: Kyverno 1.17 refuses this file: `colour` is not a field here.
        13/rules.yaml:7: Kyverno 1.17 refuses this file: `background` is written twice.
        15/rules.yaml:10: Kyverno 1.17 refuses this file: `messages` is not a field here. Did you mean `message`?
        16/rules.yaml:10: Kyverno 1.17 refuses this file: `message` takes a string, not a number.
        17/rules.yaml:10: Kyverno refuses this policy: `enforce` is not a failure action. Did you mean `Enforce`?
        18/rules.yaml:10: Kyverno 1.17 refuses this file: `context` is not a field here. It belongs one level up.
        19/rules.yaml:9: Kyverno 1.17 refuses this file: `operations` takes a list, not a string.
        20/rules.yaml:9: Kyverno 1.17 refuses this file: An item of `names` takes a string, not nothing.
        21/rules.yaml:12: Kyverno 1.17 refuses this file: `match` takes a map, not a list.
        22/rules.yaml:3: Kyverno 1.17 refuses this file: `since` takes a string, not a number.
        23/rules.yaml:3: Kyverno 1.17 refuses this file: `annotation` is not a field here. Did you mean `annotations`?
        24/rules.yaml:15: Kyverno 1.17 refuses this file: An item of `variables` needs `name`.
        25/rules.yaml:15: Kyverno cannot run policy `rules`: This CEL expression ends too soon.
        26/rules.yaml:15: Kyverno cannot run policy `rules`: `objects` is not declared. This CEL expression is given `object`, `oldObject`, `request`, `namespaceObject` and `variables`, and text needs quotes. Did you mean `object`?
        27/rules.yaml:16: Kyverno cannot run policy `rules`: This CEL expression ends too soon.
        28/rules.yaml:16: Kyverno cannot run policy `rules`: This CEL expression cannot be read from `'w\.?eb')` on.
        29/validating.yaml:5: Kyverno 1.17 refuses this file: `validationAction` is not a field here. Did you mean `validationActions`?
        30/validating.yaml:6: Kyverno 1.17 refuses this file: `enabled` is not a field here. It belongs in `admission` or `background`.
        31/validating.yaml:8: Kyverno 1.17 refuses this file: `resourceRules` takes a list, not a map.
        32/validating.yaml:10: Kyverno 1.17 refuses this file: An item of `variables` needs `expression`.
        33/validating.yaml:11: Kyverno refuses this policy: This CEL expression ends too soon.
        34/validating.yaml:5: Kyverno 1.17 refuses this file: `failurePolicy` takes `Fail` or `Ignore`.
        35/validating.yaml:5: Kyverno refuses this policy: This CEL expression ends too soon.
        36/mutating.yaml:10: Kyverno 1.17 refuses this file: `applyConfigurations` is not a field here. Did you mean `applyConfiguration`?
        37/kyverno-test.yaml:14: Expected `pass`, but the result is `error`: a type such as `Object.spec` is not named after the field that it is in.
        38/mutating.yaml:10: Kyverno refuses this policy: This CEL expression cannot be read from `:` on.
        40/exceptions.yaml:5: Kyverno 1.17 refuses this file: `ruleName` is not a field here. Did you mean `ruleNames`?
        41/exceptions.yaml:6: Kyverno 1.17 refuses this file: `names` takes a list, not a string.
        42/exceptions.yaml:11: Kyverno 1.17 refuses this file: An item of `policyRefs` needs `kind`.
        43/web.yaml:6: Kyverno 1.17 refuses this file: each document needs `apiVersion` and `kind`.
        44/web.yaml:6: Kyverno 1.17 refuses this file: each document needs `apiVersion` and `kind`.
        45/web.yaml:6: Kyverno 1.17 refuses this file: each document needs `apiVersion` and `kind`.
        47/values.yaml:3: Kyverno 1.17 refuses this file: `value` is not a field here. Did you mean `values`?
        48/values.yaml:4: Kyverno 1.17 refuses this file: `tier` takes a string, not a number.
        49/values.yaml:4: Kyverno 1.17 refuses this file: `labels` takes a map, not a list.
        50/values.yaml:4: Kyverno 1.17 refuses this file: `name` is written twice.
        51/user.yaml:3: Kyverno 1.17 refuses this file: `user` is not a field here.
        52/context.yaml:3: Kyverno 1.17 refuses this file: `spec` takes a map, not a list.
    "#]].assert_eq(&messages);
}

#[test]
fn a_policy_gets_a_finding_if_kyverno_refuses_it_and_none_otherwise() {
    let (project, cases) = (Project::new(&[]), cases());
    let mut refused = BTreeSet::new();
    for (at, case) in cases.iter().enumerate().filter(|(_, case)| case["refused"].is_boolean()) {
        project.write(&format!("{at}/policy.yaml"), documents(&case["policies"]));
        if case["refused"] == true {
            refused.insert(format!("{at}/policy.yaml"));
        }
    }
    let run = project.run("check --format json");
    assert!(run.each("rule").iter().all(|it| it == "invalid-kyverno-policy"), "{}", run.stdout);
    let reported = BTreeSet::from_iter(run.each("file"));
    let differences: Vec<String> = refused.symmetric_difference(&reported).map(|it| project.read(it)).collect();
    assert!(differences.is_empty(), "{}", differences.concat());
    expect![[r#"
        A `default` needs a `jmesPath`.
        A `foreach` needs `list`.
        A `foreach` needs one of `patchStrategicMerge`, `patchesJson6902` or `foreach`.
        A `foreach` needs one of `pattern`, `anyPattern`, `deny` or `foreach`.
        A `path` can have variables only inside a `foreach`.
        A condition needs `value`.
        A filter can have only one of `name` and `names`.
        A policy that reads `request.userInfo` needs `background: false`.
        A role is written as `namespace:name`.
        A rule can have only one of `validate` and `mutate`.
        A rule for every kind can only be about `metadata`.
        A rule for every kind needs `background: false`.
        A rule in CEL cannot have a `context`. Use `cel.variables`.
        A rule needs one of `validate`, `mutate`, `generate` or `verifyImages`.
        A rule that depends on the user needs `background: false`.
        A rule with parameters needs `paramRef`.
        A rule's name can have at most 63 characters.
        A variable needs `value` or `jmesPath`.
        An entry of `context` needs one of `variable`, `configMap`, `apiCall`, `imageRegistry` or `globalReference`.
        An exclusion needs both `restrictedField` and `values`, or neither.
        Each filter of `match` needs `resources.kinds`.
        The `path` of each operation must start with `/`.
        The anchor `+()` is only for `mutate`.
        The anchor `^()` takes a list with at least one pattern.
        The operation `add` needs `value`.
        The timeout must be between 1 and 30 seconds.
        The value of a label or an annotation must be a string here. Put it in quotes.
        This excludes the very filter that the rule matches.
        This is not a list of JSON patch operations in YAML.
        This subject needs `namespace`.
        With both `admission` and `background` off, the policy never runs.
        `*` cannot stand beside other kinds.
        `Block` is not a failure action. Write `Audit` or `Enforce`.
        `Capabilities` is about containers, so its exclusion needs `images`.
        `Deny` is not a failure action. Write `Audit` or `Enforce`.
        `First` is not a value of `applyRules`. Write `All` or `One`.
        `Host Network` is not a control. Write `Host Namespaces`, `HostPath Volumes`, `Sysctls`, `Volume Types`, `Capabilities`, `Host Ports`, `Privilege Escalation`, `Privileged Containers`, `/proc Mount Type`, `AppArmor`, `HostProcess` or 4 more.
        `Is` is not an operator. Did you mean `In`?
        `PATCH` is not an operation. Write `CREATE`, `UPDATE`, `DELETE` or `CONNECT`.
        `Sysctls` is about the pod, so its exclusion cannot have `images`.
        `Team` is not a kind of subject. Write `User`, `Group` or `ServiceAccount`.
        `Volume Types` is not a control of `baseline`.
        `a.[` is not JMESPath.
        `anyPattern` takes a list of patterns.
        `celPreconditions` need `validate.cel`.
        `configMap` needs `namespace`.
        `create` is not an operation. Did you mean `CREATE`?
        `element.name` has a value only inside a `foreach`.
        `equals` is not an operator. Did you mean `Equals`?
        `limt` is not in the rule's `context`. Did you mean `limit`?
        `match` can have only one of `any` and `all`.
        `match` can have only one of `any` and `resources`.
        `match` cannot have variables. Use `preconditions`.
        `mutate` can have only one of `patchStrategicMerge` and `patchesJson6902`.
        `reqest` is not in the rule's `context`. Did you mean `request`?
        `request.object.metadata.labels.my-label` is not JMESPath. A key with `-` or `/` needs double quotes.
        `request.object.spec.replicas || 1` is not JMESPath. A number needs backticks.
        `request` is one of Kyverno's own variables.
        `set` is not an operation of a JSON patch.
        `strict` is not a Pod Security level. Write `privileged`, `baseline` or `restricted`.
        `validate` can have only one of `pattern` and `deny`.
        `validate` needs one of `pattern`, `anyPattern`, `deny`, `foreach`, `podSecurity`, `cel`, `manifests` or `assert`.
    "#]]
        .assert_eq(&BTreeSet::from_iter(run.each("message")).into_iter().map(|it| it + "\n").collect::<String>());
}
