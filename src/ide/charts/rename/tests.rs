use expect_test::{Expect, expect};

use crate::ide::testing::{ask, changed_lines};

const PROJECT: &str = r##"#- web/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
#- web/values.yaml
enabled: true
image:
  tag: "1.4"
  repository: web
note: "{{ .Values.image.tag }} of {{ include \"web.image\" . }}"
hosts:
  - host: a.example.com
workers:
  mail: {port: 1}
  jobs: {port: 2}
server: {cpu: 1}
agent: {cpu: 2}
labels: {team: a}
#- web/values-prod.yaml
image: {tag: "2"}
hosts: [{host: b.example.com}]
#- web/values.schema.json
{"properties": {"image": {"$ref": "#/$defs/image"}},
 "$defs": {"image": {"properties": {"tag": {}}, "required": ["tag"]}}}
#- web/templates/_helpers.tpl
{{/* Call it as include "web.image" . */}}
{{ define "web.image" }}{{ with .Values.image }}{{ .repository }}:{{ .tag }}{{ end }}{{ end }}
{{ define "web.cpu" }}{{ .cpu }}{{ end }}
#- web/templates/NOTES.txt
{{ template "web.image" . }} {{ index .Values "image" "tag" }}
#- web/templates/map.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels: {{ toJson .Values.labels }}
data:
  image: {{ include "web.image" . | quote }}
  note: {{ tpl .Values.note . | quote }}
  cpu: "{{ include "web.cpu" .Values.server }} {{ include "web.cpu" .Values.agent }}"
  hosts: "{{ range .Values.hosts }}{{ .host }}{{ end }}"
  ports: "{{ range $name, $worker := .Values.workers }}{{ $worker.port }}{{ end }}"
  {{- if and .Values.enabled .Values.never }}
  tag: {{ $.Values.image.tag }}
  {{- end }}
#- web/tests/map_test.yaml
tests:
  - set: {image.tag: x}
  - set: {image: {tag: x}}
#- shop/Chart.yaml
apiVersion: v2
name: shop
version: 1.0.0
dependencies:
  - {name: web, alias: front, version: 1.0.0, repository: file://../web, condition: front.enabled}
#- shop/values.yaml
front: {enabled: true, image: {tag: "3"}}
image: {tag: unrelated}
#- .git/config
[remote "origin"]
url = https://example.com/shop.git
#- apps.yaml
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web}
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: web}
  source:
    repoURL: https://example.com/shop.git
    path: web
    helm:
      values: |
        image:
          tag: "4"
      parameters:
        - {name: image.tag, value: "5"}
        - {name: "hosts[0].host", value: c.example.com}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: web}
spec:
  chart: {spec: {chart: ./web, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
  values: {image: {"tag": "6"}}
"##;

/// The changed lines, or the refusal. The cursor is at the end of the first `before`.
fn renamed(project: &str, before: &str, new: &str) -> String {
    assert!(project.contains(before), "{before}");
    let fixture = project.replacen(before, &format!("{before}$0"), 1);
    ask(&fixture, |analysis, offset| {
        assert!(analysis.renamable(offset).is_some());
        match analysis.rename(offset, new) {
            Ok(edits) => changed_lines(analysis.workspace, &edits),
            Err(reason) => reason.unchecked() + "\n",
        }
    })
}

#[track_caller]
fn check(before: &str, new: &str, expected: Expect) {
    expected.assert_eq(&renamed(PROJECT, before, new));
}

#[test]
fn a_value_is_renamed_everywhere_from_anywhere() {
    check(
        "image:\n  ta",
        "version",
        expect![[r#"
            apps.yaml:           version: "4"
            apps.yaml:         - {name: image.version, value: "5"}
            apps.yaml:   values: {image: {"version": "6"}}
            shop/values.yaml: front: {enabled: true, image: {version: "3"}}
            web/templates/NOTES.txt: {{ template "web.image" . }} {{ index .Values "image" "version" }}
            web/templates/_helpers.tpl: {{ define "web.image" }}{{ with .Values.image }}{{ .repository }}:{{ .version }}{{ end }}{{ end }}
            web/templates/map.yaml:   tag: {{ $.Values.image.version }}
            web/tests/map_test.yaml:   - set: {image.version: x}
            web/tests/map_test.yaml:   - set: {image: {version: x}}
            web/values-prod.yaml: image: {version: "2"}
            web/values.schema.json:  "$defs": {"image": {"properties": {"version": {}}, "required": ["version"]}}}
            web/values.yaml:   version: "1.4"
            web/values.yaml: note: "{{ .Values.image.version }} of {{ include \"web.image\" . }}"
        "#]],
    );
    let all = renamed(PROJECT, "image:\n  ta", "version");
    for before in
        [":{{ .ta", "\"image\" \"ta", "image: {ta", "image:\n          ta", "{image: {\"ta", "true, image: {ta"]
    {
        assert_eq!(renamed(PROJECT, before, "version"), all, "{before}");
    }
    let windows = PROJECT.replace('\n', "\r\n");
    assert_eq!(renamed(&windows, ":{{ .ta", "version"), all);
}

#[test]
fn a_key_of_each_item_is_renamed_in_all() {
    check(
        "  - ho",
        "name",
        expect![[r#"
            apps.yaml:         - {name: "hosts[0].name", value: c.example.com}
            web/templates/map.yaml:   hosts: "{{ range .Values.hosts }}{{ .name }}{{ end }}"
            web/values-prod.yaml: hosts: [{name: b.example.com}]
            web/values.yaml:   - name: a.example.com
        "#]],
    );
    check(
        "mail: {po",
        "number",
        expect![[r#"
        web/templates/map.yaml:   ports: "{{ range $name, $worker := .Values.workers }}{{ $worker.number }}{{ end }}"
        web/values.yaml:   mail: {number: 1}
        web/values.yaml:   jobs: {number: 2}
    "#]],
    );
}

#[test]
fn a_condition_follows_its_value() {
    check(
        "\nenab",
        "active",
        expect![[r#"
        shop/Chart.yaml:   - {name: web, alias: front, version: 1.0.0, repository: file://../web, condition: front.active}
        shop/values.yaml: front: {active: true, image: {tag: "3"}}
        web/templates/map.yaml:   {{- if and .Values.active .Values.never }}
        web/values.yaml: active: true
    "#]],
    );
}

#[test]
fn a_definition_is_renamed_with_its_calls() {
    check(
        "define \"web.im",
        "web.picture",
        expect![[r#"
        web/templates/NOTES.txt: {{ template "web.picture" . }} {{ index .Values "image" "tag" }}
        web/templates/_helpers.tpl: {{/* Call it as include "web.picture" . */}}
        web/templates/_helpers.tpl: {{ define "web.picture" }}{{ with .Values.image }}{{ .repository }}:{{ .tag }}{{ end }}{{ end }}
        web/templates/map.yaml:   image: {{ include "web.picture" . | quote }}
        web/values.yaml: note: "{{ .Values.image.tag }} of {{ include \"web.picture\" . }}"
    "#]],
    );
    assert_eq!(
        renamed(PROJECT, "template \"web.im", "web.picture"),
        renamed(PROJECT, "define \"web.im", "web.picture")
    );
}

#[test]
fn a_copy_of_all_values_is_no_obstacle_unless_it_may_be_read() {
    let with = |action: &str| {
        let project = PROJECT.replace("  tag: {{ $.", &format!("  {action}\n  tag: {{{{ $."));
        renamed(&project, "image:\n  ta", "version")
    };
    assert_eq!(with("{{ $all := merge (dict) .Values }}"), renamed(PROJECT, "image:\n  ta", "version"));
    let actions =
        ["{{ (values .Values | first).tag }}", "{{ toYaml .Values | sha256sum }}", "{{ include \"common.pod\" . }}"];
    expect![[r#"
        The chart copies all its values, so `tag` at templates/map.yaml:13 may be this one.
        templates/map.yaml:13 prints all values, with their names.
        templates/map.yaml:13 calls `common.pod`, which is not available and may read any value.
    "#]]
    .assert_eq(&actions.map(with).concat());
}

#[test]
fn refusals() {
    let computed =
        PROJECT.replace("include \"web.cpu\" .Values.agent", "include (print \"web\" \".cpu\") .Values.agent");
    let broken = PROJECT.replace("{{ .host }}", "{{ .host. }}");
    let through_tpl = PROJECT.replace("{{ .Values.image.tag }} of", "{{ with .Values.image }}{{ .tag }}{{ end }} of");
    let all = [
        renamed(PROJECT, "image:\n  ta", "repository"),
        renamed(PROJECT, "\nenab", "never"),
        renamed(PROJECT, "image:\n  ta", "a-b"),
        renamed(PROJECT, "image:\n  ta", "on"),
        renamed(PROJECT, "labels: {te", "owner"),
        renamed(PROJECT, "  mai", "post"),
        renamed(PROJECT, "server: {cp", "cores"),
        renamed(PROJECT, "\nfro", "back"),
        renamed(PROJECT, "define \"web.im", "web.cpu"),
        renamed(&computed, "define \"web.cp", "web.cores"),
        renamed(&broken, "image:\n  ta", "version"),
        renamed(&through_tpl, "image:\n  ta", "version"),
    ];
    expect![[r#"
        `image.repository` is already read at templates/_helpers.tpl:2.
        `never` is already read at templates/map.yaml:12.
        A name after a dot, as at templates/map.yaml:13, cannot hold `-`.
        `on` cannot be the name of a value. Use a word such as `pullPolicy`.
        `labels` is used as a whole, so the names of its keys matter.
        A template loops over the keys of `workers`, or computes one.
        The name at templates/_helpers.tpl:3 also stands for `agent.cpu` of `web`.
        Helm itself gives `front` its meaning.
        `web.cpu` is already defined at _helpers.tpl:3.
        More than the name would change: with Application web (in-cluster), `data.cpu` of `ConfigMap/web` would differ.
        templates/map.yaml:10 has a syntax error, so not every use can be found.
        More than the name would change: with Application web (in-cluster), `data.note` of `ConfigMap/web` would differ.
    "#]]
    .assert_eq(&all.concat());
}
