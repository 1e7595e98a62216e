use super::*;

const CHART: &str = r#"{{- /* a comment
with }} in it */ -}}
kind: Deployment
metadata:
  name: {{ include "name" . }}-web
  labels: {{- include "labels" . | nindent 4 }}
    app: web
  annotations:
    {{- toYaml .Values.annotations | nindent 4 }}
spec:
  {{- if .Values.ha }}
  replicas: 3
  {{- else }}
  replicas: 1
  {{- end }}
  containers:
  {{- range .Values.containers }}
  - image: "{{ .image | default "nginx" }}"
    limits:
      cpu: 1
    script: |
      {{- .script | nindent 6 }}
  {{- end }}
"#;

#[test]
fn actions_hide_only_what_they_can_affect() {
    for text in [CHART.to_owned(), CHART.replace('\n', "\r\n")] {
        let tree = tree(&text);
        assert!(tree.is_templated() && tree.broken_lines().is_empty() && tree.duplicates().is_empty());
        let paths = |wanted: fn(&crate::yaml::Node) -> bool| -> Vec<String> {
            tree.root().descendants().filter(wanted).map(|node| node.path_from(tree.root())).collect()
        };
        assert_eq!(paths(|node| node.is_open()), ["metadata.labels", "spec", "spec.containers"]);
        assert_eq!(
            paths(|node| node.is_unknown()),
            ["metadata.name", "metadata.annotations", "spec.containers[0].image", "spec.containers[0].script"]
        );
        assert_eq!(tree.root().at("metadata.name").text(), "{{ include \"name\" . }}-web");
    }
}

#[test]
fn an_action_in_a_value_leaves_real_mistakes_visible() {
    let tree = tree("a: {{ x }}\nb: |\n  {{ $labels.pod }}\nc\nd: 1\nd: 2\n");
    assert!(!tree.is_templated());
    assert_eq!((error_lines(&tree), tree.duplicates().len()), (vec![3], 1));
}

#[test]
fn jinja() {
    let tree = tree("a:\n{% for x in xs %}\n  - {{ x }}\n{% endfor %}\nb: 1\n");
    assert!(tree.is_templated() && tree.root().get("a").is_open() && tree.root().get("c").is_absent());
}
