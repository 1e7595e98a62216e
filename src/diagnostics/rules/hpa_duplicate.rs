use super::examples::{AUTOSCALER, DEPLOYMENT};
use crate::diagnostics::prelude::*;
use crate::kube::Hpa;

pub static RULE: Rule = Rule {
    id: "hpa-duplicate",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "Two HPAs on one target.",
    why: "The controller finds that their pods overlap, and lets neither scale. One HPA can hold several metrics.",
    example: Example::file(
        "apiVersion: autoscaling/v1\nkind: HorizontalPodAutoscaler\nmetadata: {name: web-2}\nspec:\n  \
         scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}\n  maxReplicas: 9",
        DEPLOYMENT,
    )
    .beside(AUTOSCALER),
    check: Check::Object(check),
};

fn check(cx: &mut Context) {
    let (Some(target), Some(_)) = (cx.object.scale_target(), Hpa::of(cx.object)) else { return };
    // The same name twice is one object in two versions. The first by name is let be, so the pair is reported once.
    let rivals = cx.scope.fellow_autoscalers();
    if let Some(rival) = rivals.iter().filter_map(|it| Hpa::of(it.object)).find(|it| it.0.name() < cx.object.name()) {
        let message = format!(
            "HPA {} already scales {}, and with two neither works. Put all the metrics in one.",
            code(rival.0.name()),
            code(target.get("name").text())
        );
        cx.report(&RULE, target.get("name"), message).related(rival.0.root().at("metadata.name"), "the other HPA");
    }
}
