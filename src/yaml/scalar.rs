//! What a scalar's text means: YAML 1.1 as kubectl resolves it, and placeholders.

use super::Kind;

/// The kind of an unquoted scalar.
#[inline]
pub fn resolve(text: &str) -> Kind {
    match text.as_bytes().first() {
        None => Kind::Null,
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') if int(text).is_some() => Kind::Int,
        Some(b'0'..=b'9' | b'+' | b'-' | b'.') if float(text).is_some() => Kind::Float,
        _ if text.len() > 5 => Kind::Str,
        _ if matches!(text, "~" | "null" | "Null" | "NULL") => Kind::Null,
        _ if bool(text).is_some() => Kind::Bool,
        _ => Kind::Str,
    }
}

pub fn bool(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

/// An integer that fits 64 bits, signed or not.
pub fn int(text: &str) -> Option<i128> {
    if text.bytes().any(|byte| byte == b'_') {
        return int(&text.replace('_', ""));
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let size = i128::from(u64::from_str_radix(digits, radix).ok()?);
    if text.starts_with('-') { Some(-size).filter(|&value| value >= i64::MIN.into()) } else { Some(size) }
}

pub fn float(text: &str) -> Option<f64> {
    match text {
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Some(f64::NEG_INFINITY),
        ".nan" | ".NaN" | ".NAN" => Some(f64::NAN),
        _ if !text.bytes().all(|byte| byte.is_ascii_digit() || b"+-._eE".contains(&byte)) => None,
        _ => text.replace('_', "").parse().ok().filter(|value: &f64| value.is_finite()),
    }
}

/// False only if no part of `source` has a placeholder. This is much quicker than asking of each.
pub fn may_have_placeholders(source: &str) -> bool {
    let bytes = source.as_bytes();
    memchr::memchr3_iter(b'$', b'{', b'[', bytes).any(|at| match bytes[at] {
        b'{' => matches!(bytes.get(at + 1), Some(b'{' | b'%')),
        b'[' => bytes[..at].ends_with(b"ENC"),
        _ => true,
    })
}

/// Whether some tool fills in part of this text before the cluster sees it.
pub fn has_placeholder(text: &str) -> bool {
    let bytes = text.as_bytes();
    if !bytes.iter().any(|byte| matches!(byte, b'$' | b'{' | b'[')) {
        return false;
    }
    let encloses = |open: &str, close: &str| text.split_once(open).is_some_and(|(_, rest)| rest.contains(close));
    encloses("{{", "}}")
        || encloses("{%", "%}")
        || encloses("${", "}")
        || (text.starts_with("ENC[") && text.ends_with(']'))
        || text.split('$').skip(1).any(starts_with_variable)
}

/// `(VAR)` or `UPPER_NAME`, after a dollar sign.
fn starts_with_variable(text: &str) -> bool {
    if let Some(inner) = text.strip_prefix('(') {
        let rest = inner.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.-".contains(c));
        return rest.len() < inner.len() && rest.starts_with(')');
    }
    let rest = text.trim_start_matches(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    text.starts_with(|c: char| c.is_ascii_uppercase() || c == '_')
        && text.len() - rest.len() > 1
        && !rest.starts_with(|c: char| c.is_ascii_lowercase())
}
