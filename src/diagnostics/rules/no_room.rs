//! The rules for pods that fit some node, but for all of which no placement can exist.

use super::examples::{NODE, deployment};
use crate::diagnostics::prelude::*;
use crate::kube::Lifetime;
use crate::kube::placement::{Cause, Moment, Shortage};

pub static RULE: Rule = Rule {
    id: "not-enough-nodes",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "Pods for which the known nodes have no placement, however they are arranged.",
    why: "The rest stay Pending. Requests, host ports, affinity and spread constraints count, and so do the DaemonSets \
          and the other workloads that are deployed with it. Nothing is said where some order would fit them all.",
    example: Example::file(deployment!("  replicas: 5\n", ""), deployment!("  replicas: 3\n", "")).beside(NODE),
    check: Check::Pod(check),
};

pub static ROLLOUT: Rule = Rule {
    id: "no-room-for-rollout",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "Nodes with no room for the extra pod that a rollout starts with.",
    why: "Where no pod may be unavailable, as by default with fewer than four replicas, a rollout must add a pod first. \
          If the nodes are full, or each has the host port taken, it waits for ever.",
    example: Example::file(
        deployment!("  replicas: 4\n  strategy: {rollingUpdate: {maxUnavailable: 0}}\n", ""),
        deployment!("  replicas: 4\n  strategy: {rollingUpdate: {maxUnavailable: 1}}\n", ""),
    )
    .beside(NODE),
    check: Check::Shared,
};

pub static ANTI_AFFINITY: Rule = Rule {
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
    check: Check::Shared,
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    let Some(shortage) = cx.scope.shortage() else { return };
    let is_rollout = shortage.moment == Moment::Rollout;
    // Pods that a quota keeps from being made are never Pending, and the quota has a finding of its own.
    let made = cx.scope.admitted_pods(pod).map_or(shortage.wanted, |most| most.min(shortage.wanted));
    if made <= shortage.room && shortage.room < shortage.wanted {
        return;
    }
    let (object, at) = (cx.object, |id| cx.object.tree().node(id));
    let count =
        Some(object.spec().get("replicas")).filter(|it| it.is_set()).unwrap_or(object.root().at("metadata.name"));
    let room = format!("the known nodes hold {}", phrase::count(shortage.room, "pod"));
    let room = if shortage.is_beside_daemons { room + " beside the DaemonSets" } else { room };
    let (node, reason, advice) = match &shortage.cause {
        Cause::Resource { name, .. } if name == "pods" => {
            (count, format!("By their limit on pods, {room}"), "Add nodes.")
        }
        Cause::Resource { name, request } => {
            let reason = format!("At {} {} each, {room}", amount(name, *request), phrase::resource(name));
            (count, reason, "Lower the request, or add nodes.")
        }
        Cause::Conflict { node, other: Some(other) } => {
            let what = if node.is_some_and(|it| at(it).int().is_some()) { "port" } else { "anti-affinity" };
            let reason = format!("The {what} keeps these pods away from those of {}, and {room}", code(other));
            (node.map_or(count, at), reason, "")
        }
        Cause::Conflict { node, other: None } => match node.map_or(count, at) {
            node if node.name() == "topologyKey" => {
                let reason = format!(
                    "This allows one pod for each {}, and the known nodes offer {}",
                    code(node.text()),
                    shortage.room
                );
                (node, reason, "")
            }
            node => (node, format!("Each pod takes port {} on its node, and {room}", node.text()), ""),
        },
        Cause::Affinity(node) => (at(*node), format!("With this affinity {room}"), ""),
        Cause::Spread(node) => {
            let reason = format!("With pods spread evenly by {}, {room}", code(at(*node).text()));
            (at(*node), reason, "Tainted and full nodes count as empty places. `ScheduleAnyway` lets it go on.")
        }
        Cause::Together(Some((name, needed, all))) => {
            let (needed, all, name) = (amount(name, *needed), amount(name, *all), phrase::resource(name));
            let extra = if is_rollout { ", with one more of these," } else { "" };
            let reason =
                format!("The pods that share its nodes{extra} request {needed} of {name}, and those have {all}");
            (count, reason, "Lower the requests, or add nodes.")
        }
        Cause::Together(None) => {
            let pods = if is_rollout { "one more of these pods" } else { "these pods" };
            (count, format!("No arrangement on the known nodes has room for {pods} beside the other workloads"), "")
        }
    };
    let rule = match () {
        () if node.name() == "topologyKey" && matches!(shortage.cause, Cause::Conflict { .. }) => &ANTI_AFFINITY,
        () if is_rollout => &ROLLOUT,
        () => &RULE,
    };
    let advice = if is_rollout { "Allow `maxUnavailable: 1`." } else { advice };
    let message = format!("{reason}, so {}. {advice}", outcome(object, &shortage, made));
    let machines = cx.scope.machines();
    let diagnostic = cx.report(rule, node, message.trim_end());
    if is_rollout {
        diagnostic.offer(super::quota_exceeded::allow_one_unavailable(object));
    }
    if let Some(kube::Machine::Node(first)) =
        machines.iter().filter(|it| it.fit(pod).is_ok()).min_by_key(|it| it.name())
    {
        diagnostic.related(first.root().at("metadata.name"), "one of the nodes");
    }
}

/// `made` is the number of pods that its quotas admit.
fn outcome(object: &kube::Object, shortage: &Shortage, made: i64) -> String {
    let Shortage { room, wanted, .. } = *shortage;
    let is_in_order = object.kind() == "StatefulSet" && object.spec().get("podManagementPolicy").text() != "Parallel";
    let first = object.spec().at("ordinals.start").int().unwrap_or(0);
    match (shortage.moment, &shortage.cause) {
        (Moment::Rollout, _) => "a rollout has no place for its first new pod, and stalls".to_owned(),
        (Moment::AtMaximum, _) => format!("the HPA cannot reach its maximum of {wanted}"),
        _ if !Lifetime::of(object).is_permanent() => "its pod never gets to run".to_owned(),
        (_, Cause::Together(_)) => "some pods stay Pending".to_owned(),
        _ if is_in_order && room + 1 < wanted => {
            format!(
                "{} stays Pending, and the pods after it are never made",
                code(&format!("{}-{}", object.name(), first + room))
            )
        }
        _ if wanted == 1 => "its pod stays Pending".to_owned(),
        _ => format!("{} of {wanted} pods {} Pending", made - room, if made - room == 1 { "stays" } else { "stay" }),
    }
}

fn amount(resource: &str, quantity: Quantity) -> String {
    match kube::Dimension::of(resource) {
        kube::Dimension::Bytes => phrase::binary(quantity),
        _ => quantity.to_string(),
    }
}
