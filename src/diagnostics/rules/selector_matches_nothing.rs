use super::examples::{DEPLOYMENT, object};
use crate::diagnostics::prelude::*;

pub static RULE: Rule = Rule {
    id: "selector-matches-nothing",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "A Service or budget that selects none of the workloads beside it.",
    why: "A Service then has no endpoints, and a budget protects nothing. The pods may come from elsewhere, so this is \
          said only when a workload in the same folder looks like the one that was meant.",
    example: Example::file(
        object!("v1", "Service", "  selector: {app: shop}\n  ports: [{port: 80}]"),
        object!("v1", "Service", "  selector: {app: web}\n  ports: [{port: 80}]"),
    )
    .beside(DEPLOYMENT),
    check: Check::Object(check),
};

fn check<'a>(cx: &mut Context<'a>) {
    let Some(selector) =
        cx.object.pod_selector().filter(|it| it.node.is_certain() && cx.object.kind() != "NetworkPolicy")
    else {
        return;
    };
    let is_added = selector.pairs().any(|(key, _)| kube::is_added_to_pods(key));
    if is_added || !cx.scope.selected_by(&selector).is_absent() {
        return;
    }
    let labelled: Vec<_> =
        cx.scope.workloads_beside().filter_map(|it| Some((it, it.pod_template()?.at("metadata.labels")))).collect();
    let shared = |labels: &Node| selector.pairs().filter(|(key, value)| labels.get(key).text() == *value).count();
    let likeness =
        |(it, labels): &&(&'a kube::Object, Node)| (shared(labels), it.name() == cx.object.name(), it.name());
    let by_position = |a: &kube::Object, b: &kube::Object| cx.scope.position(a).cmp(&cx.scope.position(b));
    let closest = labelled.iter().max_by(|a, b| likeness(a).cmp(&likeness(b)).then_with(|| by_position(a.0, b.0)));
    let Some((workload, labels)) = closest else { return };
    if !labelled.iter().all(|(_, labels)| labels.is_certain()) {
        return;
    }
    // An operator's pods have no template here, and share only general labels with their neighbours.
    let is_alike = workload.name() == cx.object.name()
        || labelled.len() == 1
        || shared(labels) + 1 >= selector.pairs().count().max(2);
    if !is_alike {
        return;
    }
    let has = phrase::list(labels.entries().map(|(key, value)| code(&format!("{key}={}", value.text()))), "and");
    let has = if has.is_empty() { "no labels" } else { &has };
    let message =
        format!("No workload in the workspace has these labels. The pods of {} have {has}.", code(&workload.label()));
    cx.report(&RULE, selector.node, message).related(*labels, "the nearest labels");
}
