use expect_test::expect;

use crate::diagnostics::testing::{check_file, findings_of};

fn config_map(name: &str, text: &str) -> String {
    let lines = text.lines().map(|line| format!("    {line}\n"));
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: web}}\ndata:\n  {name}: |\n{}",
        String::from_iter(lines)
    )
}

#[test]
fn a_broken_file_is_reported_on_the_line_inside_it() {
    let files = [
        ("a.json", "{\n  \"a\": [1, 2],\n# ^^^^^^^^^^^^ config-syntax\n}"),
        ("b.json", "{\n  'a': 1\n# ^^^^^^ config-syntax\n}"),
        ("c.json", "{\n  \"title\": \"{{pod}}\",\n  \"a\": 1,\n  \"b\": 2\n# ^^^^^^ config-syntax\n  \"c\": 3\n}"),
        ("d.json", "{\n  \"a\": {\"b\": 1}\n# ^^^^^^^^^^^^^ config-syntax"),
        ("e.yaml", "a: 1\n---\nb:\n  c: 1\n  d: e: f\n# ^^^^^^^ config-syntax"),
        ("f.toml", "[server]\n  port = 80\n  host = localhost\n# ^^^^^^^^^^^^^^^^ config-syntax"),
    ];
    let documents = files.map(|(name, text)| config_map(name, text).replace("name: web", &format!("name: {name}")));
    check_file(&documents.join("---\n")).assert_messages(expect![[r#"
        `a.json` is not valid JSON, so the program that reads it fails. No comma may follow the last entry.
        `b.json` is not valid JSON, so the program that reads it fails. JSON takes only double quotes.
        `c.json` is not valid JSON, so the program that reads it fails. A comma is missing after this value.
        `d.json` is not valid JSON, so the program that reads it fails. It ends while a bracket or a quote is still open.
        `e.yaml` is not valid YAML, so the program that reads it fails. A value with a colon before a space or at its end must be in quotes.
        `f.toml` is not valid TOML, so the program that reads it fails. The parser says: string values must be quoted, expected literal string.
    "#]]);
}

#[test]
fn what_some_reader_takes_is_not_reported() {
    for (name, text) in [
        ("a.json", "// why\n{\n  \"url\": \"http://a\", /* and */\n  \"b\": [1,],\n}"),
        ("a.json", "{\n  agents: {\n    // why\n    size: 1,\n  },\n}"),
        ("appsettings.json", "{\"a\": 1,}"),
        ("lines.json", "{\"a\": 1}\n{\"a\": 2}"),
        ("a.json", "{\"port\": ${PORT}, \"b\": $b, \"c\": __C__, \"d\": <%= d %>}"),
        ("a.json", "{\n{{ range .Items }}\n\"a\": 1\n{{ end }}\n\"b\": 2}"),
        ("a.json", "{\n  \"a\": 1\n  ${MORE}\n}"),
        ("a.json", "{\n\"a\": {\"b\": ${B}},\n\"c\": {\"d\": ${D:${E}}},\n\"e\": 1,\n\"f\": 2\n}"),
        ("a.json", &format!("[${{{}}}]", "a".repeat(70_000))),
        ("a.json", "level: debug"),
        ("a.json", ""),
        ("a.yaml", "a: 1\n---\na: 2\n...\n---\n- !Ref b"),
        ("a.yaml", "version: @project.version@\nsummary: {{ $labels.pod }} is down"),
        ("a.yaml", "{% for a in b %}\n- a: b: c\n{% endfor %}"),
        ("a.tpl.yaml", "a: b: c"),
        ("a.toml", "port = $PORT\n[[inputs.cpu]]\n[[inputs.cpu]]"),
        ("a.conf", "{"),
    ] {
        check_file(&config_map(name, text));
    }
}

#[test]
fn line_ends_and_quotes_do_not_move_the_finding() {
    let block = config_map("a.json", "{\n  \"é\": 1\n  \"b\": 2\n}");
    let quoted =
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {a.json: \"{\\n\\\"é\\\": 1\\n\\\"b\\\": 2}\"}";
    for (text, underlined) in
        [(&*block, "\"é\": 1"), (&block.replace('\n', "\r\n"), "\"é\": 1"), (quoted, "\\\"é\\\": 1")]
    {
        let found = findings_of(text, &super::config_syntax::RULE);
        assert_eq!(Vec::from_iter(found.iter().map(|it| &text[it.span.range()])), [underlined]);
    }
}

#[test]
fn a_rendered_file_is_reported_where_its_line_is_written() {
    check_file(
        r#"
#- Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
#- values.yaml
port: 80
options: {a: b}
extra: |
  a: 1
  b: c: d
# ^^^^^^^ config-syntax
#- templates/files.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  a.toml: |
    port = {{ .Values.port }}
    host = localhost
#   ^^^^^^^^^^^^^^^^ config-syntax
  b.yaml: |
    {{- .Values.extra | nindent 4 }}
  c.json: {{ toJson .Values.options | quote }}
"#,
    )
    .assert_messages(expect![[r#"
        `b.yaml` is not valid YAML, so the program that reads it fails. A value with a colon before a space or at its end must be in quotes.
        `a.toml` is not valid TOML, so the program that reads it fails. The parser says: string values must be quoted, expected literal string.
    "#]]);
}

#[test]
fn annotations_are_checked_wherever_they_are_written() {
    check_file(
        "
apiVersion: v1
kind: ServiceAccount
metadata:
  name: web
  annotations:
    helm.sh/hook: Pre-Install, post-upgade
#                 ^^^^^^^^^^^^^^^^^^^^^^^^ misspelt-annotation
    argocd.argoproj.io/hook-delete-policy: hook-succeeded
#                                          ^^^^^^^^^^^^^^ misspelt-annotation
    argocd.argoproj.io/sync-options: Replace=false,Prune=False
#                                    ^^^^^^^^^^^^^^^^^^^^^^^^^ misspelt-annotation
    kustomize.toolkit.fluxcd.io/prune: 'false'
#                                      ^^^^^^^ misspelt-annotation
    kustomize.toolkit.fluxcd.io/force: Enabled
    kustomize.toolkit.fluxcd.io/reconcile: enabled
---
apiVersion: example.com/v1
kind: Release
metadata: {name: web}
spec:
  podAnnotations:
    reloader.stakater.co/auto: 'true'
#   ^^^^^^^^^^^^^^^^^^^^^^^^^ misspelt-annotation
",
    )
    .assert_messages(expect![[r#"
        `post-upgade` means nothing to Helm here. Did you mean `post-upgrade`?
        `hook-succeeded` means nothing to Argo CD here. Did you mean `HookSucceeded`?
        `Prune=False` means nothing to Argo CD here. Did you mean `Prune=false`?
        `false` means nothing to Flux here. Did you mean `disabled`?
        This is no annotation of Reloader, so it has no effect. Did you mean `reloader.stakater.com/auto`?
    "#]]);
}

#[test]
fn tls_must_cover_one_host() {
    let ingress =
        |spec: &str| format!("apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {{name: web}}\nspec:\n{spec}");
    check_file(&ingress(
        "  rules: [{host: a.example.com}]\n  tls:\n  - hosts: [a.example.com]\n  - secretName: web\n#   ^^^^^^^^^^ tls-covers-no-host",
    ))
    .assert_messages(expect![[r#"
        A dash parts `web` from its hosts, so `a.example.com` gets the controller's default certificate. Make the two entries one.
    "#]]);
    check_file(&ingress(
        "  rules: [{host: a.b.example.com}]\n  tls:\n  - hosts: ['*.example.com']\n#           ^^^^^^^^^^^^^^^ tls-covers-no-host",
    ))
    .assert_messages(expect![[r#"
        `tls` lists none of this Ingress's hosts, so `a.b.example.com` gets the controller's default certificate, unless another covers it. List the hosts of `rules` here.
    "#]]);
    for fine in [
        "  rules: [{host: a.example.com}, {host: a.example.org}]\n  tls: [{hosts: ['*.example.com']}]",
        "  rules: [{host: a.example.com}]\n  tls: [{secretName: web}]",
        "  rules: [{host: '${HOST}'}]\n  tls: [{hosts: [a.example.com]}]",
        "  rules: [{host: a.example.com}, {}]\n  tls: [{hosts: [b.example.com]}]",
    ] {
        check_file(&ingress(fine));
    }
}

#[test]
fn data_that_may_be_moved_or_is_a_cache_is_not_reported() {
    let rules = |container: &str, volume: &str| {
        let text = format!(
            "apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {{name: db}}\nspec:\n  template:\n    spec:\n      \
             containers: [{{name: db, {container}}}]\n      volumes: [{volume}]"
        );
        let found = findings_of(&text, &super::data_folder::NOT_KEPT).into_iter().map(|it| it.diagnostic.rule.id);
        Vec::from_iter(found.filter(|it| ["data-not-kept", "claim-misses-data"].contains(it)))
    };
    let mounted =
        |image: &str, path: &str| format!("image: {image}, volumeMounts: [{{name: data, mountPath: {path}}}]");
    assert_eq!(rules("image: postgres", ""), ["data-not-kept"]);
    assert_eq!(rules(&mounted("postgres", "/var/lib/postgres"), ""), ["claim-misses-data"]);
    assert_eq!(rules(&mounted("redis", "/var/lib/redis"), ""), ["claim-misses-data"]);
    let empty = "{name: data, emptyDir: {}}";
    assert_eq!(rules(&mounted("influxdb:1.8-alpine", "/var/lib/influxdb"), empty), ["data-not-kept"]);
    assert_eq!(rules(&mounted("influxdb:2.7", "/var/lib/influxdb"), ""), ["claim-misses-data"]);
    assert_eq!(rules(&mounted("example.com/shop-grafana:1", "/var/lib/grafana"), empty), ["data-not-kept"]);
    for (container, volume) in [
        (mounted("redis", "/store") + ", workingDir: /store/db", ""),
        (mounted("influxdb:1.8", "/var/lib/influxdb"), ""),
        (mounted("example.com/mysql-exporter:1", "/var/lib/mysql"), empty),
        (mounted("example.com/shop:1", "/data"), empty),
        (mounted("postgres", "/var/lib/postgresql/data/"), ""),
        (mounted("postgres", "/data") + ", env: [{name: PGDATA, value: /data/pg}]", ""),
        (mounted("postgres", "/backups"), ""),
        (mounted("redis", "/data"), "{name: data, emptyDir: {}}"),
        ("image: postgres, command: [psql]".to_owned(), ""),
    ] {
        assert_eq!(rules(&container, volume), [""; 0], "{container}");
    }
}
