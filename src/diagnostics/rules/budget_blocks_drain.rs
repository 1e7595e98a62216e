use super::examples::{DEPLOYMENT, object};
use crate::diagnostics::prelude::*;
use crate::kube::Budget;

pub static RULE: Rule = Rule {
    id: "budget-blocks-drain",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A PodDisruptionBudget that never lets a pod go.",
    why: "Node drains, upgrades and cluster scale-down then wait for ever. Percentages round up, so `minAvailable: 80%` \
          of 4 pods is all 4. With an HPA, its minimum is what counts.",
    example: Example::file(
        object!("policy/v1", "PodDisruptionBudget", "  minAvailable: 1\n  selector: {matchLabels: {app: web}}"),
        object!("policy/v1", "PodDisruptionBudget", "  maxUnavailable: 1\n  selector: {matchLabels: {app: web}}"),
    )
    .beside(DEPLOYMENT),
    check: Check::Object(check),
};

fn check(cx: &mut Context) {
    let Some(budget) = Budget::of(cx.object).filter(|_| cx.object.pod_selector().is_some()) else { return };
    let (node, covered) = (budget.limit, cx.scope.covered_pods());
    let text = || code(&format!("{}: {}", node.name(), node.text()));
    let reason = match &covered {
        // What blocks a million pods blocks any number.
        _ if node.text().ends_with('%') || node.name() == "maxUnavailable" => {
            (budget.may_go(1_000_000) == Some(0)).then(|| format!("{} keeps every pod", text()))
        }
        _ => None,
    };
    let reason = reason.or_else(|| {
        let pods = covered
            .as_ref()
            .map(|(pods, _)| *pods)
            .filter(|pods| pods.min > 0 && budget.may_go(pods.min) == Some(0))?;
        let source = if pods.min == pods.max { "" } else { " at the HPA's minimum" };
        let stay = budget.must_stay(pods.min)?;
        let rounded = if node.text().ends_with('%') { format!(" rounds up to {stay} and") } else { String::new() };
        Some(format!(
            "{}{rounded} keeps {}{source}",
            text(),
            if pods.min == 1 { "the only pod".to_owned() } else { format!("all {} pods", pods.min) }
        ))
    });
    let Some(reason) = reason else { return };
    let diagnostic = cx.report(
        &RULE,
        node,
        format!("{reason}, so every drain of a node with one is blocked. Use `maxUnavailable: 1`."),
    );
    for workload in covered.iter().flat_map(|(_, workloads)| workloads).take(5) {
        diagnostic.related(workload.object.root().at("metadata.name"), "selected");
    }
    let key = (node.name() != "maxUnavailable").then(|| edit::replace(node.key(), Literal::str("maxUnavailable")));
    let value = (node.int() != Some(1)).then(|| edit::replace(node, Literal::int(1)));
    diagnostic.fix(
        "Change to maxUnavailable: 1",
        key.into_iter().chain(value).collect::<Option<Vec<_>>>().unwrap_or_default(),
    );
}
