//! Selectors, affinity, spread, tolerations and taints.

use super::prelude::*;

/// Node labels that have been replaced.
const RENAMED: [(&str, &str); 6] = [
    ("beta.kubernetes.io/arch", "kubernetes.io/arch"),
    ("beta.kubernetes.io/os", "kubernetes.io/os"),
    ("beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"),
    ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
    ("failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ("node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane"),
];

pub fn node_label<'a>(cx: &mut Context<'a>, key: Node<'a>) {
    if let Some((_, new)) = RENAMED.iter().find(|(old, _)| *old == key.text()) {
        // Nodes have each beta label under both names. No node has `master` any more, so that change moves pods.
        let is_alias = key.text().contains("beta.");
        let is_free = !key.is_key() || key.parent().is_some_and(|map| !map.get(new).is_written());
        cx.report(&rules::OUTDATED, key, format!("This node label is deprecated. Use `{new}`.")).offer(if is_free {
            fixes::change_to(key, new).map(|fix| fix.safe_if(is_alias))
        } else {
            None
        });
    }
}

pub fn node_labels<'a>(cx: &mut Context<'a>, map: Node<'a>) {
    map.entries().for_each(|(_, value)| node_label(cx, value.key()));
}

/// The number of `values` that an operator takes.
pub fn operands<'a>(cx: &mut Context<'a>, expression: Node<'a>) {
    let (operator, values) = (expression.get("operator").text(), expression.get("values"));
    let condition = format!("with the operator `{operator}`");
    match operator {
        "In" | "NotIn" => cx.need(expression, "values", &condition),
        "Exists" | "DoesNotExist" => cx.forbid(values, &condition),
        "Gt" | "Lt" if values.is_certain() && values.len() != 1 => {
            _ = cx.invalid(values, format!("`{operator}` takes exactly one value."))
        }
        _ => {}
    }
}

pub fn label_selector<'a>(cx: &mut Context<'a>, selector: Node<'a>) {
    // A metric's selector is only passed on.
    if selector.parent().is_some_and(|it| it.name() == "metric") {
        return;
    }
    for (_, value) in selector.get("matchLabels").entries() {
        cx.expect(value.key(), Format::LabelKey);
        cx.expect(value, Format::LabelValue);
    }
    for expression in selector.get("matchExpressions").items() {
        cx.need(expression, "key", "");
        cx.need(expression, "operator", "");
        cx.expect(expression.get("key"), Format::LabelKey);
        cx.one_of(expression.get("operator"), &["In", "NotIn", "Exists", "DoesNotExist"], "");
        expression.get("values").items().for_each(|value| cx.expect(value, Format::LabelValue));
        operands(cx, expression);
    }
}

pub fn node_term<'a>(cx: &mut Context<'a>, term: Node<'a>) {
    let is_binding = term.name() != "preference" && cx.version.since(33);
    for expression in term.get("matchExpressions").items() {
        cx.expect(expression.get("key"), Format::LabelKey);
        node_label(cx, expression.get("key"));
        operands(cx, expression);
        for value in expression.get("values").items() {
            match value.str().and_then(|text| Format::LabelValue.fault(text)) {
                Some(_) if is_binding => cx.expect(value, Format::LabelValue),
                Some(fault) => {
                    _ = cx.report(
                        &rules::DOUBTFUL,
                        value,
                        format!("{} {fault}, so no node can have it as a label.", code(value.text())),
                    )
                }
                None => {}
            }
        }
    }
    for expression in term.get("matchFields").items() {
        let (values, condition) = (expression.get("values"), "in `matchFields`");
        cx.one_of(expression.get("key"), &["metadata.name"], condition);
        cx.one_of(expression.get("operator"), &["In", "NotIn"], condition);
        values.items().for_each(|value| cx.expect(value, Format::DnsName));
        if values.is_certain() && values.len() != 1 {
            cx.invalid(values, "An entry of `matchFields` takes exactly one value.");
        }
    }
}

/// An affinity term or a spread constraint.
pub fn pod_term<'a>(cx: &mut Context<'a>, term: Node<'a>) {
    let selector = term.get("labelSelector");
    node_label(cx, term.get("topologyKey"));
    for keys in [term.get("matchLabelKeys"), term.get("mismatchLabelKeys")] {
        keys.items().for_each(|key| cx.expect(key, Format::LabelKey));
        if selector.is_absent() {
            cx.forbid(keys, "without a `labelSelector`");
        }
    }
    for key in term.get("matchLabelKeys").items().filter(|key| key.str().is_some()) {
        if term.get("mismatchLabelKeys").items().any(|other| other.text() == key.text()) {
            cx.conflict(key, format!("{} cannot both match and mismatch.", code(key.text())));
        }
    }
    selected_twice(cx, term);
    if selector.is_absent() && is_blank(term.get("matchLabelKeys")) && is_blank(term.get("mismatchLabelKeys")) {
        let labels = cx.object.pod_template().map(|it| it.at("metadata.labels")).filter(|labels| !labels.is_empty());
        let own = labels.and_then(|labels| {
            edit::merge(term, Literal::map([("labelSelector", Literal::map([("matchLabels", Literal::of(labels))]))]))
        });
        cx.report(
            &rules::INEFFECTIVE,
            term.get("topologyKey"),
            "With no `labelSelector`, this matches no pods at all.",
        )
        .fix("Select this workload's own pods", own.unwrap_or_default());
    }
}

/// The server adds the pod's own value for each of `matchLabelKeys` to the selector, which must not have that key yet.
fn selected_twice<'a>(cx: &mut Context<'a>, term: Node<'a>) {
    let (selector, keys) = (term.get("labelSelector"), term.get("matchLabelKeys"));
    if !is_given(keys) || !selector.is_certain() || cx.object.is_live() || cx.object.kind() == "PodTemplate" {
        return;
    }
    let labels = cx.object.pod_template().unwrap_or(term).at("metadata.labels");
    // Before 1.34 a spread constraint is not merged, and is checked as it is written.
    let is_merged = term.get("maxSkew").is_absent() || cx.version.since(34);
    for key in keys.items().take(200).filter(|key| key.str().is_some()) {
        let count = |list: &mut dyn Iterator<Item = Node<'a>>| list.filter(|it| it.text() == key.text()).count();
        let written = usize::from(selector.get("matchLabels").get(key.text()).is_set())
            + count(&mut selector.get("matchExpressions").items().map(|it| it.get("key")));
        let added = if is_merged && labels.get(key.text()).is_set() { count(&mut keys.items()) } else { 0 };
        if written + added > usize::from(is_merged) {
            cx.conflict(key, format!("{} would be in the selector twice. Keep it in one place.", code(key.text())));
            return;
        }
    }
}

pub fn distinct_tolerations<'a>(cx: &mut Context<'a>, list: Node<'a>) {
    let key = |it: Node<'a>| (["key", "operator", "value", "effect"].map(|key| it.get(key).text()), it);
    for (first, again) in repeats(list.items().filter(|it| it.is_certain()).map(key)) {
        cx.repeated(first, again, "This toleration");
    }
}

pub fn spread_constraints<'a>(cx: &mut Context<'a>, list: Node<'a>) {
    let key = |it: Node<'a>| {
        Some(((it.get("topologyKey").str()?, it.get("whenUnsatisfiable").str()?), it.get("topologyKey")))
    };
    for (first, again) in repeats(list.items().filter_map(key)) {
        cx.repeated(first, again, "This pair of `topologyKey` and `whenUnsatisfiable`");
    }
    for constraint in list.items().filter(|it| it.get("whenUnsatisfiable").text() == "ScheduleAnyway") {
        cx.forbid(constraint.get("minDomains"), "unless `whenUnsatisfiable` is `DoNotSchedule`");
    }
}

pub fn toleration<'a>(cx: &mut Context<'a>, toleration: Node<'a>) {
    let (operator, effect) = (toleration.get("operator"), toleration.get("effect"));
    let set = |key, value| edit::merge(toleration, Literal::map([(key, Literal::str(value))])).unwrap_or_default();
    match text_or(operator, "Equal") {
        Some("Exists") => cx.forbid(toleration.get("value"), "with the operator `Exists`"),
        Some("Equal") if is_blank(toleration.get("key")) => {
            cx.conflict(
                operator,
                "A toleration with no `key` needs the operator `Exists`, and then tolerates every taint.",
            );
        }
        Some("Equal") => cx.expect(toleration.get("value"), Format::LabelValue),
        _ => {}
    }
    let seconds = toleration.get("tolerationSeconds");
    if is_given(seconds) && text_or(effect, "").is_some_and(|effect| effect != "NoExecute") {
        cx.conflict(seconds.key(), "`tolerationSeconds` needs the effect `NoExecute`.")
            .fix("Remove tolerationSeconds", edit::remove(seconds))
            .fix("Set the effect to NoExecute", set("effect", "NoExecute"));
    }
}

pub fn node<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    // Where the two disagree, the server goes by the older field alone.
    let (one, all) = (spec.get("podCIDR"), spec.get("podCIDRs"));
    let ranges = if is_blank(one) || one.text() == all.item(0).text() { all } else { one };
    ranges.items().chain([ranges]).for_each(|range| cx.expect(range, Format::Cidr));
    super::address::unambiguous(cx, ranges);
    super::address::one_of_each_family(cx, ranges);
    let key = |it: Node<'a>| Some(((it.get("key").str()?, it.get("effect").str()?), it.get("key")));
    for (first, again) in repeats(spec.get("taints").items().filter_map(key)) {
        cx.repeated(first, again, "This pair of key and effect");
    }
}
