//! Strategic merge, as Kyverno does it once the anchors are resolved. It uses Kustomize's code for that.

use super::is_same_item;
use crate::policy::value::Value;
use crate::policy::verdict::{Doubt, Stop};
use crate::schema::Schema;

const DIRECTIVE: &str = "$patch";
/// Lists that have keys, but are newer than the schema that Kyverno merges by. It replaces them.
const REPLACED_LISTS: [&str; 3] = ["resourceClaims", "schedulingGates", "claims"];

fn deletes(patch: &Value) -> bool {
    patch.is_null() || patch.get(DIRECTIVE).text() == "delete"
}

/// `schema` is that of a built-in kind. The lists of any other are replaced.
pub fn merge(base: &Value, patch: &Value, schema: Option<Schema>) -> Result<Value, Stop> {
    let is_collection = |it: &Value| it.is_map() || it.is_list();
    if base.doubt().is_some() && is_collection(patch) {
        return Ok(base.clone());
    }
    let is_other_shape = base.is_map() != patch.is_map() || base.is_list() != patch.is_list();
    if is_other_shape && base.is_set() && base.doubt().is_none() && patch.doubt().is_none() {
        return Err(Stop::Error("its patch has another shape than the object"));
    }
    if patch.is_list() {
        return merge_lists(base, patch, schema);
    }
    if !patch.is_map() {
        return Ok(patch.clone());
    }
    let is_kept = base.is_map() && patch.get(DIRECTIVE).text() != "replace";
    let mut merged = if is_kept { base.clone() } else { Value::empty_map().written_at(base.origin) };
    for (key, value) in patch.entries().filter(|(key, _)| *key != DIRECTIVE) {
        if deletes(value) {
            merged.remove(key);
        } else if key == "finalizers" && schema.is_some() && value.is_list() && merged.get(key).is_list() {
            let others = merged.get(key).items().iter().filter(|it| !value.items().contains(it));
            merged.set(key, value.items().iter().chain(others).cloned().collect::<Value>());
        } else {
            let schema = if REPLACED_LISTS.contains(&key) { None } else { schema.and_then(|it| it.get(key)) };
            merged.set(key, merge(merged.get(key), value, schema)?);
        }
    }
    Ok(merged)
}

/// The patch's items come first. Where a second key is in use, as a port's `protocol` is, only the new ones do.
fn merge_lists(base: &Value, patch: &Value, schema: Option<Schema>) -> Result<Value, Stop> {
    let keys: Vec<&str> = schema.into_iter().flat_map(Schema::list_keys).collect();
    if keys.is_empty() {
        return Ok(patch.clone());
    }
    let is_directive = |item: &&Value| item.get(DIRECTIVE).str().is_some() && item.entries().count() == 1;
    let is_replaced = patch.items().iter().filter(is_directive).any(|it| it.get(DIRECTIVE).text() != "merge");
    let mut rest = if is_replaced { Vec::new() } else { base.items().to_vec() };
    let has_second_key = |item: &Value| keys[1..].iter().any(|key| item.get(key).is_set());
    let keeps_order = rest.iter().chain(patch.items()).any(has_second_key);
    let (mut first, item_schema) = (Vec::<Value>::new(), schema.and_then(Schema::item));
    for item in patch.items().iter().filter(|it| !is_directive(it)) {
        // An item without its key makes Kyverno drop others in ways that depend on their order.
        if item.get(keys[0]).known()?.is_null() {
            return Err(Doubt::Unsupported.into());
        }
        if first.iter().any(|it| is_same_item(it, item, &keys)) {
            continue;
        }
        let position = rest.iter().position(|it| is_same_item(it, item, &keys));
        let old = position.map(|at| rest.remove(at)).unwrap_or_default();
        if deletes(item) {
            continue;
        }
        let merged = merge(&old, item, item_schema)?;
        match position {
            Some(at) if keeps_order => rest.insert(at, merged),
            _ => first.push(merged),
        }
    }
    Ok(first.into_iter().chain(rest).collect::<Value>().written_at(base.origin))
}
