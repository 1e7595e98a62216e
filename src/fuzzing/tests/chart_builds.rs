//! After an edit only some of a chart's templates run again. The result must be the one that a fresh start gives.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::builds::{check_edit, replace};
use crate::diagnostics::Checker;
use crate::diagnostics::testing::workspace;
use crate::fuzzing::assert_as_if_fresh;
use crate::model::Settings;

/// Helm runs the templates from `e` to `a`. `d` leaves a value behind that `c` reads, and `a` includes all of `b`.
const CHART: &str = r#"#- values.yaml
port: 80
name: web
#- templates/_names.tpl
{{ define "name" }}{{ .Values.name }}{{ end }}
#- templates/e.yaml
{apiVersion: v1, kind: ServiceAccount, metadata: {name: early}}
#- templates/d.yaml
{{ $_ := set .Values "memory" "1Gi" }}
{apiVersion: v1, kind: ServiceAccount, metadata: {name: sets}}
#- templates/c.yaml
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "name" . }}
spec:
  containers:
  - name: web
    image: web:1
    resources:
      limits:
        memory: {{ .Values.memory }}
#- templates/b.yaml
apiVersion: v1
kind: Service
metadata: {name: service}
spec:
  ports:
  - port: {{ .Values.port }}
#- templates/a.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: sums}
data:
  service: {{ include (print .Template.BasePath "/b.yaml") . | sha256sum | quote }}
  file: {{ .Files.Get "values-prod.yaml" | quote }}
#- values-prod.yaml
port: 443
#- Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
"#;
const EDITABLE: usize = 8;
const WORDS: &[&str] = &[
    "",
    "name",
    "port",
    "memory",
    "128m",
    "unset",
    "Values",
    "{{",
    "{{ fail \"no\" }}",
    "\n---\n",
    "{{ define \"name\" }}A{{ end }}",
];

#[test]
fn only_the_templates_that_an_edit_can_affect_run_again() {
    for (name, old, new, kept) in [
        ("templates/e.yaml", "early", "first", &["service", "sums", "web"][..]),
        ("templates/b.yaml", "service", "other", &["early", "web"]),
        ("templates/_names.tpl", ".Values.name", "\"api\"", &["early", "service", "sums"]),
        ("templates/d.yaml", "1Gi", "128m", &["early"]),
        ("values.yaml", "80", "0", &[]),
    ] {
        let [before, after] = check_edit(CHART, name, old, new).map(|workspace| -> Vec<_> {
            let unit = workspace.unit_of_recipe(workspace.file(Path::new("/project/Chart.yaml")).unwrap());
            unit.members().map(|it| (it.object.name().to_owned(), it.object.id())).collect()
        });
        let mut same: Vec<&str> = after.iter().filter(|it| before.contains(it)).map(|it| it.0.as_str()).collect();
        same.sort_unstable();
        assert_eq!(same, kept, "{name}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_edits_give_what_a_fresh_start_gives(
        edits in prop::collection::vec((0..EDITABLE, any::<prop::sample::Index>(), prop::sample::select(WORDS)), 1..5),
    ) {
        let ((mut workspace, files), checker) = (workspace(CHART, Settings::default()), Checker::default());
        let a_word = regex::Regex::new(r"\w+").unwrap();
        for (number, word, new) in edits {
            assert_as_if_fresh(&workspace, &checker);
            let file = workspace.file(files[number].path()).unwrap().clone();
            let words: Vec<_> = a_word.find_iter(&file.stream.text()).map(|it| it.range()).chain([0..0, 0..0]).collect();
            replace(&mut workspace, &file, word.get(&words).clone(), new);
        }
        assert_as_if_fresh(&workspace, &checker);
    }
}
