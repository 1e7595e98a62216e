//! Completion in a chart: inside the actions of a template, and among the values that are given to it.

use smol_str::SmolStr;

use super::snippet::{Snippet, escape};
use super::{Completion, CompletionKind, Completions, Prompt, Replaces};
use crate::ide::Analysis;
use crate::ide::charts::description;
use crate::ide::charts::wording::{comment_before, show_value};
use crate::ide::templates::KEYWORDS;
use crate::phrase::shorten;
use crate::render::helm::{KeyPath, Outline, built_in_members};
use crate::secrets::Secrets;
use crate::template::survey::{ANY, Meaning};
use crate::template::{Dialect, Value, all_functions};
use crate::text::{Span, lines};
use crate::yaml::{Caret, Style, UNKNOWN};

/// A key that a chart takes.
struct Key {
    name: SmolStr,
    default: Option<Value>,
    /// Whether keys of its own are known.
    has_keys: bool,
}

/// One of the words that the chart or the template language defines.
fn item(label: &str, kind: CompletionKind, detail: &str, summary: String) -> Completion {
    let replaces = Replaces::StartOfChoice;
    Completion { summary, replaces, ..Completion::new(label, kind, Snippet::text(label)).detailed(detail) }
}

fn is_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl Analysis<'_> {
    /// Those that the defaults declare come first, in their order. `except` is a site that does not count as a read.
    fn chart_keys(&self, outline: &Outline, path: &[SmolStr], except: Option<(u32, u32)>) -> Vec<Key> {
        let usage = outline.usage(self.workspace.reader());
        let read = usage.all_at(path).into_iter().flat_map(|it| &it.below);
        let is_typed = |site: &crate::template::Site| {
            except.is_some_and(|(template, at)| site.template == template && site.span.touches(at))
        };
        let mut others: Vec<SmolStr> =
            read.filter(|(_, it)| !it.sites.iter().all(is_typed)).map(|it| it.0.clone()).collect();
        others.extend(
            outline
                .schema_at(path)
                .and_then(|it| it["properties"].as_object())
                .into_iter()
                .flat_map(|it| it.keys().map(SmolStr::from)),
        );
        others.sort();
        let declared = outline.declared(path).into_iter().map(|(entry, _)| (entry.key, Some(entry.value)));
        let mut seen = rustc_hash::FxHashSet::from_iter([SmolStr::from(ANY), UNKNOWN.into()]);
        let key = |(name, default): (SmolStr, Option<Value>)| {
            let inner = [path, std::slice::from_ref(&name)].concat();
            let is_read_into = usage.all_at(&inner).iter().any(|it| it.below.keys().any(|key| key != ANY));
            Key { has_keys: is_read_into || default.as_ref().is_some_and(|it| it.as_map().is_some()), name, default }
        };
        declared
            .chain(others.into_iter().map(|it| (it, None)))
            .filter(|it| seen.insert(it.0.clone()))
            .map(key)
            .collect()
    }

    fn key_item(&self, outline: &Outline, path: &[SmolStr], key: &Key, secrets: &Secrets) -> Completion {
        let detail = match &key.default {
            None => "no default".to_owned(),
            Some(value) if value.as_list().is_some() => "list".to_owned(),
            Some(value) if value.is_collection() => "map".to_owned(),
            Some(value) => {
                shorten(&show_value(value, &|source| outline.node_of(source).map(|it| it.place()), secrets), 40)
            }
        };
        item(
            &key.name,
            CompletionKind::Key,
            &detail,
            description(outline, &[path, std::slice::from_ref(&key.name)].concat()),
        )
    }

    /// `None` outside the actions of a template.
    pub(super) fn action_completions(&self, offset: u32, prompt: Prompt) -> Option<Completions> {
        let source = self.is_template().then(|| &self.file.template().source)?;
        let (before, after) = source.split_at_checked(offset as usize)?;
        let line = &before[lines::start(source, before.len())..];
        // An action that is not closed yet is known only by its braces.
        let opened = line.rfind("{{").filter(|at| !line[*at..].contains("}}")).map(|at| &line[at + 2..]);
        let action = self.file.template().action_at(offset).map(|it| &before[it.start as usize + 2..]).or(opened)?;
        let action = action.strip_prefix('-').unwrap_or(action).trim_start();
        // One of helmfile's templates has no chart, and so gets only keywords and functions.
        let chart = self.template_outline();
        let is_in_string = action.matches('"').count() % 2 == 1;
        let word = &action[action.trim_end_matches(|it| is_name(it) || ".$".contains(it)).len()..];
        let (typed, rest, mut items) = if action.starts_with("/*") {
            ("", "", Vec::new())
        } else if is_in_string {
            let (head, typed) = action.rsplit_once('"')?;
            let is_call = ["include", "template"].iter().any(|it| head.trim_end().ends_with(it));
            let rest = after.split(|it: char| it == '"' || it == '}' || it.is_whitespace()).next()?;
            match chart {
                Some((outline, _)) if is_call => (typed, rest, definitions(&outline)),
                _ => (typed, rest, Vec::new()),
            }
        } else {
            let rest = after.split(|it| !is_name(it)).next()?;
            let bindings =
                || chart.as_ref().map(|(outline, number)| outline.bindings(*number, offset)).unwrap_or_default();
            match word.rsplit_once('.') {
                Some((path, typed))
                    if word.starts_with(['.', '$']) && !action[..action.len() - word.len()].ends_with(')') =>
                {
                    let (bindings, mut steps) = (bindings(), path.split('.'));
                    let start = match steps.next()? {
                        "" => bindings.dot,
                        name => {
                            bindings.variables.into_iter().rfind(|it| it.0 == name).map(|it| it.1).unwrap_or_default()
                        }
                    };
                    let holder = steps.fold(start, |it, key| it.get(key));
                    let fields =
                        chart.as_ref().map(|(outline, number)| self.fields(outline, &holder, (*number, offset)));
                    (typed, rest, fields.unwrap_or_default())
                }
                Some(_) => ("", "", Vec::new()),
                None if word.starts_with('$') => (
                    word,
                    rest,
                    bindings()
                        .variables
                        .iter()
                        .rev()
                        .map(|it| item(&it.0, CompletionKind::Name, "", String::new()))
                        .collect(),
                ),
                None if word.is_empty() && prompt == Prompt::Trigger && !action.trim_end().ends_with('|') => {
                    ("", "", Vec::new())
                }
                None => (word, rest, functions(action == word, self.dialect())),
            }
        };
        let mut seen = rustc_hash::FxHashSet::default();
        items.retain(|it| seen.insert(it.label.clone()));
        let span = Span::new(offset - typed.len() as u32, offset + rest.len() as u32);
        Some(Completions {
            span,
            quote: "",
            line_break: String::new(),
            typed: String::new(),
            starts_item: false,
            items,
        })
    }

    fn fields(&self, outline: &Outline, holder: &Meaning, cursor: (u32, u32)) -> Vec<Completion> {
        let secrets = self.secrets();
        let mut items: Vec<_> = holder.made_keys().map(|it| item(it, CompletionKind::Key, "", String::new())).collect();
        for path in holder.paths() {
            match outline.resolve(path) {
                Ok(path) => {
                    // Any other key can only be reached with `index`.
                    let keys = self
                        .chart_keys(outline, &path, Some(cursor))
                        .into_iter()
                        .filter(|it| it.name.chars().all(is_name));
                    items.extend(keys.map(|it| self.key_item(outline, &path, &it, &secrets)));
                }
                Err((_, steps)) => {
                    let members = built_in_members(&Vec::from_iter(steps.iter().map(SmolStr::as_str)));
                    items.extend(
                        members
                            .into_iter()
                            .map(|(name, summary)| item(name, CompletionKind::Key, "", summary.to_owned())),
                    );
                }
            }
        }
        items
    }

    /// `None` outside the values for a chart.
    pub(super) fn values_completions(&self, offset: u32, caret: &Caret) -> Option<Vec<Completion>> {
        let (outline, entry) = self.values_outline(offset, caret.node())?;
        let mut items = self.chart_completions(&outline, entry.path(), caret).unwrap_or_default();
        items.extend(self.field_completions(&entry, caret).unwrap_or_default());
        let mut seen = rustc_hash::FxHashSet::default();
        items.retain(|it| seen.insert(it.label.clone()));
        Some(items)
    }

    /// What a chart itself says may stand at the caret, which is at `path` among its values.
    pub(super) fn chart_completions(
        &self,
        outline: &Outline,
        mut path: KeyPath,
        caret: &Caret,
    ) -> Option<Vec<Completion>> {
        let node = caret.node();
        if !node.is_key() {
            let listed = outline.schema_at(&path).and_then(|it| it["enum"].as_array()).into_iter().flatten();
            let texts = listed.map(|it| it.as_str().map_or_else(|| it.to_string(), |it| caret.string(it)));
            let is_switch = outline.default(&path).is_some_and(|it| matches!(it.data, crate::template::Data::Bool(_)));
            let booleans: &[&str] = if is_switch { &["true", "false"] } else { &[] };
            let texts = texts.chain(booleans.iter().map(|it| (*it).to_owned()));
            return Some(texts.map(|it| item(&it, CompletionKind::Value, "", String::new())).collect());
        }
        path.pop()?;
        let (map, secrets) = (node.parent()?, self.secrets());
        let is_written = |name: &str| map.entries().any(|(key, value)| key == name && value.key() != node);
        let is_own = |key: &Key| {
            outline
                .declaration(&[&path[..], std::slice::from_ref(&key.name)].concat())
                .is_some_and(|it| it.tree().file() == self.file.path())
        };
        // Many charts take a name in place of a map as a list's item, so there a lone word may be finished.
        let may_stand = caret.has_colon || (map.len() == 1 && map.parent().is_some_and(|it| it.is_seq()));
        let offer = |key: Key| {
            let rest = match caret.context {
                _ if caret.has_colon => String::new(),
                Style::Block if key.has_keys => format!(":\n{}", " ".repeat(caret.column + caret.steps().1)),
                _ => ": ".to_owned(),
            };
            let snippet = Snippet::new(escape(&caret.string(&key.name)) + &rest);
            Completion {
                snippet,
                replaces: if may_stand { Replaces::Nothing } else { Replaces::KeyWithoutColon },
                opens_values: key.has_keys && !caret.has_colon,
                ..self.key_item(outline, &path, &key, &secrets)
            }
        };
        let keys = self.chart_keys(outline, &path, None).into_iter();
        Some(keys.filter(|it| !is_written(&it.name) && !is_own(it) && !caret.lacks_dash).map(offer).collect())
    }
}

/// The chart's own come first.
fn definitions(outline: &Outline) -> Vec<Completion> {
    let of = |file: &crate::model::File| {
        let (template, name) = (file.template(), file.path().file_name().unwrap_or_default().to_string_lossy());
        let all = template.definitions.iter();
        Vec::from_iter(all.map(|it| {
            item(&it.name.text, CompletionKind::Name, &name, comment_before(&template.source, it.extent.start))
        }))
    };
    outline.templates.iter().rev().flat_map(|it| of(&it.0)).collect()
}

fn functions(starts_action: bool, dialect: Option<&Dialect>) -> Vec<Completion> {
    let keywords = if starts_action { &KEYWORDS[..] } else { &[] };
    let keywords = keywords.iter().map(|it| item(it, CompletionKind::Value, "", String::new()));
    let mut all: Vec<_> = all_functions().collect();
    if let Some(dialect) = dialect {
        all.retain(|(name, _)| !dialect.lacks.contains(name));
        all.splice(..0, dialect.adds.iter().map(|it| (it.names, it)));
    }
    all.sort_by_key(|it| (it.0.len(), it.0));
    keywords
        .chain(
            all.into_iter()
                .map(|(name, it)| item(name, CompletionKind::Function, &it.usage(name), it.summary().to_owned())),
        )
        .collect()
}
