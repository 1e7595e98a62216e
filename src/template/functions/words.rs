//! The case, spacing and length of words.

use super::{Function as F, Outcome, text};
use crate::template::fault::Stop;
use crate::template::{Engine, Value};

pub const ALL: &[F] = &[
    F::new("upper", "s", "TEXT: The text in capitals.", |_, a| text(a[0].str().to_uppercase())),
    F::new("lower", "s", "TEXT: The text in small letters.", |_, a| match a[0].str().to_lowercase() {
        same if same == a[0].str() => Ok(a[0].clone()),
        lower => text(lower),
    }),
    F::new("title", "s", "TEXT: The text with a capital at the start of each word.", |_, a| {
        let is_break = |it: char| it.is_whitespace() || (it.is_ascii() && !it.is_alphanumeric() && it != '_');
        recased(&a[0], |before, it| if is_break(before) { upper(it) } else { it })
    }),
    F::new("untitle", "s", "TEXT: The text with a small letter at the start of each word.", |_, a| {
        recased(&a[0], |before, it| if before.is_whitespace() { lower(it) } else { it })
    }),
    F::new("swapcase", "s", "TEXT: The text with capitals and small letters swapped.", |_, a| {
        recased(&a[0], |_, it| if it.is_uppercase() { lower(it) } else { upper(it) })
    }),
    F::new("nospace", "s", "TEXT: The text without white space.", |_, a| {
        text(a[0].str().replace(char::is_whitespace, ""))
    }),
    F::new("initials", "s", "TEXT: The first letter of each word.", |_, a| {
        text(a[0].str().split_whitespace().filter_map(|word| word.chars().next()).collect::<String>())
    }),
    F::new("snakecase", "s", "TEXT: The text as `first_name`.", |_, a| text(separated(a[0].str(), '_'))),
    F::new("kebabcase", "s", "TEXT: The text as `first-name`.", |_, a| text(separated(a[0].str(), '-'))),
    F::new("camelcase", "s", "TEXT: The text as `FirstName`.", |_, a| text(camel_case(a[0].str()))),
    F::new("plural", "ssi", "ONE MANY COUNT: The first word if the count is 1, or else the second.", |_, a| {
        Ok(a[usize::from(a[2].to_int() != 1)].clone())
    }),
    F::new("abbrev", "is", "WIDTH TEXT: The text, cut to a width with `...`.", |_, a| {
        text(if a[0].to_int() < 4 { a[1].str().to_owned() } else { abbreviated(a[1].str(), 0, a[0].to_int() as usize) })
    }),
    F::new("abbrevboth", "iis", "START WIDTH TEXT: The text from about START on, cut with `...`.", |_, a| {
        let (start, width) = (a[0].to_int().max(0) as usize, a[1].to_int().max(0) as usize);
        let is_too_narrow = width < 4 || (start > 0 && width < 7);
        text(if is_too_narrow { a[2].str().to_owned() } else { abbreviated(a[2].str(), start, width) })
    }),
    F::new("wrap", "is", "WIDTH TEXT: The text in lines of this width.", |e, a| {
        text(wrap(e, a[1].str(), a[0].to_int(), "\n", false)?)
    }),
    F::new("wrapWith", "iss", "WIDTH BREAK TEXT: As `wrap`, with this between the lines.", |e, a| {
        text(wrap(e, a[2].str(), a[0].to_int(), if a[1].str().is_empty() { "\n" } else { a[1].str() }, true)?)
    }),
];

fn upper(letter: char) -> char {
    letter.to_uppercase().next().unwrap_or(letter)
}

fn lower(letter: char) -> char {
    letter.to_lowercase().next().unwrap_or(letter)
}

/// `change` gets each character after the one before it.
fn recased(string: &Value, change: impl Fn(char, char) -> char) -> Outcome {
    let before = std::iter::once(' ').chain(string.str().chars());
    text(before.zip(string.str().chars()).map(|(before, it)| change(before, it)).collect::<String>())
}

fn is_connector(character: char) -> bool {
    character == '-' || character == '_' || character.is_whitespace()
}

fn camel_case(text: &str) -> String {
    let rest = text.trim_start_matches(is_connector);
    let (mut out, mut before) = (text[..text.len() - rest.len()].to_owned(), None);
    for character in rest.chars() {
        match before.map(is_connector) {
            None => out.push(upper(character)),
            Some(true) if !is_connector(character) => {
                out.pop();
                out.push(upper(character));
            }
            _ => out.push(character),
        }
        before = Some(character);
    }
    out
}

/// In small letters, with `connector` between the words. `HTTP2xx` is the words `http` and `2xx`.
fn separated(text: &str, connector: char) -> String {
    let (letters, mut out) = (text.chars().collect::<Vec<_>>(), String::new());
    for (at, &letter) in letters.iter().enumerate() {
        let before = at.checked_sub(1).map_or(' ', |at| letters[at]);
        let is_small = |next: Option<&char>| next.is_some_and(|it| it.is_lowercase());
        let word = letters[..at].iter().rev().take_while(|it| it.is_lowercase() || it.is_numeric());
        let starts_word = match letter {
            _ if !before.is_alphanumeric() => false,
            _ if letter.is_uppercase() => !before.is_uppercase() || is_small(letters.get(at + 1)),
            _ if letter.is_numeric() && !before.is_numeric() => {
                is_small(letters[at..].iter().find(|it| !it.is_numeric())) && !word.take(64).any(|it| it.is_numeric())
            }
            _ => false,
        };
        out.extend(starts_word.then_some(connector));
        out.push(if is_connector(letter) { connector } else { lower(letter) });
    }
    out
}

fn abbreviated(text: &str, start: usize, width: usize) -> String {
    if text.len() <= width {
        return text.to_owned();
    }
    let cut = |from: usize, to: usize| String::from_utf8_lossy(&text.as_bytes()[from..to]);
    match start.min(text.len() - (width - 3)) {
        ..=4 => format!("{}...", cut(0, width - 3)),
        start if start + width - 3 < text.len() => format!("...{}...", cut(start, start + width - 6)),
        start => format!("...{}", cut(start, text.len())),
    }
}

fn wrap(engine: &mut Engine, text: &str, width: i64, between: &str, cuts_words: bool) -> Result<String, Stop> {
    let (width, mut rest, mut out) = (width.max(1) as usize, text.as_bytes(), Vec::new());
    while rest.len() > width {
        let (end, next) = match memchr::memrchr(b' ', &rest[..=width]) {
            _ if rest[0] == b' ' => {
                rest = &rest[1..];
                continue;
            }
            Some(space) => (space, space + 1),
            None if cuts_words => (width, width),
            None => match memchr::memchr(b' ', rest) {
                Some(space) => (space, space + 1),
                None => break,
            },
        };
        out.extend(rest[..end].iter().chain(between.as_bytes()));
        engine.budget.allow_text(out.len())?;
        rest = &rest[next..];
    }
    out.extend(rest);
    Ok(String::from_utf8_lossy(&out).into_owned())
}
