//! `podsight pull --cluster`, with a script that stands in for kubectl.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::capacity::deployment;
use crate::client::{Client, Editor, uri};
use crate::gitops::findings;
use crate::project::{Project, assert_has, podsight};

const KUBECTL: &str = r#"#!/bin/sh
here=${0%/*}
echo "$@" >>"$here/calls"
case $1$4 in
    config*) echo prod ;;
    get--raw=/version) /bin/cat "$here/version" ;;
    getresourcequotas) echo 'Error from server (Forbidden): resourcequotas is forbidden' >&2 && exit 1 ;;
    *) /bin/cat "$here/${4%%.*}" 2>/dev/null || echo '{"items": []}' ;;
esac
"#;
const SETTINGS: &str = "cache = 'pulled'\n[[clusters]]\ncontext = 'prod'\npaths = ['prod']\n";

fn project() -> Project {
    let web = deployment("web", 5, "{requests: {cpu: 500m}}");
    let project = Project::new(&[
        ("podsight.toml", SETTINGS),
        ("prod/web.yaml", &web),
        ("dev/web.yaml", &web),
        ("bin/kubectl", KUBECTL),
    ]);
    std::fs::set_permissions(project.root.join("bin/kubectl"), std::fs::Permissions::from_mode(0o755)).unwrap();
    project.write("bin/version", r#"{"major": "1", "minor": "31+"}"#);
    let list = |name: &str, items: Value| project.write(&format!("bin/{name}"), json!({"items": items}).to_string());
    let metadata = json!({"name": "n1", "annotations": {"note": "private"}});
    let (spec, status) = (json!({"unschedulable": true}), json!({"allocatable": {"cpu": "2", "memory": "8Gi"}}));
    list("nodes", json!([{"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": spec, "status": status}]));
    let sample = |name: &str, cpu: &str| {
        let metadata = json!({"name": name, "namespace": "shop", "labels": {"app": "web"}});
        let containers = json!([{"name": "main", "usage": {"cpu": cpu, "memory": "1Gi"}}]);
        json!({"apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetrics", "metadata": metadata, "containers": containers})
    };
    list("pods", json!([sample("web-5d9-a", "20000000n"), sample("web-5d9-b", "40m"), sample("web-canary-7f-c", "9")]));
    let schema = json!({"type": "object", "properties": {"size": {"type": "integer"}}});
    let versions = json!([{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}]);
    let spec = json!({"group": "example.com", "scope": "Namespaced", "names": {"kind": "Box", "plural": "boxes"}, "versions": versions});
    let (version, metadata) = ("apiextensions.k8s.io/v1", json!({"name": "boxes.example.com"}));
    list(
        "customresourcedefinitions",
        json!([{"apiVersion": version, "kind": "CustomResourceDefinition", "metadata": metadata, "spec": spec}]),
    );
    project
}

fn pull(project: &Project, flags: &str) -> (i32, String) {
    let output = podsight(&project.root, &format!("pull --cluster {flags}"))
        .env("PATH", project.root.join("bin"))
        .output()
        .unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn what_is_pulled_stands_behind_the_units_that_are_tied_to_it() {
    let project = project();
    project.write("prod/box.yaml", "apiVersion: example.com/v1\nkind: Box\nmetadata: {name: a}\nsize: big\n");
    // Kubernetes 1.32 no longer serves this.
    project.write("prod/flow.yaml", "apiVersion: flowcontrol.apiserver.k8s.io/v1beta3\nkind: PriorityLevelConfiguration\nmetadata: {name: exempt}\nspec: {type: Exempt}\n");
    assert_eq!(findings(&project, "check"), ["prod/flow.yaml:1 removed-api"]);
    let (status, output) = pull(&project, "");
    assert_eq!(status, 0);
    assert_has(&output, "Pulled prod (Kubernetes 1.31)");
    assert_has(&output, "skipped resourcequotas: kubectl says: Error from server (Forbidden)");
    assert_eq!(
        findings(&project, "check"),
        ["prod/box.yaml:4 wrong-type", "prod/flow.yaml:1 deprecated-api", "prod/web.yaml:5 not-enough-nodes"]
    );
    assert_has(&project.run("report --output -").stdout, "requests 1, used 60m");

    let calls = project.read("bin/calls");
    assert!(
        calls.lines().skip(1).all(|it| it.starts_with("get --context=prod ")) && !calls.contains("secret"),
        "{calls}"
    );
    let folder = std::fs::read_dir(project.root.join("pulled/podsight-v1/clusters")).unwrap().next().unwrap().unwrap();
    assert!(!std::fs::read_to_string(folder.path().join("objects.yaml")).unwrap().contains("private"));

    project.write(
        "prod/node.yaml",
        "apiVersion: v1\nkind: Node\nmetadata: {name: own}\nstatus: {allocatable: {cpu: '8'}}\n",
    );
    assert_eq!(findings(&project, "check prod/web.yaml"), [""; 0]);
}

#[test]
fn a_request_has_a_hint_with_what_its_pods_used() {
    let project = project();
    pull(&project, "--context prod");
    let (mut client, uri) = (Client::start(Editor::VsCode, &project), uri(&project, "prod/web.yaml"));
    client.open(&uri, &project.read("prod/web.yaml"));
    assert_has(&client.hint_labels(&uri), "used 30m, most 40m");
}

#[test]
fn a_failed_pull_keeps_the_last_one() {
    let project = project();
    assert_has(&pull(&project, "--dry-run").1, "kubectl get nodes");
    assert!(!project.root.join("bin/calls").exists());
    assert_has(&pull(&project, "--context other").1, "[[clusters]]\ncontext = \"other\"");
    pull(&project, "");
    project.write("bin/version", "<html>");
    assert_eq!(pull(&project, "").0, 1);
    assert_eq!(findings(&project, "check"), ["prod/web.yaml:5 not-enough-nodes"]);
}
