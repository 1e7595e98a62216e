//! `toToml`.

use super::json::{self, Layout};
use super::plain;
use crate::template::fault::{Budget, Limit, MAX_TEXT_BYTES, Stop, refuse};
use crate::template::{Data, Value, format};

pub fn encode(budget: &mut Budget, value: &Value) -> Result<Value, Stop> {
    let (mut out, value) = (String::new(), plain(value));
    if holds_unknown(budget, &value, 0)? {
        return Ok(Value::unknown());
    }
    match value.data {
        Data::Map(_) => table(&value, &mut Vec::new(), &mut out)?,
        Data::Null | Data::Nothing => {}
        _ => inline(&value, &mut out)?,
    }
    Ok(Value::string(&out))
}

/// It also holds the value against the limits, so that writing it need not.
fn holds_unknown(budget: &mut Budget, value: &Value, depth: usize) -> Result<bool, Limit> {
    budget.descend(depth)?;
    budget.spend_text(value.str().len())?;
    let mut found = value.is_opaque();
    for (_, member) in members(value) {
        found |= holds_unknown(budget, &member, depth + 1)?;
    }
    Ok(found)
}

/// The items of a list, or the entries of a map that are not null, each with its key as TOML writes it.
fn members(value: &Value) -> Vec<(String, Value)> {
    let key = |key: &str| {
        let mut out = String::new();
        match !key.is_empty() && key.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_' || it == b'-') {
            true => out.push_str(key),
            false => json::string(key, Layout::Raw, &mut out),
        }
        out
    };
    match &value.data {
        Data::List(list) => list.items.iter().map(|item| (String::new(), plain(item))).collect(),
        Data::Map(map) => {
            map.entries().iter().map(|it| (key(&it.key), plain(&it.value))).filter(|it| !it.1.is_nil()).collect()
        }
        _ => Vec::new(),
    }
}

fn has_heading(value: &Value) -> bool {
    let is_map = |value: &Value| matches!(value.data, Data::Map(_));
    is_map(value) || value.as_list().is_some_and(|items| !items.is_empty() && items.iter().all(is_map))
}

fn table(map: &Value, path: &mut Vec<String>, out: &mut String) -> Result<(), Stop> {
    let (tables, scalars): (Vec<_>, Vec<_>) = members(map).into_iter().partition(|(_, value)| has_heading(value));
    let margin = "  ".repeat(path.len());
    for (key, value) in scalars {
        *out += &format!("{margin}{key} = ");
        inline(&value, out)?;
        out.push('\n');
    }
    for (key, value) in tables {
        path.push(key);
        let is_list = value.as_list().is_some();
        for item in value.as_list().unwrap_or(std::slice::from_ref(&value)) {
            if out.len() > MAX_TEXT_BYTES {
                return Err(Limit::Text.into());
            } else if !out.is_empty() && (is_list || path.len() == 1) {
                out.push('\n');
            }
            let name = path.join(".");
            *out += &if is_list { format!("{margin}[[{name}]]\n") } else { format!("{margin}[{name}]\n") };
            table(&plain(item), path, out)?;
        }
        path.pop();
    }
    Ok(())
}

fn inline(value: &Value, out: &mut String) -> Result<(), Stop> {
    match &value.data {
        Data::Str(text, _) => json::string(text, Layout::Raw, out),
        Data::Bool(value) => *out += &value.to_string(),
        Data::Int(number) | Data::Int64(number) => *out += &number.to_string(),
        Data::Float(number) => {
            let text = format::float(*number);
            *out += &if text.contains(['.', 'e']) { text } else { text + ".0" };
        }
        Data::List(_) | Data::Map(_) => {
            let is_list = value.as_list().is_some();
            out.push(if is_list { '[' } else { '{' });
            let mut members = members(value);
            members.sort_by_key(|(_, member)| !is_list && has_heading(member));
            for (at, (key, member)) in members.iter().enumerate() {
                *out += &format!("{}{key}{}", if at > 0 { ", " } else { "" }, if is_list { "" } else { " = " });
                inline(member, out)?;
            }
            out.push(if is_list { ']' } else { '}' });
        }
        _ => return refuse("cannot write a list that holds a null"),
    }
    Ok(())
}
