use super::examples::deployment;
use crate::diagnostics::prelude::*;
use crate::kube::{Allowance, Quota, Replicas, Usage, must_surge};

const QUOTA: &str = "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: team}\nspec:\n  hard: {requests.cpu: 1500m}";

pub static RULE: Rule = Rule {
    id: "quota-exceeded",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "Replicas, or an HPA's maximum, that do not fit the namespace's quota.",
    why: "Pods past the quota are never created, and the only sign is an event. Where one workload alone is too much, \
          that workload is marked; where only the sum is, the quota is. It is an error if not even one Pod fits.",
    example: Example::file(deployment!("  replicas: 4\n", ""), deployment!("  replicas: 2\n", "")).beside(QUOTA),
    check: Check::Object(check),
};

pub static STALL: Rule = Rule {
    id: "quota-stalls-rollout",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A quota with no room for the extra pod that a rollout starts with.",
    why: "With fewer than four replicas, the default strategy lets no pod be unavailable. The rollout must add a pod \
          first, and waits for ever if the quota is full.",
    example: Example::file(
        deployment!("  replicas: 3\n", ""),
        deployment!("  replicas: 3\n  strategy: {rollingUpdate: {maxUnavailable: 1}}\n", ""),
    )
    .beside(QUOTA),
    check: Check::Shared,
};

fn check(cx: &mut Context) {
    match Quota::of(cx.object) {
        Some(quota) => check_sum(cx, quota),
        None if cx.object.pod_template().is_some() => check_workload(cx),
        None => {}
    }
}

enum Shortage {
    NoPod,
    Stated,
    AtMaximum,
    Surge,
}

/// What goes wrong for a workload that has the quota all to itself.
fn shortage(object: &kube::Object, cost: Quantity, replicas: Option<Replicas>, hard: Quantity) -> Option<Shortage> {
    if cost > hard && replicas.is_none_or(|replicas| replicas.max > 0) {
        return Some(Shortage::NoPod);
    }
    let Replicas { stated, max, .. } = replicas?;
    match () {
        () if cost * stated > hard => Some(Shortage::Stated),
        () if cost * max > hard => Some(Shortage::AtMaximum),
        () => (must_surge(object, stated) && cost * (stated + 1) > hard).then_some(Shortage::Surge),
    }
}

fn check_workload(cx: &mut Context) {
    let quotas = cx.scope.policies("ResourceQuota");
    let Some(pod) = cx.pods.first().filter(|pod| !quotas.is_empty() && !pod.is_foreign()) else { return };
    let (replicas, written) = (cx.scope.replicas(), cx.object.spec().get("replicas"));
    let node = if written.is_set() { written } else { cx.object.root().at("metadata.name") };
    for quota in quotas.iter().filter_map(|it| Quota::of(it.object)).filter(|quota| quota.counts(pod)) {
        for allowance in quota.allowances() {
            let Some(cost) = allowance.cost(pod) else { continue };
            // Millions of cores are a slip of the unit, which has a diagnostic of its own.
            if allowance.resource.is_some_and(|(_, name)| name == kube::CPU) && cost >= Quantity::whole(1_000_000) {
                continue;
            }
            let Some(shortage) = shortage(cx.object, cost, replicas, allowance.hard) else { continue };
            let Replicas { stated, max, .. } = replicas.unwrap_or(Replicas { stated: 1, min: 1, max: 1 });
            let room = format!("ResourceQuota {} allows {}", code(quota.0.name()), allowance.hard);
            let (what, fit) = (code(allowance.node.name()), allowance.hard.milli() / cost.milli().max(1));
            let (rule, needed, message) = match shortage {
                Shortage::NoPod => {
                    (&RULE, cost * max, format!("One pod needs {cost} of {what}, but {room}, so none is created."))
                }
                Shortage::Stated => (
                    &RULE,
                    cost * max,
                    format!("{stated} pods need {} of {what}, but {room}, so it stops at {fit}.", cost * stated),
                ),
                Shortage::AtMaximum => {
                    let need = format!("At the HPA's maximum, {max} pods need {} of {what}", cost * max);
                    (&RULE, cost * max, format!("{need}, but {room}, so it stops at {fit}."))
                }
                Shortage::Surge => {
                    let need = format!("A rollout must add a pod first, which takes {} of {what}", cost * (stated + 1));
                    (
                        &STALL,
                        cost * (stated + 1),
                        format!("{need}, but {room}, so it stalls. Allow `maxUnavailable: 1`."),
                    )
                }
            };
            let (object, hpa) = (cx.object, cx.scope.hpas().first().copied());
            let diagnostic = cx.report(rule, node, message).related(allowance.node, "the quota");
            match shortage {
                Shortage::NoPod => diagnostic.severity = Severity::Error,
                Shortage::Surge => _ = diagnostic.offer(allow_one_unavailable(object)),
                Shortage::AtMaximum => hpa
                    .into_iter()
                    .for_each(|hpa| _ = diagnostic.related(hpa.0.spec().get("maxReplicas"), "the maximum")),
                Shortage::Stated => {}
            }
            diagnostic.offer(raise(&allowance, needed));
            return;
        }
    }
}

fn check_sum(cx: &mut Context, quota: Quota) {
    let tenants = cx.scope.tenants(quota);
    for allowance in quota.allowances() {
        let (usage, hard) = (Usage::of(&allowance, &tenants), allowance.hard);
        let mut costs: Vec<_> = tenants
            .iter()
            .filter_map(|it| Some((it, allowance.cost(&it.pod).filter(|cost| !cost.is_zero())?)))
            .collect();
        if costs.iter().any(|(it, cost)| {
            shortage(it.object, *cost, Some(it.replicas), hard).is_some_and(|it| !matches!(it, Shortage::Surge))
        }) {
            continue;
        }
        costs.sort_by_key(|(it, cost)| std::cmp::Reverse(*cost * it.replicas.max));
        let what = code(allowance.node.name());
        if usage.at_most > hard {
            let (when, needed) =
                if usage.stated > hard { ("", usage.stated) } else { ("At their HPAs' maximum, ", usage.at_most) };
            let subject = if when.is_empty() { "The" } else { "the" };
            let message = format!(
                "{when}{subject} workloads need {needed} of {what}, more than this {hard}. Some pods will not be created."
            );
            let diagnostic = cx.report(&RULE, allowance.node, message).offer(raise(&allowance, usage.at_most));
            for (tenant, cost) in costs.iter().take(5) {
                diagnostic.related(
                    tenant.object.root().at("metadata.name"),
                    format!("up to {} × {cost}", tenant.replicas.max),
                );
            }
        } else if let Some((tenant, cost)) = costs.iter().find(|(it, cost)| {
            let stalls_alone = shortage(it.object, *cost, Some(it.replicas), hard).is_some();
            !stalls_alone && must_surge(it.object, it.replicas.stated) && usage.stated + *cost > hard
        }) {
            let message = format!(
                "The workloads use {} of this {hard}. A rollout of {} must add a pod of {cost} first, so it stalls.",
                usage.stated,
                code(&tenant.object.label())
            );
            cx.report(&STALL, allowance.node, message)
                .related(tenant.object.root().at("metadata.name"), "no pod may be unavailable")
                .offer(allow_one_unavailable(tenant.object))
                .offer(raise(&allowance, usage.stated + *cost));
        }
    }
}

fn raise(allowance: &Allowance, needed: Quantity) -> Option<Fix> {
    Fix::new(format!("Raise the quota to {needed}"), edit::replace(allowance.node, Literal::str(needed.to_string())))
}

pub fn allow_one_unavailable(deployment: &kube::Object) -> Option<Fix> {
    let strategy = Literal::map([("rollingUpdate", Literal::map([("maxUnavailable", Literal::int(1))]))]);
    Fix::new(
        "Let a rollout stop one pod first",
        edit::merge(deployment.spec(), Literal::map([("strategy", strategy)]))?,
    )
}
