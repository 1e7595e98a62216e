//! The functions of standard JMESPath.

use std::cmp::Ordering;

use super::kyverno;
use crate::policy::scalars::json_text;
use crate::policy::trail::Trail;
use crate::policy::value::{Data, Value};
use crate::policy::verdict::{Stop, WRONG_TYPE, any};

pub const NO_SUCH_FUNCTION: Stop = Stop::Error("it calls a function that does not exist, or with other arguments");

pub fn text(value: &Value) -> Result<&str, Stop> {
    value.known()?.str().ok_or(WRONG_TYPE)
}

pub fn number(value: &Value) -> Result<f64, Stop> {
    value.known()?.number().ok_or(WRONG_TYPE)
}

pub fn list(value: &Value) -> Result<&[Value], Stop> {
    if value.known()?.is_list() { Ok(value.items()) } else { Err(WRONG_TYPE) }
}

pub fn map(value: &Value) -> Result<&Value, Stop> {
    if value.known()?.is_map() { Ok(value) } else { Err(WRONG_TYPE) }
}

pub fn call(name: &str, arguments: &[Value], trail: &Trail) -> Result<Value, Stop> {
    Ok(match (name, arguments) {
        ("abs", [it]) => number(it)?.abs().into(),
        ("ceil", [it]) => number(it)?.ceil().into(),
        ("floor", [it]) => number(it)?.floor().into(),
        ("avg", [it]) => (list(it)?.iter().map(number).sum::<Result<f64, _>>()? / it.items().len() as f64).into(),
        ("contains", [whole, part]) => match whole.str() {
            Some(whole) => part.known()?.str().is_some_and(|part| whole.contains(part)).into(),
            None => any(list(whole)?.iter().map(|it| it.equals(part)))?.into(),
        },
        ("starts_with", [whole, part]) => text(whole)?.starts_with(text(part)?).into(),
        ("ends_with", [whole, part]) => text(whole)?.ends_with(text(part)?).into(),
        ("join", [glue, parts]) => {
            trail.spend(text(glue)?.len() * parts.items().len() / 16)?;
            list(parts)?.iter().map(text).collect::<Result<Vec<_>, _>>()?.join(text(glue)?).into()
        }
        ("keys", [it]) => {
            let key = |(key, value): (&str, &Value)| match it.has(key) {
                Ok(_) => Value::from(key).written_at(value.origin),
                Err(doubt) => Value::unknown(doubt),
            };
            map(it)?.entries().map(key).collect()
        }
        ("values", [it]) => map(it)?.children().cloned().collect(),
        ("length", [it]) => match &it.known()?.data {
            Data::Str(text) => text.chars().count().into(),
            Data::List(_) | Data::Map(_) => it.count()?.into(),
            _ => return Err(WRONG_TYPE),
        },
        ("merge", [_, ..]) => {
            Value::map(arguments.iter().map(map).collect::<Result<Vec<_>, _>>()?.into_iter().flat_map(cloned_entries))
        }
        ("not_null", [_, ..]) => arguments.iter().find(|it| it.is_set()).cloned().unwrap_or_default(),
        ("reverse", [it]) => match it.str() {
            Some(text) => text.chars().rev().collect::<String>().into(),
            None => list(it)?.iter().rev().cloned().collect(),
        },
        ("max" | "min" | "sort", [it]) => call_with_keys(&format!("{name}_by"), it, list(it)?.to_vec())?,
        ("to_array", [it]) if it.known()?.is_list() => it.clone(),
        ("to_array", [it]) => vec![it.clone()].into(),
        ("to_string", [it]) if it.str().is_some() => it.clone(),
        ("to_string", [it]) => json_text(it.certain()?).into(),
        ("to_number", [it]) => {
            let parsed = it.known()?.number().or_else(|| it.text().parse().ok());
            Value::from(parsed.map_or(Data::Null, Data::Float)).written_at(it.origin)
        }
        ("type", [it]) => match it.known()?.data {
            Data::Bool(_) => "boolean".into(),
            Data::Int(_) | Data::Float(_) => "number".into(),
            Data::Str(_) => "string".into(),
            Data::List(_) => "array".into(),
            Data::Map(_) => "object".into(),
            _ => "null".into(),
        },
        _ => return kyverno::call(name, arguments, trail),
    })
}

fn cloned_entries(map: &Value) -> impl Iterator<Item = (&str, Value)> {
    map.entries().map(|(key, value)| (key, value.clone()))
}

/// A function that takes an expression. `keys` is what that gives for each of `items`.
pub fn call_with_keys(name: &str, items: &Value, keys: Vec<Value>) -> Result<Value, Stop> {
    let items = list(items)?;
    if name == "map" {
        return Ok(keys.into());
    }
    for key in &keys {
        key.known()?;
    }
    if !keys.iter().all(|it| it.number().is_some()) && !keys.iter().all(|it| it.str().is_some()) {
        return Err(WRONG_TYPE);
    }
    let order = |left: &(&Value, &Value), right: &(&Value, &Value)| -> Ordering {
        let by_number = left.0.number().unwrap_or(0.0).total_cmp(&right.0.number().unwrap_or(0.0));
        by_number.then_with(|| left.0.text().cmp(right.0.text()))
    };
    let mut pairs: Vec<(&Value, &Value)> = keys.iter().zip(items).collect();
    let chosen = match name {
        "min_by" => pairs.into_iter().min_by(order),
        // Of several that are equal, the first one counts.
        "max_by" => pairs.into_iter().rev().max_by(order),
        "sort_by" => {
            pairs.sort_by(order);
            return Ok(pairs.into_iter().map(|(_, item)| item.clone()).collect());
        }
        _ => return Err(NO_SUCH_FUNCTION),
    };
    Ok(chosen.map(|(_, item)| item.clone()).unwrap_or_default())
}
