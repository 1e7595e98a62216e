//! Fills in the `{{ variables }}` of a rule, and its `$(references)` to other parts of itself.

use std::ops::Range;

use super::anchor;
use super::variables::Variables;
use crate::policy::scalars::{json_text, scalar_text};
use crate::policy::value::{Data, Value};
use crate::policy::verdict::{Doubt, Stop, WRONG_TYPE};

/// A variable's value may hold variables again.
const MOST_ROUNDS: usize = 16;
const NO_SUCH_REFERENCE: Stop = Stop::Unsure("a `$(reference)` leads nowhere");

/// The innermost `{{ }}` of a text that no backslash escapes. One may hold a level of single braces.
pub fn variables_in(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(start) = text[from..].find("{{").map(|it| it + from) {
        let is_escaped = text[..start].ends_with('\\');
        let end = if is_escaped { None } else { end_of_variable(text, start + 2) };
        match end {
            Some(end) => {
                found.push(start..end);
                from = end;
            }
            None => from = start + 1,
        }
    }
    found
}

fn end_of_variable(text: &str, mut from: usize) -> Option<usize> {
    let next_brace = |from: usize| text[from..].find(['{', '}']).map(|it| it + from);
    loop {
        let brace = next_brace(from)?;
        if text[brace..].starts_with('}') {
            return text[brace..].starts_with("}}").then_some(brace + 2);
        }
        from = next_brace(brace + 1).filter(|it| text[*it..].starts_with('}'))? + 1;
    }
}

/// The expression in a `{{ }}`, and whether a `-` asks that its value be left as it is.
pub fn expression(variable: &str) -> (&str, bool) {
    let inner = variable[2..variable.len() - 2].trim();
    inner.strip_prefix('-').map_or((inner, false), |rest| (rest.trim_start(), true))
}

/// `keys` lead to `document` in its rule, as far as `{{ @ }}` counts them.
pub fn substitute(document: &Value, variables: &Variables, keys: &[&str]) -> Result<Value, Stop> {
    let mut has_any = false;
    document.each_text(&mut |text, _| has_any |= text.contains("{{") || text.contains("$("));
    if !has_any {
        return Ok(document.clone());
    }
    let path = keys.iter().map(|it| (*it).to_owned()).collect();
    Substitution { variables, document, path, depth: keys.len(), stand_in: None }.value(document)
}

/// A text with `stand_in` in place of each value that is unknown.
pub fn substitute_text(text: &str, variables: &Variables, stand_in: &str) -> Result<String, Stop> {
    let document = &Value::default();
    let filled =
        Substitution { variables, document, path: Vec::new(), depth: 0, stand_in: Some(stand_in) }.text(text)?;
    Ok(if filled.doubt().is_some() { stand_in.to_owned() } else { printed(&filled) })
}

/// A text with `stand_in` in place of each variable.
pub fn without_variables(text: &str, stand_in: &str) -> String {
    let mut plain = text.to_owned();
    for range in variables_in(text).into_iter().rev() {
        plain.replace_range(range, stand_in);
    }
    plain
}

fn printed(value: &Value) -> String {
    value.str().map_or_else(|| json_text(value), str::to_owned)
}

struct Substitution<'a> {
    variables: &'a Variables<'a>,
    document: &'a Value,
    /// The keys and positions that lead to the value in hand. The first `depth` of them lead to the document.
    path: Vec<String>,
    depth: usize,
    stand_in: Option<&'a str>,
}

impl Substitution<'_> {
    fn value(&mut self, value: &Value) -> Result<Value, Stop> {
        let filled = match &value.data {
            Data::Str(text) => self.text(text)?,
            Data::List(items) => {
                items.iter().enumerate().map(|(at, item)| self.below(at.to_string(), item)).collect::<Result<_, _>>()?
            }
            Data::Map(_) => {
                let mut map = Value::empty_map();
                for (key, child) in value.entries() {
                    let name = self.text(key)?;
                    let name = if name.is_null() { key } else { name.known()?.str().ok_or(WRONG_TYPE)? };
                    map.set(name, self.below(key.to_owned(), child)?);
                }
                map
            }
            _ => value.clone(),
        };
        Ok(Value { origin: filled.origin.or(value.origin), ..filled })
    }

    fn below(&mut self, step: String, value: &Value) -> Result<Value, Stop> {
        self.path.push(step);
        let result = self.value(value);
        self.path.pop();
        result
    }

    /// A text that is nothing but one variable becomes its value, of whatever type.
    fn text(&self, written: &str) -> Result<Value, Stop> {
        let mut text = self.with_references(written)?;
        for _ in 0..MOST_ROUNDS {
            let (found, mut filled, mut copied_to, mut is_last) = (variables_in(&text), String::new(), 0, true);
            for range in found {
                let (source, is_shallow) = expression(&text[range.clone()]);
                let value = self.look_up(source)?;
                self.variables.trail.note_input(&value);
                if range == (0..text.len()) {
                    return Ok(value);
                }
                let piece = match (value.certain(), self.stand_in) {
                    (Ok(value), _) if is_shallow => printed(value).replace("{{", "\\{{"),
                    (Ok(value), _) => printed(value),
                    (Err(_), Some(stand_in)) => stand_in.to_owned(),
                    (Err(doubt), None) => return Ok(Value::unknown(doubt)),
                };
                self.variables.trail.spend(1 + piece.len() / 16)?;
                filled += &text[copied_to..range.start];
                filled += &piece;
                (copied_to, is_last) = (range.end, is_shallow);
            }
            text = filled + &text[copied_to..];
            if is_last {
                return Ok(text.replace("\\{{", "{{").into());
            }
        }
        Err(Doubt::Limit.into())
    }

    fn look_up(&self, source: &str) -> Result<Value, Stop> {
        let mut source = source.to_owned();
        if source == "@" {
            source = "request.object".to_owned();
            for step in self.path.iter().skip(2) {
                source += &if step.parse::<usize>().is_ok() { format!("[{step}]") } else { format!(".{step:?}") };
            }
        }
        if self.variables.request.operation == "DELETE" {
            source = source.replace("request.object", "request.oldObject");
        }
        self.variables.query(&source)
    }

    /// A reference runs to the last `)` before a space. So does `$(POD_NAME)`, unless a backslash escapes it.
    fn with_references(&self, text: &str) -> Result<String, Stop> {
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once("$(") {
            let end = after.split(' ').next().unwrap_or_default().rfind(')');
            match (before.strip_suffix('\\'), end) {
                (None, Some(end)) if self.stand_in.is_none() => {
                    filled += before;
                    filled += &self.reference(&after[..end]).ok_or(NO_SUCH_REFERENCE)?;
                    rest = &after[end + 1..];
                }
                (unescaped, _) => {
                    filled += unescaped.unwrap_or(before);
                    filled += "$(";
                    rest = after;
                }
            }
        }
        Ok(filled + rest)
    }

    /// Such as `./../limits/memory`, after an operator such as `<=` or none.
    fn reference(&self, written: &str) -> Option<String> {
        let pointer = written.trim_start_matches(['<', '>', '=', '!']);
        let operator = &written[..written.len() - pointer.len()];
        let mut path: Vec<&str> = self.path[self.depth..].iter().map(|it| anchor::split(it).1).collect();
        if pointer.starts_with('/') {
            path.clear();
        }
        for step in pointer.split('/') {
            match step {
                "" | "." => {}
                ".." => _ = path.pop(),
                _ => path.push(step),
            }
        }
        let target = path.into_iter().try_fold(self.document, |holder, step| {
            let in_map = holder.entries().find(|(key, _)| anchor::split(key).1 == step).map(|(_, value)| value);
            in_map.or_else(|| holder.items().get(step.parse::<usize>().ok()?))
        })?;
        let text = if operator.is_empty() { target.str()?.to_owned() } else { scalar_text(target)? };
        Some(format!("{operator}{text}"))
    }
}
