//! Lists, and what works on lists and maps alike.

use super::{Function as F, Outcome, int, list, truth};
use crate::template::fault::{Stop, refuse};
use crate::template::{Data, Engine, ListKind, MapKind, Value};

pub const ALL: &[F] = &[
    F::new("list tuple", "a*", "ITEM...: A list of the items.", |e, a| any(e, a.iter())).taking_unknowns(),
    F::new("len", "a", "VALUE: The number of items, entries or bytes.", |_, a| match (&a[0].data, a[0].as_map()) {
        (Data::Str(..) | Data::Binary(_), _) => int(a[0].bytes().len() as i64),
        (Data::Bytes(blob), _) => blob.bytes().map_or(Ok(Value::unknown()), |bytes| int(bytes.len() as i64)),
        (Data::List(list), _) => int(list.items.len() as i64),
        (_, Some(map)) => int(map.len() as i64),
        _ => refuse(format!("takes a list, a map or a string, but its value is {}", a[0].noun())),
    }),
    F::new("index", "aa*", "VALUE KEY...: What a map or a list has under each key or number in turn.", |e, a| {
        a[1..].iter().try_fold(a[0].clone(), |holder, key| index(e, &holder, key))
    }),
    F::new("first mustFirst", "a", "LIST: The first item.", |_, a| {
        Ok(items(&a[0])?.first().cloned().unwrap_or_default())
    }),
    F::new("last mustLast", "a", "LIST: The last item.", |_, a| Ok(items(&a[0])?.last().cloned().unwrap_or_default())),
    F::new("rest mustRest", "a", "LIST: All items but the first.", |e, a| match items(&a[0])? {
        [] => list(e, ListKind::Nil, []),
        [_, rest @ ..] => any(e, rest.iter()),
    }),
    F::new("initial mustInitial", "a", "LIST: All items but the last.", |e, a| match items(&a[0])? {
        [] => list(e, ListKind::Nil, []),
        [initial @ .., _] => any(e, initial.iter()),
    }),
    F::new("append push mustAppend mustPush", "aa", "LIST ITEM: A new list, with the item at its end.", |e, a| {
        if a[0].is_unknown() { Ok(a[0].clone()) } else { any(e, items(&a[0])?.iter().chain(&a[1..])) }
    })
    .taking_unknowns(),
    F::new("prepend mustPrepend", "aa", "LIST ITEM: A new list, with the item at its start.", |e, a| {
        any(e, a[1..].iter().chain(items(&a[0])?))
    }),
    F::new("concat", "a*", "LIST...: The items of all the lists.", |e, a| {
        let lists = a.iter().map(items).collect::<Result<Vec<_>, _>>()?;
        let kind = if lists.iter().all(|it| it.is_empty()) { ListKind::Nil } else { ListKind::Any };
        list(e, kind, lists.into_iter().flatten().cloned())
    }),
    F::new("reverse mustReverse", "a", "LIST: The items, last first.", |e, a| any(e, items(&a[0])?.iter().rev())),
    F::new("compact mustCompact", "a", "LIST: The items that are not empty.", |e, a| {
        let all = items(&a[0])?;
        if all.iter().any(|it| it.truth().is_none()) {
            return Ok(Value::unknown());
        }
        any(e, all.iter().filter(|it| it.truth() == Some(true)))
    }),
    F::new("uniq mustUniq", "a", "LIST: The items, each once.", |e, a| {
        let mut kept = Vec::new();
        for item in items(&a[0])? {
            if !holds(e, &kept, item)? {
                kept.push(item.clone());
            }
        }
        any(e, kept.iter())
    }),
    F::new("without mustWithout", "aa*", "LIST ITEM...: The list without these items.", |e, a| {
        let mut kept = Vec::new();
        for item in items(&a[0])? {
            if item.truth().is_none() {
                return Ok(Value::unknown());
            }
            kept.extend((!holds(e, &a[1..], item)?).then_some(item));
        }
        any(e, kept.into_iter())
    }),
    F::new("has mustHas", "aa", "ITEM LIST: Whether the list holds the item.", |e, a| {
        let all = if a[1].is_nil() { &[] } else { items(&a[1])? };
        let is_there = holds(e, all, &a[0])?;
        if !is_there && all.iter().any(Value::is_opaque) { Ok(Value::unknown()) } else { truth(is_there) }
    }),
    F::new("slice mustSlice", "aa*", "LIST START END: The items from START up to END, which are optional.", |e, a| {
        let all = items(&a[0])?;
        let bound = |at: usize, otherwise| a.get(at).map_or(otherwise, |it| it.to_int() as usize);
        match (all.get(bound(1, 0)..bound(2, all.len())), &a[0].data) {
            _ if all.is_empty() => Ok(Value::default()),
            (Some(part), Data::List(whole)) => list(e, whole.kind, part.iter().cloned()),
            _ => refuse("reaches outside its list"),
        }
    }),
    F::new("chunk mustChunk", "ia", "SIZE LIST: The items, in lists of this size.", |e, a| {
        let Ok(size @ 1..) = usize::try_from(a[0].to_int()) else { return refuse("takes a size of at least 1") };
        let chunks = items(&a[1])?.chunks(size).map(|chunk| any(e, chunk.iter())).collect::<Result<Vec<_>, _>>()?;
        any(e, chunks.iter())
    }),
    F::new("deepCopy mustDeepCopy", "a", "VALUE: A copy that `set` and `merge` can change by itself.", |e, a| {
        if a[0].is_nil() { refuse("takes no value that is not set") } else { Ok(a[0].copied(&mut e.budget, 0)?) }
    }),
];

fn any<'a>(engine: &mut Engine, items: impl Iterator<Item = &'a Value>) -> Outcome {
    list(engine, ListKind::Any, items.cloned())
}

fn items(value: &Value) -> Result<&[Value], Stop> {
    value.as_list().map_or_else(|| refuse(format!("takes a list, but its value is {}", value.noun())), Ok)
}

fn holds(engine: &mut Engine, items: &[Value], wanted: &Value) -> Result<bool, Stop> {
    for item in items {
        if !item.is_opaque() && item.deep_equal(wanted, &mut engine.budget, 0)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn index(engine: &mut Engine, holder: &Value, key: &Value) -> Outcome {
    let position = |length: usize| match key.as_int() {
        Some(at) if (0..length as i64).contains(&at) => Ok(at as usize),
        Some(at) => refuse(format!("finds nothing at {at}, since the length is {length}")),
        None => refuse(format!("takes a whole number for a list, but its key is {}", key.noun())),
    };
    match (&holder.data, holder.as_map()) {
        (Data::Unknown { .. }, _) => Ok(Value::unknown()),
        (Data::List(list), _) => Ok(list.items[position(list.items.len())?].clone()),
        (Data::Str(text, _), _) if key.as_int().is_some() => int(text.as_bytes()[position(text.len())?].into()),
        (_, Some(map)) if key.is_str() => {
            let missing = || if matches!(map.kind, MapKind::Strings) { Value::string("") } else { Value::default() };
            Ok(engine.looked_up(holder, key.str(), map.get(key.str()).unwrap_or_else(missing)))
        }
        (_, Some(_)) => refuse(format!("takes a string for a map, but its key is {}", key.noun())),
        _ => refuse(format!("takes a map or a list, but its value is {}", holder.noun())),
    }
}
