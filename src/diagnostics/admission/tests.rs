use expect_test::expect;

use super::pod_security;
use crate::diagnostics::testing::{check_file, check_with, findings_of, fixed};
use crate::kube::pod_security::Level;
use crate::model::Settings;

fn pod_under(labels: &str, spec: &str) -> String {
    let labels: Vec<String> = labels.split(", ").map(|it| format!("pod-security.kubernetes.io/{it}")).collect();
    format!(
        "apiVersion: v1\nkind: Namespace\nmetadata: {{name: shop, labels: {{{}}}}}\n---\n\
         apiVersion: v1\nkind: Pod\nmetadata: {{name: web, namespace: shop}}\nspec:{spec}",
        labels.join(", ")
    )
}

#[test]
fn each_offending_field_is_reported_and_all_that_a_container_lacks_once() {
    check_file(&pod_under(
        "enforce: baseline, warn: restricted",
        "
  hostPID: true
#          ^^^^ pod-security
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers:
  - name: web
#         ^^^ pod-security
    image: web:1
",
    ))
    .assert_messages(expect![[r#"
        The Pod is refused: namespace `shop` enforces `baseline`, which forbids `hostPID: true`.
        The server warns: namespace `shop` asks for `restricted`, which needs `allowPrivilegeEscalation: false` and `capabilities.drop: [ALL]` in the `securityContext` of `web`.
    "#]]);
}

#[test]
fn the_version_label_pins_the_standard() {
    let spec = "\n  containers: [{name: web, image: web:1, readinessProbe: {tcpSocket: {host: db, port: 1}}}]\n";
    let count = |labels| {
        let findings = findings_of(&pod_under(labels, spec), &pod_security::RULE);
        findings.iter().filter(|it| it.diagnostic.rule.id == "pod-security").count()
    };
    assert_eq!(count("enforce: baseline, enforce-version: v1.33"), 0);
    assert_eq!(count("enforce: baseline, enforce-version: v1.34"), 1);
    assert_eq!(count("enforce: baseline, enforce-version: v1.300"), 1);
}

#[test]
fn one_fix_makes_the_pod_comply() {
    let text = pod_under(
        "enforce: restricted",
        "
  hostNetwork: true # Kept.
  securityContext:
    sysctls: [{name: kernel.msgmax, value: '1'}, {name: net.ipv4.tcp_syncookies, value: '1'}]
  volumes:
  - name: logs
    hostPath:
      path: /var/log
  initContainers:
  - {name: init, image: init:1}
  containers:
  - name: web
    image: web:1
    ports:
    - hostPort: 80
      containerPort: 80
    securityContext:
      privileged: true
      runAsUser: 0
      seLinuxOptions: {user: root, role: admin, level: s0}
      capabilities:
        add:
        - SYS_ADMIN
        - NET_BIND_SERVICE
        - NET_RAW
  - name: last
    image: last:1
",
    );
    for text in [text.replace('\n', "\r\n"), text] {
        let (_, _, after) = fixed(&text, &pod_security::RULE).swap_remove(0);
        check_file(&after);
        assert!(
            ["# Kept.", "tcp_syncookies", "NET_BIND_SERVICE", "level: s0"].iter().all(|it| after.contains(it)),
            "{after}"
        );
    }
}

#[test]
fn the_setting_stands_in_only_for_a_namespace_that_is_not_in_view() {
    let fixture = "
apiVersion: v1
kind: Namespace
metadata: {name: system}
---
apiVersion: v1
kind: Pod
metadata: {name: agent, namespace: system}
spec: {hostIPC: true, containers: [{name: web, image: web:1}]}
---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec: {hostIPC: true, containers: [{name: web, image: web:1}]}
#               ^^^^ pod-security
";
    check_with(fixture, Settings { pod_security: Some(Level::Baseline), ..Settings::default() }).assert_messages(
        expect![[r#"
            The Pod is refused: the `pod-security` setting is `baseline`, which forbids `hostIPC: true`.
        "#]],
    );
}

#[test]
fn a_base_is_judged_by_the_namespace_of_its_overlay() {
    check_file(
        "
#- base/kustomization.yaml
resources: [pod.yaml]
#- base/pod.yaml
apiVersion: v1
kind: Pod
metadata: {name: web}
spec: {hostIPC: true, containers: [{name: web, image: web:1}]}
#               ^^^^ pod-security
#- prod/kustomization.yaml
namespace: shop
resources: [../base, namespace.yaml]
#- prod/namespace.yaml
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}
",
    )
    .assert_messages(expect![[r#"
        The Pod is refused: namespace `shop` enforces `baseline`, which forbids `hostIPC: true`.
    "#]]);
}

fn policy(resource: &str, spec: &str, binding: &str) -> String {
    let head = "apiVersion: admissionregistration.k8s.io/v1, metadata: {name: house}";
    let rule = format!("{{apiGroups: ['*'], apiVersions: ['*'], operations: [CREATE], resources: [{resource}]}}");
    format!(
        "{{{head}, kind: ValidatingAdmissionPolicy, spec: {{matchConstraints: {{resourceRules: [{rule}]}}, {spec}}}}}\n---\n\
         {{{head}, kind: ValidatingAdmissionPolicyBinding, spec: {{policyName: house, {binding}}}}}\n"
    )
}

const WEB: &str = "#- apps/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: web:1, resources: {limits: {cpu: 0.5}}}]
";

#[test]
fn a_policy_for_pods_reaches_a_workload_with_its_parameters_and_variables() {
    let spec = r#"paramKind: {apiVersion: v1, kind: ConfigMap}, variables: [{name: all, expression: object.spec.containers}],
        validations: [{expression: "variables.all.all(c, c.image.startsWith(params.data.from))", messageExpression: "'Use ' + params.data.from"}]"#;
    let binding = "validationActions: [Deny], paramRef: {name: images, namespace: ops, parameterNotFoundAction: Deny}";
    let parameters = "{apiVersion: v1, kind: ConfigMap, metadata: {name: images, namespace: ops}, data: {from: acme/}}";
    let expected = "#                                     ^^^^^ admission-policy";
    check_file(&format!("#- policies/p.yaml\n{}---\n{parameters}\n{WEB}{expected}", policy("pods", spec, binding)))
        .assert_messages(expect![[r#"
            Policy `house` refuses its Pods: Use acme/.
        "#]]);
    check_file(&format!("#- policies/p.yaml\n{}{WEB}", policy("pods", spec, binding)));
}

#[test]
fn a_policy_sees_the_servers_defaults_and_skips_what_only_the_cluster_knows() {
    for (resource, expression) in [
        ("deployments", "object.spec.replicas == 1 && object.spec.strategy.rollingUpdate.maxSurge == '25%'"),
        (
            "pods",
            "object.spec.containers.all(c, c.resources.requests.cpu == '500m' && c.imagePullPolicy == 'IfNotPresent')",
        ),
        ("deployments", "request.userInfo.username == 'admin'"),
        ("deployments", "object.metadata.namespace == 'shop'"),
        ("pods", "object.metadata.name == 'other'"),
    ] {
        let spec = format!("validations: [{{expression: \"{expression}\"}}]");
        check_file(&format!("#- p.yaml\n{}{WEB}", policy(resource, &spec, "validationActions: [Deny]")));
    }
}

#[test]
fn an_optional_chain_goes_on_past_a_missing_key() {
    let spec = r#"validations: [{expression: "object.metadata.?labels.team.orValue('') != '' || object.?a[?'b'].hasValue()"}]"#;
    let account = "---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: db}\n#<^^^^^^ admission-policy\n";
    check_file(&(policy("serviceaccounts", spec, "validationActions: [Deny]") + account))
        .assert_messages(expect![[r#"
            Policy `house` refuses this: it requires `object.metadata.?labels.team.orValue('') != '' || object.?a[?'b'].hasValue()`.
        "#]]);
}

#[test]
fn a_policys_message_never_holds_a_secret() {
    let spec = r#"validations: [{expression: "false", messageExpression: object.data.key, message: Not here}]"#;
    let secret =
        "---\napiVersion: v1\nkind: Secret\nmetadata: {name: db}\n#<^^^^^^ admission-policy\ndata: {key: aHVudGVy}\n";
    check_file(&(policy("secrets", spec, "validationActions: [Warn]") + secret)).assert_messages(expect![[r#"
        Policy `house` warns of this: Not here.
    "#]]);
}
