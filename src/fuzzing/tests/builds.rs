//! A build that follows an edit must be the one that a fresh start gives.

use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::diagnostics::Checker;
use crate::diagnostics::testing::workspace;
use crate::fuzzing::assert_as_if_fresh;
use crate::model::{File, Settings};
use crate::workspace::Workspace;

/// Two overlays of one base under one root, with a step of each kind that picks objects or ties them together.
const PROJECT: &str = "\
#- base/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {tier: front}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: web:1
        ports: [{name: http, containerPort: 80}]
        env: [{name: A, valueFrom: {configMapKeyRef: {name: sizes, key: small}}}]
        resources: {limits: {memory: 1Gi}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: sizes
  annotations: {config.kubernetes.io/local-config: 'false'}
data: {small: a}
#- base/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports: [{port: 80, targetPort: http}]
#- other/pool.yaml
apiVersion: example.com/v1
kind: Pool
metadata:
  name: pool
spec: {service: a-web}
#- a/size.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec: {template: {spec: {containers: [{name: web, resources: {requests: {memory: 512Mi}}}]}}}
#- part/port.yaml
- {op: replace, path: /spec/ports/0/port, value: 81}
#- config/names.yaml
nameReference: [{kind: Service, fieldSpecs: [{kind: Pool, path: spec/service}]}]
#- config/kustomization.yaml
configurations: [names.yaml]
#- base/kustomization.yaml
resources: [web.yaml, service.yaml]
#- other/kustomization.yaml
resources: [pool.yaml]
#- part/kustomization.yaml
kind: Component
patches: [{path: port.yaml, target: {kind: Service}}]
#- a/kustomization.yaml
resources: [../base]
namePrefix: a-
patches: [{path: size.yaml}]
configMapGenerator: [{name: sizes, behavior: merge, literals: [large=b]}]
#- b/kustomization.yaml
resources: [../base]
components: [../part]
namespace: b
patches: [{target: {labelSelector: tier=front}, patch: '- {op: add, path: /spec/replicas, value: 3}'}]
#- c/kustomization.yaml
resources: [../base]
replacements:
- source: {kind: ConfigMap, fieldPath: data.small}
  targets: [{select: {kind: Service}, fieldPaths: [spec.selector.app]}]
#- root/kustomization.yaml
resources: [../config, ../a, ../b, ../other]
nameSuffix: -x
commonLabels: {team: shop}
";

/// How many of the first files are not kustomizations.
const EDITABLE: usize = 6;

const WORDS: &[&str] =
    &["", "web", "sizes", "http", "front", "2Gi", "true", "remove", "Service", "${A}", "{{ a }}", "[", "\n", "\n---\n"];

pub(super) fn replace(workspace: &mut Workspace, file: &File, range: std::ops::Range<usize>, text: &str) {
    workspace.insert(Arc::new(file.edited(range.into(), text)));
}

#[test]
fn only_an_edit_that_bears_on_other_objects_builds_them_again() {
    for (name, old, new, is_replayed) in [
        ("base/web.yaml", "1Gi", "256Mi", true),
        ("base/web.yaml", "name: http", "name: www", true),
        ("base/web.yaml", "image: web:1", "image: web:1\n        comm", true),
        ("base/web.yaml", "small: a", "tiny: a", true),
        ("other/pool.yaml", "a-web", "web", true),
        ("a/size.yaml", "512Mi", "2Gi", true),
        ("part/port.yaml", "81", "0", true),
        ("base/web.yaml", "  name: sizes", "  name: size", false),
        ("base/web.yaml", "tier: front", "tier: back", false),
        ("base/web.yaml", "'false'", "'true'", false),
        ("base/service.yaml", "ports:", "port:", false),
        ("a/size.yaml", "  name: web", "  name: api", false),
        ("config/names.yaml", "spec/service", "spec/other", false),
    ] {
        let [before, after] = check_edit(PROJECT, name, old, new).map(|workspace| -> Vec<_> {
            workspace
                .unit_of_recipe(workspace.recipe_in(Path::new("/project/root")).unwrap())
                .members()
                .map(|it| it.object.id())
                .collect()
        });
        assert_eq!(after.iter().any(|id| before.contains(id)), is_replayed, "{name}: {new}");
    }
}

/// Edits a file of `project` once it has been built, and gives the workspace before and after.
pub(super) fn check_edit(project: &str, name: &str, old: &str, new: &str) -> [Workspace; 2] {
    let (before, checker) = (workspace(project, Settings::default()).0, Checker::default());
    assert_as_if_fresh(&before, &checker);
    let (mut after, file) = (before.clone(), before.file(&Path::new("/project").join(name)).unwrap());
    let at = file.stream.text().find(old).unwrap();
    replace(&mut after, file, at..at + old.len(), new);
    assert_as_if_fresh(&after, &checker);
    [before, after]
}

const CONFIG: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, labels: {tier: front}}\ndata: {size: small}\n";

#[test]
fn a_patch_with_nothing_in_it_still_selects() {
    let project = format!(
        "#- a.yaml\n{CONFIG}#- p.yaml\n#- kustomization.yaml\nresources: [a.yaml]\n\
         patches: [{{path: p.yaml, target: {{labelSelector: tier=front}}}}]\n"
    );
    check_edit(&project, "a.yaml", "front", "back");
    check_edit(&project.replacen("front", "back", 1), "a.yaml", "back", "front");
}

#[test]
fn the_first_of_several_twins_stays_the_first_when_it_is_edited() {
    let files = ["a", "b", "c"].map(|name| format!("#- {name}.yaml\n{CONFIG}")).concat();
    check_edit(
        &format!("{files}#- kustomization.yaml\nresources: [a.yaml, b.yaml, c.yaml]\nnamePrefix: x-\n"),
        "a.yaml",
        "small",
        "large",
    );
}

#[test]
fn a_component_among_the_resources_still_changes_an_edited_object() {
    let project = format!(
        "#- a.yaml\n{CONFIG}#- part/kustomization.yaml\nkind: Component\nlabels: [{{pairs: {{team: shop}}}}]\n\
         #- kustomization.yaml\nresources: [a.yaml, part]\n"
    );
    check_edit(&project, "a.yaml", "small", "large");
}

#[test]
fn an_edit_to_an_object_reaches_the_entries_that_depend_on_it() {
    let project = "\
#- a.yaml
apiVersion: v1
kind: Pod
metadata: {name: a, namespace: shop, labels: {tier: front}}
spec: {containers: [{name: a, image: web, envFrom: [{configMapRef: {name: sizes}}]}]}
#- kustomization.yaml
resources: [a.yaml]
images: [{name: web, newTag: a}, {name: db, newTag: a}]
configMapGenerator: [{name: sizes}, {name: modes}]
vars: [{name: TIER, objref: {apiVersion: v1, kind: Pod, name: a}, fieldref: {fieldPath: metadata.labels.tier}}]
";
    for (old, new) in [("web", "db"), ("web", "$IMAGE"), ("sizes", "modes"), ("sizes", "other"), ("tier", "rank")] {
        check_edit(project, "a.yaml", old, new);
        check_edit(&project.replacen(old, new, 1), "a.yaml", new, old);
    }
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_edits_give_what_a_fresh_start_gives(
        edits in prop::collection::vec((0..EDITABLE, any::<prop::sample::Index>(), prop::sample::select(WORDS), 0..4), 1..5),
    ) {
        let (mut workspace, files) = workspace(PROJECT, Settings::default());
        let (mut snapshots, a_word) = (vec![workspace.clone()], regex::Regex::new(r"\w+").unwrap());
        let checker = Checker::default();
        for (number, word, new, turn) in edits {
            // Snapshots are asked in any order, or never.
            if turn > 0 {
                assert_as_if_fresh(&workspace, &checker);
            }
            let file = workspace.file(files[number].path()).unwrap().clone();
            let text = file.stream.text();
            let words: Vec<_> = a_word.find_iter(&text).map(|it| it.range()).collect();
            replace(&mut workspace, &file, word.get(&words).clone(), new);
            snapshots.push(workspace.clone());
        }
        snapshots.iter().rev().for_each(|it| assert_as_if_fresh(it, &checker));
    }
}
