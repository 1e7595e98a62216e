//! Ingresses, their classes, and NetworkPolicies.

use super::super::constraints::parse_cidr;
use super::prelude::*;

pub fn check<'a>(cx: &mut Context<'a>, ingress: Node<'a>) {
    let (spec, class) = (ingress.get("spec"), ingress.at("spec.ingressClassName"));
    if is_blank(spec.get("rules"))
        && spec.get("defaultBackend").is_absent()
        && spec.entries().all(|(key, _)| key == "rules" || phrase::nearest(key, ["rules"]).is_none())
    {
        cx.need(spec, "rules", "unless there is a `defaultBackend`");
    }
    let annotation = ingress.at("metadata.annotations").get("kubernetes.io/ingress.class");
    match (annotation.str(), class.str()) {
        (Some(old), Some(new)) if old != new => {
            cx.conflict(annotation, format!("This must be the same as `ingressClassName`, {}.", code(new)))
                .fix("Remove the annotation", edit::remove(annotation));
        }
        (Some(_), _) if class.is_absent() => {
            let moved = edit::merge(spec, Literal::map([("ingressClassName", Literal::of(annotation))]))
                .zip(edit::remove(annotation));
            cx.report(
                &rules::OUTDATED,
                annotation.key(),
                "This annotation is deprecated. Use `spec.ingressClassName`, if your controller reads it.",
            )
            .fix(
                "Move it to ingressClassName",
                moved.map(|(set, remove)| [set, vec![remove]].concat()).unwrap_or_default(),
            );
        }
        _ => {}
    }
}

pub fn tls_hosts<'a>(cx: &mut Context<'a>, hosts: Node<'a>) {
    hosts
        .items()
        .filter(|it| !it.str().is_some_and(|host| Format::DnsName.accepts(host)))
        .for_each(|host| cx.expect(host, Format::Host));
}

pub fn path<'a>(cx: &mut Context<'a>, entry: Node<'a>) {
    let (node, kind) = (entry.get("path"), entry.get("pathType").text());
    if is_given(node) {
        cx.expect(node, Format::AbsolutePath);
    }
    if !matches!(kind, "Exact" | "Prefix") {
        return;
    }
    cx.need(entry, "path", &format!("when `pathType` is `{kind}`"));
    let closed = format!("{}/", node.str().unwrap_or_default());
    let odd = ["//", "%2f", "%2F"].into_iter().find(|it| node.str().is_some_and(|path| path.contains(it)));
    if let Some(odd) = odd.or_else(|| ["/./", "/../"].into_iter().find(|it| closed.contains(it))) {
        cx.invalid(node, format!("A path of type `{kind}` cannot have `{odd}`."));
    }
}

pub fn backend<'a>(cx: &mut Context<'a>, service: Node<'a>) {
    if is_given(service.get("name")) {
        cx.expect(
            service.get("name"),
            if cx.has(Gate::RelaxedServiceNameValidation) { Format::DnsLabel } else { Format::LetterLabel },
        );
    }
    let port = service.get("port");
    match port.get("number").int() {
        _ if !port.is_map() => cx.need(service, "port", ""),
        Some(0) if is_blank(port.get("name")) => cx.within(port.get("number"), 1, 65535, ""),
        Some(0) => {}
        _ => cx.choose(port, &["number", "name"], true),
    }
}

pub fn class_parameters<'a>(cx: &mut Context<'a>, parameters: Node<'a>) {
    let namespace = parameters.get("namespace");
    match text_or(parameters.get("scope"), "Cluster") {
        Some("Cluster") => {
            cx.forbid(namespace, "unless `scope` is `Namespace`");
            cx.not_empty(namespace);
        }
        Some("Namespace") => {
            cx.need(parameters, "namespace", "when `scope` is `Namespace`");
            cx.expect(namespace, Format::DnsLabel);
        }
        _ => {}
    }
}

pub fn policy_port<'a>(cx: &mut Context<'a>, entry: Node<'a>) {
    let (port, end) = (entry.get("port"), entry.get("endPort"));
    match port.int() {
        Some(first) => cx.within(end, first, 65535, "to follow `port`"),
        None if !port.is_unknown() => cx.forbid(end, "unless `port` is a number"),
        None => {}
    }
}

pub fn policy_peer<'a>(cx: &mut Context<'a>, peer: Node<'a>) {
    let selectors = ["podSelector", "namespaceSelector"];
    if selectors.iter().all(|key| peer.get(key).is_absent()) {
        cx.choose(peer, &["podSelector", "namespaceSelector", "ipBlock"], true);
    } else if selectors.iter().any(|key| peer.get(key).is_map()) {
        cx.forbid(peer.get("ipBlock"), "in the same entry as a selector; give it a `-` of its own");
    }
}

pub fn ip_block<'a>(cx: &mut Context<'a>, block: Node<'a>) {
    let Some(outer) = parse_cidr(block.get("cidr").text()) else { return };
    for node in block.get("except").items() {
        if parse_cidr(node.text())
            .is_some_and(|inner| !outer.contains(&inner.network()) || inner.prefix_len() <= outer.prefix_len())
        {
            cx.conflict(node, format!("An exception must be a smaller range inside `{outer}`."));
        }
    }
}
