//! Paths and URLs, as text. Nothing is looked up.

use percent_encoding::{AsciiSet, percent_decode_str, utf8_percent_encode};

use super::encoding::UNRESERVED;
use super::{Function as F, Outcome, text, truth};
use crate::template::fault::refuse;
use crate::template::{Engine, MapKind, Value};

const IN_PATH: &AsciiSet = &UNRESERVED
    .remove(b'/')
    .remove(b'$')
    .remove(b'&')
    .remove(b'+')
    .remove(b',')
    .remove(b':')
    .remove(b';')
    .remove(b'=')
    .remove(b'@');

pub const ALL: &[F] = &[
    F::new("base osBase", "s", "PATH: The last part of the path.", |_, a| text(base(a[0].str()))),
    F::new("dir osDir", "s", "PATH: The path without its last part.", |_, a| {
        text(clean(&a[0].str()[..a[0].str().rfind('/').map_or(0, |at| at + 1)]))
    }),
    F::new("clean osClean", "s", "PATH: The path without `.`, `..` and doubled slashes.", |_, a| {
        text(clean(a[0].str()))
    }),
    F::new("ext osExt", "s", "PATH: The extension, with its dot.", |_, a| {
        let name = a[0].str().rsplit('/').next().unwrap_or_default();
        text(name.rfind('.').map_or("", |at| &name[at..]))
    }),
    F::new("isAbs osIsAbs", "s", "PATH: Whether the path starts at the root.", |_, a| {
        truth(a[0].str().starts_with('/'))
    }),
    F::new("urlParse", "s", "URL: A map with its `scheme`, `host`, `hostname`, `path`, `query` and more.", parse_url),
    F::new("urlJoin", "m", "MAP: The URL with the parts that `urlParse` gives.", join_url),
];

pub fn base(path: &str) -> &str {
    match path.trim_end_matches('/') {
        _ if path.is_empty() => ".",
        "" => "/",
        trimmed => trimmed.rsplit('/').next().unwrap_or(trimmed),
    }
}

fn clean(path: &str) -> String {
    let (is_absolute, mut parts) = (path.starts_with('/'), Vec::new());
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            ".." if is_absolute => {}
            _ => parts.push(part),
        }
    }
    match parts.join("/") {
        joined if is_absolute => format!("/{joined}"),
        joined if joined.is_empty() => ".".to_owned(),
        joined => joined,
    }
}

/// Go keeps each part as it is written, where the `url` crate would normalise it and refuse a relative one.
fn parse_url(_: &mut Engine, arguments: &[Value]) -> Outcome {
    let whole = arguments[0].str();
    let (rest, fragment) = whole.split_once('#').unwrap_or((whole, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let is_scheme = |it: &str| {
        it.starts_with(|first: char| first.is_ascii_alphabetic())
            && it.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    };
    let (scheme, rest) = rest.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", rest));
    let (authority, path, opaque) = match rest.strip_prefix("//") {
        Some(rest) => {
            let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            (authority, path, "")
        }
        None if !scheme.is_empty() && !rest.starts_with('/') => ("", "", rest),
        None => ("", rest, ""),
    };
    let (userinfo, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (hostname, port) = if host.ends_with(']') { (host, "") } else { host.rsplit_once(':').unwrap_or((host, "")) };
    let has_stray_colon = path.split('/').next().is_some_and(|first| first.contains(':'));
    if has_stray_colon || host.contains([' ', '{', '}']) || !port.bytes().all(|it| it.is_ascii_digit()) {
        return refuse("is given text that is not a URL");
    }
    let decoded = |part| percent_decode_str(part).decode_utf8_lossy();
    let parts = [
        ("scheme", &*scheme.to_lowercase()),
        ("host", host),
        ("hostname", hostname.trim_matches(['[', ']'])),
        ("path", &decoded(path)),
        ("query", query),
        ("opaque", opaque),
        ("fragment", &decoded(fragment)),
        ("userinfo", userinfo),
    ];
    Ok(Value::record(
        MapKind::Any,
        parts.map(|(key, part)| (key, Value::string(part).with(arguments[0].main_origin()))),
    ))
}

fn join_url(_: &mut Engine, arguments: &[Value]) -> Outcome {
    let part = |key: &str| arguments[0].get(key).unwrap_or_default().str().to_owned();
    let signed =
        |before: &str, part: String, after: &str| if part.is_empty() { part } else { [before, &part, after].concat() };
    let escaped = |key| utf8_percent_encode(&part(key), IN_PATH).to_string();
    let (scheme, path) = (signed("", part("scheme"), ":"), escaped("path"));
    let authority = signed("", part("userinfo"), "@") + &part("host");
    let middle = match part("opaque") {
        opaque if !opaque.is_empty() => opaque,
        _ if authority.is_empty() && (scheme.is_empty() || path.is_empty()) => path,
        _ if path.is_empty() || path.starts_with('/') || authority.is_empty() => format!("//{authority}{path}"),
        _ => format!("//{authority}/{path}"),
    };
    text(scheme + &middle + &signed("?", part("query"), "") + &signed("#", escaped("fragment"), ""))
}
