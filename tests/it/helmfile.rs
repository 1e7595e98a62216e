//! helmfile: the verdicts that tests/helmfile/record.py has recorded of the real one, and where findings are shown.

use expect_test::expect;
use serde_json::{Map, Value};
use yaml_rust2::YamlLoader;

use crate::gitops::to_json;
use crate::project::Project;

const CASES: &str = include_str!("../helmfile/cases.txt");

/// A line `#- path` starts each file.
fn project(text: &str) -> Project {
    let project = Project::of_text(text);
    project.git("init");
    project
}

#[test]
fn render_prints_what_helmfile_does() {
    let recorded: Map<String, Value> = serde_json::from_str(include_str!("../helmfile/verdicts.json")).unwrap();
    let (shared, cases) = CASES.split_once("=== ").unwrap();
    assert_eq!(cases.split("=== ").count(), recorded.len(), "run tests/helmfile/record.py");
    for (name, case) in cases.split("=== ").filter_map(|it| it.split_once('\n')) {
        let (project, root) = (project(&format!("{shared}{case}")), &case[3..case.find('\n').unwrap()]);
        let run = project.run(&format!("render {root}"));
        let mut objects: Vec<Value> = YamlLoader::load_from_str(&run.stdout).unwrap().iter().map(to_json).collect();
        objects.sort_by_key(|it| it["metadata"]["name"].to_string());
        let found = if run.status == 0 { Value::Array(objects) } else { Value::Null };
        assert_eq!(found, recorded[name], "{name}: {}", run.stderr);
        assert_eq!(project.run("check").status, i32::from(found.is_null()), "{name}");
    }
}

#[test]
fn a_finding_stands_on_the_value_of_its_environment() {
    let project = project(
        "#- web/Chart.yaml\n{apiVersion: v2, name: web, version: 1.0.0}\n#- web/values.yaml\n{port: 80, token: ''}\n\
         #- web/templates/web.yaml\napiVersion: v1\nkind: Service\nmetadata: {name: web, annotations: {a: '{{ .Values.token }}'}}\n\
         spec:\n  ports:\n  - port: {{ .Values.port }}\n\
         #- helmfile.yaml\nenvironments:\n  staging: {values: [{port: 80}]}\n  prod: {values: [prod.yaml]}\n---\n\
         repositories: [{name: shop, url: 'https://charts.example'}]\nreleases:\n\
         - {name: web, chart: ./web, values: [web.yaml.gotmpl]}\n- {name: db, chart: shop/db}\n\
         #- prod.yaml\nport: 99999\n\
         #- web.yaml.gotmpl\nport: {{ .Values.port }}\ntoken: {{ exec \"touch\" (list \"ran\") | quote }}\nprot: 1\n",
    );
    project.run("check").assert_output(expect![[r#"
        web.yaml.gotmpl:3:1: warning[helm-unread-value]: No template reads `prot`, so it has no effect. Did you mean `port`? (In releases `prod/web` and `staging/web`.)
           3 | prot: 1
             | ^^^^
             = in prod and staging

        Not checked: helmfile.yaml:8: This is not pulled, so its objects are not known. Run `podsight pull`.
        Checked 4 files: 1 warning.
        1 object checked against a schema, none skipped.
        [status 1]
    "#]]);
    assert_eq!(project.run("check ran").status, 2, "a template ran a program");
}

#[test]
fn environments_behind_a_condition_are_found() {
    let project = project(
        "#- helmfile.yaml.gotmpl\nenvironments:\n{{ if eq .Environment.Name \"default\" }}\n  default: {values: [{a: 1}]}\n\
         {{ else }}\n  prod: {values: [{a: 2}]}\n{{ end }}\n---\nreleases: [{name: web, chart: ./web}]\n\
         #- web/a.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n",
    );
    project.run("list environments").assert_output(expect![[r#"
          Environment  Units  Objects
          default      1      1
          prod         1      1
        [status 0]
    "#]]);
}
