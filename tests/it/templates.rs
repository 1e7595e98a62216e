//! Templates as a language, over the protocol, and output that is not YAML.

use expect_test::expect;
use serde_json::json;

use crate::client::{Client, Editor, range, uri};
use crate::project::{Project, assert_text};

const CHART: (&str, &str) = ("web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n");
const GLUED: &str = "\
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  {{- toYaml .Values.settings }}
  mode: live
";

fn chart(values: &str, template: &str) -> Project {
    Project::new(&[CHART, ("web/values.yaml", values), ("web/templates/web.yaml", template)])
}

#[test]
fn tokens_highlights_and_signatures_count_in_the_editors_units() {
    let text = "é😀 {{ if .a }}\n{{ quote \"😀\" }}{{ end }}\n";
    let project = Project::new(&[CHART, ("web/templates/NOTES.txt", text)]);
    let (mut client, uri) = (Client::start(Editor::VsCode, &project), uri(&project, "web/templates/NOTES.txt"));
    client.open(&uri, text);
    let at = |line: u32, character: u32| json!({"textDocument": {"uri": uri}, "position": {"line": line, "character": character}});
    let answers = [
        client.request("textDocument/semanticTokens/full", json!({"textDocument": {"uri": uri}})),
        client.request("textDocument/documentHighlight", at(0, 8)),
        client.request("textDocument/signatureHelp", at(1, 9)),
    ];
    assert_text(
        &answers.map(|it| format!("{it}\n")).concat(),
        expect![[r#"
        {"data":[0,4,2,0,0,0,3,2,2,0,0,3,2,5,0,0,3,2,0,0,1,0,2,0,0,0,3,5,3,0,0,6,4,7,0,0,5,2,0,0,0,2,2,0,0,0,3,3,2,0,0,4,2,0,0]}
        [{"range":{"end":{"character":9,"line":0},"start":{"character":7,"line":0}}},{"range":{"end":{"character":22,"line":1},"start":{"character":19,"line":1}}}]
        {"activeParameter":0,"activeSignature":0,"signatures":[{"documentation":"The value in double quotes, with escapes. A null gives nothing.","label":"quote VALUE...","parameters":[{"label":[6,14]}]}]}
    "#]],
    );
}

#[test]
fn a_rename_edits_the_schema_which_is_not_loaded() {
    let project = chart("settings: {a: b}\n", &GLUED.replace(" }}", " | nindent 2 }}"));
    project.write("web/values.schema.json", "{\n  \"required\": [\"settings\"]\n}\n");
    let (mut client, values) = (Client::start(Editor::Neovim, &project), uri(&project, "web/values.yaml"));
    client.open(&values, &project.read("web/values.yaml"));
    let request = json!({"textDocument": {"uri": values}, "position": {"line": 0, "character": 1}, "newName": "data"});
    let changes = &client.request("textDocument/rename", request)["changes"];
    assert_eq!(changes.as_object().unwrap().len(), 3, "{changes}");
    assert_eq!(
        changes[uri(&project, "web/values.schema.json")],
        json!([{"range": range((1, 16), (1, 24)), "newText": "data"}])
    );
}

#[test]
fn debug_prints_what_is_not_yaml() {
    let project = chart("settings: {a: b, c: d}\n", GLUED);
    project.run("render web --debug").assert_output(expect![[r#"
        # Source: web/templates/web.yaml
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: web
        data:a: b
        #^^^^^^^^^ the fault is here
        c: d
          mode: live
        [stderr]
        web/templates/web.yaml:6:3: error[helm-invalid-output]: What this renders to is not YAML, so Helm stops. It prints right after the colon of the key above. Add `nindent`.
           6 |   {{- toYaml .Values.settings }}
             |   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
             = see web/templates/web.yaml:7:3: this goes into the broken line
             = see web/values.yaml:1:18: this goes into the line above it
             = see web/values.yaml:1:21: this goes into the line above it

        [status 1]
    "#]]);
    let plain = project.run("render web");
    assert!(plain.stdout.is_empty() && plain.stderr.ends_with("Add --debug to see what was rendered.\n"));

    let (mut client, uri) = (Client::start(Editor::VsCode, &project), uri(&project, "web/templates/web.yaml"));
    client.open(&uri, GLUED);
    // This request waits until the chart around the file has been read.
    let start = json!({"textDocument": {"uri": uri}, "position": {"line": 0, "character": 0}});
    client.request("textDocument/prepareRename", start);
    let view = client
        .request("workspace/executeCommand", json!({"command": "podsight.renderFile", "arguments": [{"uri": uri}]}));
    let mut shown = format!("faults: {}\n", view["faults"]);
    for (line, source) in view["text"].as_str().unwrap().lines().zip(view["sources"].as_array().unwrap()) {
        let file = source["uri"].as_str().and_then(|it| it.rsplit('/').next());
        shown += &format!("{line}{}\n", file.map(|it| format!("  <- {it}:{}", source["line"])).unwrap_or_default());
    }
    assert_text(
        &shown,
        expect![[r#"
            faults: [8]
            # As Helm renders it with the default values.
            # error: What this renders to is not YAML, so Helm stops. It prints right after the colon of the key above. Add `nindent`.  <- web.yaml:5
            ---
            # Source: web/templates/web.yaml
            apiVersion: v1  <- web.yaml:0
            kind: ConfigMap  <- web.yaml:1
            metadata:  <- web.yaml:2
              name: web  <- web.yaml:3
            data:a: b  <- web.yaml:4
            #^^^^^^^^^ the fault is here  <- web.yaml:5
            c: d  <- values.yaml:0
              mode: live  <- web.yaml:6
        "#]],
    );
}

#[test]
fn an_action_that_prints_too_far_left_is_blamed_and_not_its_key() {
    let pod =
        "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n  - name: web\n    image: web:1\n";
    let project = chart(
        "size: {a: false, b: 1}\n",
        &format!("{pod}    resources:\n      {{{{- toYaml .Values.size | nindent 1 }}}}\n"),
    );
    let found = project.run("check web --format json");
    assert_eq!(found.each("rule"), ["helm-invalid-output"]);
    assert!(project.run("check web").stdout.starts_with("web/templates/web.yaml:10:7:"));
}

#[test]
fn debug_hides_secrets() {
    let values = "password: hunter2\nkey: |\n  -----BEGIN KEY-----\n  c2VjcmV0\n  -----END KEY-----\n";
    let secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: web\nstringData:\n  own: opensesame\n";
    let sound = format!("{secret}  password: {{{{ .Values.password }}}}\n  flag: {{{{ .Values.flag }}}}\n---\n");
    let templates = [
        format!("{secret}  password: {{{{ .Values.password | b64enc }}}}\n   flag: {{{{ .Values.flag | b64enc }}}}\n"),
        format!("{secret}  key: |\n    {{{{ .Values.key }}}}\n"),
        format!("{secret}  file: |\n    {{{{ .Files.Get \"key.txt\" }}}}\n"),
        format!("{sound}kind: Pod\nargs: {{{{ .Values.password | b64enc }}}}: {{{{ .Values.password }}}}: x\n"),
    ];
    let mut all = String::new();
    for template in templates {
        let project = chart(values, &template);
        project.write("web/key.txt", "first\nswordfish: a: b\n---\nletmein\n");
        let run = project.run("render web --debug --set flag=correcthorse");
        for secret in ["hunter2", "aHVudGVyMg", "opensesame", "c2VjcmV0", "swordfish", "letmein", "Y29ycmVjdGhvcnNl"] {
            assert!(!run.transcript().contains(secret), "{}", run.transcript());
        }
        all += &run.stdout;
        assert!(!project.run("render web --debug --show-secrets").stdout.contains("********"));
    }
    assert_text(
        &all,
        expect![[r#"
            # Source: web/templates/web.yaml
            apiVersion: v1
            kind: Secret
            metadata:
              name: web
            stringData:
              own: ********
              password: ********
               flag: ********
            #  ^^^^^^^^^^^^^^ the fault is here
            # Source: web/templates/web.yaml
            apiVersion: v1
            kind: Secret
            metadata:
              name: web
            stringData:
              own: ********
              key: ********
                ********
            ********
            #^^^^^^^^ the fault is here
            ---
            # Source: web/templates/web.yaml
            ********
            #^^^^^^^^ the fault is here
            # Source: web/templates/web.yaml
            apiVersion: v1
            kind: Secret
            metadata:
              name: web
            stringData:
              own: ********
              file: ********
                ********
            ********
            #^^^^^^^^ the fault is here
            ---
            # Source: web/templates/web.yaml
            ********
            #^^^^^^^^ the fault is here
            # Source: web/templates/web.yaml
            kind: Pod
            args: ********: ********: x
            #^^^^^^^^^^^^^^^^^^^^^^^^^^^ the fault is here
        "#]],
    );
}
