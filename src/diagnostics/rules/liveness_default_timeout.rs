use crate::diagnostics::prelude::*;
use crate::kube::{Probe, ProbeKind};

pub static RULE: Rule = Rule {
    id: "liveness-default-timeout",
    severity: Severity::Info,
    enabled: false,
    traits: &[],
    summary: "A liveness probe left on the default timeout of 1 s.",
    why: "Load, garbage collection or CPU throttling can delay an answer by a second. The restart then moves the \
          load to the other pods, which fail in turn.",
    example: Example::container(
        "livenessProbe:\n  httpGet: {path: /live, port: 80}",
        "livenessProbe:\n  httpGet: {path: /live, port: 80}\n  timeoutSeconds: 5",
    ),
    check: Check::Probe(check),
};

fn check<'a>(cx: &mut Context<'a>, _: &Pod<'a>, container: &Container<'a>, probe: Probe<'a>) {
    let is_default = probe.kind == ProbeKind::Liveness && probe.node.get("timeoutSeconds").is_absent();
    // The kernel answers a TCP probe, however busy the process is.
    if !is_default || probe.node.get("tcpSocket").is_set() {
        return;
    }
    let Some(timing) = probe.timing() else { return };
    let (answers, seconds) = (phrase::count(timing.failures, "answer"), timing.period.clamp(2, 5));
    let message = format!(
        "{answers} slower than the default 1 s timeout will restart {}. Set `timeoutSeconds`.",
        code(container.name)
    );
    let changes = edit::merge(probe.node, Literal::map([("timeoutSeconds", Literal::int(seconds))]));
    cx.report(&RULE, probe.node, message).fix(format!("Set timeoutSeconds to {seconds}"), changes.unwrap_or_default());
}
