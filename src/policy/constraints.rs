//! Which requests a policy's `matchConstraints`, or a binding's `matchResources`, match.

use super::request::Request;
use super::value::Value;
use super::verdict::{Doubt, Truth, all, any, not};

pub fn matches(constraints: &Value, request: &Request) -> Truth {
    let (rules, excluded) = (constraints.known()?.get("resourceRules"), constraints.get("excludeResourceRules"));
    let fits_any = |rules: &Value| any(rules.known()?.items().iter().map(|rule| fits(rule, request)));
    let is_listed = if rules.is_empty() { Ok(true) } else { fits_any(rules) };
    if is_listed == Ok(false) {
        return is_listed;
    }
    let namespaces = constraints.get("namespaceSelector");
    let is_in_namespace = if request.is_for("Namespace") {
        request.has_labels(namespaces)
    } else if request.namespace.is_empty() {
        Ok(true)
    } else {
        request.namespace_has_labels(namespaces)
    };
    all([is_listed, not(fits_any(excluded)), is_in_namespace, request.has_labels(constraints.get("objectSelector"))])
}

fn fits(rule: &Value, request: &Request) -> Truth {
    let lists = |key: &str, word: &str| rule.get(key).texts().any(|it| it == word || it == "*");
    let is_the_resource = |written: &str| {
        let (resource, subresource) = written.split_once('/').unwrap_or((written, ""));
        (resource == "*" || resource == request.resource) && (subresource == "*" || subresource == request.subresource)
    };
    let is_namespaced = !request.namespace.is_empty() && !request.is_for("Namespace");
    let is_about_it = rule.certain()?.get("resources").texts().any(is_the_resource)
        && lists("apiGroups", &request.group)
        && lists("operations", request.operation)
        && rule.get("scope").text() != if is_namespaced { "Cluster" } else { "Namespaced" };
    if !is_about_it {
        return Ok(false);
    }
    // The server may convert the object to a version that the rule lists.
    let is_the_version = if lists("apiVersions", &request.version) { Ok(true) } else { Err(Doubt::Cluster) };
    let names = rule.get("resourceNames");
    let is_named =
        if names.is_empty() { Ok(true) } else { request.has_name(|name| names.texts().any(|it| it == name)) };
    all([is_the_version, is_named])
}
