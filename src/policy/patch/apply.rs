//! The `ApplyConfiguration` of a MutatingAdmissionPolicy or a MutatingPolicy: a merge as in server-side apply.

use super::is_same_item;
use crate::policy::value::Value;
use crate::policy::verdict::{Doubt, Stop};
use crate::schema::Schema;

/// The server refuses such a patch, since it could drop values unseen.
const ATOMIC: Stop = Stop::Unsure("its ApplyConfiguration sets a list or a map that can only be replaced as a whole");
const ATOMIC_MAPS: [&str; 8] = [
    "configMapKeyRef",
    "fieldRef",
    "labelSelector",
    "namespaceSelector",
    "nodeSelector",
    "resourceFieldRef",
    "secretKeyRef",
    "selector",
];

pub fn merge(base: &Value, patch: &Value, schema: Option<Schema>) -> Result<Value, Stop> {
    if patch.is_list() {
        return merge_lists(base, patch, schema.ok_or(Doubt::Unseen)?);
    }
    if !patch.is_map() {
        return Ok(patch.clone());
    }
    let mut merged = if base.is_null() { Value::empty_map() } else { base.clone() };
    for (key, value) in patch.entries() {
        let is_built_in = schema.is_some_and(|it| it.custom().is_none());
        if is_built_in && value.is_map() && ATOMIC_MAPS.contains(&key) {
            return Err(ATOMIC);
        }
        let old = merged.get(key);
        if key == "finalizers" && value.is_list() && old.doubt().is_none() {
            let added = value.items().iter().filter(|it| !old.items().contains(it));
            merged.set(key, old.items().iter().chain(added).cloned().collect::<Value>());
        } else if value.is_set() || !(old.is_map() || old.is_list()) {
            merged.set(key, merge(old, value, schema.and_then(|it| it.get(key)))?);
        }
    }
    Ok(merged)
}

/// The items that the patch names come in its order, and the others keep their places before them.
fn merge_lists(base: &Value, patch: &Value, schema: Schema) -> Result<Value, Stop> {
    let keys: Vec<&str> = schema.list_keys().collect();
    if keys.is_empty() {
        return Err(ATOMIC);
    }
    if base.doubt().is_some() {
        return Ok(base.clone());
    }
    let is_named = |old: &Value| patch.items().iter().any(|it| is_same_item(old, it, &keys));
    let (mut merged, mut rest) = (Vec::new(), base.items());
    for (position, item) in patch.items().iter().enumerate() {
        item.get(keys[0]).known()?;
        let partner = |item: &Value| base.items().iter().find(|it| is_same_item(it, item, &keys));
        let next_shared = patch.items()[position..].iter().find(|it| partner(it).is_some());
        while let Some((old, after)) = rest.split_first() {
            if next_shared.is_some_and(|it| is_same_item(old, it, &keys)) {
                break;
            }
            if !is_named(old) {
                merged.push(old.clone());
            }
            rest = after;
        }
        merged.push(merge(&partner(item).cloned().unwrap_or_default(), item, schema.item())?);
    }
    merged.extend(rest.iter().filter(|it| !is_named(it)).cloned());
    Ok(Value::from(merged).written_at(base.origin))
}
