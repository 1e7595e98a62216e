use rustc_hash::FxHashMap;

use crate::diagnostics::prelude::*;
use crate::kube::ContainerRole;
use crate::kube::ports::Protocol;

pub static RULE: Rule = Rule {
    id: "port-conflict",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "Two containers of one pod on the same port.",
    why: "The containers of a pod share one network address, so the second to listen fails.",
    example: Example::pod_spec(
        "containers:\n- {name: web, image: web:1, ports: [{containerPort: 8080}]}\n- {name: admin, image: admin:1, ports: [{containerPort: 8080}]}",
        "containers:\n- {name: web, image: web:1, ports: [{containerPort: 8080}]}\n- {name: admin, image: admin:1, ports: [{containerPort: 8081}]}",
    ),
    check: Check::Pod(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    let running = || pod.containers.iter().filter(|it| it.role != ContainerRole::Init);
    if running().nth(1).is_none() || !pod.complete {
        return;
    }
    let mut taken = FxHashMap::default();
    for (container, port) in running().flat_map(|container| container.ports().map(move |port| (container, port))) {
        let node = port.get("containerPort");
        let Some(key) = node.int().zip(Protocol::of(port)).filter(|_| !port.is_conditional_in(pod.spec)) else {
            continue;
        };
        let (first, first_node) = *taken.entry(key).or_insert((container, node));
        if first.node != container.node {
            let message = format!(
                "{} has port {} too, and only one container of a pod can listen on it.",
                code(first.name),
                key.0
            );
            cx.report(&RULE, node, message).related(first_node, "the same port");
        }
    }
}
