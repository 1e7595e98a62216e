//! A ConfigMap's files are read by a program that podsight cannot see, so only what every reader refuses is reported.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::de::IgnoredAny;
use yaml_rust2::parser::{Event, Parser};

use crate::diagnostics::prelude::*;
use crate::text::lines;
use crate::yaml::{Stream, UNKNOWN};

macro_rules! config_map {
    ($line:literal) => {
        concat!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  settings.json: |\n    {\n      ",
            $line,
            "\n      \"size\": 3\n    }"
        )
    };
}

pub static RULE: Rule = Rule {
    id: "config-syntax",
    severity: Severity::Warning,
    enabled: true,
    traits: &[Trait::HoldsInFragments],
    summary: "A ConfigMap's `.json`, `.yaml`, `.yml` or `.toml` key whose text does not parse.",
    why: "The API server stores any text, and the program that reads it then fails, often with CrashLoopBackOff. Several \
          documents in one file, and JSON with comments, are fine. A file that is a template is not judged, nor is a \
          line with a placeholder.",
    example: Example::file(config_map!("\"theme\": \"dark\""), config_map!("\"theme\": \"dark\",")),
    check: Check::Object(check),
};

/// What some program fills in before the file is read.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"\{\{\{.*?\}\}\}",
        r"\$?\{\{.*?\}\}",
        r"[$#%]\{(?:[^{}\n]|\{[^{}\n]*\})*\}",
        r"\$\(.*?\)",
        r"\$\w+",
        r"\[\[ .*? \]\]",
        r"<%=.*?%>",
        r"<<?[A-Za-z_][\w .:/#-]*>>?",
        r"%+[A-Za-z_][\w.]*%+",
        r"@+[A-Za-z_][\w.-]*@+",
        r"__\w+__",
    ];
    Regex::new(&forms.join("|")).expect("a valid pattern")
});

/// What makes a template of a file, so that any of its lines may come out otherwise.
static CONTROL: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [r"\{\{-", r"(\{\{|\[\[ |<< )\s*(if|range|with|end|define|[#/])", r"\{%", r"<%[^=]", r"%\{\s*(if|for)"];
    Regex::new(&forms.join("|")).expect("a valid pattern")
});

static BARE_KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[\w$]+\s*:").expect("a valid pattern"));

/// Where a text stops being valid, and why. The reason never quotes the text, which may hold a secret.
struct Fault {
    offset: usize,
    reason: String,
}

/// Takes the name of a file, and its text.
type Parse = fn(&str, &str) -> Option<Fault>;

fn check(cx: &mut Context) {
    if cx.object.built_in_kind() != "ConfigMap" || cx.object.is_template() {
        return;
    }
    for (name, value) in cx.object.root().get("data").entries() {
        let (format, parse): (&str, Parse) = match name.rsplit_once('.') {
            Some((_, "json")) => ("JSON", json_fault),
            Some((_, "yaml" | "yml")) => ("YAML", |_, text| yaml_fault(text)),
            Some((_, "toml")) => ("TOML", |_, text| toml_fault(text)),
            _ => continue,
        };
        let text = value.text();
        // Most files are valid as they stand, and need no search for placeholders.
        if parse(name, text).is_none() || is_template(name, text) {
            continue;
        }
        let Some(fault) = parse(name, &without_placeholders(text)) else { continue };
        let offset = text.floor_char_boundary(fault.offset.min(text.trim_end().len().saturating_sub(1)));
        let line = lines::around(text, offset);
        let previous = lines::backward(text, line.start).find(|it| !text[it.clone()].trim().is_empty());
        if PLACEHOLDER.is_match(&text[previous.map_or(line.start, |it| it.start)..line.end]) {
            continue;
        }
        let message =
            format!("{} is not valid {format}, so the program that reads it fails. {}", code(name), fault.reason);
        cx.report(&RULE, value, message).place = value.mark_of_line(offset);
    }
}

fn is_template(name: &str, text: &str) -> bool {
    let fills_line = |line: &str| PLACEHOLDER.find(line).is_some_and(|it| it.len() == line.len());
    name.split(['.', '-', '_']).any(|word| ["tpl", "tmpl", "template", "j2"].contains(&word))
        || text.contains(UNKNOWN)
        || text.starts_with("ENC[")
        || CONTROL.is_match(text)
        || text.lines().any(|line| fills_line(line.trim()))
}

/// Each placeholder becomes a value that all three formats take, of the same length.
fn without_placeholders(text: &str) -> String {
    PLACEHOLDER.replace_all(text, |found: &regex::Captures| format!("1{}", " ".repeat(found[0].len() - 1))).into_owned()
}

fn json_fault(name: &str, text: &str) -> Option<Fault> {
    if text.starts_with("map[") {
        return Some(Fault { offset: 0, reason: "This is how Go prints a map. Pass it through `toJson`.".to_owned() });
    }
    let first_error =
        |text: &str| serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>().find_map(Result::err);
    first_error(text)?;
    // .NET and TypeScript take a comma at the end of a list, as do most readers that take comments.
    let is_lenient = ["appsettings", "tsconfig"].iter().any(|it| name.to_lowercase().starts_with(it));
    let (written, text) = (text, without_comments(text, is_lenient));
    // A file of another format, or a lone value, is read by something that does not expect JSON.
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    let error = first_error(&text)?;
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let offset = text.floor_char_boundary((line_start + error.column()).saturating_sub(1));
    // Whoever writes both comments and keys without quotes is writing for a reader of JSON5.
    let has_comments = text.trim() != written.trim_start_matches('\u{feff}').trim();
    if has_comments && BARE_KEY.is_match(&text[offset..]) && text[..offset].trim() == "{" {
        return None;
    }
    let end_of_previous = text[..offset].trim_end().len().saturating_sub(1);
    let words = error.to_string();
    let (offset, reason) = match words.split(" at line ").next().unwrap_or_default() {
        "expected `,` or `}`" | "expected `,` or `]`" if text[offset..].starts_with(['"', '{', '[']) => {
            (end_of_previous, "A comma is missing after this value.".to_owned())
        }
        "trailing comma" | "key must be a string" | "expected value"
            if text[offset..].starts_with(['}', ']']) && text[..offset].trim_end().ends_with(',') =>
        {
            (end_of_previous, "No comma may follow the last entry.".to_owned())
        }
        _ if text[offset..].starts_with('\'') => (offset, "JSON takes only double quotes.".to_owned()),
        _ if error.is_eof() => (offset, "It ends while a bracket or a quote is still open.".to_owned()),
        words if words.starts_with("control character") => {
            (offset, "A string is still open at a line break or a tab.".to_owned())
        }
        words => (offset, format!("The parser says: {words}.")),
    };
    Some(Fault { offset, reason })
}

/// Blanks the comments, and in a file that has some or `is_lenient`, each comma before a closing bracket.
fn without_comments(text: &str, is_lenient: bool) -> String {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:[^"\\\n]|\\.)*"|//.*|#.*|/\*(?s:.*?)\*/|\x{feff}|[^\s]"#).expect("a valid pattern")
    });
    let (mut comments, mut commas): (Vec<Range<usize>>, Vec<Range<usize>>) = Default::default();
    let mut comma = None;
    for token in TOKEN.find_iter(text) {
        match token.as_str() {
            word if ["//", "/*", "#", "\u{feff}"].iter().any(|it| word.starts_with(it)) => comments.push(token.range()),
            "," => comma = Some(token.range()),
            "}" | "]" => commas.extend(comma.take()),
            _ => comma = None,
        }
    }
    if is_lenient || !comments.is_empty() {
        comments.append(&mut commas);
    }
    let mut bytes = text.as_bytes().to_vec();
    for range in comments {
        bytes[range].fill(b' ');
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Readers of YAML differ in its corners, so both the specification's parser and kubectl's must refuse the text.
fn yaml_fault(text: &str) -> Option<Fault> {
    let mut parser = Parser::new_from_str(text);
    loop {
        match parser.next_token() {
            Ok((Event::StreamEnd, _)) => return None,
            Ok(_) => {}
            Err(_) => break,
        }
    }
    let stream = Stream::parse_serially(Path::new("").into(), text);
    if stream.refusal().is_some() {
        return None;
    }
    stream.documents().iter().find_map(|document| {
        let error = document.tree.errors().first()?;
        Some(Fault { offset: (document.offset + error.span.start) as usize, reason: error.message.clone() })
    })
}

fn toml_fault(text: &str) -> Option<Fault> {
    let error = toml::de::DeTable::parse(text).err()?;
    let words = error.message().lines().next().unwrap_or_default();
    Some(Fault { offset: error.span()?.start, reason: format!("The parser says: {words}.") })
}
