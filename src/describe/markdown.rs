//! Markdown for hovers. Users' text enters it only through `phrase::code` or [`text`], so it stays text.

use crate::phrase::shorten;

/// A user's text outside a code span.
pub fn text(raw: &str) -> String {
    escape(&shorten(raw, 80))
}

/// A description of at most `most` characters. Its paragraphs and dashed lists are kept, and all else is text.
pub fn prose(raw: &str, most: usize) -> String {
    let kept: String = raw.chars().take(most).chain(raw.chars().nth(most).map(|_| '…')).collect();
    let line = |line: &str| {
        let line = shorten(line.trim(), usize::MAX);
        let (bullet, rest) = line.strip_prefix("- ").map_or(("", &*line), |rest| ("- ", rest));
        let guard = if rest.starts_with(['=', '-', '+']) { "\\" } else { "" };
        format!("{bullet}{guard}{}", escape(rest))
    };
    kept.trim().lines().map(line).collect::<Vec<_>>().join("\n")
}

pub fn escape(raw: &str) -> String {
    let mut escaped = String::new();
    for character in raw.chars() {
        if "\\`*_[]<>&#|~!:@$(".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

pub fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

/// About how many lines a paragraph takes in a hover.
pub fn height(paragraph: &str) -> usize {
    const WIDTH: usize = 90;
    paragraph.lines().filter(|line| !line.starts_with("```")).map(|line| line.chars().count().div_ceil(WIDTH)).sum()
}

/// The first paragraphs, as many as fit in `lines` lines and at least one.
pub fn lead(markdown: &str, lines: usize) -> &str {
    let (mut end, mut next, mut half_lines) = (0, 0, 0);
    for paragraph in markdown.split("\n\n") {
        half_lines += 2 * height(paragraph) + 1;
        next += paragraph.len();
        if half_lines > 2 * lines && end > 0 {
            break;
        }
        // No rule or heading may come last, and no block of code may be left open.
        if paragraph != "---" && !paragraph.ends_with(':') && markdown[..next].matches("```").count().is_multiple_of(2)
        {
            end = next;
        }
        next += 2;
    }
    if end == 0 || next > markdown.len() { markdown } else { &markdown[..end] }
}

/// For clients and terminals that show no Markdown.
pub fn plain(markdown: &str) -> String {
    let (mut output, mut fenced) = (String::new(), false);
    for line in markdown.lines() {
        if line.starts_with("```") {
            fenced = !fenced;
            continue;
        }
        if fenced {
            output.push_str("    ");
            output.push_str(line);
        } else {
            plain_line(line.trim_start_matches("## "), &mut output);
        }
        output.push('\n');
    }
    output.truncate(output.trim_end().len());
    output
}

fn plain_line(line: &str, output: &mut String) {
    let (mut characters, mut in_code) = (line.chars().peekable(), false);
    while let Some(character) = characters.next() {
        in_code ^= character == '`';
        match character {
            '\\' if !in_code => output.extend(characters.next()),
            '*' if !in_code && characters.next_if_eq(&'*').is_some() => {}
            _ => output.push(character),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaping_is_undone_in_plain_text() {
        let raw = "[a](b) **c** <d>";
        assert_eq!(text(raw), "\\[a\\]\\(b) \\*\\*c\\*\\* \\<d\\>");
        assert_eq!(plain(&format!("**{}** `a\\*`", text(raw))), format!("{raw} `a\\*`"));
    }
}
