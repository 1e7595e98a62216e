use crate::diagnostics::prelude::*;
use crate::kube::{CPU, ContainerRole, CpuQuota};

pub static RULE: Rule = Rule {
    id: "low-cpu-limit",
    severity: Severity::Info,
    enabled: true,
    traits: &[Trait::HoldsInCustomResources],
    summary: "A CPU limit below 50m.",
    why: "A limit is a quota for each 100 ms. Below 50m, any work that takes 5 ms stalls for most of a period, which \
          slows start-up, requests and probes even on an idle node.",
    example: Example::container("resources:\n  limits: {cpu: 20m}", "resources:\n  requests: {cpu: 20m}"),
    check: Check::Container(check),
};

fn check<'a>(cx: &mut Context<'a>, _: &Pod<'a>, container: &Container<'a>) {
    let node = container.resources.node.at("limits.cpu");
    if !node.is_set() {
        return;
    }
    let Some(limit) = container.resources.limits.nonzero(CPU).known() else { return };
    if container.role != ContainerRole::Init && limit < Quantity::from_milli(50) {
        let quota = Quantity::from_milli(CpuQuota::of(limit).micros).decimal();
        let message = format!(
            "{} allows {quota} ms of CPU in each 100 ms, so even short work stalls. Raise the limit, or keep only a request.",
            code(node.text())
        );
        cx.report(&RULE, node, message);
    }
}
