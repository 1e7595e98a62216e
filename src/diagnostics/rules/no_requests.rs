use crate::diagnostics::prelude::*;
use crate::kube::{ContainerRole, QosClass};

pub static RULE: Rule = Rule {
    id: "no-requests",
    severity: Severity::Info,
    enabled: true,
    traits: &[Trait::FromAbsence],
    summary: "A pod with no CPU or memory request at all (BestEffort).",
    why: "The scheduler reserves nothing for it, so it can land on a full node. There it gets the least CPU, and any \
          memory that it uses is above its request, which puts it among the first to be evicted.",
    example: Example::container("resources: {}", "resources:\n  requests: {cpu: 100m, memory: 128Mi}"),
    check: Check::Pod(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    let Some(first) = pod.containers.iter().find(|container| container.role == ContainerRole::App) else { return };
    if pod.qos().is_some_and(|qos| qos.class == QosClass::BestEffort) {
        let message = "No CPU or memory is requested, so the pod is BestEffort: nothing is reserved for it, and it is \
                       among the first to be evicted. Add requests.";
        let node = if first.resources.node.is_written() { first.resources.node } else { first.node.get("name") };
        let fix = if pod.own.is_none() { fixes::resources::add_block(first) } else { None };
        cx.report(&RULE, node, message).offer(fix);
    }
}
