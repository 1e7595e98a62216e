use super::examples::{AUTOSCALER, object};
use crate::diagnostics::prelude::*;
use crate::kube::{Hpa, Vpa};

pub static RULE: Rule = Rule {
    id: "hpa-vpa-conflict",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A VerticalPodAutoscaler that changes the resource which an HPA scales on.",
    why: "Under load one raises the request while the other adds pods, and each undoes the reason for the other. \
          They work together on different resources, or with the VPA only recommending.",
    example: Example::file(
        object!(
            "autoscaling.k8s.io/v1",
            "VerticalPodAutoscaler",
            "  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}"
        ),
        object!(
            "autoscaling.k8s.io/v1",
            "VerticalPodAutoscaler",
            "  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}\n  updatePolicy: {updateMode: 'Off'}"
        ),
    )
    .beside(AUTOSCALER),
    check: Check::Object(check),
};

fn check(cx: &mut Context) {
    let (Some(target), Some(vpa)) = (cx.object.scale_target(), Vpa::of(cx.object)) else { return };
    let pod = cx.scope.scale_target().known().and_then(|it| it.pod());
    let containers: Vec<&str> = match &pod {
        Some(pod) => pod.containers.iter().filter(|it| it.role == kube::ContainerRole::App).map(|it| it.name).collect(),
        None if cx.object.spec().get("resourcePolicy").is_absent() => vec!["*"],
        None => return,
    };
    for hpa in cx.scope.fellow_autoscalers().iter().filter_map(|it| Hpa::of(it.object)) {
        let is_shared = |metric: &kube::Metric| {
            let controls = |name: &&str| vpa.controls(name, metric.name);
            metric.is_resource
                && metric.container.map_or_else(|| containers.iter().any(controls), |it| controls(&it.text()))
        };
        let Some(metric) = hpa.metrics().into_iter().find(is_shared) else { continue };
        let message = format!(
            "This changes the {} request while HPA {} scales on it, so the two work against each other. \
             Leave that resource to the HPA, or set `updateMode: \"Off\"`.",
            phrase::resource(metric.name),
            code(hpa.0.name())
        );
        let off = Literal::map([("updatePolicy", Literal::map([("updateMode", Literal::str("Off"))]))]);
        cx.report(&RULE, target.get("name"), message)
            .related(metric.node, "the HPA's metric")
            .fix("Only recommend (updateMode Off)", edit::merge(vpa.0.spec(), off).unwrap_or_default());
    }
}
