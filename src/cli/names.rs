//! How files and places are named in output.

use std::path::{Path, PathBuf};

use crate::text::Encoding;
use crate::yaml::Stream;

/// The PATH that means standard input, and its name in output.
pub const STDIN: &str = "-";

pub struct Names {
    pub working_directory: PathBuf,
}

impl Names {
    /// `path` relative to the working directory, with `/`.
    pub fn of(&self, path: &Path) -> String {
        let shared = path.components().zip(self.working_directory.components()).take_while(|(a, b)| a == b).count();
        if shared == 0 {
            // Standard input, or another drive.
            return path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        }
        let up = self.working_directory.components().skip(shared).map(|_| "..".into());
        let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
        let parts: Vec<_> = up.chain(down).collect();
        if parts.is_empty() { ".".into() } else { parts.join("/") }
    }
}

/// Line and column, both from 1, the column in characters.
pub fn line_and_column(stream: &Stream, offset: u32) -> (u32, u32) {
    let position = stream.position(offset, Encoding::Characters);
    (position.line + 1, position.column + 1)
}
