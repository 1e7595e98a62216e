//! FlowSchemas and priority levels.

use super::prelude::*;

const VERBS: &[&str] =
    &["*", "create", "delete", "deletecollection", "get", "list", "patch", "proxy", "update", "watch"];

/// Whether the object is the server's own exempt schema or level. `None` if its name is unknown.
fn is_exempt(cx: &Context) -> Option<bool> {
    text_or(cx.object.root().at("metadata.name"), "").map(|name| name == "exempt")
}

pub fn precedence<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    if node.int() == Some(1) && is_exempt(cx) == Some(false) {
        cx.report(&rules::OUT_OF_RANGE, node, "The precedence 1 is kept for the schema named `exempt`.");
    }
}

pub fn rules<'a>(cx: &mut Context<'a>, rules: Node<'a>) {
    if is_blank(rules.get("nonResourceRules")) {
        cx.need(rules, "resourceRules", "unless there are `nonResourceRules`");
    }
}

pub fn subject<'a>(cx: &mut Context<'a>, subject: Node<'a>) {
    const KINDS: [(&str, &str); 3] = [("ServiceAccount", "serviceAccount"), ("User", "user"), ("Group", "group")];
    let kind = subject.get("kind").text();
    if !KINDS.iter().any(|(known, _)| *known == kind) {
        return;
    }
    let condition = format!("when `kind` is `{kind}`");
    for (owner, key) in KINDS {
        match owner == kind {
            true => cx.need(subject, key, &condition),
            false => cx.forbid(subject.get(key), &condition),
        }
    }
}

pub fn account_name<'a>(cx: &mut Context<'a>, node: Node<'a>) {
    if is_given(node) && node.text() != "*" {
        cx.expect(node, Format::DnsName);
    }
}

pub fn verbs<'a>(cx: &mut Context<'a>, verbs: Node<'a>) {
    verbs.items().for_each(|verb| cx.one_of(verb, VERBS, ""));
}

pub fn resource_rule<'a>(cx: &mut Context<'a>, rule: Node<'a>) {
    if Value::read(rule.get("clusterScope"), Node::bool).or(false) == Some(false) {
        cx.need(rule, "namespaces", "unless `clusterScope` is true");
    }
    for namespace in rule.get("namespaces").items().filter(|it| it.text() != "*") {
        cx.expect(namespace, Format::DnsLabel);
    }
}

pub fn urls<'a>(cx: &mut Context<'a>, urls: Node<'a>) {
    let is_valid = |url: &str| {
        let fixed = url.strip_suffix("/*").map_or(url, |parent| &url[..=parent.len()]);
        url == "*" || (fixed.starts_with('/') && !fixed.contains([' ', '*']) && !fixed.contains("//"))
    };
    for url in urls.items().filter(|it| !it.is_unknown() && !is_valid(it.text())) {
        cx.invalid(url, "A URL here is `*`, or a path from `/` with no spaces or `//`, which may end in `/*`.");
    }
}

pub fn level<'a>(cx: &mut Context<'a>, spec: Node<'a>) {
    let kind = spec.get("type");
    match (kind.text(), is_exempt(cx)) {
        ("Exempt", Some(false)) | ("Limited", Some(true)) => {
            cx.conflict(kind, "The level named `exempt`, and no other, has the type `Exempt`.");
        }
        ("Limited", _) => {
            cx.need(spec, "limited", "when `type` is `Limited`");
            cx.forbid(spec.get("exempt"), "when `type` is `Limited`");
        }
        _ => {}
    }
}

pub fn response<'a>(cx: &mut Context<'a>, response: Node<'a>) {
    match response.get("type").text() {
        "Queue" => cx.need(response, "queuing", "when `type` is `Queue`"),
        "Reject" => cx.forbid(response.get("queuing"), "when `type` is `Reject`"),
        _ => {}
    }
}

pub fn queuing<'a>(cx: &mut Context<'a>, queuing: Node<'a>) {
    let read =
        |key, default| Value::read(queuing.get(key), Node::int).or(0).map(|it| if it == 0 { default } else { it });
    let (Some(queues @ 1..), Some(hand @ 1..)) = (read("queues", 64), read("handSize", 8)) else { return };
    // A hand is dealt from the bits of one hash.
    let most = queues.min((60.0 / (queues as f64).log2()) as i64);
    if hand > most {
        let node = queuing.get(if queuing.get("handSize").is_set() { "handSize" } else { "queues" });
        cx.conflict(node, format!("With {queues} queues, `handSize` can be at most {most}, and it is {hand}."));
    }
}
