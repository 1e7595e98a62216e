//! Showing a chart's values and comments, but never what goes into a Secret.

use crate::phrase::{code, shorten};
use crate::secrets::{MASK, Secrets};
use crate::template::{Data, Entry, ListKind, MapKind, Source, Value, Writer, to_yaml};
use crate::text::lines;
use crate::yaml::{Node, Place, UNKNOWN};

const MOST_LINES: usize = 15;
/// Deeper than this, a value is too large to show anyway.
const DEEPEST: usize = 12;
const MOST_PARTS: usize = 200;

/// A value as a template prints it, or as YAML if it is a collection.
pub fn show_value(value: &Value, place: &dyn Fn(Source) -> Option<Place>, secrets: &Secrets) -> String {
    show_masked(value, &|source| place(source).is_some_and(|it| secrets.includes(&it)))
}

/// [`show_value`], for a caller that tells the secret sources itself.
pub fn show_masked(value: &Value, is_secret: &dyn Fn(Source) -> bool) -> String {
    let masked = masked(value, is_secret, 0, &mut 0);
    match masked.data {
        Data::Null | Data::Nothing => String::new(),
        Data::Str(text, _) => text.to_string(),
        _ => to_yaml(&masked),
    }
}

fn masked(value: &Value, is_secret: &dyn Fn(Source) -> bool, depth: usize, count: &mut usize) -> Value {
    *count += 1;
    match &value.data {
        _ if depth > DEEPEST || *count > MOST_PARTS => Value::string("…"),
        Data::List(list) => Value::list(
            ListKind::Any,
            Vec::from_iter(list.items.iter().take(MOST_PARTS).map(|it| masked(it, is_secret, depth + 1, count))),
        ),
        Data::Map(map) => {
            let entries = map.entries();
            let entries = entries
                .iter()
                .take(MOST_PARTS)
                .map(|it| Entry::new(&it.key, masked(&it.value, is_secret, depth + 1, count)));
            Value::map(MapKind::Any, Vec::from_iter(entries))
        }
        Data::Bytes(_) | Data::Binary(_) => Value::string("…"),
        // What is computed from several values names all but one of them in an empty mark.
        Data::Str(..) if value.marks().any(|it| it.span.is_empty() && is_secret(it.origin.source)) => {
            Value::string(MASK)
        }
        Data::Str(text, _) => {
            let (mut out, mut done) = (Writer::default(), 0);
            for mark in value.marks().filter(|it| is_secret(it.origin.source) || it.origin.doubt.is_random()) {
                out.push(&text[done..mark.span.start as usize]);
                out.push(if mark.origin.doubt.is_random() { UNKNOWN } else { MASK });
                done = mark.span.end as usize;
            }
            Value::string(&(out.text + &text[done..]))
        }
        _ if is_secret(value.origin.source) => Value::string(MASK),
        _ => value.clone(),
    }
}

/// Text after a lead such as `Renders to`: on the same line if it is short, and else as a block.
pub fn after(lead: &str, text: &str) -> String {
    if text.trim().is_empty() {
        return format!("{lead} nothing.");
    } else if !text.trim().contains('\n') && text.len() < 60 {
        return format!("{lead} {}", code(text.trim()));
    }
    let all = || text.trim_end().lines().skip_while(|it| it.trim().is_empty());
    let margin = all().filter(|it| !it.trim().is_empty()).map(lines::indent).min().unwrap_or(0);
    let line = |line: &str| shorten(line.get(margin..).unwrap_or_default(), 120).replace("```", "'''") + "\n";
    let shown: String =
        all().take(MOST_LINES).map(line).chain(all().nth(MOST_LINES).map(|_| "…\n".to_owned())).collect();
    format!("{lead}:\n\n```yaml\n{shown}```")
}

/// The comment above a key of the defaults, without the marks that documentation tools go by.
pub fn comment_above(key: Node) -> String {
    let source = key.tree().source();
    let above = source[..lines::start(source, key.span().start as usize)].lines().rev().map(str::trim);
    let mut block: Vec<&str> =
        above.map_while(|it| it.strip_prefix('#')).map(|it| it.trim_start_matches('#').trim()).collect();
    block.reverse();
    let is_own = |line: &&str| {
        line.strip_prefix("@param ")
            .and_then(|it| it.split(' ').next())
            .is_some_and(|it| it.rsplit('.').next() == Some(key.text()))
    };
    let start = block.iter().rposition(|it| it.starts_with("-- ") || is_own(it));
    let mut lines =
        block[start.unwrap_or(0)..].iter().enumerate().take_while(|(at, it)| *at == 0 || !it.starts_with("@param "));
    let text = |(_, line): (usize, &&str)| match line.strip_prefix("@param ") {
        Some(rest) if is_own(line) => rest.split_once(' ').map_or("", |it| it.1).to_owned(),
        _ if line.starts_with('@') => String::new(),
        _ => line.trim_start_matches("-- ").to_owned(),
    };
    let own: Vec<String> = lines.by_ref().take(MOST_LINES).map(text).filter(|it| !it.is_empty()).collect();
    if own.is_empty() { listed_parameter(key) } else { shorten(&own.join(" "), 600) }
}

/// Some charts describe all the keys of a map above that map, each as `@param a.b text`.
fn listed_parameter(key: Node) -> String {
    let (source, lead) = (key.tree().source(), format!("@param {} ", key.path_from(key.tree().root())));
    let text = source.find(&lead).map(|at| &source[at + lead.len()..lines::end(source, at)]);
    shorten(text.unwrap_or_default().trim(), 600)
}

/// The `{{/* */}}` comment that ends just before `offset`.
pub fn comment_before(source: &str, offset: u32) -> String {
    let before = source[..offset as usize].trim_end().strip_suffix("}}").map(|it| it.trim_end_matches(['-', ' ']));
    let text = before.and_then(|it| it.strip_suffix("*/")?.rsplit_once("/*")).map_or("", |it| it.1);
    shorten(&text.split_whitespace().collect::<Vec<_>>().join(" "), 600)
}
