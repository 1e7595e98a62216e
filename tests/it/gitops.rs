//! Flux and Argo CD repositories, from the cluster's root down to the Pods.

use expect_test::expect;
use serde_json::{Value, json};
use yaml_rust2::{Yaml, YamlLoader};

use crate::client::{Client, Editor, uri};
use crate::project::{Project, assert_text, pod, podsight};

pub fn kustomization(name: &str, spec: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec:\n  sourceRef: {{kind: GitRepository, name: flux-system}}\n  {spec}\n"
    )
}

fn application(source: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: web, namespace: argocd}}\nspec:\n  \
         project: default\n  destination: {{namespace: shop}}\n  source:\n    repoURL: https://git.example/team/shop.git\n    {source}\n"
    )
}

const OWN_URL: (&str, &str) = ("podsight.toml", "repository-urls = ['git@git.example:team/shop']\n");

/// Each finding as `file:line rule`.
pub fn findings(project: &Project, args: &str) -> Vec<String> {
    let report = project.run(&format!("{args} --format json")).json();
    let line = |it: &Value| format!("{}:{} {}", it["file"], it["line"], it["rule"]).replace('"', "");
    report["diagnostics"].as_array().unwrap().iter().map(line).collect()
}

/// Each workload as `namespace/name memory`.
fn workloads(project: &Project) -> Vec<String> {
    let report = project.run("explain --format json").json();
    let line = |it: &Value| format!("{}/{} {}", it["namespace"], it["name"], it["requests"]["memory"]).replace('"', "");
    report["workloads"].as_array().unwrap().iter().map(line).collect()
}

pub fn to_json(yaml: &Yaml) -> Value {
    match yaml {
        Yaml::Hash(map) => map.iter().map(|(key, value)| (key.as_str().unwrap(), to_json(value))).collect(),
        Yaml::Array(items) => items.iter().map(to_json).collect(),
        Yaml::String(text) => json!(text),
        Yaml::Integer(number) => json!(number),
        Yaml::Boolean(value) => json!(value),
        _ => json!(yaml.as_f64()),
    }
}

#[test]
fn render_prints_what_flux_builds() {
    let recorded: serde_json::Map<String, Value> = serde_json::from_str(include_str!("../gitops/flux.json")).unwrap();
    let repository = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/gitops/repository");
    assert!(recorded.len() > 3);
    for (file, expected) in recorded {
        let output = podsight(&repository, &format!("render {file}")).output().unwrap();
        let documents = YamlLoader::load_from_str(&String::from_utf8(output.stdout).unwrap()).unwrap();
        let mut sides = [documents.iter().map(to_json).collect(), expected.as_array().unwrap().clone()];
        sides
            .iter_mut()
            .for_each(|it: &mut Vec<Value>| it.sort_by_key(|it| format!("{}{}", it["kind"], it["metadata"]["name"])));
        assert_eq!(sides[0], sides[1], "{file}");
    }
}

#[test]
fn a_parent_patches_its_children_and_variables_come_from_config_maps() {
    let patch = "path: ./fleet\n  patches:\n  - target: {kind: Kustomization}\n    patch: |\n      \
                 - {op: add, path: /spec/postBuild, value: {substituteFrom: [{kind: ConfigMap, name: sizes}]}}";
    let project = Project::new(&[
        ("clusters/prod/fleet.yaml", &kustomization("fleet", patch)),
        ("fleet/web.yaml", &kustomization("web", "path: ./web\n  targetNamespace: shop")),
        (
            "fleet/sizes.yaml",
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: sizes, namespace: flux-system}\ndata: {SIZE: 3Gi}\n",
        ),
        ("web/web.yaml", &pod("\"${SIZE}\"")),
    ]);
    assert_eq!(workloads(&project), ["shop/web 3Gi"]);
    assert_eq!(findings(&project, "check"), [""; 0]);
    project.write("web/web.yaml", pod("\"${SIZ}\""));
    project.run("check").assert_output(expect![[r#"
        web/web.yaml:11:22: error[unset-variable]: Nothing sets `SIZ`, so the whole Kustomization fails from Flux 2.9 on. Did you mean `SIZE`?
          11 |           memory: "${SIZ}"
             |                      ^^^
             = in prod
             = fix: Change to SIZE

        50% of objects had no schema to check their fields against (2 of 4): 2 Kustomization.
        Run `podsight pull` to get their schemas, or name their CRDs with --crds.
        Checked 4 files: 1 error.
        [status 1]
    "#]]);
}

#[test]
fn a_path_in_another_repository_is_unknown() {
    let ours = kustomization("web", "path: ./wed");
    let project = Project::new(&[("clusters/prod/web.yaml", &ours), ("web/web.yaml", &pod("1Gi"))]);
    assert_eq!(findings(&project, "check"), ["clusters/prod/web.yaml:6 deployed-path-missing"]);
    project.run("check").assert_output(expect![[r#"
        clusters/prod/web.yaml:6:9: error[deployed-path-missing]: This repository has no folder `./wed`, so `Kustomization/web` deploys nothing. Did you mean `./web`?
           6 |   path: ./wed
             |         ^^^^^
             = in prod
             = fix: Change to ./web

        50% of objects had no schema to check their fields against (1 of 2): 1 Kustomization.
        Run `podsight pull` to get their schemas, or name their CRDs with --crds.
        Checked 2 files: 1 error.
        [status 1]
    "#]]);
    project.write("clusters/prod/web.yaml", ours.replace("name: flux-system}", "name: upstream}"));
    assert_eq!(findings(&project, "check"), [""; 0]);
}

#[test]
fn an_application_is_followed_only_where_its_address_is_this_repository() {
    let project = Project::new(&[
        ("argo/web.yaml", &application("path: web\n    kustomize: {namePrefix: blue-}")),
        ("web/kustomization.yaml", "resources: [web.yaml]\n"),
        ("web/web.yaml", &pod("1Gi")),
    ]);
    assert_eq!(workloads(&project), ["null/web 1Gi"]);
    project.write(OWN_URL.0, OWN_URL.1);
    assert_eq!(workloads(&project), ["shop/blue-web 1Gi"]);
}

#[test]
fn an_application_set_makes_an_application_for_each_combination() {
    let set = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: all, namespace: argocd}\nspec:\n  \
        generators:\n  - matrix:\n      generators:\n      - list: {elements: [{stage: dev}, {stage: prod}]}\n      \
        - git: {repoURL: 'https://git.example/team/shop', revision: HEAD, directories: [{path: apps/*}]}\n  \
        template:\n    metadata: {name: '{{path.basename}}-{{stage}}'}\n    spec:\n      project: default\n      \
        destination: {namespace: '{{stage}}'}\n      source: {repoURL: 'https://git.example/team/shop', path: '{{path}}'}\n";
    let project =
        Project::new(&[OWN_URL, (".git/HEAD", ""), ("argo/all.yaml", set), ("apps/web/web.yaml", &pod("1Gi"))]);
    assert_eq!(workloads(&project), ["dev/web 1Gi", "prod/web 1Gi"]);
}

#[test]
fn a_monitor_names_a_port_of_the_service_that_it_selects() {
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: web, labels: {app: web}}\nspec: {ports: [{name: metrics, port: 80}]}\n";
    let monitor = "apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: {name: web}\n\
                   spec:\n  selector: {matchLabels: {app: web}}\n  endpoints: [{port: metric}]\n";
    let project = Project::new(&[("service.yaml", service), ("monitor.yaml", monitor)]);
    assert_eq!(findings(&project, "check"), ["monitor.yaml:6 service-unknown-port"]);
    project.write("monitor.yaml", monitor.replace("metric}", "metrics}"));
    assert_eq!(findings(&project, "check"), [""; 0]);
}

#[test]
fn a_secret_that_a_controller_makes_is_not_missing() {
    let user = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\nimagePullSecrets: [{name: login}]\n";
    let project = Project::new(&[("podsight.toml", "[rules]\nmissing-reference = 'warning'\n"), ("web.yaml", user)]);
    assert_eq!(findings(&project, "check"), ["web.yaml:4 missing-reference"]);
    project.write("login.yaml", "apiVersion: external-secrets.io/v1\nkind: ExternalSecret\nmetadata: {name: login}\n");
    assert_eq!(findings(&project, "check"), [""; 0]);
}

#[test]
fn definition_leads_to_a_dependency_and_to_a_path() {
    let web = kustomization("web", "path: ./web\n  dependsOn: [{name: base}]");
    let project = Project::new(&[
        ("clusters/prod/web.yaml", &web),
        ("clusters/prod/base.yaml", &kustomization("base", "path: ./base")),
        ("base/namespace.yaml", "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n"),
        ("web/web.yaml", &pod("1Gi")),
    ]);
    let (mut client, file) = (Client::start(Editor::Neovim, &project), uri(&project, "clusters/prod/web.yaml"));
    client.wait(|it| it["method"] == "$/progress" && it["params"]["value"]["kind"] == "end");
    client.open(&file, &web);
    for (line, character, target) in [(6, 23, "clusters/prod/base.yaml"), (5, 11, "web/web.yaml")] {
        let at = json!({"textDocument": {"uri": file}, "position": {"line": line, "character": character}});
        let found = client.request("textDocument/definition", at);
        assert_eq!((found.as_array().unwrap().len(), &found[0]["uri"]), (1, &json!(uri(&project, target))));
    }
    client.stop();
}

const CHART: [(&str, &str); 3] = [
    ("charts/web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n"),
    ("charts/web/values.yaml", "image: web:1\nmemory: 1Gi\n"),
    (
        "charts/web/templates/pod.yaml",
        "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}\nspec:\n  containers:\n  - name: web\n    \
         image: {{ .Values.image }}\n    resources:\n      limits:\n        memory: {{ .Values.memory }}\n",
    ),
];

fn release(chart: &str, rest: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: front, namespace: shop}}\nspec:\n  \
         chart: {{spec: {chart}}}\n  {rest}\n"
    )
}

#[test]
fn a_release_renders_its_chart_with_its_values_and_post_renderers() {
    let chart = "{chart: ./charts/web, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}";
    let project = Project::new(&CHART);
    project.write("clusters/prod/web.yaml", release(chart, "values: {memory: 128m}"));
    assert_eq!(findings(&project, "check"), ["clusters/prod/web.yaml:6 fractional-bytes"]);

    let patch =
        "{target: {kind: Pod}, patch: '[{op: replace, path: /spec/containers/0/resources/limits/memory, value: 3Gi}]'}";
    project.write(
        "clusters/prod/web.yaml",
        release(chart, &format!("postRenderers: [{{kustomize: {{patches: [{patch}]}}}}]")),
    );
    assert_text(&workloads(&project).join(", "), expect!["shop/front 3Gi"]);
    project.run("render clusters/prod/web.yaml").assert_output(expect![[r#"
        apiVersion: v1
        kind: Pod
        metadata:
          name: front
          namespace: shop
        spec:
          containers:
          - image: web:1
            name: web
            resources:
              limits:
                memory: 3Gi
        [status 0]
    "#]]);
}

#[test]
fn an_application_gives_its_chart_files_and_parameters() {
    let project = Project::new(&CHART);
    project.write(OWN_URL.0, OWN_URL.1);
    project.write("stages/prod.yaml", "memory: 2Gi\n");
    let helm = "helm: {valueFiles: [/stages/prod.yaml], parameters: [{name: image, value: 'web:a,b'}]}";
    project.write("argo/web.yaml", application(&format!("path: charts/web\n    {helm}")));
    assert_text(&workloads(&project).join(", "), expect!["shop/web 2Gi"]);
    project.run("render argo/web.yaml").assert_output(expect![[r#"
        apiVersion: v1
        kind: Pod
        metadata:
          name: web
          namespace: shop
        spec:
          containers:
          - image: web:a,b
            name: web
            resources:
              limits:
                memory: 2Gi
        [status 0]
    "#]]);

    // Nothing but the Application tells that this file holds values.
    project.write("stages/prod.yaml", "memory: 128m\n");
    project.run("check").assert_output(expect![[r#"
        argo/web.yaml:10:79: warning[invalid-image]: `web:a,b` is not an image reference, so the container never starts. A tag has up to 128 letters, digits, `_`, `.` and `-`, and starts with neither of the last two.
          10 | …les: [/stages/prod.yaml], parameters: [{name: image, value: 'web:a,b'}]}
             |                                                              ^^^^^^^^^
             = in prod
             = see charts/web/templates/pod.yaml:8:12: rendered here

        stages/prod.yaml:1:9: warning[fractional-bytes]: `128m` is 0.128 bytes: a lower-case `m` means thousandths. With this limit the container never starts. Write `128Mi`. (In Application `web`.)
           1 | memory: 128m
             |         ^^^^
             = in prod
             = see charts/web/templates/pod.yaml:11:17: rendered here
             = fix (--fix): Change to 128Mi

        50% of objects had no schema to check their fields against (1 of 2): 1 Application.
        Run `podsight pull` to get their schemas, or name their CRDs with --crds.
        Checked 4 files: 2 warnings.
        --fix can fix 1 finding.
        [status 1]
    "#]]);
}

#[test]
fn an_application_from_a_chart_has_whole_values_only_if_that_chart_has() {
    let project = Project::new(&CHART);
    project.write(OWN_URL.0, OWN_URL.1);
    project.write(".git/HEAD", "");
    project.write("charts/web/templates/NOTES.txt", "{{ required \"Give a stage.\" .Values.stage }}");
    project.write("root/Chart.yaml", "apiVersion: v2\nname: root\nversion: 1.0.0\n");
    project.write("root/values.yaml", "stage:\n");
    let with =
        |helm: &str| project.write("root/templates/web.yaml", application(&format!("path: charts/web\n    {helm}")));
    with("helm: {parameters: [{name: stage, value: '{{ .Values.stage }}'}]}");
    assert_eq!(findings(&project, "check"), [""; 0]);
    project.run("check --set stage=").assert_output(expect![[r#"
        charts/web/templates/NOTES.txt:1:4: error[helm-template-fails]: The chart stops the render here: Give a stage.
           1 | {{ required "Give a stage." .Values.stage }}
             |    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^

        root/templates/web.yaml:10:47: error[helm-template-fails]: The chart stops the render here: Give a stage.
          10 |     helm: {parameters: [{name: stage, value: '{{ .Values.stage }}'}]}
             |                                               ^^^^^^^^^^^^^^^^^^^
             = in in-cluster
             = see charts/web/templates/NOTES.txt:1:4: the template stops here

        34% of objects had no schema to check their fields against (1 of 3): 1 Application.
        Run `podsight pull` to get their schemas, or name their CRDs with --crds.
        Checked 5 files: 2 errors.
        [status 1]
    "#]]);
    with("helm: {valueFiles: ['values-{{ .Values.stage }}.yaml']}");
    assert_eq!(findings(&project, "check"), [""; 0]);
    project.run("check --set stage=").assert_output(expect![[r#"
        charts/web/templates/NOTES.txt:1:4: error[helm-template-fails]: The chart stops the render here: Give a stage.
           1 | {{ required "Give a stage." .Values.stage }}
             |    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^

        root/templates/web.yaml:10:33: error[deployed-path-missing]: This repository has no file `values-.yaml`, so `Application/web` deploys nothing.
          10 |     helm: {valueFiles: ['values-{{ .Values.stage }}.yaml']}
             |                                 ^^^^^^^^^^^^^^^^^^^
             = in in-cluster

        34% of objects had no schema to check their fields against (1 of 3): 1 Application.
        Run `podsight pull` to get their schemas, or name their CRDs with --crds.
        Checked 5 files: 2 errors.
        [status 1]
    "#]]);
    project.write("root/values-dev.yaml", "stage: dev\n");
    project.write("charts/web/values-dev.yaml", "stage: dev\n");
    project.write("root/values-prod.yaml", "stage: prod\n");
    assert_eq!(findings(&project, "check"), ["root/values-prod.yaml:1 deployed-path-missing"]);
}
