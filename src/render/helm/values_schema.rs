//! Holding values against a chart's `values.schema.json`.

use boon::{Compiler, ErrorKind, InstanceToken, SchemaIndex, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value as Json;

use crate::phrase::{self, code};
use crate::template::{Data, Source, Value};
use crate::yaml::{UNKNOWN, has_placeholder};

const MOST_BREACHES: usize = 50;
const ADDRESS: &str = "file:///values.schema.json";

pub struct ValuesSchema {
    schemas: Schemas,
    root: SchemaIndex,
    /// The schema as it is written.
    pub json: Json,
}

/// A value that the schema refuses.
pub struct Breach {
    /// The value or key, and then the maps and lists around it.
    pub sources: Vec<Source>,
    pub message: String,
    /// Whether a value is missing or empty, so that the chart's user may yet give it.
    pub is_lack: bool,
    /// What was probably meant in its place.
    pub meant: Option<String>,
}

impl ValuesSchema {
    /// `None` for a schema that cannot be used here. `Err` goes on from the file's name.
    pub fn compile(bytes: &[u8]) -> Result<Option<Self>, String> {
        let mut json: Json =
            serde_json::from_slice(bytes).map_err(|it| format!("is not JSON, from line {}", it.line()))?;
        let attempt = |json: &Json| {
            let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
            // With no scheme registered, a reference leads to no file and no address.
            compiler.use_loader(Box::new(SchemeUrlLoader::new()));
            compiler.add_resource(ADDRESS, json.clone()).ok()?;
            compiler.compile(ADDRESS, &mut schemas).ok().map(|root| (schemas, root))
        };
        let compiled = attempt(&json).or_else(|| {
            drop_outside_references(&mut json);
            attempt(&json)
        });
        Ok(compiled.map(|(schemas, root)| Self { schemas, root, json }))
    }

    /// `prefix` is the path of `values` among those of the release.
    pub fn breaches(&self, values: &Value, prefix: &str) -> Vec<Breach> {
        let (json, mut found) = (to_json(values), Vec::new());
        if let Err(error) = self.schemas.validate(&json, self.root) {
            collect(&error, values, prefix, &mut found);
        }
        found
    }

    /// The breaches as Helm lists them, a line for each. Those of the rarer kinds have only their path.
    pub fn helm_words(&self, values: &Value) -> String {
        let (json, mut lines) = (to_json(values), String::new());
        if let Err(error) = self.schemas.validate(&json, self.root) {
            add_helm_words(&error, &mut lines);
        }
        lines
    }
}

fn add_helm_words(error: &ValidationError, lines: &mut String) {
    if !error.causes.is_empty() {
        return error.causes.iter().for_each(|cause| add_helm_words(cause, lines));
    }
    let quoted = |names: Vec<String>| Vec::from_iter(names.iter().map(|it| format!("'{it}'"))).join(", ");
    let words = match &error.kind {
        ErrorKind::Type { got, want } => {
            format!("got {got}, want {}", Vec::from_iter(want.iter().map(|it| it.to_string())).join(" or "))
        }
        ErrorKind::Required { want } => {
            let noun = if want.len() == 1 { "property" } else { "properties" };
            format!("missing {noun} {}", quoted(want.iter().map(|it| it.to_string()).collect()))
        }
        ErrorKind::AdditionalProperties { got } => {
            format!("additional properties {} not allowed", quoted(got.iter().map(|it| it.to_string()).collect()))
        }
        ErrorKind::Enum { want } => {
            format!(
                "value must be one of {}",
                quoted(want.iter().filter_map(Json::as_str).map(str::to_owned).collect())
            )
        }
        ErrorKind::Minimum { got, want } => format!("minimum: got {got}, want {want}"),
        ErrorKind::Maximum { got, want } => format!("maximum: got {got}, want {want}"),
        ErrorKind::Pattern { got, want } => format!("'{got}' does not match pattern '{want}'"),
        _ => String::new(),
    };
    *lines += &format!("- at '{}': {words}\n", error.instance_location);
}

/// Has each part that is defined elsewhere accept anything. A choice among such parts then cannot be judged.
fn drop_outside_references(json: &mut Json) -> bool {
    match json {
        Json::Object(entries) => {
            let is_outside = entries.get("$ref").and_then(Json::as_str).is_some_and(|it| !it.starts_with('#'));
            let mut has_dropped = is_outside && entries.remove("$ref").is_some();
            entries.retain(|key, inner| {
                let is_affected = drop_outside_references(inner);
                has_dropped |= is_affected;
                !is_affected || !["oneOf", "not", "if"].contains(&&**key)
            });
            if has_dropped {
                entries.remove("unevaluatedProperties");
            }
            has_dropped
        }
        Json::Array(items) => items.iter_mut().map(drop_outside_references).filter(|it| *it).count() > 0,
        _ => false,
    }
}

pub(super) fn to_json(value: &Value) -> Json {
    match &value.data {
        Data::Bool(value) => (*value).into(),
        Data::Int(number) | Data::Int64(number) => (*number).into(),
        Data::Float(number) if number.fract() == 0.0 && number.abs() < 9e15 => (*number as i64).into(),
        Data::Float(number) => (*number).into(),
        Data::Str(text, _) => text.as_str().into(),
        Data::List(list) => list.items.iter().map(to_json).collect(),
        Data::Map(map) => map
            .entries()
            .iter()
            .filter(|it| it.key != UNKNOWN)
            .map(|it| (it.key.to_string(), to_json(&it.value)))
            .collect(),
        _ => Json::Null,
    }
}

fn has_unknown(value: &Value) -> bool {
    value.is_unknown()
        || (has_placeholder(value.str()) && !value.str().contains("{{"))
        || value.as_list().is_some_and(|items| items.iter().any(has_unknown))
        || value.as_map().is_some_and(|map| map.entries().iter().any(|it| has_unknown(&it.value)))
}

fn collect(error: &ValidationError, values: &Value, prefix: &str, found: &mut Vec<Breach>) {
    let depth = |it: &ValidationError| it.instance_location.tokens.len();
    match &error.kind {
        _ if found.len() >= MOST_BREACHES => {}
        ErrorKind::Group | ErrorKind::Schema { .. } | ErrorKind::Reference { .. } | ErrorKind::AllOf => {
            error.causes.iter().for_each(|cause| collect(cause, values, prefix, found))
        }
        ErrorKind::AnyOf | ErrorKind::OneOf(None) => {
            // Where only one of the choices has the value's type, its own complaint says most.
            let has_other_type =
                |it: &ValidationError| matches!(it.kind, ErrorKind::Type { .. }) && depth(it) == depth(error);
            match &Vec::from_iter(error.causes.iter().filter(|it| !has_other_type(it)))[..] {
                [only] => collect(only, values, prefix, found),
                _ => describe(error, values, prefix, found),
            }
        }
        _ => describe(error, values, prefix, found),
    }
}

/// The paths of the values that are missing or empty, if giving those is all that `error` asks for.
fn lacking(error: &ValidationError, values: &Value) -> Option<Vec<String>> {
    let (value, path, _) = locate(error, values, "");
    match &error.kind {
        ErrorKind::Required { want: keys }
        | ErrorKind::Dependency { missing: keys, .. }
        | ErrorKind::DependentRequired { missing: keys, .. } => {
            Some(keys.iter().map(|key| with_key(&path, key)).collect())
        }
        ErrorKind::AnyOf | ErrorKind::OneOf(None) | ErrorKind::Contains if !error.causes.is_empty() => {
            error.causes.iter().find_map(|choice| lacking(choice, values))
        }
        _ if !error.causes.is_empty() => {
            Some(error.causes.iter().map(|cause| lacking(cause, values)).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => is_empty(&value).then(|| vec![path]),
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_nil() || ((value.is_str() || value.is_collection()) && value.truth() == Some(false))
}

fn with_key(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

/// The value that `error` is about, its path, and [`Breach::sources`].
fn locate(error: &ValidationError, values: &Value, prefix: &str) -> (Value, String, Vec<Source>) {
    let (mut value, mut path, mut sources) = (values.clone(), prefix.to_owned(), vec![values.origin.source]);
    for token in &error.instance_location.tokens {
        let inner = match token {
            InstanceToken::Prop(key) => {
                path = with_key(&path, key);
                value.get(key)
            }
            InstanceToken::Item(at) => {
                path += &format!("[{at}]");
                value.as_list().and_then(|it| it.get(*at).cloned())
            }
        };
        value = inner.unwrap_or_default();
        sources.insert(0, value.origin.source);
    }
    (value, path, sources)
}

/// What the choices of an `anyOf` or a `oneOf` want, with the keys of each that only lacks values.
fn wanted_by_choices(error: &ValidationError, values: &Value) -> String {
    let (_, own_path, _) = locate(error, values, "");
    let (mut choices, mut has_others) = (Vec::new(), false);
    for choice in &error.causes {
        let paths = lacking(choice, values).unwrap_or_default();
        let keys = paths.iter().filter_map(|it| it.strip_prefix(&own_path)).filter(|it| !it.is_empty());
        let keys = phrase::list(keys.map(|it| code(it.trim_start_matches('.'))), "and");
        if keys.is_empty() {
            has_others = true;
        } else if !choices.contains(&keys) {
            choices.push(keys);
        }
    }
    if choices.is_empty() {
        return "to have one of the forms that it lists".to_owned();
    }
    let others = if has_others { ", or another of the forms that it lists" } else { "" };
    format!("to have a value for {}{others}", choices.join(", or for "))
}

fn describe(error: &ValidationError, values: &Value, prefix: &str, found: &mut Vec<Breach>) {
    let (value, path, sources) = locate(error, values, prefix);
    let subject = if path.is_empty() { "the values".to_owned() } else { code(&path) };
    if let (ErrorKind::AdditionalProperties { got }, Some(map)) = (&error.kind, value.as_map()) {
        for entry in map.entries().iter().filter(|it| got.iter().any(|key| **key == *it.key)) {
            let message = format!("The chart's schema allows no key {} in {subject}.", code(&entry.key));
            let sources = [&[entry.key_origin.source], &sources[..]].concat();
            let allowed: Vec<_> = map
                .entries()
                .iter()
                .map(|it| it.key.clone())
                .filter(|it| !got.iter().any(|key| **key == **it))
                .collect();
            let meant = phrase::nearest(&entry.key, allowed.iter().map(|it| it.as_str())).map(str::to_owned);
            found.push(Breach { sources, message, is_lack: false, meant });
        }
        return;
    }
    let is_open = value.as_map().is_some_and(|it| it.has(UNKNOWN));
    if is_open || (has_unknown(&value) && !matches!(error.kind, ErrorKind::Required { .. })) {
        return;
    }
    let shown = |json: &Json| code(&json.as_str().map_or_else(|| json.to_string(), str::to_owned));
    let mut meant = None;
    let wanted = match &error.kind {
        ErrorKind::Type { want, .. } => {
            format!("to be of type {}", phrase::list(want.iter().map(|it| it.to_string()), "or"))
        }
        ErrorKind::Enum { want } => {
            meant = phrase::nearest(value.str(), want.iter().filter_map(Json::as_str)).map(str::to_owned);
            format!("to be {}", phrase::list(want.iter().map(shown), "or"))
        }
        ErrorKind::Const { want } => format!("to be {}", shown(want)),
        ErrorKind::Required { want } => format!("to have {}", phrase::list(want.iter().map(|it| code(it)), "and")),
        ErrorKind::Dependency { prop, missing } | ErrorKind::DependentRequired { prop, missing } => {
            format!("to have {} beside {}", phrase::list(missing.iter().map(|it| code(it)), "and"), code(prop))
        }
        ErrorKind::Format { want, .. } => format!("to have the format {}", code(want)),
        ErrorKind::Pattern { want, .. } => format!("to match {}", code(want)),
        ErrorKind::Minimum { want, .. } => format!("to be at least {want}"),
        ErrorKind::Maximum { want, .. } => format!("to be at most {want}"),
        ErrorKind::ExclusiveMinimum { want, .. } => format!("to be above {want}"),
        ErrorKind::ExclusiveMaximum { want, .. } => format!("to be below {want}"),
        ErrorKind::MultipleOf { want, .. } => format!("to be a multiple of {want}"),
        ErrorKind::MinLength { want, .. } => format!("to have at least {}", phrase::count(*want, "character")),
        ErrorKind::MaxLength { want, .. } => format!("to have at most {}", phrase::count(*want, "character")),
        ErrorKind::MinItems { want, .. } => format!("to have at least {}", phrase::count(*want, "item")),
        ErrorKind::MaxItems { want, .. } => format!("to have at most {}", phrase::count(*want, "item")),
        ErrorKind::MinProperties { want, .. } => format!("to have at least {}", phrase::count(*want, "key")),
        ErrorKind::MaxProperties { want, .. } => format!("to have at most {}", phrase::count(*want, "key")),
        ErrorKind::UniqueItems { .. } => "to have no item twice".to_owned(),
        ErrorKind::FalseSchema => "to be left out".to_owned(),
        ErrorKind::AnyOf | ErrorKind::OneOf(None) => wanted_by_choices(error, values),
        ErrorKind::OneOf(_) => "to fit only one of the forms that it lists".to_owned(),
        _ => "to have another form".to_owned(),
    };
    let message = format!("The chart's schema wants {subject} {wanted}, so Helm refuses to render.");
    found.push(Breach { sources, message, is_lack: is_empty(&value) || lacking(error, values).is_some(), meant });
}
