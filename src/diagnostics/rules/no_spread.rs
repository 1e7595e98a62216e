use super::examples::deployment;
use crate::diagnostics::prelude::*;

pub static RULE: Rule = Rule {
    id: "no-spread",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "Several replicas with nothing to keep them apart.",
    why: "The scheduler's own spreading is loose: it puts up with three more pods on one node than on another. Two or \
          three replicas can share a node, and fail with it.",
    example: Example::file(
        deployment!("  replicas: 2\n", ""),
        deployment!(
            "  replicas: 2\n",
            "      topologySpreadConstraints:\n      - maxSkew: 1\n        topologyKey: kubernetes.io/hostname\n        whenUnsatisfiable: ScheduleAnyway\n        labelSelector: {matchLabels: {app: web}}"
        ),
    ),
    check: Check::Pod(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    let is_free =
        ["topologySpreadConstraints", "affinity.podAntiAffinity", "affinity.podAffinity", "nodeName", "hostNetwork"]
            .iter()
            .all(|path| pod.spec.at(path).is_absent());
    let takes_host_port = pod.containers.iter().flat_map(Container::ports).any(|port| port.get("hostPort").is_set());
    if !is_free || takes_host_port || !matches!(cx.object.built_in_kind(), "Deployment" | "StatefulSet") {
        return;
    }
    let (written, selector) = (cx.object.spec().get("replicas"), cx.object.spec().get("selector"));
    let Some(count @ 2..) = cx.scope.replicas().map(|replicas| replicas.stated) else { return };
    let constraint = Literal::map([
        ("maxSkew", Literal::int(1)),
        ("topologyKey", Literal::str("kubernetes.io/hostname")),
        ("whenUnsatisfiable", Literal::str("ScheduleAnyway")),
        ("labelSelector", Literal::of(selector)),
    ]);
    let changes =
        if selector.is_map() { fixes::add_item(pod.spec, "topologySpreadConstraints", constraint) } else { None };
    let message = format!(
        "Nothing keeps these {count} pods on different nodes, so one failure can take several. Add a spread constraint."
    );
    cx.report(&RULE, if written.is_set() { written.key() } else { pod.spec }, message)
        .fix("Spread the pods over nodes", changes.unwrap_or_default());
}
