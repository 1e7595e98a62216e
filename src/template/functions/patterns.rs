//! Regular expressions.

use std::sync::{Arc, LazyLock};

use dashmap::DashMap;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::strings::{part, replaced};
use super::{Function as F, Outcome, list, text, truth};
use crate::phrase::code;
use crate::schema;
use crate::template::fault::{Stop, refuse};
use crate::template::{Engine, ListKind, Value};

/// What compiling an expression counts as, in steps.
const COMPILING: usize = 500;

/// The expressions that a rendering has used. `None` for one that is not valid.
#[derive(Default)]
pub struct Patterns(FxHashMap<String, Option<Arc<Regex>>>);

pub const ALL: &[F] = &[
    F::new("regexMatch", "ss", "PATTERN TEXT: Whether the text has a match.", |e, a| match compiled(e, a) {
        Err(Stop::Refused(_)) => truth(false),
        pattern => truth(pattern?.is_match(a[1].str())),
    }),
    F::new("mustRegexMatch", "ss", "PATTERN TEXT: Whether the text has a match. The pattern must be valid.", |e, a| {
        truth(compiled(e, a)?.is_match(a[1].str()))
    }),
    F::new("regexFind mustRegexFind", "ss", "PATTERN TEXT: The first match.", |e, a| {
        Ok(part(&a[1], compiled(e, a)?.find(a[1].str()).map_or(0..0, |found| found.range())))
    }),
    F::new("regexFindAll mustRegexFindAll", "ssi", "PATTERN TEXT COUNT: So many matches, or all for -1.", |e, a| {
        let pattern = compiled(e, a)?;
        let found = pattern.find_iter(a[1].str()).take(a[2].to_int().try_into().unwrap_or(usize::MAX));
        list(e, ListKind::Strings, found.map(|found| part(&a[1], found.range())))
    }),
    F::new(
        "regexReplaceAll mustRegexReplaceAll",
        "sss",
        "PATTERN TEXT NEW: The text with each match replaced. `${1}` stands for a group.",
        |e, a| {
            let pattern = compiled(e, a)?;
            let expand = |groups: regex::Captures| {
                let mut new = String::new();
                groups.expand(a[2].str(), &mut new);
                (groups.get_match().range(), Value::string(&new))
            };
            e.budget.allow_text(a[2].str().matches('$').count().saturating_mul(a[1].str().len()))?;
            replaced(e, &a[1], pattern.captures_iter(a[1].str()).map(expand))
        },
    ),
    F::new(
        "regexReplaceAllLiteral mustRegexReplaceAllLiteral",
        "sss",
        "PATTERN TEXT NEW: The text with each match replaced by NEW as it is.",
        |e, a| {
            let pattern = compiled(e, a)?;
            replaced(e, &a[1], pattern.find_iter(a[1].str()).map(|found| (found.range(), a[2].clone())))
        },
    ),
    F::new("regexSplit mustRegexSplit", "ssi", "PATTERN TEXT COUNT: So many parts of the text, or all for -1.", split),
    F::new("regexQuoteMeta", "s", "TEXT: A pattern that matches just this text.", |_, a| {
        let escaped = |it: char| "\\.+*?()|[]{}^$".contains(it).then_some('\\').into_iter().chain([it]);
        text(a[0].str().chars().flat_map(escaped).collect::<String>())
    }),
];

/// The first argument as an expression. It pays for a search through the second too.
fn compiled(engine: &mut Engine, arguments: &[Value]) -> Result<Arc<Regex>, Stop> {
    let written = arguments[0].str();
    engine.budget.spend_text(arguments[1].str().len())?;
    if !engine.patterns.0.contains_key(written) {
        engine.budget.spend(COMPILING)?;
        engine.patterns.0.insert(written.to_owned(), compiled_once(written));
    }
    engine.patterns.0[written].clone().map_or_else(|| refuse(format!("cannot read the pattern {}", code(written))), Ok)
}

/// A chart is rendered again and again with the same few patterns, and compiling one takes longer than most templates.
fn compiled_once(written: &str) -> Option<Arc<Regex>> {
    const MOST_KEPT: usize = 128;
    static KEPT: LazyLock<DashMap<String, Option<Arc<Regex>>>> = LazyLock::new(DashMap::new);
    if KEPT.len() >= MOST_KEPT {
        KEPT.clear();
    }
    KEPT.entry(written.to_owned()).or_insert_with(|| schema::go_regex(written).map(Arc::new)).clone()
}

fn split(engine: &mut Engine, arguments: &[Value]) -> Outcome {
    let (pattern, string) = (compiled(engine, arguments)?, &arguments[1]);
    let (most, length) = (arguments[2].to_int().try_into().unwrap_or(usize::MAX), string.str().len());
    let (mut parts, mut from, mut last_match) = (Vec::new(), 0, None);
    for found in pattern.find_iter(string.str()) {
        if parts.len() + 1 >= most {
            break;
        }
        engine.budget.spend(1)?;
        parts.extend((found.end() > 0).then(|| part(string, from..found.start())));
        (from, last_match) = (found.end(), Some(found.start()));
    }
    parts.extend((most > 0 && last_match != Some(length)).then(|| part(string, from..length)));
    Ok(Value::list(ListKind::Strings, parts))
}
