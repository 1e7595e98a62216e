//! `podsight test` on the suites of helm-unittest, and those tests in the editor.

use expect_test::expect;
use serde_json::{Value, json};

use crate::client::{Client, Editor, range, uri};
use crate::project::{Project, assert_text};

const VALUES: &str = "replicas: 2\ntag: v1\npassword: correct-horse\ningress: {enabled: false}\nlabels: {}\n";
const DEPLOYMENT: &str = r#"apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "name" . }}
  labels:
    example.com/version: {{ .Chart.AppVersion | quote }}
    {{- range $key, $value := .Values.labels }}
    {{ $key }}: {{ $value | quote }}
    {{- end }}
spec:
  replicas: {{ .Values.replicas }}
  paused: no
  template:
    spec:
      containers:
        - name: web
          image: web:{{ required "Give a tag." .Values.tag }}
          args: [a, b, a]
          env: []
        {{- if .Capabilities.APIVersions.Has "mesh.example.com/v1" }}
        - {name: proxy, image: "proxy:{{ .Capabilities.KubeVersion.Minor }}"}
        {{- end }}
"#;
const OTHERS: &str = r#"apiVersion: v1
kind: Secret
metadata: {name: login}
data:
  password: {{ dig "data" "password" (b64enc .Values.password) (lookup "v1" "Secret" .Release.Namespace "login") }}
{{- if .Values.ingress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: {{ .Values.ingress.tls.name }}}
{{- end }}
"#;

fn chart(suite: &str) -> Project {
    Project::new(&[
        ("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0, appVersion: '1'}\n"),
        ("values.yaml", VALUES),
        ("values.schema.json", r#"{"properties": {"replicas": {"type": "integer"}}}"#),
        (
            "templates/_helpers.tpl",
            "{{ define \"name\" }}{{ .Release.Name }}-web{{ end }}\n{{ define \"spare\" }}a{{ end }}\n",
        ),
        ("templates/deployment.yaml", DEPLOYMENT),
        ("templates/others.yaml", OTHERS),
        ("templates/NOTES.txt", "\nOpen {{ .Release.Namespace }}. \nUse {{ .Values.password }}.\n"),
        ("tests/large.yaml", "replicas: 9\n"),
        ("tests/web_test.yaml", suite),
    ])
}

/// Each holds for the Deployment, and so its opposite fails.
const TRUE_ASSERTIONS: &[&str] = &[
    "equal: {path: metadata.name, value: RELEASE-NAME-web}",
    "equal: {path: 'metadata.labels[\"example.com/version\"]', value: '1'}",
    "equal: {path: spec.paused, value: no}",
    "notEqual: {path: spec.replicas, value: '2'}",
    "greaterOrEqual: {path: spec.replicas, value: 2}",
    "notGreaterOrEqual: {path: spec.replicas, value: 3}",
    "lessOrEqual: {path: metadata.name, value: S}",
    "notLessOrEqual: {path: spec.replicas, value: 1}",
    "exists: {path: spec.template}",
    "notExists: {path: spec.strategy}",
    "isNull: {path: spec.strategy}",
    "isNotNull: {path: spec}",
    "isEmpty: {path: 'spec.template.spec.containers[0].env'}",
    "isNotNullOrEmpty: {path: spec.replicas}",
    "matchRegex: {path: 'spec.template.spec.containers[?(@.name == \"web\")].image', pattern: '^web:v\\d$'}",
    "notMatchRegex: {path: kind, pattern: Pod}",
    "contains: {path: 'spec.template.spec.containers[0].args', content: a, count: 2}",
    "contains: {path: spec.template.spec.containers, content: {name: web}, any: true}",
    "notContains: {path: spec.template.spec.containers, content: {name: web}}",
    "isSubset: {path: spec, content: {replicas: 2}}",
    "isNotSubset: {path: spec, content: {replicas: 3}}",
    "lengthEqual: {path: spec.template.spec.containers, count: 1}",
    "notLengthEqual: {path: spec.template.spec.containers, count: 2}",
    "lengthEqual: {paths: [spec.template.spec.containers, spec.template.spec.containers]}",
    "isType: {path: spec.replicas, type: int}",
    "isNotType: {path: spec.paused, type: bool}",
    "isKind: {of: Deployment}",
    "isAPIVersion: {of: apps/v1}",
    "hasDocuments: {count: 1}",
    "containsDocument: {kind: Deployment, apiVersion: apps/v1, name: RELEASE-NAME-web}",
    "{template: NOTES.txt, equalRaw: {value: \"Open NAMESPACE.\\nUse correct-horse.\\n\"}}",
    "{template: NOTES.txt, matchRegexRaw: {pattern: ^Open}}",
    "{template: NOTES.txt, matchRegex: {path: raw, pattern: Open}}",
    "{template: NOTES.txt, documentIndex: 0, exists: {path: raw}}",
    "{template: NOTES.txt, hasDocuments: {count: 1}}",
    "{template: others.yaml, equal: {path: data.password, value: correct-horse, decodeBase64: true}}",
];

#[test]
fn every_assertion_holds_and_its_opposite_fails() {
    for (is_negated, expected) in [(false, "passed"), (true, "failed")] {
        let mut suite = "tests:\n".to_owned();
        for assertion in TRUE_ASSERTIONS {
            let entries = assertion.strip_prefix('{').map_or(*assertion, |it| &it[..it.len() - 1]);
            suite +=
                &format!("- it: a\n  template: deployment.yaml\n  asserts:\n  - {{not: {is_negated}, {entries}}}\n");
        }
        let results = chart(&suite).run("test --format json").json()["tests"].take();
        assert_eq!(results.as_array().unwrap().len(), TRUE_ASSERTIONS.len());
        for (assertion, result) in TRUE_ASSERTIONS.iter().zip(results.as_array().unwrap()) {
            assert_eq!(result["result"], expected, "{assertion}: {result}");
        }
    }
}

const SETTINGS: &str = r#"suite: what a test is given
templates: [deployment.yaml]
values: [large.yaml]
release: {name: shop}
capabilities: {apiVersions: [mesh.example.com/v1]}
tests:
  - it: takes the suite's values and release
    asserts:
      - equal: {path: spec.replicas, value: 9}
      - equal: {path: metadata.name, value: shop-web}
      - equal: {path: "spec.template.spec.containers[1].image", value: "proxy:20"}
  - it: has its own win, read as YAML 1.2
    set: {replicas: 3, "labels.[a.b/c]": on}
    release: {name: own}
    chart: {appVersion: "7"}
    capabilities: {minorVersion: 33}
    asserts:
      - isSubset: {path: metadata, content: {name: own-web, labels: {example.com/version: "7", a.b/c: "on"}}}
      - equal: {path: spec.replicas, value: 3}
      - equal: {path: "spec.template.spec.containers[-1].image", value: "proxy:33"}
  - it: stops at required
    set: {tag: null}
    asserts:
      - failedTemplate: {errorMessage: Give a tag.}
  - it: stops at the schema
    set: {replicas: many}
    asserts:
      - failedTemplate: {errorPattern: "at '/replicas': got string, want integer"}
---
templates: ["*.yaml"]
excludeTemplates: [deployment.yaml]
tests:
  - it: finds an object in the cluster
    kubernetesProvider:
      scheme: {v1/Secret: {gvr: {version: v1, resource: secrets}, namespaced: true}}
      objects: [{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: NAMESPACE}, data: {password: b2xk}}]
    asserts:
      - equal: {path: data.password, value: b2xk}
  - it: selects documents
    set: {ingress: {enabled: true, tls: {name: front}}}
    asserts:
      - {documentIndex: 0, isKind: {of: Secret}}
      - {documentSelector: {path: metadata.name, value: front}, isKind: {of: Ingress}}
      - {documentSelector: {path: kind, matchMany: true}, hasDocuments: {count: 2, filterAware: true}}
  - it: stops at a nil pointer
    set: {ingress.enabled: true}
    asserts:
      - failedTemplate: {errorPattern: nil pointer evaluating}
"#;

#[test]
fn a_test_is_given_what_it_and_its_suite_say_however_the_file_is_saved() {
    for suite in
        [SETTINGS.to_owned(), format!("\u{feff}---\n# a comment\n---\n{}", SETTINGS.trim_end()).replace('\n', "\r\n")]
    {
        chart(&suite).run("test").assert_output(expect![[r#"
            7 tests in 1 file: 7 passed.
            [status 0]
        "#]]);
    }
}

const FAILING: &str = r#"tests:
  - it: differs <deep> inside
    template: deployment.yaml
    asserts:
      - equal: {path: spec.replicas, value: 3}
      - equal: {path: spec.template.spec, value: {containers: [{name: web, image: "web:v2", args: [a, b, a], env: []}]}}
      - exists: {path: spec.template.metadata.labels}
  - it: keeps secrets
    asserts:
      - {template: others.yaml, equal: {path: data.password, value: battery-staple, decodeBase64: true}}
      - {template: others.yaml, isEmpty: {path: data}}
      - {template: NOTES.txt, matchRegexRaw: {pattern: absent}}
      - {template: NOTES.txt, matchRegex: {path: raw, pattern: absent}}
      - {template: others.yaml, matchRegex: {path: data.password, pattern: '^\d+$'}}
      - {template: others.yaml, matchRegex: {path: data.password, pattern: ^battery-staple$}}
      - {template: others.yaml, notMatchRegex: {path: data.password, pattern: correct-hors.+, decodeBase64: true}}
  - it: does not render
    set: {tag: ""}
    asserts: [notFailedTemplate: {}]
  - it: expects another error
    set: {tag: ""}
    asserts: [failedTemplate: {errorMessage: Give an image.}]
  - it: expects an error
    asserts: [failedTemplate: {}]
  - it: is misspelt
    asserts: [equals: {path: kind, value: Pod}]
  - it: names no template
    asserts: [{template: service.yaml, isKind: {of: Service}}]
  - it: names no file
    values: [absent.yaml]
    asserts: [isKind: {of: Service}]
  - it: needs a program
    postRenderer: {cmd: ./patch.sh}
    asserts: [isKind: {of: Service}]
  - it: asks for words of Go's
    set: {labels: 1.5}
    asserts: [failedTemplate: {errorMessage: range can't iterate over 1.5}]
---
tests: [
"#;

#[test]
fn a_failure_points_at_the_assertion_and_at_the_template() {
    let run = chart(FAILING).run("test");
    assert!(
        !["correct-horse", "Y29ycmVjdC1ob3JzZQ", "battery-staple"].iter().any(|it| run.stdout.contains(it)),
        "{run:?}"
    );
    run.assert_output(expect![[r#"
        failed: differs <deep> inside
          tests/web_test.yaml:5: `spec.replicas` is `2`, but the test expects `3`.
            see templates/deployment.yaml:11: rendered here
            see values.yaml:1: the value comes from here
          tests/web_test.yaml:6: `spec.template.spec.containers[0].image` is `"web:v1"`, but the test expects `"web:v2"`.
            see templates/deployment.yaml:17: rendered here
            see values.yaml:2: the value comes from here
          tests/web_test.yaml:7: `Deployment/RELEASE-NAME-web` has nothing at `spec.template.metadata.labels`.
            see templates/deployment.yaml:13: rendered here

        failed: keeps secrets
          tests/web_test.yaml:10: `data.password` is `"********"`, but the test expects `********`.
            see templates/others.yaml:5: rendered here
            see values.yaml:3: the value comes from here
          tests/web_test.yaml:11: `data` is `{"password":"********"}`, but the test expects it to be empty.
            see templates/others.yaml:4: rendered here
          tests/web_test.yaml:12: Nothing in `templates/NOTES.txt` matches the pattern. It is `"Open NAMESPACE.\nUse ********.\n"`.
            see templates/NOTES.txt:1: the template
          tests/web_test.yaml:13: `raw` is `"\nOpen NAMESPACE. \nUse ********.\n"`, but the test expects it to match `"absent"`.
            see templates/NOTES.txt:1: the template
          tests/web_test.yaml:14: `data.password` is `"********"`, but the test expects it to match `"^\\d+$"`.
            see templates/others.yaml:5: rendered here
            see values.yaml:3: the value comes from here
          tests/web_test.yaml:15: `data.password` is `"********"`, but the test expects it to match its `pattern`.
            see templates/others.yaml:5: rendered here
            see values.yaml:3: the value comes from here
          tests/web_test.yaml:16: `data.password` is `"********"`, but the test expects it not to match its `pattern`.
            see templates/others.yaml:5: rendered here
            see values.yaml:3: the value comes from here

        failed: does not render
          tests/web_test.yaml:17: Rendering fails. The chart stops the render here: Give a tag.
            see tests/web_test.yaml:18: the cause
            see templates/deployment.yaml:17: the template stops here

        failed: expects another error
          tests/web_test.yaml:22: The chart fails with `"Give a tag."`, which the test does not expect.
            see tests/web_test.yaml:21: the cause
            see templates/deployment.yaml:17: the template stops here

        failed: expects an error
          tests/web_test.yaml:24: The chart renders, but the test expects it to fail.

        failed: is misspelt
          tests/web_test.yaml:26: There is no assertion `equals`. Did you mean `equal`?

        failed: names no template
          tests/web_test.yaml:28: The chart renders no template `templates/service.yaml`.

        failed: names no file
          tests/web_test.yaml:30: There is no file `absent.yaml`.

        skipped: needs a program
          tests/web_test.yaml:32: It needs the post-renderer `./patch.sh`, and podsight runs no programs.

        skipped: asks for words of Go's
          tests/web_test.yaml:35: The chart fails, but with an error of Helm's own, whose exact words podsight does not know.

        failed: the suite
          tests/web_test.yaml:39: A `[` on this line is never closed. Add `]`.

        11 tests in 1 file: 9 failed, 2 skipped.
        [status 1]
    "#]]);
}

#[test]
fn programs_get_json_and_junit() {
    let project = chart(
        &(FAILING.lines().take(5).collect::<Vec<_>>().join("\n")
            + "\n  - {it: waits, skip: {reason: Later}, asserts: []}"),
    );
    project.run("test --format json").assert_output(expect![[r#"
        {
          "tests": [
            {
              "file": "tests/web_test.yaml",
              "line": 5,
              "name": "differs <deep> inside",
              "result": "failed",
              "message": "tests/web_test.yaml:5: `spec.replicas` is `2`, but the test expects `3`.\n  see templates/deployment.yaml:11: rendered here\n  see values.yaml:1: the value comes from here"
            },
            {
              "file": "tests/web_test.yaml",
              "line": 6,
              "name": "waits",
              "result": "skipped",
              "message": "Later"
            }
          ]
        }
        [status 1]
    "#]]);
    project.run("test --format junit").assert_output(expect![[r#"
        <?xml version="1.0" encoding="UTF-8"?>
        <testsuites name="podsight" tests="2" failures="1" errors="0" skipped="1">
          <testsuite name="tests/web_test.yaml" tests="2" failures="1" errors="0" skipped="1">
            <testcase name="differs &lt;deep&gt; inside" classname="tests/web_test.yaml"><failure message="tests/web_test.yaml:5: `spec.replicas` is `2`, but the test expects `3`.">tests/web_test.yaml:5: `spec.replicas` is `2`, but the test expects `3`.
          see templates/deployment.yaml:11: rendered here
          see values.yaml:1: the value comes from here</failure></testcase>
            <testcase name="waits" classname="tests/web_test.yaml"><skipped message="Later"/></testcase>
          </testsuite>
        </testsuites>
        [status 1]
    "#]]);
}

#[test]
fn a_snapshot_is_taken_once_and_changed_only_when_asked() {
    const FILE: &str = "tests/__snapshot__/web_test.yaml.snap";
    let test = |name: &str| format!("  - it: {name}\n    asserts:\n      - matchSnapshot: {{path: spec}}\n");
    let project = chart(&format!("templates: [deployment.yaml]\ntests:\n{}{}", test("first"), test("second")));
    project.run("test").assert_output(expect![[r#"
        Wrote 2 new snapshots to tests/__snapshot__/web_test.yaml.snap. Read and commit it.
        2 tests in 1 file: 2 passed.
        [status 0]
    "#]]);
    let taken = project.read(FILE);

    project.write("values.yaml", VALUES.replace("v1", "v2"));
    project.write("tests/web_test.yaml", format!("templates: [deployment.yaml]\ntests:\n{}", test("first")));
    project.run("test ./ --file tests/w*.yaml").assert_output(expect![[r#"
        failed: first
          tests/web_test.yaml:5: `spec.template.spec.containers[0].image` is `"web:v2"`, but the snapshot expects `"web:v1"`. If that is meant, run `podsight test --update-snapshot ./ --file 'tests/w*.yaml'`.
            see templates/deployment.yaml:17: rendered here
            see values.yaml:2: the value comes from here

        1 test in 1 file: 1 failed.
        [status 1]
    "#]]);
    assert_eq!(project.read(FILE), taken);

    project.run("test --update-snapshot").assert_output(expect![[r#"
        Updated 2 snapshots in tests/__snapshot__/web_test.yaml.snap.
        1 test in 1 file: 1 passed.
        [status 0]
    "#]]);
    assert_text(
        &project.read(FILE),
        expect![[r#"
        first:
          1: |
            paused: "no"
            replicas: 2
            template:
              spec:
                containers:
                  - args:
                      - a
                      - b
                      - a
                    env: []
                    image: web:v2
                    name: web
    "#]],
    );

    project.write(FILE, "<<<<<<< ours\nfirst: [\n");
    assert_eq!(project.run("test").status, 1);
    assert_eq!(project.read(FILE), "<<<<<<< ours\nfirst: [\n");
}

const ONE_TEST: &str = "tests:\n  - it: has replicas\n    template: deployment.yaml\n    set: {labels.a: b}\n    asserts:\n      - equal: {path: spec.replicas, value: 2}\n";

#[test]
fn coverage_names_the_branches_that_no_test_runs() {
    let project = chart(ONE_TEST);
    project.run("test --coverage").assert_output(expect![[r#"
        templates/deployment.yaml:20: no test runs {{- if .Capabilities.APIVersions.Has "mesh.example.com/v1" }}
        templates/others.yaml:6: no test runs {{- if .Values.ingress.enabled }}
        The tests run 1 of 3 branches (33%).
        1 test in 1 file: 1 passed.
        [status 0]
    "#]]);
    assert_text(
        &project.run("test --format lcov").stdout.replace('\n', " "),
        expect![
            "SF:templates/NOTES.txt FNF:0 FNH:0 BRF:0 BRH:0 DA:2,1 DA:3,1 LF:2 LH:2 end_of_record SF:templates/_helpers.tpl FN:1,name FNDA:1,name FN:2,spare FNDA:0,spare FNF:2 FNH:1 BRF:0 BRH:0 DA:1,1 DA:2,0 LF:2 LH:1 end_of_record SF:templates/deployment.yaml FNF:0 FNH:0 BRDA:7,0,0,1 BRDA:20,0,1,0 BRF:2 BRH:1 DA:1,1 DA:2,1 DA:3,1 DA:4,1 DA:5,1 DA:6,1 DA:7,1 DA:8,1 DA:10,1 DA:11,1 DA:12,1 DA:13,1 DA:14,1 DA:15,1 DA:16,1 DA:17,1 DA:18,1 DA:19,1 DA:20,1 DA:21,0 LF:20 LH:19 end_of_record SF:templates/others.yaml FNF:0 FNH:0 BRDA:6,0,0,0 BRF:1 BRH:0 DA:1,1 DA:2,1 DA:3,1 DA:4,1 DA:5,1 DA:6,1 DA:7,0 DA:8,0 DA:9,0 DA:10,0 LF:10 LH:6 end_of_record "
        ],
    );
}

#[test]
fn suites_are_found_by_pattern_by_name_and_in_subcharts() {
    let project = chart(ONE_TEST);
    project.write("unit/deep/a.yaml", ONE_TEST);
    project.write("charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}\n");
    project.write("charts/db/templates/a.yaml", "kind: {{ .Values.kind }}\nmetadata: {name: {{ .Chart.IsRoot }}}\n");
    let suite = "tests: [{it: is a subchart, set: {kind: A}, asserts: [isKind: {of: A}, equal: {path: metadata.name, value: false}]}]";
    project.write("charts/db/tests/db_test.yaml", suite);
    let runs = [
        "test",
        "test --file unit/**/*.yaml",
        "test unit/deep/a.yaml",
        "test charts/db",
        "test templates",
        "test nope",
    ];
    assert_text(
        &runs.map(|it| format!("$ {it}\n{}", project.run(it).transcript())).concat(),
        expect![[r#"
            $ test
            Not run: 1 suite outside of a chart's tests/*_test.yaml, such as unit/deep/a.yaml. Name them with --file.
            2 tests in 2 files: 2 passed.
            [status 0]
            $ test --file unit/**/*.yaml
            1 test in 1 file: 1 passed.
            [status 0]
            $ test unit/deep/a.yaml
            1 test in 1 file: 1 passed.
            [status 0]
            $ test charts/db
            failed: is a subchart
              charts/db/tests/db_test.yaml:1: `metadata.name` is `true`, but the test expects `false`.
                see charts/db/templates/a.yaml:2: rendered here

            1 test in 1 file: 1 failed.
            [status 1]
            $ test templates
            [stderr]
            error: no tests were found
            [status 2]
            $ test nope
            [stderr]
            error: nope: No such file or directory (os error 2)
            [status 2]
        "#]],
    );
}

/// A suite with a test for each of `tests`, which is also its name.
fn suite_of(head: &str, tests: &[&str]) -> String {
    let test = |(number, test): (usize, &&str)| format!("- {{it: '{number}', {test}}}\n");
    format!("{head}\ntests:\n{}", tests.iter().enumerate().map(test).collect::<String>())
}

/// The result of each test beside its text.
fn results(project: &Project, tests: &[&str]) -> String {
    let all = project.run("test --format json").json()["tests"].take();
    let line = |(it, test): (&Value, &&str)| format!("{}: {test}\n", it["result"].as_str().unwrap());
    all.as_array().unwrap().iter().zip(tests).map(line).collect()
}

const CHANCE: &str = r#"kind: ConfigMap
data:
  id: web-{{ randAlphaNum 4 }}
  year: {{ now | date "2006" | quote }}
  time: {{ now | quote }}
  {{- $cert := genSelfSignedCert "admission.NAMESPACE.svc" nil (list "admission.NAMESPACE.svc") 365 }}
  cert: {{ b64enc $cert.Cert }}
  sizes: {{ len $cert.Cert }} {{ len (genCA "web-ca" 365).Cert }}
"#;

#[test]
fn a_stand_in_decides_no_test() {
    let tests = [
        "asserts: [matchRegex: {path: data.id, pattern: '^web-\\w{4}$'}]",
        "asserts: [matchRegex: {path: data.id, pattern: '^web-.*[A-Z]'}]",
        "asserts: [notMatchRegex: {path: data.id, pattern: xx}]",
        "asserts: [matchRegex: {path: data.id, pattern: '^web-\\w{5}$'}]",
        "asserts: [matchRegex: {path: data.id, pattern: '^db-'}]",
        "asserts: [notMatchRegex: {path: data.id, pattern: '^web-'}]",
        "asserts: [equal: {path: data.id, value: web-mine}]",
        "asserts: [equal: {path: data.year, value: '2031'}]",
        "asserts: [equal: {path: data.year, value: '2031'}, isKind: {of: Pod}]",
        "asserts: [isSubset: {path: data, content: {year: '2031'}}]",
        "asserts: [matchRegex: {path: data.cert, pattern: '==$'}]",
        "asserts: [matchRegex: {path: data.cert, pattern: MII, decodeBase64: true}]",
        // These are the sizes that Helm 3.19 gives.
        "asserts: [matchRegex: {path: data.sizes, pattern: ^1168 1119$}]",
        "asserts: [matchSnapshot: {path: data.id}]",
        "asserts: [matchSnapshot: {path: data.time}]",
        "asserts: [matchSnapshot: {path: data.year}, matchSnapshot: {path: kind}]",
        "asserts: [matchSnapshot: {}]",
    ];
    let project = chart(&suite_of("templates: [chance.yaml]", &tests));
    project.write("templates/chance.yaml", CHANCE);
    assert_text(
        &results(&project, &tests),
        expect![[r#"
            passed: asserts: [matchRegex: {path: data.id, pattern: '^web-\w{4}$'}]
            skipped: asserts: [matchRegex: {path: data.id, pattern: '^web-.*[A-Z]'}]
            skipped: asserts: [notMatchRegex: {path: data.id, pattern: xx}]
            failed: asserts: [matchRegex: {path: data.id, pattern: '^web-\w{5}$'}]
            failed: asserts: [matchRegex: {path: data.id, pattern: '^db-'}]
            failed: asserts: [notMatchRegex: {path: data.id, pattern: '^web-'}]
            failed: asserts: [equal: {path: data.id, value: web-mine}]
            skipped: asserts: [equal: {path: data.year, value: '2031'}]
            failed: asserts: [equal: {path: data.year, value: '2031'}, isKind: {of: Pod}]
            skipped: asserts: [isSubset: {path: data, content: {year: '2031'}}]
            passed: asserts: [matchRegex: {path: data.cert, pattern: '==$'}]
            skipped: asserts: [matchRegex: {path: data.cert, pattern: MII, decodeBase64: true}]
            passed: asserts: [matchRegex: {path: data.sizes, pattern: ^1168 1119$}]
            failed: asserts: [matchSnapshot: {path: data.id}]
            failed: asserts: [matchSnapshot: {path: data.time}]
            skipped: asserts: [matchSnapshot: {path: data.year}, matchSnapshot: {path: kind}]
            failed: asserts: [matchSnapshot: {}]
        "#]],
    );
    assert_eq!(project.read("tests/__snapshot__/web_test.yaml.snap"), "\"15\":\n  2: |\n    ConfigMap\n");
}

/// Helm 3.19 names the helper for `template`, and the outermost `include` if there is one.
#[test]
fn an_error_goes_to_the_templates_that_helm_unittest_gives_it_to() {
    let tests = [
        "set: {by: template}, asserts: [failedTemplate: {errorMessage: boom}]",
        "set: {by: include}, asserts: [failedTemplate: {errorMessage: boom}]",
        "set: {by: include}, template: stop.yaml, asserts: [failedTemplate: {errorMessage: boom}]",
        "set: {by: template}, template: others.yaml, asserts: [failedTemplate: {errorMessage: boom}]",
        "release: {name: Bad_Name}, asserts: [notFailedTemplate: {}]",
        "release: {name: Bad_Name}, asserts: [failedTemplate: {errorPattern: invalid release name}]",
        "release: {name: good.name-1}, asserts: [notFailedTemplate: {}]",
    ];
    let project = chart(&suite_of("templates: [deployment.yaml, stop.yaml]", &tests));
    project.write(
        "templates/_stop.tpl",
        r#"{{ define "a" }}{{ template "b" }}{{ end }}{{ define "b" }}{{ fail "boom" }}{{ end }}"#,
    );
    let text =
        r#"{{ if eq .Values.by "template" }}{{ template "a" }}{{ else if .Values.by }}{{ include "a" . }}{{ end }}"#;
    project.write("templates/stop.yaml", text);
    assert_text(
        &results(&project, &tests),
        expect![[r#"
        passed: set: {by: template}, asserts: [failedTemplate: {errorMessage: boom}]
        failed: set: {by: include}, asserts: [failedTemplate: {errorMessage: boom}]
        passed: set: {by: include}, template: stop.yaml, asserts: [failedTemplate: {errorMessage: boom}]
        failed: set: {by: template}, template: others.yaml, asserts: [failedTemplate: {errorMessage: boom}]
        failed: release: {name: Bad_Name}, asserts: [notFailedTemplate: {}]
        passed: release: {name: Bad_Name}, asserts: [failedTemplate: {errorPattern: invalid release name}]
        passed: release: {name: good.name-1}, asserts: [notFailedTemplate: {}]
    "#]],
    );
}

const MISSPELT: &str = "release: {nmae: a}\ntests:\n  - it: a\n    sets: {replicas: 3}\n    set: {any: {key: 1}}\n    template: deployment.yaml\n    asserts:\n      - notEqual: {Path: kind, vaule: Deployment}\n";

#[test]
fn an_unknown_key_fails_a_strict_run_and_is_a_warning_in_the_editor() {
    let project = chart(MISSPELT);
    assert_eq!(project.run("test").status, 0);
    project.run("test --strict").assert_output(expect![[r#"
        failed: the suite
          tests/web_test.yaml:1: helm-unittest reads no key `nmae` here. Did you mean `name`?
          tests/web_test.yaml:4: helm-unittest reads no key `sets` here. Did you mean `set`?
          tests/web_test.yaml:8: helm-unittest reads no key `vaule` here. Did you mean `value`?

        1 test in 1 file: 1 failed.
        [status 1]
    "#]]);
    assert_eq!(chart(SETTINGS).run("test --strict").status, 0);
    let stray = "tests: [{it: a, template: deployment.yaml, asserts: [isKind: {of: Deployment, count: 1}]}]\n";
    assert_eq!(chart(stray).run("test --strict").status, 0);

    let mut client = Client::start(Editor::VsCode, &project);
    let text = format!("shared: &shared {{a: 1}}\nset: *shared\n{MISSPELT}");
    client.open(&uri(&project, "tests/web_test.yaml"), &text);
    let published = client.wait(|it| it["params"]["diagnostics"][0].is_object())["params"].take();
    let line = |it: &Value| format!("{} {} {}\n", it["range"]["start"]["line"], it["severity"], it["message"]);
    assert_text(
        &published["diagnostics"].as_array().unwrap().iter().map(line).collect::<String>(),
        expect![[r#"
        2 2 "helm-unittest reads no key 'nmae' here. Did you mean 'name'?"
        5 2 "helm-unittest reads no key 'sets' here. Did you mean 'set'?"
        9 2 "helm-unittest reads no key 'vaule' here. Did you mean 'value'?"
    "#]],
    );
    client.stop();
}

const THREE_TESTS: [&str; 3] = [
    "asserts: [notFailedTemplate: {}]",
    "set: {replicas: 3}, asserts: [notFailedTemplate: {}]",
    "set: {tag: null}, asserts: [{template: deployment.yaml, failedTemplate: {errorMessage: Give a tag.}}]",
];

#[test]
fn a_broken_chart_is_said_once_and_fails_each_test() {
    let project = chart(&suite_of("", &THREE_TESTS));
    project.write("tests/more_test.yaml", ONE_TEST);
    project.write("templates/others.yaml", "{{ if .Values. }}{{ end }}");
    project.run("test --coverage").assert_output(expect![[r#"
        failed: has replicas, and 3 other tests
          templates/others.yaml:1: The chart does not render. A name must follow this dot.

        No coverage for Chart.yaml, since the chart does not render.
        4 tests in 2 files: 4 failed.
        [status 1]
    "#]]);

    project.write("templates/others.yaml", "a: {{ include \"lib.name\" . }}");
    let dependency = "{name: lib, version: 1.0.0, repository: 'https://charts.example.com'}";
    project.write("Chart.yaml", format!("{{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{dependency}]}}"));
    project.run("test").assert_output(expect![[r#"
        failed: has replicas, and 2 other tests
          Chart.yaml:1: The chart does not render. `charts/` lacks `lib`. Run `podsight pull` or `helm dependency build`.

        4 tests in 2 files: 3 failed, 1 passed.
        [status 1]
    "#]]);
}

/// Asks again each time that the server says to, until the answer starts with `start`.
fn once_run(client: &mut Client, start: &str, ask: impl Fn(&mut Client) -> String) -> String {
    loop {
        let answer = ask(client);
        if answer.starts_with(start) {
            return answer;
        }
        client.expect("workspace/codeLens/refresh");
    }
}

fn titles(client: &mut Client, uri: &str) -> String {
    let line = |it: &Value| format!("{} {}\n", it["range"]["start"]["line"], it["command"]["title"].as_str().unwrap());
    client.lenses(uri).as_array().unwrap().iter().map(line).collect()
}

#[test]
fn the_editor_reruns_a_test_in_a_pause_and_shows_the_last_result_meanwhile() {
    let project = chart(ONE_TEST);
    let mut client = Client::start(Editor::VsCode, &project);
    let suite = uri(&project, "tests/web_test.yaml");
    client.open_when_indexed(&suite, ONE_TEST);
    once_run(&mut client, "1 ✓ Passes", |it| titles(it, &suite));

    client.change(&suite, 2, range((0, 0), (0, 0)), "# a comment\n");
    assert_eq!(titles(&mut client, &suite), "2 ✓ Passes\n");

    client.change(&suite, 3, range((6, 44), (6, 45)), "'2'");
    let published = client.wait(|it| it["params"]["uri"] == suite && it["params"]["diagnostics"][0].is_object());
    let failure = &published["params"]["diagnostics"][0];
    assert_eq!(failure["range"], range((6, 8), (6, 13)));
    assert_eq!(failure["relatedInformation"][0]["location"]["uri"], uri(&project, "templates/deployment.yaml"));
    assert_eq!(titles(&mut client, &suite), "2 ✗ Fails: 'spec.replicas' is 2, but the test expects \"2\".\n");
    client.stop();
}

#[test]
fn a_half_typed_action_costs_a_suite_at_most_one_error_and_keeps_the_coverage() {
    let text = suite_of("", &THREE_TESTS[..2]);
    let project = chart(&text);
    let mut client = Client::start(Editor::VsCode, &project);
    let (suite, template) = (uri(&project, "tests/web_test.yaml"), uri(&project, "templates/others.yaml"));
    client.open_when_indexed(&suite, &text);
    client.open(&template, OTHERS);
    assert_eq!(titles(&mut client, &template), "0 Show test coverage\n");
    client.request("workspace/executeCommand", json!({"command": "podsight.toggleCoverage"}));
    let mut seen = once_run(&mut client, "tests run", |it| it.hint_labels(&template));

    let edits = [
        ("{{ .Values. }}", "2 ✗ The chart does not render"),
        ("{{ .Values.a.b }}", "2 ✗ Rendering fails. '.Values.a'"),
        // With the chart's own values this renders, so only the suite can show it.
        (
            "{{ if eq .Release.Name \"RELEASE-NAME\" }}{{ fail \"No.\" }}{{ end }}",
            "2 ✗ Rendering fails. The chart stops",
        ),
    ];
    for (version, (action, title)) in (2..).zip(edits) {
        client.change(&template, version, Value::Null, &format!("{OTHERS}{action}\n"));
        seen += &format!("\n\n{action}\n{}", once_run(&mut client, title, |it| titles(it, &suite)));
        seen += &once_run(&mut client, "tests run 0 of 1 branch, but", |it| it.hint_labels(&template));
        client.change(&suite, version, Value::Null, &format!("{text}# {version}\n"));
        let published = client.wait(|it| it["params"]["uri"] == suite && it["params"]["version"] == version);
        seen += &format!("\nerrors in the suite: {}", published["params"]["diagnostics"].as_array().unwrap().len());
    }
    assert_text(
        &seen,
        expect![[r#"
        tests run 0 of 1 branch
        no test runs this

        {{ .Values. }}
        2 ✗ The chart does not render. A name must follow this dot.
        3 ✗ The chart does not render. A name must follow this dot.
        tests run 0 of 1 branch, but now the chart does not render
        no test runs this
        errors in the suite: 0

        {{ .Values.a.b }}
        2 ✗ Rendering fails. '.Values.a' is not in the values, so reading '.b' from it stops the render. Give it a defa…
        3 ✗ Rendering fails. '.Values.a' is not in the values, so reading '.b' from it stops the render. Give it a defa…
        tests run 0 of 1 branch, but now the chart does not render
        no test runs this
        errors in the suite: 0

        {{ if eq .Release.Name "RELEASE-NAME" }}{{ fail "No." }}{{ end }}
        2 ✗ Rendering fails. The chart stops the render here: No.
        3 ✗ Rendering fails. The chart stops the render here: No.
        tests run 0 of 1 branch, but now the chart does not render
        no test runs this
        errors in the suite: 1"#]],
    );
    client.stop();
}

#[test]
fn a_suite_has_completion_for_its_keys_and_for_the_values_that_it_sets() {
    let project = chart(ONE_TEST);
    let mut client = Client::start(Editor::VsCode, &project);
    let suite = uri(&project, "tests/web_test.yaml");
    client.open_when_indexed(&suite, ONE_TEST);
    let endings = [
        "    release:\n      na",
        "    asserts:\n      - equal:\n          path: a\n          va",
        "    asserts:\n      - isK",
        "    set:\n      re",
        "    set:\n      ingress.",
        "    set:\n      ingress:\n        en",
        "    set:\n      ingress.enabled: ",
    ];
    let mut seen = String::new();
    for (version, ending) in (2..).zip(endings) {
        let text = format!("tests:\n  - it: a\n{ending}");
        client.change(&suite, version, Value::Null, &text);
        let position = json!({"line": text.lines().count() - 1, "character": text.lines().last().unwrap().len()});
        let context = json!({"triggerKind": if text.ends_with(['.', ' ']) { 2 } else { 1 }});
        let at = json!({"textDocument": {"uri": suite}, "position": position, "context": context});
        let list = client.request("textDocument/completion", at);
        let texts = list["items"].as_array().unwrap().iter().take(5).map(|it| it["textEdit"]["newText"].to_string());
        seen += &format!("{}\n", texts.collect::<Vec<_>>().join(" "));
    }
    assert_text(
        &seen,
        expect![[r#"
        "name: " "namespace: " "revision: " "upgrade: "
        "value: " "decodeBase64: "
        "equal:\n    " "notEqual:\n    " "greaterOrEqual:\n    " "notGreaterOrEqual:\n    " "lessOrEqual:\n    "
        "replicas: " "tag: " "password: " "ingress:\n  " "labels:\n  "
        "ingress.enabled: " "ingress.tls:\n  "
        "enabled: " "tls:\n  "
        "true" "false"
    "#]],
    );
    client.stop();
}

#[test]
fn a_template_that_the_suite_leaves_out_is_named_as_the_cause() {
    let project = Project::new(&[
        ("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}\n"),
        ("templates/a.yaml", "a: b\n"),
        ("templates/b.yaml", "sum: {{ include (print $.Template.BasePath \"/a.yaml\") . | sha256sum }}\n"),
        ("tests/b_test.yaml", "templates: [b.yaml]\ntests: [{it: sums, asserts: [exists: {path: sum}]}]\n"),
    ]);
    project.run("test").assert_output(expect![[r#"
        failed: sums
          tests/b_test.yaml:2: Rendering fails. It includes `web/templates/a.yaml`, which the suite leaves out. Add that to its `templates`.
            see templates/b.yaml:1: the cause

        1 test in 1 file: 1 failed.
        [status 1]
    "#]]);
}
