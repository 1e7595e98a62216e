//! The operators of a condition, such as `Equals` and `AnyNotIn`.

use std::cmp::Ordering;

use super::pattern;
use crate::policy::scalars::{SECOND, parse_duration, parse_quantity, parse_version, scalar_text, wildcard_matches};
use crate::policy::value::{Data, Value};
use crate::policy::verdict::{Doubt, Stop, Truth, all, any, not};

pub const ALL: [&str; 18] = [
    "Equals",
    "NotEquals",
    "AnyIn",
    "AllIn",
    "AnyNotIn",
    "AllNotIn",
    "GreaterThan",
    "GreaterThanOrEquals",
    "LessThan",
    "LessThanOrEquals",
    "DurationGreaterThan",
    "DurationGreaterThanOrEquals",
    "DurationLessThan",
    "DurationLessThanOrEquals",
    "Equal",
    "NotEqual",
    "In",
    "NotIn",
];

/// `operator` is in lower case. Where the types do not suit it, an operator and its opposite are both false.
pub fn holds(operator: &str, key: &Value, value: &Value) -> Result<bool, Stop> {
    let (key, value) = (key.known()?, value.known()?);
    let order = match operator {
        "equal" | "equals" => return Ok(are_equal(key, value)? == Some(true)),
        "notequal" | "notequals" => return Ok(are_equal(key, value)? == Some(false)),
        "anyin" | "allin" | "anynotin" | "allnotin" => return Ok(is_in(operator, key, value)?),
        "in" | "notin" => return Ok(is_in_older_sense(key, value)? == Some(operator == "in")),
        _ if operator.starts_with("duration") => {
            let length = |it: &Value| parse_duration(it.text()).or(seconds(it));
            length(key).zip(length(value)).map(|(key, value)| key.cmp(&value))
        }
        _ => order(key, value),
    };
    let wanted: &[Ordering] = match operator.trim_start_matches("duration") {
        "greaterthan" => &[Ordering::Greater],
        "greaterthanorequals" => &[Ordering::Greater, Ordering::Equal],
        "lessthan" => &[Ordering::Less],
        "lessthanorequals" => &[Ordering::Less, Ordering::Equal],
        _ => return Err(Stop::Error("a condition has no such operator")),
    };
    Ok(order.is_some_and(|it| wanted.contains(&it)))
}

/// A number of whole seconds, in nanoseconds.
fn seconds(value: &Value) -> Option<i64> {
    Some((value.number()? as i64).saturating_mul(SECOND))
}

/// If one of the two is a duration, and the other one is too or is a number.
fn duration_order(key: &Value, value: &Value) -> Option<Ordering> {
    let duration = |it: &Value| if it.text() == "0" { None } else { parse_duration(it.text()) };
    duration(key).or(duration(value))?;
    Some(duration(key).or(seconds(key))?.cmp(&duration(value).or(seconds(value))?))
}

fn as_number(value: &Value) -> Option<f64> {
    value.number().or_else(|| value.text().parse().ok())
}

fn are_equal(key: &Value, value: &Value) -> Result<Option<bool>, Doubt> {
    Ok(match &key.data {
        Data::Null => None,
        Data::Int(_) | Data::Float(_) => Some(key.number() == as_number(value)),
        Data::Str(text) => match (duration_order(key, value), parse_quantity(text), value.str()) {
            (Some(order), ..) => Some(order.is_eq()),
            (None, Some(amount), Some(other)) if !other.is_empty() => parse_quantity(other).map(|it| it == amount),
            (None, _, pattern) => Some(pattern.is_some_and(|it| wildcard_matches(it, text))),
        },
        _ => Some(key.equals(value)?),
    })
}

fn order(key: &Value, value: &Value) -> Option<Ordering> {
    let by_quantity = || Some(parse_quantity(key.str()?)?.cmp(&parse_quantity(value.str()?)?));
    let by_number = || as_number(key)?.partial_cmp(&as_number(value)?);
    let by_version = || Some(parse_version(key.text())?.compare(&parse_version(value.text())?));
    duration_order(key, value).or_else(by_quantity).or_else(by_number).or_else(by_version)
}

/// A value as Go prints it.
fn printed(value: &Value) -> Result<String, Doubt> {
    let joined = |parts: Result<Vec<String>, Doubt>| parts.map(|it| it.join(" "));
    Ok(match &value.known()?.data {
        Data::List(items) => format!("[{}]", joined(items.iter().map(printed).collect())?),
        Data::Map(_) => {
            let pairs = value.entries().map(|(key, value)| Ok(format!("{key}:{}", printed(value)?)));
            format!("map[{}]", joined(pairs.collect())?)
        }
        _ => scalar_text(value).unwrap_or_else(|| "<nil>".to_owned()),
    })
}

/// Either side may have wildcards.
fn is_among(item: &Value, list: &[Value]) -> Truth {
    any(list.iter().map(|other| {
        let (item, other) = (printed(item)?, printed(other)?);
        Ok(wildcard_matches(&item, &other) || wildcard_matches(&other, &item))
    }))
}

/// The strings of a text that holds them as a JSON list. `None` for any other JSON, and itself for any other text.
fn listed_in(value: &Value) -> Option<Vec<Value>> {
    let Some(parsed) = Value::parse_json(value.text()) else { return Some(vec![value.clone()]) };
    let is_strings = parsed.is_null() || (parsed.is_list() && parsed.items().iter().all(|it| it.str().is_some()));
    is_strings.then(|| parsed.items().to_vec())
}

fn is_in(operator: &str, key: &Value, value: &Value) -> Truth {
    let (wants_any, is_negated) = (operator.starts_with("any"), operator.contains("not"));
    let is_range = pattern::range(value.text(), "-").is_some();
    let is_in_range = |item: &Value| Ok(pattern::scalar_matches(&printed(item)?.into(), value));
    if let Some(text) = scalar_text(key) {
        let found = match &value.data {
            Data::List(items) => is_among(key, items)?,
            Data::Str(pattern) if wildcard_matches(pattern, &text) => true,
            Data::Str(_) if is_range => is_in_range(key)?,
            Data::Str(_) if let Some(items) = listed_in(value) => items.iter().any(|it| it.text() == text),
            _ => return Ok(false),
        };
        return Ok(found != is_negated);
    }
    if !key.is_list() {
        return Ok(false);
    }
    let candidates = match &value.data {
        Data::List(items) => items.to_vec(),
        Data::Str(text) if key.items().len() == 1 && printed(&key.items()[0])? == *text => return Ok(!is_negated),
        Data::Str(_) if let Some(items) = listed_in(value) => items,
        Data::Int(_) | Data::Float(_) | Data::Bool(_) if wants_any => vec![value.clone()],
        _ => return Ok(false),
    };
    let each = key.items().iter().map(|item| {
        let found = if is_range { is_in_range(item) } else { is_among(item, &candidates) };
        if is_negated { not(found) } else { found }
    });
    if wants_any { any(each) } else { all(each) }
}

/// `In` and `NotIn`, which are deprecated. In a list, they know no wildcards.
fn is_in_older_sense(key: &Value, value: &Value) -> Result<Option<bool>, Doubt> {
    let text = scalar_text(key.certain()?);
    if text.as_ref().is_some_and(|text| value.str().is_some_and(|it| wildcard_matches(it, text))) {
        return Ok(Some(true));
    }
    let candidates = match &value.certain()?.data {
        Data::List(items) if text.is_some() => return is_among(key, items).map(Some),
        Data::List(items) => items.to_vec(),
        Data::Str(_) if key.items() == std::slice::from_ref(value) => return Ok(Some(true)),
        Data::Str(json)
            if json.starts_with('[')
                && let Some(items) = listed_in(value) =>
        {
            items
        }
        _ => return Ok(None),
    };
    Ok(match text {
        Some(text) => Some(candidates.iter().any(|it| it.text() == text)),
        None if key.is_list() && candidates.iter().all(|it| it.str().is_some()) => {
            Some(key.items().iter().all(|it| candidates.contains(it)))
        }
        None => None,
    })
}
