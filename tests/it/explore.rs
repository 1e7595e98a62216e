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
        Explored 1 chart: reached 6 of the 7 branches that no set of values runs, among 7 in all.
        Checked 2 files: no findings.
        1 object checked against a schema, none skipped.
        [status 0]
    "#]]);
    let explored = project.run("check --explore --format json").json()["explored"].take();
    assert_eq!(
        explored,
        json!([{"file": "Chart.yaml", "branches": 8, "alreadyRun": 0, "reached": 7, "isCutShort": false}])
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
        What this renders to is not YAML, so Helm stops. A value with a colon before a space or at its end must be in quotes. (With `--set annotations.example=example`.)
        Inside `range` or `with`, the dot is the item in hand and has no `.Values`. Write `$.Values`. (With `--set annotations.example=example`.)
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
        let actions = client.actions(&uri, range((21, 8), (21, 8)), json!({}));
        actions.into_iter().find(|it| it["title"] == "Show this branch")
    };
    let command = offer(&mut client).unwrap()["command"].take();
    client.request("workspace/executeCommand", command);
    assert_eq!(offer(&mut client), None);
    let title = client.lenses(&uri)[0]["command"]["title"].take();
    assert_eq!(title, "Shown with --set metrics.enabled=true,metrics.secure=true,token=example");
    client.stop();
}
