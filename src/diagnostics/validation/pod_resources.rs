use crate::diagnostics::prelude::*;
use crate::kube::AmountSource;

pub static RULE: Rule = Rule {
    id: "containers-exceed-pod",
    severity: Severity::Error,
    enabled: true,
    traits: &[],
    summary: "Containers that need more than the pod-level `resources` allow.",
    why: "The containers' requests together must fit the pod's request, and no container's limit may be above the \
          pod's. Requests copied from limits, and a LimitRange's defaults, count too.",
    example: Example::pod_spec(
        "resources: {limits: {memory: 1Gi}}\ncontainers:\n- {name: web, image: web:1, resources: {requests: {memory: 2Gi}}}",
        "resources: {limits: {memory: 2Gi}}\ncontainers:\n- {name: web, image: web:1, resources: {requests: {memory: 2Gi}}}",
    ),
    check: Check::Pod(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    let Some(own) = &pod.own else { return };
    for (name, limit) in own.limits.known().filter(|(_, limit)| limit.source == AmountSource::Written) {
        // The server compares only the containers that keep running.
        for container in pod.containers.iter().filter(|it| it.role == kube::ContainerRole::App) {
            let Some(theirs) = container.resources.limits.get(name).known().filter(|it| it.quantity > limit.quantity)
            else {
                continue;
            };
            let (resource, container) = (phrase::resource(name), code(container.name));
            let message = format!(
                "The {resource} limit of {container}, {}, is above the pod's, {}.",
                theirs.quantity, limit.quantity
            );
            let (node, other) = if theirs.source == AmountSource::Written {
                (theirs.node, limit.node)
            } else {
                (limit.node, theirs.node)
            };
            cx.report(&RULE, node, message).related(other, "the other limit").fix(
                format!("Raise the pod's limit to {}", theirs.quantity),
                edit::replace(limit.node, Literal::of(theirs.node)),
            );
            return;
        }
    }
    for (name, request) in own.requests.known() {
        let Some(needed) = pod.aggregate(Side::Request, name).known() else { continue };
        let limit = own.limits.get(name).known().filter(|limit| limit.quantity < needed);
        let (side, amount) = match limit {
            Some(limit) if request.source != AmountSource::Written => (Side::Limit, limit),
            _ if request.quantity < needed => (Side::Request, request),
            _ => continue,
        };
        let message = format!(
            "The containers request {needed} of {} together, more than the pod's {} of {}.",
            phrase::resource(name),
            side.name(),
            amount.quantity
        );
        let sides = if limit.is_some() && side == Side::Request { &Side::BOTH[..] } else { &[side] };
        let values: Vec<_> = sides.iter().map(|side| (*side, name, needed.to_string())).collect();
        cx.report(&RULE, amount.node, message)
            .fix(format!("Raise it to {needed}"), fixes::resources::set(pod.spec, &values).unwrap_or_default());
    }
}
