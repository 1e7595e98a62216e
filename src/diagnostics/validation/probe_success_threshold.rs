use crate::diagnostics::prelude::*;
use crate::kube::{Probe, ProbeKind};

pub static RULE: Rule = Rule {
    id: "probe-success-threshold",
    severity: Severity::Error,
    enabled: true,
    traits: &[Trait::HoldsInCustomResources],
    summary: "`successThreshold` above 1 on a liveness or startup probe.",
    why: "One success always counts as alive or started. Only a readiness probe can ask for more.",
    example: Example::container(
        "livenessProbe:\n  tcpSocket: {port: 80}\n  successThreshold: 2",
        "readinessProbe:\n  tcpSocket: {port: 80}\n  successThreshold: 2",
    ),
    check: Check::Probe(check),
};

fn check<'a>(cx: &mut Context<'a>, _: &Pod<'a>, _: &Container<'a>, probe: Probe<'a>) {
    let node = probe.node.get("successThreshold");
    if let Some(count @ 2..) = node.int()
        && probe.kind != ProbeKind::Readiness
    {
        let message = format!("A {} probe needs exactly 1 success, not {count}.", probe.kind.name());
        cx.report(&RULE, node, message).safe_fix("Change to 1", edit::replace(node, Literal::int(1)));
    }
}
