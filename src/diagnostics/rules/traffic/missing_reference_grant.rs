use crate::diagnostics::prelude::*;
use crate::kube::GroupKind;
use crate::kube::route::{self, GATEWAY_GROUP};

pub static RULE: Rule = Rule {
    id: "missing-reference-grant",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "A route's backend in another namespace, with no ReferenceGrant there.",
    why: "Without a grant the Gateway answers these requests with an error. The grant may be in the cluster already.",
    example: Example::file(
        "apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: web, namespace: shop}\nspec:\n  rules: [{backendRefs: [{name: pay, namespace: bank, port: 80}]}]",
        "apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: web, namespace: shop}\nspec:\n  rules: [{backendRefs: [{name: pay, port: 80}]}]",
    ),
    check: Check::Object(check),
};

fn check(cx: &mut Context) {
    let Some(own) = route::is_gateway_route(cx.object).then(|| cx.object.namespace()).flatten() else { return };
    // A mesh's route, whose parent is a Service, needs no grant.
    if cx.object.spec().get("parentRefs").items().any(|it| it.get("kind").text() == "Service") {
        return;
    }
    for backend in route::backends(cx.object) {
        let Some(theirs) = backend.namespace.str().filter(|it| *it != own) else { continue };
        let is_from_here = |it: Node| {
            [("group", GATEWAY_GROUP), ("kind", cx.object.kind()), ("namespace", own)]
                .iter()
                .all(|(key, value)| it.get(key).text() == *value)
        };
        let is_to_there = |it: Node| {
            route::refers_to(it, "", "Service")
                && (it.get("name").is_absent() || it.get("name").same_value(backend.service))
        };
        let grants = |spec: Node| {
            !spec.is_certain()
                || (spec.get("from").items().any(is_from_here) && spec.get("to").items().any(is_to_there))
        };
        if !cx
            .scope
            .candidates(GroupKind::new(GATEWAY_GROUP, "ReferenceGrant"), Some(theirs))
            .iter()
            .any(|it| grants(it.object.spec()))
        {
            let message = format!(
                "No ReferenceGrant in view lets a route in {} use Service {} in {}. Unless the cluster has one, these requests fail.",
                code(own),
                code(backend.service.text()),
                code(theirs)
            );
            cx.report(&RULE, backend.namespace, message);
        }
    }
}
