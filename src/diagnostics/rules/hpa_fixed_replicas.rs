use super::examples::{AUTOSCALER, deployment};
use crate::diagnostics::prelude::*;
use crate::kube::custom_kinds;

pub static RULE: Rule = Rule {
    id: "hpa-fixed-replicas",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "`replicas` on a workload that an HPA or a ScaledObject scales.",
    why: "Each apply sets the count back, whatever the load. Removing the field can drop the workload to one pod once, \
          on the next client-side apply; `kubectl apply edit-last-applied` beforehand avoids that. \
          It is not reported where Argo CD ignores the field with `RespectIgnoreDifferences=true`.",
    example: Example::file(deployment!("  replicas: 2\n", ""), deployment!("", "")).beside(AUTOSCALER),
    check: Check::Object(check),
};

fn check(cx: &mut Context) {
    let node = cx.object.spec().get("replicas");
    // Zero is the way to suspend an autoscaler.
    if cx.object.is_live() {
        return;
    }
    let Some(replicas @ 1..) = node.int() else { return };
    let lifecycle = cx.scope.unit.lifecycle.as_ref();
    if lifecycle.is_some_and(|it| it.keeps_ignored && it.ignoring(cx.object, &["spec", "replicas"]).is_some()) {
        return;
    }
    let (scaler, kind, range) = match (cx.scope.hpas().first(), cx.scope.custom_autoscaler()) {
        (Some(hpa), _) => (hpa.0, "HPA", hpa.range()),
        (None, Some(custom)) if !is_paused(custom) => (custom, custom.kind(), custom_kinds::scaling_range(custom)),
        _ => return,
    };
    if range == Some((replicas, replicas)) {
        return;
    }
    let range = range.map(|(min, max)| format!(" between {min} and {max}")).unwrap_or_default();
    let message = format!(
        "{kind} {} scales this{range}, but each apply resets it to {replicas}. Remove `replicas`; that can drop it to one pod, once.",
        code(scaler.name())
    );
    cx.report(&RULE, node, message)
        .related(scaler.root().at("metadata.name"), format!("the {kind}"))
        .fix("Remove replicas", edit::remove(node));
}

fn is_paused(scaler: &kube::Object) -> bool {
    scaler.root().at("metadata.annotations").get("autoscaling.keda.sh/paused").text() == "true"
}
