use super::examples::{DEPLOYMENT, autoscaler};
use crate::diagnostics::prelude::*;
use crate::kube::{ContainerRole, Hpa};

pub static RULE: Rule = Rule {
    id: "hpa-unknown-container",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "An HPA metric for a container that its target does not have.",
    why: "The metric fails on every pod, so it never scales up, and it keeps the other metrics from scaling down.",
    example: Example::file(
        autoscaler!("  metrics:\n  - type: ContainerResource\n    containerResource:\n      {name: cpu, container: app, target: {type: Utilization, averageUtilization: 70}}"),
        autoscaler!("  metrics:\n  - type: ContainerResource\n    containerResource:\n      {name: cpu, container: web, target: {type: Utilization, averageUtilization: 70}}"),
    )
    .beside(DEPLOYMENT),
    check: Check::Object(check),
};

fn check(cx: &mut Context) {
    let Some(hpa) = Hpa::of(cx.object) else { return };
    let named: Vec<Node> = hpa.metrics().iter().filter_map(|metric| metric.container).collect();
    if named.is_empty() {
        return;
    }
    let Some((target, pod)) = cx.scope.scale_target().known().and_then(|it| Some((it.object, it.pod()?))) else {
        return;
    };
    let running = pod.containers.iter().filter(|it| it.role != ContainerRole::Init);
    if !pod.complete || pod.is_foreign() {
        return;
    }
    let Some(names) = running.map(|it| it.node.get("name").str()).collect::<Option<Vec<_>>>() else { return };
    for node in named {
        let Some(name) = node.str().filter(|name| !name.is_empty() && !names.contains(name)) else { continue };
        let message = format!(
            "{} has no running container {}, so this metric never has a value. It has {}.",
            code(&target.label()),
            code(name),
            phrase::list(names.iter().map(|name| code(name)), "and")
        );
        cx.report(&RULE, node, message)
            .related(pod.spec.get("containers"), "its containers")
            .offer(names.iter().take(5).filter_map(|name| fixes::change_to(node, name)));
    }
}
