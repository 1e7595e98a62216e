use crate::diagnostics::prelude::*;
use crate::kube::ProbeKind;

pub static RULE: Rule = Rule {
    id: "liveness-same-as-readiness",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "A liveness probe that asks what readiness asks, with under 30 s to start.",
    why: "A container that is slow to become ready fails liveness too. It is killed before it finishes starting, \
          again and again. A startup probe holds liveness back until the first success.",
    example: Example::container(
        "
readinessProbe: {httpGet: {path: /health, port: 80}}
livenessProbe: {httpGet: {path: /health, port: 80}}",
        "
readinessProbe: {httpGet: {path: /health, port: 80}}
startupProbe: {httpGet: {path: /health, port: 80}, failureThreshold: 30}
livenessProbe: {httpGet: {path: /health, port: 80}}",
    ),
    check: Check::Container(check),
};

/// The startup budget, where this rule has something to say.
pub fn short_budget(container: &Container) -> Option<i64> {
    let (liveness, readiness) = (container.probe(ProbeKind::Liveness)?, container.probe(ProbeKind::Readiness)?);
    let (own, other) = (liveness.handlers().next()?, readiness.handlers().next()?);
    let is_same = own.name() == other.name() && own.same_value(other);
    let budget = liveness.timing()?.never_healthy().earliest;
    (is_same && budget < 30 && container.node.get(ProbeKind::Startup.key()).is_absent()).then_some(budget)
}

fn check<'a>(cx: &mut Context<'a>, _: &Pod<'a>, container: &Container<'a>) {
    if let Some(budget) = short_budget(container) {
        let message = format!(
            "Liveness asks the same as readiness, so {} is restarted if it needs over {budget} s to get ready. Add a startup probe.",
            code(container.name)
        );
        let node = container.node.get(ProbeKind::Liveness.key());
        cx.report(&RULE, node, message).offer(fixes::probes::add_startup_probe(container));
    }
}
