//! The server across files: indexing, changes on disk, and unsaved buffers.

use serde_json::{Value, json};

use crate::client::{Client, Editor, problems, uri};
use crate::project::{Project, pod};

fn limit_range(most: &str) -> String {
    format!(
        "apiVersion: v1\nkind: LimitRange\nmetadata: {{name: sizes}}\nspec: {{limits: [{{type: Container, max: {{memory: {most}}}}}]}}\n"
    )
}

pub fn wait_for(client: &mut Client, uri: &str, expected: &[&str]) -> Value {
    loop {
        let published =
            client.wait(|it| it["method"] == "textDocument/publishDiagnostics" && it["params"]["uri"] == uri);
        if problems(&published["params"]) == expected {
            return published["params"].clone();
        }
    }
}

pub fn open(client: &mut Client, uri: &str, text: &str) {
    client.notify(
        "textDocument/didOpen",
        json!({"textDocument": {"uri": uri, "languageId": "yaml", "version": 1, "text": text}}),
    );
}

#[test]
fn changes_on_disk_are_followed_with_no_word_from_the_editor() {
    let project = Project::new(&[("k8s/range.yaml", &limit_range("1Gi")), ("k8s/web.yaml", &pod("2Gi"))]);
    let (mut client, web) = (Client::start(Editor::Neovim, &project), uri(&project, "k8s/web.yaml"));
    open(&mut client, &web, &pod("2Gi"));
    let published = wait_for(&mut client, &web, &["limit-range-bounds"]);
    assert_eq!(
        published["diagnostics"][0]["relatedInformation"][0]["location"]["uri"],
        uri(&project, "k8s/range.yaml")
    );
    client.wait(|it| it["method"] == "$/progress" && it["params"]["value"]["kind"] == "end");

    project.write("k8s/range.yaml", limit_range("4Gi"));
    wait_for(&mut client, &web, &[]);
    project.write("k8s/second.yaml", limit_range("1Gi").replace("sizes", "small"));
    wait_for(&mut client, &web, &["limit-range-bounds"]);
    project.write(".gitignore", "second.yaml\n");
    wait_for(&mut client, &web, &[]);
    client.expect("workspace/inlayHint/refresh");
    client.stop();
}

#[test]
fn an_unsaved_buffer_wins_until_it_is_closed() {
    let project = Project::new(&[("range.yaml", &limit_range("1Gi"))]);
    let mut client = Client::start(Editor::VsCode, &project);
    let (web, range) = (uri(&project, "web.yaml"), uri(&project, "range.yaml"));
    open(&mut client, &web, &pod("2Gi"));
    wait_for(&mut client, &web, &["limit-range-bounds"]);
    open(&mut client, &range, &limit_range("4Gi"));
    wait_for(&mut client, &web, &[]);
    client.notify("textDocument/didClose", json!({"textDocument": {"uri": range}}));
    wait_for(&mut client, &web, &["limit-range-bounds"]);

    let symbols = client.request("workspace/symbol", json!({"query": "lrsizes"}));
    assert_eq!((&symbols[0]["name"], &symbols[0]["location"]["uri"]), (&json!("LimitRange/sizes"), &json!(range)));
    client.stop();
}
