//! The base protocol: messages, each behind a `Content-Length` header.

use std::io::{self, BufRead, ErrorKind, Read, Write};

use serde::Serialize;

use crate::yaml::MAX_FILE_BYTES;

const MAX_HEADER_BYTES: u64 = 4096;
/// Leaves room for a file over the limit to arrive, escaped as JSON, and be refused with a diagnostic.
const MAX_BODY_BYTES: u64 = 4 * MAX_FILE_BYTES as u64;

/// The body of the next message, or `None` at the end of input. After an error the next message cannot be found.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let invalid = |reason: &str| io::Error::new(ErrorKind::InvalidData, reason);
    let mut length = None;
    loop {
        let mut line = String::new();
        if input.take(MAX_HEADER_BYTES).read_line(&mut line)? == 0 {
            return Ok(None);
        }
        if line.trim().is_empty() {
            break;
        }
        let (name, value) = line.split_once(':').ok_or_else(|| invalid("malformed header"))?;
        if name.eq_ignore_ascii_case("content-length") {
            length = value.trim().parse::<u64>().ok();
        }
    }
    let length = length.ok_or_else(|| invalid("a message has no valid Content-Length"))?;
    if length > MAX_BODY_BYTES {
        return Err(invalid(&format!("a message is larger than the limit of {} MiB", MAX_BODY_BYTES >> 20)));
    }
    let mut body = Vec::new();
    let complete = input.take(length).read_to_end(&mut body)? as u64 == length;
    Ok(complete.then_some(body))
}

pub fn write(output: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut body = serde_json::to_vec(message)?;
    // Standard output is written up to its last line break, so this makes one write, and one wake-up of the editor.
    body.push(b'\n');
    body.splice(..0, format!("Content-Length: {}\r\n\r\n", body.len()).into_bytes());
    output.write_all(&body)?;
    output.flush()
}
