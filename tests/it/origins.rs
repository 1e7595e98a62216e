//! A finding stands where its value is written, however many tools pass that value on.

use expect_test::expect;

use crate::gitops::kustomization;
use crate::project::Project;

const OWN_URL: (&str, &str) = ("podsight.toml", "repository-urls = ['https://git.example/fleet']\n");
const WEB: [(&str, &str); 3] = [
    ("web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n"),
    ("web/values.yaml", "port: 80\nextra: ''\n"),
    (
        "web/templates/service.yaml",
        "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  ports:\n    - port: {{ .Values.port }}\n  \
         {{- tpl .Values.extra . | nindent 2 }}\n",
    ),
];
const POD: &str =
    "apiVersion: v1\nkind: Pod\nmetadata: {name: web, namespace: shop}\nspec:\n  containers:\n    - name: web\n";

fn with_web(files: &[(&str, &str)]) -> Project {
    let project = Project::new(&[&WEB[..], &[OWN_URL], files].concat());
    project.git("init");
    project
}

/// A chart that makes an Application of `web` for each of its `apps`, with this text after `values:`.
fn app_of_apps(printing: &str, values: &str) -> Project {
    let template = format!(
        "{{{{- range .Values.apps }}}}\n---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {{{{ .name }}}}}}\n\
         spec:\n  project: default\n  destination: {{namespace: {{{{ .name }}}}}}\n  source:\n    repoURL: https://git.example/fleet\n    \
         path: {{{{ .path | default \"web\" }}}}\n    helm:\n      values: {printing}\n{{{{- end }}}}\n"
    );
    with_web(&[
        ("root/Chart.yaml", "apiVersion: v2\nname: root\nversion: 1.0.0\n"),
        ("root/values.yaml", values),
        ("root/templates/apps.yaml", &template),
    ])
}

#[test]
fn through_every_way_of_printing_values_into_a_string() {
    let as_map = "apps:\n  - name: a\n    values:\n      extra: ''\n      port: 99999\n";
    let as_text = "apps:\n  - name: a\n    values: |\n      extra: ''\n      port: 99999\n";
    for (printing, values) in [
        ("|\n        {{- toYaml .values | nindent 8 }}", as_map),
        ("{{ toYaml .values | quote }}", as_map),
        ("{{ toJson .values | squote }}", as_map),
        ("|\n        port: {{ .values.port }}", as_map),
        ("|\n        {{- .values | nindent 8 }}", as_text),
    ] {
        for newline in ["\n", "\r\n"] {
            let project = app_of_apps(printing, &values.replace('\n', newline));
            assert_eq!(crate::gitops::findings(&project, "check"), ["root/values.yaml:5 out-of-range"], "{printing}");
        }
    }
}

#[test]
fn a_value_that_the_root_template_spells_out_is_shown_there() {
    let project =
        app_of_apps("|\n        extra: {{ .extra | quote }}\n        port: 99999", "apps: [{name: a, extra: '#'}]\n");
    project.run("check").assert_output(expect![[r#"
        root/templates/apps.yaml:15:15: error[out-of-range]: `port` must be from 1 to 65535, not 99999.
          15 |         port: 99999
             |               ^^^^^
             = in in-cluster
             = see web/templates/service.yaml:6:13: rendered here

        50% of objects had no schema to check their fields against (1 of 2): 1 Application.
        Run `podsight pull` to get their schemas, or name their CRDs with --crds.
        Checked 4 files: 1 error.
        [status 1]
    "#]]);
}

#[test]
fn a_value_that_several_releases_share_needs_only_one_reader() {
    let values = "shared:\n  port: 81\n  prot: 82\napps: [{name: a}, {name: b, path: empty}]\n";
    let project = app_of_apps("|\n        {{- toYaml $.Values.shared | nindent 8 }}", values);
    project.write("empty/Chart.yaml", "apiVersion: v2\nname: empty\nversion: 1.0.0\n");
    project.run("check").assert_output(expect![[r#"
        root/values.yaml:3:3: warning[helm-unread-value]: No template reads `prot`, so it has no effect. Did you mean `port`? (In Application `a`, and likewise in `b`.)
           3 |   prot: 82
             |   ^^^^
             = in in-cluster

        67% of objects had no schema to check their fields against (2 of 3): 2 Application.
        Run `podsight pull` to get their schemas, or name their CRDs with --crds.
        Checked 6 files: 1 warning.
        [status 1]
    "#]]);
}

#[test]
fn into_a_block_of_yaml_in_the_values() {
    let project =
        with_web(&[("web/values-prod.yaml", "extra: |\n  # {{ .Release.Name }}\n  sessionAffinity: ClientIp\n")]);
    project.run("check").assert_output(expect![[r#"
        web/values-prod.yaml:3:20: error[invalid-value]: `ClientIp` is not a value of `sessionAffinity`. Write `ClientIP`.
           3 |   sessionAffinity: ClientIp
             |                    ^^^^^^^^
             = in prod
             = see web/values-prod.yaml:1:8: the value comes from here
             = see web/templates/service.yaml:7:3: rendered here
             = fix (--fix): Change to ClientIP

        Checked 3 files: 1 error.
        --fix can fix 1 finding.
        1 object checked against a schema, none skipped.
        [status 1]
    "#]]);
}

#[test]
fn from_the_set_flag() {
    with_web(&[]).run("check web --set port=99999").assert_output(expect![[r#"
        web/templates/service.yaml:6:13: error[out-of-range]: `port` must be from 1 to 65535, not 99999. (The value comes from `--set`.)
           6 |     - port: {{ .Values.port }}
             |             ^^^^^^^^^^^^^^^^^^

        Checked 2 files: 1 error.
        1 object checked against a schema, none skipped.
        [status 1]
    "#]]);
}

#[test]
fn through_the_parameters_of_an_application_set() {
    for (dialect, tag) in [("false", "{{port}}"), ("true", "{{ .port }}")] {
        for helm in [format!("parameters: [{{name: port, value: '{tag}'}}]"), format!("values: 'port: {tag}'")] {
            let set = format!(
                "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: web}}\nspec:\n  goTemplate: {dialect}\n  \
                 generators:\n    - list:\n        elements:\n          - port: '99999'\n  template:\n    metadata: {{name: web}}\n    \
                 spec:\n      project: default\n      destination: {{namespace: shop}}\n      source:\n        \
                 repoURL: https://git.example/fleet\n        path: web\n        helm:\n          {helm}\n"
            );
            let report = with_web(&[("clusters/prod/set.yaml", &set)]).run("check --format json").json();
            let finding = &report["diagnostics"][0];
            let mut places = finding["related"].as_array().unwrap().iter().chain([finding]);
            assert!(places.any(|it| it["file"] == "clusters/prod/set.yaml" && it["line"] == 9), "{helm}: {finding}");
        }
    }
}

#[test]
fn from_a_flux_variable() {
    let pod = format!("{POD}      image: web:1\n      ports: [{{containerPort: '${{PORT}}'}}]\n");
    let apps = kustomization("apps", "path: ./apps\n  postBuild:\n    substitute:\n      PORT: '99999'");
    let project = Project::new(&[("apps/pod.yaml", &pod), ("clusters/prod/apps.yaml", &apps)]);
    project.run("check").assert_output(expect![[r#"
        apps/pod.yaml:8:31: error[out-of-range]: `containerPort` must be from 1 to 65535, not 99999.
           8 |       ports: [{containerPort: '${PORT}'}]
             |                               ^^^^^^^^^
             = in prod
             = see clusters/prod/apps.yaml:9:13: the value comes from here

        50% of objects had no schema to check their fields against (1 of 2): 1 Kustomization.
        Run `podsight pull` to get their schemas, or name their CRDs with --crds.
        Checked 2 files: 1 error.
        1 advice note hidden; see all with --min-severity info.
        [status 1]
    "#]]);
}

#[test]
fn each_part_of_an_image_to_where_it_was_set() {
    let project = Project::new(&[
        ("base/pod.yaml", &format!("{POD}      image: web:1\n    - name: side\n      image: shop/Side:1\n")),
        ("base/kustomization.yaml", "resources: [pod.yaml]\n"),
        (
            "prod/kustomization.yaml",
            "resources: [../base]\nimages:\n  - {name: web, newTag: 2+build}\n  - {name: shop/Side, newTag: '2'}\n",
        ),
    ]);
    project.run("check").assert_output(expect![[r#"
        base/pod.yaml:9:14: warning[invalid-image]: `shop/Side:2` is not an image reference, so the container never starts. The repository must be in lower case.
           9 |       image: shop/Side:1
             |              ^^^^^^^^^^^
             = in prod
             = see prod/kustomization.yaml:4:31: the value comes from here

        prod/kustomization.yaml:3:25: warning[invalid-image]: `web:2+build` is not an image reference, so the container never starts. A tag has up to 128 letters, digits, `_`, `.` and `-`, and starts with neither of the last two.
           3 |   - {name: web, newTag: 2+build}
             |                         ^^^^^^^
             = in prod
             = see base/pod.yaml:7:14: the value comes from here

        Checked 3 files: 2 warnings.
        1 advice note hidden; see all with --min-severity info.
        1 object checked against a schema, none skipped.
        [status 1]
    "#]]);
}
