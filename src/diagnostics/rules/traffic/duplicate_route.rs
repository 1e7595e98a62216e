use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use super::super::examples::object;
use crate::diagnostics::prelude::*;
use crate::kube::{Object, route};
use crate::model::EVERY_NAMESPACE;

pub static RULE: Rule = Rule {
    id: "duplicate-route",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "Two rules for the same requests, with different backends.",
    why: "One of them gets all of the traffic. Rules count as the same if their host, path, other matches, class and \
          listener are, and neither Ingress has an annotation that tells them apart, such as a canary's.",
    example: Example::file(
        object!(
            "networking.k8s.io/v1",
            "Ingress",
            "  rules:\n  - http:\n      paths:\n      - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}\n      - {path: /, pathType: Prefix, backend: {service: {name: api, port: {number: 80}}}}"
        ),
        object!(
            "networking.k8s.io/v1",
            "Ingress",
            "  rules:\n  - http:\n      paths:\n      - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}\n      - {path: /api, pathType: Prefix, backend: {service: {name: api, port: {number: 80}}}}"
        ),
    ),
    check: Check::Object(check),
};

/// Parts of the annotations that make rules for the same requests work together.
const SHARING: [&str; 5] = ["canary", "/conditions.", "/actions.", "weight", "zalando.org/"];
/// Parts of the annotations that choose a class or a listener.
const LISTENING: [&str; 6] = ["ingress.class", "entrypoints", "listen-ports", "group.name", "/scheme", "router.tls"];

/// The requests that a rule takes, and where it sends them.
struct Claim<'a> {
    requests: String,
    host: &'a str,
    node: Node<'a>,
    backend: Json,
}

fn of_ingress(ingress: &Object) -> Vec<Claim<'_>> {
    let (spec, annotations) = (ingress.spec(), ingress.root().at("metadata.annotations"));
    let marked = |parts: &'static [&str]| {
        annotations.entries().filter(move |(key, _)| parts.iter().any(|part| key.contains(part)))
    };
    if marked(&SHARING).next().is_some() || annotations.is_open() {
        return Vec::new();
    }
    let listener: Json = marked(&LISTENING).map(|(key, value)| (key, value.text())).collect();
    let mut claims = Vec::new();
    for rule in spec.get("rules").items() {
        let host = rule.get("host").text();
        claims.extend(rule.at("http.paths").items().map(|path| {
            Claim {
                requests: json!([
                    spec.get("ingressClassName").text(),
                    listener,
                    host,
                    path.get("path").text(),
                    path.get("pathType").text()
                ])
                .to_string(),
                host,
                node: if path.get("path").is_set() { path.get("path") } else { path },
                backend: json!([ingress.effective_namespace(), path.get("backend").to_json()]),
            }
        }));
    }
    claims
}

fn of_http_route(route: &Object) -> Vec<Claim<'_>> {
    let (spec, namespace) = (route.spec(), route.effective_namespace());
    let parent = |it: Node| {
        json!([
            it.get("namespace").str().unwrap_or(namespace),
            it.get("name").text(),
            it.get("sectionName").text(),
            it.get("port").text()
        ])
    };
    let parents: Json = spec.get("parentRefs").items().map(parent).collect();
    // A list that is left out is like one with a single item that matches everything.
    let or_any = |list| Node::items(list).chain(Node::is_empty(list).then(|| list.item(0)));
    let mut claims = Vec::new();
    for host in or_any(spec.get("hostnames")).map(Node::text) {
        for rule in spec.get("rules").items() {
            for it in or_any(rule.get("matches")) {
                let path = [("path.type", "PathPrefix"), ("path.value", "/")]
                    .map(|(key, default)| it.at(key).str().unwrap_or(default));
                let others = ["headers", "queryParams", "method"].map(|key| it.get(key).to_json());
                claims.push(Claim {
                    requests: json!([parents, host, path, others]).to_string(),
                    host,
                    node: [it.at("path.value"), it].into_iter().find(|it| it.is_set()).unwrap_or(rule),
                    backend: json!([namespace, rule.get("backendRefs").to_json(), rule.get("filters").to_json()]),
                });
            }
        }
    }
    claims
}

fn claims(object: &Object) -> Vec<Claim<'_>> {
    match () {
        () if route::is_ingress(object) && object.spec().is_certain() => of_ingress(object),
        () if route::is_gateway_route(object) && object.kind() == "HTTPRoute" && object.spec().is_certain() => {
            of_http_route(object)
        }
        () => Vec::new(),
    }
}

fn check(cx: &mut Context) {
    let own = claims(cx.object);
    if own.is_empty() {
        return;
    }
    let mut rivals = cx.scope.routes_for(own.iter().map(|claim| claim.host));
    rivals.retain(|it| cx.scope.position(it.object) < cx.scope.position(cx.object));
    let all = if rivals.is_empty() { Vec::new() } else { cx.scope.deployed(cx.object.group_kind(), EVERY_NAMESPACE) };
    let in_file_of = |object: &Object| {
        let file = object.tree().file().clone();
        all.iter().filter(move |it| *it.object.tree().file() == file)
    };
    // Two files that both declare one object are alternatives.
    let is_alternative = |other: &Object| {
        in_file_of(other).any(|theirs| in_file_of(cx.object).any(|ours| !ours.is(theirs) && ours.key() == theirs.key()))
    };
    rivals.retain(|it| !is_alternative(it.object));
    // Without a host, each Ingress may have a load balancer of its own.
    let theirs = rivals.iter().flat_map(|it| {
        claims(it.object).into_iter().filter(|claim| !claim.host.is_empty()).map(|claim| (it.object, claim))
    });
    let (mut first, this) = (FxHashMap::default(), cx.object);
    for (owner, Claim { requests, host, node, backend }) in theirs.chain(own.into_iter().map(|claim| (this, claim))) {
        let (rival, earlier, other_backend) = first.entry(requests).or_insert_with(|| (owner, node, backend.clone()));
        if owner.id() == cx.object.id() && *other_backend != backend {
            let whose = if rival.id() == owner.id() { "An earlier rule".to_owned() } else { code(&rival.label()) };
            let request = format!("{host}{}", node.str().unwrap_or("/"));
            let message = format!(
                "{whose} sends the same requests for {} elsewhere, and only one of the two gets them.",
                code(&request)
            );
            cx.report(&RULE, node, message).related(*earlier, "the other rule");
        }
    }
}
