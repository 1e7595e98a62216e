//! Taking podsight into a repository that already has findings.

use crate::gitops::findings;
use crate::project::{Project, assert_has, pod};

#[test]
fn since_reports_only_what_is_new() {
    let project = Project::new(&[("web.yaml", &pod("128m"))]);
    project.commit();
    project.git("mv web.yaml moved.yaml");
    project.write("moved.yaml", format!("# A new line\n{}", pod("128m")));
    project.write("db.yaml", pod("64m").replace("name: web", "name: db"));
    assert_eq!(findings(&project, "check --since HEAD"), ["db.yaml:11 fractional-bytes"]);
    assert_has(&project.run("check --since HEAD").stdout, "1 earlier finding not shown.");
}

#[test]
fn a_baseline_survives_moved_lines_and_another_working_directory() {
    let project = Project::new(&[("k8s/web.yaml", &pod("128m"))]);
    assert_eq!(project.run("check --write-baseline").status, 0);
    project.write("k8s/web.yaml", format!("{}---\n{}", pod("64m").replace("name: web", "name: db"), pod("128m")));
    assert_eq!(findings(&project, "check --baseline podsight-baseline.json"), ["k8s/web.yaml:11 fractional-bytes"]);
    assert_eq!(
        project.run_in("k8s", "check --baseline ../podsight-baseline.json --format json", "").each("rule").len(),
        1
    );
}

#[test]
fn a_baseline_of_version_1_is_read_and_a_later_one_is_refused() {
    let baseline = r#"{"version": 1, "findings": [{"file": "web.yaml", "rule": "fractional-bytes", "object": "/Pod/web",
                       "field": "spec.containers.resources.limits.memory"}]}"#;
    let project = Project::new(&[("web.yaml", &pod("128m")), ("known.json", baseline)]);
    assert_eq!(project.run("check --baseline known.json").status, 0);
    project.write("known.json", baseline.replace("1,", "2,"));
    assert_has(&project.run("check --baseline known.json").stderr, "a later podsight wrote it");
}

#[test]
fn overrides_set_levels_by_path() {
    let settings = "[[overrides]]\npaths = ['legacy/']\nrules = {fractional-bytes = 'off'}\n";
    let project =
        Project::new(&[("podsight.toml", settings), ("legacy/web.yaml", &pod("128m")), ("new/web.yaml", &pod("128m"))]);
    assert_eq!(findings(&project, "check"), ["new/web.yaml:11 fractional-bytes"]);
    project.write("podsight.toml", settings.replace("fractional-bytes", "fractional-byte"));
    assert_has(&project.run("check").stderr, "fractional-bytes");
}

#[test]
fn fingerprints_outlast_moved_lines() {
    let project = Project::new(&[("web.yaml", &pod("128m"))]);
    let fingerprint = || {
        project.run("check --format sarif").json()["runs"][0]["results"][0]["partialFingerprints"]["podsight/v1"]
            .clone()
    };
    let before = fingerprint();
    project.write("web.yaml", format!("\n\n{}", pod("128m")));
    assert!(before.is_string() && before == fingerprint());
}

#[test]
fn repeats_are_folded_and_counted() {
    let project = Project::new(&[]);
    ["a", "b", "c", "d"].iter().for_each(|name| project.write(&format!("{name}/web.yaml"), pod("128m")));
    let text = project.run("check").stdout;
    assert_eq!(text.matches("[fractional-bytes]").count(), 1);
    assert_has(&text, "= also at b/web.yaml:11:19, c/web.yaml:11:19 and d/web.yaml:11:19\n");
    assert!(project.run("check --statistics").stdout.starts_with("     4  warning  fractional-bytes\nChecked 4 files"));
}
