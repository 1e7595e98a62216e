//! The string formats that the server knows. Where its parser is looser than the standard, so are these.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

pub fn is_base64(text: &str) -> bool {
    decode_base64(text).is_some()
}

/// As Go reads it: padded, and with line breaks anywhere.
pub(super) fn decode_base64(text: &str) -> Option<Vec<u8>> {
    const GO: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    GO.decode(text.replace(['\r', '\n'], "")).ok()
}

/// RFC 3339.
pub fn is_time(text: &str) -> bool {
    text.as_bytes().get(10) == Some(&b'T') && chrono::DateTime::parse_from_rfc3339(text).is_ok()
}

/// Whether `text` has a CRD's `format`. One that is not known here allows anything.
pub(super) fn has(format: &str, text: &str) -> bool {
    let is_date = |text: &str| text.len() == 10 && chrono::NaiveDate::parse_from_str(text, "%Y-%m-%d").is_ok();
    let is_ipv4 = |text: &str| text.split('.').map(|part| part.parse::<u8>().is_ok()).eq([true; 4]);
    let is_ip = |text: &str| is_ipv4(text) || text.parse::<std::net::Ipv6Addr>().is_ok();
    let hex_digits = |separators: &[char]| {
        let digits = text.replace(separators, "");
        digits.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(digits.len())
    };
    match format {
        "byte" => is_base64(text),
        "cidr" => text.split_once('/').is_some_and(|(ip, bits)| {
            is_ip(ip) && bits.parse::<u8>().is_ok_and(|bits| bits <= if is_ipv4(ip) { 32 } else { 128 })
        }),
        "date" => is_date(text),
        "date-time" | "datetime" => chrono::DateTime::parse_from_rfc3339(text).is_ok(),
        "duration" => {
            text == "0" || text.contains(|it: char| it.is_ascii_digit()) && text.contains(char::is_alphabetic)
        }
        "email" => text.contains('@'),
        "hostname" => !text.is_empty() && !text.contains([' ', '/', ':', '_', '@', '*']),
        "ipv4" => is_ip(text) && text.contains('.'),
        "ipv6" => is_ip(text) && text.contains(':'),
        "mac" => matches!(hex_digits(&[':', '-', '.']), Some(12 | 16 | 40)),
        "uri" => text.starts_with('/') || text == "*" || text.contains(':'),
        "uuid" | "uuid3" | "uuid4" | "uuid5" => hex_digits(&['-']) == Some(32),
        _ => true,
    }
}
