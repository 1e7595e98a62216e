//! The three kinds of patch that a mutation can be, and what is left of one that may not be applied.

pub mod apply;
pub mod json;
pub mod strategic;

use super::request::Request;
use super::value::{NULL, Value};
use super::verdict::{Doubt, Verdict};

/// Gives a request its patched object. With a `doubt`, the patch may not be applied at all.
pub fn take(request: &mut Request, patched: Result<Value, Verdict>, doubt: Option<Doubt>) -> Verdict {
    let patched = match patched {
        Ok(patched) => patched,
        Err(Verdict::Unknown(doubt)) => {
            request.may_differ = true;
            return Verdict::Unknown(doubt);
        }
        Err(verdict) => return verdict.doubted(doubt),
    };
    let verdict = match doubt.or_else(|| added_doubt(&request.object, &patched)) {
        Some(doubt) if patched != request.object => Verdict::Unknown(doubt),
        _ => Verdict::Pass,
    };
    request.object = if doubt.is_some() { blurred(&request.object, &patched) } else { patched };
    verdict
}

/// Why a value that a patch has written is unknown, if one is. What it has only copied does not count.
fn added_doubt(before: &Value, after: &Value) -> Option<Doubt> {
    if before == after {
        return None;
    }
    let in_items = after.items().iter().filter(|it| !before.items().contains(it)).map(|item| {
        let partner = before.items().iter().find(|it| it.origin.is_some() && it.origin == item.origin);
        (partner.unwrap_or(&NULL), item)
    });
    let in_entries = after.entries().map(|(key, value)| (before.get(key), value));
    after.doubt().or_else(|| in_items.chain(in_entries).find_map(|(before, after)| added_doubt(before, after)))
}

/// `before`, in which all is unknown that differs in `after`.
pub fn blurred(before: &Value, after: &Value) -> Value {
    let unknown = Value::unknown(Doubt::Mutation);
    if before == after {
        return before.clone();
    }
    // A map that would be added is taken to be there, so that the keys which it would not have stay absent.
    if (before.is_map() || before.is_null()) && after.is_map() {
        let keys = before.entries().chain(after.entries()).map(|(key, _)| key);
        return Value::map(keys.map(|key| (key, blurred(before.get(key), after.get(key))))).written_at(before.origin);
    }
    if !before.is_list() || !after.is_list() {
        return unknown;
    }
    let partner =
        |item: &Value| after.items().iter().find(|it| it.origin == item.origin && (it.origin.is_some() || *it == item));
    let mut items: Vec<Value> = Vec::new();
    for item in before.items() {
        items.push(partner(item).map_or(unknown.clone(), |it| blurred(item, it)));
    }
    if after.items().len() > items.len() {
        items.push(unknown);
    }
    Value::from(items).written_at(before.origin)
}

/// Whether two items of a list stand for the same thing, by the list's keys.
fn is_same_item(left: &Value, right: &Value, keys: &[&str]) -> bool {
    let agree = |key: &&str| left.get(key) == right.get(key) || left.get(key).is_null() || right.get(key).is_null();
    left.get(keys[0]) == right.get(keys[0]) && keys[1..].iter().all(agree)
}
