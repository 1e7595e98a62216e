//! What `--fix` would change, as a unified diff.

use std::fmt::Write;
use std::ops::Range;

use anstyle::Style;
use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

use super::secrets::MaskedText;
use super::terminal::Palette;
use crate::text::visible;

const CONTEXT_LINES: usize = 3;

pub fn unified(name: &str, before: &MaskedText, after: &MaskedText, palette: Palette) -> String {
    let (old, new) = (Lines::of(before), Lines::of(after));
    let (name, strong, faint) = (visible(name), palette.strong(), palette.faint());
    let mut out = format!("{strong}--- a/{name}{strong:#}\n{strong}+++ b/{name}{strong:#}\n");
    for hunk in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old.lines, &new.lines), CONTEXT_LINES) {
        let _ = writeln!(out, "{faint}{}{faint:#}", UnifiedHunkHeader::new(&hunk));
        for operation in hunk {
            if operation.tag() == DiffTag::Equal {
                old.write(&mut out, operation.old_range(), ' ', Style::new());
            } else {
                old.write(&mut out, operation.old_range(), '-', palette.removed());
                new.write(&mut out, operation.new_range(), '+', palette.added());
            }
        }
    }
    out
}

struct Lines<'a> {
    source: &'a MaskedText,
    /// With their line ends.
    lines: Vec<&'a str>,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn of(source: &'a MaskedText) -> Lines<'a> {
        let lines: Vec<_> = source.unmasked().split_inclusive('\n').collect();
        let starts = lines.iter().scan(0, |next, line| Some(std::mem::replace(next, *next + line.len()))).collect();
        Lines { source, lines, starts }
    }

    fn write(&self, out: &mut String, numbers: Range<usize>, sign: char, style: Style) {
        for (line, &start) in self.lines[numbers.clone()].iter().zip(&self.starts[numbers]) {
            let ending = ["\r\n", "\n"].into_iter().find(|ending| line.ends_with(ending));
            let shown = self.source.show(start..start + line.len() - ending.map_or(0, str::len));
            let ending = ending.unwrap_or("\n\\ No newline at end of file\n");
            let _ = write!(out, "{style}{sign}{}{style:#}{ending}", visible(&shown));
        }
    }
}
