use expect_test::expect;

use crate::ide::testing::{ask, check_action, check_hints, check_hover, check_lenses, container};

const WEB: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: web, image: web, resources: {requests: {cpu: 100m}}}
";

fn beside_web(kind: &str, body: &str) -> String {
    let api_version = if kind.starts_with("Vertical") { "autoscaling.k8s.io/v1" } else { "v1" };
    format!("#- it.yaml\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: web}}\n{body}\n#- web.yaml\n{WEB}")
}

fn hpa(rest: &str) -> String {
    let spec = "spec:\n  scaleTargetRef: {kind: Deployment, name: web}\n  minReplicas: 2\n  maxReplicas: 20\n  \
                metrics: [{type: Resource, resource: {name: cpu, target: {averageUtilization: 70}}}]";
    beside_web("HorizontalPodAutoscaler", &format!("{spec}\n  {rest}"))
}

#[test]
fn an_hpa_in_real_units() {
    let head = "2–20 pods · scales up at 78m per pod: 70% of 100m, plus tolerance";
    check_lenses(&hpa(""), &[&format!("{head} · at least 45 s up to 20 · at least 5 min down to 2")]);
    let slow = "behavior: {scaleDown: {stabilizationWindowSeconds: 600, policies: [{type: Pods, value: 1, periodSeconds: 60}]}}";
    check_lenses(&hpa(slow), &[&format!("{head} · at least 30 s up to 20 · at least 27 min down to 2")]);
    check_hover(
        &hpa("").replace("minRep", "min$0Rep"),
        expect![[r#"
        **2–20 pods**

        `cpu`: `pods = ceil(pods now × average use ÷ (70% of 100m))`

        Utilization is cut to a whole percent, so nothing changes from 63m until it reaches 78m. For example, 2 pods at 105m become 3.

        - At its fastest up: 4 → 8 → 16 → 20 (45 s, the stabilization window included)
        - At its fastest down: 2 (300 s, the stabilization window included)
        - It looks every 15 s. Pod start-up and the lag of metrics add to these times."#]],
    );
    check_lenses(&(hpa("") + "$0"), &["scaled by HPA web: 2–20 pods"]);
}

#[test]
fn quotas_budgets_and_services() {
    let scaled =
        |text: String| text + &hpa("").replace("it.yaml", "hpa.yaml").replace(&format!("#- web.yaml\n{WEB}"), "");
    check_lenses(&scaled(beside_web("ResourceQuota", "spec: {hard: {cpu: 4}}")), &["cpu 200m of 4, 2 at HPA maximum"]);
    let budget = beside_web("PodDisruptionBudget", "spec: {minAvailable: 50%, selector: {matchLabels: {app: web}}}");
    check_lenses(
        &scaled(budget),
        &["1 of 2 pods may go at the HPA's minimum, 10 of 20 at its maximum", "selects Deployment/web"],
    );
    check_lenses(&beside_web("Service", "spec: {selector: {app: db}}"), &["selects nothing in the workspace"]);
}

#[test]
fn a_limit_range_and_nodes_show_in_hints() {
    let range =
        beside_web("LimitRange", "spec: {limits: [{type: Container, default: {cpu: 100m, memory: 1Gi}}]}") + "$0";
    check_hints(&range, &["QoS: Guaranteed · with LimitRange defaults", "LimitRange: req 1Gi, lim 100m/1Gi"]);
    let node = beside_web("Node", "status: {allocatable: {cpu: 750m}}") + "$0";
    check_hints(&node, &["QoS: Burstable · web has no CPU limit", "fits web · 7 pods per node"]);
}

#[test]
fn a_recommendation_is_shown_and_can_be_adopted() {
    let body = "spec: {targetRef: {kind: Deployment, name: web}}\n\
                status: {recommendation: {containerRecommendations: [{containerName: web, target: {cpu: 230m}}]}}";
    let text = beside_web("VerticalPodAutoscaler", body).replace("100m", "$0100m");
    check_hints(&text, &["QoS: Burstable · web has no CPU limit", "VPA recommends 230m"]);
    check_action("Adopt", &text, &WEB.replace("100m", "230m"));
}

#[test]
fn what_the_container_sees() {
    let text = container(
        "
resources: {requests: {cpu: 250m, memory: 64Mi}}
env:
- {name: A, valueFrom: {resourceFieldRef: {resource: requests.memory}}}
- {name: B, valueFrom: {resourceFieldRef: {resource: requests.cpu}}}
- {name: C, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
- {name: D, valueFrom: {fieldRef: {fieldPath: metadata.name}}}",
    );
    let hints = ask(&text, |analysis, _| analysis.hints(analysis.whole()));
    let labels: Vec<_> = hints[1..].iter().map(|hint| hint.label.unchecked()).collect();
    assert_eq!(labels, ["= \"67108864\"", "= \"1\" (250m, rounded up)", "= node allocatable", "= \"web\""]);
    check_hover(
        &text.replace("limits.", "limits$0."),
        expect![[r#"
        With no limit, the container sees all that its node has allocatable.

        A variable is fixed when the container starts. A `downwardAPI` volume would refresh."#]],
    );
}

#[test]
fn hover_on_resources_gives_heap_cores_and_queries() {
    let text = container("command: [java]\nres$0ources: {limits: {cpu: 2, memory: 2Gi}}");
    check_hover(
        &text,
        expect![[r#"
        **QoS: Guaranteed**

        CPU and memory both have a limit, and a request equal to it.

        **Eviction** ignores the class. A node short of memory first evicts pods that use more than they request, lowest priority first, then whichever is furthest over. This pod cannot pass its request of 2Gi, so it is among the last.

        If the kernel runs out of memory first, it kills Guaranteed containers last (`oom_score_adj` −997).

        ---

        **JVM heap: 512Mi**, its default for this limit. That leaves 1.5Gi of the 2Gi limit for all else.

        ---

        - It gets 2 exclusive cores on a node with the `static` CPU manager policy.
        - `kubectl apply` cannot change these on a running Pod. Its `resize` subresource can, if the QoS class stays the same.

        To choose the numbers, measure them:

        ```promql
        # peak working set this week, in bytes
        max(max_over_time(container_memory_working_set_bytes{pod="web", container="web"}[7d]))
        # CPU use, in cores
        max(rate(container_cpu_usage_seconds_total{pod="web", container="web"}[5m]))
        # share of periods throttled
        sum(rate(container_cpu_cfs_throttled_periods_total{pod="web", container="web"}[5m]))
          / sum(rate(container_cpu_cfs_periods_total{pod="web", container="web"}[5m]))
        ```

        ---

        `resources`: ResourceRequirements

        Compute Resources required by this container. Cannot be updated. More info\: https\://kubernetes.io/docs/concepts/configuration/manage-resources-containers/"#]],
    );
}

#[test]
fn custom_resources_are_read_by_shape() {
    let rollout = WEB.replace("apps/v1", "argoproj.io/v1alpha1").replace("Deployment", "Rollout");
    check_hints(&rollout, &["QoS: Burstable · web has no CPU limit"]);
    let lone = "apiVersion: example.com/v1\nkind: Cache\nspec:\n  resources: {limits: {memory: $0512M}}\n  livenessProbe: {periodSeconds: 10}";
    check_hover(
        lone,
        expect![[r#"
        **512M = 512,000,000 bytes**, about 488Mi

        As a **limit**, it is a hard cap: if the container needs more, the kernel kills it (OOMKilled, exit code 137).

        No request is written, so the request is the same."#]],
    );
    check_lenses(lone, &["restarts 20–31 s after it stops answering"]);
    check_hints(lone, &[]);
}

#[test]
fn a_pod_names_its_security_level_and_what_stands_before_the_next() {
    let fixture = container("securityC$0ontext: {allowPrivilegeEscalation: false, runAsUser: 0}");
    check_hover(
        &fixture,
        expect![[r#"
        **Pod Security: baseline.**

        For `restricted`:
        - `web` must do without `runAsUser: 0`
        - `web` must set `capabilities.drop: [ALL]`
        - `web` must set `runAsNonRoot: true`
        - `web` must set `seccompProfile.type: RuntimeDefault`

        ---

        `securityContext`: SecurityContext

        SecurityContext defines the security options the container should be run with. If set, the fields of SecurityContext override the equivalent fields of PodSecurityContext. More info\: https\://kubernetes.io/docs/tasks/configure-pod-container/security-context/"#]],
    );
}

#[test]
fn a_pod_says_who_may_reach_it_and_by_which_policy() {
    let policy =
        "spec: {podSelector: {}, ingress: [{from: [{podSelector: {matchLabels: {app: web}}}], ports: [{port: sql}]}]}";
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: db}, spec: {containers: [{po$0rts: [{name: sql, containerPort: 5432}]}]}}";
    check_hover(
        &beside_web("NetworkPolicy", &format!("{policy}\n---\n{pod}")),
        expect![[r#"
        **Who may reach it:**
        - port `sql` from pods with `app=web` in its namespace, by `web`

        Among the workloads here, with the policies of both ends:
        - from `Deployment/web` in `default`: TCP 5432, by `web`

        **What it may reach:** no policy limits its egress.

        ---

        `ports`: list of ContainerPort

        - No two entries may have the same `name`.

        List of ports to expose from the container. Not specifying a port here DOES NOT prevent that port from being exposed. Any port which is listening on the default "0.0.0.0" address inside a container will be accessible from the network. Modifying this array with strategic merge patch may corrupt the data. For more information See https\://github.com/kubernetes/kubernetes/issues/108255. Cannot be updated."#]],
    );
}

#[test]
fn a_lens_follows_a_request_to_the_container() {
    let backend = |port| format!("{{path: /{port}, backend: {{service: {{name: web, port: {{number: {port}}}}}}}}}");
    let ingress = format!(
        "{{apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {{rules: [{{host: a.example, http: {{paths: [{}, {}]}}}}]}}}}",
        backend(80),
        backend(81)
    );
    check_lenses(
        &beside_web(
            "Service",
            &format!("spec: {{selector: {{app: web}}, ports: [{{port: 80, targetPort: 8080}}]}}\n---\n{ingress}"),
        ),
        &[
            "selects Deployment/web",
            "80 → Deployment/web:8080",
            "a.example/80 → Service/web:80 → Deployment/web:8080 · a.example/81 → Service/web:81 → no such port",
        ],
    );
}

#[test]
fn a_service_account_says_what_it_can_do() {
    let fixture = "
{apiVersion: v1, kind: ServiceAccount, metadata: {name: w$0eb, namespace: shop}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader},
 rules: [{apiGroups: [batch], verbs: []}, {apiGroups: [apps], resources: [deployments], verbs: [get, list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: audit, namespace: bank},
 roleRef: {kind: ClusterRole, name: reader}, subjects: [{kind: Group, name: 'system:serviceaccounts:shop'}]}
";
    check_hover(
        fixture,
        expect![[r#"
        **In namespace `bank`**, through `RoleBinding/audit` and `ClusterRole/reader`:
        - `get` and `list` on `deployments` in `apps`"#]],
    );
}

#[test]
fn a_small_box_gets_each_answer_about_a_pod() {
    let fixture = "
{apiVersion: v1, kind: Pod, metadata: {name: a}, sp$0ec: {containers: [{name: a, image: 'a:1'}]}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny}, spec: {podSelector: {}}}
";
    let (hover, is_cut) =
        crate::ide::testing::ask(fixture, |analysis, offset| analysis.brief_hover(offset, 10)).unwrap();
    assert!(is_cut);
    expect![[r#"
        **QoS: BestEffort**

        No CPU or memory is requested or limited; zero counts as unset.

        **Pod Security: baseline.**

        **Who may reach it:** nothing, by `deny`.

        **What it may reach:** no policy limits its egress."#]]
    .assert_eq(&hover.markdown.unchecked());
}

#[test]
fn hover_names_the_policy_that_sets_a_value() {
    let policy = "
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: usual}
spec:
  rules:
  - name: pull
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate: {patchStrategicMerge: {spec: {containers: [{(name): '*', workingDir: /srv, +(tty): true}]}}}
";
    check_hover(&(container("workingDir: /t$0mp") + policy), expect!["Policy `usual` sets `workingDir` to `/srv`."]);
}
