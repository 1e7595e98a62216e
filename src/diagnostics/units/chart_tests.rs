//! Where the findings in a chart stand, and what their fixes edit.

use expect_test::expect;

use crate::diagnostics::testing::{check_file, check_with, fixed, workspace};
use crate::diagnostics::{Severity, Within, check, rule};
use crate::model::{ReleaseSettings, Settings};

fn chart(values: &str, template: &str) -> String {
    format!(
        "#- Chart.yaml\n{{apiVersion: v2, name: web, version: 1.0.0}}\n#- values.yaml\n{values}\n#- templates/web.yaml\n{template}"
    )
}

fn container(values: &str, fragment: &str) -> String {
    chart(values, &Within::Container.wrap(fragment))
}

fn whole() -> Settings {
    Settings { release: ReleaseSettings { set: vec!["a=null".into()], ..Default::default() }, ..Settings::default() }
}

const RESOURCES: &str = "resources: {{- toYaml .Values.resources | nindent 6 }}";

#[test]
fn a_value_is_blamed_in_the_file_that_won() {
    check_file(&container(
        "resources: {limits: {memory: 1GB}}\n#                            ^^^ invalid-quantity",
        RESOURCES,
    ))
    .assert_messages(expect![[r#"
        `1GB` is not a quantity. Write `1Gi` or `1G`.
    "#]]);
    let prod = "#- envs/prod/values.yaml\nresources: {requests: {memory: 2Gi}}\n#                              ^^^ request-above-limit\n";
    check_file(&(container("resources: {limits: {memory: 1Gi}}", RESOURCES) + prod)).assert_messages(expect![[r#"
        The memory request, `2Gi`, is above its limit, `1Gi`. Lower the request or raise the limit.
    "#]]);
}

#[test]
fn origins_outlast_include_tpl_and_merge() {
    let helper = "#- templates/_a.tpl\n{{ define \"a\" }}{{ tpl (toYaml (merge (dict) .own .base)) .root }}{{ end }}\n";
    let call =
        "resources: {{- include \"a\" (dict \"own\" .Values.own \"base\" .Values.base \"root\" $) | nindent 6 }}";
    let values = "base: {limits: {cpu: 1, memory: 1Gi}}\nown: {limits: {memory: 512m}}\n#                      ^^^^ fractional-bytes";
    check_file(&(container(values, call) + helper)).assert_messages(expect![[r#"
        `512m` is 0.512 bytes: a lower-case `m` means thousandths. With this limit the container never starts. Write `512Mi`.
    "#]]);
}

#[test]
fn yaml_in_a_block_of_text_is_blamed_on_its_line() {
    let values = "more: |\n  workingDir: /{{ .Release.Name }}\n  imagePullPolicy: always\n#                  ^^^^^^ invalid-value\n  sdtin: true\n# ^^^^^ unknown-field";
    check_file(&container(values, "{{- tpl .Values.more . | nindent 4 }}")).assert_messages(expect![[r#"
        `always` is not a value of `imagePullPolicy`. Write `Always`.
        `sdtin` is not a field of Container. Write `stdin`.
    "#]]);
}

#[test]
fn an_action_that_drops_quotes_gets_them() {
    let fragment = "env:\n- name: A\n  value: {{ .Values.a }}";
    check_file(&container("a: '80'", &format!("{fragment}\n#        ^^^^^^^^^^^^^^^ wrong-type"))).assert_messages(
        expect![[r#"
            This prints `80` with no quotes, which YAML reads as a number, but the field takes a string. Add `| quote`.
        "#]],
    );
    let fixes = fixed(&container("a: 80", fragment), rule("wrong-type").unwrap());
    assert!(matches!(&fixes[..], [(_, true, after)] if after.contains("{{ .Values.a | quote }}")), "{fixes:?}");
}

#[test]
fn an_action_that_prints_more_than_the_scalar_gets_no_quotes() {
    let (values, fragment) = ("env: |\n  - name: A\n    value: 8080", "env: {{- tpl .Values.env . | nindent 4 }}");
    check_file(&container(&format!("{values}\n#          ^^^^ wrong-type"), fragment));
    let fixes = fixed(&container(values, fragment), rule("wrong-type").unwrap());
    assert!(
        matches!(&fixes[..], [(_, true, after)] if after.contains("value: \"8080\"") && after.contains(fragment)),
        "{fixes:?}"
    );

    let fragment = "{{ printf \"workingDir: %v\" .Values.a }}";
    check_file(&container("a: 80\n#  ^^ wrong-type", fragment)).assert_messages(expect![[r#"
        `workingDir` takes a string, but `80` is a number. The template prints it without quotes.
    "#]]);
    assert_eq!(fixed(&container("a: 80", fragment), rule("wrong-type").unwrap()), []);
}

#[test]
fn a_skipped_block_is_no_origin_of_the_scalar_before_it() {
    let skipped = "{{- with .Values.dir }}\nworkingDir: {{ . }}\n{{- end }}";
    let values = "dir: ''\npolicy: always";
    let policy = format!("imagePullPolicy: {{{{ .Values.policy }}}}\n{skipped}");
    check_file(&container(&format!("{values}\n#       ^^^^^^ invalid-value"), &policy));
    check_file(&container(values, &policy.replace("policy }}", "policy }}{{ .Values.dir }}")));
}

#[test]
fn what_a_chart_asks_for_is_an_error_only_with_whole_values() {
    let fragment = "args: [{{ required \"Give a host\" .Values.host }}]";
    check_file(&container("host: ''", &format!("{fragment}\nports: [{{containerPort: {{{{ .Values.host }}}} }}]")));
    check_with(
        &container(
            "host: ''",
            &format!("{fragment}\n#         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ helm-template-fails"),
        ),
        whole(),
    )
    .assert_messages(expect![[r#"
        The chart stops the render here: Give a host
    "#]]);
    check_file(&chart("image: ''", &Within::PodSpec.wrap("containers:\n- name: web\n  image: {{ .Values.image }}")));
}

#[test]
fn a_branch_that_is_not_decided_leaves_the_key_above_it_alone() {
    for body in ["fail \"Give a name\"", "required \"Give a name\" .Values.name", "include \"check\" ."] {
        let template = format!(
            "{{{{ define \"check\" }}}}{{{{ fail \"Give a name\" }}}}{{{{ end }}}}
apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:
  {{{{- if eq .Values.name \"\" }}}}{{{{ {body} }}}}{{{{ end }}}}
  a.conf: b\nimutable: true\n#<^^^^^^ unknown-field\n"
        );
        check_file(&chart("name: ''", &template));
    }
}

#[test]
fn a_value_that_a_chart_asks_for_causes_no_further_failure() {
    let uses = "{{ range .Values.stores }}{{ $_ := deepCopy . }}{{ end }}{{ $_ := .Values.stores.main.host }}
{{ $_ := .Values.tls.enabled }}\n#        ^^^^^^^^^^^^^^^^^^^ helm-nil-pointer\n";
    for values in ["stores: {main: null}\ntls:", "stores: {}\ntls:"] {
        for condition in [".Values.stores.main", "hasKey (get .Values.stores \"main\" | default dict) \"host\""] {
            let guard =
                format!("#- templates/z.yaml\n{{{{ if not ({condition}) }}}}\n{{{{ fail \"a\" }}}}{{{{ end }}}}\n");
            check_file(&chart(values, &format!("{uses}{guard}")));
            check_with(&chart(values, &format!("{uses}{guard}#  ^^^^^^^^ helm-template-fails\n")), whole());
        }
    }
}

#[test]
fn a_choice_in_the_schema_that_only_lacks_values_is_left_to_the_user() {
    let schema = r#"#- values.schema.json
{"properties": {"api": {"oneOf": [
  {"required": ["key"], "properties": {"key": {"type": "string"}, "port": {"type": "integer"}}},
  {"required": ["secret"], "properties": {"secret": {"minLength": 1}, "port": {"type": "integer"}}}]}}}
"#;
    let marked = |values: &str| {
        chart(&format!("api:\n#<^ helm-values-schema\n  {values}"), "{{ $_ := toJson .Values }}\n") + schema
    };
    for values in ["{key: null, secret: ''}", "{port: 80}"] {
        check_file(&marked(values).replace("#<^ helm-values-schema\n", ""));
    }
    check_with(&marked("key:\n  secret: ''"), whole()).assert_messages(expect![[r#"
        The chart's schema wants `api` to have a value for `key`, or for `secret`, so Helm refuses to render.
    "#]]);
    check_file(&marked("key:\n  port: http")).assert_messages(expect![[r#"
        The chart's schema wants `api` to have one of the forms that it lists, so Helm refuses to render.
    "#]]);
}

#[test]
fn indent_within_a_line_is_changed_to_nindent() {
    let values = "list: [{name: a}]\nmap: {a: b, c: d}";
    for (above, value) in [("env:", "list"), ("env:", "map"), ("image: a", "map"), ("workingDir: |", "map")] {
        let fragment =
            format!("{above}\n{{{{- with .Values.{value} }}}}\n  {{{{- toYaml . | indent 6 }}}}\n{{{{- end }}}}");
        let text = container(values, &fragment);
        let fixes = fixed(&text, rule("helm-invalid-output").unwrap());
        assert!(
            matches!(&fixes[..], [(_, false, after)] if after.contains("toYaml . | nindent 6")),
            "{above} {fixes:?}"
        );
    }
}

#[test]
fn a_broken_action_costs_only_itself() {
    check_file(&container(
        "size: 1GB\n#     ^^^ invalid-quantity",
        "
args: [{{ .Values.a.b }}]
#         ^^^^^^^^^^^ helm-nil-pointer
workingDir: {{ .Values.size | quotes }}
#                             ^^^^^^ helm-unknown-function
resources: {limits: {memory: {{ .Values.size }} }}",
    ))
    .assert_messages(expect![[r#"
        `1GB` is not a quantity. Write `1Gi` or `1G`.
        `.Values.a` is not in the values, so reading `.b` from it stops the render. Give it a default, or put it in parentheses if it may be missing.
        Helm has no function `quotes`. Did you mean `quote`?
    "#]]);
}

#[test]
fn a_half_typed_line_of_values_costs_only_itself() {
    let values = "resources:\n  limits:\n    cp\n#   ^^ yaml-syntax\n    memory: 1Gi";
    for printer in [
        RESOURCES,
        "resources: {{ toJson .Values.resources }}",
        "resources: {{- tpl (toYaml .Values.resources) . | nindent 6 }}",
        "resources: {{- toYaml .Values.resources | fromYaml | toYaml | nindent 6 }}",
        "resources:\n  limits:\n  {{- range $name, $amount := .Values.resources.limits }}\n    {{ $name }}: {{ $amount }}\n  {{- end }}",
        "env:\n{{- range keys .Values.resources.limits }}\n- name: {{ upper . }}\n{{- end }}",
    ] {
        check_file(&container(values, printer));
    }
}

#[test]
fn a_service_may_select_a_workload_that_did_not_render_whole() {
    let pod =
        |name: &str| format!("apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}, labels: {{app: web}}}}\nspec:\n");
    let template = [
        &pod("web"),
        "  containers: [{name: web, image: web:1, ports: [{name: http, containerPort: 80}]}]\n",
        "  {{- with .Values.volumes }}\n  volumes: {{ toJson . }}\n  {{- end }}\n---\n",
        &pod("test"),
        "  containers: [{name: test, image: test:1}]\n---\napiVersion: v1\nkind: Service\nmetadata: {name: web}\n",
        "spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]}",
    ];
    check_file(&chart("a: 1\nvolu\n#<^^ yaml-syntax\nb: 1", &template.concat())).assert_messages(expect![[r#"
        This line has no colon. Write it as `key: value`.
    "#]]);
}

#[test]
fn a_branch_that_never_runs_keeps_its_literal_checks_but_for_removed_apis() {
    let old = "{{- if .Values.old }}\napiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: Web_1/a}\n{{- end }}\n";
    check_file(&chart("old: false", &old.replace("Web_1/a", "web")));
    check_file(&container(
        "old: false",
        "{{- if .Values.old }}\nimagePullPolicy: always\n#                ^^^^^^ invalid-value\n{{- end }}",
    ))
    .assert_messages(expect![[r#"
        `always` is not a value of `imagePullPolicy`. Write `Always`.
    "#]]);
}

#[test]
fn literal_text_is_not_judged_under_a_key_that_it_never_renders_under() {
    let branches = "args:\n{{- if .Values.tls }}\n- --tls\nports: [{containerPort: 443}]\nenv:\n- name: A\n{{- else }}\n- --plain\n{{- end }}";
    check_file(&container("tls: true", branches));
    let printed = "{{- if .Values.tls }}\nports:\n{{- toYaml .Values.ports | nindent 4 }}\n  name: https\n{{- end }}";
    check_file(&container("tls: false", printed));
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n";
    check_file(&chart("", &format!("{{{{- define \"unused\" }}}}\nlevel: debug\n{{{{- end }}}}\n{map}")));
    let whole = format!("{{{{- define \"unused\" }}}}\n{map}level: debug\n#<^^^ unknown-field\n{{{{- end }}}}\n");
    check_file(&chart("", &whole)).assert_messages(expect![[r#"
        `level` is not a field of ConfigMap.
    "#]]);
}

#[test]
fn a_key_that_stands_in_for_an_empty_one_is_no_slip() {
    check_file(&container("modes: b", "args: [{{ if .Values.modes }}a{{ else }}{{ .Values.mode }}{{ end }}]"));
    check_file(&container(
        "modes: b",
        "args: [{{ if .Values.modes }}a{{ .Values.mode }}{{ end }}]\n#                                        ^^^^ helm-misspelt-value",
    )).assert_messages(expect![[r#"
        The values have no `mode`, so this is empty. Did you mean `modes`?
    "#]]);
}

#[test]
fn a_key_is_read_if_any_branch_could_read_it() {
    let template = "{{ if .Values.enabled }}{{ toYaml .Values.free }}{{ range .Values.list }}{{ .name }}{{ end }}\
        {{ with .Values.db }}{{ index . \"host-name\" }}{{ tpl .url $ }}{{ end }}{{ end }}\n";
    let prod = "#- values-prod.yaml
shared: &a {b: 1}
free: {any: *a}
port: 1
list: [{name: a, nmae: b}]
#                ^^^^ helm-unread-value
db: {host-name: a, url: '{{ .Values.port }}'}
url: a
#<^ helm-unread-value
";
    check_file(&(chart("enabled: false", template) + prod)).assert_messages(expect![[r#"
        No template reads `list[].nmae`, so it has no effect. Did you mean `list[].name`?
        No template reads `url`, so it has no effect. Did you mean `db.url`?
    "#]]);
}

#[test]
fn a_missing_dependency_is_unknown() {
    let text = container("", "args: [{{ include \"common.name\" . }}, {{ .Values.db.auth.user }}]");
    let dependency =
        "version: 1.0.0,\n  dependencies: [{name: db}]}\n#                       ^^ helm-missing-dependency";
    check_file(&text.replace("version: 1.0.0}", dependency)).assert_messages(expect![[r#"
        `charts/` lacks `db`, so what comes from there is not checked. Run `podsight pull` or `helm dependency build`.
    "#]]);
    // The library's complaints may all be empty.
    let complaints = "{{ $all := list (include \"common.a\" .) (include \"common.b\" .) }}\
        {{ with without $all \"\" | join \", \" }}{{ fail . }}{{ end }}{{ with compact $all }}{{ fail \"a\" }}{{ end }}\
        {{ with join \"\\n\" $all | trim }}{{ fail . }}{{ end }}\n";
    check_with(&chart("", complaints).replace("version: 1.0.0}", dependency), whole()).assert_messages(expect![[r#"
        `charts/` lacks `db`, so what comes from there is not checked. Run `podsight pull` or `helm dependency build`.
    "#]]);
}

#[test]
fn a_subchart_is_checked_with_its_parents_values() {
    let subchart = container("resources: {}", RESOURCES).replace("#- ", "#- charts/web/");
    let parent = "#- Chart.yaml\n{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: web, version: 1.x, alias: front}]}
#- values.yaml\nfront: {resources: {limits: {cpu: 1Gb}}}\n#                                 ^^^ invalid-quantity\n";
    check_file(&format!("{parent}{subchart}")).assert_messages(expect![[r#"
        `1Gb` is not a quantity. Write cores or millicores, such as `2` or `500m`.
    "#]]);
}

#[test]
fn a_kustomization_renders_its_chart() {
    let chart = container("resources: {}", RESOURCES).replace("#- ", "#- charts/web/");
    check_file(&format!(
        "{chart}#- kustomization.yaml
helmCharts:
- name: web
  valuesInline:
    resources: {{limits: {{memory: 1GB}}}}
#                                ^^^ invalid-quantity
    resource: {{}}
#   ^^^^^^^^ helm-unread-value
"
    ))
    .assert_messages(expect![[r#"
        `1GB` is not a quantity. Write `1Gi` or `1G`.
        No template reads `resource`, so it has no effect. Did you mean `resources`?
    "#]]);
}

#[test]
fn a_loop_without_end_is_refused() {
    check_file(&chart(
        "",
        "{{ define \"a\" }}{{ include \"a\" . }}{{ end }}{{ include \"a\" . }}\n#                  ^^^^^^^^^^^^^ limit-exceeded\n",
    )).assert_messages(expect![[r#"
        Templates include each other deeper than the limit of 1000 here.
    "#]]);
}

#[test]
fn a_name_is_too_long_only_for_a_release_name_that_was_given() {
    let found = |rest: &str, release_name: Option<&str>| {
        let service = format!("apiVersion: v1\nkind: Service\nmetadata:\n  name: {{{{ .Release.Name }}}}-{rest}\n");
        let release = ReleaseSettings { release_name: release_name.map(Into::into), ..Default::default() };
        let text = chart("", &(service + "spec: {ports: [{port: 80}]}\n"));
        let (workspace, files) = workspace(&text, Settings { release, ..Settings::default() });
        Vec::from_iter(check(&workspace, &files[2]).iter().map(|it| (it.diagnostic.rule.id, it.diagnostic.severity)))
    };
    assert_eq!(found(&"a".repeat(61), None), [("invalid-name", Severity::Info)]);
    assert_eq!(found(&"a".repeat(62), None), [("invalid-name", Severity::Error)]);
    assert_eq!(found(&"A".repeat(61), None), [("invalid-name", Severity::Error)]);
    assert_eq!(found(&"a".repeat(61), Some("shop")), [("invalid-name", Severity::Error)]);
}
