//! `check --explore`, and a faded branch that shows itself.

use expect_test::expect;
use serde_json::json;

use crate::client::{Client, Editor, range, uri};
use crate::project::Project;

const VALUES: &str = r#"type: ClusterIP
nodePort: ""
annotations: {}
token: ""
metrics:
  enabled: false
  secure: false
  # Further ports, such as
  # ports:
  #   - name: admin
  #     port: 9000
  ports: []
legacy: false
loadBalancerClass: false
"#;

/// Nothing in it is wrong, though each branch fails with some value that its user would not give.
const SOUND: &str = r#"{{- if and .Values.legacy .Values.metrics.enabled }}{{ fail "Choose one." }}{{ end }}
apiVersion: v1
kind: Service
metadata:
  name: web
  {{- with .Values.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.type }}
  {{- if and (eq .Values.type "LoadBalancer") .Values.loadBalancerClass }}
  loadBalancerClass: {{ .Values.loadBalancerClass }}
  {{- end }}
  ports:
    - name: http
      port: 80
      {{- if and (eq .Values.type "NodePort") .Values.nodePort }}
      nodePort: {{ .Values.nodePort | int }}
      {{- end }}
    {{- if .Values.metrics.enabled }}
    - name: metrics
      port: 9090
      {{- if .Values.metrics.secure }}
      appProtocol: {{ required "Give a token." .Values.token | trunc 0 }}https
      {{- end }}
    {{- range .Values.metrics.ports }}
    - name: {{ .name }}
      port: {{ .port }}
    {{- end }}
    {{- end }}
  {{- if semverCompare "<1.20-0" .Capabilities.KubeVersion.Version }}
  externalIPs: []
  {{- end }}
"#;

fn chart(template: &str) -> Project {
    let recipe = "{apiVersion: v2, name: web, version: 1.0.0}\n";
    Project::new(&[("Chart.yaml", recipe), ("values.yaml", VALUES), ("templates/service.yaml", template)])
}

#[test]
fn a_sound_chart_has_no_finding_and_says_how_far_the_search_got() {
    let project = chart(SOUND);
    project.run("check --explore").assert_output(expect![[r#"
        Explored 1 chart: reached 7 of the 8 branches that no set of values runs, among 8 in all.
        The others were checked only as text; --format json lists them.
        Checked 2 files: no findings.
        1 object checked against a schema, none skipped.
        [status 0]
    "#]]);
    let explored = project.run("check --explore --format json").json()["explored"].take();
    assert_eq!(
        explored,
        json!([{"file": "Chart.yaml", "branches": 8, "alreadyRun": 0, "reached": 7, "unreached": [{"file": "templates/service.yaml", "line": 32}], "isCutShort": false}])
    );
}

#[test]
fn each_mistake_is_found_with_flags_that_show_it() {
    let mut messages = String::new();
    for (old, new) in [
        ("nindent 4", "indent 4"),
        ("toYaml . |", "toYaml .Values.annotations |"),
        ("toYaml . |", "toYaml.Values.annotations |"),
        ("| int }}", "| quote }}"),
        ("port: 9090", "port: {{ .Values.exporter.port }}"),
        ("https\n", "https\n      targetPort: {{ .Values.metrics.secure }}\n"),
        ("{{ .name }}", "{{ include \"portName\" . }}"),
    ] {
        let project = chart(&SOUND.replace(old, new));
        let errors = |args: &str| {
            let found = project.run(&format!("check --format json --fail-on error --min-severity error {args}"));
            (found.each("rule"), found.each("message"))
        };
        assert_eq!(errors("").0, [""; 0], "{new}");
        let (rules, found) = errors("--explore");
        assert_eq!(rules.len(), 1, "{new}: {found:?}");
        let flags = found[0].rsplit('`').nth(1).unwrap().replace('\'', "");
        assert!(errors(&flags).0.contains(&rules[0]), "{flags}");
        messages += &format!("{}\n", found[0]);
    }
    expect![[r#"
        What this renders to is not YAML, so Helm stops. `indent` starts no new line here. Write `nindent`. (With `--set annotations.example=example`.)
        Inside `range` or `with`, the dot is the item in hand and has no `.Values`. Write `$.Values`. (With `--set annotations.example=example`.)
        `toYaml` needs a space before its argument. (With `--set annotations.example=example`.)
        `nodePort` takes a whole number, but `example` is a string. (With `--set type=NodePort,nodePort=example`.)
        `.Values.exporter` is not in the values, so reading `.port` from it stops the render. Give it a default, or put it in parentheses if it may be missing. (With `--set metrics.enabled=true`.)
        `targetPort` takes a whole number or a string, but `true` is a boolean. (With `--set metrics.enabled=true,metrics.secure=true,token=example`.)
        No template is defined as `portName`. (With `--set 'metrics.enabled=true,metrics.ports[0].port=9000'`.)
    "#]].assert_eq(&messages);
}

#[test]
fn a_faded_branch_offers_to_show_itself() {
    let project = chart(SOUND);
    let (mut client, uri) = (Client::start(Editor::Neovim, &project), uri(&project, "templates/service.yaml"));
    client.open_when_indexed(&uri, SOUND);
    let offer = |client: &mut Client| {
        let actions = client.actions(&uri, range((24, 8), (24, 8)), json!({}));
        actions.into_iter().find(|it| it["title"] == "Show this branch")
    };
    let command = offer(&mut client).unwrap()["command"].take();
    client.request("workspace/executeCommand", command);
    assert_eq!(offer(&mut client), None);
    let title = client.lenses(&uri)[0]["command"]["title"].take();
    assert_eq!(title, "Shown with --set metrics.enabled=true,metrics.secure=true,token=example");
    client.stop();
}

/// A template and its values. The first line of each finding.
fn explored(template: &str, values: &str) -> String {
    let recipe = "{apiVersion: v2, name: web, version: 1.0.0}\n";
    let project = Project::new(&[("Chart.yaml", recipe), ("values.yaml", values), ("templates/pod.yaml", template)]);
    project
        .run("check --explore")
        .stdout
        .lines()
        .filter(|it| it.contains(": error["))
        .map(|it| format!("{it}\n"))
        .collect()
}

#[test]
fn a_block_that_is_printed_too_far_left_is_found() {
    let block = |field: &str| {
        format!(
            "      {{{{- with .Values.{field} }}}}\n      {field}:\n        {{{{- toYaml . | nindent 8 }}}}\n      {{{{- end }}}}\n"
        )
    };
    let head = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: web, annotations: {helm.sh/hook: post-install}}\nspec:\n  template:\n    metadata:\n      \
                labels:\n        app: web\n        {{- with .Values.podLabels }}\n        {{- toYaml . | nindent 8 }}\n        {{- end }}\n    \
                spec:\n      restartPolicy: Never\n      containers: [{name: web, image: 'web:1'}]\n";
    let template = head.to_owned() + &["volumes", "nodeSelector", "affinity", "tolerations"].map(block).concat();
    let values = "podLabels: {}\nvolumes: []\nnodeSelector: {}\naffinity: {}\ntolerations: []\n";
    assert_eq!(explored(&template, values), "");
    let mut all = String::new();
    for (at, _) in template.match_indices("nindent 8") {
        let found = explored(&format!("{}nindent 4{}", &template[..at], &template[at + 9..]), values);
        assert_eq!(found.lines().count(), 1, "{}", &template[..at]);
        all += &found;
    }
    expect![[r#"
        templates/pod.yaml:10:9: error[unknown-field]: `example` is not a field of PodTemplateSpec. (With `--set podLabels.example=example`.)
        templates/pod.yaml:17:9: error[helm-invalid-output]: What this renders to is not YAML, so Helm stops. This line's indentation does not line up with the lines around it. (With `--set 'volumes[0].name=example'`.)
        templates/pod.yaml:21:9: error[unknown-field]: This prints `example` too far to the left, so it is not under `nodeSelector`. Indent it further. (With `--set nodeSelector.example=example`.)
        templates/pod.yaml:25:9: error[unknown-field]: `example` is not a field of PodTemplateSpec. (With `--set affinity.example=example`.)
        templates/pod.yaml:29:9: error[helm-invalid-output]: What this renders to is not YAML, so Helm stops. This line's indentation does not line up with the lines around it. (With `--set 'tolerations[0].name=example'`.)
    "#]].assert_eq(&all);
}

#[test]
fn a_wrong_guess_at_a_shape_and_a_value_that_is_left_to_the_user_are_no_findings() {
    let template = r#"{{- range $name, $pod := .Values.pods }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}
spec:
  {{- with $pod.hostUsers }}
  hostUsers: {{ . }}
  {{- end }}
  {{- if $.Values.ownHost }}
  hostname: {{ tpl $.Values.host $ }}
  {{- end }}
  {{- with $pod.init }}
  initContainers:
  {{- range $key, $value := . }}
  - name: {{ $key }}
    {{- omit $value "name" | toYaml | nindent 4 }}
  {{- end }}
  {{- end }}
  containers: [{name: web, image: "web:1"}]
{{- end }}
"#;
    assert_eq!(explored(template, "pods: {}\nownHost: false\nhost:\n"), "");
}

#[test]
fn the_end_of_a_value_is_not_taken_for_a_whole_one() {
    let template =
        "{{- if and (hasSuffix \"-full\" .Values.tag) (semverCompare \">1\" .Values.tag) }}# Full.{{ end }}\n";
    assert_eq!(explored(template, "tag: 2.0.0\n"), "");
}

#[test]
fn a_string_may_be_meant_to_hold_yaml() {
    let project = Project::new(&[
        ("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}\n"),
        ("values.yaml", "manifests: []\n"),
        ("values.schema.json", r#"{"properties": {"manifests": {"items": {"type": "string"}}}}"#),
        ("templates/more.yaml", "{{- range .Values.manifests }}\n---\n{{ tpl . $ }}\n{{- end }}\n"),
    ]);
    project.run("check --explore").assert_output(expect![[r#"
        Explored 1 chart: reached 1 of the 1 branch that no set of values runs, among 1 in all.
        Checked 1 file: no findings.
        [status 0]
    "#]]);
}

#[test]
fn a_collection_is_not_given_the_constant_that_a_part_of_it_is_compared_with() {
    for condition in [
        r#"eq (get (default dict .Values.proxy) "ssl") "on""#,
        r#"eq (dig "ssl" "off" (default dict .Values.proxy)) "on""#,
        r#"gt (len (default dict .Values.proxy)) 0"#,
        r#"has "ssl" (default list .Values.proxy)"#,
    ] {
        let template = format!("{{{{- if {condition} }}}}# On.{{{{ end }}}}\n");
        let used = "{{- if .Values.proxy }}{{ range .Values.proxy }}# Set.{{ end }}{{ end }}\n";
        assert_eq!(explored(&(template + used), "proxy:\n"), "", "{condition}");
    }
}

#[test]
fn a_removed_api_is_an_error_only_if_there_is_another_to_write() {
    let branch = |kind: &str| {
        let object = format!("apiVersion: policy/v1beta1\nkind: {kind}\nmetadata: {{name: web}}\n");
        explored(&format!("{{{{- if .Values.enabled }}}}\n{object}{{{{- end }}}}\n"), "enabled: false\n")
    };
    assert_eq!(branch("PodSecurityPolicy"), "");
    expect![[r#"
        templates/pod.yaml:2:13: error[removed-api]: `policy/v1beta1` PodDisruptionBudget was removed in Kubernetes 1.25. Write `policy/v1`. (With `--set enabled=true`.)
    "#]].assert_eq(&branch("PodDisruptionBudget"));
}

#[test]
fn every_set_of_values_is_a_start() {
    let template = "{{ if .Values.outer }}{{ if .Values.inner }}{{ include \"none\" . }}{{ end }}{{ end }}\n";
    let recipe = "{apiVersion: v2, name: web, version: 1.0.0}\n";
    let values = "outer: false\ninner: false\n";
    let project = Project::new(&[("Chart.yaml", recipe), ("values.yaml", values), ("templates/a.yaml", template)]);
    for number in 10..30 {
        project.write(&format!("ci/{number}.yaml"), format!("outer: {}\n", number == 29));
    }
    expect!["templates/a.yaml:1:56: error[helm-unknown-template]: No template is defined as `none`. (With `ci/29.yaml` and `--set inner=true`.)"].assert_eq(project.run("check --explore").stdout.lines().next().unwrap());
}
