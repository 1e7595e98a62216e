//! What a value may be changed to: what the chart's schema lists, what its templates compare the value with, an example
//! from its comments, or else a value of the shape that its default and its uses have.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};
use smol_str::SmolStr;

use super::examples;
use super::running::{Clue, Step};
use super::trial::{Basis, Change, Trial};
use crate::model::File;
use crate::render::Reader;
use crate::render::helm::chart::Chart;
use crate::render::helm::outline::{KeyPath, Outline, Usage};
use crate::render::helm::values_schema::to_json;
use crate::template::survey::ANY;
use crate::template::syntax::{Command, Control, Operand, Pipeline, Term, each_branch};
use crate::template::{Data, Template};

/// The text of every string and every free key that is made up.
const WORD: &str = "example";
const DEEPEST_SHAPE: usize = 4;
const MOST_KEYS: usize = 12;
const COMPARISONS: [&str; 10] = ["eq", "ne", "lt", "le", "gt", "ge", "has", "contains", "hasPrefix", "hasSuffix"];
/// The constants that these are given may come out of them as they are. Those of any other are keys, patterns and the like.
const PASSING_ON: [&str; 9] =
    ["list", "tuple", "default", "coalesce", "ternary", "int", "int64", "float64", "toString"];
/// What these give is no value for what they are given.
const NOT_VALUES: [&str; 9] = ["include", "kindOf", "typeOf", "len", "keys", "values", "hasKey", "dig", "pluck"];
/// A template that reads these from a value has the wrong dot, which a made-up value must not hide.
const ROOT_FIELDS: [&str; 6] = ["Values", "Release", "Chart", "Capabilities", "Files", "Template"];

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Text,
    Number,
    Switch,
    List,
    Map,
}

pub struct Suggestions {
    outline: Outline,
    usage: Arc<Usage>,
    /// What any condition compares a value with, by the last two keys of its path.
    compared: FxHashMap<Vec<SmolStr>, Vec<Json>>,
}

/// The constants in one comparison, and the paths that are written beside them.
#[derive(Default)]
struct Comparison {
    constants: Vec<Json>,
    paths: Vec<Vec<SmolStr>>,
    /// Whether a constant is only the start or the end of a value, and so may not be a valid one by itself.
    is_partial: bool,
}

impl Suggestions {
    pub fn new(reader: Reader, chart: &Chart, templates: &[Arc<File>]) -> Self {
        let mut compared: FxHashMap<_, Vec<Json>> = FxHashMap::default();
        for template in templates.iter().map(|it| it.template()) {
            for body in template.bodies() {
                each_branch(body, &mut |branch| {
                    let all = comparisons(&branch.head.pipeline, &template.source);
                    for Comparison { constants, paths, .. } in all.into_iter().filter(|it| !it.is_partial) {
                        for path in paths {
                            compared.entry(last_two(&path)).or_default().extend(constants.iter().cloned());
                        }
                    }
                });
            }
        }
        let outline = Outline::of(chart);
        Self { usage: outline.usage(reader), outline, compared }
    }

    /// The changes that may have `control` go another way, the likeliest first.
    pub fn for_condition(&self, template: &Template, control: &Control, clues: &[Clue]) -> Vec<Change> {
        let heads = || control.branches.iter().map(|it| &it.head);
        let comparisons: Vec<Comparison> = heads().flat_map(|it| comparisons(&it.pipeline, &template.source)).collect();
        let text: String = heads().map(|it| &template.source[it.span.range()]).collect();
        let asks_for_type = ["kindIs", "typeIs", "kindOf", "typeOf"].iter().any(|it| text.contains(it));
        let (mut likely, mut others) = (Vec::new(), Vec::new());
        for clue in clues {
            let path = key_path(clue);
            let is_named = |it: &&Comparison| it.paths.iter().any(|own| own.last() == path.last());
            let mut values: Vec<(Json, Basis)> = Vec::new();
            for comparison in comparisons.iter().filter(is_named) {
                let basis = if comparison.is_partial { Basis::MadeUp } else { Basis::Offered };
                values.extend(comparison.constants.iter().map(|it| (it.clone(), basis)));
            }
            values.retain(|(value, _)| fits(clue, value));
            values.extend(self.usual_values(clue));
            likely.extend(values.into_iter().map(|(value, basis)| change(clue, value, basis)));

            // A value may reach a comparison through a variable, or through the dot.
            let unnamed = comparisons.iter().filter(|it| !is_named(it)).flat_map(|it| &it.constants);
            others.extend(unnamed.filter(|it| fits(clue, it)).map(|it| change(clue, it.clone(), Basis::MadeUp)));
            if asks_for_type || clue.value.is_nil() {
                others.extend(self.other_shapes(clue));
            }
        }
        if text.to_lowercase().contains("apiversions.has") {
            let is_custom =
                |name: &&str| name.split_once('/').is_some_and(|(group, _)| !crate::schema::is_built_in_group(group));
            likely.splice(
                ..0,
                text.split('"').skip(1).step_by(2).filter(is_custom).map(|it| Change::ApiVersion(it.to_owned())),
            );
        }
        if text.contains(".IsUpgrade") || text.contains(".IsInstall") {
            likely.insert(0, Change::Upgrade);
        }
        distinct(likely.into_iter().chain(others))
    }

    /// The changes that may get `trial` past a fault. What it has been offered stays as it is.
    pub fn for_fault(&self, trial: &Trial, clues: &[Clue]) -> Vec<Change> {
        let (mut filling, mut reshaping, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for clue in clues {
            let is_ours = trial.touches(&clue.keys, Basis::MadeUp);
            if trial.sets(&clue.keys) && !is_ours {
                continue;
            }
            let usual = self.usual_values(clue).into_iter().map(|(value, basis)| change(clue, value, basis));
            if clue.value.truth() == Some(false) {
                filling.extend(usual.take(2))
            } else {
                others.extend(usual.take(2))
            }
            if is_ours || clue.value.is_nil() {
                reshaping.extend(self.other_shapes(clue));
            }
        }
        distinct(filling.into_iter().chain(reshaping).chain(others))
    }

    /// What the value of a clue may be, whatever the condition.
    fn usual_values(&self, clue: &Clue) -> Vec<(Json, Basis)> {
        let (path, now) = (key_path(clue), to_json(&clue.value));
        let listed = self.outline.schema_at(&path).and_then(|it| it["enum"].as_array()).into_iter().flatten();
        let compared = self.compared.get(&last_two(&path)).into_iter().flatten().filter(|it| fits(clue, it));
        let mut values: Vec<(Json, Basis)> = listed.chain(compared).map(|it| (it.clone(), Basis::Offered)).collect();
        match &now {
            Json::Bool(is_on) => values.insert(0, ((!is_on).into(), Basis::Offered)),
            Json::Number(_) => values.extend([(json!(2), Basis::MadeUp), (json!(0), Basis::Emptied)]),
            _ if clue.value.truth() == Some(false) => {
                values.push((self.made_up(&path, shape_of(&now), 0), Basis::MadeUp))
            }
            Json::String(_) => values.extend([(json!(""), Basis::Emptied), (json!(WORD), Basis::MadeUp)]),
            _ => values.push((Json::Null, Basis::Emptied)),
        }
        values.retain(|(value, _)| *value != now);
        values
    }

    fn other_shapes(&self, clue: &Clue) -> Vec<Change> {
        let (path, own) = (key_path(clue), shape_of(&to_json(&clue.value)));
        let shapes = [Shape::Text, Shape::Map, Shape::List, Shape::Number, Shape::Switch]
            .into_iter()
            .filter(|it| Some(*it) != own);
        shapes.map(|shape| change(clue, self.made_up(&path, Some(shape), 0), Basis::MadeUp)).collect()
    }

    /// A value for `path` that is not empty. It has each key that a template reads below there.
    fn made_up(&self, path: &[SmolStr], wanted: Option<Shape>, depth: usize) -> Json {
        let is_fitting = |it: &Json| is_filled(it) && wanted.is_none_or(|shape| shape_of(it) == Some(shape));
        let schema = self.outline.schema_at(path).unwrap_or(&Json::Null);
        let of_schema = [&schema["examples"][0], &schema["enum"][0], &schema["default"]].into_iter().cloned();
        let of_comments = self.outline.declaration(path).into_iter().flat_map(examples::near);
        if let Some(example) = of_schema.chain(of_comments).find(is_fitting) {
            return example;
        }
        let usages = self.usage.all_at(path);
        let mut keys: Vec<&SmolStr> = usages.iter().flat_map(|it| it.below.keys()).collect();
        let is_ranged_over = keys.iter().any(|it| *it == ANY);
        keys.retain(|it| *it != ANY && !ROOT_FIELDS.contains(&it.as_str()) && depth < DEEPEST_SHAPE);
        keys.sort();
        keys.dedup();
        // A map such as `global` gets its keys one by one, as conditions ask for them.
        if keys.len() > MOST_KEYS && wanted.is_none_or(|it| it == Shape::Map) && path.last().is_some_and(|it| it != ANY)
        {
            return json!({WORD: WORD});
        }
        let name = path.iter().rfind(|it| *it != ANY).map_or("", SmolStr::as_str);
        // A helper that merges maps of every kind seems to read the keys of all of them from each.
        let is_metadata = ["labels", "annotations"].iter().any(|it| name.to_lowercase().ends_with(it));
        if is_metadata && wanted.is_none_or(|it| it == Shape::Map) && path.last().is_some_and(|it| it != ANY) {
            return json!({WORD: WORD});
        }
        let guess = || match shape_by_name(name) {
            _ if !keys.is_empty() => Shape::Map,
            Shape::Map if is_ranged_over => Shape::Map,
            _ if is_ranged_over && depth < DEEPEST_SHAPE => Shape::List,
            _ if path.last().is_some_and(|it| it == ANY) => Shape::Text,
            shape => shape,
        };
        let inner = |key: &str| self.made_up(&[path, &[key.into()]].concat(), None, depth + 1);
        match wanted.or_else(|| shape_in(schema)).unwrap_or_else(guess) {
            Shape::Text => WORD.into(),
            Shape::Number => schema["minimum"].as_i64().unwrap_or(0).max(1).into(),
            Shape::Switch => true.into(),
            Shape::List | Shape::Map if depth > DEEPEST_SHAPE => WORD.into(),
            // A list that is only printed as a whole mostly holds maps, as `tolerations` and `env` do.
            Shape::List if !is_ranged_over && schema["items"].is_null() => json!([{"name": WORD}]),
            Shape::List => json!([inner(ANY)]),
            Shape::Map => {
                let required = schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str);
                let named: serde_json::Map<_, _> =
                    keys.iter().map(|it| it.as_str()).chain(required).map(|key| (key.to_owned(), inner(key))).collect();
                if named.is_empty() { json!({WORD: inner(ANY)}) } else { named.into() }
            }
        }
    }
}

fn key_path(clue: &Clue) -> KeyPath {
    clue.steps().into_iter().map(|step| if let Step::Key(key) = step { key } else { ANY.into() }).collect()
}

fn last_two(path: &[SmolStr]) -> Vec<SmolStr> {
    path[path.len().saturating_sub(2)..].to_vec()
}

/// Whether a constant has the type of the value that it would replace.
fn fits(clue: &Clue, constant: &Json) -> bool {
    match clue.value.data {
        Data::Null | Data::Nothing => true,
        Data::Str(..) => constant.is_string(),
        Data::Int(_) | Data::Int64(_) | Data::Float(_) => constant.is_number(),
        Data::List(_) => constant.is_array(),
        _ => false,
    }
}

fn change(clue: &Clue, value: Json, basis: Basis) -> Change {
    let Some((list, steps)) = &clue.inside_list else { return Change::Value { path: clue.keys.clone(), value, basis } };
    let mut list = to_json(list);
    let mut place = &mut list;
    for step in steps {
        place = match step {
            Step::Index(at) => &mut place[*at],
            Step::Key(key) => &mut place[key.as_str()],
        };
    }
    *place = value;
    // The rest of the list may have been made up before.
    Change::Value {
        path: clue.keys.clone(),
        value: list,
        basis: if basis == Basis::Offered { Basis::MadeUp } else { basis },
    }
}

fn distinct(changes: impl Iterator<Item = Change>) -> Vec<Change> {
    let mut all = Vec::new();
    for change in changes {
        if !all.contains(&change) {
            all.push(change);
        }
    }
    all
}

fn is_filled(value: &Json) -> bool {
    shape_of(value).is_some() && ![json!(""), json!([]), json!({}), json!(false), json!(0)].contains(value)
}

fn shape_of(value: &Json) -> Option<Shape> {
    Some(match value {
        Json::Null => return None,
        Json::Bool(_) => Shape::Switch,
        Json::Number(_) => Shape::Number,
        Json::String(_) => Shape::Text,
        Json::Array(_) => Shape::List,
        Json::Object(_) => Shape::Map,
    })
}

fn shape_in(schema: &Json) -> Option<Shape> {
    let types = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    types.iter().find_map(|name| match name.as_str()? {
        "string" => Some(Shape::Text),
        "integer" | "number" => Some(Shape::Number),
        "boolean" => Some(Shape::Switch),
        "array" => Some(Shape::List),
        "object" => Some(Shape::Map),
        _ => None,
    })
}

/// For a value of which nothing else is known.
fn shape_by_name(name: &str) -> Shape {
    let ends_with = |endings: &[&str]| endings.iter().any(|it| name.to_lowercase().ends_with(it));
    if ends_with(&["enabled", "create"]) {
        Shape::Switch
    } else if ends_with(&["port", "replicas", "count", "seconds", "limit", "weight", "threshold", "available"]) {
        Shape::Number
    } else if ends_with(&["labels", "annotations", "selector", "resources", "context", "affinity", "probe", "config"]) {
        Shape::Map
    } else if ends_with(&["s"]) && !ends_with(&["ss", "tls", "status"]) {
        Shape::List
    } else {
        Shape::Text
    }
}

fn comparisons(pipeline: &Pipeline, source: &str) -> Vec<Comparison> {
    let mut all = Vec::new();
    pipeline.each_command(&mut |command| {
        let Some(function) = command.function().filter(|it| COMPARISONS.contains(it)) else { return };
        let mut comparison =
            Comparison { is_partial: matches!(function, "hasPrefix" | "hasSuffix"), ..Comparison::default() };
        command.operands[1..].iter().for_each(|operand| comparison.add(operand, source));
        // In `has "a" .Values.names`, the value is the list.
        if function == "has" && command.operands.len() == 3 && matches!(command.operands[1].term, Term::Str(_)) {
            comparison.constants = vec![json!(comparison.constants[..comparison.constants.len().min(1)])];
        }
        // For `gt x 1`, the numbers beside the constant are what gives each outcome.
        let numbers: Vec<i64> = comparison.constants.iter().filter_map(Json::as_i64).collect();
        if ["lt", "le", "gt", "ge"].contains(&function) {
            comparison
                .constants
                .extend(numbers.iter().flat_map(|it| [it.saturating_add(1), (it - 1).max(0)]).map(Json::from));
        }
        all.push(comparison);
    });
    all
}

impl Comparison {
    fn add(&mut self, operand: &Operand, source: &str) {
        match &operand.term {
            Term::Str(text) if !text.is_empty() => self.constants.push(text.as_str().into()),
            Term::Int(number) => self.constants.push((*number).max(0).into()),
            Term::Group(inner) if NOT_VALUES.iter().any(|it| inner.calls(it)) => {}
            Term::Group(inner) => inner.commands.iter().for_each(|it| self.add_command(it, source)),
            _ if operand.has_fields() => self.paths.push(operand.fields(source).map(|it| it.text.into()).collect()),
            _ => {}
        }
    }

    fn add_command(&mut self, command: &Command, source: &str) {
        if let (Some("get" | "index"), [_, holder, keys @ ..]) = (command.function(), &command.operands[..]) {
            let name = |key: &Operand| if let Term::Str(text) = &key.term { text.clone() } else { ANY.into() };
            return self
                .paths
                .push(holder.fields(source).map(|it| it.text.into()).chain(keys.iter().map(name)).collect());
        }
        let known = self.constants.len();
        command.operands.iter().for_each(|it| self.add(it, source));
        if command.function().is_some_and(|it| !PASSING_ON.contains(&it)) {
            self.constants.truncate(known);
        }
    }
}
