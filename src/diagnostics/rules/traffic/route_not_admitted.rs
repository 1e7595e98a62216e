use super::super::examples::object;
use crate::diagnostics::prelude::*;
use crate::kube::route::{self, GATEWAY_GROUP};
use crate::kube::{GroupKind, Object};

pub static RULE: Rule = Rule {
    id: "route-not-admitted",
    severity: Severity::Warning,
    enabled: true,
    traits: &[Trait::FromAbsence],
    summary: "A Gateway API route that no listener of its Gateway admits.",
    why: "The route is stored, and gets no traffic. A listener admits routes by its name and port, its protocol, its \
          hostname and its `allowedRoutes`, which default to the Gateway's own namespace.",
    example: Example::file(
        object!("gateway.networking.k8s.io/v1", "HTTPRoute", "  parentRefs: [{name: edge}]\n  hostnames: [shop.example.org]"),
        object!("gateway.networking.k8s.io/v1", "HTTPRoute", "  parentRefs: [{name: edge}]\n  hostnames: [shop.example.com]"),
    )
    .beside("apiVersion: gateway.networking.k8s.io/v1\nkind: Gateway\nmetadata: {name: edge}\nspec:\n  gatewayClassName: public\n  listeners: [{name: http, port: 80, protocol: HTTP, hostname: '*.example.com'}]"),
    check: Check::Object(check),
};

fn takes_kind(listener: Node, kind: &str) -> bool {
    let kinds = listener.at("allowedRoutes.kinds");
    match listener.get("protocol").text() {
        _ if !kinds.is_empty() => kinds.items().any(|it| it.get("kind").text() == kind),
        "HTTP" | "HTTPS" => matches!(kind, "HTTPRoute" | "GRPCRoute"),
        "TLS" => matches!(kind, "TLSRoute" | "TCPRoute"),
        "TCP" => kind == "TCPRoute",
        "UDP" => kind == "UDPRoute",
        _ => true,
    }
}

/// Why a listener certainly does not take this route.
fn refusal(cx: &Context, gateway: &Object, listener: Node) -> Option<String> {
    let (kind, hosts) = (cx.object.kind(), cx.object.spec().get("hostnames"));
    if !takes_kind(listener, kind) {
        return Some(format!("takes no {}", code(kind)));
    }
    let namespaces = listener.at("allowedRoutes.namespaces");
    match (namespaces.get("from").text(), cx.object.namespace(), gateway.namespace()) {
        ("" | "Same", Some(own), Some(theirs)) if own != theirs => {
            return Some(format!(
                "takes routes only from namespace {}, unless its `allowedRoutes` says otherwise",
                code(theirs)
            ));
        }
        ("Selector", Some(own), _)
            if cx.scope.labelled_namespace().is_selected_by(namespaces.get("selector")) == Some(false) =>
        {
            return Some(format!("does not select namespace {}", code(own)));
        }
        _ => {}
    }
    if !hosts.is_certain() || hosts.is_empty() {
        return None;
    }
    let served = listener.get("hostname").str()?;
    // A deployment tool may yet fill in a variable.
    let may_meet =
        |host: Node| route::hostnames_meet(served, host.text()) || served.contains('$') || host.text().contains('$');
    (!hosts.items().any(may_meet)).then(|| format!("serves only {}", code(served)))
}

fn check(cx: &mut Context) {
    if !route::is_gateway_route(cx.object) {
        return;
    }
    for parent in cx.object.spec().get("parentRefs").items() {
        if !parent.is_certain() || !route::refers_to(parent, GATEWAY_GROUP, "Gateway") {
            continue;
        }
        let found = cx.scope.resolve(
            GroupKind::new(GATEWAY_GROUP, "Gateway"),
            parent.get("namespace").str(),
            parent.get("name").text(),
        );
        let Some(gateway) = found.known().map(|it| it.object).filter(|it| it.spec().is_certain()) else { continue };
        let (all, section, port) = (gateway.spec().get("listeners"), parent.get("sectionName"), parent.get("port"));
        let is_meant = |listener: &Node| {
            (section.is_absent() || listener.get("name").same_value(section))
                && (port.is_absent() || listener.get("port").same_value(port))
        };
        let refusals = all
            .items()
            .filter(is_meant)
            .map(|it| Some(format!("{} {}", code(it.get("name").text()), refusal(cx, gateway, it)?)));
        if all.is_empty() {
            continue;
        }
        let Some(refusals) = refusals.collect::<Option<Vec<String>>>() else { continue };
        let label = code(&gateway.label());
        let (node, message) = if refusals.is_empty() {
            let listeners = all
                .items()
                .map(|it| format!("{} on port {}", code(it.get("name").text()), code(it.get("port").text())));
            let message = format!(
                "{label} has no such listener, so the route gets no traffic from it. It has {}.",
                phrase::list(listeners, "and")
            );
            (if section.is_set() { section } else { port }, message)
        } else {
            (
                parent.get("name"),
                format!("{label} does not admit this route: listener {}.", phrase::list(refusals, "and")),
            )
        };
        cx.report(&RULE, node, message).related(all, "its listeners");
    }
}
