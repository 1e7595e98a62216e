//! Maps. `set`, `unset` and the merges change theirs in place, for all who hold it.

use std::rc::Rc;

use super::{Function as F, Outcome, list, text, truth};
use crate::template::fault::{Limit, refuse};
use crate::template::{Data, Engine, Entry, ListKind, Map, MapKind, Source, Value, format};

pub const ALL: &[F] = &[
    F::new("dict", "a*", "KEY VALUE...: A map of the pairs.", |e, a| {
        let mut entries = Vec::with_capacity(a.len().div_ceil(2));
        for pair in a.chunks(2) {
            let value = pair.get(1).cloned().unwrap_or_else(|| Value::string(""));
            entries.push(entry(&format::to_string(&mut e.budget, &pair[0])?, value));
        }
        Ok(if a.iter().step_by(2).any(Value::is_opaque) { Value::unknown() } else { Value::map(MapKind::Any, entries) })
    })
    .taking_unknowns(),
    F::new("get", "ms", "MAP KEY: The value under the key, or \"\".", |e, a| get(e, &a[0], &a[1]).map_or(text(""), Ok)),
    F::new("hasKey", "ms", "MAP KEY: Whether the map has the key.", |e, a| truth(get(e, &a[0], &a[1]).is_some())),
    F::new("set", "msa", "MAP KEY VALUE: Puts the value into the map, and gives the map.", |e, a| {
        if let Some(map) = a[0].as_map() {
            // Under a placeholder for its key, the entry tells whoever reads the map that it has more.
            let key = format::to_string(&mut e.budget, &a[1])?;
            put(e, map, entry(&key, a[2].clone()))?;
        }
        Ok(a[0].clone())
    })
    .taking_unknowns(),
    F::new("unset", "ms", "MAP KEY: Takes the key out of the map, and gives the map.", |e, a| {
        if let Some(map) = a[0].as_map() {
            e.note_change(map, a[1].str(), None);
            map.remove(a[1].str());
        }
        Ok(a[0].clone())
    }),
    F::new("keys", "m*", "MAP...: The keys of the maps, in no fixed order.", |e, a| {
        list(e, ListKind::Strings, a.iter().flat_map(entries).map(|it| it.key_value()))
    }),
    F::new("values", "m", "MAP: The values of the map, in no fixed order.", |e, a| {
        list(e, ListKind::Any, entries(&a[0]).into_iter().map(|it| it.value))
    }),
    F::new("pluck", "sm*", "KEY MAP...: What each of the maps has under the key.", |e, a| {
        list(e, ListKind::Any, a[1..].iter().filter_map(|map| map.get(a[0].str())))
    }),
    F::new("pick", "ms*", "MAP KEY...: A new map with only these keys.", |e, a| filtered(e, a, true)),
    F::new("omit", "ms*", "MAP KEY...: A new map without these keys.", |e, a| filtered(e, a, false)),
    F::new("dig", "aaaa*", "KEY... FALLBACK MAP: The value at a path of keys, or else the fallback.", |e, a| {
        let (keys, mut value) = (&a[..a.len() - 2], a[a.len() - 1].clone());
        for key in keys {
            value = match value.as_map() {
                _ if value.is_unknown() => break,
                Some(_) if key.is_str() => match get(e, &value, key) {
                    Some(inner) => inner,
                    None => return Ok(a[keys.len()].clone()),
                },
                Some(_) => return refuse(format!("takes strings as keys, but one is {}", key.noun())),
                None => return refuse(format!("goes through maps, but a value on its way is {}", value.noun())),
            };
        }
        Ok(value)
    }),
    F::new("merge mustMerge", "mm*", "MAP OTHER...: Fills what is empty in the first map from the others.", |e, a| {
        merge_all(e, a, false)
    }),
    F::new(
        "mergeOverwrite mustMergeOverwrite",
        "mm*",
        "MAP OTHER...: Writes the other maps over the first. The last wins.",
        |e, a| merge_all(e, a, true),
    ),
];

fn get(engine: &mut Engine, map: &Value, key: &Value) -> Option<Value> {
    let found = map.get(key.str());
    // A chart cannot ask its user for a key of a map that it has made itself.
    if !matches!(map.origin.source, Source::Node(..)) {
        engine.note_read(map, key.str(), found.as_ref().unwrap_or(&Value::default()));
        return found;
    }
    let seen = engine.looked_up(map, key.str(), found.clone().unwrap_or_default());
    if matches!(seen.data, Data::Unknown { is_set: true }) { Some(seen) } else { found }
}

fn entry(key: &Value, value: Value) -> Entry {
    Entry { key: key.str().into(), key_origin: key.main_origin(), value }
}

fn entries(map: &Value) -> Vec<Entry> {
    map.as_map().map(|map| map.entries().clone()).unwrap_or_default()
}

fn put(engine: &mut Engine, map: &Rc<Map>, entry: Entry) -> Result<(), Limit> {
    if entry.value.is_collection() && engine.altered.last().is_none_or(|last| !Rc::ptr_eq(last, map)) {
        engine.altered.push(map.clone());
    }
    engine.note_change(map, &entry.key, Some(&entry.value));
    map.insert(entry);
    engine.budget.spend(map.len() / 64)
}

fn filtered(engine: &mut Engine, arguments: &[Value], keeps_named: bool) -> Outcome {
    let mut entries = entries(&arguments[0]);
    engine.budget.spend(entries.len())?;
    entries.retain(|entry| arguments[1..].iter().any(|key| key.str() == entry.key) == keeps_named);
    Ok(Value::map(MapKind::Any, entries).with(arguments[0].origin))
}

fn merge_all(engine: &mut Engine, maps: &[Value], overwrites: bool) -> Outcome {
    if let Some(target) = maps[0].as_map() {
        maps[1..].iter().try_for_each(|source| merge(engine, target, source, overwrites, 0))?;
    }
    Ok(maps[0].clone())
}

/// `false`, 0 and "" count as empty, and what is taken over is shared with its source.
fn merge(engine: &mut Engine, target: &Rc<Map>, source: &Value, overwrites: bool, depth: usize) -> Result<(), Limit> {
    for entry in entries(source) {
        engine.budget.descend(depth)?;
        let (old, new) = (target.get(&entry.key).unwrap_or_default(), &entry.value);
        let is_taken = match (old.as_map(), &old.data) {
            _ if new.is_nil() => overwrites,
            (Some(inner), _) if new.as_map().is_some() => {
                if !new.as_map().is_some_and(|same| Rc::ptr_eq(inner, same)) {
                    merge(engine, inner, new, overwrites, depth + 1)?;
                }
                inner.len() == 0
            }
            (_, Data::List(list)) if !list.items.is_empty() && new.as_list().is_none() => false,
            _ => overwrites || old.truth() == Some(false),
        };
        if is_taken {
            put(engine, target, entry)?;
        }
    }
    Ok(())
}
