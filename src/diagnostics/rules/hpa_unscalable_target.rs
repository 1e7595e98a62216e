use super::examples::object;
use crate::diagnostics::prelude::*;
use crate::kube::Hpa;

pub static RULE: Rule = Rule {
    id: "hpa-unscalable-target",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "An HPA whose target is of a kind that cannot be scaled.",
    why: "Of the built-in kinds, only Deployment, StatefulSet, ReplicaSet and ReplicationController can be scaled. \
          The server accepts any other, and the HPA then fails at every step.",
    example: Example::file(
        object!(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            "  scaleTargetRef: {apiVersion: apps/v1, kind: DaemonSet, name: web}\n  maxReplicas: 6"
        ),
        object!(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            "  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}\n  maxReplicas: 6"
        ),
    ),
    check: Check::Object(check),
};

const SCALABLE: [&str; 4] = ["Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"];

fn check(cx: &mut Context) {
    let (Some(target), Some(_)) = (cx.object.scale_target(), Hpa::of(cx.object)) else { return };
    let (node, api_version) = (target.get("kind"), target.get("apiVersion"));
    let is_built_in =
        api_version.str().is_some_and(|it| it == "v1" || it.starts_with("apps/") || it.starts_with("batch/"));
    let Some(kind) =
        node.str().filter(|kind| is_built_in && !kind.is_empty() && !SCALABLE.contains(&cx.object.scaled_kind().name))
    else {
        return;
    };
    let near = phrase::nearest(kind, SCALABLE);
    let advice =
        near.map_or("Aim it at a Deployment or a StatefulSet.".to_owned(), |near| format!("Did you mean `{near}`?"));
    let diagnostic =
        cx.report(&RULE, node, format!("A {} cannot be scaled, so this HPA does nothing. {advice}", code(kind)));
    diagnostic.offer(near.and_then(|near| fixes::change_to(node, near)));
}
