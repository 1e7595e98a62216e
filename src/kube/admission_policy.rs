//! Which requests an admission policy or its binding matches. Every request is taken to create its object.

use super::network::Namespace;
use super::{Selector, Value};
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
    pub resource: &'a str,
    /// `None` for a pod that a controller names.
    pub name: Option<&'a str>,
    /// `None` for an object that is in none. A Namespace is in itself.
    pub namespace: Option<Namespace<'a>>,
    /// Holds the object's `metadata` and `spec`.
    pub root: Node<'a>,
}

impl Request<'_> {
    /// Whether a `matchConstraints` or a `matchResources` certainly matches.
    pub fn is_matched_by(&self, filter: Node) -> bool {
        let (namespaces, objects, rules) =
            (filter.get("namespaceSelector"), filter.get("objectSelector"), filter.get("resourceRules"));
        let has_labels = |selector: Selector| match self.name {
            Some(_) => selector.decide(|key| Value::read(self.root.at("metadata.labels").get(key), Node::str)),
            None => selector.decide_for_pods(self.root),
        };
        (namespaces.is_absent() || self.namespace.is_none_or(|it| it.is_selected_by(namespaces) == Some(true)))
            && (objects.is_absent() || Selector::full(objects).and_then(has_labels) == Some(true))
            && (rules.is_empty() || rules.items().any(|rule| self.fits(rule) == Some(true)))
            && filter.get("excludeResourceRules").items().all(|rule| self.fits(rule) == Some(false))
    }

    fn fits(&self, rule: Node) -> Option<bool> {
        let lists = |key, word: &str| rule.get(key).items().any(|it| it.text() == word || it.text() == "*");
        let is_namespaced = self.namespace.is_some() && self.resource != "namespaces";
        let is_in_scope = rule.get("scope").text() != if is_namespaced { "Cluster" } else { "Namespaced" };
        let has_resource =
            [self.resource, "*/*", &format!("{}/*", self.resource)].iter().any(|it| lists("resources", it));
        if !(lists("operations", "CREATE") && lists("apiGroups", self.group) && has_resource && is_in_scope) {
            return Some(false);
        }
        // The server may convert the object to a version that the rule lists.
        lists("apiVersions", self.version).then_some(())?;
        let names = rule.get("resourceNames");
        if names.is_empty() { Some(true) } else { self.name.map(|name| names.items().any(|it| it.text() == name)) }
    }
}
