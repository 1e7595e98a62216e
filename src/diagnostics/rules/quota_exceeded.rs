use super::examples::deployment;
use crate::diagnostics::prelude::*;
use crate::kube::{Allowance, Counted, Lifetime, Quota, Replicas, Workload, must_surge};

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

/// The gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
    let (pods, max) = (replicas?.settled(), replicas?.max);
    match () {
        () if cost * pods > hard => Some(Shortage::Stated),
        () if cost * max > hard => Some(Shortage::AtMaximum),
        () => (must_surge(object, pods) && cost * (pods + 1) > hard).then_some(Shortage::Surge),
    }
}

fn check_workload(cx: &mut Context) {
    let Some(pod) = cx.pods.first().filter(|pod| !pod.is_foreign()) else { return };
    let (object, quotas) = (cx.object, cx.scope.quotas(pod));
    if quotas.is_empty() {
        return;
    }
    let replicas = cx.scope.pod_count();
    let short = |allowance: Allowance| {
        // Millions of cores are a slip of the unit, which has a diagnostic of its own.
        let is_slip = |cost: &Quantity| {
            matches!(allowance.counted, Counted::Compute(_, kube::CPU)) && *cost >= Quantity::whole(1_000_000)
        };
        let cost = allowance.cost(object, pod).filter(|cost| !is_slip(cost))?;
        Some((shortage(object, cost, replicas, allowance.hard)?, allowance.hard.milli() / cost.milli().max(1), cost))
    };
    let all = quotas.iter().flat_map(|quota| quota.allowances().map(move |allowance| (*quota, allowance)));
    let tightest =
        all.filter_map(|it| Some((short(it.1)?, it))).min_by_key(|((shortage, fit, _), _)| (*shortage, *fit));
    let Some(((shortage, fit, cost), (quota, allowance))) = tightest else { return };

    let (pods, max) = replicas.map_or((1, 1), |it| (it.settled(), it.max));
    let (what, room) =
        (code(allowance.node.name()), format!("ResourceQuota {} allows {}", code(quota.0.name()), allowance.hard));
    let (rule, needed, message) = match shortage {
        Shortage::NoPod => {
            let outcome = if allowance.counted.kind().is_some() { "none starts" } else { "none is created" };
            (&RULE, cost * max, format!("One pod needs {cost} of {what}, but {room}, so {outcome}."))
        }
        Shortage::Stated => (
            &RULE,
            cost * max,
            format!("{pods} pods need {} of {what}, but {room}, so it stops at {fit}.", cost * pods),
        ),
        Shortage::AtMaximum => {
            let need = format!("At the HPA's maximum, {max} pods need {} of {what}", cost * max);
            (&RULE, cost * max, format!("{need}, but {room}, so it stops at {fit}."))
        }
        Shortage::Surge => {
            let need = format!("A rollout must add a pod first, which takes {} of {what}", cost * (pods + 1));
            (&STALL, cost * (pods + 1), format!("{need}, but {room}, so it stalls. Allow `maxUnavailable: 1`."))
        }
    };
    let (hpa, written) = (cx.scope.hpas().first().copied(), object.spec().get("replicas"));
    let node = if written.is_set() { written } else { object.root().at("metadata.name") };
    let diagnostic = cx.report(rule, node, message).related(allowance.node, "the quota");
    match shortage {
        // A pod whose ephemeral claim is refused is still made.
        Shortage::NoPod if allowance.counted.kind().is_none() => diagnostic.severity = Severity::Error,
        Shortage::Surge => _ = diagnostic.offer(allow_one_unavailable(object)),
        Shortage::AtMaximum => {
            hpa.into_iter().for_each(|it| _ = diagnostic.related(it.0.spec().get("maxReplicas"), "the maximum"))
        }
        Shortage::NoPod | Shortage::Stated => {}
    }
    diagnostic.offer(raise(&allowance, needed));
}

fn check_sum(cx: &mut Context, quota: Quota) {
    let tenants = cx.scope.tenants(quota);
    let alone = |it: &Workload, allowance: &Allowance| {
        shortage(it.object, allowance.cost(it.object, &it.pod)?, Some(it.replicas), allowance.hard)
    };
    // A workload that some allowance stops has its own finding, and never makes all of its pods.
    let is_stopped =
        |it: &Workload| quota.allowances().any(|all| alone(it, &all).is_some_and(|it| it <= Shortage::Stated));
    let has_stopped = tenants.iter().any(is_stopped);
    for allowance in quota.allowances() {
        let (usage, hard) = (cx.scope.usage(&allowance, &tenants), allowance.hard);
        let costs = tenants
            .iter()
            .filter_map(|it| Some((it, allowance.cost(it.object, &it.pod).filter(|cost| !cost.is_zero())?)));
        let mut costs: Vec<_> = costs.collect();
        let has_own_finding = costs.iter().any(|(it, _)| alone(it, &allowance).is_some_and(|it| it != Shortage::Surge));
        if has_own_finding || (has_stopped && !costs.is_empty()) {
            continue;
        }
        costs.sort_by_key(|(it, cost)| std::cmp::Reverse(*cost * it.replicas.max));
        let what = code(allowance.node.name());
        if usage.at_most > hard {
            let (subject, needed) = match allowance.counted.kind() {
                _ if usage.stated <= hard => ("At their HPAs' maximum, the workloads", usage.at_most),
                Some(_) => ("The objects in this namespace", usage.stated),
                None => ("The workloads", usage.stated),
            };
            let outcome = match allowance.counted {
                Counted::Objects("ConfigMap") => "One of them is `kube-root-ca.crt`. Some will not be created",
                counted if counted.kind().is_some() => "Some will not be created",
                _ if costs.iter().any(|it| it.0.lifetime() == Lifetime::Once) => {
                    "Some pods will not be created until a Job ends"
                }
                _ => "Some pods will not be created",
            };
            let message = format!("{subject} need {needed} of {what}, more than this {hard}. {outcome}.");
            let diagnostic = cx.report(&RULE, allowance.node, message).offer(raise(&allowance, usage.at_most));
            for (tenant, cost) in costs.iter().filter(|it| it.0.lifetime() != Lifetime::Occasional).take(5) {
                diagnostic.related(
                    tenant.object.root().at("metadata.name"),
                    format!("up to {} × {cost}", tenant.replicas.max),
                );
            }
            continue;
        }
        let jobs = costs.iter().filter(|it| it.0.lifetime() == Lifetime::Once);
        let lasting = jobs.fold(usage.stated, |sum, (job, cost)| sum - *cost * job.replicas.settled());
        let adds_a_pod =
            |it: &Workload| it.lifetime() == Lifetime::Occasional || must_surge(it.object, it.replicas.settled());
        let stalled =
            costs.iter().find(|(it, cost)| adds_a_pod(it) && alone(it, &allowance).is_none() && lasting + *cost > hard);
        let Some((tenant, cost)) = stalled else { continue };
        let (used, label) = (format!("The workloads use {lasting} of this {hard}"), code(&tenant.object.label()));
        let (name, raised) = (tenant.object.root().at("metadata.name"), raise(&allowance, lasting + *cost));
        if tenant.lifetime() == Lifetime::Occasional {
            let message = format!("{used}. A pod of {label} needs {cost} more, so it never runs.");
            cx.report(&RULE, allowance.node, message).related(name, "has no room").offer(raised);
        } else {
            let message = format!("{used}. A rollout of {label} must add a pod of {cost} first, so it stalls.");
            let diagnostic = cx.report(&STALL, allowance.node, message).related(name, "no pod may be unavailable");
            diagnostic.offer(allow_one_unavailable(tenant.object)).offer(raised);
        }
    }
}

fn raise(allowance: &Allowance, needed: Quantity) -> Option<Fix> {
    Fix::new(format!("Raise the quota to {needed}"), edit::replace(allowance.node, Literal::str(needed.to_string())))
}

pub fn allow_one_unavailable(deployment: &kube::Object) -> Option<Fix> {
    if deployment.kind() != "Deployment" {
        return None;
    }
    let strategy = Literal::map([("rollingUpdate", Literal::map([("maxUnavailable", Literal::int(1))]))]);
    Fix::new(
        "Let a rollout stop one pod first",
        edit::merge(deployment.spec(), Literal::map([("strategy", strategy)]))?,
    )
}
