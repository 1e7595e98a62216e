use crate::diagnostics::prelude::*;
use crate::kube::{AmountSource, CPU, ContainerRole, MEMORY};

pub static RULE: Rule = Rule {
    id: "init-inflates-request",
    severity: Severity::Info,
    enabled: true,
    traits: &[Trait::FromAmount],
    summary: "An init container that requests at least twice what the running pod does.",
    why: "The node reserves the larger of the two for the pod's whole life, long after the init container has ended.",
    example: Example::pod_spec(
        "initContainers: [{name: migrate, image: web:1, resources: {requests: {memory: 2Gi}}}]\ncontainers: [{name: web, image: web:1, resources: {requests: {memory: 256Mi}}}]",
        "initContainers: [{name: migrate, image: web:1, resources: {requests: {memory: 256Mi}}}]\ncontainers: [{name: web, image: web:1, resources: {requests: {memory: 256Mi}}}]",
    ),
    check: Check::Pod(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    if pod.own.is_some() || matches!(cx.object.kind(), "Job" | "CronJob") {
        return;
    }
    for (name, noticeable) in [(MEMORY, Quantity::mebibytes(128)), (CPU, Quantity::from_milli(250))] {
        let Some((peak, Some(init))) = pod.peak(Side::Request, name).known() else { continue };
        let running = pod
            .containers
            .iter()
            .filter(|it| it.role != ContainerRole::Init)
            .filter_map(|it| it.resources.requests.quantity(name).known());
        let running = running.fold(Quantity::ZERO, |sum, request| sum + request);
        let request = init.resources.requests.get(name).known().filter(|it| it.source != AmountSource::LimitRange);
        if let Some(request) = request
            && !running.is_zero()
            && peak >= running * 2
            && peak - running >= noticeable
        {
            let message = format!(
                "Init container {} makes the pod reserve {peak} of {} for its whole life, though what keeps running requests {running}.",
                code(init.name),
                phrase::resource(name)
            );
            cx.report(&RULE, request.node, message);
            return;
        }
    }
}
