//! From a mutated value back to a tree, which rules and figures read like any other.
//!
//! Only what the policy has changed is carried over, so the server's defaults do not come to look as if they were
//! written. A new node leads to the nearest written one, and has the policy's name as a further origin.

use std::sync::Arc;

use super::patch::blurred;
use super::request::{Cluster, Request};
use super::scalars::scalar_text;
use super::value::{Data, NULL, Value};
use super::{Policy, computed};
use crate::kube::Object;
use crate::schema::{Schema, Type};
use crate::yaml::{Computed, Draft, Extent, Kind, Node};

/// `object` with the difference between `before` and the request's object, which stand for the node at `path` in it.
pub fn with_changes(
    object: &Object,
    path: &[&str],
    (before, request): (&Value, &Request),
    policy: &Policy,
    cluster: &dyn Cluster,
) -> Object {
    let mut after = request.object.clone();
    if request.is_secret() {
        // What a policy puts into a Secret's data is secret too, wherever it comes from.
        for key in ["data", "stringData"] {
            after.set(key, blurred(before.get(key), after.get(key)));
        }
    }
    let mut root = Draft::thawed(object.tree(), object.root());
    let setter = Draft::thawed(policy.object.tree(), policy.object.root().at("metadata.name"));
    let mut changes = Changes { setter, keys: Vec::new(), values: Vec::new() };
    if let Some(part) = path.iter().try_fold(&mut root, |holder, key| holder.get_mut(key)) {
        changes.apply(part, before, &after, request.schema);
    }
    let mut computed = object.tree().computed().to_vec();
    let inputs = computed::inputs(&request.inputs, &[object.tree(), policy.object.tree()], cluster);
    if !inputs.is_empty() {
        computed.push(Arc::new(Computed { texts: changes.texts_not_in(policy), stand_in: None, inputs }));
    }
    object.mutated(root.freeze(Extent::Whole).with_computed(computed).into())
}

/// Whether `policy` has set this node of a mutated object.
pub fn is_set_by(node: Node, policy: &Policy) -> bool {
    let name = policy.object.root().at("metadata.name").place();
    node.origins().skip(1).any(|it| it.place() == name)
}

struct Changes {
    setter: Draft,
    /// The texts of the new nodes.
    keys: Vec<String>,
    values: Vec<String>,
}

impl Changes {
    /// The new texts that the policy does not spell out. There, a key may have an anchor or be a part of a path.
    fn texts_not_in(mut self, policy: &Policy) -> Vec<String> {
        policy.spec.each_text(&mut |written, _| {
            self.keys.retain(|key| !written.contains(key));
            self.values.retain(|value| value != written);
        });
        self.keys.into_iter().chain(self.values).filter(|it| !it.is_empty()).collect()
    }

    fn apply(&mut self, draft: &mut Draft, before: &Value, after: &Value, schema: Option<Schema>) {
        if before == after {
            return;
        }
        if after.is_map() && draft.kind() == Kind::Map {
            self.apply_to_map(draft, before, after, schema);
        } else if after.is_list() && draft.kind() == Kind::Seq {
            self.apply_to_list(draft, before, after, schema.and_then(Schema::item));
        } else {
            *draft = self.made(draft, before, after, schema);
        }
    }

    fn apply_to_map(&mut self, draft: &mut Draft, before: &Value, after: &Value, schema: Option<Schema>) {
        for (key, _) in before.entries().filter(|(key, _)| after.get(key).is_null()) {
            draft.remove(key);
        }
        for (key, value) in after.entries().filter(|(key, value)| value.is_set() && before.get(key) != *value) {
            let inner = schema.and_then(|it| it.get(key));
            // The server drops what is not a field.
            if inner.is_none() && schema.is_some_and(|it| it.ty() == Type::Object && it.custom().is_none()) {
                continue;
            }
            match draft.get_mut(key) {
                Some(written) => self.apply(written, before.get(key), value, inner),
                None => {
                    self.keys.push(key.to_owned());
                    draft.set(key, self.made(draft, before.get(key), value, inner));
                }
            }
        }
    }

    fn apply_to_list(&mut self, draft: &mut Draft, before: &Value, after: &Value, schema: Option<Schema>) {
        let (mut written, mut items) = (draft.items().into_iter().map(Some).collect::<Vec<_>>(), Vec::new());
        for item in after.items() {
            let is_partner = |old: &Value| old.origin == item.origin && (old.origin.is_some() || old == item);
            let position = before.items().iter().position(is_partner);
            match position.and_then(|at| Some((at, written.get_mut(at)?.take()?))) {
                Some((at, mut old)) => {
                    self.apply(&mut old, &before.items()[at], item, schema);
                    items.push(old);
                }
                // The cluster has added it.
                None if position.is_some_and(|at| at >= written.len()) => {}
                None => items.push(self.made(draft, &NULL, item, schema)),
            }
        }
        if let Some(old) = draft.items_mut() {
            *old = items;
        }
    }

    /// A new node that leads to where `holder` does. `before` has the defaults that stood in its place.
    fn made(&mut self, holder: &Draft, before: &Value, after: &Value, schema: Option<Schema>) -> Draft {
        let text = scalar_text(after).unwrap_or_default();
        let mut made = match after.data {
            Data::Map(_) => holder.map(),
            Data::List(_) => holder.seq(Vec::new()),
            Data::Str(_) => holder.scalar(Kind::Str, &text),
            Data::Null => holder.scalar(Kind::Null, "null"),
            Data::Bool(_) | Data::Int(_) | Data::Float(_) => holder.unquoted(&text),
            Data::Unknown(doubt) if doubt.is_only_of_value() => holder.scalar(Kind::Unknown, "${UNKNOWN}"),
            _ => holder.unknown(),
        };
        if made.is_collection() {
            self.apply(&mut made, before, after, schema);
        }
        self.values.push(text);
        made.add_origin(&self.setter);
        made
    }
}
