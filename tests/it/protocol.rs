//! Editors that support less than the usual ones, or count in other units.

use serde_json::{Value, json};

use crate::client::{Client, range, uri};
use crate::project::{Project, pod};

fn start(project: &Project, capabilities: Value) -> (Client, String) {
    (Client::start_with(json!({"capabilities": capabilities}), project), uri(project, "web.yaml"))
}

#[test]
fn an_optional_request_is_refused_and_not_left_waiting() {
    let project = Project::new(&[]);
    let (mut client, _) = start(&project, json!({}));
    let id = client.ask("$/unknown", json!({}));
    assert_eq!(client.response(id)["error"]["code"], -32601);
    client.stop();
}

#[test]
fn an_editor_with_no_capabilities_gets_flat_symbols_commands_and_a_plain_rename() {
    let project = Project::new(&[]);
    let (mut client, web) = start(&project, json!({}));
    assert_eq!(client.capabilities["renameProvider"], true);
    client.open(&web, &pod("128m"));

    let symbols = client.request("textDocument/documentSymbol", json!({"textDocument": {"uri": web}}));
    let symbols = symbols.as_array().unwrap();
    assert!(symbols.len() > 1 && symbols.iter().all(|it| it["location"]["uri"] == web && it["children"].is_null()));

    let action = client.actions(&web, range((10, 19), (10, 19)), json!({})).remove(0);
    let command = json!({"command": action["command"].as_str().unwrap(), "arguments": action["arguments"]});
    client.ask("workspace/executeCommand", command);
    assert_eq!(client.expect("workspace/applyEdit")["edit"]["changes"][&web][0]["newText"], "128Mi");
    client.stop();
}

#[test]
fn a_byte_order_mark_is_one_unit_of_utf_32() {
    let project = Project::new(&[]);
    let (mut client, web) = start(&project, json!({"general": {"positionEncodings": ["utf-32"]}}));
    let published = client.open(&web, &format!("\u{feff}{}", pod("1Gi").replace("v1", "v2")));
    assert_eq!(published["diagnostics"][0]["range"], range((0, 13), (0, 15)));
    client.change(&web, 2, range((0, 14), (0, 15)), "1");
    assert_eq!(crate::client::problems(&client.published()), [""; 0]);
    client.stop();
}
