use super::super::examples::object;
use crate::diagnostics::prelude::*;
use crate::kube::Referent;
use crate::kube::ports::{self, Protocol};
use crate::workspace::Scope;

pub static RULE: Rule = Rule {
    id: "target-port-undeclared",
    severity: Severity::Warning,
    enabled: true,
    traits: &[Trait::FromAbsence],
    summary: "A `targetPort` that is none of the ports that the selected pods declare.",
    why: "A container need not declare the ports that it listens on, so this is advice. It is a warning where a probe \
          shows that the pod serves on its only declared port, no Service leads there, and none of its ConfigMaps names the port.",
    example: Example::file(
        object!("v1", "Service", "  selector: {app: web}\n  ports: [{port: 80}]"),
        object!("v1", "Service", "  selector: {app: web}\n  ports: [{port: 80, targetPort: 8080}]"),
    )
    .beside("apiVersion: v1\nkind: Pod\nmetadata: {name: web, labels: {app: web}}\nspec:\n  containers:\n  - name: web\n    image: web:1\n    ports: [{containerPort: 8080}]\n    readinessProbe: {httpGet: {port: 8080}}"),
    check: Check::Object(check),
};

/// Parts of the names of ports that are not a pod's main one.
const SIDE_PORTS: [&str; 7] = ["health", "probe", "metric", "admin", "manage", "status", "monitor"];

fn is_side_port(port: Node) -> bool {
    SIDE_PORTS.iter().any(|part| port.get("name").text().contains(part))
}

/// Whether nothing in the pod, from its ports to its arguments, speaks of this number.
fn lacks(pod: &Pod, number: i64) -> bool {
    // A mesh injects containers, with ports of their own.
    let is_injected = pod.template.get("metadata").descendants().any(|it| it.name().contains("inject"));
    !pod.is_foreign()
        && !is_injected
        && pod.spec.is_certain()
        && pod.spec.get("hostNetwork").bool() != Some(true)
        && ports::declared(pod.template).next().is_some()
        && !mentions(pod.template, number)
}

fn mentions(node: Node, number: i64) -> bool {
    let digits = number.to_string();
    node.descendants().any(|it| it.text().split(|it: char| !it.is_ascii_digit()).any(|word| word == digits))
}

/// Whether a ConfigMap that the workload reads may tell it to listen on this port too.
fn is_configured(workload: &Scope, number: i64) -> bool {
    let kind = kube::GroupKind::built_in("ConfigMap");
    let references = kube::references(workload.object, &workload.pods());
    let names = references.iter().filter(|it| matches!(it.referent, Referent::Object { kind: own, .. } if own == kind));
    let mut maps = names.filter_map(|it| workload.resolve(kind, None, it.node.text()).known());
    maps.any(|it| !it.object.root().is_certain() || mentions(it.object.root(), number))
}

/// The pod's only port, if a probe shows that it serves there and no Service leads to it.
fn unserved_port(workload: &Scope, pod: &Pod) -> Option<i64> {
    let mut main = ports::declared(pod.template).filter(|port| !is_side_port(*port));
    let (Some(only), None) = (main.next(), main.next()) else { return None };
    let number = only.get("containerPort").int()?;
    let mut probed = pod.containers.iter().flat_map(Container::probes).filter_map(|probe| probe.port());
    let leads_there = |port: Node| ports::target_in(pod.template, port).is_none_or(|(_, target)| target == number);
    let is_served =
        workload.selectors("Service").iter().any(|it| it.object.spec().get("ports").items().any(leads_there));
    (!is_served && probed.any(|port| ports::number_in(pod.template, port, Protocol::Tcp) == Some(number)))
        .then_some(number)
}

fn check(cx: &mut Context) {
    let list = cx.object.spec().get("ports");
    // Clients of a headless Service connect to whatever port they like.
    let is_headless = || cx.object.spec().get("clusterIP").text() == "None";
    if cx.object.built_in_kind() != "Service"
        || is_headless()
        || !list.items().any(|it| ports::target(it).int().is_some())
    {
        return;
    }
    let workloads = cx.scope.selected();
    for port in list.items() {
        let node = ports::target(port);
        let Some(number) = node.int() else { continue };
        let is_lacking = |it: &Scope| {
            it.pod().is_some_and(|pod| {
                lacks(&pod, number) && pod.containers.iter().all(|container| it.is_well_formed(container.node))
            })
        };
        if !workloads.iter().all(is_lacking) {
            continue;
        }
        let Some((workload, pod)) = workloads.first().and_then(|it| Some((it, it.pod()?))) else { continue };
        let declared: Vec<Node> =
            ports::declared(pod.template).map(|it| it.get("containerPort")).filter(|it| it.int().is_some()).collect();
        let is_main = !is_side_port(port) && list.len() == 1 && workloads.len() == 1;
        let real = if is_main && !is_configured(workload, number) { unserved_port(workload, &pod) } else { None };
        let lead = if node.name() == "port" { "With no `targetPort`, traffic" } else { "Traffic" };
        let label = code(&workload.object.label());
        let message = match real {
            Some(real) => format!("{lead} goes to port {number}, but {label} serves on {real}, as its probe shows."),
            None => format!(
                "{lead} goes to port {number}, but {label} declares only {}.",
                phrase::list(declared.iter().map(|it| it.text()), "and")
            ),
        };
        let aim = |target: &Node| {
            let changes = edit::merge(port, Literal::map([("targetPort", Literal::of(*target))]))?;
            Fix::new(format!("Set targetPort to {}", target.text()), changes)
        };
        let fixes = declared.iter().filter(|it| real.is_none() || it.int() == real).take(5).filter_map(aim);
        let diagnostic = cx.report(&RULE, node, message).offer(fixes);
        diagnostic.related(declared.first().copied().unwrap_or(pod.spec), "a declared port");
        if real.is_none() {
            diagnostic.severity = Severity::Info;
        }
    }
}
