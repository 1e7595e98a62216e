//! The functions that Kyverno adds to JMESPath.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use data_encoding::HEXLOWER;
use regex::NoExpand;
use sha1::{Digest, Sha1};
use sha2::Sha256;

use super::functions::{list, map, number, text};
use super::{arithmetic, time};
use crate::kube::startup::path;
use crate::policy::images;
use crate::policy::scalars::{parse_version, scalar_text, wildcard_matches};
use crate::policy::trail::Trail;
use crate::policy::value::Value;
use crate::policy::verdict::{Doubt, Stop, WRONG_TYPE, all};
use crate::schema::with_go_regex;
use crate::template::{Version, VersionRange};

const UNREADABLE: Stop = Stop::Error("a function cannot read its argument");
const MAY_BE_UNREADABLE: Stop = Stop::Unsure("a regex, a range of versions or a YAML text cannot be read");

/// A string, or a number as its text.
fn printed(value: &Value) -> Result<String, Stop> {
    if value.known()?.bool().is_some() {
        return Err(WRONG_TYPE);
    }
    scalar_text(value).ok_or(WRONG_TYPE)
}

pub fn call(name: &str, arguments: &[Value], trail: &Trail) -> Result<Value, Stop> {
    if name.contains("replace") && arguments.len() >= 3 {
        // The replacement may be put in between every two characters.
        let longest = arguments[0].text().len().max(arguments[1].text().len());
        trail.spend(longest * arguments[2].text().len() / 16)?;
    }
    Ok(match (name, arguments) {
        ("compare", [left, right]) => (text(left)?.cmp(text(right)?) as i64).into(),
        ("equal_fold", [left, right]) => (text(left)?.to_lowercase() == text(right)?.to_lowercase()).into(),
        ("replace", [whole, old, new, count]) if number(count)? >= 0.0 => {
            text(whole)?.replacen(text(old)?, text(new)?, number(count)? as usize).into()
        }
        ("replace", [whole, old, new, _]) | ("replace_all", [whole, old, new]) => {
            text(whole)?.replace(text(old)?, text(new)?).into()
        }
        ("to_upper", [it]) => text(it)?.to_uppercase().into(),
        ("to_lower", [it]) => text(it)?.to_lowercase().into(),
        ("trim", [whole, signs]) => text(whole)?.trim_matches(&*Vec::from_iter(text(signs)?.chars())).into(),
        ("trim_prefix", [whole, start]) => text(whole)?.strip_prefix(text(start)?).unwrap_or(whole.text()).into(),
        ("truncate", [whole, length]) => String::from_iter(text(whole)?.chars().take(number(length)? as usize)).into(),
        ("split", [whole, sign]) if text(sign)?.is_empty() => {
            text(whole)?.chars().map(|it| it.to_string().into()).collect()
        }
        ("split", [whole, sign]) => text(whole)?.split(text(sign)?).map(Value::from).collect(),
        ("regex_match", [pattern, subject]) => {
            let subject = printed(subject)?;
            trail.spend(subject.len())?;
            with_go_regex(text(pattern)?, |regex| regex.is_match(&subject)).ok_or(MAY_BE_UNREADABLE)?.into()
        }
        ("regex_replace_all" | "regex_replace_all_literal", [pattern, subject, new]) => {
            let (subject, new) = (printed(subject)?, printed(new)?);
            let replaced = with_go_regex(text(pattern)?, |regex| match name {
                "regex_replace_all" => regex.replace_all(&subject, &new).into_owned(),
                _ => regex.replace_all(&subject, NoExpand(&new)).into_owned(),
            });
            replaced.ok_or(MAY_BE_UNREADABLE)?.into()
        }
        ("pattern_match", [pattern, subject]) => wildcard_matches(text(pattern)?, &printed(subject)?).into(),
        ("label_match", [wanted, labels]) => {
            let labels = map(labels)?;
            all(map(wanted)?.entries().map(|(key, value)| labels.get(key).equals(value)))?.into()
        }
        ("to_boolean", [it]) => text(it)?.to_lowercase().parse::<bool>().map_err(|_| UNREADABLE)?.into(),
        ("base64_encode", [it]) => BASE64_STANDARD.encode(text(it)?).into(),
        ("base64_decode", [it]) => {
            let bytes = BASE64_STANDARD.decode(text(it)?.replace(['\r', '\n'], "")).map_err(|_| UNREADABLE)?;
            String::from_utf8_lossy(&bytes).as_ref().into()
        }
        ("sha1", [it]) => HEXLOWER.encode(&Sha1::digest(text(it)?)).into(),
        ("sha256", [it]) => HEXLOWER.encode(&Sha256::digest(text(it)?)).into(),
        ("path_canonicalize", [it]) => canonical_path(text(it)?)?.into(),
        ("semver_compare", [version, range]) => {
            is_in_range(&parse_version(text(version)?).unwrap_or_default(), text(range)?)
                .ok_or(MAY_BE_UNREADABLE)?
                .into()
        }
        ("parse_json", [it]) => Value::parse_json(text(it)?).ok_or(UNREADABLE)?,
        ("parse_yaml", [it]) => Value::parse_yaml(text(it)?, &|_| false).ok_or(MAY_BE_UNREADABLE)?,
        ("lookup", [holder, key]) if holder.known()?.is_map() => holder.get(text(key)?).clone(),
        ("lookup", [holder, position]) => {
            let position = usize::try_from(number(position)? as i64).unwrap_or(usize::MAX);
            list(holder)?.get(position).cloned().unwrap_or_default()
        }
        ("items", [holder, key_name, value_name]) => items(holder, text(key_name)?, text(value_name)?)?,
        ("object_from_lists", [keys, values]) => {
            let values = list(values)?.iter().cloned().chain(std::iter::repeat(Value::default()));
            Value::map(list(keys)?.iter().map(printed).collect::<Result<Vec<_>, _>>()?.into_iter().zip(values))
        }
        ("image_normalize", [it]) => images::describe(text(it)?).ok_or(UNREADABLE)?.get("reference").clone(),
        ("random", [_]) => Value::unknown(Doubt::Chance),
        ("is_external_url", [_]) => Value::unknown(Doubt::ApiCall),
        ("md5" | "x509_decode", [_]) => Value::unknown(Doubt::Unsupported),
        _ if name.starts_with("time_") => return time::call(name, arguments),
        _ => return arithmetic::call(name, arguments),
    })
}

fn items(holder: &Value, key_name: &str, value_name: &str) -> Result<Value, Stop> {
    let pair = |key: Value, value: &Value| {
        Value::map([(key_name, key.written_at(value.origin)), (value_name, value.clone())]).written_at(value.origin)
    };
    if holder.known()?.is_map() {
        holder.count()?;
        return Ok(holder.entries().map(|(key, value)| pair(key.into(), value)).collect());
    }
    Ok(list(holder)?.iter().enumerate().map(|(position, value)| pair(position.into(), value)).collect())
}

fn canonical_path(written: &str) -> Result<String, Stop> {
    let clean = path::clean(written);
    match written {
        "" => Ok(String::new()),
        _ if written.starts_with('/') => Ok(clean),
        // A relative path may lead out of its folder, which an absolute one cannot.
        _ if written.split('/').any(|it| it == "..") => Err(Doubt::Unsupported.into()),
        _ if clean == "/" => Ok(".".to_owned()),
        _ => Ok(clean[1..].to_owned()),
    }
}

/// Unlike in Helm's ranges, a prerelease is compared like any other version.
fn is_in_range(version: &Version, range: &str) -> Option<bool> {
    let mut is_in_any = false;
    for alternative in range.split("||") {
        let (mut rest, mut is_in_all) = (alternative.trim(), true);
        loop {
            let (operator, after) = rest.split_at(rest.find(|it: char| it.is_ascii_digit())?);
            let (bound, after) = after.split_once(' ').unwrap_or((after, ""));
            let operator = match operator.trim() {
                "" | "==" => "=",
                "!" => "!=",
                known @ ("=" | "!=" | "<" | "<=" | ">" | ">=") => known,
                _ => return None,
            };
            is_in_all &= match parse_version(bound).map(|it| version.compare(&it)) {
                Some(order) if operator == "!=" => order.is_ne(),
                Some(order) => operator.contains(["<", "=", ">"][(order as i8 + 1) as usize]),
                None if bound.ends_with('x') => VersionRange::parse(&format!("{operator}{bound}"))?.contains(version),
                None => return None,
            };
            rest = after.trim_start();
            if rest.is_empty() {
                break;
            }
        }
        is_in_any |= is_in_all;
    }
    Some(is_in_any)
}
