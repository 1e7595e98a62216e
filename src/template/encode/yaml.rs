//! `toYaml` and `toYamlPretty`.

use super::{mark, plain};
use crate::template::fault::{Budget, Limit, MAX_TEXT_BYTES};
use crate::template::{Data, Value, Writer, format};
use crate::yaml::{self, Kind};

/// `toYaml` folds a long string at the first space past this column.
const WIDTH: usize = 80;
const LONGEST_SIMPLE_KEY: usize = 128;

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Usual,
    /// Lists are indented, no line is folded, and a large number keeps its exponent.
    Pretty,
}

/// What `toYaml` gives, or nothing past a limit.
pub fn to_yaml(value: &Value) -> String {
    encode(&mut Budget::default(), value, Layout::Usual).map(|it| it.str().to_owned()).unwrap_or_default()
}

/// The same for `toYamlPretty`.
pub fn to_pretty_yaml(value: &Value) -> String {
    encode(&mut Budget::default(), value, Layout::Pretty).map(|it| it.str().to_owned()).unwrap_or_default()
}

/// Without the last line break.
pub fn encode(budget: &mut Budget, value: &Value, layout: Layout) -> Result<Value, Limit> {
    let mut emitter = Emitter { budget, layout, out: Writer::default() };
    emitter.value(&plain(value), 0, 0)?;
    let mut out = emitter.out;
    if out.text.ends_with('\n') {
        out.text.pop();
        out.marks.iter_mut().for_each(|mark| mark.span.end = mark.span.end.min(out.text.len() as u32));
    }
    Ok(out.finish())
}

struct Emitter<'a> {
    budget: &'a mut Budget,
    layout: Layout,
    out: Writer,
}

impl Emitter<'_> {
    fn new_line(&mut self, indent: usize) {
        if !self.out.text.ends_with('\n') {
            self.out.push("\n");
        }
        self.out.pad(indent);
    }

    /// Starts where the text ends, and puts further lines at `indent`.
    fn value(&mut self, value: &Value, indent: usize, depth: usize) -> Result<(), Limit> {
        self.budget.descend(depth)?;
        match &value.data {
            _ if self.out.size() > MAX_TEXT_BYTES => return Err(Limit::Text),
            Data::List(list) if !list.items.is_empty() => {
                for (at, item) in list.items.iter().enumerate() {
                    if at > 0 {
                        self.new_line(indent);
                    }
                    self.out.push("- ");
                    self.value(&plain(item), indent + 2, depth + 1)?;
                }
            }
            Data::Map(map) if map.len() > 0 => {
                let entries = map.entries();
                let mut ordered: Vec<_> = entries.iter().collect();
                ordered.sort_by_cached_key(|entry| natural_order(&entry.key));
                for (at, entry) in ordered.into_iter().enumerate() {
                    if at > 0 {
                        self.new_line(indent);
                    }
                    self.entry(&entry.key_value(), &plain(&entry.value), indent, depth)?;
                }
            }
            _ => self.scalar(value, Some(indent.max(2))),
        }
        Ok(())
    }

    fn entry(&mut self, key: &Value, value: &Value, indent: usize, depth: usize) -> Result<(), Limit> {
        if key.str().len() > LONGEST_SIMPLE_KEY || key.str().contains(is_break) {
            self.out.push("? ");
            self.scalar(key, Some(indent + 2));
            self.new_line(indent);
            self.out.push(": ");
            return self.value(value, indent + 2, depth + 1);
        }
        self.scalar(key, None);
        self.out.push(":");
        let is_level = value.as_list().is_some_and(|it| !it.is_empty()) && self.layout == Layout::Usual;
        let inner = if is_level { indent } else { indent + 2 };
        if value.is_collection() && value.truth() == Some(true) {
            self.new_line(inner)
        } else {
            self.out.push(" ")
        }
        self.value(value, inner, depth + 1)
    }

    /// `indent` is that of any further lines, which a key cannot have.
    fn scalar(&mut self, value: &Value, indent: Option<usize>) {
        let start = self.out.text.len();
        match &value.data {
            Data::Unknown { .. } => return self.out.push_unknown(value.origin),
            Data::Str(text, _) => self.string(text, indent),
            Data::List(_) => self.out.push("[]"),
            Data::Map(_) => self.out.push("{}"),
            Data::Bool(value) => self.out.push(&value.to_string()),
            Data::Int(number) | Data::Int64(number) => self.out.push(&number.to_string()),
            // The value passes through JSON, where a whole number has no exponent.
            Data::Float(number) if self.layout == Layout::Usual && yaml::parse_int(&number.to_string()).is_some() => {
                self.out.push(&number.to_string())
            }
            Data::Float(number) => self.out.push(&format::float(*number)),
            _ => self.out.push("null"),
        }
        mark(&mut self.out, start, value);
    }

    fn string(&mut self, text: &str, indent: Option<usize>) {
        let is_special = text.contains(|it| !(is_printable(it) || (it == '\t' && self.layout == Layout::Pretty)));
        let has_space_before_break = text.contains(" \n");
        let folds = if self.layout == Layout::Usual { indent } else { None };
        match indent {
            Some(indent) if text.contains('\n') && !is_special && !has_space_before_break && !text.ends_with(' ') => {
                self.literal(text, indent)
            }
            _ if is_special || text.contains(is_break) || text.contains('\t') || reads_as_other_type(text) => {
                self.folded(text, folds, Some('"'))
            }
            _ => self.folded(text, folds, (!may_be_plain(text)).then_some('\'')),
        }
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.out.push(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
        self.out.push(match text.strip_suffix('\n') {
            None => "-\n",
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+\n",
            Some(_) => "\n",
        });
        for line in text.split_inclusive('\n') {
            self.out.pad(if line == "\n" { 0 } else { indent });
            self.out.push(line);
        }
    }

    fn folded(&mut self, text: &str, indent: Option<usize>, quote: Option<char>) {
        let out = &mut self.out.text;
        out.extend(quote);
        let indent = if text.contains(' ') { indent } else { None };
        if indent.is_none() && quote.is_none() {
            return out.push_str(text);
        }
        let mut column = indent.map_or(0, |_| out[out.rfind('\n').map_or(0, |at| at + 1)..].chars().count());
        for (at, character) in text.char_indices() {
            let is_first_space = character == ' ' && at > 0 && at + 1 < text.len() && !text[..at].ends_with(' ');
            let is_doubled = is_first_space && text[at + 1..].starts_with(' ');
            let length = out.len();
            match (indent, character, quote) {
                (Some(indent), ..) if is_first_space && column > WIDTH && (!is_doubled || quote == Some('"')) => {
                    *out += &format!("\n{:indent$}{}", "", if is_doubled { "\\" } else { "" });
                    column = indent + usize::from(is_doubled);
                    continue;
                }
                (_, '\'', Some('\'')) => out.push_str("''"),
                (_, _, Some('"')) => escape(character, out),
                _ => out.push(character),
            }
            column += out[length..].chars().count();
        }
        out.extend(quote);
    }
}

fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fefe}' | '\u{ff00}'..='\u{fffd}')
}

fn escape(character: char, out: &mut String) {
    let named = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}".chars().zip("0abtnvfre\"\\NLP".chars());
    match (u32::from(character), named.into_iter().find(|(own, _)| *own == character)) {
        (_, Some((_, letter))) => out.extend(['\\', letter]),
        _ if is_printable(character) => out.push(character),
        (code @ ..=0xff, _) => *out += &format!("\\x{code:02X}"),
        (code @ ..=0xffff, _) => *out += &format!("\\u{code:04X}"),
        (code, _) => *out += &format!("\\U{code:08X}"),
    }
}

/// Whether YAML 1.1 takes the bare text for a null, a boolean, a number, a time of day or a date.
fn reads_as_other_type(text: &str) -> bool {
    let is_number = |part: &str, lengths: std::ops::RangeInclusive<usize>| {
        lengths.contains(&part.len()) && part.bytes().all(|it| it.is_ascii_digit())
    };
    let is_in_base_60 = || {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let Some((first, rest)) = whole.split_once(':') else { return false };
        is_number(&first.replace('_', ""), 1..=usize::MAX)
            && is_number(fraction, 0..=usize::MAX)
            && rest.split(':').all(|part| is_number(part, 1..=2) && (part.len() == 1 || part < "60"))
    };
    let is_date = || {
        let (date, time) = text.split_once(['T', 't', ' ']).unwrap_or((text, ""));
        let clock = time.split(['Z', '+', '-']).next().unwrap_or_default();
        let has_zone = clock.len() < time.len();
        date.split('-').next().is_some_and(|year| is_number(year, 4..=4))
            && chrono::NaiveDate::parse_from_str(date, "%Y-%m-%d").is_ok()
            && (date == text
                || (chrono::NaiveTime::parse_from_str(clock, "%H:%M:%S%.f").is_ok() && has_zone != text.contains(' ')))
    };
    yaml::resolve(text) != Kind::Str
        || (text.starts_with(|it: char| it.is_ascii_digit() || it == '+' || it == '-')
            && (is_in_base_60() || is_date()))
}

fn may_be_plain(text: &str) -> bool {
    let is_lone_sign = text.starts_with(['?', '-']) && (text.len() == 1 || text[1..].starts_with(' '));
    !is_lone_sign
        && !text.starts_with(|first| " #,[]{}&*!|>'\"%@`".contains(first))
        && !["---", "..."].iter().any(|marker| text.starts_with(marker))
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
}

/// Orders keys so that `b2` comes before `b10`, and anything that is no letter before a letter.
pub fn natural_order(key: &str) -> Vec<(bool, u64, usize, char)> {
    let (mut parts, mut rest) = (Vec::with_capacity(key.len()), key);
    while let Some(first) = rest.chars().next() {
        let digits = rest.len() - rest.trim_start_matches(|it: char| it.is_ascii_digit()).len();
        let number = if digits == 0 { 0 } else { rest[..digits].parse().unwrap_or(u64::MAX) };
        parts.push((first.is_alphabetic(), number, digits, first));
        rest = &rest[digits.max(first.len_utf8())..];
    }
    parts
}
