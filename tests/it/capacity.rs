//! Pods against nodes: the control plane's recorded verdicts, `explain`'s totals, and `report`.

use serde_json::{Value, json};

use crate::gitops::findings;
use crate::project::{Project, assert_has};

const POOL: &str = "[[node-pools]]\nname = 'main'\ncount = 3\nallocatable = {cpu = '2', memory = '4Gi'}\n";

pub fn deployment(name: &str, replicas: u32, resources: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}, namespace: shop}}\nspec:\n  replicas: {replicas}\n  \
         selector: {{matchLabels: {{app: {name}}}}}\n  template:\n    metadata: {{labels: {{app: {name}}}}}\n    spec:\n      \
         containers:\n      - {{name: main, image: main:1, resources: {resources}}}\n"
    )
}

fn autoscaler(name: &str, most: u32) -> String {
    format!(
        "apiVersion: autoscaling/v1\nkind: HorizontalPodAutoscaler\nmetadata: {{name: {name}, namespace: shop}}\nspec:\n  \
         scaleTargetRef: {{apiVersion: apps/v1, kind: deployment, name: {name}}}\n  minReplicas: 4\n  maxReplicas: {most}\n  \
         targetCPUUtilizationPercentage: 50\n"
    )
}

#[test]
fn claims_agree_with_the_recorded_control_plane() {
    let lines = include_str!("../conformance/capacity/verdicts.jsonl").lines();
    let cases: Vec<Value> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    let project = Project::new(&[]);
    for (number, case) in cases.iter().enumerate() {
        let documents: Vec<String> = case["objects"].as_array().unwrap().iter().map(Value::to_string).collect();
        project.write(&format!("{number}.yaml"), documents.join("\n---\n"));
    }
    let report = project.run("check --isolated --kubernetes-version 1.34 --format json").json();
    let trouble = |it: &Value| match it["rule"].as_str().unwrap() {
        _ if it["message"].as_str().unwrap().contains("rollout") => "rollout",
        "budget-blocks-drain" => "budget",
        rule if rule.starts_with("hpa-") => "hpa",
        _ => "pods",
    };
    assert!(cases.len() > 100);
    for (number, case) in cases.iter().enumerate() {
        let own = report["diagnostics"].as_array().unwrap().iter().filter(|it| it["file"] == format!("{number}.yaml"));
        let claimed: Vec<&str> = own.map(trouble).collect();
        for (name, is_there) in case["troubles"].as_object().unwrap() {
            let expected = *is_there == true && !case["missed"].as_array().unwrap().contains(&json!(name));
            assert_eq!(claimed.contains(&&**name), expected, "{name} in case {number}");
        }
    }
}

#[test]
fn workloads_that_fit_one_by_one_may_not_fit_together() {
    let sized = |name, replicas| deployment(name, replicas, "{requests: {cpu: 700m}}");
    let project =
        Project::new(&[("podsight.toml", POOL), ("api.yaml", &sized("api", 4)), ("web.yaml", &sized("web", 4))]);
    // There is enough CPU in all, but each node holds only two.
    assert_has(&project.run("check").stdout, "No arrangement on the known nodes has room");
    project.write("web.yaml", sized("web", 5));
    assert_eq!(findings(&project, "check"), ["web.yaml:5 not-enough-nodes"]);
    assert_has(&project.run("check").stdout, "request 6300m of CPU, and those have 6");
    project.write("podsight.toml", POOL.replace("count = 3\n", ""));
    assert_eq!(findings(&project, "check"), [""; 0]);
}

#[test]
fn the_units_of_a_flux_cluster_share_its_nodes() {
    let deployer = |name: &str| {
        format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
             spec: {{path: ./apps/{name}, prune: true, interval: 1m, sourceRef: {{kind: GitRepository, name: flux-system}}}}\n"
        )
    };
    let project = Project::new(&[
        ("podsight.toml", POOL),
        ("clusters/prod/apps.yaml", &[deployer("api"), deployer("web")].join("---\n")),
        ("clusters/test/apps.yaml", &deployer("web")),
        ("apps/api/api.yaml", &deployment("api", 4, "{requests: {cpu: 700m}}")),
        ("apps/web/web.yaml", &deployment("web", 5, "{requests: {cpu: 700m}}")),
    ]);
    project.commit();
    assert_eq!(findings(&project, "check"), ["apps/web/web.yaml:5 not-enough-nodes"]);
    let clusters = &project.run("explain --format json").json()["clusters"];
    let verdict = |at: usize| format!("{} {}", clusters[at]["name"], clusters[at]["fits"]).replace('"', "");
    assert_eq!([0, 1].map(verdict), ["prod no", "test yes"]);
}

#[test]
fn a_default_priority_class_decides_a_quotas_scope() {
    let quota = "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: team, namespace: shop}\nspec:\n  hard: {pods: 0}\n  \
                 scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: DoesNotExist}]}\n";
    let project = Project::new(&[("web.yaml", &deployment("web", 1, "{}")), ("quota.yaml", quota)]);
    assert_eq!(findings(&project, "check"), ["web.yaml:5 quota-exceeded"]);
    project.write("class.yaml", "apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {name: usual}\nvalue: 1\nglobalDefault: true\n");
    assert_eq!(findings(&project, "check"), [""; 0]);
}

#[test]
fn utilization_is_cut_to_a_whole_percent() {
    let objects = [deployment("web", 4, "{requests: {cpu: 1}}"), autoscaler("web", 6)].join("---\n");
    let project = Project::new(&[("web.yaml", &objects)]);
    assert_has(&project.run("explain web.yaml").stdout, "scales up at 560m per pod");
    assert_has(&project.run("explain web.yaml --kubernetes-version 1.32").stdout, "scales up at 550m per pod");
}

#[test]
fn the_overview_has_one_total_and_the_pools() {
    let web = deployment("web", 4, "{requests: {cpu: 900m, memory: 1Gi}, limits: {memory: 4Gi}}");
    let project = Project::new(&[
        ("podsight.toml", POOL),
        ("dev/web.yaml", &web.replace("replicas: 4", "replicas: 1")),
        ("prod/web.yaml", &[web, autoscaler("web", 9)].join("---\n")),
        ("prod/db.yaml", &deployment("db", 1, "{limits: {cpu: 1, memory: 2Gi}}")),
    ]);
    assert_eq!(project.run("explain").stdout, include_str!("overview.txt"));
    let report = project.run("explain --format json").json();
    assert_eq!(report["workloads"][2]["replicas"], json!({"stated": 4, "min": 4, "max": 9}));
    assert_eq!(report["totals"]["stated"]["requests"], json!({"cpu": "4600m", "memory": "6Gi"}));
    assert_has(&project.run("explain --verbose").stdout, "Container  CPU request");
}

#[test]
fn with_no_nodes_it_says_how_many_it_takes() {
    let project = Project::new(&[("web.yaml", &deployment("web", 9, "{requests: {cpu: 1}}"))]);
    assert_has(&project.run("explain").stdout, "It takes 3 nodes of 4 CPU and 16Gi.");
    assert_has(&project.run("explain --node-size 2,8Gi").stdout, "It takes 5 nodes of 2 CPU and 8Gi.");
    assert_has(&project.run("explain --node-size 2,8").stderr, "such as 8,32Gi");
}

#[test]
fn the_loss_of_a_zone_is_tried() {
    let zone =
        |name: &str| format!("{}labels = {{'topology.kubernetes.io/zone' = '{name}'}}\n", POOL.replace("main", name));
    let project = Project::new(&[("podsight.toml", &(zone("a") + &zone("b")))]);
    for (replicas, verdict) in [(6, "also with any one zone lost"), (7, "but not with one zone lost")] {
        project.write("web.yaml", deployment("web", replicas, "{requests: {cpu: 1}}"));
        assert_has(&project.run("explain").stdout, verdict);
    }
}

#[test]
fn the_overview_fits_the_terminal() {
    let project =
        Project::new(&[("web.yaml", &deployment(&"long-".repeat(12), 2, "{requests: {cpu: 1, memory: 1Gi}}"))]);
    project.write("db.yaml", deployment("db", 1, "{}"));
    let output = crate::project::podsight(&project.root, "explain").env("COLUMNS", "64").output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains('…') && text.lines().all(|line| line.chars().count() <= 64), "{text}");
}

#[test]
fn the_report_keeps_text_as_text_and_overwrites_no_manifest() {
    let web = deployment("web", 1, "{limits: {memory: 128m}}").replace("name: web,", "name: '<img src=x>',");
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\ndata: {key: hunter2!}\n";
    let project = Project::new(&[("web.yaml", &web), ("secret.yaml", secret)]);
    assert_eq!(project.run("report").stdout, "Wrote podsight-report.html.\n");
    let page = project.read("podsight-report.html");
    assert_has(&page, "shop/&lt;img src=x&gt;");
    assert_has(&page, "<code>128m</code> is 0.128 bytes");
    assert!(!page.contains("<img") && !page.contains("hunter2") && !page.contains("://"), "{page}");
    assert_eq!((project.run("report --output web.yaml").status, project.read("web.yaml")), (2, web));
}

#[test]
fn huge_numbers_are_no_trouble() {
    let spread = "      topologySpreadConstraints:\n      - {maxSkew: 9223372036854775807, topologyKey: kubernetes.io/hostname, \
                  whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}\n";
    let project =
        Project::new(&[("podsight.toml", POOL), ("web.yaml", &(deployment("web", 2_000_000_000, "{}") + spread))]);
    let run = project.run("report --output -");
    assert_eq!((run.status, &*run.stderr), (0, ""));
    assert_has(&run.stdout, "the known nodes hold 330 pods");
}
