//! Holds `render` against the verdicts of the real Helm, which tests/helm/record.py has recorded.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::diagnostics::testing::workspace;
use crate::model::{HelmVersion, ReleaseSettings, Settings};
use crate::report::render::{self, Masking};
use crate::schema::Version;
use crate::yaml::Stream;

const CHART: &str = "{apiVersion: v2, name: web, version: 1.0.0, appVersion: v2}\n";
const WRAPPER: &str = "text: {{ include \"line\" . | toJson }}\n{{- define \"line\" }}LINE{{ end }}\n";

type Files = BTreeMap<String, String>;

/// The text after each line that starts with `sign`, by the rest of that line.
fn sections(text: &str, sign: &str) -> Files {
    let (mut all, mut name) = (Files::new(), "");
    for line in text.split_inclusive('\n') {
        let heading = line.strip_prefix(sign).map(str::trim);
        name = heading.unwrap_or(name);
        all.entry(name.to_owned()).or_default().push_str(if heading.is_some() { "" } else { line });
    }
    all
}

fn verdict(files: &Files, helm: HelmVersion) -> Value {
    let values = Vec::from_iter(files.get("given.yaml").map(|_| "/project/given.yaml".into()));
    let set = Vec::from_iter(files.get("flags").map(|it| it.trim().to_owned()));
    let release = ReleaseSettings { values, set, ..Default::default() };
    let text: String = files.iter().map(|(name, text)| format!("#- {name}\n{text}")).collect();
    let settings =
        Settings { release, kubernetes_version: Version(34), helm_version: Some(helm), ..Settings::default() };
    let (workspace, _) = workspace(&text, settings);
    let chart = workspace.file("/project/Chart.yaml".as_ref()).unwrap();
    let rendering = render::file(&workspace, chart, Masking::ShowSecrets);
    let read = |text: &String| Stream::parse(chart.path().clone(), text).documents()[0].tree.root().to_json();
    if rendering.has_failed() { Value::Null } else { rendering.documents.iter().map(read).collect() }
}

fn replay(cases: &str, of_helm_3: &str, of_helm_4: &str) {
    let mut recorded: Map<String, Value> = serde_json::from_str(of_helm_3).unwrap();
    compare(cases, &recorded, HelmVersion::V3);
    recorded.append(&mut serde_json::from_str(of_helm_4).unwrap());
    compare(cases, &recorded, HelmVersion::V4);
}

fn compare(cases: &str, recorded: &Map<String, Value>, helm: HelmVersion) {
    let mut cases = sections(cases, "=== ");
    let mut shared = Files::from([("Chart.yaml".to_owned(), CHART.to_owned())]);
    shared.extend(sections(&cases.remove("").unwrap(), "#- "));
    for line in cases.remove("each line").unwrap_or_default().lines() {
        cases.insert(line.to_owned(), format!("#- templates/a.yaml\n{}", WRAPPER.replace("LINE", line)));
    }
    assert_eq!(cases.len(), recorded.len(), "run tests/helm/record.py");
    let difference = |(name, case): (&String, &String)| {
        let found = verdict(&shared.clone().into_iter().chain(sections(case, "#- ")).collect(), helm);
        (found != recorded[name]).then(|| format!("{name}\n  Helm     {}\n  podsight {found}\n", recorded[name]))
    };
    let differences: String = cases.iter().filter_map(difference).collect();
    assert!(differences.is_empty(), "Helm {helm}\n{differences}");
}

#[test]
fn actions_give_what_they_do_in_helm() {
    replay(
        include_str!("../../../tests/helm/cases/actions.txt"),
        include_str!("../../../tests/helm/cases/actions.json"),
        include_str!("../../../tests/helm/cases/actions.helm-4.json"),
    );
}

#[test]
fn charts_give_what_they_do_in_helm() {
    replay(
        include_str!("../../../tests/helm/cases/charts.txt"),
        include_str!("../../../tests/helm/cases/charts.json"),
        include_str!("../../../tests/helm/cases/charts.helm-4.json"),
    );
}

#[test]
fn every_function_has_a_recorded_case() {
    let cases =
        [include_str!("../../../tests/helm/cases/actions.txt"), include_str!("../../../tests/helm/cases/charts.txt")]
            .concat();
    let words: Vec<&str> = cases.split(|it: char| !it.is_alphanumeric() && !"_.".contains(it)).collect();
    let lacking: Vec<&str> =
        crate::template::all_functions().map(|(name, _)| name).filter(|name| !words.contains(name)).collect();
    assert_eq!(lacking, [""; 0]);
}
