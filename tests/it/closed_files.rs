//! Findings for the files that are not open.

use serde_json::{Value, json};

use crate::client::{Client, Editor, problems, uri};
use crate::project::{Project, pod};

#[test]
fn errors_and_warnings_follow_the_disk_and_advice_stays_with_open_files() {
    let project = Project::new(&[("a.yaml", &pod("128m")), ("b/kustomization.yaml", "resources: [web.yaml]\n")]);
    let (a, b) = (uri(&project, "a.yaml"), uri(&project, "b/kustomization.yaml"));
    let mut client = Client::start(Editor::Neovim, &project);
    let found = client.published_for(&a);
    assert_eq!((problems(&found), found["diagnostics"].as_array().unwrap().len()), (vec!["fractional-bytes"], 1));
    assert_eq!(problems(&client.published_for(&b)), ["kustomize-missing-file"]);

    project.write("b/web.yaml", pod("1Gi"));
    assert_eq!(client.published_for(&b)["diagnostics"], json!([]));
    std::fs::remove_file(project.root.join("a.yaml")).unwrap();
    assert_eq!(client.published_for(&a)["diagnostics"], json!([]));
}

#[test]
fn they_follow_an_unsaved_edit_elsewhere_and_come_back_when_a_file_is_closed() {
    let patch = "resources: [web.yaml]\npatches: [{target: {name: web}, patch: '[{op: remove, path: /spec}]'}]\n";
    let project = Project::new(&[
        ("web.yaml", &pod("128m")),
        ("kustomization.yaml", &patch.replace("/spec", "/spec/containers/0/livenessProbe")),
    ]);
    let (web, recipe) = (uri(&project, "web.yaml"), uri(&project, "kustomization.yaml"));
    let mut client = Client::start(Editor::VsCode, &project);
    assert_eq!(problems(&client.published_for(&web)), ["fractional-bytes"]);
    client.open(&web, &pod("1Gi").replace("livenessProbe", "readinessProbe"));
    assert_eq!(problems(&client.published_for(&recipe)).len(), 1);

    client.notify("textDocument/didClose", json!({"textDocument": {"uri": web}}));
    assert_eq!(client.published_for(&recipe)["diagnostics"], json!([]));
    while problems(&client.published_for(&web)) != ["fractional-bytes"] {}
}

#[test]
fn settings_turn_them_off() {
    let project = Project::new(&[("a.yaml", &pod("128m"))]);
    let (a, mut client) = (uri(&project, "a.yaml"), Client::start(Editor::Helix, &project));
    let mut after = |settings: Value| {
        client.notify("workspace/didChangeConfiguration", json!({"settings": {"podsight": settings}}));
        problems(&client.published_for(&a)).len()
    };
    assert_eq!([true, false, true].map(|is_on| after(json!({"workspaceDiagnostics": is_on}))), [1, 0, 1]);
    project.write("podsight.toml", "[rules]\nfractional-bytes = 'off'\n");
    assert_eq!(client.published_for(&a)["diagnostics"], json!([]));
}
