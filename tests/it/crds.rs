//! Custom resources from the command line.

use expect_test::expect;
use serde_json::json;

use crate::project::Project;

/// As `kubectl get crd -o yaml` prints it.
const CRDS: &str = "\
apiVersion: v1
kind: List
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: pools.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Pool, plural: pools}
    versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, maximum: 5}}}}
  status: {storedVersions: [v1]}
";
const POOL: &str = "apiVersion: example.com/v1\nkind: Pool\nmetadata: {name: web}\nsize: 9\n";

fn project() -> Project {
    Project::new(&[("vendor/crds.yaml", CRDS), ("app/pool.yaml", POOL)])
}

#[test]
fn a_kind_without_a_schema_is_counted() {
    let project = project();
    let run = project.run("check app");
    assert_eq!(run.status, 0);
    run.assert_output(expect![[r#"
        100% of objects had no schema to check their fields against (1 of 1): 1 Pool.
        Run `podsight pull` to get their schemas, or name their CRDs with --crds.
        Checked 1 file: no findings.
        [status 0]
    "#]]);
    let skipped = json!([{"apiVersion": "example.com/v1", "kind": "Pool", "objects": 1}]);
    let message = "There is no schema for `Pool` in `example.com/v1`. Run `podsight pull`.";
    let unseen = json!([{"file": "app/pool.yaml", "line": 2, "reason": "no-schema", "message": message}]);
    let expected = json!({"diagnostics": [], "objectsChecked": 0, "kindsSkipped": skipped, "notChecked": unseen});
    assert_eq!(project.run("check app --format json").json(), expected);
    let strict = project.run("check app --require-schemas --format json");
    assert_eq!((strict.status, strict.each("rule")), (1, vec!["missing-schema".to_owned()]));
}

#[test]
fn crds_come_from_the_workspace_a_flag_or_the_settings() {
    let project = project();
    let rules = |args: &str| project.run(&format!("check --require-schemas --format json {args}")).each("rule");
    for args in [".", "app --crds vendor", "app --isolated --crds app --crds vendor/crds.yaml"] {
        assert_eq!(rules(args), ["crd-constraint"], "{args}");
    }
    project.write("app/podsight.toml", "crds = ['../vendor']\n");
    assert_eq!(rules("app"), ["crd-constraint"]);
    assert_eq!(project.run("explain app --crds vendor").status, 0);
}

#[test]
fn a_missing_crd_path_is_named() {
    let run = project().run("check app --crds nowhere");
    assert_eq!(run.status, 2);
    run.assert_output(expect![[r#"
        100% of objects had no schema to check their fields against (1 of 1): 1 Pool.
        Run `podsight pull` to get their schemas, or name their CRDs with --crds.
        Checked 1 file: no findings.
        [stderr]
        error: nowhere: No such file or directory (os error 2)
        [status 2]
    "#]]);
}
