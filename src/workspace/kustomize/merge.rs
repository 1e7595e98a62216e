//! Strategic merge, as Kustomize does it.

use rustc_hash::FxHashMap;

use crate::schema::Schema;
use crate::yaml::{Draft, Kind, Style};

const DIRECTIVE: &str = "$patch";

/// Lists that have keys but came after the schema that Kustomize carries, so that it replaces them.
const REPLACED_LISTS: [&str; 6] =
    ["resourceClaims", "schedulingGates", "claims", "matchConditions", "variables", "evictionResponders"];

fn deletes(patch: &Draft) -> bool {
    patch.kind() == Kind::Null || patch.text_of(DIRECTIVE) == "delete"
}

/// What a part of a patch comes to where there is nothing to merge it with.
pub fn without_directives(mut patch: Draft) -> Draft {
    if let Some(entries) = patch.entries_mut() {
        let kept =
            std::mem::take(entries).into_iter().filter(|(key, value)| key.text() != DIRECTIVE && !deletes(value));
        *entries = kept.map(|(key, value)| (key, without_directives(value))).collect();
    } else if let Some(items) = patch.items_mut() {
        let kept = std::mem::take(items).into_iter().filter(|item| !deletes(item) && list_directive(item).is_none());
        *items = kept.map(without_directives).collect();
    }
    patch
}

/// An item that says nothing but what to do with its list.
fn list_directive(item: &Draft) -> Option<&str> {
    Some(item.text_of(DIRECTIVE)).filter(|word| !word.is_empty() && item.entries().len() == 1)
}

pub fn merge(base: &mut Draft, patch: &Draft, schema: Option<Schema>) {
    let keys: Vec<&str> = schema.into_iter().flat_map(Schema::list_keys).collect();
    let is_replaced =
        |patch: &Draft| patch.items().iter().any(|item| matches!(list_directive(item), Some("replace" | "delete")));
    match (base.kind(), patch.kind()) {
        (Kind::Map, Kind::Map) if patch.text_of(DIRECTIVE) != "replace" => maps(base, patch, schema, &[]),
        (Kind::Seq, Kind::Seq) if !keys.is_empty() && !is_replaced(patch) => {
            lists(base, patch, schema.and_then(Schema::item), &keys);
        }
        // What the placeholder stands for would be merged with the patch.
        (Kind::Unknown, Kind::Map | Kind::Seq) => {
            *base = without_directives(patch.clone());
            base.open();
        }
        // The new value takes on the quotes of the old.
        (Kind::Str | Kind::Unknown, Kind::Bool | Kind::Int | Kind::Float)
            if matches!(base.origin().style(), Style::SingleQuoted | Style::DoubleQuoted) =>
        {
            *base = patch.string(patch.text());
        }
        _ => *base = without_directives(patch.clone()),
    }
}

fn join(base: &mut Draft, patch: &Draft) {
    base.echo(patch);
    if patch.is_open() {
        base.open();
    }
}

/// `keys` are the fields by which the two were paired.
fn maps(base: &mut Draft, patch: &Draft, schema: Option<Schema>, keys: &[&str]) {
    join(base, patch);
    let Some(entries) = base.entries_mut() else { return };
    let positions: FxHashMap<String, usize> =
        entries.iter().enumerate().map(|(at, (key, _))| (key.text().to_owned(), at)).collect();
    for (key, value) in patch.entries().into_iter().filter(|(key, _)| key.text() != DIRECTIVE) {
        match positions.get(key.text()).map(|at| &mut entries[*at]) {
            Some((_, old)) if deletes(&value) => *old = old.scalar(Kind::Absent, ""),
            Some((old_key, old)) if keys.contains(&key.text()) => {
                old_key.echo(&key);
                old.echo(&value);
            }
            Some((old_key, old)) => {
                let schema = schema.filter(|_| !REPLACED_LISTS.contains(&key.text())).and_then(|it| it.get(key.text()));
                merge(old, &value, schema);
                if old.origin() == value.origin() { *old_key = key } else { old_key.echo(&key) }
            }
            None if deletes(&value) => {}
            None => entries.push((key, without_directives(value))),
        }
    }
    entries.retain(|(_, value)| value.kind() != Kind::Absent);
}

/// The patch's items come first, and then the others.
fn lists(base: &mut Draft, patch: &Draft, schema: Option<Schema>, keys: &[&str]) {
    join(base, patch);
    let Some(items) = base.items_mut() else { return };
    let mut positions: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    items.iter().enumerate().for_each(|(at, it)| positions.entry(it.text_of(keys[0]).to_owned()).or_default().push(at));
    let mut rest: Vec<Option<Draft>> = std::mem::take(items).into_iter().map(Some).collect();
    for item in patch.items().into_iter().filter(|item| list_directive(item).is_none()) {
        let agrees = |old: &Draft| {
            keys.iter()
                .map(|key| (old.text_of(key), item.text_of(key)))
                .all(|(a, b)| a == b || a.is_empty() || b.is_empty())
        };
        let mut namesakes = positions.get(item.text_of(keys[0])).into_iter().flatten();
        match namesakes.find_map(|at| rest[*at].take_if(|old| agrees(old))) {
            _ if deletes(&item) => {}
            Some(mut old) if old.kind() == Kind::Map && item.text_of(DIRECTIVE) != "replace" => {
                maps(&mut old, &item, schema, keys);
                items.push(old);
            }
            _ => items.push(without_directives(item)),
        }
    }
    items.extend(rest.into_iter().flatten());
}
