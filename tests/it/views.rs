//! What the VS Code extension asks for, and the edits that go with a moved file.

use serde_json::{Value, json};

use crate::client::{Client, Editor, range, uri};
use crate::project::{Project, assert_has, pod};

fn start(project: &Project) -> Client {
    let mut parameters = Editor::VsCode.parameters(project);
    parameters["capabilities"]["experimental"] = json!({"podsightExtension": true});
    let mut client = Client::start_with(parameters, project);
    client.expect("podsight/workspaceChanged");
    client
}

fn run(client: &mut Client, command: &str, argument: Value) -> Value {
    client.request("workspace/executeCommand", json!({"command": command, "arguments": [argument]}))
}

fn overlays() -> Project {
    Project::new(&[
        ("base/web.yaml", &pod("700M")),
        ("base/kustomization.yaml", "resources: [web.yaml]\nsecretGenerator: [{name: db, literals: [key=hunter2]}]\n"),
        ("dev/kustomization.yaml", "resources: [../base]\n"),
        ("prod/kustomization.yaml", "resources: [../base]\nnamespace: shop\n"),
    ])
}

#[test]
fn a_rendering_has_a_choice_of_units_and_a_source_for_each_line() {
    let project = overlays();
    let (web, mut client) = (uri(&project, "base/web.yaml"), start(&project));
    let first = run(&mut client, "podsight.renderFile", json!({"uri": web}));
    let names: Vec<_> = first["units"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["dev", "prod", "base"]);
    let prod = run(&mut client, "podsight.renderFile", json!({"uri": web, "unit": first["units"][1]["id"]}));
    let source =
        |text: &str| &prod["sources"][prod["text"].as_str().unwrap().lines().position(|it| it.contains(text)).unwrap()];
    assert_eq!(*source("memory"), json!({"uri": web, "line": 10, "character": 18}));
    assert_eq!(
        *source("namespace"),
        json!({"uri": uri(&project, "prod/kustomization.yaml"), "line": 1, "character": 11})
    );
    assert!(!prod["text"].as_str().unwrap().contains("Secret"));
    let whole = run(&mut client, "podsight.renderFile", json!({"uri": uri(&project, "dev/kustomization.yaml")}));
    assert_has(
        whole["text"].as_str().unwrap(),
        &format!("key: {}", project.run("render dev").stdout.split("key: ").nth(1).unwrap()),
    );
}

#[test]
fn a_hover_leads_with_the_answer_and_links_to_the_rest() {
    let project = overlays();
    let (web, mut client) = (uri(&project, "base/web.yaml"), start(&project));
    assert!(!client.open(&web, &pod("700M")).to_string().contains('`'));
    let mut hover = |line, column| client.hover(&web, line, column)["contents"]["value"].as_str().unwrap().to_owned();
    assert!(hover(10, 19).starts_with("As a **limit**"));
    let resources = hover(8, 8);
    assert!(resources.starts_with("**QoS: Burstable**") && !resources.contains("promql"), "{resources}");
    assert_has(&resources, "[More…](command:podsight.showPage?");
    let place = json!({"textDocument": {"uri": web}, "position": {"line": 8, "character": 8}});
    assert_has(run(&mut client, "podsight.describe", place)["markdown"].as_str().unwrap(), "promql");
    assert_eq!(run(&mut client, "podsight.describe", json!({"rule": "no-requests"}))["title"], "no-requests");
}

#[test]
fn moving_a_file_edits_the_kustomization_that_names_it() {
    let project = overlays();
    let files = json!([{"oldUri": uri(&project, "base/web.yaml"), "newUri": uri(&project, "base/pods/web.yaml")}]);
    let edit = start(&project).request("workspace/willRenameFiles", json!({"files": files}));
    assert_eq!(
        edit["documentChanges"][0]["edits"],
        json!([{"range": range((0, 12), (0, 20)), "newText": "pods/web.yaml"}])
    );
}
