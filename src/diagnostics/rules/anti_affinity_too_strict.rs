use super::examples::{NODE, deployment};
use crate::diagnostics::prelude::*;
use crate::kube::must_surge;
use crate::kube::scheduling::{self_exclusions, tightest_exclusion};

pub static RULE: Rule = Rule {
    id: "anti-affinity-too-strict",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "More replicas than a required anti-affinity leaves places for.",
    why: "Each node or zone takes one pod, and the rest stay Pending. With exactly as many replicas as places, a \
          rollout that must add a pod first has nowhere to put it.",
    example: Example::file(
        deployment!("  replicas: 2\n", "      affinity:\n        podAntiAffinity:\n          requiredDuringSchedulingIgnoredDuringExecution:\n          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}"),
        deployment!("  replicas: 2\n", "      affinity:\n        podAntiAffinity:\n          requiredDuringSchedulingIgnoredDuringExecution:\n          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}"),
    )
    .beside(NODE),
    check: Check::Pod(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    if self_exclusions(pod).next().is_none() {
        return;
    }
    let machines: Vec<_> = cx.scope.machines().into_iter().filter(|machine| machine.fit(pod).is_ok()).collect();
    let (Some(exclusion), Some(replicas)) = (tightest_exclusion(pod, &machines), cx.scope.replicas()) else { return };
    let (node, places) = (exclusion.term.get("topologyKey"), exclusion.places);
    let head = format!("This allows one pod for each {}, and the known nodes offer {places}", code(node.text()));
    let separates_revisions = !exclusion.term.get("matchLabelKeys").is_absent();
    let (tail, fix) = match () {
        () if places == 0 => return,
        () if replicas.stated > places => {
            (format!("so {} of {} pods stay Pending", replicas.stated - places, replicas.stated), None)
        }
        () if replicas.max > places => (format!("so the HPA cannot reach its maximum of {}", replicas.max), None),
        () if replicas.stated == places && must_surge(cx.object, places) && !separates_revisions => (
            "so a rollout has no place for its first new pod, and stalls".to_owned(),
            super::quota_exceeded::allow_one_unavailable(cx.object),
        ),
        () => return,
    };
    let diagnostic = cx.report(&RULE, node, format!("{head}, {tail}.")).offer(fix);
    if let Some(kube::Machine::Node(first)) = machines.iter().min_by_key(|machine| machine.name()) {
        diagnostic.related(first.root().at("metadata.name"), "one of the nodes");
    }
}
