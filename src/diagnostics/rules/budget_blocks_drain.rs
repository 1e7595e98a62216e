use super::examples::{DEPLOYMENT, object};
use crate::diagnostics::prelude::*;
use crate::kube::{Budget, Covered};

pub static RULE: Rule = Rule {
    id: "budget-blocks-drain",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A PodDisruptionBudget that never lets a pod go.",
    why: "Node drains, upgrades and cluster scale-down then wait for ever. Percentages round up, so `minAvailable: 80%` \
          of 4 pods is all 4. With an HPA, its minimum is what counts. Over a Job, a DaemonSet or only bare Pods, \
          nothing but a whole number in `minAvailable` works.",
    example: Example::file(
        object!("policy/v1", "PodDisruptionBudget", "  minAvailable: 1\n  selector: {matchLabels: {app: web}}"),
        object!("policy/v1", "PodDisruptionBudget", "  maxUnavailable: 1\n  selector: {matchLabels: {app: web}}"),
    )
    .beside(DEPLOYMENT),
    check: Check::Object(check),
};

fn check(cx: &mut Context) {
    if cx.object.pod_selector().is_none() {
        return;
    }
    let Some(budget) = Budget::of(cx.object) else { return };
    let (covered, workloads) = cx.scope.covered_pods().unzip();
    let Some(reason) = reason(budget, covered.as_ref()) else { return };
    // What is needed where the controller cannot work out how many pods to expect.
    let by_number = covered.filter(|it| it.unscalable.is_some() || (it.is_counted && it.scaled.min == 0));
    let setting = match by_number {
        Some(it) => it.is_counted.then_some(("minAvailable", (it.scaled.min + it.others - it.passing - 1).max(0))),
        None => Some(("maxUnavailable", 1)),
    };
    let advice =
        setting.map_or("a whole number in `minAvailable`".to_owned(), |(key, value)| format!("`{key}: {value}`"));
    let spec = cx.object.spec();
    let message = format!("{reason}, so every drain of a node with one is blocked. Use {advice}.");
    let diagnostic = cx.report(&RULE, budget.limit.unwrap_or(spec), message);
    for workload in workloads.iter().flatten().take(5) {
        diagnostic.related(workload.object.root().at("metadata.name"), "selected");
    }
    let Some((key, number)) = setting else { return };
    let changes = match budget.limit {
        Some(node) => {
            let key = (node.name() != key).then(|| edit::replace(node.key(), Literal::str(key)));
            let value = (node.int() != Some(number)).then(|| edit::replace(node, Literal::int(number)));
            key.into_iter().chain(value).collect()
        }
        None => edit::merge(spec, Literal::map([(key, Literal::int(number))])),
    };
    diagnostic.fix(format!("Change to {key}: {number}"), changes.unwrap_or_default());
}

/// Why the budget allows nothing, if it does.
fn reason(budget: Budget, covered: Option<&Covered>) -> Option<String> {
    let Some(node) = budget.limit else {
        return Some("With neither `minAvailable` nor `maxUnavailable`, a budget lets no pod go".to_owned());
    };
    let text = code(&format!("{}: {}", node.name(), node.text()));
    if let Some(workload) = covered.and_then(|it| it.unscalable)
        && budget.needs_scale()
    {
        return Some(format!(
            "{text} needs a replica count, and {} has none. It lets no pod go",
            code(&workload.label())
        ));
    }
    // What keeps a million pods keeps any number, unless bare Pods make up for one.
    if budget.needs_scale() && budget.must_stay(1_000_000) == Some(1_000_000) && covered.is_none_or(|it| it.others == 0)
    {
        return Some(format!("{text} keeps every pod"));
    }
    let covered = covered?;
    let (scaled, pods) = (covered.scaled, covered.scaled.min + covered.others);
    if pods == 0 || budget.may_go(covered, scaled.min)? > 0 {
        return None;
    }
    if budget.needs_scale() && scaled.min == 0 {
        return Some(format!("{text} needs a replica count, and a bare Pod has none. It lets no pod go"));
    }
    let source = if scaled.min == scaled.max { "" } else { " at the HPA's minimum" };
    let rounded = if node.text().ends_with('%') {
        format!(" rounds up to {} and", budget.must_stay(pods)?)
    } else {
        String::new()
    };
    Some(format!(
        "{text}{rounded} keeps {}{source}",
        if pods == 1 { "the only pod".to_owned() } else { format!("all {pods} pods") }
    ))
}
