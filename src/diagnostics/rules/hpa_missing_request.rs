use super::examples::{DEPLOYMENT, autoscaler};
use crate::diagnostics::prelude::*;
use crate::kube::Hpa;

pub static RULE: Rule = Rule {
    id: "hpa-missing-request",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "An HPA that scales on utilization of a resource that a container does not request.",
    why: "Utilization is usage divided by the request. If one container or sidecar has no request, it cannot be \
          computed for the pod, and the metric shows as `<unknown>` for ever.",
    example: Example::file(
        autoscaler!("  metrics:\n  - type: Resource\n    resource: {name: memory, target: {type: Utilization, averageUtilization: 70}}"),
        autoscaler!("  metrics:\n  - type: Resource\n    resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}"),
    )
    .beside(DEPLOYMENT),
    check: Check::Object(check),
};

fn check(cx: &mut Context) {
    let Some(hpa) = Hpa::of(cx.object) else { return };
    let Some((pod, target)) = cx.scope.scale_target().known().and_then(|it| Some((it.pod()?, it))) else {
        return;
    };
    let metrics = if pod.is_foreign() { Vec::new() } else { hpa.metrics() };
    for metric in &metrics {
        let mut lacking = metric.without_request(&pod);
        lacking.retain(|container| target.is_well_formed(container.node));
        let outcome = if metrics.len() == 1 { "will never scale" } else { "will never scale down" };
        if metric.has_zero_base(&pod) {
            let (resource, label) = (phrase::resource(metric.name), code(&target.object.label()));
            let message = format!(
                "{label} requests zero {resource}, so utilization cannot be computed and this HPA {outcome}. Raise the request."
            );
            cx.report(&RULE, metric.node, message).related(pod.spec.get("containers"), "the requests");
        }
        if lacking.is_empty() {
            continue;
        }
        let resource = phrase::resource(metric.name);
        let message = format!(
            "{} in {} {} no {resource} request, so utilization cannot be computed and this HPA {outcome}. Add the request.",
            phrase::list(lacking.iter().map(|it| code(it.name)), "and"),
            code(&target.object.label()),
            if lacking.len() == 1 { "has" } else { "have" },
        );
        let diagnostic = cx.report(&RULE, metric.node, message);
        let value = fixes::resources::starting_value(metric.name);
        let mut changes = Vec::new();
        for container in lacking {
            diagnostic.related(container.node.get("name"), format!("no {resource} request"));
            changes.push(fixes::resources::set(container.node, &[(Side::Request, metric.name, value.clone())]));
        }
        let changes = changes.into_iter().collect::<Option<Vec<_>>>().unwrap_or_default().concat();
        diagnostic.fix(format!("Add a {resource} request of {value}, to adjust"), changes);
    }
}
