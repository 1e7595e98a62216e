//! The language of `--set`: `a.b[0].c=1,d={x,y}`.

use std::iter::Peekable;
use std::str::Chars;

use super::outline::KeyPath;
use super::values::empty;
use crate::template::survey::ANY;
use crate::template::{Data, Entry, ListKind, Origin, Value};

/// Helm's own limits.
const MAX_INDEX: usize = 65_536;
const MAX_STEPS: usize = 31;

enum Step {
    Key(String),
    Index(usize),
}

/// How the text after `=` is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Typing {
    /// As `--set` does: whole numbers, booleans and `null` are no strings.
    Guessed,
    /// As `--set-string` does.
    Strings,
    /// The text only stands in for a value that is not known.
    Unknown,
}

/// Why Helm would refuse these assignments, if it would.
pub fn check(assignments: &str) -> Result<(), String> {
    apply(&empty(), assignments, Typing::Guessed, |_| Origin::default())
}

/// Makes the assignments in the map `values`. `origin_of` gives the origin of the value with this text.
pub fn apply(
    values: &Value,
    assignments: &str,
    typing: Typing,
    mut origin_of: impl FnMut(&str) -> Origin,
) -> Result<(), String> {
    each_assignment(assignments, typing, &mut origin_of, |steps, value, origin| {
        assigned(values.clone(), steps, value, origin);
    })
}

/// The keys that are given a value, up to the first mistake. A null deletes its key, and so gives none.
pub fn keys(assignments: &str) -> Vec<KeyPath> {
    let mut all = Vec::new();
    let key = |step: &Step| match step {
        Step::Key(key) => key.into(),
        Step::Index(_) => ANY.into(),
    };
    let _ = each_assignment(assignments, Typing::Guessed, &mut |_| Origin::default(), |steps, value, _| {
        all.extend((!value.is_nil()).then(|| steps.iter().map(key).collect()));
    });
    all
}

/// `assign` gets the steps, the value, and the origin for the maps and lists on the way.
fn each_assignment(
    assignments: &str,
    typing: Typing,
    origin_of: &mut dyn FnMut(&str) -> Origin,
    mut assign: impl FnMut(&[Step], Value, Origin),
) -> Result<(), String> {
    let mut text = assignments.chars().peekable();
    while text.peek().is_some() {
        let steps = path(&mut text)?;
        let value = if text.next_if_eq(&'{').is_some() {
            let mut items = Vec::new();
            loop {
                let (item, stop) = until(&mut text, ",}");
                items.push(typed(&item, typing).with(origin_of(&item)));
                if stop.ok_or("a list that starts with `{` must end with `}`")? == '}' {
                    text.next_if_eq(&',');
                    break Value::list(ListKind::Any, items).with(origin_of(""));
                }
            }
        } else {
            let (item, _) = until(&mut text, ",");
            typed(&item, typing).with(origin_of(&item))
        };
        assign(&steps, value, origin_of(""));
    }
    Ok(())
}

fn path(text: &mut Peekable<Chars>) -> Result<Vec<Step>, String> {
    let mut steps = Vec::new();
    loop {
        let (key, stop) = until(text, "=.[,");
        if !key.is_empty() || !matches!(steps.last(), Some(Step::Index(_))) {
            steps.push(Step::Key(key));
        }
        match stop {
            _ if steps.len() > MAX_STEPS => return Err(format!("a path has more than the limit of {MAX_STEPS} steps")),
            Some('=') => return Ok(steps),
            Some('.') => {}
            Some('[') => match until(text, "]").0.parse() {
                Ok(index @ 0..=MAX_INDEX) => steps.push(Step::Index(index)),
                _ => return Err(format!("an index must be a number from 0 to {MAX_INDEX}")),
            },
            _ => return Err("expected KEY=VALUE; a comma inside a value is written `\\,`".to_owned()),
        }
    }
}

/// The text up to the first of `stops` that no backslash escapes, and that stop.
fn until(text: &mut Peekable<Chars>, stops: &str) -> (String, Option<char>) {
    let mut read = String::new();
    loop {
        match text.next() {
            Some('\\') => read.extend(text.next()),
            Some(other) if !stops.contains(other) => read.push(other),
            stop => return (read, stop),
        }
    }
}

pub(super) fn typed(text: &str, typing: Typing) -> Value {
    match (typing, &*text.to_ascii_lowercase(), text.parse()) {
        (Typing::Unknown, ..) => Value::unknown(),
        (Typing::Strings, ..) => Value::string(text),
        (_, word @ ("true" | "false"), _) => Value::bool(word == "true"),
        (_, "null", _) => Value::default(),
        (_, _, Ok(number)) if text == "0" || !text.starts_with('0') => Data::Int64(number).into(),
        _ => Value::string(text),
    }
}

/// `holder` with `value` at the end of `steps`.
fn assigned(holder: Value, steps: &[Step], value: Value, origin: Origin) -> Value {
    match steps {
        [] => value,
        [Step::Key(key), rest @ ..] => {
            let holder = if holder.as_map().is_some() { holder } else { empty().with(origin) };
            let value = assigned(holder.get(key).unwrap_or_default(), rest, value, origin);
            if let Some(map) = holder.as_map() {
                map.insert(Entry { key: key.into(), key_origin: origin, value });
            }
            holder
        }
        [Step::Index(index), rest @ ..] => {
            let mut items = holder.as_list().unwrap_or_default().to_vec();
            items.resize(items.len().max(index + 1), Value::default());
            items[*index] = assigned(items[*index].clone(), rest, value, origin);
            Value::list(ListKind::Any, items).with(origin)
        }
    }
}
