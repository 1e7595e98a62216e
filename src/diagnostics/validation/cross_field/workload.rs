//! The controllers that keep pods running, and their rollouts.

use super::prelude::*;
use crate::kube::Selector;

pub fn controller<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    let (kind, pod, selector) = (cx.object.kind(), spec.at("template.spec"), spec.get("selector"));
    if is_given(pod.get("restartPolicy")) {
        cx.one_of(pod.get("restartPolicy"), &["Always"], &format!("in a {kind}"));
    }
    cx.forbid(pod.get("activeDeadlineSeconds"), &format!("in a {kind}, whose pods keep running"));
    let labels = spec.at("template.metadata.labels");
    if kind == "ReplicationController" {
        match Selector::plain(selector) {
            Some(selector) => matches_template(cx, selector, spec),
            None if labels.is_empty() && labels.is_certain() && selector.is_certain() && pod.is_map() => {
                cx.report(
                    &rules::INCOMPLETE,
                    selector,
                    "A ReplicationController needs a `selector`, or labels on its template.",
                );
            }
            None => {}
        }
    } else if let Some(full) = Selector::full(selector) {
        if selector.is_certain() && selector.entries().all(|(_, part)| part.is_empty()) {
            let own = Some(labels)
                .filter(|it| !it.is_empty())
                .and_then(|it| edit::merge(selector, Literal::map([("matchLabels", Literal::of(it))])));
            cx.report(&rules::INCOMPLETE, selector, format!("A {kind}'s selector cannot be empty."))
                .fix("Select the template's labels", own.unwrap_or_default());
        }
        matches_template(cx, full, spec);
    }
}

pub fn matches_template<'a>(cx: &mut Context<'a>, selector: Selector<'a>, spec: Node<'a>) {
    let (template, labels) = (spec.get("template"), spec.at("template.metadata.labels"));
    // An invalid label has a diagnostic of its own, and an unknown one may match.
    let is_sound = |node: Node| {
        node.descendants().all(|it| {
            !it.is_scalar() || it.str().is_some_and(|text| it.name() == "key" || Format::LabelValue.accepts(text))
        })
    };
    let is_judged = template.is_map()
        && selector.node.is_certain()
        && labels.is_certain()
        && (labels.is_map() || labels.is_absent());
    if !is_judged || selector.matches(labels) || !is_sound(selector.node) || !is_sound(labels) {
        return;
    }
    // A misspelt `labels` or `metadata` has one too.
    let is_misspelt = |map: Node, key| {
        map.get(key).is_absent() && map.entries().any(|(other, _)| phrase::nearest(other, [key]).is_some())
    };
    if is_misspelt(template, "metadata") || is_misspelt(template.get("metadata"), "labels") {
        return;
    }
    let missing: Vec<(&str, &str)> =
        selector.pairs().filter(|(key, value)| labels.get(key).str() != Some(value)).collect();
    let Some(&(key, value)) = missing.first() else {
        cx.report(
            &rules::SELECTOR_MISMATCH,
            selector.node,
            "The selector's expressions do not hold for the template's labels.",
        )
        .related(labels, "the template's labels");
        return;
    };
    let (wanted, actual) = (selector.pair(key), labels.get(key));
    let has = if actual.is_set() { format!("has {}", code(actual.text())) } else { "does not have it".to_owned() };
    let added = Literal::Map(missing.iter().map(|(key, value)| (key.to_string(), Literal::str(*value))).collect());
    let changes = edit::merge(template, Literal::map([("metadata", Literal::map([("labels", added)]))]));
    let pair = format!("{key}: {value}");
    let is_slip = |other: &str| actual.is_absent() && phrase::nearest(other, [key]).is_some();
    let misspelt = labels.entries().find(|it| is_slip(it.0)).map(|it| it.1.key());
    cx.report(
        &rules::SELECTOR_MISMATCH,
        wanted,
        format!("The selector asks for {}, but the pod template {has}.", code(&pair)),
    )
    .related(misspelt.unwrap_or(actual), "the template's labels")
    .fix(format!("Label the template {}", phrase::shorten(&pair, 60)), changes.unwrap_or_default())
    .offer(if missing.len() == 1 { actual.str().and_then(|text| fixes::change_to(wanted, text)) } else { None });
}

fn is_zero(node: Node) -> bool {
    node.int() == Some(0) || node.str().and_then(|it| it.strip_suffix('%')?.parse::<u64>().ok()) == Some(0)
}

pub fn deployment<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    let rolling = spec.at("strategy.rollingUpdate");
    if spec.at("strategy.type").text() == "Recreate" {
        cx.forbid(rolling, "when the strategy is `Recreate`");
    } else if is_zero(rolling.get("maxUnavailable")) && is_zero(rolling.get("maxSurge")) {
        cx.conflict(
            rolling.get("maxUnavailable"),
            "With `maxUnavailable` and `maxSurge` both 0, a rollout could never move.",
        );
    }
    let (deadline, ready) = (spec.get("progressDeadlineSeconds"), spec.get("minReadySeconds"));
    match Value::read(ready, Node::int).or(0) {
        Some(_) if deadline.is_absent() => {
            cx.within(ready, 0, 599, "to stay below the default `progressDeadlineSeconds`")
        }
        Some(ready) => cx.within(deadline, ready.max(0).saturating_add(1), i64::MAX, "to be above `minReadySeconds`"),
        None => {}
    }
}

pub fn daemon_set<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    let rolling = spec.at("updateStrategy.rollingUpdate");
    if text_or(spec.at("updateStrategy.type"), "RollingUpdate") != Some("RollingUpdate") || !rolling.is_certain() {
        return;
    }
    let (unavailable, surge) = (rolling.get("maxUnavailable"), rolling.get("maxSurge"));
    [unavailable, surge].into_iter().for_each(|node| cx.share(node, false));
    match (is_zero(unavailable), is_zero(surge) || surge.is_absent()) {
        (true, true) => {
            _ = cx.conflict(unavailable, "With `maxUnavailable` and `maxSurge` both 0, a rollout could never move.")
        }
        (false, false) => {
            cx.conflict(surge, "A DaemonSet can surge only when `maxUnavailable` is 0, and its default is 1.").fix(
                "Set maxUnavailable to 0",
                edit::merge(rolling, Literal::map([("maxUnavailable", Literal::int(0))])).unwrap_or_default(),
            );
        }
        _ => {}
    }
}

pub fn stateful_set<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    if spec.at("updateStrategy.type").text() == "OnDelete" {
        cx.forbid(spec.at("updateStrategy.rollingUpdate"), "when the strategy is `OnDelete`");
    }
    let unavailable = spec.at("updateStrategy.rollingUpdate.maxUnavailable");
    if is_zero(unavailable) {
        cx.report(&rules::OUT_OF_RANGE, unavailable, "With `maxUnavailable` 0, a rollout could never move.");
    }
    if spec.get("revisionHistoryLimit").int().is_some_and(|limit| limit < 0) {
        cx.report(
            &rules::DOUBTFUL,
            spec.get("revisionHistoryLimit"),
            "A negative limit keeps every revision for ever.",
        );
    }
    for claim in spec.get("volumeClaimTemplates").items().filter(|it| it.is_map()) {
        // The claim's name becomes that of a volume in each pod.
        cx.need(claim, "spec", "");
        if claim.get("metadata").is_map() {
            cx.need(claim.get("metadata"), "name", "")
        } else {
            cx.need(claim, "metadata", "to give the claim a name")
        }
        cx.expect(claim.at("metadata.name"), Format::DnsLabel);
    }
}
