//! Ingresses and Gateway API routes, as lists of the Services that they send requests to.

use super::Object;
use crate::yaml::Node;

pub const GATEWAY_GROUP: &str = "gateway.networking.k8s.io";

pub fn is_gateway_route(object: &Object) -> bool {
    object.group() == GATEWAY_GROUP && object.kind().ends_with("Route")
}

pub fn is_ingress(object: &Object) -> bool {
    object.built_in_kind() == "Ingress" && !object.is_custom()
}

pub struct Backend<'a> {
    pub service: Node<'a>,
    /// Absent for the route's own.
    pub namespace: Node<'a>,
    /// A number or, in an Ingress, a name.
    pub port: Node<'a>,
    /// Empty where any will do, as is `path`.
    pub host: &'a str,
    pub path: &'a str,
}

pub fn backends(object: &Object) -> Vec<Backend<'_>> {
    let mut found = Vec::new();
    let spec = object.spec();
    if is_ingress(object) {
        for rule in spec.get("rules").items() {
            let paths = rule.at("http.paths").items();
            found.extend(paths.map(|it| of_ingress(it.get("backend"), rule.get("host").text(), it.get("path").text())));
        }
        found.push(of_ingress(spec.get("defaultBackend"), "", ""));
    } else if is_gateway_route(object) {
        for rule in spec.get("rules").items() {
            let (host, path) =
                (spec.get("hostnames").item(0).text(), rule.get("matches").item(0).at("path.value").text());
            for it in rule.get("backendRefs").items().filter(|it| refers_to(*it, "", "Service")) {
                found.push(Backend {
                    service: it.get("name"),
                    namespace: it.get("namespace"),
                    port: it.get("port"),
                    host,
                    path,
                });
            }
        }
    }
    found.retain(|backend| backend.service.str().is_some() && !backend.namespace.is_unknown());
    found
}

fn of_ingress<'a>(backend: Node<'a>, host: &'a str, path: &'a str) -> Backend<'a> {
    let (service, number) = (backend.get("service"), backend.at("service.port.number"));
    let port = if number.is_set() { number } else { service.at("port.name") };
    Backend { service: service.get("name"), namespace: service.get("namespace"), port, host, path }
}

/// Whether a Gateway API reference is to this group and kind, which are its defaults.
pub fn refers_to(reference: Node, group: &str, kind: &str) -> bool {
    [("group", group), ("kind", kind)]
        .iter()
        .all(|(key, default)| reference.get(key).is_absent() || reference.get(key).str() == Some(default))
}

/// The entry of a Service's `ports` that has this number or name.
pub fn service_port<'a>(service: &'a Object, port: Node) -> Option<Node<'a>> {
    let key = if port.str().is_some() { "name" } else { "port" };
    service.spec().get("ports").items().find(|entry| port.is_set() && entry.get(key).same_value(port))
}

/// Whether some host matches both, where `*.` stands for one or more labels.
pub fn hostnames_meet(one: &str, other: &str) -> bool {
    let covers = |wide: &str, host: &str| wide.strip_prefix('*').is_some_and(|suffix| host.ends_with(suffix));
    one == other || covers(one, other) || covers(other, one)
}
