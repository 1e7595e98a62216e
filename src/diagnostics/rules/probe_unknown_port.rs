use crate::diagnostics::prelude::*;
use crate::kube::{Probe, ProbeKind};

pub static RULE: Rule = Rule {
    id: "probe-unknown-port",
    severity: Severity::Warning,
    enabled: true,
    traits: &[Trait::FromAbsence],
    summary: "A probe that names a port which its container does not declare.",
    why: "A name is looked up only in the same container's `ports`. The server accepts an unknown one, and the kubelet \
          then discards every result: liveness never restarts, and readiness and startup never pass.",
    example: Example::container(
        "ports: [{name: http, containerPort: 80}]\nreadinessProbe:\n  httpGet: {path: /ready, port: web}",
        "ports: [{name: http, containerPort: 80}]\nreadinessProbe:\n  httpGet: {path: /ready, port: http}",
    ),
    check: Check::Probe(check),
};

fn check<'a>(cx: &mut Context<'a>, _: &Pod<'a>, container: &Container<'a>, probe: Probe<'a>) {
    let Some(port) = probe.unresolved_port(container) else { return };
    let outcome = match probe.kind {
        ProbeKind::Liveness => "this probe never restarts it",
        ProbeKind::Readiness | ProbeKind::Startup => "the pod never becomes ready",
    };
    let names = || container.ports().filter_map(|port| port.get("name").str());
    let advice = match names().next() {
        Some(_) => format!("It declares {}.", phrase::list(names().map(code), "and")),
        None => "Name the port under `ports`, or use its number.".to_owned(),
    };
    let message = format!("{} has no port named {}, so {outcome}. {advice}", code(container.name), code(port.text()));
    let diagnostic = cx.report(&RULE, port, message);
    let change_to =
        |value: Node| Fix::new(format!("Change to {}", value.text()), edit::replace(port, Literal::of(value)));
    match phrase::nearest(port.text(), names()).and_then(|name| container.port_named(name).known()) {
        Some(near) => {
            diagnostic.offer(change_to(near.get("name")).map(|fix| fix.safe_if(container.ports().count() == 1)))
        }
        None => {
            let best = |port: Node<'a>| {
                ["name", "containerPort"].into_iter().map(move |key| port.get(key)).find(|it| it.is_set())
            };
            diagnostic.offer(container.ports().take(5).filter_map(best).filter_map(change_to))
        }
    };
}
