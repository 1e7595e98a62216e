use super::examples::{AUTOSCALER, DEPLOYMENT};
use crate::diagnostics::prelude::*;
use crate::kube::{Hpa, Lifetime, Selector};
use crate::workspace::Scope;

pub static RULE: Rule = Rule {
    id: "hpa-selects-other-pods",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "An HPA whose target's selector also matches the pods of another workload.",
    why: "An HPA finds its pods by that selector, whoever owns them. If the others have an HPA too, neither scales. If \
          they lack a request, utilization cannot be computed. Otherwise their load is averaged in, which is advice.",
    example: Example::file(
        concat!(
            "apiVersion: autoscaling/v1\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}\nspec:\n",
            "  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}\n  maxReplicas: 6\n---\n",
            "apiVersion: v1\nkind: Pod\nmetadata: {name: debug, labels: {app: web}}\n",
            "spec: {containers: [{name: shell, image: shell:1}]}"
        ),
        AUTOSCALER,
    )
    .beside(DEPLOYMENT),
    check: Check::Object(check),
};

fn check<'a>(cx: &mut Context<'a>) {
    let (Some(hpa), Some(target)) = (Hpa::of(cx.object), cx.scope.scale_target().known()) else { return };
    let Some(selector) = Selector::full(target.object.spec().get("selector")) else { return };
    let has_pods = |it: &Scope| !it.object.is_hook() && it.object.replicas() != Some(0) && !it.object.is_custom();
    let mut others =
        if has_pods(&target) { target.selected_by(&selector).known().unwrap_or_default() } else { Vec::new() };
    others.retain(|it| it.key() != target.key() && has_pods(it));
    let metrics = hpa.metrics();
    let effect = |other: &Scope<'a>| {
        let lacks = |metric: &&kube::Metric| other.pod().is_some_and(|pod| !metric.without_request(&pod).is_empty());
        let while_there = if Lifetime::of(other.object).is_permanent() { "" } else { " while they exist" };
        match (other.hpas().first(), metrics.iter().find(lacks)) {
            (Some(rival), _) => Some((
                Severity::Warning,
                format!("HPA {} counts them too, so this one never scales", code(rival.0.name())),
            )),
            (None, Some(metric)) => {
                let outcome = if metrics.len() == 1 { "cannot scale" } else { "cannot scale down" };
                Some((
                    Severity::Warning,
                    format!(
                        "They have no {} request, so this HPA {outcome}{while_there}",
                        phrase::resource(metric.name)
                    ),
                ))
            }
            _ => metrics
                .iter()
                .any(|it| it.is_resource)
                .then(|| (Severity::Info, "Their load is averaged in".to_owned())),
        }
    };
    let effects = others.iter().rev().filter_map(|other| Some((effect(other)?, other)));
    let Some(((severity, effect), other)) = effects.max_by_key(|((severity, _), _)| *severity) else { return };
    let [own, theirs] = [&target, other].map(|it| code(&it.object.label()));
    let message = format!(
        "The selector of {own} also matches the pods of {theirs}. {effect}. Give those pods labels that it does not match."
    );
    let diagnostic =
        cx.report(&RULE, hpa.0.spec().at("scaleTargetRef.name"), message).related(selector.node, "the selector");
    diagnostic.related(other.object.root().at("metadata.name"), "also selected").severity = severity;
}
