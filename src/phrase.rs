//! The small parts of a sentence: quoted names, lists, counts and amounts.

use crate::kube::{CPU, Quantity, Unit, Window};
use crate::text;

const LONGEST_QUOTE: usize = 60;
/// Room for the longest name of an object, with its kind, and for an image with its digest.
const LONGEST_NAME: usize = 400;

/// A user's text inside a message: on one line, of bounded length, in backticks.
pub fn code(text: &str) -> String {
    if text.is_empty() { "`\"\"`".to_owned() } else { format!("`{}`", shorten(text, LONGEST_QUOTE).replace('`', "'")) }
}

/// [`code`], for a name or an image, which is of no use without its end.
pub fn whole(text: &str) -> String {
    if text.is_empty() { code(text) } else { format!("`{}`", shorten(text, LONGEST_NAME).replace('`', "'")) }
}

/// A user's text on one line, cut off after `most` characters, with those that would steer the display spelt out.
pub fn shorten(text: &str, most: usize) -> String {
    if text.len() <= most && !text.contains(|it| text::steers(it) || it == '\t') {
        return text.to_owned();
    }
    let clean = text.chars().map(|character| if "\t\r\n".contains(character) { ' ' } else { character });
    let line: String = match text.chars().nth(most) {
        None => clean.collect(),
        Some(_) => clean.take(most.saturating_sub(1)).chain(['…']).collect(),
    };
    text::visible(&line).into_owned()
}

/// `a`, `a and b`, `a, b and c`.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    const MOST: usize = 12;
    let mut items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    if items.len() > MOST {
        let more = items.len() - (MOST - 1);
        items.splice(MOST - 1.., [format!("{more} more")]);
    }
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} {conjunction} {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// Such as "a, b and 3 more". One more than `most` is named, and not counted.
pub fn some_of(names: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut names: Vec<String> = names.into_iter().collect();
    if names.len() > most.saturating_add(1) {
        let more = names.len() - most;
        names.truncate(most);
        names.push(format!("{more} more"));
    }
    list(names, "and")
}

/// `1 pod`, `2 pods`.
pub fn count(number: impl TryInto<i64>, noun: &str) -> String {
    match number.try_into().unwrap_or(i64::MAX) {
        1 => format!("1 {noun}"),
        number if noun.ends_with('s') || noun.ends_with("ch") => format!("{number} {noun}es"),
        number => format!("{number} {noun}s"),
    }
}

/// A resource's name inside a sentence.
pub fn resource(name: &str) -> String {
    if name == CPU { "CPU".to_owned() } else { shorten(name, LONGEST_QUOTE) }
}

/// `536,870,912 bytes`, `0.128 bytes`.
pub fn bytes(quantity: Quantity) -> String {
    let digits = quantity.decimal();
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    let mut grouped = String::new();
    for (index, digit) in whole.char_indices() {
        if index > 0 && (whole.len() - index) % 3 == 0 && grouped != "-" {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    format!("{grouped}{fraction} {}", if digits == "1" { "byte" } else { "bytes" })
}

/// Bytes in the binary unit that suits them: `512Mi`, `about 488Mi`, `about 1.86Gi`.
pub fn binary(quantity: Quantity) -> String {
    match rounded_binary(quantity) {
        (amount, true) => amount,
        (amount, false) => format!("about {amount}"),
    }
}

/// [`binary`] without "about", and whether it is exact.
pub fn rounded_binary(quantity: Quantity) -> (String, bool) {
    let bytes = quantity.ceil();
    if bytes < 1024 {
        return (self::bytes(quantity), true);
    }
    let power = (bytes.max(1).ilog2() / 10).min(6);
    let step = 1_i128 << (10 * power);
    let places = 3_u32.saturating_sub((bytes / step).max(1).ilog10() + 1);
    let scaled = bytes * 10_i128.pow(places);
    let number = Quantity::from_milli((scaled + step / 2) / step * 10_i128.pow(3 - places)).decimal();
    (format!("{number}{}", Unit::Binary(power as u8)), scaled % step == 0 && quantity.is_whole())
}

/// `half a core`, `0.25 of a core`, `2 cores`.
pub fn cores(quantity: Quantity) -> String {
    match quantity.decimal().as_str() {
        "0.5" => "half a core".to_owned(),
        "1" => "1 core".to_owned(),
        number if number.starts_with("0.") => format!("{number} of a core"),
        number => format!("{number} cores"),
    }
}

/// `45 s`, `5 min`, `5 min 15 s`.
pub fn duration(seconds: i64) -> String {
    match (seconds / 60, seconds % 60) {
        (..2, _) => format!("{seconds} s"),
        (minutes, 0) => format!("{minutes} min"),
        (minutes, seconds) => format!("{minutes} min {seconds} s"),
    }
}

/// `20–31 s`.
pub fn window(window: Window) -> String {
    format!("{}–{} s", window.earliest, window.latest)
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (word, allowed) = (word.to_lowercase(), (word.len() / 4).clamp(1, 3));
    (candidates.into_iter())
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed && *distance < word.len())
        .filter(|(distance, candidate)| *distance < 3 || !has_other_part(&word, &candidate.to_lowercase()))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// Whether three letters in a row are all others, as in `OCIRepository` and `GitRepository`. No finger slips like that.
fn has_other_part(word: &str, other: &str) -> bool {
    let differs: Vec<bool> = word.chars().zip(other.chars()).map(|(a, b)| a != b).collect();
    word.len() == other.len()
        && differs.iter().filter(|it| **it).count() == 3
        && differs.windows(3).any(|it| it == [true; 3])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_word_is_no_misspelling() {
        let kinds = ["GitRepository", "HelmRepository"];
        assert_eq!(nearest("OCIRepository", kinds), None);
        assert_eq!(nearest("GitRepositroy", kinds), Some("GitRepository"));
        assert_eq!(nearest("GutRepesitori", kinds), Some("GitRepository"));
    }

    #[test]
    fn amounts() {
        let parse = |text| Quantity::parse(text).unwrap();
        assert_eq!(bytes(parse("512M")), "512,000,000 bytes");
        assert_eq!(bytes(parse("-128")), "-128 bytes");
        assert_eq!(binary(parse("512M")), "about 488Mi");
        assert_eq!(binary(parse("2G")), "about 1.86Gi");
        assert_eq!(binary(parse("1536Mi")), "1.5Gi");
        assert_eq!(cores(parse("250m")), "0.25 of a core");
    }
}
