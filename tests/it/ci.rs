//! `check --format sarif|github|junit`.

use serde_json::json;

use crate::project::{Project, assert_has, pod};

fn project() -> Project {
    let above_limit = pod("1Gi").replace("cpu: 100m", "memory: 2Gi");
    Project::new(&[
        ("a b,c/warned.yaml", &pod("128m")),
        ("clean/pod.yaml", &pod("1Gi")),
        ("refused/pod.yaml", &above_limit),
        ("other.yaml", "a: 1\n"),
    ])
}

#[test]
fn sarif_has_rules_places_and_related_places() {
    let run = project().run("check --format sarif");
    assert_eq!(run.status, 1);
    let log = &run.json()["runs"][0];
    let [warned, refused] = &log["results"].as_array().unwrap()[..] else { panic!("{log}") };
    let region = json!({"startLine": 11, "startColumn": 19, "endLine": 11, "endColumn": 23});
    let place = json!({"artifactLocation": {"uri": "a%20b%2Cc/warned.yaml"}, "region": region});
    assert_eq!(warned["locations"][0]["physicalLocation"], place);
    assert_eq!((&warned["level"], &refused["level"]), (&json!("warning"), &json!("error")));
    assert_eq!(refused["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 11);
    for result in [warned, refused] {
        let rule = &log["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        assert_has(rule["help"]["markdown"].as_str().unwrap(), "podsight rule");
    }
}

#[test]
fn github_gets_one_line_for_each_finding() {
    let stdout = project().run("check --format github").stdout;
    let [warned, refused] = stdout.lines().collect::<Vec<_>>()[..] else { panic!("{stdout}") };
    let head = "::warning file=a b%2Cc/warned.yaml,line=11,endLine=11,col=19,endColumn=23,title=fractional-bytes::";
    assert!(warned.starts_with(head), "{warned}");
    assert_has(refused, "%0Asee refused/pod.yaml:11:19: ");
}

#[test]
fn junit_fails_the_cases_that_fail_the_run() {
    let project = project();
    let stdout = project.run("check --format junit").stdout;
    assert_has(&stdout, r#"<testsuites name="podsight" tests="3" failures="2" errors="0">"#);
    assert_has(&stdout, r#"<testcase name="podsight" classname="clean/pod.yaml"></testcase>"#);
    let lenient = project.run("check --format junit --fail-on error").stdout;
    assert_has(&lenient, r#"tests="3" failures="1" errors="0""#);
    assert_has(&lenient, "<system-out>warning: ");
}

#[test]
fn a_file_that_cannot_be_read_is_in_the_report() {
    let project = project();
    assert_has(&project.run("check --format junit clean gone.yaml").stdout, r#"tests="2" failures="0" errors="1""#);
    let run = project.run("check --format sarif clean gone.yaml");
    assert_eq!(run.status, 2);
    assert_eq!(run.json()["runs"][0]["invocations"][0]["executionSuccessful"], false);
}

#[test]
fn every_format_names_the_template() {
    let rendered = format!("---\n# Source: shop/templates/pod.yaml\n{}", pod("128m"));
    for format in ["sarif", "github", "junit"] {
        let run = Project::new(&[]).run_in("", &format!("check --format {format} -"), &rendered);
        assert_has(&run.stdout, "from the template shop/templates/pod.yaml");
    }
}
