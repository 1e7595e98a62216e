//! What a rule's expressions can read: the request, the entries of its `context`, and the element of a loop.

use std::cell::OnceCell;

use super::substitution::substitute;
use crate::kube::GroupKind;
use crate::policy::request::{Cluster, Request};
use crate::policy::trail::Trail;
use crate::policy::value::Value;
use crate::policy::verdict::{Doubt, Stop};
use crate::policy::{Rule, images, jmespath};

#[derive(Clone)]
pub struct Variables<'a> {
    pub request: &'a Request<'a>,
    pub cluster: &'a dyn Cluster,
    pub trail: &'a Trail,
    rule: &'a Rule,
    /// Most rules have no expression, and never need it.
    root: OnceCell<Value>,
    /// The entries that could not be loaded. That is an error only for an expression that names one.
    failed: Vec<(&'a str, Stop)>,
}

impl<'a> Variables<'a> {
    pub fn new(request: &'a Request<'a>, cluster: &'a dyn Cluster, trail: &'a Trail, rule: &'a Rule) -> Self {
        Self { request, cluster, trail, rule, root: OnceCell::new(), failed: Vec::new() }
    }

    fn root(&self) -> &Value {
        self.root.get_or_init(|| {
            let Request { object, old_object, user, given, .. } = self.request;
            let mut request = self.request.description();
            request.set("object", object.clone());
            request.set("oldObject", old_object.clone());
            let mut root = Value::empty_map();
            if user.is_set() {
                for key in ["userInfo", "roles", "clusterRoles"] {
                    request.set(key, user.get(key).clone());
                }
                let account = user.at("userInfo.username").text().strip_prefix("system:serviceaccount:");
                let (namespace, name) = account.and_then(|it| it.split_once(':')).unwrap_or_default();
                for (key, text) in [("serviceAccountName", name), ("serviceAccountNamespace", namespace)] {
                    root.set(key, user.doubt().map_or(text.into(), Value::unknown));
                }
            }
            root.set("request", request);
            if given.is_set() {
                root.lay_over(given.get(""));
                root.lay_over(given.get(&self.rule.full_name()));
            }
            root
        })
    }

    pub fn set(&mut self, path: &[&str], value: Value) {
        let mut root = self.root().clone();
        root.set_at(path, value);
        self.root = OnceCell::from(root);
    }

    pub fn query(&self, source: &str) -> Result<Value, Stop> {
        if let Some((_, error)) = self.failed.iter().find(|(name, _)| mentions(source, name)) {
            return Err(error.clone());
        }
        let mut root = self.root().clone();
        if mentions(source, "images") && root.entry("images").is_none() {
            let images = images::of_object(self.request.subject(), &self.request.kind);
            if self.rule.body.get("imageExtractors").is_set() && !self.cluster.is_mocked() {
                root.set("images", Value::unknown(Doubt::Unsupported));
            } else if images.is_set() {
                root.set("images", images);
            }
        }
        jmespath::search(source.trim(), &root, self.trail)
    }

    /// The items of a `foreach`. What is not a list is its only item.
    pub fn elements(&self, list: &Value) -> Result<Vec<Value>, Stop> {
        let found = self.query(list.known()?.text())?;
        Ok(if found.known()?.is_list() { found.items().to_vec() } else { vec![found] })
    }

    /// `nesting` is 0 in the outermost loop.
    pub fn with_element(&self, element: &Value, position: usize, nesting: usize) -> Self {
        let mut inner = self.clone();
        for suffix in [String::new(), nesting.to_string()] {
            inner.set(&[&format!("element{suffix}")], element.clone());
            inner.set(&[&format!("elementIndex{suffix}")], position.into());
        }
        inner
    }

    pub fn with_context(mut self, entries: &'a Value) -> Self {
        let last = self.trail.last();
        for entry in entries.items() {
            let name = entry.get("name").text();
            self.failed.retain(|(other, _)| *other != name || entry.get("variable").is_set());
            match self.load(entry) {
                Ok(Some(value)) => self.set(&[name], value),
                Ok(None) => {}
                Err(Stop::Unknown(doubt)) => self.set(&[name], Value::unknown(doubt)),
                Err(error) => self.failed.push((name, error)),
            }
        }
        self.trail.go_back_to(last);
        self
    }

    /// `None` where a test has nothing to load it from, so that the value which the test gives stays.
    fn load(&self, entry: &Value) -> Result<Option<Value>, Stop> {
        if entry.get("variable").is_set() {
            return self.variable(entry.get("variable")).map(Some);
        }
        if entry.get("configMap").is_set() {
            return match self.config_map(entry.get("configMap")) {
                Err(_) if self.cluster.is_mocked() => Ok(None),
                other => other.map(Some),
            };
        }
        if self.cluster.is_mocked() && self.root().entry(entry.get("name").text()).is_some() {
            return Ok(None);
        }
        Err(if entry.get("imageRegistry").is_set() { Doubt::Registry } else { Doubt::ApiCall }.into())
    }

    fn config_map(&self, reference: &Value) -> Result<Value, Stop> {
        let reference = substitute(reference, self, &[])?;
        let namespace = reference.certain()?.get("namespace").str().unwrap_or("default");
        let found = self.cluster.object(GroupKind::built_in("ConfigMap"), namespace, reference.get("name").text())?;
        Ok(Value::map(["data", "metadata"].map(|key| (key, found.get(key).clone()))))
    }

    fn variable(&self, definition: &Value) -> Result<Value, Stop> {
        let (path, default) =
            (substitute(definition.get("jmesPath"), self, &[])?, substitute(definition.get("default"), self, &[])?);
        let (path, value) = (path.known()?.text(), substitute(definition.get("value"), self, &[])?);
        let has_value = definition.get("value").is_set();
        let found = match path {
            "" => Ok(value),
            _ if has_value => jmespath::search(path, &value, self.trail),
            _ => self.query(path),
        };
        let result = match found {
            Ok(value) if value.is_set() || has_value => value,
            Err(error) if default.is_null() => return Err(error),
            _ => default,
        };
        if result.is_null() { Err(Stop::Error("a variable in its context has no value")) } else { Ok(result) }
    }
}

/// Whether an expression has `name` as a word, and not as the field of something else.
fn mentions(source: &str, name: &str) -> bool {
    source.match_indices(name).any(|(at, _)| {
        !source[..at].ends_with(|it: char| it.is_ascii_alphanumeric() || it == '.')
            && !source[at + name.len()..].starts_with(|it: char| it.is_ascii_alphanumeric() || it == '_')
    })
}
