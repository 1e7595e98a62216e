//! Outline, folding, selection, anchors and rule links.

use serde_json::json;
use tower_lsp::lsp_types::Url;

use crate::client::{Client, Editor, range, uri};
use crate::project::{Project, assert_has, pod};

#[test]
fn a_manifest_has_a_shape_and_other_yaml_has_none() {
    let project = Project::new(&[]);
    let (mut client, uri) = (Client::start(Editor::VsCode, &project), uri(&project, "web.yaml"));
    client.open(&uri, &pod("1Gi").replace("name: web\nspec", "name: &name web\nspec").replace("nginx:1.27", "*name"));
    let document = json!({"textDocument": {"uri": uri}});

    let outline = client.request("textDocument/documentSymbol", document.clone());
    assert_eq!((&outline[0]["name"], &outline[0]["children"][0]["name"]), (&json!("Pod/web"), &json!("web")));

    let folds = client.request("textDocument/foldingRange", document.clone());
    assert!(folds.as_array().unwrap().contains(&json!({"startLine": 8, "endLine": 12})), "{folds}");

    let positions = json!({"textDocument": {"uri": uri}, "positions": [{"line": 10, "character": 19}]});
    let selection = &client.request("textDocument/selectionRange", positions)[0];
    assert_eq!(selection["range"], range((10, 18), (10, 21)));
    assert_eq!(selection["parent"]["range"], range((10, 10), (10, 21)));

    let alias = json!({"textDocument": {"uri": uri}, "position": {"line": 7, "character": 15}});
    assert_eq!(client.request("textDocument/definition", alias)[0]["range"], range((3, 8), (3, 13)));

    let explain = json!({"command": "podsight.explainFile", "arguments": [uri]});
    assert_has(client.request("workspace/executeCommand", explain).as_str().unwrap(), "QoS: Burstable");

    client.change(&uri, 2, json!(null), "services:\n  web:\n    image: nginx\n");
    assert_eq!(client.request("textDocument/documentSymbol", document.clone()), json!([]));
    assert_eq!(client.request("textDocument/foldingRange", document), json!(null));
    client.stop();
}

#[test]
fn a_code_links_to_a_local_page_that_goes_with_the_server() {
    let project = Project::new(&[]);
    let mut client = Client::start(Editor::VsCode, &project);
    let published = client.open(&uri(&project, "web.yaml"), &pod("128m"));
    let link = published["diagnostics"][0]["codeDescription"]["href"].as_str().unwrap();
    let page = Url::parse(link).unwrap().to_file_path().unwrap();
    assert_has(&std::fs::read_to_string(&page).unwrap(), "## fractional-bytes");
    client.stop();
    assert!(!page.exists());
}
