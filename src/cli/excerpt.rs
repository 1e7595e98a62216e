//! The source line under a finding.

use unicode_width::UnicodeWidthStr;

use super::secrets::MaskedText;
use crate::text::Span;
use crate::text::visible;

/// How many characters of a long line are shown before the start of a finding, and from there on.
const CHARS_BEFORE: usize = 60;
const CHARS_AFTER: usize = 100;

pub struct Excerpt {
    pub line: String,
    /// Where the underline starts and how long it is, in terminal cells.
    pub indent: usize,
    pub width: usize,
}

impl Excerpt {
    /// Looks no further than it shows: a file of one line can hold thousands of findings.
    pub fn new(source: &MaskedText, span: Span) -> Excerpt {
        let text = source.unmasked();
        let start = text.floor_char_boundary(span.start as usize);
        let in_line = |c: &char| !matches!(c, '\n' | '\r');
        let before = || text[..start].trim_start_matches('\u{feff}').chars().rev().take_while(in_line);
        let after = || text[start..].chars().take_while(in_line);
        let from = start - before().take(CHARS_BEFORE).map(char::len_utf8).sum::<usize>();
        let to = start + after().take(CHARS_AFTER).map(char::len_utf8).sum::<usize>();
        let end = text.floor_char_boundary(span.end as usize).clamp(start, to);

        let ellipsis = |beyond: Option<char>| if beyond.is_some() { "…" } else { "" };
        let show = |range| visible(&source.show(range)).replace('\t', "    ");
        let lead = ellipsis(before().nth(CHARS_BEFORE)).to_owned() + &show(from..start);
        let marked = show(start..end);
        let rest = show(end..to) + ellipsis(after().nth(CHARS_AFTER));
        Excerpt { indent: lead.width(), width: marked.width().max(1), line: lead + &marked + &rest }
    }
}
