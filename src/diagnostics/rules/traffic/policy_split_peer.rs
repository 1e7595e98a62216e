use super::super::examples::object;
use crate::diagnostics::prelude::*;
use crate::kube::Selector;
use crate::kube::network::Flow;

pub static RULE: Rule = Rule {
    id: "network-policy-split-peer",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "A `namespaceSelector` and a `podSelector` as two items, where one item was likely meant.",
    why: "Two items allow every pod in those namespaces, and also those pods in the policy's own. It is said only if no \
          workload beside the policy has the labels.",
    example: Example::file(
        object!(
            "networking.k8s.io/v1",
            "NetworkPolicy",
            "  podSelector: {}\n  ingress:\n  - from:\n    - namespaceSelector: {matchLabels: {team: ops}}\n    - podSelector: {matchLabels: {app: prometheus}}"
        ),
        object!(
            "networking.k8s.io/v1",
            "NetworkPolicy",
            "  podSelector: {}\n  ingress:\n  - from:\n    - namespaceSelector: {matchLabels: {team: ops}}\n      podSelector: {matchLabels: {app: prometheus}}"
        ),
    ),
    check: Check::Object(check),
};

fn check(cx: &mut Context) {
    if !super::is_known_policy(cx.object) {
        return;
    }
    for peers in Flow::BOTH.into_iter().flat_map(|flow| flow.rules(cx.object).items().map(move |rule| flow.peers(rule)))
    {
        let lone = |key| {
            let mut found = peers.items().filter(|peer| peer.len() == 1 && peer.get(key).is_map());
            let first = found.next()?;
            found.next().is_none().then_some(first)
        };
        let (Some(namespaces), Some(pods)) = (lone("namespaceSelector"), lone("podSelector")) else { continue };
        let selector = pods.get("podSelector");
        if selector.is_empty() || !Selector::full(selector).is_some_and(|it| cx.scope.selected_by(&it).is_absent()) {
            continue;
        }
        let joined = edit::merge(namespaces, Literal::of(pods)).zip(edit::remove(pods));
        let message = "As an item of its own, this selects pods in the policy's namespace, and the `namespaceSelector` allows every \
                       pod in its namespaces. To require both, put them in one item.";
        cx.report(&RULE, selector, message).related(namespaces.get("namespaceSelector"), "the other item").fix(
            "Join the two items",
            joined.into_iter().flat_map(|(added, removed)| added.into_iter().chain([removed])),
        );
    }
}
