use crate::diagnostics::prelude::*;
use crate::kube::{ContainerRole, ProbeKind};

pub static RULE: Rule = Rule {
    id: "no-readiness-probe",
    severity: Severity::Info,
    enabled: false,
    traits: &[],
    summary: "A pod that serves on a port, and has no readiness probe.",
    why: "The pod counts as ready the moment that its process starts. Services send it traffic, and a rollout removes \
          old pods, before it can answer.",
    example: Example::container(
        "ports: [{containerPort: 80}]",
        "ports: [{containerPort: 80}]\nreadinessProbe:\n  tcpSocket: {port: 80}",
    ),
    check: Check::Pod(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    let key = ProbeKind::Readiness.key();
    let has_none = pod.complete && pod.containers.iter().all(|container| container.node.get(key).is_absent());
    if !has_none || matches!(cx.object.kind(), "Job" | "CronJob") {
        return;
    }
    let is_tcp =
        |port: &Node| matches!(port.get("protocol").text(), "" | "TCP") && port.get("containerPort").int().is_some();
    let mut apps = pod.containers.iter().filter(|container| container.role == ContainerRole::App);
    let Some((container, port)) = apps.find_map(|it| Some((it, it.ports().find(is_tcp)?.get("containerPort")))) else {
        return;
    };
    let message = format!(
        "{} gets traffic on port {} as soon as it starts. Add a readiness probe.",
        code(container.name),
        port.text()
    );
    let probe = Literal::map([(key, Literal::map([("tcpSocket", Literal::map([("port", Literal::of(port))]))]))]);
    cx.report(&RULE, container.node.get("ports"), message)
        .fix("Add a TCP readiness probe", edit::merge(container.node, probe).unwrap_or_default());
}
