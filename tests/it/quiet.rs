//! What looks like a mistake and is none. Each test also has the nearest thing that is one.

use expect_test::{Expect, expect};

use crate::project::Project;

const CHART: &str = "#- Chart.yaml\napiVersion: v2\nname: web\nversion: 1.0.0\n";
const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\n";

/// The errors and warnings of a project, and then of the same with one text replaced.
pub fn check(text: &str, (old, new): (&str, &str), expected: Expect) {
    assert!(text.contains(old));
    let findings = |text: &str| {
        let output = Project::of_text(text).run("check").stdout;
        let lines = output.lines().filter(|it| it.contains(": error[") || it.contains(": warning["));
        lines.map(|it| format!("{it}\n")).collect::<String>()
    };
    expected.assert_eq(&format!("{}--\n{}", findings(text), findings(&text.replace(old, new))));
}

#[test]
fn lines_that_fall_out_of_a_text_are_one_error() {
    let text = format!(
        "#- a.yaml\n{MAP}data:\n  run: |\n    cat <<END\n    one\n    END\n    echo \"a: b\"\n    A=1\n  b: c\n"
    );
    check(
        &text,
        ("    one\n    END", "one\nEND"),
        expect![[r#"
        --
        a.yaml:8:1: error[yaml-syntax]: This line is indented less than the text above it, which ends that text. Indent it.
    "#]],
    );
}

#[test]
fn a_missing_end_is_one_error() {
    let template = format!("{MAP}data:\n{{{{- if .Values.a }}}}\n  a: {{{{ include \"b\" . }}}}\n{{{{- end }}}}\n");
    let helpers =
        "{{ define \"a\" }}{{ if . }}a{{ end }}{{ end }}\n{{ define \"b\" }}b{{ end }}\n{{ define \"c\" }}c{{ end }}\n";
    let text = format!("{CHART}#- values.yaml\na: 1\n#- templates/a.yaml\n{template}#- templates/_a.tpl\n{helpers}");
    let pod = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n  {{- if .Values.b }}\n  labels: {}\n  {{- end }}\n\
               spec:\n  containers: [{name: a, image: a}]\n";
    check(
        &format!("{CHART}#- templates/a.yaml\n{pod}"),
        ("  {{- end }}\n", ""),
        expect![[r#"
        --
        templates/a.yaml:5:3: error[helm-template-syntax]: This `if` has no `{{ end }}`.
    "#]],
    );
    check(
        &text,
        ("a{{ end }}{{ end }}", "a{{ end }}"),
        expect![[r#"
        --
        templates/_a.tpl:1:1: error[helm-template-syntax]: This `define` has no `{{ end }}`.
    "#]],
    );
}

/// Kustomize 5.8 builds this, and the first block wins.
#[test]
fn kustomize_merges_repeated_annotations() {
    let text = format!(
        "#- kustomization.yaml\nresources: [a.yaml]\n#- a.yaml\n{MAP}  annotations: {{a: x, c: x}}\n  annotations: {{b: y, c: y}}\n"
    );
    check(
        &text,
        ("annotations", "labels"),
        expect![[r#"
        --
        a.yaml:6:3: error[duplicate-key]: This key is written twice, so Kustomize cannot build this.
    "#]],
    );
    Project::of_text(&text).run("render").assert_output(expect![[r#"
        apiVersion: v1
        kind: ConfigMap
        metadata:
          annotations:
            a: x
            b: "y"
            c: x
          name: web
        [status 0]
    "#]]);
}

#[test]
fn a_var_of_kustomize_is_no_forward_reference() {
    let text = "#- kustomization.yaml\nresources: [a.yaml]\nvars: [{name: POD, objref: {apiVersion: v1, kind: Pod, name: a}}]\n\
                #- a.yaml\napiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  - name: a\n    image: a:1\n    \
                env: [{name: A, value: $(POD)}, {name: POD, value: b}]\n";
    check(
        text,
        ("{name: POD, objref", "{name: OTHER, objref"),
        expect![[r#"
        --
        a.yaml:8:28: warning[env-forward-reference]: `POD` is defined later, so `$(POD)` stays as written. Move it above this entry.
    "#]],
    );
}

#[test]
fn a_catalogue_may_be_older_than_the_cluster() {
    let schema = r#"{"type": "object", "properties": {"spec": {"type": "object", "additionalProperties": false, "properties": {"size": {}}}}}"#;
    let text = format!(
        "#- podsight.toml\nschemas = ['schemas']\n#- schemas/example.com/pool_v1.json\n{schema}\n\
         #- a.yaml\napiVersion: example.com/v1\nkind: Pool\nmetadata: {{name: a}}\nspec: {{colour: red}}\n"
    );
    check(
        &text,
        ("colour", "sise"),
        expect![[r#"
        --
        a.yaml:4:8: warning[unknown-field]: `sise` is not a field of `spec`. Write `size`. (By the schema from the folder schemas.)
    "#]],
    );
}

#[test]
fn a_key_that_is_read_beside_its_neighbour_is_no_typo() {
    let text = format!(
        "{CHART}#- values.yaml\napiKey: a\nqueues: []\n#- templates/a.yaml\n\
         {{{{ if .Values.queue }}}}{{{{ fail \"use queues\" }}}}{{{{ end }}}}\n{MAP}data:\n  a: {{{{ .Values.apiKey }}}}\n  \
         b: {{{{ .Values.appKey | default \"b\" }}}}\n"
    );
    check(
        &text,
        ("appKey", "apiKye"),
        expect![[r#"
        --
        templates/a.yaml:8:17: warning[helm-misspelt-value]: The values have no `apiKye`, so this is empty. Did you mean `apiKey`?
    "#]],
    );
}

#[test]
fn objects_of_other_folders_prove_nothing() {
    let text = "#- a/monitor.yaml\napiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: {name: a}\n\
                spec: {selector: {matchLabels: {app: a}}, endpoints: [{port: metrics}]}\n\
                #- b/service.yaml\napiVersion: v1\nkind: Service\nmetadata: {name: b, labels: {app: a}}\n\
                spec: {ports: [{name: web, port: 80}]}\n";
    check(
        text,
        ("#- b/", "#- a/"),
        expect![[r#"
        --
        a/monitor.yaml:4:62: warning[service-unknown-port]: `Service/b` has no port named `metrics`, so nothing is scraped there. It has `web`.
    "#]],
    );
}

#[test]
fn a_layer_of_values_may_fill_what_the_defaults_lack() {
    let text = format!(
        "{CHART}#- values.yaml\na: 1\n#- values-prod.yaml\nsite: {{town: a}}\n#- templates/a.yaml\n\
         {MAP}data:\n  a: {{{{ .Values.site.town }}}}\n"
    );
    check(
        &text,
        ("site: {town: a}", "a: 2"),
        expect![[r#"
            --
            templates/a.yaml:6:9: error[helm-nil-pointer]: `.Values.site` is not in the values, so reading `.town` from it stops the render. Give it a default, or put it in parentheses if it may be missing.
        "#]],
    );
}

#[test]
fn a_branch_after_an_include_may_belong_to_what_that_prints() {
    let text = format!(
        "{CHART}#- values.yaml\non: false\n#- templates/_a.tpl\n{{{{ define \"env\" }}}}env:\n- {{name: A}}{{{{ end }}}}\n\
         #- templates/a.yaml\napiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\nspec:\n  containers:\n  - name: a\n    image: a:1\n    \
         ports:\n    - containerPort: 80\n    {{{{- include \"env\" . | nindent 4 }}}}\n    {{{{- if .Values.more }}}}\n    \
         - name: B\n      value: b\n    {{{{- end }}}}\n"
    );
    check(
        &text,
        ("    {{- include \"env\" . | nindent 4 }}\n", ""),
        expect![[r#"
        --
        templates/a.yaml:11:13: error[invalid-name]: `B` has capital letters. Use up to 15 lower-case letters, digits and single hyphens between them, with at least one letter.
        templates/a.yaml:12:7: error[unknown-field]: `value` is not a field of ContainerPort.
    "#]],
    );
}

#[test]
fn a_config_map_may_name_a_second_port() {
    let text = "#- a.yaml\napiVersion: v1\nkind: Pod\nmetadata: {name: a, labels: {app: a}}\nspec:\n  containers:\n  - name: a\n    \
                image: a:1\n    ports: [{containerPort: 80}]\n    readinessProbe: {httpGet: {port: 80}}\n    \
                envFrom: [{configMapRef: {name: a}}]\n---\napiVersion: v1\nkind: Service\nmetadata: {name: a}\n\
                spec: {selector: {app: a}, ports: [{port: 7400}]}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n\
                data: {LISTEN: ':7400'}\n";
    check(
        text,
        ("':7400'", "':80'"),
        expect![[r#"
        --
        a.yaml:15:43: warning[target-port-undeclared]: With no `targetPort`, traffic goes to port 7400, but `Pod/a` serves on 80, as its probe shows.
    "#]],
    );
}

#[test]
fn everyone_may_review_their_own_access() {
    let text = "#- a.yaml\napiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: a}\n\
                rules: [{apiGroups: [authorization.k8s.io], resources: [selfsubjectrulesreviews], verbs: [create]}]\n";
    check(
        text,
        ("selfsubjectrulesreviews", "subjectaccessreviews"),
        expect![[r#"
        --
        a.yaml:4:57: warning[rbac-grants-nothing]: This rule grants nothing. `subjectaccessreviews` are in no namespace, so they need a ClusterRole and a ClusterRoleBinding.
    "#]],
    );
}

#[test]
fn a_deployer_with_values_missing_does_not_get_a_working_template_blamed() {
    let application = |name: &str, values: &str| {
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}}}\nspec:\n  project: default\n  \
             destination: {{name: in-cluster, namespace: {name}}}\n  source:\n    repoURL: https://git.example/a.git\n    \
             path: web\n    helm: {{valuesObject: {values}}}\n"
        )
    };
    let files = [
        "#- podsight.toml\nrepository-urls = ['https://git.example/a.git']\n".to_owned(),
        CHART.replace("Chart.yaml", "bootstrap/Chart.yaml"),
        format!("#- bootstrap/templates/a.yaml\n{}", application("first", "{{ toJson .Values }}")),
        format!("#- apps/second.yaml\n{}", application("second", "{account: one}")),
        CHART.replace("Chart.yaml", "web/Chart.yaml"),
        format!("#- web/templates/a.yaml\n{MAP}data:\n  id: {}\n", r#"{{ replace "X" .Values.account "id-X" }}"#),
    ];
    check(
        &files.concat(),
        ("{account: one}", "{}"),
        expect![[r#"
        --
        web/templates/a.yaml:6:22: error[helm-template-fails]: `replace` takes a string, but `.Values.account` is not set.
    "#]],
    );
}

const FLUX: &str = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: apps, namespace: flux-system}\n\
                    spec:\n  interval: 1h\n  prune: true\n  path: apps\n  sourceRef: {kind: GitRepository, name: flux-system}\n";
const SERVICE: &str =
    "apiVersion: v1\nkind: Service\nmetadata: {name: web, namespace: web}\nspec: {ports: [{port: 80}]}\n";

#[test]
fn an_artifact_may_be_a_folder_of_the_repository() {
    let flux = FLUX.replace("GitRepository", "OCIRepository").replace("path: apps", "path: unset");
    let patch = "patches: [{target: {name: apps}, patch: '[{op: add, path: /spec/path, value: apps}]'}]";
    let text = format!(
        "#- .git/HEAD\n#- k8s/flux/apps.yaml\n{flux}#- k8s/flux/kustomization.yaml\nresources: [apps.yaml]\n{patch}\n\
         #- k8s/apps/web.yaml\n{SERVICE}"
    );
    check(
        &text,
        ("OCIRepository", "GitRepository"),
        expect![[r#"
        --
        k8s/flux/kustomization.yaml:2:41: error[deployed-path-missing]: This repository has no folder `apps`, so `Kustomization/apps` deploys nothing.
    "#]],
    );
}

#[test]
fn what_nothing_deploys_may_lack_what_the_root_patches_in() {
    let patch =
        "  patches:\n  - target: {kind: Service}\n    patch: '[{op: add, path: /spec/ports/0/port, value: 80}]'\n";
    let without_port = SERVICE.replace("port: 80", "name: http");
    let text = format!(
        "#- clusters/prod/apps.yaml\n{FLUX}{patch}#- apps/web.yaml\n{without_port}#- spare/web.yaml\n{without_port}"
    );
    check(
        &text,
        ("{kind: Service}", "{kind: Service, name: web}"),
        expect![[r#"
        --
        spare/web.yaml:4:17: error[missing-field]: An item of `ports` needs `port`.
    "#]],
    );
}

#[test]
fn a_patch_with_a_target_is_not_judged_by_its_own_version() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: pools.example.com}\n\
               spec:\n  group: example.com\n  scope: Cluster\n  names: {kind: Pool, plural: pools}\n  versions:\n  \
               - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}\n";
    let patch = "'{apiVersion: example.com/v1, kind: Pool, metadata: {name: any}, size: large}'";
    let text = format!(
        "#- crd.yaml\n{crd}#- part/kustomization.yaml\napiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n\
         patches:\n- patch: {patch}\n  target: {{kind: Pool}}\n"
    );
    check(
        &text,
        ("  target: {kind: Pool}\n", ""),
        expect![[r#"
        --
        part/kustomization.yaml:4:10: error[wrong-type]: `size` takes a whole number, but `large` is a string.
    "#]],
    );
}

#[test]
fn what_only_the_newest_version_deprecates_is_advice_until_that_is_chosen() {
    let binding = "apiVersion: admissionregistration.k8s.io/v1beta1\nkind: MutatingAdmissionPolicyBinding\n\
                   metadata: {name: a}\nspec: {policyName: a}\n";
    let text = format!("#- a.yaml\n{binding}#- podsight.toml\n# None.\n");
    check(
        &text,
        ("# None.", "kubernetes-version = \"1.37\""),
        expect![[r#"
        --
        a.yaml:1:13: warning[deprecated-api]: `admissionregistration.k8s.io/v1beta1` MutatingAdmissionPolicyBinding is deprecated since Kubernetes 1.37. Its replacement needs 1.36 or later. Write `admissionregistration.k8s.io/v1`.
    "#]],
    );
}

#[test]
fn backups_and_templates_of_scripts_are_passed_over() {
    let named = |name: &str| MAP.replace("web", name);
    check(
        &format!("#- apps.bak/a.yaml\n{}", named("Web")),
        ("apps.bak", "apps"),
        expect![[r#"
        --
        apps/a.yaml:4:9: error[invalid-name]: `Web` has capital letters. Use up to 253 lower-case letters, digits, `-` and `.`, each part starting and ending with a letter or digit.
    "#]],
    );
    check(
        &format!("#- map-template.yaml\n{}", named("NAME")),
        ("NAME", "Name"),
        expect![[r#"
        --
        map-template.yaml:4:9: error[invalid-name]: `Name` has capital letters. Use up to 253 lower-case letters, digits, `-` and `.`, each part starting and ending with a letter or digit.
    "#]],
    );
}

#[test]
fn a_merge_into_what_a_component_brings_is_one_error() {
    let text = format!(
        "#- overlay/kustomization.yaml\ncomponents: [../part]\nconfigMapGenerator: [{{name: web, behavior: merge}}]\n\
         #- part/kustomization.yaml\napiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [a.yaml]\n\
         #- part/a.yaml\n{MAP}"
    );
    check(
        &text,
        (", behavior: merge", ""),
        expect![[r#"
        overlay/kustomization.yaml:2:44: error[kustomize-invalid-entry]: There is no `ConfigMap/web` to merge into or replace, so the build fails. Give it the name and namespace of one in a base, or remove `behavior`.
        --
        part/a.yaml:4:9: error[duplicate-object]: `ConfigMap/web` is defined twice, so Kustomize cannot build it.
    "#]],
    );
}

#[test]
fn ray_gives_the_command_of_a_container_to_a_shell() {
    let text = "#- a.yaml\napiVersion: ray.io/v1\nkind: RayCluster\nmetadata: {name: a}\nspec:\n  headGroupSpec:\n    \
                template: {spec: {containers: [{name: a, image: 'a:1', command: [echo 1]}]}}\n";
    check(
        text,
        ("ray.io", "example.com"),
        expect![[r#"
        --
        a.yaml:6:70: warning[exec-single-string]: All of `echo 1` is taken as the program's name, so the container never starts (StartError). Give each word its own entry.
    "#]],
    );
}

#[test]
fn an_ingress_without_a_spec_among_patches_is_one_of_them() {
    let text = "#- patches/a.yaml\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: a}\n";
    check(
        text,
        ("patches/", "web/"),
        expect![[r#"
        --
        web/a.yaml:1:1: error[missing-field]: `rules` is needed unless there is a `defaultBackend`.
    "#]],
    );
}

#[test]
fn what_sops_adds_to_a_file_of_values_is_no_value() {
    let text = format!(
        "{CHART}#- values.yaml\na: b\n#- values-prod.yaml\na: c\nsops: {{mac: 'ENC[x]'}}\n\
         #- templates/a.yaml\n{MAP}data: {{a: '{{{{ .Values.a }}}}'}}\n"
    );
    check(
        &text,
        ("{mac:", "{key:"),
        expect![[r#"
        --
        values-prod.yaml:2:1: warning[helm-unread-value]: No template reads `sops`, so it has no effect.
    "#]],
    );
}

#[test]
fn a_value_of_a_helmfiles_environment_may_be_for_another_release() {
    let text = format!(
        "#- helmfile.yaml.gotmpl\nenvironments: {{default: {{values: [env.yaml]}}}}\n---\n\
         helmfiles:\n- path: child.yaml.gotmpl\n  values:\n  - {{{{ toYaml .Values | nindent 4 }}}}\n\
         #- child.yaml.gotmpl\nreleases:\n\
         - name: web\n  chart: ./web\n  values:\n  - own.yaml\n  - {{{{ toYaml .Values | nindent 4 }}}}\n\
         #- env.yaml\na: b\nsmtp: c\n#- own.yaml\na: own\n{}#- web/values.yaml\na: x\n\
         #- web/templates/a.yaml\n{MAP}data: {{a: '{{{{ .Values.a }}}}'}}\n",
        CHART.replace("Chart.yaml", "web/Chart.yaml")
    );
    check(
        &text,
        ("a: own", "a: own\nsmtp: d"),
        expect![[r#"
            --
            own.yaml:2:1: warning[helm-unread-value]: No template reads `smtp`, so it has no effect. (In release `web`.)
        "#]],
    );
}

#[test]
fn a_key_that_a_release_gives_is_no_typo() {
    let text = format!(
        "#- helmfile.yaml\nreleases: [{{name: web, chart: ./web, values: [a.yaml.gotmpl]}}]\n\
         #- a.yaml.gotmpl\n{{{{ if true }}}}\nshow_labs: c\n{{{{ end }}}}\n{}#- web/values.yaml\nshowLabs: b\n\
         #- web/templates/a.yaml\n{MAP}data: {{a: '{{{{ .Values.show_labs }}}}'}}\n",
        CHART.replace("Chart.yaml", "web/Chart.yaml")
    );
    check(
        &text,
        ("show_labs: c", ""),
        expect![[r#"
        --
        web/templates/a.yaml:5:23: warning[helm-misspelt-value]: The values have no `show_labs`, so this is empty. Did you mean `showLabs`?
    "#]],
    );
}

#[test]
fn values_of_which_a_chart_knows_none_are_for_another() {
    let text = format!(
        "{CHART}#- values.yaml\nreplicas: 1\n#- cache-values.yaml\n{{metrics: 1, image: 2, port: 3, global: {{}}}}\n\
         #- values.schema.json\n{{\"properties\": {{\"port\": {{\"type\": \"string\"}}}}}}\n\
         #- templates/a.yaml\n{MAP}data: {{a: '{{{{ .Values.replicas }}}}'}}\n"
    );
    check(
        &text,
        ("metrics: 1, image: 2", "replicas: 1, image: 2"),
        expect![[r#"
        --
        cache-values.yaml:1:15: warning[helm-unread-value]: No template reads `image`, so it has no effect.
        cache-values.yaml:1:25: warning[helm-unread-value]: No template reads `port`, so it has no effect.
        cache-values.yaml:1:31: error[helm-values-schema]: The chart's schema wants `port` to be of type string, so Helm refuses to render.
    "#]],
    );
}

#[test]
fn a_chart_with_a_placeholder_for_its_name_is_a_scaffold() {
    let chart = CHART.replace("Chart.yaml", "new/Chart.yaml").replace("web", "%%NAME%%");
    check(
        &format!("{chart}#- new/templates/a.yaml\na: {{{{ .Values.%%A%% }}}}\n"),
        ("%%NAME%%", "web"),
        expect![[r#"
        --
        new/templates/a.yaml:1:15: error[helm-template-syntax]: This character cannot stand in an action.
    "#]],
    );
}

#[test]
fn a_webhook_in_view_may_fill_in_a_required_field() {
    let text = "#- config/crd.yaml\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n\
        metadata: {name: pools.example.com}\nspec:\n  group: example.com\n  scope: Namespaced\n  names: {kind: Pool, plural: pools}\n  \
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: \
        {type: object, required: [size], properties: {size: {type: integer}}}}}]\n\
        #- config/webhook.yaml\napiVersion: admissionregistration.k8s.io/v1\nkind: MutatingWebhookConfiguration\nmetadata: {name: a}\n\
        webhooks:\n- name: defaults.example.com\n  admissionReviewVersions: [v1]\n  sideEffects: None\n  \
        clientConfig: {url: 'https://example.com'}\n  \
        rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [pools]}]\n\
        #- web/pool.yaml\n{apiVersion: example.com/v1, kind: Pool, metadata: {name: web}}\n";
    check(
        text,
        ("resources: [pools]", "resources: [ponds]"),
        expect![[r#"
        web/pool.yaml:1:36: warning[missing-field]: This `Pool` needs `size`. That does not hold if the mutating webhook of its kind fills it in.
        --
        web/pool.yaml:1:36: error[missing-field]: This `Pool` needs `size`.
    "#]],
    );
}

#[test]
fn an_archive_of_folders_at_the_top_is_passed_over() {
    let text = format!("#- .git/HEAD\n\n#- archive/web/a.yaml\n{MAP}dta: {{}}\n");
    check(
        &text,
        ("archive/web/", "archive/"),
        expect![[r#"
        --
        archive/a.yaml:5:1: error[unknown-field]: `dta` is not a field of ConfigMap. Write `data`.
    "#]],
    );
}
