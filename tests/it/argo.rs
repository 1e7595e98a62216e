//! What the record of the real Argo CD does not reach: limits, settings, messages, and what is not followed.

use expect_test::expect;
use serde_json::Value;

use crate::project::{Project, assert_text, pod};

const SETTINGS: &str = "repository-urls = ['https://git.example/shop']\n";

fn set(generator: &str, name: &str, path: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: all, namespace: argocd}}\nspec:\n  \
         generators:\n  - {generator}\n  template:\n    metadata: {{name: '{name}'}}\n    spec:\n      project: default\n      \
         destination: {{name: in-cluster, namespace: '{name}'}}\n      \
         source: {{repoURL: 'https://git.example/shop', path: '{path}'}}\n"
    )
}

fn project(deployer: &str) -> Project {
    Project::new(&[("podsight.toml", SETTINGS), ("argo/all.yaml", deployer), ("apps/web/web.yaml", &pod("1Gi"))])
}

/// The findings, what was not checked, and the namespace of each workload that is deployed.
fn outcome(project: &Project) -> String {
    let (report, mut text) = (project.run("check --format json").json(), String::new());
    for (list, key) in [("diagnostics", "rule"), ("notChecked", "reason")] {
        for it in report[list].as_array().unwrap().iter().filter(|it| it[key] != "no-schema") {
            text += &format!("{}:{} {}: {}\n", it["file"], it["line"], it[key], it["message"]).replace('"', "");
        }
    }
    let workloads = project.run("explain --format json").json();
    let namespaces = workloads["workloads"].as_array().unwrap().iter().map(|it| &it["namespace"]);
    text + &format!("deployed to {:?}\n", Vec::from_iter(namespaces.filter_map(Value::as_str)))
}

#[test]
fn a_set_is_followed_without_git_though_all_of_its_paths_are_templates() {
    let generator = "git: {repoURL: 'https://git.example/shop', revision: HEAD, directories: [{path: apps/*}]}";
    assert_text(
        &outcome(&project(&set(generator, "{{path.basename}}", "{{path}}"))),
        expect![[r#"
            deployed to ["web"]
        "#]],
    );
}

#[test]
fn a_set_past_the_limit_is_an_error_in_check_and_render() {
    let list = |key: &str| {
        format!(
            "{{list: {{elements: [{}]}}}}",
            Vec::from_iter((0..45).map(|it| format!("{{{key}: v{it}}}"))).join(", ")
        )
    };
    let project =
        project(&set(&format!("matrix: {{generators: [{}, {}]}}", list("a"), list("b")), "{{a}}-{{b}}", "apps/web"));
    assert_text(
        &outcome(&project),
        expect![[r#"
            argo/all.yaml:6 limit-exceeded: This ApplicationSet makes more than the limit of 2000 Applications, so none is followed. Split it into several.
            deployed to []
        "#]],
    );
    let run = project.run("render argo/all.yaml");
    assert_eq!((run.status, &*run.stdout, run.stderr.matches("error[limit-exceeded]").count()), (1, "", 1));
}

#[test]
fn clusters_come_from_secrets_or_the_setting_and_are_otherwise_named_as_unknown() {
    let project = project(&set("clusters: {selector: {matchLabels: {stage: prod}}}", "{{name}}", "apps/web"));
    let mut text = outcome(&project);
    let secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: eu\n  \
        labels: {argocd.argoproj.io/secret-type: cluster, stage: prod}\ndata: {name: ZXU=, server: aHR0cHM6Ly9ldQ==}\n";
    project.write("fleet/eu.yaml", secret);
    text += &outcome(&project);
    let cluster = "[[argo-cd-clusters]]\nname = 'us'\nserver = 'https://us'\nlabels = {stage = 'prod'}\n";
    project.write("podsight.toml", format!("{SETTINGS}{cluster}"));
    assert_text(
        &(text + &outcome(&project)),
        expect![[r#"
            argo/all.yaml:6 not-followed: Not all of Argo CD's clusters are in view, so Applications may be missing. Name the clusters in the setting `argo-cd-clusters`.
            deployed to []
            deployed to ["eu"]
            deployed to ["eu", "us"]
        "#]],
    );
}

#[test]
fn the_local_cluster_stands_in_only_where_the_source_does_not_depend_on_it() {
    let outcomes = ["apps/web", "apps/{{name}}"].map(|path| outcome(&project(&set("clusters: {}", "web", path))));
    assert_text(
        &outcomes.concat(),
        expect![[r#"
            argo/all.yaml:6 not-followed: Not all of Argo CD's clusters are in view, so Applications may be missing. Name the clusters in the setting `argo-cd-clusters`.
            deployed to ["web"]
            argo/all.yaml:6 not-followed: Not all of Argo CD's clusters are in view, so Applications may be missing. Name the clusters in the setting `argo-cd-clusters`.
            deployed to []
        "#]],
    );
}

#[test]
fn what_stops_a_set_is_an_error() {
    let mut text = String::new();
    for (generator, name, path) in [
        ("list: {elements: [{app: web, size: 2}]}", "{{app}}", "apps/web"),
        ("list: {elements: [{app: web}, {app: web}]}", "{{app}}", "apps/web"),
        ("list: {elements: [{app: web}]}", "{{ap}}", "apps/web"),
        ("list: {elements: [{app: web}]}", "web", "apps/{{ap}}"),
        ("matrix: {generators: [{list: {elements: [{a: b}]}}, {list: {elements: [{a: c}]}}]}", "web", "apps/web"),
        (
            "merge: {mergeKeys: [a], generators: [{list: {elements: [{a: b}, {a: b}]}}, {list: {elements: []}}]}",
            "web",
            "apps/web",
        ),
    ] {
        text += &outcome(&project(&set(generator, name, path)));
    }
    assert_text(
        &text,
        expect![[r#"
            argo/all.yaml:6 invalid-application: Without `goTemplate`, a parameter must be a string, so no Application is made. Quote it.
            deployed to []
            argo/all.yaml:8 invalid-application: Several Applications are called `web`, so Argo CD applies none of them. Add a parameter to the name.
            deployed to ["web"]
            argo/all.yaml:8 invalid-application: The server refuses an Application called `{{ap}}`. A parameter in it is not set.
            deployed to []
            argo/all.yaml:12 invalid-application: A parameter in `apps/{{ap}}` is not set, so the path leads nowhere.
            deployed to []
            argo/all.yaml:6 invalid-application: Both generators of the matrix set `a`, and to different values, so no Application is made. Rename one, or give a git generator a `pathParamPrefix`.
            deployed to []
            argo/all.yaml:6 invalid-application: One generator gives the same values for these keys twice, so no Application is made.
            deployed to []
        "#]],
    );
}

#[test]
fn what_needs_a_live_service_is_named_and_never_lost() {
    let project = project(&set("list: {elements: [{app: web}]}", "web", "apps/web"));
    project.commit();
    project.write("argo/all.yaml", set("scmProvider: {github: {organization: shop}}", "web", "apps/web"));
    let mut text = project.run("check").transcript() + &project.run("diff --since main").transcript();
    // Later it is listed only if the change touches what it may deploy.
    project.commit();
    project.write("README.md", "Shop\n");
    text += &project.run("diff --since main").transcript();
    project.write("apps/web/main.jsonnet", "{}\n");
    assert_text(
        &(text + &project.run("diff --since main").transcript()),
        expect![[r#"
            Not checked: argo/all.yaml:6: The generator `scmProvider` asks a live service, so its Applications are not known.
            50% of objects had no schema to check their fields against (1 of 2): 1 ApplicationSet.
            Run `podsight pull` to get their schemas, or name their CRDs with --crds.
            Checked 2 files: no findings in what could be checked.
            [status 0]
            == in-cluster ==

            Updated
              ApplicationSet/all in argocd  argo/all.yaml:1
                  `spec.generators[0].scmProvider`: added `{github: {organization: shop}}`
                  `spec.generators[0].list`: removed `{elements: [{app: web}]}`

            Not checked
              argo/all.yaml:6 (ApplicationSet/all)
                  The generator `scmProvider` asks a live service, so its Applications are not known.

            in-cluster: 1 updated. Not checked: 1 file.
            [status 0]
            Nothing that is deployed changes.
            [status 0]
            Not checked
              argo/all.yaml:6 (ApplicationSet/all)
                  The generator `scmProvider` asks a live service, so its Applications are not known.

            No change in what could be checked. Not checked: 1 file.
            [status 0]
        "#]],
    );
}
