//! `podsight.toml` and editor settings, in both front ends.

use serde_json::{Value, json};

use crate::client::{Client, Editor, problems, range, uri};
use crate::project::{Project, assert_has, pod};

fn level(level: &str) -> String {
    format!("[rules]\nfractional-bytes = \"{level}\"\n")
}

fn severity(published: &Value) -> Option<u64> {
    let diagnostics = published["diagnostics"].as_array().unwrap();
    diagnostics.iter().find(|it| it["code"] == "fractional-bytes")?["severity"].as_u64()
}

#[test]
fn the_nearest_file_applies() {
    let bad = pod("128m");
    let project = Project::new(&[
        ("podsight.toml", &level("error")),
        ("a/deep/web.yaml", &bad),
        ("b/podsight.toml", &level("off")),
        ("b/web.yaml", &bad),
        ("c/podsight.toml", "\u{feff}kubernetes-version = 1.30\r\n"),
        ("c/web.yaml", &bad),
    ]);
    let run = project.run("check --format json");
    assert_eq!(run.each("file"), ["a/deep/web.yaml", "c/web.yaml"]);
    assert_eq!(run.each("severity"), ["error", "warning"]);
    assert_eq!(project.run_in("a", "check --format json -", &bad).each("severity"), ["error"]);
}

#[test]
fn a_feature_gate_changes_what_is_refused() {
    let hpa = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}\nspec:\n  \
               scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}\n  minReplicas: 0\n  maxReplicas: 3\n  \
               metrics: [{type: External, external: {metric: {name: jobs}, target: {type: Value, value: 1}}}]\n";
    let project = Project::new(&[
        ("closed/podsight.toml", "kubernetes-version = '1.34'"),
        ("closed/hpa.yaml", hpa),
        ("open/podsight.toml", "kubernetes-version = '1.34'\n[feature-gates]\nHPAScaleToZero = true\nNodeSwap = false"),
        ("open/hpa.yaml", hpa),
    ]);
    assert_eq!(project.run("check --min-severity error --format json").each("file"), ["closed/hpa.yaml"]);
}

#[test]
fn excludes_are_relative_to_the_settings_file_and_cover_named_files() {
    let bad = pod("128m");
    let project = Project::new(&[
        ("podsight.toml", r#"exclude = ["./vendor", "*.gen.yaml", "!keep.gen.yaml"]"#),
        ("vendor/x/web.yaml", &bad),
        ("app/vendor/web.yaml", &bad),
        ("app/a.gen.yaml", &bad),
        ("app/keep.gen.yaml", &bad),
    ]);
    assert_eq!(project.run("check --format json").each("file"), ["app/keep.gen.yaml", "app/vendor/web.yaml"]);
    assert_eq!(project.run_in("vendor", "check x/web.yaml", "").status, 0);
}

#[test]
fn a_mistake_is_named_and_stops_the_run() {
    for (settings, message) in [
        ("\nexclde = []", "podsight.toml:2: `exclde`: unknown key; did you mean `exclude`?"),
        (
            "[rules]\nfractional-byte = 'off'",
            ":2: `rules.fractional-byte`: unknown rule; did you mean `fractional-bytes`?",
        ),
        ("[rules]\nfractional-bytes = 'warn'", "`rules.fractional-bytes`: expected \"off\""),
        ("[rules]\nexclude = ['a']", "belongs above `[rules]`"),
        ("kubernetes-version = '1.2'", "`kubernetes-version`: "),
        (
            "[feature-gates]\nHpaScaleToZero = true",
            ":2: `feature-gates.HpaScaleToZero`: unknown gate; did you mean `HPAScaleToZero`?",
        ),
        ("[feature-gates]\nImageVolume = 'on'", "`feature-gates.ImageVolume`: expected true or false"),
        ("exclude = 'vendor'", "`exclude`: expected a list"),
        ("hints = false", "`hints`: unknown key"),
        ("\n\n[rules", "podsight.toml:3: "),
    ] {
        let project = Project::new(&[("podsight.toml", settings), ("web.yaml", &pod("128m"))]);
        let run = project.run("check --fix");
        assert_eq!(run.status, 2, "{settings}");
        assert_has(&run.stderr, message);
        assert_eq!(project.read("web.yaml"), pod("128m"));
    }
}

#[test]
fn editor_settings_apply_live_from_every_source() {
    let project = Project::new(&[]);
    let mut parameters = Editor::VsCode.parameters(&project);
    parameters["initializationOptions"] = json!({"rules": {"fractional-bytes": "error"}, "kubernetesVersion": ""});
    let (mut client, uri) = (Client::start_with(parameters, &project), uri(&project, "web.yaml"));
    assert_eq!(client.expect("workspace/configuration")["items"][0]["section"], "podsight");
    assert_eq!(severity(&client.open(&uri, &pod("128m"))), Some(1));

    client.configuration = json!({"rules": {"fractional-bytes": "info"}, "exclude": [], "kubernetesVersion": "1.33"});
    client.notify("workspace/didChangeConfiguration", json!({"settings": null}));
    assert_eq!(severity(&client.published()), Some(3));
    client.expect("workspace/inlayHint/refresh");
    client.expect("workspace/codeLens/refresh");

    let settings = json!({"podsight": {"hints": false, "lenses": false, "exclude": ["/web.yaml"]}});
    client.notify("workspace/didChangeConfiguration", json!({"settings": settings}));
    assert_eq!(client.published()["diagnostics"], json!([]));
    assert_eq!((client.hint_labels(&uri), client.lenses(&uri)), (String::new(), json!([])));
    assert!(client.actions(&uri, range((10, 19), (10, 19)), json!({"only": ["quickfix", "source"]})).is_empty());

    client.notify("workspace/didChangeConfiguration", json!({"settings": {"podsight": {"lensez": true}}}));
    assert_has(client.expect("window/showMessage")["message"].as_str().unwrap(), "did you mean 'lenses'?");
    assert_eq!(severity(&client.published()), Some(1));
    client.stop();
}

#[test]
fn the_file_wins_over_the_editor_rule_by_rule() {
    let project = Project::new(&[("podsight.toml", &level("error"))]);
    let mut parameters = Editor::Helix.parameters(&project);
    parameters["initializationOptions"] =
        json!({"podsight": {"rules": {"fractional-bytes": "off", "invalid-quantity": "off"}}});
    let mut client = Client::start_with(parameters, &project);
    assert_eq!(severity(&client.open(&uri(&project, "a.yaml"), &pod("128m"))), Some(1));
    assert_eq!(severity(&client.open("untitled:a", &pod("128m"))), Some(1));
    assert_eq!(problems(&client.open(&uri(&project, "b.yaml"), &pod("3GB"))), [""; 0]);
    client.stop();
}

#[test]
fn a_changed_file_takes_effect_though_the_editor_does_not_report_it() {
    let project = Project::new(&[]);
    let mut client = Client::start(Editor::Neovim, &project);
    assert_eq!(severity(&client.open(&uri(&project, "k8s/web.yaml"), &pod("128m"))), Some(2));
    project.write("podsight.toml", format!("exclud = []\n{}", level("error")));
    assert_has(client.expect("window/showMessage")["message"].as_str().unwrap(), "podsight.toml:1: 'exclud'");
    assert_eq!(severity(&client.published()), Some(1));
    std::fs::remove_file(project.root.join("podsight.toml")).unwrap();
    assert_eq!(severity(&client.published()), Some(2));
    client.stop();
}
