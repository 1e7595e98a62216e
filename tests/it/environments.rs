//! What is deployed, and where: `--env`, `--all`, `list`, `why` and what is named as not checked.

use expect_test::expect;

use crate::project::Project;

const WEB: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: web:1
        envFrom: [{configMapRef: {name: settings}}]
        resources: {requests: {memory: 1Gi}, limits: {memory: 1Gi}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
";
const SIZE: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  replicas: 3\n  template:\n    \
                    spec:\n      containers: [{name: web, resources: {requests: {memory: 2Gi}}}]\n";
const JOBS: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: jobs}\nspec:\n  containers:\n  - name: jobs\n    \
                    image: jobs:{{ .Values.tag }}\n";

fn project() -> Project {
    let project = Project::new(&[
        ("base/kustomization.yaml", "resources: [web.yaml]\n"),
        ("base/web.yaml", WEB),
        ("overlays/prod/kustomization.yaml", "resources: [../../base]\npatches: [{path: size.yaml}]\n"),
        ("overlays/prod/size.yaml", SIZE),
        ("overlays/staging/kustomization.yaml", "resources: [../../base]\nimages: [{name: web, newTag: '2'}]\n"),
        ("deploy/jobs/Chart.yaml", "apiVersion: v2\nname: jobs\nversion: 1.0.0\n"),
        ("deploy/jobs/values.yaml", "tag: none\n"),
        ("deploy/jobs/templates/jobs.yaml", JOBS),
        ("deploy/jobs/ci/small-values.yaml", "tag: small\n"),
        ("deploy/values-prod.yaml", "tag: v1\n"),
        ("deploy/values-staging.yaml", "tag: v2\n"),
        ("pkg/testdata/bad.yaml", "apiVersion: v1\nkind: Pod\nmetadata: {name: bad}\n"),
    ]);
    project.git("init");
    project
}

#[test]
fn check_names_environments_and_counts_what_is_not_deployed() {
    let project = project();
    project.run("check").assert_output(expect![[r#"
        overlays/prod/size.yaml:8:63: error[request-above-limit]: The memory request, `2Gi`, is above its limit, `1Gi`. Lower the request or raise the limit. (In overlay `prod`.)
           8 | …    containers: [{name: web, resources: {requests: {memory: 2Gi}}}]
             |                                                              ^^^
             = in prod
             = see base/web.yaml:14:63: the limit
             = fix: Lower the request to 1Gi

        Passed over 1 file that nothing deploys: 1 in tests. --all includes them.
        Checked 7 files: 1 error.
        2 advice notes hidden; see all with --min-severity info.
        4 objects checked against a schema, none skipped.
        [status 1]
    "#]]);
    project.run("check --env staging").assert_output(expect![[r#"
        Checked 5 files: no findings.
        1 advice note hidden; see all with --min-severity info.
        3 objects checked against a schema, none skipped.
        [status 0]
    "#]]);
    project.run("check --env stagign").assert_output(expect![[r#"
        [stderr]
        error: --env: there is no environment `stagign`; did you mean `staging`?
        [status 2]
    "#]]);
    for arguments in ["pkg/testdata/bad.yaml", "pkg/testdata", "pkg --all"] {
        assert_eq!(project.run(&format!("check {arguments}")).status, 1, "{arguments}");
    }
    project.run("check pkg --fail-if not-checked --format json").assert_output(expect![[r#"
        {
          "diagnostics": [],
          "objectsChecked": 0,
          "kindsSkipped": [],
          "notChecked": [
            {
              "file": "pkg/testdata/bad.yaml",
              "line": 1,
              "reason": "not-deployed",
              "message": "This is a fixture, an assertion or a snapshot of a test."
            }
          ]
        }
        [status 0]
    "#]]);
}

#[test]
fn list_and_why_answer_by_environment() {
    let project = project();
    project.run("list environments").assert_output(expect![[r#"
          Environment  Units  Objects
          prod         2      3
          staging      2      3
        [stderr]
        Passed over 1 file that nothing deploys: 1 in tests. --all includes them.
        [status 0]
    "#]]);
    project.run("list units --env prod --format json").assert_output(expect![[r#"
        {
          "units": [
            {
              "environment": "prod",
              "name": "deploy/jobs (values-prod.yaml)",
              "file": "deploy/jobs/Chart.yaml"
            },
            {
              "environment": "prod",
              "name": "overlays/prod",
              "file": "overlays/prod/kustomization.yaml"
            }
          ]
        }
        [status 0]
    "#]]);
    project.run("list images base overlays deploy").assert_output(expect![[r#"
          Image    Environment  Object          Written at
          jobs:v1  prod         Pod/jobs        deploy/values-prod.yaml:1
          jobs:v2  staging      Pod/jobs        deploy/values-staging.yaml:1
          web:1    prod         Deployment/web  base/web.yaml:12
          web:2    staging      Deployment/web  overlays/staging/kustomization.yaml:2
        [status 0]
    "#]]);
    project.run("why Deployment/web spec.replicas").assert_output(expect![[r#"
        In overlays/prod:
          spec.replicas: 3
            replaced    base/web.yaml:5  1
            set at      overlays/prod/size.yaml:5  3

        In overlays/staging:
          spec.replicas: 1
            set at      base/web.yaml:5  1
        [status 0]
    "#]]);
    project.run("why pod/jobs spec.containers[jobs].image --env prod").assert_output(expect![[r#"
        In deploy/jobs (values-prod.yaml):
          spec.containers[jobs].image: jobs:v1
            replaced    deploy/jobs/values.yaml:1  none
            set at      deploy/values-prod.yaml:1  v1
            printed by  deploy/jobs/templates/jobs.yaml:7
        [status 0]
    "#]]);
    project.run("why ConfigMap/settings").assert_output(expect![[r#"
        In overlays/prod and overlays/staging:
          ConfigMap/settings
            written at  base/web.yaml:17
            used by     Deployment/web at base/web.yaml:13
        [status 0]
    "#]]);
    project.run("why Deployment/wbe").assert_output(expect![[r#"
        [stderr]
        error: nothing deploys Deployment/wbe; did you mean Deployment/web?
        Passed over 1 file that nothing deploys: 1 in tests. --all includes them.
        [status 1]
    "#]]);
}

#[test]
fn why_and_list_hide_secret_values() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: {{ .Values.tag }} }\n";
    let project = project();
    project.write("deploy/jobs/templates/secret.yaml", secret);
    project.write("deploy/values-prod.yaml", "tag: Xq7vTr92kLm\n");
    project.run("why Secret/db stringData.password --env prod").assert_output(expect![[r#"
        In deploy/jobs (values-prod.yaml):
          stringData.password: ********
            replaced    deploy/jobs/values.yaml:1  ********
            set at      deploy/values-prod.yaml:1  ********
            printed by  deploy/jobs/templates/secret.yaml:4
        [status 0]
    "#]]);
    project.run("why Secret/db stringData --env prod").assert_output(expect![[r#"
        In deploy/jobs (values-prod.yaml):
          stringData: {"password":"********"}
            printed by  deploy/jobs/templates/secret.yaml:4
        [status 0]
    "#]]);
    project.run("list images deploy --env prod").assert_output(expect![[r#"
          Image          Environment  Object    Written at
          jobs:********  prod         Pod/jobs  deploy/values-prod.yaml:1
        [status 0]
    "#]]);
}

#[test]
fn render_says_which_environment_it_takes() {
    let project = project();
    project.run("render deploy/jobs").assert_output(expect![[r#"
        # Source: jobs/templates/jobs.yaml
        apiVersion: v1
        kind: Pod
        metadata:
          name: jobs
        spec:
          containers:
          - name: jobs
            image: jobs:none
        [stderr]
        warning: deploy/jobs/Chart.yaml is printed with its defaults. Use --env for prod or staging
        [status 0]
    "#]]);
    project.run("render deploy/jobs --env staging").assert_output(expect![[r#"
        # Source: jobs/templates/jobs.yaml
        apiVersion: v1
        kind: Pod
        metadata:
          name: jobs
        spec:
          containers:
          - name: jobs
            image: jobs:v2
        [status 0]
    "#]]);
}

#[test]
fn settings_declare_environments() {
    let project = project();
    project.write(
        "podsight.toml",
        "[[environments]]\nname = 'live'\npaths = ['overlays/prod', 'pkg/testdata']\n\
         charts = [{path = 'deploy/jobs', values = ['deploy/values-prod.yaml']}]\n",
    );
    project.run("list units").assert_output(expect![[r#"
          Environment  Unit                               File
          live         deploy/jobs (live)                 deploy/jobs/Chart.yaml
          live         overlays/prod                      overlays/prod/kustomization.yaml
          live         pkg/testdata/bad.yaml              pkg/testdata/bad.yaml
          staging      deploy/jobs (values-staging.yaml)  deploy/jobs/Chart.yaml
          staging      overlays/staging                   overlays/staging/kustomization.yaml
        [stderr]
        Passed over 1 file that nothing deploys: 1 with values that no release uses. --all includes them.
        [status 0]
    "#]]);
}

#[test]
fn a_policy_is_skipped_only_if_it_reads_what_is_unknown() {
    let policy = |name: &str, expression: &str| {
        format!(
            "---\napiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicy\nmetadata: {{name: {name}}}\n\
             spec:\n  matchConstraints:\n    resourceRules:\n    \
             - {{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}}\n  \
             validations: [{{expression: \"{expression}\"}}]\n---\n\
             apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicyBinding\nmetadata: {{name: {name}}}\n\
             spec: {{policyName: {name}, validationActions: [Deny]}}\n"
        )
    };
    let policies = policy("team", "has(object.metadata.labels)")
        + &policy("tag", "object.spec.containers.all(it, it.image.endsWith(':1'))");
    let pod =
        "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {containers: [{name: web, image: 'web:${TAG}'}]}\n";
    let project = Project::new(&[("policies.yaml", &policies), ("pod.yaml", pod)]);
    project.run("check").assert_output(expect![[r#"
        pod.yaml:3:1: error[admission-policy]: Policy `team` refuses this: it requires `has(object.metadata.labels)`.
           3 | metadata: {name: web}
             | ^^^^^^^^
             = see policies.yaml:9:30: the policy's rule

        Not checked: pod.yaml:1: Policy `tag` reads a value that is not known here, such as a placeholder, so it is skipped for this Pod.
        Checked 2 files: 1 error.
        1 advice note hidden; see all with --min-severity info.
        5 objects checked against a schema, none skipped.
        [status 1]
    "#]]);
}

#[test]
fn other_tools_are_named_and_can_fail_a_run() {
    let chart = "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata: {name: web}\n";
    let project = Project::new(&[("web.yaml", chart), ("jsonnetfile.json", "{}")]);
    project.run("check --fail-if not-checked").assert_output(expect![[r#"
        Not checked: jsonnetfile.json:1: podsight does not run Jsonnet. Pipe what it prints into `podsight check -`.
        Not checked: web.yaml:2: podsight does not follow k3s, so what this HelmChart deploys is not known.
        100% of objects had no schema to check their fields against (1 of 1): 1 HelmChart.
        Run `podsight pull` to get their schemas, or name their CRDs with --crds.
        Checked 1 file: no findings in what could be checked.
        [status 1]
    "#]]);
}

#[test]
fn each_spoke_of_a_hub_is_an_environment() {
    let spoke = |namespace: &str| {
        format!(
            "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: web, namespace: {namespace}}}\n\
             spec:\n  path: web\n  targetNamespace: shop\n  kubeConfig: {{secretRef: {{name: cluster-kubeconfig}}}}\n  \
             sourceRef: {{kind: GitRepository, name: flux-system, namespace: flux-system}}\n"
        )
    };
    let project = Project::new(&[("hub/spokes.yaml", &(spoke("north") + &spoke("south"))), ("web/web.yaml", WEB)]);
    project.git("init");
    project.run("list environments").assert_output(expect![[r#"
          Environment  Units  Objects
          north        1      2
          south        1      2
        [status 0]
    "#]]);
    assert_eq!(project.run("check").status, 0);
}

#[test]
fn a_mistake_in_what_deploys_an_environment_concerns_it() {
    let set = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: web}\nspec:\n  goTemplate: true\n  \
               generators: [{list: {elements: [{cluster: north}]}}]\n  template:\n    metadata: {name: '{{ .cluster }}'}\n    \
               spec:\n      project: default\n      destination: {name: '{{ .cluster }}', namespace: shop}\n      \
               source: {repoURL: 'https://example.com/a', path: web}\n";
    let project = Project::new(&[
        ("podsight.toml", "repository-urls = ['https://example.com/a']"),
        ("argo/web.yaml", set),
        (
            "argo/db.yaml",
            &set.replace("{name: web}", "{name: db}")
                .replace("{name: '{{ .cluster }}'}", "{name: db}")
                .replace("path: web", "path: db"),
        ),
        ("web/web.yaml", WEB),
        ("db/db.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: db}\n"),
    ]);
    for command in ["init", "add .", "commit -m first"] {
        project.git(command);
    }
    project.write("argo/web.yaml", set.replace("{name: '{{ .cluster }}'}", "{name: '{{ lowr .cluster }}'}"));
    project.run("diff --since HEAD --env north").assert_output(expect![[r#"
        == in-cluster ==

        New findings
          error[invalid-application]  argo/web.yaml:8
              This template fails, so no Application is made. Argo CD has no function `lowr`. Did you mean `.lowr`?

        Not checked
          argo/web.yaml
              This cannot be built in full after the change, so not all of it is compared.

        in-cluster: 1 new finding. north: no change. Not checked: 1 file.
        [status 1]
    "#]]);
}
