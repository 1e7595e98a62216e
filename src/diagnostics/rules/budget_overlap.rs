use super::examples::deployment;
use crate::diagnostics::prelude::*;

pub static RULE: Rule = Rule {
    id: "budget-overlap",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "Two PodDisruptionBudgets on one pod.",
    why: "The eviction API refuses a pod that has more than one budget, whatever they allow, so drains are blocked.",
    example: Example::file(
        "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: web}\nspec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}",
        "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: web}\nspec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}",
    )
    .beside(deployment!(
        "",
        "---\napiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: all}\nspec: {maxUnavailable: 1, selector: {}}"
    )),
    check: Check::Object(check),
};

const KIND: &str = "PodDisruptionBudget";

fn check(cx: &mut Context) {
    let Some(selector) = (cx.object.kind() == KIND).then(|| cx.object.pod_selector()).flatten() else { return };
    for workload in cx.scope.selected_by(&selector).known().unwrap_or_default() {
        let budgets = workload.selectors(KIND);
        // The first by name is let be, so the pair is reported once.
        let other = budgets.iter().find(|it| it.object.name() < cx.object.name());
        if let Some(other) = other
            && budgets.iter().any(|it| it.is(cx.scope))
        {
            let message = format!(
                "Budget {} also covers {}, and a pod with two budgets cannot be evicted at all. Keep one.",
                code(other.object.name()),
                code(&workload.object.label())
            );
            cx.report(&RULE, selector.node, message).related(other.object.spec().get("selector"), "the other budget");
            return;
        }
    }
}
