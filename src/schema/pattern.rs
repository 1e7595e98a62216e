//! Regular expressions as Go reads them.

use std::cell::RefCell;

use regex::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

const MOST_COMPILED_BYTES: usize = 1 << 21;

/// `None` for a pattern that is invalid or too large, or that uses what the `regex` crate lacks.
pub fn compile(go: &str) -> Option<Regex> {
    RegexBuilder::new(&translate(go)).size_limit(MOST_COMPILED_BYTES).octal(true).build().ok()
}

/// Hands `apply` the result of [`compile`], which is kept for the next time.
pub fn with_compiled<T>(go: &str, apply: impl FnOnce(&Regex) -> T) -> Option<T> {
    const MOST_KEPT: usize = 256;
    thread_local! {
        static PATTERNS: RefCell<FxHashMap<String, Option<Regex>>> = RefCell::default();
    }
    PATTERNS.with_borrow_mut(|patterns| {
        if patterns.len() > MOST_KEPT {
            patterns.clear();
        }
        patterns.entry(go.to_owned()).or_insert_with(|| compile(go)).as_ref().map(apply)
    })
}

/// Whether Go cannot compile it, for one of the usual reasons: it looks ahead or behind, or is a shell's pattern.
pub fn is_unreadable_pattern(go: &str) -> bool {
    go.starts_with('*') || (["(?=", "(?!", "(?<=", "(?<!"].iter().any(|it| go.contains(it)) && compile(go).is_none())
}

/// In Go the shorthand classes are ASCII, and classes neither nest nor have operators.
fn translate(go: &str) -> String {
    let (mut rust, mut rest, mut class_start) = (String::new(), go, None);
    while let Some(first) = rest.chars().next() {
        let in_class = class_start.is_some();
        let mut len = first.len_utf8();
        match first {
            '\\' => {
                let escaped = rest[1..].chars().next();
                len += escaped.map_or(0, char::len_utf8);
                if matches!(escaped, Some('p' | 'P' | 'x')) && rest[len..].starts_with('{') {
                    len = rest.find('}').map_or(len, |end| end + 1);
                }
                rust += match &rest[..len] {
                    r"\d" => "[0-9]",
                    r"\D" => "[^0-9]",
                    r"\w" => "[0-9A-Za-z_]",
                    r"\W" => "[^0-9A-Za-z_]",
                    r"\s" => r"[\t\n\f\r ]",
                    r"\S" => r"[^\t\n\f\r ]",
                    r"\b" => r"(?-u:\b)",
                    r"\<" => "<",
                    r"\>" => ">",
                    same => same,
                };
            }
            '[' if !in_class => {
                len += usize::from(rest[1..].starts_with('^'));
                rust += &rest[..len];
                class_start = Some(rest.len() - len);
            }
            '[' if rest.starts_with("[:") && rest.contains(":]") => {
                len = rest.find(":]").map_or(len, |end| end + 2);
                rust += &rest[..len];
            }
            ']' if class_start.is_some_and(|start| start != rest.len()) => {
                class_start = None;
                rust.push(first);
            }
            '-' if in_class && rest.starts_with("--") => {
                len = 2;
                rust += if class_start == Some(rest.len()) { r"\--" } else { r"-\-" };
            }
            '[' | ']' | '&' | '~' if in_class => rust.extend(['\\', first]),
            '{' if !rest[1..].starts_with(|next: char| next.is_ascii_digit()) => rust += r"\{",
            _ => rust.push(first),
        }
        rest = &rest[len..];
    }
    rust
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_as_go_does() {
        for (pattern, yes, no) in [
            (r"^\d+\w$", "12a", "١٢a"),
            (r"^[\w.-]+$", "a-b.c", "é"),
            (r"^[[a&&~]+$", "[&~", "b"),
            (r"^[[:alpha:]]{2}\p{Greek}$", "abα", "a1α"),
            (r"^{a}\<[]x]$", "{a}<]", "a<x"),
            (r"^[+--]$", ",", "a"),
        ] {
            let regex = super::compile(pattern).unwrap();
            assert!(regex.is_match(yes) && !regex.is_match(no), "{pattern}");
        }
    }
}
