//! Values get the completion, the hover and the actions of the fields that they become.

use std::collections::BTreeSet;

use expect_test::expect;

use crate::ide::Prompt;
use crate::ide::testing::{ask, changed_lines, check_hover};
use crate::text::{self, Edit, Span};

const TEMPLATES: &str = r#"
#- .git/config
[remote "origin"]
url = https://example.com/shop.git
#- web/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
#- web/templates/_helpers.tpl
{{- define "pod" -}}
{{- if .Values.placed }}
{{- with .Values.tolerations }}
tolerations:
{{- range . }}
  - {{ toYaml . | nindent 4 }}
{{- end }}
{{- end }}
{{- end }}
containers:
  - name: web
    image: "web:{{ .Values.image.tag }}"
    imagePullPolicy: {{ .Values.image.pullPolicy }}
    {{- with .Values.resources }}
    resources: {{- toYaml . | nindent 6 }}
    {{- end }}
{{- end }}
#- web/templates/web.yaml
apiVersion: v1
kind: Pod
metadata: {name: web}
spec: {{- include "pod" . | nindent 2 }}
{{- if .Values.service.enabled }}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: {{ .Values.service.type | quote }}
  ports: [{port: {{ int .Values.service.port }}}]
  {{- if eq .Values.service.type "LoadBalancer" }}
  externalTrafficPolicy: {{ .Values.service.policy }}
  {{- end }}
{{- end }}
"#;
const DEFAULTS: &str = "image: {tag: a, pullPolicy: Always}\nservice: {enabled: false, type: ClusterIP, port: 80}\nresources: {}\ntolerations: []\n";
const APPLICATION: &str = "\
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
";

fn defaults(old: &str, new: &str) -> String {
    format!("#- web/values.yaml\n{}{TEMPLATES}", DEFAULTS.replace(old, new))
}

fn indented(text: &str, width: usize) -> String {
    text.lines().map(|line| format!("{}{line}\n", " ".repeat(width))).collect()
}

/// The same values, given to the chart in each way.
fn ways(values: &str) -> [String; 4] {
    let parent = "#- shop/Chart.yaml\n{apiVersion: v2, name: shop, version: 1.0.0, dependencies: \
                  [{name: web, version: 1.0.0, repository: file://../web, condition: web.on}]}\n#- shop/values.yaml\nweb:\n  'on': false\n";
    let passing = format!(
        "#- apps/Chart.yaml\n{{apiVersion: v2, name: apps, version: 1.0.0}}\n#- apps/templates/web.yaml\n{APPLICATION}\
         {{{{- toYaml .Values.given | nindent 8 }}}}\n#- apps/values.yaml\ngiven:\n  placed: false\n"
    );
    let ways = [
        format!("#- web/values-prod.yaml\n{values}\n"),
        format!("#- app.yaml\n{APPLICATION}{}", indented(values, 8)),
        format!("{parent}{}", indented(values, 2)),
        format!("{passing}{}", indented(values, 2)),
    ];
    ways.map(|it| it + &defaults("", ""))
}

fn offered(fixture: &str) -> String {
    let all = ask(fixture, |analysis, offset| analysis.completions(offset, Prompt::Word));
    Vec::from_iter(all.into_iter().flat_map(|it| it.items).map(|it| it.label)).join(" ")
}

fn accepted(fixture: &str, label: &str) -> String {
    ask(fixture, |analysis, offset| {
        let all = analysis.completions(offset, Prompt::Word).unwrap();
        let item = all.items.iter().find(|it| it.label == label).unwrap();
        let edits = item.also.clone().into_iter().chain([Edit::new(all.span, item.snippet.plain(&all.line_break))]);
        text::apply(&analysis.file.stream.text(), &Vec::from_iter(edits))
    })
}

fn actions(fixture: &str) -> String {
    ask(fixture, |analysis, offset| {
        let all = analysis.actions(Span::at(offset)).into_iter().filter(|it| it.finding.is_none());
        all.map(|it| format!("{}\n{}", it.title, changed_lines(analysis.workspace, &it.edits))).collect()
    })
}

#[track_caller]
fn check_every_way(values: &str, expected: &str) {
    let sorted = |text: &str| BTreeSet::from_iter(text.split(' ').map(str::to_owned));
    for fixture in ways(values) {
        assert_eq!(sorted(&offered(&fixture)), sorted(expected), "{fixture}");
    }
}

#[test]
fn the_defaults_get_their_fields() {
    assert_eq!(offered(&defaults("resources: {}", "resources: {$0}")), "requests limits claims");
    assert_eq!(offered(&defaults("Always", "$0")), "Always IfNotPresent Never");
    assert_eq!(offered(&defaults("tag: a", "tag: $0")), "");
}

#[test]
fn so_do_values_wherever_they_are_given() {
    check_every_way("resources:\n  $0", "requests limits claims");
    check_every_way("resources:\n  limits:\n    memory: $0", "128Mi 256Mi 512Mi 1Gi");
    check_every_way("image:\n  pullPolicy: Ne$0", "Never");
    check_every_way("image:\n  $0", "pullPolicy tag");
}

#[test]
fn also_in_a_branch_that_is_switched_off() {
    check_every_way("service:\n  type: $0", "ClusterIP ExternalName LoadBalancer NodePort");
    check_every_way("service:\n  policy: $0", "Cluster Local");
    check_every_way("tolerations:\n  - key: a\n    effect: $0", "NoExecute NoSchedule PreferNoSchedule");
}

#[test]
fn the_first_word_in_an_applications_values() {
    assert!(offered(&ways("reso$0")[1]).contains("resources"));
}

#[test]
fn a_key_below_empty_brackets_removes_them() {
    assert!(
        accepted(&defaults("{}\n", "{} # none\n  li$0\n"), "limits").contains("resources: # none\n  limits:\n    \n")
    );
    assert!(accepted(&defaults("[]\n", "[]\n  $0\n"), "key").contains("tolerations:\n  - key: \n"));
}

#[test]
fn hover_names_the_field() {
    check_hover(
        &defaults("port", "po$0rt"),
        expect![[r#"
        Read in `web.yaml`.

        ---

        It becomes `spec.ports[0].port` in Service.

        `port`: integer, required

        - Must be from 1 to 65535.

        The port that will be exposed by this service."#]],
    );
    check_hover(
        &defaults("tolerations", "toler$0ations"),
        expect![[r#"
        Read in `_helpers.tpl`.

        ---

        It becomes `spec.tolerations` in Pod.

        `tolerations`: list of Toleration

        If specified, the pod's tolerations."#]],
    );
    check_hover(
        &ways("image:\n  pull$0Policy: Never")[1],
        expect![[r#"
        Its default in `values.yaml` is `Always`

        Read in `_helpers.tpl`.

        ---

        It becomes `spec.containers[0].imagePullPolicy` in Pod.

        `imagePullPolicy`: string

        - Allowed: `Always`, `IfNotPresent` or `Never`

        Image pull policy. One of Always, Never, IfNotPresent. Defaults to Always if \:latest tag is specified, or IfNotPresent otherwise. Cannot be updated. More info\: https\://kubernetes.io/docs/concepts/containers/images\#updating-images"#]],
    );
    check_hover(
        &ways("reso$0urces: {}")[3],
        expect![[r#"
        It is passed on to another chart as `resources`.

        Its default in `values.yaml` is `{}`

        It becomes `spec.containers[0].resources` in Pod.

        `resources`: ResourceRequirements

        Compute Resources required by this container. Cannot be updated. More info\: https\://kubernetes.io/docs/concepts/configuration/manage-resources-containers/"#]],
    );
}

#[test]
fn a_block_of_resources_has_the_actions_of_its_container() {
    expect![[r#"
        Add a resources block (100m CPU, 128Mi of memory) to adjust
        web/values.yaml: resources:
        web/values.yaml:   requests:
        web/values.yaml:     cpu: 100m
        web/values.yaml:     memory: 128Mi
        web/values.yaml:   limits:
        web/values.yaml:     memory: 128Mi
        Make the pod Guaranteed (100m and 128Mi where nothing is set)
        web/values.yaml: resources:
        web/values.yaml:   requests:
        web/values.yaml:     cpu: 100m
        web/values.yaml:     memory: 128Mi
        web/values.yaml:   limits:
        web/values.yaml:     cpu: 100m
        web/values.yaml:     memory: 128Mi
    "#]]
    .assert_eq(&actions(&defaults("resources", "reso$0urces")));
    let all = ways("resources:\n  requests: {cpu: 1, mem$0ory: 1Gi}").map(|it| actions(&it));
    expect![[r#"
        Set the memory limit to the request, 1Gi
        web/values-prod.yaml:   limits:
        web/values-prod.yaml:     memory: 1Gi
        Make the pod Guaranteed (requests equal to limits)
        web/values-prod.yaml:   limits:
        web/values-prod.yaml:     cpu: "1"
        web/values-prod.yaml:     memory: 1Gi
        Set the memory limit to the request, 1Gi
        app.yaml:           limits:
        app.yaml:             memory: 1Gi
        Make the pod Guaranteed (requests equal to limits)
        app.yaml:           limits:
        app.yaml:             cpu: "1"
        app.yaml:             memory: 1Gi
        Set the memory limit to the request, 1Gi
        shop/values.yaml:     limits:
        shop/values.yaml:       memory: 1Gi
        Make the pod Guaranteed (requests equal to limits)
        shop/values.yaml:     limits:
        shop/values.yaml:       cpu: "1"
        shop/values.yaml:       memory: 1Gi
        Set the memory limit to the request, 1Gi
        apps/values.yaml:     limits:
        apps/values.yaml:       memory: 1Gi
        Make the pod Guaranteed (requests equal to limits)
        apps/values.yaml:     limits:
        apps/values.yaml:       cpu: "1"
        apps/values.yaml:       memory: 1Gi
    "#]]
    .assert_eq(&all.concat());
}
