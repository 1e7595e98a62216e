//! `check`, `explain` and `rule`.

use std::process::Stdio;

use serde_json::json;

use crate::project::{Project, assert_has, pod, podsight};

#[test]
fn json_follows_the_contract() {
    let run = Project::new(&[("k8s/web.yaml", &pod("128m"))]).run("check --format json");
    assert_eq!(run.status, 1);
    let expected = json!({"diagnostics": [{
        "file": "k8s/web.yaml", "line": 11, "column": 19, "endLine": 11, "endColumn": 23,
        "severity": "warning", "rule": "fractional-bytes", "message": run.each("message")[0],
        "field": "spec.containers[0].resources.limits.memory", "related": [], "scopes": [],
    }], "objectsChecked": 1, "kindsSkipped": []});
    assert_eq!(run.json(), expected);
}

#[test]
fn text_shows_the_line_the_fix_and_a_summary() {
    for text in [pod("128m"), format!("\u{feff}{}", pod("128m").trim_end().replace('\n', "\r\n"))] {
        let run = Project::new(&[("web.yaml", &text)]).run("check");
        assert_has(&run.stdout, "web.yaml:11:19: warning[fractional-bytes]: ");
        assert_has(&run.stdout, "\n  11 |           memory: 128m\n     |                   ^^^^\n     = fix (--fix): ");
        assert_has(&run.stdout, "Checked 1 file: 1 warning.\n--fix can mend 1 finding.\n");
        assert!(!run.stdout.contains('\x1b'));
    }
}

#[test]
fn the_summary_counts_hidden_advice() {
    let run = Project::new(&[("web.yaml", &pod("700M"))]).run("check");
    assert!(run.stdout.starts_with("Checked 1 file: no findings.\n"), "{run:?}");
    assert_has(&run.stdout, " hidden; see all with --min-severity info.\n");
}

#[test]
fn colour_can_be_forced() {
    let project = Project::new(&[("web.yaml", &pod("128m"))]);
    let output = podsight(&project.root, "check").env("CLICOLOR_FORCE", "1").output().unwrap();
    assert!(output.stdout.contains(&0x1b));
}

#[test]
fn a_long_line_is_windowed_and_the_underline_counts_cells() {
    let long = "x".repeat(5000);
    let text = format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: a, annotations: {{a: {long}}}}}, spec: {{containers: \
         [{{name: a, image: a, args: [日本], resources: {{limits: {{memory: 128m}}}}, command: [{long}]}}]}}}}"
    );
    let run = Project::new(&[("a.yaml", &text)]).run("check");
    let lines: Vec<_> = run.stdout.lines().collect();
    assert!(lines[1].starts_with("   1 | …") && lines[1].ends_with('…') && lines[1].len() < 200, "{}", lines[1]);
    let before = lines[1].split("128m").next().unwrap();
    assert_eq!(lines[2].find('^'), Some(before.chars().count() + 2));
}

#[test]
fn control_characters_are_spelt_out() {
    let project = Project::new(&[("a\u{202e}.yaml", &pod("\"\\e[2J\" # \u{202e}"))]);
    let run = project.run("check");
    assert_has(&run.stdout, "a\\u{202e}.yaml:11:19: error[invalid-quantity]");
    assert!(!run.stdout.contains(['\x1b', '\u{202e}']), "{run:?}");
}

#[test]
fn secret_values_are_masked() {
    let head = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n";
    for body in [
        "stringData: {key: hunter2, key: hunter3}\n",
        "data:\n  key: hunter2\n  key: |\n    hunter3\n",
        "data:\n  key: \"hunter2\n",
    ] {
        let run = Project::new(&[("a.yaml", &format!("{head}{body}"))]).run("check");
        assert_eq!(run.status, 1, "{run:?}");
        assert_has(&run.stdout, "********");
        assert!(!run.stdout.contains("hunter"), "{run:?}");
    }
}

#[test]
fn thresholds_decide_what_is_shown_and_what_fails() {
    let project = Project::new(&[("warning.yaml", &pod("128m")), ("advice.yaml", &pod("700M"))]);
    for (args, status, shown) in [
        ("advice.yaml", 0, false),
        ("advice.yaml --min-severity info", 0, true),
        ("advice.yaml --fail-on info", 1, true),
        ("warning.yaml", 1, true),
        ("warning.yaml --fail-on error", 0, true),
        ("warning.yaml --min-severity error", 0, false),
    ] {
        let run = project.run(&format!("check --format json {args}"));
        assert_eq!((run.status, !run.each("rule").is_empty()), (status, shown), "{args}");
    }
}

#[test]
fn folders_honour_gitignore_with_or_without_a_repository() {
    let bad = pod("128m");
    let names = [".k8s/a.yml", "b.yaml", "build/c.yaml", "notes.txt", "sub/.git/d.yaml", "sub/e.YAML"];
    let project = Project::new(&names.map(|name| (name, bad.as_str())));
    project.write(".gitignore", "build/\n");
    project.write("compose.yaml", "services: [\n");
    // `sub` is a repository of its own, which changes nothing.
    for _ in 0..2 {
        assert_eq!(project.run("check --format json").each("file"), [".k8s/a.yml", "b.yaml", "sub/e.YAML"]);
        assert_eq!(project.run("check --format json notes.txt build").each("file"), ["build/c.yaml", "notes.txt"]);
        project.write(".git/HEAD", "");
    }
}

#[test]
fn ignore_files_above_a_repository_do_not_reach_into_it() {
    let project = Project::new(&[(".gitignore", "*\n"), ("repo/.git/HEAD", ""), ("repo/web.yaml", &pod("128m"))]);
    assert_eq!(project.run_in("repo", "check --format json", "").each("file"), ["web.yaml"]);
}

#[test]
fn only_the_paths_are_reported_once_each_and_in_order() {
    let bad = pod("128m");
    let project = Project::new(&[(".git/HEAD", ""), ("a/1.yaml", &bad), ("b/2.yaml", &bad), ("c/3.yaml", &bad)]);
    project.write("c/binary.yaml", [0xff, 0xfe]);
    for isolated in ["", "--isolated"] {
        let run = project.run_in("b", &format!("check --format json . ./2.yaml ../b/../a/1.yaml {isolated}"), "");
        assert_eq!((run.status, run.each("file")), (1, vec!["../a/1.yaml".to_owned(), "2.yaml".to_owned()]));
    }
}

#[cfg(unix)]
#[test]
fn links_to_files_are_read_and_loops_are_harmless() {
    let project = Project::new(&[("k8s/web.txt", &pod("128m"))]);
    std::os::unix::fs::symlink("..", project.root.join("k8s/loop.yaml")).unwrap();
    std::os::unix::fs::symlink("web.txt", project.root.join("k8s/web.yaml")).unwrap();
    let run = project.run("check --format json");
    assert_eq!((run.status, run.each("file")), (1, vec!["k8s/web.yaml".to_owned()]));
}

#[test]
fn unreadable_files_are_named_and_the_rest_checked() {
    let project = Project::new(&[("web.yaml", &pod("128m"))]);
    project.write("latin1.yaml", b"apiVersion: v1 # \xe9\n");
    let run = project.run("check --format json gone.yaml .");
    assert_eq!((run.status, run.each("file")), (2, vec!["web.yaml".to_owned()]));
    assert_has(&run.stderr, "error: gone.yaml: ");
    assert_has(&run.stderr, "error: latin1.yaml: not UTF-8");
}

#[test]
fn a_file_over_the_limit_is_refused() {
    let project = Project::new(&[]);
    std::fs::File::create(project.root.join("huge.yaml")).unwrap().set_len((128 << 20) + 1).unwrap();
    let run = project.run("check");
    assert_eq!(run.status, 1);
    assert_has(&run.stdout, "128 MiB");
}

#[test]
fn standard_input_is_checked_alone() {
    let project = Project::new(&[("web.yaml", &pod("3GB"))]);
    let run = project.run_in("", "check --format json -", &pod("128m"));
    assert_eq!((run.each("file"), run.each("rule")), (vec!["-".to_owned()], vec!["fractional-bytes".to_owned()]));
}

#[test]
fn bad_arguments_could_not_run() {
    let project = Project::new(&[]);
    for args in ["", "check - web.yaml", "check --kubernetes-version 1.2", "explain --fix", "rule no-such-rule"] {
        let run = project.run(args);
        assert_eq!((run.status, run.stdout.as_str(), run.stderr.is_empty()), (2, "", false), "{args}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let project = Project::new(&[("web.yaml", &pod("128m"))]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = podsight(&project.root, "check").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
}

#[test]
fn explain_lists_workloads() {
    let project = Project::new(&[("b/web.yaml", &pod("128Mi")), ("a/web.yaml", &pod("1Gi"))]);
    let run = project.run("explain --format json --kubernetes-version v1.34 b a");
    assert_eq!(run.status, 0);
    let workloads = run.json()["workloads"].take();
    assert_eq!((&workloads[0]["file"], &workloads[1]["file"]), (&json!("a/web.yaml"), &json!("b/web.yaml")));
    assert_eq!(workloads[1]["qos"], "Burstable");
    assert_eq!(workloads[1]["containers"][0]["requests"], json!({"cpu": "100m", "memory": "128Mi"}));
    assert_has(&project.run("explain").stdout, "Burstable");
}

#[test]
fn rule_lists_and_explains() {
    let project = Project::new(&[]);
    assert!(project.run("rule").stdout.lines().any(|it| it.starts_with("fractional-bytes ") && it.contains("warning")));
    assert_has(&project.run("rule fractional-bytes").stdout, "128Mi");
    assert_has(&project.run("rule fractionl-bytes").stderr, "did you mean `fractional-bytes`?");
    assert_eq!(project.run("--version").stdout, format!("podsight {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn rendered_charts_name_each_findings_template() {
    let rendered = format!(
        "---\n# Source: shop/templates/db.yaml\n{}---\n# Source: shop/templates/web.yaml\n{}",
        pod("1Gi").replace("web", "db"),
        pod("128m")
    );
    let project = Project::new(&[]);
    assert_has(&project.run_in("", "check -", &rendered).stdout, "from the template shop/templates/web.yaml");
    assert_eq!(project.run_in("", "check --format json -", &rendered).each("template"), ["shop/templates/web.yaml"]);
}
