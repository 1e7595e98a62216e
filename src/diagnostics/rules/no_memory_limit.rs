use crate::diagnostics::prelude::*;
use crate::kube::{ContainerRole, MEMORY};

pub static RULE: Rule = Rule {
    id: "no-memory-limit",
    severity: Severity::Info,
    enabled: true,
    traits: &[Trait::FromAbsence],
    summary: "A container that sets resources, but no memory limit.",
    why: "A leak can take all of the node's free memory, and other pods may be evicted before it is stopped.",
    example: Example::container(
        "resources:\n  requests: {memory: 256Mi}",
        "resources:\n  requests: {memory: 256Mi}\n  limits: {memory: 256Mi}",
    ),
    check: Check::Container(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>, container: &Container<'a>) {
    let block = container.resources.node;
    if container.role != ContainerRole::Init && !block.is_empty() && pod.limit_of(container, MEMORY).is_absent() {
        let name = code(container.name);
        let message =
            format!("{name} has no memory limit, so a leak can use up the node's memory. Set `limits.memory`.");
        cx.report(&RULE, block, message).offer(fixes::resources::limit_memory_to_request(container));
    }
}
