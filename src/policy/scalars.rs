//! Wildcards, durations, numbers and versions, as Kyverno reads and prints them.

use super::value::{Data, Value};
use crate::kube::Quantity;
use crate::template::Version;

pub const SECOND: i64 = 1_000_000_000;

pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?'])
}

/// `*` stands for any text, and `?` for one character.
pub fn wildcard_matches(pattern: &str, text: &str) -> bool {
    if !has_wildcard(pattern) {
        return pattern == text;
    }
    let (mut pattern, mut text) = (pattern.chars(), text.chars());
    // Where to go on if the last `*` has to take one more character.
    let mut retry = None;
    loop {
        let wanted = pattern.next();
        if wanted == Some('*') {
            retry = Some((pattern.clone(), text.clone()));
            continue;
        }
        match (wanted, text.next()) {
            (None, None) => return true,
            (Some(wanted), Some(found)) if wanted == found || wanted == '?' => continue,
            _ => {}
        }
        let Some((after_star, rest)) = &mut retry else { return false };
        if rest.next().is_none() {
            return false;
        }
        (pattern, text) = (after_star.clone(), rest.clone());
    }
}

/// The nanoseconds in a text such as `1h30m`.
pub fn parse_duration(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let is_in_number = |it: char| it.is_ascii_digit() || it == '.';
    let mut total = 0_i64;
    loop {
        let (number, after) = rest.split_at(rest.find(|it| !is_in_number(it))?);
        let (unit, after) = after.split_at(after.find(is_in_number).unwrap_or(after.len()));
        let length = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => 60 * SECOND,
            "h" => 3600 * SECOND,
            _ => return None,
        };
        let part = match number.parse::<i64>() {
            Ok(whole) => whole.checked_mul(length)?,
            Err(_) => (number.parse::<f64>().ok()? * length as f64).round() as i64,
        };
        (total, rest) = (total.checked_add(part)?, after);
        if rest.is_empty() {
            return Some(if text.starts_with('-') { -total } else { total });
        }
    }
}

/// Such as `1h30m0s` or `1.5ms`.
pub fn format_duration(nanoseconds: i64) -> String {
    let (sign, size) = (if nanoseconds < 0 { "-" } else { "" }, nanoseconds.unsigned_abs());
    let seconds = (size % (60 * SECOND as u64)) as f64 / 1e9;
    let minutes = size / (60 * SECOND as u64);
    match size {
        0 => "0s".to_owned(),
        1..1_000 => format!("{sign}{size}ns"),
        1_000..1_000_000 => format!("{sign}{}µs", size as f64 / 1e3),
        1_000_000..1_000_000_000 => format!("{sign}{}ms", size as f64 / 1e6),
        _ if minutes == 0 => format!("{sign}{seconds}s"),
        _ if minutes < 60 => format!("{sign}{minutes}m{seconds}s"),
        _ => format!("{sign}{}h{}m{seconds}s", minutes / 60, minutes % 60),
    }
}

/// Unlike the API server, Kyverno takes no spaces around a quantity.
pub fn parse_quantity(text: &str) -> Option<Quantity> {
    if text.trim() == text { Quantity::parse(text) } else { None }
}

/// A version with all three numbers, and no `v`.
pub fn parse_version(text: &str) -> Option<Version> {
    Version::parse(text).filter(|it| it.to_string() == text)
}

/// The text of a string, a number or a boolean.
pub fn scalar_text(value: &Value) -> Option<String> {
    match &value.data {
        Data::Str(text) => Some(text.to_string()),
        Data::Bool(value) => Some(value.to_string()),
        Data::Int(number) => Some(number.to_string()),
        Data::Float(number) => Some(number.to_string()),
        _ => None,
    }
}

/// JSON as Go writes it, which spells out the characters that mean something in HTML.
pub fn json_text(value: &Value) -> String {
    value.to_json().to_string().replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026")
}
