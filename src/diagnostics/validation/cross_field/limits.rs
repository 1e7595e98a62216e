//! LimitRanges, quotas and priority classes.

use super::container::{is_extended, resource_name};
use super::prelude::*;

pub fn range_item<'a>(cx: &mut Context<'a>, item: Node<'a>) {
    let kind = item.get("type");
    if kind.text().contains('/') {
        cx.expect(kind, Format::LabelKey);
    } else {
        cx.one_of(kind, &["Container", "Pod", "PersistentVolumeClaim"], "");
    }
    const RISING: [&str; 4] = ["min", "defaultRequest", "default", "max"];
    let all = || RISING.into_iter().chain(["maxLimitRequestRatio"]).flat_map(|key| item.get(key).entries());
    match kind.text() {
        "Container" | "Pod" => all().for_each(|(_, value)| resource_name(cx, value.key())),
        _ => all().for_each(|(_, value)| counted_name(cx, value.key(), &["storage"])),
    }
    if kind.text() == "Pod" {
        ["default", "defaultRequest"]
            .map(|key| item.get(key))
            .into_iter()
            .filter(|it| !it.is_empty())
            .for_each(|it| cx.forbid(it, "when `type` is `Pod`"));
    }
    if kind.text() == "PersistentVolumeClaim"
        && item.at("min.storage").is_absent()
        && item.at("max.storage").is_absent()
    {
        cx.report(&rules::INCOMPLETE, item, "A range for claims needs `storage` under `min` or `max`.");
    }
    let mut names: Vec<&str> = all().map(|(name, _)| name).collect();
    names.sort_unstable();
    names.dedup();
    for name in names {
        let value =
            |key: &'static str| Some((key, item.get(key).get(name), Quantity::of(item.get(key).get(name))?.stored()));
        let given: Vec<_> = RISING.into_iter().filter_map(value).collect();
        if let Some(&[low, high]) = given.windows(2).find(|pair| pair[0].2 > pair[1].2) {
            // A default is held against a bound, not the other way round.
            let ((key, node, _), side, (other_key, other, _)) =
                if low.0 == "min" && high.0 != "max" { (high, "below", low) } else { (low, "above", high) };
            cx.conflict(
                node,
                format!("`{key}` is {}, {side} `{other_key}`, which is {}.", code(node.text()), code(other.text())),
            )
            .related(other, other_key);
        }
        let is_exclusive = is_extended(name) || name.starts_with("hugepages-");
        if let Some(((_, node, request), (.., limit))) = value("defaultRequest").zip(value("default").or(value("max")))
            && is_exclusive
            && request != limit
        {
            cx.conflict(
                node,
                format!("{} cannot be shared, so its default request must equal its default limit.", code(name)),
            );
        }
        let Some((_, node, ratio)) = value("maxLimitRequestRatio") else { continue };
        let bounds = value("min").zip(value("max")).map(|((.., min), (.., max))| (min.milli(), max.milli()));
        if ratio < Quantity::whole(1) {
            cx.report(
                &rules::OUT_OF_RANGE,
                node,
                "A limit is never below its request, so the ratio must be 1 or more.",
            );
        } else if bounds
            .is_some_and(|(min, max)| min != 0 && min <= max && ratio.milli() as f64 / 1000.0 > max as f64 / min as f64)
        {
            cx.conflict(node, "This ratio is more than `max` divided by `min`.");
        }
    }
}

const COMPUTE: [&str; 6] = ["cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory"];
const COUNTS: [&str; 9] = [
    "pods",
    "services",
    "secrets",
    "configmaps",
    "persistentvolumeclaims",
    "replicationcontrollers",
    "resourcequotas",
    "services.nodeports",
    "services.loadbalancers",
];
const STORAGE: [&str; 4] =
    ["requests.storage", "ephemeral-storage", "requests.ephemeral-storage", "limits.ephemeral-storage"];

/// A name that a quota can count, or one of `also`.
fn counted_name(cx: &mut Context, key: Node, also: &[&'static str]) {
    let Some(name) = key.str() else { return };
    let known = || COMPUTE.iter().chain(&COUNTS).chain(&STORAGE).chain(also).copied();
    if name.contains('/') || name.starts_with("hugepages-") || name.starts_with("requests.hugepages-") {
        cx.expect(key, Format::LabelKey);
    } else if !known().any(|it| it == name) {
        let near = phrase::nearest(name, known()).or((name == "storage").then_some("requests.storage"));
        let advice = near.map_or("Other objects are counted as `count/deployments.apps`.".to_owned(), |near| {
            format!("Did you mean `{near}`?")
        });
        cx.invalid(key, format!("{} is not something that can be limited. {advice}", code(name)))
            .offer(near.and_then(|near| fixes::change_to(key, near)));
    }
}

pub fn quota<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    let (hard, expressions) = (spec.get("hard"), spec.at("scopeSelector.matchExpressions"));
    for (name, value) in hard.entries() {
        counted_name(cx, value.key(), &[]);
        let is_count = COUNTS.contains(&name) || (is_extended(name) && !name.starts_with("requests."));
        if is_count && Quantity::of(value).is_some_and(|amount| !amount.stored().is_whole()) {
            cx.invalid(value, format!("{} is a count, so it must be a whole number.", code(name)));
        }
    }
    for scope in spec.get("scopes").items().chain(expressions.items().map(|it| it.get("scopeName"))) {
        if scope.text() == "VolumeAttributesClass" && !cx.version.since(33) {
            cx.invalid(scope, "The scope `VolumeAttributesClass` arrives in Kubernetes 1.33.");
        }
    }
    for expression in expressions.items() {
        super::placement::operands(cx, expression);
        if !matches!(expression.get("scopeName").str(), None | Some("PriorityClass" | "VolumeAttributesClass")) {
            cx.one_of(expression.get("operator"), &["Exists"], "for this scope");
        }
    }
    for scopes in
        [spec.get("scopes").items().collect::<Vec<_>>(), expressions.items().map(|it| it.get("scopeName")).collect()]
    {
        for scope in &scopes {
            let tracks = |name: &str| match scope.text() {
                "BestEffort" => name == "pods",
                "VolumeAttributesClass" => matches!(name, "persistentvolumeclaims" | "requests.storage"),
                _ => name == "pods" || COMPUTE.contains(&name),
            };
            let is_standard =
                |name: &str| [&COMPUTE[..], &COUNTS, &STORAGE].concat().contains(&name) || name.contains("hugepages-");
            if let Some((name, value)) =
                hard.entries().find(|(name, _)| scope.str().is_some() && is_standard(name) && !tracks(name))
            {
                cx.conflict(
                    *scope,
                    format!("A quota with the scope {} cannot limit {}.", code(scope.text()), code(name)),
                )
                .related(value.key(), "limited here");
            }
            if let Some(opposite) = scopes.iter().find(|it| scope.text().strip_prefix("Not") == Some(it.text())) {
                cx.conflict(*scope, format!("No pod is both {} and {}.", code(opposite.text()), code(scope.text())));
            }
        }
    }
}

pub fn priority_class<'a>(cx: &mut Context<'a>, class: Node<'a>) {
    let name = class.at("metadata.name");
    match name.text() {
        "system-node-critical" | "system-cluster-critical" => {}
        text if text.starts_with("system-") => {
            _ = cx.report(&rules::INVALID_NAME, name, "Names that start with `system-` are Kubernetes' own.")
        }
        _ if name.is_unknown() => {}
        _ => cx.within(class.get("value"), i32::MIN.into(), 1_000_000_000, ""),
    }
}
