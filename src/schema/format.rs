//! The string formats that the server knows. Where its parser is looser than the standard, so are these.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

/// As Go reads it: padded, and with line breaks anywhere.
pub fn is_base64(text: &str) -> bool {
    const GO: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    GO.decode(text.replace(['\r', '\n'], "")).is_ok()
}

/// RFC 3339.
pub fn is_time(text: &str) -> bool {
    text.as_bytes().get(10) == Some(&b'T') && chrono::DateTime::parse_from_rfc3339(text).is_ok()
}
