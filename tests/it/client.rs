//! An LSP client that drives `podsight lsp` over its standard input and output.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use crate::project::{Project, podsight};

/// Only there to turn a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(30);

const PUBLISH: &str = "textDocument/publishDiagnostics";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Editor {
    Helix,
    Neovim,
    VsCode,
}

impl Editor {
    pub const ALL: [Editor; 3] = [Editor::Helix, Editor::Neovim, Editor::VsCode];

    /// The `initialize` parameters that this editor really sends.
    pub fn parameters(self, project: &Project) -> Value {
        let recorded = match self {
            Editor::Helix => include_str!("../fixtures/initialize-helix.json"),
            Editor::Neovim => include_str!("../fixtures/initialize-neovim.json"),
            Editor::VsCode => include_str!("../fixtures/initialize-vscode.json"),
        };
        let root = Url::from_file_path(&project.root).unwrap();
        serde_json::from_str(&recorded.replace("file:///workspace", root.as_str())).unwrap()
    }
}

pub struct Client {
    server: Child,
    messages: Receiver<Value>,
    /// Received, but not yet asked for by the test.
    unread: VecDeque<Value>,
    last_id: u64,
    opened: Vec<Value>,
    pub capabilities: Value,
    /// The answer to `workspace/configuration`.
    pub configuration: Value,
}

pub fn uri(project: &Project, name: &str) -> String {
    format!("{}/{name}", Url::from_file_path(&project.root).unwrap())
}

pub fn range(start: (u32, u32), end: (u32, u32)) -> Value {
    json!({"start": {"line": start.0, "character": start.1}, "end": {"line": end.0, "character": end.1}})
}

/// The rule ids of the errors and warnings among published diagnostics.
pub fn problems(published: &Value) -> Vec<&str> {
    let diagnostics = published["diagnostics"].as_array().unwrap().iter();
    diagnostics.filter(|it| it["severity"].as_u64().unwrap() <= 2).map(|it| it["code"].as_str().unwrap()).collect()
}

impl Client {
    pub fn spawn(project: &Project) -> Client {
        let mut server = podsight(&project.root, "lsp --stdio").spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || std::iter::from_fn(|| read(&mut output)).try_for_each(|it| sender.send(it)));
        let (capabilities, configuration) = (Value::Null, Value::Null);
        Client {
            server,
            messages,
            unread: VecDeque::new(),
            last_id: 0,
            opened: Vec::new(),
            capabilities,
            configuration,
        }
    }

    pub fn start(editor: Editor, project: &Project) -> Client {
        Client::start_with(editor.parameters(project), project)
    }

    pub fn start_with(parameters: Value, project: &Project) -> Client {
        let mut client = Client::spawn(project);
        client.capabilities = client.request("initialize", parameters)["capabilities"].take();
        client.notify("initialized", json!({}));
        client
    }

    pub fn send_bytes(&mut self, bytes: &str) {
        self.server.stdin.as_mut().unwrap().write_all(bytes.as_bytes()).unwrap();
    }

    pub fn send(&mut self, body: &str) {
        self.send_bytes(&format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        if method == "textDocument/didOpen" {
            let uri = &params["textDocument"]["uri"];
            self.unread.retain(|message| message["method"] != PUBLISH || message["params"]["uri"] != *uri);
            self.opened.push(uri.as_str().and_then(|it| Url::parse(it).ok()).map_or(uri.clone(), |it| json!(it)));
        }
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends a request without waiting, and returns its id.
    pub fn ask(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    pub fn response(&mut self, id: u64) -> Value {
        self.wait(|message| message["id"] == id && message.get("method").is_none())
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        let response = self.response(id);
        response.get("result").unwrap_or_else(|| panic!("{method}: {response}")).clone()
    }

    /// The first unread message that `wanted` accepts.
    pub fn wait(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.unread.iter().position(&wanted) {
                return self.unread.remove(index).unwrap();
            }
            let message = (self.messages.recv_timeout(PATIENCE))
                .unwrap_or_else(|error| panic!("{error}; unread messages: {:#?}", self.unread));
            if let (Some(id), Some(method)) = (message.get("id"), message["method"].as_str()) {
                let result = match method {
                    "workspace/configuration" => json!([self.configuration]),
                    "window/showDocument" => json!({"success": true}),
                    _ => Value::Null,
                };
                self.send(&json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string());
            }
            self.unread.push_back(message);
        }
    }

    /// The parameters of the server's next `method`.
    pub fn expect(&mut self, method: &str) -> Value {
        self.wait(|message| message["method"] == method)["params"].take()
    }

    /// The next diagnostics for a document that the test has opened.
    pub fn published(&mut self) -> Value {
        let opened = self.opened.clone();
        let is_opened = |message: &Value| opened.iter().any(|uri| message["params"]["uri"] == *uri);
        self.wait(|message| message["method"] == PUBLISH && is_opened(message))["params"].take()
    }

    /// The next diagnostics for a file, open or not.
    pub fn published_for(&mut self, uri: &str) -> Value {
        self.wait(|message| message["method"] == PUBLISH && message["params"]["uri"] == uri)["params"].take()
    }

    /// Opens a document and returns its first diagnostics.
    pub fn open(&mut self, uri: &str, text: &str) -> Value {
        let document = json!({"uri": uri, "languageId": "yaml", "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
        self.published()
    }

    /// [`Self::open`], and then waits until all files are read, as the search for references does.
    pub fn open_when_indexed(&mut self, uri: &str, text: &str) -> Value {
        let published = self.open(uri, text);
        let at = json!({"textDocument": {"uri": uri}, "position": {"line": 0, "character": 0}, "context": {"includeDeclaration": false}});
        self.request("textDocument/references", at);
        published
    }

    /// A null `range` replaces the whole text.
    pub fn change(&mut self, uri: &str, version: u32, range: Value, text: &str) {
        let (document, change) = (json!({"uri": uri, "version": version}), json!({"range": range, "text": text}));
        self.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": [change]}));
    }

    pub fn hover(&mut self, uri: &str, line: u32, character: u32) -> Value {
        let position = json!({"line": line, "character": character});
        self.request("textDocument/hover", json!({"textDocument": {"uri": uri}, "position": position}))
    }

    pub fn hint_labels(&mut self, uri: &str) -> String {
        let params = json!({"textDocument": {"uri": uri}, "range": range((0, 0), (9999, 0))});
        let hints = self.request("textDocument/inlayHint", params);
        hints.as_array().unwrap().iter().map(|hint| hint["label"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
    }

    pub fn lenses(&mut self, uri: &str) -> Value {
        self.request("textDocument/codeLens", json!({"textDocument": {"uri": uri}}))
    }

    pub fn actions(&mut self, uri: &str, range: Value, mut context: Value) -> Vec<Value> {
        context["diagnostics"] = json!([]);
        let params = json!({"textDocument": {"uri": uri}, "range": range, "context": context});
        self.request("textDocument/codeAction", params).as_array().unwrap().clone()
    }

    pub fn close_input(&mut self) {
        self.server.stdin = None;
    }

    /// Waits for the server to end by itself.
    pub fn exit_status(mut self) -> i32 {
        loop {
            match self.messages.recv_timeout(PATIENCE) {
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) => panic!("the server did not end"),
                Err(RecvTimeoutError::Disconnected) => return self.server.wait().unwrap().code().unwrap(),
            }
        }
    }

    pub fn stop(mut self) {
        assert_eq!(self.request("shutdown", Value::Null), Value::Null);
        self.notify("exit", Value::Null);
        assert_eq!(self.exit_status(), 0);
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

/// Strict, so that anything but protocol on standard output fails the test.
fn read(output: &mut BufReader<ChildStdout>) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        if output.read_line(&mut header).unwrap() == 0 {
            return None;
        }
    }
    let mut body = vec![0; header.strip_prefix("Content-Length: ").unwrap().trim().parse().unwrap()];
    output.read_exact(&mut body).unwrap();
    Some(serde_json::from_slice(&body).unwrap())
}
