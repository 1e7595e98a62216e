//! To and from YAML, JSON, TOML, base64 and the escapes of the web.

use data_encoding::{BASE32, BASE64, Encoding};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::strings::print;
use super::{Function as F, Outcome, text};
use crate::template::encode::{json, toml as toml_text, yaml};
use crate::template::fault::{Stop, refuse};
use crate::template::{Data, Doubt, Engine, Form, ListKind, MapKind, Origin, Value};
use crate::yaml::{Node, Tree};

pub const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub const ALL: &[F] = &[
    F::new("toYaml mustToYaml", "a", "VALUE: The value as YAML, with its keys in order.", |e, a| {
        Ok(yaml::encode(&mut e.budget, &a[0], yaml::Layout::Usual)?)
    })
    .taking_unknowns(),
    F::new("toYamlPretty", "a", "VALUE: The value as YAML, with its lists indented.", |e, a| {
        Ok(yaml::encode(&mut e.budget, &a[0], yaml::Layout::Pretty)?)
    })
    .taking_unknowns(),
    F::new("toJson mustToJson", "a", "VALUE: The value as JSON, on one line.", |e, a| {
        Ok(json::encode(&mut e.budget, &a[0], json::Layout::Compact)?)
    }),
    F::new("toRawJson mustToRawJson", "a", "VALUE: The value as JSON, with `<`, `>` and `&` as they are.", |e, a| {
        Ok(json::encode(&mut e.budget, &a[0], json::Layout::Raw)?)
    }),
    F::new("toPrettyJson mustToPrettyJson", "a", "VALUE: The value as indented JSON.", |e, a| {
        Ok(json::encode(&mut e.budget, &a[0], json::Layout::Indented)?)
    }),
    F::new("toToml mustToToml", "a", "VALUE: The value as TOML.", |e, a| toml_text::encode(&mut e.budget, &a[0])),
    F::new("fromYaml", "s", "TEXT: The map that this YAML stands for, or one with the key `Error`.", |e, a| {
        Ok(as_map(from_yaml(e, &a[0])?))
    }),
    F::new("fromYamlArray", "s", "TEXT: The list that this YAML stands for, or one with an error.", |e, a| {
        Ok(as_list(from_yaml(e, &a[0])?))
    }),
    F::new("fromJson", "s", "TEXT: The map that this JSON stands for, or one with the key `Error`.", |e, a| {
        Ok(as_map(from_json(e, &a[0])?))
    }),
    F::new("fromJsonArray", "s", "TEXT: The list that this JSON stands for, or one with an error.", |e, a| {
        Ok(as_list(from_json(e, &a[0])?))
    }),
    F::new("mustFromJson", "s", "TEXT: The value that this JSON stands for.", |e, a| {
        from_json(e, &a[0])?.map_or_else(|| refuse("is given text that is not JSON"), Ok)
    }),
    F::new("fromToml", "s", "TEXT: The map that this TOML stands for, or one with the key `Error`.", |e, a| {
        e.budget.spend(a[0].str().len() / 8)?;
        let origin = Origin { form: Form::Derived, ..a[0].main_origin() };
        Ok(as_map(toml::from_str(a[0].str()).ok().map(|table| Value::of_json(&table, Data::Int64, origin))))
    }),
    F::new("b64enc", "s", "TEXT: The text in base64.", |_, a| text(BASE64.encode(a[0].bytes()))),
    F::new("b64dec", "s", "TEXT: What this base64 stands for.", |_, a| decode(&BASE64, "base64", &a[0])),
    F::new("b32enc", "s", "TEXT: The text in base32.", |_, a| text(BASE32.encode(a[0].bytes()))),
    F::new("b32dec", "s", "TEXT: What this base32 stands for.", |_, a| decode(&BASE32, "base32", &a[0])),
    F::new("urlquery", "a*", "VALUE...: The text, escaped for a URL's query.", |e, a| {
        text(utf8_percent_encode(printed(e, a)?.str(), UNRESERVED).to_string().replace("%20", "+"))
    }),
    F::new("html", "a*", "VALUE...: The text, escaped for HTML.", |e, a| {
        let entities = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&#34;"), ("'", "&#39;")];
        text(entities.iter().fold(printed(e, a)?.str().to_owned(), |text, (old, new)| text.replace(old, new)))
    }),
    F::new("js", "a*", "VALUE...: The text, escaped for a string in JavaScript.", |e, a| {
        let escaped = |it: char| match it {
            '\\' | '\'' | '"' => format!("\\{it}"),
            '<' | '>' | '&' | '=' | ..' ' | '\u{2028}' | '\u{2029}' => format!("\\u{:04X}", u32::from(it)),
            _ => it.to_string(),
        };
        text(printed(e, a)?.str().chars().map(escaped).collect::<String>())
    }),
];

fn printed(engine: &mut Engine, values: &[Value]) -> Outcome {
    print(engine, values, |left, right| !left.is_str() && !right.is_str(), "")
}

/// Sprig gives its complaint as the result.
fn decode(encoding: &Encoding, name: &str, string: &Value) -> Outcome {
    let mut lenient = encoding.specification();
    (lenient.check_trailing_bits, lenient.ignore) = (false, "\r\n".to_owned());
    match lenient.encoding().unwrap_or_else(|_| encoding.clone()).decode(string.bytes()) {
        Ok(bytes) => Ok(Value::of_bytes(&bytes)),
        Err(error) => {
            let stray = string.bytes().iter().position(|it| !it.is_ascii_alphanumeric() && !b"+/=\r\n".contains(it));
            text(format!("illegal {name} data at input byte {}", stray.unwrap_or(error.position)))
        }
    }
}

/// `None` if the text is not YAML. Each key and value has the origin of the text that it was read from.
fn from_yaml(engine: &mut Engine, string: &Value) -> Result<Option<Value>, Stop> {
    engine.budget.spend(string.str().len() / 8)?;
    let Some(tree) = Tree::first_in(string.str()).filter(|tree| tree.errors().is_empty()) else { return Ok(None) };
    engine.budget.spend(tree.root().descendants().count())?;
    Ok(Some(Value::decode(tree.root(), &|node, value| traced(string, node, value))))
}

fn traced(string: &Value, node: Node, value: Value) -> Value {
    if value.is_collection() && !node.is_empty() {
        return value;
    }
    let written = super::strings::part(string, node.span().range());
    match (value.is_str(), written.str().find(value.str())) {
        (true, Some(at)) if !value.str().is_empty() => super::strings::part(&written, at..at + value.str().len()),
        _ if written.origin.doubt >= Doubt::Opaque => Value::unknown(),
        _ => value.with(written.main_origin()),
    }
}

fn from_json(engine: &mut Engine, string: &Value) -> Result<Option<Value>, Stop> {
    engine.budget.spend(string.str().len() / 8)?;
    let Ok(json) = serde_json::from_str::<serde_json::Value>(string.str()) else { return Ok(None) };
    let origin = Origin { form: Form::Derived, ..string.main_origin() };
    // Read as YAML, which nearly all JSON is, its parts keep their own origins.
    Ok(from_yaml(engine, string)?.or_else(|| Some(Value::of_json(&json, |it| Data::Float(it as f64), origin))))
}

fn complaint() -> Value {
    Value::string("the text cannot be read as this type").random()
}

fn as_map(read: Option<Value>) -> Value {
    match read {
        Some(value) if value.as_map().is_some() || value.is_unknown() => value,
        Some(value) if value.is_nil() => Value::map(MapKind::Any, []),
        _ => Value::record(MapKind::Any, [("Error", complaint())]),
    }
}

fn as_list(read: Option<Value>) -> Value {
    match read {
        Some(value) if value.as_list().is_some() || value.is_unknown() => value,
        Some(value) if value.is_nil() => Value::list(ListKind::Nil, []),
        _ => Value::list(ListKind::Any, [complaint()]),
    }
}
