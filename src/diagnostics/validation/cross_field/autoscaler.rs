//! HorizontalPodAutoscalers.

use super::prelude::*;

const SOURCES: [(&str, &str); 5] = [
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
    ("Pods", "pods"),
    ("Object", "object"),
    ("External", "external"),
];

pub fn check<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    let (min, metrics) = (spec.get("minReplicas"), spec.get("metrics"));
    let may_reach_zero = metrics.is_unknown()
        || metrics.items().any(|it| !matches!(it.get("type").text(), "Resource" | "ContainerResource" | "Pods"));
    match cx.has(Gate::HPAScaleToZero) {
        true if may_reach_zero => cx.within(min, 0, i64::MAX, ""),
        true => cx.within(min, 1, i64::MAX, "without an `Object` or `External` metric"),
        false => cx.within(min, 1, i64::MAX, "while the feature gate `HPAScaleToZero` is off"),
    }
    if let Some(least @ 1..) = min.int() {
        cx.within(spec.get("maxReplicas"), least, i64::MAX, "to be no less than `minReplicas`");
    }
    let (target, kind) = (spec.get("scaleTargetRef"), spec.at("scaleTargetRef.kind"));
    let version = target.get("apiVersion");
    let checked = if cx.version.since(34) && is_given(kind) { text_or(version, "") } else { None };
    match checked.map(|it| it.matches('/').count()) {
        Some(slashes @ (0 | 1))
            if (slashes == 0 || version.text().starts_with('/')) && kind.text() != "ReplicationController" =>
        {
            let is_apps = matches!(kind.text(), "Deployment" | "StatefulSet" | "ReplicaSet");
            let changes = if is_apps {
                edit::merge(target, Literal::map([("apiVersion", Literal::str("apps/v1"))]))
            } else {
                None
            };
            cx.report(
                &rules::INCOMPLETE,
                version,
                "The target needs an `apiVersion` with its group, such as `apps/v1`.",
            )
            .safe_fix("Set apiVersion to apps/v1", changes.unwrap_or_default());
        }
        Some(2..) => _ = cx.invalid(version, "An `apiVersion` has at most one `/`."),
        _ => {}
    }
}

pub fn metric<'a>(cx: &mut Context<'a>, metric: Node<'a>) {
    let Some((kind, key)) = SOURCES.into_iter().find(|(kind, _)| *kind == metric.get("type").text()) else { return };
    let condition = format!("when `type` is `{kind}`");
    let others = SOURCES.iter().filter(|(_, other)| *other != key).map(|(_, other)| metric.get(other));
    match others.clone().find(|it| it.is_set()) {
        Some(_) => others.for_each(|other| cx.forbid(other, &condition)),
        None => cx.need(metric, key, &condition),
    }
    let version = metric.at("object.describedObject.apiVersion");
    if cx.version.since(34) && version.str().is_some_and(|it| it.matches('/').count() > 1) {
        cx.invalid(version, "An `apiVersion` has at most one `/`.");
    }
    let target = metric.get(key).get("target");
    match kind {
        _ if !target.is_map() => {}
        "Resource" | "ContainerResource" => cx.choose(target, &["averageUtilization", "averageValue"], true),
        "Pods" => cx.need(target, "averageValue", &condition),
        "Object" if target.get("value").is_set() => {}
        _ => cx.choose(target, &["value", "averageValue"], true),
    }
}

pub fn policies<'a>(cx: &mut Context<'a>, rules: Node<'a>) {
    if rules.get("policies").is_seq() {
        cx.need(rules, "policies", "(leave it out for the defaults)");
    }
}
