//! Model-written manifests that reproduce public bug reports. `expected.tsv` gives each one's source and right behaviour.

use std::path::Path;

use crate::project::{Project, assert_has};

/// What `check` and `explain` must say of a report, beyond its worst severity.
fn behaviour(number: &str) -> &'static [&'static str] {
    match number {
        "01" => &["`640m` is 0.64 bytes", "Change to 640Mi"],
        "03" => &[":11:19: error", "Change to 3Gi", "Change to 3G\n"],
        "04" => &["not a whole number", "Change to 2356Mi"],
        "05" => &[":11:19: error[request-above-limit]"],
        "07" => &["QoS: Burstable"],
        "09" => &["QoS: Burstable · unpack-maps has no resources"],
        "11" => &["QoS: Burstable", "80m (LimitRange)", "no findings"],
        "13" => &[":6:13: warning", "Remove replicas", "one pod, once"],
        "15" => &["no findings"],
        "16" => &["no port named `stauts`", "Change to status"],
        "18" => &["16–20 s after it starts failing, 125–129 s after it hangs", "timeout exceeds period"],
        "19" => &[":18:22: error", "Change to 0640", "1 error"],
        "20" => &["boolean", "Put it in quotes"],
        "22" => &[":12:7: warning", ":9:7", "the first is discarded"],
        "23" => &["2 objects"],
        "24" | "26" => &["1 object", "no findings"],
        "27" => &[":8:12: error[selector-mismatch]", ":12:14", "the template's labels"],
        _ => panic!("no behaviour for report {number}"),
    }
}

#[test]
fn each_report_gets_its_severity_and_behaviour() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/reports");
    let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    assert_eq!(table.lines().count(), std::fs::read_dir(&folder).unwrap().count(), "one row for each manifest");
    for row in table.lines().skip(1) {
        let [name, worst, ..] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let project = Project::new(&[(name, &std::fs::read_to_string(folder.join(name)).unwrap())]);
        let severities = project.run("check --format json").each("severity");
        let actual = ["error", "warning"].into_iter().find(|it| severities.iter().any(|found| found == it));
        assert_eq!(actual.unwrap_or("clean"), worst, "{name}");
        let said = project.run("check --min-severity info").stdout + &project.run("explain").stdout;
        behaviour(&name[..2]).iter().for_each(|words| assert_has(&said, words));
    }
}

#[test]
fn an_octal_mode_is_never_rewritten() {
    let text = include_str!("../fixtures/reports/19-mode-missing-leading-zero.yaml");
    let project = Project::new(&[("pod.yaml", text)]);
    assert_eq!(project.run("check --fix").status, 0);
    assert_eq!(project.read("pod.yaml"), text.replace(": 640", ": 0640"));
}
